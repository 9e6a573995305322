"""Storing records. What is stored is added to, and only an edit or an undo overwrites it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.properties import Entry, says_more
from quadrat.store import discoverers, fragments, hauls, nodes, objects, rule_ranges, schema, source_records, steps
from quadrat.store.discoverers import Merges
from quadrat.store.objects import PLAIN, folded
from quadrat.store.records import Record
from quadrat.store.schema import TIME_FORMAT, names, origins, overrides, sketches, starters, unpriced

Outcome = tuple[int, bool]
"""An entry's id, and whether it is new."""
Page = Sequence[tuple[int, Record]]
"""Some records, each with its rule's id."""

_table = schema.objects


def put(
    connection: Connection, records: Sequence[Record], import_id: int | None = None, dated: bool = True
) -> list[Outcome]:
    """Add records to what is stored. Those that come with an `import_id` can be taken back by undoing that import.

    New entries are noted as `added` now, if they are to be `dated`.
    """
    rule_ids = {rule: objects.rule_id(connection, rule) for rule in dict.fromkeys(record.rule for record in records)}
    for record in records:
        if record.entry.tree and record.nodes:
            nodes.put_tree(connection, record.entry.tree.root, record.nodes)
    outcomes = []
    for page in objects.pages([(rule_ids[record.rule], record) for record in records]):
        source_records.note(connection, page, import_id)
        outcomes += _put_page(connection, page, import_id, dated)
    return outcomes


def rewrite(connection: Connection, rule_id: int, record: Record) -> None:
    """Make the stored entry that has this record's id just what the record says. Its counts are only added to."""
    number = record.entry.id
    for table in (names, origins):
        connection.execute(delete(table).filter_by(object_id=number))
    # Before 3.32 SQLite takes only 999 parameters, and an entry may have more steps than that.
    stored = set(connection.scalars(select(schema.steps.c.key).filter_by(object_id=number)))
    for page in objects.pages(list(stored - {step.key for step in record.steps})):
        connection.execute(delete(schema.steps).filter_by(object_id=number).where(schema.steps.c.key.in_(page)))
    if connection.scalar(select(_table.c.period).filter_by(id=number)) != record.entry.period:
        fragments.forget(connection, number)
    values = _values(record.entry, discoverers.merges(connection))
    connection.execute(update(_table).filter_by(id=number), values)
    _put_page(connection, [(rule_id, record)], None)


def restore(connection: Connection, rule_id: int, record: Record) -> None:
    """Store a record that was removed, without a new source record."""
    _put_page(connection, [(rule_id, record)], None)


def put_starter(connection: Connection, records: Sequence[Record]) -> None:
    """Store part of a starter catalog, but for what the user has deleted, and without words for what they edited."""
    overridden = {(row.rule_digest, row.key.hex()): row.deleted for row in connection.execute(select(overrides))}
    wanted = []
    for record in records:
        deleted = overridden.get((record.rule.digest, record.key))
        if deleted is None:
            wanted.append(record)
        elif not deleted:
            bare = record.bare(occurrences=record.entry.occurrences, cost=record.entry.cost)
            wanted.append(replace(bare, steps=record.steps))
    # Its costs may rest on steps that the user has deleted. They are then worked out from the steps that are there.
    if any(overridden.values()):
        wanted = [record.with_entry(cost=None) for record in wanted]
    put(connection, wanted, dated=False)


def finish_starter(connection: Connection, digest: str) -> None:
    """Note that a starter catalog has been stored."""
    connection.execute(insert(starters).on_conflict_do_nothing(), {"digest": digest})


def _put_page(connection: Connection, page: Page, import_id: int | None, dated: bool = True) -> list[Outcome]:
    now = datetime.now(UTC).strftime(TIME_FORMAT) if dated else None
    outcomes = _put_objects(connection, page, {"import_id": import_id, "added": now})
    placed = [(number, rule, record) for (number, _), (rule, record) in zip(outcomes, page, strict=True)]
    _put_words(connection, [(number, record.entry) for number, _, record in placed])
    hauls.put(connection, [(n, rule, each) for n, rule, record in placed for each in record.entry.occurrences])
    steps.lower_costs(connection, {number: record.entry.cost for number, _, record in placed if record.entry.cost})
    to_price = []
    for (number, rule, record), (_, new) in zip(placed, outcomes, strict=True):
        gained_steps = steps.put(connection, number, rule, record.steps)
        if gained_steps or (new and record.entry.shape):
            to_price.append({"object_id": number})
    if to_price:
        connection.execute(insert(unpriced), to_price)
    return outcomes


def _put_objects(connection: Connection, page: Page, arrival: dict[str, Any]) -> list[Outcome]:
    merges = discoverers.merges(connection)
    places = [(rule, bytes.fromhex(record.key)) for rule, record in page]
    stored = {(row.rule_id, row.key): row._asdict() for row in source_records.rows_at(connection, _table, places)}
    last = connection.scalar(select(func.max(_table.c.id))) or 0
    added: list[dict[str, Any]] = []
    changed, outcomes = {}, []
    for place, (_, record) in zip(places, page, strict=True):
        values = _values(record.entry, merges)
        if (row := stored.get(place)) is None:
            own = {"id": last + len(added) + 1, "rule_id": place[0], "key": place[1]}
            row = stored[place] = own | arrival | values
            added.append(row)
            outcomes.append((row["id"], True))
            continue
        news = {name: values[name] if row[name] is None else row[name] for name in ("name", "year", "growth")}
        news |= {name: values[name] if row["discoverer"] is None else row[name] for name in ("discoverer", "credit")}
        # A longer look may have found out more.
        if says_more(values["kind"], row["kind"]):
            news = values | news | {"growth": values["growth"]}
            fragments.forget(connection, row["id"])
        if any(row[name] != value for name, value in news.items()):
            row.update(news)
            changed[row["id"]] = row
        outcomes.append((row["id"], False))
    if added:
        connection.execute(insert(_table), added)
        connection.execute(insert(sketches), [{"object_id": row["id"]} for row in added])
    for number, row in changed.items():
        connection.execute(update(_table).filter_by(id=number), row)
    return outcomes


def _values(entry: Entry, merges: Merges) -> dict[str, Any]:
    """Return the columns of an entry's row, with those that are derived."""
    values = {name: getattr(entry, name) for name in PLAIN}
    values["growth"] = entry.growth and vars(entry.growth)
    values["tree"] = entry.tree and vars(entry.tree)
    if entry.discoverer:
        usual, said = discoverers.usual_name(entry.discoverer, merges), entry.credit or entry.discoverer
        year = entry.year or discoverers.year_in(entry.discoverer)
        values.update(discoverer=usual, credit=None if said == usual else said, year=year)
    dx, dy = entry.displacement or (0, 0)
    distance = max(abs(dx), abs(dy))
    # On hexagons and triangles, (1, -1) is as far as (2, 1). There alone is such a step's speed written with that 2.
    if entry.period and entry.speed and dx * dy < 0:
        steps_away, common = abs(dx - dy), math.gcd(dx, dy, entry.period)
        if entry.speed.lstrip("(").startswith((f"{steps_away // common}c", f"{steps_away // common},")):
            distance = steps_away
    # No rule's light is faster than a few hundred cells a generation, and an export's numbers might be anything.
    moves = entry.period and 0 < distance <= 1000 * entry.period
    values["velocity"] = distance / entry.period if moves and entry.period else None
    values["name"] = entry.name or next(iter(entry.names), None)
    values["rule_range"] = rule_ranges.signature(entry.min_rule, entry.max_rule)
    return values


def _put_words(connection: Connection, entries: list[tuple[int, Entry]]) -> None:
    given = [(number, name) for number, entry in entries for name in (entry.name, *entry.names) if name]
    if given:
        rows = [{"object_id": number, "name": name, "folded": folded(name)} for number, name in given]
        connection.execute(insert(names).on_conflict_do_nothing(), rows)
    told = dict.fromkeys((number, origin.source, origin.note) for number, entry in entries for origin in entry.origins)
    columns = origins.c.object_id, origins.c.source, origins.c.note
    for row in connection.execute(select(*columns).where(columns[0].in_({number for number, _, _ in told}))):
        told.pop(tuple(row), None)
    if told:
        connection.execute(insert(origins), [{"object_id": a, "source": b, "note": c} for a, b, c in told])
