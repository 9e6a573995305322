"""Vector code that runs one small board of a two-state rule, and says in four numbers what became of it.

A board is a 64-bit word for each row, with x = 0 as the lowest bit. It stays in registers for the whole run.
Its outermost ring of cells is cleared as it goes, so what flies off does not come back.
"""

from functools import lru_cache, reduce
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from quadrat.hashlife.kernels.circuit import Emitter
from quadrat.hashlife.kernels.frame import LONG, Value, splat
from quadrat.jit import cache
from quadrat.rules.circuit import Circuit
from quadrat.rules.rule import Automaton


class _BoardEmitter(Emitter):
    """The kernel is step(board, kept before, kept after, unused, summary, pairs of generations, unused, unused).

    The kept cells are those that have been alive all along. Their rows stay as they are dealt to the vectors.
    The summary is the population, the number of kept cells, and whether the ring was reached and the rows differ.
    """

    def board(self, circuit: Circuit) -> ir.Module:
        builder, (rows, kept_before, kept_after, _) = self.builder, self.leaves
        in_memory = ir.VectorType(LONG, self.rows)
        block = builder.trunc(self.load(rows, in_memory), ir.VectorType(self.vector.element, self.rows))
        start = [self.shuffle(block, block, self._rows_in(number)) for number in range(self.vectors)]
        state = [self.variable(vector) for vector in start]
        kept = [self.variable(self.load_part(kept_before, number)) for number in range(self.vectors)]
        spilled = self.variable(splat(self.vector, 0))
        with self.loop(LONG(0), self.generations):
            self._generation(circuit, [state])
            self._generation(circuit, [state])
            for number, (cells, always) in enumerate(zip(state, kept, strict=True)):
                now, inside = builder.load(cells), self._inside(number)
                builder.store(builder.or_(builder.load(spilled), builder.and_(now, builder.not_(inside))), spilled)
                builder.store(builder.and_(now, inside), cells)
                builder.store(builder.and_(now, builder.load(always)), always)
        end, kept = [builder.load(each) for each in state], [builder.load(each) for each in kept]
        self.store(builder.zext(self.rows_of(end, range(self.rows)), in_memory), rows)
        self.store(self.concatenate(kept), kept_after)
        changes = reduce(builder.or_, map(builder.xor, start, end))
        summary = self._count(end), self._count(kept), self._any(builder.load(spilled)), self._any(changes)
        for number, value in enumerate(summary):
            self.store(builder.zext(value, LONG), builder.gep(self.out, [LONG(8 * number)]))
        return self.finish()

    def load_part(self, address: Value, number: int) -> Value:
        return self.load(self.builder.gep(address, [LONG(number * self.lanes * self.rows // 8)]), self.vector)

    def _rows_in(self, number: int) -> range:
        return range(number, self.rows, self.vectors)

    def _inside(self, number: int) -> Value:
        row = (1 << self.rows - 1) - 2
        return self.vector([row if 0 < y < self.rows - 1 else 0 for y in self._rows_in(number)])

    def _count(self, vectors: list[Value]) -> Value:
        kind = f"v{self.lanes}i{self.rows}"
        counts = reduce(self.builder.add, (self.intrinsic(f"llvm.ctpop.{kind}", self.vector, v) for v in vectors))
        return self.intrinsic(f"llvm.vector.reduce.add.{kind}", self.vector.element, counts)

    def _any(self, vector: Value) -> Value:
        lanes = self.builder.icmp_unsigned("!=", vector, splat(self.vector, 0))
        bits = self.builder.bitcast(lanes, ir.IntType(self.lanes))
        return self.builder.icmp_unsigned("!=", bits, bits.type(0))


@lru_cache(maxsize=16)
def kernel_for(automaton: Automaton, side: int) -> cache.Library:
    """Return the kernel for a board of side 32 or 64. Its notes have the number of `vectors` that hold the rows."""

    def build() -> tuple[llvm.ModuleRef, dict[str, Any]]:
        emitter = _BoardEmitter(side // 2, cache.vector_bits())
        return llvm.parse_assembly(str(emitter.board(automaton.circuit()))), {"vectors": emitter.vectors}

    return cache.load_kernel(__name__, ("salvo board", str(side), automaton.digest, automaton.family), build)
