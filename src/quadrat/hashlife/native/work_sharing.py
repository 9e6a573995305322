"""Sharing jobs between workers.

A worker with nothing to do, or that needs a result from another, offers to take jobs below its own level,
where its frames are free. A busy worker that sees the offer deals it half of the largest jobs it has to spare.

Nobody waits for ever: a worker waits only for jobs below its level, so the one that is lowest can always go on.
"""

from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import BUSY, NODE_STRIDE, RESULT, START, TAKEN, Table, Worker
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import acquire, at, exchange, item, pause, publish

# Frames to look through for spare jobs. A tree may have thousands.
_LOOK_UP = 10

batch_at, _lists_below = inlined(structs.batch_at), inlined(structs.lists_below)


@inlined
def jobs_at(worker: Worker, level: int) -> Pointer:
    return at(worker.lists, _lists_below(level))


@inlined
def queue_up(worker: Worker, level: int, count: int) -> None:
    """Turn a worker to the jobs that have been listed at a lower level."""
    frame = item(worker.frames, level)
    frame.queued, frame.done, frame.batch, frame.stage, frame.waiting = count, 0, 0, START, 0
    frame.caller, worker.level = worker.level, level


@inlined
def _spare(worker: Worker, level: int) -> int:
    frame = item(worker.frames, level)
    return int(frame.queued - frame.done - frame.batch)


@inlined
def _share(worker: Worker, level: int) -> int:
    """Half of a frame's unfinished jobs, but none that has been started."""
    return min(_spare(worker, level), int(_spare(worker, level) + item(worker.frames, level).batch) >> 1)


@inlined
def _best_level(table: Table, worker: Worker, below: int) -> int:
    """Return the highest level with enough jobs to deal, or 0."""
    best, level = 0, worker.level
    for _ in range(_LOOK_UP):
        if level >= below:
            break
        if _share(worker, level) >= table.least_deal:
            best = level
        level = item(worker.frames, level).caller
    return best


@native
def deal(table: Table, worker: Worker) -> None:
    for number in range(table.takers):
        offer = acquire(at(table.offers, number))
        level = _best_level(table, worker, offer)
        if level and exchange(at(table.offers, number), offer, TAKEN):
            frame, other, count = item(worker.frames, level), item(table.workers, number), _share(worker, level)
            frame.queued -= count
            for i in range(count):
                jobs_at(other, level)[i] = jobs_at(worker, level)[frame.queued + i]
            queue_up(other, level, count)
            publish(at(table.offers, number), BUSY)


@native
def wait(table: Table, number: int, word: Pointer, value: int, patience: int) -> int:
    """Wait until a word changes from `value`, jobs are dealt, or the round or patience ends. Return the effort spent.

    It keeps its core. Waits are mostly a microsecond, and a core that is yielded is gone for milliseconds.
    """
    offer, level, spins = at(table.offers, number), item(table.workers, number).level, 0
    publish(offer, level)
    while acquire(word) == value and acquire(offer) == level and not acquire(table.stop) and spins >> 2 < patience:
        pause()
        spins += 1
    if not exchange(offer, level, BUSY):
        while acquire(offer) != BUSY:
            pause()
    return 1 + (spins >> 2)


def mark_jobs(table: Table, old: int, new: int) -> int:
    """Claim all the jobs in hand or withdraw the claims, while the workers rest, by changing results that are `old`."""
    for number in range(table.worker_count):
        worker = item(table.workers, number)
        level = worker.level
        while level <= table.top:
            frame, jobs = item(worker.frames, level), jobs_at(worker, level)
            for i in range(frame.done, frame.queued):
                result = at(table.nodes.records, jobs[i] * NODE_STRIDE + RESULT)
                if result[0] == old:
                    result[0] = new
            level = frame.caller
    return 0
