"""Hashlife's recursion (Gosper, "Exploiting regularities in large cellular spaces", 1984), in batches.

A node of level k is a square of side 2^k. Its result is its central half, 2^(k-2) generations on. To get it,
take the results of the nine overlapping half-squares, join those into four, take their results, and join again.

A result depends only on lower levels, so the nodes of one level are independent. They are advanced BATCH at
a time, which lets their look-ups wait for memory together. Each level has one frame in place of a call
stack. So `jump` can return between any two stages, for a collection or a key press, and carry on later.
"""

from quadrat.hashlife.native.compiler import Pointer, inlined, native
from quadrat.hashlife.native.instructions import at, call_kernel, item, prefetch
from quadrat.hashlife.native.interning import intern_leaves, intern_nodes
from quadrat.hashlife.native.layout import (
    BATCH,
    DONE,
    FINISH,
    FULL,
    LEAF_RESERVE,
    MIDDLE,
    NE,
    NODE_RESERVE,
    NODE_STRIDE,
    NW,
    PAUSED,
    PENDING,
    QUEUE,
    RESULT,
    SE,
    START,
    STEP,
    SW,
    UNKNOWN,
    Table,
)


@inlined
def _node(records: Pointer, reference: int) -> Pointer:
    return at(records, reference * NODE_STRIDE)


@inlined
def _put(keys: Pointer, index: int, nw: int, ne: int, sw: int, se: int) -> None:
    key = at(keys, 4 * index)
    key[NW], key[NE], key[SW], key[SE] = nw, ne, sw, se


@inlined
def _jobs(table: Table, level: int) -> Pointer:
    return at(table.lists, 2 * QUEUE * level)


@inlined
def _is_short(table: Table, level: int) -> bool:
    """Whether the jump is shorter than this level's longest, so that its jobs are tasks."""
    return bool(table.exponent < level - 2)


@native
def _run_kernel(table: Table, blocks: Pointer, count: int, generations: int, references: Pointer) -> None:
    """The central leaf of each block of four, some generations on."""
    leaves, width, kernel = table.leaves.records, table.leaves.width, table.kernel
    for i in range(4 * count):
        prefetch(at(leaves, -blocks[i] * width))
        prefetch(at(leaves, -blocks[i] * width + width - 1))
    for i in range(count):
        block = at(blocks, 4 * i)
        nw, ne = at(leaves, -block[NW] * width), at(leaves, -block[NE] * width)
        sw, se = at(leaves, -block[SW] * width), at(leaves, -block[SE] * width)
        out = at(table.new_leaves, i * width)
        call_kernel(kernel.code, nw, ne, sw, se, out, generations, table.parity, kernel.data)
    intern_leaves(table.leaves, table.new_leaves, count, references)


@inlined
def _open_nine(table: Table, nodes: Pointer, count: int, corners: Pointer) -> None:
    """Each node's nine half-squares: keys for the five that straddle its quarters, and those quarters."""
    records, keys = table.nodes.records, table.keys
    for i in range(count):
        for quarter in range(4):
            corner = _node(records, nodes[i])[quarter]
            corners[4 * i + quarter] = corner
            prefetch(_node(records, corner))
            prefetch(at(_node(records, corner), RESULT))
    for i in range(count):
        nw, ne = _node(records, corners[4 * i + NW]), _node(records, corners[4 * i + NE])
        sw, se = _node(records, corners[4 * i + SW]), _node(records, corners[4 * i + SE])
        _put(keys, 5 * i, nw[NE], ne[NW], nw[SE], ne[SW])
        _put(keys, 5 * i + 1, nw[SW], nw[SE], sw[NW], sw[NE])
        _put(keys, 5 * i + 2, nw[SE], ne[SW], sw[NE], se[NW])
        _put(keys, 5 * i + 3, ne[SW], ne[SE], se[NW], se[NE])
        _put(keys, 5 * i + 4, sw[NE], se[NW], sw[SE], se[SW])


@inlined
def _join_four(table: Table, nine: Pointer, count: int, joined: Pointer) -> None:
    """Join each nine squares, listed as `_open_nine` lists them, into four that overlap."""
    keys = table.keys
    for i in range(count):
        cross, corner = at(nine, 5 * i), at(nine, 5 * count + 4 * i)
        north, west, centre, east, south = cross[0], cross[1], cross[2], cross[3], cross[4]
        _put(keys, 4 * i + NW, corner[NW], north, west, centre)
        _put(keys, 4 * i + NE, north, corner[NE], centre, east)
        _put(keys, 4 * i + SW, west, centre, corner[SW], south)
        _put(keys, 4 * i + SE, centre, east, south, corner[SE])
    intern_nodes(table.nodes, keys, 4 * count, joined)


@inlined
def _read_results(table: Table, nodes: Pointer, count: int, results: Pointer) -> None:
    records = table.nodes.records
    for i in range(count):
        results[i] = _node(records, nodes[i])[RESULT]


@inlined
def _write_results(table: Table, nodes: Pointer, count: int, results: Pointer) -> None:
    records = table.nodes.records
    for i in range(count):
        _node(records, nodes[i])[RESULT] = results[i]


@inlined
def _hand_down(table: Table, level: int, parts: Pointer, count: int, next_stage: int) -> None:
    """Queue, once each, the parts whose results aren't known, and turn to them."""
    records, queue, queued = table.nodes.records, _jobs(table, level - 1), 0
    for i in range(count):
        node = _node(records, parts[i])
        unknown = node[RESULT] == UNKNOWN
        node[RESULT] += unknown * (PENDING - UNKNOWN)
        queue[queued] = parts[i]
        queued += unknown
    frame, below = item(table.frames, level), item(table.frames, level - 1)
    frame.stage, frame.waiting = next_stage, count
    if queued:
        below.queued, below.done, below.stage, below.waiting = queued, 0, START, 0
        table.level = level - 1


@native
def _step_leaves(table: Table, jobs: Pointer, count: int) -> None:
    records, short = table.nodes.records, _is_short(table, table.bottom)
    for i in range(count):
        node = _node(records, _node(records, jobs[i])[NW] if short else jobs[i])
        _put(table.keys, i, node[NW], node[NE], node[SW], node[SE])
    _run_kernel(table, table.keys, count, 1 << min(table.exponent, table.bottom - 2), table.references)
    _write_results(table, jobs, count, table.references)


@native
def _start_short(table: Table, level: int, tasks: Pointer, count: int, parts: Pointer) -> None:
    """A short jump spends no time in its first half: it takes the nine centres as they are."""
    records, keys, nine = table.nodes.records, table.keys, table.references
    for i in range(count):
        parts[i] = _node(records, tasks[i])[NW]
    _open_nine(table, parts, count, nine)
    for i in range(4 * count):
        corner = _node(records, nine[i])
        _put(keys, 5 * count + i, corner[NW], corner[NE], corner[SW], corner[SE])
    if level - 1 == table.bottom:
        _run_kernel(table, keys, 9 * count, 0, nine)
    else:
        for i in range(36 * count):
            keys[i] = _node(records, keys[i])[SE - (i & 3)]
        intern_nodes(table.nodes, keys, 9 * count, nine)
    _join_four(table, nine, count, parts)
    if _is_short(table, level - 1):
        for i in range(4 * count):
            _put(keys, i, parts[i], STEP + 2 * table.exponent + table.parity if parts[i] else 0, 0, 0)
        intern_nodes(table.nodes, keys, 4 * count, parts)
    _hand_down(table, level, parts, 4 * count, FINISH)


def jump(table: Table, effort: int) -> int:
    """Work on the jobs in the frames until they are DONE, a pool is FULL, or `effort` jobs have had a stage."""
    while effort > 0:
        level = table.level
        frame = item(table.frames, level)
        if frame.done == frame.queued:
            if level == table.top:
                return DONE
            table.level = level + 1
            continue
        nodes, leaves = table.nodes, table.leaves
        if nodes.count + NODE_RESERVE > nodes.capacity or leaves.count + LEAF_RESERVE > leaves.capacity:
            return FULL
        count = min(BATCH, frame.queued - frame.done)
        jobs, parts = at(_jobs(table, level), frame.done), at(_jobs(table, level), QUEUE)
        frame.batch = count
        effort -= count
        if level == table.bottom:
            _step_leaves(table, jobs, count)
            frame.done += count
        elif frame.stage == START and _is_short(table, level):
            _start_short(table, level, jobs, count, parts)
        elif frame.stage == START:
            _open_nine(table, jobs, count, at(parts, 5 * count))
            intern_nodes(nodes, table.keys, 5 * count, parts)
            _hand_down(table, level, parts, 9 * count, MIDDLE)
        elif frame.stage == MIDDLE:
            _read_results(table, parts, 9 * count, table.references)
            _join_four(table, table.references, count, parts)
            _hand_down(table, level, parts, 4 * count, FINISH)
        else:
            _read_results(table, parts, 4 * count, table.keys)
            intern_nodes(nodes, table.keys, count, table.references)
            _write_results(table, jobs, count, table.references)
            frame.done, frame.stage, frame.waiting = frame.done + count, START, 0
    return PAUSED
