"""Telling linear growth from chaos, by the population at every STRIDE generations."""

from quadrat.jit.compiler import inlined, native
from quadrat.search.census.native.structs import KEPT_POPULATIONS, Populations
from quadrat.search.field.native import patch
from quadrat.search.field.native.structs import STRIDE, Workspace

# Whatever comes within reach in this many generations is one cluster. apgsearch watches for as long.
_WINDOW = 1280
_LEAST_EVIDENCE = 4


@inlined
def note(populations: Populations, count: int) -> None:
    """Add a sample."""
    populations.ring[populations.count % KEPT_POPULATIONS] = count
    populations.count += 1


@inlined
def _gain(populations: Populations, age: int, lag: int) -> int:
    """Return what the population gained in the `lag` samples that end `age` before the latest."""
    ring, last = populations.ring, populations.count - 1 - age
    return int(ring[last % KEPT_POPULATIONS] - ring[(last - lag) % KEPT_POPULATIONS])


@native
def is_linear(populations: Populations, count: int) -> bool:
    """Return whether the last `count` samples end in linear growth. If so, it gains `gain` cells in `lag` samples."""
    count = min(count, KEPT_POPULATIONS)
    for lag in range(1, count // 3 + 1):
        evidence, agreed = max(lag, count // 4, _LEAST_EVIDENCE), 0
        if 2 * lag + evidence > count:
            break
        while agreed < evidence and _gain(populations, agreed, lag) == _gain(populations, agreed + lag, lag):
            agreed += 1
        if agreed == evidence and _gain(populations, 0, lag) > 0:
            populations.lag, populations.gain = lag, _gain(populations, 0, lag)
            return True
    return False


@native
def separate(space: Workspace, populations: Populations, generations: int) -> bool:
    """Run the field until a generation or the limit on cells. If it grows linearly by then, group its `clusters`."""
    field, count, over_half, populations.count = space.field, 0, 0, 0
    for _ in range(generations // STRIDE):
        for _ in range(STRIDE // patch.REACH):
            patch.step(field, patch.REACH)
        count = patch.population(field)
        note(populations, count)
        over_half = over_half + 1 if count > space.max_population // 2 else 0
        if count > space.max_population:
            break
    # At the limit, only those samples are read that the shortcut has too, so that the two agree.
    if not is_linear(populations, over_half if count > space.max_population else populations.count):
        return False
    patch.wake_all(field)
    patch.start_tracing(field)
    for generation in range(_WINDOW):
        patch.step(field, 1)
        if generation % STRIDE == 0 and patch.population(field) > space.clusters.capacity:
            return False
    return patch.group_trace(field, 2, space.clusters) and not field.overflowed
