"""The order of the patterns in a rectangle.

Patterns with fewer cells come first. Then the lists of places go in dictionary order, a row at a time, and for
each list the states count up like digits.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis.cells import Cells
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.subsets import subset_numbered


@dataclass(frozen=True)
class PatternSpace:
    """This numbers the patterns of a rule in a rectangle from 0. `cells` is 0 for any number of them."""

    rule: Rule
    rows: int
    columns: int
    cells: int

    @property
    def depth(self) -> int:
        """The number of slots in a square."""
        return automaton_of(self.rule).particle_bits or 1

    @property
    def slots(self) -> int:
        return self.rows * self.columns * self.depth

    @property
    def values(self) -> int:
        return 1 if self.depth > 1 else self.rule.states - 1

    @cached_property
    def _counts(self) -> dict[int, int]:
        sizes = [self.cells] if self.cells else range(1, self.slots + 1)
        return {size: math.comb(self.slots, size) * self.values**size for size in sizes}

    @property
    def total(self) -> int:
        return sum(self._counts.values())

    def pattern(self, number: int) -> tuple[list[int], list[int]]:
        """Return the slots of the pattern that has a number, and their values."""
        for size, count in self._counts.items():  # noqa: B007
            if number < count:
                break
            number -= count
        number, digits = divmod(number, self.values**size)
        slots = subset_numbered(number, size, self.slots)
        return slots, [digits // self.values**place % self.values for place in reversed(range(size))]

    def as_cells(self, slots: list[int], values: list[int]) -> Cells:
        states: dict[int, int] = {}
        for slot, value in zip(slots, values, strict=True):
            square, particle = divmod(slot, self.depth)
            states[square] = states.get(square, 0) + (value + 1 << particle)
        return np.array([(square % self.columns, square // self.columns, state) for square, state in states.items()])

    def moves(self) -> NDArray[np.int32]:
        """Return for each symmetry where a cell in each state goes, or in a partitioned rule each particle."""
        rows = []
        for symmetry in automaton_of(self.rule).symmetries:
            for tag in range(self.depth * self.values):
                pieces = [
                    (p.offset, p.states[1 << tag].bit_length() - 1) for p in symmetry.pieces if p.states[1 << tag]
                ]
                offset, image = pieces[0] if pieces else ((0, 0), tag)
                rows.append((*symmetry.matrix, *offset, image))
        return np.array(rows, np.int32)
