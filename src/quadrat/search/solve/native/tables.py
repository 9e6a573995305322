"""For two rows that lie one above the other: the third rows that make the second into each given row.

A pair's table is made when it is first needed. It holds, as 16-bit numbers, where each result's third rows begin
in a list, and then that list.
"""

from typing import Any

import numpy as np

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import acquire, at, fetch_add, publish
from quadrat.search.solve.native.structs import TABLES_MADE


@inlined
def _get(table: Pointer, index: int) -> int:
    return int(np.int64(table[2 * index]) | np.int64(table[2 * index + 1]) << 8)


@inlined
def _put(table: Pointer, index: int, value: int) -> None:
    table[2 * index], table[2 * index + 1] = value, value >> 8


@inlined
def table_at(strip: Any, number: int) -> Pointer:
    return at(strip.tables, number * strip.table_bytes)


@inlined
def giving(table: Pointer, result: int) -> tuple[int, int]:
    """Return the range of places in the list that hold the third rows which give a result."""
    return _get(table, result), _get(table, result + 1)


@inlined
def listed(strip: Any, table: Pointer, place: int) -> int:
    return _get(table, strip.row_count + 1 + place)


@inlined
def table_number(strip: Any, first: int, second: int) -> int:
    number: int = acquire(at(strip.numbers, first << strip.width | second))
    return number if number else _new_table(strip, first, second)


@native
def _find_results(strip: Any, first: int, second: int) -> None:
    """Work out what each third row gives. The results have a cell more at each end."""
    results, widened, count = strip.results, strip.widened, strip.row_count
    for third in range(count):
        results[third] = 0
    for cell in range(strip.width + 2):
        above = (widened[first] >> cell & 7) << 6 | (widened[second] >> cell & 7) << 3
        lives = 0
        for below in range(8):
            lives |= int(np.int64(strip.cases[above | below])) << below
        for third in range(count):
            results[third] |= (lives >> (widened[third] >> cell & 7) & 1) << cell


@native
def _new_table(strip: Any, first: int, second: int) -> int:
    """Make a pair's table, and return its number. With no room, set `is_full` and return table 0, which is empty."""
    number: int = fetch_add(at(strip.counters, TABLES_MADE), 1) + 1
    if number >= strip.most_tables:
        strip.is_full = 1
        return 0
    _find_results(strip, first, second)
    table, outputs, count = table_at(strip, number), at(strip.outputs, number * strip.words), strip.row_count
    # This is a counting sort. A table's memory is zero until it is made.
    results, outside = strip.results, strip.outside
    for third in range(count):
        if not results[third] & outside:
            result = results[third] >> 1 & count - 1
            _put(table, result, _get(table, result) + 1)
            outputs[result >> 6] |= 1 << (result & 63)
    total = 0
    for result in range(count + 1):
        total += _get(table, result)
        _put(table, result, total)
    for rank in range(count - 1, -1, -1):
        third = strip.order[rank]
        if not results[third] & outside:
            result = results[third] >> 1 & count - 1
            place = _get(table, result) - 1
            _put(table, result, place)
            _put(table, count + 1 + place, third)
    publish(at(strip.numbers, first << strip.width | second), number)
    strip.effort -= count
    return number
