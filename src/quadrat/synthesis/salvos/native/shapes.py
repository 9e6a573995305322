"""Recognising wanted objects on a board, alone or among debris."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, mix, trailing_zeros
from quadrat.synthesis.salvos.native.structs import LARGE, SalvoBoard, ShapeTable

_SALT, _FACTOR = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3


@inlined
def hash_of(rows: Pointer, top: int, bottom: int) -> int:
    """Return a hash of the cells from the row `top` to the row `bottom`, wherever they lie. It is never 0."""
    columns, value = 0, 0
    for y in range(top, bottom + 1):
        columns |= rows[y]
    left = trailing_zeros(columns)
    for y in range(top, bottom + 1):
        value = mix(value ^ _SALT ^ rows[y] >> left, _FACTOR)
    return value | 1


@inlined
def _slot(shapes: ShapeTable, value: int) -> int:
    slot: int = value >> 8 & shapes.mask
    while shapes.slots[2 * slot] != 0 and shapes.slots[2 * slot] != value:
        slot = slot + 1 & shapes.mask
    return slot


@inlined
def _is_wanted(shapes: ShapeTable, value: int, debris: int) -> bool:
    slot = _slot(shapes, value)
    if shapes.slots[2 * slot] == 0 or debris >= shapes.limits[shapes.slots[2 * slot + 1]]:
        return False
    shapes.found, shapes.debris = shapes.slots[2 * slot + 1], debris
    return True


def want(shapes: ShapeTable, cells: Pointer, count: int, width: int, height: int, number: int) -> int:
    """Enter the eight images of some cells, whose box has its corner at the origin."""
    rows = shapes.cluster
    for image in range(8):
        for y in range(LARGE):
            rows[y] = 0
        for i in range(count):
            x = width - 1 - cells[3 * i] if image & 1 else cells[3 * i]
            y = height - 1 - cells[3 * i + 1] if image & 2 else cells[3 * i + 1]
            if image & 4:
                x, y = y, x
            rows[y] |= 1 << x
        value = hash_of(rows, 0, (width if image & 4 else height) - 1)
        slot = _slot(shapes, value)
        shapes.slots[2 * slot], shapes.slots[2 * slot + 1] = value, number
    for y in range(LARGE):
        rows[y] = 0
    return 0


@native
def is_alone(shapes: ShapeTable, board: SalvoBoard, debris: int) -> bool:
    """Say whether all that is on the board is one wanted object. `debris` is what is counted against it anyway."""
    population, rows = board.summary[0], board.rows
    if not shapes.smallest <= population <= shapes.largest:
        return False
    if population == 0:
        return _is_wanted(shapes, 1, debris)
    top, bottom = 0, board.side - 1
    while rows[top] == 0:
        top += 1
    while rows[bottom] == 0:
        bottom -= 1
    return _is_wanted(shapes, hash_of(rows, top, bottom), debris)


@inlined
def _gather(cluster: Pointer, rows: Pointer, top: int, side: int) -> int:
    """Grow a cluster from the first cell of the row `top`, by cells within two of it. Return its last row."""
    cluster[top], bottom, is_growing = rows[top] & -rows[top], top, True
    while is_growing:
        is_growing, y = False, top
        while y <= bottom + 2 and y < side:
            near = cluster[y - 2] | cluster[y - 1] | cluster[y] | cluster[y + 1] | cluster[y + 2]
            near |= near << 1 | near >> 1
            row = rows[y] & (near | near << 1 | near >> 1)
            if row != cluster[y]:
                cluster[y], bottom, is_growing = row, max(bottom, y), True
            y += 1
    return bottom


@native
def is_among(shapes: ShapeTable, board: SalvoBoard, debris: int) -> bool:
    """Say whether some cluster on the board is a wanted object, with few enough other cells. This clears cells."""
    rows, cluster, population = board.rows, at(shapes.cluster, 2), board.summary[0]
    left, top = population, 0
    while left >= max(shapes.smallest, 1):
        while rows[top] == 0:
            top += 1
        bottom, size = _gather(cluster, rows, top, board.side), 0
        for y in range(top, bottom + 1):
            size += bit_count(cluster[y])
        is_found = shapes.smallest <= size <= shapes.largest and _is_wanted(
            shapes, hash_of(cluster, top, bottom), debris + population - size
        )
        for y in range(top, bottom + 1):
            rows[y] ^= cluster[y]
            cluster[y] = 0
        if is_found:
            return True
        left -= size
    return False
