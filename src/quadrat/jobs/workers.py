"""Sharing a range of numbers out among workers, and getting the results back in order.

A worker stops when its time is up and says how far it got. So no result depends on where the shards were cut,
and one writer can record progress as a single number.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

from quadrat.counts import whole
from quadrat.errors import QuadratError, collected_warnings, quoted, warn
from quadrat.jit.cpu_count import at_most, cores
from quadrat.jit.memory import default_limit, limited

Result = TypeVar("Result")
Work = Callable[[int, int, float], tuple[int, Result]]
"""Work takes a start, a stop and the seconds allowed, and returns where it got and what it found. It must pickle."""

MAX_WORKERS = 4096
# Unless more workers are asked for, there are few enough for each to have this share of the memory limit.
_LEAST_SHARE = 256 << 20
_AIM_SECONDS, _MOST_SECONDS = 0.4, 1.0
# For each worker: the shards that are running or next in line; and the most, in number and in seconds of work, that
# are finished but wait for an earlier one.
_QUEUED, _MOST_AHEAD, _SECONDS_AHEAD = 3, 512, 15.0


class Headcount(NamedTuple):
    """A headcount says how many workers there are just now, and the most that share one machine's memory."""

    total: int
    on_one_machine: int


@dataclass(frozen=True)
class Workers:
    """The workers of a job are so many processes, by default one for each core, or the Dask cluster at an address."""

    count: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= whole(self.count, "the number of workers") <= MAX_WORKERS:
            raise QuadratError(f"the number of workers must be from 1 to {MAX_WORKERS:,}", option="workers")

    @property
    def local(self) -> int:
        # The workers of a multiprocessing.Pool may have no children.
        if multiprocessing.current_process().daemon:
            return 1
        return self.count or max(min(cores(), default_limit() // _LEAST_SHARE), 1)

    @contextmanager
    def executor(self) -> Iterator[tuple[Executor, Callable[[], Headcount]]]:
        """Start the workers, and yield their executor and a function that counts them."""
        with _dask(self.scheduler) if self.scheduler else _processes(self.local) as found:
            yield found


@contextmanager
def _processes(count: int) -> Iterator[tuple[Executor, Callable[[], Headcount]]]:
    """Start local workers. loky's can be ended in mid-task, and don't run the user's script again as they start."""
    from loky import ProcessPoolExecutor

    lifeline, parents_end = multiprocessing.Pipe(duplex=False)
    # loky replaces a worker that has grown by 300 MB. That gives back what a large pattern took, and is no fault.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    pool = ProcessPoolExecutor(count, initializer=_become_worker, initargs=(lifeline,))
    try:
        yield pool, lambda: Headcount(count, count)
    except BrokenExecutor:
        raise QuadratError("a worker was killed, perhaps for want of memory; what was finished is stored") from None
    finally:
        pool.shutdown(kill_workers=True)
        parents_end.close()
        lifeline.close()


def _become_worker(lifeline: Connection) -> None:
    """Leave Ctrl-C for the parent to answer, and see that this worker doesn't outlive it."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.set_int_max_str_digits(0)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, Callable[[], Headcount]]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise QuadratError("a scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, KeyError):
        raise QuadratError(f"no Dask scheduler answers at {quoted(address)}") from None
    was_empty = False

    def headcount() -> Headcount:
        nonlocal was_empty
        machines = Counter[str | None]()
        for worker, threads in client.nthreads().items():
            machines[urlsplit(worker).hostname] += threads
        # An adaptive cluster starts workers only once it has tasks, so an empty one is waited for.
        if not machines and not was_empty:
            warn(f"the Dask cluster at {quoted(address)} has no workers, so this waits until one joins")
        was_empty = not machines
        return Headcount(max(machines.total(), 1), max(machines.values(), default=1))

    with client:
        try:
            yield client.get_executor(pure=False), headcount
        except (OSError, CancelledError, KilledWorker, ImportError) as error:
            why = f"{type(error).__name__}: {error}"
            raise QuadratError(f"the Dask cluster failed ({why:.200}); what was finished is stored") from None


@dataclass(frozen=True)
class _Shard(Generic[Result]):
    reached: int
    result: Result
    seconds: float
    warnings: list[str]


def _timed(work: Work[Result], start: int, stop: int, sharing: int) -> _Shard[Result]:
    """Do a shard in a worker, which is one of `sharing` on its machine."""
    began = time.monotonic()
    # The other cores have workers of their own, and all of them together keep to the limit of one process.
    with at_most(1), limited(default_limit() // sharing), collected_warnings() as warned:
        reached, result = work(start, stop, _MOST_SECONDS)
    return _Shard(reached, result, time.monotonic() - began, warned)


def _shards_wanted(pending: list[Future[Any]], worker_count: int) -> int:
    """Return how many shards to hand out. While a slow one holds up the results, the other workers get more."""
    if not pending or pending[0].done():
        return _QUEUED * worker_count - len(pending)
    finished = [future.result().seconds for future in pending if future.done() and not future.exception()]
    if len(finished) >= _MOST_AHEAD * worker_count or sum(finished) >= _SECONDS_AHEAD * worker_count:
        return 0
    return _QUEUED * worker_count - (len(pending) - len(finished))


def _finishes_soon(future: Future[Any]) -> bool:
    with suppress(TimeoutError):
        future.exception(_AIM_SECONDS / 8)
    return future.done()


def in_order(
    work_for: Callable[[int, int], Work[Result]], start: int, stop: int, workers: Workers, largest: int | None = None
) -> Generator[tuple[int, Result], None, None]:
    """Yield where each shard ended, and its result. Close the generator to stop the workers.

    `work_for` gives the work for a shard's start and stop, which are at most `largest` apart.
    """
    first, largest = start, largest or stop
    # A short job is over before workers could start. Doing a little here also fills the cache of compiled code.
    while start < stop and not workers.scheduler and (start == first or workers.local == 1):
        end = min(start + largest, stop)
        start, result = work_for(start, end)(start, end, _AIM_SECONDS if workers.local == 1 else _AIM_SECONDS / 2)
        yield start, result
    if start == stop:
        return
    with workers.executor() as (executor, headcount):
        size, handed_out = min(max(start - first, 16), largest), start
        pending: deque[tuple[int, Future[Any]]] = deque()

        def submitted(begin: int, end: int) -> tuple[int, Future[Any]]:
            return end, executor.submit(_timed, work_for(begin, end), begin, end, sharing)

        while start < stop:
            worker_count, sharing = headcount()
            for _ in range(_shards_wanted([future for _, future in pending], worker_count)):
                if handed_out < stop:
                    pending.append(submitted(handed_out, handed_out := min(handed_out + size, stop)))
            if not _finishes_soon(pending[0][1]):
                continue
            end, future = pending.popleft()
            shard: _Shard[Result] = future.result()
            size = max(
                int(min((shard.reached - start) * _AIM_SECONDS / max(shard.seconds, 1e-3), 4 * size, largest)), 1
            )
            # What the worker had no time for is shared out again, ahead of the rest.
            left = end - shard.reached
            pieces = min(worker_count, -(-left // size))
            cuts = [shard.reached + left * piece // pieces for piece in range(pieces)]
            pending.extendleft(reversed([*map(submitted, cuts, [*cuts[1:], end])]))
            for message in shard.warnings:
                warn(message)
            start = shard.reached
            yield start, shard.result
