"""The index behind `contains`: each entry's islands, and a sketch of the windows in it.

Filling it takes simulation, so a new entry's sketch is null until `catalog.fragment_index` has made it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import xxhash
from sqlalchemy import Connection, Row, Select, intersect, select

from quadrat.properties import Entry
from quadrat.store.objects import pages, rules_numbered
from quadrat.store.records import Record
from quadrat.store.schema import islands, objects, rules, sketches

CUT_SHORT = 0
"""This stands among an entry's islands if not all of its phases could be indexed."""


@dataclass(frozen=True)
class Sketch:
    """Over all of an entry's phases: the digests of its islands, and a bit for each kind of window in it."""

    islands: list[int]
    windows: bytes


def waiting(connection: Connection) -> list[int]:
    """Return the ids of the entries that have yet to be indexed."""
    return list(connection.scalars(select(sketches.c.object_id).where(sketches.c.windows.is_(None))))


def outlines(connection: Connection, numbers: list[int]) -> list[Record]:
    """Return records with only what gives their phases. Reading whole ones would take longer than indexing them."""
    columns = (objects.c[name] for name in ("rule_id", "key", "id", "kind", "apgcode", "period", "rle"))
    rows = connection.execute(select(*columns).where(objects.c.id.in_(numbers))).all()
    known_rules = rules_numbered(connection, {row.rule_id for row in rows})
    return [
        Record(known_rules[rule], key.hex(), Entry(rule="", id=number, kind=kind, apgcode=code, period=period, rle=rle))
        for rule, key, number, kind, code, period, rle in rows
    ]


def put(connection: Connection, made: Sequence[tuple[int, str, Sketch]]) -> None:
    """Store sketches, given with their entries' ids and keys. An id may have passed to another entry meanwhile."""
    chosen = select(objects.c.id, objects.c.key).where(objects.c.id.in_([number for number, _, _ in made]))
    present = {(number, key.hex()) for number, key in connection.execute(chosen)}
    kept = [(number, sketch) for number, key, sketch in made if (number, key) in present]
    # SQLAlchemy would take longer over the values than SQLite takes to store them.
    if rows := [(digest, number) for number, sketch in kept for digest in sketch.islands]:
        connection.exec_driver_sql("INSERT OR IGNORE INTO islands (digest, object_id) VALUES (?, ?)", rows)
    if bits := [(sketch.windows, number) for number, sketch in kept]:
        connection.exec_driver_sql("UPDATE sketches SET windows = ? WHERE object_id = ?", bits)


def to_lines(connection: Connection) -> Iterator[str]:
    """Yield a line for each entry: its label, its sketch and its islands' digests, in hexadecimal."""
    theirs = defaultdict(list)
    for digest, number in connection.execute(select(islands)):
        theirs[number].append(f"{digest:x}")
    for row in connection.execute(_labelled().order_by(objects.c.id)):
        yield " ".join([_label(row), row.windows.hex(), *theirs[row.id]]) + "\n"


def put_lines(connection: Connection, lines: Iterable[str]) -> None:
    """Give the entries that are waiting what `to_lines` wrote of them in another catalog."""
    known, made = {label: rest for label, *rest in (line.split(" ") for line in lines)}, []
    for row in connection.execute(_labelled().where(sketches.c.windows.is_(None))):
        if found := known.get(_label(row)):
            sketch = Sketch([int(digest, 16) for digest in found[1:]], bytes.fromhex(found[0]))
            made.append((row.id, row.key.hex(), sketch))
    for page in pages(made):
        put(connection, page)


def _labelled() -> Select[Any]:
    columns = rules.c.digest, objects.c.rle, objects.c.period, objects.c.id, objects.c.key, sketches.c.windows
    return select(*columns).join_from(objects, rules).join(sketches)


def _label(row: Row[Any]) -> str:
    """Return a digest of what a sketch depends on. The key won't do, since one gun may be stored at any age."""
    return xxhash.xxh3_64_hexdigest(repr(row[:3]).encode())


def forget(connection: Connection, number: int) -> None:
    """Have an entry indexed again, because its period has changed."""
    connection.execute(islands.delete().filter_by(object_id=number))
    connection.execute(sketches.update().filter_by(object_id=number).values(windows=None))


def with_islands(connection: Connection, digests: Sequence[int]) -> list[int]:
    """Return the ids of the entries that have all of these islands, though perhaps in different phases."""
    each = [select(islands.c.object_id).filter_by(digest=digest) for digest in digests]
    return list(connection.scalars(intersect(*each) if len(each) > 1 else each[0]))


def with_windows(connection: Connection, bits: int) -> list[int]:
    """Return the ids of the entries whose sketches have all of these bits."""
    rows = connection.execute(select(sketches).where(sketches.c.windows != b""))
    return [number for number, theirs in rows if int.from_bytes(theirs) & bits == bits]


def cut_short(connection: Connection, digests: Sequence[int]) -> list[int]:
    """Return the ids of the entries whose phases are not all indexed, but for those that have one of these islands."""
    others = islands.alias()
    has_one = select(others).where(others.c.object_id == islands.c.object_id, others.c.digest.in_(digests)).exists()
    return list(connection.scalars(select(islands.c.object_id).where(islands.c.digest == CUT_SHORT, ~has_one)))
