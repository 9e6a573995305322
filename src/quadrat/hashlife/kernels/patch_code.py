"""Kernels for chaos, which waste less on margins than a leaf kernel's three quarters.

A tile has a word for each row of each plane, with 4 spare bits at either end: it is 24 by 24 in words of 32 bits,
or 56 by 56 in words of 64. The kernel adds a border of 4 from the eight tiles around, and runs up to 4 generations.
Its third argument is room for three words: the changes in any row, in the top four, and in the bottom four.
"""

from abc import ABC, abstractmethod
from functools import reduce

from llvmlite import ir

from quadrat.hashlife.kernels import circuit_code, table_code
from quadrat.hashlife.kernels.frame import LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.kernel import PATCH_SIDE, PATCH_SPAN
from quadrat.hashlife.kernels.stages import Stages
from quadrat.hashlife.native.layout import PATCH_REACH
from quadrat.rules.circuit import plane_count
from quadrat.rules.coloured import Coloured
from quadrat.rules.rule import Automaton

_BIT = ir.IntType(1)


class Tiles(ABC):
    """Reading a square block of rows, and writing the tile in its middle."""

    def __init__(self, frame: KernelFrame, planes: int) -> None:
        self.frame, self.builder, self.planes = frame, frame.builder, planes
        self.rows = 2 * frame.side
        self.side, self.word = self.rows - 2 * PATCH_REACH, ir.IntType(self.rows)
        self.inside = range(PATCH_REACH, PATCH_REACH + self.side)
        self.tiles = {(dx, dy): self.neighbour(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}

    @abstractmethod
    def neighbour(self, dx: int, dy: int) -> Value:
        """The address of a tile's words."""

    @abstractmethod
    def note(self, index: int, changes: Value) -> None:
        """Store one of the three words of changes."""

    def argument(self, number: int, kind: Value) -> Value:
        return self.builder.bitcast(self.frame.leaves[number], kind.as_pointer())

    def _rows(self, tile: Value, plane: int, first: int, count: int) -> Value:
        address = self.builder.gep(tile, [LONG(plane * self.side + first)])
        return self.builder.bitcast(address, ir.VectorType(self.word, count).as_pointer())

    def read(self, plane: int) -> Value:
        builder, bands = self.builder, []
        for y in range(-PATCH_REACH, self.side + PATCH_REACH, PATCH_REACH):
            dy, first = divmod(y, self.side)
            west, own, east = (
                builder.load(self._rows(self.tiles[dx, dy], plane, first, PATCH_REACH), align=4) for dx in (-1, 0, 1)
            )
            side = splat(own.type, self.side)
            bands.append(builder.or_(own, builder.or_(builder.lshr(west, side), builder.shl(east, side))))
        return self.frame.concatenate(bands)

    def write(self, planes: list[Value]) -> None:
        """From each plane's rows inside the border."""
        builder, out = self.builder, self.builder.bitcast(self.frame.out, self.word.as_pointer())
        differences = []
        for plane, rows in enumerate(planes):
            rows = builder.and_(rows, splat(rows.type, ((1 << self.side) - 1) << PATCH_REACH))
            builder.store(rows, self._rows(out, plane, 0, self.side), align=4)
            old = builder.load(self._rows(self.tiles[0, 0], plane, 0, self.side), align=4)
            differences.append(builder.xor(rows, old))
        changed = reduce(builder.or_, differences)
        bands = [self.frame.shuffle(changed, changed, range(y, y + 4)) for y in range(0, self.side, PATCH_REACH)]
        for index, band in enumerate((reduce(builder.or_, bands), bands[0], bands[-1])):
            self.note(index, self.union(band))

    def union(self, rows: Value) -> Value:
        return self.frame.intrinsic(f"llvm.vector.reduce.or.v{rows.type.count}i{self.rows}", self.word, rows)


class PatchTiles(Tiles):
    """The first two arguments are the cells of all tiles, and this one's place in a directory of their numbers."""

    def neighbour(self, dx: int, dy: int) -> Value:
        builder = self.builder
        number = builder.zext(builder.load(builder.gep(self.argument(1, WORD), [LONG(dy * PATCH_SPAN + dx)])), LONG)
        return builder.gep(self.argument(0, self.word), [builder.mul(number, LONG(self.planes * self.side))])

    def note(self, index: int, changes: Value) -> None:
        self.builder.store(changes, self.builder.gep(self.argument(2, WORD), [LONG(index)]))


class BoardTiles(Tiles):
    """Tiles lie in rows. The first argument is the one above, the second this one, and the fourth the one below."""

    def neighbour(self, dx: int, dy: int) -> Value:
        return self.builder.gep(self.argument((0, 1, 3)[dy + 1], self.word), [LONG(dx * self.planes * self.side)])

    def note(self, index: int, changes: Value) -> None:
        self.builder.store(self.builder.zext(changes, LONG), self.builder.gep(self.argument(2, LONG), [LONG(index)]))


def emit_circuit(automaton: Automaton, kind: type[Tiles], side: int, vector_bits: int) -> ir.Module:
    circuits = [phase.circuit() for phase in automaton.phases]
    emitter = circuit_code.Emitter(side // 2 + PATCH_REACH, vector_bits)
    builder, tiles = emitter.builder, kind(emitter, plane_count(automaton.states))

    def run(phases: list[Value], blocks: list[Value]) -> list[Value]:
        step = emitter.vectors
        dealt = [[emitter.shuffle(rows, rows, range(y, tiles.rows, step)) for y in range(step)] for rows in blocks]
        return [emitter.rows_of(vectors, tiles.inside) for vectors in emitter.run(phases, dealt)]

    blocks, nothing = [tiles.read(plane) for plane in range(tiles.planes)], tiles.word(0)
    if isinstance(automaton, Coloured):
        # Colours soon gather in large domains, and within one the plain rule does, with a fraction of the gates.
        alive = reduce(builder.or_, blocks)
        present = [builder.icmp_unsigned("!=", tiles.union(rows), nothing) for rows in blocks]
        odd = (builder.select(p, builder.xor(r, alive), splat(r.type, 0)) for p, r in zip(present, blocks, strict=True))
        with builder.if_then(builder.icmp_unsigned("==", tiles.union(reduce(builder.or_, odd)), nothing)):
            (rows,) = run([automaton.plain.circuit()], [alive])
            tiles.write([builder.select(each, rows, splat(rows.type, 0)) for each in present])
            builder.ret_void()
    tiles.write(run(circuits, blocks))
    return emitter.finish()


def emit_table(stages: Stages, kind: type[Tiles]) -> ir.Module:
    emitter = table_code.Emitter(stages, PATCH_SIDE // 2 + PATCH_REACH)
    builder, tiles, bits = emitter.builder, kind(emitter, emitter.planes), ir.VectorType(_BIT, emitter.width)
    blocks = [tiles.read(plane) for plane in range(emitter.planes)]
    results = [builder.alloca(ir.VectorType(WORD, PATCH_SIDE)) for _ in blocks]
    with emitter.loop(LONG(0), LONG(tiles.rows)) as y:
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
