"""Listing, counting and grouping the entries that pass some filters. `selection` says what the filters are."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Select, func, literal_column, null, select, tuple_, union_all

from quadrat.counts import whole
from quadrat.errors import QuadratError
from quadrat.store import rule_ranges
from quadrat.store.field_values import MOST_ROWS
from quadrat.store.schema import objects, origins, rules
from quadrat.store.selection import FIELDS, LISTS, RowSelection, Sort, field_called, is_tally, matches, sort_words

Filters = Mapping[str, Any]

GROUPS = [field for field in FIELDS if field not in (*LISTS, "displacement", "name", "source", "note")]
"""The fields that entries can be grouped by. An entry has only one value of each."""


def page(connection: Connection, filters: Filters, sort: Sort = None, limit: int = 0, offset: int = 0) -> Select[Any]:
    """Return the statement that reads the rows of a query. A limit of 0 is none."""
    sort = None if sort is None else sort_words(sort)
    selection = RowSelection(
        connection, filters, field_called(sort_words(sort)[0].removeprefix("-")) if limit else None
    )
    return _limited(select(objects).where(*selection.conditions()).order_by(*selection.order(sort)), limit, offset)


def _limited(chosen: Select[Any], limit: int, offset: int) -> Select[Any]:
    if min(whole(limit, "a limit"), whole(offset, "an offset")) < 0:
        raise QuadratError("a limit or offset can't be negative")
    return chosen.limit(min(limit, MOST_ROWS) or None).offset(min(offset, MOST_ROWS) or None)


def numbers(connection: Connection, filters: Filters, *order: Any) -> Sequence[int]:
    """Return the ids of the rows that `page` gives for the same arguments. They take eight bytes each."""
    return array("q", connection.scalars(page(connection, filters, *order).with_only_columns(objects.c.id)))


def undecided(connection: Connection, filters: Filters, rule_bits: str) -> list[int]:
    """Return the ids of the entries that pass the filters, and whose ranges can't tell whether they work in a rule."""
    exact, loose = rule_ranges.glob(rule_bits), rule_ranges.loose_glob(rule_bits)
    if exact == loose:
        return []
    life_like = objects.c.rule_id.in_(select(rules.c.id).where(~matches(rules.c.name, "*[a-z]*")))
    unsure = life_like, matches(objects.c.rule_range, loose), ~matches(objects.c.rule_range, exact)
    return list(
        connection.scalars(select(objects.c.id).where(*RowSelection(connection, filters).conditions(), *unsure))
    )


def count(connection: Connection, filters: Filters) -> int:
    """Return how many entries pass the filters."""
    others = {field: value for field, value in filters.items() if field != "tallies"}
    counting = select(func.count()).select_from(objects).where(*RowSelection(connection, others).conditions())
    total = connection.scalar(counting) or 0
    if filters.get("tallies") in (None, True):
        return total
    # Counting is quickest with no test of each row, and the tallies are few.
    return total - (connection.scalar(counting.where(is_tally())) or 0)


def groups(
    connection: Connection, field: str, filters: Filters, sort: Sort, limit: int, offset: int
) -> list[tuple[Any, int, int]]:
    """Return each value of a field, with how many entries have it and the id of the first of those in a sort order.

    The groups come in the order of their values, unless `count` is among the fields to sort by. Sorting every row
    would be slow. So one pass finds the best value of the first sort key in each group, and only the rows that have it
    are sorted.
    """
    if (field := field_called(field)) not in GROUPS:
        raise QuadratError(f"entries can't be grouped by {field}, of which one may have several values")
    selection, words = RowSelection(connection, filters), sort_words(sort)
    by_size = [func.count().desc() if word[0] == "-" else func.count() for word in words if _is_count(word)]
    within = None if sort is None else [word for word in words if not _is_count(word)] or None
    value, passing = selection.column(field), selection.conditions()
    if field == "added":
        value = func.date(value, "localtime")
    key, descending = selection.keys(within)[0]
    # Speeds don't sort as their text does.
    by_value = [func.min(selection.key(field)).nulls_last()] if field == "speed" else []
    place = func.row_number().over(order_by=[*by_size, *by_value, value.nulls_last()]).label("place")
    least = (func.max if descending else func.min)(key).label("key")
    summaries = select(value.label("value"), func.count().label("total"), least, place).select_from(objects)
    best = _limited(summaries.where(*passing).group_by(value).order_by(place), limit, offset).cte()
    # This is no join, since SQLite would go through the whole table again for each group.
    is_tied = tuple_(*_filled(value, key)).in_(select(*_filled(best.c.value, best.c.key)))
    rank = func.row_number().over(partition_by=value, order_by=selection.order(within)).label("rank")
    tied = select(value.label("value"), objects.c.id, rank).where(is_tied, *passing).subquery()
    sizes = select(best.c.value, best.c.total, best.c.place, null().label("first"))
    firsts = select(tied.c.value, null(), null(), tied.c.id).where(tied.c.rank == 1)
    rows = connection.execute(union_all(sizes, firsts).order_by("place")).all()
    first_of = {row.value: row.first for row in rows if row.first}
    return [(row.value, row.total, first_of[row.value]) for row in rows if row.total]


def _filled(*values: Any) -> list[Any]:
    """Return some values with an empty blob in place of NULL, which would be equal to nothing."""
    return [func.coalesce(value, literal_column("x''")) for value in values]


def _is_count(word: str) -> bool:
    return word.removeprefix("-").lower() == "count"


def statistics(connection: Connection) -> dict[str, Any]:
    """Return the numbers of entries: in all, with names, by rule and kind, and by source."""
    by_rule: dict[str, dict[str, int]] = {}
    grouped = (
        select(objects.c.rule_id, objects.c.kind, func.count().label("total")).group_by("rule_id", "kind").subquery()
    )
    for name, kind, total in connection.execute(select(rules.c.name, grouped.c.kind, grouped.c.total).join(grouped)):
        kinds = by_rule.setdefault(name, {})
        kinds[kind] = kinds.get(kind, 0) + total
    by_source = select(origins.c.source, func.count(origins.c.object_id.distinct())).group_by(origins.c.source)
    return {
        "objects": sum(sum(kinds.values()) for kinds in by_rule.values()),
        "named": connection.scalar(select(func.count()).where(objects.c.name.is_not(None))),
        "rules": dict(sorted(by_rule.items(), key=lambda item: (-sum(item[1].values()), item[0]))),
        "sources": {row[0]: row[1] for row in connection.execute(by_source)},
    }
