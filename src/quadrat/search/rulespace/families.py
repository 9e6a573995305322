"""Families of rules as data: their transitions, and the outcomes that each may be given. Empty space stays empty."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from quadrat.rules import etpca, hensel
from quadrat.rules.life_circuit import BITS
from quadrat.rules.lookup import load_rule
from quadrat.rules.neighbourhoods import CENTRE, MOORE
from quadrat.rules.rule import Automaton, automaton_of
from quadrat.search.rulespace.native.structs import CASES, FREE, STATES, VALUES

NAMES = ("isotropic", "life-like", "etpca", "espca")

_AROUND = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]


@dataclass(frozen=True)
class RuleFamily:
    """A rule of a family is a value for each transition, from 0 up to one less than its count."""

    value_counts: list[int]
    name_of: Callable[[Sequence[int]], str]
    tables: dict[str, Any]
    """The fields of a `RuleTree` that say what the values do."""

    @property
    def automaton(self) -> Automaton:
        """One of its rules, which has the states and the lattice that all of them have."""
        return automaton_of(load_rule(self.name_of([0] * len(self.value_counts))))

    def range_of(self, values: Sequence[int]) -> tuple[str, str]:
        """Return the least and the greatest rule that have these values, some of which are FREE."""
        most = [count - 1 if value == FREE else value for value, count in zip(values, self.value_counts, strict=True)]
        return self.name_of([max(value, 0) for value in values]), self.name_of(most)


@cache
def family_called(name: str) -> RuleFamily:
    if name == "etpca":
        # The digits are for one, two and three particles that enter a triangle.
        digits = ["01234567", "01234567", "07"]
        return _partitioned("ETPCA-0", digits, [etpca.UPWARD, etpca.DOWNWARD], lambda case: case.bit_count() - 1)
    if name == "espca":
        # The digits are for one particle, two at a right angle, two head on, three and four.
        every = "0123456789abcdef"
        return _partitioned("ESPCA-0", [every, every, "05af", every, "0f"], [0b1111], _square_digit)
    return _two_state(hensel.groups(MOORE, "Life-like" if name == "life-like" else name))


def _square_digit(case: int) -> int:
    return case.bit_count() - (case.bit_count() < 3 and case not in (0b0101, 0b1010))


def _two_state(groups: list[frozenset[int]]) -> RuleFamily:
    """Return the family in which each group of neighbourhoods has a birth and a survival, but for B0."""
    members = [[case | centre for case in group] for centre in (0, BITS[CENTRE]) for group in groups]
    members.remove([0])
    transitions, outcomes = np.zeros(CASES, np.int32), np.zeros((CASES, VALUES), np.uint8)
    for number, cases in enumerate(members):
        transitions[cases], outcomes[cases, 1] = number, 1
    sent = [BITS[cell] if state else 0 for state in range(STATES) for cell in _AROUND]
    return RuleFamily(
        [2] * len(members),
        _namer(members),
        {"sent": sent, "parts": [CASES - 1], "transitions": transitions, "outcomes": outcomes},
    )


def _namer(members: list[list[int]]) -> Callable[[Sequence[int]], str]:
    """Return a function that spells a two-state rule. Spelling is slow, so each count's part is remembered."""
    centre = BITS[CENTRE]
    # For each half of the name and each count of neighbours, the numbers of its transitions.
    parts = defaultdict(list)
    for number, (case, *_) in enumerate(members):
        parts["S" if case & centre else "B", (case & ~centre).bit_count()].append(number)

    @cache
    def spelt(chosen: tuple[int, ...]) -> str:
        return hensel.spell(frozenset(case & ~centre for number in chosen for case in members[number]), MOORE) or ""

    def name_of(values: Sequence[int]) -> str:
        halves = {"B": "B", "S": "S"}
        for (half, _), numbers in parts.items():
            halves[half] += spelt(tuple([number for number in numbers if values[number]]))
        return "/".join(halves.values())

    return name_of


def _partitioned(prefix: str, digits: list[str], parts: list[int], digit_of: Callable[[int], int]) -> RuleFamily:
    """Return one of Morita's families, whose transitions are the digits of an id. A case is the particles that come."""

    def name_of(values: Sequence[int]) -> str:
        return prefix + "".join(choices[value % len(choices)] for choices, value in zip(digits, values, strict=True))

    cases = [case for part in parts for case in range(1, part + 1) if case & part == case]
    transitions, outcomes = np.zeros(CASES, np.int32), np.zeros((CASES, VALUES), np.uint8)
    transitions[cases] = list(map(digit_of, cases))
    for value in range(len(digits[0])):
        automaton = automaton_of(load_rule(name_of([value] * len(digits))))
        for case in cases:
            outcomes[case, value] = automaton.outcome({cell: case & automaton.felt(cell) for cell in _AROUND})
    sent = [state & automaton.felt(cell) for state in range(STATES) for cell in _AROUND]
    tables = {"sent": sent, "parts": parts, "transitions": transitions, "outcomes": outcomes}
    return RuleFamily(list(map(len, digits)), name_of, tables)
