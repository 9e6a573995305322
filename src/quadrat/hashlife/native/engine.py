"""What the compiled engine offers to Python."""

from ctypes import c_int64

from quadrat.hashlife.native import collecting, interning, jumping, sweeping, tiling
from quadrat.hashlife.native.compiler import Exports
from quadrat.hashlife.native.layout import Board, Field, Longs, Lot, Pool, Table, Words

EXPORTS: Exports = {
    interning.intern: (Pool, Lot, Words, c_int64, Words),
    interning.index_records: (Pool, c_int64, c_int64, Longs),
    jumping.jump: (Table, c_int64, c_int64),
    collecting.mark: (Table, Words, c_int64, c_int64, Words),
    collecting.slide: (Table, Words, c_int64),
    sweeping.sweep: (Board, c_int64, c_int64, c_int64, Longs),
    tiling.place_tiles: (Field, Longs, Longs, c_int64),
    tiling.put_cells: (Field, Longs, c_int64),
    tiling.take_cells: (Field, Longs, c_int64),
    tiling.step_tiles: (Field, c_int64),
}
