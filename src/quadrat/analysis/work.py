"""Counting the work of an analysis, so that a limit ends it at the same point on any machine and under any load.

The unit is one listed cell stepped for one generation. Whatever is counted must follow from the cells alone. So a
jump is priced by its population and its length, and not by what the engine does, which depends on its stepper and on
what it remembers. For the same reason, a function whose results are cached for the whole process is `uncounted`.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife.memo.advancing import without_memo
from quadrat.hashlife.pattern import Pattern, tree_of
from quadrat.hashlife.strides import strides
from quadrat.jit.cpu_count import at_most

# These prices were fitted to the processor time of a sample of LifeWiki's patterns.
_CELLS_IN_A_SECOND = 22_000_000
_CELLS_IN_A_CALL = 1000
_CALLS_IN_A_JUMP = 8
# For the price of one listed cell, Hashlife takes a cell through so many generations, and a board through so many.
_HASHLIFE_GAIN, _BOARD_GAIN = 250, 8
# With more cells than the first, a jump costs a pass over them too. Beyond the second, nearly all are in shared nodes.
_MANY_CELLS, _MOST_UNSHARED_CELLS = 10_000, 300_000
# A jump can take far longer than its price. After so many times the limit, and a minute, the pattern is refused.
_PATIENCE = 100


class OutOfWork(Exception):
    """Whoever set the limit catches this, so it never reaches a user."""


class OutOfTime(LimitError):
    """A limit on the clock has passed. Only `identify` sets one, for a person who is waiting."""


@dataclass
class Allowance:
    """What is left of a limit."""

    cells: float
    check_clock: Callable[[], None]
    """This is called between pieces of work and during jumps, and raises if they have taken too long."""


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    """Limit what is run inside to the work that takes about so many seconds on one core. None sets no limit."""
    if seconds is None:
        yield
        return
    refuse_at = time.process_time() + 60 + _PATIENCE * seconds

    def check_clock() -> None:
        if time.process_time() > refuse_at:
            raise QuadratError("running it takes far longer than its size suggests; try `identify` on it")

    with _within(Allowance(seconds * _CELLS_IN_A_SECOND, check_clock)), at_most(1), without_memo():
        yield


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Limit what is run inside to so many seconds on the clock, and to any such limit that is already set."""
    outer, ending = _allowance.get(), time.monotonic() + (seconds or math.inf)

    def check_clock() -> None:
        if outer:
            outer.check_clock()
        if time.monotonic() > ending:
            raise OutOfTime(f"the time limit of {seconds:g} s was reached")

    with _within(Allowance(math.inf, check_clock)):
        yield


@contextmanager
def _within(allowance: Allowance | None) -> Iterator[None]:
    token = _allowance.set(allowance)
    try:
        yield
    finally:
        _allowance.reset(token)


@contextmanager
def uncounted() -> Iterator[None]:
    """Leave what is run inside out of the count. It also serves as a decorator."""
    with _within(None):
        yield


def spend(cells: int, calls: int = 1) -> None:
    """Count the work of so many listed cells and calls from Python, and raise OutOfWork if that passes the limit."""
    if allowance := _allowance.get():
        allowance.cells -= cells + calls * _CELLS_IN_A_CALL
        if allowance.cells < 0:
            raise OutOfWork
        # Counted work comes to an end by itself, and asking for the processor time is slow.
        if allowance.cells == math.inf:
            allowance.check_clock()


def foresee(cells: float) -> None:
    """Raise OutOfWork at once if so much work, which is of no use unless it is finished, would pass the limit."""
    if (allowance := _allowance.get()) and cells > allowance.cells:
        raise OutOfWork


def advanced(
    pattern: Pattern, generations: int, period: int = 0, progress: Callable[[float], None] | None = None
) -> Pattern:
    """Return the pattern so many generations later, and count the jump before it is made.

    Hashlife need only work through about one `period` of a pattern that is known to be regular.
    """
    if _allowance.get() is None:
        return pattern.advanced(generations, progress=progress)
    _count_jump(pattern, generations, period)

    def report(share: float) -> None:
        _check_clock()
        if progress:
            progress(share)

    return pattern.advanced(generations, progress=report)


def in_strides(pattern: Pattern, length: int, count: int) -> Iterator[Pattern]:
    """Yield the pattern after each of `count` jumps of one length, which are counted as `advanced` counts them."""
    with closing(strides(pattern, length, lambda _: _check_clock())) as later:
        for _ in range(count):
            _count_jump(pattern, length)
            yield (pattern := next(later))


def pass_over(pattern: Pattern) -> int:
    """Return the work of visiting each node of a large pattern."""
    return min(pattern.population, _MOST_UNSHARED_CELLS)


def _count_jump(pattern: Pattern, generations: int, period: int = 0) -> None:
    allowance = _allowance.get()
    if allowance and allowance.cells < math.inf:
        if tree_of(pattern).universe.kernel.steps_leaves:
            cells = pattern.population * min(generations, period or generations) // _HASHLIFE_GAIN
        else:
            cells = pattern.population * generations // _BOARD_GAIN
        if pattern.population > _MANY_CELLS:
            cells += pass_over(pattern)
        spend(cells, _CALLS_IN_A_JUMP * (generations.bit_count() + 1))
    _check_clock()


def _check_clock() -> None:
    if allowance := _allowance.get():
        allowance.check_clock()
