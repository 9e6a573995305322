"""Morita's elementary triangular partitioned cellular automata.

K. Morita, "An 8-state simple reversible triangular cellular automaton that exhibits complex behavior",
2016. A square cell holds two triangles of three particles each, as in his Golly rule:

    +--e--+     state = 32a + 16b + 8c + 4d + 2e + f
    | \\ d |     (a, b, c) next = L(west's f, south's e, own d)
    a  \\  f     (f, e, d) next = L(east's a, north's b, own c)
    | c \\ |
    +--b--+     The id wxyz lists L(0,0,0), L(0,1,0), L(1,0,1) and L(1,1,1) in octal.

Where w is 7, empty space fills with particles. A generation whose background is full is then held complemented,
as in a B0 rule: every generation if z is 7, and the odd ones if z is 0.
"""

import re
from dataclasses import replace
from functools import cache, cached_property

from quadrat.errors import RuleError
from quadrat.rules import diagram, symmetry
from quadrat.rules.circuit import Circuit
from quadrat.rules.diagram import Diagram
from quadrat.rules.neighbourhoods import CENTRE, VON_NEUMANN, E, N, Offset, S, W
from quadrat.rules.rule import Automaton, Backwards, Colour
from quadrat.rules.symmetry import Piece, Symmetry

Particle = tuple[int, int, str]
"""The x and y of its square, and its letter."""

STATES = 64
LETTERS = "abcdef"
UPWARD, DOWNWARD = 0b111000, 0b000111
"""The bits of a state that each triangle holds."""
CROSSINGS = (E, N, CENTRE, CENTRE, S, W)
"""For each bit of a state, from the lowest, the square whose other triangle that particle enters next."""
_PLANES = {particle: plane for plane, particle in enumerate("fedcba")}

# Each triangle: the particles that it takes in, and the ones that it becomes.
_TRIANGLES = (
    (((W, "f"), (S, "e"), (CENTRE, "d")), "abc"),
    (((E, "a"), (N, "b"), (CENTRE, "c")), "fed"),
)
_SIXTH_TURN = dict(zip("abcdef", "edfacb", strict=True))
_MIRROR = dict(zip("abcdef", "efdcab", strict=True))


class Etpca(Automaton):
    family = "ETPCA"
    needs_rule_file = True
    particle_bits = 6
    particle_letters = LETTERS[::-1]

    def __init__(self, identifier: str) -> None:
        self.identifier = identifier
        self.name = f"ETPCA-{identifier}"
        self.local = _local_function(identifier)
        super().__init__(self._diagram(), VON_NEUMANN)

    def felt(self, offset: Offset) -> int:
        return sum(1 << _PLANES[particle] for inputs, _ in _TRIANGLES for cell, particle in inputs if cell == offset)

    def _diagram(self) -> Diagram:
        # The particles taken in have six different letters, so they fit in one state.
        taken = {cell: self.felt(cell) for cell in (CENTRE, *VON_NEUMANN.ring)}

        def outcome(arrived: int) -> int:
            state = 0
            for inputs, outputs in _TRIANGLES:
                case = sum((arrived >> _PLANES[p] & 1) << (2 - i) for i, (_, p) in enumerate(inputs))
                state |= sum((self.local[case] >> (2 - i) & 1) << _PLANES[p] for i, p in enumerate(outputs))
            return state

        return diagram.from_summaries(STATES, 0, lambda seen, cell, s: seen | s & taken.get(cell, 0), outcome)

    def circuit(self) -> Circuit:
        circuit = Circuit(STATES)
        planes = {}
        for inputs, outputs in _TRIANGLES:
            arrived = [circuit.at(circuit.planes[_PLANES[particle]], cell) for cell, particle in inputs]
            for i, particle in enumerate(outputs):
                table = sum((self.local[case] >> (2 - i) & 1) << case for case in range(8))
                planes[_PLANES[particle]] = circuit.lookup(table, arrived)
        return circuit.finish([planes[plane] for plane in sorted(planes)])

    @cached_property
    def phases(self) -> tuple[Automaton, ...]:
        w, x, y, z = map(int, self.identifier)
        if w == 0:
            return (self,)
        if z == 7:
            return (Etpca(f"0{7 - y}{7 - x}0"),)
        return Etpca(f"0{7 - x}{7 - y}7"), Etpca(f"0{y}{x}7")

    @cached_property
    def inverse(self) -> Automaton | None:
        return _Backwards(self) if len(set(self.local)) == len(self.local) else None

    @property
    def lattice(self) -> str:
        return "triangular"

    @property
    def motions(self) -> tuple[Symmetry, ...]:
        return tuple(replace(motion, pieces=_pieces(motion)) for motion in symmetry.HEXAGONAL)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(motion for motion in self.motions if self.mirror_name is None or not motion.mirrored)

    @property
    def mirror_name(self) -> str | None:
        mirrored = self.identifier.translate(str.maketrans("1436", "4163"))
        return None if mirrored == self.identifier else f"ETPCA-{mirrored}"

    @property
    def palette(self) -> tuple[Colour, ...]:
        """Return the states' colours: orange for the upward triangle's particles, and blue for the other's."""
        shades = (0, 150, 205, 255)
        counts = [(shades[(state >> 3).bit_count()], shades[(state & 7).bit_count()]) for state in range(STATES)]
        return tuple((up, (up + down) // 2, down) for up, down in counts)


class _Backwards(Backwards):
    """Undo L in each triangle, then send each particle back across the edge that it came over."""

    family = "ETPCA backwards"

    def __init__(self, forwards: Etpca) -> None:
        self.forwards = forwards
        undone = [forwards.local.index(case) for case in range(8)]
        # For each plane: the cell that its particle went to, the planes that it became, and its table from those.
        self._sources = {
            _PLANES[particle]: ((-dx, -dy), [_PLANES[p] for p in outputs], [case >> (2 - i) & 1 for case in undone])
            for inputs, outputs in _TRIANGLES
            for i, ((dx, dy), particle) in enumerate(inputs)
        }

        @cache
        def returning(cell: Offset, state: int) -> int:
            return sum(
                table[sum((state >> became & 1) << (2 - i) for i, became in enumerate(planes))] << plane
                for plane, (source, planes, table) in self._sources.items()
                if source == cell
            )

        super().__init__(diagram.from_summaries(STATES, 0, lambda seen, c, s: seen | returning(c, s), int), VON_NEUMANN)

    def circuit(self) -> Circuit:
        circuit, outputs = Circuit(STATES), []
        for _, (cell, planes, table) in sorted(self._sources.items()):
            bits = sum(bit << case for case, bit in enumerate(table))
            outputs.append(circuit.at(circuit.lookup(bits, [circuit.planes[plane] for plane in planes]), cell))
        return circuit.finish(outputs)


def _local_function(identifier: str) -> list[int]:
    """Return a triangle's next state for each set of arrivals.

    Rotating a triangle's inputs rotates its outputs, so four cases give all eight.
    """
    local = [0] * 8
    for case, output in zip((0b000, 0b010, 0b101, 0b111), map(int, identifier), strict=True):
        for _ in range(3):
            local[case] = output
            case, output = (case >> 1 | case << 2) & 7, (output >> 1 | output << 2) & 7
    return local


def turned(particle: Particle) -> Particle:
    """Return where a particle is after a sixth of a turn clockwise, about the top-left corner of square (0, 0)."""
    x, y, letter = particle
    return x - y - (letter in "abc"), x, _SIXTH_TURN[letter]


def _pieces(motion: Symmetry) -> tuple[Piece, ...]:
    """Return where the particles of cell (0, 0) go, turning about that cell's top-left corner."""
    moves: dict[Offset, list[tuple[int, int]]] = {}
    for start, plane in _PLANES.items():
        x, y, particle = 0, 0, _MIRROR[start] if motion.mirrored else start
        for _ in range(motion.degrees // 60):
            x, y, particle = turned((x, y, particle))
        moves.setdefault((x, y), []).append((plane, _PLANES[particle]))
    return tuple(
        Piece(offset, tuple(sum((state >> old & 1) << new for old, new in planes) for state in range(STATES)))
        for offset, planes in moves.items()
    )


def parse_etpca(text: str) -> Etpca | None:
    match = re.fullmatch(r"etpca[-_ ]?([0-9]*)", text.lower())
    if not match:
        return None
    identifier = match[1]
    if not re.fullmatch("[0-7]{4}", identifier):
        raise RuleError("an ETPCA's id is four octal digits, as in ETPCA-0347")
    if identifier[0] not in "07" or identifier[3] not in "07":
        raise RuleError("an ETPCA treats all directions alike, so the first and last digits of its id are 0 or 7")
    return Etpca(identifier)


def guess_etpca(transition: Diagram) -> Etpca:
    """Return the only ETPCA that a 64-state transition could be."""
    x = transition.outcome({S: 1 << _PLANES["e"]}) >> 3
    y = transition.outcome({W: 1 << _PLANES["f"], CENTRE: 1 << _PLANES["d"]}) >> 3
    z = transition.outcome(dict.fromkeys((W, S, CENTRE), STATES - 1)) >> 3
    return Etpca(f"0{x}{y}{7 if z else 0}")
