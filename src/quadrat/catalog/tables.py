"""Entries as a plain table, with one value in each cell, for spreadsheets and data frames."""

import csv
import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from quadrat.errors import warn
from quadrat.properties import Entry, frequency, label_of

_NESTED = ("displacement", "names", "origins", "occurrences", "parts", "census", "escaping", "output", "growth")
_PLAIN = [field.name for field in fields(Entry) if field.name not in (*_NESTED, "id", "rle", "tree")]
_CENSUSES = ("parts", "census", "escaping", "output")
COLUMNS = [
    "id",
    *_PLAIN,
    "dx",
    "dy",
    "growth_degree",
    "growth_proved",
    "occurrences",
    "names",
    "sources",
    *_CENSUSES,
    "rle",
]


def rows_of(entries: Iterable[Entry], counters: Collection[str]) -> Iterator[list[Any]]:
    """Yield each entry's row, and warn of those whose cells it lacks."""
    for entry in entries:
        warn_if_unlisted(entry)
        yield _row_of(entry, counters)


def warn_if_unlisted(entry: Entry) -> None:
    """Say so if an entry has cells that its row can't hold."""
    if entry.tree:
        warn(f"the row of {label_of(entry)} has no RLE, since it is too large to list; save id:{entry.id} as macrocell")


def _row_of(entry: Entry, counters: Collection[str]) -> list[Any]:
    """Return an entry's values for the `COLUMNS`. Its `occurrences` are the most in any one of the `counters`."""
    censuses = (getattr(entry, name) or {} for name in _CENSUSES)
    return [
        entry.id,
        *(getattr(entry, name) for name in _PLAIN),
        *(entry.displacement or (None, None)),
        *((entry.growth.degree, entry.growth.proved) if entry.growth else (None, None)),
        frequency(each for each in entry.occurrences if each.source in counters),
        "; ".join(entry.names) or None,
        "; ".join(dict.fromkeys(origin.source for origin in entry.origins)) or None,
        *(" ".join(f"{code}:{count}" for code, count in census.items()) or None for census in censuses),
        entry.rle,
    ]


def write_csv(stream: Any, columns: Iterable[str], rows: Iterable[Iterable[Any]], delimiter: str = ",") -> None:
    """Write a table in which no text can run as a spreadsheet's formula or command a terminal."""
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_inert, row) for row in rows)


def _inert(value: Any) -> Any:
    if isinstance(value, tuple | dict) or is_dataclass(value):
        return json.dumps(value, default=vars)
    if not isinstance(value, str):
        return value
    text = value
    if not value.replace("\n", "").isprintable():
        text = "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in value)
    return f"'{text}" if value.lstrip().startswith(("=", "+", "-", "@")) else text
