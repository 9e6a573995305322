"""What the steppers are told of a run, so that each can say whether it applies."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np

from quadrat.hashlife import algebra, measurement
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.universe import Universe
from quadrat.rules.grid import Grid

QUIET_PERIOD = 12
"""What has a period that divides this counts as unchanging."""


class Outline:
    """The measures of one generation's cells. Each takes a pass over the tree, so it is made when first asked for."""

    def __init__(self, make_tree: Callable[[], Quadtree], parity: int) -> None:
        self._make_tree, self.parity = make_tree, parity
        # Python 3.11's cached_property would make all runs wait on one lock.
        self._tree: Quadtree | None = None
        self._counts: dict[str, int] = {}

    @property
    def tree(self) -> Quadtree:
        self._tree = self._tree or self._make_tree()
        return self._tree

    @property
    def area(self) -> int:
        """The number of cells in the bounding box."""
        if "area" not in self._counts:
            with self.tree.universe.holding():
                _, _, width, height = measurement.bounding_box(self.tree) or (0, 0, 0, 0)
            self._counts["area"] = width * height
        return self._counts["area"]

    @property
    def leaves(self) -> int:
        """The number of places that have a leaf which isn't empty."""
        if "leaves" not in self._counts:
            with self.tree.universe.holding():
                self._counts["leaves"] = measurement.leaf_count(layers_of(self.tree))
        return self._counts["leaves"]

    @property
    def changing(self) -> int:
        """The number of places whose leaf is another after QUIET_PERIOD generations on the plane."""
        if "changing" not in self._counts:
            later = jumps.advance(self.tree, QUIET_PERIOD, self.parity)
            with later.universe.holding():
                changes = algebra.combined(self.tree, later, np.bitwise_xor)
                self._counts["changing"] = measurement.leaf_count(layers_of(changes))
        return self._counts["changing"]


@dataclass(frozen=True)
class RunDescription:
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
