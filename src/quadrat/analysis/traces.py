"""The trace of a run: the places that are alive in any of its generations."""

import ctypes

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Cells
from quadrat.analysis.compiled import program
from quadrat.analysis.native.structs import Trace
from quadrat.hashlife.native.structs import Longs, Words
from quadrat.hashlife.steppers.stepper import CellStepper
from quadrat.hashlife.steppers.tiles import TileStepper

_FIRST_SQUARES = 256


class Tracer:
    """A tracer gathers the places of a stepper's live cells. This one lists them, and so serves any stepper."""

    def __init__(self, stepper: CellStepper) -> None:
        self._stepper, self._places = stepper, NOTHING

    def add(self) -> int:
        """Add the stepper's present cells, and return their number."""
        cells = self._stepper.take()
        self._places = arrays.one_at_each_place(np.concatenate([self._places, cells]))
        return len(cells)

    def places(self) -> Cells:
        """Return at least one cell at each place, in no order."""
        return self._places


class TileTracer(Tracer):
    """This tracer merges whole tiles, which is ten times as fast as listing their cells."""

    def __init__(self, stepper: TileStepper) -> None:
        super().__init__(stepper)
        self._field, self._add = stepper.field, program().function("add_to_trace")
        self._begin(_FIRST_SQUARES)

    def _begin(self, capacity: int) -> None:
        """Make empty squares, of which there are a power of two."""
        self._corners, self._slots = np.empty((capacity, 2), np.int64), np.zeros(2 * capacity, np.int32)
        self._bits = np.zeros((capacity, 4**self._field.leaf_level // 64), np.uint64)
        corners, bits = (each.ctypes.data_as(Longs) for each in (self._corners, self._bits))
        self._trace = Trace(corners, bits, self._slots.ctypes.data_as(Words), 2 * capacity - 1, 0, capacity)

    def add(self) -> int:
        while (population := self._add(ctypes.addressof(self._trace), ctypes.addressof(self._field))) < 0:
            self._places = self.places()
            self._begin(4 * self._trace.capacity)
        return population

    def places(self) -> Cells:
        cells = np.empty((np.bitwise_count(self._bits[: self._trace.count]).sum(), 3), np.int64)
        program().call("list_trace", self._trace, self._field.leaf_level, cells)
        return np.concatenate([self._places, cells])


def tracer_for(stepper: CellStepper) -> Tracer:
    """Return the fastest tracer that suits a stepper."""
    return TileTracer(stepper) if isinstance(stepper, TileStepper) else Tracer(stepper)
