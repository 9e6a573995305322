"""The search row by row for orthogonal ships of any length.

D. Eppstein, "Searching for Spaceships", 2002. A ship is built from its front, a row of one phase at a time. What can
follow depends only on the last two periods of rows, so the search is of a finite graph, and it ends.

Many depth-first searches share the graph out, and go down it abreast. So a short ship is found before a
long one as a rule, no work is done twice, and the state of the search stays small.
"""

import math
import time
from contextlib import closing
from functools import cache
from typing import Any

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.catalog import entries
from quadrat.errors import LimitError
from quadrat.jit.cache import Program
from quadrat.jit.cpu_count import MAX_THREADS, Contention
from quadrat.jit.memory import Block, current_limit, default_limit
from quadrat.jit.structures import allocate, fill
from quadrat.jit.thread_pool import ThreadPool
from quadrat.search.solve import strip
from quadrat.search.solve.finds import Verifier
from quadrat.search.solve.frontier import Frontier
from quadrat.search.solve.native import structs
from quadrat.search.solve.native.structs import BACKING, DEAD, DEPTH, SHIP, STATE, Strip
from quadrat.search.solve.request import Request
from quadrat.search.solve.turns import Task, Turn, TurnResult

TURN_SECONDS = 1.0
FEWEST_BRANCHES, MOST_BRANCHES = 64, 4096
# Taking up a branch costs as much as many steps along it, so there is only one for so much effort in a stride.
_EFFORT_OF_A_BRANCH = 16_000
# The steps that a thread takes before Python has a look, which is a few hundredths of a second.
EFFORT = 2_000_000
MOST_TABLE_BYTES = 4 << 30
_MOST_ENDINGS, _MOST_ENDING_BYTES = 1 << 22, 128 << 20
_STRIDE = 3


@cache
def program() -> Program:
    return Program("quadrat.search.solve.native.program", "the search for ships")


def first_tasks(request: Request) -> list[Task]:
    return [Frontier.first(request.period).as_task(slice(None))]


class RowSolver:
    def __init__(self, request: Request) -> None:
        self._request, self._verifier = request, Verifier(request)
        width = strip.width_of(request)
        self._row_count, self._words = 1 << width, max(1 << width >> 6, 1)
        table_bytes = structs.table_bytes(self._row_count)
        room = min(MOST_TABLE_BYTES, current_limit(default_limit()) // 2) // table_bytes
        tables = strip.rule_tables(request) | strip.speed_tables(request)
        slot_bytes = 4 * (request.period + 1)
        slots = min(_MOST_ENDINGS, 1 << (_MOST_ENDING_BYTES // slot_bytes).bit_length() - 1)
        self._shared: dict[str, Any] = {
            **tables,
            "width": width,
            "row_count": self._row_count,
            "words": self._words,
            "outside": 2 << width | (request.symmetry in ("none", "gutter")),
            "period": request.period,
            "common": math.gcd(request.period, request.headings[0][1]),
            "reach": int(tables["offsets"][:, structs.THIRD].max()),
            "gap_count": len(tables["gaps"]),
            "seen": Block(slots * slot_bytes),
            "seen_mask": slots - 1,
            "table_bytes": table_bytes,
            # Two threads may both make the same table.
            "most_tables": min(room, 2 * self._row_count**2 + MAX_THREADS),
        }
        self._threads: list[Strip] = []
        self._longest = np.zeros(0, np.int32)
        self._room, self._effort = FEWEST_BRANCHES, 0
        self._empty_tables()

    def _empty_tables(self) -> None:
        """Make the tables of rows anew. The threads' views go too, since they point to the old ones."""
        most = self._shared["most_tables"]
        self._threads = []
        self._shared |= {
            "counters": np.zeros(structs.COUNTER_WORDS, np.int64),
            "numbers": Block(4 * self._row_count**2),
            "tables": Block(most * self._shared["table_bytes"]),
            "outputs": Block(8 * most * self._words),
        }

    def _new_thread(self) -> Strip:
        """Return a view of the search for one more thread, with its own scratch space."""
        # One depth has at most a prospect for each row.
        most = 2 * (self._shared["reach"] + structs.MOST_RETRACED + 2) * self._row_count
        view, scratch = Strip(most_prospects=most), 2 * self._row_count
        fill(view, **self._shared)
        allocate(view, results=scratch, candidates=scratch, sources=scratch)
        allocate(view, gathered=self._words, prospects=most * (self._words + 1))
        return view

    def take(self, turn: Turn) -> TurnResult:
        outcome = TurnResult()
        frontier, deadline = Frontier.of_task(turn.task), time.monotonic() + TURN_SECONDS
        # A thread that has lost its core holds up only its own branch, so all are used even on a busy machine.
        with closing(ThreadPool(Contention(tolerated=MAX_THREADS))) as thread_pool:
            threads = thread_pool.hire(turn.threads)
            while len(frontier) and len(outcome.finds) < turn.wanted:
                self._plan(frontier, threads)
                self._follow(frontier, thread_pool, threads)
                self._note_ships(frontier, turn, outcome)
                if time.monotonic() > deadline:
                    break
        pieces = min(len(frontier), 2 if turn.is_split else 1)
        outcome.left = [frontier.as_task(slice(piece, None, pieces)) for piece in range(pieces)]
        if len(cells := strip.cells_of(self._request, self._longest)):
            outcome.longest = len(self._longest), arrays.to_rle(cells, entries.rule_of(self._request.rule))
        return outcome

    def _plan(self, frontier: Frontier, threads: int) -> None:
        """Give every thread something to do. Where there is room for more branches, widening comes before deepening."""
        if len(unfinished := frontier.unfinished):
            if threads > 1 and len(unfinished) < 2 * threads:
                frontier.split(unfinished, 2 * MOST_BRANCHES - len(frontier))
            return
        if frontier.horizon > len(self._longest):
            self._longest = frontier.paths[0, : frontier.horizon].copy()
        is_wide = len(frontier) >= self._room // 2
        if not frontier.split(np.arange(len(frontier)), self._room - len(frontier)) or is_wide:
            frontier.deepen(_STRIDE)
            self._room = min(max(self._effort // _EFFORT_OF_A_BRANCH, FEWEST_BRANCHES), MOST_BRANCHES)
            self._effort = 0

    def _follow(self, frontier: Frontier, thread_pool: ThreadPool, threads: int) -> None:
        while len(self._threads) < threads:
            self._threads.append(self._new_thread())
        views, length = self._threads[:threads], frontier.paths.shape[1]
        for view in views:
            fill(view, paths=frontier.paths, branches=frontier.branches, branch_count=len(frontier), path_length=length)
            # The padding keeps two threads' arrays out of one cache line.
            fill(view, horizon=frontier.horizon, effort=EFFORT, spans=np.empty(2 * length + 32, np.int32))
        counters, before = self._shared["counters"], frontier.branches.copy()
        counters[structs.NEXT_BRANCH], was_empty = 0, not counters[structs.TABLES_MADE]
        call = program().call
        thread_pool.run(lambda number: call("follow_branches", views[number]), threads)
        self._effort += sum(EFFORT - view.effort for view in views)
        if any(view.is_full for view in views):
            if was_empty and np.array_equal(before, frontier.branches):
                raise LimitError("there is too little memory for rows this wide", option="cols")
            self._empty_tables()

    def _note_ships(self, frontier: Frontier, turn: Turn, outcome: TurnResult) -> None:
        for number in np.flatnonzero(frontier.branches[:, STATE] == SHIP):
            path = frontier.paths[number, : frontier.branches[number, DEPTH]]
            find = self._verifier.verified(strip.cells_of(self._request, path))
            if find.key not in turn.known:
                outcome.finds.setdefault(find.key, find)
            frontier.branches[number, STATE] = BACKING
        frontier.keep(frontier.branches[:, STATE] != DEAD)
