"""How many threads to use: what was asked for, what the machine has, and what it can spare just now."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from time import monotonic

from quadrat.counts import whole
from quadrat.errors import QuadratError

MAX_THREADS = 256

_WINDOW_SECONDS = 0.05
# Windows charges a thread for its time only at each tick of the scheduler, whatever resolution it reports.
_THREAD_CLOCK_TICK = 1 / 64 if sys.platform == "win32" else 0.0
_TICKS_IN_A_WINDOW = 16
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def checked_threads(threads: int) -> int:
    if whole(threads, "the number of threads") < 1:
        raise QuadratError("the number of threads must be at least 1")
    return int(threads)


@contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """Set the number of threads for whatever is run inside. None leaves it as it is."""
    token = _threads.set(_threads.get() if threads is None else checked_threads(threads))
    try:
        yield
    finally:
        _threads.reset(token)


def thread_count(otherwise: int | None, most_for_a_core: int) -> int:
    return min(_threads.get() or otherwise or cores(), most_for_a_core * cores(), MAX_THREADS)


@cache
def cores() -> int:
    """Return the number of cores that this process may use."""
    import psutil

    # macOS doesn't tie processes to cores.
    count: int = psutil.cpu_count() if psutil.MACOS else len(psutil.Process().cpu_affinity())
    # A container may see every core, and yet be given the time of only a few.
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, max(quota // period, 1))
    return count


class Contention:
    """A thread that loses its core holds up all who need its results. So on a busy machine fewer threads are faster.

    `tolerated` is the share of one core's time that is lost even on an idle machine. `tick` is the step by which
    the clock of a thread's own time moves.
    """

    def __init__(
        self, tolerated: float = 0.3, tick: float = _THREAD_CLOCK_TICK, clock: Callable[[], float] = monotonic
    ) -> None:
        self._tolerated, self._tick, self._clock = tolerated, tick, clock
        self._seconds = self._lost = self._until = 0.0
        self._spare, self._pause = MAX_THREADS, _FIRST_PAUSE

    @property
    def spare(self) -> int:
        """Return the most threads worth using. After a pause, all are tried again."""
        return self._spare if self._clock() < self._until else MAX_THREADS

    def note(self, threads: int, seconds: float, lost: float) -> None:
        """Record that some threads worked together, and spent `lost` seconds between them without a core."""
        self._seconds, self._lost = self._seconds + seconds, self._lost + lost
        if self._seconds < max(_WINDOW_SECONDS, _TICKS_IN_A_WINDOW * self._tick):
            return
        # A coarse clock may not yet have charged each thread for its last tick.
        missing = math.ceil((self._lost - threads * self._tick) / self._seconds - self._tolerated)
        self._seconds = self._lost = 0.0
        if missing > 0:
            self._spare, self._until = max(threads - missing, 1), self._clock() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        elif self.spare == MAX_THREADS:
            self._pause = _FIRST_PAUSE


contention = Contention()
