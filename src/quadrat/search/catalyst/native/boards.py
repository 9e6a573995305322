"""Stepping boards, drawing shapes on them and comparing them. Only the box round a board's live cells is worked on."""

import numpy as np

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, call_kernel, leading_zeros, trailing_zeros
from quadrat.search.catalyst.native.bands import differing, xor_moved
from quadrat.search.catalyst.native.structs import (
    BAND,
    CELLS,
    DISTURBED,
    FAR,
    FIXED,
    LIVE,
    RUINED,
    WHOLE,
    ZONE,
    Arena,
    CatalystForm,
    Space,
)


@inlined
def rows_of(space: Space, board: Arena, column: int, plane: int) -> Pointer:
    return at(space.words, board.start + (column * space.planes + plane) * space.height)


@inlined
def joined(west: int, east: int, x: int) -> int:
    """Return the 64 cells that begin at bit x of the western of two words."""
    return np.int64(np.uint64(west) >> np.uint64(x)) | east << 1 << 63 - x  # type: ignore[return-value]


@inlined
def state_at(space: Space, board: Arena, x: int, y: int) -> int:
    state = 0
    for plane in range(space.planes):
        state |= (rows_of(space, board, x >> 6, plane)[y] >> (x & 63) & 1) << plane
    return state


@inlined
def layer_of(space: Space, form: CatalystForm, generation: int, layer: int) -> Pointer:
    phase = 0 if form.period == 1 else (form.phase + generation) % form.period
    return at(form.shapes, (phase * (CELLS + space.planes) + layer) * BAND * form.bands)


@inlined
def _frame_columns(form: CatalystForm, x: int) -> range:
    return range(x >> 6, x + form.width + 63 >> 6)


@inlined
def _moves(x: int, column: int) -> tuple[int, int]:
    """Return how far east and west a shape's rows are moved to lie in a column, if its frame begins at x."""
    return max(x - 64 * column, 0), max(64 * column - x, 0)


@inlined
def _moved(word: int, x: int, column: int) -> int:
    """Return the part of a shape's row that lies in a column, if its frame begins at x."""
    east, west = _moves(x, column)
    return word << east >> west


@inlined
def _include(board: Arena, left: int, top: int, right: int, bottom: int) -> None:
    board.left, board.top = min(board.left, left), min(board.top, top)
    board.right, board.bottom = max(board.right, right), max(board.bottom, bottom)


@inlined
def _columns(board: Arena) -> range:
    return range(board.left >> 6, board.right + 63 >> 6)


@native
def copy(space: Space, source: Arena, target: Arena) -> None:
    _include(target, source.left, source.top, source.right, source.bottom)
    for column in _columns(target):
        for plane in range(space.planes):
            old, new = rows_of(space, source, column, plane), rows_of(space, target, column, plane)
            for y in range(target.top, target.bottom):
                new[y] = old[y]
    target.left, target.top, target.right, target.bottom = source.left, source.top, source.right, source.bottom


@native
def toggle(space: Space, board: Arena, form: CatalystForm, generation: int, x: int, y: int) -> None:
    """Draw a catalyst with its frame's corner at (x, y), or rub it out if it is there."""
    for column in _frame_columns(form, x):
        for plane in range(space.planes):
            rows, cells = at(rows_of(space, board, column, plane), y), layer_of(space, form, generation, CELLS + plane)
            east, west = _moves(x, column)
            for band in range(form.bands):
                xor_moved(at(rows, BAND * band), at(cells, BAND * band), east, west)
    _include(board, x, y, x + form.width, y + form.height)


@inlined
def condition(space: Space, board: Arena, resting: Arena, form: CatalystForm, generation: int, x: int, y: int) -> int:
    """Return whether a catalyst is WHOLE, DISTURBED or RUINED, going by where the board differs from `resting`."""
    zone, fixed = layer_of(space, form, generation, ZONE), layer_of(space, form, generation, FIXED)
    disturbed = ruined = 0
    for column in _frame_columns(form, x):
        east, west = _moves(x, column)
        for plane in range(space.planes):
            seen, usual = at(rows_of(space, board, column, plane), y), at(rows_of(space, resting, column, plane), y)
            for band in range(form.bands):
                row = BAND * band
                disturbed |= differing(at(seen, row), at(usual, row), at(zone, row), east, west)
                ruined |= differing(at(seen, row), at(usual, row), at(fixed, row), east, west)
    return RUINED if ruined else DISTURBED if disturbed else WHOLE


@native
def has_room(space: Space, board: Arena, form: CatalystForm, generation: int, x: int, y: int) -> bool:
    """Return whether a catalyst's cells are all free. Different particles may share a square."""
    clashes = 0
    for column in _frame_columns(form, x):
        for plane in range(space.planes):
            cells = layer_of(space, form, generation, CELLS + plane if space.has_particles else LIVE)
            for row in range(form.height):
                clashes |= rows_of(space, board, column, plane)[y + row] & _moved(cells[row], x, column)
    return clashes == 0


@native
def is_sum(space: Space, total: Arena, rest: Arena, form: CatalystForm, generation: int, x: int, y: int) -> bool:
    """Return whether, within a catalyst's frame, `total` has just the catalyst and the `rest`."""
    wrong = 0
    for column in _frame_columns(form, x):
        for plane in range(space.planes):
            both, others = at(rows_of(space, total, column, plane), y), at(rows_of(space, rest, column, plane), y)
            cells = layer_of(space, form, generation, CELLS + plane)
            frame = _moved((1 << form.width) - 1, x, column)
            for row in range(form.height):
                wrong |= (both[row] ^ others[row] ^ _moved(cells[row], x, column)) & frame
    return wrong == 0 and has_room(space, rest, form, generation, x, y)


@inlined
def _alive(space: Space, board: Arena, column: int, y: int) -> int:
    cells = 0
    for plane in range(space.planes):
        cells |= rows_of(space, board, column, plane)[y]
    return cells


@native
def population(space: Space, board: Arena) -> int:
    count = 0
    for column in _columns(board):
        for y in range(board.top, board.bottom):
            count += bit_count(_alive(space, board, column, y))
    return count


@inlined
def _mark_round(space: Space, near: Arena, column: int, y: int, cells: int) -> None:
    left, right = 64 * column + trailing_zeros(cells), 64 * column + 64 - leading_zeros(cells)
    _include(near, left - 2, y - 2, right + 2, y + 3)
    west, own, east = (
        rows_of(space, near, column - 1, 0),
        rows_of(space, near, column, 0),
        rows_of(space, near, column + 1, 0),
    )
    for row in range(y - 2, y + 3):
        west[row] |= cells << 63 | cells << 62
        own[row] |= cells << 2 | cells << 1 | cells | joined(cells, 0, 1) | joined(cells, 0, 2)
        east[row] |= joined(cells, 0, 62) | joined(cells, 0, 63)


@native
def mark_near(space: Space, near: Arena, before: Arena, after: Arena, with_unchanged: int) -> None:
    """Mark each cell within two of one that has changed, and `with_unchanged` of any live one. `near` must be empty."""
    left, top = min(before.left, after.left), min(before.top, after.top)
    right, bottom = max(before.right, after.right), max(before.bottom, after.bottom)
    for column in range(left >> 6, right + 63 >> 6):
        for y in range(top, bottom):
            news = _alive(space, after, column, y) if with_unchanged else 0
            for plane in range(space.planes):
                news |= rows_of(space, before, column, plane)[y] ^ rows_of(space, after, column, plane)[y]
            if news:
                _mark_round(space, near, column, y, news)


@native
def _walk_rows(space: Space, source: Arena, target: Arena, column: int, top: int, bottom: int, phase: int) -> None:
    """Do a kernel's work by walking the rule's diagram for each cell that is beside a live one."""
    space.summary[0], space.summary[1], space.summary[2] = 0, FAR, -FAR
    for y in range(top, bottom):
        sites = 0
        for plane in range(space.planes):
            rows_of(space, target, column, plane)[y] = 0
        for row in range(y - 1, y + 2):
            cells = _alive(space, source, column, row)
            sites |= joined(_alive(space, source, column - 1, row), cells, 63)
            sites |= cells | joined(cells, _alive(space, source, column + 1, row), 1)
        while sites:
            bit, state = trailing_zeros(sites), space.roots[phase]
            sites &= sites - 1
            while state >= space.states:
                node = at(space.nodes, (state - space.states) * (space.states + 1))
                # The nine cells are numbered from the south-east.
                state = node[1 + state_at(space, source, 64 * column + bit + 1 - node[0] % 3, y + 1 - node[0] // 3)]
            for plane in range(space.planes):
                rows_of(space, target, column, plane)[y] |= (state >> plane & 1) << bit
            if state:
                space.summary[0] |= 1 << bit
                space.summary[1], space.summary[2] = min(space.summary[1], y - top), y + 1 - top


@inlined
def _step_rows(space: Space, source: Arena, target: Arena, column: int, top: int, bottom: int, generation: int) -> None:
    phase = space.parity + generation & space.phase_count - 1
    space.rows_stepped += bottom - top
    if space.kernels[phase]:
        old, new = at(rows_of(space, source, column, 0), top), at(rows_of(space, target, column, 0), top)
        call_kernel(space.kernels[phase], old, new, old, old, space.summary, bottom - top, space.height, 0)
    else:
        _walk_rows(space, source, target, column, top, bottom, phase)


@native
def step_frame(space: Space, source: Arena, waste: Arena, form: CatalystForm, generation: int, x: int, y: int) -> None:
    """Write the next generation of the cells in a catalyst's frame. The rest of `waste` then means nothing."""
    for column in _frame_columns(form, x):
        _step_rows(space, source, waste, column, y, y + form.height, generation)


@inlined
def step(space: Space, source: Arena, target: Arena, generation: int) -> None:
    # Stepping the target's old box as well clears it.
    _include(target, source.left - 1, source.top - 1, source.right + 1, source.bottom + 1)
    first, stop, top, bottom = target.left >> 6, target.right + 63 >> 6, target.top, target.bottom
    target.left, target.top, target.right, target.bottom = FAR, FAR, -FAR, -FAR
    for column in range(first, stop):
        _step_rows(space, source, target, column, top, bottom, generation)
        cells = space.summary[0]
        if cells:
            left, right = 64 * column + trailing_zeros(cells), 64 * column + 64 - leading_zeros(cells)
            _include(target, left, top + space.summary[1], right, top + space.summary[2])
