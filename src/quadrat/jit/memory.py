"""Blocks of memory straight from the system, and how much of it there is."""

import ctypes
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from quadrat.counts import format_size
from quadrat.errors import LimitError

WORDS_IN_A_CACHE_LINE = 16
LEAST_DEFAULT_LIMIT = 16 << 20
_HUGE_PAGE = 2 << 20

Limit = TypeVar("Limit", bound=int | None)


class Block:
    """A block is zeroed memory that costs nothing until it is touched, and is really given back when it shrinks."""

    def __init__(self, size: int, *, huge_pages: bool = True) -> None:
        """Huge pages are faster to read at random, but slower where only a little here and there is touched."""
        self._map = _mapped(_rounded(size))
        if huge_pages:
            _ask_for_huge_pages(self._map)

    @property
    def address(self) -> int:
        return ctypes.addressof(ctypes.c_char.from_buffer(self._map))

    def pointer(self, kind: Any) -> Any:
        return ctypes.cast(self.address, kind)

    def array(self, dtype: DTypeLike) -> NDArray[Any]:
        """Return a view that is good only while the block lives and keeps its size."""
        return np.frombuffer(memoryview((ctypes.c_char * len(self._map)).from_address(self.address)), dtype)

    def resize(self, size: int) -> None:
        size = _rounded(size)
        if sys.platform == "linux":
            # This moves pages, so the old and new blocks never take room together.
            try:
                self._map.resize(size)
            except OSError:
                raise _refused(size) from None
            _ask_for_huge_pages(self._map)
        else:
            old, self._map = self._map, _mapped(size)
            kept = min(size, len(old))
            self._map[:kept] = memoryview(old)[:kept]


def _rounded(size: int) -> int:
    page = _HUGE_PAGE if size >= 8 * _HUGE_PAGE else mmap.PAGESIZE
    return max(-(-size // page), 1) * page


def _mapped(size: int) -> mmap.mmap:
    try:
        block = mmap.mmap(-1, size) if sys.platform == "win32" else mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except OSError:
        raise _refused(size) from None
    return block


def _ask_for_huge_pages(block: mmap.mmap) -> None:
    """Random reads over small pages miss the TLB as well as the cache."""
    if sys.platform == "linux" and len(block) >= _HUGE_PAGE:
        with suppress(OSError):
            block.madvise(mmap.MADV_HUGEPAGE)


def _refused(size: int) -> LimitError:
    return LimitError(f"the system refused {format_size(size)} of memory; try a lower memory limit")


_limit: ContextVar[int | None] = ContextVar("limit", default=None)


@contextmanager
def limited(limit: int | None) -> Iterator[None]:
    """Set the memory limit for whatever is run inside without one of its own. With None, each engine's own applies."""
    token = _limit.set(limit)
    try:
        yield
    finally:
        _limit.reset(token)


def current_limit(otherwise: Limit) -> int | Limit:
    limit = _limit.get()
    return otherwise if limit is None else limit


@cache
def default_limit() -> int:
    """Return half of the memory that this process may use."""
    # Importing psutil takes a tenth of a short run, which needn't ask: see `Universe.fits`.
    import psutil

    sizes = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        # psutil gives the whole machine's memory, even to a process or a container that may have only part of it.
        sizes += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
        for container in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                sizes.append(int(Path(container).read_text()))
    return max(int(min(size for size in sizes if size > 0)) // 2, LEAST_DEFAULT_LIMIT)
