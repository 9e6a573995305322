"""A chaotic pattern as a dense rectangle of tiles, with room around it to grow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife import building, measuring
from quadrat.hashlife.crew import Crew, give_way_address, thread_count
from quadrat.hashlife.kernels.kernel import board_kernel_for
from quadrat.hashlife.machine_code import engine
from quadrat.hashlife.memory import Block
from quadrat.hashlife.native import layout
from quadrat.hashlife.native.layout import BOILING, PATCH_REACH, STEPPED, Bytes, Longs, Words
from quadrat.hashlife.quadtree import Quadtree

STRIDE = 2 * PATCH_REACH
"""A board runs a multiple of this many generations."""

_LEAST_MARGIN = 6
# A pattern whose box has more than this many times the area of its leaves is mostly far-flung spaceships.
_MOST_SPARSE = 16
_MOST_BYTES = 1 << 32
# Two buffers, and as much again while cells are moved in or out.
_COPIES = 4
_TILES_FOR_A_THREAD = 64


class Unsuitable(Exception):
    """The pattern is too sparse for a board, or there is too little memory."""


class Board:
    """In a rule that alternates, it must start from an even generation."""

    def __init__(self, tree: Quadtree, may_compile: bool = True) -> None:
        self.universe = universe = tree.universe
        x, y, width, height = measuring.bounding_box(tree) or (tree.x, tree.y, 0, 0)
        room = min(universe.limit - universe.allotted, _MOST_BYTES)
        if _COPIES * universe.planes * width * height // 8 > room or max(width, height) > room:
            raise Unsuitable
        columns, rows, leaves = measuring.placed_leaves(tree, x, y)
        if width * height > _MOST_SPARSE * len(leaves) * universe.side**2:
            raise Unsuitable

        self._kernel = kernel = board_kernel_for(universe.automaton, may_compile)
        side, word = kernel.side, np.dtype(f"<u{(kernel.side + 2 * PATCH_REACH) // 8}")
        # The corner stays on the tree's grid of leaves, so that cells move in and out as whole bytes.
        spare = [(_LEAST_MARGIN * side + size // 8) // universe.side for size in (width, height)]
        self._x = x - (x - tree.x) % universe.side - spare[0] * universe.side
        self._y = y - (y - tree.y) % universe.side - spare[1] * universe.side
        across, down = ((2 * (x - self._x) + width) // side + 1, (2 * (y - self._y) + height) // side + 1)
        words = 2 * down * across * universe.planes * side
        self.size = _COPIES // 2 * words * word.itemsize
        if self.size > room:
            raise Unsuitable

        self._block = Block(words * word.itemsize)
        self._cells = self._block.array(word)[:words].reshape(2, down, across, universe.planes, side)
        self._due = np.zeros((2, down, across), np.uint8)
        self._finished, self._counts = np.zeros(down, np.int32), np.zeros(3, np.int64)
        self._fields = layout.Board(
            kernel=layout.Kernel(kernel.code, kernel.data),
            cells=self._block.pointer(Words),
            due=self._due.ctypes.data_as(Bytes),
            columns=across,
            rows=down,
            side=side,
            width=self._cells[0, 0, 0].nbytes // 4,
            finished=self._finished.ctypes.data_as(Words),
            counts=self._counts.ctypes.data_as(Longs),
            give_way=give_way_address(),
        )
        as_leaves, as_tiles = self._bitmap()
        as_leaves[rows + spare[1], columns + spare[0]] = universe.rows(leaves)
        self._cells.view(np.uint8).reshape(*self._cells.shape, -1)[0, ..., :-1] = as_tiles
        self._cells[0] <<= PATCH_REACH
        row, column = np.nonzero(self._cells[0].any(axis=(2, 3)))
        for dx, dy in ((dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)):
            self._due[0, row + dy, column + dx] = 1

    def _bitmap(self) -> tuple[NDArray[Any], NDArray[np.uint8]]:
        """Two views of one empty bitmap of the board: rows of leaves, and rows of tiles with their lines as bytes."""
        (_, down, across, planes, side), leaf = self._cells.shape, self.universe.side
        rows, columns = -(-down * side // leaf), -(-across * side // leaf)
        bitmap = np.zeros((planes, rows, leaf, columns), self.universe.row_type)
        lines = bitmap.view(np.uint8).reshape(planes, rows * leaf, -1)[:, : down * side, : across * side // 8]
        return bitmap.transpose(1, 3, 0, 2), lines.reshape(planes, down, side, across, -1).transpose(1, 3, 0, 2, 4)

    def tree(self) -> Quadtree:
        as_leaves, as_tiles = self._bitmap()
        as_tiles[:] = (self._cells[0] >> PATCH_REACH).view(np.uint8).reshape(*as_tiles.shape[:-1], -1)[..., :-1]
        rows, columns = np.nonzero(as_leaves.any(axis=(2, 3)))
        self.universe.expect(int(2 * len(rows) * self.universe.leaves.record_bytes))
        return building.from_leaves(self.universe, columns, rows, as_leaves[rows, columns], self._x, self._y)

    @property
    def reach(self) -> int:
        """The generations that can be run before anything could come near the edge."""
        lines = (self._due[0].any(axis=axis) for axis in (0, 1))
        gap = min(int(way.argmax()) if way.any() else len(way) for line in lines for way in (line, line[::-1]))
        return max(gap - 2, 0) * self._kernel.side

    def run(self, generations: int, crew: Crew) -> float:
        """At most `reach` generations. Gives the share of the work that was on boiling tiles."""
        self._finished[:], self._counts[:] = 0, 0
        crew.hire(min(thread_count(), int(self._due[0].sum()) // _TILES_FOR_A_THREAD, len(self._finished) // 4))
        crew.run(lambda _: engine().call("sweep", self._fields, generations // PATCH_REACH, np.empty(32, np.int64)))
        return float(self._counts[BOILING] / max(self._counts[STEPPED], 1))
