"""Alternating rules, as LifeViewer writes them: in `A|B`, A steps from even generations and B from odd ones."""

from collections.abc import Mapping
from functools import cached_property

import xxhash

from quadrat.errors import RuleError
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import Automaton, Colour
from quadrat.rules.symmetry import Symmetry


class Alternating(Automaton):
    family = "alternating"
    needs_rule_file = True

    def __init__(self, even: Automaton, odd: Automaton) -> None:
        self.even, self.odd = even, odd
        self.name = f"{even.name}|{odd.name}"
        self.states = even.states
        # The two are on one lattice, so the larger neighbourhood holds the smaller.
        self.neighbourhood = max(even.neighbourhood, odd.neighbourhood, key=lambda each: len(each.ring))

    @property
    def phases(self) -> tuple[Automaton, ...]:
        return self.even, self.odd

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_128(f"{self.even.digest}|{self.odd.digest}".encode()).hexdigest()

    def outcome(self, cells: Mapping[Offset, int]) -> int:
        """Return the centre's next state from an even generation."""
        return self.even.outcome(cells)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(symmetry for symmetry in self.even.symmetries if symmetry in self.odd.symmetries)

    @cached_property
    def unmarked(self) -> Automaton | None:
        even, odd = self.even.unmarked, self.odd.unmarked
        return alternate(even, odd) if even and odd else None

    @property
    def unmarked_states(self) -> tuple[int | None, ...]:
        return self.even.unmarked_states

    @property
    def apgcode_values(self) -> list[int]:
        return self.even.apgcode_values

    @property
    def palette(self) -> tuple[Colour, ...]:
        return self.even.palette


def alternate(even: Automaton, odd: Automaton) -> Automaton:
    """Return the automaton that runs these two in turn."""
    for automaton in (even, odd):
        if automaton.phases != (automaton,):
            raise RuleError(f"{automaton.name} can't alternate: it has B0, or alternates already")
        if not automaton.can_alternate:
            raise RuleError(f"{automaton.name} can't alternate: only two-state and Generations rules of range 1 can")
    if even.states != odd.states:
        raise RuleError(f"its halves have {even.states} and {odd.states} states, but must have as many")
    if even.lattice != odd.lattice:
        raise RuleError(f"its halves are on {even.lattice} and {odd.lattice} lattices, but must share one")
    if (even.unmarked is None) != (odd.unmarked is None):
        raise RuleError("either both halves have History, Super or Investigator, or neither")
    return even if even.digest == odd.digest else Alternating(even, odd)
