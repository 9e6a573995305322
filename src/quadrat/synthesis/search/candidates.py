"""The leads that a search has gathered, as a graph, and which of them are worth more work.

A lead that leaves debris needs further gliders to clear it up. Finding them takes thousands of trials, and replaying
takes as long. So each is done only for a lead that lies on what looks like the cheapest way to something.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife.construction import Integers
from quadrat.store.records import Step
from quadrat.synthesis.salvos.salvo_filter import Lead

Costs = NDArray[np.float64]

UNKNOWN = 99
"""What an object with no recipe is taken to cost."""
MOST_DEBRIS = 120
_CELLS_A_GLIDER = 40
# For each input and output, so many leads with debris wait their turn.
_WAITING = 8


def estimate(lead: Lead) -> float:
    """The gliders that it should take, once it is clean. This is hopeful, so that a lead in doubt gets its chance."""
    return len(lead.gliders) + (1 + lead.debris / _CELLS_A_GLIDER if lead.debris else 0)


def debris_limits(spare: Costs) -> Integers:
    """A lead with less debris than its limit is estimated to need fewer further gliders than are spare."""
    limits = np.clip(np.ceil((spare - 1) * _CELLS_A_GLIDER), 1, MOST_DEBRIS)
    return np.where(spare > 0, limits, 0).astype(np.int64)


class Network:
    def __init__(self, costs: Mapping[str, int]) -> None:
        self.costs = {"": 0, **costs}
        """By steps that have been replayed."""
        self.hopes: dict[str, float] = dict(self.costs)
        """The costs, if every lead turns out as estimated."""
        self._clean: dict[str, dict[str, Lead]] = defaultdict(dict)
        self._dirty: dict[str, dict[str, list[Lead]]] = defaultdict(dict)
        self._last: dict[str, Lead] = {}
        self._met: set[Lead] = set()

    def add(self, lead: Lead) -> None:
        clean = self._clean[lead.input].get(lead.output)
        if lead in self._met or (clean and len(clean.gliders) <= estimate(lead)):
            return
        self._met.add(lead)
        if lead.debris:
            waiting = self._dirty[lead.input].get(lead.output, [])
            self._dirty[lead.input][lead.output] = sorted([*waiting, lead], key=estimate)[:_WAITING]
        else:
            self._clean[lead.input][lead.output] = lead

    def settle(self, replayed: Callable[[Lead], Step | None]) -> list[Step]:
        """Replay the clean leads that lower a cost, and give their steps. This brings `hopes` up to date too."""
        found = []

        def holds(lead: Lead) -> bool:
            if step := replayed(lead):
                found.append(step)
            else:
                del self._clean[lead.input][lead.output]
            return step is not None

        self.costs = {code: int(cost) for code, cost in self._cheapest(self._clean_from, holds).items()}
        self._last = {}
        self.hopes = self._cheapest(self._best_from, self._note)
        return found

    def to_clean(self, goals: Iterable[str]) -> list[Lead]:
        """Take out the first lead with debris on each way that promises to make a goal cheaper."""
        chosen: dict[Lead, None] = {}
        for goal in goals:
            way, code = [], goal
            while lead := self._last.get(code):
                way.append(lead)
                code = lead.input
            chosen |= dict.fromkeys([lead for lead in way if lead.debris][-1:])
        for lead in chosen:
            if lead in (waiting := self._dirty[lead.input][lead.output]):
                waiting.remove(lead)
            del self._last[lead.output]
        return list(chosen)

    def _note(self, lead: Lead) -> bool:
        self._last[lead.output] = lead
        return True

    def _clean_from(self, code: str) -> list[Lead]:
        return list(self._clean[code].values())

    def _best_from(self, code: str) -> list[Lead]:
        return [*self._clean[code].values(), *(waiting[0] for waiting in self._dirty[code].values() if waiting)]

    def _cheapest(self, leads_from: Callable[[str], list[Lead]], holds: Callable[[Lead], bool]) -> dict[str, float]:
        """Dijkstra's method, from the costs known. `holds` is asked of each lead that is about to lower one."""
        queue: list[tuple[float, int, str, Lead | None]] = [(cost, 0, code, None) for code, cost in self.costs.items()]
        heapq.heapify(queue)
        reached: dict[str, float] = {}
        turn = 0
        while queue:
            cost, _, code, last = heapq.heappop(queue)
            if code in reached or (last and not holds(last)):
                continue
            reached[code] = cost
            for lead in leads_from(code):
                if (total := cost + estimate(lead)) < self.costs.get(lead.output, math.inf):
                    heapq.heappush(queue, (total, turn := turn + 1, lead.output, lead))
        return reached
