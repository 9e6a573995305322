"""A leaf kernel for a rule of weighted sums, which lets Hashlife and the tile stepper run it while its radius is small.

It spreads the block out to a byte a cell, and calls `sums` for each generation on what can still reach the centre.
"""

from collections.abc import Sequence

from llvmlite import ir

from quadrat.hashlife.kernels import differences
from quadrat.hashlife.kernels.frame import ADDRESS, BYTE, LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.sums import CELLS, FLAGS, RunningSums
from quadrat.hashlife.native.structs import LANES
from quadrat.rules.circuit import plane_count

SIDE = LANES
_BLOCK, _MARGIN = 2 * SIDE, SIDE // 2
# Running sums start a little before the block and end a little after. What they read there cancels.
_SPARE_ROWS = differences.MOST_MARGIN + 2
_COPY = (_BLOCK + 2 * _SPARE_ROWS) * _BLOCK


def emit(module: ir.Module, rectangle: Value, tables: Sequence[RunningSums]) -> None:
    """Add the leaf kernel to a module. The block's top-left cell must have x + y even."""
    frame = KernelFrame(SIDE, module)
    builder, planes = frame.builder, plane_count(tables[0].sums.states)
    radius = max(table.sums.radius for table in tables)
    copies, scratch = (builder.alloca(BYTE, size) for size in (2 * _COPY, max(table.size(_BLOCK) for table in tables)))
    copies.align = scratch.align = 64
    shape, changes = builder.alloca(LONG, 3), builder.alloca(LONG, 4)

    def cell(generation: Value, x: Value, y: Value) -> Value:
        copy = builder.mul(builder.and_(generation, LONG(1)), LONG(_COPY))
        row = builder.mul(builder.add(y, LONG(_SPARE_ROWS)), LONG(_BLOCK))
        return builder.gep(copies, [builder.add(copy, builder.add(row, x))])

    def bits(leaf: Value, plane: int, y: Value) -> Value:
        return builder.gep(builder.bitcast(leaf, WORD.as_pointer()), [builder.add(y, LONG(plane * SIDE))])

    with frame.loop(LONG(0), LONG(SIDE)) as y:
        for quarter, leaf in enumerate(frame.leaves):
            states = splat(CELLS, 0)
            for plane in range(planes):
                flags = builder.bitcast(builder.load(bits(leaf, plane, y)), FLAGS)
                states = builder.or_(states, builder.select(flags, splat(CELLS, 1 << plane), splat(CELLS, 0)))
            frame.store(states, cell(LONG(0), LONG(quarter % 2 * SIDE), builder.add(y, LONG(quarter // 2 * SIDE))))

    with frame.loop(LONG(0), frame.generations) as done:
        after = builder.add(done, LONG(1))
        border = builder.mul(builder.sub(frame.generations, after), LONG(radius))
        is_last = builder.icmp_signed("==", border, LONG(0))
        x, y = builder.select(is_last, LONG(_MARGIN), LONG(0)), builder.sub(LONG(_MARGIN), border)
        width, height = (
            builder.select(is_last, LONG(SIDE), LONG(_BLOCK)),
            builder.add(LONG(SIDE), builder.add(border, border)),
        )
        for index, value in enumerate((width, height, y)):
            builder.store(value, builder.gep(shape, [LONG(index)]))
        addresses = cell(done, x, y), scratch, builder.bitcast(shape, ADDRESS), builder.bitcast(changes, ADDRESS)
        parity = builder.add(frame.parity, done)
        builder.call(rectangle, [*addresses, cell(after, x, y), LONG(_BLOCK), parity, frame.data])

    with frame.loop(LONG(0), LONG(SIDE)) as y:
        states = frame.load(cell(frame.generations, LONG(_MARGIN), builder.add(y, LONG(_MARGIN))), CELLS)
        for plane in range(planes):
            flags = builder.icmp_unsigned("!=", builder.and_(states, splat(CELLS, 1 << plane)), splat(CELLS, 0))
            builder.store(builder.bitcast(flags, WORD), bits(frame.out, plane, y))
    frame.finish()
