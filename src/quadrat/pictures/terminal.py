"""Small patterns as text."""

from collections.abc import Iterator, Sequence

import numpy as np

from quadrat.counts import abbreviated
from quadrat.formats import rle
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern
from quadrat.hashlife.viewport import shrinkage
from quadrat.pictures.sampling import Pixels, Sampler, colours_of
from quadrat.rules.rule import Colour


def text_of(pattern: Pattern, box: Box, columns: int, lines: int, coloured: bool) -> tuple[str, int]:
    """Return the box, shrunk to fit if need be, and the number of cells across each mark."""
    wide = 3 if pattern.rule.states > 25 and not coloured else 1
    shrink = shrinkage(box, columns // wide - 2, 2 * lines - 4 if coloured else lines)
    drawn = list(draw(Sampler().sample(pattern, box, shrink).pixels, pattern.rule.palette, columns, lines, coloured))
    if shrink:
        drawn.append(f"(each mark is {abbreviated(1 << shrink)} cells across)")
    return "\n".join(drawn), 1 << shrink


def following(view: Box | None, box: Box | None) -> Box:
    """Return the next view. It stays still until the pattern's box leaves it, and is then centred again."""
    x, y, width, height = box or view or (0, 0, 1, 1)
    if view and 0 <= x - view[0] <= view[2] - width and 0 <= y - view[1] <= view[3] - height:
        return view
    across, down = 3 + width // 16, 3 + height // 16
    return x - across, y - down, width + 2 * across, height + 2 * down


def draw(pixels: Pixels, palette: Sequence[Colour], columns: int, lines: int, coloured: bool) -> Iterator[str]:
    """Yield lines of text. Cells are two characters wide if there is room, and else half of one high.

    Without colour they are plaintext, or RLE's letters for many states.
    """
    height, width = pixels.shape
    if coloured and 2 * (width + 2) <= columns and height + 2 <= min(lines, 30):
        for row in colours_of(np.pad(pixels, 1), palette).tolist():
            yield "".join(f"{_paint(colour, 48)}  " for colour in row) + _RESET
    elif coloured:
        rows = colours_of(np.pad(pixels, ((1, 1 + height % 2), (1, 1))), palette).tolist()
        for upper, lower in zip(rows[::2], rows[1::2], strict=True):
            pairs = zip(upper, lower, strict=True)
            yield "".join(f"{_paint(a, 38)}{_paint(b, 48)}\u2580" for a, b in pairs) + _RESET
    else:
        states = pixels & 255
        symbols = [".", "O"] if len(palette) == 2 else [rle.symbol(state) for state in range(len(palette))]
        size = max(len(symbols[state]) for state in np.unique(states).tolist())
        for row in states.tolist():
            yield (" " * (size - 1)).join(symbols[state].rjust(size) for state in row)


_RESET = "\x1b[0m"


def _paint(colour: Colour, layer: int) -> str:
    """Return the code that sets a colour: of the ink if `layer` is 38, and of the paper if it is 48."""
    return "\x1b[{};2;{};{};{}m".format(layer, *colour)
