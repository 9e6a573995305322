"""The fastest stepper for small patterns, on a field about 4,000 cells across.

The field is cut into strips 24 cells wide, and a strip's rows are consecutive words. So a window can be stepped
wherever it is needed, and be as tall as is needed. Far less is stepped than a `patch`'s fixed tiles cover.

A step is four generations, from one buffer to the other. Where nothing has changed the two are equal, and nothing need
be done. What must be stepped is kept as a bit for each band of four rows, in a 64-bit word for each segment of a strip.
A band's number is its strip << 11 | its segment in the strip << 6 | its bit.

In a colour variant, each segment has a colour, and a bit for each band that may be `mixed`: one that may have another
colour within reach, or in its other buffer. A window that has no such band is stepped in the plain rule, on one plane.
"""

from quadrat.hashlife.native.structs import PATCH_REACH, PATCH_SIDE
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, call_kernel, leading_zeros, long_at, trailing_zeros
from quadrat.search.field.native.structs import (
    COLUMN,
    NOTE_BITS,
    SEGMENT_ROWS,
    SEGMENTS,
    STRIP_COUNT,
    WINDOW_HEIGHTS,
    Strips,
)

SIDE, REACH = PATCH_SIDE, PATCH_REACH
# A soup at (0, 0) is in the middle of a segment. It lies across two strips, since from the middle of one it would
# at once spread to three.
LEFT, TOP = STRIP_COUNT // 2 * SIDE - 8, SEGMENTS * SEGMENT_ROWS // 2 - 8
# What to add to the number of a segment to go one strip east.
_EAST = 32
# The bands of the shortest window, and the further ones that each size has.
_LEAST_BANDS, _MORE_BANDS = WINDOW_HEIGHTS[0] // REACH, (WINDOW_HEIGHTS[1] - WINDOW_HEIGHTS[0]) // REACH
NOTE_PART = (1 << NOTE_BITS) - 1
_CELL_BITS = (1 << SIDE) - 1 << REACH
FAR = 1 << 20


@inlined
def word_of(strips: Strips, band: int) -> int:
    """Return where a band's first row is in a buffer."""
    return int((band >> 11) * strips.width + (band & 2047) * REACH)


@inlined
def present_of(strips: Strips) -> Pointer:
    return at(strips.cells, strips.present)


@inlined
def other_of(strips: Strips) -> Pointer:
    return at(strips.cells, strips.planes * COLUMN - strips.present)


@inlined
def alive_in(rows: Pointer, row: int, planes: int) -> int:
    """Join a row's planes. The first are written out, since LLVM readies any loop for hundreds, and not for few."""
    alive = rows[row]
    if planes > 1:
        alive |= rows[COLUMN + row]
    if planes > 2:
        alive |= rows[2 * COLUMN + row]
    for plane in range(3, planes):
        alive |= rows[plane * COLUMN + row]
    return int(alive)


@inlined
def _state(rows: Pointer, row: int, bit: int, planes: int) -> int:
    """Return the state of a live cell."""
    if planes == 1:
        return 1
    state = rows[row] >> bit & 1 | (rows[COLUMN + row] >> bit & 1) << 1
    if planes > 2:
        state |= (rows[2 * COLUMN + row] >> bit & 1) << 2
    for plane in range(3, planes):
        state |= (rows[plane * COLUMN + row] >> bit & 1) << plane
    return int(state)


@inlined
def list_row(rows: Pointer, planes: int, bits: int, strip: int, row: int, out: Pointer, count: int) -> int:
    """Add to a list the cells that these bits of a strip's row stand for. Return the list's new length."""
    while bits:
        bit = trailing_zeros(bits)
        out[3 * count], out[3 * count + 1] = strip * SIDE + bit - REACH - LEFT, row - TOP
        out[3 * count + 2] = _state(rows, row, bit, planes)
        count, bits = count + 1, bits & (bits - 1)
    return count


@inlined
def _want(wanted: Pointer, queue: Pointer, queued: int, segment: int, bands: int) -> int:
    """Want some bands, and return the queue's new length. A branch here would be mispredicted half the time."""
    before = wanted[segment]
    wanted[segment], queue[queued] = before | bands, segment
    return queued + int((before == 0) & (bands != 0))


@native
def _use(strips: Strips, segment: int) -> bool:
    """Take a segment into use, unless it is on the field's edge."""
    if not (0 < segment // _EAST < STRIP_COUNT - 1 and 0 < segment % _EAST < SEGMENTS - 1):
        strips.overflowed = 1
        return False
    strips.used[strips.used_count] = segment
    strips.used_count += 1
    return True


@inlined
def span_of(strips: Strips, number: int) -> tuple[int, int, int]:
    """Return the strip of a segment in use, and the range of its rows outside which nothing has been alive."""
    segment = strips.used[number]
    bands = strips.touched[segment]
    top = segment % _EAST * SEGMENT_ROWS
    return segment // _EAST, top + REACH * trailing_zeros(bands), top + REACH * (64 - leading_zeros(bands))


@native
def _wake_around(strips: Strips, cells: Pointer, count: int) -> bool:
    """Want all that is in reach of some cells' box. Return False if that is too near the edge."""
    left, top, right, bottom = FAR, FAR, -FAR, -FAR
    for i in range(count):
        x, y = cells[3 * i] + LEFT, cells[3 * i + 1] + TOP
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    if min(left, top) < SEGMENT_ROWS or right >= SIDE * (STRIP_COUNT - 2) or bottom >= SEGMENT_ROWS * (SEGMENTS - 1):
        strips.overflowed = 1
        return False
    for strip in range((left - REACH) // SIDE, (right + REACH) // SIDE + 1):
        for band in range(top // REACH - 1, bottom // REACH + 2):
            segment, bit = strip * _EAST + (band >> 6), 1 << (band & 63)
            if not (strips.touched[segment] or _use(strips, segment)):
                return False
            strips.touched[segment] |= bit
            strips.mixed[segment] |= bit
            strips.queued = _want(strips.wanted, strips.queue, strips.queued, segment, bit)
    return True


@inlined
def _set(word: Pointer, bit: int, adding: bool) -> None:
    word[0] = word[0] | bit if adding else word[0] & ~bit


@native
def draw(strips: Strips, cells: Pointer, count: int, adding: bool) -> None:
    """Add cells or else remove them. A place that is added twice gets the bits of both states."""
    if not (count and _wake_around(strips, cells, count)):
        return
    rows, width, planes = at(present_of(strips), TOP), strips.width, strips.planes
    for i in range(count):
        x, state = cells[3 * i] + LEFT, cells[3 * i + 2]
        word, place = at(rows, x // SIDE * width + cells[3 * i + 1]), x % SIDE + REACH
        # As in `alive_in`, the first planes are written out.
        _set(word, (state & 1) << place, adding)
        if planes > 1:
            _set(at(word, COLUMN), (state >> 1 & 1) << place, adding)
        if planes > 2:
            _set(at(word, 2 * COLUMN), (state >> 2 & 1) << place, adding)
        for plane in range(3, planes):
            _set(at(word, plane * COLUMN), (state >> plane & 1) << place, adding)


@native
def put(strips: Strips, cells: Pointer, count: int) -> None:
    """Start afresh with these cells."""
    for number in range(strips.used_count):
        strip, top, bottom = span_of(strips, number)
        for column in range(2 * strips.planes + 1):
            rows = at(strips.cells, strip * strips.width + column * COLUMN + top)
            for row in range(bottom - top):
                rows[row] = 0
        strips.touched[strips.used[number]], strips.mixed[strips.used[number]] = 0, 0
    for i in range(strips.queued):
        strips.wanted[strips.queue[i]] = 0
    strips.used_count, strips.queued, strips.window_count, strips.work, strips.overflowed = 0, 0, 0, 0, 0
    draw(strips, cells, count, True)


@inlined
def _place_windows(strips: Strips) -> int:
    """Cover the wanted bands, and return the number of windows."""
    wanted, touched, queue, windows, sizes = strips.wanted, strips.touched, strips.queue, strips.windows, strips.sizes
    count, work, tallest = 0, strips.work, strips.tallest
    for i in range(strips.queued):
        segment = queue[i]
        bands, wanted[segment] = wanted[segment], 0
        if touched[segment] or _use(strips, segment):
            touched[segment] |= bands
            while bands:
                first = trailing_zeros(bands)
                # A window is the least that holds all the wanted bands which the tallest would hold.
                beyond = (bands >> first & tallest) >> _LEAST_BANDS
                size = (beyond != 0) + (beyond >> _MORE_BANDS != 0)
                windows[count], sizes[count] = segment << 6 | first, size
                count, work, bands = count + 1, work + 1 + size, bands & ~(tallest << first)
    strips.work = work
    return count


@inlined
def _step_windows(strips: Strips, count: int) -> None:
    source, target, kernels, table = present_of(strips), other_of(strips), strips.kernels, strips.table
    windows, sizes, notes = strips.windows, strips.sizes, strips.notes
    for i in range(count):
        word = word_of(strips, windows[i])
        rows, note = at(source, word), at(notes, i)
        call_kernel(kernels[sizes[i]], rows, rows, note, note, at(target, word), REACH, 0, table)


@inlined
def _step_coloured_windows(strips: Strips, count: int) -> None:
    """Step the windows of a colour variant, and learn from those that may be mixed whether they still are."""
    source, target, colours, mixed, seen = (
        present_of(strips),
        other_of(strips),
        strips.colours,
        strips.mixed,
        strips.seen,
    )
    for i in range(count):
        band, size, note = strips.windows[i], strips.sizes[i], at(strips.notes, i)
        word, segment, height = word_of(strips, band), band >> 6, _LEAST_BANDS + size * _MORE_BANDS
        bands, is_inside, colour = (1 << height) - 1 << (band & 63), (band & 63) + height <= 64, colours[segment]
        if is_inside and not mixed[segment] & bands:
            low, high = word + trailing_zeros(colour) * COLUMN, word + (63 - leading_zeros(colour)) * COLUMN
            code, seen[i] = strips.one_colour_kernels[size], colour
            call_kernel(code, at(source, low), at(target, high), note, note, at(target, low), REACH, 0, 0)
            continue
        rows = at(source, word)
        call_kernel(strips.kernels[size], rows, rows, note, at(seen, i), at(target, word), REACH, 0, 0)
        # The kernel for one colour writes at most two planes, and MIXED has all the bits.
        if is_inside and bit_count(seen[i]) <= 2:
            if seen[i] and seen[i] != colour:
                colours[segment], mixed[segment] = seen[i], strips.touched[segment]
            mixed[segment] &= ~bands


@inlined
def _want_across(wanted: Pointer, queue: Pointer, queued: int, segment: int, note: int, up: int, down: int) -> int:
    """Want the bands of a note's three parts, shifted, in a segment and in those to its west and east."""
    queued = _want(wanted, queue, queued, segment - _EAST, (note >> NOTE_BITS & NOTE_PART) << up >> down)
    queued = _want(wanted, queue, queued, segment, (note & NOTE_PART) << up >> down)
    return _want(wanted, queue, queued, segment + _EAST, note >> 2 * NOTE_BITS << up >> down)


@inlined
def _mix_across(mixed: Pointer, colours: Pointer, seen: int, segment: int, note: int, up: int, down: int) -> None:
    """Mark the same bands as mixed, in the segments whose colour is not the one that the note's window saw."""
    west, east = segment - _EAST, segment + _EAST
    mixed[west] |= (note >> NOTE_BITS & NOTE_PART) << up >> down & -int(colours[west] != seen)
    mixed[segment] |= (note & NOTE_PART) << up >> down & -int(colours[segment] != seen)
    mixed[east] |= note >> 2 * NOTE_BITS << up >> down & -int(colours[east] != seen)


@inlined
def _wake(strips: Strips, count: int, is_coloured: bool) -> int:
    """Want all that is in reach of the windows' changes, and return the queue's length."""
    wanted, queue, windows, notes, queued = strips.wanted, strips.queue, strips.windows, strips.notes, 0
    mixed, colours, seen = strips.mixed, strips.colours, strips.seen
    for i in range(count):
        # A change wakes the bands above and below it too, so each part begins one band before the window.
        note, segment, shift = notes[i] | notes[i] << 1 | notes[i] << 2, windows[i] - 1 >> 6, windows[i] - 1 & 63
        queued = _want_across(wanted, queue, queued, segment, note, shift, 0)
        if is_coloured:
            _mix_across(mixed, colours, seen[i], segment, note, shift, 0)
        if shift + NOTE_BITS > 64:
            queued = _want_across(wanted, queue, queued, segment + 1, note, 0, 64 - shift)
            if is_coloured:
                _mix_across(mixed, colours, seen[i], segment + 1, note, 0, 64 - shift)
    return queued


@native
def step(strips: Strips) -> None:
    """Advance by four generations. The cells are wrong from when `overflowed` is set."""
    count = _place_windows(strips)
    if strips.is_coloured:
        _step_coloured_windows(strips, count)
        strips.queued = _wake(strips, count, True)
    else:
        _step_windows(strips, count)
        strips.queued = _wake(strips, count, False)
    strips.present, strips.window_count = strips.planes * COLUMN - strips.present, count


@inlined
def _count(rows: Pointer, pairs: int, planes: int, mask: int) -> int:
    """Count the live cells under a mask in so many pairs of rows."""
    count, masks = 0, mask << 32 | mask
    for pair in range(pairs):
        alive = long_at(rows, 2 * pair)
        for plane in range(1, planes):
            alive |= long_at(rows, plane * COLUMN + 2 * pair)
        count += bit_count(alive & masks)
    return count


@native
def _count_rows(rows: Pointer, count: int, planes: int, mask: int) -> int:
    total = bit_count(alive_in(rows, count - 1, planes) & mask) if count & 1 else 0
    # With a constant number of planes the loop becomes vector code.
    if planes == 1:
        return int(total + _count(rows, count >> 1, 1, mask))
    if planes == 2:
        return int(total + _count(rows, count >> 1, 2, mask))
    if planes == 3:
        return int(total + _count(rows, count >> 1, 3, mask))
    return int(total + _count(rows, count >> 1, planes, mask))


@native
def population(strips: Strips) -> int:
    total = 0
    for number in range(strips.used_count):
        strip, top, bottom = span_of(strips, number)
        total += _count_rows(
            at(present_of(strips), strip * strips.width + top), bottom - top, strips.planes, _CELL_BITS
        )
    return total


@native
def take(strips: Strips, out: Pointer) -> int:
    """List all the live cells, in no order, and return their number. There must be room for them."""
    count = 0
    for number in range(strips.used_count):
        strip, top, bottom = span_of(strips, number)
        rows = at(present_of(strips), strip * strips.width)
        for row in range(top, bottom):
            count = list_row(rows, strips.planes, alive_in(rows, row, strips.planes), strip, row, out, count)
    return count
