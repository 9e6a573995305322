"""Soups from seeds. Two-state ones are apgsearch's: the 256 bits of the seed's SHA-256, in 16 rows of 16.

With more states, a live cell's state is drawn from the seed's SHAKE-256. In a partitioned rule a soup is a few
particles.
"""

import hashlib
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.hashlife.leaves import States
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.census.symmetries import BITS, is_hexagonal, layout

# A soup of particles has from 3 to 9, among 24 places. Those are in two columns of as many squares as it takes.
_FEWEST, _CHOICES, _SLOTS = 3, 7, 24


def kind_of_soup(rule: Rule, seed: str, symmetry: str) -> str:
    """Return what a haul records of how its soups were made, so that counts of different soups are never joined."""
    if automaton_of(rule).particle_bits:
        return "particles"
    kind = "apgsearch" if rule.states == 2 else "all states"
    if is_hexagonal(symmetry, rule):
        return f"{kind}, hexagonal"
    return f"{kind}, transposed" if _is_transposed(seed, symmetry) else kind


def _is_transposed(seed: str, symmetry: str) -> bool:
    """Catagolue's hauls with seeds that begin l_ came from a version of apgsearch that laid C2_2 the other way."""
    return symmetry == "C2_2" and seed.startswith("l_")


def make(seeds: Sequence[str], rule: Rule, symmetry: str) -> tuple[NDArray[np.int32], States]:
    """Return rows of x and y, and for each seed the states there. Where images overlap, the highest state stands."""
    names = [seed.encode() for seed in seeds]
    digests = np.frombuffer(b"".join([hashlib.sha256(name).digest() for name in names]), np.uint8).reshape(-1, 32)
    if in_a_square := automaton_of(rule).particle_bits:
        ranks = digests[:, :_SLOTS].argsort(axis=1, kind="stable").argsort(axis=1)
        chosen = (ranks < _FEWEST + digests[:, _SLOTS, None] % _CHOICES).reshape(len(names), -1, in_a_square)
        squares = np.array([(square % 2, square // 2) for square in range(_SLOTS // in_a_square)], np.int32)
        return squares, np.packbits(chosen, 2, "little")[..., 0].copy()
    states, (places, bits) = np.unpackbits(digests, axis=1), layout(symmetry, is_hexagonal(symmetry, rule))
    if rule.states > 2:
        draws = np.frombuffer(b"".join([hashlib.shake_256(name).digest(2 * BITS) for name in names]), "<u2")
        # NumPy has vector code for a quotient, but not for a remainder.
        remainders = draws - draws // (rule.states - 1) * (rule.states - 1)
        states *= 1 + remainders.reshape(states.shape).astype(np.uint8)
    # The seeds of one call differ only in the number at their end.
    if _is_transposed(seeds[0], symmetry):
        states = states.reshape(-1, 16, 16).swapaxes(1, 2).reshape(-1, BITS)
    return places, reduce(np.maximum, (states.take(column, axis=1) for column in bits.T))


def soup(seed: str, rule: Rule, symmetry: str) -> Cells:
    """Return the cells of the soup that has a seed."""
    places, (states,) = make([seed], rule, symmetry)
    return arrays.ordered(np.column_stack([places, states]).astype(np.int64)[states > 0])
