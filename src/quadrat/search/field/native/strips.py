"""The fastest stepper for small patterns, on a field about 4,000 cells across.

The field is cut into strips 24 cells wide, and a strip's rows are consecutive words. So a window of 24 rows can be
stepped wherever it is needed, and fewer windows cover what is changing than a `patch`'s fixed tiles do.

A step is four generations, from one buffer to the other. Where nothing has changed the two are equal, and nothing need
be done. What must be stepped is kept as a bit for each band of four rows, in a 64-bit word for each segment of a strip.
A band's number is its strip << 11 | its segment in the strip << 6 | its bit.
"""

from quadrat.hashlife.native.structs import PATCH_REACH, PATCH_SIDE
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, call_kernel, leading_zeros, long_at, matching, trailing_zeros
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE
from quadrat.search.field.native.structs import COLUMN, SEGMENT_ROWS, SEGMENTS, STRIP_COUNT, Groups, Strips

SIDE, REACH = PATCH_SIDE, PATCH_REACH
# Cell (0, 0) is a little way into the middle strip, and a soup there is in the middle of a segment.
_LEFT, _TOP = STRIP_COUNT // 2 * SIDE + REACH, SEGMENTS * SEGMENT_ROWS // 2 - 8
# What to add to the number of a segment to go one strip east.
_EAST = 32
_WINDOW_BANDS = (1 << SIDE // REACH) - 1
_CELL_BITS = (1 << SIDE) - 1 << REACH
_FAR = 1 << 20
# Every column begins on a cache line, whose rows can be tested at once.
_LINE = WORDS_IN_A_CACHE_LINE


@inlined
def _word(strips: Strips, band: int) -> int:
    """Return where a band's first row is in a buffer."""
    return int((band >> 11) * strips.width + (band & 2047) * REACH)


@inlined
def _present(strips: Strips) -> Pointer:
    return at(strips.cells, strips.present)


@inlined
def _other(strips: Strips) -> Pointer:
    return at(strips.cells, strips.planes * COLUMN - strips.present)


@inlined
def _alive(rows: Pointer, row: int, planes: int) -> int:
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
def _list_row(rows: Pointer, planes: int, bits: int, strip: int, row: int, out: Pointer, count: int) -> int:
    """Add to a list the cells that these bits of a strip's row stand for. Return the list's new length."""
    while bits:
        bit = trailing_zeros(bits)
        out[3 * count], out[3 * count + 1] = strip * SIDE + bit - REACH - _LEFT, row - _TOP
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
def _span(strips: Strips, number: int) -> tuple[int, int, int]:
    """Return the strip of a segment in use, and the range of its rows outside which nothing has been alive."""
    segment = strips.used[number]
    bands = strips.touched[segment]
    top = segment % _EAST * SEGMENT_ROWS
    return segment // _EAST, top + REACH * trailing_zeros(bands), top + REACH * (64 - leading_zeros(bands))


@native
def _wake_around(strips: Strips, cells: Pointer, count: int) -> bool:
    """Want all that is in reach of some cells' box. Return False if that is too near the edge."""
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for i in range(count):
        x, y = cells[3 * i] + _LEFT, cells[3 * i + 1] + _TOP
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
            strips.queued = _want(strips.wanted, strips.queue, strips.queued, segment, bit)
    return True


@native
def draw(strips: Strips, cells: Pointer, count: int, adding: bool) -> None:
    """Add cells or else remove them. A place that is added twice gets the bits of both states."""
    if not (count and _wake_around(strips, cells, count)):
        return
    present, width = _present(strips), strips.width
    for i in range(count):
        x, y, state = cells[3 * i] + _LEFT, cells[3 * i + 1] + _TOP, cells[3 * i + 2]
        bit = 1 << x % SIDE + REACH
        while state:
            word = at(present, x // SIDE * width + trailing_zeros(state) * COLUMN + y)
            word[0], state = word[0] | bit if adding else word[0] & ~bit, state & (state - 1)


@native
def put(strips: Strips, cells: Pointer, count: int) -> None:
    """Start afresh with these cells."""
    for number in range(strips.used_count):
        strip, top, bottom = _span(strips, number)
        for column in range(2 * strips.planes + 1):
            rows = at(strips.cells, strip * strips.width + column * COLUMN + top)
            for row in range(bottom - top):
                rows[row] = 0
        strips.touched[strips.used[number]] = 0
    for i in range(strips.queued):
        strips.wanted[strips.queue[i]] = 0
    strips.used_count, strips.queued, strips.window_count, strips.work, strips.overflowed = 0, 0, 0, 0, 0
    draw(strips, cells, count, True)


@inlined
def _place_windows(strips: Strips) -> int:
    """Cover the wanted bands, and return the number of windows."""
    wanted, touched, queue, windows, count = strips.wanted, strips.touched, strips.queue, strips.windows, 0
    for i in range(strips.queued):
        segment = queue[i]
        bands, wanted[segment] = wanted[segment], 0
        if touched[segment] or _use(strips, segment):
            touched[segment] |= bands
            while bands:
                first = trailing_zeros(bands)
                windows[count] = segment << 6 | first
                count, bands = count + 1, bands & ~(_WINDOW_BANDS << first)
    return count


@inlined
def _want_across(wanted: Pointer, queue: Pointer, queued: int, segment: int, note: int, up: int, down: int) -> int:
    """Want the bands of a note's three bytes, shifted, in a segment and in those to its west and east."""
    queued = _want(wanted, queue, queued, segment - _EAST, (note >> 8 & 255) << up >> down)
    queued = _want(wanted, queue, queued, segment, (note & 255) << up >> down)
    return _want(wanted, queue, queued, segment + _EAST, note >> 16 << up >> down)


@native
def step(strips: Strips) -> None:
    """Advance by four generations. The cells are wrong from when `overflowed` is set."""
    count, queued, source, target = _place_windows(strips), 0, _present(strips), _other(strips)
    wanted, queue, windows, notes = strips.wanted, strips.queue, strips.windows, strips.notes
    code, data = strips.kernel.code, strips.kernel.data
    for i in range(count):
        word = _word(strips, windows[i])
        rows, note = at(source, word), at(notes, i)
        call_kernel(code, rows, rows, note, note, at(target, word), REACH, 0, data)
    for i in range(count):
        # A change wakes the bands above and below it too, so the eight bits begin one band before the window.
        note, segment, shift = notes[i] | notes[i] << 1 | notes[i] << 2, windows[i] - 1 >> 6, windows[i] - 1 & 63
        queued = _want_across(wanted, queue, queued, segment, note, shift, 0)
        if shift > 56:
            queued = _want_across(wanted, queue, queued, segment + 1, note, 0, 64 - shift)
    strips.present = strips.planes * COLUMN - strips.present
    strips.queued, strips.window_count, strips.work = queued, count, strips.work + count


@native
def changes(strips: Strips, window: int) -> int:
    """Count the cells that changed in one of the last step's windows, in the plane where most did."""
    first, most = _word(strips, strips.windows[window]), 0
    for word in range(first, first + strips.planes * COLUMN, COLUMN):
        now, before, count = at(_present(strips), word), at(_other(strips), word), 0
        for pair in range(SIDE // 2):
            count += bit_count(long_at(now, 2 * pair) ^ long_at(before, 2 * pair))
        most = max(most, count)
    return most


@native
def first_change(strips: Strips, window: int) -> tuple[int, int]:
    """Return the x and y of a cell that changed in one of the last step's windows, if one did."""
    band = strips.windows[window]
    now, before = at(_present(strips), _word(strips, band)), at(_other(strips), _word(strips, band))
    for row in range(SIDE):
        changed = _alive(now, row, strips.planes) ^ _alive(before, row, strips.planes)
        if changed:
            return (band >> 11) * SIDE + trailing_zeros(changed) - REACH - _LEFT, (band & 2047) * REACH + row - _TOP
    return 0, 0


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
    total = bit_count(_alive(rows, count - 1, planes) & mask) if count & 1 else 0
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
        strip, top, bottom = _span(strips, number)
        total += _count_rows(at(_present(strips), strip * strips.width + top), bottom - top, strips.planes, _CELL_BITS)
    return total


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
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for number in range(strips.used_count):
        strip, first, stop = _span(strips, number)
        left, top, right, bottom = min(left, strip), min(top, first), max(right, strip), max(bottom, stop)
    strips.left, strips.right = left * SIDE - _LEFT, (right + 1) * SIDE - 1 - _LEFT
    strips.top, strips.bottom = top - _TOP, bottom - 1 - _TOP


@inlined
def _mask(strip: int, left: int, right: int) -> int:
    """Return the bits of a strip's words from one x to another."""
    first, last = max(left + _LEFT - strip * SIDE, 0), min(right + _LEFT - strip * SIDE, SIDE - 1)
    return (2 << last) - (1 << first) << REACH


@inlined
def _live_rows(rows: Pointer, planes: int, mask: int, line: int, first: int, stop: int) -> int:
    """Return a bit for each row of a cache line that is in a range, and has a live cell under a mask."""
    empty = matching(at(rows, line), mask, 0)
    for plane in range(1, planes):
        empty &= matching(at(rows, plane * COLUMN + line), mask, 0)
    return int(~empty & (1 << min(stop - line, _LINE)) - (1 << max(first - line, 0)))


@native
def rows_in(strips: Strips, left: int, top: int, right: int, bottom: int) -> int:
    """Count the rows of each strip that have a live cell in a box, edges included."""
    total, first, stop = 0, max(top + _TOP, 0), min(bottom + _TOP + 1, SEGMENTS * SEGMENT_ROWS)
    for strip in range(max((left + _LEFT) // SIDE, 0), min((right + _LEFT) // SIDE + 1, STRIP_COUNT)):
        rows, mask = at(_present(strips), strip * strips.width), _mask(strip, left, right)
        for line in range(first & -_LINE, stop, _LINE):
            total += bit_count(_live_rows(rows, strips.planes, mask, line, first, stop))
    return total


@native
def take_in(strips: Strips, left: int, top: int, right: int, bottom: int, out: Pointer, room: int) -> int:
    """List the live cells in a box, and return their number; or 0 if there is no room for them."""
    count, first, stop = 0, max(top + _TOP, 0), min(bottom + _TOP + 1, SEGMENTS * SEGMENT_ROWS)
    for strip in range(max((left + _LEFT) // SIDE, 0), min((right + _LEFT) // SIDE + 1, STRIP_COUNT)):
        rows, mask = at(_present(strips), strip * strips.width), _mask(strip, left, right)
        for line in range(first & -_LINE, stop, _LINE):
            live = _live_rows(rows, strips.planes, mask, line, first, stop)
            while live:
                row, live = line + trailing_zeros(live), live & (live - 1)
                bits = _alive(rows, row, strips.planes) & mask
                if count + bit_count(bits) > room:
                    return 0
                count = _list_row(rows, strips.planes, bits, strip, row, out, count)
    return count


@native
def take(strips: Strips, out: Pointer) -> int:
    """List all the live cells, in no order, and return their number. There must be room for them."""
    count = 0
    for number in range(strips.used_count):
        strip, top, bottom = _span(strips, number)
        rows = at(_present(strips), strip * strips.width)
        for row in range(top, bottom):
            count = _list_row(rows, strips.planes, _alive(rows, row, strips.planes), strip, row, out, count)
    return count


@inlined
def _trace(strips: Strips) -> Pointer:
    return at(strips.cells, 2 * strips.planes * COLUMN)


@inlined
def _add_to_trace(strips: Strips, buffer: Pointer, word: int) -> None:
    trace = at(_trace(strips), word)
    for plane in range(strips.planes):
        rows = at(buffer, word + plane * COLUMN)
        for row in range(SIDE):
            trace[row] |= rows[row]


@native
def _trace_phase(strips: Strips, generations: int) -> bool:
    """Add a generation from 0 to 3 to the trace. Return False if it is the same as the present one."""
    present, other, note, differs = _present(strips), _other(strips), strips.notes, False
    for number in range(strips.used_count):
        strip, top, bottom = _span(strips, number)
        for word in range(strip * strips.width + top, strip * strips.width + bottom, SIDE):
            if not generations:
                _add_to_trace(strips, present, word)
                continue
            rows, kernel = at(present, word), strips.kernel
            call_kernel(kernel.code, rows, rows, note, note, at(other, word), generations, 0, kernel.data)
            _add_to_trace(strips, other, word)
            differs |= note[0] != 0
    return differs


@inlined
def _push(trace: Pointer, place: int, near: int, stack: Pointer, depth: int) -> int:
    """Move what the trace has under some bits, in five rows about one, to the stack. A place is strip << 13 | row."""
    for row in range(-2, 3):
        bits = trace[row] & near
        trace[row] ^= bits
        stack[2 * depth], stack[2 * depth + 1] = place + row, bits
        depth += bits != 0
    return depth


@native
def _fill(strips: Strips, place: int, seed: int, groups: Groups, listed: int) -> int:
    """List the cells that steps of up to two through the trace join to one. Return the list's length, or -1 if full."""
    stack, out, width, planes = groups.stack, groups.cells, strips.width, strips.planes
    traces, present, capacity = _trace(strips), _present(strips), groups.capacity
    traces[(place >> 13) * width + (place & 8191)] ^= seed
    stack[0], stack[1], depth = place, seed, 1
    while depth:
        if max(depth, listed) + SIDE > capacity:
            return -1
        depth -= 1
        place, bits = stack[2 * depth], stack[2 * depth + 1]
        strip, row = place >> 13, place & 8191
        rows, trace = at(present, strip * width), at(traces, strip * width + row)
        listed = _list_row(rows, planes, _alive(rows, row, planes) & bits, strip, row, out, listed)
        near = bits | bits << 1 | bits >> 1
        near |= near << 1 | near >> 1
        depth = _push(trace, place, near, stack, depth)
        if near & (1 << REACH) - 1:
            depth = _push(at(trace, -width), place - 8192, near << SIDE, stack, depth)
        if near >> SIDE + REACH:
            depth = _push(at(trace, width), place + 8192, near >> SIDE, stack, depth)
    return listed


@native
def group(strips: Strips, groups: Groups) -> bool:
    """When nothing is queued, group the cells that come within two of each other. Return False if there are too many.

    This spoils the other buffer, so it must be followed by `put`.
    """
    for generations in range(REACH):
        if not _trace_phase(strips, generations) and generations == 2:
            break
    groups.count, listed = 0, 0
    for number in range(strips.used_count):
        strip, top, bottom = _span(strips, number)
        trace = at(_trace(strips), strip * strips.width)
        for row in range(top, bottom):
            while trace[row]:
                listed = _fill(strips, strip << 13 | row, trace[row] & -trace[row], groups, listed)
                if listed < 0:
                    return False
                groups.count += listed > groups.starts[groups.count]
                groups.starts[groups.count] = listed
    return True
