"""Guns, puffers and other patterns that grow regularly.

The population must follow one polynomial at every q-th generation, while it is watched and then at leaps of up
to a million times q. The engine is whatever isn't periodic by itself, and must return as it was.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import NOTHING, Batch, Cells
from quadrat.analysis.census import census, ranked
from quadrat.analysis.simulator import Cycle, Observer
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Census, Growth

# Catalog keys of guns and puffers depend on the first two.
_LONGEST_OUTPUT_PERIOD = 32
_SURROUNDINGS = 6
_LEAPS = [8**power for power in range(1, 8)]
# The population may repeat sooner than the engine does, as when the engine turns or its colours cycle.
_TURNS = 12
_PHASES_TRIED = 16
# Advancing a quadtree and listing it takes about as long as stepping this many listed cells.
_CELLS_IN_A_JUMP = 150_000


@dataclass(frozen=True)
class Streams:
    """Ships that follow one another too closely to be told apart as clusters, known by the first of each stream."""

    heads: tuple[Cycle, ...] = ()
    period: int = 0
    displacement: tuple[int, int] = (0, 0)

    def removed(self, cells: Cells, generation: int) -> Cells:
        """Return the cells without the streams. The heads are as they are at generation `period`."""
        if not self.heads:
            return cells
        work.spend(4 * len(cells), 4 * len(self.heads))
        for head in self.heads:
            # No stream has more ships than these, and ships a whole number of laps apart are in the same phase.
            most, laps = (
                len(cells) // int(head.batch.populations.min()) + 1,
                head.period // math.gcd(head.period, self.period),
            )
            ships = [self._ship(head, generation, count) for count in range(laps)]
            lap = self._ship(head, generation, laps)[0] - ships[0][0]
            stream = np.concatenate(ships) + np.arange(most // laps + 1)[:, None, None] * lap
            stream, ends = stream.reshape(-1, 3), np.cumsum([0, *np.tile(list(map(len, ships)), most // laps + 1)])
            whole = ends[np.searchsorted(ends, np.append(arrays.among(stream, cells), False).argmin(), "right") - 1]
            cells = arrays.without(cells, stream[:whole])
        return cells

    def _ship(self, head: Cycle, generation: int, count: int) -> Cells:
        """Return the ship that follows so many places behind a head."""
        dx, dy = self.displacement
        return arrays.shifted(head.at(generation - (count + 1) * self.period), count * dx, count * dy)


@dataclass(frozen=True)
class SteadyState:
    """A gun or puffer whose engine has come to repeat itself."""

    pattern: Pattern
    period: int
    displacement: tuple[int, int]
    output: Census
    streams: Streams


def regular_growth(pattern: Pattern, counts: Integers, stride: int) -> Growth | None:
    """Return the law of degree 1 or 2 that a pattern's next populations follow, if it holds at far leaps too."""
    for degree in (1, 2):
        lags = np.arange(stride, len(counts) // (degree + 2), stride)
        samples = counts[np.outer(lags, range(degree + 2))]
        # For each lag, the population's differences of each order at the start.
        starts = np.column_stack([np.diff(samples, order)[:, 0] for order in range(degree + 2)])
        likely = (starts[:, -1] == 0) & (starts[:, -2] > 0)
        for lag, differences in zip(lags[likely].tolist(), starts[likely].tolist(), strict=True):
            if not _differenced(counts, lag, degree + 1).any():
                predicted = (sum(d * math.comb(laps, i) for i, d in enumerate(differences)) for laps in _LEAPS)
                reached = (work.advanced(pattern, laps * lag, lag).population for laps in _LEAPS)
                holds = all(a == b for a, b in zip(predicted, reached, strict=True))
                return Growth(degree=degree, period=lag, proved=False) if holds else None
    return None


def _differenced(counts: Integers, lag: int, times: int) -> Integers:
    for _ in range(times):
        counts = counts[lag:] - counts[:-lag]
    return counts


def _working_part(cells: Cells, observer: Observer) -> tuple[Cells, Batch]:
    """Return the clusters that aren't periodic alone, with those close around them; and all that are periodic."""
    work.spend(3 * len(cells), 4)
    clusters = arrays.clusters(cells, observer.reach)
    periodic = observer.periods(clusters, _LONGEST_OUTPUT_PERIOD) > 0
    if periodic.all():
        return NOTHING, clusters
    active, margin = clusters.chosen(~periodic).cells[:, :2], _SURROUNDINGS * observer.radius
    low, high, places = active.min(axis=0) - margin, active.max(axis=0) + margin, clusters.cells[:, :2]
    near = np.logical_or.reduceat(((places >= low) & (places <= high)).all(axis=1), clusters.starts[:-1])
    return arrays.ordered(clusters.chosen(near).cells), clusters.chosen(periodic)


def _census(clusters: Batch, observer: Observer) -> Counter[str]:
    return Counter(census(filter(None, (observer.cycle(each, _LONGEST_OUTPUT_PERIOD) for each in clusters)), observer))


def _dense_streams(now: Cells, later: Cells, period: int, observer: Observer) -> Streams | None:
    """Return the streams that account for what is new. In a period each ship takes the place of the one before."""
    ends = [{0, *(int(end(later[:, axis]) - end(now[:, axis])) for end in (np.min, np.max))} for axis in (0, 1)]
    for dx, dy in sorted(itertools.product(*ends), key=lambda shift: (abs(shift[0]) + abs(shift[1]), shift)):
        work.spend(len(later))
        if arrays.among(kept := arrays.shifted(now, dx, dy), later).all():
            new = arrays.clusters(arrays.without(later, kept), observer.reach)
            cycles = [observer.cycle(head, _LONGEST_OUTPUT_PERIOD) for head in new]
            if len(heads := tuple(cycle for cycle in cycles if cycle and cycle.moves)) == len(cycles):
                return Streams(heads, period, (dx, dy))
    return None


def find_engine(pattern: Pattern, observer: Observer, lag: int) -> SteadyState | None:
    """Return the steady state of linear growth; or None if no one engine makes separate objects, as with a wick."""
    span, stride = _TURNS * lag, observer.stride
    periods = [period for period in range(stride, span + 1, stride) if span % period == 0]

    known = {0: arrays.of_pattern(pattern)}

    def cells(generation: int) -> Cells:
        latest = max(time for time in known if time <= generation)
        if (generation - latest) * len(known[latest]) > _CELLS_IN_A_JUMP:
            known[generation] = arrays.of_pattern(work.advanced(pattern, generation))
        else:
            known[generation] = observer.advanced(known[latest], generation - latest)
        return known[generation]

    @cache
    def working(generation: int) -> tuple[Cells, Batch]:
        return _working_part(cells(generation), observer)

    def attempt(start: int, period: int, streams: Streams) -> SteadyState | None:
        def after(time: int) -> tuple[Cells, Batch]:
            if not streams.heads:
                return working(start + time)
            return _working_part(streams.removed(cells(start + time), time), observer)

        (first, made), (later, made_later) = after(0), after(period)
        if not len(first) or arrays.form(later) != arrays.form(first):
            return None
        (dx, dy), laps = (later[0, :2] - first[0, :2]).tolist(), span // period
        output = _census(made_later, observer) + Counter(census(streams.heads, observer))
        output.subtract(_census(made, observer))
        steady = np.array_equal(after(span)[0], arrays.shifted(first, laps * dx, laps * dy))
        if steady and +output and not -output:
            return SteadyState(pattern.advanced(start), period, (dx, dy), ranked(+output), streams)
        return None

    # In some phases the engine is all gliders and still lifes, or an object that it made is in pieces.
    tries = list(itertools.product(range(0, lag, max(lag // _PHASES_TRIED // stride, 1) * stride), periods))
    for start, period in tries:
        if engine := attempt(start, period, Streams()):
            return engine
    for start, period in tries:
        now, later = working(start)[0], working(start + period)[0]
        streams = _dense_streams(now, later, period, observer) if 0 < len(now) < len(later) else None
        if streams and (engine := attempt(start, period, streams)):
            return engine
    return None


def working_parts(engine: SteadyState, observer: Observer) -> Iterator[Cells]:
    """Yield the engine in each phase. Unlike the whole pattern, it doesn't depend on how long it has run."""
    generations = observer.generations(arrays.of_pattern(engine.pattern), engine.period - 1)
    for generation, cells in enumerate(generations):
        if generation % observer.stride == 0:
            yield _working_part(engine.streams.removed(cells, generation), observer)[0]
