"""The kernel that steps a window of 32 by 32 cells, which may be anywhere on a bitmap: see `native.windows`.

The bitmap is in upright strips, with a word for each row. A strip holds a line of words for each copy, each plane,
and each vector that rows are dealt to. So a window's vector is one load from each of two strips, shifted together.

The function is step(strip, place, ...), where `strip` is the western one and `place` is a `structs.Window`. It keeps
the cells in registers, and goes on for as long as there are changes and all are in the window's middle.
"""

from collections.abc import Sequence
from functools import reduce

from llvmlite import ir

from quadrat.hashlife.kernels import circuit
from quadrat.hashlife.kernels.frame import LONG, WORD, Value, splat
from quadrat.hashlife.native.structs import PATCH_REACH, WINDOW_COPIES, WINDOW_SIDE, Window
from quadrat.rules.circuit import Circuit


def emit(phases: Sequence[Circuit], vector_bits: int) -> ir.Module:
    return _Emitter(len(phases[0].planes), vector_bits).kernel(phases)


class _Emitter(circuit.Emitter):
    def __init__(self, planes: int, vector_bits: int) -> None:
        super().__init__(WINDOW_SIDE // 2, vector_bits)
        builder, self.planes = self.builder, planes
        self.generations, self.parity = LONG(PATCH_REACH), LONG(0)
        self.line, self.strip = builder.load(self._field("line")), builder.load(self._field("strip"))
        self.shift = self.broadcast(builder.trunc(builder.load(self._field("shift")), WORD), self.lanes)
        rows = [builder.add(builder.load(self._field("y")), LONG(vector)) for vector in range(self.vectors)]
        count = LONG(self.vectors)
        self.starts = [
            builder.add(builder.mul(builder.urem(y, count), self.line), builder.udiv(y, count)) for y in rows
        ]

    def kernel(self, phases: Sequence[Circuit]) -> ir.Module:
        builder = self.builder
        copy, steps = (self.variable(builder.load(self._field(name))) for name in ("copy", "steps"))
        state = [
            [
                self.variable(self._read(self._words(builder.load(copy), plane, vector)))
                for vector in range(self.vectors)
            ]
            for plane in range(self.planes)
        ]
        again, after = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(again)

        builder.position_at_end(again)
        results = self.run(phases, [[builder.load(variable) for variable in variables] for variables in state])
        later = builder.add(builder.load(copy), LONG(1))
        later = builder.select(builder.icmp_unsigned("==", later, LONG(WINDOW_COPIES)), LONG(0), later)
        builder.store(later, copy)
        builder.store(builder.sub(builder.load(steps), LONG(1)), steps)
        changes = [self._write(later, vector, results, state) for vector in range(self.vectors)]
        strays = [
            builder.and_(rows, builder.not_(self._inside(vector, 2 * PATCH_REACH)))
            for vector, rows in enumerate(changes)
        ]
        stays = builder.and_(self._any(changes), builder.not_(self._any(strays)))
        builder.cbranch(builder.and_(stays, builder.icmp_signed(">", builder.load(steps), LONG(0))), again, after)

        builder.position_at_end(after)
        builder.store(later, self._field("copy"))
        builder.store(builder.load(steps), self._field("steps"))
        builder.store(self._union(changes), self._field("columns"))
        row_bits = [self._row_bits(vector, rows) for vector, rows in enumerate(changes)]
        builder.store(self._union(row_bits), self._field("rows"))
        return self.finish()

    def _field(self, name: str) -> Value:
        address = self.builder.gep(self.leaves[1], [LONG(getattr(Window, name).offset)])
        return self.builder.bitcast(address, LONG.as_pointer())

    def _words(self, copy: Value, plane: int, vector: int) -> tuple[Value, Value]:
        """Return the addresses of a vector's rows in the western strip and in the eastern."""
        builder = self.builder
        lines = builder.mul(builder.add(builder.mul(copy, LONG(self.planes)), LONG(plane)), LONG(self.vectors))
        start = builder.add(builder.mul(lines, self.line), self.starts[vector])
        west = builder.gep(builder.bitcast(self.leaves[0], WORD.as_pointer()), [start])
        return west, builder.gep(west, [self.strip])

    def _funnel(self, way: str, high: Value, low: Value) -> Value:
        return self.intrinsic(f"llvm.fsh{way}.v{self.lanes}i32", self.vector, high, low, self.shift)

    def _read(self, words: tuple[Value, Value]) -> Value:
        west, east = (self.load(address, self.vector) for address in words)
        return self._funnel("r", east, west)

    def _write(self, copy: Value, vector: int, results: list[list[Value]], state: list[list[Value]]) -> Value:
        """Overwrite the cells that are sure, take the rest of the window from that copy, and return the changes."""
        builder, zero, changes = self.builder, splat(self.vector, 0), []
        for plane in range(self.planes):
            words = self._words(copy, plane, vector)
            west, east = (self.load(address, self.vector) for address in words)
            before = self._funnel("r", east, west)
            change = builder.and_(builder.xor(results[plane][vector], before), self._inside(vector, PATCH_REACH))
            self.store(builder.xor(west, self._funnel("l", change, zero)), words[0])
            self.store(builder.xor(east, self._funnel("l", zero, change)), words[1])
            builder.store(builder.xor(before, change), state[plane][vector])
            changes.append(change)
        return reduce(builder.or_, changes)

    def _inside(self, vector: int, border: int) -> Value:
        """Return a vector's cells that aren't in a border of the window."""
        inside = range(border, WINDOW_SIDE - border)
        bits = sum(1 << x for x in inside)
        return self.vector([bits if y in inside else 0 for y in range(vector, WINDOW_SIDE, self.vectors)])

    def _row_bits(self, vector: int, rows: Value) -> Value:
        """Return bit y, in each row y that isn't empty."""
        zero, bits = splat(self.vector, 0), [1 << y for y in range(vector, WINDOW_SIDE, self.vectors)]
        return self.builder.select(self.builder.icmp_unsigned("!=", rows, zero), self.vector(bits), zero)

    def _any(self, vectors: list[Value]) -> Value:
        flags = self.builder.icmp_unsigned("!=", reduce(self.builder.or_, vectors), splat(self.vector, 0))
        return self.intrinsic(f"llvm.vector.reduce.or.v{self.lanes}i1", ir.IntType(1), flags)

    def _union(self, vectors: list[Value]) -> Value:
        word = self.intrinsic(f"llvm.vector.reduce.or.v{self.lanes}i32", WORD, reduce(self.builder.or_, vectors))
        return self.builder.zext(word, LONG)
