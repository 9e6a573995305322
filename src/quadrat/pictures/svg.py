"""Cells as SVG. This needs no engine, so thumbnails come straight from stored RLE."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from quadrat.pictures.glyphs import Glyphs, Point, css

Cell = Sequence[int]
"""x, y and state."""
View = tuple[float, float, float, float]
"""Left, top, width and height, as drawn."""

_THUMBNAIL_CELLS = 4000


def stored_cells(rle: str) -> Iterator[tuple[int, int, int]]:
    """Yield the cells of RLE as the catalog writes it."""
    x = y = 0
    for digits, prefix, letter in re.findall(r"([0-9]*)([p-y]?)([A-Xbo.$])", rle.rpartition("\n")[2]):
        count = int(digits or 1)
        if letter not in "b.$":
            state = 1 if letter == "o" else ord(letter) - 64 + 24 * (ord(prefix or "o") - ord("o"))
            yield from ((x + step, y, state) for step in range(count))
        x, y = (0, y + count) if letter == "$" else (x + count, y)


def view_of(cells: Sequence[Cell], glyphs: Glyphs, margin: float = 1, least: float = 0) -> View:
    xs, ys = zip(*(glyphs.at(cell[0], cell[1]) for cell in cells or [(0, 0)]), strict=True)
    left, right, top, bottom = min(xs) + glyphs.skew, max(xs) + 1, min(ys), max(ys) + glyphs.rise
    width, height = (max(side + 2 * margin, least) for side in (right - left, bottom - top))
    return (left + right - width) / 2, (top + bottom - height) / 2, width, height


def draw(cells: Sequence[Cell], glyphs: Glyphs, view: View, scale: float | None = None) -> str:
    """Return SVG that holds only numbers and colours, so is safe in a page. With no scale it fills its holder."""
    left, top, width, height = view
    paths = defaultdict(list)
    for x, y, state in cells:
        across, down = glyphs.at(x, y)
        for colour, points in glyphs.states[state]:
            first_x, first_y = round(across - left + points[0][0], 2), round(down - top + points[0][1], 2)
            paths[colour].append(f"M{first_x:.10g} {first_y:.10g}{_outline(points)}")
    size = f' width="{width * scale:.0f}" height="{height * scale:.0f}"' if scale else ""
    # What is darkest is a ground for the rest.
    body = "".join(f'<path fill="{css(colour)}" d="{"".join(paths[colour])}"/>' for colour in sorted(paths, key=sum))
    ground = f'<rect width="100%" height="100%" fill="{css(glyphs.background)}"/>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.10g} {height:.10g}"{size}>{ground}{body}</svg>'
    )


@lru_cache(maxsize=1024)
def _outline(points: tuple[Point, ...]) -> str:
    """Return a polygon's path from its first corner on. It is relative, so it is short and the same for every cell."""
    moves = []
    for (x, y), (next_x, next_y) in pairwise(points):
        dx, dy = round(next_x - x, 3), round(next_y - y, 3)
        if dx and dy:
            moves.append(f"l{dx:g} {dy:g}")
        else:
            moves.append(f"h{dx:g}" if dx else f"v{dy:g}")
    # No side is 10 cells long, so this drops only leading zeros.
    return "".join(moves).replace("0.", ".") + "z"


def thumbnail(rle: str, glyphs: Glyphs, pixels: int | None = None) -> str:
    return thumbnail_of(list(stored_cells(rle)), glyphs, pixels)


def thumbnail_of(cells: Sequence[Cell], glyphs: Glyphs, pixels: int | None = None) -> str:
    """Return a square picture. In that of a large pattern, each cell drawn stands for a block of them."""
    left, top = (min((cell[axis] for cell in cells), default=0) for axis in (0, 1))
    cells = [(x - left, y - top, state) for x, y, state in cells if state < len(glyphs.states)]
    side = max((max(x, y) for x, y, _ in cells), default=0) + 1
    if side > 128 or len(cells) > _THUMBNAIL_CELLS:
        block = -(-side // 64)
        cells = [(*place, state) for place, state in {(x // block, y // block): state for x, y, state in cells}.items()]
    margin, least = (0.3, 3) if glyphs.skew else (1, 7)
    view = view_of(cells, glyphs, margin, max(*view_of(cells, glyphs, margin)[2:], least))
    return draw(cells, glyphs, view, pixels and pixels / view[2])
