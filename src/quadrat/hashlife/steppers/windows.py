"""A few signals that never repeat their surroundings, in a large, quiet machine such as Morita's Turing machines.

Hashlife finds little to remember there. Stepping just a window around each signal takes a few nanoseconds a generation.
"""

import ctypes
from functools import partial

import numpy as np

from quadrat.hashlife import construction, measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.kernels.kernel import window_kernel_for
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import FULL, PATCH_REACH, WINDOW_COPIES, WINDOW_SIDE, Words
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.board import check_room
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.stepper import Offer, Prospect, RoundStepper, Unsuitable
from quadrat.hashlife.universe import Universe
from quadrat.jit.memory import Block

TURN = WINDOW_COPIES * PATCH_REACH
"""What has a period that divides this sleeps. The stepper gives up when less than a turn is left."""

# Windows between returns to Python, where Ctrl-C is noticed, for a circuit of one gate.
_EFFORT = 5_000_000
# The room to grow on each side, in strips: so many, and a share of the shorter side.
_MARGIN, _GROWTH = 6, 1 / 16
_MIDDLE = WINDOW_SIDE - 4 * PATCH_REACH
# The list has room for a window for every so many cells. Even a soup needs only one for every hundred or so.
_CELLS_FOR_A_WINDOW = 64
# Windows make no offer with more than so many leaves changing, or in a larger box.
_MOST_CHANGING, _MOST_CELLS = 16, 1 << 27
# About the seconds that a generation takes for each changing leaf and each gate. Moving a plane is like two gates.
_GATE_SECONDS = 5e-10
# Hashlife may speed up at any moment, so windows must cost under so many times what the run has taken.
_STAKE = 32
# Their kernel compiles faster than a board's, and is worth it once a run has lasted this share of the time for that.
_COMPILING_SHARE = 1 / 10


class Windows(RoundStepper):
    """The stepper for a few signals, on one thread and in a rule with a circuit. It gives up when many are awake."""

    name = "windows"

    def __init__(self, universe: Universe, may_compile: bool = True) -> None:
        self.universe, self._kernel = universe, window_kernel_for(universe.automaton, may_compile)

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        universe, tuning, cells = description.universe, description.universe.tuning, description.cells
        is_long = description.generations >= tuning.least_quiet_generations
        if not (description.is_machine and is_long and universe.kernel.is_circuit):
            return None
        # They must promise to be twice as fast as the leader.
        seconds = min(description.seconds_left / 2, _STAKE * description.seconds)
        affordable = seconds / (_GATE_SECONDS * (universe.kernel.gates + 2 * universe.planes))
        # Hashlife's first short jumps are mostly overhead, and make it seem slower than it is.
        delay = tuning.windows_seconds if description.is_stalled else 10 * tuning.windows_seconds
        if description.seconds < delay or description.generations > affordable:
            return None
        if cells.area > _MOST_CELLS or cells.changing > _MOST_CHANGING:
            return None
        if description.generations * cells.changing > affordable:
            return None
        may_compile = description.seconds > _COMPILING_SHARE * tuning.compiling_seconds
        return Offer(partial(Windows, universe, may_compile), Prospect.LIKELY)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        assert not parity
        universe = self.universe
        with universe.holding():
            x, y, width, height = measurement.bounding_box(tree) or (tree.x, tree.y, 1, 1)
            margin = _MARGIN + int(_GROWTH * min(width, height)) // WINDOW_SIDE
            # An odd number of squares down keeps the lines out of each other's places in the cache.
            across, down = width // WINDOW_SIDE + 2 + 2 * margin, height // WINDOW_SIDE + 2 + 2 * margin | 1
            # There is one more copy while the cells are moved to a tree, and there are two lists.
            cells = across * down * WINDOW_SIDE**2
            size = (WINDOW_COPIES + 1) * universe.planes * cells // 8 + 2 * 8 * cells // _CELLS_FOR_A_WINDOW
            check_room(universe, size, copies=1)
            columns, rows, references = measurement.placed_leaves(tree, x, y)
            leaves = universe.rows(references)
        side, border = universe.side, margin * WINDOW_SIDE
        self._x, self._y = x - (x - tree.x) % side - border, y - (y - tree.y) % side - border
        columns, rows = columns + border // side, rows + border // side
        self._allocate(across, down)
        strips, parts = np.divmod(columns, WINDOW_SIDE // side)
        dealt = leaves.reshape(len(leaves), universe.planes, side // self._kernel.vectors, self._kernel.vectors)
        self._leaves[strips, :, :, rows, :, parts] = dealt.swapaxes(2, 3)
        # The other copies start empty, so every cell that was loaded is a change.
        steps = np.arange(0, side, _MIDDLE) - 2 * PATCH_REACH
        xs, ys = np.broadcast_arrays(columns[:, None, None] * side + steps, rows[:, None, None] * side + steps[:, None])
        self._loaded = np.stack([xs.ravel(), ys.ravel()], axis=1)

    def _allocate(self, across: int, down: int) -> None:
        universe, vectors = self.universe, self._kernel.vectors
        width, height, side = across * WINDOW_SIDE, down * WINDOW_SIDE, universe.side
        self.territory = [*self.territory, (self._x, self._y, width, height)]
        strip, capacity = WINDOW_COPIES * universe.planes * height, width * height // _CELLS_FOR_A_WINDOW
        self.size = 4 * across * strip
        self._cells, self._lists = Block(self.size), Block(2 * 8 * capacity, huge_pages=False)
        shape = across, WINDOW_COPIES, universe.planes, vectors, height // side, side // vectors, WINDOW_SIDE // side
        self._leaves = self._cells.array(np.uint32)[: across * strip].view(universe.row_type).reshape(shape)[:, 0]
        """The first copy, by strip, plane, vector, row of leaves, lane, and leaf within the strip."""
        self._fields = structs.WindowBoard(
            code=self._kernel.code,
            cells=self._cells.pointer(Words),
            width=width,
            height=height,
            window=ctypes.pointer(structs.Window(line=height // vectors, strip=strip)),
            corners=self._lists.pointer(Words),
            later=ctypes.cast(self._lists.address + 8 * capacity, Words),
            capacity=capacity,
        )

    @property
    def awake(self) -> int:
        """The number of windows."""
        return int(self._fields.count)

    def _round(self, generations: int) -> int:
        turns = generations // TURN
        if not turns:
            self.has_given_up = True
            return 0
        if len(self._loaded):
            self._first_turn()
            return TURN
        if not self.awake:
            return turns * TURN
        asked = min(turns, 1 << 60)
        status = self._step(asked * WINDOW_COPIES)
        done = (asked - self._fields.remaining // WINDOW_COPIES) * TURN
        self.has_given_up = self.awake > self.universe.tuning.most_windows
        if status == FULL and not self.has_given_up:
            self.load(self.tree())
        return int(done)

    def _first_turn(self) -> None:
        """Run a turn that overwrites the cells that were loaded, since those weren't made from the step before."""
        fields = self._fields
        for steps in (WINDOW_COPIES - 1, 1):
            corners = np.ctypeslib.as_array(fields.corners, (fields.capacity, 2))
            if fields.count + len(self._loaded) > fields.capacity:
                raise Unsuitable
            corners[fields.count : fields.count + len(self._loaded)] = self._loaded
            fields.count += len(self._loaded)
            self._step(steps)
        self._loaded = self._loaded[:0]

    def _step(self, steps: int) -> int:
        self._fields.remaining = steps
        status = program().call("step_windows", self._fields, _EFFORT // (self.universe.kernel.gates + 1))
        if self._fields.count > self._fields.capacity:
            raise Unsuitable
        return status

    def tree(self) -> Quadtree:
        universe = self.universe
        lanes = np.bitwise_or.reduce(self._leaves, axis=(1, 2))
        strips, rows, parts = np.nonzero(np.bitwise_or.reduce(np.moveaxis(lanes, 2, 0).copy()))
        dealt = self._leaves[strips, :, :, rows, :, parts]
        leaves = dealt.swapaxes(2, 3).reshape(len(dealt), universe.planes, universe.side)
        columns = strips * (WINDOW_SIDE // universe.side) + parts
        return construction.from_placed_leaves(universe, columns, rows, leaves, self._x, self._y)
