"""Skipping the cycles of a pattern that has come to repeat itself, as all on a finite grid must.

The analysis must find the least period, so it compares every generation. Any multiple of the period will do here, so
only one earlier generation is kept.
"""

from typing import NamedTuple

from quadrat.hashlife import algebra, measurement
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.stepper import RoundStepper


class Snapshot(NamedTuple):
    shape: object
    """Equal shapes evolve alike, wherever they are."""
    x: int = 0
    y: int = 0


class TreeShape:
    """A tree's cells, which are equal to another's if a shift makes them the same."""

    def __init__(self, tree: Quadtree) -> None:
        self.tree = tree
        with tree.universe.working():
            self.x, self.y, *self.size = measurement.bounding_box(tree) or (0, 0, 0, 0)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TreeShape) or self.size != other.size:
            return False
        tree, moved = self.tree, algebra.shifted(other.tree, self.x - other.x, self.y - other.y)
        with tree.universe.working():
            return algebra.window(moved, tree.x, tree.y, tree.level).root == tree.root


class CycleFinder:
    """Brent's method: it compares each snapshot with one landmark, which it moves on at doubling distances."""

    def __init__(self) -> None:
        self._landmark, self._landmark_generation = Snapshot(None), 0

    def skip(self, snapshot: Snapshot, generation: int, left: int) -> tuple[int, int, int]:
        """Return how many of the generations that are left are whole cycles, and the dx and dy that those make.

        `generation` counts those that have been stepped since the finder was made, and not those that were skipped.
        """
        landmark, period = self._landmark, generation - self._landmark_generation
        if snapshot.shape == landmark.shape:
            laps = left // period
            dx, dy = laps * (snapshot.x - landmark.x), laps * (snapshot.y - landmark.y)
            self._landmark = Snapshot(None)
            return laps * period, dx, dy
        if landmark.shape is None or period >= self._landmark_generation:
            self._landmark, self._landmark_generation = snapshot, generation
        return 0, 0, 0


class CycleSkippingStepper(RoundStepper):
    """A base for the steppers that remember nothing, and so would otherwise step every cycle."""

    _stride: int
    """The generations between looks for a repetition. It is even, for the sake of rules that alternate."""

    def _forget_cycles(self) -> None:
        """Start looking afresh. This must be called whenever the cells change other than by `run`."""
        self._elapsed, self._cycles = 0, CycleFinder()

    def _round(self, generations: int) -> int:
        until_look = self._stride - self._elapsed % self._stride
        done = self._step(min(generations, until_look))
        self._elapsed += done
        if done < until_look or generations - done < self._stride:
            return done
        skipped, dx, dy = self._cycles.skip(self._snapshot(), self._elapsed, generations - done)
        if dx or dy:
            self._shift(dx, dy)
        return done + skipped

    def _step(self, generations: int) -> int:
        """Step for a few hundredths of a second at most, and return the generations gained."""
        raise NotImplementedError

    def _snapshot(self) -> Snapshot:
        raise NotImplementedError

    def _shift(self, dx: int, dy: int) -> None:
        """Move the cells. Only a stepper whose snapshots have a place needs this."""
        raise NotImplementedError
