"""Reading entries, with their names, origins, counts and steps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, Select, func, literal_column, select, union
from sqlalchemy.dialects.sqlite import insert

from quadrat.errors import CatalogError
from quadrat.properties import Entry, Growth, Origin, Tree
from quadrat.store import hauls, nodes, rule_ranges, steps
from quadrat.store.records import Record, StoredRule
from quadrat.store.schema import StoredDamage, names, objects, origins, rule_with, rules, starters

Item = TypeVar("Item")

PAGE = 500
"""Rows that are read or written with one statement."""
PLAIN = [field.name for field in fields(Entry) if field.name in objects.c and field.name not in ("id", "added")]
"""The attributes of an entry that have a column of their own, and are the same in any catalog."""


def pages(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Yield some items, as many at a time as one statement takes."""
    return (list(items[start : start + PAGE]) for start in range(0, len(items), PAGE))


def folded(name: str) -> str:
    """Return a name without its case, spaces and punctuation, which is how names are matched."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def rule_id(connection: Connection, rule: StoredRule) -> int:
    """Return the id of a rule, which is stored if it is new."""
    chosen = select(rules).filter_by(digest=rule.digest)
    if (row := connection.execute(chosen).first()) is None:
        return int(connection.execute(insert(rules), asdict(rule)).lastrowid)
    if row.canonical_version != rule.canonical_version:
        raise CatalogError(f"the objects of {rule.name} are keyed by another version of Quadrat's canonical form")
    return int(row.id)


def stored_rules(connection: Connection, name: str | None = None) -> dict[int, StoredRule]:
    """Return every rule by its id, or those that have one name in any letter case."""
    chosen = select(rules)
    if name is not None:
        chosen = chosen.where(func.lower(rules.c.name) == func.lower(name))
    return {row.id: StoredRule(*row[1:]) for row in connection.execute(chosen)}


def rules_numbered(connection: Connection, numbers: Iterable[int]) -> dict[int, StoredRule]:
    return {row.id: StoredRule(*row[1:]) for row in connection.execute(select(rules).where(rules.c.id.in_(numbers)))}


def rule_of(connection: Connection, number: int) -> StoredRule | None:
    """Return the rule of the entry that has this id."""
    row = connection.execute(select(rules).join(objects).where(objects.c.id == number)).first()
    return StoredRule(*row[1:]) if row else None


def read(connection: Connection, chosen: Select[Any], whole: bool = False) -> Iterator[Record]:
    """Yield the records of some rows of `objects`, in their order. `whole` ones have their steps."""
    for rows in connection.execute(chosen).partitions(PAGE):
        try:
            page = _records(connection, rows, whole)
        except (TypeError, KeyError, AttributeError):
            raise StoredDamage("an entry has a value of the wrong kind") from None
        yield from page


def _records(connection: Connection, rows: Sequence[Row[Any]], whole: bool) -> list[Record]:
    numbers = {row.id for row in rows}
    known_rules = rules_numbered(connection, {row.rule_id for row in rows})
    aliases, told, counted = defaultdict(list), defaultdict(list), hauls.of_objects(connection, numbers)
    for row in connection.execute(select(names).where(names.c.object_id.in_(numbers)).order_by(names.c.id)):
        aliases[row.object_id].append(row.name)
    for row in connection.execute(select(origins).where(origins.c.object_id.in_(numbers)).order_by(origins.c.id)):
        told[row.object_id].append(Origin(source=row.source, note=row.note))
    made = steps.making(connection, numbers) if whole else {}
    records = []
    for row in rows:
        values, rule = row._asdict(), known_rules[row.rule_id]
        facts: dict[str, Any] = {name: values[name] for name in PLAIN}
        if facts["displacement"] is not None:
            facts["displacement"] = tuple(facts["displacement"])
        if facts["growth"] is not None:
            facts["growth"] = Growth(**facts["growth"])
        if facts["tree"] is not None:
            facts["tree"] = Tree(**facts["tree"])
        facts.update(names=tuple(aliases[row.id]), origins=tuple(told[row.id]), occurrences=tuple(counted[row.id]))
        entry = Entry(id=row.id, rule=rule.name, added=row.added, **facts)
        records.append(Record(rule, row.key.hex(), entry, tuple(made.get(row.id, ()))))
    return records


def numbered(connection: Connection, numbers: Sequence[int], whole: bool = False) -> list[Record]:
    """Return the records that have these ids, in the same order. Ids that no entry has are passed over."""
    found = {}
    for page in pages(numbers):
        chosen = select(objects).where(objects.c.id.in_(page))
        found.update({record.entry.id: record for record in read(connection, chosen, whole)})
    return [found[number] for number in numbers if number in found]


def in_export_order(chosen: Select[Any]) -> Select[Any]:
    """Return a query in an order that depends only on what is there, and not on when it came."""
    return chosen.join(rules).order_by(None).order_by(rules.c.name, rules.c.digest, objects.c.key)


def with_nodes(connection: Connection, record: Record) -> Record:
    """Return a record with the nodes of its tree, if it has one."""
    tree = record.entry.tree
    return replace(record, nodes=nodes.of_tree(connection, tree.root)) if tree else record


def everything(connection: Connection) -> Iterator[Record]:
    """Yield every record, with its steps and its nodes."""
    return (with_nodes(connection, each) for each in read(connection, in_export_order(select(objects)), whole=True))


def matching(connection: Connection, /, digest: str, **values: Any) -> list[Record]:
    """Return the records in one rule that have these values. One that is asked for by its key has its nodes."""
    if "key" in values:
        values["key"] = bytes.fromhex(values["key"])
    in_rule = objects.c.rule_id == rule_with(digest)
    found = read(connection, select(objects).where(in_rule).filter_by(**values).order_by(objects.c.id))
    return [with_nodes(connection, record) if "key" in values else record for record in found]


def large(connection: Connection, digest: str, least: int) -> list[Record]:
    """Return the records in one rule that have a tree, or at least so many cells."""
    in_rule = select(objects.c.id).filter_by(rule_id=rule_with(digest))
    either = union(in_rule.where(objects.c.tree.is_not(None)), in_rule.where(objects.c.population >= least))
    return numbered(connection, sorted(connection.scalars(either)))


def with_trees(connection: Connection) -> list[int]:
    """Return the ids of the entries that have a tree, in any rule."""
    return list(connection.scalars(select(objects.c.id).where(objects.c.tree.is_not(None))))


def called(connection: Connection, name: str) -> list[Record]:
    """Return the records that have just this name or alias. Plain shapes come first, and then the oldest."""
    chosen = select(objects).where(objects.c.id.in_(select(names.c.object_id).filter_by(folded=folded(name))))
    return list(read(connection, chosen.order_by(objects.c.shape.is_not(None), objects.c.id).limit(PAGE)))


def all_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(names.c.name).order_by(names.c.id)))


def coded(connection: Connection, code: str) -> list[Record]:
    """Return the records that have this apgcode, in any rule. The oldest come first."""
    return list(read(connection, select(objects).filter_by(apgcode=code).order_by(objects.c.id)))


def briefly(connection: Connection, column: str, codes: Iterable[str]) -> list[tuple[StoredRule, int, str, str]]:
    """Return the rule, id, shape and apgcode of each entry that has one of these in a column: apgcode, or shape."""
    chosen, known_rules = (
        select(objects.c.rule_id, objects.c.id, objects.c.shape, objects.c.apgcode),
        stored_rules(connection),
    )
    rows = (
        row for page in pages(sorted(codes)) for row in connection.execute(chosen.where(objects.c[column].in_(page)))
    )
    return [(known_rules[row.rule_id], row.id, row.shape, row.apgcode) for row in rows]


def with_borrowed_names(connection: Connection, records: list[Record]) -> list[Record]:
    """Return the records, giving each that has no name the one that the same object has in another rule."""
    unnamed = [record.entry.apgcode for record in records if record.entry.min_rule and not record.entry.name]
    lenders: dict[str | None, list[Any]] = defaultdict(list)
    columns = objects.c.apgcode, objects.c.name, objects.c.min_rule, objects.c.max_rule, rules.c.name.label("rule")
    # The plus sign keeps SQLite from going through the index of names.
    having_names = select(*columns).join(rules).where(literal_column("+objects.name").is_not(None))
    for page in pages(unnamed):
        for row in connection.execute(having_names.where(objects.c.apgcode.in_(page)).order_by(objects.c.id)):
            lenders[row.apgcode].append(row)

    def named(record: Record) -> Record:
        alike = (each for each in lenders[record.entry.apgcode] if rule_ranges.are_alike(each, record.entry))
        lender = None if record.entry.name else next(alike, None)
        return record.with_entry(name=lender.name) if lender else record

    return list(map(named, records))


def has_starter(connection: Connection, digest: str) -> bool:
    return connection.scalar(select(starters).filter_by(digest=digest)) is not None
