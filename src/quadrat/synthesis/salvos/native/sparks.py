"""Turning collisions into parts: a collision, placed so that its eastern edge reaches the origin in generation 0."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, mix, trailing_zeros
from quadrat.synthesis.salvos.native.flight import admit, advance, load, move, plan, set_up
from quadrat.synthesis.salvos.native.shapes import hash_of
from quadrat.synthesis.salvos.native.structs import Salvo, SalvoBoard, Sparks

_FACTOR = 0x4B33A62ED433D4A3


@inlined
def _length(row: int) -> int:
    """Return what `int.bit_length` would."""
    for power in range(6):
        row |= row >> (1 << power)
    length: int = bit_count(row)
    return length


@native
def _step(board: SalvoBoard, salvo: Salvo) -> None:
    admit(board, salvo)
    advance(board, board.core, 2)


@native
def _list_edge(sparks: Sparks, board: SalvoBoard, salvo: Salvo, east: Pointer) -> None:
    """List a part for each cell that is as far east as anything has been near its row."""
    rows, top, bottom = board.rows, 0, board.side - 1
    while rows[top] == 0:
        top += 1
    while rows[bottom] == 0:
        bottom -= 1
    shape = hash_of(rows, top, bottom)
    for y in range(top, bottom + 1):
        end = _length(rows[y])
        if rows[y] == 0 or end < max(east[y - 1], east[y], east[y + 1]):
            continue
        # Many collisions end in the same spark. They differ as parts only in how much room they leave beside it.
        key = shape + (y - top << 8) + end - trailing_zeros(rows[y])
        for other in range(y - 4, y + 5):
            key = mix(key + min(max(east[other] - end, -1), 2), _FACTOR)
        if sparks.seen[key & sparks.mask] == key or sparks.count == sparks.capacity:
            continue
        sparks.seen[key & sparks.mask] = key
        for i in range(salvo.count):
            out = at(sparks.parts, 3 * (sparks.count * salvo.count + i))
            move(at(salvo.gliders, 3 * i), 0, 1 - end - board.left, -y - board.top, -board.generation, out)
        sparks.count += 1


def list_sparks(sparks: Sparks, board: SalvoBoard, salvo: Salvo, salvos: Pointer, count: int) -> int:
    """Run each of some collisions to its end, and then again to list the parts that its last generations give."""
    east = at(sparks.east, 4)
    for number in range(count):
        load(salvo, salvos, number)
        if not plan(salvo):
            continue
        set_up(board, salvo)
        _step(board, salvo)
        while board.summary[0] and board.generation < salvo.start + sparks.horizon:
            _step(board, salvo)
        last, has_met = board.generation, False
        set_up(board, salvo)
        for y in range(board.side):
            east[y] = 0
        while board.generation < last - 2:
            _step(board, salvo)
            has_met |= board.summary[0] != 5 * salvo.count
            if has_met and board.generation >= last - sparks.span:
                _list_edge(sparks, board, salvo, east)
            for y in range(board.side):
                if board.rows[y] >> east[y]:
                    east[y] = _length(board.rows[y])
    return 0
