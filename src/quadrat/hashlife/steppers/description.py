"""What the steppers are told of a run, so that each can say whether it applies."""

from collections.abc import Callable
from math import inf, prod
from typing import NamedTuple

import numpy as np

from quadrat.hashlife import algebra, measurement
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.universe import Universe
from quadrat.rules.grid import Grid

QUIET_PERIOD = 12
"""What has a period that divides this counts as unchanging."""
# A machine is worth another stepper if it has so many times `Tuning.machine_seconds` left.
_LEFT_FOR_A_START = 4


class Outline:
    """The measures of one generation's cells. Each takes a pass over the tree, so it is made when first asked for."""

    def __init__(self, make_tree: Callable[[], Quadtree], parity: int) -> None:
        self._make_tree, self.parity = make_tree, parity
        self._tree: Quadtree | None = None
        # Python 3.11's cached_property would make all runs wait on one lock, and a fork could leave that held.
        self._area = self._leaves = self._changing = -1

    @property
    def tree(self) -> Quadtree:
        self._tree = self._tree or self._make_tree()
        return self._tree

    @property
    def area(self) -> int:
        """The number of cells in the bounding box."""
        if self._area < 0:
            with self.tree.universe.holding():
                self._area = prod((measurement.bounding_box(self.tree) or (0, 0, 0, 0))[2:])
        return self._area

    @property
    def leaves(self) -> int:
        """The number of places that have a leaf which isn't empty."""
        if self._leaves < 0:
            with self.tree.universe.holding():
                self._leaves = measurement.leaf_count(layers_of(self.tree))
        return self._leaves

    @property
    def changing(self) -> int:
        """The number of places whose leaf is another after QUIET_PERIOD generations on the plane."""
        if self._changing < 0:
            later = jumps.advance(self.tree, QUIET_PERIOD, self.parity)
            with later.universe.holding():
                self._changing = measurement.leaf_count(layers_of(algebra.combined(self.tree, later, np.bitwise_xor)))
        return self._changing


class RunDescription(NamedTuple):
    """A run as it stands. The *leader* is the stepper that is running it, if one is."""

    universe: Universe
    grid: Grid | None
    cells: Outline
    """The pattern at the last whole generation that was reached, which is where another stepper would start."""
    generations: int
    """How many are left from there."""
    seconds: float = 0.0
    """How long the run has lasted."""
    speed: float = 0.0
    """The leader's generations in a second. It is 0 if there is no leader."""
    seconds_left: float = inf
    """How long the leader would take to finish at that speed."""
    is_underway: bool = False
    """Whether the leader is in the middle of a jump, whose work would be lost."""
    is_stalled: bool = False
    """Whether that jump is its first, or has taken several times as long as the last."""
    new_nodes: int = 0
    """How many nodes the leader has made. It is 0 unless that is a stepper which `remembers`."""
    is_chaos: bool = False
    """Whether its latest nodes brought so many new leaves that remembering them is wasted."""

    @property
    def is_machine(self) -> bool:
        """Whether the leader is busy on the plane with new arrangements of leaves that it has seen before."""
        return self.grid is None and self.new_nodes > 0 and not self.is_chaos and not self.cells.parity

    @property
    def is_long_machine(self) -> bool:
        """Whether such a run has lasted, and has enough left, to repay a look at its cells and a fresh start."""
        tuning = self.universe.tuning
        return self.is_machine and tuning.machine_seconds <= min(self.seconds, self.seconds_left / _LEFT_FOR_A_START)
