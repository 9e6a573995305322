"""Cutting an enumeration into numbered branches, and what a worker does with a shard of them."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from quadrat.analysis import canonical
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.analysis.compiled import whole_cell_matrices
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.errors import LimitError, QuadratError
from quadrat.properties import Origin
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.enumeration.tree import Tree
from quadrat.store.records import Record, StoredRule

MAX_IN_A_BRANCH = 200_000
"""Objects to be stored. A worker holds all of a branch's records at once."""
_MOST_BRANCHES = 1 << 17


@dataclass(frozen=True)
class Request:
    """A request is for one class of objects."""

    rule: StoredRule
    period: int
    structure: str
    population: int
    storing: bool
    source: str = "enumeration"


@dataclass
class BranchFinds:
    count: int = 0
    records: list[Record] = field(default_factory=list)


def check_rule(rule: Rule) -> None:
    automaton = automaton_of(rule)
    if rule.states != 2 or automaton.radius != 1 or automaton.checkered or whole_cell_matrices(automaton) is None:
        raise QuadratError(f"objects are enumerated in two-state rules on the nine nearest cells, not in {rule}")
    if len(automaton.phases) > 1 or not automaton.phases[0].has_quiet_background:
        raise QuadratError(f"objects can't be enumerated in {rule}, whose background or transition alternates")


def branches(request: Request) -> list[int]:
    """Return the paths to a class's branches. Larger classes have more, so that each is soon done."""
    wanted, tree = min(2 ** max(request.population - 6, 0), _MOST_BRANCHES), _tree(request, threading.get_ident())
    for population in range(1, request.population + 1):
        if len(paths := tree.paths(population)) >= wanted:
            break
    return paths.tolist()  # type: ignore[no-any-return]


def run_shard(request: Request, paths: Sequence[int], start: int, stop: int, seconds: float) -> tuple[int, BranchFinds]:
    """Search the branches from `start` up to `stop`, whose paths are given."""
    deadline, findings = time.monotonic() + seconds, BranchFinds()
    tree, observer = _tree(request, threading.get_ident()), Observer(entries.rule_of(request.rule))
    for reached, path in enumerate(paths, start + 1):
        found: list[Cells] = []
        for some in tree.objects(path):
            findings.count += len(some)
            if request.storing:
                found.extend(some)
            if len(found) > MAX_IN_A_BRANCH:
                raise LimitError("there are too many such objects to store, but they can be counted", option="count")
        findings.records += [_verified(cells, observer, request) for cells in found]
        if time.monotonic() > deadline:
            return reached, findings
    return stop, findings


@lru_cache(maxsize=4)
def _tree(request: Request, thread: int) -> Tree:
    automaton = automaton_of(entries.rule_of(request.rule))
    return Tree(automaton, request.period, request.population, request.structure == "pseudo")


def _verified(cells: Cells, observer: Observer, request: Request) -> Record:
    """Return an object's record. The analysis runs and separates it, with no code of the search's."""
    # The catalog keeps the least image, and any other would be analysed as well as that one.
    least = canonical.least([cells], observer.rule).cells
    analysis = Analysis(least, observer, 4 * request.period, period=request.period)
    record = entries.record_of(analysis, origins=(Origin(source=request.source),))
    found, wanted = record.entry, (request.period, (0, 0), request.structure, request.population)
    if (found.period, found.displacement, found.structure, found.population) != wanted:
        raise RuntimeError(f"the analysis does not confirm what the enumeration found: {found.rle}")
    return record
