"""Reading nodes and leaves, and writing the keys of new ones."""

from quadrat.hashlife.native.structs import LEAF_RESERVE, NE, NODE_RESERVE, NODE_STRIDE, NW, RESULT, SE, SW, Table
from quadrat.hashlife.native.vectors import put_straddling
from quadrat.jit.compiler import Pointer, inlined
from quadrat.jit.intrinsics import at


@inlined
def node_at(records: Pointer, reference: int) -> Pointer:
    return at(records, reference * NODE_STRIDE)


@inlined
def result_at(records: Pointer, reference: int) -> Pointer:
    return at(records, reference * NODE_STRIDE + RESULT)


@inlined
def leaf_at(table: Table, reference: int) -> Pointer:
    return at(table.leaves.records, -reference * table.leaves.width)


@inlined
def row_of(leaf: Pointer, side: int, row: int) -> int:
    """Return a row of a leaf as bits. The rows are numbered on through the planes."""
    return int(leaf[row * side >> 5] >> (row * side & 31) & (1 << side) - 1)


@inlined
def put(keys: Pointer, index: int, nw: int, ne: int, sw: int, se: int) -> None:
    key = at(keys, 4 * index)
    key[NW], key[NE], key[SW], key[SE] = nw, ne, sw, se


@inlined
def put_cross(records: Pointer, quarters: Pointer, keys: Pointer) -> None:
    """Write the keys of the five half-squares that straddle a node's quarters: north, west, centre, east and south."""
    nw, ne = node_at(records, quarters[NW]), node_at(records, quarters[NE])
    sw, se = node_at(records, quarters[SW]), node_at(records, quarters[SE])
    put_straddling(nw, ne, sw, se, keys)


@inlined
def is_full(table: Table) -> bool:
    """Return whether a stage by every worker might not find room."""
    nodes, leaves, workers = table.nodes, table.leaves, table.worker_count
    return bool(
        nodes.count[0] + workers * NODE_RESERVE > nodes.capacity
        or leaves.count[0] + workers * LEAF_RESERVE > leaves.capacity
    )
