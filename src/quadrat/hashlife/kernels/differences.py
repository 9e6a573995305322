"""Summing a large neighbourhood in a few terms, whatever its size.

A summed-area table gives the sum over a rectangle from its four corners (Crow, "Summed-area tables for texture
mapping", 1984). The table is a running sum along rows and then down columns, and the corners are what is left of the
rectangle after taking differences in the same two directions. Other shapes want other directions: a diamond leaves
eight terms after differences along both diagonals. So every few directions are tried, and the cheapest are taken.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadrat.rules.neighbourhoods import Offset

# Each direction of a running sum, with its cost in terms. A sum along a row has to move lanes within a vector.
_COSTS: dict[Offset, float] = {(1, 0): 8, (2, 0): 7, (0, 1): 2, (0, 2): 2, (1, 1): 2, (-1, 1): 2}
_MOST_DIRECTIONS = 4
MOST_MARGIN = 2 * _MOST_DIRECTIONS
"""How far beyond a neighbourhood its terms can lie."""

Coefficients = NDArray[np.int32]


class Plan(NamedTuple):
    directions: tuple[Offset, ...]
    """Those of the running sums, in order. Any that are along a row come first."""
    terms: list[Coefficients]
    """For each set of weights, the coefficients of the table's entries, indexed [y, x]. Most are 0."""
    centre: Offset
    """The place in `terms` of the cell whose sum they give."""


def plan(weights: Sequence[NDArray[np.int16]]) -> Plan:
    """Return the cheapest way to get the sums for all of these squares of weights from one table."""
    padded = np.pad(np.array(weights, np.int32), ((0, 0), (MOST_MARGIN, 0), (MOST_MARGIN, MOST_MARGIN)))
    directions, terms = min(_choices((), padded, list(_COSTS)), key=_cost)
    top = sum(dy for _, dy in directions)
    left, right = (sum(max(way * dx, 0) for dx, _ in directions) for way in (1, -1))
    size, radius = len(weights[0]), len(weights[0]) // 2
    terms = terms[:, MOST_MARGIN - top :, MOST_MARGIN - left : MOST_MARGIN + size + right]
    return Plan(directions, list(terms), (left + radius, top + radius))


def _choices(
    chosen: tuple[Offset, ...], terms: Coefficients, allowed: list[Offset]
) -> Iterator[tuple[tuple[Offset, ...], Coefficients]]:
    yield chosen, terms
    if len(chosen) < _MOST_DIRECTIONS:
        for first, (dx, dy) in enumerate(allowed):
            # The padding is wide enough that only zeros roll round.
            difference = terms - np.roll(terms, (-dy, -dx), axis=(1, 2))
            yield from _choices((*chosen, (dx, dy)), difference, allowed[first:])


def _cost(choice: tuple[tuple[Offset, ...], Coefficients]) -> float:
    directions, terms = choice
    return sum(_COSTS[direction] for direction in directions) + int(np.count_nonzero(terms))
