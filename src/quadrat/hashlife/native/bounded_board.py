"""Stepping a board that covers a bounded grid. Each thread keeps to a band of rows, as on the plane.

A pass has two stages. First each band fills its part of the border around the grid, from wherever the edges are
joined to. Then it steps its tiles. A seam may join any two bands, so all of them wait for each other between stages.

On a torus one border lasts for a step of four generations. Elsewhere it lasts for one. Only the rim, which is the tiles
that can feel the border, then goes through four passes, and the middle still takes its four generations in the first.
"""

from quadrat.hashlife.native.dense import step_row
from quadrat.hashlife.native.structs import Edges, RawBoard
from quadrat.jit.compiler import Pointer, inlined
from quadrat.jit.intrinsics import acquire, at, call_kernel, item, pause, prefetch, publish
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE

# A wait of so many spins, about a millisecond, ends the sweep. A thread may have lost its core, and then every wait
# would last as long. Python decides afresh how many threads to use.
_PATIENCE = 50_000
# A twisted seam reads what another core has just written, so its words are asked for this many moves early.
_MOVES_AHEAD = 128


@inlined
def _cells_after(board: RawBoard, edges: Edges, copy: int, passes: int) -> Pointer:
    """Return where the rim is after so many passes of a step that starts from this copy."""
    words = board.rows * board.columns * board.width
    if passes == 0:
        return at(board.cells, copy * words)
    if passes == edges.passes:
        return at(board.cells, (1 - copy) * words)
    return at(edges.spare, (passes & 1) * words)


@inlined
def _fill_border(board: RawBoard, edges: Edges, first: int, stop: int, copy: Pointer) -> None:
    """Fill the border in some rows of tiles.

    A word that another band reads meanwhile is changed only in bits that it ignores.
    """
    for plane in range(edges.planes):
        cells = at(copy, plane * board.width // edges.planes)
        end = edges.first_moves[stop]
        for number in range(edges.first_moves[first], end):
            prefetch(at(cells, item(edges.moves, min(number + _MOVES_AHEAD, end - 1)).source))
            move = item(edges.moves, number)
            bits = cells[move.source] & 0xFFFFFFFF
            turned = bits << move.turn | bits >> (32 - move.turn)
            cells[move.target] = cells[move.target] & ~move.mask | turned & move.mask


@inlined
def _middle(board: RawBoard, edges: Edges, row: int, depth: int) -> tuple[int, int]:
    """Return the first column and the stop of a row's tiles that are more than `depth` tiles from the rim."""
    first, stop = 2 + depth, edges.right - depth
    if row < 2 + depth or row >= edges.bottom - depth or stop <= first:
        return 1, 1
    return first, stop


@inlined
def _flag_rim(board: RawBoard, edges: Edges, row: int, copy: int, depth: int, is_due: int) -> None:
    """Set the flags on a row's part of the rim, and on so many tiles within it."""
    due = at(board.due, (copy * board.rows + row) * board.columns)
    first, stop = _middle(board, edges, row, depth)
    for column in range(1, first):
        due[column] = is_due
    for column in range(stop, board.columns - 1):
        due[column] = is_due


@inlined
def _step_middle(board: RawBoard, edges: Edges, row: int, copy: int, parity: int, changes: Pointer) -> None:
    """Give a whole step to a row's tiles that need no further border. Those that feel the border never sleep."""
    if edges.passes == 1:
        _flag_rim(board, edges, row, copy, 0, 1)
    else:
        # The rim is stepped apart and wakes nothing, so the tiles beside it never sleep either.
        _flag_rim(board, edges, row, copy, 1, 1)
        _flag_rim(board, edges, row, copy, 0, 0)
    step_row(board, row, copy, edges.generations, parity, changes)


@inlined
def _step_rim(board: RawBoard, edges: Edges, row: int, copy: int, passes: int, parity: int, changes: Pointer) -> None:
    """Give one more generation to a row's part of the rim.

    Until the last, the tiles beside the rim get it too. They go wrong from their far sides, but by only three cells.
    """
    now, later = _cells_after(board, edges, copy, passes), _cells_after(board, edges, copy, passes + 1)
    first, stop = _middle(board, edges, row, 0 if passes + 1 == edges.passes else 1)
    kernel, line, skipped = board.kernel, board.columns * board.width, stop - first
    for number in range(1, board.columns - 1 - skipped):
        place = row * line + (number if number < first else number + skipped) * board.width
        above, own, below = at(now, place - line), at(now, place), at(now, place + line)
        call_kernel(kernel.code, above, own, changes, below, at(later, place), 1, (parity + passes) & 1, kernel.data)


@inlined
def _meet(board: RawBoard, edges: Edges, band: int, stage: int) -> int:
    """Wait until all the bands have finished so many stages. Return the spins, or -1 if the sweep was abandoned."""
    spins = 0
    publish(at(edges.stages, band * WORDS_IN_A_CACHE_LINE), stage)
    for other in range(edges.band_count):
        while acquire(at(edges.stages, other * WORDS_IN_A_CACHE_LINE)) < stage:
            if acquire(board.abandoned):
                return -1
            pause()
            spins += 1
    return spins


def sweep_bounded(board: RawBoard, edges: Edges, band: int, steps: int, changes: Pointer) -> int:
    """Do one band's part in up to so many steps.

    Return the number made. `changes` is scratch space for three numbers.
    """
    first, stop, stage, spins = edges.bands[band], edges.bands[band + 1], 0, 0
    # The rows of tiles above and below the grid hold only border.
    top, bottom = 0 if band == 0 else first, board.rows if band == edges.band_count - 1 else stop
    for step in range(steps):
        copy, parity = (edges.present + step) & 1, (edges.parity + step * edges.generations) & 1
        for passes in range(edges.passes):
            _fill_border(board, edges, top, bottom, _cells_after(board, edges, copy, passes))
            more_spins = _meet(board, edges, band, stage + 1)
            if more_spins < 0:
                return step
            # The flag is set only in this stage, and read only in the other, so all the bands stop after the same step.
            if spins + more_spins > _PATIENCE:
                publish(edges.stalled, 1)
            for row in range(first, stop):
                if edges.passes > 1:
                    _step_rim(board, edges, row, copy, passes, parity, changes)
                if passes == 0:
                    _step_middle(board, edges, row, copy, parity, changes)
            spins, stage = _meet(board, edges, band, stage + 2), stage + 2
            if spins < 0:
                return step
        if acquire(edges.stalled):
            return step + 1
    return steps
