"""Cutting a long jump into pieces, each of which ends at a whole generation.

Those are points that can be kept, and light travels less far between two of them, so the envelope is tighter.
Hashlife works through a long jump in such pieces anyway. So they cost little, if none is short beside the pattern's
size or quick beside the cost of starting it.
"""

from quadrat.hashlife import measurement
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.memo import costs
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.scheduler import Leg
from quadrat.hashlife.steppers.stepper import Stepper
from quadrat.hashlife.universe import Universe

# A piece is at least the pattern's side over this. Each shorter one would pass through many of its nodes again.
_PIECES_IN_A_SIDE = 16
# A jump is cut only if the rest of the run makes at least so many pieces. It makes at most the second number, since
# each doubling of their length takes a jump.
_FEWEST, _MOST = 8, 1 << 20
# Pieces are doubled if they take less than so many times as long as measuring the pattern after each. One
# that takes the second number of times its least is halved.
_PATIENCE, _SLOW = 60, 100
# A pattern is measured in squares that are so many levels below its root.
_DEPTH = 7


class Pieces:
    """The pieces of a run of so many generations, whose pattern starts in this box."""

    def __init__(self, universe: Universe, box: Box, generations: int) -> None:
        self._universe, self._box, self._goal, self._clock = universe, box, generations, universe.tuning.clock
        self._stepper: Stepper | None = None
        self._credit = 0.0
        """How much longer the pieces have taken than they had to. A machine's pace varies, so this evens it out."""
        self._start_jump(0)

    def _start_jump(self, generation: int) -> None:
        self._reached, self._began, self._collections = generation, self._clock(), self._universe.collections

    def follow(self, leg: Leg) -> Box | None:
        """Set the length of the stepper's pieces. After a piece or a slow jump, return a box that holds the pattern."""
        stepper, seconds, box = leg.stepper, self._clock() - self._began, None
        if stepper.territory or not stepper.remembers or leg.reached == self._goal:
            return None
        if stepper is not self._stepper:
            self._stepper = stepper
        elif leg.reached < self._reached + max(stepper.jump_limit, 1):
            if seconds >= costs.CUTTING_SECONDS and not stepper.jump_limit:
                self._cut(leg)
            return None
        elif stepper.jump_limit or seconds >= costs.CUTTING_SECONDS:
            began = self._clock()
            box = self._box = _rough_box(leg.cells.tree)
            if stepper.jump_limit:
                self._adjust(leg, seconds, least=max(costs.PIECE_SECONDS, _PATIENCE * (self._clock() - began)))
        self._start_jump(leg.reached)
        return box

    def _cut(self, leg: Leg) -> None:
        """Start the jump in hand again in pieces, if that changes nothing else and there would be enough to matter."""
        # Only a stepper's first jump is cut, after any single step to an even generation. The scheduler counts both
        # that and a jump in pieces as stalled, so it makes the same choices as it would have.
        is_first = leg.reached - leg.start <= 1
        # Starting again is quick only while all the results so far are remembered.
        is_remembered = self._universe.collections == self._collections
        left = self._goal - leg.reached
        length = max(leg.stepper.underway // 4, self._least_length(), left // _MOST, 2)
        if is_first and is_remembered and _FEWEST * length <= left:
            leg.stepper.jump_limit = 1 << length.bit_length() - 1

    def _adjust(self, leg: Leg, seconds: float, least: float) -> None:
        """Set the next piece's length, after one that took so many seconds and should have taken at least `least`."""
        length = leg.stepper.jump_limit
        self._credit += seconds - least
        if self._credit < 0 or 2 * length <= self._least_length():
            # Results recur most when each jump starts at a multiple of its length.
            if (leg.reached - leg.start) % (2 * length) < length:
                leg.stepper.jump_limit, self._credit = 2 * length, max(self._credit, 0)
        elif seconds > _SLOW * least and length // 2 > self._least_length():
            leg.stepper.jump_limit = max(length // 2, 2)

    def _least_length(self) -> int:
        return max(self._box[2:]) // (_PIECES_IN_A_SIDE * self._universe.automaton.radius)


def _rough_box(tree: Quadtree) -> Box:
    """Return a box that holds a tree's cells, in much less time than the smallest one takes."""
    level = max(tree.level - _DEPTH, tree.universe.leaf_level)
    with tree.universe.holding():
        columns, rows, _ = measurement.placed_leaves(tree, tree.x, tree.y, level)
    if not len(columns):
        return tree.x, tree.y, 1, 1
    left, top, right, bottom = int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1
    return tree.x + (left << level), tree.y + (top << level), right - left << level, bottom - top << level
