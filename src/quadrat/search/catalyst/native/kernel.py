"""Vector code that steps some rows of one column of a board, and says where their live cells are.

The engine's tiles and the census's strips step several generations at once, and the salvos' boards lose what reaches
their edge. A catalyst must be watched in every generation, on a board that loses nothing.
"""

from functools import lru_cache, reduce
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from quadrat.hashlife.kernels.circuit import Emitter
from quadrat.hashlife.kernels.frame import LONG, Value, splat
from quadrat.jit import cache
from quadrat.rules.circuit import Circuit, CircuitTooLarge, Gate, Plane, Shift
from quadrat.rules.rule import Automaton
from quadrat.search.catalyst.native.structs import FAR

# A signal, in the column and the row that are so far from those in hand.
_Term = tuple[int, int, int]


class _ColumnEmitter(Emitter):
    """The kernel is step(source, target, unused, unused, summary, rows, the board's height, unused).

    It rounds the rows up to whole vectors. The summary is the union of the new words, the first row that has a live
    cell, and the row after the last.
    """

    def column(self, circuit: Circuit) -> ir.Module:
        builder, (source, target, _, _) = self.builder, self.leaves
        union, top, bottom = map(self.variable, (splat(self.vector, 0), LONG(FAR), LONG(-FAR)))
        vector_count = builder.udiv(builder.add(self.generations, LONG(self.lanes - 1)), LONG(self.lanes))
        with self.loop(LONG(0), vector_count) as number:
            y = builder.mul(number, LONG(self.lanes))
            planes = self._outputs(circuit, source, y)
            for plane, words in enumerate(planes):
                self.store(words, self._address(target, plane, y))
            alive = reduce(builder.or_, planes)
            builder.store(builder.or_(builder.load(union), alive), union)
            self._note_rows(alive, y, top, bottom)
        columns = self.intrinsic(f"llvm.vector.reduce.or.v{self.lanes}i64", LONG, builder.load(union))
        for number, value in enumerate((columns, builder.load(top), builder.load(bottom))):
            self.store(value, builder.gep(self.out, [LONG(8 * number)]))
        return self.finish()

    def _address(self, board: Value, plane: int, y: Value) -> Value:
        """Return a row's address. Planes are counted on into the columns on either side."""
        word = self.builder.add(self.builder.mul(self.parity, LONG(plane)), y)
        return self.builder.gep(board, [self.builder.mul(word, LONG(8))])

    def _outputs(self, circuit: Circuit, board: Value, y: Value) -> list[Value]:
        wanted = [(output, 0, 0) for output in circuit.outputs]
        sources: dict[_Term, list[_Term]] = {}
        while wanted:
            if (term := wanted.pop()) not in sources:
                sources[term] = _sources_of(circuit, term)
                wanted += sources[term]
        values: dict[_Term, Value] = {}
        # A signal's sources have lower numbers than it has.
        for term in sorted(sources):
            (signal, column, row), operands = term, [values[source] for source in sources[term]]
            part = circuit.parts[signal]
            if isinstance(part, Plane):
                plane = column * len(circuit.planes) + part.number
                values[term] = self.load(self._address(board, plane, self.builder.add(y, LONG(row))), self.vector)
            elif isinstance(part, Gate):
                values[term] = self._gate(part.table, operands)
            elif part.dx:
                shift = splat(self.vector, 63 if part.dx > 0 else 1)
                values[term] = self.intrinsic(f"llvm.fshl.v{self.lanes}i64", self.vector, *operands, shift)
            else:
                values[term] = operands[0]
        return [values[output, 0, 0] for output in circuit.outputs]

    def _note_rows(self, alive: Value, y: Value, top: Value, bottom: Value) -> None:
        builder = self.builder
        flags = builder.icmp_unsigned("!=", alive, splat(self.vector, 0))
        rows = builder.zext(builder.bitcast(flags, ir.IntType(self.lanes)), LONG)
        is_empty, defined_for_zero = builder.icmp_unsigned("==", rows, LONG(0)), ir.IntType(1)(0)
        first = builder.select(is_empty, LONG(FAR), builder.add(y, builder.cttz(rows, defined_for_zero)))
        stop = builder.sub(builder.add(y, LONG(64)), builder.ctlz(rows, defined_for_zero))
        builder.store(self.intrinsic("llvm.smin.i64", LONG, builder.load(top), first), top)
        builder.store(builder.select(is_empty, builder.load(bottom), stop), bottom)


def _sources_of(circuit: Circuit, term: _Term) -> list[_Term]:
    """Return what a term is made from. A shift along a row needs two columns, of which the eastern comes first."""
    signal, column, row = term
    part = circuit.parts[signal]
    if isinstance(part, Gate):
        return [(source, column, row) for source in part.inputs]
    if not isinstance(part, Shift):
        return []
    if part.dy:
        return [(part.source, column, row + part.dy)]
    eastern = column + max(part.dx, 0)
    return [(part.source, eastern, row), (part.source, eastern - 1, row)]


@lru_cache(maxsize=16)
def kernel_for(phase: Automaton) -> cache.Library | None:
    """Return the kernel for one of a rule's phases, or None if it is a table too large for a circuit."""

    def build() -> tuple[llvm.ModuleRef, dict[str, Any]]:
        return llvm.parse_assembly(str(_ColumnEmitter(32, cache.vector_bits()).column(phase.circuit()))), {}

    try:
        return cache.load_kernel(__name__, ("catalyst column", phase.digest, phase.family), build)
    except CircuitTooLarge:
        return None
