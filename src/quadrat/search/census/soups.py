"""Soups from seeds. Two-state ones are apgsearch's: the 256 bits of the seed's SHA-256, in 16 rows of 16.

With more states, a live cell's state is drawn from the seed's SHAKE-256. In a partitioned rule a soup is a few
particles.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.errors import QuadratError, quoted
from quadrat.hashlife.leaves import States
from quadrat.rules.rule import Rule, automaton_of

Map = Callable[[int, int], tuple[int, int]]

_BITS = 256
# A soup of particles has from 3 to 9, among 24 places. Those are in two columns of as many squares as it takes.
_FEWEST, _CHOICES, _SLOTS = 3, 7, 24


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


_OTHERS: dict[str, list[Map]] = {
    "C2_2": [lambda x, y: (-x, -1 - y)],
    "D2_x": [_diagonal],
    "D4_+2": [lambda x, y: (x, -y), lambda x, y: (-1 - x, y)],
}
_WIDTHS = {"C1": 16, "8x32": 32, "4x64": 64, "2x128": 128, "1x256": 256}
_MAPS = _maps(0) | _maps(1) | _OTHERS
SYMMETRIES = ("C1", *sorted(_MAPS), *list(_WIDTHS)[1:])


def checked_symmetry(symmetry: str, rule: Rule) -> str:
    known = next((name for name in SYMMETRIES if name.lower() == symmetry.lower()), None)
    if known is None:
        raise QuadratError(f"there is no symmetry {quoted(symmetry)}; there are {', '.join(SYMMETRIES)}")
    if known != "C1" and _has_particles(rule):
        raise QuadratError(f"soups in {rule} are a few particles, and have only the symmetry C1")
    return known


def _has_particles(rule: Rule) -> bool:
    return automaton_of(rule).particle_bits > 0


def kind_of_soup(rule: Rule, seed: str, symmetry: str) -> str:
    """Return what a haul records of how its soups were made, so that counts of different soups are never joined."""
    if _has_particles(rule):
        return "particles"
    kind = "apgsearch" if rule.states == 2 else "all states"
    return f"{kind}, transposed" if _is_transposed(seed, symmetry) else kind


def _is_transposed(seed: str, symmetry: str) -> bool:
    """Catagolue's hauls with seeds that begin l_ came from a version of apgsearch that laid C2_2 the other way."""
    return symmetry == "C2_2" and seed.startswith("l_")


@cache
def _layout(symmetry: str) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Return a soup's places, and for each the bits that land on it, repeated to one length."""
    width, maps = _WIDTHS.get(symmetry, 16), _MAPS.get(symmetry, [])
    square = [(bit % width, bit // width, bit) for bit in range(_BITS)]
    cells = [(x, y, bit) for x, y, bit in square if x >= y or _diagonal not in maps]
    if symmetry.startswith("D4_x"):
        cells += [(y, -(symmetry[-1] == "4") - x, bit) for x, y, bit in square if x <= y]
    for move in maps:
        cells += [(*move(x, y), bit) for x, y, bit in cells]
    bits: dict[tuple[int, int], set[int]] = {}
    for x, y, bit in cells:
        bits.setdefault((x, y), set()).add(bit)
    most = max(map(len, bits.values()))
    return np.array(list(bits), np.int32), np.array([(sorted(some) * most)[:most] for some in bits.values()])


def make(seeds: Sequence[str], rule: Rule, symmetry: str) -> tuple[NDArray[np.int32], States]:
    """Return rows of x and y, and for each seed the states there. Where images overlap, the highest state stands."""
    names = [seed.encode() for seed in seeds]
    digests = np.frombuffer(b"".join([hashlib.sha256(name).digest() for name in names]), np.uint8).reshape(-1, 32)
    if in_a_square := automaton_of(rule).particle_bits:
        ranks = digests[:, :_SLOTS].argsort(axis=1, kind="stable").argsort(axis=1)
        chosen = (ranks < _FEWEST + digests[:, _SLOTS, None] % _CHOICES).reshape(len(names), -1, in_a_square)
        squares = np.array([(square % 2, square // 2) for square in range(_SLOTS // in_a_square)], np.int32)
        return squares, np.packbits(chosen, 2, "little")[..., 0].copy()
    states, (places, bits) = np.unpackbits(digests, axis=1), _layout(symmetry)
    if rule.states > 2:
        draws = np.frombuffer(b"".join([hashlib.shake_256(name).digest(2 * _BITS) for name in names]), "<u2")
        # NumPy has vector code for a quotient, but not for a remainder.
        remainders = draws - draws // (rule.states - 1) * (rule.states - 1)
        states *= 1 + remainders.reshape(states.shape).astype(np.uint8)
    # The seeds of one call differ only in the number at their end.
    if _is_transposed(seeds[0], symmetry):
        states = states.reshape(-1, 16, 16).swapaxes(1, 2).reshape(-1, _BITS)
    return places, reduce(np.maximum, (states.take(column, axis=1) for column in bits.T))


def soup(seed: str, rule: Rule, symmetry: str) -> Cells:
    places, (states,) = make([seed], rule, symmetry)
    return arrays.ordered(np.column_stack([places, states]).astype(np.int64)[states > 0])
