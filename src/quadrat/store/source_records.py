"""What each source said of an object, so that undoing one import leaves what the others gave.

Most objects have one source, which `objects.import_id` names; they need nothing more. When a second source speaks, and
either is an import, the entry so far becomes the first source record and each later record another. The entry is always
its source records merged in order. Whatever is no import (the starter catalog, a census, `add`) counts as one source.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, Table, insert, select, update

from quadrat.errors import FormatError
from quadrat.properties import Entry, says_more
from quadrat.store import hauls, objects, records, schema
from quadrat.store.records import Record, StoredRule
from quadrat.store.schema import StoredDamage, source_records

Place = tuple[int, bytes]
"""A rule's id and an object's key."""


@dataclass(frozen=True)
class SourceRecord:
    """What one source said of an entry."""

    id: int
    import_id: int | None
    record: Record | None
    """None where the source removed the entry, because it had finished identifying it under another key."""


def rows_at(connection: Connection, table: Table, places: Sequence[Place]) -> list[Row[Any]]:
    """Return the rows of `objects` or `source_records` at some places, oldest first."""
    keys_by_rule = defaultdict(set)
    for rule, key in places:
        keys_by_rule[rule].add(key)
    rows: list[Row[Any]] = []
    for rule, keys in keys_by_rule.items():
        rows += connection.execute(select(table).where(table.c.rule_id == rule, table.c.key.in_(keys)))
    return sorted(rows, key=lambda row: row.id)


def of_place(connection: Connection, place: Place, rule: StoredRule) -> list[SourceRecord]:
    """Return what each source said of an entry, oldest first."""
    found = []
    for row in rows_at(connection, source_records, [place]):
        record = _parsed(row, rule)
        # A census tells an entry only when its count changes.
        if record and row.import_id is None:
            counts = (hauls.as_extended(connection, row.rule_id, each) for each in record.entry.occurrences)
            record = record.with_entry(occurrences=tuple(counts))
        found.append(SourceRecord(row.id, row.import_id, record))
    return found


def _parsed(row: Row[Any], rule: StoredRule) -> Record | None:
    try:
        return None if row.record is None else records.from_line(row.record, rule)
    except FormatError:
        raise StoredDamage("what an import said of an entry can't be read") from None


def note(connection: Connection, page: Sequence[tuple[int, Record]], import_id: int | None) -> None:
    """Keep source records of the records that are about to be stored, where they will be needed."""
    places = [(rule, bytes.fromhex(record.key)) for rule, record in page]
    stored = {(row.rule_id, row.key): row for row in rows_at(connection, schema.objects, places)}
    latest = {(row.rule_id, row.key): row for row in rows_at(connection, source_records, places)}
    said: dict[Place, list[Record]] = defaultdict(list)
    for place, (_, record) in zip(places, page, strict=True):
        if place in latest or (place in stored and stored[place].import_id != import_id):
            said[place].append(record)
    begin(connection, [place for place in said if place not in latest])
    rows = []
    for place, some in said.items():
        if (last := latest.get(place)) and last.import_id == import_id and last.record is not None:
            # A census speaks every second, so a source's consecutive records share one row.
            reword(connection, last.id, merged([_parsed(last, some[0].rule), *some]))
        else:
            rows.append(_row(place, import_id, merged(some)))
    if rows:
        connection.execute(insert(source_records), rows)


def begin(connection: Connection, places: Sequence[Place]) -> None:
    """Make each of these entries its own first source record, unless it has some already."""
    begun = {(row.rule_id, row.key) for row in rows_at(connection, source_records, places)}
    rows = rows_at(connection, schema.objects, [place for place in places if place not in begun])
    if not rows:
        return
    whole = objects.numbered(connection, [row.id for row in rows], whole=True)
    outdone, firsts = hauls.outdone(connection, {row.id for row in rows}), []
    for row, record in zip(rows, whole, strict=True):
        counts = hauls.best([*record.entry.occurrences, *outdone[row.id]])
        firsts.append(_row((row.rule_id, row.key), row.import_id, record.with_entry(occurrences=counts)))
    connection.execute(insert(source_records), firsts)


def append(connection: Connection, place: Place, import_id: int | None, record: Record | None) -> None:
    connection.execute(insert(source_records), _row(place, import_id, record))


def change(connection: Connection, place: Place, rule: StoredRule, changed: Callable[[Entry], Entry]) -> None:
    """Change what every source said of an entry."""
    for said in of_place(connection, place, rule):
        if said.record:
            reword(connection, said.id, replace(said.record, entry=changed(said.record.entry)))


def reword(connection: Connection, number: int, record: Record | None) -> None:
    connection.execute(update(source_records).filter_by(id=number), {"record": record and records.to_line(record)})


def _row(place: Place, import_id: int | None, record: Record | None) -> dict[str, Any]:
    return {"rule_id": place[0], "key": place[1], "import_id": import_id, "record": record and records.to_line(record)}


def merged(said: Iterable[Record | None]) -> Record | None:
    """Return what storing some records of one object in turn would leave."""
    result = None
    for record in said:
        result = record if result is None or record is None else _merged(result, record)
    return result


def _merged(first: Record, second: Record) -> Record:
    old, new = first.entry, second.entry
    names = tuple(dict.fromkeys(filter(None, (old.name, *old.names, new.name, *new.names))))
    better = second if says_more(new.kind, old.kind) else first
    entry = replace(
        better.entry,
        name=names[0] if names else None,
        names=names,
        discoverer=new.discoverer if old.discoverer is None else old.discoverer,
        credit=new.credit if old.discoverer is None else old.credit,
        growth=new.growth if better is second else old.growth or new.growth,
        year=new.year if old.year is None else old.year,
        cost=min(filter(None, (old.cost, new.cost)), default=None),
        origins=tuple(dict.fromkeys((*old.origins, *new.origins))),
        occurrences=hauls.best([*old.occurrences, *new.occurrences]),
    )
    known = {step.key for step in first.steps}
    return replace(better, entry=entry, steps=(*first.steps, *(step for step in second.steps if step.key not in known)))
