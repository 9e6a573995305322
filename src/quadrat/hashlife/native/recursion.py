"""Hashlife's recursion (Gosper, "Exploiting regularities in large cellular spaces", 1984), in batches.

A node of level k is a square of side 2^k. Its result is its central half, 2^(k-2) generations on. To get it,
take the results of the nine overlapping half-squares, join those into four, take their results, and join again.
Where a neighbourhood's radius is up to 2^r, the result is 2^(k-2-r) generations on, and nothing else differs.

A result depends only on lower levels, so the nodes of one level are independent. They are advanced BATCH at
a time, which lets their look-ups wait for memory together. Each level has one frame in place of a call
stack. So `jump` can return between any two stages, for a collection or a key press, and carry on later.

Each thread is a worker with frames of its own. It claims a job by marking the result PENDING, so none is done twice.
"""

from collections.abc import Callable

from quadrat.hashlife.native.hash_table import give_back, intern_jobs, intern_leaves, intern_nodes
from quadrat.hashlife.native.nodes import is_full, node_at, put, put_cross, result_at
from quadrat.hashlife.native.structs import (
    DONE,
    FINISH,
    FULL,
    IDLE,
    MIDDLE,
    NE,
    NW,
    PAUSED,
    PENDING,
    SE,
    START,
    STEP,
    SW,
    Table,
    Worker,
)
from quadrat.hashlife.native.vectors import put_overlapping
from quadrat.hashlife.native.work_sharing import batch_at, deal, jobs_at, queue_up, wait
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import acquire, at, call_kernel, item, prefetch, publish

# Effort is counted in stages of one job, which take about a tenth of a microsecond.
_KERNEL_EFFORT = 8
# A helper that is given nothing for this long leaves its core free until the next round.
_PATIENCE = 10_000


@inlined
def is_short(table: Table, level: int) -> bool:
    """Return whether the jump is shorter than this level's longest, so that its jobs are tasks."""
    return bool(table.exponent < level - 2 - table.radius_level)


@native
def _run_kernel(table: Table, worker: Worker, count: int, generations: int) -> None:
    """Put in `references` the central leaf of each block of four in `keys`, some generations on."""
    leaves, width, kernel, blocks = table.leaves.records, table.leaves.width, table.kernel, worker.keys
    for i in range(4 * count):
        prefetch(at(leaves, -blocks[i] * width))
        prefetch(at(leaves, -blocks[i] * width + width - 1))
    for i in range(count):
        block = at(blocks, 4 * i)
        nw, ne = at(leaves, -block[NW] * width), at(leaves, -block[NE] * width)
        sw, se = at(leaves, -block[SW] * width), at(leaves, -block[SE] * width)
        out = at(worker.new_leaves, i * width)
        call_kernel(kernel.code, nw, ne, sw, se, out, generations, table.parity, kernel.data)
    intern_leaves(table.leaves, worker.leaves, worker.new_leaves, count, worker.references)


@inlined
def open_nine(records: Pointer, nodes: Pointer, count: int, nine: Pointer, keys: Pointer, spacing: int) -> None:
    """Begin to list each node's nine half-squares: the five that straddle its quarters, and then those quarters.

    This lists the quarters, and makes keys for the five, each node's `spacing` keys after the last's.
    """
    for i in range(count):
        for quarter in range(4):
            corner = node_at(records, nodes[i])[quarter]
            nine[9 * i + 5 + quarter] = corner
            prefetch(node_at(records, corner))
            prefetch(result_at(records, corner))
    for i in range(count):
        put_cross(records, at(nine, 9 * i + 5), at(keys, 4 * spacing * i))


@inlined
def put_fours(worker: Worker, count: int) -> None:
    """Make keys that join each nine squares in `references`, as `open_nine` lists them, into four that overlap."""
    nines, keys = worker.references, worker.keys
    for i in range(count):
        put_overlapping(at(nines, 9 * i), at(keys, 16 * i))


@inlined
def claim(table: Table, worker: Worker, parts: Pointer, groups: int, size: int, sought: int, next_stage: int) -> int:
    """Intern and claim the parts as `intern_jobs` does, and turn to the claimed ones. Return their number."""
    jobs = jobs_at(worker, worker.level - 1)
    claimed = intern_jobs(table.nodes, worker.nodes, worker.keys, groups, size, sought, parts, jobs)
    frame = item(worker.frames, worker.level)
    frame.stage, frame.waiting = next_stage, groups * size
    if claimed:
        queue_up(worker, worker.level - 1, claimed)
    return claimed


@inlined
def leaf_generations(table: Table) -> int:
    return int(1 << min(table.exponent, table.bottom - 2 - table.radius_level))


@native
def _step_leaves(table: Table, worker: Worker, jobs: Pointer, count: int) -> None:
    records, short = table.nodes.records, is_short(table, table.bottom)
    for i in range(count):
        node = node_at(records, node_at(records, jobs[i])[NW] if short else jobs[i])
        put(worker.keys, i, node[NW], node[NE], node[SW], node[SE])
    _run_kernel(table, worker, count, leaf_generations(table))


@native
def take_centres(table: Table, worker: Worker, nodes: Pointer, count: int) -> None:
    """Put in `references` the centres of each node's nine half-squares, as they are.

    A short jump spends no time in its first half, and takes these in place of their results.
    """
    records, keys, nine = table.nodes.records, worker.keys, worker.references
    open_nine(records, nodes, count, nine, keys, 9)
    for i in range(count):
        for place in range(9 * i + 5, 9 * i + 9):
            corner = node_at(records, nine[place])
            put(keys, place, corner[NW], corner[NE], corner[SW], corner[SE])
    if worker.level - 1 == table.bottom:
        _run_kernel(table, worker, 9 * count, 0)
    else:
        for i in range(36 * count):
            keys[i] = node_at(records, keys[i])[SE - (i & 3)]
        intern_nodes(table.nodes, worker.nodes, keys, 9 * count, nine)


@inlined
def step_code(table: Table, level: int) -> int:
    """Return what marks the tasks of this level, or 0 if its jobs are nodes."""
    return int(STEP + 2 * table.exponent + table.parity) if is_short(table, level) else 0


@inlined
def _hand_down(table: Table, worker: Worker, jobs: Pointer, count: int, parts: Pointer, stage: int) -> None:
    """Turn to the parts that make up the first half of a batch's time, or the second."""
    records, short = table.nodes.records, is_short(table, worker.level)
    if stage == START and not short:
        open_nine(records, jobs, count, parts, worker.keys, 9)
        claim(table, worker, parts, count, 9, 5, MIDDLE)
        return
    if short:
        for i in range(count):
            parts[i] = node_at(records, jobs[i])[NW]
        take_centres(table, worker, parts, count)
    put_fours(worker, count)
    step = step_code(table, worker.level - 1)
    if step:
        intern_nodes(table.nodes, worker.nodes, worker.keys, 4 * count, parts)
        for i in range(4 * count):
            put(worker.keys, i, parts[i], step if parts[i] else 0, 0, 0)
    claim(table, worker, parts, count, 4, 4, FINISH)


@inlined
def jobs_in_hand(worker: Worker) -> Pointer:
    return at(jobs_at(worker, worker.level), item(worker.frames, worker.level).done)


@inlined
def parts_in_hand(worker: Worker) -> Pointer:
    return at(jobs_at(worker, worker.level), 9 * batch_at(worker.level))


@inlined
def gather(table: Table, worker: Worker, number: int, results: Pointer) -> int:
    """Read the results of the parts in hand and give 0, or else wait for another worker and give the effort spent."""
    records, parts = table.nodes.records, parts_in_hand(worker)
    for i in range(item(worker.frames, worker.level).waiting):
        results[i] = acquire(result_at(records, parts[i]))
        if results[i] == PENDING:
            return wait(table, number, result_at(records, parts[i]), PENDING, _PATIENCE)
    return 0


@inlined
def finish_batch(table: Table, worker: Worker) -> int:
    """Publish the results that are in `references`. Return the effort spent."""
    frame, jobs = item(worker.frames, worker.level), jobs_in_hand(worker)
    count: int = frame.batch
    effort = count * (_KERNEL_EFFORT if worker.level == table.bottom else 1)
    for i in range(count):
        publish(result_at(table.nodes.records, jobs[i]), worker.references[i])
    frame.done, frame.batch, frame.stage, frame.waiting = frame.done + count, 0, START, 0
    if frame.done == frame.queued:
        worker.level = frame.caller
    return effort


@inlined
def take_batch(table: Table, worker: Worker) -> None:
    deal(table, worker)
    frame = item(worker.frames, worker.level)
    frame.batch = min(batch_at(worker.level), frame.queued - frame.done)


@inlined
def advance_batch(table: Table, worker: Worker, number: int) -> int:
    """Take the present batch through its next stage, or wait until it can be. Return the effort spent."""
    frame, jobs = item(worker.frames, worker.level), jobs_in_hand(worker)
    count: int = frame.batch
    results = worker.references if frame.stage == MIDDLE else worker.keys
    waited = gather(table, worker, number, results)
    if waited:
        return waited
    if worker.level == table.bottom:
        _step_leaves(table, worker, jobs, count)
    elif frame.stage == FINISH:
        intern_nodes(table.nodes, worker.nodes, results, count, worker.references)
    else:
        _hand_down(table, worker, jobs, count, parts_in_hand(worker), frame.stage)
        return count
    return finish_batch(table, worker)


@inlined
def _stage(table: Table, worker: Worker, number: int) -> int:
    if item(worker.frames, worker.level).stage == START:
        take_batch(table, worker)
    return advance_batch(table, worker, number)


@inlined
def work(table: Table, number: int, effort: int, stage: Callable[[Table, Worker, int], int]) -> int:
    """Do one worker's round. It ends when the jump is DONE, a pool is FULL, or any worker has spent its effort."""
    worker, status = item(table.workers, number), PAUSED
    while True:
        if worker.level > table.top and number:
            wait(table, number, table.stop, 0, _PATIENCE)
        if worker.level > table.top:
            status = IDLE if number else DONE
            break
        if is_full(table):
            status = FULL
            break
        effort -= stage(table, worker, number)
        # Only after a stage, so that a thread that wakes late still gets somewhere.
        if effort <= 0 or acquire(table.stop):
            break
    if status != IDLE:
        publish(table.stop, 1)
    give_back(table.nodes, worker.nodes)
    give_back(table.leaves, worker.leaves)
    return status


def jump(table: Table, number: int, effort: int) -> int:
    return work(table, number, effort, _stage)
