"""Partitioned cellular automata on squares, as LifeViewer writes them: `2PCA4` and sixteen numbers.

A cell holds up to four particles, which are the bits of its state: 1 is about to move south, 2 west, 4 north and
8 east. On arriving, a particle has the bit of the side that it came in by: 4, 8, 1 and 2 in that order.
The rule's numbers are the next state for each set of arrivals.
"""

import re
from dataclasses import replace
from functools import cached_property

from quadrat.errors import RuleError
from quadrat.rules import diagram, symmetry
from quadrat.rules.circuit import Circuit
from quadrat.rules.neighbourhoods import VON_NEUMANN, E, N, Offset, S, W
from quadrat.rules.rule import BLACK, Automaton, Colour
from quadrat.rules.symmetry import Piece, Symmetry

STATES = 16
# The way that each bit's particle moves.
_MOVES = (S, W, N, E)


def _opposite(plane: int) -> int:
    return (plane + 2) % 4


def _name(local: tuple[int, ...]) -> str:
    return ",".join(["2PCA4", *map(str, local)])


class Partitioned(Automaton):
    family = "partitioned"
    needs_rule_file = True
    particle_bits = 4

    def __init__(self, local: tuple[int, ...]) -> None:
        self.local = local
        self.name = _name(local)

        def read(arrived: int, cell: Offset, state: int) -> int:
            sent = state & self.felt(cell)
            return arrived | (sent << 2 | sent >> 2) % STATES

        super().__init__(diagram.from_summaries(STATES, 0, read, local.__getitem__), VON_NEUMANN)

    def felt(self, offset: Offset) -> int:
        return 1 << _opposite(_MOVES.index(offset)) if offset in _MOVES else 0

    def circuit(self) -> Circuit:
        circuit = Circuit(STATES)
        arrived = [circuit.at(circuit.planes[_opposite(plane)], cell) for plane, cell in enumerate(_MOVES)]
        return circuit.finish(circuit.translate(arrived, self.local, len(_MOVES)))

    @cached_property
    def inverse(self) -> Automaton | None:
        return _Backwards(self) if len(set(self.local)) == STATES else None

    @property
    def motions(self) -> tuple[Symmetry, ...]:
        return tuple(replace(motion, pieces=(Piece((0, 0), _turned(motion)),)) for motion in symmetry.SQUARE)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(motion for motion in self.motions if self._image(motion) == self.local)

    @property
    def mirror_name(self) -> str | None:
        """Return the name of the mirrored rule.

        A rule that respects the rotations has one mirror image, whichever the axis.
        """
        images = {self._image(motion) for motion in self.motions if motion.mirrored}
        return _name(*images) if len(images) == 1 and self.chiral else None

    def _image(self, motion: Symmetry) -> tuple[int, ...]:
        """Return the rule that patterns follow once they are moved so."""
        turned = _turned(motion)
        return tuple(turned[self.local[turned.index(arrived)]] for arrived in range(STATES))

    @property
    def palette(self) -> tuple[Colour, ...]:
        """Return the states' colours. Each particle adds its own colour."""
        own = ((150, 40, 0), (0, 130, 40), (20, 60, 170), (110, 100, 45))
        colours = [BLACK]
        for red, green, blue in own:
            colours += [(min(r + red, 255), min(g + green, 255), min(b + blue, 255)) for r, g, b in colours]
        return tuple(colours)


class _Backwards(Automaton):
    """Undo the local function in each cell, then send each particle back to where it came from."""

    family = "partitioned backwards"

    def __init__(self, forwards: Partitioned) -> None:
        self.forwards = forwards
        self._undone = [forwards.local.index(state) for state in range(STATES)]

        def read(returned: int, cell: Offset, state: int) -> int:
            if cell not in _MOVES:
                return returned
            plane = _MOVES.index(cell)
            return returned | (self._undone[state] >> _opposite(plane) & 1) << plane

        super().__init__(diagram.from_summaries(STATES, 0, read, int), VON_NEUMANN)

    @cached_property
    def inverse(self) -> Automaton:
        return self.forwards

    def circuit(self) -> Circuit:
        circuit = Circuit(STATES)
        arrived = circuit.translate(circuit.planes, self._undone, len(_MOVES))
        return circuit.finish([circuit.at(arrived[_opposite(plane)], cell) for plane, cell in enumerate(_MOVES)])


def _turned(motion: Symmetry) -> tuple[int, ...]:
    """Return what each state becomes when its particles are turned or reflected."""
    planes = [_MOVES.index(motion(*move)) for move in _MOVES]
    return tuple(sum((state >> old & 1) << new for old, new in enumerate(planes)) for state in range(STATES))


def parse_partitioned(text: str) -> Partitioned | None:
    prefix, *numbers = "".join(text.split()).split(",")
    if prefix.upper() != "2PCA4":
        return None
    if len(numbers) != STATES or not all(re.fullmatch("0?[0-9]|1[0-5]", number) for number in numbers):
        raise RuleError("2PCA4 must be followed by sixteen numbers from 0 to 15, each after a comma")
    if int(numbers[0]):
        raise RuleError("its first number must be 0, or empty space would fill with particles")
    return Partitioned(tuple(map(int, numbers)))


def guess_partitioned(automaton: Automaton) -> Partitioned:
    """Return the only partitioned rule that a 16-state transition could be."""
    cases = (
        {cell: 1 << _opposite(plane) for plane, cell in enumerate(_MOVES) if arrived >> plane & 1}
        for arrived in range(STATES)
    )
    return Partitioned(tuple(map(automaton.outcome, cases)))
