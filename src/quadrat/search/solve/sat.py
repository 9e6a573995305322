"""Solving in a box with CaDiCaL.

A task is a cube: a heading's number, and the values of the first few variables in the branching order. One that
outlasts its turn is split. A solver keeps the clauses that it has learnt from one cube to the next.

The task that grows the box is GROWING, the number of a window and heading, and the backtracker's path.
"""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from pysat.solvers import Cadical195

from quadrat.rules.neighbourhoods import Offset
from quadrat.search.solve import backtracking, growth
from quadrat.search.solve.backtracking import Backtracker
from quadrat.search.solve.box import BoxFormula, Window, whole_box
from quadrat.search.solve.clauses import Literals
from quadrat.search.solve.finds import Verifier
from quadrat.search.solve.request import Request
from quadrat.search.solve.turns import Task, Turn, TurnResult

TURN_SECONDS = 2.0
# CaDiCaL can't be interrupted, so it is called for this many conflicts at a time.
CONFLICTS = 4000
GROWING = "growing"
# The first split makes enough cubes for several workers.
_FIRST_SPLIT = ("00", "01", "10", "11")


def first_tasks(request: Request) -> list[Task]:
    return [[number, ""] for number in range(len(request.headings))]


def growing_task(request: Request) -> Task | None:
    return [GROWING, 0, ""] if growth.windows(request) else None


def depth_of(task: Task) -> int:
    return len(task[1])


def share_left(request: Request, tasks: list[Task]) -> float:
    return float(sum(0.5 ** len(values) for _, values in tasks) / len(request.headings))


class LoadedBox:
    """This is a box's formula, with a solver that has its clauses."""

    def __init__(self, request: Request, heading: Offset, window: Window) -> None:
        self.box = BoxFormula(request, heading, window)
        self.order = self.box.branching_order()

    @cached_property
    def solver(self) -> Cadical195:
        """The solver is loaded late, since a window in which the backtracker has no candidate never needs one."""
        solver, blocks = Cadical195(), self.box.formula.blocks
        # Objects are mostly empty space, so every guess is that a cell is dead.
        solver.configure({"phase": 0, "forcephase": 1, "inprocessing": 0, "walk": 0})
        while blocks:
            solver.append_formula(blocks.pop().tolist())
        return solver

    @cached_property
    def backtracker(self) -> Backtracker:
        return Backtracker(self.box)

    def solve(self, assumptions: list[int]) -> bool | None:
        """Return whether there is a solution under the assumptions, or None if that isn't known yet."""
        self.solver.conf_budget(CONFLICTS)
        # In the main thread, python-sat answers Ctrl-C by jumping out of the solver, which leaves it unsound.
        with ThreadPoolExecutor(1) as thread:
            answer: bool | None = thread.submit(self.solver.solve_limited, assumptions).result()
        return answer

    def thinnest(self) -> Literals:
        """Return the first phase of the solution just found, less any cells that can easily be spared."""
        while True:
            model = self.solver.get_model()
            is_alive, units = np.isin(self.box.units, model), self.box.units
            (switch,) = self.box.formula.fresh([True]).tolist()
            self.solver.add_clause([-switch, *(-units[is_alive]).tolist()])
            if not self.solve([switch, *(-units[~is_alive]).tolist()]):
                return self.box.first_phase(model)


class BoxSolver:
    def __init__(self, request: Request) -> None:
        self._request, self._verifier = request, Verifier(request)
        self._headings: dict[int, LoadedBox] = {}
        self._growing: tuple[int, LoadedBox] | None = None

    def take(self, turn: Turn) -> TurnResult:
        assert turn.task is not None
        if turn.task[0] == GROWING:
            return self._grow(turn, *turn.task[1:])
        number, values = turn.task
        if number not in self._headings:
            self._headings[number] = LoadedBox(self._request, self._request.headings[number], whole_box(self._request))
        heading, outcome = self._headings[number], TurnResult()
        cube = [each if value == "1" else -each for each, value in zip(heading.order, values, strict=False)]
        deadline = time.monotonic() + TURN_SECONDS
        while (answer := heading.solve([heading.box.touches_edges, *cube])) is not False:
            if answer:
                self._note_solution(heading, turn, outcome)
            if len(outcome.finds) >= turn.wanted:
                outcome.left = [turn.task]
                break
            if time.monotonic() > deadline:
                splits = ("",) if len(values) + 2 > len(heading.order) else ("0", "1") if values else _FIRST_SPLIT
                outcome.left = [[number, values + split] for split in splits]
                break
        return outcome

    def _grow(self, turn: Turn, number: int, path: str) -> TurnResult:
        """Go on through the windows, in each of which every heading is tried."""
        request, outcome = self._request, TurnResult()
        parts = list(itertools.product(growth.windows(request), request.headings))
        if is_backtracking := backtracking.applies(request):
            # Compiling doesn't count against the turn.
            backtracking.program()
        deadline = time.monotonic() + TURN_SECONDS * (1 if number or path else growth.head_start(request))
        while number < len(parts):
            if self._growing is None or self._growing[0] != number:
                self._growing = number, LoadedBox(request, parts[number][1], parts[number][0])
            loaded = self._growing[1]
            if is_backtracking:
                candidate, following = loaded.backtracker.go_on(path)
                answer = candidate is not None and loaded.solve(candidate.tolist())
            else:
                answer = loaded.solve([loaded.box.touches_edges])
                following = None if answer is False else ""
            if answer:
                self._note_solution(loaded, turn, outcome)
            number, path = (number + 1, "") if following is None else (number, following)
            if len(outcome.finds) >= turn.wanted or time.monotonic() > deadline:
                outcome.left = [[GROWING, number, path]]
                break
        return outcome

    def _note_solution(self, heading: LoadedBox, turn: Turn, outcome: TurnResult) -> None:
        solution = heading.thinnest()
        find = self._verifier.verified(heading.box.cells(solution))
        if find.key not in turn.known:
            outcome.finds.setdefault(find.key, find)
        heading.solver.add_clause((-solution).tolist())
        if find.identity:
            heading.solver.add_clause(heading.box.exclusion(self._verifier.phases(find.cells)))
