"""Proving that two layers of a square pass each other without touching.

A square is a *stream* if four generations only move it one cell along the run's diagonal, `forward` (down) or
backward. That is tested by running the rule's own kernel, so nothing is assumed about the rule or its spaceships.
The test covers all that the square alone decides: what is at least t cells from its edge, at generation t.

By induction a stream goes on moving, so its cells stay in the *lanes* that they use in its first four generations.
A cell's lane is x - slope * y. Cells whose lanes differ by more than four are in no neighbourhood together. So two
streams that keep so far apart evolve together just as they do alone, in any rule on the nine nearest cells.

What is known of a node is one number: KNOWN, FORWARD and BACKWARD, and above them a bit for each band of lanes that
it comes within two lanes of. Bands are counted from the top-left cell, and wrap round. That can only hide a proof.
"""

from quadrat.hashlife.native.hash_table import intern_nodes
from quadrat.hashlife.native.nodes import is_full, leaf_at, node_at, put_cross, row_of
from quadrat.hashlife.native.structs import BAND_LEVEL, BANDS, NE, NW, SE, SW, Table, Worker
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, call_kernel, trailing_zeros

KNOWN, FORWARD, BACKWARD = 1, 2, 4
_FLAG_BITS = 3
_EMPTY = KNOWN | FORWARD | BACKWARD
_ALL_BANDS = (1 << BANDS) - 1
# Offsets within higher nodes overflow. Their parts are proved instead.
_HIGHEST_LEVEL = 60
# A proof gives up after looking at so many nodes, so that Ctrl-C is noticed. What it has learnt is kept.
_MOST_STEPS = 5000


@inlined
def _band(lane: int) -> int:
    return 1 << (lane + (BANDS << BAND_LEVEL) >> BAND_LEVEL) % BANDS


@inlined
def _turned(bands: int, offset: int) -> int:
    """Return the same bands, counted from a corner that is `offset` bands lower."""
    turn = offset % BANDS
    return (bands << turn | bands >> BANDS - turn) & _ALL_BANDS


@inlined
def _step(table: Table, nw: Pointer, ne: Pointer, sw: Pointer, se: Pointer, out: Pointer, generations: int) -> None:
    call_kernel(table.kernel.code, nw, ne, sw, se, out, generations, 0, table.kernel.data)


@inlined
def _block_row(block: Pointer, width: int, side: int, plane: int, y: int) -> int:
    """Return a row of four leaves that are stored one after another."""
    west = at(block, 2 * width if y >= side else 0)
    row = plane * side + (y & side - 1)
    return row_of(west, side, row) | row_of(at(west, width), side, row) << side


@inlined
def _inside(side: int, margin: int) -> int:
    """Return the bits of a block's row that are at least `margin`, from 1 up, from both of its ends."""
    return (1 << 2 * side - 2 * margin) - 1 << margin


@native
def _evolve_block(table: Table, node: Pointer, scratch: Pointer) -> Pointer:
    """Return a block of four leaves in empty space at generations 0 to 4, as 20 leaves in the scratch space."""
    width, blocks = table.leaves.width, at(scratch, 9 * table.leaves.width)
    # The kernel gives only a centre. So first make the nine leaves that are centred on the corners of these four.
    for y in range(3):
        for x in range(3):
            nw = leaf_at(table, node[2 * y + x - 3] if x > 0 and y > 0 else 0)
            ne = leaf_at(table, node[2 * y + x - 2] if x < 2 and y > 0 else 0)
            sw = leaf_at(table, node[2 * y + x - 1] if x > 0 and y < 2 else 0)
            se = leaf_at(table, node[2 * y + x] if x < 2 and y < 2 else 0)
            _step(table, nw, ne, sw, se, at(scratch, (3 * y + x) * width), 0)
    for generation in range(5):
        for quarter in range(4):
            nw = at(scratch, (3 * (quarter >> 1) + (quarter & 1)) * width)
            out = at(blocks, (4 * generation + quarter) * width)
            _step(table, nw, at(nw, width), at(nw, 3 * width), at(nw, 4 * width), out, generation)
    return blocks


@native
def _study_block(table: Table, node: Pointer, scratch: Pointer) -> int:
    width, side, slope = table.leaves.width, 1 << table.bottom - 1, table.slope
    blocks = _evolve_block(table, node, scratch)
    not_forward, not_backward, bands = 0, 0, 0
    for plane in range(table.planes):
        for y in range(4, 2 * side - 4):
            later = _block_row(at(blocks, 16 * width), width, side, plane, y)
            above, below = _block_row(blocks, width, side, plane, y - 1), _block_row(blocks, width, side, plane, y + 1)
            not_forward |= later ^ (above << 1 if slope > 0 else above >> 1)
            not_backward |= later ^ (below >> 1 if slope > 0 else below << 1)
    flags = 0 if not_forward & _inside(side, 4) else FORWARD
    flags |= 0 if not_backward & _inside(side, 4) else BACKWARD
    if not flags:
        return KNOWN
    for generation in range(4):
        for y in range(generation, 2 * side - generation):
            cells = 0
            for plane in range(table.planes):
                cells |= _block_row(at(blocks, 4 * generation * width), width, side, plane, y)
            cells &= _inside(side, generation) if generation else -1
            while cells:
                lane = trailing_zeros(cells) - slope * y
                bands |= _band(lane - 2) | _band(lane + 2)
                cells &= cells - 1
    return KNOWN | flags | bands << _FLAG_BITS


@inlined
def _known(table: Table, node: int) -> int:
    return int(table.lanes[node]) if node else _EMPTY


@inlined
def _directions(table: Table, nodes: Pointer, count: int) -> int:
    """Return those that what is known of these nodes leaves possible for them all."""
    directions = FORWARD | BACKWARD
    for i in range(count):
        directions &= _known(table, nodes[i]) or _EMPTY
    return directions


@inlined
def _first_unknown(table: Table, nodes: Pointer, count: int) -> int:
    for i in range(count):
        if not _known(table, nodes[i]):
            return int(nodes[i])
    return 0


@inlined
def _bands_at(table: Table, part: int, level: int, x: int, y: int) -> int:
    """Return the bands of a half-square that is x and y quarter-sides from the corner of a node of this level."""
    return _turned(_known(table, part) >> _FLAG_BITS, x - table.slope * y << level - 2 - BAND_LEVEL)


@native
def _study_node(table: Table, worker: Worker, reference: int, level: int, scratch: Pointer) -> int:
    """Learn about a node from its nine half-squares, or else give one of those that must be studied first."""
    records, keys, cross = table.nodes.records, scratch, at(scratch, 20)
    node = node_at(records, reference)
    # Most nodes fail on their quarters, before any more are made.
    directions = _directions(table, node, 4)
    if directions:
        unknown = _first_unknown(table, node, 4)
        if unknown:
            return unknown
        put_cross(records, node, keys)
        intern_nodes(table.nodes, worker.nodes, keys, 5, cross)
        directions &= _directions(table, cross, 5)
    bands = 0
    if directions:
        unknown = _first_unknown(table, cross, 5)
        if unknown:
            return unknown
        bands |= _bands_at(table, node[NW], level, 0, 0) | _bands_at(table, node[NE], level, 2, 0)
        bands |= _bands_at(table, node[SW], level, 0, 2) | _bands_at(table, node[SE], level, 2, 2)
        for i in range(5):
            # In reading order, the cross is at places 1, 3, 4, 5 and 7 of the nine.
            place = 1 if i == 0 else 7 if i == 4 else i + 2
            bands |= _bands_at(table, cross[i], level, place % 3, place // 3)
    table.lanes[reference] = KNOWN | directions | bands << _FLAG_BITS
    return 0


@native
def _lanes(table: Table, worker: Worker, reference: int, top: int) -> int:
    """Return all that there is to know of a node, or 0 if there wasn't the time or the room to find out."""
    # `path` has the node that is being studied at each level.
    path, scratch, level = worker.new_leaves, at(worker.new_leaves, 64), top
    path[top] = reference
    for _ in range(_MOST_STEPS):
        if table.lanes[reference] or is_full(table):
            break
        part = 0
        if level == table.bottom:
            table.lanes[path[level]] = _study_block(table, node_at(table.nodes.records, path[level]), scratch)
        else:
            part = _study_node(table, worker, path[level], level, scratch)
        if part:
            level -= 1
            path[level] = part
        else:
            level += 1
    return int(table.lanes[reference])


@inlined
def are_passing(table: Table, worker: Worker, forward: int, backward: int, level: int) -> bool:
    """Return whether two nodes that aren't empty are proved to be opposite streams which never touch."""
    if level > _HIGHEST_LEVEL:
        return False
    first = table.lanes[forward] or _lanes(table, worker, forward, level)
    if not first & FORWARD:
        return False
    second = table.lanes[backward] or _lanes(table, worker, backward, level)
    return bool(second & BACKWARD and not (first & second) >> _FLAG_BITS)
