"""What the compiled salvo filter offers to Python."""

from ctypes import c_int64

from quadrat.hashlife.native.structs import Longs
from quadrat.jit.compiler import Exports
from quadrat.synthesis.salvos.native import draws, flight, phases, shapes, sparks
from quadrat.synthesis.salvos.native.structs import Draw, PhaseList, Salvo, SalvoBoard, ShapeTable, Sparks

EXPORTS: Exports = {
    draws.sift: (Draw, Salvo, ShapeTable, SalvoBoard, SalvoBoard, c_int64),
    draws.judge: (Draw, Salvo, ShapeTable, SalvoBoard, SalvoBoard, Longs, c_int64),
    flight.film: (SalvoBoard, Salvo, Longs, c_int64, c_int64, Longs, Longs),
    phases.hash_rows: (Longs, c_int64),
    phases.list_phases: (PhaseList, SalvoBoard, Salvo, Longs, c_int64),
    sparks.list_sparks: (Sparks, SalvoBoard, Salvo, Longs, c_int64),
    shapes.want: (ShapeTable, Longs, c_int64, c_int64, c_int64, c_int64),
}
