"""Counting the work of an analysis, so that a limit ends it at the same point on any machine and under any load.

The unit is one listed cell stepped for one generation. Whatever is counted must follow from the cells alone. So a
jump is priced by its population and its length, and not by what the engine does, which depends on its stepper and on
what it remembers. For the same reason, a function whose results are cached for the whole process is `uncounted`.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern, tree_of
from quadrat.jit.cpu_count import at_most

# These prices were fitted to the processor time of a sample of LifeWiki's patterns.
_CELLS_IN_A_SECOND = 22_000_000
_CELLS_IN_A_CALL = 1000
_CALLS_IN_A_JUMP = 8
# For the price of one listed cell, Hashlife takes a cell through so many generations, and a board through so many.
_HASHLIFE_GAIN, _BOARD_GAIN = 250, 8
# A jump can take far longer than its price. After so many times the limit, and a minute, the pattern is refused.
_PATIENCE = 100


class OutOfWork(Exception):
    """Whoever set the limit catches this, so it never reaches a user."""


@dataclass
class Allowance:
    """What is left of a limit."""

    cells: float
    refuse_at: float = math.inf
    """The processor time at which a jump is given up."""

    def check_patience(self, _done: float) -> None:
        if time.process_time() > self.refuse_at:
            raise QuadratError("running it takes far longer than its size suggests; try `identify` on it")


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    """Limit what is run inside to the work that takes about so many seconds on one core. None sets no limit."""
    if seconds is None:
        yield
        return
    allowance = Allowance(seconds * _CELLS_IN_A_SECOND, time.process_time() + 60 + _PATIENCE * seconds)
    with _within(allowance), at_most(1):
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


def advanced(pattern: Pattern, generations: int, period: int | None = None) -> Pattern:
    """Return the pattern so many generations later, and count the jump before it is made.

    Hashlife need only work through about one `period` of a pattern that is known to be regular.
    """
    if (allowance := _allowance.get()) is None:
        return pattern.advanced(generations)
    if tree_of(pattern).universe.kernel.steps_leaves:
        cells = pattern.population * min(generations, period or generations) // _HASHLIFE_GAIN
    else:
        cells = pattern.population * generations // _BOARD_GAIN
    spend(cells, _CALLS_IN_A_JUMP * (generations.bit_count() + 1))
    return pattern.advanced(generations, progress=allowance.check_patience)
