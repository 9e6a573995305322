"""Threads that run compiled code side by side, and how many there may be."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from queue import SimpleQueue

from quadrat.counts import whole
from quadrat.errors import QuadratError

MAX_THREADS = 256

Task = Callable[[int], int]

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """The number of threads for whatever is run inside. None leaves it as it is."""
    if threads is not None and whole(threads, "the number of threads") < 1:
        raise QuadratError("the number of threads must be at least 1")
    token = _threads.set(_threads.get() if threads is None else int(threads))
    try:
        yield
    finally:
        _threads.reset(token)


def thread_count() -> int:
    return min(_threads.get() or cores(), MAX_THREADS)


@cache
def cores() -> int:
    """Those that this process may use. A container may see them all, and yet be given the time of only a few."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, max(quota // period, 1))
    return count


@cache
def give_way_address() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return int(ctypes.cast(function, ctypes.c_void_p).value or 0)


class Crew:
    """Helper threads, for one operation. None outlasts it, so a process may fork between operations.

    Ctrl-C may leave `run` at any point, even in the start of a thread. `close` is sound after that, and
    `concurrent.futures` makes no such promise.
    """

    def __init__(self) -> None:
        self._helpers: list[tuple[SimpleQueue[Task | None], threading.Lock]] = []
        self._answers: SimpleQueue[int | Exception] = SimpleQueue()
        self._dismissed = False

    def hire(self, size: int) -> int:
        """Grow to this size, counting the calling thread, or as far as the system allows. Gives the size."""
        while len(self._helpers) + 1 < size:
            self._helpers.append((SimpleQueue(), threading.Lock()))
            try:
                threading.Thread(target=self._help, args=(len(self._helpers), *self._helpers[-1]), daemon=True).start()
            except RuntimeError:
                self._helpers.pop()
                break
        return len(self._helpers) + 1

    def _help(self, number: int, inbox: "SimpleQueue[Task | None]", working: threading.Lock) -> None:
        while task := inbox.get():
            with working:
                try:
                    self._answers.put(0 if self._dismissed else task(number))
                except Exception as failure:
                    self._answers.put(failure)

    def run(self, task: Task) -> list[int]:
        """`task(0)` in this thread, and first in the list, beside `task(1)` and so on in the others."""
        for inbox, _ in self._helpers:
            inbox.put(task)
        answers = [task(0), *(self._answers.get() for _ in self._helpers)]
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return [answer for answer in answers if isinstance(answer, int)]

    def close(self) -> None:
        """Once this has returned, no task is running or will start."""
        self._dismissed = True
        for inbox, working in self._helpers:
            inbox.put(None)
            with working:
                pass


def share(count: int, least: int, work: Callable[[int, int], int], threads: int) -> None:
    """Call `work(start, stop)` on ranges that make up `count` items, in threads that get at least `least` each."""
    with closing(Crew()) as crew:
        size = crew.hire(min(threads, count // least))
        crew.run(lambda number: work(count * number // size, count * (number + 1) // size))
