"""The rotations and reflections of a lattice, and which of them a transition respects."""

from dataclasses import dataclass, replace

from quadrat.rules.diagram import Diagram
from quadrat.rules.neighbourhoods import CELLS, Offset

Matrix = tuple[int, int, int, int]


@dataclass(frozen=True)
class Piece:
    """Where a part of a cell lands, beside the cell's own image, and the state that it has there."""

    offset: Offset
    states: tuple[int, ...]


@dataclass(frozen=True)
class Symmetry:
    """An exchange of x and y if `mirrored`, then a clockwise rotation by `degrees`."""

    degrees: int
    mirrored: bool
    matrix: Matrix
    pieces: tuple[Piece, ...] = ()
    """Empty where cells move whole and keep their states. Otherwise the image is these pieces' sum."""

    def __call__(self, x: int, y: int) -> Offset:
        a, b, c, d = self.matrix
        return a * x + b * y, c * x + d * y

    @property
    def name(self) -> str:
        rotation = f"rotate{self.degrees}" if self.degrees else ""
        return f"mirror {rotation}".strip() if self.mirrored else rotation or "identity"


def _dihedral(turn: Matrix, turns: int) -> tuple[Symmetry, ...]:
    p, q, r, s = turn
    group = []
    for mirrored, (a, b, c, d) in ((False, (1, 0, 0, 1)), (True, (0, 1, 1, 0))):
        for count in range(turns):
            group.append(Symmetry(count * 360 // turns, mirrored, (a, b, c, d)))
            a, b, c, d = p * a + q * c, p * b + q * d, r * a + s * c, r * b + s * d
    return tuple(group)


SQUARE = _dihedral((0, -1, 1, 0), 4)
# Golly skews the hexagonal lattice, so that a sixth of a turn takes east to south-east.
HEXAGONAL = _dihedral((1, -1, 1, 0), 6)


def respected(diagram: Diagram, candidates: tuple[Symmetry, ...]) -> tuple[Symmetry, ...]:
    """Return the candidates that commute with a transition."""
    return tuple(symmetry for symmetry in candidates if _respects(diagram, symmetry))


def _respects(diagram: Diagram, symmetry: Symmetry) -> bool:
    read = diagram.cells_read
    if {symmetry(*cell) for cell in read} != set(read):
        return False
    moved = replace(diagram, order=tuple(symmetry(*cell) if cell in read else cell for cell in CELLS))
    # Samples refute most candidates, which spares reordering a diagram into an order that doesn't suit it.
    import random

    draw = random.Random(0)
    for _ in range(200):
        cells = {cell: draw.randrange(diagram.states) for cell in read}
        if moved.outcome(cells) != diagram.outcome(cells):
            return False
    return moved.reordered(CELLS).digest == diagram.digest
