"""Partitioned cellular automata on squares, as LifeViewer writes them: `2PCA4` and sixteen numbers.

A cell holds up to four particles, which are the bits of its state: 1 is about to move south, 2 west, 4 north and
8 east. On arriving, a particle has the bit of the side that it came in by: 4, 8, 1 and 2 in that order.
The rule's numbers are the next state for each set of arrivals.

Those that treat all four directions alike are Kenichi Morita's elementary square partitioned cellular automata, or
ESPCAs. He numbers them by what becomes of six sets of particles. In half of them empty space fills with particles,
and a generation whose background is full is held complemented, as in a B0 rule.
"""

import re
from dataclasses import replace
from functools import cached_property

from quadrat.errors import RuleError
from quadrat.rules import diagram, symmetry
from quadrat.rules.circuit import Circuit
from quadrat.rules.neighbourhoods import VON_NEUMANN, E, N, Offset, S, W
from quadrat.rules.rule import BLACK, Automaton, Backwards, Colour, Rule
from quadrat.rules.symmetry import Piece, Symmetry

STATES = 16
# The way that each bit's particle moves.
_MOVES = (S, W, N, E)
_FULL = STATES - 1
# The sets of particles whose fates are the digits of Morita's number. To him 8, 4, 2 and 1 move north, east, south
# and west.
_MORITAS_CASES = (0b0000, 0b0010, 0b0011, 0b1010, 0b0111, 0b1111)
_MORITAS_MOVES = (W, S, E, N)


def _opposite(plane: int) -> int:
    return (plane + 2) % 4


def _name(local: tuple[int, ...]) -> str:
    """Return LifeViewer's name for a rule. It has none where empty space fills, so those have Morita's."""
    if not local[0]:
        return ",".join(["2PCA4", *map(str, local)])
    states = [_state_of(particles) for particles in range(STATES)]
    return "ESPCA-" + "".join(f"{states.index(local[_arrivals(states[case])]):x}" for case in _MORITAS_CASES)


def _state_of(particles: int) -> int:
    """Return the state of a cell whose particles are given in Morita's bits."""
    return sum((particles >> bit & 1) << _MOVES.index(move) for bit, move in enumerate(_MORITAS_MOVES))


def _arrivals(moving: int) -> int:
    """Return the bits that some particles have on arriving, which are those of the opposite sides."""
    return (moving << 2 | moving >> 2) % STATES


class Partitioned(Automaton):
    family = "partitioned"
    needs_rule_file = True
    particle_bits = 4
    particle_letters = "swne"

    def __init__(self, local: tuple[int, ...]) -> None:
        self.local = local
        self.name = _name(local)

        def read(arrived: int, cell: Offset, state: int) -> int:
            return arrived | _arrivals(state & self.felt(cell))

        super().__init__(diagram.from_summaries(STATES, 0, read, local.__getitem__), VON_NEUMANN)

    def felt(self, offset: Offset) -> int:
        return 1 << _opposite(_MOVES.index(offset)) if offset in _MOVES else 0

    def circuit(self) -> Circuit:
        circuit = Circuit(STATES)
        arrived = [circuit.at(circuit.planes[_opposite(plane)], cell) for plane, cell in enumerate(_MOVES)]
        return circuit.finish(circuit.translate(arrived, self.local, len(_MOVES)))

    @cached_property
    def phases(self) -> tuple[Automaton, ...]:
        if not self.local[0]:
            return (self,)
        from_complement = self.local[::-1]
        if self.local[_FULL]:
            return (Partitioned(tuple(_FULL - state for state in from_complement)),)
        return Partitioned(tuple(_FULL - state for state in self.local)), Partitioned(from_complement)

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


class _Backwards(Backwards):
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


def parse_espca(text: str) -> Rule | None:
    """Return the rule that has one of Morita's numbers, under that name, or None if the text is no such name."""
    match = re.fullmatch(r"espca[-_ ]?(\w*)", text.lower())
    if not match:
        return None
    if not re.fullmatch("[0-9a-f]{6}", match[1]):
        raise RuleError("an ESPCA's id is six hexadecimal digits, as in ESPCA-02c5bf")
    if not re.fullmatch("[0f]..[05af].[0f]", match[1]):
        raise RuleError(
            "an ESPCA treats all directions alike, so the first and last digits of its id are 0 or f, "
            "and the fourth is 0, 5, a or f"
        )
    local = [0] * STATES
    turns = [_turned(motion) for motion in symmetry.SQUARE if not motion.mirrored]
    for case, digit in zip(_MORITAS_CASES, match[1], strict=True):
        for turned in turns:
            local[_arrivals(turned[_state_of(case)])] = turned[_state_of(int(digit, 16))]
    return Rule(f"ESPCA-{match[1]}", Partitioned(tuple(local)))


def guess_partitioned(automaton: Automaton) -> Partitioned:
    """Return the only partitioned rule that a 16-state transition could be."""
    cases = (
        {cell: 1 << _opposite(plane) for plane, cell in enumerate(_MOVES) if arrived >> plane & 1}
        for arrived in range(STATES)
    )
    return Partitioned(tuple(map(automaton.outcome, cases)))
