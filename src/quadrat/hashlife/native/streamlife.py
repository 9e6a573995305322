"""StreamLife's jobs: a square as a pair of layers, whose cells together are the square's.

A pair is the pseudo-node (first, second, PAIR, step), and its result is a pair too, or a first layer alone. The
second layer gets what moves backward along the run's diagonal, and the first all else. Only the time depends on that.

A batch of n pairs goes through the recursion as 2n nodes: all the first layers, and then all the second.
"""

from ctypes import c_int64

from quadrat.hashlife.native.hash_table import intern_leaves, intern_nodes, next_unused
from quadrat.hashlife.native.lanes import are_passing
from quadrat.hashlife.native.nodes import leaf_at, node_at, put, result_at, row_of
from quadrat.hashlife.native.recursion import (
    advance_batch,
    claim,
    finish_batch,
    gather,
    is_short,
    jobs_in_hand,
    leaf_generations,
    open_nine,
    parts_in_hand,
    put_fours,
    step_code,
    take_batch,
    take_centres,
    work,
)
from quadrat.hashlife.native.structs import FINISH, MIDDLE, NE, NW, PAIR, START, SW, UNKNOWN, Table, Worker
from quadrat.hashlife.native.work_sharing import batch_at, jobs_at
from quadrat.jit.compiler import Exports, Pointer, inlined, native
from quadrat.jit.intrinsics import at, call_kernel, item, prefetch

# A cell counts as moving backward if all within so many cells of it has done so.
_CLEARANCE = 2


@inlined
def _is_pair(records: Pointer, reference: int) -> bool:
    return bool(reference > 0 and node_at(records, reference)[SW] >= PAIR)


@inlined
def _put_pair(table: Table, keys: Pointer, index: int, first: int, second: int, step: int) -> None:
    if first or second:
        put(keys, index, first, second, PAIR + (table.slope < 0), step)
    else:
        put(keys, index, 0, 0, 0, 0)


@native
def _pair_up(table: Table, worker: Worker, jobs: Pointer, count: int) -> None:
    """Turn the layers in `references` into the jobs' results. A first layer alone needs no pair.

    A result is reached only from its job, so it is not looked up, which would wait for memory. It names that job in
    place of a step, and so differs from every other record.
    """
    layers = worker.references
    for i in range(count):
        if layers[count + i]:
            pair = next_unused(table.nodes, worker.nodes)
            worker.nodes.next = pair + 1
            _put_pair(table, node_at(table.nodes.records, pair), 0, layers[i], layers[count + i], jobs[i])
            result_at(table.nodes.records, pair)[0] = UNKNOWN
            layers[i] = pair


@native
def _list_halves(table: Table, worker: Worker, nodes: Pointer, count: int, parts: Pointer) -> None:
    """List each node's nine half-squares in `parts`."""
    open_nine(table.nodes.records, nodes, count, parts, worker.keys, 5)
    intern_nodes(table.nodes, worker.nodes, worker.keys, 5 * count, worker.references)
    for i in range(count):
        for j in range(5):
            parts[9 * i + j] = worker.references[5 * i + j]


@native
def _make_jobs(table: Table, worker: Worker, parts: Pointer, count: int, step: int) -> None:
    """Turn the layers of `count` parts into jobs: Hashlife's own for each of two that pass, or else a pair and 0.

    It leaves their keys to be interned. `step` is the code of a short jump, or 0 where a second job needs no key.
    """
    records, keys, level = table.nodes.records, worker.keys, worker.level - 1
    for i in range(2 * count):
        prefetch(at(table.lanes, parts[i]))
    for i in range(count):
        first, second = parts[i], parts[count + i]
        if not (first and second and level > table.bottom and are_passing(table, worker, first, second, level)):
            _put_pair(table, keys, i, first, second, step)
            put(keys, count + i, 0, 0, 0, 0)
            parts[count + i] = 0
        elif step:
            put(keys, i, first, step, 0, 0)
            put(keys, count + i, second, step, 0, 0)
        else:
            node = node_at(records, first)
            put(keys, i, node[0], node[1], node[2], node[3])


@native
def _unpair(records: Pointer, results: Pointer, count: int) -> None:
    """Turn the results of the jobs that `_make_jobs` gave back into layers."""
    for i in range(count):
        prefetch(node_at(records, results[i]))
    for i in range(count):
        if _is_pair(records, results[i]):
            pair = node_at(records, results[i])
            results[i], results[count + i] = pair[NW], pair[NE]


@native
def _pairs_first(records: Pointer, jobs: Pointer, count: int) -> None:
    """Sort the jobs, since a batch is all of one kind."""
    pairs = 0
    for i in range(count):
        if _is_pair(records, jobs[i]):
            jobs[pairs], jobs[i] = jobs[i], jobs[pairs]
            pairs += 1


@inlined
def _batch_of_one_kind(records: Pointer, jobs: Pointer, left: int, most: int) -> int:
    """Return how many of the jobs that are left to take. Each pair takes the room of two nodes."""
    kind, count = _is_pair(records, jobs[0]), 1
    while count < min(left, most >> 1 if kind else most) and _is_pair(records, jobs[count]) == kind:
        count += 1
    return count


@inlined
def _split(table: Table, block: Pointer, shift: int, first: Pointer, second: Pointer, rows: Pointer, side: int) -> None:
    """Move to `second` the cells of `first` that came from `block` by going backward `shift` cells."""
    width, changed = table.leaves.width, at(rows, _CLEARANCE)
    left, top = side // 2 + table.slope * shift, side // 2 + shift
    for y in range(side + 2 * _CLEARANCE):
        rows[y] = 0
    for plane in range(table.planes):
        for half in range(2):
            west, up = at(block, 2 * half * width), half * side - top
            for y in range(max(up, 0), min(up + side, side)):
                row = plane * side + y - up
                moved = row_of(west, side, row) >> left | row_of(at(west, width), side, row) << side - left
                changed[y] |= (moved ^ row_of(first, side, plane * side + y)) & (1 << side) - 1
    for word in range(width):
        second[word] = 0
    for plane in range(table.planes):
        for y in range(side):
            near = changed[y - 2] | changed[y - 1] | changed[y] | changed[y + 1] | changed[y + 2]
            near |= near << 1 | near >> 1
            near |= near << 1 | near >> 1
            row = plane * side + y
            second[row * side >> 5] |= (row_of(first, side, row) & ~near) << (row * side & 31)
    for word in range(width):
        first[word] ^= second[word]


@native
def _step_pairs(table: Table, worker: Worker, jobs: Pointer, count: int, generations: int) -> None:
    """Merge each pair of blocks, step it and split it again. The two layers of each go in `references`."""
    records, width, side, kernel = table.nodes.records, table.leaves.width, 1 << table.bottom - 1, table.kernel
    block, rows = at(worker.new_leaves, 2 * count * width), worker.leaves.addresses
    for i in range(count):
        for layer in range(2):
            node = node_at(records, node_at(records, jobs[i])[layer])
            for quarter in range(4):
                prefetch(leaf_at(table, node[quarter]))
                prefetch(at(leaf_at(table, node[quarter]), width - 1))
    for i in range(count):
        pair = node_at(records, jobs[i])
        for quarter in range(4):
            one = leaf_at(table, node_at(records, pair[NW])[quarter])
            other = leaf_at(table, node_at(records, pair[NE])[quarter])
            for word in range(width):
                block[quarter * width + word] = one[word] | other[word]
        first, second = at(worker.new_leaves, i * width), at(worker.new_leaves, (count + i) * width)
        ne, sw, se = at(block, width), at(block, 2 * width), at(block, 3 * width)
        call_kernel(kernel.code, block, ne, sw, se, first, generations, 0, kernel.data)
        # A constant side lets the loops be compiled to vector code.
        if side == 32:
            _split(table, block, generations >> 2, first, second, rows, 32)
        else:
            _split(table, block, generations >> 2, first, second, rows, side)
    intern_leaves(table.leaves, worker.leaves, worker.new_leaves, 2 * count, worker.references)


@inlined
def _hand_down(table: Table, worker: Worker, jobs: Pointer, count: int, parts: Pointer, stage: int) -> None:
    """Turn to the parts that make up the first half of a batch's time, or the second."""
    records, short, below = table.nodes.records, is_short(table, worker.level), worker.level - 1
    layers = worker.new_leaves
    if stage == START:
        for i in range(count):
            layers[i], layers[count + i] = node_at(records, jobs[i])[NW], node_at(records, jobs[i])[NE]
    if stage == START and not short:
        _list_halves(table, worker, layers, 2 * count, parts)
        count, next_stage = 9 * count, MIDDLE
    else:
        if short:
            take_centres(table, worker, layers, 2 * count)
        put_fours(worker, 2 * count)
        intern_nodes(table.nodes, worker.nodes, worker.keys, 8 * count, parts)
        count, next_stage = 4 * count, FINISH
    step = step_code(table, below)
    _make_jobs(table, worker, parts, count, step)
    claimed = claim(table, worker, parts, 1, 2 * count, 2 * count if step else count, next_stage)
    _pairs_first(records, jobs_at(worker, below), claimed)


@inlined
def _advance_pairs(table: Table, worker: Worker, number: int) -> int:
    frame, jobs = item(worker.frames, worker.level), jobs_in_hand(worker)
    count: int = frame.batch
    results = worker.references if frame.stage == MIDDLE else worker.keys
    waited = gather(table, worker, number, results)
    if waited:
        return waited
    _unpair(table.nodes.records, results, frame.waiting >> 1)
    if worker.level == table.bottom:
        _step_pairs(table, worker, jobs, count, leaf_generations(table))
    elif frame.stage == FINISH:
        intern_nodes(table.nodes, worker.nodes, results, 2 * count, worker.references)
    else:
        _hand_down(table, worker, jobs, count, parts_in_hand(worker), frame.stage)
        return 2 * count
    _pair_up(table, worker, jobs, count)
    return finish_batch(table, worker)


@inlined
def _stage(table: Table, worker: Worker, number: int) -> int:
    frame, jobs = item(worker.frames, worker.level), jobs_in_hand(worker)
    if frame.stage == START:
        take_batch(table, worker)
        frame.batch = _batch_of_one_kind(table.nodes.records, jobs, frame.batch, batch_at(worker.level))
    if _is_pair(table.nodes.records, jobs[0]):
        return _advance_pairs(table, worker, number)
    return advance_batch(table, worker, number)


def jump(table: Table, number: int, effort: int) -> int:
    return work(table, number, effort, _stage)


EXPORTS: Exports = {jump: (Table, c_int64, c_int64)}
