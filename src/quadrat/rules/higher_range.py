"""Larger than Life and higher-range outer-totalistic (HROT) rules: those that add up a wide neighbourhood."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from quadrat.errors import RuleError
from quadrat.rules import diagram, rulestrings
from quadrat.rules.grid import Grid
from quadrat.rules.life_circuit import BITS, CASES
from quadrat.rules.lifelike import ageing_palette, ageing_values
from quadrat.rules.neighbourhoods import CENTRE, HEXAGONAL, MOORE, VON_NEUMANN, Neighbourhood, Offset
from quadrat.rules.rule import Automaton, Colour
from quadrat.rules.symmetry import Symmetry
from quadrat.rules.weighted_sums import WeightedSums

FAMILY = "Larger than Life"


class HigherRange(Automaton):
    family = FAMILY
    sums: WeightedSums

    def __init__(self, sums: WeightedSums, shape: str, hexagonal: bool, name: str = "") -> None:
        self.sums, self.name = sums, name
        self.states, self.radius, self.checkered = sums.states, sums.radius, sums.checkered
        self._shape, self._hexagonal = shape, hexagonal

    @cached_property
    def neighbourhood(self) -> Neighbourhood:  # type: ignore[override]
        """Return the cells that count. It is made only on demand, since at range 500 it has a million cells."""
        return Neighbourhood(self._shape, self.sums.ring)

    @property
    def digest(self) -> str:
        return self.sums.digest

    def outcome(self, cells: Mapping[Offset, int]) -> int:
        return self.sums.outcome(cells)

    @property
    def lattice(self) -> str:
        # Triangles are held and drawn as squares, as in Golly.
        return "hexagonal" if self._hexagonal else "square"

    @cached_property
    def phases(self) -> tuple[Automaton, ...]:
        """Return what the engine runs.

        With B0, a generation whose background is alive is held complemented, as Golly holds it.
        """
        if self.has_quiet_background:
            return (self,)
        from_complement = self.sums.complementing_input()
        stays_full = from_complement.outcome({})
        if stays_full:
            phases = [from_complement.complementing_output()]
        else:
            phases = [self.sums.complementing_output(), from_complement]
        return tuple(HigherRange(sums, self._shape, self._hexagonal) for sums in phases)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(motion for motion in self.motions if self._keeps_weights(motion))

    def _keeps_weights(self, motion: Symmetry) -> bool:
        radius, (a, b, c, d) = self.radius, motion.matrix
        layouts = [self.sums.weights, self.sums.weights[::-1]] if self.checkered else [self.sums.weights]
        for weights in layouts:
            y, x = np.argwhere(weights).T - radius
            images = np.stack([c * x + d * y, a * x + b * y])
            if (abs(images) > radius).any() or (weights[tuple(images + radius)] != weights[weights != 0]).any():
                return False
        return True

    def check_grid(self, grid: Grid) -> None:
        if grid.kind not in "PT" or grid.x_shift or grid.y_shift:
            raise RuleError(f"bounded grid {grid}: a {FAMILY} rule runs on a plane, or on a torus without a shift")
        least = 2 * self.radius
        if min(grid.width, grid.height) < least:
            raise RuleError(
                f"bounded grid {grid}: in this rule each side must be at least {least}, twice its reach; "
                f"Golly would enlarge the grid to {max(grid.width, least)} by {max(grid.height, least)}"
            )

    @property
    def apgcode_values(self) -> list[int]:
        return ageing_values(self.states)

    @property
    def palette(self) -> tuple[Colour, ...]:
        return ageing_palette(self.states) if self.states > 2 else super().palette


class WeightedStates(Automaton):
    """A rule on the nine nearest cells in which ageing cells count too, so that it is no Generations rule."""

    family = FAMILY

    def __init__(self, sums: WeightedSums, neighbourhood: Neighbourhood, name: str) -> None:
        self.name = name
        weights = sums.weights.tolist()

        def read(summary: tuple[int, int], cell: Offset, state: int) -> tuple[int, int]:
            centre = state if cell == CENTRE else summary[0]
            if centre > 1:
                return centre, 0
            return centre, summary[1] + weights[1 + cell[1]][1 + cell[0]] * sums.state_weights[state]

        transition = diagram.from_summaries(sums.states, (0, 0), read, lambda summary: sums.next_state(*summary))
        super().__init__(transition, neighbourhood)

    @property
    def palette(self) -> tuple[Colour, ...]:
        return ageing_palette(self.states)


def summing_automaton(sums: WeightedSums, shape: str, hexagonal: bool, name: str) -> Automaton:
    """Return the automaton that adds up so. Where only the nine nearest cells count, it is the ordinary one."""
    sums = sums.trimmed()
    if sums.states > 2 and sums.outcome({}):
        raise RuleError("with more than two states it can't have B0: its empty background would not stay empty")
    if sums.radius > 1 or sums.checkered:
        return HigherRange(sums, shape, hexagonal, name)
    fitting = (HEXAGONAL, MOORE) if hexagonal else (VON_NEUMANN, MOORE)
    neighbourhood = next(known for known in fitting if set(sums.ring) <= set(known.ring))
    if any(sums.state_weights[2:]):
        return WeightedStates(sums, neighbourhood, name)
    outcomes = (sums.outcome({cell: 1 for cell, bit in BITS.items() if case & bit}) for case in range(CASES))
    table = sum(1 << case for case, state in enumerate(outcomes) if state == 1)
    return rulestrings.with_states(rulestrings.two_state(table, neighbourhood), sums.states)
