"""A tile stepper for small patterns. A tile is stepped only if it, or the near edge of a neighbour, has changed.

A step is four generations, so whatever is still or has period 2 or 4 costs nothing. Adam P. Goucher's apgsearch
works in the same way.
"""

from quadrat.hashlife.native.structs import PATCH_REACH, PATCH_SIDE, PATCH_SPAN
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, call_kernel, item, long_at, trailing_zeros
from quadrat.search.field.native.structs import Groups, Patch

SIDE, REACH, SPAN = PATCH_SIDE, PATCH_REACH, PATCH_SPAN
# Cell (0, 0) is a little way into the middle tile.
_ORIGIN = SPAN // 2 * SIDE + REACH
_WEST, _EAST = 0xF << REACH, 0xF << SIDE


@inlined
def _x(place: int, bit: int) -> int:
    return place % SPAN * SIDE + bit - REACH - _ORIGIN


@inlined
def _y(place: int, row: int) -> int:
    return place // SPAN * SIDE + row - _ORIGIN


@inlined
def _present(patch: Patch, tile: int) -> Pointer:
    return at(patch.cells, patch.directory[item(patch.tiles, tile).place] * patch.width)


@inlined
def _alive(patch: Patch, cells: Pointer, row: int) -> int:
    alive = 0
    for plane in range(patch.planes):
        alive |= cells[plane * SIDE + row]
    return alive


@inlined
def _state(patch: Patch, cells: Pointer, row: int, bit: int) -> int:
    state = 0
    for plane in range(patch.planes):
        state |= (cells[plane * SIDE + row] >> bit & 1) << plane
    return state


@native
def _add_tile(patch: Patch, place: int) -> int:
    number: int = patch.count
    if number == patch.capacity or not (0 < place % SPAN < SPAN - 1 and SPAN < place < SPAN * (SPAN - 1)):
        patch.overflowed = 1
        return 0
    tile, cells = item(patch.tiles, number), at(patch.cells, 2 * number * patch.width)
    tile.place, tile.queued, tile.population = place, 0, 0
    for word in range(patch.width):
        cells[word] = 0
    if patch.tracing:
        for row in range(SIDE):
            patch.trace[number * SIDE + row] = 0
    patch.directory[place], patch.count = 2 * number, number + 1
    return number


@inlined
def _tile_at(patch: Patch, place: int) -> int:
    return patch.directory[place] >> 1 or _add_tile(patch, place)


@inlined
def _wake(patch: Patch, place: int, anywhere: int, top: int, bottom: int) -> None:
    """Queue a tile, and the neighbours that are within reach of some bits in its rows."""
    wanted = (top & _WEST != 0) | (top != 0) << 1 | (top & _EAST != 0) << 2
    wanted |= (anywhere & _WEST != 0) << 4 | 1 << 5 | (anywhere & _EAST != 0) << 6
    wanted |= (bottom & _WEST != 0) << 8 | (bottom != 0) << 9 | (bottom & _EAST != 0) << 10
    queue, queued = patch.queue, patch.queued
    while wanted:
        bit = trailing_zeros(wanted)
        number = _tile_at(patch, place + ((bit >> 2) - 1) * SPAN + (bit & 3) - 1)
        tile = item(patch.tiles, number)
        # Without a branch, which would be mispredicted half the time.
        queue[queued] = number
        queued += 1 - tile.queued
        tile.queued, wanted = 1, wanted & (wanted - 1)
    patch.queued = queued


@native
def wake_all(patch: Patch) -> None:
    """Queue every live tile, since what didn't change in steps of one length may change in a step of another."""
    for number in range(1, patch.count):
        tile, cells = item(patch.tiles, number), _present(patch, number)
        if not tile.population:
            continue
        anywhere, top, bottom = 0, 0, 0
        for row in range(SIDE):
            alive = _alive(patch, cells, row)
            anywhere |= alive
            top |= alive * (row < REACH)
            bottom |= alive * (row >= SIDE - REACH)
        if anywhere:
            _wake(patch, tile.place, anywhere, top, bottom)


@native
def put(patch: Patch, cells: Pointer, count: int) -> None:
    """Start afresh with these cells. A place that is listed twice gets the bits of both states."""
    for number in range(1, patch.count):
        patch.directory[item(patch.tiles, number).place] = 0
    patch.count, patch.queued, patch.parity, patch.work, patch.overflowed, patch.tracing = 1, 0, 0, 0, 0, 0
    for i in range(count):
        x, y = cells[3 * i] + _ORIGIN, cells[3 * i + 1] + _ORIGIN
        number = _tile_at(patch, y // SIDE * SPAN + x // SIDE)
        if number:
            rows = at(patch.cells, 2 * number * patch.width + y % SIDE)
            for plane in range(patch.planes):
                rows[plane * SIDE] |= (cells[3 * i + 2] >> plane & 1) << (x % SIDE + REACH)
            item(patch.tiles, number).population = -1
    wake_all(patch)


@inlined
def _add_to_trace(trace: Pointer, cells: Pointer, planes: int) -> None:
    for plane in range(planes):
        for row in range(SIDE):
            trace[row] |= cells[plane * SIDE + row]


@native
def step(patch: Patch, generations: int) -> None:
    """Advance by 1 to REACH generations. Before a change of length, call `wake_all`."""
    count, kernel, cells, directory = patch.queued, patch.kernel, patch.cells, patch.directory
    for i in range(count):
        tile, note = item(patch.tiles, patch.queue[i]), at(patch.stepping, 4 * i)
        tile.queued, note[0] = 0, patch.queue[i]
        out = at(cells, (directory[tile.place] ^ 1) * patch.width)
        around = at(directory, tile.place)
        call_kernel(kernel.code, cells, around, at(note, 1), cells, out, generations, patch.parity, kernel.data)
    patch.queued, patch.work, patch.parity = 0, patch.work + count, (patch.parity + generations) & 1
    for i in range(count):
        note = at(patch.stepping, 4 * i)
        if note[1]:
            tile = item(patch.tiles, note[0])
            directory[tile.place] ^= 1
            tile.population = -1
            _wake(patch, tile.place, note[1], note[2], note[3])
            if patch.tracing:
                _add_to_trace(at(patch.trace, note[0] * SIDE), _present(patch, note[0]), patch.planes)
    if patch.stride > 1 and generations & 1:
        wake_all(patch)


@native
def population(patch: Patch) -> int:
    total = 0
    for number in range(1, patch.count):
        tile = item(patch.tiles, number)
        if tile.population < 0:
            cells, count = _present(patch, number), 0
            for pair in range(SIDE // 2):
                alive = long_at(cells, 2 * pair)
                for plane in range(1, patch.planes):
                    alive |= long_at(cells, plane * SIDE + 2 * pair)
                count += bit_count(alive)
            tile.population = count
        total += tile.population
    return total


@native
def take(patch: Patch, out: Pointer, room: int) -> int:
    """List up to `room` live cells, in no order, and return their number."""
    count = 0
    for number in range(1, patch.count):
        tile, cells = item(patch.tiles, number), _present(patch, number)
        if not tile.population:
            continue
        for row in range(SIDE):
            alive = _alive(patch, cells, row)
            while alive and count < room:
                bit = trailing_zeros(alive)
                out[3 * count], out[3 * count + 1] = _x(tile.place, bit), _y(tile.place, row)
                out[3 * count + 2] = _state(patch, cells, row, bit)
                count, alive = count + 1, alive & (alive - 1)
    return count


@native
def start_tracing(patch: Patch) -> None:
    for number in range(1, patch.count):
        cells = _present(patch, number)
        for word in range(patch.width):
            patch.start[number * patch.width + word] = cells[word]
        for row in range(SIDE):
            patch.trace[number * SIDE + row] = _alive(patch, cells, row)
    patch.tracing, patch.traced = 1, patch.count


@inlined
def _push(patch: Patch, place: int, row: int, span: int, stack: Pointer, depth: int) -> int:
    """Move what there is of the trace in a span of one row to the stack."""
    word = at(patch.trace, (patch.directory[place] >> 1) * SIDE + row)
    bits = word[0] & span
    word[0] ^= bits
    while bits:
        stack[2 * depth], stack[2 * depth + 1] = place, row << 5 | trailing_zeros(bits)
        depth, bits = depth + 1, bits & (bits - 1)
    return depth


@native
def group_trace(patch: Patch, reach: int, groups: Groups) -> bool:
    """End the tracing, and group the cells that it began with as steps of `reach` join the trace.

    Return False if they are too many.
    """
    patch.tracing, groups.count, listed, stack = 0, 0, 0, groups.stack
    left, top, right, bottom = _ORIGIN, _ORIGIN, -_ORIGIN, -_ORIGIN
    for word in range(SIDE, patch.count * SIDE):
        while patch.trace[word]:
            lowest = patch.trace[word] & -patch.trace[word]
            depth = _push(patch, item(patch.tiles, word // SIDE).place, word % SIDE, lowest, stack, 0)
            while depth:
                if max(depth + 32, listed + 2) > groups.capacity:
                    return False
                depth -= 1
                place, row, bit = stack[2 * depth], stack[2 * depth + 1] >> 5, stack[2 * depth + 1] & 31
                x, y, number = _x(place, bit), _y(place, row), patch.directory[place] >> 1
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
                state = _state(patch, at(patch.start, number * patch.width), row, bit) if number < patch.traced else 0
                groups.cells[3 * listed], groups.cells[3 * listed + 1], groups.cells[3 * listed + 2] = x, y, state
                listed += state != 0
                span = (2 << 2 * reach) - 1 << bit - reach
                for near in range(row - reach, row + reach + 1):
                    down = (near >= SIDE) - (near < 0)
                    there, line = place + down * SPAN, near - down * SIDE
                    depth = _push(patch, there, line, span, stack, depth)
                    if bit - reach < REACH:
                        depth = _push(patch, there - 1, line, span << SIDE, stack, depth)
                    if bit + reach >= REACH + SIDE:
                        depth = _push(patch, there + 1, line, span >> SIDE, stack, depth)
            groups.count += listed > groups.starts[groups.count]
            groups.starts[groups.count] = listed
    groups.left, groups.top, groups.right, groups.bottom = left, top, right, bottom
    return True
