"""Every generation of a run at once, and looking for a pattern in them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.measurement import Box
from quadrat.rules.rule import automaton_of
from quadrat.search.catalyst.forms import MAX_PERIOD, as_array, zone_of
from quadrat.search.catalyst.request import ListedAppearance

# A cell's key is one number, which sorts by generation, y and x. These are the steps in x and y, and in time.
_STEPS, _GENERATION = np.array([1, 1 << 20]), 1 << 40


@dataclass(frozen=True)
class CellHistory:
    """A history has the cells of `length` generations end to end, and the generation of each."""

    cells: Cells
    generations: Integers
    length: int

    @staticmethod
    def of(start: Cells, observer: Observer, length: int) -> "CellHistory":
        cells, populations = [start], [np.array([len(start)])]
        for piece in observer.histories(start, length - 1):
            cells.append(piece.cells[piece.starts[1] :])
            populations.append(piece.populations[1:])
        return CellHistory(np.concatenate(cells), np.arange(length).repeat(np.concatenate(populations)), length)

    @property
    def populations(self) -> Integers:
        return np.bincount(self.generations, minlength=self.length)

    def between(self, first: int, last: int) -> "CellHistory":
        start, stop = self.generations.searchsorted([first, last + 1])
        return CellHistory(self.cells[start:stop], self.generations[start:stop], self.length)

    def at(self, generation: int) -> Cells:
        return self.between(generation, generation).cells

    def window(self, box: Box) -> States:
        """Return the states in a box, indexed [generation, y, x]."""
        states, (inside, places) = np.zeros((self.length, box[3], box[2]), np.uint8), self._within(box)
        states[places] = self.cells[inside, 2]
        return states

    def without(self, box: Box, window: States) -> "CellHistory":
        """Return the history without what a window on a box shows. Other particles in the same squares are kept."""
        cells, (inside, places) = self.cells.copy(), self._within(box)
        cells[inside, 2] &= ~window[places]
        return CellHistory(cells[cells[:, 2] > 0], self.generations[cells[:, 2] > 0], self.length)

    def _within(self, box: Box) -> tuple[Integers, tuple[Integers, Integers, Integers]]:
        """Return which cells are in a box, and their indices in a window on it."""
        left, top, width, height = box
        xs, ys = self.cells[:, 0] - left, self.cells[:, 1] - top
        inside = np.flatnonzero((xs >= 0) & (xs < width) & (ys >= 0) & (ys < height))
        return inside, (self.generations[inside], ys[inside], xs[inside])


class Sightings:
    """Sightings are the generations in which a history has some cells, with none alive beside them.

    `Pattern.find` looks in one generation of any size. This looks in hundreds of small ones at once.
    """

    def __init__(self, history: CellHistory, observer: Observer) -> None:
        self._history, self._observer = history, observer
        # A last key that is too large for any cell means that every search lands on a key.
        self._keys = np.append(history.cells[:, :2] @ _STEPS + history.generations * _GENERATION, 1 << 62)
        self._states = np.append(history.cells[:, 2], 0)

    def in_place(self, part: Cells) -> Integers:
        """Return the generations in which the part is just where it lies."""
        return self._matches(part, (self._history.cells == part[0]).all(axis=1))

    def anywhere(self, part: Cells) -> Integers:
        """Return the generation of each copy of the part, wherever it has been shifted to."""
        return self._matches(part, self._history.cells[:, 2] == part[0, 2])

    def _matches(self, part: Cells, may_be_first: NDArray[np.bool_]) -> Integers:
        firsts = np.flatnonzero(may_be_first)
        if not len(firsts):
            return firsts
        states = dict(zip(((part - part[0])[:, :2] @ _STEPS).tolist(), part[:, 2].tolist(), strict=True))
        for offset in ((zone_of(part, self._observer) - part[0, :2]) @ _STEPS).tolist():
            states.setdefault(offset, 0)
        for offset, state in states.items():
            if not len(firsts):
                break
            keys = self._keys[firsts] + offset
            found = self._keys.searchsorted(keys)
            firsts = firsts[self._states[found] * (self._keys[found] == keys) == state]
        return self._history.generations[firsts]


def images_of(wanted: ListedAppearance, observer: Observer) -> list[Cells]:
    """Return each shape in which a pattern counts as having appeared."""
    cells = as_array(wanted.cells)
    if not wanted.is_anywhere:
        return [cells]
    cycle = observer.cycle(cells, MAX_PERIOD)
    phases = cycle.phases if cycle else [cells]
    images = (arrays.transformed(phase, each) for each in automaton_of(observer.rule).symmetries for phase in phases)
    return list({arrays.form(image): image for image in images}.values())
