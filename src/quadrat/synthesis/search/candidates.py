"""The candidates that a search has gathered, as a graph, and which of them are worth more work.

A candidate that leaves debris needs further gliders to clear it up. Finding them takes thousands of trials, and
replaying takes as long. So each is done only for a candidate on what looks like the cheapest way to something.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife.construction import Integers
from quadrat.store.records import Step
from quadrat.synthesis.recipes.graph import shortest_paths
from quadrat.synthesis.salvos.salvo_filter import Candidate

Costs = NDArray[np.float64]

UNKNOWN = 99
"""What an object with no recipe is taken to cost."""
MOST_DEBRIS = 120
_CELLS_A_GLIDER = 40
# For each input and output, so many candidates with debris wait their turn.
_WAITING = 8


def estimate(candidate: Candidate) -> float:
    """Return the gliders that a candidate should take once it is clean. It errs low, so that each gets its chance."""
    return len(candidate.gliders) + (1 + candidate.debris / _CELLS_A_GLIDER if candidate.debris else 0)


def debris_limits(spare: Costs) -> Integers:
    """Return the cells of debris under which a candidate is estimated to need fewer further gliders than are spare."""
    limits = np.clip(np.ceil((spare - 1) * _CELLS_A_GLIDER), 1, MOST_DEBRIS)
    return np.where(spare > 0, limits, 0).astype(np.int64)


class CandidateGraph:
    """This graph has objects for its nodes, and the best candidates between them for its edges."""

    def __init__(self, costs: Mapping[str, int]) -> None:
        self.costs = {"": 0, **costs}
        """By steps that have been replayed."""
        self.estimates: dict[str, float] = dict(self.costs)
        """The costs, if every candidate turns out as estimated."""
        self._clean: dict[str, dict[str, Candidate]] = defaultdict(dict)
        self._dirty: dict[str, dict[str, list[Candidate]]] = defaultdict(dict)
        self._last: dict[str, Candidate] = {}
        self._met: set[Candidate] = set()

    def add(self, candidate: Candidate) -> None:
        """Keep a candidate, unless a clean one with the same ends is as cheap."""
        clean = self._clean[candidate.input].get(candidate.output)
        if candidate in self._met or (clean and len(clean.gliders) <= estimate(candidate)):
            return
        self._met.add(candidate)
        if candidate.debris:
            waiting = self._dirty[candidate.input].get(candidate.output, [])
            self._dirty[candidate.input][candidate.output] = sorted([*waiting, candidate], key=estimate)[:_WAITING]
        else:
            self._clean[candidate.input][candidate.output] = candidate

    def settle(self, replayed: Callable[[Candidate], Step | None]) -> list[Step]:
        """Replay the clean candidates that lower a cost, and return their steps. This updates `estimates` too."""
        found = []

        def holds(candidate: Candidate) -> bool:
            if step := replayed(candidate):
                found.append(step)
            else:
                del self._clean[candidate.input][candidate.output]
            return step is not None

        known: Mapping[str, float] = self.costs
        self.costs = {code: int(cost) for code, cost in shortest_paths(known, self._clean_from, holds).items()}
        self._last = {}
        self.estimates = shortest_paths(self.costs, self._best_from, self._note)
        return found

    def to_clean(self, goals: Iterable[str]) -> list[Candidate]:
        """Take out the first candidate with debris on each way that promises to make a goal cheaper."""
        chosen: dict[Candidate, None] = {}
        for goal in goals:
            way, code = [], goal
            while candidate := self._last.get(code):
                way.append(candidate)
                code = candidate.input
            chosen |= dict.fromkeys([candidate for candidate in way if candidate.debris][-1:])
        for candidate in chosen:
            if candidate in (waiting := self._dirty[candidate.input][candidate.output]):
                waiting.remove(candidate)
            del self._last[candidate.output]
        return list(chosen)

    def _note(self, candidate: Candidate) -> bool:
        self._last[candidate.output] = candidate
        return True

    def _clean_from(self, code: str) -> list[tuple[Candidate, str, float]]:
        return [(each, each.output, estimate(each)) for each in self._clean[code].values()]

    def _best_from(self, code: str) -> list[tuple[Candidate, str, float]]:
        best_dirty = (waiting[0] for waiting in self._dirty[code].values() if waiting)
        return [*self._clean_from(code), *((each, each.output, estimate(each)) for each in best_dirty)]
