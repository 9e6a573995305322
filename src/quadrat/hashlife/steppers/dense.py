"""A chaotic pattern as a dense rectangle of tiles, with room around it to grow."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import LimitError
from quadrat.hashlife import construction, measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.kernels.kernel import Kernel, board_kernel_for
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import BOILING, PATCH_REACH, STEPPED, Bytes, Longs, Words
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers import hashlife
from quadrat.hashlife.steppers.stepper import Progress
from quadrat.hashlife.universe import Rows, Universe
from quadrat.jit.memory import Block
from quadrat.jit.thread_pool import ThreadPool

STRIDE = 2 * PATCH_REACH
"""A board sweeps a multiple of this many generations. Hashlife runs what is left over, when the tree is asked for."""

# Empty tiles on each side: enough for 48 generations, and more when it has to grow.
_MARGIN, _GROWTH = 6, 1 / 16
# Beside a board's own copies, the cells are there three times more while they are moved to a tree.
_PASSING_COPIES = 3
_ROWS_FOR_A_THREAD = 3
# A pattern whose box has more than so many times the area of its leaves is mostly far-flung spaceships.
_MOST_SPARSE = 16


class Unsuitable(LimitError):
    """The pattern is too sparse for a board or at an odd generation, or there is too little memory."""


class BitTiles:
    """A dense rectangle of tiles, twice over, and moving cells between it and leaves."""

    def __init__(self, universe: Universe, kernel: Kernel) -> None:
        self._universe, self.kernel, self.side = universe, kernel, kernel.side
        self.bits = self.side + 2 * PATCH_REACH
        self.word = np.dtype(f"<u{self.bits // 8}")
        self.order = np.arange(self.bits).reshape(kernel.vectors, -1).T.ravel()[PATCH_REACH:-PATCH_REACH]
        """Where each of a tile's rows is kept: see `kernels.circuit`."""

    def from_leaves(self, columns: Integers, rows: Integers, leaves: Rows, down: int, across: int) -> NDArray[Any]:
        """So many tiles, whose corner is that of a leaf, so that cells move in and out as whole bytes."""
        as_leaves, as_tiles = self._bitmap(down, across)
        as_leaves[rows, columns] = leaves
        words = np.zeros((down, across, self._universe.planes, self.bits), self.word)
        words.view(np.uint8).reshape(*words.shape, -1)[..., self.order, :-1] = as_tiles
        words <<= PATCH_REACH
        return words

    def to_leaves(self, tiles: NDArray[Any]) -> tuple[Integers, Integers, Rows]:
        """The columns, rows and cells of those that aren't empty."""
        as_leaves, as_tiles = self._bitmap(*tiles.shape[:2])
        for lines, words in zip(as_tiles, tiles, strict=True):
            lines[:] = (words.take(self.order, axis=2) >> PATCH_REACH)[..., None].view(np.uint8)[..., :-1]
        rows, columns = np.nonzero(as_leaves.any(axis=(2, 3)))
        return columns, rows, as_leaves[rows, columns]

    def _bitmap(self, down: int, across: int) -> tuple[NDArray[Any], NDArray[np.uint8]]:
        """Two views of one empty bitmap: rows of leaves, and rows of tiles with their lines as bytes."""
        planes, leaf, side = self._universe.planes, self._universe.side, self.side
        rows, columns = -(-down * side // leaf), -(-across * side // leaf)
        bitmap = np.zeros((planes, rows, leaf, columns), self._universe.row_type)
        lines = bitmap.view(np.uint8).reshape(planes, rows * leaf, -1)[:, : down * side, : across * side // 8]
        return bitmap.transpose(1, 3, 0, 2), lines.reshape(planes, down, side, across, -1).transpose(1, 3, 0, 2, 4)

    def lay_out(self, cells: NDArray[Any], margin: int) -> None:
        """Put one copy of the cells or both in new memory, with a margin. No tile is due."""
        copies, down, across, planes, bits = cells.shape
        shape = (2, down + 2 * margin, across + 2 * margin, planes, bits)
        words = int(np.prod(shape))
        check_room(self._universe, words // 2 * self.word.itemsize)
        block = Block(words * self.word.itemsize)
        self.cells = block.array(self.word)[:words].reshape(shape)
        self.cells[:copies, margin:-margin, margin:-margin] = cells
        self._block, self.due = block, np.zeros(shape[:3], np.uint8)

    def fields(self) -> structs.Board:
        return structs.Board(
            kernel=structs.Kernel(self.kernel.code, self.kernel.data),
            cells=self._block.pointer(Words),
            due=self.due.ctypes.data_as(Bytes),
            columns=self.due.shape[2],
            rows=self.due.shape[1],
            side=self.side,
            width=self.cells[0, 0, 0].nbytes // 4,
        )

    def bands(self, thread_pool: ThreadPool, copy: int) -> list[int]:
        """The edges of a band of rows for each thread, with about as many tiles due in each."""
        before = np.cumsum(self.due[copy, 1:-1].sum(axis=1, dtype=np.int64))
        due, down = int(before[-1]), len(before)
        useful = min(due // self._universe.tuning.tiles_for_a_thread, down // _ROWS_FOR_A_THREAD)
        threads = thread_pool.hire(min(self._universe.threads, useful))
        cuts = 1 + np.searchsorted(before, due * np.arange(1, threads) // threads, "right")
        return [1, *cuts.tolist(), down + 1]


def check_room(universe: Universe, size: int) -> None:
    """For a board with so many bytes in each copy."""
    if (2 + _PASSING_COPIES) * size > min(universe.limit - universe.allotted, universe.tuning.most_board_bytes):
        raise Unsuitable


def scratch() -> Integers:
    """For one thread's calls of a kernel. It is longer than it need be, to keep it off other threads' cache lines."""
    return np.empty(32, np.int64)


class Board:
    """A `Stepper` for chaos, whose `load` and `run` may raise Unsuitable. The caller closes the thread_pool."""

    def __init__(self, thread_pool: ThreadPool, may_compile: bool = True) -> None:
        self._thread_pool, self._may_compile = thread_pool, may_compile
        self.boiling = 0.0
        """The share of the last sweep's work that was on boiling tiles."""

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        self.universe = universe = tree.universe
        self._left_over = 0
        with universe.holding():
            x, y, width, height = measurement.bounding_box(tree) or (tree.x, tree.y, 1, 1)
            check_room(universe, universe.planes * (width + universe.side) * (height + universe.side) // 8)
            columns, rows, references = measurement.placed_leaves(tree, x, y)
            if parity or width * height > _MOST_SPARSE * len(references) * universe.side**2:
                raise Unsuitable
            leaves = universe.rows(references)
        self._tiles = tiles = BitTiles(universe, board_kernel_for(universe.automaton, self._may_compile))
        self._x, self._y = x - (x - tree.x) % universe.side, y - (y - tree.y) % universe.side
        down, across = (y + height - self._y) // tiles.side + 1, (x + width - self._x) // tiles.side + 1
        words = tiles.from_leaves(columns, rows, leaves, down, across)
        self._lay_out(words[None], _MARGIN)
        row, column = np.nonzero(words.any(axis=(2, 3)))
        for dx, dy in itertools.product((-1, 0, 1), repeat=2):
            tiles.due[0, _MARGIN + row + dy, _MARGIN + column + dx] = 1

    def _lay_out(self, cells: NDArray[Any], margin: int) -> None:
        self._tiles.lay_out(cells, margin)
        self._x, self._y = self._x - margin * self._tiles.side, self._y - margin * self._tiles.side

    @property
    def size(self) -> int:
        return self._tiles.cells.nbytes

    def tree(self) -> Quadtree:
        leaves = self._tiles.to_leaves(self._tiles.cells[0])
        tree = construction.from_placed_leaves(self.universe, *leaves, self._x, self._y)
        return hashlife.advance(tree, self._left_over, 0) if self._left_over else tree

    def _reach(self) -> int:
        """The generations that can be run before any change, at the speed of light, could come near the edge."""
        lines = (self._tiles.due[0].any(axis=axis) for axis in (0, 1))
        gap = min(int(way.argmax()) if way.any() else len(way) for line in lines for way in (line, line[::-1]))
        return max(gap - 2, 0) * self._tiles.side

    def make_room(self) -> int:
        """Grow if need be, and give the generations that can now be run. It is unharmed if it is Unsuitable."""
        if reach := self._reach():
            return reach
        due = self._tiles.due
        margin = max(_MARGIN, int(_GROWTH * min(due.shape[1:])))
        self._lay_out(self._tiles.cells, margin)
        self._tiles.due[:, margin:-margin, margin:-margin] = due
        return self._reach()

    def run(self, generations: int, progress: Progress | None = None) -> None:
        self._left_over += generations
        while self._left_over >= STRIDE:
            length = min(self.make_room(), self._left_over // STRIDE * STRIDE)
            self._sweep(length)
            self._left_over -= length
            if progress:
                progress(1 - min(self._left_over / generations, 1))

    def _sweep(self, generations: int) -> None:
        fields, steps = self._tiles.fields(), generations // PATCH_REACH
        finished, counts, abandoned = np.zeros(fields.rows, np.int32), np.zeros(2, np.int64), np.zeros(1, np.int32)
        finished[[0, -1]] = steps
        fields.finished, fields.abandoned = finished.ctypes.data_as(Words), abandoned.ctypes.data_as(Words)
        fields.counts = counts.ctypes.data_as(Longs)
        edges = self._tiles.bands(self._thread_pool, 0)

        def sweep_band(band: int) -> int:
            return program().call("sweep", fields, edges[band], edges[band + 1], steps, scratch())

        try:
            self._thread_pool.run(sweep_band, len(edges) - 1)
        finally:
            abandoned[0] = 1
        self.boiling = float(counts[BOILING] / max(counts[STEPPED], 1))
