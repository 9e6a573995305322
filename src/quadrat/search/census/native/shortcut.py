"""Settling a soup on the strips, with its ships taken off as they escape.

It decides only what `settling.settle` would decide in the same way, and gives up on a soup that comes near any limit.
"""

from quadrat.jit.compiler import inlined, native
from quadrat.jit.intrinsics import at, bit_count, item, trailing_zeros
from quadrat.search.census.native import clusters, escapes, linear, looks
from quadrat.search.census.native.structs import Escapes, Populations
from quadrat.search.field.native import patch, settling, shapes, strips
from quadrat.search.field.native.structs import GROWING, SETTLED, STRIDE, UNSETTLED, Workspace

# Ships and steadiness are looked for this often. A quiet soup's population is counted at one look in so many.
_LOOK, _LOOKS_BETWEEN_COUNTS = 48, 8
# A run of bands in which more cells than this have changed is no lone ship.
_SHIP_CHANGES = 32
# Until this generation, a tall run of changed bands in a busy field is taken for chaos, and its changes are guessed.
_FIRST_EXACT_LOOK, _CHANGES_IN_A_BAND = 768, 12
# Steadiness that moves is mostly a ship that is about to be taken off, unless it lasts for this many looks.
_PATIENCE = 12
_FIRST_SURE_LOOK = 12_000
# No ship has left a patch by this generation.
LAST_GENERATION = 24_000


@native
def _look(space: Workspace, away: Escapes, now: int) -> int:
    """Take off the lone ships, and return the number of cells that changed in the last step, or early on a guess."""
    field, total, is_steady = space.strips, 0, _is_steady(space)
    for window in range(field.window_count):
        bands = looks.changed_bands(field, window)
        if now < _FIRST_EXACT_LOOK and field.window_count > 2:
            tall = _in_tall_runs(bands)
            bands, total = bands ^ tall, total + _CHANGES_IN_A_BAND * bit_count(tall)
        while bands:
            first = trailing_zeros(bands)
            height = trailing_zeros(~(bands >> first))
            bands &= -1 << first + height
            changes, x, y = looks.changes(field, field.windows[window] + first, height)
            total += changes
            if 0 < changes <= _SHIP_CHANGES and escapes.may_be_ship(field, x, y, changes, is_steady):
                escapes.take_off(space, away, x, y, changes, now)
    return total


@inlined
def _in_tall_runs(bands: int) -> int:
    """Return those of some bands that lie in runs of three or more. The common ships take only two."""
    middles = bands & bands >> 1 & bands << 1
    return middles | middles >> 1 | middles << 1


@inlined
def _is_steady(space: Workspace) -> bool:
    """Return whether as many cells changed at the last look as at the one before."""
    return bool(space.history[3 * settling.LAGS] > 0)


@native
def _recognise_all(space: Workspace, away: Escapes) -> bool:
    """List the clusters of a field in which nothing is queued, and then the ships that have left it."""
    groups, found = space.clusters, space.found
    if not clusters.group(space.strips, groups) or groups.count + away.count > groups.capacity:
        return False
    for i in range(groups.count):
        first, size = groups.starts[i], groups.starts[i + 1] - groups.starts[i]
        found[3 * i] = shapes.recognise(space, at(groups.cells, 3 * first), size, strips.REACH)
        if not found[3 * i]:
            return False
    for i in range(away.count):
        found[3 * (groups.count + i)] = item(away.ships, i).shape
    groups.count, space.window = groups.count + away.count, escapes.LONGEST_PERIOD
    return True


@native
def _prove(space: Workspace, away: Escapes, now: int, window: int) -> bool:
    """Try the proof on a copy that has all the ships, so that the strips can go on if it fails."""
    cells = space.kept
    count = strips.take(space.strips, cells)
    for index in range(away.count):
        count += escapes.list_cells(space, away, index, now, at(cells, 3 * count))
    patch.put(space.field, cells, count)
    return settling.prove(space, window)


@inlined
def _population(space: Workspace, away: Escapes) -> int:
    """Count the live cells, with the ships that are off as they were when they were taken off."""
    count = strips.population(space.strips)
    for index in range(away.count):
        count += item(away.ships, index).size
    return count


@inlined
def _is_count_exact(space: Workspace, away: Escapes) -> bool:
    """Return whether the ships that are off are, at each sample, in the phase that they were taken off in."""
    is_exact = True
    for index in range(away.count):
        is_exact &= STRIDE % item(space.shapes, item(away.ships, index).shape).period == 0
    return is_exact


@inlined
def _is_chaos(populations: Populations, now: int) -> bool:
    """Return whether a sample has just been taken, and shows no linear growth."""
    return now % STRIDE == 0 and not linear.is_linear(populations, populations.count)


@inlined
def _window(space: Workspace, changes: int, now: int, retry: int) -> int:
    """Note how much has changed at a look, and where. Return the window for a proof if that is steady, or 0."""
    places = 0
    for i in range(space.strips.window_count):
        places += space.strips.windows[i] + space.strips.notes[i]
    anywhere = at(space.history, 2 * settling.LAGS)
    lag, moving_lag = settling.steady_lag(space.history, places << 20 | changes), settling.steady_lag(anywhere, changes)
    if not lag and moving_lag and anywhere[settling.LAGS + moving_lag - 1] > _PATIENCE:
        lag = moving_lag
    if not lag or now < retry:
        return 0
    # The first try is a short one, and failures put off the next.
    return _LOOK * lag if lag > 1 or now < 2 * retry else escapes.CHECK


@native
def settle(space: Workspace, away: Escapes, populations: Populations, max_generation: int) -> int:
    """Run the strips until the soup has SETTLED, as of `generation`, or is GROWING but not linearly.

    UNSETTLED means undecided.
    """
    field, now, retry, long_look, most = space.strips, 0, 0, settling.FIRST_LONG_LOOK // 2, space.max_population
    population, extent, is_crowded, away.count, away.due = 0, 0, False, 0, escapes.NEVER
    # Until the population has been seen below half the limit, the samples above that may be incomplete.
    is_sampled, populations.count = False, 0
    for i in range(4 * settling.LAGS):
        space.history[i] = -1
    while now + _LOOK <= min(max_generation, LAST_GENERATION):
        for _ in range(escapes.CHECK // strips.REACH):
            strips.step(field)
        now += escapes.CHECK
        is_look = now % _LOOK == 0
        changes = _look(space, away, now) if is_look else 0
        is_quiet = (now >= away.due or not field.queued) and escapes.check(space, away, now)
        if field.overflowed or space.full or field.work > space.max_work // 4:
            return UNSETTLED
        is_due = changes > most // 16 or now % (_LOOK * _LOOKS_BETWEEN_COUNTS) == 0
        if is_due or is_quiet or (population > most // 4 and now % STRIDE == 0):
            population = _population(space, away)
            if population <= most // 2:
                is_sampled, populations.count = population > most // 4, 0
            elif now % STRIDE == 0:
                linear.note(populations, population)
                is_sampled &= _is_count_exact(space, away)
            if population > most and not (is_sampled and _is_chaos(populations, now)):
                return UNSETTLED
            # After its first long look the patch counts in other generations, so only a clear margin will do.
            if population > (most if now < settling.FIRST_LONG_LOOK and not is_quiet else most + most // 8):
                return GROWING
            is_crowded |= population > most - most // 4
        if is_quiet:
            space.generation = now
            return SETTLED if not is_crowded and _recognise_all(space, away) else UNSETTLED
        window = _window(space, changes, now, retry) if is_look else 0
        if now >= long_look and is_look:
            # A long look is dear, and what is still spreading is more likely to be chaos than to have a long period.
            if looks.extent(field) == extent or now >= _FIRST_SURE_LOOK:
                window = settling.LONG_WINDOW
            extent, long_look = looks.extent(field), now + now // 2
        if window and changes:
            if is_crowded or _population(space, away) > min(most, space.clusters.capacity // 2):
                continue
            if _prove(space, away, now, window):
                space.generation = now
                return SETTLED
            retry = now + window + (now >> 3)
    return UNSETTLED
