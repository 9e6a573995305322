"""The tile stepper, which serves bounded grids and short steps. Its inner loops are in `native.bounded`."""

import ctypes
from contextlib import closing
from functools import partial

import numpy as np

from quadrat.counts import abbreviated, format_size
from quadrat.errors import LimitError
from quadrat.hashlife import algebra, construction, measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import DONE, FULL, OVER, Words
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.steppers.cycles import CycleSkippingStepper, Snapshot
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.stepper import Offer, PlacedLeaves, Prospect
from quadrat.hashlife.universe import Rows, Universe
from quadrat.jit.memory import Block
from quadrat.jit.thread_pool import ThreadPool
from quadrat.rules.grid import FAR, Grid

_TILE = np.dtype(structs.Tile)
# Tiles between returns to Python, where Ctrl-C is noticed.
_EFFORT = 50_000
# Steps between looks for a repetition. It is even, so that each look finds the tiles on the same grid.
_STRIDE = 240
# Fewer steps than this don't repay starting threads. Each thread needs a few jobs in a step, to even out their ends.
_LEAST_SHARED_STEPS, _JOBS_FOR_A_THREAD = 16, 4
# About the seconds that it takes to load a leaf and step it a few times.
_LEAF_SECONDS = 1e-5


class TileStepper(CycleSkippingStepper):
    """A `CellStepper` that keeps a pattern as leaves on a sparse grid. Compiled code steps it through `field`."""

    name = "tiles"

    def __init__(self, universe: Universe, grid: Grid | None = None, capacity: int = 64) -> None:
        assert universe.kernel.steps_leaves
        self.universe = universe
        self._sheets = (structs.Sheet * 2)()
        self.field = field = structs.Field(self._sheets, kernel=universe.table.kernel, leaf_level=universe.leaf_level)
        field.planes, field.width = universe.planes, universe.leaves.fields.width
        radius = universe.automaton.radius
        field.reach = max((grid.reach(universe.side // 2) if grid else universe.side // 2) // radius, 1)
        if grid and universe.automaton.checkered:
            # A copy of a cell beyond the edge may have the other parity, and so not evolve as the cell does.
            field.reach = 1
        field.depth = field.reach * radius
        field.left, field.top, field.right, field.bottom = grid.bounds if grid else (-FAR, -FAR, FAR, FAR)
        seams = grid.seams(field.depth) if grid else []
        field.seams, field.seam_count = (
            (structs.RawSeam * len(seams))(*(structs.RawSeam(*seam) for seam in seams)),
            len(seams),
        )
        # A kernel takes a tile's corner for an upright triangle, so the tiles must start on one.
        self._sheets[0].x = self._corner_parity = grid.corner_parity if grid and universe.automaton.checkered else 0
        self._list: Integers = np.empty((64, 3), np.int64)
        self._signals = np.zeros(OVER + 1, np.int32)
        field.signals = self._signals.ctypes.data_as(Words)
        self._stride = _STRIDE * field.reach
        self._forget_cycles()
        self._address = ctypes.addressof(field)
        self._step_tiles, self._take_cells = program().function("step_tiles"), program().function("take_cells")
        self._allocate(capacity)

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, grid = description.universe, description.grid
        if grid is None or not universe.kernel.steps_leaves:
            return None
        if not description.speed:
            return Offer(partial(TileStepper, universe, grid), Prospect.POSSIBLE)
        # A board that covers the grid is never much slower, so only Hashlife is challenged.
        if not description.new_nodes:
            return None
        seconds = _LEAF_SECONDS * description.cells.leaves
        return Offer(partial(TileStepper, universe, grid), Prospect.POSSIBLE, seconds)

    def _allocate(self, capacity: int) -> None:
        """Make two empty sheets."""
        slots = 4 << (capacity - 1).bit_length()
        sizes = (capacity * _TILE.itemsize, capacity * self.field.width * 4, capacity * 16, slots * 4)
        if 2 * sum(sizes) + self.universe.used > self.universe.limit:
            raise LimitError(
                f"the memory limit of {format_size(self.universe.limit)} is too small: the pattern's tiles "
                f"need {format_size(2 * sum(sizes) + self.universe.used)}"
            )
        self.size = 2 * sum(sizes)
        self._blocks = [[Block(size) for size in sizes] for _ in self._sheets]
        for sheet, (tiles, *others) in zip(self._sheets, self._blocks, strict=True):
            sheet.tiles = tiles.pointer(ctypes.POINTER(structs.Tile))
            sheet.cells, sheet.sources, sheet.slots = (block.pointer(Words) for block in others)
            sheet.slot_mask, sheet.count, sheet.capacity = slots - 1, 1, capacity

    def _cells(self, count: int) -> Rows:
        """Return a view of the present sheet's tiles, from 1 on."""
        universe, width = self.universe, self.field.width
        words = self._blocks[self.field.present][1].array(np.int32)[width : (count + 1) * width]
        rows: Rows = words.view(universe.row_type).reshape(count, width * 32 // universe.side)
        return rows[:, : universe.planes * universe.side]

    def _place(self, columns: Integers, rows: Integers, cells: Rows, capacity: int) -> None:
        if capacity > self._sheets[0].capacity:
            self._allocate(capacity)
        self._cells(len(cells))[:] = cells.reshape(len(cells), self.universe.planes * self.universe.side)
        program().call("place_tiles", self.field, columns, rows, len(cells))

    def _live(self) -> tuple[Integers, Integers, Rows]:
        """Return copies of the live tiles' columns, rows and cells, in reading order."""
        universe, count = self.universe, self._sheets[self.field.present].count
        tiles = self._blocks[self.field.present][0].array(np.uint8)[: count * _TILE.itemsize].view(_TILE)[1:]
        live = np.flatnonzero(tiles["live"])
        live = live[np.lexsort((tiles["column"][live], tiles["row"][live]))]
        cells = self._cells(count - 1)[live].reshape(len(live), universe.planes, universe.side)
        return tiles["column"][live], tiles["row"][live], cells

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        universe = self.universe
        with universe.working():
            x, y, width, height = measurement.bounding_box(tree) or (0, 0, 0, 0)
            if max(abs(x) + width, abs(y) + height) > FAR // 2:
                raise LimitError(f"on a bounded grid, cells must be within {abbreviated(FAR // 2)} of the origin")
            if universe.automaton.checkered and (x + y + self._corner_parity) % 2:
                x, width = x - 1, width + 1
            tree = algebra.window(tree, x, y, max(width, height, universe.side).bit_length())
            if (count := measurement.leaf_count(layers_of(tree))) * universe.leaves.record_bytes > universe.limit:
                raise LimitError(f"the pattern's tiles don't fit in the memory limit of {format_size(universe.limit)}")
            columns, rows, references = measurement.placed_leaves(tree, x, y)
            cells = universe.rows(references)
        self.field.present, self.field.parity = 0, parity
        self._forget_cycles()
        self._sheets[0].x, self._sheets[0].y = x, y
        self._place(columns, rows, cells, 2 * count + 1)

    def put(self, cells: Integers, parity: int = 0) -> None:
        self.field.parity = parity
        self._forget_cycles()
        while program().call("put_cells", self.field, np.ascontiguousarray(cells), len(cells)) == FULL:
            self._allocate(2 * self._sheets[0].capacity)

    def take(self) -> Integers:
        while (count := program().call("take_cells", self.field, self._list, len(self._list))) > len(self._list):
            self._list = np.empty((2 * count, 3), np.int64)
        return self._list[:count].copy()

    def leaves(self) -> PlacedLeaves:
        sheet = self._sheets[self.field.present]
        return PlacedLeaves(*self._live(), sheet.x, sheet.y)

    def population(self) -> int:
        return self._take_cells(self._address, None, 0)

    def populations(self, generations: int) -> Integers:
        counts, self.field.remaining = np.empty(generations, np.int64), generations
        self._forget_cycles()
        while (
            status := program().call("count_tiles", self.field, counts.ctypes.data + counts.nbytes, self._effort())
        ) != DONE:
            if status == FULL:
                self._enlarge()
        return counts

    def _snapshot(self) -> Snapshot:
        columns, rows, bits, x, y = self.leaves()
        return Snapshot((x, y, columns.tobytes(), rows.tobytes(), bits.tobytes()))

    def _step(self, generations: int) -> int:
        field = self.field
        field.remaining = generations
        may_share = generations >= _LEAST_SHARED_STEPS * field.reach
        status = self._share_steps() if may_share else self._step_tiles(self._address, self._effort())
        if status == FULL:
            self._enlarge()
        return generations if status == DONE else generations - int(field.remaining)

    def _share_steps(self) -> int:
        tuning = self.universe.tuning
        useful = self._sheets[self.field.present].count // (_JOBS_FOR_A_THREAD * tuning.tiles_for_a_thread)
        if useful < 2:
            return self._step_tiles(self._address, self._effort())
        with closing(ThreadPool(tuning.contention)) as thread_pool:
            try:
                self._signals[:] = 0
                self.field.threads = thread_pool.hire(min(useful, self.universe.threads))
                return thread_pool.run(self._work, self.field.threads)[0]
            finally:
                self._signals[OVER], self.field.threads = 1, 1

    def _work(self, number: int) -> int:
        if number:
            return program().call("assist_tiles", self.field)
        return self._step_tiles(self._address, self._effort() * self.field.threads)

    def _effort(self) -> int:
        return self.universe.kernel.paced(_EFFORT)

    def _enlarge(self) -> None:
        self._place(*self._live(), self._sheets[0].capacity * 3 // 2)

    def tree(self) -> Quadtree:
        return construction.from_placed_leaves(self.universe, *self.leaves())
