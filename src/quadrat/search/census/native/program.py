"""Running a batch of soups, and counting what they leave.

Each is tried by the `shortcut`. One that it leaves undecided is run again on a patch, where all the limits apply.
"""

from ctypes import c_int64

from quadrat.jit.compiler import Exports, Pointer, inlined, native
from quadrat.jit.intrinsics import at, item
from quadrat.search.census.native import linear, shortcut
from quadrat.search.census.native.structs import SAMPLES, Soups
from quadrat.search.field.native import patch, strips
from quadrat.search.field.native.settling import FIRST_LONG_LOOK, LAST_WINDOW, prove, settle
from quadrat.search.field.native.structs import DONE, FULL, PAUSED, SETTLED, UNSETTLED, Workspace

# Beyond the last window of `settle`, each is this many times as long as the one before.
_WINDOW_GROWTH = 4
# An unsettled soup is run on for this long before long periods are looked for.
_RUN_ON = 12_000
_SPARE_CELLS = 64
# A soup whose ships may be near the patch's edge is looked at this much earlier, which leaves room to watch it.
_BEFORE_THE_EDGE = 2400


@native
def _has_long_period(space: Workspace, soups: Soups) -> bool:
    """Return whether a soup that `settle` ran to the end had settled by then, with periods too long for it."""
    window = LAST_WINDOW
    if soups.max_period <= window or not space.kept_count or space.field.overflowed:
        return False
    # Most such soups were only slow to settle or to grow, and running on shows that far more cheaply.
    patch.put(space.field, space.kept, space.kept_count)
    if settle(space, _RUN_ON) != UNSETTLED:
        return False
    while window < soups.max_period and not (space.field.overflowed or space.full):
        window = min(_WINDOW_GROWTH * window, soups.max_period)
        patch.put(space.field, space.kept, space.kept_count)
        if prove(space, window):
            space.generation = soups.max_generation
            return True
    return False


@inlined
def _longest_period(space: Workspace) -> int:
    longest = 0
    for i in range(space.clusters.count):
        cluster = item(space.shapes, space.found[3 * i])
        for member in range(cluster.size):
            longest = max(longest, item(space.shapes, space.arena[cluster.first + member]).period)
    return longest


@native
def _list_soup(soups: Soups, cells: Pointer) -> int:
    """List the live cells of the present soup, and return their number."""
    first, count = soups.starts[soups.done], 0
    states, places = at(soups.states, first), at(soups.places, 2 * first * soups.own_places)
    for i in range(soups.starts[soups.done + 1] - first):
        cells[3 * count], cells[3 * count + 1] = places[2 * i], places[2 * i + 1]
        cells[3 * count + 2] = states[i]
        count += states[i] != 0
    return count


@native
def _settled_by(space: Workspace, soups: Soups) -> int:
    """Return a generation by which the soup had settled.

    Long periods are proved late. A second proof, earlier on, spares Python a look at what is no methuselah.
    """
    late: int = space.generation
    if late < soups.min_lifespan or space.window < LAST_WINDOW:
        return late
    steps = (soups.min_lifespan - 1) // patch.REACH
    patch.put(space.field, space.clusters.cells, _list_soup(soups, space.clusters.cells))
    for _ in range(steps):
        patch.step(space.field, patch.REACH)
    return int(steps * patch.REACH) if prove(space, space.window) else late


@inlined
def _count_ash(space: Workspace, soups: Soups) -> None:
    soup = soups.first_number + soups.done
    for i in range(space.clusters.count):
        cluster = item(space.shapes, space.found[3 * i])
        for member in range(cluster.size):
            number = space.arena[cluster.first + member]
            species, samples = item(space.shapes, number), at(soups.samples, SAMPLES * number)
            species.count += 1
            if species.sampled < SAMPLES and not (species.sampled and samples[species.sampled - 1] == soup):
                samples[species.sampled] = soup
                species.sampled += 1


def run_soups(space: Workspace, soups: Soups, effort: int) -> int:
    """Run soups until they are DONE, the table of shapes is FULL, or `effort` tiles have been stepped."""
    cells = space.clusters.cells
    while soups.done < soups.count:
        if effort < 0:
            return PAUSED
        fate, space.field.work, space.strips.work, soups.ends[soups.done] = UNSETTLED, 0, 0, 0
        if soups.max_generation > FIRST_LONG_LOOK and not soups.patch_only:
            strips.put(space.strips, cells, _list_soup(soups, cells))
            fate = shortcut.settle(space, soups.escapes, soups.populations, soups.max_generation)
        if fate == UNSETTLED:
            patch.put(space.field, cells, _list_soup(soups, cells))
            space.kept_count, soups.on_patch = 0, soups.on_patch + 1
            fate = settle(space, soups.max_generation)
            end = min(space.generation, soups.max_generation)
            soups.ends[soups.done] = end - _BEFORE_THE_EDGE if end > shortcut.LAST_GENERATION else end
        if fate == UNSETTLED:
            # What outgrows all that it has been so far is a puffer or a gun.
            most, space.max_population = space.max_population, space.peak + space.peak // 8 + _SPARE_CELLS
            fate = SETTLED if _has_long_period(space, soups) else UNSETTLED
            space.max_population = most
        if space.full:
            return FULL
        if fate == SETTLED and 0 < soups.max_period < space.window and soups.max_period < _longest_period(space):
            fate = UNSETTLED
        if fate == SETTLED:
            _count_ash(space, soups)
        soups.fates[soups.done] = _settled_by(space, soups) if fate == SETTLED else -fate
        soups.done, effort = soups.done + 1, effort - space.field.work - space.strips.work
    return DONE


def separate_growth(space: Workspace, soups: Soups) -> int:
    """Run the present soup again. Return 1 if it grows linearly, with its `clusters` listed, and otherwise 0."""
    patch.put(space.field, space.clusters.cells, _list_soup(soups, space.clusters.cells))
    return int(linear.separate(space, soups.populations, soups.ends[soups.done]))


EXPORTS: Exports = {run_soups: (Workspace, Soups, c_int64), separate_growth: (Workspace, Soups)}
