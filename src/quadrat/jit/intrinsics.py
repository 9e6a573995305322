"""The few machine operations that Numba's Python lacks.

Each is declared as a typed function, for readers and mypy, with an emitter for its LLVM IR. All integers are
signed, because Numba turns a mix of signed and unsigned 64-bit integers into something else.
"""

import inspect
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from quadrat.jit.compiler import Function, Pointer
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE

_BIT, _BYTE, _WORD, _LONG, _WIDE = (ir.IntType(bits) for bits in (1, 8, 32, 64, 128))
_ADDRESS = _BYTE.as_pointer()


def instruction(emit: Callable[..., Any], returns: Any = types.int64) -> Callable[[Function], Function]:
    """Make calls to a function compile to `emit(builder, *arguments)`. `returns` is a Numba type,
    or a function from the first argument's type to one."""

    def register(function: Function) -> Function:
        def typer(*arguments: Any) -> Any:
            widened = [types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments]
            return (returns if isinstance(returns, types.Type) else returns(arguments[0]))(*widened)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = emit(builder, *values)
            return context.get_dummy_value() if returns is types.void else result

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _emit_address(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.gep(pointer, [index])


def _emit_prefetch(builder: Any, pointer: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [_ADDRESS, _WORD, _WORD, _WORD])
    prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, keep_in_all_caches, as_data = _WORD(0), _WORD(3), _WORD(1)
    builder.call(prefetch, [builder.bitcast(pointer, _ADDRESS), for_reading, keep_in_all_caches, as_data])


def _emit_long_at(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(pointer, [index]), _LONG.as_pointer()), align=4)


def _emit_mix(builder: Any, a: Any, b: Any) -> Any:
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.xor(product, builder.lshr(product, _WIDE(64))), _LONG)


def _emit_matching(builder: Any, bucket: Any, mask: Any, wanted: Any) -> Any:
    vector = ir.VectorType(_WORD, WORDS_IN_A_CACHE_LINE)

    def in_every_lane(value: Any) -> Any:
        first = builder.insert_element(vector(None), builder.trunc(value, _WORD), _WORD(0))
        return builder.shuffle_vector(first, first, vector(None))

    slots = builder.load(builder.bitcast(bucket, vector.as_pointer()), align=4 * WORDS_IN_A_CACHE_LINE)
    equal = builder.icmp_unsigned("==", builder.and_(slots, in_every_lane(mask)), in_every_lane(wanted))
    return builder.zext(builder.bitcast(equal, ir.IntType(WORDS_IN_A_CACHE_LINE)), _LONG)


def _emit_call_kernel(builder: Any, code: Any, *arguments: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.inttoptr(code, signature.as_pointer()), arguments)


def _emit_call_export(builder: Any, code: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(_LONG, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(code, signature.as_pointer()), arguments)


def _emit_acquire(builder: Any, pointer: Any) -> Any:
    return builder.sext(builder.load_atomic(pointer, "acquire", align=4), _LONG)


def _emit_publish(builder: Any, pointer: Any, value: Any) -> None:
    builder.store_atomic(builder.trunc(value, _WORD), pointer, "release", align=4)


def _emit_exchange(builder: Any, pointer: Any, *values: Any) -> Any:
    old, new = (builder.trunc(value, pointer.type.pointee) for value in values)
    return builder.extract_value(builder.cmpxchg(pointer, old, new, "acq_rel", "acquire"), 1)


def _emit_pause(builder: Any) -> None:
    if platform.machine().lower() in ("x86_64", "amd64"):
        signature = ir.FunctionType(ir.VoidType(), [])
        builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.sse2.pause"), [])


@instruction(_emit_address, returns=lambda pointer: pointer.dtype)
def item(structures: Pointer, index: int) -> Any:
    """Return the structure at `structures[index]`, by reference."""


@instruction(_emit_address, returns=lambda pointer: pointer)
def at(pointer: Pointer, index: int) -> Pointer:
    """Return the address of `pointer[index]`."""


@instruction(_emit_prefetch, returns=types.void)
def prefetch(pointer: Pointer) -> None:
    """Start fetching a cache line."""


@instruction(_emit_long_at)
def long_at(words: Pointer, index: int) -> Any:
    """Return two 32-bit words as one integer."""


@instruction(_emit_mix)
def mix(a: int, b: int) -> Any:
    """Return the two halves of the 128-bit product, exclusive-ored: the mixing step of Wang Yi's wyhash."""


@instruction(_emit_matching)
def matching(bucket: Pointer, mask: int, wanted: int) -> Any:
    """Return a bit for each slot of a bucket where `slot & mask == wanted`."""


@instruction(lambda builder, bits: builder.cttz(bits, _BIT(0)))
def trailing_zeros(bits: int) -> Any:
    """Return the position of the lowest set bit; 64 if there is none."""


@instruction(lambda builder, bits: builder.ctlz(bits, _BIT(0)))
def leading_zeros(bits: int) -> Any:
    """Return the number of clear bits above the highest set one, of 64."""


@instruction(lambda builder, bits: builder.ctpop(bits))
def bit_count(bits: int) -> Any:
    """Return the number of set bits."""


@instruction(_emit_call_kernel, returns=types.void)
def call_kernel(
    code: int,
    nw: Pointer,
    ne: Pointer,
    sw: Pointer,
    se: Pointer,
    out: Pointer,
    steps: int,
    parity: int,
    data: int,
) -> None:
    """Call the kernel at an address."""


@instruction(_emit_call_export)
def call_export(code: int, structure: Any, first: int, second: int) -> Any:
    """Call an exported function at its address, which saves compiling a large one twice."""


@instruction(_emit_acquire)
def acquire(word: Pointer) -> Any:
    """Read a word that another thread may write, and from then on see all that it wrote before."""


@instruction(_emit_publish, returns=types.void)
def publish(word: Pointer, value: int) -> None:
    """Write a word for another thread to `acquire`."""


@instruction(_emit_exchange, returns=types.boolean)
def exchange(place: Pointer, old: int, new: int) -> Any:
    """Atomically replace `old` by `new`. Return False if something else was there."""


@instruction(lambda builder, place, amount: builder.atomic_rmw("add", place, amount, "acq_rel"))
def fetch_add(long: Pointer, amount: int) -> Any:
    """Add atomically, and return the value before."""


@instruction(lambda builder: builder.fence("acquire"), returns=types.void)
def fence() -> None:
    """Keep later reads after earlier ones."""


@instruction(_emit_pause, returns=types.void)
def pause() -> None:
    """Tell the processor that this loop only waits."""
