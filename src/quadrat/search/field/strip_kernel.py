"""The kernel for `native.strips`, which steps a window: any 24 rows of one strip.

Its first argument is the window's first word, and `out` is the same word of the other buffer. Its third argument
gets one word with a bit for each band of four rows that changed: in the low byte anywhere, in the next near the west
edge, and in the third near the east edge.
"""

from collections.abc import Callable
from functools import reduce

from llvmlite import ir

from quadrat.hashlife.kernels import circuit, tile
from quadrat.hashlife.kernels.frame import LONG, WORD, Value, splat
from quadrat.hashlife.kernels.lookup_tables import Stages
from quadrat.hashlife.kernels.tile import Block, Tiles
from quadrat.hashlife.native.structs import PATCH_REACH, PATCH_SIDE
from quadrat.rules.circuit import CircuitTooLarge, plane_count
from quadrat.rules.rule import Automaton
from quadrat.search.field.native.structs import COLUMN, strip_width


class StripTiles(Tiles):
    def _rows(self, strip: int, plane: int) -> Value:
        """Load the window's rows and four more at either end, in its own strip or one beside it."""
        first = strip * strip_width(self.planes) + plane * COLUMN - PATCH_REACH
        return self.frame.load(self.builder.gep(self.argument(0, WORD), [LONG(first)]), ir.VectorType(WORD, self.rows))

    def read(self, plane: int) -> Block:
        return [self.widened(*(self._rows(strip, plane) for strip in (-1, 0, 1)))]

    def dealt(self, block: Block) -> Block:
        (rows,) = block
        return [self.frame.shuffle(rows, rows, range(y, self.rows, self.vectors)) for y in range(self.vectors)]

    def gathered(self, block: Block) -> Block:
        """Leave the rows dealt, since it is then cheap to join each band's four."""
        return block

    def write(self, planes: list[Block]) -> None:
        before = [self.dealt(self.read(plane)) for plane in range(self.planes)]
        for plane, block in enumerate(planes):
            self._store(plane, self._middle(block))
        differences = [list(map(self.builder.xor, new, old)) for new, old in zip(planes, before, strict=True)]
        self._note([reduce(self.builder.or_, vectors) for vectors in zip(*differences, strict=True)])

    def step_if_one_colour(self, planes: list[Block], run: Callable[[Block], Block]) -> None:
        """Finish early where the live cells are all in one state, since the plain rule's `run` does for them."""
        builder, colours = self.builder, [rows for (rows,) in planes]
        alive = reduce(builder.or_, colours)
        # Each plane must be empty or hold all that is alive. Masks spare the branches, which would be mispredicted.
        present = [self._any(rows) for rows in colours]
        masks = [builder.sext(is_present, WORD) for is_present in present]
        wrong = map(builder.and_, present, (self._any(builder.xor(rows, alive)) for rows in colours))
        with builder.if_then(builder.not_(reduce(builder.or_, wrong))):
            before = self.dealt([alive])
            after = run(before)
            middle = self._middle(after)
            for plane, mask in enumerate(masks):
                self._store(plane, builder.and_(middle, self.frame.broadcast(mask, self.side)))
            self._note(list(map(builder.xor, after, before)))
            builder.ret_void()

    def _any(self, rows: Value) -> Value:
        flags = self.builder.icmp_unsigned("!=", rows, splat(rows.type, 0))
        return self.builder.icmp_unsigned("!=", self.builder.bitcast(flags, WORD), WORD(0))

    def _middle(self, block: Block) -> Value:
        inside = [self.builder.and_(rows, splat(rows.type, self.cell_bits)) for rows in block]
        return self.frame.rows_of(inside, range(PATCH_REACH, PATCH_REACH + self.side))

    def _store(self, plane: int, rows: Value) -> None:
        out = self.builder.bitcast(self.frame.out, WORD.as_pointer())
        self.frame.store(rows, self.builder.gep(out, [LONG(plane * COLUMN)]))

    def _note(self, changes: Block) -> None:
        builder, bands = self.builder, self._bands(changes)
        edge, note = (1 << PATCH_REACH) - 1, WORD(0)
        for byte, bits in enumerate((self.cell_bits, edge << PATCH_REACH, edge << self.side)):
            in_every_row = sum(bits << shift for shift in range(0, bands.type.element.width, self.rows))
            chosen = builder.and_(bands, splat(bands.type, in_every_row))
            flags = builder.bitcast(builder.icmp_unsigned("!=", chosen, splat(bands.type, 0)), ir.IntType(8))
            note = builder.or_(note, builder.shl(builder.zext(flags, WORD), WORD(8 * byte)))
        # The first and last of the eight bands are the border.
        builder.store(builder.and_(builder.lshr(note, WORD(1)), WORD(0x3F3F3F)), self.argument(2, WORD))

    def _bands(self, block: Block) -> Value:
        """Return a lane for each band, with the union of its rows. In the widest vectors a lane is two rows."""
        builder = self.builder
        if self.vectors == 2:
            return builder.bitcast(builder.or_(*block), ir.VectorType(LONG, self.rows // PATCH_REACH))
        rows = (self.frame.rows_of(block, range(y, self.rows, PATCH_REACH)) for y in range(PATCH_REACH))
        return reduce(builder.or_, rows)


def build(automaton: Automaton, vector_bits: int) -> ir.Module:
    try:
        circuits = [phase.circuit() for phase in automaton.phases]
    except CircuitTooLarge:
        return tile.emit_table(Stages(automaton.diagram), StripTiles, PATCH_SIDE)
    emitter = circuit.Emitter(PATCH_SIDE // 2 + PATCH_REACH, vector_bits)
    tiles = StripTiles(emitter, plane_count(automaton.states), emitter.vectors)
    planes = [tiles.read(plane) for plane in range(tiles.planes)]
    if plain := automaton.uncoloured:
        tiles.step_if_one_colour(planes, lambda block: emitter.run([plain.circuit()], [block])[0])
    tiles.write(emitter.run(circuits, list(map(tiles.dealt, planes))))
    return emitter.finish()
