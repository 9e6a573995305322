"""Running a batch of soups, and counting what they leave.

Each is tried by the `shortcut`. One that it leaves undecided is run again on a patch, where all the limits apply.
"""

from ctypes import c_int64

from quadrat.jit.compiler import Exports, Pointer, inlined, native
from quadrat.jit.intrinsics import at, item
from quadrat.search.field.native import patch, shortcut, strips
from quadrat.search.field.native.settling import FIRST_LONG_LOOK, LAST_WINDOW, prove, settle
from quadrat.search.field.native.structs import DONE, FULL, PAUSED, SAMPLES, SETTLED, UNSETTLED, Ash, Soups

# Beyond the last window of `settle`, each is this many times as long as the one before.
_WINDOW_GROWTH = 4
# An unsettled soup is run on for this long before long periods are looked for.
_RUN_ON = 12_000
_SPARE_CELLS = 64


@native
def _has_long_period(ash: Ash, soups: Soups) -> bool:
    """Whether a soup that `settle` ran to the end had settled by then after all, with periods too long for it."""
    window = LAST_WINDOW
    if soups.max_period <= window or not ash.kept_count or ash.field.overflowed:
        return False
    # Most such soups were only slow to settle or to grow, and running on shows that far more cheaply.
    patch.put(ash.field, ash.kept, ash.kept_count)
    if settle(ash, _RUN_ON) != UNSETTLED:
        return False
    while window < soups.max_period and not (ash.field.overflowed or ash.full):
        window = min(_WINDOW_GROWTH * window, soups.max_period)
        patch.put(ash.field, ash.kept, ash.kept_count)
        if prove(ash, window):
            ash.generation = soups.max_generation
            return True
    return False


@inlined
def _longest_period(ash: Ash) -> int:
    longest = 0
    for i in range(ash.clusters.count):
        cluster = item(ash.shapes, ash.found[3 * i])
        for member in range(cluster.size):
            longest = max(longest, item(ash.shapes, ash.arena[cluster.first + member]).period)
    return longest


@native
def _list_soup(soups: Soups, cells: Pointer) -> int:
    states, count = at(soups.states, soups.done * soups.size), 0
    for i in range(soups.size):
        cells[3 * count], cells[3 * count + 1] = soups.places[2 * i], soups.places[2 * i + 1]
        cells[3 * count + 2] = states[i]
        count += states[i] != 0
    return count


@native
def _settled_by(ash: Ash, soups: Soups) -> int:
    """Long periods are proved late. A second proof, earlier on, spares Python a look at what is no methuselah."""
    late: int = ash.generation
    if late < soups.min_lifespan or ash.window < LAST_WINDOW:
        return late
    steps = (soups.min_lifespan - 1) // patch.REACH
    patch.put(ash.field, ash.clusters.cells, _list_soup(soups, ash.clusters.cells))
    for _ in range(steps):
        patch.step(ash.field, patch.REACH)
    return int(steps * patch.REACH) if prove(ash, ash.window) else late


@inlined
def _count_ash(ash: Ash, soup: int) -> None:
    for i in range(ash.clusters.count):
        cluster = item(ash.shapes, ash.found[3 * i])
        for member in range(cluster.size):
            number = ash.arena[cluster.first + member]
            species, samples = item(ash.shapes, number), at(ash.samples, SAMPLES * number)
            species.count += 1
            if species.sampled < SAMPLES and not (species.sampled and samples[species.sampled - 1] == soup):
                samples[species.sampled] = soup
                species.sampled += 1


def run_soups(ash: Ash, soups: Soups, effort: int) -> int:
    """Go on until they are DONE, the table of shapes is FULL, or `effort` tiles have been stepped."""
    cells = ash.clusters.cells
    while soups.done < soups.count:
        if effort < 0:
            return PAUSED
        fate, ash.field.work, ash.strips.work = UNSETTLED, 0, 0
        if soups.max_generation > FIRST_LONG_LOOK and not soups.patch_only:
            strips.put(ash.strips, cells, _list_soup(soups, cells))
            fate = shortcut.settle(ash, soups.max_generation)
        if fate == UNSETTLED:
            patch.put(ash.field, cells, _list_soup(soups, cells))
            ash.kept_count, soups.on_patch = 0, soups.on_patch + 1
            fate = settle(ash, soups.max_generation)
        if fate == UNSETTLED:
            # What outgrows all that it has been so far is a puffer or a gun.
            most, ash.max_population = ash.max_population, ash.peak + ash.peak // 8 + _SPARE_CELLS
            fate = SETTLED if _has_long_period(ash, soups) else UNSETTLED
            ash.max_population = most
        if ash.full:
            return FULL
        if fate == SETTLED and 0 < soups.max_period < ash.window and soups.max_period < _longest_period(ash):
            fate = UNSETTLED
        if fate == SETTLED:
            _count_ash(ash, soups.first_number + soups.done)
        soups.fates[soups.done] = _settled_by(ash, soups) if fate == SETTLED else -fate
        soups.done, effort = soups.done + 1, effort - ash.field.work - ash.strips.work
    return DONE


EXPORTS: Exports = {run_soups: (Ash, Soups, c_int64)}
