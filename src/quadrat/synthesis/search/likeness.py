"""Which objects are like a wanted one, and so may be stepping stones to it."""

from collections.abc import Mapping, Sequence

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.simulator import Cycle, Observer
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.salvos.targets import MAX_SIZE
from quadrat.synthesis.steps import replay

# Of so many still lifes, the most alike are taken, and so many of the cheapest objects of any kind besides.
_CANDIDATES, _ALIKE, _CHEAP = 2000, 400, 100
_STONE_SIZE, _STONE_PERIOD = 16, 30


def population(code: str, observer: Observer) -> int:
    return len(arrays.of_apgcode(code, observer.rule))


def why_unsearchable(cycle: Cycle) -> str | None:
    """Return the reason why the salvo filter couldn't recognise an object, or None if it could."""
    size = max(arrays.size(cycle.phases[0]))
    return f"it is {size:,} cells across, and the limit is {MAX_SIZE}" if size > MAX_SIZE else None


def can_be_input(code: str, observer: Observer) -> bool:
    cycle = replay.cycle_of(code, observer)
    size = np.ptp(np.concatenate(cycle.phases)[:, :2], axis=0).max() + 1
    return not cycle.moves and cycle.period <= _STONE_PERIOD and bool(size <= _STONE_SIZE)


def stones_for(goal: str, still_lifes: Sequence[str], costs: Mapping[str, int], observer: Observer) -> list[str]:
    """Stepping stones from among some still lifes, and from the objects that have costs."""
    cells = population(goal, observer)

    def remoteness(code: str) -> int:
        return abs(int(code[2:].partition("_")[0]) - cells) + min(costs.get(code, 12), 12) // 2

    cheap = sorted(
        (code for code in costs if code[:2] in ("xs", "xp")), key=lambda code: (costs[code], len(code), code)
    )
    near = [code for code in sorted(still_lifes, key=remoteness)[:_CANDIDATES] if can_be_input(code, observer)]
    scores = distances([goal], near, observer)[0] + [min(costs.get(code, 12), 12) / 2 for code in near] if near else []
    alike = [near[number] for number in np.argsort(scores, kind="stable")[:_ALIKE]]
    return [*alike, *(code for code in cheap[:_CHEAP] if can_be_input(code, observer))]


def distances(goals: Sequence[str], codes: Sequence[str], observer: Observer) -> Integers:
    """For each goal and each object, the fewest cells in which they differ, over every shift and orientation."""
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
