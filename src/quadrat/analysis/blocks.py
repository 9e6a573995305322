"""Identifying in a Margolus rule. It is done in the rule's emulator, where a pattern is the same wherever it lies."""

from dataclasses import replace

from quadrat.analysis import cells as arrays
from quadrat.analysis import measures
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Cycle
from quadrat.hashlife import blocks
from quadrat.hashlife.pattern import Pattern, in_current_engine, make_pattern, notes_of, parity_of, tree_of
from quadrat.properties import Identity
from quadrat.rules.rule import automaton_of, with_automaton


def with_corners(pattern: Pattern) -> Pattern:
    """Return a Margolus pattern with each cell marked with its corner, or any other pattern as it is."""
    if (emulator := automaton_of(pattern.rule).emulator) is None:
        return pattern
    tree = blocks.marked(tree_of(in_current_engine(pattern)), parity_of(pattern))
    rule = with_automaton(pattern.rule, emulator)
    return make_pattern(rule, lambda _: tree, pattern.generation, notes_of(pattern), near=tree.universe)


def without_corners(found: Identity, cycle: Cycle) -> Identity:
    """Return the identity of a periodic pattern as it looks: a cell that only changes its corner has not changed."""
    phases = [arrays.plain(phase) for phase in cycle.phases]
    following = [*phases[1:], arrays.shifted(phases[0], cycle.dx, cycle.dy)]
    changes = sum(len(_places(before) ^ _places(after)) for before, after in zip(phases, following, strict=True))
    if not changes:
        phases, found = phases[:1], replace(found, kind="still-life", period=1, mod=found.mod and 1)
    if found.heat is None:
        return found
    found = replace(found, heat=round(changes / cycle.period, 6))
    return found if cycle.moves else replace(found, **measures.volatility_of(Cycle(phases, 0, 0))._asdict())


def _places(cells: Cells) -> set[tuple[int, ...]]:
    return set(map(tuple, cells.tolist()))
