"""Which cells are in view. static/viewer/camera.js keeps the same figures for the page."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern
from quadrat.pictures.glyphs import Glyphs
from quadrat.pictures.images import enclosing

UNIT = 1 << 16
"""The camera's centre is in these parts of a cell, so that it is exact however far away it is."""
MAX_SIDE = 4096
MIN_ZOOM, MAX_ZOOM = -66_000, 7

# A small pattern is not blown up to fill the view. Triangles hold particles, so they are shown larger.
_CLOSEST_FIT, _CLOSEST_SKEWED_FIT = 5, 6
# A fitted pattern leaves this share of the view free, and this many cells besides.
_FREE_SHARE, _FREE_CELLS = 0.1, 2
_FEW_CELLS = 2000


@dataclass(frozen=True)
class Extent:
    """An upright rectangle of the picture, in cell widths across and in rows down."""

    left: Fraction
    top: int
    width: Fraction
    height: int


def extent_of(pattern: Pattern, glyphs: Glyphs) -> Extent:
    """Return the rectangle that holds a pattern's live cells, and the whole of a finite grid."""
    (x, y, width, height), skew = enclosing([pattern]), Fraction(glyphs.skew)
    # A skewed box has corners far from any live cell, so a small pattern is measured cell by cell.
    if skew and not pattern.rule.bounded and 0 < pattern.population <= _FEW_CELLS:
        halves = [2 * column + round(2 * glyphs.skew) * row for column, row, _ in pattern.cells()]
        return Extent(Fraction(min(halves), 2) + skew, y, Fraction(max(halves) - min(halves), 2) + 1 - skew, height)
    return Extent(x + skew * (y + height), y, width - skew * height, height)


@dataclass(frozen=True)
class Camera:
    """A view of `width` by `height` pixels, centred on (x, y) / UNIT, where a cell is 2^zoom pixels across."""

    x: int
    y: int
    zoom: float
    width: int
    height: int

    @property
    def shrink(self) -> int:
        """Cells are sampled in squares of 2^shrink, which are at least a pixel across."""
        return max(math.ceil(-self.zoom), 0)

    def box(self, glyphs: Glyphs) -> Box:
        """Return the box of cells that may show. On a skewed lattice the view is a parallelogram of them."""
        across, down = self.reach(glyphs)
        across += abs(Fraction(glyphs.skew)) * down
        # A hexagon sticks out of its own square, so one more cell is taken all round.
        left, top = math.floor(Fraction(self.x, UNIT) - across) - 1, math.floor(Fraction(self.y, UNIT) - down) - 1
        return left, top, math.ceil(2 * across) + 3, math.ceil(2 * down) + 3

    def filling_zoom(self, extent: Extent, glyphs: Glyphs) -> float:
        """Return the closest zoom at which the whole extent is in view."""
        return min(
            math.log2(self.width * (1 - _FREE_SHARE)) - math.log2(math.ceil(extent.width) + _FREE_CELLS),
            math.log2(self.height * (1 - _FREE_SHARE) / glyphs.rise) - math.log2(extent.height + _FREE_CELLS),
        )

    def fitted(self, extent: Extent, glyphs: Glyphs) -> "Camera":
        """Return the camera that has the extent in its middle, as large as it fits."""
        zoom = min(self.filling_zoom(extent, glyphs), _CLOSEST_SKEWED_FIT if glyphs.skew else _CLOSEST_FIT)
        y = extent.top + Fraction(extent.height, 2)
        x = extent.left + extent.width / 2 - Fraction(glyphs.skew) * y
        return replace(self, x=round(x * UNIT), y=round(y * UNIT), zoom=max(zoom, MIN_ZOOM))

    def following(self, extent: Extent, glyphs: Glyphs, closer: float = 0) -> "Camera":
        """Return the camera moved as little as keeps the extent in view, so that an oscillator doesn't shake it.

        It may stay `closer` than that by so many doublings, where the user has zoomed in.
        """
        fitted, skew = self.fitted(extent, glyphs), Fraction(glyphs.skew)
        zoom = max(min(self.zoom, self.filling_zoom(extent, glyphs) + closer), MIN_ZOOM)
        across, down = replace(self, zoom=zoom).reach(glyphs)
        # The pattern may stray from the centre by half of the room that it has.
        across = max(across - extent.width / 2, Fraction(0)) * UNIT / 2
        down = max(down - Fraction(extent.height, 2), Fraction(0)) * UNIT / 2
        dx, dy = Fraction(self.x - fitted.x), Fraction(self.y - fitted.y)
        kept_y = min(max(dy, -down), down)
        kept_x = min(max(dx + skew * dy, -across), across) - skew * kept_y
        return replace(self, x=fitted.x + round(kept_x), y=fitted.y + round(kept_y), zoom=zoom)

    def reach(self, glyphs: Glyphs) -> tuple[Fraction, Fraction]:
        """Return the columns from the centre to the side of the view, and the rows to its top."""
        cells_to_a_pixel = Fraction(2 ** -(self.zoom + self.shrink)) * (1 << self.shrink)
        return cells_to_a_pixel * self.width / 2, cells_to_a_pixel * self.height / 2 / Fraction(glyphs.rise)
