"""The seeds of a survey: every set of a few particles near a centre, which may have to be symmetric about it.

Particles in upward triangles never meet those that are then in downward ones, and a sixth of a turn exchanges the
two. So only upward triangles are used, and the only symmetry that an oscillator or ship can have is a third of a turn.
On squares every cell is used, and a seed may be kept by a half or a quarter of a turn.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np

from quadrat.hashlife.construction import Integers
from quadrat.rules.etpca import Particle
from quadrat.search.particles.runner import program
from quadrat.search.subsets import subset_numbered

Point = tuple[int, int]


class Lattice(NamedTuple):
    """The geometry of seeds. Points are given in units that make every centre whole."""

    unit: int
    """How many units make the side of a square."""
    middle: Point
    """Where in its square a particle's cell has its middle."""
    letters: str
    """The letters of a cell's particles. The least turn takes each to the next."""
    skew: int
    """1 where the axes are 120 degrees apart, and 0 where they are square."""
    centres: tuple[tuple[str, tuple[Point, ...]], ...]
    """For each symmetry, the points that it can be about."""


TRIANGLES = Lattice(3, (1, 2), "acb", 1, (("C1", ((0, 0),)), ("C3", ((0, 0), (1, 2), (2, 1)))))
"""Its centres are a corner, the middle of an upward triangle, and that of a downward one."""
SQUARES = Lattice(2, (1, 1), "eswn", 0, (("C1", ((1, 1),)), ("C2", ((1, 1), (0, 0), (1, 0))), ("C4", ((1, 1), (0, 0)))))
"""Its centres are the middle of a square, a corner, and the middle of a side."""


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
    lattice: ClassVar[Lattice] = TRIANGLES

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
        order, centres = int(self.symmetry[1]), dict(self.lattice.centres)[self.symmetry]
        for size, centre in itertools.product(range(1, self.particles // order + 1), centres):
            family = _family(self.lattice, centre, order, self.radius)
            yield family, size, math.comb(len(family.pieces), size)


class SquareSeeds(Seeds):
    """These are the seeds of a survey on squares."""

    lattice = SQUARES


@cache
def _family(lattice: Lattice, centre: Point, order: int, radius: int) -> Family:
    unit, middle, letters, skew, _ = lattice
    # So many of the lattice's least turn make one turn of the symmetry.
    least_turns = len(letters) // order

    def from_centre(particle: Particle) -> Point:
        """Return where the middle of its cell is."""
        return unit * particle[0] + middle[0] - centre[0], unit * particle[1] + middle[1] - centre[1]

    def is_near(particle: Particle) -> bool:
        u, v = from_centre(particle)
        return u * u - skew * u * v + v * v <= (unit * radius) ** 2

    def rotated(particle: Particle, turns: int) -> Particle:
        u, v = from_centre(particle)
        for _ in range(turns):
            u, v = -v, u - skew * v
        letter = letters[(letters.index(particle[2]) + turns) % len(letters)]
        return (u + centre[0]) // unit, (v + centre[1]) // unit, letter

    def piece_of(particle: Particle) -> tuple[Particle, ...]:
        return tuple(sorted(rotated(particle, least_turns * image) for image in range(order)))

    around = range(-2 * radius, 2 * radius + 1)
    pieces = sorted(set(map(piece_of, filter(is_near, itertools.product(around, around, letters)))))
    # A quarter turn about the middle of a side doesn't take squares to squares.
    images = 1 if lattice is SQUARES and sum(centre) % 2 else least_turns
    key_of = dict(zip(pieces, np.random.RandomState(0).randint(1 << 48, size=len(pieces)).tolist(), strict=True))
    keys = [[key_of[piece_of(rotated(piece[0], turns))] for turns in range(images)] for piece in pieces]
    return Family(pieces, np.array(keys, np.int64))
