"""How a cell looks on each lattice. Lengths are in cell widths.

Golly's square grid skews hexagons and triangles. Sliding each row left by half a cell more than the last undoes that.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

from quadrat.rules.rule import Colour, Rule, automaton_of

Point = tuple[float, float]
Polygon = tuple[Colour, tuple[Point, ...]]

_RISE = math.sqrt(3) / 2
# An ETPCA's two triangles by their corners, and the edge that each particle lies beside, highest bit first.
_TRIANGLES = (((0, 0), (0, 1), (1, 1)), ((0, 0), (1, 0), (1, 1)))
_EDGES = ((0, 0, 1), (0, 1, 2), (0, 0, 2), (1, 0, 2), (1, 0, 1), (1, 1, 2))
# The way that a square's particle moves, by its letter.
_HEADINGS = {"n": (0, -1), "e": (1, 0), "s": (0, 1), "w": (-1, 0)}
_SQUARE = ((0.04, 0.04), (0.96, 0.04), (0.96, 0.96), (0.04, 0.96))
_ARROWHEAD: Colour = (255, 255, 255)


@dataclass(frozen=True)
class Glyphs:
    """Cell (x, y) is drawn at (x + skew * y, rise * y), as the polygons of its state."""

    skew: float
    rise: float
    background: Colour
    states: tuple[tuple[Polygon, ...], ...]
    has_shapes: bool = True
    """False where a cell is only a square of its colour, which is quicker to draw as pixels."""

    def at(self, x: float, y: float) -> Point:
        return x + self.skew * y, self.rise * y


def mixed(a: Colour, b: Colour, share: float) -> Colour:
    red, green, blue = (round(x + (y - x) * share) for x, y in zip(a, b, strict=True))
    return red, green, blue


def css(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def glyphs_for(rule: Rule) -> Glyphs:
    return _glyphs(rule.lattice, rule.palette, automaton_of(rule).particle_letters)


@lru_cache(maxsize=32)
def _glyphs(lattice: str, palette: tuple[Colour, ...], letters: str) -> Glyphs:
    if lattice == "triangular":
        return Glyphs(-0.5, _RISE, palette[0], tuple(_particles(state, palette) for state in range(len(palette))))
    if letters:
        return Glyphs(0, 1, palette[0], tuple(_arrowheads(state, palette, letters) for state in range(len(palette))))
    if lattice == "hexagonal":
        skew, rise, outline = -0.5, _RISE, _regular((0.25, _RISE / 2), 0.54, 6)
    else:
        skew, rise, outline = 0, 1, _SQUARE
    return Glyphs(skew, rise, palette[0], ((), *(((colour, outline),) for colour in palette[1:])), has_shapes=skew != 0)


def _regular(centre: Point, radius: float, corners: int) -> tuple[Point, ...]:
    angles = (2 * math.pi * corner / corners for corner in range(corners))
    return tuple((centre[0] + radius * math.sin(angle), centre[1] + radius * math.cos(angle)) for angle in angles)


def _particles(state: int, palette: tuple[Colour, ...]) -> tuple[Polygon, ...]:
    """Return a state's polygons: each occupied triangle faintly, with a dot for each particle."""
    polygons: list[Polygon] = []
    for half, (corners, full) in enumerate(zip(_TRIANGLES, (0o70, 0o07), strict=True)):
        points = [(x - y / 2, y * _RISE) for x, y in corners]
        cx, cy = (sum(values) / 3 for values in zip(*points, strict=True))
        if state & full:
            inset = tuple((cx + 0.94 * (x - cx), cy + 0.94 * (y - cy)) for x, y in points)
            polygons.append((mixed(palette[0], palette[full], 0.35), inset))
        for bit, (triangle, a, b) in enumerate(_EDGES):
            if triangle == half and state >> (5 - bit) & 1:
                x, y = ((points[a][axis] + points[b][axis]) / 2 for axis in (0, 1))
                polygons.append((palette[full], _regular((cx + 0.52 * (x - cx), cy + 0.52 * (y - cy)), 0.115, 16)))
    return tuple(polygons)


def _arrowheads(state: int, palette: tuple[Colour, ...], letters: str) -> tuple[Polygon, ...]:
    """Return a square's polygons: its colour faintly, and an arrowhead where each particle is about to leave."""
    polygons: list[Polygon] = [(mixed(palette[0], palette[state], 0.6), _SQUARE)] if state else []
    for bit, letter in enumerate(letters):
        if state >> bit & 1:
            dx, dy = _HEADINGS[letter]
            corners = ((0.44, 0), (0.19, 0.17), (0.19, -0.17))
            points = tuple((0.5 + ahead * dx + aside * dy, 0.5 + ahead * dy + aside * dx) for ahead, aside in corners)
            polygons.append((_ARROWHEAD, points))
    return tuple(polygons)


def spots_of(rule: Rule) -> list[tuple[float, float, int]]:
    """Return what can be pointed at in a cell: each particle's place and bit, or else the middle and 0."""
    glyphs, particles = glyphs_for(rule), automaton_of(rule).particle_bits
    if not particles:
        return [(*glyphs.at(0.5, 0.5), 0)]
    spots = []
    for bit in (1 << place for place in range(particles)):
        xs, ys = zip(*glyphs.states[bit][-1][1], strict=True)
        spots.append((sum(xs) / len(xs), sum(ys) / len(ys), bit))
    return spots
