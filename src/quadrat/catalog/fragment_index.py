"""What is indexed of an object so that those which contain a pattern can be found, and the exact test of containing.

An island is a group of live cells joined by edges or corners. Its digest, like a window's bit, is the same in all
eight orientations. Both ignore colour.
"""

import time
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.pattern import parity_of
from quadrat.rules.rule import Rule, automaton_of
from quadrat.rules.symmetry import SQUARE
from quadrat.store.fragments import Sketch
from quadrat.store.records import Record, StoredRule

MAX_PHASES, MAX_CELLS = 1024, 500_000
"""An entry's phases are looked through until they are this many, or have this many cells in all."""
SKETCH_BITS = 1024
_SIDES = (3, 4)


def is_indexed(rule: Rule) -> bool:
    """Whether a rule's cells are squares that are simply alive or dead, in whatever colours."""
    automaton = automaton_of(rule)
    return automaton.has_square_cells and (rule.states == 2 or automaton.uncoloured is not None)


@lru_cache(maxsize=16)
def _rule(stored: StoredRule) -> Rule:
    return entries.rule_of(stored)


@lru_cache(maxsize=16)
def _observer(rule: Rule, parity: int) -> Observer:
    return Observer(rule, parity)


def phases_of(record: Record) -> list[Cells]:
    """An entry's cells in each phase. One that has no period has only its first generation."""
    entry, rule, parity = record.entry, _rule(record.rule), 0
    if entry.rle is None:
        return []
    if entry.apgcode:
        cells = arrays.ordered(arrays.of_apgcode(entry.apgcode, rule))
    else:
        pattern = entries.pattern_of(record)
        cells, parity = arrays.of_pattern(pattern), parity_of(pattern)
    later = min(entry.period or 1, MAX_PHASES, MAX_CELLS // max(len(cells), 1)) - 1
    if later < 1:
        return [cells]
    return [cells, *(frame for frame in _observer(rule, parity).frames(cells, later) if len(frame))]


def sketch_shard(records: Sequence[Record], start: int, stop: int, seconds: float) -> tuple[int, list[Sketch]]:
    deadline, made = time.monotonic() + seconds, []
    for record in records:
        phases = phases_of(record) if is_indexed(_rule(record.rule)) else []
        if phases:
            cells = side_by_side(phases)
            made.append(Sketch(sorted(set(island_digests(cells))), window_bits(cells, is_fragment=False)))
        else:
            made.append(Sketch([], b""))
        if time.monotonic() > deadline:
            break
    return start + len(made), made


def side_by_side(phases: Sequence[Cells], gap: int = 8) -> Cells:
    """The phases one below another, so far apart that nothing of `gap` rows can span two of them."""
    placed, top = [], 0
    for cells in phases:
        placed.append(arrays.shifted(cells, -int(cells[:, 0].min()), top - int(cells[:, 1].min())))
        top += int(np.ptp(cells[:, 1])) + 1 + gap
    return np.concatenate(placed)


def island_digests(cells: Cells) -> list[int]:
    """For each island, the least over all orientations of the sum of its cells' scrambled places."""
    labels = arrays.cluster_labels(cells, 1)
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    sizes = np.diff(starts, append=len(cells))
    # Every orientation takes two of these four distances from the sides of the island's box.
    xs, ys = cells[order, 0], cells[order, 1]
    sides = np.stack([xs, -xs, ys, -ys])
    sides -= np.minimum.reduceat(sides, starts, axis=1).repeat(sizes, axis=1)
    places = sides[[0, 0, 1, 1, 2, 2, 3, 3]] << 32 | sides[[2, 3, 2, 3, 0, 1, 0, 1]]
    digests: list[int] = np.add.reduceat(_scrambled(places), starts, axis=1).min(axis=0).view(np.int64).tolist()
    return digests


def _scrambled(numbers: Integers) -> NDArray[np.uint64]:
    """Steele, Lea and Flood's SplitMix64."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    scrambled: NDArray[np.uint64] = mixed ^ mixed >> np.uint64(31)
    return scrambled


def window_bits(cells: Cells, is_fragment: bool) -> bytes:
    """A bit for each 3 by 3 and 4 by 4 window that holds a cell. A fragment is known only inside its box."""
    bits = np.zeros(SKETCH_BITS, bool)
    keys, stride = arrays.place_keys(cells[:, 0], cells[:, 1], max(_SIDES))
    for side in _SIDES:
        rows, columns = np.divmod(np.arange(side * side), side)
        corners, which = np.unique((keys[:, None] - rows * stride - columns).ravel(), return_inverse=True)
        windows = np.bincount(which, np.tile(1 << np.arange(side * side), len(keys))).astype(np.intp)
        if is_fragment:
            (ys, xs), (top, left) = np.divmod(keys, stride), np.divmod(corners, stride)
            inside = (
                (xs.min() <= left) & (left + side <= xs.max() + 1) & (ys.min() <= top) & (top + side <= ys.max() + 1)
            )
            windows = windows[inside]
        bits[_bit_of_window(side)[windows]] = True
    return np.packbits(bits).tobytes()


@cache
def _bit_of_window(side: int) -> NDArray[np.intp]:
    windows, images = np.arange(1 << side * side), []
    for symmetry in SQUARE:
        moved = [symmetry(place % side, place // side) for place in range(side * side)]
        left, top = min(x for x, _ in moved), min(y for _, y in moved)
        images.append(sum((windows >> bit & 1) << (y - top) * side + x - left for bit, (x, y) in enumerate(moved)))
    return (_scrambled(np.array(images).min(axis=0) * 8 + side) % np.uint64(SKETCH_BITS)).astype(np.intp)


def holds(phases: Sequence[Cells], images: Sequence[Cells], is_part: bool) -> bool:
    """Whether some phase has one of the images in it.

    The cells that touch a part must be dead, and so must the rest of a fragment's box.
    """
    reach = max(max(arrays.size(image)) for image in images) + 2
    cells = side_by_side(phases, reach)
    keys, stride = arrays.place_keys(cells[:, 0], cells[:, 1], reach)
    order = np.argsort(keys)
    keys, states = keys[order], cells[order, 2]

    def states_at(places: Integers) -> Integers:
        nearest = np.minimum(np.searchsorted(keys, places), len(keys) - 1)
        return np.where(keys[nearest] == places, states[nearest], 0)

    for image in images:
        offsets = (image[:, 1] - image[0, 1]) * stride + image[:, 0] - image[0, 0]
        anchors = keys
        for offset, state in zip(offsets.tolist(), image[:, 2].tolist(), strict=True):
            if not len(anchors := anchors[states_at(anchors + offset) == state]):
                break
        else:
            dead = np.setdiff1d(_surroundings(image, offsets, stride, is_part), offsets)
            if any(not states_at(anchor + dead).any() for anchor in anchors.tolist()):
                return True
    return False


def _surroundings(image: Cells, offsets: Integers, stride: int, is_part: bool) -> Integers:
    if is_part:
        return np.concatenate([offsets + dy * stride + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    (width, height), left = arrays.size(image), arrays.corner(image)[0] - int(image[0, 0])
    return np.array([dy * stride + left + dx for dy in range(height) for dx in range(width)], np.int64)
