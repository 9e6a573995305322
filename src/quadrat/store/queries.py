"""From a user's filters and sort order to SQL."""

import difflib
import math
import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import JSON, Boolean, ColumnElement, Connection, Float, Select, and_, exists, func, or_, select

from quadrat.counts import parse_count, whole
from quadrat.errors import QuadratError, quoted
from quadrat.properties import KINDS
from quadrat.store.objects import folded
from quadrat.store.schema import Count, hauls, names, objects, occurrences, origins, rule_with, rules

Condition = ColumnElement[bool]

_HIDDEN = ("rule_id", "key", "rle", "velocity", "frequency")
_COLUMNS = {column.name: column for column in objects.c if column.name not in _HIDDEN}
_COLUMNS["occurrences"] = objects.c.frequency
FIELDS = sorted([*_COLUMNS, "rule", "source", "note"])
_CHOICES = {"kind": KINDS, "structure": ("strict", "pseudo", "constellation")}
_DIRECTIONS = ("orthogonal", "diagonal", "oblique")
_INDEXED = ("id", "population", "period", "lifespan", "occurrences", "cost")
_WIDE = 5000
_MOST_ROWS = (1 << 63) - 1


def page(
    connection: Connection, filters: Mapping[str, Any], sort: str | Iterable[str], limit: int, offset: int
) -> Select[Any]:
    """`rule` must be a digest. A limit of 0 is none."""
    if min(whole(limit, "a limit"), whole(offset, "an offset")) < 0:
        raise QuadratError("a limit or offset can't be negative")
    words = [word.strip() for word in (sort.split(",") if isinstance(sort, str) else map(str, sort))] or ["id"]
    order = [_order(word, filters.get("source")) for word in words]
    # Ties go the way of the last field, so that one index serves for the whole order.
    order.append(objects.c.id.desc() if words[-1].startswith("-") else objects.c.id)
    first = _field(words[0].removeprefix("-"))
    passing = [
        _unindexed(condition)
        if limit and field != first in _INDEXED and _is_wide(connection, field, condition)
        else condition
        for field, condition in _conditions(filters)
    ]
    chosen = select(objects).where(*passing).order_by(*order)
    return chosen.limit(min(limit, _MOST_ROWS) or None).offset(min(offset, _MOST_ROWS) or None)


def count(connection: Connection, filters: Mapping[str, Any]) -> int:
    return (
        connection.scalar(select(func.count()).select_from(objects).where(*(each for _, each in _conditions(filters))))
        or 0
    )


def _is_wide(connection: Connection, field: str, condition: Condition) -> bool:
    """Whether a range holds so many rows that going down the sort order finds a page sooner than sorting them.

    SQLite keeps no statistics that would tell it.
    """
    if field not in _INDEXED or getattr(condition, "operator", None) is operator.eq:
        return False
    return connection.scalar(select(objects.c.id).where(condition).offset(_WIDE).limit(1)) is not None


def _unindexed(condition: Condition) -> Condition:
    return func.coalesce(condition, False, type_=Boolean)


def _conditions(filters: Mapping[str, Any]) -> list[tuple[str, Condition]]:
    found = []
    for field, value in filters.items():
        field = _field(field)
        if value is not None:
            found.append(
                (field, or_(False, *(_condition(field, each, filters.get("source")) for each in choices(value))))
            )
    return found


def choices(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | set | frozenset) else [value]


def _field(word: str) -> str:
    field = word.lower().replace("-", "_").replace("color", "colour")
    if field not in FIELDS:
        close = difflib.get_close_matches(field, FIELDS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(FIELDS)}"
        raise QuadratError(f"there is no field {quoted(word)}; {hint}")
    return field


def _column(field: str, source: Any) -> Any:
    if field == "occurrences" and isinstance(source, str):
        total = func.sum(occurrences.c["count"])
        counted = select(total).join(hauls).where(_has(hauls.c.source, source), occurrences.c.object_id == objects.c.id)
        return counted.group_by(hauls.c.source).order_by(total.desc()).limit(1).scalar_subquery()
    return _COLUMNS[field]


def _order(word: str, source: Any) -> Any:
    field = _field(word.removeprefix("-"))
    column: Any
    if field == "rule":
        column = select(rules.c.name).where(rules.c.id == objects.c.rule_id).scalar_subquery()
    elif field in ("source", "note"):
        column = select(func.min(origins.c[field])).where(origins.c.object_id == objects.c.id).scalar_subquery()
    else:
        column = objects.c.velocity if field in ("speed", "displacement") else _column(field, source)
    return column.desc() if word.startswith("-") else column.asc().nulls_last()


def _condition(field: str, value: Any, source: Any) -> Condition:
    if field in _COLUMNS and (field == "id" or isinstance(_COLUMNS[field].type, Count | Float)):
        return _in_range(field, _column(field, source), value)
    if field == "displacement":
        return _displaced(value)
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        raise QuadratError(f"{field} must be text, not {quoted(str(value))}")
    if field in _CHOICES:
        return objects.c[field].in_([_choice(field, word) for word in value.split(",")])
    if field == "rule":
        return objects.c.rule_id == rule_with(value)
    if field == "name":
        return objects.c.id.in_(select(names.c.object_id).where(func.instr(names.c.folded, folded(value)) > 0))
    if field in ("source", "note"):
        told = exists().where(origins.c.object_id == objects.c.id, _has(origins.c[field], value))
        counted = occurrences.c.haul_id.in_(select(hauls.c.id).where(_has(hauls.c.source, value)))
        return told if field == "note" else told | exists().where(occurrences.c.object_id == objects.c.id, counted)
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
    return objects.c.speed.in_([f"{far // common if far > common else ''}c{per} {word}" for word in directions])


def statistics(connection: Connection) -> dict[str, Any]:
    by_rule: dict[str, dict[str, int]] = {}
    grouped = (
        select(objects.c.rule_id, objects.c.kind, func.count().label("total")).group_by("rule_id", "kind").subquery()
    )
    for name, kind, total in connection.execute(select(rules.c.name, grouped.c.kind, grouped.c.total).join(grouped)):
        kinds = by_rule.setdefault(name, {})
        kinds[kind] = kinds.get(kind, 0) + total
    sources = select(origins.c.source, func.count(origins.c.object_id.distinct())).group_by(origins.c.source)
    return {
        "objects": sum(sum(kinds.values()) for kinds in by_rule.values()),
        "named": connection.scalar(select(func.count()).where(objects.c.name.is_not(None))),
        "rules": dict(sorted(by_rule.items(), key=lambda item: (-sum(item[1].values()), item[0]))),
        "sources": {row[0]: row[1] for row in connection.execute(sources)},
    }
