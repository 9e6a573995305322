"""Putting a few sparks down beside a still life or an oscillator of Life, with no gliders, and seeing what it becomes.

A board is a word for each row. A spark has `2 * REACH + 1` rows about its front cell, which is at the bit `REACH`.
"""

from typing import cast

import numpy as np
from numba import njit

from quadrat.hashlife.construction import Integers
from quadrat.jit.compiler import Function

ROWS, REACH = 32, 8
_ATTEMPTS, _LONGEST_DELAY, _LOOK_EVERY, _LOOKS = 30, 5, 8, 6
# A trial is given up when fewer of the input's cells are alive, or when it has gained more.
_LEAST_KEPT, _MOST_GAINED = 3, 30
_COSINES, _SINES = (1, 0, -1, 0), (0, 1, 0, -1)


def _compiled(function: Function) -> Function:
    return cast(Function, njit(function))


@_compiled
def step(rows: Integers, following: Integers) -> None:
    """Write the next generation of all the rows but the first and the last."""
    for y in range(ROWS - 2):
        above, row, below = rows[y], rows[y + 1], rows[y + 2]
        # These two bits count each column of three cells.
        ones, twos = above ^ row ^ below, above & row | below & (above | row)
        left, right, middle = ones << 1, ones >> 1, above ^ below
        odd, carry = left ^ right ^ middle, left & right | middle & (left | right)
        west, east, both = twos << 1, twos >> 1, above & below
        has_one_pair = (west ^ east ^ both ^ carry) & ~(west & east | both & carry)
        following[y + 1] = has_one_pair & (odd | row)


@_compiled
def _advance(rows: Integers, spare: Integers, generations: int) -> None:
    for _ in range(generations):
        step(rows, spare)
        for y in range(ROWS):
            rows[y] = spare[y]


@_compiled
def _count(row: int) -> int:
    count = 0
    while row:
        row, count = row & row - 1, count + 1
    return count


@_compiled
def key_of(rows: Integers) -> int:
    """Return a hash of a board's cells, wherever they lie."""
    columns, key, gap = 0, 0, 0
    for row in rows:
        columns |= row
    left = _count((columns & -columns) - 1)
    for row in rows:
        gap += key != 0
        if row:
            key, gap = (key + (gap << 40) + (row >> left)) * 0x2D358DCCAA6C78A5, 0
            key ^= key >> 29
    return key


@_compiled
def _put_down(rows: Integers, start: Integers, sparks: Integers, choices: Integers, placed: Integers) -> bool:
    """Put a random spark two cells from a live one, where it has room. Write its number, its turns, its x and its y."""
    for _ in range(_ATTEMPTS):
        y = np.random.randint(REACH + 2, ROWS - REACH - 2)
        row = rows[y]
        if not row:
            continue
        for _ in range(np.random.randint(_count(row))):
            row &= row - 1
        turns, aside = np.random.randint(4), np.random.randint(-2, 3)
        x = _count((row & -row) - 1) - 2 * _COSINES[turns] - aside * _SINES[turns]
        y += aside * _COSINES[turns] - 2 * _SINES[turns]
        number, touching = choices[np.random.randint(len(choices))], 0
        for i in range(2 * REACH + 1):
            touching |= sparks[number, turns, 1, i] << x - REACH & (rows[y - REACH + i] | start[y - REACH + i])
        if not touching:
            for i in range(2 * REACH + 1):
                rows[y - REACH + i] |= sparks[number, turns, 0, i] << x - REACH
            placed[0], placed[1], placed[2], placed[3] = number, turns, x, y
            return True
    return False


@_compiled
def _product(rows: Integers, spare: Integers, start: Integers, keys: Integers) -> int:
    """Run a board, and return the place of the key that it soon has with some of the input left, or else -1."""
    for _ in range(_LOOKS):
        _advance(rows, spare, _LOOK_EVERY)
        step(rows, spare)
        kept, gained, changes = 0, 0, 0
        for y in range(ROWS):
            kept, gained = kept + _count(rows[y] & start[y]), gained + _count(rows[y] & ~start[y])
            changes |= rows[y] ^ spare[y]
        if kept < _LEAST_KEPT or gained > _MOST_GAINED:
            break
        key = key_of(rows)
        place = int(np.searchsorted(keys, key))
        if place < len(keys) and keys[place] == key:
            return place
        if not changes:
            break
    return -1


@_compiled
def search(
    phases: Integers, sparks: Integers, choices: Integers, keys: Integers, trials: int, seed: int, hits: Integers
) -> int:
    """Try random sparks on an object's phases, and return how many trials left a board with one of some sorted keys.

    `sparks` has the cells and the room of each spark in each turn, and `choices` lists their numbers. A hit has a row
    for each spark: what `_put_down` writes, its generation, and the place of the key.
    """
    np.random.seed(seed)
    rows, spare, count = phases[0].copy(), np.zeros_like(phases[0]), 0
    for _ in range(trials):
        generation, is_placed = np.random.randint(len(phases)), True
        start = phases[generation]
        for y in range(ROWS):
            rows[y] = start[y]
        for spark in range(hits.shape[1]):
            delay = np.random.randint(_LONGEST_DELAY + 1) if spark else 0
            _advance(rows, spare, delay)
            generation += delay
            hits[count, spark, 4] = generation
            is_placed &= _put_down(rows, start, sparks, choices, hits[count, spark])
        place = _product(rows, spare, start, keys) if is_placed else -1
        if place >= 0:
            hits[count, 0, 5] = place
            count += 1
            if count == len(hits):
                break
    return count
