"""Gosper's Hashlife, for regular patterns on the plane.

The longest jumps are the fastest, but another stepper can take over only between two jumps. So where that is to be
expected, as in chaos, it starts with a short jump and makes each as long as all before it.
"""

from functools import partial

from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.jump_workers import Lanes
from quadrat.hashlife.steppers.stepper import Offer, Prospect, RoundStepper

# A shorter trial than this would hardly get past the first jump.
_STARTING_SECONDS = 0.015
_LONGEST_JUMP = 1 << 24


class JumpStepper(RoundStepper):
    """A base for the steppers whose form of a pattern is the quadtree."""

    remembers = True
    _lanes: Lanes | None = None
    _jump: jumps.Jump | None = None
    _first_jump = _longest_jump = 0
    """Its jumps double from the first length for as long as they are shorter than the second."""

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        self.universe = tree.universe
        self._layers, self._parity = [jumps.aligned(tree)], parity
        self._streak = 0
        """The generations that it has jumped since it began to double its jumps."""

    def _is_between_jumps(self) -> bool:
        return not self.underway

    def _round(self, generations: int) -> int:
        """Work on the jump in hand or the next one, and return its length if it has ended."""
        generations = min(generations, self.jump_limit or generations)
        if self._jump is None or 1 << self._jump.exponent > generations:
            self.close()
            # A doubling jump starts at a multiple of its length, where results recur most.
            length = max(self._streak, self._first_jump)
            is_doubling = length < min(generations, self._longest_jump)
            exponent = jumps.next_exponent(length if is_doubling else generations, self._parity)
            self._jump = jumps.Jump(self._layers, exponent, self._parity, self._lanes)
        jump = self._jump
        if jump.result is None:
            jump.round()
        if jump.result is None:
            self.underway = jump.generations_done()
            return 0
        self.close()
        length = 1 << jump.exponent
        self._layers, self._parity = jump.result, (self._parity + length) % self.universe.period
        self._streak += length & ~1
        return length

    def tree(self) -> Quadtree:
        with self.universe.holding():
            return self._layers[0].trimmed()

    def close(self) -> None:
        if self._jump:
            self._jump.close()
        self._jump, self.underway = None, 0


class Hashlife(JumpStepper):
    """The stepper that starts every run on the plane, unless the rule's range is too large for it."""

    name = "hashlife"
    _first_jump = 16

    def __init__(self, doubles: bool = False) -> None:
        """Make a stepper that starts with short jumps if it `doubles`, and otherwise turns to those only in chaos."""
        self._longest_jump = _LONGEST_JUMP if doubles else 0

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        if description.grid or not description.universe.kernel.steps_leaves:
            return None
        # In the middle of a run, only short jumps show its speed soon enough.
        return Offer(partial(Hashlife, doubles=description.seconds > 0), Prospect.POSSIBLE, _STARTING_SECONDS)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        super().load(tree, parity)
        self._novelty, self._collections = self.universe.novelty(), self.universe.collections

    def _round(self, generations: int) -> int:
        done = super()._round(generations)
        if done or self._longest_jump or generations < self.universe.tuning.least_generations:
            return done
        # Starting the jump again is quick only while all the results so far are remembered.
        if self._novelty.is_chaos and self.universe.collections == self._collections:
            self.close()
            self._longest_jump, self._streak = _LONGEST_JUMP, 0
        return 0
