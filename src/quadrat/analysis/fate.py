"""Running a pattern, for twice as long each time, until its fate is certain or a limit is reached."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from quadrat.analysis import ash, engines, growth, periods, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.ash import Ash
from quadrat.analysis.cells import MAX_POPULATION, MAX_SIZE, Cells, is_listable
from quadrat.analysis.engines import SteadyState
from quadrat.analysis.growth_proof import goes_on_for_ever
from quadrat.analysis.observer import MAX_CYCLE_CELLS, MAX_CYCLE_PERIOD, Cycle, Observer
from quadrat.analysis.periods import BabySteps
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Growth
from quadrat.rules.rule import grid_of

MAX_PERIODIC_POPULATION = 5_000_000
"""The most cells in a pattern that is taken apart into its objects."""
LARGE = 10_000
"""With more cells than this, watching a pattern costs more than advancing it from one look to the next."""
_FIRST_LOOK = 64
_MAX_WATCHED_CELLS = 20_000_000
# Watching this many cells, over all generations, costs about as much as the first few looks.
_QUICK_CELLS = 400_000
# So few cells are listed in every generation without first seeing whether their population repeats.
_FEW_CELLS = 1000
# Where watching takes more cells than this, what is unlikely to succeed is tried only at every so many looks.
_CHEAP_CELLS, _THOROUGH_EVERY = 50_000, 3
# A tube has no Hashlife, so what spreads along one costs as the square of its length.
_MAX_TUBE_LENGTH = 20_000


@dataclass(frozen=True)
class Periodic:
    """The fate of a pattern that returns."""

    period: int
    displacement: tuple[int, int]
    cycle: Cycle | None
    """There is no cycle if its phases are too many to hold. Then `clusters` are its independent parts."""
    clusters: list[Cycle] | None = None


@dataclass(frozen=True)
class Settling:
    """The fate of a pattern that becomes periodic clusters which never meet, or nothing."""

    lifespan: int
    final_population: int
    clusters: list[Cycle] | None
    """There are none if its ash has too many phases to hold, or is on a bounded grid."""
    motion: tuple[int, tuple[int, int]] | None = None
    """The period and displacement of its ash, if that is one cluster or was not taken apart."""


@dataclass(frozen=True)
class Growing:
    """The fate of a pattern that grows regularly. A gun or a puffer has an engine."""

    growth: Growth
    engine: SteadyState | None


@dataclass(frozen=True)
class Unknown:
    """No fate was found before a limit was reached."""

    limit: str


Fate = Periodic | Settling | Growing | Unknown


@dataclass(frozen=True)
class Look:
    """How far the search for a fate has come."""

    generation: int
    pattern: Pattern
    """The pattern as it is at that generation."""
    ruled_out: int
    """The start has no period up to this."""
    is_growing: bool = False
    """Whether it has grown by half since half the generation."""


def quick_fate(cells: Cells, observer: Observer, max_generation: int, period: int = 0) -> Periodic | None:
    """Return the fate of a small periodic pattern, with no quadtree. `period` is one that it may have."""
    watch = observer.cycle if period or len(cells) <= _FEW_CELLS else observer.unlikely_cycle
    cycle = watch(cells, min(max(_FIRST_LOOK, period), max_generation))
    if cycle is None and observer.sweep is not None and _FIRST_LOOK * len(cells) < _QUICK_CELLS:
        cycle = observer.unlikely_cycle(cells, max_generation, _QUICK_CELLS)
    return Periodic(cycle.period, (cycle.dx, cycle.dy), cycle) if cycle else None


def fate_of(
    start: Pattern,
    observer: Observer,
    max_generation: int,
    progress: Callable[[float], None] | None = None,
    advanced: Callable[[int], Pattern] | None = None,
    first_look: int = 0,
) -> Fate:
    """Return the fate of a pattern that lies near the origin.

    `advanced` stands in for the pattern's own method in the long strides. `first_look` is a generation by which it
    has probably settled.
    """
    for found in followed(start, observer, max_generation, advanced, first_look):
        if not isinstance(found, Look):
            return found
        if progress:
            progress(share_done(found.generation, max_generation))
    return unsettled(max_generation)


def share_done(generation: int, max_generation: int) -> float:
    """Return roughly what share of a search is done, where each doubling of the generation counts alike."""
    return min(math.log1p(generation) / math.log1p(max_generation), 1)


def followed(
    start: Pattern,
    observer: Observer,
    max_generation: int,
    advanced: Callable[[int], Pattern] | None = None,
    first_look: int = 0,
) -> Iterator[Look | Fate]:
    """Yield each look at a pattern. The last thing yielded is its fate, unless `max_generation` is reached first."""
    looks = list(_looks(max(first_look, _FIRST_LOOK), max_generation, observer.stride))
    first_steps, before, furthest, ruled_out = BabySteps(start), start, start, 0
    for number, generation in enumerate(looks, 1):
        if advanced:
            now = advanced(generation)
        else:
            known = furthest if furthest.generation <= start.generation + generation else before
            now = work.advanced(known, start.generation + generation - known.generation)
        yield Look(generation, now, ruled_out, 2 * now.population > 3 * before.population)
        is_last = number == len(looks)
        is_cheap = now.population * _window(now, generation) <= _CHEAP_CELLS and now.population <= LARGE
        thorough = is_last or is_cheap or start.rule.bounded or number % _THOROUGH_EVERY == 0
        fate: Fate | None = _ended(start, now)
        if not fate and start.population <= LARGE:
            fate = _watched(start, now, observer, now.population > before.population, thorough)
        elif not fate and thorough:
            fate = _watched(start, now, observer, now.population > max(start.population, before.population), is_last)
        if fate:
            yield fate
            return
        # What keeps on spreading has no period, and looking for one in it is dear.
        is_spreading, before, furthest = 3 * _span(now) >= 4 * _span(before), now, now
        if is_spreading:
            continue
        targets = [first_steps, BabySteps(now)] if thorough else [first_steps]
        for furthest in periods.giant_steps(now, targets, generation):
            if furthest and (fate := _repeating(start, furthest, targets, observer)):
                if (fate.period if isinstance(fate, Periodic) else fate.lifespan) <= looks[-1]:
                    yield fate
                return
            # These generations have held a multiple of every period up to their number.
            reached = furthest.generation - start.generation
            ruled_out = reached if ruled_out >= generation or reached >= 2 * generation else ruled_out
            yield Look(reached, furthest, ruled_out)


def unsettled(generation: int) -> Unknown:
    """Return the fate of a pattern that was followed for so many generations in vain."""
    return Unknown(f"it had not settled or repeated by generation {generation:,}")


def _ended(start: Pattern, now: Pattern) -> Settling | Unknown | None:
    """Return the fate, if the pattern has died out or has passed a limit on size."""
    generation, grid = now.generation - start.generation, grid_of(start.rule)
    if not now:
        return Settling(periods.first_generation(start, operator.not_, generation), 0, [])
    if now.population > max(MAX_POPULATION, 2 * start.population):
        return Unknown(f"its population passed the limit of {MAX_POPULATION:,} by generation {generation:,}")
    if grid and _span(now) > max(_MAX_TUBE_LENGTH, 2 * _span(start), grid.width, grid.height):
        return Unknown(f"it spread along its grid past {_MAX_TUBE_LENGTH:,} cells by generation {generation:,}")
    return None


def _window(pattern: Pattern, generation: int) -> int:
    """Return for how many generations a pattern is watched cell by cell, at the look in this generation."""
    return min(max(4 * math.isqrt(generation), 32), _MAX_WATCHED_CELLS // max(pattern.population, 1))


def _watched(start: Pattern, now: Pattern, observer: Observer, has_grown: bool, thorough: bool) -> Fate | None:
    """Return the fate, if watching the cells for a while shows that they have settled or that they grow regularly."""
    if not is_listable(now) or start.rule.bounded:
        return None
    generation = now.generation - start.generation
    cells, window = arrays.of_pattern(now), _window(now, generation)
    # Populations cost a small part of what a proof does, and those of nearly all ash repeat soon.
    counts = observer.populations(cells, (6 if has_grown else 2) * window)
    if has_grown and (law := growth.regular_growth(now, counts, observer.stride)):
        return growing(now, law, observer)
    is_steady = _repeats(counts)
    if (thorough or is_steady) and (found := ash.settled(cells, generation, observer, window, is_steady)):
        return _from_ash(start, found, observer)
    return None


def growing(now: Pattern, law: Growth, observer: Observer) -> Growing:
    """Return the fate of a pattern that follows a law of growth, with its engine and a proof if they can be found."""
    if law.degree > 1 or not law.period or not (engine := engines.find_engine(now, observer, law.period)):
        return Growing(law, None)
    return Growing(replace(law, proved=goes_on_for_ever(engine, observer)), engine)


def _repeats(counts: Integers) -> bool:
    return counts[: len(counts) // 2].tobytes() in counts[1:].tobytes()


def _span(pattern: Pattern) -> int:
    return max((pattern.bbox or (0, 0, 0, 0))[2:])


def _looks(generation: int, max_generation: int, stride: int) -> Iterator[int]:
    """Yield the generations at which a pattern is looked at."""
    while generation < max_generation:
        yield generation
        generation *= 2
    yield max_generation + max_generation % stride


def _cycle(pattern: Pattern, period: int, observer: Observer) -> Cycle | None:
    fits = (
        period <= MAX_CYCLE_PERIOD and period * pattern.population <= 2 * MAX_CYCLE_CELLS and _span(pattern) <= MAX_SIZE
    )
    return observer.cycle(arrays.of_pattern(pattern), period) if fits else None


def _from_ash(start: Pattern, found: Ash, observer: Observer) -> Fate:
    lifespan, first = ash.lifespan(start, found, observer.reach), found.clusters[0]
    if lifespan or len(found.velocities) > 1:
        motion = (first.period, (first.dx, first.dy)) if len(found.clusters) == 1 else None
        return Settling(lifespan, start.advanced(lifespan).population, found.clusters, motion)
    period = math.lcm(*(cluster.period for cluster in found.clusters))
    laps = period // first.period
    return Periodic(period, (laps * first.dx, laps * first.dy), _cycle(start, period, observer), found.clusters)


def _repeating(
    start: Pattern, later: Pattern, targets: list[BabySteps], observer: Observer
) -> Periodic | Settling | None:
    """Return the fate, if a later generation is one of the targets' steps again."""
    for steps in targets:
        if (age := steps.age_of(later)) is not None:
            earlier = steps.pattern.generation + age
            return _from_period(start, earlier - start.generation, later.generation - earlier, observer)
    return None


def _from_period(start: Pattern, generation: int, multiple: int, observer: Observer) -> Periodic | Settling:
    """Return the fate of a pattern that, from `generation` on, is shifted after each `multiple` of its period."""

    @cache
    def shift(pattern: Pattern) -> tuple[int, int] | None:
        return periods.displacement(pattern, work.advanced(pattern, multiple))

    lifespan = periods.first_generation(start, shift, generation)
    settled = work.advanced(start, lifespan)
    period, displacement = periods.least_period(settled, multiple, shift(settled) or (0, 0))
    if not lifespan:
        return periodic(start, period, displacement, observer)
    clusters = None
    if not start.rule.bounded:
        # The observer runs from generations of the start's parity.
        ending = periodic(settled.advanced(lifespan % observer.stride), period, displacement, observer)
        clusters = [ending.cycle] if ending.cycle else ending.clusters
    return Settling(lifespan, settled.population, clusters, (period, displacement))


def periodic(start: Pattern, period: int, displacement: tuple[int, int], observer: Observer) -> Periodic:
    """Return the fate of a pattern whose period is known, with its phases or else with any independent parts."""
    cycle = _cycle(start, period, observer)
    if cycle or any(displacement) or not is_listable(start) or start.rule.bounded:
        return Periodic(period, displacement, cycle)
    found = ash.settled(arrays.of_pattern(start), 0, observer, min(_window(start, period), period))
    return Periodic(period, displacement, None, found.clusters if found else None)
