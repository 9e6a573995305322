"""What Quadrat raises and warns about."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


class QuadratError(Exception):
    """This is any failure that a user can cause. Its message names the cause.

    `option` is the keyword argument that would put it right, if there is one. A front end turns it into its own advice.
    """

    def __init__(self, *args: object, option: str | None = None) -> None:
        super().__init__(*args)
        self.option = option


class RuleError(QuadratError):
    """A rule is misspelt, malformed, missing or beyond what Quadrat runs."""


class FormatError(QuadratError):
    """A pattern can't be read from, or written to, a format."""


class StateError(FormatError):
    """A pattern has a cell in a state that its rule lacks."""


class LimitError(QuadratError):
    """The work would pass the memory limit or a stated size limit."""


class CatalogError(QuadratError):
    """The database can't be opened, read or written."""


class QuadratWarning(UserWarning):
    """The work went ahead, but something was assumed or left out."""


def warn(message: str) -> None:
    collected = _collected.get()
    if collected is None:
        warnings.warn(message, QuadratWarning, stacklevel=3)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings in a list, and don't show them. `warnings.catch_warnings` affects every thread."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def quoted(text: str, width: int = 60) -> str:
    """Return a user's text, shortened and with control characters escaped, to stand in a message."""
    return repr(text if len(text) <= width else text[:width] + "...")
