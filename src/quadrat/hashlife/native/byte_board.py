"""Stepping a board of bytes, for rules of weighted sums. Only the surroundings of changes are stepped.

The board is there twice, for even generations and for odd. So a step overwrites the generation before last, and a
change is a difference from that: whatever is still or has period 2 costs nothing.

Each tile has a box of cells that are due a step. The first thread lists the tiles that have one, and all threads take
them from the list.
"""

from ctypes import c_int64

from quadrat.hashlife.native import job_list
from quadrat.hashlife.native.structs import (
    DONE,
    FULL,
    LANES,
    OPEN,
    PAUSED,
    TORUS,
    Box,
    Bytes,
    Longs,
    RawByteBoard,
)
from quadrat.jit.compiler import Exports, Pointer, inlined, native
from quadrat.jit.intrinsics import at, call_kernel, item


@inlined
def _widen(box: Box, left: int, top: int, right: int, bottom: int) -> None:
    """Make a box hold another, unless that is empty."""
    if right and box.right:
        box.left, box.top = min(box.left, left), min(box.top, top)
        box.right, box.bottom = max(box.right, right), max(box.bottom, bottom)
    elif right:
        box.left, box.top, box.right, box.bottom = left, top, right, bottom


@inlined
def _note_alive(board: RawByteBoard, tile: int, box: Box) -> None:
    _widen(item(board.used, tile), box.left, box.top, box.right, box.bottom)
    _widen(item(board.hull, 0), box.left, box.top, box.right, box.bottom)


@native
def _wake(board: RawByteBoard, left: int, top: int, right: int, bottom: int) -> None:
    """Make due all the cells that can feel those in a box."""
    radius, level = board.radius, board.tile_level
    left, top, right, bottom = left - radius, top - radius, right + radius, bottom + radius
    if board.edges != TORUS:
        hull, beyond = item(board.hull, 0), board.birth_radius
        left, top = max(left, hull.left - beyond), max(top, hull.top - beyond)
        right, bottom = min(right, hull.right + beyond), min(bottom, hull.bottom + beyond)
    if board.edges == OPEN and (min(left, top) < 0 or right > board.width or bottom > board.height):
        board.outgrown = 1
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, board.width), min(bottom, board.height)
    if left >= right or top >= bottom:
        return
    for row in range(top >> level, ((bottom - 1) >> level) + 1):
        for column in range(left >> level, ((right - 1) >> level) + 1):
            tile, x, y = row * board.columns + column, column << level, row << level
            due = item(board.due, tile)
            if not due.right:
                board.jobs[board.job_count] = tile
                board.job_count += 1
            _widen(due, max(left, x), max(top, y), min(right, x + (1 << level)), min(bottom, y + (1 << level)))


@native
def _spread(board: RawByteBoard, box: Box) -> None:
    """Wake the surroundings of a box of changes. On a torus, copy it to the border beyond the opposite edges too."""
    _wake(board, box.left, box.top, box.right, box.bottom)
    radius, cells = board.radius, at(board.cells, board.present * board.size)
    if board.edges != TORUS:
        return
    for image in range(9):
        dx, dy = (image % 3 - 1) * board.width, (image // 3 - 1) * board.height
        left, right = max(box.left + dx, -radius), min(box.right + dx, board.width + radius)
        top, bottom = max(box.top + dy, -radius), min(box.bottom + dy, board.height + radius)
        if (dx or dy) and left < right and top < bottom:
            for y in range(top, bottom):
                source, target = at(cells, (y - dy) * board.stride + left - dx), at(cells, y * board.stride + left)
                for x in range(right - left):
                    target[x] = source[x]
            _wake(board, left, top, right, bottom)


@native
def _step_tile(board: RawByteBoard, tile: int, scratch: Pointer, numbers: Pointer) -> None:
    due, changed, shape, edges = item(board.due, tile), item(board.changed, tile), numbers, at(numbers, 4)
    # Whole vectors from here stay within the tile, so no two threads write the same cells.
    left, top = due.left & -LANES, due.top
    shape[0], shape[1], shape[2] = due.right - left, due.bottom - top, board.odd + top
    place = top * board.stride + left
    cells, out = (
        at(board.cells, board.present * board.size + place),
        at(board.cells, (1 - board.present) * board.size + place),
    )
    call_kernel(board.code, cells, scratch, shape, edges, out, board.stride, board.parity, board.data)
    changed.left, changed.top, changed.bottom = left + edges[0], top + edges[1], top + edges[3]
    changed.right = left + edges[2] if edges[2] else 0


@native
def _take_job(board: RawByteBoard, scratch: Pointer, numbers: Pointer) -> None:
    job = job_list.take(board.signals)
    if job >= 0:
        _step_tile(board, board.jobs[job], scratch, numbers)
        job_list.finish(board.signals)


@native
def _generation(board: RawByteBoard, scratch: Pointer, numbers: Pointer) -> None:
    count = board.job_count
    job_list.post(board.signals, count)
    while not job_list.are_finished(board.signals):
        _take_job(board, scratch, numbers)
    board.present, board.parity, board.job_count, board.area = 1 - board.present, 1 - board.parity, 0, 0
    for i in range(count):
        due = item(board.due, board.jobs[i])
        board.area += (due.right - due.left + 2 * board.radius) * (due.bottom - due.top + 2 * board.radius)
        board.stepped[i], due.right = board.jobs[i], 0
    for i in range(count):
        changed, used = item(board.changed, board.stepped[i]), item(board.used, board.stepped[i])
        if board.is_new:
            # The cells that were loaded didn't come from the other copy, so they may not be there two steps later.
            _widen(changed, used.left, used.top, used.right, used.bottom)
        _note_alive(board, board.stepped[i], changed)
    for i in range(count):
        if item(board.changed, board.stepped[i]).right:
            _spread(board, item(board.changed, board.stepped[i]))
    board.is_new = 0


def begin(board: RawByteBoard, corners: Pointer, count: int) -> int:
    """Take note of the leaves that have been put on an empty board, listed by the x and y of their corners."""
    for i in range(count):
        x, y, box = corners[2 * i], corners[2 * i + 1], item(board.changed, 0)
        box.left, box.top, box.right, box.bottom = x, y, min(x + LANES, board.width), min(y + LANES, board.height)
        _note_alive(board, (y >> board.tile_level) * board.columns + (x >> board.tile_level), box)
    for tile in range(board.columns * (((board.height - 1) >> board.tile_level) + 1)):
        if item(board.used, tile).right:
            _spread(board, item(board.used, tile))
    board.is_new = 1
    return 0


def lead(board: RawByteBoard, scratch: Pointer, numbers: Pointer, effort: int) -> int:
    """Run the remaining generations until they are DONE, the board is FULL, or `effort` cells have been read."""
    while board.remaining and board.job_count and effort > 0 and not board.outgrown:
        _generation(board, scratch, numbers)
        board.remaining, effort = board.remaining - 1, effort - board.area
    job_list.dismiss(board.signals)
    if not board.job_count:
        board.present, board.parity = board.present ^ board.remaining & 1, board.parity ^ board.remaining & 1
        board.remaining = 0
    if not board.remaining:
        return DONE
    return FULL if board.outgrown else PAUSED


def assist(board: RawByteBoard, scratch: Pointer, numbers: Pointer) -> int:
    """Take jobs until the first thread's call is over. `numbers` is scratch space for eight."""
    while not job_list.is_dismissed(board.signals):
        _take_job(board, scratch, numbers)
    return PAUSED


EXPORTS: Exports = {
    begin: (RawByteBoard, Longs, c_int64),
    lead: (RawByteBoard, Bytes, Longs, c_int64),
    assist: (RawByteBoard, Bytes, Longs),
}
