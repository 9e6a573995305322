"""Deciding whether remembering more is worth the memory.

Chaos never asks for an old result again, and runs faster in a small table. A regular pattern may need all of them.
So a run starts within a modest budget, and finds out which it is. Each collection forgets the results of a
sample of nodes but keeps the nodes, and those that get a result again stand for work that was done twice.
"""

from collections.abc import Callable

import numpy as np

from quadrat.hashlife.native.structs import FIRST_CODE, RESULT, UNKNOWN
from quadrat.hashlife.node_table import Pool, References, Root
from quadrat.hashlife.tuning import Tuning

# The budget is at least so many times what a collection keeps, or collecting would take much of the time.
_HEADROOM = 4
# Once this share of the work has been done twice, the tables grow as far as the limit allows.
_TOLERANCE = 0.2
# The share of the first budget that chaos gets. Fresh memory costs it more time than forgetting does.
_FOR_CHAOS = 1 / 24
_SAMPLE, _MOST_WATCHED = 256, 4096


class Novelty:
    """What a universe's pools have gained since this was made."""

    def __init__(self, nodes: Pool, leaves: Pool, tuning: Tuning) -> None:
        self._nodes, self._leaves, self._tuning = nodes, leaves, tuning
        self._old_nodes, self._old_leaves = nodes.made, leaves.made

    @property
    def is_chaos(self) -> bool:
        nodes, leaves = self._nodes.made - self._old_nodes, self._leaves.made - self._old_leaves
        return leaves > max(self._tuning.chaos * nodes, self._tuning.least_leaves)


class MemoryBudget:
    def __init__(self, nodes: Pool, leaves: Pool, tuning: Tuning) -> None:
        self._nodes, self._leaves, self._tuning = nodes, leaves, tuning
        self.needed: float = 0
        """The bytes that collections have shown to be needed."""
        self._novelty = Novelty(nodes, leaves, tuning)
        self._remade = 0.0
        self._watched: list[tuple[Root, float]] = []
        """Each with the number of nodes that it stands for."""

    @property
    def size(self) -> float:
        return max(self.needed, self._tuning.least_budget * (_FOR_CHAOS if self._novelty.is_chaos else 1))

    def review(self) -> None:
        """Lift the budget if forgetting has cost too much."""
        results = self._nodes.records[:, RESULT]
        self._remade += sum(weight for root, weight in self._watched if results[root.reference] != UNKNOWN)
        self._watched = [(root, weight) for root, weight in self._watched if results[root.reference] == UNKNOWN]
        if self._remade > _TOLERANCE * self._nodes.made:
            self.needed, self._watched = float("inf"), []

    def before_collecting(self, in_hand: References, keep: Callable[[int], Root]) -> None:
        count, results = self._nodes.count, self._nodes.records[:, RESULT]
        if len(self._watched) > _MOST_WATCHED:
            self._watched = [(root, 2 * weight) for root, weight in self._watched[::2]]
        spacing = count // _SAMPLE + 1
        sample = np.arange(1, count, spacing)
        # The results of the nodes in hand are about to be read.
        for node in set(sample[results[sample] < FIRST_CODE].tolist()) - set(in_hand.tolist()):
            results[node] = UNKNOWN
            self._watched.append((keep(node), spacing))

    def after_collecting(self, size: int) -> None:
        self.needed = max(self.needed, _HEADROOM * size)
        self._novelty = Novelty(self._nodes, self._leaves, self._tuning)
