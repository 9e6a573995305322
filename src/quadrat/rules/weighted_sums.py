"""A transition that depends only on a weighted sum of the cells around, as plain data for a stepper."""

import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from quadrat.rules.neighbourhoods import CENTRE, Offset

Weights = NDArray[np.int16]
Intervals = tuple[tuple[int, int], ...]
"""A set of integers, as the first and last member of each run, in rising order."""


def merged(intervals: Iterable[tuple[int, int]]) -> Intervals:
    """Return the same integers in the fewest runs."""
    runs: list[tuple[int, int]] = []
    for first, last in sorted(intervals):
        if first > last:
            continue
        if runs and first <= runs[-1][1] + 1:
            runs[-1] = (runs[-1][0], max(last, runs[-1][1]))
        else:
            runs.append((first, last))
    return tuple(runs)


def shifted(intervals: Intervals, amount: int) -> Intervals:
    return tuple((first + amount, last + amount) for first, last in intervals)


def _holds(intervals: Intervals, number: int) -> bool:
    return any(first <= number <= last for first, last in intervals)


@dataclass(frozen=True, eq=False)
class WeightedSums:
    """A cell's sum is, over the square around it, each place's weight times the weight of the state there.

    A cell in state 0 goes to state 1 if its sum is in `birth`. One in state 1 stays if its sum is in `survival`.
    Every other live cell goes to the next state, and from the last to 0.
    """

    weights: Weights
    """Indexed by [radius + dy, radius + dx]. The centre counts like any other place. Weights may be negative."""
    state_weights: tuple[int, ...]
    """One for each state. That of state 0 is 0. Most rules count state 1 alone."""
    birth: Intervals
    survival: Intervals
    checkered: bool = False
    """Whether cells at which x + y is odd take the weights upside down, as triangles do.

    On a bounded grid, x and y are counted from its top-left cell.
    """

    @property
    def radius(self) -> int:
        return len(self.weights) // 2

    @property
    def states(self) -> int:
        return len(self.state_weights)

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest sum."""
        positive, negative = (int(self.weights[where].sum()) for where in (self.weights > 0, self.weights < 0))
        least, most = min(self.state_weights), max(self.state_weights)
        return positive * least + negative * most, positive * most + negative * least

    @cached_property
    def birth_radius(self) -> int:
        """How far outside the box of all live cells a cell can be born. Further out, too few neighbours are in it."""
        least = min((first for first, _ in self.birth), default=self.bounds[1] + 1)
        if least <= 0:
            return self.radius
        greatest = np.maximum(self.weights, 0).astype(np.int64) * max(self.state_weights)
        lines = (greatest.sum(axis=axis)[::way] for axis in (0, 1) for way in (1, -1))
        return max(int(np.count_nonzero(line[: self.radius].cumsum() >= least)) for line in lines)

    @property
    def ring(self) -> tuple[Offset, ...]:
        """The places around a cell, of either parity, that have a weight."""
        used = self.weights != 0
        if self.checkered:
            used = used | used[::-1]
        return tuple((x, y) for y, x in (np.argwhere(used) - self.radius).tolist() if (x, y) != CENTRE)

    def next_state(self, state: int, total: int) -> int:
        if state == 0:
            return int(_holds(self.birth, total))
        if state == 1 and _holds(self.survival, total):
            return 1
        return (state + 1) % self.states

    def outcome(self, cells: Mapping[Offset, int]) -> int:
        """Return the next state of the cell at (0, 0). Cells that aren't given are in state 0."""
        radius, total = self.radius, 0
        for (x, y), state in cells.items():
            if max(abs(x), abs(y)) <= radius:
                total += int(self.weights[radius + y, radius + x]) * self.state_weights[state]
        return self.next_state(cells.get(CENTRE, 0), total)

    def trimmed(self) -> "WeightedSums":
        """Return the same transition on the smallest square, and without sums that can't occur."""
        places = np.argwhere(self.weights) - self.radius
        margin = self.radius - int(np.abs(places).max(initial=1))
        weights = self.weights[margin : len(self.weights) - margin, margin : len(self.weights) - margin].copy()
        least, most = self.bounds
        birth, survival = (
            merged((max(first, least), min(last, most)) for first, last in intervals)
            for intervals in (self.birth, self.survival)
        )
        checkered = self.checkered and not np.array_equal(weights, weights[::-1])
        return WeightedSums(weights, self.state_weights, birth, survival, checkered)

    def complementing_input(self) -> "WeightedSums":
        """Return the two-state transition that gives the same outcome from the complement of the cells."""
        full = int(self.weights.sum()) * self.state_weights[1]
        birth, survival = (
            merged((full - last, full - first) for first, last in intervals)
            for intervals in (self.survival, self.birth)
        )
        return replace(self, birth=birth, survival=survival)

    def complementing_output(self) -> "WeightedSums":
        """Return the two-state transition that gives the opposite outcome."""
        return replace(self, birth=self._without(self.birth), survival=self._without(self.survival))

    def _without(self, intervals: Intervals) -> Intervals:
        least, most = self.bounds
        firsts = [least, *(last + 1 for _, last in intervals)]
        lasts = [*(first - 1 for first, _ in intervals), most]
        return merged(zip(firsts, lasts, strict=True))

    @cached_property
    def digest(self) -> str:
        """The digest of the behaviour, whether or not its spelling counts the centre. It must never change."""
        weights, radius = self.weights.copy(), self.radius
        own = int(weights[radius, radius]) * self.state_weights[1]
        weights[radius, radius] = 0
        outer = replace(self, weights=weights, survival=shifted(self.survival, -own)).trimmed()
        numbers = [outer.radius, outer.checkered, outer.states, *outer.state_weights, len(outer.birth)]
        numbers += [end for run in (*outer.birth, *outer.survival) for end in run]
        data = struct.pack(f"<{len(numbers)}q", *numbers) + outer.weights.astype("<i2").tobytes()
        return xxhash.xxh3_128(b"weighted sums" + data).hexdigest()
