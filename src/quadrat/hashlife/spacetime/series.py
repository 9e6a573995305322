"""The population at every generation of an octree, as a binary tree over time with each distinct stretch in it once.

Bounds on each cube's population would not do. A glider counts in both cubes while it crosses between them, so the
bound for a stream of gliders is too high by a share of the whole. The changes from each generation to the next are
added exactly instead. Those of a regular pattern repeat, even where its population grows.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import add

import numpy as np

from quadrat.hashlife import leaves
from quadrat.hashlife.octree import Octree
from quadrat.hashlife.quadtree import distinct

# Up to so many generations' changes are kept as a plain list.
_LONGEST_LIST = 64
# New stretches between calls of the budget.
_BATCH = 1000


@dataclass(eq=False, slots=True)
class Series:
    """The changes of population over a power of two of generations: either a list of them, or two halves."""

    length: int
    total: int
    highest: int
    lowest: int
    """The most and the least that the changes add up to after any of its generations."""
    changes: tuple[int, ...] = ()
    halves: tuple["Series", ...] = ()

    def first_outside(self, least: int, most: int) -> int | None:
        """Return how many generations it takes for the changes to add up to less or more than these, or None."""
        if least <= self.lowest and self.highest <= most:
            return None
        if self.changes:
            return next(time for time, total in enumerate(accumulate(self.changes), 1) if not least <= total <= most)
        first, second = self.halves
        if (time := first.first_outside(least, most)) is not None:
            return time
        later = second.first_outside(least - first.total, most - first.total)
        return None if later is None else first.length + later

    def all_changes(self) -> list[int]:
        return list(self.changes) or self.halves[0].all_changes() + self.halves[1].all_changes()


def series_of(octree: Octree) -> Series:
    """Return the changes of population over a whole octree of one tree."""
    counts = [
        np.bitwise_count(leaves.alive(each[:, 0])).sum(axis=(2, 3), dtype=np.int32) for each in octree.all_frames()
    ]
    lists, numbers = distinct(np.diff(np.concatenate(counts)))
    layers = list(octree.layers)
    # Most cubes are small, and theirs are added as arrays.
    while layers[0].shape[1] == 2 and lists.shape[1] < _LONGEST_LIST:
        parts = numbers[layers.pop(0)]
        sums = reduce(add, (lists[parts[..., quarter]] for quarter in range(4)))
        lists, numbers = distinct(sums.reshape(len(parts), -1))
    adder = _Adder(octree)
    found = [adder.of_changes(tuple(changes)) for changes in lists.tolist()]
    for layer in layers:
        sums, numbers = distinct(np.sort(numbers[layer], axis=2))
        found = [adder.of_parts([[found[part] for part in half] for half in parts]) for parts in sums.tolist()]
    return found[int(numbers[octree.root])]


class _Adder:
    """Makes series, so that equal ones are one object, and remembers the sums of those."""

    def __init__(self, octree: Octree) -> None:
        self._budget = octree.budget
        self._made: dict[tuple[int, ...] | tuple[Series, ...], Series] = {}
        self._sums: dict[tuple[Series, Series], Series] = {}

    def of_changes(self, changes: tuple[int, ...]) -> Series:
        if changes not in self._made:
            totals = list(accumulate(changes))
            self._made[changes] = Series(len(changes), totals[-1], max(totals), min(totals), changes)
        return self._made[changes]

    def of_halves(self, first: Series, second: Series) -> Series:
        if (halves := (first, second)) not in self._made:
            highest = max(first.highest, first.total + second.highest)
            lowest = min(first.lowest, first.total + second.lowest)
            self._made[halves] = Series(2 * first.length, first.total + second.total, highest, lowest, (), halves)
        return self._made[halves]

    def of_parts(self, parts: list[list[Series]]) -> Series:
        """Return a cube's series from those of its four quarters, for the whole of its time or for each half."""
        sums = [self.sum(self.sum(a, b), self.sum(c, d)) for a, b, c, d in parts]
        return self.of_halves(*sums) if len(sums) == 2 else sums[0]

    def sum(self, a: Series, b: Series) -> Series:
        if a.highest == a.lowest == 0:
            return b
        if b.highest == b.lowest == 0:
            return a
        if (a, b) not in self._sums:
            if a.changes:
                self._sums[a, b] = self.of_changes(tuple(map(add, a.changes, b.changes)))
            else:
                self._sums[a, b] = self.of_halves(*map(self.sum, a.halves, b.halves))
            if len(self._sums) % _BATCH == 0:
                self._budget.spend(_BATCH)
        return self._sums[a, b]
