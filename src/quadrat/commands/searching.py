"""What the commands that search have in common."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

import quadrat
from quadrat.commands import options, output

Listing = TypeVar("Listing", "quadrat.RuleSearchResult", "quadrat.CatalystResult")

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


def listed(search: Callable[..., Listing], path: Path | None, asked: dict[str, Any]) -> Listing:
    """Run a method of `Catalog` whose finds are only listed, with a status line and advice on Ctrl-C."""
    advice = "To go on, give the same command again. To see the first N finds, add --limit N."
    with resumable(lambda: advice), quadrat.open_catalog(path) as catalog, output.status_line() as show:
        return search(
            catalog, **asked, watch=lambda now: show(f"Found {len(now.finds):,}  Searched {now.searched:.1%}")
        )


def print_cap(capped_at: int | None) -> None:
    """Say so, if a search was ended by the cap on its finds."""
    if capped_at:
        print(f"The search stopped at {capped_at:,} finds, the most that it keeps. It is not complete, so narrow it.")
