"""Taking lone ships off the strips, where stepping them would be half of all the work.

A ship that is off is only a shape, a place and a time. It stays off while it is certain to fly alone: that is, while
no live cell is so near its path that anything at the speed of light could reach it before the next check. Otherwise it
is put back, in the phase and place that it has got to. So the result is exactly that of stepping everything.
"""

from math import ceil, floor

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, item, leading_zeros, trailing_zeros
from quadrat.search.census.native import looks
from quadrat.search.census.native.structs import MAX_ESCAPES, MAX_SHIP_CELLS, SIGHTINGS, Escape, Escapes
from quadrat.search.field.native import patch, settling, shapes, strips
from quadrat.search.field.native.structs import KnownShape, Strips, Workspace

CHECK = 12
"""Generations between checks."""
LONGEST_PERIOD = 48
NEVER = 1 << 62
# A cell this far away can come within two of the ship before the next check.
_MARGIN = CHECK + 1
# A ship is taken off if nothing else is this near, which allows for its flight until the first check.
_ALONE = _MARGIN + 5
# While the field is busy, only a ship that is no taller than this is looked for.
_SHORT_SHIP = 8


@inlined
def _path(ship: KnownShape, escape: Escape, now: int) -> tuple[int, int, int, int]:
    """Return the box that holds a ship until the next check, with the margin."""
    first, last = now - escape.generation, now - escape.generation + CHECK
    # Floats divide far more quickly than integers, and these are small enough to be rounded exactly.
    x0, x1 = ship.dx * first / ship.period, ship.dx * last / ship.period
    y0, y1 = ship.dy * first / ship.period, ship.dy * last / ship.period
    left, right = escape.x + ship.left + floor(min(x0, x1)), escape.x + ship.right + ceil(max(x0, x1))
    top, bottom = escape.y + ship.top + floor(min(y0, y1)), escape.y + ship.bottom + ceil(max(y0, y1))
    return left - _MARGIN, top - _MARGIN, right + _MARGIN, bottom + _MARGIN


@inlined
def _may_meet(space: Workspace, ship: KnownShape, x: int, y: int, now: int, other: Escape) -> bool:
    """Return whether a ship that is at (x, y) now may ever come within reach of one that is off."""
    b = item(space.shapes, other.shape)
    laps = (now - other.generation) / b.period
    return settling.boxes_meet(ship, b, other.x + laps * b.dx - x, other.y + laps * b.dy - y, 0.0)


@native
def _ship(space: Workspace, away: Escapes, cells: Pointer, count: int) -> int:
    """Return the shape of some cells if they are known to be a ship, and otherwise 0.

    Most are debris that is never seen again, so they are run only when they are seen for the second time.
    """
    number = shapes.known(space, cells, count)
    if not number:
        key, sighting = space.key, at(away.sightings, space.check & SIGHTINGS - 1)
        if sighting[0] == key:
            number, sighting[0] = shapes.recognise(space, cells, count, LONGEST_PERIOD), ~key
        elif sighting[0] != ~key:
            sighting[0] = key
    shape = item(space.shapes, number)
    return number if number and (shape.dx or shape.dy) and shape.period <= LONGEST_PERIOD else 0


@inlined
def _shift(cells: Pointer, count: int, dx: int, dy: int) -> None:
    for i in range(count):
        cells[3 * i], cells[3 * i + 1] = cells[3 * i] + dx, cells[3 * i + 1] + dy


@inlined
def may_be_ship(field: Strips, x: int, y: int, changes: int, is_steady: bool) -> bool:
    """Return whether what is near (x, y), where so many cells have just changed, is worth listing."""
    rows = looks.rows_in(field, x - _ALONE, y - _ALONE, x + _ALONE, y + _ALONE)
    # Most of a ship's cells change in a step. Where few of those around have changed, they are ash.
    if is_steady:
        return bool(bit_count(rows) <= changes)
    return bool(64 - leading_zeros(rows) - trailing_zeros(rows) <= _SHORT_SHIP)


@native
def _lone_cells(space: Workspace, x: int, y: int, changes: int, cells: Pointer) -> int:
    """List the few cells near (x, y), from their corner, if they are alone. Then `x` and `y` are that corner."""
    left, top, right, bottom, count = x, y, x, y, 0
    # A second round takes in a ship that flies beside the first.
    for _ in range(3):
        box = left - _ALONE, top - _ALONE, right + _ALONE, bottom + _ALONE
        around = looks.take_in(space.strips, *box, cells, MAX_SHIP_CELLS)
        if not 0 < around <= 2 * changes:
            return 0
        if around == count:
            _shift(cells, count, -left, -top)
            space.x, space.y = left, top
            return count
        count, left, top, right, bottom = around, cells[0], cells[1], cells[0], cells[1]
        for i in range(count):
            x, y = cells[3 * i], cells[3 * i + 1]
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return 0


@native
def take_off(space: Workspace, away: Escapes, x: int, y: int, changes: int, now: int) -> None:
    """If there is a lone ship near (x, y), where so many cells have just changed, take it off."""
    if away.count == MAX_ESCAPES:
        return
    escape, cells = item(away.ships, away.count), at(away.cells, 3 * MAX_SHIP_CELLS * away.count)
    count = _lone_cells(space, x, y, changes, cells)
    x, y = space.x, space.y
    number = _ship(space, away, cells, count) if count else 0
    if not number:
        return
    for i in range(away.count):
        if _may_meet(space, item(space.shapes, number), x, y, now, item(away.ships, i)):
            return
    escape.shape, escape.size, escape.x, escape.y, escape.generation, escape.due = number, count, x, y, now, now
    _shift(cells, count, x, y)
    strips.draw(space.strips, cells, count, False)
    _shift(cells, count, -x, -y)
    away.count, away.due = away.count + 1, now


@native
def list_cells(space: Workspace, away: Escapes, index: int, now: int, out: Pointer) -> int:
    """List the cells that a ship which is off has now, and return their number."""
    escape = item(away.ships, index)
    ship = item(space.shapes, escape.shape)
    laps, phase = divmod(now - escape.generation, ship.period)
    patch.put(space.bench, at(away.cells, 3 * MAX_SHIP_CELLS * index), escape.size)
    for _ in range(phase):
        patch.step(space.bench, 1)
    count = patch.take(space.bench, out, space.parts.capacity)
    _shift(out, count, escape.x + laps * ship.dx, escape.y + laps * ship.dy)
    return count


@inlined
def _put_back(space: Workspace, away: Escapes, index: int, now: int) -> None:
    """Put a ship back on the strips. The others are due again, since their checks didn't count it."""
    strips.draw(space.strips, space.listing, list_cells(space, away, index, now, space.listing), True)
    away.count -= 1
    escape, last = item(away.ships, index), item(away.ships, away.count)
    escape.shape, escape.size, escape.generation = last.shape, last.size, last.generation
    escape.x, escape.y = last.x, last.y
    cells, room = away.cells, 3 * MAX_SHIP_CELLS
    for word in range(3 * last.size):
        cells[room * index + word] = cells[room * away.count + word]
    for i in range(away.count):
        item(away.ships, i).due = now


@native
def check(space: Workspace, away: Escapes, now: int) -> bool:
    """Put back the ships that may not be alone. Return True if nothing is queued, and the rest leave for good."""
    field, index, measured, leaving = space.strips, 0, False, True
    away.due = NEVER
    while index < away.count:
        escape = item(away.ships, index)
        index += 1
        if escape.due > now and field.queued:
            away.due = min(away.due, escape.due)
            continue
        if not measured:
            looks.measure(field)
            measured = True
        ship = item(space.shapes, escape.shape)
        left, top, right, bottom = _path(ship, escape, now)
        west, north, east, south = field.left - right, field.top - bottom, left - field.right, top - field.bottom
        gap = max(west, north, east, south)
        if gap <= 0 and looks.rows_in(field, left, top, right, bottom):
            _put_back(space, away, index - 1, now)
            index, measured = 0, False
            continue
        across = max(west if ship.dx <= 0 else 0, east if ship.dx >= 0 else 0)
        widening = max(across, north if ship.dy <= 0 else 0, south if ship.dy >= 0 else 0)
        # A gap closes at no more than twice the speed of light, or once where the ship is not closing it.
        escape.due = now + CHECK + max((gap - 1) // 2, widening - 1, 0) // CHECK * CHECK
        away.due, leaving = min(away.due, escape.due), leaving and widening > 0
    return leaving and not field.queued
