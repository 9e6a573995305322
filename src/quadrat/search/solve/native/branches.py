"""Following each branch depth first, until it reaches the horizon or dies."""

from typing import Any

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, exchange, fetch_add, long_at, mix, publish
from quadrat.search.solve.native.lookahead import push_choices, recall_prospects, row_at
from quadrat.search.solve.native.structs import (
    BACKING,
    BRANCH_WORDS,
    DEAD,
    DEPTH,
    EMPTY_PERIODS,
    FLOOR,
    LOPSIDED,
    MOST_RETRACED,
    NEXT_BRANCH,
    NOT_SHORTER,
    OPEN,
    ROW,
    SHIP,
    STATE,
)

# Arbitrary odd constants with half their bits set.
_A, _B = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
# The first word of a slot in the table of endings. It is 0 while the slot is empty.
_FILLED, _IN_USE = 1, 2


@inlined
def _is_new(strip: Any, here: Pointer) -> bool:
    """Return whether no path has yet ended in these two periods of rows, which are all that its future depends on."""
    place = 0
    for pair in range(-2 * strip.period, 0, 2):
        place = mix(place ^ long_at(here, pair) ^ _A, _B)
    # The rows themselves are kept, so that a proof rests on no hash. To forget an ending only repeats some work.
    slot = at(strip.seen, (place & strip.seen_mask) * (strip.period + 1))
    status = slot[0]
    if status == _IN_USE or not exchange(slot, status, _IN_USE):
        return True
    is_new = status != _FILLED
    for pair in range(strip.period):
        before = slot[1 + pair]
        slot[1 + pair] = here[-2 * pair - 1] << 16 | here[-2 * pair - 2]
        is_new |= slot[1 + pair] != before
    publish(slot, _FILLED)
    return bool(is_new)


@inlined
def _has_ended(strip: Any, here: Pointer) -> bool:
    back = 1
    while back <= 2 * strip.period and not here[-back] & ROW:
        back += 1
    return bool(back > 2 * strip.period)


@inlined
def _flags(strip: Any, here: Pointer, phase: int, row: int) -> int:
    flags: int = here[-1] & ~ROW
    if row != strip.flipped[row]:
        flags |= LOPSIDED
    for number in range(strip.gap_count):
        gap = strip.gaps[number]
        if phase % strip.common >= gap and row != here[-gap] & ROW:
            flags |= NOT_SHORTER << number
    return flags


@inlined
def _first_of_row(strip: Any, bottom: int, top: int) -> int:
    """Return where the prospects of the topmost row begin."""
    first = top - 1
    while first > bottom and row_at(strip, first - 1) == row_at(strip, top - 1):
        first -= 1
    return first


@native
def _retrace(strip: Any, path: Pointer, branch: Pointer, begin: int) -> None:
    """Rebuild the stack for a branch's depths from `begin` on, with only the choices that it has yet to try."""
    spans, bottom = strip.spans, recall_prospects(strip, path, begin)
    for depth in range(begin, branch[DEPTH]):
        row = path[depth] & ROW
        top = push_choices(strip, path, depth, depth % strip.period, strip.ranks[row], bottom)
        if strip.is_full:
            return
        if top == bottom or row_at(strip, top - 1) != row:
            # With more of the path behind it, the lookahead now sees that this row leads nowhere.
            spans[2 * depth] = spans[2 * depth + 1] = top
            branch[DEPTH], branch[STATE] = depth + 1, BACKING
            return
        spans[2 * depth], spans[2 * depth + 1] = _first_of_row(strip, bottom, top), top
        bottom = top


@native
def _follow(strip: Any, path: Pointer, branch: Pointer, begin: int) -> bool:
    """Follow a branch. Return whether it stopped for want of the choices before the depth `begin`, or of stack.

    It can stop after any step, since the path and the branch's three words are all that is needed to go on.
    """
    period, spans, depth, state = strip.period, strip.spans, branch[DEPTH], branch[STATE]
    phase, full_period = depth % period, (NOT_SHORTER << strip.gap_count) - NOT_SHORTER
    needs_new_stack = False
    while True:
        if state == OPEN:
            bottom = spans[2 * depth - 1]
            # Empty rows may pass the horizon, since they may be the end of a ship.
            if depth >= strip.horizon and (path[depth - 1] & ROW or depth >= strip.horizon + 2 * period):
                break
            needs_new_stack = bottom + strip.row_count >= strip.most_prospects
            if needs_new_stack:
                break
            top = push_choices(strip, path, depth, phase, 0, bottom)
            if strip.is_full:
                break
            # Looking once in a period catches every loop, and spares most of the misses in the processor's cache.
            if top > bottom and phase == 0 and not _is_new(strip, at(path, depth)):
                top = bottom
        elif depth == branch[FLOOR]:
            state = DEAD
            break
        elif depth == begin:
            needs_new_stack = True
            break
        else:
            depth, phase = depth - 1, phase - 1 if phase else period - 1
            bottom, top = spans[2 * depth - 1], spans[2 * depth]
        state = BACKING
        if top > bottom:
            row = row_at(strip, top - 1)
            spans[2 * depth], spans[2 * depth + 1] = _first_of_row(strip, bottom, top), top
            path[depth] = row | _flags(strip, at(path, depth), phase, row)
            # Of a path and its mirror image only one is followed, and a ship begins in the first row.
            is_image = row > strip.flipped[row] and not path[depth - 1] & LOPSIDED
            depth, phase = depth + 1, phase + 1 if phase + 1 < period else 0
            if row or not _has_ended(strip, at(path, depth)):
                state = BACKING if is_image else OPEN
            elif depth > EMPTY_PERIODS * period + 1 and path[depth - 1] & full_period == full_period:
                state = SHIP
        strip.effort -= 1
        if state == SHIP or strip.effort <= 0:
            break
    branch[DEPTH], branch[STATE] = depth, state
    return needs_new_stack


def follow_branches(strip: Any) -> int:
    """Take branches until none is left, or the effort is spent, or one of them is a ship."""
    while strip.effort > 0 and not strip.is_full:
        number = fetch_add(at(strip.counters, NEXT_BRANCH), 1)
        if number >= strip.branch_count:
            break
        path, branch = at(strip.paths, number * strip.path_length), at(strip.branches, number * BRANCH_WORDS)
        # Most branches back up only a little, so the stack is first rebuilt for only a few depths.
        retraced, is_going = 2, branch[STATE] != OPEN or branch[DEPTH] < strip.horizon
        while is_going:
            begin = max(branch[FLOOR], branch[DEPTH] - retraced)
            _retrace(strip, path, branch, begin)
            is_going = not strip.is_full and _follow(strip, path, branch, begin)
            retraced = min(4 * retraced, MOST_RETRACED)
        if branch[STATE] == SHIP:
            break
    return 0
