"""Exact integers and memory sizes, to and from text.

Python's own `int` and `str` stop at 4,300 digits, and generations go further. Decimal has no such stop.
Most runs have no such number, so it is imported only when it is needed.
"""

import operator
import re
from typing import TYPE_CHECKING, Any

from quadrat.errors import LimitError, QuadratError, quoted

if TYPE_CHECKING:
    from decimal import Decimal

MAX_DIGITS = 20_000
# No setting of Python's stops `int` before this many.
_FEW_DIGITS = 640
_SIZE_UNITS = "KMGT"


def _decimal(number: int | str) -> "Decimal":
    from decimal import Decimal

    return Decimal(number)


def to_digits(number: int, grouped: bool = False) -> str:
    return format(_decimal(number), ",f" if grouped else "f")


def from_digits(digits: str) -> int:
    """Return the integer that a run of decimal digits, with or without a sign, spells."""
    if len(digits) > MAX_DIGITS + 1:
        raise _too_long(digits)
    return int(digits if len(digits) <= _FEW_DIGITS else _decimal(digits))


def abbreviated(number: int) -> str:
    """Return a number for a message: exact while that is readable."""
    return f"{number:,}" if abs(number) < 10**21 else f"{_decimal(number):.3e}"


def whole(value: Any, what: str) -> int:
    """Return an argument as a Python integer. Floats are refused: 1e23 is not 10**23."""
    try:
        return operator.index(value)
    except TypeError:
        raise QuadratError(f"{what} must be an integer, not {quoted(str(value))}") from None


def parse_count(text: str) -> int:
    """Read 1000000, 1,000,000, 1e6, 10^6 or 2^20 exactly."""
    if text.isascii() and text.isdigit():
        return from_digits(text)
    body = text.strip().lower().replace("**", "^")
    sign = -1 if body.startswith("-") else 1
    body = body[1:] if body.startswith(("-", "+")) else body
    if re.fullmatch(r"[0-9]+|[0-9]{1,3}([,_ ][0-9]{3})+", body):
        return sign * from_digits(re.sub("[,_ ]", "", body))
    if match := re.fullmatch(r"([0-9]+) *\^ *([0-9]+)", body):
        base, exponent = map(from_digits, match.groups())
        if base > 1 and _decimal(base).log10() * exponent > MAX_DIGITS:
            raise _too_long(text)
        return sign * int(base**exponent)
    if match := re.fullmatch(r"([0-9]+)(?:\.([0-9]+))?e\+?([0-9]+)", body):
        fraction = (match[2] or "").rstrip("0")
        exponent = from_digits(match[3]) - len(fraction)
        if exponent > MAX_DIGITS:
            raise _too_long(text)
        if exponent >= 0:
            return sign * from_digits(match[1] + fraction) * int(10**exponent)
    raise QuadratError(f"{quoted(text)} is not a whole number; write 1000000, 1,000,000, 1e6, 10^6 or 2^20")


def parse_size(size: int | str) -> int:
    """Return bytes from a number of them or from text such as 500M or 1.5G (powers of 1024)."""
    if not isinstance(size, str):
        return whole(size, "a memory size")
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", size.strip().upper())
    if not match:
        raise QuadratError(f"{quoted(size)} is not a memory size; write it like 500M or 4G")
    return int(float(match[1]) * 1024 ** (_SIZE_UNITS.index(match[2]) + 1 if match[2] else 0))


def parse_duration(duration: float | str) -> float:
    """Return seconds from a number of them or from text such as 90s, 10m or 1.5h."""
    match = re.fullmatch(r"([0-9]{0,12}\.?[0-9]+(?:e-[0-9]+)?) *(ms|s|sec|m|min|h|d)?", str(duration).strip().lower())
    if not match or not float(match[1]):
        raise QuadratError(f"{quoted(str(duration))} is not a length of time; write it like 90s, 10m or 1h")
    return float(match[1]) * {"ms": 0.001, "m": 60, "min": 60, "h": 3600, "d": 86400}.get(match[2], 1)


def as_count(count: int | str, what: str) -> int:
    return parse_count(count) if isinstance(count, str) else whole(count, what)


def format_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_SIZE_UNITS))
    return f"{round(size / 1024**power, 1):g}{_SIZE_UNITS[power - 1]}" if power else f"{size} bytes"


def _too_long(text: str) -> LimitError:
    return LimitError(f"{quoted(text, 20)} has more than {MAX_DIGITS:,} digits, which is the limit")
