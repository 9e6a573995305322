"""Gathering the places that are alive in any generation, a whole tile of the engine's at a time."""

from quadrat.analysis.native.structs import Trace
from quadrat.hashlife.native.structs import Field
from quadrat.jit.compiler import Pointer, inlined
from quadrat.jit.intrinsics import at, bit_count, item, long_at, mix, trailing_zeros

# Arbitrary odd constants with half their bits set.
_A, _B = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3


@inlined
def _square_at(trace: Trace, x: int, y: int) -> int:
    """Return the number of the square that has this corner, which is added if need be."""
    slots, corners, slot = trace.slots, trace.corners, mix(x ^ _A, y ^ _B) & trace.slot_mask
    while slots[slot] and (corners[2 * slots[slot] - 2] != x or corners[2 * slots[slot] - 1] != y):
        slot = (slot + 1) & trace.slot_mask
    if not slots[slot]:
        corners[2 * trace.count], corners[2 * trace.count + 1] = x, y
        trace.count += 1
        slots[slot] = trace.count
    return int(slots[slot] - 1)


def add_to_trace(trace: Trace, field: Field) -> int:
    """Add the live cells of a tile stepper, and return their number; or -1 if there may be no room for them."""
    sheet, level = item(field.sheets, field.present), field.leaf_level
    if trace.count + sheet.count > trace.capacity:
        return -1
    longs, population = 1 << (2 * level - 6), 0
    for index in range(1, sheet.count):
        tile, cells = item(sheet.tiles, index), at(sheet.cells, index * field.width)
        if not tile.live:
            continue
        square = _square_at(trace, sheet.x + (tile.column << level), sheet.y + (tile.row << level))
        bits = at(trace.bits, square * longs)
        for i in range(longs):
            alive = long_at(cells, 2 * i)
            for plane in range(1, field.planes):
                alive |= long_at(cells, 2 * (plane * longs + i))
            bits[i] |= alive
            population += bit_count(alive)
    return population


def list_trace(trace: Trace, level: int, cells: Pointer) -> int:
    """List the places as cells in state 1. Squares overlap, so a place may be listed more than once."""
    longs, count = 1 << (2 * level - 6), 0
    for square in range(trace.count):
        for i in range(longs):
            alive = trace.bits[square * longs + i]
            while alive:
                bit = 64 * i + trailing_zeros(alive)
                cells[3 * count] = trace.corners[2 * square] + (bit & ((1 << level) - 1))
                cells[3 * count + 1] = trace.corners[2 * square + 1] + (bit >> level)
                cells[3 * count + 2] = 1
                count, alive = count + 1, alive & (alive - 1)
    return count
