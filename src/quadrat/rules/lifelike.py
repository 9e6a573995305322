"""Two-state rules and their Generations extensions, each defined by a 512-case truth table."""

import itertools
from functools import cached_property

from quadrat.rules import diagram, hensel, symmetry
from quadrat.rules.circuit import Circuit
from quadrat.rules.diagram import Diagram
from quadrat.rules.life_circuit import BITS, CASES, EVERY_CASE, next_alive
from quadrat.rules.neighbourhoods import CELLS, CENTRE, Neighbourhood, Offset
from quadrat.rules.rule import BLACK, Automaton, Colour, gradient
from quadrat.rules.symmetry import Symmetry

# The cases as a diagram meets them, with the last cell changing fastest.
_CASES_IN_ORDER = [sum(bits) for bits in itertools.product(*((0, BITS[cell]) for cell in CELLS))]


def _diagram(table: int) -> Diagram:
    """Build a table's diagram a level at a time, which is quick: a list of ships brings a new rule on every line."""
    builder = diagram.Builder(2)
    references = [table >> case & 1 for case in _CASES_IN_ORDER]
    for depth in reversed(range(len(CELLS))):
        pairs = list(zip(references[::2], references[1::2], strict=True))
        nodes = {pair: builder.node(depth, pair) for pair in set(pairs)}
        references = [nodes[pair] for pair in pairs]
    return builder.finish(references[0])


class TwoState(Automaton):
    """Bit `case` of `table` says whether the centre lives next, with cases numbered by `BITS`."""

    can_alternate = True

    def __init__(self, table: int, neighbourhood: Neighbourhood, name: str = "", family: str = "") -> None:
        self.table, self.name, self.family = table, name, family
        super().__init__(_diagram(table), neighbourhood)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        if self.family in ("Life-like", "isotropic"):
            return self.motions
        return symmetry.respected(self.diagram, self.motions)

    @property
    def truth_table(self) -> int:
        return self.table

    @property
    def transition_groups(self) -> list[frozenset[int]] | None:
        if self.family not in ("Life-like", "isotropic"):
            return None
        return hensel.groups(self.neighbourhood, self.family)

    @cached_property
    def phases(self) -> tuple[Automaton, ...]:
        """Return what the engine runs.

        With B0, a generation whose background is alive is held complemented, as Golly holds it.
        """
        if not self.table & 1:
            return (self,)
        from_complement = int(f"{self.table:0{CASES}b}"[::-1], 2)
        stays_full = self.table >> (CASES - 1)
        tables = [EVERY_CASE ^ from_complement] if stays_full else [EVERY_CASE ^ self.table, from_complement]
        return tuple(TwoState(table, self.neighbourhood) for table in tables)

    def circuit(self) -> Circuit:
        circuit = Circuit(2)
        return circuit.finish([next_alive(circuit, circuit.planes[0], self.table)])


class Generations(Automaton):
    """A cell that fails to survive in `plain` ages through the further states, which count as dead."""

    family = "Generations"
    can_alternate = True

    def __init__(self, plain: TwoState, states: int, name: str) -> None:
        self.plain, self.name = plain, name

        # A negative summary is an ageing centre, for which the neighbours don't matter.
        def read(summary: int, cell: Offset, state: int) -> int:
            if cell == CENTRE and state > 1:
                return -state
            return summary | BITS[cell] if state == 1 and summary >= 0 else summary

        def outcome(summary: int) -> int:
            if summary < 0:
                return (1 - summary) % states
            return 1 if plain.table >> summary & 1 else 2 if summary & BITS[CENTRE] else 0

        super().__init__(diagram.from_summaries(states, 0, read, outcome), plain.neighbourhood)

    def circuit(self) -> Circuit:
        circuit = Circuit(self.states)
        planes, states = circuit.planes, range(self.states)
        alive, ageing = circuit.among({1}), circuit.among(states[2:])
        lives = circuit.gate(lambda a, b: a & ~b, next_alive(circuit, alive, self.plain.table), ageing)
        lowest, *higher = circuit.translate(planes, [s and (s + 1) % self.states for s in states], len(planes))
        lowest = circuit.gate(lambda a, b: a | b, lowest, lives)
        return circuit.finish([lowest, *(circuit.gate(lambda a, b: a & ~b, bit, lives) for bit in higher)])

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return self.plain.symmetries

    @property
    def apgcode_values(self) -> list[int]:
        return ageing_values(self.states)

    @property
    def palette(self) -> tuple[Colour, ...]:
        return ageing_palette(self.states)


def ageing_values(states: int) -> list[int]:
    """Return the number that stands for each state. In an apgcode, lifelib counts a cell's age downwards."""
    return [0, 1, *(4 * (states - state) - 2 for state in range(2, states))]


def ageing_palette(states: int) -> tuple[Colour, ...]:
    return (BLACK, *gradient((255, 240, 120), (70, 60, 170), states - 1))
