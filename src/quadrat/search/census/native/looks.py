"""Looking at the strips between steps: what has just changed, how far they reach, and what lies in a box."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, long_at, matching, trailing_zeros
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE
from quadrat.search.field.native.strips import (
    FAR,
    LEFT,
    NOTE_PART,
    REACH,
    SIDE,
    TOP,
    alive_in,
    list_row,
    other_of,
    present_of,
    span_of,
    word_of,
)
from quadrat.search.field.native.structs import COLUMN, SEGMENT_ROWS, SEGMENTS, STRIP_COUNT, Strips

# Every column begins on a cache line, whose rows can be tested at once.
_LINE = WORDS_IN_A_CACHE_LINE
# So many rows lie in four cache lines, wherever they begin.
_ROWS_AT_ONCE = 3 * _LINE


@inlined
def _changed_pair(now: Pointer, before: Pointer, row: int, planes: int) -> int:
    """Return the cells that have changed in a row and the next."""
    changed = long_at(now, row) ^ long_at(before, row)
    if planes > 1:
        changed |= long_at(now, COLUMN + row) ^ long_at(before, COLUMN + row)
    if planes > 2:
        changed |= long_at(now, 2 * COLUMN + row) ^ long_at(before, 2 * COLUMN + row)
    plane = 3
    while plane < planes:
        changed |= long_at(now, plane * COLUMN + row) ^ long_at(before, plane * COLUMN + row)
        plane += 1
    return int(changed)


@inlined
def changed_bands(strips: Strips, window: int) -> int:
    """Return a bit for each band that changed in one of the last step's windows, from its first."""
    return int(strips.notes[window] & NOTE_PART)


@inlined
def changes(strips: Strips, band: int, height: int) -> tuple[int, int, int]:
    """Return how many cells changed in the last step in so many bands from one, and an x and y near one of them."""
    now, before = at(present_of(strips), word_of(strips, band)), at(other_of(strips), word_of(strips, band))
    count, columns, rows = 0, 0, REACH * height
    for pair in range(rows // 2):
        changed = _changed_pair(now, before, 2 * pair, strips.planes)
        count, columns = count + bit_count(changed), columns | changed
    x = (band >> 11) * SIDE + trailing_zeros(columns | columns >> 32) - REACH
    return count, x - LEFT, (band & 2047) * REACH + rows // 2 - TOP


@native
def extent(strips: Strips) -> int:
    """Count the bands that have ever been stepped."""
    count = 0
    for number in range(strips.used_count):
        count += bit_count(strips.touched[strips.used[number]])
    return count


@native
def measure(strips: Strips) -> None:
    """Set the box outside which nothing has ever been alive."""
    left, top, right, bottom = FAR, FAR, -FAR, -FAR
    for number in range(strips.used_count):
        strip, first, stop = span_of(strips, number)
        left, top, right, bottom = min(left, strip), min(top, first), max(right, strip), max(bottom, stop)
    strips.left, strips.right = left * SIDE - LEFT, (right + 1) * SIDE - 1 - LEFT
    strips.top, strips.bottom = top - TOP, bottom - 1 - TOP


@inlined
def _mask(strip: int, left: int, right: int) -> int:
    """Return the bits of a strip's words from one x to another."""
    first, last = max(left + LEFT - strip * SIDE, 0), min(right + LEFT - strip * SIDE, SIDE - 1)
    return (2 << last) - (1 << first) << REACH


@inlined
def _live_rows(rows: Pointer, planes: int, mask: int, first: int, count: int) -> int:
    """Return a bit for each of up to _ROWS_AT_ONCE rows of a strip that has a live cell under a mask."""
    empty, plane = -1, 0
    while plane < planes:
        lines, in_plane = at(rows, plane * COLUMN + (first & -_LINE)), 0
        for line in range(_ROWS_AT_ONCE // _LINE + 1):
            in_plane |= matching(at(lines, line * _LINE), mask, 0) << line * _LINE
        empty, plane = empty & in_plane, plane + 1
    return int(~empty >> (first & _LINE - 1) & (1 << min(count, _ROWS_AT_ONCE)) - 1)


@inlined
def _strips_under(left: int, right: int) -> tuple[int, int]:
    """Return the range of the strips that hold some columns."""
    return max(left + LEFT, 0) // SIDE, min(max(right + LEFT + SIDE, 0) // SIDE, STRIP_COUNT)


@inlined
def _rows_under(top: int, bottom: int) -> tuple[int, int]:
    """Return the range of a strip's rows from one y to another."""
    return max(top + TOP, 0), min(bottom + TOP + 1, SEGMENTS * SEGMENT_ROWS)


@native
def rows_in(strips: Strips, left: int, top: int, right: int, bottom: int) -> int:
    """Return a bit for each row that has a live cell in a box, edges included.

    The rows of a box that is taller than _ROWS_AT_ONCE share the bits.
    """
    (west, east), (first, stop), live = _strips_under(left, right), _rows_under(top, bottom), 0
    while first < stop:
        strip = west
        while strip < east:
            rows = at(present_of(strips), strip * strips.width)
            live |= _live_rows(rows, strips.planes, _mask(strip, left, right), first, stop - first)
            strip += 1
        first += _ROWS_AT_ONCE
    return live


@native
def take_in(strips: Strips, left: int, top: int, right: int, bottom: int, out: Pointer, room: int) -> int:
    """List the live cells in a box, and return their number; or 0 if there is no room for them."""
    (west, east), (first, stop), count = _strips_under(left, right), _rows_under(top, bottom), 0
    while first < stop:
        for strip in range(west, east):
            rows, mask = at(present_of(strips), strip * strips.width), _mask(strip, left, right)
            live = _live_rows(rows, strips.planes, mask, first, stop - first)
            while live:
                row, live = first + trailing_zeros(live), live & (live - 1)
                bits = alive_in(rows, row, strips.planes) & mask
                if count + bit_count(bits) > room:
                    return 0
                count = list_row(rows, strips.planes, bits, strip, row, out, count)
        first += _ROWS_AT_ONCE
    return count
