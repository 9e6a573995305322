"""Which rows can come next, given that three more rows of the ship must then be possible.

Time runs to the right, and the ship's rows run downward. Capitals are known, and x is the row being chosen:

    A3  A2  A1
    B3  B2  B1  x       Each row is what the three rows to its left give: the one level with it,
    c3  c2  c1          and those above and below that.
    d3  d2  d1
    e3  e2

Eppstein's lookahead fills in a triangle of the small letters afresh for each x. Here each row of a path keeps its
prospects: every c1 that could give it, with the set of d1 that could lie under that. B1's prospects are then the
c2 and d2 of x, so one step to the right gives those of x. That is less work, and it rules out more, since the
prospects answer to every earlier generation and not only to three.

A prospect is a word that holds x and c1, and then the set. They lie on a stack, with those of one x together.
"""

from typing import Any

import numpy as np

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at
from quadrat.search.solve.native.structs import FIRST, GIVES, OFFSET_WORDS, ROW, ROW_BITS, SECOND, THIRD
from quadrat.search.solve.native.tables import giving, listed, table_at, table_number

_ANY = -1


@inlined
def _whole(number: int) -> int:
    """Return a plain 64-bit integer. Numba would compile a function again for a constant or a shorter integer."""
    return int(np.int64(number))


@inlined
def row_at(strip: Any, prospect: int) -> int:
    """Return the x that a prospect belongs to."""
    return int(strip.prospects[prospect * (strip.words + 1)] >> ROW_BITS)


@inlined
def _has(rows: Pointer, row: int) -> bool:
    return bool(rows[row >> 6] >> (row & 63) & 1)


@inlined
def _choose_sources_of_size(strip: Any, first: int, stop: int, b2: int, only: int, words: int) -> int:
    """List the prospects that have `only` this c2, or any, each with its table. `gathered` has all that those give."""
    count, gathered = 0, strip.gathered
    for word in range(words):
        gathered[word] = 0
    for prospect in range(first, stop):
        c2 = strip.prospects[prospect * (words + 1)] & ROW
        if only == _ANY or only == c2:  # noqa: SIM109
            number = table_number(strip, b2, c2)
            strip.sources[2 * count], strip.sources[2 * count + 1] = prospect * (words + 1), number
            count += 1
            for word in range(words):
                gathered[word] |= strip.outputs[number * words + word]
    return count


@inlined
def _push_prospects_of_size(strip: Any, sources: int, a1_b1: Pointer, x: int, top: int, words: int) -> int:
    """Stack the prospects of one x, from the chosen sources. Return the new top."""
    start, stop = giving(a1_b1, x)
    for place in range(start, stop):
        c1 = listed(strip, a1_b1, place)
        if not _has(strip.gathered, c1):
            continue
        new, is_possible = at(strip.prospects, top * (words + 1)), 0
        new[0] = x << ROW_BITS | c1
        for word in range(words):
            new[1 + word] = 0
        for source in range(sources):
            old, number = at(strip.prospects, strip.sources[2 * source]), strip.sources[2 * source + 1]
            if not _has(at(strip.outputs, number * words), c1):
                continue
            b2_c2 = table_at(strip, number)
            first, last = giving(b2_c2, c1)
            for each in range(first, last):
                d2 = listed(strip, b2_c2, each)
                if _has(at(old, 1), d2):
                    is_possible, d1 = 1, at(strip.outputs, table_number(strip, old[0] & ROW, d2) * words)
                    for word in range(words):
                        new[1 + word] |= d1[word]
        top += is_possible
    strip.effort -= stop - start
    return top


# The usual sizes of a set each get code of their own, which has no loops over its words.


@native
def _choose_sources(strip: Any, first: int, stop: int, b2: int, only: int) -> int:
    if strip.words == 1:
        return _choose_sources_of_size(strip, first, stop, b2, only, 1)
    return _choose_sources_of_size(strip, first, stop, b2, only, strip.words)


@native
def _push_prospects(strip: Any, sources: int, a1_b1: Pointer, x: int, top: int) -> int:
    if strip.words == 1:
        return _push_prospects_of_size(strip, sources, a1_b1, x, top, 1)
    if strip.words == 4:
        return _push_prospects_of_size(strip, sources, a1_b1, x, top, 4)
    return _push_prospects_of_size(strip, sources, a1_b1, x, top, strip.words)


@inlined
def _sources_for(strip: Any, path: Pointer, depth: int, offsets: Pointer, x: int) -> int:
    """In a fast ship, c3 and even c2 are rows that the path has already, or they are x itself."""
    period, here, spans = strip.period, at(path, depth), at(strip.spans, 2 * depth)
    first, stop, only = spans[-2 * offsets[FIRST]], spans[1 - 2 * offsets[FIRST]], _ANY
    b1, b2 = here[-offsets[FIRST]] & ROW, here[-offsets[SECOND]] & ROW
    if offsets[THIRD] >= period:
        # B1's prospects are worked out again for this c3 alone, in the room below the stack.
        c3 = x if offsets[THIRD] == period else here[period - offsets[THIRD]] & ROW
        first, stop, b3 = spans[-2 * offsets[SECOND]], spans[1 - 2 * offsets[SECOND]], here[-offsets[THIRD]] & ROW
        sources = _choose_sources(strip, first, stop, b3, c3)
        a2_b2 = table_at(strip, table_number(strip, here[-offsets[SECOND] - period] & ROW, b2))
        first, stop = 0, _push_prospects(strip, sources, a2_b2, b1, _whole(0))
    if offsets[SECOND] >= period:
        only = x if offsets[SECOND] == period else here[period - offsets[SECOND]] & ROW
    return _choose_sources(strip, first, stop, b2, only)


@native
def _push(strip: Any, path: Pointer, depth: int, phase: int, only: int, least_rank: int, top: int) -> int:
    words = strip.words
    period, here, offsets = strip.period, at(path, depth), at(strip.offsets, phase * OFFSET_WORDS)
    number = table_number(strip, here[-offsets[FIRST] - period] & ROW, here[-offsets[FIRST]] & ROW)
    count, candidates = 1, strip.candidates
    candidates[0] = only
    if only == _ANY:
        table = table_at(strip, table_number(strip, here[-2 * period] & ROW, here[-period] & ROW))
        start, stop = giving(table, here[-offsets[GIVES]] & ROW)
        count = 0
        # Many rows have no c1 at all. The rest are kept without a branch, which could not be predicted.
        for place in range(stop - 1, start - 1, -1):
            candidates[count] = listed(strip, table, place)
            is_due = strip.ranks[candidates[count]] >= least_rank
            count += is_due & _has(at(strip.outputs, number * words), candidates[count])
    sources, sources_vary = 0, offsets[SECOND] == period or offsets[THIRD] == period
    for candidate in range(count):
        if sources_vary or candidate == 0:
            sources = _sources_for(strip, path, depth, offsets, _whole(candidates[candidate]))
        if sources:
            top = _push_prospects(strip, sources, table_at(strip, number), _whole(candidates[candidate]), top)
    return top


@inlined
def push_choices(strip: Any, path: Pointer, depth: int, phase: int, least_rank: int, top: int) -> int:
    """Stack the prospects of each row of this rank or later that can go here, the first on top. Return the new top."""
    return _push(strip, path, depth, phase, _whole(_ANY), _whole(least_rank), _whole(top))


@native
def recall_prospects(strip: Any, path: Pointer, stop: int) -> int:
    """Begin a stack with the prospects of a path's last rows before `stop`. Return its top.

    Those of the earliest are taken to be every c1 with any d1. Too many prospects only make the search slower.
    """
    period, words, top, begin = strip.period, strip.words, strip.row_count + 1, stop - strip.reach
    for depth in range(begin, stop):
        offsets, row = at(strip.offsets, depth % period * OFFSET_WORDS), path[depth] & ROW
        strip.spans[2 * depth] = top
        if depth - offsets[SECOND if offsets[THIRD] >= period else FIRST] >= begin:
            top = _push(strip, path, depth, depth % period, row, _whole(0), top)
        else:
            b1 = at(path, depth - offsets[FIRST])
            a1_b1 = table_at(strip, table_number(strip, b1[-period] & ROW, b1[0] & ROW))
            first, last = giving(a1_b1, row)
            for place in range(first, last):
                strip.prospects[top * (words + 1)] = row << ROW_BITS | listed(strip, a1_b1, place)
                for word in range(words):
                    strip.prospects[top * (words + 1) + 1 + word] = -1
                top += 1
        strip.spans[2 * depth + 1] = top
    return int(top)
