"""The symmetries that a find may be asked to have. Each is about the middle of the box, or its leading diagonal."""

from dataclasses import dataclass

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.errors import QuadratError
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import Rule, automaton_of
from quadrat.rules.symmetry import Matrix

MIRRORS = ("odd", "even", "gutter")
NAMES = ("none", *MIRRORS, "diagonal", "half-turn", "quarter-turn", "glide")
WAYS = {
    **dict.fromkeys(MIRRORS, "a ship that is alike on its left and right can only move up or down"),
    **dict.fromkeys(("half-turn", "quarter-turn"), "a pattern that a turn keeps can't be a ship"),
    "diagonal": "a ship with diagonal symmetry can only move along that diagonal",
    "glide": "a ship with glide symmetry moves diagonally, or an even number of cells up or down",
}
"""Why a symmetry rules out a speed."""

_LEFT_TO_RIGHT, _DIAGONAL = (-1, 0, 0, 1), (0, 1, 1, 0)
_MATRICES = {"none": (1, 0, 0, 1), "diagonal": _DIAGONAL, "half-turn": (-1, 0, 0, -1), "quarter-turn": (0, -1, 1, 0)}


@dataclass(frozen=True)
class Isometry:
    """An isometry is a rotation or reflection, followed by a shift."""

    matrix: Matrix
    shift: Offset

    def __call__(self, places: Cells) -> Cells:
        """Return where some rows of x and y go."""
        return np.asarray(places @ np.reshape(self.matrix, (2, 2)).T + self.shift)

    @property
    def inverse(self) -> "Isometry":
        a, b, c, d = self.matrix
        x, y = self.shift
        return Isometry((a, c, b, d), (-a * x - c * y, -b * x - d * y))

    def image(self, cells: Cells) -> Cells:
        return arrays.ordered(np.column_stack([self(cells[:, :2]), cells[:, 2]]))


def _matrix(name: str, heading: Offset) -> Matrix:
    return _DIAGONAL if name == "glide" and heading[0] else _MATRICES.get(name, _LEFT_TO_RIGHT)


def of_box(name: str, xs: range, ys: range, heading: Offset = (0, 0)) -> Isometry:
    """Return the isometry that keeps each phase; or for a glide, that gives the phase half a period later."""
    a, b, c, d = matrix = _matrix(name, heading)
    # These are twice the coordinates of the middle.
    x, y = xs.start + xs.stop - 1, ys.start + ys.stop - 1
    dx, dy = (heading[0] // 2, heading[1] - heading[1] // 2) if name == "glide" else (0, 0)
    return Isometry(matrix, ((x - a * x - b * y) // 2 + dx, (y - c * x - d * y) // 2 + dy))


def allows(name: str, heading: Offset) -> bool:
    """Return whether a pattern with a symmetry can move so in a period."""
    (a, b, c, d), (x, y) = _matrix(name, heading), heading
    if name == "glide" and not x and y % 2:
        return False
    return (a * x + b * y, c * x + d * y) == heading


def check_rule(rule: Rule, name: str, heading: Offset) -> None:
    matrix = _matrix(name, heading)
    if name != "none" and not any(each.matrix == matrix and not each.pieces for each in automaton_of(rule).symmetries):
        what = "treat left and right alike" if matrix == _LEFT_TO_RIGHT else f"keep {name} symmetry"
        raise QuadratError(f"{rule} doesn't {what}, cell for cell", option="symmetry")
