"""The neighbourhoods of Larger than Life and HROT, as Golly 5's help defines them: what follows the N."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import RuleError, quoted
from quadrat.rules.weighted_sums import Weights

MAX_RANGE = 500
# A triangular neighbourhood is twice as wide as its range, and Gaussian sums grow as its fourth power.
_SMALLER_LIMITS = {"L": MAX_RANGE // 2, "G": 50}

_Places = NDArray[np.int32]

# Each letter's name, and the weight at (x, y) for a range r. Hexagons are on Golly's skewed grid.
_SHAPES: dict[str, tuple[str, Callable[[_Places, _Places, int], NDArray[Any]]]] = {
    "M": ("Moore", lambda x, y, r: np.ones_like(x)),
    "N": ("vonNeumann", lambda x, y, r: abs(x) + abs(y) <= r),
    "C": ("circular", lambda x, y, r: x * x + y * y <= r * r + r),
    "2": ("Euclidean", lambda x, y, r: x * x + y * y <= r * r),
    "B": ("checkerboard", lambda x, y, r: (x + y) % 2 == 1),
    "D": ("aligned checkerboard", lambda x, y, r: (x + y) % 2 == 0),
    "+": ("cross", lambda x, y, r: x * y == 0),
    "X": ("saltire", lambda x, y, r: abs(x) == abs(y)),
    "*": ("star", lambda x, y, r: (x * y == 0) | (abs(x) == abs(y))),
    "#": ("hash", lambda x, y, r: (abs(x) == 1) | (abs(y) == 1)),
    "G": ("Gaussian", lambda x, y, r: (r + 1 - abs(x)) * (r + 1 - abs(y))),
    "H": ("hexagonal", lambda x, y, r: abs(x - y) <= r),
    "A": ("asterisk", lambda x, y, r: (x * y == 0) | (x == y)),
    "3": ("tripod", lambda x, y, r: ((x * y == 0) & (x + y <= 0)) | ((x == y) & (x > 0))),
    "L": ("triangular", lambda x, y, r: (abs(y) <= r) & (abs(x) <= 2 * r - np.where(y < 0, -1 - y, y))),
}
_HEXAGONAL = "HA3"
_HEX_DIGITS = "0123456789ABCDEF"


class WideNeighbourhood(NamedTuple):
    letter: str
    name: str
    weights: Weights
    """Indexed by [y, x], with the cell itself in the middle."""
    hexagonal: bool = False
    triangular: bool = False
    state_weights: tuple[int, ...] | None = None


def parse_shape(text: str, reach: int) -> WideNeighbourhood:
    """Return the neighbourhood of range `reach` that upper-case `text` spells."""
    letter, rest = text[:1], text[1:]
    limit = _SMALLER_LIMITS.get(letter, MAX_RANGE)
    if not 1 <= reach <= limit:
        raise RuleError(f"the range is {reach}, but must be from 1 to {limit}")
    if letter == "@":
        return _custom(rest, reach)
    if letter == "W":
        return _weighted(rest, reach)
    if letter not in _SHAPES or rest:
        raise RuleError(f"{quoted('N' + text)} is not a neighbourhood; after N comes one of {' '.join(_SHAPES)} @ W")
    name, weight = _SHAPES[letter]
    radius = 2 * reach if letter == "L" else reach
    y, x = np.indices((2 * radius + 1, 2 * radius + 1), np.int32) - radius
    return WideNeighbourhood(letter, name, weight(x, y, reach).astype(np.int16), letter in _HEXAGONAL, letter == "L")


def _digits(text: str) -> Weights:
    return np.array([_HEX_DIGITS.index(digit) for digit in text], np.int16)


def _custom(text: str, reach: int) -> WideNeighbourhood:
    """Read a bit for each place, row by row, with the centre left out."""
    side = 2 * reach + 1
    match = re.fullmatch("([0-9A-F]*)([HL]?)", text)
    if not match or 4 * len(match[1]) != side * side - 1:
        raise RuleError(f"at range {reach}, N@ takes {side * side // 4:,} hexadecimal digits, and then may take H or L")
    bits = (_digits(match[1])[:, None] >> np.arange(3, -1, -1) & 1).ravel()
    weights = np.insert(bits, len(bits) // 2, 1).astype(np.int16).reshape(side, side)
    return WideNeighbourhood("@", "custom", weights, match[2] == "H", match[2] == "L")


def _weighted(text: str, reach: int) -> WideNeighbourhood:
    """Read one or two digits for each place, row by row. The top bit is a minus sign."""
    side = 2 * reach + 1
    match = re.fullmatch("([0-9A-F]*)(?:,([0-9A-F]+))?([HL]?)", text)
    if not match or len(match[1]) not in (side * side, 2 * side * side):
        raise RuleError(
            f"at range {reach}, NW takes {side * side:,} or {2 * side * side:,} hexadecimal digits, and then may "
            "take a comma with a digit for each state, and H or L"
        )
    values, sign = _digits(match[1]), 8
    if len(values) > side * side:
        values, sign = values[::2] * 16 + values[1::2], 128
    weights = np.where(values >= sign, sign - values, values).astype(np.int16).reshape(side, side)
    state_weights = tuple(_digits(match[2]).tolist()) if match[2] else None
    return WideNeighbourhood("W", "weighted", weights, match[3] == "H", match[3] == "L", state_weights)
