"""A board that covers a whole bounded grid, for a pattern that fills much of it.

Its tiles start at the grid's top-left corner, so the last of them reach beyond the grid. What they make there is
rubbish, which does no harm, since the border that lies between is filled afresh before each step.
"""

import ctypes
from functools import partial

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife import algebra, construction, measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.kernels.kernel import board_kernel_for, has_sums
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import PATCH_REACH, Longs, Words
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.board import BitTiles, check_room, scratch
from quadrat.hashlife.steppers.cycles import CycleSkippingStepper, Snapshot
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.stepper import Offer, Prospect, Unsuitable
from quadrat.hashlife.universe import Universe
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE, Block
from quadrat.jit.thread_pool import ThreadPool
from quadrat.rules.grid import Grid, Seam

# Tiles between returns to Python, where Ctrl-C is noticed, for a circuit of one gate.
_EFFORT = 8_000_000
# Looking at so many sleeping tiles takes as long as stepping one.
_LOOKS_FOR_A_STEP = 64
# Steps between looks for a repetition.
_STRIDE = 480
# Planning the moves, or else the spare copies of the rim, take about so many bytes for each cell of the perimeter.
_BYTES_FOR_A_BORDER_CELL = 128
# It makes an offer for a pattern that has a leaf in at least this share of the grid's places.
_LEAST_FILLED = 1 / 32
# About the seconds that it takes to load a cell of the grid and step it a few times.
_CELL_SECONDS = 4e-9


def _check_room(universe: Universe, grid: Grid) -> None:
    border = 2 * (grid.width + grid.height)
    check_room(universe, universe.planes * grid.width * grid.height // 8 + _BYTES_FOR_A_BORDER_CELL * border)


class BoundedBoard(CycleSkippingStepper):
    """The stepper for a well-filled finite grid, in a rule on the nine nearest cells."""

    name = "bounded board"

    def __init__(self, universe: Universe, grid: Grid, may_compile: bool = True) -> None:
        self._thread_pool = ThreadPool(universe.tuning.contention)
        self.universe, self._grid = universe, grid
        self._depth = PATCH_REACH if grid.reach(PATCH_REACH) == PATCH_REACH else 1
        """The depth of the border, and so the generations that it lasts."""
        self._tiles = BitTiles(universe, board_kernel_for(universe.automaton, may_compile))
        self._down, self._across = (-(-cells // self._tiles.side) for cells in (grid.height, grid.width))
        is_wide = min(self._down, self._across) >= universe.tuning.least_across_for_a_rim
        self._reach = PATCH_REACH if is_wide else self._depth
        """The generations in a step."""
        self._stride = _STRIDE * self._reach

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, grid, tuning = description.universe, description.grid, description.universe.tuning
        if grid is None or not (grid.width and grid.height) or has_sums(universe.automaton):
            return None
        is_early = description.speed > 0 and description.seconds < tuning.least_seconds
        if is_early or description.generations < tuning.least_generations:
            return None
        try:
            _check_room(universe, grid)
        except Unsuitable:
            return None
        # It always steps the tiles along the edges, and looks at all the others.
        across, down = grid.width / universe.side, grid.height / universe.side
        if description.cells.leaves < max(across + down, _LEAST_FILLED * across * down):
            return None
        may_compile = tuning.compiling_seconds < description.seconds < description.seconds_left
        make = partial(BoundedBoard, universe, grid, may_compile)
        if description.new_nodes:
            return Offer(make, Prospect.POSSIBLE, _CELL_SECONDS * grid.width * grid.height)
        return Offer(make, Prospect.CERTAIN)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        universe, grid, tiles = self.universe, self._grid, self._tiles
        left, top, _, _ = grid.bounds
        with universe.working():
            tree = algebra.window(tree, left, top, max(grid.width, grid.height, universe.side).bit_length())
            columns, rows, references = measurement.placed_leaves(tree, left, top)
            leaves = universe.rows(references)
        tiles.lay_out(tiles.from_leaves(columns, rows, leaves, self._down, self._across)[None], 1)
        self._moves, row_words = self._planned_moves(), tiles.cells[0, 0].nbytes // 4
        self._first_moves = np.searchsorted(self._moves[:, 0], np.arange(self._down + 3) * row_words)
        # Only the rim of these copies is ever touched.
        self._spare = Block(tiles.cells.nbytes if self._reach > self._depth else 0, huge_pages=False)
        self._edges = structs.Edges(
            spare=self._spare.pointer(Words),
            moves=self._moves.ctypes.data_as(ctypes.POINTER(structs.Move)),
            first_moves=self._first_moves.ctypes.data_as(Longs),
            planes=universe.planes,
            right=1 + (grid.width - self._reach) // tiles.side,
            bottom=1 + (grid.height - self._reach) // tiles.side,
            parity=parity,
        )
        self.size = tiles.cells.nbytes
        self._forget_cycles()

    def _planned_moves(self) -> NDArray[np.int32]:
        """Return the rows of `structs.Move` that fill the border. The cells that can be copied together share one."""
        grid = self._grid
        # A plane's border lies where a torus's would. It is filled from the first word, which is always empty.
        seams = (Grid("T", grid.width, grid.height) if grid.kind == "P" else grid).seams(self._depth)
        targets, sources = np.concatenate([self._seam_bits(seam) for seam in seams], axis=1)
        if grid.kind == "P":
            sources = targets & 31
        keys = np.stack([targets >> 5, sources >> 5, targets - sources & 31])
        order = np.lexsort(keys[::-1])
        keys = keys[:, order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
        masks = np.bitwise_or.reduceat(1 << (targets[order] & 31), starts)
        return np.ascontiguousarray(np.vstack([keys[:, starts], masks]).T.astype(np.int32))

    def _seam_bits(self, seam: Seam) -> Integers:
        """Return the bits that a seam's cells are copied to, and then those that they come from."""
        y, x = np.mgrid[seam.top : seam.bottom + 1, seam.left : seam.right + 1].reshape(2, -1)
        there = seam.xx * x + seam.xy * y + seam.x_offset, seam.yx * x + seam.yy * y + seam.y_offset
        return np.stack([self._bits(*there), self._bits(x, y)])

    def _bits(self, x: Integers, y: Integers) -> Integers:
        """Return where cells are in the first plane, counting bits from the start of a copy."""
        tiles, (left, top, _, _) = self._tiles, self._grid.bounds
        (column, x), (row, y) = np.divmod(x - left, tiles.side), np.divmod(y - top, tiles.side)
        tile = (row + 1) * (self._across + 2) + column + 1
        bits: Integers = (tile * self.universe.planes * tiles.bits + tiles.order[y]) * tiles.bits + x + PATCH_REACH
        return bits

    def _inside(self) -> NDArray[np.unsignedinteger]:
        """Return a view of the present tiles, cleared of what lies beyond the grid."""
        tiles, grid = self._tiles, self._grid
        inside = tiles.cells[self._edges.present, 1:-1, 1:-1]
        inside[-1][..., tiles.order[(grid.height - 1) % tiles.side + 1 :]] = 0
        inside[:, -1] &= (2 << (grid.width - 1) % tiles.side + PATCH_REACH) - 1
        return inside

    def tree(self) -> Quadtree:
        leaves = self._tiles.to_leaves(self._inside())
        return construction.from_placed_leaves(self.universe, *leaves, *self._grid.bounds[:2])

    def close(self) -> None:
        self._thread_pool.close()

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._inside().tobytes())

    def _step(self, generations: int) -> int:
        edges, due = self._edges, self._tiles.due
        length = self._reach if generations >= self._reach else 1
        if length != edges.generations:
            # What sleeps through steps of one length may not through those of the other.
            edges.generations, due[:, 1:-1, 1:-1] = length, 1
            edges.passes = -(-length // self._depth)
        work = np.count_nonzero(due[edges.present]) + due[0].size // _LOOKS_FOR_A_STEP
        work += edges.passes * (self._down + self._across)
        steps = self._sweep(min(generations // length, _EFFORT // (self.universe.kernel.gates * int(work) + 1) + 1))
        edges.present, edges.parity = (edges.present + steps) & 1, (edges.parity + steps * length) & 1
        return steps * length

    def _sweep(self, steps: int) -> int:
        """Make so many steps, or fewer if the threads hold each other up, and return their number."""
        fields, edges = self._tiles.fields(), self._edges
        bands = np.array(self._tiles.bands(self._thread_pool, edges.present), np.int64)
        stages, flags = np.zeros(len(bands) * WORDS_IN_A_CACHE_LINE, np.int32), np.zeros((2, 1), np.int32)
        edges.bands, edges.band_count = bands.ctypes.data_as(Longs), len(bands) - 1
        edges.stages, edges.stalled, fields.abandoned = (words.ctypes.data_as(Words) for words in (stages, *flags))

        def sweep_band(band: int) -> int:
            return program().call("sweep_bounded", fields, edges, band, steps, scratch())

        try:
            return self._thread_pool.run(sweep_band, len(bands) - 1)[0]
        finally:
            fields.abandoned[0] = 1
