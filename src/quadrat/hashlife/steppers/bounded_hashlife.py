"""Hashlife on a bounded grid, for a regular pattern on a large one.

A pattern evolves as on the plane until it reaches an edge. On a torus it goes on doing so, if copies of what lies
across each edge are laid around it, as deep as light travels in the time. So a *leap* is: copy, jump, and crop.
"""

from functools import partial

from quadrat.hashlife import algebra, measurement
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.steppers import byte_board, jumps
from quadrat.hashlife.steppers.cycles import CycleFinder, Snapshot, TreeShape
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.hashlife import JumpStepper
from quadrat.hashlife.steppers.stepper import Offer, Prospect
from quadrat.rules.grid import Grid

_FIRST_LEAP = 16
# Hashlife has nothing to remember where there are more different leaves than this, and most are different.
_VARIED_LEAVES = 500
# Longer leaps are faster, so the first may be so many times slower than the leader.
_SLACK = 2


class BoundedHashlife(JumpStepper):
    """The stepper that leaps, each time twice as far as the last. It gives up at an edge that it can't leap over."""

    name = "bounded hashlife"

    def __init__(self, grid: Grid, first_leap: int = _FIRST_LEAP) -> None:
        self._grid, self._length = grid, first_leap

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, grid, tuning = description.universe, description.grid, description.universe.tuning
        if grid is None or byte_board.suits(universe, grid):
            return None
        if not description.speed:
            # No other stepper could start. A regular pattern may fit as a tree and not as tiles.
            return Offer(partial(BoundedHashlife, grid), Prospect.POSSIBLE)
        # The first leap must be long enough to repay the copying and cropping.
        seconds = max(tuning.leap_seconds, tuning.trial_share * description.seconds)
        length = 1 << int(seconds * description.speed).bit_length()
        is_roomy = _shorter_side(grid) // universe.automaton.radius >= tuning.leap_seconds * description.speed
        if description.seconds < tuning.least_seconds or length > description.generations or not is_roomy:
            return None
        tree = description.cells.tree
        with universe.holding():
            different = len(layers_of(tree).leaves)
        if different > max(_VARIED_LEAVES, description.cells.leaves // 2):
            return None
        return Offer(
            partial(BoundedHashlife, grid, length), Prospect.LIKELY, _SLACK * length / description.speed, _SLACK
        )

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        super().load(tree, parity)
        self._tree, self._landed_parity, self._cycles, self._elapsed = tree, parity, CycleFinder(), 0
        self._leap = self._leapt = 0
        """The length of the leap in hand, and how much of it has been jumped."""

    def _round(self, generations: int) -> int:
        if not 0 < self._leap <= generations and not self._take_off(generations):
            return 0
        self._leapt += super()._round(self._leap - self._leapt)
        self.underway += self._leapt
        return self._land(generations) if self._leapt == self._leap else 0

    def _take_off(self, generations: int) -> bool:
        """Begin a leap, or else give up and return False."""
        self.close()
        grid, automaton, tree = self._grid, self.universe.automaton, self._tree
        self._leapt, self._parity = 0, self._landed_parity
        # Copies of triangles evolve as their originals do only if they are an even number of cells away.
        wraps = grid.kind == "T" and not (automaton.checkered and (grid.width % 2 or grid.height % 2))
        with self.universe.working():
            box = measurement.bounding_box(tree)
            room = _shorter_side(grid) if wraps or box is None else measurement.gap_to_edge(box, grid)
            self._leap = min(self._length, generations, room // automaton.radius)
            if self._leap and wraps:
                for seam in grid.seams(self._leap * automaton.radius):
                    copy = algebra.cropped(self._tree, _box(seam.left, seam.top, seam.right, seam.bottom))
                    if copy.root:
                        copy = algebra.shifted(copy, seam.x_offset, seam.y_offset)
                        tree = algebra.combined(tree, copy, algebra.overlay)
        self._layers, self.has_given_up = [jumps.aligned(tree, grid.corner_parity)], not self._leap
        return not self.has_given_up

    def _land(self, generations: int) -> int:
        """End a leap, and return its length together with any cycles that can be skipped."""
        with self.universe.working():
            self._tree = algebra.cropped(self._layers[0], _box(*self._grid.bounds))
        done, self._length, self._elapsed = self._leap, 2 * self._leap, self._elapsed + self._leap
        self._leap, self.underway, self._landed_parity = 0, 0, self._parity
        shape = TreeShape(self._tree)
        snapshot = Snapshot((shape.x, shape.y, self._parity, shape))
        return done + self._cycles.skip(snapshot, self._elapsed, generations - done)[0]

    def tree(self) -> Quadtree:
        return self._tree


def _shorter_side(grid: Grid) -> int:
    return min(side for side in (grid.width, grid.height) if side)


def _box(left: int, top: int, right: int, bottom: int) -> measurement.Box:
    return left, top, right - left + 1, bottom - top + 1
