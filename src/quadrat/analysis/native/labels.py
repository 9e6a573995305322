"""Labelling cells that belong together, by union and find. A set's label is its least member."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import mix

# Arbitrary odd constants with half their bits set.
_A, _B = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3


@inlined
def _root(labels: Pointer, member: int) -> int:
    while labels[member] != member:
        labels[member] = labels[labels[member]]
        member = labels[member]
    return member


@inlined
def unite(labels: Pointer, a: int, b: int) -> None:
    a, b = _root(labels, a), _root(labels, b)
    labels[max(a, b)] = min(a, b)


@inlined
def flatten(labels: Pointer, count: int) -> None:
    """Take each member to its root. Each points to a lesser one, so one pass in order is enough."""
    for member in range(count):
        labels[member] = labels[labels[member]]


@inlined
def _row_end(cells: Pointer, first: int, stop: int) -> int:
    end = first
    while end < stop and cells[3 * end + 1] == cells[3 * first + 1]:
        end += 1
    return end


@native
def _link_rows(cells: Pointer, first: int, stop: int, other: int, other_stop: int, reach: int, labels: Pointer) -> None:
    """Unite the cells of two rows that are within reach. The first and last in reach suffice: the rest are linked."""
    low, high = other, other
    for i in range(first, stop):
        while low < other_stop and cells[3 * low] < cells[3 * i] - reach:
            low += 1
        while high < other_stop and cells[3 * high] <= cells[3 * i] + reach:
            high += 1
        if low < high:
            unite(labels, i, low)
        if low < high - 1:
            unite(labels, i, high - 1)


@native
def _link(cells: Pointer, first: int, stop: int, other: int, other_stop: int, reach: int, labels: Pointer) -> None:
    """Unite the cells of one list with those of another, or of the same one, that are within reach."""
    same = first == other
    while first < stop:
        y, end = cells[3 * first + 1], _row_end(cells, first, stop)
        if same:
            other = end
            for i in range(first + 1, end):
                if cells[3 * i] - cells[3 * i - 3] <= reach:
                    unite(labels, i - 1, i)
        while other < other_stop and cells[3 * other + 1] < y - reach:
            other += 1
        row = other
        while row < other_stop and cells[3 * row + 1] <= y + reach:
            row_end = _row_end(cells, row, other_stop)
            _link_rows(cells, first, end, row, row_end, reach, labels)
            row = row_end
        first = end


def label_history(cells: Pointer, starts: Pointer, count: int, reach: int, radius: int, labels: Pointer) -> int:
    """Unite cells within `reach` in one of `count` generations, and within `radius` in two that follow each other.

    `labels` begins with each cell pointing to itself or to a lesser one.
    """
    for t in range(count):
        _link(cells, starts[t], starts[t + 1], starts[t], starts[t + 1], reach, labels)
        if t and starts[t - 1] < starts[t]:
            _link(cells, starts[t], starts[t + 1], starts[t - 1], starts[t], radius, labels)
    flatten(labels, starts[count])
    return 0


def label_links(links: Pointer, link_count: int, labels: Pointer, count: int) -> int:
    """Unite the two members of each link. `labels` begins with each of `count` members pointing to itself."""
    for i in range(link_count):
        unite(labels, links[2 * i], links[2 * i + 1])
    flatten(labels, count)
    return 0


def label_places(cells: Pointer, count: int, slots: Pointer, slot_mask: int, labels: Pointer) -> int:
    """Label each cell, in any order, with the first that is at its place. `slots` is an empty hash table."""
    for i in range(count):
        x, y = cells[3 * i], cells[3 * i + 1]
        slot = mix(mix(x ^ _A, _B) ^ y, _A) & slot_mask
        while slots[slot] and (cells[3 * slots[slot] - 3] != x or cells[3 * slots[slot] - 2] != y):
            slot = (slot + 1) & slot_mask
        if not slots[slot]:
            slots[slot] = i + 1
        labels[i] = slots[slot] - 1
    return 0
