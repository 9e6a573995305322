"""Enumerating objects: a job for each number of cells, which ends by noting how many there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import xxhash

from quadrat.catalog import entries
from quadrat.counts import whole
from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.jobs import runner
from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work, Workers
from quadrat.progress import Progress
from quadrat.rules.rule import Rule
from quadrat.search.arguments import one_of
from quadrat.search.enumeration import worker
from quadrat.search.enumeration.native.structs import MAX_CELLS
from quadrat.search.enumeration.worker import BranchFinds, Request
from quadrat.store import classes, writer
from quadrat.store.classes import KINDS, ObjectClass
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record

MAX_COUNTED = {1: MAX_CELLS, 2: 26}
"""Cells, by period. In Life each of these takes a core a day or two."""
MAX_STORED = 24
# In Life, each further cell takes about this many times as long.
_GROWTH = 2.5
# With the rule, these say which class a request is for.
_CLASS = ("period", "structure", "population")


@dataclass(frozen=True, kw_only=True)
class EnumerationResult:
    """The result of an enumeration says how many objects it has found."""

    count: int
    new: int
    """The entries that this call added."""
    complete: bool
    """Whether these are all that exist, and, unless they were only counted, the catalog has them all."""
    classes: tuple[ObjectClass, ...]
    """One for each number of cells."""


def requests(rule: Rule, kind: str, period: int | None, cells: Any, pseudo: bool, storing: bool) -> list[Request]:
    """Check what is asked for, and give a request for each number of cells."""
    kind = one_of(KINDS.values(), kind, "the kind to enumerate is")
    its_period = next(number for number, name in KINDS.items() if name == kind)
    if period is not None and whole(period, "the period") != its_period:
        raise QuadratError("only still lifes, of period 1, and oscillators of period 2 are enumerated", option="period")
    least, most = _ends(cells)
    if most > MAX_COUNTED[its_period]:
        counted = f"still lifes are counted up to {MAX_COUNTED[1]} cells and oscillators up to {MAX_COUNTED[2]}"
        raise LimitError(f"{counted}, and both are stored up to {MAX_STORED}", option="cells")
    if storing and most > MAX_STORED:
        raise LimitError(
            f"objects of over {MAX_STORED} cells are too many to store, but can be counted", option="count"
        )
    stored, structure = entries.stored_rule(rule), "pseudo" if pseudo else "strict"
    worker.check_rule(entries.usual(rule))
    return [Request(stored, its_period, structure, population, storing) for population in range(least, most + 1)]


def _ends(cells: Any) -> tuple[int, int]:
    """Return the least and the most of a number, a pair, a `range`, or text such as 12, 4..12 or ..12."""
    refusal = QuadratError(f"cells must be a number from 1, or a range like 4..12 or ..12, not {quoted(str(cells))}")
    ends = cells
    if isinstance(cells, str):
        first, dots, last = cells.partition("..")
        try:
            ends = (int(first.strip() or 1), int(last)) if dots else int(cells)
        except ValueError:
            raise refusal from None
    elif isinstance(cells, range) and cells.step == 1:
        ends = cells.start, cells.stop - 1
    if not isinstance(ends, tuple) or len(ends) != 2:
        ends = ends, ends
    least, most = (whole(end, "cells") for end in ends)
    if not 1 <= least <= most:
        raise refusal
    return least, most


def _report(request: Request, count: int, new: int, complete: bool) -> EnumerationResult:
    facts = {name: getattr(request, name) for name in _CLASS}
    found = ObjectClass(rule=request.rule.name, kind=KINDS[request.period], **facts, count=count)
    return EnumerationResult(count=count, new=new, complete=complete, classes=(found,))


def _joined(reports: Sequence[EnumerationResult], complete: bool) -> EnumerationResult:
    return EnumerationResult(
        count=sum(report.count for report in reports),
        new=sum(report.new for report in reports),
        complete=complete and all(report.complete for report in reports),
        classes=tuple(found for report in reports for found in report.classes),
    )


class EnumerationJob(Job[BranchFinds, EnumerationResult]):
    """This job's items are the branches of the search for one class of objects."""

    noun = "enumeration"

    def __init__(self, database: Database, request: Request) -> None:
        self._request, self._paths = request, worker.branches(request)
        values = {name: getattr(request, name) for name in (*_CLASS, "storing")}
        # A later Quadrat may cut the search into other branches, and must then not take up this position.
        values["branches"] = xxhash.xxh3_64_hexdigest(repr(self._paths).encode())
        super().__init__(database, Specification("enumeration", request.rule, values), len(self._paths))
        self.is_stored = request.storing
        self._count, self._new, self._pending_new = 0, 0, 0
        self._pending: list[Record] = []

    def start(self, position: Position) -> int:
        """A job that had ended is run only because entries have since been deleted, so it starts again."""
        if position.done >= self.total:
            return 0
        self._count = position.tallies.get("count", 0)
        return position.done

    def work_for(self, start: int, stop: int) -> Work[BranchFinds]:
        return partial(worker.run_shard, self._request, self._paths[start:stop])

    def take(self, shard: BranchFinds) -> None:
        self._count += shard.count
        self._pending += shard.records

    def store(self, connection: Connection) -> None:
        self._pending_new = sum(new for _, new in writer.put(connection, self._pending))
        if self.is_over:
            classes.put(connection, self._request.rule, self.report().classes[0])

    def stored(self) -> None:
        self._new, self._pending = self._new + self._pending_new, []

    def report(self) -> EnumerationResult:
        return _report(self._request, self._count, self._new, self.is_over)

    @property
    def tallies(self) -> dict[str, Any]:
        return {"count": self._count}


def run(
    database: Database,
    asked: Sequence[Request],
    workers: Workers,
    progress: Progress | None = None,
    watch: Callable[[EnumerationResult], None] | None = None,
) -> EnumerationResult:
    """Enumerate each class in turn, and report on them together."""
    reports: list[EnumerationResult] = []
    weights = [_GROWTH**request.population for request in asked]

    def show_share(share: float) -> None:
        if progress:
            progress((sum(weights[: len(reports)]) + share * weights[len(reports)]) / sum(weights))

    def show_report(report: EnumerationResult) -> None:
        if watch:
            watch(_joined([*reports, report], complete=len(reports) + 1 == len(asked)))

    for request in asked:
        report = _enumerated(database, request, workers, show_share, show_report)
        show_share(1)
        reports.append(report)
    return _joined(reports, complete=True)


def _enumerated(
    database: Database,
    request: Request,
    workers: Workers,
    progress: Progress,
    watch: Callable[[EnumerationResult], None],
) -> EnumerationResult:
    """Enumerate one class, unless the catalog has it whole."""
    if not request.storing:
        return runner.run(EnumerationJob(database, request), workers, progress, watch)
    its_class = request.rule.digest, request.period, request.structure, request.population
    if known := database.read(classes.if_complete, *its_class):
        return _report(request, known.count, 0, complete=True)
    new = 0
    # A second pass finds what was deleted from behind the job while it was stopped.
    for _ in range(2):
        report = runner.run(EnumerationJob(database, request), workers, progress, watch)
        new += report.new
        if known := database.read(classes.if_complete, *its_class):
            break
    return _report(request, report.count, new, complete=known is not None)
