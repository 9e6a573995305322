"""Presenting results on standard output, and everything else on standard error."""

import io
import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

# Shorter work needs no progress bar, and is spared the time that loading one takes.
_QUIET_SECONDS = 0.5

_warned: set[str] = set()


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Text from a file must not be able to command the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def error(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


def warning(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        print(f"warning: {printable(message)}", file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_fields(fields: Mapping[str, str | None]) -> None:
    print_table([(label, text) for label, text in fields.items() if text is not None])


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(text) for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """Gives a function to call with the share that is done, or None where nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    start = time.monotonic()
    bars: list[tuple[Any, Any]] = []

    def show(share: float) -> None:
        if not bars and time.monotonic() - start > _QUIET_SECONDS:
            from rich import progress
            from rich.console import Console

            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            title = progress.TextColumn("{task.description}", markup=False)
            bar = progress.Progress(title, *columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
            bars.append((stack.enter_context(bar), bar.add_task(printable(label), total=1)))
        for bar, task in bars:
            bar.update(task, completed=share)

    with ExitStack() as stack:
        yield show
