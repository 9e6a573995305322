"""Putting a few sparks down beside a still life of Life, with no gliders, and seeing what it becomes.

A board is a word for each row. A spark has `2 * REACH + 1` rows about its front cell, which is at the bit `REACH`.
"""

import numpy as np
from numba import njit

from quadrat.hashlife.construction import Integers

ROWS, REACH = 32, 8
_ATTEMPTS, _LONGEST_DELAY, _LOOK_EVERY, _LOOKS = 30, 5, 8, 6
# A trial is given up when fewer of the input's cells are alive, or when it has gained more.
_LEAST_KEPT, _MOST_GAINED = 3, 30
_COSINES, _SINES = (1, 0, -1, 0), (0, 1, 0, -1)


@njit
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


@njit
def _advance(rows: Integers, spare: Integers, generations: int) -> None:
    for _ in range(generations):
        step(rows, spare)
        for y in range(ROWS):
            rows[y] = spare[y]


@njit
def _count(row: int) -> int:
    count = 0
    while row:
        row, count = row & row - 1, count + 1
    return count


@njit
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


@njit
def _put_down(rows: Integers, still: Integers, sparks: Integers, choices: Integers, placed: Integers) -> bool:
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
            touching |= sparks[number, turns, 1, i] << x - REACH & (rows[y - REACH + i] | still[y - REACH + i])
        if not touching:
            for i in range(2 * REACH + 1):
                rows[y - REACH + i] |= sparks[number, turns, 0, i] << x - REACH
            placed[0], placed[1], placed[2], placed[3] = number, turns, x, y
            return True
    return False


@njit
def _settles(rows: Integers, spare: Integers, still: Integers) -> bool:
    """Run a board, and say whether it soon stands still with some of the input left."""
    for _ in range(_LOOKS):
        _advance(rows, spare, _LOOK_EVERY)
        step(rows, spare)
        kept, gained, changes = 0, 0, 0
        for y in range(ROWS):
            kept, gained = kept + _count(rows[y] & still[y]), gained + _count(rows[y] & ~still[y])
            changes |= rows[y] ^ spare[y]
        if kept < _LEAST_KEPT or gained > _MOST_GAINED:
            return False
        if not changes:
            return True
    return False


@njit
def search(
    still: Integers, sparks: Integers, choices: Integers, keys: Integers, trials: int, seed: int, hits: Integers
) -> int:
    """Try random sparks on a still life, and return how many trials left a board that has one of some sorted keys.

    `sparks` has the cells and the room of each spark in each turn, and `choices` lists their numbers. A hit has a row
    for each spark: what `_put_down` writes, its generation, and the place of the key.
    """
    np.random.seed(seed)
    rows, spare, count = still.copy(), np.zeros_like(still), 0
    for _ in range(trials):
        for y in range(ROWS):
            rows[y] = still[y]
        generation, is_placed = 0, True
        for spark in range(hits.shape[1]):
            delay = np.random.randint(_LONGEST_DELAY + 1) if spark else 0
            _advance(rows, spare, delay)
            generation += delay
            hits[count, spark, 4] = generation
            is_placed &= _put_down(rows, still, sparks, choices, hits[count, spark])
        if is_placed and _settles(rows, spare, still):
            key = key_of(rows)
            place = np.searchsorted(keys, key)
            if place < len(keys) and keys[place] == key:
                hits[count, 0, 5] = place
                count += 1
                if count == len(hits):
                    break
    return count
