"""Recipes that are one collision of two or three gliders, from the index, in the colours and place that are wanted."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Cells, plain
from quadrat.analysis.observer import Observer
from quadrat.colour.ancestry import Ancestry, Colours, Lineage
from quadrat.colour.subject import Subject
from quadrat.hashlife.construction import Integers
from quadrat.progress import Progress
from quadrat.rules.rule import automaton_of
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.synthesis.recipes.layout import PlacedStep, corners_of, turned
from quadrat.synthesis.salvos import collision_index
from quadrat.synthesis.salvos.salvo_filter import filter_for
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps.gliders import Glider

SOURCE = "index of collisions"
# The colours of an oscillator or a spaceship are watched for this many of its periods.
_LAPS = 12
_LONGEST = collision_index.LATEST + collision_index.GENERATIONS + 48
# A collision is shown this many generations before its gliders are near each other.
_RUN_UP = 4


class SingleCollisions:
    """This finds the collisions that make a subject: in its own colours, or else in any so many `colours`."""

    def __init__(self, subject: Subject, progress: Progress | None = None, colours: int | None = None) -> None:
        self._subject, self._progress, self._colours = subject, progress, colours
        self._is_plain = (colours or len(np.unique(subject.cells[:, 2]))) == 1
        self._images: dict[bytes, list[tuple[Symmetry, Cells]]] = defaultdict(list)
        for symmetry in SQUARE:
            image = arrays.transformed(subject.cells, flight.inverse(symmetry))
            self._images[arrays.form(plain(image))].append((symmetry, image))
        self.complete = True
        """False if some collisions that make the shape were left untried."""

    def of(self, gliders: int, most: int) -> Iterator[PlacedStep]:
        """Yield each collision of so many gliders, in each orientation in which it makes the subject where it lies.

        Of those that make its shape, at most so many are tried for its colours.
        """
        cells, shapes = plain(self._subject.cells), self._subject.shapes
        for tried, salvo in enumerate(collision_index.collisions_through(cells, gliders, shapes, self._progress)):
            if tried == most:
                self.complete = False
                return
            yield from self._replayed(salvo)

    def _replayed(self, salvo: Integers) -> Iterator[PlacedStep]:
        """Run a collision on the unbounded plane, and yield it for each time that it is the subject."""
        subject, gliders = self._subject, len(salvo)
        span = 0
        if subject.is_periodic and subject.cycle.period > 1:
            span = subject.cycle.period * (1 if self._is_plain else _LAPS) - 1
        forms, cells = frozenset(self._images), len(subject.cells)
        start, appearances = _run(flight.listed(salvo), forms, cells, span, self._is_plain, subject.shapes)
        colourings = self._glider_colours(gliders)
        for generation, frame, ancestry in appearances:
            if ancestry is None:
                results = colourings[:, :1].repeat(len(frame), axis=1)
            else:
                results = subject.palette.evaluate(ancestry, colourings)
            for symmetry, image in self._images[arrays.form(frame)]:
                if (fits := self._fits(results, image)).any():
                    row = int(fits.argmax())
                    coloured = np.column_stack([start[:, :2], colourings[row].astype(np.int64).repeat(5) + 1])
                    placed = turned(arrays.shifted(coloured, *(image[0, :2] - frame[0, :2])), symmetry)
                    output = arrays.transformed(
                        np.column_stack([image[:, :2], results[row].astype(np.int64) + 1]), symmetry
                    )
                    free = (
                        []
                        if self._is_plain
                        else _indifferent((results == results[row]).all(axis=1), colourings[row], subject.palette.size)
                    )
                    yield PlacedStep(NOTHING, placed, generation, output, SOURCE, corners_of(placed, free))

    def _glider_colours(self, gliders: int) -> Colours:
        """Return the colourings of the gliders to try: all of them, unless one colour is wanted."""
        if self._is_plain:
            return np.full((1, gliders), self._subject.cells[0, 2] - 1, np.uint8)
        return np.indices([self._subject.palette.size] * gliders, np.uint8).reshape(gliders, -1).T

    def _fits(self, results: Colours, image: Cells) -> NDArray[np.bool_]:
        """Say which colourings of an image of the subject are wanted."""
        if self._colours is None:
            return np.asarray((results == image[:, 2] - 1).all(axis=1))
        return np.asarray(1 + np.count_nonzero(np.diff(np.sort(results), axis=1), axis=1) == self._colours)


# The parts of a constellation often have one shape, and so ask for the same collisions.
@lru_cache(maxsize=4096)
def _run(
    salvo: tuple[Glider, ...], forms: frozenset[bytes], cells: int, span: int, is_plain: bool, observer: Observer
) -> tuple[Cells, list[tuple[int, Cells, Ancestry | None]]]:
    """Return a collision's start, and the generation and cells of each time that it has one of some forms.

    The forms have so many `cells`. The collision is watched for a `span` after the first time. Unless it `is_plain`,
    each time comes with its circuit from the gliders.
    """
    touch = int(filter_for(observer, tight=True).film("", np.array([salvo]), 0)[0][0])
    start, history, times = flight.cells_of(salvo, touch - _RUN_UP), list[Cells](), list[int]()
    for generation, frame in enumerate(observer.generations(arrays.ordered(start), _LONGEST + span)):
        history.append(frame)
        if len(frame) == cells and arrays.form(frame) in forms:
            times.append(generation)
        if times and generation == times[0] + span:
            break
    else:
        return start, []
    if is_plain:
        return start, [(time, history[time], None) for time in times]
    lineage = Lineage(start, [cell // 5 for cell in range(len(start))], automaton_of(observer.rule))
    found: list[tuple[int, Cells, Ancestry | None]] = []
    for generation, frame in enumerate(history):
        lineage.step(frame)
        if generation in times:
            found.append((generation, frame, lineage.ancestry(lineage.of(frame))))
    return start, found


def _indifferent(same: NDArray[np.bool_], chosen: Colours, colours: int) -> list[int]:
    """Return gliders whose colours may all be changed, given which of all their colourings leave the `same` result."""
    table, index, free = same.reshape([colours] * len(chosen)), list[int | slice](chosen.tolist()), []
    for glider in range(len(chosen)):
        wider = [*index[:glider], slice(None), *index[glider + 1 :]]
        if table[tuple(wider)].all():
            index = wider
            free.append(glider)
    return free
