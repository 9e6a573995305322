"""The solvers as a job. Its items are turns, and its tallies hold the tasks that are left and the finds so far."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.catalog import entries
from quadrat.catalog.lookup import Stored
from quadrat.hashlife.pattern import Pattern
from quadrat.jobs import runner
from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work, Workers
from quadrat.progress import Progress
from quadrat.rules.rule import Rule
from quadrat.search.arguments import finds_wanted
from quadrat.search.solve import box, rows, sat, strip, turns
from quadrat.search.solve.finds import Verified, Verifier
from quadrat.search.solve.request import Request
from quadrat.search.solve.turns import Task, Turn, TurnResult
from quadrat.store import objects, writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification

MAX_FINDS = 10_000

_ENDLESS = 1 << 62
# With this many tasks, the heap of them is kept from growing.
_ENOUGH_TASKS = 256
# A proof doesn't need the task that grows the box. So it has every second turn at first, and later every fourth.
_EARLY_TURNS, _EARLY_GAP, _LATE_GAP = 12, 2, 4
# Raise this whenever the meaning of a stored task changes, so that a search starts again and misses nothing.
_TASK_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A solution is what a solver found. A predecessor is not stored, so it has only its cells and population."""

    rle: str
    apgcode: str | None = None
    period: int | None = None
    displacement: tuple[int, int] | None = None
    population: int
    id: int | None = None
    name: str | None = None
    make_pattern: Callable[[], Pattern] = field(repr=False, compare=False)

    @property
    def pattern(self) -> Pattern:
        """The find. It keeps its position if cells were fixed, or if it is a predecessor."""
        return self.make_pattern()


@dataclass(frozen=True, kw_only=True)
class SolveResult:
    """No `finds` in a search that is `complete` is a proof that there is no such pattern within the `bounds`."""

    finds: tuple[Solution, ...]
    complete: bool
    """Whether the `finds` are all that there are within the `bounds`."""
    capped_at: int | None = None
    """The most finds that such a search keeps, if reaching that number is what ended it."""
    bounds: dict[str, Any]
    """The `rule`, `kind`, `cols`, `rows`, `symmetry`, `colours` and number of `fixed_cells`; and the `period` and
    `displacements`, or for a predecessor the `generations`. `rows` is None for any length."""
    ended: bool
    """Whether nothing is left to search. A search by rows that has found a ship can end without being complete, since
    it passes over other ships that end in the same way."""
    new: int
    """The entries that this call added."""
    method: str
    """`sat`, or `rows` for the search row by row."""
    searched: float | None = None
    """The share of a box that is behind it. It is a rough guide, since the parts differ in difficulty."""
    longest: str | None = None
    """In a search row by row, the RLE of the longest front of a ship so far."""


def run(
    database: Database,
    request: Request,
    pattern: Pattern | None,
    limit: int,
    workers: Workers,
    progress: Progress | None,
    watch: Callable[[SolveResult], None] | None,
) -> SolveResult:
    """Go on with a search until it has `limit` finds. `pattern` is what a predecessor is sought for."""
    if request.rows is None:
        strip.check(request)
    else:
        box.check_size(request)
    job = SolveJob(database, request, pattern, finds_wanted(limit, MAX_FINDS), workers)
    if request.rows is None and not workers.scheduler:
        # On one machine the search row by row uses threads, which share its tables.
        workers = Workers(1)
    try:
        return runner.run(job, workers, progress, watch)
    finally:
        turns.forget()


class SolveJob(Job[TurnResult, SolveResult]):
    """This job's items are turns, and it has no last one: it ends when no task is left."""

    noun = "search"
    largest_shard = 1

    def __init__(
        self, database: Database, request: Request, pattern: Pattern | None, limit: int, workers: Workers
    ) -> None:
        values = request.specification | {"version": _TASK_VERSION}
        super().__init__(database, Specification("solve", request.rule, values), _ENDLESS)
        self._request, self._pattern, self._limit, self._workers = request, pattern, limit, workers
        self._run = uuid.uuid4().hex
        self._waiting: list[Task] = []
        self._dealt: dict[int, Task | None] = {}
        self._growing: Task | None = None
        self._growing_turn = -_EARLY_GAP
        """The number of the latest turn that went to the task that grows the box."""
        self._is_by_rows, self._longest = request.rows is None, (0, "")
        self._finds: dict[str, Verified] = {}
        self._solutions: dict[str, Solution] = {}
        self._storing: dict[str, Solution] = {}
        self._new = self._new_in_store = 0

    def start(self, position: Position) -> int:
        first = (rows if self._is_by_rows else sat).first_tasks(self._request)
        self._waiting = position.tallies.get("tasks", first)
        if not self._is_by_rows:
            self._growing = position.tallies.get("growing", sat.growing_task(self._request))
        self._longest = tuple(position.tallies.get("longest", self._longest))
        # Earlier finds are stored again, since their entries may have been deleted meanwhile.
        verifier = Verifier(self._request)
        for cells in position.tallies.get("finds", []):
            self._note(verifier.verified(np.array(cells, np.int64)))
        return _ENDLESS if self.is_over else 0

    def work_for(self, start: int, stop: int) -> Work[TurnResult]:
        has_few = len(self._tasks) < _ENOUGH_TASKS
        on_cluster = bool(self._workers.scheduler)
        turn = Turn(
            request=self._request,
            run=self._run,
            task=self._deal(start, has_few),
            known=frozenset(self._finds),
            wanted=self._limit - len(self._finds),
            threads=1 if on_cluster else self._workers.local,
            is_split=on_cluster and has_few,
        )
        return partial(turns.work, rows.RowSolver if self._is_by_rows else sat.BoxSolver, turn)

    def _deal(self, turn: int, has_few: bool) -> Task | None:
        """Return the task for a turn, if there is one."""
        due = self._growing_turn + (_EARLY_GAP if turn < _EARLY_TURNS else _LATE_GAP)
        if self._growing and self._growing_turn < self.done and turn >= due:
            self._growing_turn = turn
            return self._growing
        # While tasks are few each has its turn, since any might hold an easy find. Then the smallest cubes go first.
        index = 0
        if self._waiting and not has_few and not self._is_by_rows:
            index = int(np.argmax([sat.depth_of(task) for task in self._waiting]))
        self._dealt[turn] = self._waiting.pop(index) if self._waiting else None
        return self._dealt[turn]

    def take(self, shard: TurnResult) -> None:
        if self.done - 1 == self._growing_turn:
            self._growing = shard.left[0] if shard.left else None
        else:
            del self._dealt[self.done - 1]
            self._waiting += shard.left
        self._longest = max(self._longest, shard.longest or self._longest)
        for find in shard.finds.values():
            self._note(find)

    def _note(self, find: Verified) -> None:
        if find.records:
            find = replace(find, records=entries.reconciled(find.records, Stored(self.database).matching))
        self._finds.setdefault(find.key, find)

    def store(self, connection: Connection) -> None:
        self._storing, self._new_in_store = {}, 0
        for key, find in list(self._finds.items())[: self._limit]:
            if key not in self._solutions:
                self._storing[key] = self._stored_solution(connection, find)

    def stored(self) -> None:
        self._solutions |= self._storing
        self._new += self._new_in_store

    def _stored_solution(self, connection: Connection, find: Verified) -> Solution:
        rule, cells, found = entries.rule_of(self._request.rule), find.cells, find.identity
        if found is None:
            return self._predecessor(find)
        (number, is_new), *_ = writer.put(connection, find.records)
        self._new_in_store += is_new
        (record,) = objects.with_borrowed_names(connection, objects.numbered(connection, [number]))
        if self._request.fixed is None:
            cells, rle = arrays.normalised(cells), arrays.to_rle(cells, rule)
        else:
            rle = _placed_rle(cells, rule, 0, 0)
        return Solution(
            rle=rle,
            apgcode=found.apgcode,
            period=found.period,
            displacement=found.displacement,
            population=len(cells),
            id=number,
            name=record.entry.name,
            make_pattern=partial(arrays.to_pattern, cells, rule),
        )

    def _predecessor(self, find: Verified) -> Solution:
        assert self._pattern is not None and self._pattern.bbox is not None
        rule, parity = self._pattern.rule, self._request.parity
        x, y = arrays.corner(self._request.target_cells)
        left, top = self._pattern.bbox[0] - x, self._pattern.bbox[1] - y
        return Solution(
            rle=_placed_rle(find.cells, rule, left, top, parity),
            population=len(find.cells),
            make_pattern=lambda: arrays.to_pattern(find.cells, rule, parity).shifted(left, top),
        )

    def report(self) -> SolveResult:
        is_complete = not self._tasks and len(self._finds) <= (0 if self._is_by_rows else self._limit)
        return SolveResult(
            finds=tuple(self._solutions.values()),
            complete=is_complete,
            capped_at=MAX_FINDS if len(self._solutions) == MAX_FINDS and not is_complete else None,
            bounds=self._request.bounds,
            ended=not self._tasks,
            new=self._new,
            method="rows" if self._is_by_rows else "sat",
            searched=None if self._is_by_rows else self.share,
            longest=self._longest[1] or None,
        )

    @property
    def _tasks(self) -> list[Task]:
        return [*filter(None, self._dealt.values()), *self._waiting]

    @property
    def tallies(self) -> dict[str, Any]:
        finds = [find.cells.tolist() for find in self._finds.values()]
        return {"tasks": self._tasks, "growing": self._growing, "finds": finds, "longest": self._longest}

    @property
    def is_over(self) -> bool:
        return not self._tasks or len(self._finds) >= self._limit

    @property
    def share(self) -> float:
        if self._is_by_rows:
            # Nothing tells how much of the graph is left.
            return float(not self._tasks)
        return 1 - sat.share_left(self._request, self._tasks)


def _placed_rle(cells: Cells, rule: Rule, left: int, top: int, generation: int = 0) -> str:
    """Return the RLE of some cells, with the position that they have when their origin is at (left, top)."""
    x, y = arrays.corner(cells)
    place = f"#CXRLE Pos={left + x},{top + y}" + (f" Gen={generation}" if generation else "")
    return f"{place}\n{arrays.to_rle(cells, rule)}"
