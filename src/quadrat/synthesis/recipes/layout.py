"""Laying a route out as patterns that can be run, in just the colours and place that were asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Cells, plain
from quadrat.analysis.observer import Observer
from quadrat.colour.ancestry import Palette, as_keys
from quadrat.colour.colourings import MAX_LAPS, every_colouring
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.synthesis.recipes.routes import Route, ancestry_of
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider

_MOST_TRIED = 1 << 16
_MARGIN = 20


@dataclass(frozen=True)
class PlacedStep:
    """After `generations`, a placed step's `cells` have become exactly its `output`, which is the next one's input."""

    input: Cells
    salvo: Cells
    """Five cells for each glider in turn."""
    generations: int
    output: Cells
    source: str
    any_colour: list[tuple[int, int]]
    """The corner of each glider's box whose colour doesn't matter, even if all of those are changed."""

    @property
    def cells(self) -> Cells:
        return arrays.ordered(np.concatenate([self.input, self.salvo]))

    @property
    def gliders(self) -> int:
        return len(self.salvo) // 5

    @cached_property
    def flying(self) -> list[Glider]:
        """These are its gliders by direction, lane and time."""
        return [glider for five in self.salvo.reshape(-1, 5, 3) if (glider := flight.recognised(plain(five)))]


def lay_out(route: Route | None, wanted: Cells, observer: Observer, palette: Palette) -> list[PlacedStep]:
    """Return a route's steps, placed so that they end in the wanted cells. It works from the last step back."""
    steps: list[PlacedStep] = []
    while route:
        steps.insert(0, last_steps(route, wanted, observer, palette)[0])
        route, wanted = route.before, steps[0].input
    return steps


def last_steps(route: Route, wanted: Cells, observer: Observer, palette: Palette, span: int = 1) -> list[PlacedStep]:
    """Return a route's last step in each orientation in which it leaves the wanted cells.

    The step is run in the rule itself until those cells appear, turned or recoloured, and for a `span` of generations.
    """
    shapes = observer.plain if palette.size > 1 else observer
    step, colours = route.step, np.frombuffer(route.colours, np.uint8)
    start = replay.freely(replay.cycle_of(step.input, shapes), step.gliders, 0)
    inputs = len(colours) - len(step.gliders)
    start[:, 2] = 1 + np.concatenate([colours[:inputs], colours[inputs:].repeat(5)]).astype(np.int64)
    free = _indifferent(route, shapes, palette) if palette.size > 1 else []
    output, found = observer.advanced(arrays.ordered(start), step.generations), list[PlacedStep]()
    frames = itertools.chain([output], map(arrays.ordered, observer.frames(output, 40 * MAX_LAPS)))
    for generation, frame in enumerate(frames, step.generations):
        for cells in _aimed(start, frame, wanted, palette):
            given, salvo = arrays.ordered(cells[:inputs]), cells[inputs:]
            found.append(PlacedStep(given, salvo, generation, wanted, step.source, corners_of(salvo, free)))
        if found and generation + 1 >= found[0].generations + span:
            return found
    raise AssertionError("a route's last step makes its colouring")


def _aimed(start: Cells, frame: Cells, wanted: Cells, palette: Palette) -> Iterator[Cells]:
    """Yield a start, turned, moved and recoloured in each way that makes one of its later frames the wanted cells."""
    if len(frame) != len(wanted):
        return
    for symmetry in SQUARE:
        image = arrays.transformed(frame, symmetry)
        if arrays.form(plain(image)) != arrays.form(plain(wanted)):
            continue
        fits = (palette.exchanges[:, image[:, 2] - 1] == wanted[:, 2] - 1).all(axis=1)
        if fits.any():
            cells = arrays.shifted(turned(start, symmetry), *(wanted[0, :2] - image[0, :2]))
            cells[:, 2] = palette.exchanges[fits.argmax()][start[:, 2] - 1].astype(np.int64) + 1
            yield cells


def turned(cells: Cells, symmetry: Symmetry) -> Cells:
    """Return the image of some cells. Unlike `cells.transformed`, this keeps them in their order."""
    return np.column_stack([cells[:, :2] @ np.reshape(symmetry.matrix, (2, 2)).T, cells[:, 2]])


def corners_of(salvo: Cells, gliders: list[int]) -> list[tuple[int, int]]:
    """Return the corner of the box of each of some gliders of a salvo."""
    return [arrays.corner(arrays.ordered(salvo[5 * glider :][:5])) for glider in gliders]


def _indifferent(route: Route, observer: Observer, palette: Palette) -> list[int]:
    """Return some gliders of a route's last step whose colours may all be changed with no effect."""
    ancestry, colours = ancestry_of(route.step, observer), np.frombuffer(route.colours, np.uint8)[None]
    nodes = range(ancestry.inputs - len(route.step.gliders), ancestry.inputs)
    expected, free = as_keys(palette.evaluate(ancestry, colours))[0], list[int]()
    for node in nodes:
        if node in ancestry.support and palette.size ** (len(free) + 1) <= _MOST_TRIED:
            every = np.concatenate(list(every_colouring(len(free) + 1, palette, renaming=False)))
            tried = colours.repeat(len(every), axis=0)
            tried[:, [*free, node]] = every
            if (as_keys(palette.evaluate(ancestry, tried)) == expected).all():
                free.append(node)
    return [node - nodes[0] for node in nodes if node in free or node not in ancestry.support]


def recoloured(stages: list[PlacedStep], states: Integers) -> list[PlacedStep]:
    """Return steps with state n + 1 changed to `states[n]`. Whether a glider's colour matters is then unknown."""

    def changed(cells: Cells) -> Cells:
        return np.column_stack([cells[:, :2], states[cells[:, 2] - 1]])

    return [
        replace(
            stage, input=changed(stage.input), salvo=changed(stage.salvo), output=changed(stage.output), any_colour=[]
        )
        for stage in stages
    ]


def sheet(stages: list[PlacedStep], observer: Observer) -> Cells:
    """Return the steps from left to right and then the product, far enough apart to be run all at once."""
    longest = max(stage.generations for stage in stages)
    panels, x = [], 0
    for cells in [*(stage.cells for stage in stages), stages[-1].output]:
        trace, _ = observer.trace(cells, longest)
        panels.append(arrays.shifted(cells, x - int(trace[:, 0].min()), -int(stages[-1].output[0, 1])))
        x += int(np.ptp(trace[:, 0])) + _MARGIN
    return arrays.ordered(np.concatenate([NOTHING, *panels]))
