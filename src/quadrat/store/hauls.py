"""How often objects came out of soups. A haul is a source's soups of one kind, symmetry and seed.

A haul may come in several editions: of more soups or fewer, and counted in an earlier way or a later. Counts of two
editions never stand together, since a soup might then be left out or be counted twice. The edition with the most soups
stands, and of two as long, the one counted in the later way. The others' counts wait in `outdone_counts` for an undo.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, RowMapping, Select, bindparam, delete, exists, select, union, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.properties import Occurrence, frequency
from quadrat.store.schema import hauls, objects, occurrences, outdone_counts, rule_with, rules

MAX_SAMPLES = 10
_PAGE = 500
NAMES = ("source", "soup", "symmetry", "seed")
"""What tells one haul of a rule from another."""
_COUNT_COLUMNS = [column.name for column in occurrences.c]


def identity(haul: Occurrence) -> tuple[str, ...]:
    """Return the values of an occurrence's `NAMES`."""
    return tuple(getattr(haul, name) for name in NAMES)


def edition(counted: Occurrence | Row[Any]) -> tuple[int, int]:
    """Return the edition of a count or of a haul. Of two, the greater stands."""
    return counted.soups or 0, counted.counting or 0


def best(counts: Iterable[Occurrence]) -> tuple[Occurrence, ...]:
    """Return, of some counts of one object, the one that stands in each haul. In one edition that is the greatest."""
    by_haul = defaultdict(list)
    for each in counts:
        by_haul[identity(each)].append(each)
    return tuple(max(some, key=lambda each: (edition(each), each.count)) for some in by_haul.values())


def _chosen(digest: str, haul: Occurrence) -> Select[Any]:
    return select(hauls.c.id).filter_by(rule_id=rule_with(digest), **dict(zip(NAMES, identity(haul), strict=True)))


def _row_of(connection: Connection, rule: int, haul: Occurrence) -> Row[Any]:
    """Return the row of the haul that an occurrence belongs to. It is made if need be, in the occurrence's edition."""
    key = {"rule_id": rule, **{name: getattr(haul, name) for name in NAMES}}
    connection.execute(insert(hauls).on_conflict_do_nothing(), key | _edition_values(haul))
    return connection.execute(select(hauls).filter_by(**key)).one()


def _edition_values(counted: Occurrence | Row[Any]) -> dict[str, int | None]:
    return {"soups": counted.soups, "counting": counted.counting}


def extend(connection: Connection, rule: int, haul: Occurrence) -> None:
    """Note how far this catalog's own census has got. Its counts so far still hold, unless it stores new ones."""
    row = _row_of(connection, rule, haul)
    # An import may have brought another edition while the census was running.
    is_own = (row.soups, row.counting) == (row.own_soups, haul.counting)
    values = {"own_soups": haul.soups, "soups": haul.soups if is_own else row.soups}
    connection.execute(update(hauls).filter_by(id=row.id), values)


def as_extended(connection: Connection, rule: int, counted: Occurrence) -> Occurrence:
    """Return a count that this catalog's own census made, with all the soups that it has since been through."""
    chosen = select(hauls.c.own_soups).filter_by(rule_id=rule, **dict(zip(NAMES, identity(counted), strict=True)))
    reached = connection.scalar(chosen) or 0
    return replace(counted, soups=reached) if reached > (counted.soups or 0) else counted


def put(connection: Connection, counted: Sequence[tuple[int, int, Occurrence]]) -> None:
    """Store counts, given with their object's and rule's ids. Of two for one edition of a haul the greater stands."""
    by_edition = defaultdict(list)
    for number, rule, each in counted:
        by_edition[rule, identity(each), edition(each)].append((number, each))
    for (rule, _, _), some in by_edition.items():
        first = some[0][1]
        haul = _row_of(connection, rule, first)
        rows = [
            {"object_id": number, "haul_id": haul.id, "count": each.count, "samples": each.samples[:MAX_SAMPLES]}
            for number, each in some
        ]
        if edition(first) < edition(haul):
            connection.execute(insert(outdone_counts), [row | _edition_values(first) for row in rows])
            continue
        if edition(first) > edition(haul):
            _set_aside(connection, haul.id)
            connection.execute(update(hauls).filter_by(id=haul.id), _edition_values(first))
        _put_standing(connection, rows)


def _put_standing(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    adding = insert(occurrences)
    new = {name: adding.excluded[name] for name in ("count", "samples")}
    greater = new["count"] > occurrences.c["count"]
    connection.execute(adding.on_conflict_do_update(["object_id", "haul_id"], set_=new, where=greater), rows)
    _update_frequencies(connection, [row["object_id"] for row in rows])


def _set_aside(connection: Connection, number: int) -> None:
    """Move all of a haul's counts to the outdone ones."""
    counted = connection.scalars(select(occurrences.c.object_id).filter_by(haul_id=number)).all()
    standing = select(occurrences, hauls.c.soups, hauls.c.counting).join(hauls).where(hauls.c.id == number)
    connection.execute(insert(outdone_counts).from_select([*_COUNT_COLUMNS, "soups", "counting"], standing))
    connection.execute(delete(occurrences).filter_by(haul_id=number))
    _update_frequencies(connection, counted)


def fall_back(connection: Connection) -> None:
    """Give each haul that an undo has left with no counts its next best edition. One that nobody has counted goes."""
    is_counted = exists().where(occurrences.c.haul_id == hauls.c.id)
    for haul in connection.execute(select(hauls).where(~is_counted)).all():
        waiting = connection.execute(select(outdone_counts).filter_by(haul_id=haul.id)).all()
        if waiting:
            next_best = max(waiting, key=edition)
            values = _edition_values(next_best)
            connection.execute(update(hauls).filter_by(id=haul.id), values)
            connection.execute(delete(outdone_counts).filter_by(haul_id=haul.id, **values))
            rows = (row._asdict() for row in waiting if edition(row) == edition(next_best))
            _put_standing(connection, [{name: row[name] for name in _COUNT_COLUMNS} for row in rows])
        elif haul.own_soups:
            connection.execute(update(hauls).filter_by(id=haul.id), {"soups": haul.own_soups})
        else:
            connection.execute(delete(hauls).filter_by(id=haul.id))


def remove(connection: Connection, digest: str, haul: Occurrence) -> list[int]:
    """Delete a haul with the counts of all its editions, and return the ids of the entries that it had counted."""
    number = connection.scalar(_chosen(digest, haul))
    in_each = (select(table.c.object_id).filter_by(haul_id=number) for table in (occurrences, outdone_counts))
    counted = list(connection.scalars(union(*in_each)))
    connection.execute(delete(hauls).filter_by(id=number))
    _update_frequencies(connection, counted)
    return counted


def remove_counts(connection: Connection, number: int) -> None:
    """Delete an entry's counts, in every edition of every haul."""
    for table in (occurrences, outdone_counts):
        connection.execute(delete(table).filter_by(object_id=number))
    _update_frequencies(connection, [number])


def _update_frequencies(connection: Connection, numbers: Sequence[int]) -> None:
    setting = update(objects).where(objects.c.id == bindparam("number")).values(frequency=bindparam("total"))
    for start in range(0, len(numbers), _PAGE):
        page = set(numbers[start : start + _PAGE])
        stored = of_objects(connection, page)
        connection.execute(setting, [{"number": number, "total": frequency(stored[number])} for number in page])


def of_objects(connection: Connection, numbers: set[int]) -> dict[int, list[Occurrence]]:
    """Return the counts that stand for each of some entries."""
    chosen = select(occurrences, hauls).join(hauls).where(occurrences.c.object_id.in_(numbers))
    return _by_object(connection.execute(chosen.order_by(*(hauls.c[name] for name in NAMES))).mappings())


def outdone(connection: Connection, numbers: set[int]) -> dict[int, list[Occurrence]]:
    """Return the counts that each of some entries has in editions that are outdone."""
    chosen = select(outdone_counts, *(hauls.c[name] for name in NAMES)).join(hauls)
    return _by_object(connection.execute(chosen.where(outdone_counts.c.object_id.in_(numbers))).mappings())


def _by_object(rows: Iterable[RowMapping]) -> dict[int, list[Occurrence]]:
    found = defaultdict(list)
    for row in rows:
        facts = {name: row[name] for name in (*NAMES, "soups", "counting", "count")}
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
