"""What a worker does with a shard of the tree of rules.

A path through the tree is a number, whose digits are the values that it gives to transitions in the order in which
they are needed. So a shard is a range of numbers, and can end at any leaf however uneven the tree is.
"""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.rules.lookup import load_rule
from quadrat.rules.symmetry import SQUARE
from quadrat.search.rulespace.families import RuleFamily, family_called
from quadrat.search.rulespace.native.structs import DONE, FIND_WORDS, ROW, STATES, RuleTree
from quadrat.search.rulespace.request import Request

# The generations to make, and the finds to list, before Python has a look at the time.
EFFORT, _FINDS_AT_ONCE = 100_000, 64


@dataclass(frozen=True)
class RuleRange:
    """In every rule from `min_rule` to `max_rule`, the pattern comes back after `period`, moved by `displacement`."""

    min_rule: str
    max_rule: str
    period: int
    displacement: tuple[int, int]


@cache
def program() -> Program:
    return Program("quadrat.search.rulespace.native.program", "the search for rules")


def path_count(family: RuleFamily) -> int:
    return int(max(family.value_counts) ** len(family.value_counts))


def run_shard(request: Request, start: int, stop: int, seconds: float) -> tuple[int, list[RuleRange]]:
    """Search the paths with these numbers, and return the one that was reached with the finds before it."""
    family, call, finds = family_called(request.family), program().call, []
    tree, deadline = _tree(request, family), time.monotonic() + seconds
    (found,) = allocate(tree, found=_FINDS_AT_ONCE * (FIND_WORDS + tree.transition_count))
    fill(tree, last=_path(stop - 1, family))
    while start < stop:
        first = _path(start, family)
        fill(tree, first=first, first_length=len(np.trim_zeros(first, "b")))
        if call("search", tree, EFFORT) == DONE:
            start = stop
        else:
            start = _number([choice.value for choice in tree.choices[1 : tree.depth + 1]], family)
        for period, dx, dy, *values in found.reshape(_FINDS_AT_ONCE, -1)[: tree.found_count].tolist():
            if request.displacements is None or (period == request.max_period and (dx, dy) in request.displacements):
                finds.append(_verified(RuleRange(*family.range_of(values), period, (dx, dy)), request))
        if time.monotonic() > deadline:
            break
    return start, finds


def _path(number: int, family: RuleFamily) -> list[int]:
    base = max(family.value_counts)
    return [number // base**place % base for place in reversed(range(len(family.value_counts)))]


def _number(path: list[int], family: RuleFamily) -> int:
    base, length = max(family.value_counts), len(family.value_counts)
    return sum(value * base ** (length - place) for place, value in enumerate(path, 1))


def _tree(request: Request, family: RuleFamily) -> RuleTree:
    """Return a search that has the pattern as its first generation."""
    count, parts, cells = len(family.value_counts), len(family.tables["parts"]), np.array(request.cells)
    tree = RuleTree(columns=request.columns, rows=request.rows, max_period=request.max_period)
    fill(tree, **family.tables, value_counts=family.value_counts, transition_count=count, part_count=parts)
    tree.room, tree.found_capacity = parts * (request.columns + 2) * (request.rows + 2), _FINDS_AT_ONCE
    allocate(tree, values=count, choice_of=count, choices=count + 1, cases=ROW * ROW)
    depth = request.max_period + 1
    listed, *_ = allocate(tree, cells=depth * tree.room, sites=depth * tree.room, generations=depth)
    listed[: len(cells)] = cells @ (STATES, ROW * STATES, 1)
    # Morita's families have few rules, and their particles would have to be turned too, so they do without this test.
    if not family.automaton.particle_bits:
        lacking = [each for each in SQUARE if arrays.form(arrays.transformed(cells, each)) != arrays.form(cells)]
        fill(tree, matrices=[each.matrix for each in lacking], matrix_count=len(lacking))
    first = tree.generations[0]
    (first.width, first.height), first.cell_count = arrays.size(cells), len(cells)
    return tree


def _verified(find: RuleRange, request: Request) -> RuleRange:
    """Run the pattern in a find's least rule. The analysis reads a rule as data, so nothing is compiled for it."""
    most_cells = (find.period + 1) * request.columns * request.rows
    cycle = Observer(load_rule(find.min_rule)).cycle(np.array(request.cells), find.period, most_cells)
    if cycle is None or (cycle.period, (cycle.dx, cycle.dy)) != (find.period, find.displacement):
        raise AssertionError(f"the analysis does not confirm what the search for rules found: {find}")
    return find
