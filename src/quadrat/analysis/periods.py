"""Long periods, by Shanks's baby steps and giant steps on Hashlife.

To find a period of up to n, take digests of the first sqrt(n) generations, then leap sqrt(n) at a time until one
of them comes up again. No list of the phases is made, which is how this differs from `Observer.cycle`.
"""

import bisect
import math
from collections.abc import Callable, Iterator

import xxhash

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import Cells
from quadrat.analysis.simulator import Observer, anchor
from quadrat.hashlife.pattern import Pattern, parity_of, transformed
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import automaton_of

_MAX_MATCHED_PERIOD = 10**7
# A step of a quadtree, and the fixed cost of a digest, take as long as stepping this many listed cells.
_CELLS_IN_A_STEP, _CELLS_IN_A_DIGEST = 30_000, 300


def _outline(pattern: Pattern) -> tuple[object, ...]:
    """Return what is cheap to compare, and the same wherever the pattern is free to move."""
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    return parity_of(pattern), anchor(pattern.rule, x, y), width, height


def displacement(earlier: Pattern, later: Pattern) -> Offset | None:
    """Return the shift that takes one pattern to the other, if there is one."""
    if _outline(earlier) != _outline(later):
        return None
    (x0, y0, _, _), (x1, y1, _, _) = (pattern.bbox or (0, 0, 0, 0) for pattern in (earlier, later))
    return (x1 - x0, y1 - y0) if earlier.shifted(x1 - x0, y1 - y0) == later else None


def prime_factors(number: int) -> list[int]:
    """Return the different primes that divide a number, from the least."""
    factors = []
    for factor in range(2, math.isqrt(number) + 1):
        if number % factor == 0:
            factors.append(factor)
            while number % factor == 0:
                number //= factor
    return [*factors, number] if number > 1 else factors


def least_period(pattern: Pattern, multiple: int, shift: Offset) -> tuple[int, Offset]:
    """Return the period and displacement of a pattern that is known to be shifted so after `multiple` generations."""
    period, (dx, dy) = multiple, shift
    for prime in prime_factors(multiple):
        # A part of the period must make the same part of the displacement, which often spares the jump.
        while math.gcd(period, dx, dy) % prime == 0 and displacement(pattern, work.advanced(pattern, period // prime)):
            period, dx, dy = period // prime, dx // prime, dy // prime
    return period, (dx, dy)


class BabySteps:
    """The first so many generations of a pattern, to be recognised when they come up again."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self._observer = pattern, Observer(pattern.rule, pattern.generation)
        self._count, self._ages = 0, dict[object, int]()
        # A small pattern's steps are lists of cells. Those are cheaper than giant steps, so more of them are taken.
        self._cheaper = max(_CELLS_IN_A_STEP // (pattern.population + _CELLS_IN_A_DIGEST), 1)
        self._next_cells: Cells | None = None
        self._populations: set[int] = set()
        # A large pattern's steps are quadtrees. One is given a digest only when its outline comes up again.
        self._latest = pattern
        self._by_outline: dict[tuple[object, ...], list[Pattern]] = {}

    def leap_for(self, longest: int) -> int:
        """Return the length of giant step that makes a search of so many generations cheapest."""
        return max(1 << (min(math.isqrt(longest * self._cheaper), longest) - 1).bit_length(), self._observer.stride)

    def extend(self, count: int) -> None:
        """Take steps until there are at least so many."""
        ages, self._count = range(self._count, count), max(self._count, count)
        if self._cheaper == 1:
            for age in ages:
                self._latest = work.advanced(self._latest, min(age, 1))
                self._by_outline.setdefault(_outline(self._latest), []).append(self._latest)
            return
        first = arrays.of_pattern(self.pattern) if self._next_cells is None else self._next_cells
        generations = self._observer.generations(first, len(ages))
        for age, cells in zip(ages, generations, strict=False):
            self._ages[self._digest(cells, self.pattern.generation + age)] = age
            self._populations.add(len(cells))
        self._next_cells = next(generations)

    def age_of(self, pattern: Pattern) -> int | None:
        """Return the latest step that the pattern is a shift of, or None."""
        if self._cheaper == 1:
            if (alike := self._by_outline.get(_outline(pattern))) is None:
                return None
            for step in alike:
                self._ages[self._digest_of(step)] = step.generation - self.pattern.generation
            alike.clear()
        elif pattern.population not in self._populations:
            return None
        return self._ages.get(self._digest_of(pattern))

    def _digest_of(self, pattern: Pattern) -> object:
        work.spend(2 * pattern.population, 5)
        return self._digest(arrays.of_pattern(pattern), pattern.generation)

    def _digest(self, cells: Cells, generation: int) -> object:
        work.spend(len(cells) // 4 + _CELLS_IN_A_DIGEST, 0)
        place, form = self._observer.form(cells)
        return generation % self._observer.stride, place, xxhash.xxh3_128_digest(form)


def giant_steps(start: Pattern, targets: list[BabySteps], longest: int) -> Iterator[Pattern]:
    """Yield a pattern at even leaps for about `longest` generations. No return to a target falls between two."""
    leap = min(steps.leap_for(longest) for steps in targets)
    for steps in targets:
        steps.extend(leap)
    for _ in range(0, longest, leap):
        start = work.advanced(start, leap)
        yield start


def is_phase_of(pattern: Pattern, other: Pattern, period: int) -> bool:
    """Return whether a pattern of this period is some phase of some symmetric image of another."""
    if period > _MAX_MATCHED_PERIOD:
        return False
    steps = BabySteps(other)
    for symmetry in automaton_of(pattern.rule).symmetries:
        image = transformed(pattern, symmetry)
        for later in giant_steps(image, [steps], period):
            if (age := steps.age_of(later)) is not None:
                # The other may have joined this cycle without being in it.
                return displacement(other, work.advanced(later, -age % period)) is not None
    return False


def first_generation(holds: Callable[[int], bool], low: int, high: int) -> int:
    """Return the first generation from `low` on of something that holds at `high`, and for ever once it holds."""
    return low + bisect.bisect_left(range(low, high), True, key=holds)
