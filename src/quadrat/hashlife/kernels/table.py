"""Vector code for a rule whose circuit would be too large: a word for each cell, and look-ups in tables."""

from llvmlite import ir

from quadrat.hashlife.kernels.frame import BYTE, LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.lookup_tables import Stage, Stages
from quadrat.rules.circuit import plane_count

_BIT = ir.IntType(1)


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
        """Step only the cells that can still reach those inside the border. The rest hold rubbish."""
        builder = self.builder
        with self.loop(LONG(0), self.generations) as done:
            after = builder.add(done, LONG(1))
            edge = builder.sub(LONG(border), builder.sub(self.generations, after))
            rows = edge, builder.sub(LONG(self.width), edge)
            for stage in self.stages.stages:
                with self.loop(*rows) as y:
                    self._index(stage, done, y)
                # The columns are unrolled, so there is a copy for each width.
                for columns in (range(first, self.width - first) for first in range(1, border + 1)):
                    with builder.if_then(builder.icmp_signed("==", edge, LONG(columns.start))), self.loop(*rows) as y:
                        self._look_up(stage, self.row_at(after, y), columns)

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

    def _index(self, stage: Stage, done: Value, y: Value) -> None:
        """Turn a row of the next generation from the last stage's entries into this one's indices."""
        builder, out = self.builder, self.row_at(self.builder.add(done, LONG(1)), y)
        index = splat(self.row, 0) if stage is self.stages.stages[0] else builder.load(out)
        for dx, dy in stage.cells:
            row = builder.load(self.row_at(done, builder.add(y, LONG(dy))))
            cells = self.shuffle(row, row, ((x + dx) % self.width for x in range(self.width)))
            index = builder.add(builder.mul(index, splat(self.row, self.stages.states)), cells)
        builder.store(index, out)

    def _look_up(self, stage: Stage, row: Value, columns: range) -> None:
        """Look up a row's cells one at a time, through memory: on most processors that beats a gather."""
        builder, entry = self.builder, BYTE if stage is self.stages.stages[-1] else WORD
        table = builder.inttoptr(builder.add(self.data, LONG(stage.start)), entry.as_pointer())
        for x in columns:
            cell = builder.gep(builder.bitcast(row, WORD.as_pointer()), [LONG(x)])
            # As atomic accesses they are left alone by the vectoriser, which would pass them through registers.
            index = builder.zext(builder.load_atomic(cell, "unordered", 4), LONG)
            builder.store_atomic(builder.zext(builder.load(builder.gep(table, [index])), WORD), cell, "unordered", 4)

    def _write_centre(self) -> None:
        builder, centre = self.builder, range(self.side // 2, 3 * self.side // 2)
        rows = [builder.load(self.row_at(self.generations, LONG(y))) for y in centre]
        states = builder.trunc(self.concatenate([self.shuffle(row, row, centre) for row in rows]), self.leaf_bytes)
        for plane in range(self.planes):
            bits = builder.and_(states, splat(self.leaf_bytes, 1 << plane))
            bits = builder.icmp_unsigned("!=", bits, splat(self.leaf_bytes, 0))
            self.store_plane(plane, builder.bitcast(bits, ir.IntType(self.side**2)))
