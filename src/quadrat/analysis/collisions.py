"""Every way in which two periodic objects, coming from afar, can run into each other.

They fly freely until the first generation whose successor is not just the two successors side by side. So each
collision is one arrangement in which they interact, and before which they never would have. Two collisions are the
same if those arrangements are images of each other.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Cycle, Observer
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import automaton_of

MAX_TRIED_CELLS = 10**9
"""The most cells, over all the arrangements that have to be tried."""
_CELLS_AT_ONCE = 1 << 20


def partners(first: Cycle, second: Cycle, observer: Observer) -> Iterator[Cells]:
    """Yield, for each collision, the second object as it lies shortly before it, while the first is in phase 0."""
    images = [image for image in _images(second, observer) if any(_closing(first, image))]
    _check_size(first, images, observer)
    seen = set()
    for image in images:
        for arrangement, partner in _Encounter(first, image, observer).collisions():
            key = arrangement[0], canonical.least_seed(arrangement[1], observer.rule).tobytes()
            if key not in seen:
                seen.add(key)
                yield partner


def _images(cycle: Cycle, observer: Observer) -> Iterator[Cycle]:
    """Yield the object in each orientation that is not just another phase of an earlier one."""
    seen: set[bytes] = set()
    for symmetry in automaton_of(observer.rule).symmetries:
        cells = arrays.transformed(cycle.phases[0], symmetry)
        if arrays.form(cells) not in seen and (image := observer.cycle(cells, cycle.period)):
            seen.update(map(arrays.form, image.phases[:: observer.stride]))
            yield image


def _closing(first: Cycle, second: Cycle) -> tuple[float, float]:
    """Return the second's velocity as the first sees it."""
    return second.dx / second.period - first.dx / first.period, second.dy / second.period - first.dy / first.period


def _span(cycle: Cycle) -> int:
    return int(np.ptp(cycle.batch.cells[:, :2], axis=0).max()) + 1


def _check_size(first: Cycle, images: list[Cycle], observer: Observer) -> None:
    tried = 0
    for image in images:
        widths, heights = np.add(arrays.size(first.phases[0]), arrays.size(image.phases[0])) + 2 * observer.reach
        tried += int(widths * heights) * first.period * image.period * (len(first.phases[0]) + len(image.phases[0]))
    if tried > MAX_TRIED_CELLS:
        raise LimitError(
            f"the arrangements of these two hold about {tried:,} cells in all, and the limit is {MAX_TRIED_CELLS:,}"
        )


class _Encounter:
    """Two objects with different velocities. An arrangement is a time for each, and a shift of the second."""

    def __init__(self, first: Cycle, second: Cycle, observer: Observer) -> None:
        self._first, self._second, self._observer = first, second, observer
        self._observers = [Observer(observer.rule, observer.parity + time) for time in range(observer.stride)]
        self._contacts = cache(self._contacts_in_phases)
        # So long before they touch, they are surely out of each other's reach.
        distance = 2 * (_span(first) + _span(second) + observer.reach)
        self._approach = math.ceil(distance / max(map(abs, _closing(first, second)))) + 1

    def collisions(self) -> Iterator[tuple[tuple[int, Cells], Cells]]:
        """Yield, for each collision, the parity and cells as they first interact, and where the second starts."""
        first, second, stride = self._first, self._second, self._observer.stride
        for time, other_time in itertools.product(range(first.period), range(second.period)):
            if (time - other_time) % stride:
                continue
            for shift, interacts in self._contacts(time, other_time).items():
                if interacts and (lead := self._lead(time, other_time, shift)) is not None:
                    both = np.concatenate([first.at(time), arrays.shifted(second.at(other_time), *shift)])
                    # The start is whole periods of the first before its phase 0, which is then moved back.
                    laps = -((time - lead) // first.period)
                    partner = second.at(other_time - time - laps * first.period)
                    start = arrays.shifted(partner, shift[0] + laps * first.dx, shift[1] + laps * first.dy)
                    yield (time % stride, self._merged(both)[0]), start

    def _lead(self, time: int, other_time: int, shift: Offset) -> int | None:
        """Return how long before this they were last wholly apart, or None if they would have interacted on the way."""
        first, second, lead = self._first, self._second, 1
        for back in range(1, self._approach):
            laps, phase = divmod(time - back, first.period)
            other_laps, other_phase = divmod(other_time - back, second.period)
            dx, dy = other_laps * second.dx - laps * first.dx, other_laps * second.dy - laps * first.dy
            interacts = self._contacts(phase, other_phase).get((shift[0] + dx, shift[1] + dy))
            if interacts:
                return None
            if interacts is not None:
                lead = back + 1
        return lead

    def _contacts_in_phases(self, phase: int, other_phase: int) -> dict[Offset, bool]:
        """Return each shift that brings the second within reach of the first, and whether they then interact."""
        cells, others, reach = self._first.at(phase), self._second.at(other_phase), self._observer.reach
        shifts = arrays.one_at_each_place((cells[:, None] - others).reshape(-1, 3))
        for step in ((1, 0, 0), (0, 1, 0)):
            spread = shifts[:, None] + np.outer(range(-reach, reach + 1), step)
            shifts = arrays.one_at_each_place(spread.reshape(-1, 3))
        shifts = arrays.ordered(shifts) * (1, 1, 0)
        lots = np.array_split(shifts, len(shifts) * (len(cells) + len(others)) // _CELLS_AT_ONCE + 1)
        interacting = np.concatenate([self._interacting(phase, other_phase, lot) for lot in lots])
        return dict(zip(map(tuple, shifts[:, :2].tolist()), interacting.tolist(), strict=True))

    def _interacting(self, phase: int, other_phase: int, shifts: Integers) -> Integers:
        """Return whether they interact at each shift. All the arrangements are stepped at once, one below another."""
        pitch = 1 << 32
        places = np.outer(np.arange(len(shifts)), (0, pitch, 0))

        def arranged(time: int) -> tuple[Cells, Cells]:
            own, other = self._first.at(phase + time), self._second.at(other_phase + time)
            both = np.concatenate([places[:, None] + own, (places + shifts)[:, None] + other], axis=1)
            return self._merged(both.reshape(-1, 3))

        (now, clashes), (expected, later_clashes) = arranged(0), arranged(1)
        stepped = self._observers[phase % self._observer.stride].advanced(now, 1)
        unexpected, missing = stepped[~arrays.among(stepped, expected)], expected[~arrays.among(expected, stepped)]
        wrong = np.concatenate([clashes, later_clashes, unexpected, missing])
        return np.bincount((wrong[:, 1] + pitch // 2) // pitch, minlength=len(shifts)) > 0  # type: ignore[return-value]

    def _merged(self, cells: Cells) -> tuple[Cells, Cells]:
        """Return the cells in order, one to a place, and those that clash. Different particles may share a cell."""
        cells = arrays.ordered(cells)
        doubled = np.flatnonzero((cells[1:, :2] == cells[:-1, :2]).all(axis=1))
        if not automaton_of(self._observer.rule).particle_bits:
            return np.delete(cells, doubled + 1, axis=0), cells[doubled]
        clashes = cells[doubled[cells[doubled, 2] & cells[doubled + 1, 2] != 0]]
        cells[doubled, 2] |= cells[doubled + 1, 2]
        return np.delete(cells, doubled + 1, axis=0), clashes
