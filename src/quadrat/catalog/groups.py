"""Questions about groups of entries, such as the smallest oscillator of each period."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from quadrat.catalog import listings
from quadrat.properties import Entry
from quadrat.store import queries
from quadrat.store.database import Connection
from quadrat.store.queries import Filters
from quadrat.store.selection import Sort


@dataclass(frozen=True, kw_only=True)
class Group:
    """The entries that share one `value` of a field: their `count`, and the `first` of them in the sort order."""

    value: Any
    count: int
    first: Entry


@dataclass(frozen=True, kw_only=True)
class Records:
    """The smallest objects that a catalog has in one rule. Pseudo objects and constellations hold no record."""

    rule: str
    oscillators: tuple[Group, ...]
    """The oscillators by period, with the smallest of each first."""
    spaceships: tuple[Group, ...]
    """The spaceships by speed, from the slowest."""
    guns: tuple[Group, ...]
    """The guns by period. A gun's population is that of the cells that were stored, with any ships among them."""
    gaps: tuple[tuple[int, int], ...]
    """The first and last of each run of periods, below the longest, of which the catalog has no oscillator."""


def grouped(
    connection: Connection, field: str, filters: Filters, sort: Sort = None, limit: int = 0, offset: int = 0
) -> list[Group]:
    found = queries.groups(connection, field, filters, sort, limit, offset)
    firsts = listings.numbered(connection, [number for _, _, number in found])
    return [
        Group(value=value, count=count, first=first.entry)
        for (value, count, _), first in zip(found, firsts, strict=True)
    ]


def records(connection: Connection, rule: str, digests: list[str]) -> Records:
    # An object whose period is too long for it to be separated has no structure, and may be strict.
    eligible = {"rule": digests, "structure": ["strict", "none"], "population": "1.."}
    oscillators, spaceships, guns = (
        tuple(grouped(connection, field, eligible | {"kind": kind}))
        for kind, field in (("oscillator", "period"), ("spaceship", "speed"), ("gun", "period"))
    )
    periods = [1, *(group.value for group in oscillators if group.value)]
    gaps = tuple((low + 1, high - 1) for low, high in pairwise(periods) if high - low > 1)
    return Records(rule=rule, oscillators=oscillators, spaceships=spaceships, guns=guns, gaps=gaps)
