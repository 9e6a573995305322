"""What every kernel's IR has in common: its signature, loops, and moving rows in and out of leaves."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from llvmlite import ir

Value: TypeAlias = Any
BYTE, WORD, LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
ADDRESS = BYTE.as_pointer()
_ATTRIBUTES = ("nounwind", '"min-legal-vector-width"="512"')


class _WideVectors(ir.FunctionAttributes):  # type: ignore[misc]
    """Allows the attribute without which LLVM may split 512-bit vectors in two."""

    _known = frozenset({"noinline", *_ATTRIBUTES})


class KernelFrame:
    """The function step(nw, ne, sw, se, out, generations, parity, data), being written."""

    def __init__(self, side: int, module: ir.Module | None = None, name: str = "step") -> None:
        self.side = side
        self.module = module or ir.Module()
        signature = ir.FunctionType(ir.VoidType(), [ADDRESS] * 5 + [LONG] * 3)
        function = ir.Function(self.module, signature, name)
        function.attributes = _WideVectors(_ATTRIBUTES)
        *self.leaves, self.out, self.generations, self.parity, self.data = function.args
        self.builder = ir.IRBuilder(function.append_basic_block())

    def finish(self) -> ir.Module:
        self.builder.ret_void()
        return self.module

    def variable(self, value: Value) -> Value:
        """Return a place that is set to this value here."""
        with self.builder.goto_entry_block():
            place = self.builder.alloca(value.type)
        self.builder.store(value, place)
        return place

    def load(self, address: Value, kind: Value) -> Value:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1)

    def store(self, value: Value, address: Value) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def broadcast(self, value: Value, lanes: int) -> Value:
        first = self.builder.insert_element(ir.VectorType(value.type, lanes)(None), value, WORD(0))
        return self.shuffle(first, first, [0] * lanes)

    def load_plane(self, leaf: Value, plane: int, kind: Value) -> Value:
        return self.builder.load(self._plane(leaf, plane, kind), align=8)

    def store_plane(self, plane: int, value: Value) -> None:
        self.builder.store(value, self._plane(self.out, plane, value.type), align=8)

    def _plane(self, leaf: Value, plane: int, kind: Value) -> Value:
        return self.builder.bitcast(self.builder.gep(leaf, [LONG(plane * self.side**2 // 8)]), kind.as_pointer())

    def shuffle(self, first: Value, second: Value, lanes: Iterable[int]) -> Value:
        """Return the chosen lanes of two vectors laid end to end."""
        chosen = list(lanes)
        return self.builder.shuffle_vector(first, second, ir.VectorType(WORD, len(chosen))(chosen))

    def concatenate(self, vectors: list[Value]) -> Value:
        while len(vectors) > 1:
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [self.shuffle(a, b, range(2 * a.type.count)) for a, b in pairs]
        return vectors[0]

    def rows_of(self, vectors: list[Value], rows: range) -> Value:
        """Return some of the rows that were dealt to these vectors, gathered up again in order."""
        block, count, lanes = self.concatenate(vectors), len(vectors), vectors[0].type.count
        return self.shuffle(block, block, (y % count * lanes + y // count for y in rows))

    def intrinsic(self, name: str, returns: Value, *arguments: Value) -> Value:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.builder.call(function, arguments)

    @contextmanager
    def loop(self, start: Value, stop: Value) -> Iterator[Value]:
        """Repeat the code emitted inside for each count in range(start, stop)."""
        builder, entry = self.builder, self.builder.block
        test, body, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        count = builder.phi(LONG)
        count.add_incoming(start, entry)
        builder.cbranch(builder.icmp_signed("<", count, stop), body, after)
        builder.position_at_end(body)
        yield count
        count.add_incoming(builder.add(count, LONG(1)), builder.block)
        builder.branch(test)
        builder.position_at_end(after)


def splat(kind: Value, value: int) -> Value:
    return kind([value] * kind.count)
