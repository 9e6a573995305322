"""Solving in a box with CaDiCaL.

A task is a cube: a heading's number, and the values of the first few variables in the branching order. One that
outlasts its turn is split. A solver keeps the clauses that it has learnt from one cube to the next.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from pysat.solvers import Cadical195

from quadrat.search.solve.box import BoxFormula
from quadrat.search.solve.clauses import Literals
from quadrat.search.solve.finds import Verifier
from quadrat.search.solve.request import Request
from quadrat.search.solve.turns import Task, Turn, TurnResult

TURN_SECONDS = 2.0
# CaDiCaL can't be interrupted, so it is called for this many conflicts at a time.
CONFLICTS = 4000
# The first split makes enough cubes for several workers.
_FIRST_SPLIT = ("00", "01", "10", "11")


def first_tasks(request: Request) -> list[Task]:
    return [[number, ""] for number in range(len(request.headings))]


def depth_of(task: Task) -> int:
    return len(task[1])


def share_left(request: Request, tasks: list[Task]) -> float:
    return float(sum(0.5 ** len(values) for _, values in tasks) / len(request.headings))


class _LoadedBox:
    """This is a box's formula, with a solver that has its clauses."""

    def __init__(self, request: Request, number: int) -> None:
        self.box, self.solver = BoxFormula(request, request.headings[number]), Cadical195()
        self.order = self.box.branching_order()
        # Objects are mostly empty space, so every guess is that a cell is dead.
        self.solver.configure({"phase": 0, "forcephase": 1, "inprocessing": 0, "walk": 0})
        blocks = self.box.formula.blocks
        while blocks:
            self.solver.append_formula(blocks.pop().tolist())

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
        self._headings: dict[int, _LoadedBox] = {}

    def take(self, turn: Turn) -> TurnResult:
        assert turn.task is not None
        number, values = turn.task
        if number not in self._headings:
            self._headings[number] = _LoadedBox(self._request, number)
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

    def _note_solution(self, heading: _LoadedBox, turn: Turn, outcome: TurnResult) -> None:
        solution = heading.thinnest()
        find = self._verifier.verified(heading.box.cells(solution))
        if find.key not in turn.known:
            outcome.finds.setdefault(find.key, find)
        heading.solver.add_clause((-solution).tolist())
        if find.identity:
            heading.solver.add_clause(heading.box.exclusion(self._verifier.phases(find.cells)))
