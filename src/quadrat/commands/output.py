"""Presenting results on standard output, and everything else on standard error."""

import dataclasses
import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from quadrat.counts import abbreviated
from quadrat.errors import QuadratError

# Shorter work needs no progress bar, and is spared the time that loading one takes.
_QUIET_SECONDS = 0.5

# Python can have no keyword called `from`.
_FLAGS = {"start": "from"}

_warned: set[str] = set()


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Escape control characters, so that text from a file can't command the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def error(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


def with_advice(error: QuadratError) -> str:
    """Return an error's message, with the option that stands for the keyword argument that it names."""
    if error.option is None:
        return str(error)
    return f"{error} (see --{_FLAGS.get(error.option, error.option).replace('_', '-')})"


def warning(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        print(f"warning: {printable(message)}", file=sys.stderr)


def print_json(value: Any) -> None:
    print(_json(value))


def _json(value: Any) -> str:
    import json

    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    """Return a result as JSON can hold it: the attributes that its repr shows. A fraction or a path is text."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    return str(value)


def print_json_list(items: Iterable[Any]) -> int:
    """Print items as a JSON list without holding them all, and return their number."""
    count = 0
    for count, item in enumerate(items, 1):
        sys.stdout.write((", " if count > 1 else "[") + _json(item))
    print("]" if count else "[]")
    return count


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def wrapped(text: str, width: int) -> list[str]:
    import textwrap

    return textwrap.wrap(text, width)


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 3):,}".removesuffix(".0")
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def print_columns(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print a table under headings, with its numbers lined up on the right."""
    columns = []
    for heading, *values in zip(headings, *rows, strict=True):
        texts = [heading.replace("_", " "), *map(str if heading == "id" else cell, values)]
        width = max(map(len, texts)) if any(isinstance(value, int | float) for value in values) else 0
        columns.append([text.rjust(width) for text in texts])
    print_table(list(zip(*columns, strict=True)))


def print_fields(fields: Mapping[str, str | None]) -> None:
    print_table([(label, text) for label, text in fields.items() if text is not None])


def print_counts(counts: Mapping[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        print_fields({label.replace("_", " "): f"{count:,}" for label, count in counts.items()})


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(text) for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


class Pace:
    """A pace works out the rate of a job since it was first asked, and the time left at that rate."""

    def __init__(self) -> None:
        self._first: tuple[int, float] | None = None

    def text(self, done: int, total: int) -> str:
        self._first = self._first or (done, time.monotonic())
        gained, seconds = done - self._first[0], time.monotonic() - self._first[1]
        if gained <= 0 or seconds <= 0:
            return ""
        remaining = (total - done) * round(1000 * seconds) // gained // 1000
        units = (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60), ("s", 1))
        unit, size = next((each for each in units if remaining >= 2 * each[1]), units[-1])
        return f"{gained / seconds:,.0f}/s  {abbreviated(remaining // size)} {unit} left"


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that rewrites one line of a terminal, and does nothing where nobody is watching."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            import shutil

            print(f"\r{text[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None] | None]:
    """Yield a function to call with the share done and any new label, or None where nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    start = time.monotonic()
    bars: list[tuple[Any, Any]] = []

    def show(share: float, new_label: str = "") -> None:
        if not bars and time.monotonic() - start > _QUIET_SECONDS:
            from rich import progress
            from rich.console import Console

            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            title = progress.TextColumn("{task.description}", markup=False)
            bar = progress.Progress(title, *columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
            bars.append((stack.enter_context(bar), bar.add_task(printable(label), total=1)))
        for bar, task in bars:
            bar.update(task, completed=share, description=printable(new_label or label))

    with ExitStack() as stack:
        yield show
