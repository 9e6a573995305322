"""The engine of a gun or a puffer: whatever isn't periodic by itself. It must return as it was."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import ash, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.census import census, ranked
from quadrat.analysis.observer import Cycle, Observer
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Census

# Catalog keys of guns and puffers depend on these two.
_LONGEST_OUTPUT_PERIOD = 32
_SURROUNDINGS = 6
# The population may repeat sooner than the engine does, as when the engine turns or its colours cycle.
_TURNS = 12
_PHASES_TRIED = 16
# Looking for objects of a longer period is dear, so it is done in fewer phases. Periods up to the second number are
# tried even where the population repeats sooner.
_PHASES_TRIED_FOR_SLOW_OUTPUT, _SLOW_PERIOD = 2, 512
# Advancing a quadtree and listing it takes about as long as stepping this many listed cells.
_CELLS_IN_A_JUMP = 150_000
_MAX_REMEMBERED, _CELLS_AT_ONCE = 20_000, 20_000
_NOWHERE = 1 << 62


@dataclass(frozen=True)
class Streams:
    """Output that can't be told apart as clusters, known by the first object of each stream.

    The objects may be ships that follow one another closely, or have a long period, or pass over each other's tracks.
    """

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
            most = len(cells) // int(head.batch.populations.min()) + 1
            laps = head.period // math.gcd(head.period, self.period)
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


def _working_part(cells: Cells, observer: Observer) -> tuple[Cells, Batch]:
    """Return the clusters that aren't periodic alone, with those close around them; and all that are periodic."""
    parts, periodic = _in_each_phase(Batch.of([cells]), observer)
    return parts.cells, periodic


def _in_each_phase(phases: Batch, observer: Observer) -> tuple[Batch, Batch]:
    """Return the working part of each phase, and the periodic clusters of them all."""
    cells, margin = phases.cells, _SURROUNDINGS * observer.radius
    work.spend(3 * len(cells), 4)
    # No cell is within a negative radius, so no phase is linked to the next.
    labels = arrays.history_labels(phases, observer.reach, -1)
    clusters = arrays.grouped(cells, labels)
    periodic = _are_periodic(clusters, observer)
    cluster_of = np.cumsum(labels == np.arange(len(cells)))[labels] - 1
    phase_of, active = np.arange(len(phases)).repeat(phases.populations), np.flatnonzero(~periodic[cluster_of])
    inside = np.ones(len(cells), bool)
    for line in (cells[:, 0], cells[:, 1]):
        low, high = np.full(len(phases), _NOWHERE), np.full(len(phases), -_NOWHERE)
        np.minimum.at(low, phase_of[active], line[active])
        np.maximum.at(high, phase_of[active], line[active])
        inside &= (line >= low[phase_of] - margin) & (line <= high[phase_of] + margin)
    is_near = np.zeros(len(clusters), bool)
    is_near[cluster_of[inside]] = True
    kept = np.flatnonzero(is_near[cluster_of])
    return Batch(cells.take(kept, axis=0), np.searchsorted(kept, phases.starts)), clusters.chosen(periodic)


def _are_periodic(clusters: Batch, observer: Observer) -> NDArray[np.bool_]:
    """Return whether each cluster has a short period alone. A gun has the same shapes over and over."""
    known, forms = observer.periodic_forms, clusters.forms()
    if len(known) > _MAX_REMEMBERED:
        known.clear()
    if new := {form: number for number, form in enumerate(forms) if form not in known}:
        periods = observer.periods(Batch.of([clusters[number] for number in new.values()]), _LONGEST_OUTPUT_PERIOD)
        known.update(zip(new, (periods > 0).tolist(), strict=True))
    return np.array([known[form] for form in forms], bool)


def _census(clusters: Batch, observer: Observer) -> Counter[str]:
    return Counter(census(filter(None, (observer.cycle(each, _LONGEST_OUTPUT_PERIOD) for each in clusters)), observer))


def _gain(now: Cells, later: Cells) -> Iterator[tuple[tuple[int, int], Cells]]:
    """Yield each likely shift under which the later cells have all the present ones, with the others that they have.

    In a period each object of a stream takes the place of the one before, so only the stream's head is new.
    """
    if not 0 < len(now) < len(later):
        return
    ends = [{0, *(int(end(later[:, axis]) - end(now[:, axis])) for end in (np.min, np.max))} for axis in (0, 1)]
    for dx, dy in sorted(itertools.product(*ends), key=lambda shift: (abs(shift[0]) + abs(shift[1]), shift)):
        work.spend(len(later))
        if arrays.among(kept := arrays.shifted(now, dx, dy), later).all():
            yield (dx, dy), arrays.without(later, kept)


def _dense_streams(now: Cells, later: Cells, period: int, observer: Observer) -> Streams | None:
    """Return the streams of small ships that account for what a working part has gained in a period."""
    for shift, new in _gain(now, later):
        cycles = [observer.cycle(head, _LONGEST_OUTPUT_PERIOD) for head in arrays.clusters(new, observer.reach)]
        if len(heads := tuple(cycle for cycle in cycles if cycle and cycle.moves)) == len(cycles):
            return Streams(heads, period, shift)
    return None


def _slow_streams(now: Cells, later: Cells, period: int, observer: Observer, longest: int) -> Streams | None:
    """Return the streams of objects, of period up to `longest`, that account for what is gained in a period."""
    for shift, new in _gain(now, later):
        heads = []
        for group in ash.apart(new, observer, _LONGEST_OUTPUT_PERIOD):
            head = observer.unlikely_cycle(group, longest)
            # A piece of a wick can be a still life by itself, as a tub is.
            if head is None or not (head.moves or head.period > _LONGEST_OUTPUT_PERIOD):
                break
            heads.append(head)
        else:
            return Streams(tuple(heads), period, shift)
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
        streams = _dense_streams(working(start)[0], working(start + period)[0], period, observer)
        if streams and (engine := attempt(start, period, streams)):
            return engine
    for start, period in tries[: _PHASES_TRIED_FOR_SLOW_OUTPUT * len(periods)]:
        now, later = (arrays.without(cells(time), working(time)[1].cells) for time in (start, start + period))
        streams = _slow_streams(now, later, period, observer, max(span, _SLOW_PERIOD))
        if streams and (engine := attempt(start, period, streams)):
            return engine
    return None


def working_parts(engine: SteadyState, observer: Observer) -> Iterator[Cells]:
    """Yield the engine in each phase. Unlike the whole pattern, it doesn't depend on how long it has run."""
    generations = observer.generations(arrays.of_pattern(engine.pattern), engine.period - 1)
    comparable = itertools.islice(enumerate(generations), 0, None, observer.stride)
    phases = (engine.streams.removed(cells, generation) for generation, cells in comparable)
    while some := list(itertools.islice(phases, _CELLS_AT_ONCE // engine.pattern.population + 1)):
        yield from _in_each_phase(Batch.of(some), observer)[0]


def output_at(engine: SteadyState, generation: int, observer: Observer) -> list[tuple[Cells, Cycle]]:
    """Return the cells that are no part of the engine so many generations on, in lots that follow one cycle."""
    cells, lots = arrays.of_pattern(work.advanced(engine.pattern, generation)), []
    for head in engine.streams.heads:
        rest = replace(engine.streams, heads=(head,)).removed(cells, generation)
        lots.append((arrays.without(cells, rest), head))
        cells = rest
    outside = arrays.without(cells, _working_part(cells, observer)[0])
    if len(outside):
        cycles = (observer.cycle(each, _LONGEST_OUTPUT_PERIOD) for each in arrays.clusters(outside, observer.reach))
        lots += [(cycle.phases[0], cycle) for cycle in cycles if cycle]
    return lots
