"""What salvos are aimed at: how an input lies on the boards, where it can be touched, and its symmetries."""

import itertools
from functools import cache, cached_property

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Cycle
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.synthesis.steps import gliders as flight

MAX_SIZE = 44
"""The most cells across that an input, over all its phases, or a wanted object may be."""


@cache
def _subgroups() -> list[tuple[Symmetry, ...]]:
    """Return the subgroups of the square's symmetries, each without the identity."""
    found = []
    for size in (1, 3, 7):
        for group in itertools.combinations(SQUARE[1:], size):
            images = {(1, 2), *(each(1, 2) for each in group)}
            if all(each(*image) in images for each in group for image in images):
                found.append(group)
    return found


class Target:
    """A target is an input that stays in place, lying as its apgcode decodes. It may be nothing."""

    def __init__(self, cycle: Cycle) -> None:
        self.phases = list(cycle.phases)
        self.trace = np.unique(np.concatenate(self.phases)[:, :2], axis=0)
        self.is_nothing = not len(self.trace)
        box = np.zeros((1, 2), np.int64) if self.is_nothing else self.trace
        self.low, self.high = box.min(axis=0), box.max(axis=0)
        self.size = int((self.high - self.low).max()) + 1
        self._images: dict[int, Integers] = {}
        self._rows: dict[int, Integers] = {}

    def corner(self, side: int) -> Integers:
        """Return where a board's first column and row lie, with the input in its middle."""
        corner: Integers = (self.low + self.high + 1 - side) // 2
        return corner

    def rows(self, side: int) -> Integers:
        """Return the rows of a board of this side for each phase."""
        if side not in self._rows:
            self._rows[side] = rows = np.zeros((len(self.phases), side), np.int64)
            for board, cells in zip(rows, self.phases, strict=True):
                xs, ys = (cells[:, :2] - self.corner(side)).T
                np.bitwise_or.at(board, ys, 1 << xs)
        return self._rows[side]

    @cached_property
    def sites(self) -> Integers:
        """The sites are where a part from the west, turned so many times, first touches: x, y, turns and
        generation 0.
        """
        if self.is_nothing:
            return np.array([(0, 0, turns, 0) for turns in range(4)])
        found = []
        for turns in range(4):
            # A turn is undone by the transpose of its matrix.
            xs, ys = (self.trace @ np.reshape(SQUARE[turns].matrix, (2, 2))).T
            for y in range(ys.min() - 2, ys.max() + 3):
                distances = abs(ys - y)
                x = xs[distances <= max(distances.min(), 1)].min() - 2
                found.append((*SQUARE[turns](x, y), turns, 0))
        return np.array(found)

    def images(self, order: int) -> Integers:
        """Return the `image_table` of each symmetry but the identity, for each group of this order that the
        input has.
        """
        if order not in self._images:
            middles = itertools.product((0, 1), repeat=2) if self.is_nothing else [(self.low + self.high).tolist()]
            groups: dict[bytes, Integers] = {}
            for (x, y), group in itertools.product(middles, _subgroups()):
                # The middle and the shifts are in halves of a cell.
                moves = [(each, x - each(x, y)[0], y - each(x, y)[1]) for each in group]
                if len(group) == order - 1 and all(self._is_kept_by(*move) for move in moves):
                    table = np.array([flight.image_table(each.matrix, dx // 2, dy // 2) for each, dx, dy in moves])
                    groups[table.tobytes()] = table
            self._images[order] = np.array(list(groups.values()), np.int64)
        return self._images[order]

    def _is_kept_by(self, symmetry: Symmetry, dx: int, dy: int) -> bool:
        if dx % 2 or dy % 2:
            return False
        cells = self.phases[0]
        return np.array_equal(arrays.shifted(arrays.transformed(cells, symmetry), dx // 2, dy // 2), cells)
