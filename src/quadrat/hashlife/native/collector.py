"""Garbage collection: mark what the roots reach, then slide it down over the rest.

Sliding keeps records in the order in which they were made, and so near those that are used with them. A
record's new index is the number of marks before it, so no forwarding table is needed.

Threads mark from different roots at once, and then each slides a stretch of its own.
"""

from quadrat.hashlife.native.structs import FIRST_CODE, NODE_STRIDE, NODE_WIDTH, UNKNOWN, RawPool, Table
from quadrat.jit.compiler import Pointer, inlined
from quadrat.jit.intrinsics import at, bit_count, exchange, prefetch, trailing_zeros


@inlined
def _is_marked(pool: RawPool, index: int) -> bool:
    return bool(pool.marks[index >> 6] >> (index & 63) & 1)


@inlined
def _rank(pool: RawPool, index: int) -> int:
    before: int = pool.ranks[index >> 6] + bit_count(pool.marks[index >> 6] & ~(-1 << (index & 63)))
    return before


@inlined
def _moved(table: Table, reference: int) -> int:
    """Return where a reference points after the slide. Only a result can be unmarked, and it is forgotten."""
    if reference >= FIRST_CODE:
        return reference
    if reference < 0:
        return -_rank(table.leaves, -reference) if _is_marked(table.leaves, -reference) else UNKNOWN
    return _rank(table.nodes, reference) if _is_marked(table.nodes, reference) else UNKNOWN


@inlined
def _set_mark(pool: RawPool, index: int) -> bool:
    """Mark a record. Return False if its mark was set already, by any thread."""
    word, bit = at(pool.marks, index >> 6), 1 << (index & 63)
    while True:
        marks = word[0]
        if marks & bit:
            return False
        if exchange(word, marks, marks | bit):
            return True


def mark(table: Table, roots: Pointer, count: int, with_results: int, stack: Pointer) -> int:
    """Mark the roots' descendants, and their results if asked. The stack needs ten words a level."""
    nodes, words = table.nodes, NODE_STRIDE if with_results else NODE_WIDTH
    for root in range(count):
        stack[0], depth = roots[root], 1
        while depth:
            depth -= 1
            reference = stack[depth]
            if reference < 0:
                _set_mark(table.leaves, -reference)
            elif reference < FIRST_CODE and _set_mark(nodes, reference):
                for word in range(words):
                    child = nodes.records[reference * NODE_STRIDE + word]
                    prefetch(at(nodes.records, child * NODE_STRIDE))
                    stack[depth] = child
                    depth += 1
    return 0


def correct(table: Table, references: Pointer, count: int) -> int:
    """Make references point to where their records will be."""
    for i in range(count):
        references[i] = _moved(table, references[i])
    return 0


def slide(table: Table, pool: RawPool, start: int, stop: int) -> int:
    """Slide the marked records of a stretch down to its start, correct their references, and return their number.

    The stretch is counted in words of marks, which have 64 records each. Slots are left stale.
    """
    kept, stride = 64 * start, pool.stride
    for place in range(start, stop):
        marks = pool.marks[place]
        while marks:
            old, new = at(pool.records, (64 * place + trailing_zeros(marks)) * stride), at(pool.records, kept * stride)
            if stride > pool.width:
                for word in range(NODE_STRIDE):
                    new[word] = _moved(table, old[word])
            else:
                for word in range(stride):
                    new[word] = old[word]
            marks, kept = marks & marks - 1, kept + 1
    return kept - 64 * start
