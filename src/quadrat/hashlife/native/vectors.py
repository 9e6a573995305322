"""Three steps of every look-up as a few vector instructions, which the compiler doesn't find by itself."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from quadrat.hashlife.native.structs import BUCKET, NODE_WIDTH
from quadrat.jit.cache import vector_bits
from quadrat.jit.compiler import Pointer
from quadrat.jit.intrinsics import instruction

_WORD, _LONG = ir.IntType(32), ir.IntType(64)

# A node's sixteenths are numbered a quarter at a time, and its nine half-squares as `recursion` lists them:
#
#      0  1  4  5          5  0  6
#      2  3  6  7          1  2  3
#      8  9 12 13          7  4  8
#     10 11 14 15
_STRADDLING = ((1, 4, 3, 6), (2, 3, 8, 9), (3, 6, 9, 12), (6, 7, 12, 13), (9, 12, 11, 14))
_OVERLAPPING = ((5, 0, 1, 2), (0, 6, 2, 3), (1, 2, 7, 4), (2, 3, 4, 8))


def _load(builder: Any, words: Any, count: int) -> Any:
    return builder.load(builder.bitcast(words, ir.VectorType(_WORD, count).as_pointer()), align=4)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """Return the chosen lanes of two vectors laid end to end."""
    chosen = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(_WORD, len(chosen))(chosen))


def _store_keys(builder: Any, first: Any, second: Any, keys: Iterable[Iterable[int]], out: Any) -> None:
    words = _shuffle(builder, first, second, (lane for key in keys for lane in key))
    builder.store(words, builder.bitcast(out, words.type.as_pointer()), align=4)


def _emit_straddling(builder: Any, nw: Any, ne: Any, sw: Any, se: Any, keys: Any) -> None:
    quarters = [_load(builder, quarter, NODE_WIDTH) for quarter in (nw, ne, sw, se)]
    north = _shuffle(builder, quarters[0], quarters[1], range(8))
    south = _shuffle(builder, quarters[2], quarters[3], range(8))
    _store_keys(builder, north, south, _STRADDLING[:4], keys)
    _store_keys(builder, north, south, _STRADDLING[4:], builder.gep(keys, [_LONG(4 * NODE_WIDTH)]))


def _emit_overlapping(builder: Any, nine: Any, keys: Any) -> None:
    last = builder.load(builder.gep(nine, [_LONG(8)]))
    ninth = builder.insert_element(ir.VectorType(_WORD, 8)(None), last, _WORD(0))
    _store_keys(builder, _load(builder, nine, 8), ninth, _OVERLAPPING, keys)


def _emit_tagged(builder: Any, bucket: Any, tag: Any, mask: Any) -> Any:
    vector = ir.VectorType(_WORD, BUCKET)

    def in_every_lane(value: Any) -> Any:
        first = builder.insert_element(vector(None), builder.trunc(value, _WORD), _WORD(0))
        return _shuffle(builder, first, first, [0] * BUCKET)

    def call(name: str, returns: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)

    # This clears the tag where it is the one sought, and leaves only the index there.
    slots = builder.xor(_load(builder, bucket, BUCKET), in_every_lane(tag))
    is_tagged = builder.icmp_unsigned("<=", slots, in_every_lane(mask))
    if vector_bits() == 512:
        packed = call("llvm.x86.avx512.mask.compress.v16i32", vector, slots, vector(None), is_tagged)
        index = builder.extract_element(packed, _WORD(0))
    else:
        index = call("llvm.vector.reduce.umax.v16i32", _WORD, builder.select(is_tagged, slots, vector(None)))
    return builder.zext(index, _LONG)


@instruction(_emit_straddling, returns=types.void)
def put_straddling(nw: Pointer, ne: Pointer, sw: Pointer, se: Pointer, keys: Pointer) -> None:
    """Write the keys of the five half-squares that straddle four nodes: north, west, centre, east and south."""


@instruction(_emit_overlapping, returns=types.void)
def put_overlapping(nine: Pointer, keys: Pointer) -> None:
    """Write the keys of the four overlapping blocks of nine squares."""


@instruction(_emit_tagged)
def tagged_index(bucket: Pointer, tag: int, mask: int) -> Any:
    """Return the index in one of a bucket's slots that have this tag above the mask, or 0 if none has."""
