"""What the compiled sweep offers to Python."""

from ctypes import c_int64

from quadrat.colour.native import sweep
from quadrat.colour.native.structs import OutcomeSweep
from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.compiler import Exports

EXPORTS: Exports = {
    sweep.note_keys: (OutcomeSweep, Longs, c_int64),
    sweep.sweep_on: (OutcomeSweep, Words, Bytes, Bytes, Bytes),
}
