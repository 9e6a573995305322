"""Where a run starts, and what it leads to."""

from typing import NamedTuple

import numpy as np
import xxhash

import quadrat
from quadrat.hashlife import measurement
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.quadtree import Layers, Quadtree, layers_of
from quadrat.rules.grid import Grid

# This changes with the layout of the files, or the meaning of anything in them.
_FORMAT = 1
# Populations go into file names, so larger ones count as this.
_MOST_POPULATION = 10**18


class Outcome(NamedTuple):
    """What an origin has become after some generations."""

    tree: Quadtree
    generations: int
    envelope: Box
    """A box that holds every live cell of those generations, the first and the last too. It is void on a grid."""
    seconds: float
    """The time that stepping there took, in all the processes that had a part in it."""


class Summary(NamedTuple):
    """What a pattern is looked up by. It may be shared by different patterns, so it proves nothing."""

    population: int
    fingerprint: str


class Origin:
    """A tree that isn't empty, with all else that its future depends on: its grid, and its generation's parity."""

    def __init__(self, tree: Quadtree, grid: Grid | None, parity: int) -> None:
        self.tree, self.grid, self.parity, self.universe = tree, grid, parity, tree.universe
        self.radius = tree.universe.automaton.radius
        # A release may correct how a rule runs, so it trusts no other release's results.
        terms = _FORMAT, quadrat.__version__, tree.universe.automaton.digest, str(grid), parity
        self.key = xxhash.xxh3_128_hexdigest(repr(terms).encode())
        """Origins that have one key and the same cells have the same future."""
        # Each measure takes a pass over the tree, so it is made when first asked for.
        self._box: Box | None = None
        self._layers: Layers | None = None
        self._summary: Summary | None = None

    def later(self, outcome: Outcome) -> "Origin":
        return Origin(outcome.tree, self.grid, (self.parity + outcome.generations) % self.universe.period)

    def can_move(self, dx: int, dy: int) -> bool:
        """Return whether a pattern that is moved so far has the same future, moved as far."""
        if self.grid:
            return dx == dy == 0
        automaton = self.universe.automaton
        return not (automaton.checkered or automaton.has_blocks) or dx % 2 == dy % 2 == 0

    @property
    def box(self) -> Box:
        if self._box is None:
            with self.universe.holding():
                self._box = measurement.bounding_box(self.tree)
        assert self._box
        return self._box

    @property
    def layers(self) -> Layers:
        if self._layers is None:
            with self.universe.holding():
                self._layers = layers_of(self.tree)
        return self._layers

    @property
    def summary(self) -> Summary:
        if self._summary is None:
            population = min(measurement.population(self.layers), _MOST_POPULATION)
            self._summary = Summary(population, _fingerprint(self.layers))
        return self._summary


def _fingerprint(layers: Layers) -> str:
    """Return a hash of a tree that doesn't depend on how its nodes are numbered. Equal trees must be aligned alike."""
    words = layers.leaves.reshape(len(layers.leaves), -1).view(np.uint64)
    factors = np.cumprod(np.full(words.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    # A product carries differences only upwards, so each word's high half is folded into its low one first.
    hashes = (words ^ words >> 32) @ factors
    for quarters in layers.nodes:
        hashes = (hashes ^ hashes >> 32).take(quarters) @ factors[:4]
    return f"{hashes[layers.root]:016x}"
