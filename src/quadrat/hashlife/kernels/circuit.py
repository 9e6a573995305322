"""Vector code for a circuit. Each row of the block is one lane, so east and west are shifts of bits.

Rows are dealt to the vectors like cards: with n vectors, row y is lane y // n of vector y % n. Then the row
above is the same lane of the previous vector, and only one vector in n needs its lanes moved.

What lies beyond the block's edge is unknown, and the error moves in by a cell each generation. It never
reaches the central leaf.
"""

from collections.abc import Sequence
from functools import cache

from llvmlite import ir

from quadrat.hashlife.kernels.frame import LONG, WORD, KernelFrame, Value, splat
from quadrat.rules.circuit import INPUT_TABLES, Circuit, Gate, Plane, Shift

_PARITY, _MAJORITY = 0x96, 0xE8
# The generations between a leaf kernel's looks at whether anything still changes. It must be even, for two phases.
_STRIDE = 4
# Smaller leaves get too few generations for looking to pay.
_LEAST_SIDE_FOR_STRIDES = 32

Planes = list[list[Value]]
"""The vectors of each plane of a block."""


def vector_count(rows: int, vector_bits: int) -> int:
    """Return how many vectors a square block's rows are dealt to."""
    return rows // min(rows, vector_bits // rows)


class Emitter(KernelFrame):
    def __init__(self, side: int, vector_bits: int) -> None:
        super().__init__(side)
        self.rows = 2 * side
        self.vectors = vector_count(self.rows, vector_bits)
        self.lanes = self.rows // self.vectors
        self.vector = ir.VectorType(ir.IntType(self.rows), self.lanes)
        self.has_ternary_logic = vector_bits == 512

    def kernel(self, phases: Sequence[Circuit]) -> ir.Module:
        """Return a leaf kernel that runs one circuit, or two that take turns."""
        state = self._variables([self._read_block(plane) for plane in range(len(phases[0].planes))])
        if self.side >= _LEAST_SIDE_FOR_STRIDES:
            self._advance_while_changing(phases, state)
        else:
            self._advance(phases, state, LONG(0), self.generations)
        for plane, vectors in enumerate(self._values(state)):
            self._write_centre(plane, vectors)
        return self.finish()

    def run(self, phases: Sequence[Circuit], planes: Planes) -> Planes:
        """Return each plane's vectors, after all the generations."""
        state = self._variables(planes)
        self._advance(phases, state, LONG(0), self.generations)
        return self._values(state)

    def _variables(self, planes: Planes) -> Planes:
        return [[self.variable(vector) for vector in vectors] for vectors in planes]

    def _values(self, state: Planes) -> Planes:
        return [[self.builder.load(variable) for variable in variables] for variables in state]

    def _advance(self, phases: Sequence[Circuit], state: Planes, start: Value, stop: Value) -> None:
        """Take the state from one of the kernel's generations to a later one."""
        builder = self.builder
        with self.loop(builder.add(self.parity, start), builder.add(self.parity, stop)) as generation:
            if len(phases) == 1:
                self._generation(phases[0], state)
            else:
                with builder.if_else(builder.trunc(generation, ir.IntType(1))) as (odd, even):
                    with odd:
                        self._generation(phases[1], state)
                    with even:
                        self._generation(phases[0], state)

    def _advance_while_changing(self, phases: Sequence[Circuit], state: Planes) -> None:
        """Go by strides, and skip the rest once one has changed nothing in the part of the block that is still known.

        In most new blocks of a machine, what moves is too far out to reach the central leaf.
        """
        builder, stride, end = self.builder, LONG(_STRIDE), self.builder.append_basic_block()
        is_whole_strides = builder.icmp_signed("==", builder.urem(self.generations, stride), LONG(0))
        strides = builder.udiv(builder.add(self.generations, LONG(_STRIDE - 1)), stride)
        with self.loop(LONG(0), strides) as done:
            start, before = builder.mul(done, stride), self._values(state)
            stop = builder.add(start, stride)
            has_more = builder.icmp_signed("<", stop, self.generations)
            self._advance(phases, state, start, builder.select(has_more, stop, self.generations))
            with builder.if_then(builder.and_(has_more, is_whole_strides)):
                is_unchanged = self._is_unchanged(before, self._values(state), stop)
                with builder.if_then(is_unchanged):
                    builder.branch(end)
        builder.branch(end)
        builder.position_at_end(end)

    def _is_unchanged(self, before: Planes, after: Planes, margin: Value) -> Value:
        """Return whether two states agree wherever they are `margin` cells from the edge, a multiple of the stride."""
        builder, nothing = self.builder, splat(self.vector, 0)
        margins = self.broadcast(builder.trunc(margin, self.vector.element), self.lanes)
        columns = builder.shl(builder.lshr(splat(self.vector, -1), builder.add(margins, margins)), margins)
        changes = nothing
        # The same lane of a stride of vectors holds rows that are all within the margin, or all outside it.
        for first in range(0, self.vectors, _STRIDE):
            differences = nothing
            for old, new in zip(before, after, strict=True):
                for vector in range(first, min(first + _STRIDE, self.vectors)):
                    differences = builder.or_(differences, builder.xor(old[vector], new[vector]))
            depths = self.vector([min(y, self.rows - 1 - y) for y in range(first, self.rows, self.vectors)])
            is_inside = builder.icmp_signed(">=", depths, margins)
            changes = builder.or_(changes, builder.select(is_inside, differences, nothing))
        is_changed = builder.icmp_signed("!=", builder.and_(changes, columns), nothing)
        return builder.icmp_signed("==", builder.bitcast(is_changed, ir.IntType(self.lanes)), ir.IntType(self.lanes)(0))

    def _read_block(self, plane: int) -> list[Value]:
        side = self.side
        nw, ne, sw, se = (self.load_plane(leaf, plane, ir.VectorType(ir.IntType(side), side)) for leaf in self.leaves)
        side_by_side = [lane for y in range(side) for lane in (y, side + y)]
        top, bottom = (
            self.builder.bitcast(self.shuffle(west, east, side_by_side), ir.VectorType(self.vector.element, side))
            for west, east in ((nw, ne), (sw, se))
        )
        return [self.shuffle(top, bottom, range(first, self.rows, self.vectors)) for first in range(self.vectors)]

    def _write_centre(self, plane: int, vectors: list[Value]) -> None:
        margin = self.side // 2
        rows = self.rows_of(vectors, range(margin, margin + self.side))
        rows = self.builder.lshr(rows, splat(rows.type, margin))
        self.store_plane(plane, self.builder.trunc(rows, ir.VectorType(ir.IntType(self.side), self.side)))

    def _generation(self, circuit: Circuit, state: Planes) -> None:
        planes = self._values(state)
        values: dict[tuple[int, int], Value] = {}
        # One vector at a time and on demand, so that few values are alive at once.
        for vector in range(self.vectors):
            for output, variables in zip(circuit.outputs, state, strict=True):
                wanted = [(output, vector)]
                while wanted:
                    signal, index = wanted[-1]
                    part = circuit.parts[signal]
                    sources = self._sources(circuit, part, index)
                    if missing := [source for source in sources if source not in values]:
                        wanted += missing
                    elif wanted.pop() not in values:
                        operands = [values[source] for source in sources]
                        is_plane = isinstance(part, Plane)
                        values[signal, index] = (
                            planes[part[0]][index] if is_plane else self._part(part, index, operands)
                        )
                self.builder.store(values[output, vector], variables[vector])

    def _sources(self, circuit: Circuit, part: Plane | Shift | Gate, vector: int) -> list[tuple[int, int]]:
        if isinstance(part, Shift):
            return [(part.source, (vector + part.dy) % self.vectors)]
        inputs = list(part.inputs) if isinstance(part, Gate) else []
        if isinstance(part, Gate) and part.table in (_PARITY, _MAJORITY):
            # An adder starts with its first two inputs. Down a column, two rows can share that half.
            beyond = 1 if vector & 1 else -1
            inputs.sort(key=lambda signal: isinstance(source := circuit.parts[signal], Shift) and source.dy == beyond)
        return [(source, vector) for source in inputs]

    def _part(self, part: Plane | Shift | Gate, vector: int, operands: list[Value]) -> Value:
        if not isinstance(part, Shift):
            return self._gate(part[0], operands)
        (source,) = operands
        if part.dx:
            return (self.builder.lshr if part.dx > 0 else self.builder.shl)(source, splat(self.vector, 1))
        if 0 <= vector + part.dy < self.vectors:
            return source
        return self.shuffle(source, source, ((lane + part.dy) % self.lanes for lane in range(self.lanes)))

    def _gate(self, table: int, operands: list[Value]) -> Value:
        builder = self.builder
        if self.has_ternary_logic and len(operands) == 3:
            bits = self.lanes * self.rows
            words = ir.VectorType(WORD if self.rows < 64 else LONG, bits // max(self.rows, 32))
            name = f"llvm.x86.avx512.pternlog.{'d' if self.rows < 64 else 'q'}.{bits}"
            inputs = [builder.bitcast(operand, words) for operand in operands]
            return builder.bitcast(self.intrinsic(name, words, *inputs, WORD(table)), self.vector)
        if table in (_PARITY, _MAJORITY):
            a, b, c = operands
            odd = builder.xor(a, b)
            return builder.xor(odd, c) if table == _PARITY else builder.or_(builder.and_(a, b), builder.and_(odd, c))
        if table in (0, 0xFF):
            return splat(self.vector, -(table & 1))
        if table in INPUT_TABLES:
            index = INPUT_TABLES.index(table)
            return operands[index] if index < len(operands) else splat(self.vector, 0)
        operation, left, right = _shortest_formulas()[table]
        a, b = self._gate(left, operands), self._gate(right, operands)
        return builder.and_(a, builder.not_(b)) if operation == "and_not" else getattr(builder, operation)(a, b)


@cache
def _shortest_formulas() -> dict[int, tuple[str, int, int]]:
    """Return for each function of three inputs the last step of a shortest formula: an operation on two others."""
    formulas: dict[int, tuple[str, int, int]] = {}
    by_cost = [[*INPUT_TABLES, 0, 0xFF]]
    while sum(map(len, by_cost)) < 256:
        found = []
        for lefts, rights in zip(by_cost, reversed(by_cost), strict=True):
            for a, b in ((a, b) for a in lefts for b in rights):
                for operation, table in (
                    ("and_", a & b),
                    ("or_", a | b),
                    ("xor", a ^ b),
                    ("and_not", a & ~b),
                ):
                    if table not in formulas and table not in by_cost[0]:
                        formulas[table] = (operation, a, b)
                        found.append(table)
        by_cost.append(found)
    return formulas
