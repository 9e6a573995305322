"""Long periods, by Shanks's baby steps and giant steps on Hashlife.

To find a period of up to n, take digests of the first sqrt(n) generations, then leap sqrt(n) at a time until one
of them comes up again. No list of the phases is made.
"""

import math
from collections.abc import Callable
from functools import cache

import xxhash

from quadrat.analysis import cells as arrays
from quadrat.analysis import deadline
from quadrat.analysis.cells import Cells
from quadrat.analysis.simulator import Observer
from quadrat.hashlife.pattern import Pattern, parity_of, transformed
from quadrat.rules.rule import automaton_of

_MAX_MATCHED_PERIOD = 10**7
# A step of a quadtree, and the fixed cost of a digest, take as long as stepping this many listed cells.
_CELLS_IN_A_STEP, _CELLS_IN_A_DIGEST = 60_000, 300

AgeOf = Callable[[Pattern], int | None]
"""Which baby step a pattern is. Of equal steps it gives the latest, which makes for the shortest time."""


def _outline(pattern: Pattern) -> tuple[object, ...]:
    """What is cheap to compare. On a bounded grid a pattern must return to its own place."""
    box = pattern.bbox or (0, 0, 0, 0)
    return parity_of(pattern), *(box if pattern.rule.bounded else box[2:])


def displacement(earlier: Pattern, later: Pattern) -> tuple[int, int] | None:
    """The shift that takes one to the other, if there is one."""
    if _outline(earlier) != _outline(later):
        return None
    (x0, y0, _, _), (x1, y1, _, _) = (pattern.bbox or (0, 0, 0, 0) for pattern in (earlier, later))
    return (x1 - x0, y1 - y0) if earlier.shifted(x1 - x0, y1 - y0) == later else None


def _digest(cells: Cells, generation: int, observer: Observer) -> tuple[int, bytes]:
    """Equal for generations that are the same but for a shift. On a bounded grid there must be no shift."""
    form = cells.tobytes() if observer.rule.bounded else arrays.form(cells)
    return generation % observer.stride, xxhash.xxh3_128_digest(form)


def time_until(start: Pattern, target: Pattern, longest: int) -> int | None:
    """The fewest generations, from 1 to about `longest`, after which `start` is a periodic `target` shifted."""
    observer = Observer(target.rule, target.generation)
    # The baby steps of a small pattern are cheaper than its giant steps, so more of them are taken.
    cheaper = max(_CELLS_IN_A_STEP // (target.population + _CELLS_IN_A_DIGEST), 1)
    leap = 1 << (min(math.isqrt(longest * cheaper), longest) - 1).bit_length()
    age_of = _listed_steps(target, leap, observer) if cheaper > 1 else _held_steps(target, leap, observer)
    later = start
    for generation in range(leap, longest + leap, leap):
        later = deadline.advanced(later, leap)
        # What met the target's future may have joined it from elsewhere.
        if (age := age_of(later)) is not None:
            found = generation - age
            return found if displacement(target, deadline.advanced(start, found)) else None
    return None


def _listed_steps(target: Pattern, count: int, observer: Observer) -> AgeOf:
    """Take baby steps as lists of cells."""
    ages, populations = {}, set()
    for age, cells in enumerate(observer.generations(arrays.of_pattern(target), count - 1)):
        ages[_digest(cells, target.generation + age, observer)] = age
        populations.add(len(cells))

    def age_of(pattern: Pattern) -> int | None:
        if pattern.population not in populations:
            return None
        return ages.get(_digest(arrays.of_pattern(pattern), pattern.generation, observer))

    return age_of


def _held_steps(target: Pattern, count: int, observer: Observer) -> AgeOf:
    """Take baby steps as quadtrees, and list their cells only if the outline of one comes up again."""
    by_outline: dict[tuple[object, ...], list[tuple[int, Pattern]]] = {}
    for age in range(count):
        target = deadline.advanced(target, 1) if age else target
        by_outline.setdefault(_outline(target), []).append((age, target))

    def digest(pattern: Pattern) -> tuple[int, bytes]:
        deadline.check()
        return _digest(arrays.of_pattern(pattern), pattern.generation, observer)

    @cache
    def ages(outline: tuple[object, ...]) -> dict[tuple[int, bytes], int]:
        return {digest(step): age for age, step in by_outline[outline]}

    return lambda pattern: ages(_outline(pattern)).get(digest(pattern)) if _outline(pattern) in by_outline else None


def is_phase_of(pattern: Pattern, other: Pattern, period: int) -> bool:
    """Whether a pattern of this period is some phase of some symmetric image of another."""
    if period > _MAX_MATCHED_PERIOD:
        return False
    images = (transformed(pattern, symmetry) for symmetry in automaton_of(pattern.rule).symmetries)
    return any(time_until(image, other, period) for image in images)


def first_generation(holds: Callable[[int], bool], low: int, high: int) -> int:
    """The first generation from `low` on of something that holds at `high`, and for ever once it holds."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return high
