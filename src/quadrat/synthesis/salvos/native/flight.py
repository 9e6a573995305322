"""Flying a salvo on a board.

The run begins just before anything can touch, which is worked out from the gliders' paths. So every glider has come
from far away, and no time is spent on free flight. A glider that is still beyond the board is put on as it enters.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, call_kernel
from quadrat.synthesis.salvos.native.shapes import is_alone, is_among
from quadrat.synthesis.salvos.native.structs import (
    NEAR_LANES,
    NEAR_TIME,
    NEVER,
    RESTLESS,
    SPILLED,
    STRIDE,
    Salvo,
    SalvoBoard,
    ShapeTable,
)

# In quarters of a cell. A glider's middle must be nearer than these, to another's or to a live cell, to touch it.
_NEAR_GLIDER, _NEAR_CELL = 21, 15


@inlined
def turned(x: int, y: int, turns: int) -> tuple[int, int]:
    """Return a place after so many quarter turns clockwise."""
    if turns & 1:
        x, y = -y, x
    if turns & 2:
        x, y = -x, -y
    return x, y


@inlined
def move(glider: Pointer, turns: int, x: int, y: int, delay: int, out: Pointer) -> None:
    """Turn a glider about the origin, then shift and delay it."""
    direction = glider[0] + turns & 3
    along, across = turned(x, y, -direction)
    out[0], out[1], out[2] = direction, glider[1] + along - across, glider[2] + delay - 4 * along


@inlined
def load(salvo: Salvo, salvos: Pointer, number: int) -> None:
    """Make one of a list of salvos the present one."""
    for i in range(3 * salvo.count):
        salvo.gliders[i] = salvos[3 * salvo.count * number + i]


@inlined
def _while_within(offset: int, speed: int, distance: int) -> tuple[int, int]:
    """Return the first and last generation in which a point is about so near to 0. Its speed is from -2 to 2."""
    if speed == 0:
        return (-NEVER, NEVER) if abs(offset) < distance else (NEVER, -NEVER)
    ahead, halving = -offset if speed > 0 else offset, abs(speed) - 1
    return ahead - distance >> halving, ahead + distance >> halving


@inlined
def _arrival(x: int, y: int, x_speed: int, y_speed: int, half_width: int, half_height: int) -> int:
    """Return when a point comes into a box about the origin, or NEVER."""
    x_first, x_last = _while_within(x, x_speed, half_width)
    y_first, y_last = _while_within(y, y_speed, half_height)
    first = max(x_first, y_first)
    return first if first <= min(x_last, y_last) else NEVER


@native
def plan(salvo: Salvo) -> bool:
    """Work out the paths and the start. Return False if nothing meets, or if gliders crowd each other all the way."""
    gliders, paths, start = salvo.gliders, salvo.paths, NEVER
    for i in range(salvo.count):
        direction, lane, time = gliders[3 * i], gliders[3 * i + 1], gliders[3 * i + 2]
        x, y = turned(-time, 1 - time - 4 * lane, direction)
        x_speed, y_speed = turned(1, 1, direction)
        paths[4 * i], paths[4 * i + 1], paths[4 * i + 2], paths[4 * i + 3] = x, y, x_speed, y_speed
        if salvo.period:
            width, height = salvo.half_width + _NEAR_CELL, salvo.half_height + _NEAR_CELL
            start = min(start, _arrival(x - salvo.x, y - salvo.y, x_speed, y_speed, width, height))
        for j in range(i):
            if gliders[3 * j] != direction:
                other = at(paths, 4 * j)
                dx, dy = x - other[0], y - other[1]
                start = min(start, _arrival(dx, dy, x_speed - other[2], y_speed - other[3], _NEAR_GLIDER, _NEAR_GLIDER))
                continue
            lanes, delay = lane - gliders[3 * j + 1], time - gliders[3 * j + 2]
            is_near = abs(lanes) <= NEAR_LANES and abs(delay) <= NEAR_TIME
            if is_near and salvo.crowded[(lanes + NEAR_LANES) * (2 * NEAR_TIME + 1) + delay + NEAR_TIME]:
                return False
    salvo.start = start
    return start != NEVER


@native
def set_up(board: SalvoBoard, salvo: Salvo) -> None:
    """Put a planned salvo's input on a board, and work out when each glider enters."""
    side, rows = board.side, board.rows
    phase = at(board.phases, salvo.start % salvo.period * side if salvo.period > 1 else 0)
    for y in range(side):
        rows[y] = phase[y]
    x, y, half = 4 * board.left + 2 * side - 2, 4 * board.top + 2 * side - 2, 2 * side - 12
    for i in range(salvo.count):
        path = at(salvo.paths, 4 * i)
        # A glider that misses the board is due at once, and then counts as having spilled.
        entry = _arrival(path[0] - x, path[1] - y, path[2], path[3], half, half)
        salvo.entries[i] = salvo.start if entry == NEVER else entry
    board.generation, board.spilled = salvo.start, 0


@native
def admit(board: SalvoBoard, salvo: Salvo) -> int:
    """Put on the gliders that have come onto the board, and return when the next one does."""
    following = NEVER
    for i in range(salvo.count):
        if salvo.entries[i] > board.generation:
            following = min(following, salvo.entries[i])
            continue
        salvo.entries[i] = NEVER
        glider = at(salvo.gliders, 3 * i)
        direction, lane, age = glider[0], glider[1], board.generation - glider[2]
        along, stamp = (age >> 2) - 1, at(salvo.stamps, 5 * (4 * direction + (age & 3)))
        x, y = turned(along, along - lane, direction)
        x, y = x + stamp[0] - board.left, y + stamp[1] - board.top
        if 0 < x < board.side - 3 and 0 < y < board.side - 3:
            for row in range(3):
                board.rows[y + row] |= stamp[2 + row] << x
        else:
            board.spilled = 1
    return following


@inlined
def advance(board: SalvoBoard, kept: Pointer, generations: int) -> None:
    """Run the board for an even number of generations, which brings its summary up to date."""
    call_kernel(board.code, board.rows, kept, board.kept, kept, board.summary, generations >> 1, 0, 0)
    board.generation += generations
    board.spilled |= board.summary[2]


@native
def fly(board: SalvoBoard, salvo: Salvo, shapes: ShapeTable, keep: int, generations: int, most_cells: int) -> bool:
    """Say whether a planned salvo leaves a wanted object, within so many generations of its last glider's entry."""
    set_up(board, salvo)
    summary, kept, due, end, earlier = board.summary, board.core, salvo.start, NEVER, -1
    while board.generation < end:
        if due <= board.generation:
            due = admit(board, salvo)
            if due == NEVER:
                end = board.generation + generations
        advance(board, kept, STRIDE)
        kept, population = board.kept, summary[0]
        if summary[1] < keep or population > most_cells:
            return False
        if due == NEVER:
            if not summary[3]:
                break
            # A spaceship must be caught before it leaves.
            if population == earlier and is_alone(shapes, board, SPILLED * board.spilled):
                return True
        earlier = population
    debris = SPILLED * board.spilled
    return is_alone(shapes, board, debris) or is_among(shapes, board, debris + RESTLESS * summary[3])


def film(
    board: SalvoBoard, salvo: Salvo, salvos: Pointer, count: int, frames: int, starts: Pointer, out: Pointer
) -> int:
    """Write the start of each of some salvos, and the board's rows in every other generation after that."""
    for number in range(count):
        load(salvo, salvos, number)
        if not plan(salvo):
            continue
        starts[number] = salvo.start
        set_up(board, salvo)
        for frame in range(frames):
            admit(board, salvo)
            advance(board, board.core, 2)
            for y in range(board.side):
                out[(number * frames + frame) * board.side + y] = board.rows[y]
    return 0
