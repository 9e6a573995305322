"""Running a pattern, for twice as long each time, until its fate is certain or a limit is reached."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from quadrat.analysis import ash, deadline, growth, periods
from quadrat.analysis import cells as arrays
from quadrat.analysis.ash import Ash
from quadrat.analysis.cells import Cells
from quadrat.analysis.growth import Engine
from quadrat.analysis.simulator import MAX_CYCLE_CELLS, MAX_CYCLE_PERIOD, Cycle, Observer
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Growth

MAX_POPULATION = 200_000
"""Of a pattern that is watched cell by cell, or that has grown."""
MAX_PERIODIC_POPULATION = 5_000_000
MAX_SIZE = 1 << 48
_FIRST_LOOK = 64
_MAX_WATCHED_CELLS = 20_000_000
# Watching this many cells, over all generations, costs about as much as the first few looks.
_QUICK_CELLS = 400_000


@dataclass(frozen=True)
class Periodic:
    period: int
    displacement: tuple[int, int]
    cycle: Cycle | None
    """None if its phases are too many to hold."""
    clusters: list[Cycle] | None = None


@dataclass(frozen=True)
class Settling:
    lifespan: int
    final_population: int
    clusters: list[Cycle] | None
    """None if its ash has too many phases to hold, or is on a bounded grid."""
    motion: tuple[int, tuple[int, int]] | None = None
    """The period and displacement of its ash, if that is one cluster or was not taken apart."""


@dataclass(frozen=True)
class Growing:
    growth: Growth
    engine: Engine | None


@dataclass(frozen=True)
class Unknown:
    limit: str


Fate = Periodic | Settling | Growing | Unknown


def quick_fate(cells: Cells, observer: Observer, max_generation: int, period: int = 0) -> Periodic | None:
    """Most of what is identified is periodic and small, and needs no quadtree. `period` is one that it may have."""
    cycle = observer.cycle(cells, min(max(_FIRST_LOOK, period), max_generation))
    if cycle is None and observer.sweep is not None:
        cycle = observer.cycle(cells, max_generation, _QUICK_CELLS)
    return Periodic(cycle.period, (cycle.dx, cycle.dy), cycle) if cycle else None


def fate_of(
    start: Pattern,
    observer: Observer,
    max_generation: int,
    progress: Callable[[float], None] | None,
    advanced: Callable[[int], Pattern] | None = None,
    first_look: int = 0,
) -> Fate:
    """`start` must be near the origin. `advanced` stands in for its own method in the long strides."""
    if start.population > MAX_PERIODIC_POPULATION or _span(start) > MAX_SIZE:
        return Unknown(f"it has over {MAX_PERIODIC_POPULATION:,} cells, or is over 2^48 across")
    before = start
    for generation in _looks(max(first_look, _FIRST_LOOK), max_generation, observer.stride):
        now = advanced(generation) if advanced else deadline.advanced(start, generation)
        if progress:
            progress(math.log1p(generation) / math.log1p(max_generation))
        if now.population > max(MAX_POPULATION, 2 * start.population):
            return Unknown(f"its population passed the limit of {MAX_POPULATION:,} by generation {generation:,}")
        if not now:
            return Settling(periods.first_generation(lambda g: not start.advanced(g), 0, generation), 0, [])
        if now.population <= MAX_POPULATION and not start.rule.bounded:
            window = min(max(4 * math.isqrt(generation), 32), _MAX_WATCHED_CELLS // now.population)
            # Proof is dear in a large pattern. If one that has just grown has settled, the next look will show it.
            spreading = first_look < generation < max_generation and now.population > max(
                2000, before.population * 4 // 3
            )
            cells = arrays.of_pattern(now)
            if not spreading and (found := ash.settled(cells, generation, observer, window)):
                return _from_ash(start, found, observer)
            if now.population > before.population and (law := growth.regular_growth(now, cells, observer, 6 * window)):
                return Growing(law, growth.find_engine(now, observer, law.period) if law.degree == 1 else None)
        # What keeps on spreading has no period, and looking for one in it is dear.
        if 3 * _span(now) < 4 * _span(before) and (period := periods.time_until(now, now, generation)):
            return _from_period(start, generation, period, observer)
        before = now
    return Unknown(f"it had not settled or repeated by generation {max_generation:,}")


def _span(pattern: Pattern) -> int:
    return max((pattern.bbox or (0, 0, 0, 0))[2:])


def _looks(generation: int, max_generation: int, stride: int) -> Iterator[int]:
    while generation < max_generation:
        yield generation
        generation *= 2
    yield max_generation + max_generation % stride


def _cycle(pattern: Pattern, period: int, observer: Observer) -> Cycle | None:
    fits = period <= MAX_CYCLE_PERIOD and period * pattern.population <= 2 * MAX_CYCLE_CELLS
    return observer.cycle(arrays.of_pattern(pattern), period) if fits else None


def _from_ash(start: Pattern, found: Ash, observer: Observer) -> Fate:
    lifespan, first = ash.lifespan(start, found, observer.reach), found.clusters[0]
    if lifespan or len(found.velocities) > 1:
        motion = (first.period, (first.dx, first.dy)) if len(found.clusters) == 1 else None
        return Settling(lifespan, start.advanced(lifespan).population, found.clusters, motion)
    period = math.lcm(*(cluster.period for cluster in found.clusters))
    laps = period // first.period
    return Periodic(period, (laps * first.dx, laps * first.dy), _cycle(start, period, observer), found.clusters)


def _from_period(start: Pattern, generation: int, period: int, observer: Observer) -> Fate:
    def shift(generation: int) -> tuple[int, int] | None:
        earlier = deadline.advanced(start, generation)
        return periods.displacement(earlier, deadline.advanced(earlier, period))

    if displacement := shift(0):
        return Periodic(period, displacement, _cycle(start, period, observer))
    cycle = None if start.rule.bounded else _cycle(start.advanced(generation), period, observer)
    lifespan = periods.first_generation(lambda g: shift(g) is not None, 0, generation)
    motion = period, shift(lifespan) or (0, 0)
    return Settling(lifespan, start.advanced(lifespan).population, [cycle] if cycle else None, motion)
