"""An engine: the owner of a universe for each rule, and of the limits that runs in them keep to."""

import contextvars
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Self

from quadrat.counts import parse_size
from quadrat.hashlife.kernels.kernel import kernel_for
from quadrat.hashlife.tuning import Tuning
from quadrat.hashlife.universe import Universe
from quadrat.jit.cpu_count import at_most, checked_threads, cores
from quadrat.jit.memory import default_limit, limited
from quadrat.rules.rule import Automaton

_entered: ContextVar[tuple["Engine", ...]] = ContextVar("engines", default=())


class Engine:
    """Tables of its own, and limits for the runs in them.

    Inside `with engine:`, patterns are made and advanced in this engine. Outside, a pattern stays in the engine that it
    is in, and new ones go to the default engine. Patterns of different engines combine and compare as any do. A call's
    own `memory` or `threads` takes precedence over the engine's.

    Args:
        memory: A limit on each rule's table, in bytes or as text like "4G". By default it is half of the machine's
            memory.
        threads: The most threads that a run uses. By default there is one for each core.
        tuning: Other thresholds, for Quadrat's own tests.

    Raises:
        QuadratError: If `memory` is not a size, or `threads` is not a whole number from 1 up.

    Example:
        >>> with quadrat.Engine(memory="200M", threads=1):
        ...     quadrat.load("acorn").advanced(5206).population
        633
    """

    def __init__(
        self, memory: int | str | None = None, threads: int | None = None, *, tuning: Tuning | None = None
    ) -> None:
        self._memory = None if memory is None else parse_size(memory)
        self._threads = None if threads is None else checked_threads(threads)
        self._tuning = tuning or Tuning()
        self._universes: weakref.WeakValueDictionary[str, Universe] = weakref.WeakValueDictionary()

    @property
    def memory(self) -> int:
        """The limit on each rule's table, in bytes."""
        return default_limit() if self._memory is None else self._memory

    @property
    def threads(self) -> int:
        """The most threads that one run uses."""
        return self._threads or cores()

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __repr__(self) -> str:
        return f"Engine(memory={self.memory}, threads={self.threads})"

    def __getitem__(self, automaton: Automaton) -> Universe:
        """Return the universe that its patterns of this behaviour share. It goes when the last of them does."""
        if universe := self._universes.get(automaton.digest):
            return universe
        # Compiling can take a while, so no other rule is kept waiting for it.
        kernel = kernel_for(automaton)
        with _creating:
            universe = Universe(automaton, kernel, self._memory, self._threads, self._tuning, self.__getitem__)
            _all_universes.add(universe)
            return self._universes.setdefault(automaton.digest, universe)


_default = Engine()


def universe_for(automaton: Automaton, beside: Universe | None = None) -> Universe:
    """Return a rule's universe in the engine that has been entered, or else in that of `beside`, or else in the
    default.
    """
    if entered := _entered.get():
        return entered[-1][automaton]
    return beside.sibling(automaton) if beside else _default[automaton]


@contextmanager
def limits(
    memory: int | str | None, threads: int | None, progress: Callable[[float], None] | None
) -> Iterator[Callable[[float], None] | None]:
    """Apply a call's own limits. Yield `progress` in a form that runs outside them, since it is the caller's code."""
    outside = contextvars.copy_context()
    report = (lambda share: outside.run(progress, share)) if progress else None
    with at_most(threads), nullcontext() if memory is None else limited(parse_size(memory)):
        yield report


# A fork copies the tables but not the other threads. So it waits until no thread is in the middle of changing one.

_creating = threading.RLock()
_all_universes: weakref.WeakSet[Universe] = weakref.WeakSet()
_held_for_fork = ExitStack()


def _before_fork() -> None:
    _held_for_fork.enter_context(_creating)
    for universe in list(_all_universes):
        _held_for_fork.enter_context(universe.holding())


def _after_fork_in_parent() -> None:
    _held_for_fork.pop_all().close()


def _after_fork_in_child() -> None:
    for universe in _all_universes:
        universe.forget_other_threads()
    _held_for_fork.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
