"""Stepping a board, for chaos. A tile is stepped only if it, or the near edge of a neighbour, has changed.

A step is four generations, so whatever is still or has period 2 or 4 costs nothing.

Each thread keeps to a band of rows, which stays in its core's cache. A row waits only for the rows beside it to
have had the step before, so the threads never all stop together.
"""

from quadrat.hashlife.native.structs import BOILING, PATCH_REACH, STEPPED, RawBoard
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import acquire, at, bit_count, call_kernel, fetch_add, pause, publish

_EDGE = (1 << PATCH_REACH) - 1
# A tile with changes in more columns than this holds more than a small spaceship or two.
_CALM_COLUMNS = 10


@inlined
def _wake(due: Pointer, changes: int, side: int) -> None:
    """Flag a tile, and those beside it that some changes are within reach of. Threads may do so together."""
    if changes:
        due[0] = 1
        if changes & _EDGE << PATCH_REACH:
            at(due, -1)[0] = 1
        if changes & _EDGE << side:
            due[1] = 1


@native
def step_row(board: RawBoard, row: int, odd: int, generations: int, parity: int, changes: Pointer) -> tuple[int, int]:
    """Step a row's due tiles. Return their number, and how many of them were boiling."""
    columns, width, kernel = board.columns, board.width, board.kernel
    now, later = (odd * board.rows + row) * columns, ((1 - odd) * board.rows + row) * columns
    stepped, boiling = 0, 0
    for column in range(1, columns - 1):
        if not board.due[now + column]:
            continue
        board.due[now + column] = 0
        own, out = at(board.cells, (now + column) * width), at(board.cells, (later + column) * width)
        above, below = at(own, -columns * width), at(own, columns * width)
        call_kernel(kernel.code, above, own, changes, below, out, generations, parity, kernel.data)
        due = at(board.due, later + column)
        _wake(due, changes[0], board.side)
        _wake(at(due, -columns), changes[1], board.side)
        _wake(at(due, columns), changes[2], board.side)
        stepped, boiling = stepped + 1, boiling + (bit_count(changes[0]) > _CALM_COLUMNS)
    return stepped, boiling


def sweep(board: RawBoard, first: int, stop: int, steps: int, changes: Pointer) -> int:
    """Do one band's part in an even number of steps. `changes` is scratch space for three numbers."""
    stepped, boiling = 0, 0
    for step in range(steps):
        for row in range(first, stop):
            while min(acquire(at(board.finished, row - 1)), acquire(at(board.finished, row + 1))) < step:
                if acquire(board.abandoned):
                    return 0
                pause()
            tiles, busy = step_row(board, row, step & 1, PATCH_REACH, 0, changes)
            publish(at(board.finished, row), step + 1)
            stepped, boiling = stepped + tiles, boiling + busy
    fetch_add(at(board.counts, STEPPED), stepped)
    fetch_add(at(board.counts, BOILING), boiling)
    return 0
