"""apgsearch's symmetries: where each of a seed's 256 bits lies in a soup.

A soup begins as a square of 16 rows of 16, or as the half of it beside a diagonal. Then its image under each of some
maps is added in turn. lifelib draws the mirror image of that, which matters only on the hexagonal lattice.
"""

import itertools
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import QuadratError, quoted
from quadrat.rules.rule import Rule, automaton_of

Map = Callable[[int, int], tuple[int, int]]
Bits = list[tuple[int, int, int]]
"""These are places, each with the number of the bit that lies there."""

BITS = 256
_MOST_INFLATIONS = 3


def _maps(o: int) -> dict[str, list[Map]]:
    """Return the maps of some symmetries, to apply in turn. The centre is a cell if o is 0, and a corner if it is 1."""

    def half_turn(x: int, y: int) -> tuple[int, int]:
        return -o - x, -o - y

    def quarter_turn(x: int, y: int) -> tuple[int, int]:
        return y, -o - x

    return {
        f"C2_{1 + 3 * o}": [half_turn],
        f"C4_{1 + 3 * o}": [half_turn, quarter_turn],
        f"D2_+{1 + o}": [lambda x, y: (x, -o - y)],
        f"D4_+{1 + 3 * o}": [lambda x, y: (x, -o - y), lambda x, y: (-o - x, y)],
        f"D4_x{1 + 3 * o}": [_diagonal, lambda x, y: (-o - y, -o - x)],
        f"D8_{1 + 3 * o}": [_diagonal, half_turn, quarter_turn],
    }


def _diagonal(x: int, y: int) -> tuple[int, int]:
    return y, x


def _across_gutter(skew: int) -> Map:
    """Return the reflection that leaves one empty row between the halves, and slides along it."""
    return lambda x, y: (x - skew, -2 - y)


def _third_turn(x: int, y: int) -> tuple[int, int]:
    return -y, x - y


_OTHERS: dict[str, list[Map]] = {
    "C2_2": [lambda x, y: (-x, -1 - y)],
    "D2_x": [_diagonal],
    "D4_+2": [lambda x, y: (x, -y), lambda x, y: (-1 - x, y)],
    **{f"D2_+1_gO1s{skew}": [_across_gutter(skew)] for skew in range(3)},
}
_WIDTHS = {"C1": 16, "8x32": 32, "4x64": 64, "2x128": 128, "1x256": 256}
_MAPS = _maps(0) | _maps(1) | _OTHERS
SQUARE = ("C1", *sorted(_MAPS), *list(_WIDTHS)[1:])

# Each hexagonal symmetry is made from a square one, by further maps.
_THIRDS: list[Map] = [_third_turn, _third_turn]
HEXAGONAL: dict[str, tuple[str, list[Map]]] = {
    **{name: (name, []) for name in (*_WIDTHS, "C2_1", "C2_4", "D2_x", "D4_x1", "D4_x4")},
    "D2_xo": ("D2_x", []),
    "C3_1": ("C1", _THIRDS),
    "C6": ("C2_1", _THIRDS),
    "D6_1": ("D2_x", _THIRDS),
    "D6_1o": ("D2_x", _THIRDS),
    "D12": ("D2_x", [*_THIRDS, lambda x, y: (-x, -y)]),
}


def checked(symmetry: str, rule: Rule) -> str:
    """Return a symmetry's usual spelling, or raise QuadratError if the rule has no such soups."""
    base = str(symmetry).lstrip("iI")
    inflations = len(str(symmetry)) - len(base)
    known = next((name for name in (*SQUARE, *HEXAGONAL) if name.lower() == base.lower()), None)
    if known is None:
        names = HEXAGONAL if rule.lattice == "hexagonal" else SQUARE
        raise QuadratError(f"there is no symmetry {quoted(str(symmetry))}; there are {', '.join(names)}")
    if automaton_of(rule).particle_bits and (inflations or known != "C1"):
        raise QuadratError(f"soups in {rule} are a few particles, and have only the symmetry C1")
    if known not in SQUARE and rule.lattice != "hexagonal":
        raise QuadratError(f"the symmetry {known} is for hexagonal rules, and {rule} is not one")
    if inflations and rule.lattice == "hexagonal":
        raise QuadratError(f"soups in the hexagonal rule {rule} can't be inflated")
    if inflations > _MOST_INFLATIONS:
        raise QuadratError(f"a soup can be inflated at most {_MOST_INFLATIONS} times")
    return "i" * inflations + known


def is_hexagonal(symmetry: str, rule: Rule) -> bool:
    """Return whether a soup is laid out for the hexagonal lattice."""
    return rule.lattice == "hexagonal" and symmetry in HEXAGONAL


@cache
def layout(symmetry: str, hexagonal: bool) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Return a soup's places, and for each the bits that land on it, repeated to one length."""
    bits: dict[tuple[int, int], set[int]] = {}
    for x, y, bit in _on_hexagons(symmetry) if hexagonal else _on_squares(symmetry):
        bits.setdefault((x, y), set()).add(bit)
    most = max(map(len, bits.values()))
    return np.array(list(bits), np.int32), np.array([(sorted(some) * most)[:most] for some in bits.values()])


def _on_squares(symmetry: str) -> Bits:
    if symmetry.startswith("i"):
        quarters = itertools.product(_on_squares(symmetry[1:]), (0, 1), (0, 1))
        return [(2 * x + dx, 2 * y + dy, bit) for (x, y, bit), dx, dy in quarters]
    width, maps = _WIDTHS.get(symmetry, 16), _MAPS.get(symmetry, [])
    square = [(bit % width, bit // width, bit) for bit in range(BITS)]
    cells = [(x, y, bit) for x, y, bit in square if x >= y or _diagonal not in maps]
    if symmetry.startswith("D4_x"):
        cells += [(y, -(symmetry[-1] == "4") - x, bit) for x, y, bit in square if x <= y]
    return _with_images(cells, maps)


def _on_hexagons(symmetry: str) -> Bits:
    square, maps = HEXAGONAL[symmetry]
    # The o is for the lattice's other kind of mirror, which lies along the other diagonal.
    down = -1 if symmetry.endswith("o") else 1
    return _with_images([(-x, down * y, bit) for x, y, bit in _on_squares(square)], maps)


def _with_images(cells: Bits, maps: list[Map]) -> Bits:
    for move in maps:
        cells = cells + [(*move(x, y), bit) for x, y, bit in cells]
    return cells
