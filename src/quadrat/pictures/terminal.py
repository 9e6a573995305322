"""Small patterns as text."""

from collections.abc import Iterator, Sequence

import numpy as np

from quadrat.formats import rle
from quadrat.hashlife.leaves import States
from quadrat.rules.rule import Colour


def draw(states: States, palette: Sequence[Colour], columns: int, lines: int, coloured: bool) -> Iterator[str]:
    """Cells are two characters wide if there is room, and else half of one high.

    Without colour they are plaintext, or RLE's letters for many states."""
    height, width = states.shape
    if coloured and 2 * (width + 2) <= columns and height + 2 <= min(lines, 30):
        for row in np.pad(states, 1).tolist():
            yield "".join(f"{_paint(palette[state], 48)}  " for state in row) + _RESET
    elif coloured:
        rows = np.pad(states, ((1, 1 + height % 2), (1, 1))).tolist()
        for upper, lower in zip(rows[::2], rows[1::2], strict=True):
            pairs = zip(upper, lower, strict=True)
            yield "".join(f"{_paint(palette[a], 38)}{_paint(palette[b], 48)}\u2580" for a, b in pairs) + _RESET
    else:
        symbols = [".", "O"] if len(palette) == 2 else [rle.symbol(state) for state in range(len(palette))]
        size = max(len(symbols[state]) for state in np.unique(states).tolist())
        for row in states.tolist():
            yield (" " * (size - 1)).join(symbols[state].rjust(size) for state in row)


_RESET = "\x1b[0m"


def _paint(colour: Colour, layer: int) -> str:
    """38 is the ink and 48 the paper."""
    return "\x1b[{};2;{};{};{}m".format(layer, *colour)
