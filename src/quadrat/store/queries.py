"""From a user's filters and sort order to SQL."""

import difflib
import json
import math
import operator
import re
from array import array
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
    exists,
    func,
    or_,
    select,
    true,
    union_all,
)

from quadrat.counts import parse_count, whole
from quadrat.errors import QuadratError, quoted
from quadrat.properties import KINDS
from quadrat.store import rule_ranges, sources
from quadrat.store.objects import folded
from quadrat.store.schema import Count, hauls, islands, names, objects, occurrences, origins, rule_with, rules

Condition = ColumnElement[bool]

_HIDDEN = ("rule_id", "key", "rle", "velocity", "frequency", "import_id", "rule_range", "growth")
_COLUMNS = {column.name: column for column in objects.c if column.name not in _HIDDEN}
_COLUMNS["occurrences"] = objects.c.frequency
FIELDS = sorted([*_COLUMNS, "rule", "source", "note"])
FILTERS = sorted([*FIELDS, "contains", "tallies", "works_in"])
LISTS = ("parts", "census", "escaping", "output")
"""The fields that list apgcodes."""
_CHOICES = {"kind": KINDS, "structure": ("strict", "pseudo", "constellation")}
_DIRECTIONS = ("orthogonal", "diagonal", "oblique")
_INDEXED = ("id", "population", "period", "lifespan", "occurrences", "cost")
WIDE = 5000
"""A filter that passes more rows than this is tested row by row, going down the sort order."""
_FEW_RANGES = 40
_MOST_ROWS = (1 << 63) - 1


@dataclass(frozen=True)
class Containing:
    """What the filter `contains` comes to: the objects that have one of some islands, and some others by their ids."""

    islands: list[int]
    numbers: list[int]


def page(
    connection: Connection,
    filters: Mapping[str, Any],
    sort: str | Iterable[str] | None = None,
    limit: int = 0,
    offset: int = 0,
) -> Select[Any]:
    """The rows of a query. `rule` must be a digest, and `works_in` a rule's name. A limit of 0 is none."""
    if min(whole(limit, "a limit"), whole(offset, "an offset")) < 0:
        raise QuadratError("a limit or offset can't be negative")
    asked = "population" if sort is None else sort
    words = [word.strip() for word in (asked.split(",") if isinstance(asked, str) else map(str, asked))] or ["id"]
    counters = _counters(connection, filters)
    order = [_order(word, counters) for word in words]
    # Ties go the way of the last field, so that one index serves for the whole order.
    order.append(objects.c.id.desc() if words[-1].startswith("-") else objects.c.id)
    first = field_called(words[0].removeprefix("-"))
    passing = _conditions(connection, filters, first if limit and first in _INDEXED else None)
    if sort is None and isinstance(name := filters.get("name"), str):
        exact = objects.c.id.in_(select(names.c.object_id).filter_by(folded=folded(name)))
        is_exact = exact | (objects.c.apgcode == name.strip().lower())
        in_life = objects.c.rule_id.in_(select(rules.c.id).filter_by(name="B3/S23"))
        order.insert(
            0, case((is_exact & in_life, 0), (is_exact & objects.c.shape.is_(None), 1), (is_exact, 2), else_=3)
        )
    chosen = select(objects).where(*passing).order_by(*order)
    return chosen.limit(min(limit, _MOST_ROWS) or None).offset(min(offset, _MOST_ROWS) or None)


def numbers(connection: Connection, filters: Mapping[str, Any], *order: Any) -> Sequence[int]:
    """Return the ids of the rows that `page` gives for the same arguments. They take eight bytes each."""
    chosen = page(connection, filters, *order)
    return array("q", connection.scalars(chosen.with_only_columns(objects.c.id)))


def count(connection: Connection, filters: Mapping[str, Any]) -> int:
    others = {field: value for field, value in filters.items() if field != "tallies"}
    counting = select(func.count()).select_from(objects).where(*_conditions(connection, others))
    total = connection.scalar(counting) or 0
    if filters.get("tallies") in (None, True):
        return total
    # Counting is quickest with no test of each row, and the tallies are few.
    return total - (connection.scalar(counting.where(_is_tally())) or 0)


def _is_tally() -> Condition:
    others = objects.alias()
    return objects.c.id.in_(select(others.c.id).where(others.c.apgcode.between("zz_", "zz_~")))


def _conditions(connection: Connection, filters: Mapping[str, Any], walked: str | None = None) -> list[Condition]:
    """`walked` is the indexed field that a short page is sorted by, if there is one."""
    found: list[Condition] = []
    counters = _counters(connection, filters)
    for word, value in filters.items():
        field = field_called(word, FILTERS)
        if value is None:
            continue
        if field == "tallies":
            found.append(true() if value else ~_is_tally())
        elif field == "works_in":
            found += [_works_in(connection, rule, walked is not None) for rule in choices(value)]
        elif field == "contains":
            found.append(_contains(connection, value, walked is not None))
        elif field == "source":
            found.append(_from_source(connection, value, counters or [], walked is not None))
        else:
            condition = or_(False, *(_condition(field, each, counters) for each in choices(value)))
            is_range = field in _INDEXED and getattr(condition, "operator", None) is not operator.eq
            if walked not in (None, field) and is_range and _is_wide(connection, select(objects.c.id).where(condition)):
                condition = _unindexed(condition)
            found.append(condition)
    return found


def _is_wide(connection: Connection, chosen: Select[Any]) -> bool:
    """Whether there are so many rows that going down the sort order finds a page sooner than sorting them.

    SQLite keeps no statistics that would tell it.
    """
    return connection.scalar(chosen.offset(WIDE).limit(1)) is not None


def _unindexed(condition: Condition) -> Condition:
    return func.coalesce(condition, False, type_=Boolean)


def _works_in(connection: Connection, rule: str, walking: bool) -> Condition:
    if (bits := rule_ranges.bits(rule)) is None:
        raise QuadratError(f"rule ranges are indexed for two-state isotropic rules of eight neighbours, not for {rule}")
    if (few := rule_ranges.admitting(connection, bits, _FEW_RANGES)) is not None:
        condition = objects.c.rule_range.in_(few)
        if not (walking and _is_wide(connection, select(objects.c.id).where(condition))):
            return condition
    return objects.c.rule_range.op("GLOB", is_comparison=True)(rule_ranges.glob(bits))


def _contains(connection: Connection, wanted: Containing, walking: bool) -> Condition:
    having = select(islands.c.object_id).where(islands.c.digest.in_(wanted.islands))
    # There may be more ids than SQLite allows parameters, so they go as one list.
    listed = select(func.json_each(json.dumps(wanted.numbers)).table_valued("value").c.value)
    return _among(connection, having, walking) | objects.c.id.in_(listed)


def _from_source(connection: Connection, source: Any, counters: list[str], walking: bool) -> Condition:
    told = select(origins.c.object_id).where(sources.meant(connection, origins.c.source, source))
    theirs = select(hauls.c.id).where(hauls.c.source.in_(counters))
    counted = select(occurrences.c.object_id).where(occurrences.c.haul_id.in_(theirs))
    return _among(connection, told, walking) | _among(connection, counted, walking)


def _among(connection: Connection, ids: Select[Any], walking: bool) -> Condition:
    """Return the condition that an entry's id is one of these, in the form that is quicker for their number."""
    if walking and _is_wide(connection, ids):
        return ids.where(ids.selected_columns[0] == objects.c.id).exists()
    return objects.c.id.in_(ids)


def _counters(connection: Connection, filters: Mapping[str, Any]) -> list[str] | None:
    """Return the sources whose counts are the field `occurrences`, or None for all of them."""
    return None if filters.get("source") is None else sources.counting(connection, filters["source"])


def choices(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | set | frozenset) else [value]


def field_called(word: str, allowed: Sequence[str] = FIELDS) -> str:
    field = word.lower().replace("-", "_").replace("color", "colour")
    if field not in allowed:
        close = difflib.get_close_matches(field, allowed, n=1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(allowed)}"
        raise QuadratError(f"there is no field {quoted(word)}; {hint}")
    return field


def _column(field: str, counters: list[str] | None) -> Any:
    if field == "occurrences" and counters is not None:
        total = func.sum(occurrences.c["count"])
        counted = select(total).join(hauls).where(hauls.c.source.in_(counters), occurrences.c.object_id == objects.c.id)
        return counted.group_by(hauls.c.source).order_by(total.desc()).limit(1).scalar_subquery()
    return _COLUMNS[field]


def _order(word: str, counters: list[str] | None) -> Any:
    field = field_called(word.removeprefix("-"))
    column: Any
    if field == "rule":
        column = select(rules.c.name).where(rules.c.id == objects.c.rule_id).scalar_subquery()
    elif field == "name":
        column = objects.c.name.collate("NOCASE")
    elif field in ("source", "note"):
        column = select(func.min(origins.c[field])).where(origins.c.object_id == objects.c.id).scalar_subquery()
    else:
        column = objects.c.velocity if field in ("speed", "displacement") else _column(field, counters)
    return column.desc() if word.startswith("-") else column.asc().nulls_last()


def _condition(field: str, value: Any, counters: list[str] | None) -> Condition:
    if field in _COLUMNS and (field == "id" or isinstance(_COLUMNS[field].type, Count | Float)):
        return _in_range(field, _column(field, counters), value)
    if field == "displacement":
        return _displaced(value)
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        raise QuadratError(f"{field} must be text, not {quoted(str(value))}")
    if field in _CHOICES:
        return objects.c[field].in_([_choice(field, word) for word in value.split(",")])
    if field == "rule":
        return objects.c.rule_id == rule_with(value)
    if field == "name":
        named = select(names.c.object_id).where(func.instr(names.c.folded, folded(value)) > 0)
        if not re.match(r"(x[spqg]|yl|ov_[spq])[0-9]|zz_", code := value.strip().lower()):
            return objects.c.id.in_(named)
        # The beginning of an apgcode is a range of its index.
        others = objects.alias()
        return objects.c.id.in_(union_all(named, select(others.c.id).where(others.c.apgcode.between(code, f"{code}~"))))
    if field == "note":
        return exists().where(origins.c.object_id == objects.c.id, _has(origins.c.note, value))
    if field == "discoverer":
        return _has(objects.c.discoverer, value)
    if field == "speed":
        return _at_speed(value)
    if isinstance(objects.c[field].type, JSON):
        return func.instr(objects.c[field], f'"{value}"') > 0
    return objects.c[field] == value


def _has(column: Any, text: str) -> Condition:
    return func.instr(func.casefold(column), text.casefold()) > 0


def _choice(field: str, word: str) -> str:
    for choice in _CHOICES[field]:
        if folded(word) in (folded(choice), folded(choice) + "s"):
            return choice
    raise QuadratError(f"there is no {field} {quoted(word)}; there are {', '.join(_CHOICES[field])}")


def _in_range(field: str, column: Any, value: Any) -> Condition:
    """A number, a pair, a `range`, or text such as 3, 3..8, ..19 or 20.."""
    if isinstance(value, str):
        first, dots, last = (part.strip() for part in value.partition(".."))
        value = (first or None, last or None) if dots else value
    elif isinstance(value, range) and value.step == 1:
        value = value.start, value.stop - 1
    if not isinstance(value, tuple) or len(value) != 2:
        value = value, value
    low, high = (None if end is None else _number(field, end) for end in value)
    if low is not None and high is not None and low > high:
        raise QuadratError(f"the range of {field} runs backwards, from {low} to {high}")
    if low is not None and low == high:
        return column == low  # type: ignore[no-any-return]
    ends = [*([] if low is None else [column >= low]), *([] if high is None else [column <= high])]
    return and_(column.is_not(None), *ends) if not ends else and_(*ends)


def _number(field: str, value: Any) -> float:
    try:
        if isinstance(_COLUMNS[field].type, Float):
            if math.isfinite(number := float(value)):
                return number
        elif (number := parse_count(value) if isinstance(value, str) else whole(value, field)) >= 0:
            return min(number, _MOST_ROWS) if field == "id" else number
    except (QuadratError, TypeError, ValueError, OverflowError):
        pass
    raise QuadratError(f"{field} must be a number or a range like 3, 3..8, ..19 or 20.., not {quoted(str(value))}")


def _displaced(value: Any) -> Condition:
    """Whichever way the entry happens to point."""
    match = re.fullmatch(r"[(\[]?-?([0-9]{1,18}), *-?([0-9]{1,18})[)\]]?", str(value).strip())
    if not match:
        raise QuadratError(f"a displacement is two numbers, like 2,0; not {quoted(str(value))}")
    dx, dy = (func.abs(func.json_extract(objects.c.displacement, f"$[{axis}]")) for axis in (0, 1))
    near, far = sorted(map(int, match.groups()))
    return and_(func.min(dx, dy) == near, func.max(dx, dy) == far)


def _at_speed(text: str) -> Condition:
    number = "([1-9][0-9]{0,17})"
    form = rf"(?:(?:{number}?|\({number},(0|[1-9][0-9]{{0,17}})\))c(?:/{number})?)?([a-z]*)"
    match = re.fullmatch(form, spelt := text.lower().replace(" ", ""))
    directions = [word for word in _DIRECTIONS if match and word.startswith(match[5])]
    if not match or not directions or not spelt:
        raise QuadratError(f"{quoted(text)} is not a speed; write c/4, 2c/5 orthogonal, diagonal or (2,1)c/6")
    if match[5] == "o":
        directions = ["orthogonal"]
    if spelt == match[5]:
        return and_(objects.c.velocity > 0, or_(*(objects.c.speed.endswith(word) for word in directions)))
    aside, far = sorted((int(match[2] or match[1] or 1), int(match[3] or 0)))
    common = math.gcd(far, aside, period := int(match[4] or 1))
    per = f"/{period // common}" if period > common else ""
    if 0 < aside < far:
        return objects.c.speed == f"({far // common},{aside // common})c{per} oblique"
    if match[2]:
        directions = ["diagonal" if aside else "orthogonal"]
    spellings = [f"{far // common if far > common else ''}c{per} {word}" for word in directions]
    if "diagonal" in directions and far // common % 2:
        # On hexagons and triangles a diagonal step counts as 2, so c/3 is 2c/6.
        spellings.append(f"{2 * far // common}c/{2 * period // common} diagonal")
    return objects.c.speed.in_(spellings)


def statistics(connection: Connection) -> dict[str, Any]:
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
