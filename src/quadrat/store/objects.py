"""Storing records, and reading them back. What is stored is added to, and never overwritten."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.errors import CatalogError
from quadrat.properties import Entry, Occurrence, Origin, frequency
from quadrat.store import steps
from quadrat.store.records import Record, StoredRule
from quadrat.store.schema import hauls, names, objects, occurrences, origins, rule_with, rules, starters

MAX_SAMPLES = 10
_PAGE = 500
_PLAIN = [field.name for field in fields(Entry) if field.name in objects.c and field.name != "id"]
_TOLD = ("name", "discoverer", "year")
_HAUL = ("source", "soup", "symmetry", "seed")


def folded(name: str) -> str:
    """Names match whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def rule_id(connection: Connection, rule: StoredRule) -> int:
    connection.execute(insert(rules).on_conflict_do_nothing(), asdict(rule))
    row = connection.execute(select(rules).where(rules.c.digest == rule.digest)).one()
    if row.canonical_version != rule.canonical_version:
        raise CatalogError(f"the objects of {rule.name} are keyed by another version of Quadrat's canonical form")
    return int(row.id)


def put(connection: Connection, records: Sequence[Record]) -> list[tuple[int, bool]]:
    """Each record's id, and whether it was new."""
    rule_ids = {rule: rule_id(connection, rule) for rule in dict.fromkeys(record.rule for record in records)}
    outcomes = []
    for start in range(0, len(records), _PAGE):
        page = records[start : start + _PAGE]
        placed = _put_objects(connection, page, rule_ids)
        entries = [(number, record.entry) for (number, _), record in zip(placed, page, strict=True)]
        _put_words(connection, entries)
        counted = [
            (number, rule_ids[record.rule], occurrence)
            for (number, entry), record in zip(entries, page, strict=True)
            for occurrence in entry.occurrences
        ]
        put_occurrences(connection, counted)
        outcomes += placed
    made = [
        (number, rule_ids[r.rule], step) for (number, _), r in zip(outcomes, records, strict=True) for step in r.steps
    ]
    steps.lower_costs(
        connection, {n: r.entry.cost for (n, new), r in zip(outcomes, records, strict=True) if r.entry.cost and not new}
    )
    if steps.put(connection, made):
        for rule in {rule for _, rule, _ in made}:
            steps.price(connection, rule)
    return outcomes


def _put_objects(
    connection: Connection, records: Sequence[Record], rule_ids: dict[StoredRule, int]
) -> list[tuple[int, bool]]:
    places = [(rule_ids[record.rule], bytes.fromhex(record.key)) for record in records]
    wanted = objects.c.rule_id.in_({rule for rule, _ in places}), objects.c.key.in_({key for _, key in places})
    stored = {(row.rule_id, row.key): row._asdict() for row in connection.execute(select(objects).where(*wanted))}
    last = connection.scalar(select(func.max(objects.c.id))) or 0
    added: list[dict[str, Any]] = []
    changed, outcomes = {}, []
    for place, record in zip(places, records, strict=True):
        values = _values(record.entry)
        if (row := stored.get(place)) is None:
            row = stored[place] = {"id": last + len(added) + 1, "rule_id": place[0], "key": place[1], **values}
            added.append(row)
            outcomes.append((row["id"], True))
            continue
        # A longer look may have found what was unknown.
        news = values if row["kind"] == "unknown" != values["kind"] else {}
        news = news | {name: values[name] if row[name] is None else row[name] for name in _TOLD}
        if any(row[name] != value for name, value in news.items()):
            row.update(news)
            changed[row["id"]] = row
        outcomes.append((row["id"], False))
    if added:
        connection.execute(insert(objects), added)
    for number, row in changed.items():
        connection.execute(update(objects).where(objects.c.id == number), row)
    return outcomes


def _values(entry: Entry) -> dict[str, Any]:
    values = {name: getattr(entry, name) for name in _PLAIN}
    distance = max(map(abs, entry.displacement or (0,)))
    velocity = distance / entry.period if entry.period and 0 < distance <= entry.period else None
    return values | {"name": entry.name or next(iter(entry.names), None), "velocity": velocity}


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


def haul_id(connection: Connection, rule: int, haul: Occurrence) -> int:
    """The haul that an occurrence belongs to, made or extended as need be."""
    key = {"rule_id": rule, **{name: getattr(haul, name) for name in _HAUL}}
    connection.execute(insert(hauls).on_conflict_do_nothing(), key)
    row = connection.execute(select(hauls).filter_by(**key)).one()
    if (haul.soups or 0) > (row.soups or 0):
        connection.execute(update(hauls).filter_by(**key), {"soups": haul.soups})
    return int(row.id)


def put_occurrences(connection: Connection, counted: Sequence[tuple[int, int, Occurrence]]) -> None:
    """From object, rule and occurrence. Of two counts for one haul the greater stands, so repeating does nothing."""
    if not counted:
        return
    known: dict[tuple[Any, ...], int] = {}
    rows = []
    for number, rule, occurrence in counted:
        key = rule, occurrence.soups, *(getattr(occurrence, name) for name in _HAUL)
        if key not in known:
            known[key] = haul_id(connection, rule, occurrence)
        samples = occurrence.samples[:MAX_SAMPLES]
        rows.append({"object_id": number, "haul_id": known[key], "count": occurrence.count, "samples": samples})
    adding = insert(occurrences)
    new = {name: adding.excluded[name] for name in ("count", "samples")}
    greater = new["count"] > occurrences.c["count"]
    connection.execute(adding.on_conflict_do_update(["object_id", "haul_id"], set_=new, where=greater), rows)
    totals = (
        (number, frequency(found)) for number, found in _occurrences(connection, {n for n, _, _ in counted}).items()
    )
    raising = update(objects).where(objects.c.id == bindparam("number")).values(frequency=bindparam("total"))
    connection.execute(raising, [{"number": number, "total": total} for number, total in totals])


def _occurrences(connection: Connection, numbers: set[int]) -> dict[int, list[Occurrence]]:
    found = defaultdict(list)
    chosen = select(occurrences, hauls).join(hauls).where(occurrences.c.object_id.in_(numbers))
    for row in connection.execute(chosen.order_by(*(hauls.c[name] for name in _HAUL))).mappings():
        facts = {name: row[name] for name in (*_HAUL, "soups", "count")}
        found[row["object_id"]].append(Occurrence(**facts, samples=tuple(row["samples"])))
    return found


def stored_rules(connection: Connection) -> dict[int, StoredRule]:
    return {row.id: StoredRule(*row[1:]) for row in connection.execute(select(rules))}


def read(connection: Connection, chosen: Select[Any], whole: bool = False) -> Iterator[Record]:
    """The records of some rows of `objects`, in their order, a page at a time."""
    known_rules = stored_rules(connection)
    for rows in connection.execute(chosen).partitions(_PAGE):
        numbers = {row.id for row in rows}
        aliases, told, counted = defaultdict(list), defaultdict(list), _occurrences(connection, numbers)
        for row in connection.execute(select(names).where(names.c.object_id.in_(numbers)).order_by(names.c.id)):
            aliases[row.object_id].append(row.name)
        for row in connection.execute(select(origins).where(origins.c.object_id.in_(numbers)).order_by(origins.c.id)):
            told[row.object_id].append(Origin(source=row.source, note=row.note))
        made = steps.making(connection, numbers) if whole else {}
        for row in rows:
            lists = {"names": aliases[row.id], "origins": told[row.id], "occurrences": counted[row.id]}
            yield replace(_record(row, known_rules[row.rule_id], lists), steps=tuple(made.get(row.id, ())))


def _record(row: Row[Any], rule: StoredRule, lists: dict[str, Any]) -> Record:
    values = row._mapping
    facts: dict[str, Any] = {name: values[name] for name in _PLAIN}
    facts |= {name: tuple(items) for name, items in lists.items()}
    facts["displacement"] = facts["displacement"] and tuple(facts["displacement"])
    return Record(rule, row.key.hex(), Entry(id=row.id, rule=rule.name, **facts))


def everything(connection: Connection) -> Iterator[Record]:
    """In an order that depends only on what is there."""
    for number, _ in sorted(stored_rules(connection).items(), key=lambda item: (item[1].name, item[1].digest)):
        yield from read(connection, select(objects).filter_by(rule_id=number).order_by(objects.c.key), whole=True)


def matching(connection: Connection, digest: str, **values: Any) -> list[Record]:
    """The records in one rule that have these values, such as a key."""
    if "key" in values:
        values["key"] = bytes.fromhex(values["key"])
    in_rule = objects.c.rule_id == rule_with(digest)
    return list(read(connection, select(objects).where(in_rule).filter_by(**values).order_by(objects.c.id)))


def called(connection: Connection, name: str, digests: Sequence[str] | None) -> list[Record]:
    """The oldest record that has just this name, in one of these rules if any are given. Plain shapes come first."""
    chosen = select(objects).where(objects.c.id.in_(select(names.c.object_id).filter_by(folded=folded(name))))
    if digests is not None:
        chosen = chosen.where(objects.c.rule_id.in_(select(rules.c.id).where(rules.c.digest.in_(digests))))
    return list(read(connection, chosen.order_by(objects.c.shape.is_not(None), objects.c.id).limit(1)))


def has_starter(connection: Connection, digest: str) -> bool:
    return connection.scalar(select(starters).filter_by(digest=digest)) is not None


def note_starter(connection: Connection, digest: str) -> None:
    connection.execute(insert(starters).on_conflict_do_nothing(), {"digest": digest})
