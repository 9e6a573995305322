"""Listing the hashes of the patterns that collisions pass through, for the index of collisions."""

from quadrat.jit.compiler import Pointer, native
from quadrat.synthesis.salvos.native.flight import admit, advance, load, plan, set_up
from quadrat.synthesis.salvos.native.shapes import hash_of
from quadrat.synthesis.salvos.native.structs import NEVER, STRIDE, PhaseList, Salvo, SalvoBoard


@native
def hash_rows(rows: Pointer, count: int) -> int:
    """Return the hash of the cells in so many rows, which may begin and end with empty ones, but are not all empty."""
    top, bottom = 0, count - 1
    while rows[top] == 0:
        top += 1
    while rows[bottom] == 0:
        bottom -= 1
    return hash_of(rows, top, bottom)


@native
def _list_one(phases: PhaseList, board: SalvoBoard, salvo: Salvo, number: int) -> None:
    """List a planned salvo's phases until it dies, settles, reaches the board's edge or runs out of time."""
    salvo.start -= phases.lag
    set_up(board, salvo)
    begin = max(phases.begins[number], salvo.start)
    while board.generation < begin + phases.generations:
        has_all = admit(board, salvo) == NEVER
        advance(board, board.core, STRIDE if board.generation + STRIDE <= begin else phases.stride)
        if board.spilled:
            return
        if has_all and board.summary[0] == 0:
            phases.deaths[number] = board.generation
            return
        if has_all and board.generation >= begin:
            phases.hashes[phases.count], phases.numbers[phases.count] = hash_rows(board.rows, board.side), number
            phases.count += 1
            if not board.summary[3]:
                return


def list_phases(phases: PhaseList, board: SalvoBoard, salvo: Salvo, salvos: Pointer, count: int) -> int:
    """List the phases of each of some salvos, and return how many that makes."""
    for number in range(count):
        load(salvo, salvos, number)
        if plan(salvo):
            _list_one(phases, board, salvo, number)
    return int(phases.count)
