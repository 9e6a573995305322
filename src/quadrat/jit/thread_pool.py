"""Threads that run compiled code side by side."""

import os
import threading
from collections.abc import Callable
from contextlib import closing
from queue import SimpleQueue
from time import perf_counter, thread_time

from quadrat.jit.cpu_count import Contention

Task = Callable[[int], int]


def _timed(task: Task, number: int) -> tuple[int, float]:
    """Return a task's answer, and the seconds for which it had no core."""
    began = perf_counter() - thread_time()
    return task(number), perf_counter() - thread_time() - began


class ThreadPool:
    """A pool holds helper threads for one operation. None outlasts it.

    Ctrl-C may leave `run` at any point, even in the start of a thread. `close` is sound after that, and
    `concurrent.futures` makes no such promise.
    """

    def __init__(self, contention: Contention) -> None:
        self._contention, self._process = contention, os.getpid()
        self._helpers: list[tuple[SimpleQueue[Task | None], threading.Lock]] = []
        self._answers: SimpleQueue[tuple[int, float] | Exception] = SimpleQueue()
        self._dismissed = False

    def hire(self, size: int) -> int:
        """Grow to this size, counting the calling thread. Return how many are worth using just now."""
        size = max(min(size, self._contention.spare), 1)
        self._grow(size)
        return min(size, len(self._helpers) + 1)

    def _grow(self, size: int) -> None:
        if self._process != os.getpid():
            # A progress function has forked, and the child has none of the helpers.
            self._helpers, self._answers, self._process = [], SimpleQueue(), os.getpid()
        while len(self._helpers) + 1 < size:
            self._helpers.append((SimpleQueue(), threading.Lock()))
            try:
                threading.Thread(target=self._help, args=(len(self._helpers), *self._helpers[-1]), daemon=True).start()
            except RuntimeError:
                self._helpers.pop()
                break

    def _help(self, number: int, inbox: "SimpleQueue[Task | None]", working: threading.Lock) -> None:
        while task := inbox.get():
            with working:
                try:
                    self._answers.put((0, 0.0) if self._dismissed else _timed(task, number))
                except Exception as failure:
                    self._answers.put(failure)

    def run(self, task: Task, size: int) -> list[int]:
        """Run `task(0)` in this thread, and `task(1)` to `task(size - 1)` in others. Its answer comes first."""
        self._grow(size)
        began = perf_counter()
        for inbox, _ in self._helpers[: size - 1]:
            inbox.put(task)
        answers, lost = [], 0.0
        for answer in [_timed(task, 0), *(self._answers.get() for _ in range(size - 1))]:
            if isinstance(answer, Exception):
                raise answer
            answers.append(answer[0])
            lost += answer[1]
        if size > 1:
            self._contention.note(size, perf_counter() - began, lost)
        return answers

    def close(self) -> None:
        """End the threads. Once this has returned, no task is running or will start."""
        self._dismissed = True
        if self._process != os.getpid():
            return
        for inbox, working in self._helpers:
            inbox.put(None)
            with working:
                pass


def share(count: int, work: Callable[[int, int], int], threads: int, contention: Contention) -> None:
    """Call `work(start, stop)` on ranges that make up `count` items, in up to so many threads."""
    with closing(ThreadPool(contention)) as thread_pool:
        size = thread_pool.hire(threads)
        thread_pool.run(lambda number: work(count * number // size, count * (number + 1) // size), size)
