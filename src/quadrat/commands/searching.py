"""What the commands that search have in common."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from quadrat.commands import options

Limit = Annotated[
    int, typer.Option(parser=options.count, metavar="N", help="The number of finds wanted, or 0 for all.")
]


def keywords(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords of a search's call, from the `locals()` that its command begins with.

    A command's parameters are named as those keywords are. One that was not given leaves the call its own default.
    """
    return {name: value for name, value in parameters.items() if value is not None and name not in ("path", "as_json")}


@contextmanager
def resumable(advice: Callable[[], str | None] = lambda: "To go on, give the same command again.") -> Iterator[None]:
    """Say how to go on if Ctrl-C stops the work. Enter it before a status line, so that the line is cleared first."""
    try:
        yield
    except KeyboardInterrupt:
        if text := advice():
            print(text, file=sys.stderr)
        raise
