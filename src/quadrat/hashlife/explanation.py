"""The record of which steppers ran and for how long, for `run --explain`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class StepperUse:
    """What one stepper did in a run.

    Attributes:
        name: The stepper, such as "hashlife" or "board".
        generations: How far it advanced the run. A trial that it lost adds nothing.
        seconds: All the time that it took, with its trials and its looks at the pattern.
    """

    name: str
    generations: int
    seconds: float


_uses: ContextVar[dict[str, StepperUse] | None] = ContextVar("uses", default=None)


@contextmanager
def explaining() -> Iterator[dict[str, StepperUse]]:
    """Yield a dict that gathers, by name and in order of first use, what each stepper does in the block's runs."""
    uses: dict[str, StepperUse] = {}
    token = _uses.set(uses)
    try:
        yield uses
    finally:
        _uses.reset(token)


def record(name: str, generations: int = 0, seconds: float = 0.0) -> None:
    """Add to a stepper's totals, if anyone is gathering them."""
    if (uses := _uses.get()) is not None:
        before = uses.get(name, StepperUse(name, 0, 0.0))
        uses[name] = StepperUse(name, before.generations + generations, round(before.seconds + seconds, 6))
