"""Sharing the independent jobs of one step between a leading thread and any assistants.

The leader posts a number of jobs, and takes them itself like the others. So an assistant that comes late, or never,
holds nobody up. The counts in `signals` only rise within one call, so a slow thread can't take a job twice.
"""

from quadrat.hashlife.native.structs import FINISHED, FIRST_JOB, LISTED, OVER, TAKEN_JOBS
from quadrat.jit.compiler import Pointer, inlined
from quadrat.jit.intrinsics import acquire, at, exchange, pause, publish


@inlined
def post(signals: Pointer, count: int) -> None:
    """Post so many jobs. All earlier jobs must have been finished."""
    signals[FIRST_JOB] = signals[LISTED]
    publish(at(signals, LISTED), signals[LISTED] + count)


@inlined
def take(signals: Pointer) -> int:
    """Return the number of a job among those last posted, or -1 if there is none just now."""
    number = acquire(at(signals, TAKEN_JOBS))
    if number < acquire(at(signals, LISTED)) and exchange(at(signals, TAKEN_JOBS), number, number + 1):
        return int(number - signals[FIRST_JOB])
    pause()
    return -1


@inlined
def finish(signals: Pointer) -> None:
    count = acquire(at(signals, FINISHED))
    while not exchange(at(signals, FINISHED), count, count + 1):
        count = acquire(at(signals, FINISHED))


@inlined
def are_finished(signals: Pointer) -> bool:
    return bool(acquire(at(signals, FINISHED)) == signals[LISTED])


@inlined
def dismiss(signals: Pointer) -> None:
    publish(at(signals, OVER), 1)


@inlined
def is_dismissed(signals: Pointer) -> bool:
    return bool(acquire(at(signals, OVER)))
