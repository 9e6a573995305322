"""Working on a band of rows as one vector.

The compiler makes vector code only of long loops, and a catalyst is a few rows tall. Writing those singly would also
stall the kernel, which reads them as a vector.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from quadrat.jit.compiler import Pointer
from quadrat.jit.intrinsics import instruction
from quadrat.search.catalyst.native.structs import BAND

_WORD, _LONG = ir.IntType(32), ir.IntType(64)
_ROWS = ir.VectorType(_LONG, BAND)


def _load(builder: Any, rows: Any) -> Any:
    return builder.load(builder.bitcast(rows, _ROWS.as_pointer()), align=8)


def _store(builder: Any, band: Any, rows: Any) -> None:
    builder.store(band, builder.bitcast(rows, _ROWS.as_pointer()), align=8)


def _in_every_row(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ROWS(None), value, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_WORD, BAND)(None))


def _emit_list_corners(
    builder: Any, corners: Any, west: Any, east: Any, shape: Any, height: Any, tried: Any, stride: Any, depths: Any
) -> None:
    signature = ir.FunctionType(_ROWS, [_ROWS] * 3)
    funnel = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fshr.v{BAND}i64")
    # These variables stay in registers.
    found, cells = cgutils.alloca_once_value(builder, _ROWS(None)), cgutils.alloca_once(builder, _LONG)
    with cgutils.for_range(builder, height) as row:
        columns = [_load(builder, builder.gep(column, [row.index])) for column in (east, west)]
        builder.store(builder.load(builder.gep(shape, [row.index])), cells)
        with cgutils.for_range(builder, builder.ctpop(builder.load(cells))):
            left = builder.load(cells)
            x = _in_every_row(builder, builder.cttz(left, cgutils.true_bit))
            builder.store(builder.or_(builder.load(found), builder.call(funnel, [*columns, x])), found)
            builder.store(builder.and_(left, builder.sub(left, _LONG(1))), cells)
    with cgutils.for_range(builder, depths) as depth:
        old = _load(builder, builder.gep(tried, [builder.mul(depth.index, stride)]))
        builder.store(builder.and_(builder.load(found), builder.not_(old)), found)
    _store(builder, builder.load(found), corners)


def _moved(builder: Any, cells: Any, east: Any, west: Any) -> Any:
    return builder.lshr(builder.shl(_load(builder, cells), _in_every_row(builder, east)), _in_every_row(builder, west))


def _emit_xor_moved(builder: Any, rows: Any, cells: Any, east: Any, west: Any) -> None:
    _store(builder, builder.xor(_load(builder, rows), _moved(builder, cells, east, west)), rows)


def _emit_differing(builder: Any, rows: Any, others: Any, cells: Any, east: Any, west: Any) -> Any:
    wrong = builder.and_(builder.xor(_load(builder, rows), _load(builder, others)), _moved(builder, cells, east, west))
    return builder.zext(builder.bitcast(builder.icmp_unsigned("!=", wrong, _ROWS(None)), ir.IntType(BAND)), _LONG)


@instruction(_emit_differing)
def differing(rows: Pointer, others: Pointer, cells: Pointer, east: int, west: int) -> Any:
    """Return a bit for each row in which two bands differ at some cells, which are moved as in `xor_moved`."""


@instruction(_emit_list_corners, returns=types.void)
def list_corners(
    corners: Pointer,
    west: Pointer,
    east: Pointer,
    shape: Pointer,
    height: int,
    tried: Pointer,
    stride: int,
    depths: int,
) -> None:
    """Write a band of the corners in a column at which a shape would have a cell on a marked one.

    The marks are in that column and the next. Corners are left out if they are in any of `depths` bands that have been
    `tried`, which lie a `stride` apart.
    """


@instruction(_emit_xor_moved, returns=types.void)
def xor_moved(rows: Pointer, cells: Pointer, east: int, west: int) -> None:
    """Toggle some cells in a band of rows, once they have been moved so far east and then so far west."""
