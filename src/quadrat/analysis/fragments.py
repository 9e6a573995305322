"""Telling whether one pattern lies in another, and summing a pattern up so that most need not be tested.

An island is a group of live cells joined by edges or corners. A window is a square of 3 by 3 or 4 by 4 cells. An
island's digest, like a window's bit in a sketch, is the same in all eight orientations, and ignores colour.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.compiled import program
from quadrat.analysis.native.fragments import ISLAND_WORDS
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE

SKETCH_BITS = 1024


def island_digests(phases: Batch) -> list[int]:
    """Return a digest for each island in each phase."""
    # No cell is within a negative radius, so no phase is linked to the next.
    labels, count = arrays.history_labels(phases, 1, -1), len(phases.cells)
    islands, digests = np.empty((count, ISLAND_WORDS), np.int64), np.empty(count, np.int64)
    found: list[int] = digests[
        : program().call("digest_islands", phases.cells, count, labels, islands, digests)
    ].tolist()
    return found


def window_bits(phases: Batch) -> int:
    """Return a set of bits that has one for each kind of window in any phase."""
    rows, marks = np.empty(8, np.int64), np.zeros(SKETCH_BITS, np.uint8)
    program().call("mark_windows", phases.cells, phases.starts, len(phases), _both_bits(), rows, marks)
    return int.from_bytes(np.packbits(marks).tobytes())


def needed_bits(fragment: Cells) -> int:
    """Return the bits that whatever holds a fragment must have: those of the windows inside the fragment's box."""
    alive, marks = arrays.dense(fragment) > 0, np.zeros(SKETCH_BITS, np.uint8)
    for side in (3, 4):
        if min(alive.shape) >= side:
            squares = np.lib.stride_tricks.sliding_window_view(alive, (side, side)).reshape(-1, side * side)
            windows = squares @ (1 << np.arange(side * side))
            marks[_bit_of_window(side)[windows[windows > 0]]] = 1
    return int.from_bytes(np.packbits(marks).tobytes())


@cache
def _bit_of_window(side: int) -> NDArray[np.int64]:
    """Return the bit of each window, whose number has its cells as binary digits in reading order."""
    windows, images = np.arange(1 << side * side), []
    for symmetry in SQUARE:
        moved = [symmetry(place % side, place // side) for place in range(side * side)]
        left, top = min(x for x, _ in moved), min(y for _, y in moved)
        images.append(sum((windows >> bit & 1) << (y - top) * side + x - left for bit, (x, y) in enumerate(moved)))
    # This is Knuth's multiplicative hash.
    bits: NDArray[np.int64] = ((np.array(images).min(axis=0) * 8 + side) * 2654435761 >> 22) % SKETCH_BITS
    return bits


@cache
def _both_bits() -> NDArray[np.int32]:
    """Return for each 4 by 4 window its own bit, and that of the 3 by 3 window in its north-west corner."""
    windows = np.arange(1 << 16)
    corners = windows & 0o7 | windows >> 1 & 0o70 | windows >> 2 & 0o700
    return np.ascontiguousarray(np.column_stack([_bit_of_window(4), _bit_of_window(3)[corners]]), np.int32)


def holds(phases: Batch, images: Sequence[Cells], is_part: bool) -> bool:
    """Return whether some phase has one of the images in it, in the same states.

    The cells that touch a part must be dead, and so must the rest of a fragment's box.
    """
    if not len(cells := phases.cells):
        return False
    reach = max(max(arrays.size(image)) for image in images) + 2
    # The phases are put one below another, so far apart that no image can span two of them.
    drops = np.repeat(np.arange(len(phases)) * (int(np.ptp(cells[:, 1])) + 1 + reach), phases.populations)
    keys, stride = arrays.place_keys(cells[:, 0], cells[:, 1] + drops, reach)

    def states_at(places: Integers) -> Integers:
        nearest = np.minimum(np.searchsorted(keys, places), len(keys) - 1)
        return np.where(keys[nearest] == places, cells[nearest, 2], 0)

    for image in images:
        offsets = (image[:, 1] - image[0, 1]) * stride + image[:, 0] - image[0, 0]
        anchors = keys
        for offset, state in zip(offsets.tolist(), image[:, 2].tolist(), strict=True):
            if not len(anchors := anchors[states_at(anchors + offset) == state]):
                break
        else:
            dead = np.setdiff1d(_surroundings(image, offsets, stride, is_part), offsets)
            if any(not states_at(anchor + dead).any() for anchor in anchors.tolist()):
                return True
    return False


def _surroundings(image: Cells, offsets: Integers, stride: int, is_part: bool) -> Integers:
    if is_part:
        return np.concatenate([offsets + dy * stride + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    (width, height), left = arrays.size(image), arrays.corner(image)[0] - int(image[0, 0])
    return np.array([dy * stride + left + dx for dy in range(height) for dx in range(width)], np.int64)
