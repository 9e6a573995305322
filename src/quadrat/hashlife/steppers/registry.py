"""The list of steppers. A short run needs only the first, so each is imported when it is first asked for an offer."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from quadrat.hashlife.steppers.stepper import CellStepper, Stepper
from quadrat.hashlife.universe import Universe
from quadrat.rules.grid import Grid

STEPPERS = [
    "quadrat.hashlife.steppers.hashlife.Hashlife",
    "quadrat.hashlife.steppers.byte_board.ByteBoard",
    "quadrat.hashlife.steppers.bounded_board.BoundedBoard",
    "quadrat.hashlife.steppers.tiles.TileStepper",
    "quadrat.hashlife.steppers.bounded_hashlife.BoundedHashlife",
    "quadrat.hashlife.steppers.board.Board",
    "quadrat.hashlife.steppers.streamlife.StreamLife",
    "quadrat.hashlife.steppers.windows.Windows",
    "quadrat.hashlife.steppers.sleeping.SleepingBoard",
]
"""The first that applies starts a run. The others are asked in this order whether they would take it over."""


class Registry:
    """Iterating over a registry gives the classes in STEPPERS."""

    def __iter__(self) -> Iterator[type[Stepper]]:
        return map(_class_named, STEPPERS)


@cache
def _class_named(path: str) -> type[Stepper]:
    module, _, name = path.rpartition(".")
    kind: type[Stepper] = getattr(import_module(module), name)
    return kind


def cell_stepper(universe: Universe, grid: Grid | None) -> CellStepper:
    """Return the stepper that is fastest for looking at every generation."""
    from quadrat.hashlife.steppers.byte_board import ByteBoard, suits
    from quadrat.hashlife.steppers.tiles import TileStepper

    return ByteBoard(universe, grid) if suits(universe, grid) else TileStepper(universe, grid)
