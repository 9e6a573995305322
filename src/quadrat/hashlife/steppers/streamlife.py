"""Adam P. Goucher's StreamLife, for streams of gliders that pass each other.

Hashlife sees every way in which two opposite streams lie beside each other as a new square, so n gliders cost
n^2 nodes. StreamLife keeps the two directions in two layers. Where `native/lanes.py` proves that they can't touch,
each gets Hashlife's own result.
"""

import numpy as np

from quadrat.hashlife import algebra
from quadrat.hashlife.compiled import streamlife_program
from quadrat.hashlife.quadtree import Quadtree, plant
from quadrat.hashlife.steppers import hashlife
from quadrat.hashlife.steppers.hashlife_threads import Lanes
from quadrat.hashlife.steppers.stepper import Progress
from quadrat.hashlife.universe import Universe
from quadrat.jit.memory import limited


def suits(universe: Universe) -> bool:
    """Whether the proof holds: the rule is on the nine nearest cells, and the same at every time and place."""
    automaton = universe.automaton
    return automaton.radius == 1 and universe.period == 1 and not automaton.checkered


class StreamLife:
    """A `Stepper` for a rule that `suits` it. It is exact for any pattern, and fast for streams of this slope."""

    def __init__(self, slope: int, may_compile: bool = True) -> None:
        """`slope` is 1 for streams that go south-east and north-west, and -1 for the other diagonal."""
        self._slope, self._program = slope, streamlife_program(may_compile)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        assert suits(tree.universe)
        # The first generations sort the cells into their layers.
        self._layers = [tree, plant(tree.universe, 0, tree.level, tree.x, tree.y)]
        self._lanes = Lanes(tree.universe, self._slope, self._program)

    def run(self, generations: int, progress: Progress | None = None) -> None:
        universe = self._layers[0].universe
        node = universe.nodes.record_bytes
        with limited(int(universe.limit * node / (node + Lanes.BYTES_FOR_A_NODE))):
            with universe.holding():
                universe.expect(0)
            self._layers = hashlife.advance_layers(self._layers, generations, 0, progress, self._lanes)

    def tree(self) -> Quadtree:
        first, second = self._layers
        with first.universe.working():
            return algebra.combined(first, second, np.bitwise_or)
