"""Vector code for a rule of weighted sums, such as Larger than Life: one generation of a rectangle, a byte a cell.

It first makes the table of running sums that `differences` planned, and then reads each cell's sum from a few of its
entries. Lanes are just wide enough to tell the possible sums apart, and are left to overflow, since that cancels.
So does whatever lies before the start of a running sum, which is why the table is never cleared.

The function is rectangle(cells, scratch, shape, changes, out, stride, phase, thresholds). `shape` holds the width,
the height, and whether x + y is odd at the first cell. `changes` is given the left, top, right and bottom of the box
in which `out` was changed; the right is 0 if it wasn't.
"""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir

from quadrat.hashlife.kernels import differences, thresholds
from quadrat.hashlife.kernels.frame import ADDRESS, BYTE, LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.native.structs import LANES
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.weighted_sums import WeightedSums

CELLS = ir.VectorType(BYTE, LANES)
FLAGS = ir.VectorType(ir.IntType(1), LANES)
# More terms than this are read from a list, in a loop.
_MOST_UNROLLED = 100
# A running sum looks back by at most two rows, so all but the last keep only a ring of so many.
_RING = 4
# Moving lanes is cheapest within a group of so many bits.
_GROUP_BITS = 128

_Intervals = list[tuple[Value, Value]]
"""Vectors of each interval's first sum, and of how much greater its last is."""


class RunningSums:
    """One phase's running sums, laid out for rectangles up to `widest` across."""

    def __init__(self, sums: WeightedSums, widest: int) -> None:
        self.sums = sums
        self.plan = differences.plan([sums.weights, sums.weights[::-1]] if sums.checkered else [sums.weights])
        least, most = sums.bounds
        self.bits = next(bits for bits in (8, 16, 32) if most - least < 1 << bits)
        self.vector = ir.VectorType(ir.IntType(self.bits), LANES)
        self.extra_rows, self.extra_columns = (size - 1 for size in self.plan.terms[0].shape)
        # An odd number of vectors keeps a column's entries out of each other's places in the cache.
        self.stride = ((widest + self.extra_columns) // LANES + 2 | 1) * LANES
        self.first_row = 1 + _RING * len(self.plan.directions)
        """The rings come before it, and a row that is only there to be looked back into."""

    @property
    def cost(self) -> int:
        """Roughly the time for a cell, where that for a small square neighbourhood is 1."""
        return (1 + sum(int(np.count_nonzero(terms)) for terms in self.plan.terms) // 16) * self.bits // 8

    def size(self, height: int) -> int:
        """Return the bytes of scratch space for a rectangle so high."""
        return int((self.first_row + height + self.extra_rows + 1) * self.stride * self.bits // 8)


def emit(module: ir.Module, tables: Sequence[RunningSums]) -> Value:
    """Add the function for one phase, or for two that take turns."""
    frame = _Rectangle(module)
    intervals = [frame.read_intervals(table) for table in tables]
    if len(tables) == 1:
        frame.generation(tables[0], intervals[0])
    else:
        with frame.builder.if_else(frame.builder.trunc(frame.parity, ir.IntType(1))) as branches:
            for branch, phase in zip(branches, (1, 0), strict=True):
                with branch:
                    frame.generation(tables[phase], intervals[phase])
    frame.finish()
    return frame.builder.function


class _Rectangle(KernelFrame):
    def __init__(self, module: ir.Module) -> None:
        super().__init__(0, module, "rectangle")
        # Inlined into a leaf's kernel, its reading of scratch space that was never written would be undefined.
        self.builder.function.attributes.add("noinline")
        self.cells, self.scratch, shape, self.changes = self.leaves
        self.stride = self.generations
        self.width, self.height, self.odd = (self.builder.load(self._long(shape, index)) for index in range(3))
        self._thresholds_read = 0

    def read_intervals(self, table: RunningSums) -> list[_Intervals]:
        """Read the next phase's intervals for birth and for survival."""

        def read() -> Value:
            address = self.builder.inttoptr(self.data, ADDRESS)
            number = self.builder.load(self._long(address, self._thresholds_read))
            self._thresholds_read += 1
            return self.broadcast(self.builder.trunc(number, table.vector.element), LANES)

        return [[(read(), read()) for _ in intervals] for intervals in thresholds.reachable(table.sums)]

    def generation(self, table: RunningSums, intervals: list[_Intervals]) -> None:
        self.table, (self._birth, self._survival) = table, intervals
        self._make_table()
        self._step_cells()

    def _make_table(self) -> None:
        builder, table = self.builder, self.table
        along = [dx for dx, dy in table.plan.directions if not dy]
        down = table.plan.directions[len(along) :]
        carries = [self.variable(splat(table.vector, 0)) for _ in along]
        centre_x, centre_y = table.plan.centre
        vectors = self._vectors(builder.add(self.width, LONG(table.extra_columns)))
        with self.loop(LONG(0), builder.add(self.height, LONG(table.extra_rows))) as y:
            row = builder.gep(self.cells, [builder.mul(builder.sub(y, LONG(centre_y)), self.stride)])
            with self.loop(LONG(0), vectors) as vector:
                x = builder.mul(vector, LONG(LANES))
                total = self._worth(self.load(builder.gep(row, [builder.sub(x, LONG(centre_x))]), CELLS))
                for dx, carry in zip(along, carries, strict=True):
                    total = self._summed_along(total, dx, carry)
                for ring, direction in enumerate(down[:-1]):
                    total = self._summed_in_ring(total, ring, direction, x, y)
                last = builder.add(y, LONG(table.first_row))
                if down:
                    dx, dy = down[-1]
                    total = builder.add(total, self.load(self._entry(x, last, -dx, -dy), table.vector))
                self.store(total, self._entry(x, last))

    def _worth(self, states: Value) -> Value:
        """Return what each cell adds to a sum, before its place's weight."""
        builder, sums = self.builder, self.table.sums
        if sums.state_weights == (0, 1):
            return builder.zext(states, self.table.vector)
        worth = splat(CELLS, 0)
        for state, weight in enumerate(sums.state_weights):
            if weight:
                worth = builder.select(self._is(states, state), splat(CELLS, weight), worth)
        return builder.zext(worth, self.table.vector)

    def _summed_along(self, values: Value, step: int, carry: Value) -> Value:
        """Return each lane plus every `step`th before it, in this vector and in all the earlier ones."""
        builder, zero = self.builder, splat(values.type, 0)
        group, shift = _GROUP_BITS // self.table.bits, step
        while shift < group:
            lanes = (lane - shift if lane % group >= shift else LANES for lane in range(LANES))
            values, shift = builder.add(values, self.shuffle(values, zero, lanes)), 2 * shift
        while group < LANES:
            # The second of each two groups takes the total of the first.
            lanes = (lane - lane % group - step + lane % step if lane & group else LANES for lane in range(LANES))
            values, group = builder.add(values, self.shuffle(values, zero, lanes)), 2 * group
        before, ends = builder.load(carry), (LANES - step + lane % step for lane in range(LANES))
        builder.store(builder.add(before, self.shuffle(values, zero, ends)), carry)
        return builder.add(values, before)

    def _summed_in_ring(self, values: Value, ring: int, direction: Offset, x: Value, y: Value) -> Value:
        builder, (dx, dy) = self.builder, direction
        own, earlier = (
            builder.add(builder.and_(builder.sub(y, LONG(back)), LONG(_RING - 1)), LONG(1 + _RING * ring))
            for back in (0, dy)
        )
        total = builder.add(values, self.load(self._entry(x, earlier, -dx), values.type))
        self.store(total, self._entry(x, own))
        return total

    def _step_cells(self) -> None:
        builder = self.builder
        left, top = self.variable(self.width), self.variable(self.height)
        right, bottom = self.variable(LONG(0)), self.variable(LONG(0))
        # Going down one strip at a time would be simpler, but would read a large table out of order.
        with self.loop(LONG(0), self.height) as y:
            in_row = self.variable(WORD(0))
            with self.loop(LONG(0), self._vectors(self.width)) as vector:
                x = builder.mul(vector, LONG(LANES))
                changed = self._step_vector(x, y)
                builder.store(builder.or_(builder.load(in_row), changed), in_row)
                first, unchanged = (
                    builder.zext(count(changed, ir.IntType(1)(0)), LONG) for count in (builder.cttz, builder.ctlz)
                )
                self._widen(left, "<", builder.add(x, first), changed)
                self._widen(right, ">", builder.sub(builder.add(x, LONG(LANES)), unchanged), changed)
            self._widen(top, "<", y, builder.load(in_row))
            self._widen(bottom, ">", builder.add(y, LONG(1)), builder.load(in_row))
        for index, edge in enumerate((left, top, right, bottom)):
            builder.store(builder.load(edge), self._long(self.changes, index))

    def _widen(self, edge: Value, beyond: str, place: Value, changed: Value) -> None:
        builder, old = self.builder, self.builder.load(edge)
        moves = builder.and_(builder.icmp_unsigned("!=", changed, WORD(0)), builder.icmp_signed(beyond, place, old))
        builder.store(builder.select(moves, place, old), edge)

    def _step_vector(self, x: Value, y: Value) -> Value:
        """Return a bit for each cell of `out` that it changed."""
        builder, sums = self.builder, self.table.sums
        total, *flipped = (self._sum(terms, x, y) for terms in self.table.plan.terms)
        if flipped:
            row = self.broadcast(builder.trunc(builder.add(y, self.odd), BYTE), LANES)
            total = builder.select(builder.trunc(builder.add(row, CELLS(list(range(LANES)))), FLAGS), flipped[0], total)
        place = builder.add(builder.mul(y, self.stride), x)
        states = self.load(builder.gep(self.cells, [place]), CELLS)
        born, survives = self._within(total, self._birth), self._within(total, self._survival)
        if sums.states == 2:
            after = builder.zext(builder.select(self._is(states, 0), born, survives), CELLS)
        else:
            after = builder.select(
                self._is(states, sums.states - 1), splat(CELLS, 0), builder.add(states, splat(CELLS, 1))
            )
            after = builder.select(builder.and_(self._is(states, 1), survives), states, after)
            after = builder.select(self._is(states, 0), builder.zext(born, CELLS), after)
        out = builder.gep(self.out, [place])
        before = self.load(out, CELLS)
        # The last vector of a row may reach past the rectangle, and those cells must stay as they are.
        inside = builder.trunc(self.intrinsic("llvm.smin.i64", LONG, builder.sub(self.width, x), LONG(LANES)), BYTE)
        after = builder.select(
            builder.icmp_signed("<", CELLS(list(range(LANES))), self.broadcast(inside, LANES)), after, before
        )
        self.store(after, out)
        return builder.bitcast(builder.icmp_unsigned("!=", after, before), WORD)

    def _sum(self, terms: differences.Coefficients, x: Value, y: Value) -> Value:
        builder, table = self.builder, self.table
        corner = self._entry(x, builder.add(y, LONG(table.first_row)))
        total = splat(table.vector, 0)
        for coefficient in np.unique(terms[terms != 0]).tolist():
            rows, columns = np.nonzero(terms == coefficient)
            part = self._added(corner, (rows * table.stride + columns) * table.bits // 8, int(np.count_nonzero(terms)))
            total = builder.add(total, builder.mul(part, self._constant(coefficient)))
        return total

    def _added(self, corner: Value, offsets: differences.Coefficients, all_terms: int) -> Value:
        """Return the sum of the table's vectors that lie so many bytes from a corner."""
        builder, vector = self.builder, self.table.vector
        total = self.variable(splat(vector, 0))

        def add(offset: Value) -> None:
            builder.store(builder.add(builder.load(total), self.load(builder.gep(corner, [offset]), vector)), total)

        if all_terms <= _MOST_UNROLLED:
            for offset in offsets.tolist():
                add(LONG(offset))
        else:
            data = ir.ArrayType(BYTE, 4 * len(offsets))(bytearray(offsets.astype(np.int32).tobytes()))
            listing = ir.GlobalVariable(self.module, data.type, self.module.get_unique_name("offsets"))
            listing.initializer, listing.global_constant, listing.linkage, listing.align = data, True, "private", 4
            with self.loop(LONG(0), LONG(len(offsets))) as index:
                add(builder.load(builder.gep(builder.bitcast(listing, WORD.as_pointer()), [index])))
        return builder.load(total)

    def _within(self, total: Value, intervals: _Intervals) -> Value:
        builder, found = self.builder, splat(FLAGS, 0)
        for first, extent in intervals:
            found = builder.or_(found, builder.icmp_unsigned("<=", builder.sub(total, first), extent))
        return found

    def _is(self, states: Value, state: int) -> Value:
        return self.builder.icmp_unsigned("==", states, splat(CELLS, state))

    def _constant(self, number: int) -> Value:
        return splat(self.table.vector, number % (1 << self.table.bits))

    def _entry(self, x: Value, row: Value, dx: int = 0, dy: int = 0) -> Value:
        builder, table = self.builder, self.table
        index = builder.add(builder.mul(builder.add(row, LONG(dy)), LONG(table.stride)), builder.add(x, LONG(dx)))
        return builder.gep(self.scratch, [builder.mul(index, LONG(table.bits // 8))])

    def _vectors(self, cells: Value) -> Value:
        return self.builder.udiv(self.builder.add(cells, LONG(LANES - 1)), LONG(LANES))

    def _long(self, address: Value, index: int) -> Value:
        return self.builder.gep(self.builder.bitcast(address, LONG.as_pointer()), [LONG(index)])
