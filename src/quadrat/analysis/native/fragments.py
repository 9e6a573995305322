"""Summing cells up: digests of islands and of whole generations, and the kinds of window that occur."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, mix

# For each island: the four sides of its box, and then a digest for each of its eight orientations.
_LEFT, _RIGHT, _TOP, _BOTTOM, _DIGESTS = range(5)
ISLAND_WORDS = _DIGESTS + 8
# Arbitrary odd constants with half their bits set. Digests are stored, so a change needs a migration.
_A, _B = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
_NOWHERE = 1 << 62
# A window has a hexadecimal digit for each row. These are its three western columns.
_STILL_IN_VIEW = 0x7777


@inlined
def _scrambled(u: int, v: int) -> int:
    return int(mix(mix(u ^ _A, _B) ^ v, _A))


def digest_islands(cells: Pointer, count: int, labels: Pointer, islands: Pointer, digests: Pointer) -> int:
    """Write a digest for each island, and return their number. `labels` gives each cell's island by its first cell."""
    total = 0
    for i in range(count):
        x, y = cells[3 * i], cells[3 * i + 1]
        if labels[i] == i:
            island = at(islands, ISLAND_WORDS * total)
            island[_LEFT], island[_RIGHT], island[_TOP] = x, x, y
            for turn in range(8):
                island[_DIGESTS + turn] = 0
            labels[i] = total
            total += 1
        else:
            labels[i] = labels[labels[i]]
        island = at(islands, ISLAND_WORDS * labels[i])
        island[_LEFT], island[_RIGHT], island[_BOTTOM] = min(island[_LEFT], x), max(island[_RIGHT], x), y
    for i in range(count):
        island, x, y = at(islands, ISLAND_WORDS * labels[i]), cells[3 * i], cells[3 * i + 1]
        # In each orientation, a cell's place is its distances from two neighbouring sides of the box.
        for corner in range(4):
            u, v = abs(x - island[_LEFT + corner % 2]), abs(y - island[_TOP + corner // 2])
            island[_DIGESTS + 2 * corner] ^= _scrambled(u, v)
            island[_DIGESTS + 2 * corner + 1] ^= _scrambled(v, u)
    for number in range(total):
        turns = at(islands, ISLAND_WORDS * number + _DIGESTS)
        digests[number] = turns[0]
        for turn in range(1, 8):
            digests[number] = min(digests[number], turns[turn])
    return total


@native
def _sweep_band(cells: Pointer, nexts: Pointer, ends: Pointer, bits_of: Pointer, marks: Pointer) -> None:
    """Slide a window along four rows, of which row r has the cells from `nexts[r]` up to `ends[r]`."""
    window, x = 0, 0
    while True:
        window, x = window >> 1 & _STILL_IN_VIEW, x + 1
        if window == 0:
            x = _NOWHERE
            for row in range(4):
                if nexts[row] < ends[row]:
                    x = min(x, cells[3 * nexts[row]])
            if x == _NOWHERE:
                return
        for row in range(4):
            if nexts[row] < ends[row] and cells[3 * nexts[row]] == x:
                window |= 8 << 4 * row
                nexts[row] += 1
        marks[bits_of[2 * window]] = 1
        marks[bits_of[2 * window + 1]] = 1


def mark_windows(cells: Pointer, starts: Pointer, count: int, bits_of: Pointer, rows: Pointer, marks: Pointer) -> int:
    """Mark the two bits that `bits_of` gives for each 4 by 4 window that holds a cell. `rows` is eight spare words."""
    nexts, ends = rows, at(rows, 4)
    for phase in range(count):
        first, stop, top = starts[phase], starts[phase + 1], -_NOWHERE
        while first < stop:
            # The band moves down by one row, or as far as it takes to reach a cell.
            top, end = max(top + 1, cells[3 * first + 1] - 3), first
            for row in range(4):
                nexts[row] = end
                while end < stop and cells[3 * end + 1] == top + row:
                    end += 1
                ends[row] = end
            first = ends[0]
            _sweep_band(cells, nexts, ends, bits_of, marks)
    return 0


def summarise(cells: Pointer, count: int, box: Pointer) -> int:
    """Write the x, y, width and height of some cells in any order, and return a digest that no shift changes."""
    left, top, right, bottom = _NOWHERE, _NOWHERE, -_NOWHERE, -_NOWHERE
    for i in range(count):
        left, right = min(left, cells[3 * i]), max(right, cells[3 * i])
        top, bottom = min(top, cells[3 * i + 1]), max(bottom, cells[3 * i + 1])
    box[0], box[1], box[2], box[3] = left, top, right - left + 1, bottom - top + 1
    digest = 0
    for i in range(count):
        digest ^= _scrambled(cells[3 * i] - left << 8 | cells[3 * i + 2], cells[3 * i + 1] - top)
    return digest
