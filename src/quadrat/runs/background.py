"""One piece of work in a thread of its own, such as writing a checkpoint while the run goes on."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


class Background:
    """One piece of work for another thread.

    Ctrl-C may leave `start` or `finish` at any point, and `finish` is sound after that. `Thread.join` and
    `concurrent.futures` make no such promise.
    """

    def __init__(self, work: Callable[[], None]) -> None:
        self._work: Callable[[], None] | None = work
        self._working, self._process = threading.Lock(), os.getpid()
        self.failure: Exception | None = None

    def start(self) -> None:
        # If the system has no thread to give, the work is left to `finish`.
        with suppress(RuntimeError):
            threading.Thread(target=self._do, daemon=True).start()

    def finish(self) -> None:
        """Wait for the work, or do it if it hasn't begun. In a forked child it is left to the parent."""
        if self._process == os.getpid():
            self._do()

    def _do(self) -> None:
        with self._working:
            work, self._work = self._work, None
            try:
                if work:
                    work()
            except Exception as failure:
                self.failure = failure


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the same items, each made in the background while the one before is being used."""
    ready = list(islice(items, 1))
    while ready:
        item, maker = ready.pop(), Background(lambda: ready.extend(islice(items, 1)))
        maker.start()
        yield item
        maker.finish()
        if maker.failure:
            raise maker.failure
