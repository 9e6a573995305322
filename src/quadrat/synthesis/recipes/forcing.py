"""Proving that no gliders can make an object.

A patch forces itself if, wherever it appears, it was there a generation before. So it has been there for ever, and
long enough ago there were only gliders. The idea is that of Salo and Törmä, "Gardens of Eden in the Game of Life".

The patch starts as all the cells in and around the object. A SAT solver looks for a past in which some of them differ,
and those are dropped. If a live cell is left when there is no such past, that is the proof.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from pysat.solvers import Cadical195

from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Cycle
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Automaton
from quadrat.search.solve.clauses import Formula, Literals, Transition, spelling

MAX_CLAUSES, MAX_PERIOD = 1_500_000, 16
CONFLICTS = 30_000
"""After so many, no proof is looked for any longer."""
_MARGIN = 2


def forced_patch(cycle: Cycle, automaton: Automaton) -> Cells | None:
    """Return the live and dead cells of an object's first phase that force themselves, or None if none is found."""
    if cycle.moves or cycle.period > MAX_PERIOD:
        return None
    trace = np.concatenate(list(cycle.phases))[:, :2]
    corner, transition = trace.min(axis=0) - _MARGIN, Transition(automaton)
    width, height = (trace.max(axis=0) - corner + _MARGIN + 1).tolist()
    if width * height * transition.size > MAX_CLAUSES:
        return None
    states = np.zeros((cycle.period, height, width), np.int64)
    for phase, cells in zip(states, cycle.phases, strict=True):
        phase[cells[:, 1] - corner[1], cells[:, 0] - corner[0]] = cells[:, 2]
    # The outermost cells are only there to be neighbours.
    patch = np.zeros(states.shape, bool)
    patch[:, 1:-1, 1:-1] = True
    with _Pasts(automaton, transition, states.shape[1:]) as pasts:
        phase, unchanged = 0, 0
        while unchanged < cycle.period:
            earlier = phase - 1
            differing = pasts.differing(states[phase], patch[phase], states[earlier], patch[earlier])
            if differing is None:
                return None
            if differing.any():
                patch[earlier] &= ~differing
                unchanged = 0
                if not states[earlier][patch[earlier]].any():
                    return None
            else:
                phase, unchanged = earlier % cycle.period, unchanged + 1
    ys, xs = np.nonzero(patch[0])
    return np.column_stack([xs + corner[0], ys + corner[1], states[0, ys, xs]])


class _Pasts(ThreadPoolExecutor):
    """This solves for one generation on a canvas. It has a thread, since Ctrl-C would jump out of it in the
    main one.
    """

    def __init__(self, automaton: Automaton, transition: Transition, shape: tuple[int, ...]) -> None:
        super().__init__(1)
        self._formula, planes = Formula(), plane_count(automaton.states)
        self._before, self._after = self._formula.fresh(np.ones((2, planes, *shape)))
        for state in range(automaton.states, 1 << planes):
            self._formula.require(*-spelling(self._before, state))
        transition.require(self._formula, self._before, self._after)
        self._solver = Cadical195()
        for block in self._formula.blocks:
            self._solver.append_formula(block.tolist())

    def differing(
        self, now: NDArray[np.int64], given: NDArray[np.bool_], before: NDArray[np.int64], asked: NDArray[np.bool_]
    ) -> NDArray[np.bool_] | None:
        """Return some cells of those `asked` that need not have been as `before`, if those `given` are as `now`.

        The result is None if the solver has run out of conflicts.
        """
        usual = _literals(self._before, before)
        (switch,) = self._formula.fresh([True]).tolist()
        self._solver.add_clause([-switch, *(-usual[:, asked]).ravel().tolist()])
        left = CONFLICTS - self._solver.accum_stats()["conflicts"]
        if left <= 0:
            return None
        self._solver.conf_budget(left)
        assumptions = [switch, *_literals(self._after, now)[:, given].ravel().tolist()]
        answer = self.submit(self._solver.solve_limited, assumptions).result()
        if not answer:
            return None if answer is None else np.zeros_like(asked)
        model = np.array([0, *self._solver.get_model()])
        differing: NDArray[np.bool_] = (model[abs(usual)] != usual).any(axis=0) & asked
        return differing


def _literals(planes: Literals, states: NDArray[np.int64]) -> Literals:
    """Return the literals that are true when each cell is in its state."""
    bits = states >> np.arange(len(planes))[:, None, None] & 1
    return np.where(bits, planes, -planes)
