"""Cutting the ash on the strips into clusters, by the trace of all its phases."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, call_kernel
from quadrat.search.field.native.strips import (
    REACH,
    SIDE,
    alive_in,
    list_row,
    other_of,
    present_of,
    span_of,
)
from quadrat.search.field.native.structs import COLUMN, Groups, Strips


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
    present, other, note, differs = present_of(strips), other_of(strips), strips.notes, False
    for number in range(strips.used_count):
        strip, top, bottom = span_of(strips, number)
        for word in range(strip * strips.width + top, strip * strips.width + bottom, SIDE):
            if not generations:
                _add_to_trace(strips, present, word)
                continue
            rows = at(present, word)
            call_kernel(strips.kernels[0], rows, rows, note, strips.seen, at(other, word), generations, 0, strips.table)
            if note[0]:
                _add_to_trace(strips, other, word)
                differs = True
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
    traces, present, capacity = _trace(strips), present_of(strips), groups.capacity
    traces[(place >> 13) * width + (place & 8191)] ^= seed
    stack[0], stack[1], depth = place, seed, 1
    while depth:
        if max(depth, listed) + SIDE > capacity:
            return -1
        depth -= 1
        place, bits = stack[2 * depth], stack[2 * depth + 1]
        strip, row = place >> 13, place & 8191
        rows, trace = at(present, strip * width), at(traces, strip * width + row)
        listed = list_row(rows, planes, alive_in(rows, row, planes) & bits, strip, row, out, listed)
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
        strip, top, bottom = span_of(strips, number)
        trace = at(_trace(strips), strip * strips.width)
        for row in range(top, bottom):
            while trace[row]:
                listed = _fill(strips, strip << 13 | row, trace[row] & -trace[row], groups, listed)
                if listed < 0:
                    return False
                groups.count += listed > groups.starts[groups.count]
                groups.starts[groups.count] = listed
    return True
