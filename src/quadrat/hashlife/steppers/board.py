"""A chaotic pattern as a dense rectangle of tiles, with room around it to grow."""

import itertools
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife import construction, measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.kernels.kernel import Kernel, board_kernel_for, has_sums
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import BOILING, PATCH_REACH, STEPPED, Bytes, Longs, Words
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.stepper import Offer, Prospect, RoundStepper, Unsuitable
from quadrat.hashlife.universe import Rows, Universe
from quadrat.jit.memory import Block
from quadrat.jit.thread_pool import ThreadPool

STRIDE = 2 * PATCH_REACH
"""A board sweeps a multiple of this many generations. It gives up when fewer are left."""

# Empty tiles on each side: enough for 48 generations, and more when it has to grow.
_MARGIN, _GROWTH = 6, 1 / 16
# Beside a board's own copies, the cells are there three times more while they are moved to a tree.
_PASSING_COPIES = 3
_ROWS_FOR_A_THREAD = 3
# Sweeps are made longer until they step so many tiles, for a circuit of one gate.
_EFFORT = 2_000_000
# A pattern whose box has more than so many times the area of its leaves is mostly far-flung spaceships.
_MOST_SPARSE = 16
# A board's kernel is kept, and people run one rule many times. So chaos that has lasted this share of the time that
# compiling takes is reason enough.
_COMPILING_SHARE = 1 / 16


class BitTiles:
    """A dense rectangle of tiles, twice over, and moving cells between it and leaves."""

    def __init__(self, universe: Universe, kernel: Kernel) -> None:
        self._universe, self.kernel, self.side = universe, kernel, kernel.side
        self.bits = self.side + 2 * PATCH_REACH
        self.word = np.dtype(f"<u{self.bits // 8}")
        self.order = np.arange(self.bits).reshape(kernel.vectors, -1).T.ravel()[PATCH_REACH:-PATCH_REACH]
        """Where each of a tile's rows is kept: see `kernels.circuit`."""

    def from_leaves(self, columns: Integers, rows: Integers, leaves: Rows, down: int, across: int) -> NDArray[Any]:
        """Return so many tiles of these leaves. They start at a leaf's corner, so that cells move as whole bytes."""
        as_leaves, as_tiles = self._bitmap(down, across)
        as_leaves[rows, columns] = leaves
        words = np.zeros((down, across, self._universe.planes, self.bits), self.word)
        words.view(np.uint8).reshape(*words.shape, -1)[..., self.order, :-1] = as_tiles
        words <<= PATCH_REACH
        return words

    def to_leaves(self, tiles: NDArray[Any]) -> tuple[Integers, Integers, Rows]:
        """Return the columns, rows and cells of the leaves that aren't empty."""
        as_leaves, as_tiles = self._bitmap(*tiles.shape[:2])
        for lines, words in zip(as_tiles, tiles, strict=True):
            lines[:] = (words.take(self.order, axis=2) >> PATCH_REACH)[..., None].view(np.uint8)[..., :-1]
        rows, columns = np.nonzero(as_leaves.any(axis=(2, 3)))
        return columns, rows, as_leaves[rows, columns]

    def _bitmap(self, down: int, across: int) -> tuple[NDArray[Any], NDArray[np.uint8]]:
        """Return two views of one empty bitmap: rows of leaves, and rows of tiles with their lines as bytes."""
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

    def fields(self) -> structs.RawBoard:
        return structs.RawBoard(
            kernel=structs.RawKernel(self.kernel.code, self.kernel.data),
            cells=self._block.pointer(Words),
            due=self.due.ctypes.data_as(Bytes),
            columns=self.due.shape[2],
            rows=self.due.shape[1],
            side=self.side,
            width=self.cells[0, 0, 0].nbytes // 4,
        )

    def bands(self, thread_pool: ThreadPool, copy: int) -> list[int]:
        """Return the edges of a band of rows for each thread, with about as many tiles due in each."""
        before = np.cumsum(self.due[copy, 1:-1].sum(axis=1, dtype=np.int64))
        due, down = int(before[-1]), len(before)
        useful = min(due // self._universe.tuning.tiles_for_a_thread, down // _ROWS_FOR_A_THREAD)
        threads = thread_pool.hire(min(self._universe.threads, useful))
        cuts = 1 + np.searchsorted(before, due * np.arange(1, threads) // threads, "right")
        return [1, *cuts.tolist(), down + 1]


def check_room(universe: Universe, size: int, copies: int = 2 + _PASSING_COPIES) -> None:
    """Raise Unsuitable unless there is memory for a board with so many bytes in each copy."""
    if copies * size > min(universe.limit - universe.allotted, universe.tuning.most_board_bytes):
        raise Unsuitable


def scratch() -> Integers:
    """Return space for one thread's calls of a kernel. It is long enough to keep off other threads' cache lines."""
    return np.empty(32, np.int64)


def is_boiling(description: RunDescription) -> bool:
    """Return whether Hashlife has just made a jump through chaos, with enough of the run left to repay a board."""
    tuning = description.universe.tuning
    if description.grid or not description.is_chaos or description.is_underway or description.cells.parity:
        return False
    return description.generations > tuning.least_generations and description.seconds_left > tuning.least_seconds


class Board(RoundStepper):
    """The stepper for chaos. It gives up when most of its work is moving spaceships, or when it can't grow."""

    name = "board"

    def __init__(self, universe: Universe, may_compile: bool = True) -> None:
        self.universe, self._kernel = universe, board_kernel_for(universe.automaton, may_compile)
        self._thread_pool = ThreadPool(universe.tuning.contention)
        self._length = 2 * STRIDE
        """The generations in a sweep."""

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, tuning = description.universe, description.universe.tuning
        if has_sums(universe.automaton) or not is_boiling(description):
            return None
        may_compile = description.seconds > _COMPILING_SHARE * tuning.compiling_seconds
        return Offer(partial(Board, universe, may_compile), Prospect.LIKELY, slack=tuning.slack)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        universe = self.universe
        with universe.holding():
            x, y, width, height = measurement.bounding_box(tree) or (tree.x, tree.y, 1, 1)
            check_room(universe, universe.planes * (width + universe.side) * (height + universe.side) // 8)
            columns, rows, references = measurement.placed_leaves(tree, x, y)
            if parity or width * height > _MOST_SPARSE * len(references) * universe.side**2:
                raise Unsuitable
            leaves = universe.rows(references)
        self._tiles = tiles = BitTiles(universe, self._kernel)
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
        self.size = self._tiles.cells.nbytes

    def tree(self) -> Quadtree:
        leaves = self._tiles.to_leaves(self._tiles.cells[0])
        return construction.from_placed_leaves(self.universe, *leaves, self._x, self._y)

    def close(self) -> None:
        self._thread_pool.close()

    def _reach(self) -> int:
        """Return the generations that can be run before any change, at the speed of light, could near the edge."""
        lines = (self._tiles.due[0].any(axis=axis) for axis in (0, 1))
        gap = min(int(way.argmax()) if way.any() else len(way) for line in lines for way in (line, line[::-1]))
        return max(gap - 2, 0) * self._tiles.side

    def _make_room(self) -> int:
        """Grow if need be, and return the generations that can now be run. That is 0 if there is no memory."""
        if reach := self._reach():
            return reach
        due = self._tiles.due
        margin = max(_MARGIN, int(_GROWTH * min(due.shape[1:])))
        try:
            self._lay_out(self._tiles.cells, margin)
        except Unsuitable:
            return 0
        self._tiles.due[:, margin:-margin, margin:-margin] = due
        return self._reach()

    def _round(self, generations: int) -> int:
        tuning = self.universe.tuning
        length = min(self._length, generations // STRIDE * STRIDE, self._make_room())
        if not length:
            self.has_given_up = True
            return 0
        stepped, boiling = self._sweep(length)
        self.has_given_up = boiling < tuning.least_boiling * max(stepped, 1)
        if length == self._length and stepped * self.universe.kernel.gates < _EFFORT:
            self._length *= 2
        return length

    def _sweep(self, generations: int) -> tuple[int, int]:
        """Advance, and return how many tiles were stepped and how many of those were boiling."""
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
        return int(counts[STEPPED]), int(counts[BOILING])
