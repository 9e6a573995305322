"""The kernels for `native.strips`, each of which steps a window: some rows of one strip, anywhere along it.

The first argument is the window's first word, and `out` is the same word of the other buffer. The third argument
gets a 64-bit word with a bit for each band of four rows that changed: in the low 16 bits anywhere, in the next near the
west edge, and in the next near the east edge. In a colour variant, the fourth gets the state of all the live cells that
the window can see: 0 if there are none, and MIXED if they differ.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, cast

from llvmlite import ir

from quadrat.hashlife.kernels import circuit, tile
from quadrat.hashlife.kernels.frame import LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.lookup_tables import Stages
from quadrat.hashlife.kernels.tile import Block, Tiles
from quadrat.hashlife.native.structs import PATCH_REACH, PATCH_SIDE
from quadrat.rules.circuit import Circuit, CircuitTooLarge, plane_count
from quadrat.rules.coloured import birth_counts
from quadrat.rules.life_circuit import count_to_three, next_alive
from quadrat.rules.lifelike import TwoState
from quadrat.rules.rule import Automaton
from quadrat.search.field.native.structs import COLUMN, MIXED, NOTE_BITS, WINDOW_HEIGHTS, strip_width

_WORD_BYTES = WORD.width // 8
# With more operations than this in its circuit, a tall window doesn't fit the registers, and is slow to compile.
_SMALL_CIRCUIT = 64


class StripTiles(Tiles):
    """A block is the window's `height` rows and four more at either end, in order until they are dealt."""

    def __init__(self, frame: KernelFrame, planes: int, vectors: int, height: int = PATCH_SIDE) -> None:
        super().__init__(frame, planes, vectors)
        self.height, self.block_rows = height, height + 2 * PATCH_REACH
        self.lanes = self.block_rows // vectors

    def read(self, plane: int) -> Block:
        return [self._widened(plane, row - PATCH_REACH) for row in range(0, self.block_rows, self.lanes)]

    def _widened(self, plane: int, row: int) -> Value:
        """Load a vector of rows, with their spare bits filled from the strips at either side.

        A strip is three bytes wide. So a load from three bytes nearer does the work of a shift.
        """
        builder, vector = self.builder, ir.VectorType(WORD, self.lanes)
        first = builder.gep(self.frame.leaves[0], [LONG((plane * COLUMN + row) * _WORD_BYTES)])
        across = strip_width(self.planes) * _WORD_BYTES - self.side // 8
        rows = self.frame.load(first, vector)
        for offset, byte in ((-across, 0xFF), (across, 0xFF << self.side)):
            beside = self.frame.load(builder.gep(first, [LONG(offset)]), vector)
            rows = builder.or_(rows, builder.and_(beside, splat(vector, byte)))
        return rows

    def dealt(self, block: Block) -> Block:
        return [self._chosen(block, range(y, self.block_rows, self.vectors)) for y in range(self.vectors)]

    def gathered(self, block: Block) -> Block:
        """Leave the rows dealt, since it is then cheap to join each band's four."""
        return block

    def write(self, planes: list[Block]) -> None:
        before = [self.dealt(self.read(plane)) for plane in range(self.planes)]
        for plane, block in enumerate(planes):
            self._store(self.frame.out, plane, [self._middle(block)], [WORD(self.cell_bits)])
        self._note(before, planes)

    def write_twice(self, before: Block, after: Block) -> None:
        """Write one plane both to `out` and to the second argument."""
        for out in (self.frame.out, self.frame.leaves[1]):
            self._store(out, 0, [self._middle(after)], [WORD(self.cell_bits)])
        self._note([before], [after])

    def step_if_uniform(
        self, planes: list[Block], parts: list[Block], run: Callable[[list[Block]], list[Block]]
    ) -> list[Value]:
        """Finish early if each of some parts of the live cells is all in one state, by running only the parts.

        Otherwise go on, and return for each plane whether it divides one of the parts.
        """
        builder, has, divides = self.builder, [], []
        for block in planes:
            has.append([self._any(list(map(builder.and_, part, block))) for part in parts])
            lacks = [self._any(list(map(builder.and_, part, map(builder.not_, block)))) for part in parts]
            divides.append(reduce(builder.or_, map(builder.and_, has[-1], lacks)))
        with builder.if_then(builder.not_(reduce(builder.or_, divides))):
            if len(parts) == 1:
                bits = (builder.select(flag, WORD(1 << plane), WORD(0)) for plane, (flag,) in enumerate(has))
                self.report(reduce(builder.or_, bits))
            before = list(map(self.dealt, parts))
            after = run(before)
            middles = list(map(self._middle, after))
            for plane, flags in enumerate(has):
                # Masks spare the branches, which would be mispredicted.
                masks = [builder.select(flag, WORD(self.cell_bits), WORD(0)) for flag in flags]
                self._store(self.frame.out, plane, middles, masks)
            self._note(before, after)
            builder.ret_void()
        return divides

    def report(self, state: Value) -> None:
        """Say what state the block's live cells are in."""
        self.builder.store(state, self.argument(3, WORD))

    def _any(self, block: Block) -> Value:
        flags = self._flags(reduce(self.builder.or_, block))
        return self.builder.icmp_unsigned("!=", flags, flags.type(0))

    def _flags(self, vector: Value) -> Value:
        """Return an integer with a bit for each lane that isn't 0."""
        flags = self.builder.icmp_unsigned("!=", vector, splat(vector.type, 0))
        return self.builder.bitcast(flags, ir.IntType(vector.type.count))

    def _chosen(self, block: Block, lanes: Iterable[int]) -> Value:
        """Return some lanes of a block's vectors, laid end to end."""
        # Vectors are joined in pairs, so their number must be a power of two.
        spare = (1 << (len(block) - 1).bit_length()) - len(block)
        whole = self.frame.concatenate(block + [block[0].type(ir.Undefined)] * spare)
        return self.frame.shuffle(whole, whole, lanes)

    def _dealt_rows(self, block: Block, rows: Iterable[int]) -> Value:
        return self._chosen(block, (y % self.vectors * self.lanes + y // self.vectors for y in rows))

    def _middle(self, block: Block) -> Block:
        """Return the window's own rows in order. The last vector may be short."""
        rows = range(PATCH_REACH, PATCH_REACH + self.height)
        return [self._dealt_rows(block, rows[first : first + self.lanes]) for first in range(0, len(rows), self.lanes)]

    def _store(self, buffer: Value, plane: int, middles: list[Block], masks: list[Value]) -> None:
        """Write the union of some middles, each under its mask."""
        builder, out = self.builder, self.builder.bitcast(buffer, WORD.as_pointer())
        masked = (
            [builder.and_(rows, self.frame.broadcast(mask, rows.type.count)) for rows in middle]
            for middle, mask in zip(middles, masks, strict=True)
        )
        for number, rows in enumerate(_union(builder, masked)):
            self.frame.store(rows, builder.gep(out, [LONG(plane * COLUMN + number * self.lanes)]))

    def _note(self, before: list[Block], after: list[Block]) -> None:
        builder = self.builder
        bands = self._bands(_union(builder, map(partial(_difference, builder), before, after)))
        edge, note, own_bands = (1 << PATCH_REACH) - 1, LONG(0), 0
        for part, bits in enumerate((self.cell_bits, edge << PATCH_REACH, edge << self.side)):
            in_every_row = sum(bits << shift for shift in range(0, bands.type.element.width, self.rows))
            flags = builder.zext(self._flags(builder.and_(bands, splat(bands.type, in_every_row))), LONG)
            note = builder.or_(note, builder.shl(flags, LONG(NOTE_BITS * part)))
            own_bands |= (1 << self.height // PATCH_REACH) - 1 << NOTE_BITS * part
        # The first and last of the block's bands are the border.
        builder.store(builder.and_(builder.lshr(note, LONG(1)), LONG(own_bands)), self.argument(2, LONG))

    def _bands(self, block: Block) -> Value:
        """Return a lane for each band, with the union of its rows. Where there are two vectors, a lane is two rows."""
        builder = self.builder
        if self.vectors == 2:
            return builder.bitcast(builder.or_(*block), ir.VectorType(LONG, self.block_rows // PATCH_REACH))
        # A shuffle is cheapest when it draws on one vector, so each band's rows are taken in the vectors' order.
        bands = [
            [*sorted(range(top, top + PATCH_REACH - 1), key=lambda y: y % self.vectors), top + PATCH_REACH - 1]
            for top in range(0, self.block_rows, PATCH_REACH)
        ]
        bands += bands[-1:] * ((1 << (len(bands) - 1).bit_length()) - len(bands))
        return reduce(builder.or_, (self._dealt_rows(block, rows) for rows in zip(*bands, strict=True)))


def _union(builder: ir.IRBuilder, blocks: Iterable[Block]) -> Block:
    return [reduce(builder.or_, vectors) for vectors in zip(*blocks, strict=True)]


def _difference(builder: ir.IRBuilder, one: Block, other: Block) -> Block:
    return list(map(builder.xor, one, other))


def _majority_circuit(plain: TwoState) -> Circuit:
    """Return the circuit for two colours, where a child has three parents. Its planes are life, and one colour."""
    result = Circuit(4)
    alive, second = result.planes
    lives = next_alive(result, alive, plain.table)
    _, most = count_to_three(result, second, plain.neighbourhood.ring)
    born = result.gate(lambda most, alive: most & ~alive, most, alive)
    return result.finish([lives, result.gate(lambda lives, kept, born: lives & (kept | born), lives, second, born)])


def _step_if_few_colours(emitter: circuit.Emitter, tiles: StripTiles, planes: list[Block], plain: TwoState) -> None:
    """Finish early where a colour variant has one colour in the block, or two. Colours soon gather in large domains."""
    builder = emitter.builder
    alive = _union(builder, planes)
    divides = tiles.step_if_uniform(planes, [alive], partial(emitter.run, [plain.circuit()]))
    tiles.report(WORD(MIXED))
    # On any figure, a child takes the colour of two of its three parents. With two planes, that saves nothing.
    if len(planes) <= 2 or birth_counts(plain) != [3]:
        return

    def run_two(parts: list[Block]) -> list[Block]:
        lives, second = emitter.run([_majority_circuit(plain)], [_union(builder, parts), parts[1]])
        return [_difference(builder, lives, second), second]

    # If there are only two colours, a plane that divides the live cells holds one of them.
    second = planes[0]
    for block, is_chosen in zip(planes[1:], divides[1:], strict=True):
        second = list(map(partial(builder.select, is_chosen), block, second))
    tiles.step_if_uniform(planes, [_difference(builder, alive, second), second], run_two)


def notes_on(automaton: Automaton) -> dict[str, Any]:
    """Return the heights of a rule's windows, and whether it has kernels for one colour too."""
    try:
        size = max(phase.circuit().size for phase in automaton.phases)
    except CircuitTooLarge:
        return {"heights": WINDOW_HEIGHTS[:1], "is_coloured": False}
    heights = WINDOW_HEIGHTS if size <= _SMALL_CIRCUIT else WINDOW_HEIGHTS[:1]
    return {"heights": heights, "is_coloured": automaton.uncoloured is not None}


def _started(automaton: Automaton, vector_bits: int, height: int) -> tuple[circuit.Emitter, StripTiles]:
    emitter = circuit.Emitter(PATCH_SIDE // 2 + PATCH_REACH, vector_bits)
    # A window is as wide as a tile, but may be taller.
    emitter.vectors = (height + 2 * PATCH_REACH) // emitter.lanes
    return emitter, StripTiles(emitter, plane_count(automaton.states), emitter.vectors, height)


def build(automaton: Automaton, vector_bits: int, height: int) -> ir.Module:
    """Return the kernel for windows of some height. A rule that has no circuit has only the least."""
    try:
        circuits = [phase.circuit() for phase in automaton.phases]
    except CircuitTooLarge:
        return tile.emit_table(Stages(automaton.diagram), StripTiles, PATCH_SIDE)
    emitter, tiles = _started(automaton, vector_bits, height)
    planes = [tiles.read(plane) for plane in range(tiles.planes)]
    if plain := automaton.uncoloured:
        _step_if_few_colours(emitter, tiles, planes, cast(TwoState, plain))
    tiles.write(emitter.run(circuits, list(map(tiles.dealt, planes))))
    return emitter.finish()


def build_for_one_colour(automaton: Automaton, vector_bits: int, height: int) -> ir.Module:
    """Return a colour variant's kernel for a window that is known to see one state, which has one or two bits.

    It is given one of that state's planes, and writes both to `out` and to its second argument.
    """
    emitter, tiles = _started(automaton, vector_bits, height)
    before = tiles.dealt(tiles.read(0))
    tiles.write_twice(before, *emitter.run([cast(TwoState, automaton.uncoloured).circuit()], [before]))
    return emitter.finish()
