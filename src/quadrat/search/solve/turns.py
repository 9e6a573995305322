"""How a search is shared out. It is a heap of tasks, and a worker takes one of them for one short turn.

The worker hands back what it found and the tasks that are left of it. So the tasks are at all times exactly what
has not been searched: they are the checkpoint, and when none is left the search is complete.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from quadrat.search.solve.finds import Verified
from quadrat.search.solve.request import Request

Task = Any
"""A part of a search, in a form that only its solver reads. It can be written as JSON."""


@dataclass(frozen=True)
class Turn:
    request: Request
    run: str
    """A name for one call's turns. What a solver has learnt holds only while all that it finds is reported."""
    task: Task | None
    """None if there was none to give."""
    known: frozenset[str]
    """The keys of what has been found."""
    wanted: int
    """How many more finds will do."""
    threads: int
    is_split: bool
    """Whether other workers need some of what is left."""


@dataclass
class TurnResult:
    left: list[Task] = field(default_factory=list)
    finds: dict[str, Verified] = field(default_factory=dict)
    longest: tuple[int, str] | None = None
    """The length and RLE of the longest partial result."""


class Solver(Protocol):
    def take(self, turn: Turn) -> TurnResult: ...


# Each thread keeps the solver of the run that it last worked for, with the numbers of the turns that it took.
_kept = threading.local()


def work(
    make: Callable[[Request], Solver], turn: Turn, start: int, stop: int, seconds: float
) -> tuple[int, TurnResult]:
    """Take the turn whose number is `start`. A solver sets its own pace, so `seconds` is not used."""
    if turn.task is None:
        return stop, TurnResult()
    # A cluster repeats a turn whose outcome was lost, and the old solver would pass over what it found then.
    if getattr(_kept, "run", None) != turn.run or start in _kept.turns:
        forget()
        _kept.solver, _kept.run, _kept.turns = make(turn.request), turn.run, set()
    _kept.turns.add(start)
    return stop, _kept.solver.take(turn)


def forget() -> None:
    """Give back the memory of this thread's solver."""
    vars(_kept).clear()
