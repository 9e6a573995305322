"""What the compiled engine offers to Python."""

from ctypes import c_int64

from quadrat.hashlife.native import (
    bounded,
    bounded_board,
    collector,
    dense,
    frames,
    hash_table,
    recursion,
    sleeping,
    windows,
    work_sharing,
)
from quadrat.hashlife.native.structs import (
    Edges,
    Field,
    Longs,
    Lot,
    RawBoard,
    RawPool,
    RawSleepingBoard,
    Table,
    WindowBoard,
    Words,
)
from quadrat.jit.compiler import Exports

EXPORTS: Exports = {
    hash_table.intern: (RawPool, Lot, Words, c_int64, Words),
    hash_table.index_records: (RawPool, c_int64, c_int64, Longs),
    hash_table.touch: (RawPool, c_int64, c_int64),
    recursion.jump: (Table, c_int64, c_int64),
    frames.frames: (Table, Words, Words, c_int64, c_int64, c_int64, Words),
    work_sharing.mark_jobs: (Table, c_int64, c_int64),
    collector.mark: (Table, Words, c_int64, c_int64, Words),
    collector.correct: (Table, Words, c_int64),
    collector.slide: (Table, RawPool, c_int64, c_int64),
    dense.sweep: (RawBoard, c_int64, c_int64, c_int64, Longs),
    bounded_board.sweep_bounded: (RawBoard, Edges, c_int64, c_int64, Longs),
    sleeping.step_sleeping: (RawSleepingBoard, Table, c_int64),
    windows.step_windows: (WindowBoard, c_int64),
    bounded.place_tiles: (Field, Longs, Longs, c_int64),
    bounded.put_cells: (Field, Longs, c_int64),
    bounded.take_cells: (Field, Longs, c_int64),
    bounded.count_tiles: (Field, Longs, c_int64),
    bounded.assist_tiles: (Field,),
    bounded.step_tiles: (Field, c_int64),
}
