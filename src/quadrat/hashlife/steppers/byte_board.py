"""A pattern in a rule of weighted sums, as a dense rectangle with a byte for each cell."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from quadrat.counts import abbreviated, format_size
from quadrat.hashlife import algebra, construction, leaves, measurement
from quadrat.hashlife.compiled import byte_board_program
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.kernels.differences import MOST_MARGIN
from quadrat.hashlife.kernels.kernel import has_sums
from quadrat.hashlife.leaves import States
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import LANES, OPEN, OVER, PLANE, TORUS, Bytes, Words
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.board import STRIDE, is_boiling
from quadrat.hashlife.steppers.cycles import CycleSkippingStepper, Snapshot, TreeShape
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.stepper import Offer, PlacedLeaves, Prospect, Unsuitable
from quadrat.hashlife.universe import Universe
from quadrat.jit.memory import Block
from quadrat.jit.thread_pool import ThreadPool
from quadrat.rules.grid import Grid

# Cells read between returns to Python, where Ctrl-C is noticed, for a rule whose sums have few terms.
_EFFORT = 200_000_000
# Generations between looks for a repetition.
_CYCLE_STRIDE = 960
# On the open plane, the room to grow on each side: so many cells, and a share of the pattern's size.
_MARGIN, _GROWTH = 256, 1 / 8
# Further leaves each way, so that a pattern whose size wavers can keep its board.
_SLACK = 4
# The bytes for a cell of a grid, with room to spare for the borders and for moving the cells to a tree.
_BYTES_FOR_A_CELL = 8


def _whole(cells: int) -> int:
    """Return a number of cells rounded up to whole leaves."""
    return -(-cells // LANES) * LANES


def suits(universe: Universe, grid: Grid | None) -> bool:
    """Return whether a byte board is the best stepper for every pattern of a rule on a grid, or the only one."""
    if not universe.kernel.steps_leaves:
        return True
    # A vast grid is mostly empty, which costs the others nothing.
    is_small = grid is not None and _BYTES_FOR_A_CELL * grid.width * grid.height < universe.limit
    return is_small and has_sums(universe.automaton)


class ByteBoard(CycleSkippingStepper):
    """A `CellStepper` for any radius, on the open plane, a bounded plane or a torus.

    Its memory goes with the bounding box, but its time only with what changes. It raises Unsuitable, which is a
    LimitError, where the box is too large.
    """

    name = "byte board"
    _stride = _CYCLE_STRIDE

    def __init__(self, universe: Universe, grid: Grid | None = None, may_give_up: bool = False) -> None:
        """Make an empty board. With `may_give_up` it gives up, and raises nothing, when it outgrows the memory."""
        self.universe, self._grid, self._may_give_up = universe, grid, may_give_up
        self._radius, self._notes = universe.automaton.radius, universe.kernel.notes
        self._scratch: list[tuple[Block, Integers]] = []
        self._signals = np.zeros(OVER + 1, np.int32)
        self._fields = structs.RawByteBoard(
            code=universe.kernel.address("rectangle"),
            data=universe.kernel.data,
            edges=OPEN if grid is None else TORUS if grid.kind == "T" else PLANE,
            radius=self._radius,
            birth_radius=max(phase.sums.birth_radius for phase in universe.automaton.phases if phase.sums),
            tile_level=self._notes["tile_level"],
            signals=self._signals.ctypes.data_as(Words),
        )

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, grid = description.universe, description.grid
        if suits(universe, grid):
            return Offer(partial(ByteBoard, universe, grid), Prospect.CERTAIN)
        if has_sums(universe.automaton) and is_boiling(description):
            return Offer(partial(ByteBoard, universe, may_give_up=True), Prospect.LIKELY, slack=universe.tuning.slack)
        return None

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        universe = self.universe
        with universe.working():
            x, y, width, height = measurement.bounding_box(tree) or (0, 0, 0, 0)
            if self._grid:
                (x, y, _, _), width, height = self._grid.bounds, self._grid.width, self._grid.height
            self._check_room(width, height)
            tree = algebra.window(tree, x, y, max(width, height, LANES).bit_length())
            columns, rows, references = measurement.placed_leaves(tree, x, y)
            states = leaves.unpack(universe.rows(references))
        self._forget_cycles()
        self._lay_out(columns, rows, states, x, y, parity)

    def put(self, cells: Integers, parity: int = 0) -> None:
        x, y = self._grid.bounds[:2] if self._grid else cells[:, :2].min(axis=0).tolist() if len(cells) else (0, 0)
        (columns, dx), (rows, dy) = np.divmod(cells[:, 0] - x, LANES), np.divmod(cells[:, 1] - y, LANES)
        columns, rows, leaf = construction.distinct_places(columns, rows) if len(cells) else (columns, rows, rows)
        states = np.zeros((len(columns), LANES, LANES), np.uint8)
        states[leaf, dy, dx] = cells[:, 2]
        self._forget_cycles()
        self._lay_out(columns, rows, states, x, y, parity)

    def _check_room(self, width: int, height: int) -> None:
        universe, needed = self.universe, 2 * width * height + self._notes["scratch"]
        if needed + universe.allotted > universe.limit:
            raise Unsuitable(
                f"the memory limit of {format_size(universe.limit)} is too small: in a rule of range {self._radius}, "
                f"a box of {abbreviated(width)} by {abbreviated(height)} cells takes {abbreviated(needed)} bytes",
                option="memory",
            )

    def _lay_out(self, columns: Integers, rows: Integers, states: States, x: int, y: int, parity: int) -> None:
        """Start again from these leaves. If there is no room for them, the board is unharmed."""
        fields = self._fields
        if self._grid:
            self._allocate(self._grid.width, self._grid.height)
        else:
            left, top = (int(places.min()) if len(places) else 0 for places in (columns, rows))
            across, down = int(columns.max(initial=left)) - left + 1, int(rows.max(initial=top)) - top + 1
            margin = (_MARGIN + STRIDE * self._radius) // LANES + int(_GROWTH * min(across, down))
            if (across + 2 * margin) * LANES > fields.width or (down + 2 * margin) * LANES > fields.height:
                self._allocate((across + 2 * margin + _SLACK) * LANES, (down + 2 * margin + _SLACK) * LANES)
            else:
                # A spaceship is often moved back to the middle, and new memory is slow to touch.
                for box in self._used().tolist():
                    self._cells[:, box[1] : box[3], box[0] : box[2]] = 0
                self._boxes[:], self._hull[:] = 0, 0
            left, top = left - (fields.width // LANES - across) // 2, top - (fields.height // LANES - down) // 2
            columns, rows, x, y = columns - left, rows - top, x + left * LANES, y + top * LANES
        self._x, self._y = x, y
        # On a bounded grid, triangles point up and down by turns from the grid's corner, which is the board's.
        fields.odd = 0 if self._grid else (x + y) & 1
        fields.parity, fields.present, fields.job_count, fields.outgrown = parity, 0, 0, 0
        self._as_leaves(self._cells[0, : _whole(fields.height), : _whole(fields.width)])[rows, columns] = states
        byte_board_program().call("begin", fields, np.stack([columns, rows], axis=1) * LANES, len(columns))

    def _allocate(self, width: int, height: int) -> None:
        """Make an empty board."""
        # A kernel reads a little beyond a neighbourhood, and rounds its rows up to whole vectors.
        border = _whole(self._radius + MOST_MARGIN) + LANES
        stride, lines = ((width + 2 * border) // LANES + 1 | 1) * LANES, height + 2 * border
        self._check_room(stride, lines)
        self.size = 2 * stride * lines
        block, fields = Block(self.size, huge_pages=False), self._fields
        self._cells = block.array(np.uint8)[: 2 * stride * lines].reshape(2, lines, stride)[:, border:, border:]
        self._block, fields.cells = block, ctypes.cast(self._cells.ctypes.data, Bytes)
        fields.size, fields.stride, fields.width, fields.height = stride * lines, stride, width, height
        fields.columns, down = -(-width >> fields.tile_level), -(-height >> fields.tile_level)
        self._boxes, self._hull = np.zeros((3, fields.columns * down, 4), np.int64), np.zeros(4, np.int64)
        fields.due, fields.changed, fields.used, fields.hull = (
            boxes.ctypes.data_as(ctypes.POINTER(structs.Box)) for boxes in (*self._boxes, self._hull)
        )
        self._lists = np.zeros((2, fields.columns * down), np.int32)
        fields.jobs, fields.stepped = (tiles.ctypes.data_as(Words) for tiles in self._lists)

    @staticmethod
    def _as_leaves(cells: States) -> States:
        """Return a view indexed by row and column of leaves, and then by y and x."""
        return cells.reshape(len(cells) // LANES, LANES, -1, LANES).swapaxes(1, 2)

    def _used(self) -> Integers:
        """Return each tile's box that holds all its live cells, if it has had any."""
        used: Integers = self._boxes[2, self._boxes[2, :, 2] != 0]
        return used

    def _windows(self) -> Iterator[tuple[int, int, States]]:
        """Yield boxes of whole leaves that hold all the live cells, each after the column and row of its first."""
        width, height, cells = self._fields.width, self._fields.height, self._cells[self._fields.present]
        for left, top, right, bottom in self._used().tolist():
            left, top, right, bottom = left & -LANES, top & -LANES, _whole(right), _whole(bottom)
            window = cells[top:bottom, left:right]
            if right > width or bottom > height:
                # Beyond the edge of a torus are copies of cells that are counted elsewhere.
                window = window.copy()
                window[height - top :], window[:, width - left :] = 0, 0
            yield left // LANES, top // LANES, window

    def _live(self) -> tuple[Integers, Integers, States]:
        """Return copies of the columns, rows and cells of the leaves that aren't empty, in reading order."""
        parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, LANES, LANES), np.uint8))]
        for column, row, window in self._windows():
            words = np.bitwise_or.reduce(window.view(np.uint64).reshape(len(window) // LANES, LANES, -1), axis=1)
            rows, columns = np.nonzero(words.reshape(len(words), -1, LANES // 8).any(axis=2))
            parts.append((column + columns, row + rows, self._as_leaves(window)[rows, columns]))
        columns, rows, states = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((columns, rows))
        return columns[order], rows[order], states[order]

    def leaves(self) -> PlacedLeaves:
        columns, rows, states = self._live()
        return PlacedLeaves(columns, rows, leaves.pack(states, self.universe.planes), self._x, self._y)

    def tree(self) -> Quadtree:
        return construction.from_placed_leaves(self.universe, *self.leaves())

    def take(self) -> Integers:
        columns, rows, states = self._live()
        leaf, dy, dx = np.nonzero(states)
        xs, ys = self._x + columns[leaf] * LANES + dx, self._y + rows[leaf] * LANES + dy
        return np.stack([xs, ys, states[leaf, dy, dx]], axis=1)

    def population(self) -> int:
        return sum(int(np.count_nonzero(window)) for _, _, window in self._windows())

    def populations(self, generations: int) -> Integers:
        counts = np.empty(generations, np.int64)
        for generation in range(generations):
            self.run(1)
            counts[generation] = self.population()
        return counts

    def _snapshot(self) -> Snapshot:
        """On the open plane a spaceship's cycles are skipped too, since Hashlife can't run a large radius."""
        if self._grid:
            return Snapshot([array.tobytes() for array in self._live()])
        shape = TreeShape(self.tree())
        is_upside_down = self.universe.automaton.checkered and (shape.x + shape.y) % 2
        return Snapshot((is_upside_down, shape), shape.x, shape.y)

    def _shift(self, dx: int, dy: int) -> None:
        self._x, self._y = self._x + dx, self._y + dy

    def _step(self, generations: int) -> int:
        fields, tuning = self._fields, self.universe.tuning
        if fields.outgrown:
            try:
                self._lay_out(*self._live(), self._x, self._y, fields.parity)
            except Unsuitable:
                if not self._may_give_up:
                    raise
                self.has_given_up = True
                return 0
        # The first rounds are short, so that a trial is.
        fields.remaining = asked = min(generations, STRIDE + self._elapsed)
        useful = min(fields.job_count, fields.area * self._notes["cost"] // tuning.cells_for_a_thread)
        with closing(ThreadPool(tuning.contention)) as thread_pool:
            threads = thread_pool.hire(min(useful, self.universe.threads)) if useful > 1 else 1
            while len(self._scratch) < threads:
                # The numbers are more than are needed, to keep them off other threads' cache lines.
                self._scratch.append((Block(self._notes["scratch"]), np.zeros(32, np.int64)))
            # Until one generation has shown how much work there is, it isn't known how many threads will help.
            effort = 1 if fields.is_new else _EFFORT // self._notes["cost"]
            self._signals[:] = 0
            try:
                thread_pool.run(partial(self._work, effort), threads)
            finally:
                self._signals[OVER] = 1
        return asked - int(fields.remaining)

    def _work(self, effort: int, number: int) -> int:
        block, numbers = self._scratch[number]
        if number:
            return byte_board_program().call("assist", self._fields, block.address, numbers)
        return byte_board_program().call("lead", self._fields, block.address, numbers, effort)
