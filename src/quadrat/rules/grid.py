"""Bounded grids: Golly's `:T30,20` suffixes, and how their edges are joined."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from quadrat.errors import RuleError, quoted

MAX_SIDE = 2_000_000_000
# Stands for the ends of an infinite side. Nothing travels so far a generation at a time.
FAR = 1 << 60

KINDS = {"P": "plane", "T": "torus", "K": "Klein bottle", "C": "cross-surface", "S": "sphere"}
_SIDE = r"([0-9]{0,30})(\*?)(?:([+-][0-9]{1,30})|[+-])?"


class Seam(NamedTuple):
    """The cells in left..right and top..bottom, inclusive, also appear where this affine map takes them."""

    left: int
    top: int
    right: int
    bottom: int
    xx: int
    xy: int
    x_offset: int
    yx: int
    yy: int
    y_offset: int


@dataclass(frozen=True)
class Grid:
    """A bounded grid, whose `kind` is a key of KINDS. A width or height of 0 is infinite.

    Twists and shifts belong to the top and bottom edges (x) or to the left and right ones (y).
    """

    kind: str
    width: int
    height: int
    x_twist: bool = False
    y_twist: bool = False
    x_shift: int = 0
    y_shift: int = 0

    def __str__(self) -> str:
        if self.kind == "S":
            return f"S{self.width}"
        sides = ((self.width, self.x_twist, self.x_shift), (self.height, self.y_twist, self.y_shift))
        return self.kind + ",".join(
            f"{size}{'*' * (twist and self.kind == 'K')}{f'{shift:+}' if shift else ''}" for size, twist, shift in sides
        )

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        """The grid's left, top, right and bottom lines, inclusive."""
        left, top = -(self.width // 2 if self.width else FAR), -(self.height // 2 if self.height else FAR)
        return left, top, left + (self.width or 2 * FAR) - 1, top + (self.height or 2 * FAR) - 1

    @property
    def corner_parity(self) -> int:
        """1 if x + y is odd at the top-left cell, and otherwise 0.

        As in Golly, that cell is the one from which triangles point up and down by turns.
        """
        return (self.width // 2 + self.height // 2) % 2

    def reach(self, most: int) -> int:
        """Return how many generations, up to `most`, can be run from one copy of the edges.

        On a torus the copies evolve as their originals do. Elsewhere they are mirrored or held empty.
        """
        return min(most, self.width or most, self.height or most) if self.kind == "T" else 1

    def seams(self, reach: int) -> list[Seam]:
        """Return the copies that fill a border `reach` cells deep around the grid."""
        if self.kind == "P":
            return []
        return self._torus_seams(reach) if self.kind == "T" else self._twisted_seams()

    def _torus_seams(self, reach: int) -> list[Seam]:
        left, top, right, bottom = self.bounds
        x_shift, y_shift = self.x_shift % (self.width or 1), self.y_shift % (self.height or 1)
        seams = []
        # A shift can bring the second copy along into the border.
        across, down = (range(-2, 3) if side else [0] for side in (self.width, self.height))
        for i in across:
            for j in down:
                dx, dy = i * self.width - j * x_shift, j * self.height - i * y_shift
                x0, x1 = max(left, left - reach - dx), min(right, right + reach - dx)
                y0, y1 = max(top, top - reach - dy), min(bottom, bottom + reach - dy)
                if (i or j) and x0 <= x1 and y0 <= y1:
                    seams.append(Seam(x0, y0, x1, y1, 1, 0, dx, 0, 1, dy))
        return seams

    def _twisted_seams(self) -> list[Seam]:
        left, top, right, bottom = self.bounds
        corners = [(x, y, dx, dy) for x, dx in ((left, -1), (right, 1)) for y, dy in ((top, -1), (bottom, 1))]
        if self.kind == "S":
            seams = [
                Seam(left, top, right, top, 0, 0, left - 1, 1, 0, 0),
                Seam(left, top, left, bottom, 0, 1, 0, 0, 0, top - 1),
                Seam(left, bottom, right, bottom, 0, 0, right + 1, 1, 0, 0),
                Seam(right, top, right, bottom, 0, 1, 0, 0, 0, bottom + 1),
            ]
        else:
            seams = [
                *_edge_seams(self.bounds, self.x_twist, self.x_shift),
                *map(_transposed, _edge_seams((top, left, bottom, right), self.y_twist, self.y_shift)),
            ]
        for x, y, dx, dy in corners:
            source_x, source_y = self._behind_corner(x, y, dx, dy) if self.kind == "K" else (x, y)
            seams.append(Seam(source_x, source_y, source_x, source_y, 0, 0, x + dx, 0, 0, y + dy))
        return seams

    def _behind_corner(self, x: int, y: int, dx: int, dy: int) -> tuple[int, int]:
        """Return the cell of a Klein bottle that lies diagonally beyond the corner (x, y)."""
        left, top, right, bottom = self.bounds
        if self.x_twist:
            return left + (right - x - dx - self.x_shift) % self.width, top + bottom - y
        return left + right - x, top + (bottom - y - dy - self.y_shift) % self.height


def _edge_seams(bounds: tuple[int, int, int, int], twist: bool, shift: int) -> list[Seam]:
    """Return the seams that copy each of the top and bottom rows beyond the other."""
    left, top, right, bottom = bounds
    seams = []
    for source, target in ((top, bottom + 1), (bottom, top - 1)):
        if not twist:
            seams.append(Seam(left, source, right, source, 1, 0, 0, 0, 0, target))
            continue
        seams.append(Seam(left, source, right - shift, source, -1, 0, left + right - shift, 0, 0, target))
        if shift:
            seams.append(Seam(right, source, right, source, 0, 0, right, 0, 0, target))
    return seams


def _transposed(seam: Seam) -> Seam:
    left, top, right, bottom, xx, xy, x_offset, yx, yy, y_offset = seam
    return Seam(top, left, bottom, right, yy, yx, y_offset, xy, xx, x_offset)


def parse_grid(text: str) -> Grid | None:
    """Read the part of a rule's name that follows the colon. Return None for a grid that is infinite both ways."""
    match = re.fullmatch(rf"([PTKCS]){_SIDE}(?:,{_SIDE})?", text.replace(" ", "").upper())
    if not match:
        raise RuleError(f"{quoted(text)} is not a bounded grid; write it like T30,20, P30,0, K30*,20, C30,20 or S30")
    # As in Golly, a missing width is infinite, and a missing height is the same as the width.
    kind, width = match[1], int(match[2] or 0)
    height = int(match[5] or width)
    x_twist, y_twist, x_shift, y_shift = (
        bool(match[3]),
        bool(match[6]),
        int(match[4] or 0),
        int(match[7] or 0),
    )
    if kind == "K" and not x_twist:
        y_twist = True
    faults = {
        f"a side may be at most {MAX_SIDE:,}": max(width, height) > MAX_SIDE,
        "only a plane or a torus can have an infinite side": kind in "KCS" and not (width and height),
        "a sphere's sides must be equal": kind == "S" and width != height,
        "only a Klein bottle takes a *, on one side": x_twist + y_twist > (kind == "K"),
        "only a torus or a Klein bottle can have a shift": kind in "PCS" and (x_shift or y_shift),
        "only one pair of edges can have a shift": x_shift and y_shift,
        "a shift needs both sides finite": (x_shift or y_shift) and not (width and height),
        "a Klein bottle's shift must be on its twisted edges": kind == "K" and (y_shift if x_twist else x_shift),
    }
    for fault, found in faults.items():
        if found:
            raise RuleError(f"bounded grid {text}: {fault}")
    if kind == "K":
        # Any other shift of a twisted edge is one of these with the grid slid along.
        x_shift, y_shift = (int(bool(s % n) and n % 2 == 0) for s, n in ((x_shift, width), (y_shift, height)))
    elif x_shift or y_shift:
        x_shift, y_shift = (s % (n if s > 0 else -n) for s, n in ((x_shift, width), (y_shift, height)))
    if not (width or height):
        return None
    return Grid(kind, width, height, x_twist or kind == "C", y_twist or kind == "C", x_shift, y_shift)
