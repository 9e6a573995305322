"""The tile stepper: Hashlife's kernels with nothing remembered, for where nothing repeats or edges are joined.

A kernel makes the tile in the middle of four, so each step's grid of tiles is staggered half a tile from the
last, as in Golly's QuickLife. Only the surroundings of live tiles are visited, however large the grid.
"""

from quadrat.hashlife.native import job_list
from quadrat.hashlife.native.structs import DONE, FULL, NE, NW, PAUSED, SE, SW, Field, Sheet
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, call_kernel, item, long_at, mix, trailing_zeros

_COLUMN_SALT, _ROW_SALT = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
_TILES_IN_A_JOB = 32


@inlined
def _slot(sheet: Sheet, column: int, row: int) -> int:
    """Return the slot that holds the tile at a place, or else the free one where it belongs."""
    slot: int = mix(column ^ _COLUMN_SALT, row ^ _ROW_SALT) & sheet.slot_mask
    while sheet.slots[slot]:
        tile = item(sheet.tiles, sheet.slots[slot])
        if tile.column == column and tile.row == row:
            break
        slot = (slot + 1) & sheet.slot_mask
    return slot


@inlined
def _tile_at(sheet: Sheet, column: int, row: int) -> int:
    """Return the tile at a place, added if need be, with its cells not yet written. 0 if there is no room."""
    slot = _slot(sheet, column, row)
    if not sheet.slots[slot] and sheet.count < sheet.capacity:
        tile, sources = item(sheet.tiles, sheet.count), at(sheet.sources, 4 * sheet.count)
        tile.column, tile.row, tile.slot, tile.live = column, row, slot, 0
        sources[NW], sources[NE], sources[SW], sources[SE] = 0, 0, 0, 0
        sheet.slots[slot] = sheet.count
        sheet.count += 1
    return int(sheet.slots[slot])


@native
def clear(sheet: Sheet) -> None:
    for index in range(1, sheet.count):
        sheet.slots[item(sheet.tiles, index).slot] = 0
    sheet.count = 1


@inlined
def _bit(field: Field, plane: int, x: int, y: int) -> int:
    """Return where in a leaf a cell's bit is. A row never straddles two words."""
    return int((((plane << field.leaf_level) + y) << field.leaf_level) + x)


@inlined
def _state(field: Field, cells: Pointer, x: int, y: int) -> int:
    state = 0
    for plane in range(field.planes):
        bit = _bit(field, plane, x, y)
        state |= (cells[bit >> 5] >> (bit & 31) & 1) << plane
    return state


@native
def set_cell(field: Field, x: int, y: int, state: int) -> bool:
    """Set a cell's state. Return False if there is no room for the cell's tile."""
    sheet, level = item(field.sheets, field.present), field.leaf_level
    x, y, last = x - sheet.x, y - sheet.y, (1 << level) - 1
    index = _tile_at(sheet, x >> level, y >> level)
    if not index:
        return False
    tile, cells = item(sheet.tiles, index), at(sheet.cells, index * field.width)
    if not tile.live:
        for word in range(field.width):
            cells[word] = 0
        tile.live = 1
    for plane in range(field.planes):
        bit = _bit(field, plane, x & last, y & last)
        cells[bit >> 5] = cells[bit >> 5] & ~(1 << (bit & 31)) | (state >> plane & 1) << (bit & 31)
    return True


@inlined
def _span(first: int, last: int, side: int) -> int:
    """Return bits `first` to `last`, of those that a row has."""
    first, last = max(first, 0), min(last, side - 1)
    return (2 << last) - (1 << first) if first <= last else 0


@native
def _copy_seams(field: Field, sheet: Sheet) -> bool:
    """Fill the border around a bounded grid. Doing so again, after making room, changes nothing."""
    side = 1 << field.leaf_level
    for index in range(1, sheet.count):
        tile, cells = item(sheet.tiles, index), at(sheet.cells, index * field.width)
        left, top = sheet.x + tile.column * side, sheet.y + tile.row * side
        inland = min(left - field.left, top - field.top, field.right - left - side, field.bottom - top - side)
        if not tile.live or inland >= field.depth:
            continue
        for number in range(field.seam_count):
            seam = item(field.seams, number)
            span = _span(seam.left - left, seam.right - left, side)
            if not span:
                continue
            for row in range(max(seam.top - top, 0), min(seam.bottom - top + 1, side)):
                alive = 0
                for plane in range(field.planes):
                    bit = _bit(field, plane, 0, row)
                    alive |= cells[bit >> 5] >> (bit & 31) & span
                while alive:
                    column = trailing_zeros(alive)
                    x, y = left + column, top + row
                    x, y = (
                        seam.xx * x + seam.xy * y + seam.x_offset,
                        seam.yx * x + seam.yy * y + seam.y_offset,
                    )
                    if not set_cell(field, x, y, _state(field, cells, column, row)):
                        return False
                    alive &= alive - 1
    return True


@inlined
def _clip(field: Field, cells: Pointer, left: int, top: int) -> None:
    side = 1 << field.leaf_level
    if field.left <= left and left + side <= field.right and field.top <= top and top + side <= field.bottom:
        return
    beside = _span(0, side, side) & ~_span(field.left - left, field.right - left, side)
    for row in range(side):
        outside = beside if field.top <= top + row <= field.bottom else _span(0, side, side)
        for plane in range(field.planes):
            bit = _bit(field, plane, 0, row)
            cells[bit >> 5] &= ~(outside << (bit & 31))


@inlined
def _columns(field: Field, cells: Pointer, first: int, stop: int) -> int:
    """Return a bit for each column with a live cell in some rows, or in others that share their words."""
    level, bits = field.leaf_level, 0
    for plane in range(field.planes):
        for word in range(_bit(field, plane, 0, first) >> 5, (_bit(field, plane, 0, stop) + 31) >> 5):
            bits |= cells[word] & 0xFFFFFFFF
    if level < 5:
        bits |= bits >> 16
    if level < 4:
        bits |= bits >> 8
    return bits


@inlined
def _felt_as(field: Field, cells: Pointer, depth: int) -> int:
    """Return a bit for each quarter of a block in which this tile would have cells within `depth` of the block's
    centre.
    """
    side = 1 << field.leaf_level
    half = side >> 1
    if depth >= half:
        return 0b1111
    top, bottom = _columns(field, cells, 0, half + depth), _columns(field, cells, half - depth, side)
    west, east = _span(0, half + depth - 1, side), _span(half - depth, side, side)
    return (bottom & east != 0) << NW | (bottom & west != 0) << NE | (top & east != 0) << SW | (top & west != 0) << SE


@native
def _make_tiles(field: Field, first: int, stop: int) -> None:
    """Work out the cells of some of the next sheet's tiles."""
    old, new = item(field.sheets, field.present), item(field.sheets, 1 - field.present)
    side, width, kernel = 1 << field.leaf_level, field.width, field.kernel
    for index in range(max(first, 1), min(stop, new.count)):
        tile, sources, cells = item(new.tiles, index), at(new.sources, 4 * index), at(new.cells, index * width)
        nw, ne = at(old.cells, sources[NW] * width), at(old.cells, sources[NE] * width)
        sw, se = at(old.cells, sources[SW] * width), at(old.cells, sources[SE] * width)
        call_kernel(kernel.code, nw, ne, sw, se, cells, field.generations, field.parity, kernel.data)
        _clip(field, cells, new.x + tile.column * side, new.y + tile.row * side)
        live = 0
        for word in range(width):
            live |= cells[word]
        tile.live = live


@native
def _take_job(field: Field) -> None:
    job = job_list.take(field.signals)
    if job >= 0:
        _make_tiles(field, job * _TILES_IN_A_JOB, (job + 1) * _TILES_IN_A_JOB)
        job_list.finish(field.signals)


@native
def step(field: Field, generations: int) -> bool:
    """Advance by up to `field.reach` generations. False, with no time passed, if a sheet needs more room."""
    old, new = item(field.sheets, field.present), item(field.sheets, 1 - field.present)
    if field.seam_count and not _copy_seams(field, old):
        return False
    # The grid staggers south-east and north-west by turns, so that it doesn't drift.
    side, back, width = 1 << field.leaf_level, field.present, field.width
    depth = generations * field.depth // field.reach
    clear(new)
    new.x, new.y = old.x + (side >> 1) - back * side, old.y + (side >> 1) - back * side
    for index in range(1, old.count):
        tile = item(old.tiles, index)
        quarters = _felt_as(field, at(old.cells, index * width), depth) if tile.live else 0
        while quarters:
            quarter, quarters = trailing_zeros(quarters), quarters & (quarters - 1)
            made = _tile_at(new, tile.column + back - (quarter & 1), tile.row + back - (quarter >> 1))
            if not made:
                return False
            new.sources[4 * made + quarter] = index
    field.generations = generations
    if field.threads > 1:
        job_list.post(field.signals, (new.count + _TILES_IN_A_JOB - 1) // _TILES_IN_A_JOB)
        while not job_list.are_finished(field.signals):
            _take_job(field)
    else:
        _make_tiles(field, 1, new.count)
    field.present, field.parity = 1 - back, (field.parity + generations) & 1
    return True


def place_tiles(field: Field, columns: Pointer, rows: Pointer, count: int) -> int:
    """Make the present sheet's tiles, from 1 on, live and at these places. Their cells are left as they are."""
    sheet = item(field.sheets, field.present)
    clear(sheet)
    for i in range(count):
        item(sheet.tiles, _tile_at(sheet, columns[i], rows[i])).live = 1
    return 0


def put_cells(field: Field, cells: Pointer, count: int) -> int:
    """Replace the present sheet by cells listed as x, y and state."""
    clear(item(field.sheets, field.present))
    for i in range(count):
        if not set_cell(field, cells[3 * i], cells[3 * i + 1], cells[3 * i + 2]):
            return FULL
    return DONE


@native
def _population(field: Field) -> int:
    sheet, count = item(field.sheets, field.present), 0
    words = 1 << (2 * field.leaf_level - 5)
    for index in range(1, sheet.count):
        cells = at(sheet.cells, index * field.width)
        if not item(sheet.tiles, index).live:
            continue
        for pair in range(words >> 1):
            alive = long_at(cells, 2 * pair)
            for plane in range(1, field.planes):
                alive |= long_at(cells, plane * words + 2 * pair)
            count += bit_count(alive)
    return count


def take_cells(field: Field, out: Pointer, room: int) -> int:
    """Return the population. If there is room for all the live cells, they are listed as x, y and state."""
    population = _population(field)
    if population > room:
        return population
    sheet, level, count = item(field.sheets, field.present), field.leaf_level, 0
    words = 1 << (2 * level - 5)
    for index in range(1, sheet.count):
        tile, cells = item(sheet.tiles, index), at(sheet.cells, index * field.width)
        if not tile.live:
            continue
        for word in range(words):
            alive = 0
            for plane in range(field.planes):
                alive |= cells[plane * words + word] & 0xFFFFFFFF
            while alive:
                bit = 32 * word + trailing_zeros(alive)
                x, y = bit & ((1 << level) - 1), bit >> level
                out[3 * count] = sheet.x + (tile.column << level) + x
                out[3 * count + 1] = sheet.y + (tile.row << level) + y
                out[3 * count + 2] = _state(field, cells, x, y)
                count, alive = count + 1, alive & (alive - 1)
    return count


def count_tiles(field: Field, end: Pointer, effort: int) -> int:
    """Do as `step_tiles` does, but a generation at a time.

    The populations are listed, the last of them just before `end`.
    """
    while field.remaining:
        if effort <= 0:
            return PAUSED
        if not step(field, 1):
            return FULL
        at(end, -field.remaining)[0] = _population(field)
        field.remaining -= 1
        effort -= item(field.sheets, field.present).count
    return DONE


def step_tiles(field: Field, effort: int) -> int:
    """Run the remaining generations until they are DONE, a sheet is FULL, or `effort` tiles have been made."""
    status = DONE
    while field.remaining and status == DONE:
        generations = min(field.remaining, field.reach)
        if effort <= 0:
            status = PAUSED
        elif step(field, generations):
            field.remaining -= generations
            effort -= item(field.sheets, field.present).count
        else:
            status = FULL
    job_list.dismiss(field.signals)
    return status


def assist_tiles(field: Field) -> int:
    """Take jobs until another thread's call of `step_tiles` is over."""
    while not job_list.is_dismissed(field.signals):
        _take_job(field)
    return PAUSED
