"""What the compiled sieve offers to Python."""

from ctypes import c_int64

from quadrat.hashlife.native.structs import Longs
from quadrat.jit.compiler import Exports
from quadrat.synthesis.salvos.native import draws, flight, shapes, sparks
from quadrat.synthesis.salvos.native.structs import Board, Draw, Salvo, Shapes, Sparks

EXPORTS: Exports = {
    draws.sift: (Draw, Salvo, Shapes, Board, Board, c_int64),
    draws.judge: (Draw, Salvo, Shapes, Board, Board, Longs, c_int64),
    flight.film: (Board, Salvo, Longs, c_int64, c_int64, Longs, Longs),
    sparks.list_sparks: (Sparks, Board, Salvo, Longs, c_int64),
    shapes.want: (Shapes, Longs, c_int64, c_int64, c_int64, c_int64),
}
