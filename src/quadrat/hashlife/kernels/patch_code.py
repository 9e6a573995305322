"""Kernels for small chaotic patterns, which waste less on margins than a leaf kernel's three quarters.

A tile is 24 by 24: for each plane, 24 words with the cells in bits 4 to 27. The kernel adds a border of 4 from the
eight tiles around, and runs up to 4 generations. Its arguments are the cells of all tiles, the tile's place in a
directory of their numbers, and room for three words: the changes in any row, in the top four, and in the bottom four.
"""

from functools import reduce

from llvmlite import ir

from quadrat.hashlife.kernels import circuit_code, table_code
from quadrat.hashlife.kernels.frame import LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.kernel import PATCH_REACH, PATCH_SIDE, PATCH_SPAN
from quadrat.hashlife.kernels.stages import Stages
from quadrat.rules.circuit import plane_count
from quadrat.rules.coloured import Coloured
from quadrat.rules.rule import Automaton

_ROWS = PATCH_SIDE + 2 * PATCH_REACH
_INSIDE = range(PATCH_REACH, PATCH_REACH + PATCH_SIDE)
_BIT = ir.IntType(1)


class _Tiles:
    """Reading a block of 32 rows, and writing the tile in its middle."""

    def __init__(self, frame: KernelFrame, planes: int) -> None:
        self.frame, self.builder, self.planes = frame, frame.builder, planes
        cells, place, self.changes = (self.builder.bitcast(each, WORD.as_pointer()) for each in frame.leaves[:3])
        self.tiles = {}
        for dx, dy in ((dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)):
            number = self.builder.zext(self.builder.load(self.builder.gep(place, [LONG(dy * PATCH_SPAN + dx)])), LONG)
            self.tiles[dx, dy] = self.builder.gep(cells, [self.builder.mul(number, LONG(planes * PATCH_SIDE))])

    def _rows(self, tile: Value, plane: int, first: int, count: int) -> Value:
        address = self.builder.gep(tile, [LONG(plane * PATCH_SIDE + first)])
        return self.builder.bitcast(address, ir.VectorType(WORD, count).as_pointer())

    def read(self, plane: int) -> Value:
        builder, bands = self.builder, []
        for y in range(-PATCH_REACH, PATCH_SIDE + PATCH_REACH, PATCH_REACH):
            dy, first = divmod(y, PATCH_SIDE)
            west, own, east = (
                builder.load(self._rows(self.tiles[dx, dy], plane, first, PATCH_REACH), align=4) for dx in (-1, 0, 1)
            )
            side = splat(own.type, PATCH_SIDE)
            bands.append(builder.or_(own, builder.or_(builder.lshr(west, side), builder.shl(east, side))))
        return self.frame.concatenate(bands)

    def write(self, planes: list[Value]) -> None:
        """From each plane's 24 rows."""
        builder, out = self.builder, self.builder.bitcast(self.frame.out, WORD.as_pointer())
        differences = []
        for plane, rows in enumerate(planes):
            rows = builder.and_(rows, splat(rows.type, ((1 << PATCH_SIDE) - 1) << PATCH_REACH))
            builder.store(rows, self._rows(out, plane, 0, PATCH_SIDE), align=4)
            old = builder.load(self._rows(self.tiles[0, 0], plane, 0, PATCH_SIDE), align=4)
            differences.append(builder.xor(rows, old))
        changed = reduce(builder.or_, differences)
        bands = [self.frame.shuffle(changed, changed, range(y, y + 4)) for y in range(0, PATCH_SIDE, PATCH_REACH)]
        for index, band in enumerate((reduce(builder.or_, bands), bands[0], bands[-1])):
            builder.store(self.union(band), builder.gep(self.changes, [LONG(index)]))

    def union(self, rows: Value) -> Value:
        return self.frame.intrinsic(f"llvm.vector.reduce.or.v{rows.type.count}i32", WORD, rows)


def emit_circuit(automaton: Automaton, vector_bits: int) -> ir.Module:
    circuits = [phase.circuit() for phase in automaton.phases]
    emitter = circuit_code.Emitter(_ROWS // 2, vector_bits)
    builder, tiles = emitter.builder, _Tiles(emitter, plane_count(automaton.states))

    def run(phases: list[Value], blocks: list[Value]) -> list[Value]:
        step = emitter.vectors
        dealt = [[emitter.shuffle(rows, rows, range(y, _ROWS, step)) for y in range(step)] for rows in blocks]
        return [emitter.rows_of(vectors, _INSIDE) for vectors in emitter.run(phases, dealt)]

    blocks = [tiles.read(plane) for plane in range(tiles.planes)]
    if isinstance(automaton, Coloured):
        # Colours soon gather in large domains, and within one the plain rule does, with a fraction of the gates.
        alive = reduce(builder.or_, blocks)
        present = [builder.icmp_unsigned("!=", tiles.union(rows), WORD(0)) for rows in blocks]
        odd = (builder.select(p, builder.xor(r, alive), splat(r.type, 0)) for p, r in zip(present, blocks, strict=True))
        with builder.if_then(builder.icmp_unsigned("==", tiles.union(reduce(builder.or_, odd)), WORD(0))):
            (rows,) = run([automaton.plain.circuit()], [alive])
            tiles.write([builder.select(each, rows, splat(rows.type, 0)) for each in present])
            builder.ret_void()
    tiles.write(run(circuits, blocks))
    return emitter.finish()


def emit_table(stages: Stages) -> ir.Module:
    emitter = table_code.Emitter(stages, _ROWS // 2)
    builder, tiles, bits = emitter.builder, _Tiles(emitter, emitter.planes), ir.VectorType(_BIT, _ROWS)
    blocks = [tiles.read(plane) for plane in range(emitter.planes)]
    results = [builder.alloca(ir.VectorType(WORD, PATCH_SIDE)) for _ in blocks]
    with emitter.loop(LONG(0), LONG(_ROWS)) as y:
        cells = (builder.zext(builder.bitcast(builder.extract_element(rows, y), bits), emitter.row) for rows in blocks)
        states = reduce(builder.or_, (builder.shl(row, splat(emitter.row, plane)) for plane, row in enumerate(cells)))
        builder.store(states, emitter.row_at(LONG(0), y))
    emitter.run(PATCH_REACH)
    with emitter.loop(LONG(0), LONG(PATCH_SIDE)) as y:
        states = builder.load(emitter.row_at(emitter.generations, builder.add(y, LONG(PATCH_REACH))))
        for plane, result in enumerate(results):
            row = builder.bitcast(builder.trunc(builder.lshr(states, splat(emitter.row, plane)), bits), WORD)
            builder.store(row, builder.gep(builder.bitcast(result, WORD.as_pointer()), [y]))
    tiles.write([builder.load(result) for result in results])
    return emitter.finish()
