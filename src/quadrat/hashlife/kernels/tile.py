"""Kernels for chaos, which waste less on margins than a leaf kernel's three quarters.

A tile has a word for each row of each plane, with 4 spare bits at either end: it is 24 by 24 in words of 32 bits,
or 56 by 56 in words of 64. The kernel adds a border of 4 from the eight tiles around, and runs up to 4 generations.
Its third argument is room for three words: the changes in any row, in the top four, and in the bottom four.

`sparse_tile` and `dense_tile` are the two ways of keeping tiles.
"""

from abc import ABC, abstractmethod
from functools import reduce

from llvmlite import ir

from quadrat.hashlife.kernels import circuit, table
from quadrat.hashlife.kernels.frame import LONG, WORD, KernelFrame, Value, splat
from quadrat.hashlife.kernels.lookup_tables import Stages
from quadrat.hashlife.native.structs import PATCH_REACH
from quadrat.rules.circuit import Circuit, plane_count
from quadrat.rules.rule import Automaton

Block = list[Value]
"""One plane of a tile and its border, as vectors of rows."""


class Tiles(ABC):
    """Reading a block, and writing the tile in its middle. The kernel deals its rows to so many `vectors`."""

    def __init__(self, frame: KernelFrame, planes: int, vectors: int) -> None:
        self.frame, self.builder, self.planes, self.vectors = frame, frame.builder, planes, vectors
        self.rows = 2 * frame.side
        self.side, self.word = self.rows - 2 * PATCH_REACH, ir.IntType(self.rows)
        self.cell_bits = ((1 << self.side) - 1) << PATCH_REACH

    @abstractmethod
    def read(self, plane: int) -> Block: ...

    @abstractmethod
    def write(self, planes: list[Block]) -> None: ...

    def dealt(self, block: Block) -> Block:
        return block

    def gathered(self, block: Block) -> Block:
        return block

    def argument(self, number: int, kind: Value) -> Value:
        return self.builder.bitcast(self.frame.leaves[number], kind.as_pointer())

    def widened(self, west: Value, own: Value, east: Value) -> Value:
        """Return rows, with their spare bits filled from either side."""
        builder, side = self.builder, splat(own.type, self.side)
        return builder.or_(own, builder.or_(builder.lshr(west, side), builder.shl(east, side)))

    def union(self, block: Block) -> Value:
        rows = reduce(self.builder.or_, block)
        return self.frame.intrinsic(f"llvm.vector.reduce.or.v{rows.type.count}i{self.rows}", self.word, rows)


def emit_circuit(
    automaton: Automaton, circuits: list[Circuit], kind: type[Tiles], side: int, vector_bits: int
) -> ir.Module:
    emitter = circuit.Emitter(side // 2 + PATCH_REACH, vector_bits)
    builder, tiles = emitter.builder, kind(emitter, plane_count(automaton.states), emitter.vectors)

    def run(phases: list[Circuit], blocks: list[Block]) -> list[Block]:
        return list(map(tiles.gathered, emitter.run(phases, list(map(tiles.dealt, blocks)))))

    def only_if(condition: Value, block: Block) -> Block:
        return [builder.select(condition, rows, splat(rows.type, 0)) for rows in block]

    blocks, nothing = [tiles.read(plane) for plane in range(tiles.planes)], tiles.word(0)
    if automaton.uncoloured:
        # Colours soon gather in large domains, and within one the plain rule does, with a fraction of the gates.
        alive = [reduce(builder.or_, vectors) for vectors in zip(*blocks, strict=True)]
        present = [builder.icmp_unsigned("!=", tiles.union(block), nothing) for block in blocks]
        odd = [
            rows
            for is_present, block in zip(present, blocks, strict=True)
            for rows in only_if(is_present, list(map(builder.xor, block, alive)))
        ]
        with builder.if_then(builder.icmp_unsigned("==", tiles.union(odd), nothing)):
            (block,) = run([automaton.uncoloured.circuit()], [alive])
            tiles.write([only_if(is_present, block) for is_present in present])
            builder.ret_void()
    tiles.write(run(circuits, blocks))
    return emitter.finish()


def emit_table(stages: Stages, kind: type[Tiles], side: int) -> ir.Module:
    emitter = table.Emitter(stages, side // 2 + PATCH_REACH)
    builder, tiles = emitter.builder, kind(emitter, emitter.planes, 1)
    blocks, bits = [tiles.read(plane)[0] for plane in range(emitter.planes)], ir.VectorType(ir.IntType(1), tiles.rows)
    results = [builder.alloca(ir.VectorType(WORD, tiles.rows)) for _ in blocks]
    with emitter.loop(LONG(0), LONG(tiles.rows)) as y:
        cells = (builder.zext(builder.bitcast(builder.extract_element(rows, y), bits), emitter.row) for rows in blocks)
        states = reduce(builder.or_, (builder.shl(row, splat(emitter.row, plane)) for plane, row in enumerate(cells)))
        builder.store(states, emitter.row_at(LONG(0), y))
    emitter.run(PATCH_REACH)
    with emitter.loop(LONG(PATCH_REACH), LONG(PATCH_REACH + side)) as y:
        states = builder.load(emitter.row_at(emitter.generations, y))
        for plane, result in enumerate(results):
            row = builder.bitcast(builder.trunc(builder.lshr(states, splat(emitter.row, plane)), bits), WORD)
            builder.store(row, builder.gep(builder.bitcast(result, WORD.as_pointer()), [y]))
    tiles.write([tiles.gathered([builder.load(result)]) for result in results])
    return emitter.finish()
