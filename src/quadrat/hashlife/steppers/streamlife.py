"""Adam P. Goucher's StreamLife, for streams of gliders that pass each other.

Hashlife sees every way in which two opposite streams lie beside each other as a new square, so n gliders cost
n^2 nodes. StreamLife keeps the two directions in two layers. Where `native/lanes.py` proves that they can't touch,
each gets Hashlife's own result. Elsewhere it is two or three times slower than Hashlife.

Both speed up as they learn, so a short trial would say nothing. The choice goes by a sample of Hashlife's nodes.
"""

from contextlib import closing
from functools import partial
from math import inf

import numpy as np

from quadrat.hashlife import algebra
from quadrat.hashlife.compiled import streamlife_program
from quadrat.hashlife.quadtree import Quadtree, plant
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.hashlife import JumpStepper
from quadrat.hashlife.steppers.jump_workers import Lanes
from quadrat.hashlife.steppers.stepper import Offer, Prospect
from quadrat.hashlife.steppers.streams import passing_streams
from quadrat.hashlife.universe import Universe
from quadrat.jit.memory import limited

# The shares of Hashlife's nodes at which StreamLife takes over, and below which it gives up. The second is low since
# a few rounds of Hashlife make many nodes that any run makes only once.
_MANY, _FEW = 0.4, 0.06
_SAMPLED_ROUNDS = 4


def suits(universe: Universe) -> bool:
    """Return whether the proof holds: the rule is on the nine nearest cells, and the same at every time and place."""
    automaton = universe.automaton
    return automaton.radius == 1 and universe.period == 1 and not automaton.checkered


class StreamLife(JumpStepper):
    """StreamLife is exact for any pattern in a rule that `suits` it, and fast for streams along one diagonal."""

    name, _longest_jump = "streamlife", 1 << 40

    def __init__(self, slope: int, may_compile: bool = True) -> None:
        """`slope` is 1 for streams that go south-east and north-west, and -1 for the other diagonal."""
        self._slope, self._program = slope, streamlife_program(may_compile)

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, tuning = description.universe, description.universe.tuning
        # Hashlife keeps up with streams that it has seen before, and then it doesn't stall.
        if not (description.is_long_machine and description.is_stalled and suits(universe)):
            return None
        if description.generations < tuning.least_generations:
            return None
        # A run's first nodes are those of its parts, and not of the ways in which they meet.
        share, slope = passing_streams(universe, universe.nodes.made - description.new_nodes * 3 // 4)
        if share < _MANY:
            return None
        may_compile = description.seconds >= tuning.streamlife_compiling_seconds
        return Offer(partial(StreamLife, slope, may_compile), Prospect.CERTAIN)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        assert suits(tree.universe)
        super().load(tree)
        # The first generations sort the cells into their layers.
        self._layers.append(plant(tree.universe, 0, tree.level, tree.x, tree.y))
        self._lanes = Lanes(tree.universe, self._slope, self._program)
        tuning = tree.universe.tuning
        self._first_jump, self._rounds, self._next_sample = tuning.first_stream_jump, 0, tuning.stream_rounds

    def run(self, generations: int, seconds: float = inf) -> int:
        universe, node = self.universe, self.universe.nodes.record_bytes
        with limited(int(universe.own_limit * node / (node + Lanes.BYTES_FOR_A_NODE))):
            if self._jump is None:
                with universe.holding():
                    universe.expect(0)
            return super().run(generations, seconds)

    def _round(self, generations: int) -> int:
        done = super()._round(generations)
        self._rounds += 1
        if 0 < done < generations and self._rounds >= self._next_sample:
            self._next_sample = 3 * self._rounds
            self.has_given_up = not self._has_streams(generations - done)
        return done

    def _has_streams(self, generations: int) -> bool:
        """Return whether streams would still hold Hashlife up, by letting it start on the rest of the run."""
        nodes, before = self.universe.nodes, self.universe.nodes.made
        with closing(jumps.Jump([self.tree()], generations.bit_length() - 1, 0)) as jump:
            for _ in range(_SAMPLED_ROUNDS):
                if jump.result is None:
                    jump.round()
        return jump.result is None and passing_streams(self.universe, (before + nodes.made) // 2)[0] >= _FEW

    def tree(self) -> Quadtree:
        first, second = self._layers
        with self.universe.working():
            return algebra.combined(first, second, np.bitwise_or)
