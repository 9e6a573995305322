"""Stepping a board whose tiles are Hashlife's nodes, and on which nearly everything sleeps.

A step joins each block of four tiles and takes its result, which is the tile in their middle. So the grid staggers
by half a tile, south-east and north-west by turns. Results that aren't known yet are left to the recursion.

Each tile keeps its nodes for the last few steps, which are a turn. A step overwrites the node of a turn before, and
only a difference from that wakes the four tiles that are made from it. The others are never looked at.
"""

from quadrat.hashlife.native.hash_table import give_back, intern_jobs
from quadrat.hashlife.native.structs import (
    DONE,
    FULL,
    NE,
    NODE_RESERVE,
    NODE_STRIDE,
    NW,
    PAUSED,
    QUEUE,
    RESULT,
    SE,
    SLEEPING_TURN,
    SW,
    RawSleepingBoard,
    Table,
    Worker,
)
from quadrat.hashlife.native.work_sharing import jobs_at, queue_up
from quadrat.jit.compiler import inlined
from quadrat.jit.intrinsics import at, call_export, item

# Effort is counted as the recursion counts it, where one stage of a job takes as long as stepping several tiles.
_TILES_FOR_AN_EFFORT = 8


@inlined
def _join_blocks(board: RawSleepingBoard, table: Table, worker: Worker, count: int) -> None:
    """Put in `blocks` the node whose result is each of the next so many tiles, and turn to the unknown ones."""
    turn, below = SLEEPING_TURN, board.columns * SLEEPING_TURN
    first = at(board.tiles, board.present - (below + turn if board.present & 1 else 0))
    for i in range(count):
        corner, key = at(first, board.due[board.done + i] * turn), at(worker.keys, 4 * i)
        key[NW], key[NE], key[SW], key[SE] = corner[0], corner[turn], corner[below], corner[below + turn]
    claimed = intern_jobs(table.nodes, worker.nodes, worker.keys, count, 1, 1, board.blocks, jobs_at(worker, table.top))
    if claimed:
        queue_up(worker, table.top, claimed)


@inlined
def _store_results(board: RawSleepingBoard, table: Table, count: int) -> None:
    later = at(board.tiles, board.present + 1 if board.present + 1 < SLEEPING_TURN else 0)
    records, turn, changed = table.nodes.records, SLEEPING_TURN, board.changed_count
    for i in range(count):
        tile, result = board.due[board.done + i], records[board.blocks[i] * NODE_STRIDE + RESULT]
        board.is_due[tile] = 0
        if later[tile * turn] != result:
            later[tile * turn], board.changed[changed] = result, tile
            changed += 1
    board.changed_count, board.done, board.stepped = changed, board.done + count, board.stepped + count


@inlined
def _end_step(board: RawSleepingBoard) -> None:
    """List the tiles that are made from those that changed."""
    board.present = board.present + 1 if board.present + 1 < SLEEPING_TURN else 0
    due, is_due, columns, count, outgrown = board.due, board.is_due, board.columns, 0, 0
    for i in range(board.changed_count):
        corner = board.changed[i] - (0 if board.present & 1 else columns + 1)
        outgrown |= board.is_border[board.changed[i]]
        for quarter in range(4):
            tile = corner + (quarter & 1) + (quarter >> 1) * columns
            if not is_due[tile]:
                is_due[tile], due[count] = 1, tile
                count += 1
    board.count, board.done, board.changed_count, board.outgrown = count, 0, 0, outgrown
    board.remaining -= 1


@inlined
def _recurse(board: RawSleepingBoard, table: Table, effort: int) -> int:
    table.stop[0] = 0
    return int(call_export(board.jump, table, 0, effort))


@inlined
def _run(board: RawSleepingBoard, table: Table, worker: Worker, effort: int) -> int:
    nodes, stepped = table.nodes.count[0], board.stepped
    # The last call may have ended in the middle of the recursion. Its blocks are then joined again.
    status = _recurse(board, table, effort) if worker.level <= table.top else DONE
    while status == DONE and board.remaining:
        # A new node stands for about one stage of the recursion.
        left = effort - (table.nodes.count[0] - nodes) - (board.stepped - stepped) // _TILES_FOR_AN_EFFORT
        if board.outgrown or not board.count or (left <= 0 and board.stepped > stepped):
            return PAUSED
        if table.nodes.count[0] + NODE_RESERVE > table.nodes.capacity:
            return FULL
        count = min(board.count - board.done, QUEUE)
        _join_blocks(board, table, worker, count)
        if worker.level <= table.top:
            status = _recurse(board, table, left)
        if status == DONE:
            _store_results(board, table, count)
            if board.done == board.count:
                _end_step(board)
    return status


def step_sleeping(board: RawSleepingBoard, table: Table, effort: int) -> int:
    """Run the remaining steps until they are DONE or a pool is FULL. The table's jump must be that of one block.

    It is PAUSED when the effort is spent, the board is outgrown, or no tile is due.
    """
    worker = item(table.workers, 0)
    status = _run(board, table, worker, effort)
    give_back(table.nodes, worker.nodes)
    return status
