"""The seeds of a survey: every set of a few particles near a centre, which may have to be symmetric about it.

Particles in upward triangles never meet those that are then in downward ones, and a sixth of a turn exchanges the
two. So only upward triangles are used, and the only symmetry that an oscillator or ship can have is a third of a turn.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from quadrat.hashlife.construction import Integers
from quadrat.rules.etpca import Particle, turned
from quadrat.search.particles.runner import program
from quadrat.search.subsets import subset_numbered

# In thirds of a square: a corner, the middle of an upward triangle, and that of a downward one.
_CENTRES = _CORNER, _UPWARD, _DOWNWARD = (0, 0), (1, 2), (2, 1)
SYMMETRIES = {"C1": 1, "C3": 3}


@dataclass(frozen=True)
class Family:
    """A family is the seeds about one centre. A piece is a particle with its images, and a seed is a set of pieces."""

    pieces: list[tuple[Particle, ...]]
    keys: Integers
    """For each piece and each rotation about the centre, a random number that stands for its image."""

    def choices(self, size: int, start: int, stop: int) -> Integers:
        """Return the sets of `size` pieces that are numbered `start` to `stop`, but for rotations of others."""
        count, rows = len(self.pieces), np.empty((stop - start, size), np.int64)
        first, turns = np.array(subset_numbered(start, size, count), np.int64), self.keys.shape[1]
        return rows[: program().call("list_choices", first, size, count, stop - start, self.keys, turns, rows)]

    def particles(self, choice: list[int]) -> list[Particle]:
        return [particle for number in choice for particle in self.pieces[number]]


@dataclass(frozen=True)
class Seeds:
    """A survey's seeds are numbered from 0, and those with fewer particles come first."""

    particles: int
    radius: int
    symmetry: str

    @property
    def total(self) -> int:
        return sum(count for _, _, count in self._lots())

    def between(self, start: int, stop: int) -> Iterator[tuple[Family, Integers]]:
        """Yield the seeds to try among those with these numbers, as rows of pieces."""
        for family, size, count in self._lots():
            if max(start, 0) < min(stop, count):
                yield family, family.choices(size, max(start, 0), min(stop, count))
            start, stop = start - count, stop - count

    def _lots(self) -> Iterator[tuple[Family, int, int]]:
        order = SYMMETRIES[self.symmetry]
        centres = _CENTRES if order > 1 else [_CORNER]
        for size, centre in itertools.product(range(1, self.particles // order + 1), centres):
            family = _family(centre, order, self.radius)
            yield family, size, math.comb(len(family.pieces), size)


@cache
def _family(centre: tuple[int, int], order: int, radius: int) -> Family:
    def from_centre(particle: Particle) -> tuple[int, int]:
        """Return where the middle of its triangle is."""
        return 3 * particle[0] + _UPWARD[0] - centre[0], 3 * particle[1] + _UPWARD[1] - centre[1]

    def is_near(particle: Particle) -> bool:
        u, v = from_centre(particle)
        return u * u - u * v + v * v <= (3 * radius) ** 2

    def rotated(particle: Particle, thirds: int) -> Particle:
        (u, v), letter = from_centre(particle), particle[2]
        for _ in range(thirds):
            u, v, letter = -v, u - v, turned(turned((0, 0, letter)))[2]
        return (u + centre[0]) // 3, (v + centre[1]) // 3, letter

    def piece_of(particle: Particle) -> tuple[Particle, ...]:
        return tuple(sorted(rotated(particle, thirds) for thirds in range(order)))

    around = range(-2 * radius, 2 * radius + 1)
    pieces = sorted(set(map(piece_of, filter(is_near, itertools.product(around, around, "abc")))))
    key_of = dict(zip(pieces, np.random.RandomState(0).randint(1 << 48, size=len(pieces)).tolist(), strict=True))
    keys = [[key_of[piece_of(rotated(piece[0], thirds))] for thirds in range(3 // order)] for piece in pieces]
    return Family(pieces, np.array(keys, np.int64))
