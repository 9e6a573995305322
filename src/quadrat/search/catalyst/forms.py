"""Each orientation and phase in which a catalyst can be placed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.hashlife.leaves import States
from quadrat.rules.neighbourhoods import CENTRE, Offset
from quadrat.rules.rule import automaton_of
from quadrat.rules.symmetry import Symmetry
from quadrat.search.catalyst.request import ORIENTATIONS, CellList, ListedCatalyst

MAX_PERIOD, MAX_SIDE = 1000, 60


@dataclass(frozen=True, eq=False)
class OrientedCatalyst:
    """A catalyst in one orientation. Places are counted in its frame, which holds its phases and their zones."""

    listed: ListedCatalyst
    phases: States
    """The states, indexed [generation, y, x]."""
    zones: NDArray[np.bool_]
    """The cells of each phase and their neighbours. It is whole when none of these is disturbed."""
    fixed: NDArray[np.bool_]
    centre: Offset
    forbidden: tuple[Cells, ...]

    def cells(self, phase: int) -> Cells:
        ys, xs = np.nonzero(self.phases[phase])
        return np.column_stack([xs, ys, self.phases[phase, ys, xs]])


Form = tuple[OrientedCatalyst, int]
"""A form is an oriented catalyst, and its phase at generation 0."""


def forms_of(catalysts: Sequence[ListedCatalyst], observer: Observer) -> list[Form]:
    """Return the different forms of some catalysts."""
    forms: dict[object, Form] = {}
    for listed in catalysts:
        for oriented in _orientations(listed, observer):
            demands = frozenset(each.tobytes() for each in oriented.forbidden), oriented.fixed.tobytes()
            kind = oriented.fixed.shape, oriented.centre, listed.max_active, listed.sacrificial, demands
            for phase in range(0, len(oriented.phases), observer.stride):
                forms.setdefault((kind, oriented.phases[phase].tobytes()), (oriented, phase))
    return list(forms.values())


def as_array(cells: CellList) -> Cells:
    return np.array(cells, np.int64).reshape(-1, 3)


def zone_of(cells: Cells, observer: Observer) -> Cells:
    """Return a row of x and y for each of some cells and for each of their neighbours. Some are repeated."""
    around = np.array([CENTRE, *automaton_of(observer.rule).neighbourhood.ring])
    return np.reshape(cells[:, None, :2] + around, (-1, 2))


def _orientations(listed: ListedCatalyst, observer: Observer) -> Iterator[OrientedCatalyst]:
    matrices = ORIENTATIONS[listed.orientations]
    for symmetry in automaton_of(observer.rule).symmetries:
        if matrices is None or symmetry.matrix in matrices:
            yield _oriented(listed, symmetry, observer)


def _oriented(listed: ListedCatalyst, symmetry: Symmetry, observer: Observer) -> OrientedCatalyst:
    cycle = observer.cycle(arrays.transformed(as_array(listed.cells), symmetry), MAX_PERIOD)
    if cycle is None or cycle.moves:
        runs = arrays.to_rle(as_array(listed.cells), observer.rule).splitlines()[-1]
        raise QuadratError(
            f"a catalyst is a still life or an oscillator of period up to {MAX_PERIOD:,}, "
            f"and {quoted(runs)} is neither in {observer.rule}"
        )
    zones = [zone_of(cells, observer) for cells in cycle.phases]
    fixed = np.array([symmetry(*cell) for cell in listed.fixed], np.int64).reshape(-1, 2)
    live = cycle.batch.cells[:, :2]
    # The frame has a whole ring round the cells, whatever the neighbourhood.
    held = np.concatenate([live - 1, live + 1, fixed])
    corner, (width, height) = held.min(axis=0), np.ptp(held, axis=0) + 1
    if max(width, height) > MAX_SIDE + 2:
        raise LimitError(f"a catalyst may be up to {MAX_SIDE} cells across")
    phases, marks = np.zeros((cycle.period, height, width), np.uint8), np.zeros((cycle.period + 1, height, width), bool)
    for states, cells in zip(phases, cycle.phases, strict=True):
        states[cells[:, 1] - corner[1], cells[:, 0] - corner[0]] = cells[:, 2]
    for marked, places in zip(marks, chain(zones, [fixed]), strict=True):
        marked[places[:, 1] - corner[1], places[:, 0] - corner[0]] = True
    middle = (live.min(axis=0) + live.max(axis=0)) // 2
    x, y = ((middle if listed.centre is None else symmetry(*listed.centre)) - corner).tolist()
    forbidden = (arrays.shifted(arrays.transformed(as_array(each), symmetry), *-corner) for each in listed.forbidden)
    return OrientedCatalyst(listed, phases, marks[:-1], marks[-1], (x, y), tuple(forbidden))
