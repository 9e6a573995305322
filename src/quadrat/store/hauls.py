"""How often objects came out of soups. A haul is a source's soups of one kind, symmetry and seed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, exists, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.properties import Occurrence, frequency
from quadrat.store.schema import hauls, objects, occurrences, rule_with, rules

MAX_SAMPLES = 10
_PAGE = 500
NAMES = ("source", "soup", "symmetry", "seed")
"""What tells one haul of a rule from another."""


def identity(haul: Occurrence) -> tuple[str, ...]:
    """Return the values of an occurrence's `NAMES`."""
    return tuple(getattr(haul, name) for name in NAMES)


def _chosen(digest: str, haul: Occurrence) -> Select[Any]:
    return select(hauls.c.id).filter_by(rule_id=rule_with(digest), **dict(zip(NAMES, identity(haul), strict=True)))


def haul_id(connection: Connection, rule: int, haul: Occurrence) -> int:
    """Return the id of the haul that an occurrence belongs to, which is made or extended as need be."""
    key = {"rule_id": rule, **{name: getattr(haul, name) for name in NAMES}}
    connection.execute(insert(hauls).on_conflict_do_nothing(), key)
    row = connection.execute(select(hauls).filter_by(**key)).one()
    if (haul.soups or 0) > (row.soups or 0):
        connection.execute(update(hauls).filter_by(**key), {"soups": haul.soups})
    return int(row.id)


def put(connection: Connection, counted: Sequence[tuple[int, int, Occurrence]]) -> None:
    """Store counts, given with their object's and rule's ids. Of two for one haul the greater stands."""
    known: dict[tuple[Any, ...], tuple[int, int | None]] = {}
    rows = []
    for number, rule, occurrence in counted:
        key = rule, occurrence.soups, *identity(occurrence)
        if key not in known:
            haul = haul_id(connection, rule, occurrence)
            known[key] = haul, connection.scalar(select(hauls.c.soups).filter_by(id=haul))
        haul, soups = known[key]
        # The count from a haul's first few soups would be shown as that of them all, if the object had no other.
        if occurrence.soups and soups and occurrence.soups < soups:
            continue
        samples = occurrence.samples[:MAX_SAMPLES]
        rows.append({"object_id": number, "haul_id": haul, "count": occurrence.count, "samples": samples})
    if not rows:
        return
    adding = insert(occurrences)
    new = {name: adding.excluded[name] for name in ("count", "samples")}
    greater = new["count"] > occurrences.c["count"]
    connection.execute(adding.on_conflict_do_update(["object_id", "haul_id"], set_=new, where=greater), rows)
    _update_frequencies(connection, {number for number, _, _ in counted})


def remove(connection: Connection, digest: str, haul: Occurrence) -> list[int]:
    """Delete a haul with its counts, and return the ids of the entries that it had counted."""
    number = connection.scalar(_chosen(digest, haul))
    counted = list(connection.scalars(select(occurrences.c.object_id).filter_by(haul_id=number)))
    connection.execute(delete(hauls).filter_by(id=number))
    for start in range(0, len(counted), _PAGE):
        _update_frequencies(connection, set(counted[start : start + _PAGE]))
    return counted


def _update_frequencies(connection: Connection, numbers: set[int]) -> None:
    stored = of_objects(connection, numbers)
    setting = update(objects).where(objects.c.id == bindparam("number")).values(frequency=bindparam("total"))
    connection.execute(setting, [{"number": number, "total": frequency(stored[number])} for number in numbers])


def of_objects(connection: Connection, numbers: set[int]) -> dict[int, list[Occurrence]]:
    found = defaultdict(list)
    chosen = select(occurrences, hauls).join(hauls).where(occurrences.c.object_id.in_(numbers))
    for row in connection.execute(chosen.order_by(*(hauls.c[name] for name in NAMES))).mappings():
        facts = {name: row[name] for name in (*NAMES, "soups", "count")}
        found[row["object_id"]].append(Occurrence(**facts, samples=tuple(row["samples"])))
    return found


def seeds(connection: Connection, digest: str, source: str, symmetry: str) -> dict[str, tuple[str, int]]:
    """Return the kind and the number of soups, for each seed that has been used in a rule."""
    rows = connection.execute(select(hauls).filter_by(rule_id=rule_with(digest), source=source, symmetry=symmetry))
    return {row.seed: (row.soup, row.soups or 0) for row in rows}


def counts(connection: Connection, digest: str, haul: Occurrence) -> list[tuple[str, int, list[int]]]:
    """Return each apgcode in a haul, with its count and samples."""
    number = _chosen(digest, haul).scalar_subquery()
    chosen = select(objects.c.apgcode, occurrences.c["count"], occurrences.c.samples).join(occurrences)
    return [(row[0], row[1], row[2]) for row in connection.execute(chosen.where(occurrences.c.haul_id == number))]


def kinds(connection: Connection, source: str) -> set[tuple[str, str, str]]:
    """Return the rule's name and digest, and the symmetry, of each of a source's hauls that has counted something."""
    counted = exists().where(occurrences.c.haul_id == hauls.c.id, occurrences.c["count"] > 0)
    chosen = select(rules.c.name, rules.c.digest, hauls.c.symmetry).join(rules).where(hauls.c.source == source, counted)
    return {(row.name, row.digest, row.symmetry) for row in connection.execute(chosen)}


def totals(connection: Connection, digest: str, source: str, symmetry: str) -> Counter[int]:
    """Return each entry's count over all of a source's hauls of one rule and symmetry, by its id."""
    theirs = select(hauls.c.id).filter_by(rule_id=rule_with(digest), source=source, symmetry=symmetry)
    chosen = select(occurrences.c.object_id, occurrences.c["count"]).where(occurrences.c.haul_id.in_(theirs))
    found: Counter[int] = Counter()
    for number, count in connection.execute(chosen):
        found[number] = found.get(number, 0) + count
    return found


def forget_soups(connection: Connection, taken_back: Iterable[tuple[int, Occurrence]]) -> None:
    """Unset the length of some rules' hauls where it came from these occurrences. The remaining ones set it again."""
    for rule, haul in taken_back:
        key = {"rule_id": rule, "soups": haul.soups, **{name: getattr(haul, name) for name in NAMES}}
        connection.execute(update(hauls).filter_by(**key).values(soups=None))


def drop_empty(connection: Connection) -> None:
    counted = exists().where(occurrences.c.haul_id == hauls.c.id)
    connection.execute(delete(hauls).where(hauls.c.soups.is_(None), ~counted))
