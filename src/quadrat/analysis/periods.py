"""Long periods, by Shanks's baby steps and giant steps on Hashlife.

To find a period of up to n, take digests of the first sqrt(n) generations, then leap sqrt(n) at a time until one
of them comes up again. No list of the phases is made, which is how this differs from `Observer.cycle`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer, anchor
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, parity_of, pattern_layers, transformed
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import Rule, automaton_of

MAX_MATCHED_PERIOD = 10**7
# The fixed costs of a step of a quadtree, and of a digest, are those of stepping this many listed cells.
_CELLS_IN_A_STEP, _CELLS_IN_A_DIGEST = 30_000, 300
# Arbitrary odd numbers, which are 3 or 5 modulo 8 so that their powers take as long as any to repeat.
_A, _B, _PLANE, _MODULUS = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3, 0x8BB84B93962EACCD, 1 << 64

Outline = tuple[int, object, int, int]


def _outline(pattern: Pattern) -> Outline:
    """Return what is cheap to compare, and the same wherever the pattern is free to move."""
    return _outline_of(pattern.bbox or (0, 0, 0, 0), parity_of(pattern), pattern.rule)


def _outline_of(box: Box, parity: int, rule: Rule) -> Outline:
    x, y, width, height = box
    return parity, anchor(rule, x, y), width, height


def displacement(earlier: Pattern, later: Pattern) -> Offset | None:
    """Return the shift that takes one pattern to the other, if there is one."""
    if _outline(earlier) != _outline(later):
        return None
    (x0, y0, _, _), (x1, y1, _, _) = (pattern.bbox or (0, 0, 0, 0) for pattern in (earlier, later))
    return (x1 - x0, y1 - y0) if earlier.shifted(x1 - x0, y1 - y0) == later else None


def prime_factors(number: int) -> list[int]:
    """Return the different primes that divide a number, from the least."""
    factors, factor = [], 2
    while factor * factor <= number:
        if number % factor == 0:
            factors.append(factor)
        while number % factor == 0:
            number //= factor
        factor += 1
    return [*factors, number] if number > 1 else factors


def least_period(pattern: Pattern, multiple: int, shift: Offset) -> tuple[int, Offset]:
    """Return the period and displacement of a pattern that is known to be shifted so after `multiple` generations."""
    period, (dx, dy) = multiple, shift
    # A part of the period must make the same part of the displacement, which spares most ships any jump.
    for prime in prime_factors(math.gcd(multiple, dx, dy)):
        while math.gcd(period, dx, dy) % prime == 0 and displacement(pattern, work.advanced(pattern, period // prime)):
            period, dx, dy = period // prime, dx // prime, dy // prime
    return period, (dx, dy)


def fingerprint(pattern: Pattern) -> int:
    """Return a number that is the same for a pattern wherever it lies, at a cost that goes with its distinct nodes.

    It is the sum over the cells of a number for the state times A^x B^y, modulo 2^64, with the box at the origin. So
    a node's sum follows from those of its quarters. Different patterns can have the same one.
    """
    layers, (x, y, _, _) = pattern_layers(pattern), pattern.bbox or (0, 0, 0, 0)
    octets = layers.leaves.view(np.uint8).reshape(*layers.leaves.shape, -1)
    of_octet = (np.arange(256, dtype=np.uint64)[:, None] >> np.arange(8, dtype=np.uint64) & 1) @ _powers(_A, 8)
    lines = sum(of_octet[octets[..., place]] * power for place, power in enumerate(_powers(_A, layers.side)[::8]))
    sums = lines @ _powers(_B, layers.side) @ _powers(_PLANE, octets.shape[1])
    across, down = pow(_A, layers.side, _MODULUS), pow(_B, layers.side, _MODULUS)
    for nodes in layers.nodes:
        sums = sums[nodes] @ np.array([1, across, down, across * down % _MODULUS], np.uint64)
        across, down = across**2 % _MODULUS, down**2 % _MODULUS
    return int(sums[layers.root]) * pow(_A, layers.x - x, _MODULUS) * pow(_B, layers.y - y, _MODULUS) % _MODULUS


def _powers(base: int, count: int) -> NDArray[np.uint64]:
    return np.array([pow(base, exponent, _MODULUS) for exponent in range(count)], np.uint64)


def _listed_steps(pattern: Pattern, observer: Observer) -> Iterator[Cells]:
    yield (first := arrays.of_pattern(pattern))
    yield from observer.uncounted_frames(first)


class BabySteps:
    """The first so many generations of a pattern, to be recognised when they come up again."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self._observer = pattern, Observer(pattern.rule, pattern.generation)
        self._count, self._ages = 0, defaultdict[tuple[Outline, int], list[int]](list)
        """The ages of the steps that have each outline and digest."""
        # Steps are lists of cells where they can be. Those are cheaper than giant steps, so more are taken.
        self._is_listed, self._frames = arrays.is_listable(pattern), _listed_steps(pattern, self._observer)
        self._populations = defaultdict[Outline, set[int]](set)
        """Those of the listed steps, by outline. Both are cheaper to compare than a digest."""
        # A large pattern's steps are quadtrees. One is given a digest only when its outline comes up again.
        self._latest = pattern
        self._by_outline: dict[Outline, list[Pattern]] = {}

    def _price(self, population: int) -> int:
        """Return the work of one listed step."""
        return (population // 2 if self._observer.sweep else 2 * population) + _CELLS_IN_A_DIGEST

    def leap_for(self, longest: int) -> int:
        """Return the length of giant step that makes a search of so many generations cheapest."""
        population = self.pattern.population
        cheaper = (_CELLS_IN_A_STEP + population) // self._price(population) if self._is_listed else 1
        leap = 1 << (min(math.isqrt(longest * max(cheaper, 1)), longest) - 1).bit_length()
        return max(leap, self._observer.stride)

    def extend(self, count: int) -> None:
        """Take steps until there are at least so many."""
        ages, self._count = range(self._count, count), max(self._count, count)
        if not self._is_listed:
            for age in ages:
                self._latest = work.advanced(self._latest, min(age, 1))
                self._by_outline.setdefault(_outline(self._latest), []).append(self._latest)
            return
        work.foresee(len(ages) * self._price(self.pattern.population))
        for age, cells in zip(ages, self._frames, strict=False):
            work.spend(self._price(len(cells)), 0)
            box, digest = arrays.summary(cells)
            outline = _outline_of(box, (self._observer.parity + age) % self._observer.stride, self.pattern.rule)
            self._ages[outline, digest].append(age)
            self._populations[outline].add(len(cells))

    def age_of(self, pattern: Pattern) -> int | None:
        """Return the latest step that a pattern is a shift of, or None."""
        outline = _outline(pattern)
        if not self._is_listed:
            if (alike := self._by_outline.get(outline)) is None:
                return None
            for step in alike:
                self._ages[outline, self._digest_of(step)].append(step.generation - self.pattern.generation)
            alike.clear()
        elif outline not in self._populations or pattern.population not in self._populations[outline]:
            return None
        ages = reversed(self._ages.get((outline, self._digest_of(pattern)), []))
        return next((age for age in ages if displacement(work.advanced(self.pattern, age), pattern)), None)

    def _digest_of(self, pattern: Pattern) -> int:
        if not self._is_listed:
            work.spend(work.pass_over(pattern), 20)
            return fingerprint(pattern)
        work.spend(2 * pattern.population, 5)
        return arrays.summary(arrays.of_pattern(pattern))[1]


def giant_steps(start: Pattern, targets: list[BabySteps], longest: int) -> Iterator[Pattern]:
    """Yield a pattern at even leaps for about `longest` generations. No return to a target falls between two."""
    leap = min(steps.leap_for(longest) for steps in targets)
    for steps in targets:
        steps.extend(leap)
    yield from work.in_strides(start, leap, math.ceil(longest / leap))


def is_phase_of(pattern: Pattern, other: Pattern, period: int) -> bool:
    """Return whether a pattern of this period is some phase of some symmetric image of another."""
    if period > MAX_MATCHED_PERIOD:
        return False
    steps = BabySteps(other)
    for symmetry in automaton_of(pattern.rule).symmetries:
        image = transformed(pattern, symmetry)
        for later in giant_steps(image, [steps], period):
            # The other may have joined this cycle without being in it.
            if (age := steps.age_of(later)) is not None and displacement(other, work.advanced(later, -age % period)):
                return True
    return False


def first_generation(start: Pattern, holds: Callable[[Pattern], object], high: int) -> int:
    """Return the first generation of something that holds at `high`, and for ever once it holds."""
    if holds(start):
        return 0
    # Going on from the latest at which it doesn't hold makes each try a single jump.
    found = 0
    for jump in (1 << exponent for exponent in reversed(range(high.bit_length()))):
        if found + jump < high and not holds(later := work.advanced(start, jump)):
            found, start = found + jump, later
    return found + 1
