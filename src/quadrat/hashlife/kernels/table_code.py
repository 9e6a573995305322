"""Vector code for a rule whose circuit would be too large: a byte for each cell, and a row of look-ups at once."""

from llvmlite import ir

from quadrat.hashlife.kernels.frame import ADDRESS, BYTE, LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.stages import Stages
from quadrat.rules.circuit import plane_count

_BIT = ir.IntType(1)


def emit(stages: Stages, side: int) -> ir.Module:
    return Emitter(stages, side).kernel()


class Emitter(KernelFrame):
    def __init__(self, stages: Stages, side: int) -> None:
        super().__init__(side)
        self.stages = stages
        self.planes = plane_count(stages.states)
        self.width = 2 * side
        self.row = ir.VectorType(WORD, self.width)
        self.leaf_bits = ir.VectorType(_BIT, side * side)
        self.leaf_bytes = ir.VectorType(BYTE, side * side)
        # Two blocks of rows, one for even generations and one for odd.
        self.blocks = self.builder.alloca(self.row, 2 * self.width)

    def kernel(self) -> ir.Module:
        self._read_block()
        self.run(self.side // 2)
        self._write_centre()
        return self.finish()

    def run(self, border: int) -> None:
        builder = self.builder
        with self.loop(LONG(0), self.generations) as done:
            # Only the rows that can still reach those inside the border are worked out.
            margin = builder.sub(builder.sub(self.generations, done), LONG(1))
            with self.loop(builder.sub(LONG(border), margin), builder.add(LONG(self.width - border), margin)) as y:
                rows = {dy: builder.load(self.row_at(done, builder.add(y, LONG(dy)))) for dy in (-1, 0, 1)}
                builder.store(self._next_row(rows), self.row_at(builder.add(done, LONG(1)), y))

    def row_at(self, generation: Value, y: Value) -> Value:
        block = self.builder.mul(self.builder.and_(generation, LONG(1)), LONG(self.width))
        return self.builder.gep(self.blocks, [self.builder.add(block, y)])

    def _read_block(self) -> None:
        builder, side = self.builder, self.side
        nw, ne, sw, se = (self._states(leaf) for leaf in self.leaves)
        for y in range(self.width):
            lanes = [half * side * side + y % side * side + x for half in range(2) for x in range(side)]
            row = self.shuffle(nw, ne, lanes) if y < side else self.shuffle(sw, se, lanes)
            builder.store(builder.zext(row, self.row), self.row_at(LONG(0), LONG(y)))

    def _states(self, leaf: Value) -> Value:
        builder, states = self.builder, splat(self.leaf_bytes, 0)
        for plane in range(self.planes):
            bits = builder.bitcast(self.load_plane(leaf, plane, ir.IntType(self.side**2)), self.leaf_bits)
            states = builder.select(bits, builder.or_(states, splat(self.leaf_bytes, 1 << plane)), states)
        return states

    def _next_row(self, rows: dict[int, Value]) -> Value:
        builder, index = self.builder, splat(self.row, 0)
        for stage in self.stages.stages:
            for dx, dy in stage.cells:
                cells = self.shuffle(rows[dy], rows[dy], ((x + dx) % self.width for x in range(self.width)))
                index = builder.add(builder.mul(index, splat(self.row, self.stages.states)), cells)
            last = stage is self.stages.stages[-1]
            index = self._gather(stage.start, index, BYTE if last else WORD)
        return builder.and_(index, splat(self.row, 0xFF))

    def _gather(self, start: int, indices: Value, entry: Value) -> Value:
        """The word at each index of the table that begins `start` bytes into the data."""
        builder = self.builder
        table = builder.inttoptr(builder.add(self.data, LONG(start)), ADDRESS)
        addresses = builder.gep(builder.bitcast(table, entry.as_pointer()), [indices], source_etype=entry)
        addresses.type = ir.VectorType(ADDRESS, self.width)  # llvmlite doesn't know a vector of indices
        every_lane = splat(ir.VectorType(_BIT, self.width), 1)
        name = f"llvm.masked.gather.v{self.width}i32.v{self.width}p0"
        return self.intrinsic(name, self.row, addresses, WORD(1), every_lane, splat(self.row, 0))

    def _write_centre(self) -> None:
        builder, centre = self.builder, range(self.side // 2, 3 * self.side // 2)
        rows = [builder.load(self.row_at(self.generations, LONG(y))) for y in centre]
        states = builder.trunc(self.concatenate([self.shuffle(row, row, centre) for row in rows]), self.leaf_bytes)
        for plane in range(self.planes):
            bits = builder.and_(states, splat(self.leaf_bytes, 1 << plane))
            bits = builder.icmp_unsigned("!=", bits, splat(self.leaf_bytes, 0))
            self.store_plane(plane, builder.bitcast(bits, ir.IntType(self.side**2)))
