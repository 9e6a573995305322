"""What the compiled tracer offers to Python."""

from ctypes import c_int64

from quadrat.hashlife.native.structs import Longs
from quadrat.jit.compiler import Exports
from quadrat.synthesis.salvos.tracer import tracing
from quadrat.synthesis.salvos.tracer.structs import TracerState

EXPORTS: Exports = {tracing.trace: (TracerState, Longs, c_int64, Longs)}
