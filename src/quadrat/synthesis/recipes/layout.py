"""Laying a route out as patterns that can be run, in just the colours and place that were asked for."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Cells, plain
from quadrat.analysis.simulator import Observer
from quadrat.colour.ancestry import Palette, as_keys
from quadrat.colour.colourings import MAX_LAPS, every_colouring
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.recipes.routes import Route, ancestry_of
from quadrat.synthesis.steps import replay

_MOST_TRIED = 1 << 16
_MARGIN = 20


@dataclass(frozen=True)
class PlacedStep:
    """After `generations`, a placed step's `cells` have become exactly its `output`, which is the next one's input."""

    cells: Cells
    gliders: int
    generations: int
    output: Cells
    source: str
    any_colour: list[tuple[int, int]]
    """The corner of each glider's box whose colour doesn't matter, even if all of those are changed."""


def lay_out(route: Route, wanted: Cells, observer: Observer, palette: Palette) -> list[PlacedStep]:
    """Return a route's steps, placed so that they end in the wanted cells.

    It works from the last step back, running each in the rule itself until what is wanted of it appears.
    """
    stages: list[PlacedStep] = []
    shapes = observer.plain if palette.size > 1 else observer
    while True:
        step, colours = route.step, np.frombuffer(route.colours, np.uint8)
        start = replay.freely(replay.cycle_of(step.input, shapes), step.gliders, 0)
        inputs = len(colours) - len(step.gliders)
        start[:, 2] = 1 + np.concatenate([colours[:inputs], colours[inputs:].repeat(5)]).astype(np.int64)
        generations, start = _aimed(start, step.generations, wanted, observer, palette)
        free = _indifferent(route, shapes, palette) if palette.size > 1 else []
        corners = [arrays.corner(arrays.ordered(start[inputs + 5 * glider :][:5])) for glider in free]
        stages.insert(
            0, PlacedStep(arrays.ordered(start), len(step.gliders), generations, wanted, step.source, corners)
        )
        if route.before is None:
            return stages
        route, wanted = route.before, arrays.ordered(start[:inputs])


def _aimed(start: Cells, earliest: int, wanted: Cells, observer: Observer, palette: Palette) -> tuple[int, Cells]:
    """Return the generations to run, and the start turned, moved and recoloured. Its cells keep their order."""
    shape = arrays.form(plain(wanted))
    for generation, frame in enumerate(itertools.chain([start], observer.frames(start, earliest + 40 * MAX_LAPS))):
        if generation < earliest or len(frame) != len(wanted):
            continue
        for symmetry in SQUARE:
            image = arrays.transformed(frame, symmetry)
            if arrays.form(plain(image)) != shape:
                continue
            fits = (palette.exchanges[:, image[:, 2] - 1] == wanted[:, 2] - 1).all(axis=1)
            if fits.any():
                xs, ys = symmetry(start[:, 0], start[:, 1])  # type: ignore[arg-type]
                states = palette.exchanges[fits.argmax()][start[:, 2] - 1].astype(np.int64) + 1
                return generation, arrays.shifted(np.column_stack([xs, ys, states]), *(wanted[0, :2] - image[0, :2]))
    raise AssertionError("a route's last step makes its colouring")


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

    return [replace(stage, cells=changed(stage.cells), output=changed(stage.output), any_colour=[]) for stage in stages]


def sheet(stages: list[PlacedStep], observer: Observer) -> Cells:
    """Return the steps from left to right and then the product, far enough apart to be run all at once."""
    longest = max(stage.generations for stage in stages)
    panels, x = [], 0
    for cells in [*(stage.cells for stage in stages), stages[-1].output]:
        trace = np.concatenate([cells, *observer.frames(cells, longest)])
        panels.append(arrays.shifted(cells, x - int(trace[:, 0].min()), -int(stages[-1].output[0, 1])))
        x += int(np.ptp(trace[:, 0])) + _MARGIN
    return arrays.ordered(np.concatenate([NOTHING, *panels]))
