"""Changing and removing entries."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from quadrat.errors import QuadratError
from quadrat.properties import PROVISIONAL, Entry, Occurrence, says_more
from quadrat.store import hauls, objects, schema, source_records, steps, writer
from quadrat.store.records import Record
from quadrat.store.schema import overrides


def edit(connection: Connection, number: int, changed: Callable[[Entry], Entry]) -> None:
    """Make a user's change to an entry. It outlasts every undo, and every later starter catalog."""
    (record,) = _whole(connection, [number])
    place = _place(connection, record)
    source_records.begin(connection, [place])
    revise(connection, number, changed)
    source_records.append(connection, place, None, Record(record.rule, record.key, changed(record.bare().entry)))
    _override(connection, record, deleted=False)


def revise(connection: Connection, number: int, changed: Callable[[Entry], Entry]) -> None:
    """Change an entry and what each source said of it, so that no undo brings the old values back."""
    for record in objects.numbered(connection, [number], whole=True):
        place = _place(connection, record)
        source_records.change(connection, place, record.rule, changed)
        writer.rewrite(connection, place[0], replace(record, entry=changed(record.entry)))


def remove(connection: Connection, numbers: Sequence[int]) -> None:
    """Delete entries for good, with the steps that make them."""
    records = _whole(connection, numbers)
    for record in records:
        rule_id, key = _place(connection, record)
        connection.execute(delete(schema.source_records).filter_by(rule_id=rule_id, key=key))
        connection.execute(delete(schema.objects).filter_by(id=record.entry.id))
        _override(connection, record, deleted=True)
    if any(record.steps for record in records):
        steps.forget_costs(connection)


def forget_haul(connection: Connection, digest: str, haul: Occurrence) -> None:
    """Remove a haul and its counts, so that they can be counted again. No undo brings them back, and entries stay."""

    def without_it(entry: Entry) -> Entry:
        others = (each for each in entry.occurrences if hauls.identity(each) != hauls.identity(haul))
        return replace(entry, occurrences=tuple(others))

    for record in objects.numbered(connection, hauls.remove(connection, digest, haul)):
        source_records.change(connection, _place(connection, record), record.rule, without_it)


def supersede(connection: Connection, key: str, finished: Record, import_id: int | None) -> Record:
    """Remove the provisional entry that has this key, if there is one. The finished record takes over its words."""
    for unfinished in objects.matching(connection, finished.rule.digest, key=key):
        if not says_more(finished.entry.kind, unfinished.entry.kind):
            break
        rule_id, old_key = place = _place(connection, unfinished)
        if import_id is None:
            connection.execute(delete(schema.source_records).filter_by(rule_id=rule_id, key=old_key))
        else:
            # Undoing the import brings the entry back.
            source_records.begin(connection, [place])
            source_records.append(connection, place, import_id, None)
        connection.execute(delete(schema.objects).filter_by(id=unfinished.entry.id))
        return source_records.merged([unfinished, finished]) or finished
    return finished


def has_provisional(connection: Connection) -> bool:
    """Return whether any entry has cells whose fate a longer look might tell better."""
    table = schema.objects
    chosen = select(table.c.id).where(table.c.kind.in_(PROVISIONAL), table.c.apgcode.is_(None))
    return connection.scalar(chosen.limit(1)) is not None


def _whole(connection: Connection, numbers: Sequence[int]) -> list[Record]:
    records = objects.numbered(connection, numbers, whole=True)
    if missing := set(numbers) - {record.entry.id for record in records}:
        raise QuadratError(f"there is no entry {min(missing)}")
    return records


def _place(connection: Connection, record: Record) -> source_records.Place:
    return objects.rule_id(connection, record.rule), bytes.fromhex(record.key)


def _override(connection: Connection, record: Record, deleted: bool) -> None:
    """Note that a later starter catalog must leave this object as the user has it."""
    row = {"rule_digest": record.rule.digest, "key": bytes.fromhex(record.key), "deleted": deleted}
    connection.execute(insert(overrides).prefix_with("OR REPLACE"), row)
