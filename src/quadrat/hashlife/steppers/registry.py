"""The list of steppers."""

from quadrat.hashlife.steppers import byte_board
from quadrat.hashlife.steppers.board import Board
from quadrat.hashlife.steppers.bounded_board import BoundedBoard
from quadrat.hashlife.steppers.bounded_hashlife import BoundedHashlife
from quadrat.hashlife.steppers.byte_board import ByteBoard
from quadrat.hashlife.steppers.hashlife import Hashlife
from quadrat.hashlife.steppers.sleeping import SleepingBoard
from quadrat.hashlife.steppers.stepper import CellStepper, Stepper
from quadrat.hashlife.steppers.streamlife import StreamLife
from quadrat.hashlife.steppers.tiles import TileStepper
from quadrat.hashlife.steppers.windows import Windows
from quadrat.hashlife.universe import Universe
from quadrat.rules.grid import Grid

STEPPERS: list[type[Stepper]] = [
    Hashlife,
    ByteBoard,
    BoundedBoard,
    TileStepper,
    BoundedHashlife,
    Board,
    StreamLife,
    Windows,
    SleepingBoard,
]
"""The first that applies starts a run. The others are asked in this order whether they would take it over."""


def cell_stepper(universe: Universe, grid: Grid | None) -> CellStepper:
    """Return the stepper that is fastest for looking at every generation."""
    return ByteBoard(universe, grid) if byte_board.suits(universe, grid) else TileStepper(universe, grid)
