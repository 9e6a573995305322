"""Running a pattern until it is proved to have settled, as `analysis.ash` proves it.

A periodic population only suggests when to try the proof.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, item
from quadrat.search.field.native import patch, shapes
from quadrat.search.field.native.structs import GROWING, SETTLED, STRIDE, UNSETTLED, KnownShape, Workspace

# Each sample of the population is compared with so many before it.
LAGS = 8
# Longer periods are looked for at this generation, and at each doubling of it.
FIRST_LONG_LOOK, LONG_WINDOW, LAST_WINDOW = 3072, 256, 1024
# Cells further apart than this share no neighbour.
_REACH = 2


@inlined
def _common_period(a: int, b: int) -> int:
    multiple = a
    while multiple % b:
        multiple += a
    return multiple


@inlined
def _overlap(closing: float, near: float, far: float, first: float, last: float) -> tuple[float, float]:
    """Narrow a span of time to when closing speed times time is between two distances. The half covers rounding."""
    low, high = near - _REACH - 0.5, far + _REACH + 0.5
    if closing == 0:
        return (first, last) if low < 0 < high else (1.0, 0.0)
    return max(first, min(low / closing, high / closing)), min(last, max(low / closing, high / closing))


@inlined
def boxes_meet(a: KnownShape, b: KnownShape, x: float, y: float, after: float) -> bool:
    """Return whether two shapes come within reach after some time, with b's corner at (x, y) from a's."""
    across, down = a.dx / a.period - b.dx / b.period, a.dy / a.period - b.dy / b.period
    first, last = _overlap(across, x + b.left - a.right, x + b.right - a.left, after, 1e18)
    first, last = _overlap(down, y + b.top - a.bottom, y + b.bottom - a.top, first, last)
    return first <= last


@inlined
def _may_meet(a: KnownShape, b: KnownShape, x: int, y: int, window: int) -> bool:
    """Return whether two shapes may touch after the window, with b's corner at (x, y) from a's."""
    if a.dx * b.period == b.dx * a.period and a.dy * b.period == b.dy * a.period:
        return _common_period(a.period, b.period) > window
    return boxes_meet(a, b, x, y, window - 1.0)


@native
def prove(space: Workspace, window: int) -> bool:
    """Watch the field for `window` generations, and return whether it has settled. If so, `found` lists clusters."""
    field, clusters, found = space.field, space.clusters, space.found
    patch.wake_all(field)
    patch.start_tracing(field)
    space.window = window
    for generation in range(window):
        patch.step(field, 1)
        if generation and generation % LAST_WINDOW == 0:
            too_dear = field.work > space.max_work + shapes.WORK_BY_PERIOD * window
            field.overflowed |= too_dear or patch.population(field) > space.max_population
            if field.overflowed:
                return False
    space.generation += window
    patch.wake_all(field)
    if not patch.group_trace(field, _REACH, clusters) or field.overflowed:
        return False
    for i in range(clusters.count):
        first = clusters.starts[i]
        found[3 * i] = shapes.recognise(space, at(clusters.cells, 3 * first), clusters.starts[i + 1] - first, window)
        found[3 * i + 1], found[3 * i + 2] = space.x, space.y
        if not found[3 * i]:
            return False
    for i in range(clusters.count):
        ship = item(space.shapes, found[3 * i])
        if not (ship.dx or ship.dy):
            continue
        for j in range(clusters.count):
            x, y = found[3 * j + 1] - found[3 * i + 1], found[3 * j + 2] - found[3 * i + 2]
            if j != i and _may_meet(ship, item(space.shapes, found[3 * j]), x, y, window):
                return False
    return True


@native
def _prove_in_other_phases(space: Workspace, max_generation: int) -> bool:
    """Try a long proof in each generation that steps of four pass over. If one holds, `generation` is when it began.

    A fast ship may leave a spark so far behind that it seems to be a cluster of its own, which doesn't repeat.
    """
    field, shifted = space.field, 0
    if space.generation + patch.REACH * LONG_WINDOW > max_generation:
        return False
    while True:
        patch.step(field, field.stride)
        space.generation, shifted = space.generation + field.stride, shifted + field.stride
        if shifted == patch.REACH:
            patch.wake_all(field)
            return False
        if prove(space, LONG_WINDOW):
            space.generation -= LONG_WINDOW
            return True


@inlined
def steady_lag(history: Pointer, count: int) -> int:
    """Note a sample, and return the least lag at which samples have agreed for over a whole lap, or 0."""
    streaks, steady = at(history, LAGS), 0
    for back in range(LAGS):
        lag = LAGS - back
        streaks[lag - 1] = (streaks[lag - 1] + 1) * (history[lag - 1] == count)
        history[lag - 1] = history[lag - 2] if lag > 1 else count
        steady = lag if streaks[lag - 1] > lag else steady
    return steady


@native
def settle(space: Workspace, max_generation: int) -> int:
    """Run the field. SETTLED is as of `generation`, which is then at most `max_generation`."""
    field, retry, long_look = space.field, 0, FIRST_LONG_LOOK
    space.generation, space.peak = 0, 0
    for i in range(2 * LAGS):
        space.history[i] = -1
    while space.generation + STRIDE <= max_generation:
        for _ in range(STRIDE // patch.REACH):
            patch.step(field, patch.REACH)
        space.generation += STRIDE
        count, now = patch.population(field), space.generation
        space.peak = max(space.peak, count)
        if count > space.max_population or field.work > space.max_work or field.overflowed:
            return GROWING if count > space.max_population else UNSETTLED
        lag = steady_lag(space.history, count)
        # The first try is a short one. It suffices for most soups, and failures put off the next.
        window = 0
        if lag and now >= retry:
            window = STRIDE * lag if lag > 1 or now < 2 * retry else patch.REACH
        if now >= long_look:
            window, long_look = LONG_WINDOW, 2 * long_look
        if window and now + window <= max_generation:
            if prove(space, window):
                space.generation = now
                return SETTLED
            if lag and window == LONG_WINDOW and _prove_in_other_phases(space, max_generation):
                return SETTLED
            retry = space.generation + (space.generation >> 3)
    while space.generation + patch.REACH <= max_generation:
        patch.step(field, patch.REACH)
        space.generation += patch.REACH
    now = space.generation
    if not space.kept_count:
        space.kept_count = patch.take(field, space.kept, space.clusters.capacity)
    if prove(space, LAST_WINDOW if now > FIRST_LONG_LOOK else STRIDE // 2):
        space.generation = now
        return SETTLED
    return UNSETTLED
