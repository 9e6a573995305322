"""Proving that a pattern has settled, and finding exactly when it did.

It has settled if it falls into clusters that are each periodic alone and will never again come within reach of
one another. Its lifespan is the first generation from which those, run backwards freely, match its history.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import NOTHING, Batch, Cells
from quadrat.analysis.observer import Cycle, Observer
from quadrat.analysis.periods import first_generation
from quadrat.hashlife.pattern import Pattern

# A spark is looked for so many cells beyond the reach of its ship.
_SPARK_GAP = 4


@dataclass(frozen=True)
class Ash:
    """The periodic clusters that a pattern has settled into, as they lie at one generation."""

    generation: int
    clusters: list[Cycle]
    shares_squares: bool
    """Whether clusters can pass through one square, in different triangles."""

    def at(self, generation: int) -> Cells:
        """Return the cells at any generation, as if the clusters had always run freely."""
        still, changing = self._still_and_changing
        phases = [cluster.at(generation - self.generation) for cluster in changing]
        cells = np.concatenate([still, *phases])
        return arrays.merged(cells) if self.shares_squares else arrays.ordered(cells)

    @cached_property
    def _still_and_changing(self) -> tuple[Cells, list[Cycle]]:
        still = [cluster.phases[0] for cluster in self.clusters if cluster.period == 1 and not cluster.moves]
        return np.concatenate([NOTHING, *still]), [each for each in self.clusters if each.period > 1 or each.moves]

    @property
    def velocities(self) -> set[tuple[Fraction, Fraction]]:
        return set(map(_velocity, {(each.dx, each.dy, each.period): each for each in self.clusters}.values()))


def _velocity(cycle: Cycle) -> tuple[Fraction, Fraction]:
    return Fraction(cycle.dx, cycle.period), Fraction(cycle.dy, cycle.period)


def apart(cells: Cells, observer: Observer, window: int, reach: int | None = None) -> Batch:
    """Return the cells in groups whose traces stay out of each other's reach for `window` generations."""
    cells = arrays.ordered(cells)
    places, _ = observer.trace(cells, window)
    labels = arrays.cluster_labels(places, reach or observer.reach)
    return arrays.grouped(cells, labels[: len(cells)])


def _cycles(groups: Batch, observer: Observer, window: int) -> list[Cycle] | None:
    """Return each group's cycle, or None as soon as one is seen to have none."""
    cycles = []
    for group in sorted(groups, key=len, reverse=True):
        if (cycle := observer.unlikely_cycle(group, window)) is None:
            return None
        cycles.append(cycle)
    return cycles


def settled(cells: Cells, generation: int, observer: Observer, window: int, is_steady: bool = False) -> Ash | None:
    """Return the ash, if `window` generations of watching prove that there is nothing else.

    `is_steady` says that the population repeats, so that a second try is worth its cost.
    """
    clusters = _cycles(apart(cells, observer, window), observer, window)
    if clusters is None and is_steady:
        # A fast ship may drop a spark so far behind that it seems to be a cluster of its own, which doesn't repeat.
        clusters = _cycles(apart(cells, observer, window, observer.reach + _SPARK_GAP), observer, window)
    if clusters is None:
        return None
    ash = Ash(generation, clusters, observer.by_triangles)
    # Ships of one velocity keep their distance, but only a common period shows all the ways that they meet.
    for velocity in ash.velocities - {(0, 0)}:
        fleet = [cluster for cluster in clusters if cluster.moves and _velocity(cluster) == velocity]
        if math.lcm(*(ship.period for ship in fleet)) > window:
            return None
    return None if any(last >= window for _, last in encounters(clusters, observer.reach)) else ash


def encounters(clusters: list[Cycle], reach: int) -> Iterator[tuple[int, int]]:
    """Yield the first and last generation, from now, in which two clusters of unlike velocity might be in reach."""
    fleets: dict[tuple[float, float], list[Cycle]] = {}
    for cluster in clusters:
        fleets.setdefault((cluster.dx / cluster.period, cluster.dy / cluster.period), []).append(cluster)
    if len(fleets) < 2:
        return
    # Each cluster is set against those of the larger fleets only, so a salvo of any length costs little.
    by_size = sorted(fleets, key=lambda velocity: len(fleets[velocity]))
    clusters = [cluster for velocity in by_size for cluster in fleets[velocity]]
    sizes = [len(fleets[velocity]) for velocity in by_size]
    velocities = np.repeat(by_size, sizes, axis=0)
    next_fleets = np.repeat(np.cumsum(sizes), sizes)
    lows, highs = np.empty_like(velocities), np.empty_like(velocities)
    for index, cluster in enumerate(clusters):
        steady = cluster.batch.cells[:, :2]
        if cluster.moves:
            steady = steady - np.outer(np.arange(cluster.period).repeat(cluster.batch.populations), velocities[index])
        lows[index], highs[index] = steady.min(axis=0), steady.max(axis=0)
    for index, rest in enumerate(next_fleets[: -sizes[-1]].tolist()):
        work.spend(len(clusters) - rest)
        # Their boxes are in reach while closing speed times time is between these. The half covers rounding.
        closing = velocities[index] - velocities[rest:]
        near, far = lows[rest:] - highs[index] - reach - 0.5, highs[rest:] - lows[index] + reach + 0.5
        with np.errstate(divide="ignore", invalid="ignore"):
            times = np.sort([near / closing, far / closing], axis=0)
        first, last = times[0].max(axis=1), times[1].min(axis=1)
        for other in np.flatnonzero((first <= last) & np.isfinite(first)):
            yield math.floor(first[other]), math.ceil(last[other])


def lifespan(start: Pattern, ash: Ash, reach: int) -> int:
    """Return the first generation from which a pattern is its ash."""

    def is_ash(pattern: Pattern) -> bool:
        work.spend(2 * pattern.population + 80 * len(ash.clusters), 2)
        return bool(np.array_equal(arrays.of_pattern(pattern), ash.at(pattern.generation - start.generation)))

    found = first_generation(start, is_ash, ash.generation)
    # Once it matches it goes on matching, unless a passing ship makes a spark that leaves no trace.
    passing = {
        generation
        for first, last in encounters(ash.clusters, reach)
        for generation in range(max(ash.generation + first, found), min(ash.generation + last + 2, ash.generation))
    }
    for generation in sorted(passing, reverse=True):
        if not is_ash(sparking := work.advanced(start, generation)):
            return generation + first_generation(sparking, is_ash, ash.generation - generation)
    return found
