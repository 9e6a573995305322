"""Scanning the bulk of a pattern file into arrays. On a fault, the scan's position is at the cause."""

from ctypes import c_int64

from quadrat.formats.native.structs import (
    BAD_CHARACTER,
    BAD_COUNT,
    BAD_STATE,
    CHILDREN,
    DIGIT,
    FINISHED,
    FLAGS,
    IS_PICTURE,
    IS_USED,
    LETTERS,
    LEVEL,
    LONG_RUN,
    NODE_SIZE,
    OUTPUT_FULL,
    PICTURE_LEVEL,
    PLACE,
    POSITION,
    PREFIX,
    ROW_END,
    SKIP,
    TOO_FAR,
    TOO_HIGH,
    UNDEFINED,
    UNFINISHED,
    WRONG_LEVEL,
    Bytes,
    Longs,
    Scan,
    Words,
)
from quadrat.jit.compiler import Exports, Pointer, inlined
from quadrat.jit.intrinsics import at

_ZERO, _NINE, _A, _X, _SPACE, _NEWLINE, _HASH, _DOT, _STAR, _DOLLAR = b"09AX \n#.*$"
_NO_COUNT = -1


def scan_runs(scan: Scan, text: Pointer, size: int, meanings: Pointer, out: Pointer, room: int) -> int:
    """Write the runs of live cells to four rows of `room`: x, y, length and state."""
    position, x, y, written, count, status = scan.position, scan.x, scan.y, 0, _NO_COUNT, FINISHED
    states, longest_run, farthest = scan.states, scan.longest_run, scan.farthest
    while position < size and status == FINISHED:
        meaning = meanings[text[position]]
        if meaning <= PREFIX:
            # A line may be broken between a prefix and its letter. A prefix alone is a live cell.
            letter = position + 1
            while letter < size and meanings[text[letter]] == SKIP:
                letter += 1
            if letter < size and _A <= text[letter] <= _X:
                meaning, position = (PREFIX - meaning + 1) * LETTERS + meanings[text[letter]], letter
            else:
                meaning = 1
        if meaning == DIGIT:
            count = 10 * min(max(count, 0), farthest >> 3) + (text[position] & 15)
        elif meaning >= 0 or meaning == ROW_END:
            length = 1 if count == _NO_COUNT else count
            if length == 0:
                status = BAD_COUNT
            elif meaning >= states:
                status, scan.value = BAD_STATE, meaning
            elif meaning > 0 and length > longest_run:
                status = LONG_RUN
            elif (y if meaning == ROW_END else x) + length >= farthest:
                status = TOO_FAR
            elif meaning == ROW_END:
                x, y = 0, y + length
            else:
                out[written], out[room + written] = x, y
                out[2 * room + written], out[3 * room + written] = length, meaning
                x, written = x + length, written + (meaning > 0)
                status = OUTPUT_FULL if written == room else FINISHED
            count = _NO_COUNT
        elif meaning != SKIP:
            status = BAD_CHARACTER
        position += status <= OUTPUT_FULL
    scan.position, scan.x, scan.y, scan.written = position, x, y, written
    return UNFINISHED if status == FINISHED and count != _NO_COUNT else status


def cut_runs(
    xs: Pointer,
    ys: Pointer,
    lengths: Pointer,
    states: Pointer,
    count: int,
    leaf_level: int,
    planes: int,
    places: Pointer,
    bits: Pointer,
) -> int:
    """Turn runs into rows of leaves, and return how many, or -1 if over two for a run.

    Each row has its leaf's column and its y in `places`, and a number for each plane in `bits`.
    """
    side, rows = 1 << leaf_level, 0
    for run in range(count):
        x, y, state = xs[run], ys[run], states[run]
        end = x + lengths[run]
        while x < end:
            column = x >> leaf_level
            if rows == 0 or places[2 * rows - 2] != column or places[2 * rows - 1] != y:
                if rows == 2 * count:
                    return -1
                places[2 * rows], places[2 * rows + 1] = column, y
                for plane in range(planes):
                    bits[planes * rows + plane] = 0
                rows += 1
            left = column << leaf_level
            cells = (1 << min(end - left, side)) - (1 << (x - left))
            for plane in range(planes):
                bits[planes * (rows - 1) + plane] |= cells * (state >> plane & 1)
            x = left + side
    return rows


def scan_nodes(scan: Scan, text: Pointer, size: int, numbers: Pointer, nodes: Pointer, counts: Pointer) -> int:
    """Check and write each macrocell node, and count those of each level. The text must end with a newline.

    `numbers` has room for the five on a line.
    """
    position = 0
    while position < size:
        scan.position, fields, digits, x, y, cells, picture = position, 0, 0, 0, 0, 0, False
        while text[position] != _NEWLINE and text[position] != _HASH:
            character = text[position]
            if _ZERO <= character <= _NINE and not picture:
                fields += digits == 0
                if fields > 5 or digits > 17:
                    return BAD_COUNT
                numbers[fields - 1] = (10 * numbers[fields - 1] if digits else 0) + (character & 15)
                digits += 1
            elif character <= _SPACE:
                digits = 0
            elif character == _DOLLAR and not fields:
                x, y, picture = 0, y + 1, True
            elif (character == _DOT) | (character == _STAR) and not fields:
                if x > 7 or y > 7:
                    return TOO_FAR
                cells |= (character == _STAR) << (8 * y + x)
                x, picture = x + 1, True
            else:
                scan.position = position
                return BAD_CHARACTER
            position += 1
        if fields and (fields < 5 or numbers[0] == 0):
            return BAD_COUNT
        node = at(nodes, NODE_SIZE * scan.written)
        if picture:
            node[LEVEL], node[FLAGS], node[CHILDREN], node[CHILDREN + 1] = PICTURE_LEVEL, IS_PICTURE, cells, cells >> 32
        elif fields:
            status = _check_and_link(scan, numbers, node, nodes)
            if status != FINISHED:
                return status
        if picture or fields:
            counts[node[LEVEL]] += 1
            node[POSITION], node[PLACE] = scan.position, counts[node[LEVEL]]
            scan.written += 1
        while text[position] != _NEWLINE:
            position += 1
        position += 1
    return FINISHED


@inlined
def _check_and_link(scan: Scan, numbers: Pointer, node: Pointer, nodes: Pointer) -> int:
    """Give a node its level and children from its line's numbers, or return what is wrong with them."""
    level = numbers[0]
    if level > scan.highest_level:
        return TOO_HIGH
    node[LEVEL] = level
    for quarter in range(4):
        scan.value = number = numbers[1 + quarter]
        if level == 1:
            if number >= scan.states:
                return BAD_STATE
            node[CHILDREN + quarter] = number
            continue
        if number >= scan.written:
            return UNDEFINED
        child = at(nodes, NODE_SIZE * number)
        if (number > 0) & (child[LEVEL] != level - 1):
            scan.value = child[LEVEL]
            return WRONG_LEVEL
        child[FLAGS] |= IS_USED
        node[CHILDREN + quarter] = child[PLACE]
    return FINISHED


def sort_nodes(nodes: Pointer, count: int, starts: Pointer, quarters: Pointer, pictures: Pointer) -> int:
    """Copy each node's children to its place after its level's start, and each picture to its place."""
    for number in range(1, count):
        node = at(nodes, NODE_SIZE * number)
        if node[FLAGS] & IS_PICTURE:
            pictures[2 * node[PLACE]], pictures[2 * node[PLACE] + 1] = node[CHILDREN], node[CHILDREN + 1]
        else:
            for quarter in range(4):
                quarters[4 * (starts[node[LEVEL]] + node[PLACE]) + quarter] = node[CHILDREN + quarter]
    return 0


EXPORTS: Exports = {
    scan_runs: (Scan, Bytes, c_int64, Longs, Longs, c_int64),
    cut_runs: (Longs, Longs, Longs, Longs, c_int64, c_int64, c_int64, Longs, Longs),
    scan_nodes: (Scan, Bytes, c_int64, Longs, Words, Words),
    sort_nodes: (Words, c_int64, Longs, Words, Words),
}
