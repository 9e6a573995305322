"""Which objects are like a wanted one, and so may be intermediates on the way to it."""

from collections.abc import Mapping, Sequence

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.recipes.graph import still_population
from quadrat.synthesis.steps import replay

# Of so many still lifes, the most alike are taken, and so many of the cheapest objects of any kind besides.
_CANDIDATES, _ALIKE, _CHEAP = 2000, 400, 100
_INPUT_SIZE, _INPUT_PERIOD = 16, 30


def can_be_input(code: str, observer: Observer) -> bool:
    """Say whether random salvos can be aimed at an object. It must be small, stay in place and have a short period."""
    cycle = replay.cycle_of(code, observer)
    size = np.ptp(np.concatenate(cycle.phases)[:, :2], axis=0).max() + 1
    return not cycle.moves and cycle.period <= _INPUT_PERIOD and bool(size <= _INPUT_SIZE)


def intermediates_for(goal: str, still_lifes: Sequence[str], costs: Mapping[str, int], observer: Observer) -> list[str]:
    """Return the objects that a route to a goal may well pass through: similar still lifes, and cheap objects."""
    cells = len(arrays.of_apgcode(goal, observer.rule))

    def remoteness(code: str) -> int:
        return abs(still_population(code) - cells) + min(costs.get(code, 12), 12) // 2

    standing = (code for code in costs if not code.startswith("xq"))
    cheap = sorted(standing, key=lambda code: (costs[code], len(code), code))
    near = [code for code in sorted(still_lifes, key=remoteness)[:_CANDIDATES] if can_be_input(code, observer)]
    scores = distances([goal], near, observer)[0] + [min(costs.get(code, 12), 12) / 2 for code in near] if near else []
    alike = [near[number] for number in np.argsort(scores, kind="stable")[:_ALIKE]]
    return [*alike, *(code for code in cheap[:_CHEAP] if can_be_input(code, observer))]


def distances(goals: Sequence[str], codes: Sequence[str], observer: Observer) -> Integers:
    """Return the fewest cells in which each goal and each object differ, over every shift and orientation."""
    shapes = [replay.cycle_of(code, observer).phases[0][:, :2] for code in codes]
    populations, cells = np.array(list(map(len, shapes))), np.concatenate(shapes)
    owners, found = np.repeat(np.arange(len(codes)), populations), []
    for goal in goals:
        own, shared = replay.cycle_of(goal, observer).phases[0][:, :2], np.zeros(len(codes), np.int64)
        side = int(cells.max() + own.max()) + 1
        for symmetry in SQUARE:
            image = np.column_stack(symmetry(*own.T))
            shifts = (cells @ (1, side) + owners * side**2)[:, None] + (image.max(axis=0) - image) @ (1, side)
            counts = np.bincount(shifts.ravel(), minlength=len(codes) * side**2)
            shared = np.maximum(shared, counts.reshape(len(codes), -1).max(axis=1))
        found.append(len(own) + populations - 2 * shared)
    return np.array(found)
