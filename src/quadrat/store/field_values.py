"""From a value as a user writes it, such as `3..8`, `c/4` or `yesterday..`, to a condition on one column."""

import math
import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Float, and_, func, or_

from quadrat.counts import parse_count, whole
from quadrat.errors import QuadratError, quoted
from quadrat.store.objects import folded
from quadrat.store.schema import TIME_FORMAT, objects

Condition = ColumnElement[bool]

MOST_ROWS = (1 << 63) - 1
_DIRECTIONS = ("orthogonal", "diagonal", "oblique")


def choices(value: Any) -> list[Any]:
    """Return the values of which a filter wants any. A tuple is a range, and so is one value."""
    return list(value) if isinstance(value, list | set | frozenset) else [value]


def holding(column: Any, text: str) -> Condition:
    """Return the condition that a column has some text in it, in any letter case."""
    return func.instr(func.casefold(column), text.casefold()) > 0


def one_of(field: str, text: str, choices: tuple[str, ...]) -> Condition:
    """Return the condition for some of a field's few values, which are given with commas, and may be plurals."""
    spellings = {folded(choice) + ending: choice for choice in choices for ending in ("", "s")}
    for word in text.split(","):
        if folded(word) not in spellings:
            raise QuadratError(f"there is no {field} {quoted(word)}; there are {', '.join(choices)}")
    return objects.c[field].in_([spellings[folded(word)] for word in text.split(",")])


def _ends(value: Any) -> tuple[Any, Any]:
    """Return the ends of a value, a pair, a `range`, or text with two dots. An open end is None."""
    if isinstance(value, str) and ".." in value:
        first, _, last = value.partition("..")
        return first.strip() or None, last.strip() or None
    if isinstance(value, range) and value.step == 1:
        return value.start, value.stop - 1
    return value if isinstance(value, tuple) and len(value) == 2 else (value, value)


def _between(field: str, column: Any, low: Any, high: Any) -> Condition:
    if low is None:
        condition = column.is_not(None) if high is None else column <= high
    elif high is None:
        condition = column >= low
    elif low > high:
        raise QuadratError(f"the range of {field} runs backwards, from {low} to {high}")
    else:
        condition = column == low if low == high else and_(column >= low, column <= high)
    return condition  # type: ignore[no-any-return]


def in_range(field: str, column: Any, value: Any) -> Condition:
    """Return the condition that a column has a number, or one in a range such as 3..8, ..19 or 20.."""
    return _between(field, column, *(None if end is None else _number(field, column, end) for end in _ends(value)))


def _number(field: str, column: Any, value: Any) -> float:
    try:
        if isinstance(column.type, Float):
            if math.isfinite(number := float(value)):
                return number
        elif (number := parse_count(value) if isinstance(value, str) else whole(value, field)) >= 0:
            return min(number, MOST_ROWS) if field == "id" else number
    except (QuadratError, TypeError, ValueError, OverflowError):
        pass
    raise QuadratError(f"{field} must be a number or a range like 3, 3..8, ..19 or 20.., not {quoted(str(value))}")


def added_in(value: Any) -> Condition:
    """Return the condition that an entry was added on some day, or in a range of days or times."""
    first, last = _ends(value)
    return _between("added", objects.c.added, first and _moments(first)[0], last and _moments(last)[1])


def _moments(value: Any) -> tuple[str, str]:
    """Return the first and last seconds of a year, a month, a day or a time. With no zone, it is in local time."""
    text, second = str(value).strip(), timedelta(seconds=1)
    if (days_ago := {"today": 0, "yesterday": 1}.get(text.lower())) is not None:
        text = str(date.today() - timedelta(days_ago))
    try:
        if day := re.fullmatch(
            r"([1-9][0-9]{3})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?|([0-9]{2})([0-9]{2}))?", text
        ):
            numbers = [int(each) for each in day.groups() if each]
            first = datetime(*[*numbers, 1, 1][:3])  # type: ignore[arg-type]
            # This many days on is always in the next year, month or day.
            later = first + timedelta((366, 31, 1)[len(numbers) - 1])
            last = (later if len(numbers) == 3 else later.replace(day=1)) - second
        else:
            first = last = datetime.fromisoformat(text)
        return first.astimezone(UTC).strftime(TIME_FORMAT), last.astimezone(UTC).strftime(TIME_FORMAT)
    except (ValueError, OverflowError, OSError):
        raise QuadratError(
            f"added must be a date or a range like 2026-12-01, 2026-12.., yesterday.. or ..today, not {quoted(text)}"
        ) from None


def displaced(value: Any) -> Condition:
    """Return the condition that an entry moves so far in a period, whichever way it happens to point."""
    match = re.fullmatch(r"[(\[]?-?([0-9]{1,18}), *-?([0-9]{1,18})[)\]]?", str(value).strip())
    if not match:
        raise QuadratError(f"a displacement is two numbers, like 2,0; not {quoted(str(value))}")
    dx, dy = (func.abs(func.json_extract(objects.c.displacement, f"$[{axis}]")) for axis in (0, 1))
    near, far = sorted(map(int, match.groups()))
    return and_(func.min(dx, dy) == near, func.max(dx, dy) == far)


def at_speed(text: str) -> Condition:
    """Return the condition for a speed, a direction, or both. The speed need not be in its lowest terms."""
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
