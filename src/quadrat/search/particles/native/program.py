"""What the compiled survey offers to Python."""

from ctypes import POINTER, c_int64

from quadrat.hashlife.native.structs import Longs
from quadrat.jit.compiler import Exports
from quadrat.search.particles.native import choices, runs
from quadrat.search.particles.native.structs import Particles, SeedFate

EXPORTS: Exports = {
    choices.list_choices: (Longs, c_int64, c_int64, c_int64, Longs, c_int64, Longs),
    runs.run_seeds: (Particles, Longs, c_int64, c_int64, POINTER(SeedFate)),
}
