"""The search cell by cell in a small box, for two-state rules.

It learns nothing as CaDiCaL does, but its steps are so cheap that it goes through a small box much sooner. It knows
only the rule, the fixed cells and the period, so what it finds is a candidate for the whole formula.
"""

import itertools
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.rules.neighbourhoods import CELLS
from quadrat.rules.rule import Automaton
from quadrat.search.solve.box import BoxFormula
from quadrat.search.solve.clauses import FALSE, Literals, at, truth_table
from quadrat.search.solve.native.cell_structs import DONE, FOUND, IMPOSSIBLE, OFF, ON, SITE_CELLS, UNKNOWN, CellSearch
from quadrat.search.solve.request import Request

# The dead ends to meet before Python has a look at the time.
EFFORT = 200_000
_WEIGHTS = 3 ** np.arange(SITE_CELLS)


@cache
def program() -> Program:
    return Program("quadrat.search.solve.native.cells", "the search cell by cell")


def applies(request: Request) -> bool:
    automaton = request.automaton
    return automaton.states == 2 and len(automaton.phases) == 1 and request.kind != "predecessor"


@lru_cache(maxsize=4)
def _forced(automaton: Automaton) -> NDArray[np.int32]:
    """Return what each state of a site forces."""
    table = truth_table(automaton, CELLS[::-1])
    outcomes = np.array([table >> case & 1 for case in range(512)], bool)
    possible = np.stack([~outcomes, outcomes]).reshape((2,) * SITE_CELLS)
    for axis in range(SITE_CELLS):
        possible = np.concatenate([possible.any(axis=axis, keepdims=True), possible], axis=axis)
    possible = possible.ravel()
    forced = np.where(possible, 0, IMPOSSIBLE).astype(np.int32)
    for cell, weight in enumerate(_WEIGHTS):
        states = np.flatnonzero(possible & (np.arange(len(possible)) // weight % 3 == UNKNOWN))
        forced[states] |= ~possible[states + ON * weight] << 2 * cell | ~possible[states + OFF * weight] << 2 * cell + 1
    return forced


class Backtracker:
    """A backtracker goes through the values of a box's variables. A path is text, with a digit for each decision."""

    def __init__(self, box: BoxFormula) -> None:
        phases = box.phases[:, 0]
        # Each cell is decided in all its phases before the next, and they go in reading order.
        self._literals = np.array(list(dict.fromkeys([FALSE, *phases.transpose(1, 2, 0).ravel().tolist()])))
        number = np.zeros(self._literals.max() + 2, np.int32)
        number[self._literals] = np.arange(len(self._literals))
        pairs = itertools.pairwise([*phases, box.last[0]])
        sites = np.stack([np.stack([*(at(before, cell) for cell in CELLS), after], axis=-1) for before, after in pairs])
        sites = np.unique(number[sites].reshape(-1, SITE_CELLS), axis=0)
        self._values = np.zeros(len(self._literals), np.uint8)
        self._values[0] = OFF
        for literal in box.fixed_literals():
            if abs(literal) != abs(FALSE):
                self._values[number[abs(literal)]] = ON if literal > 0 else OFF
        repeats = np.array([np.stack([phases[0], later[0]], axis=-1) for later in box.repeats().values()], np.int64)
        search = self._search = CellSearch(site_count=len(sites), variable_count=len(self._literals))
        fill(search, forced=_forced(box.request.automaton.phases[0]), site_variables=sites, values=self._values)
        fill(search, states=(self._values[sites] @ _WEIGHTS).astype(np.int32))
        fill(search, repeats=number[repeats], repeat_count=len(repeats), pair_count=phases[0].size)
        uses = np.argsort(sites, axis=None, kind="stable")
        fill(search, uses=np.column_stack([uses // SITE_CELLS, _WEIGHTS[uses % SITE_CELLS]]).astype(np.int32))
        fill(search, use_starts=np.searchsorted(sites.ravel()[uses], np.arange(len(self._literals) + 1)).tolist())
        self._path, *_ = allocate(search, **dict.fromkeys(("path", "trail", "decisions", "marks"), len(self._literals)))

    def go_on(self, path: str) -> tuple[Literals | None, str | None]:
        """Search a little from a path. Return the literals of a candidate if one was met, and the next path if any."""
        self._search.depth, self._path[: len(path)] = len(path), list(map(int, path))
        status = program().call("find_cells", self._search, EFFORT)
        path = "".join(map(str, self._path[: self._search.depth].tolist()))
        if status != FOUND:
            return None, None if status == DONE else path
        candidate, path = np.where(self._values == ON, self._literals, -self._literals)[1:], path.rstrip(str(ON))
        return candidate, f"{path[:-1]}{ON}" if path else None
