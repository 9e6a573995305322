"""Stepping only the windows around a few signals, on a bitmap where everything else repeats.

The cells are there three times over, and a step is four generations. So a step overwrites the cells of twelve
generations before, and a change is a difference from those: whatever has a period that divides 12 costs nothing.

Every change is in the middle 16 by 16 of some window. So the next step's are in its middle 24 by 24, which is just
what the window decides. Where windows overlap, the first to be stepped takes the changes, and the other may end.
"""

from quadrat.hashlife.native.structs import (
    DONE,
    FULL,
    PATCH_REACH,
    PAUSED,
    WINDOW_COPIES,
    WINDOW_SIDE,
    Window,
    WindowBoard,
)
from quadrat.jit.compiler import inlined, native
from quadrat.jit.intrinsics import at, call_kernel, item, leading_zeros, trailing_zeros

# The first and last lines of a window's middle.
_FIRST, _LAST = 2 * PATCH_REACH, WINDOW_SIDE - 2 * PATCH_REACH - 1
# A window that comes this near an edge can't cross it before the turn ends.
_BORDER = WINDOW_COPIES * WINDOW_SIDE


@inlined
def _moves(lines: int) -> tuple[int, int]:
    """Return how far to move a window so that these lines are in its middle.

    The two differ if that takes two windows.
    """
    first, last = trailing_zeros(lines), 63 - leading_zeros(lines)
    least, most = last - _LAST, first - _FIRST
    if least > most:
        return most, least
    # A signal is given most of the room on the side that it is making for, and a little to waver in.
    slack = (most - least) >> 2
    move = most - slack if least > 0 else least + slack if most < 0 else 0
    return move, move


@inlined
def _add(board: WindowBoard, x: int, y: int) -> None:
    if board.count < board.capacity:
        board.later[2 * board.count], board.later[2 * board.count + 1] = x, y
    board.count += 1
    if min(x, y, board.width - WINDOW_SIDE - x, board.height - WINDOW_SIDE - y) < _BORDER:
        board.outgrown = 1


@native
def _step(board: WindowBoard, most: int) -> None:
    """Step every window. A lone one may make up to so many steps."""
    window: Window = item(board.window, 0)
    corners, count, copy = board.corners, board.count, board.copy
    steps, board.count = most if count == 1 else 1, 0
    for i in range(count):
        x, y = corners[2 * i], corners[2 * i + 1]
        window.shift, window.y, window.copy, window.steps = x & (WINDOW_SIDE - 1), y, copy, steps
        strip = at(board.cells, x // WINDOW_SIDE * window.strip)
        call_kernel(board.code, strip, board.window, strip, strip, strip, 0, 0, 0)
        if window.rows:
            (left, right), (top, bottom) = _moves(window.columns), _moves(window.rows)
            _add(board, x + left, y + top)
            if right != left:
                _add(board, x + right, y + top)
            if bottom != top:
                _add(board, x + left, y + bottom)
            if right != left and bottom != top:
                _add(board, x + right, y + bottom)
    made = steps - window.steps if count else 1
    board.corners, board.later = board.later, corners
    board.copy, board.remaining = (copy + made) % WINDOW_COPIES, board.remaining - made
    board.stepped += count * made


def step_windows(board: WindowBoard, effort: int) -> int:
    """Run the remaining steps until they are DONE, or until the board or its list of windows is FULL.

    It is PAUSED at the end of a turn, when `effort` windows have been stepped or there are none.
    """
    end = board.stepped + effort
    while board.remaining:
        must_pause = board.stepped >= end or not board.count
        if board.count > board.capacity or (board.outgrown and not board.copy):
            return FULL
        if must_pause and not board.copy:
            return PAUSED
        _step(board, min(board.remaining, WINDOW_COPIES - board.copy if must_pause or board.outgrown else effort))
    return DONE
