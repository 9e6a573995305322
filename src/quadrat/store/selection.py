"""From a user's filters and sort order to SQL's conditions and order."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    ColumnElement,
    Connection,
    Float,
    Select,
    and_,
    case,
    func,
    or_,
    select,
    true,
    union_all,
)
from sqlalchemy.sql import operators

from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.files import plain_text
from quadrat.properties import KINDS
from quadrat.store import discoverers, field_values, rule_ranges, sources
from quadrat.store.field_values import Condition, choices, holding
from quadrat.store.objects import folded
from quadrat.store.schema import Count, hauls, islands, names, objects, occurrences, origins, rule_with, rules

Sort = str | Iterable[str] | None

_HIDDEN = ("rule_id", "key", "rle", "velocity", "frequency", "import_id", "rule_range", "growth", "tree")
_COLUMNS = {column.name: column for column in objects.c if column.name not in _HIDDEN}
_COLUMNS["occurrences"] = objects.c.frequency
FIELDS = sorted([*_COLUMNS, "rule", "source", "note"])
FILTERS = sorted([*FIELDS, "contains", "tallies", "works_in"])
LISTS = ("parts", "census", "escaping", "output")
"""The fields that list apgcodes."""
CODE = re.compile(r"(x[spqg]|yl|ov_[spq])[0-9]|zz_")
"""This matches the beginning of any apgcode."""
WIDE = 5000
"""A filter that passes more rows than this is tested row by row, going down the sort order."""
_CHOICES = {"kind": KINDS, "structure": ("strict", "pseudo", "constellation")}
_INDEXED = ("id", "population", "period", "lifespan", "occurrences", "cost", "added")
_FEW_RANGES = 40
_MOST_TERMS = 400


@dataclass(frozen=True)
class Containing:
    """What the filter `contains` comes to: the entries that have one of some islands, and some others by their ids."""

    islands: list[int]
    numbers: list[int]


@dataclass(frozen=True)
class WorkingIn:
    """What the filter `works_in` comes to: the entries whose ranges hold a rule, and some others by their ids."""

    rule_bits: str
    numbers: list[int]


def field_called(word: str, allowed: Sequence[str] = FIELDS) -> str:
    """Return the field that a user means by a word."""
    field = word.lower().replace("-", "_").replace("color", "colour")
    if field not in allowed:
        close = difflib.get_close_matches(field, allowed, n=1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(allowed)}"
        raise QuadratError(f"there is no field {quoted(word)}; {hint}")
    return field


def sort_words(sort: Sort) -> list[str]:
    """Return the fields of a sort order, each with its minus if it has one."""
    if sort is None or isinstance(sort, str):
        sort = ("population" if sort is None else sort).split(",")
    return [str(word).strip() for word in sort] or ["id"]


def is_tally() -> Condition:
    """Return the condition that an entry is no object, but a census's count of soups that left no ash."""
    return objects.c.id.in_(_coded_from("zz_"))


def matches(column: Any, glob: str) -> Condition:
    return column.op("GLOB", is_comparison=True)(glob)  # type: ignore[no-any-return]


def _listed(values: list[Any], column: ColumnElement[Any] = objects.c.id) -> Condition:
    # There may be more values than SQLite allows parameters, so they go as one list.
    return column.in_(select(func.json_each(json.dumps(values)).table_valued("value").c.value))


def _coded_from(start: str) -> Select[Any]:
    """Return the query for the ids whose apgcodes begin so, which is a range of their index."""
    others = objects.alias()
    return select(others.c.id).where(others.c.apgcode.between(start, f"{start}~"))


class RowSelection:
    """The rows that pass some filters, in which `rule` is a digest.

    `walked` is the field that a short page is sorted by, if there is one. Where it has an index, going down that and
    testing each row may fill the page sooner than finding every row that passes.
    """

    def __init__(self, connection: Connection, filters: Mapping[str, Any], walked: str | None = None) -> None:
        self._connection, self._walked = connection, walked if walked in _INDEXED else None
        self._filters = {field_called(word, FILTERS): value for word, value in filters.items() if value is not None}
        # The field `occurrences` is the count in the source that is asked for.
        self._counters = sources.counting(connection, filters["source"]) if "source" in self._filters else None

    def conditions(self) -> list[Condition]:
        return [self._passing(field, value) for field, value in self._filters.items()]

    def keys(self, sort: Sort) -> list[tuple[Any, bool]]:
        """Return what to sort by, each with whether its greatest value comes first. The last key leaves no ties."""
        keys = [(self.key(field_called(word.removeprefix("-"))), word.startswith("-")) for word in sort_words(sort)]
        if sort is None and isinstance(name := self._filters.get("name"), str):
            named = objects.c.id.in_(select(names.c.object_id).filter_by(folded=folded(name)))
            exact = named | (objects.c.apgcode == name.strip().lower())
            in_life = objects.c.rule_id.in_(select(rules.c.id).filter_by(name="B3/S23"))
            rank = case((exact & in_life, 0), (exact & objects.c.shape.is_(None), 1), (exact, 2), else_=3)
            keys.insert(0, (rank, False))
        # Ties go the way of the last field, so that one index serves for the whole order.
        return [*keys, (objects.c.id, keys[-1][1])]

    def order(self, sort: Sort) -> list[Any]:
        """Return the terms of ORDER BY. Entries that lack a value come last, either way."""
        return [key.desc() if descending else key.asc().nulls_last() for key, descending in self.keys(sort)]

    def key(self, field: str) -> Any:
        """Return what a field is sorted by."""
        if field == "name":
            return objects.c.name.collate("NOCASE")
        if field in ("source", "note"):
            return select(func.min(origins.c[field])).where(origins.c.object_id == objects.c.id).scalar_subquery()
        return objects.c.velocity if field in ("speed", "displacement") else self.column(field)

    def column(self, field: str) -> Any:
        """Return a field's value."""
        if field == "rule":
            return select(rules.c.name).where(rules.c.id == objects.c.rule_id).scalar_subquery()
        if field == "occurrences" and self._counters is not None:
            total = func.sum(occurrences.c["count"])
            theirs = hauls.c.source.in_(self._counters), occurrences.c.object_id == objects.c.id
            by_source = select(total).join(hauls).where(*theirs).group_by(hauls.c.source)
            return by_source.order_by(total.desc()).limit(1).scalar_subquery()
        return _COLUMNS[field]

    def _passing(self, field: str, value: Any) -> Condition:
        if field == "tallies":
            return true() if value else ~is_tally()
        if field == "works_in":
            return and_(True, *map(self._working_in, value))
        if field == "contains":
            having = select(islands.c.object_id).where(islands.c.digest.in_(value.islands))
            return self._among(having) | _listed(value.numbers)
        if field == "source":
            told = select(origins.c.object_id).where(sources.meant(self._connection, origins.c.source, value))
            theirs = select(hauls.c.id).where(hauls.c.source.in_(self._counters or ()))
            counted = select(occurrences.c.object_id).where(occurrences.c.haul_id.in_(theirs))
            return self._among(told) | self._among(counted)
        # SQLite refuses an expression of a thousand terms.
        if len(values := choices(value)) > _MOST_TERMS:
            wanted_type = str if field == "apgcode" else int if field == "id" else None
            if not all(type(each) is wanted_type for each in values):
                raise LimitError(f"a filter may list {_MOST_TERMS} values, or any number of ids or apgcodes")
            return _listed(values, objects.c[field])
        condition = or_(False, *(self._having(field, each) for each in values))
        is_range = field in _INDEXED and getattr(condition, "operator", None) not in (operators.eq, operators.is_)
        if field == "discoverer" or (is_range and self._walked not in (None, field)):
            # SQLite can't tell how many rows pass. A subquery makes it use their index, and a function stops it.
            passing = select(objects.c.id).where(condition).correlate(None)
            return (
                func.coalesce(condition, False, type_=Boolean) if self._is_wide(passing) else objects.c.id.in_(passing)
            )
        return condition

    def _having(self, field: str, value: Any) -> Condition:
        """Return the condition that a field has one value, or is in one range."""
        if field in _COLUMNS and field != "name" and str(value).strip().lower() == "none":
            return self.column(field).is_(None)  # type: ignore[no-any-return]
        if field in _COLUMNS and (field == "id" or isinstance(_COLUMNS[field].type, Count | Float)):
            return field_values.in_range(field, self.column(field), value)
        if field == "added":
            return field_values.added_in(value)
        if field == "displacement":
            return field_values.displaced(value)
        if not isinstance(value, str) or value != plain_text(value):
            raise QuadratError(f"{field} must be text, not {quoted(str(value))}")
        if field in _CHOICES:
            return field_values.one_of(field, value, _CHOICES[field])
        if field == "rule":
            return objects.c.rule_id == rule_with(value)
        if field == "name":
            named = select(names.c.object_id).where(func.instr(names.c.folded, folded(value)) > 0)
            code = value.strip().lower()
            return objects.c.id.in_(union_all(named, _coded_from(code)) if CODE.match(code) else named)
        if field == "note":
            return select(origins).where(origins.c.object_id == objects.c.id, holding(origins.c.note, value)).exists()
        if field == "discoverer":
            value = discoverers.usual_name(value, discoverers.merges(self._connection))
        if field in ("discoverer", "credit"):
            # The comparison passes over the many entries that name nobody, without calling Python for each.
            return and_(objects.c[field] >= "", holding(objects.c[field], value))
        if field == "speed":
            return field_values.at_speed(value)
        if isinstance(objects.c[field].type, JSON):
            return func.instr(objects.c[field], f'"{value}"') > 0
        return objects.c[field] == value  # type: ignore[no-any-return]

    def _working_in(self, wanted: WorkingIn) -> Condition:
        admitting = self._admitting(wanted.rule_bits)
        return admitting | _listed(wanted.numbers) if wanted.numbers else admitting

    def _admitting(self, bits: str) -> Condition:
        if (few := rule_ranges.admitting(self._connection, bits, _FEW_RANGES)) is not None:
            condition = objects.c.rule_range.in_(few)
            if not self._is_wide(select(objects.c.id).where(condition)):
                return condition
        return matches(objects.c.rule_range, rule_ranges.glob(bits))

    def _among(self, ids: Select[Any]) -> Condition:
        """Return the condition that an entry's id is one of these, in the form that is quicker for their number."""
        if self._is_wide(ids):
            return ids.where(ids.selected_columns[0] == objects.c.id).exists()
        return objects.c.id.in_(ids)

    def _is_wide(self, chosen: Select[Any]) -> bool:
        """Return whether there are so many rows that going down the sort order finds a page sooner than sorting them.

        SQLite keeps no statistics that would tell it.
        """
        return self._walked is not None and self._connection.scalar(chosen.offset(WIDE).limit(1)) is not None
