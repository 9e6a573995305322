"""Running many small seeds of an ETPCA or ESPCA in compiled code. A seed is a few pieces, chosen from a list."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.rules.etpca import Etpca, Particle
from quadrat.rules.neighbourhoods import VON_NEUMANN
from quadrat.rules.rule import Automaton
from quadrat.search.particles.native import structs

MAX_SEED_PARTICLES = 255
_BITS = {"a": 4, "b": 2, "c": 1, "f": 4, "e": 2, "d": 1}


@cache
def program() -> Program:
    return Program("quadrat.search.particles.native.program", "the survey")


@dataclass(frozen=True)
class RunLimits:
    """A run ends after `longest` generations, with over `most_particles`, or over `widest` squares across."""

    longest: int
    most_particles: int
    widest: int
    ships_only: bool = False
    """Whether to spare finding out if what returns to its place is `joined`."""


def _local_function(phase: Automaton) -> list[int]:
    """Return the state that each set of particles becomes, where they keep the bits that they left with."""
    if isinstance(phase, Etpca):
        return [*phase.local, *[0] * (structs.CASES - len(phase.local))]
    return [phase.outcome(dict.fromkeys(VON_NEUMANN.ring, moving)) for moving in range(structs.CASES)]


class Runner:
    def __init__(self, automaton: Automaton, pieces: Sequence[Sequence[Particle]], limits: RunLimits) -> None:
        particles = list(itertools.chain.from_iterable(pieces))
        self._largest_piece = max(map(len, pieces))
        # A step can make four particles of each.
        room = 4 * max(limits.most_particles, MAX_SEED_PARTICLES) + 1
        on_squares = automaton.has_square_cells
        world = self._world = structs.Particles(stride=len(automaton.phases), on_squares=on_squares, **vars(limits))
        bits = {letter: 1 << bit for bit, letter in enumerate(automaton.particle_letters)} if on_squares else _BITS
        fill(
            world,
            local=[state for phase in automaton.phases for state in _local_function(phase)],
            piece_starts=np.cumsum([0, *map(len, pieces)]),
            piece_places=[2 * x + structs.ROW * y + (not on_squares and letter in "def") for x, y, letter in particles],
            piece_states=[bits[letter] for _, _, letter in particles],
        )
        allocate(world, places=room, states=room, next_places=room, ancestors=room, labels=room)
        allocate(world, seed_places=room, seed_states=room)
        allocate(world, **dict.fromkeys(("arrivals", "seed_numbers", "stamps", "senders"), structs.PLACES))

    def run(self, seeds: Integers) -> NDArray[Any]:
        """Return a `SeedFate` for each row of numbers of pieces."""
        count, size = seeds.shape
        if size * self._largest_piece > MAX_SEED_PARTICLES:
            raise LimitError(f"a seed may have up to {MAX_SEED_PARTICLES} particles")
        outcomes = np.zeros(count, structs.SeedFate)
        program().call("run_seeds", self._world, np.ascontiguousarray(seeds, np.int64), size, count, outcomes)
        return outcomes
