"""The cells that a transition may read, as (x, y) offsets with y downward."""

from dataclasses import dataclass

Offset = tuple[int, int]

CENTRE = (0, 0)
N, NE, E, SE, S, SW, W, NW = (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)

# The order in which a decision diagram reads cells. Stored digests depend on it: never change it.
# The centre comes first because tables branch on it most, which keeps their diagrams small.
CELLS = (CENTRE, NW, NE, SW, SE, N, W, E, S)


@dataclass(frozen=True)
class Neighbourhood:
    name: str
    ring: tuple[Offset, ...]
    """The neighbours, clockwise, in the order of a Golly table's columns."""
    suffix: str = ""


MOORE = Neighbourhood("Moore", (N, NE, E, SE, S, SW, W, NW))
HEXAGONAL = Neighbourhood("hexagonal", (N, E, SE, S, W, NW), "H")
VON_NEUMANN = Neighbourhood("vonNeumann", (N, E, S, W), "V")
ONE_DIMENSIONAL = Neighbourhood("oneDimensional", (W, E))
