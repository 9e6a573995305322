"""Advancing with the memo. Every run imports this module, and only one that turns out long imports the others."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import perf_counter

from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.scheduler import Leg, Scheduler
from quadrat.progress import Progress
from quadrat.rules.grid import Grid

# A run is short until it has lasted so long, or until one of its jumps outlasts a round.
SHORT_SECONDS = 0.01

_is_suspended = ContextVar("memo is suspended", default=False)


class _Recalled(Exception):
    """The memo has a later generation than the steppers have reached, so their run is abandoned."""


def is_on() -> bool:
    return not _is_suspended.get() and os.environ.get("QUADRAT_MEMO", "").strip().lower() != "off"


@contextmanager
def without_memo() -> Iterator[None]:
    """Keep the runs inside from reading or writing the memo."""
    token = _is_suspended.set(True)
    try:
        yield
    finally:
        _is_suspended.reset(token)


def advance(tree: Quadtree, grid: Grid | None, parity: int, generations: int, progress: Progress | None) -> Quadtree:
    """Return a tree so many generations later, as `Scheduler.run` does, with whatever help the memo gives."""
    scheduler, began, journal = Scheduler(tree, grid, parity), perf_counter(), None
    if not (tree.root and is_on()):
        return scheduler.run(generations, progress=progress)[0]

    def observe(leg: Leg) -> None:
        nonlocal journal
        if journal is None:
            is_short = not leg.stepper.underway and perf_counter() - began < SHORT_SECONDS
            if is_short or leg.reached == generations:
                return
            from quadrat.hashlife.memo.journal import Journal
            from quadrat.hashlife.memo.origin import Origin

            journal = Journal(Origin(tree, grid, parity), generations, began, progress)
        if journal.recalls(leg):
            raise _Recalled
        journal.follow(leg)

    with suppress(_Recalled):
        later, _ = scheduler.run(generations, progress=progress, observer=observe)
        if journal:
            journal.finish(later)
        return later
    assert journal
    return journal.go_on()
