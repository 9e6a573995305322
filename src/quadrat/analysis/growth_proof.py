"""Proving that a gun or a puffer goes on for ever.

Take a lap so long that the engine and everything it has made return, and watch from the engine. Then each cell of the
output makes the same step in every lap. So the pattern after k laps should be the engine, what lay outside it at first
moved by k steps, and one lap's new output moved by each number of steps below k.

Cells with different steps draw apart along different rays. After enough laps, no cell can feel two of those rays
except near the engine, where nothing changes from lap to lap, and each ray has become long enough to show its whole
period. From then on, every neighbourhood that a lap depends on is a copy of one in the lap before. So if the pattern
is as it should be in two such laps, it is in all that follow.
"""

import itertools
import math

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import NOTHING, Cells
from quadrat.analysis.engines import SteadyState, output_at
from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers

_MAX_LAP, _MAX_CELLS = 100_000, 200_000
# A distance along the axes may be the square root of two times as far in a straight line.
_DIAGONAL = 1.5
# Less than this is rounding, between rays that lie along one line.
_LEAST_SPREADING = 1e-6


def goes_on_for_ever(engine: SteadyState, observer: Observer) -> bool:
    """Return whether the engine is proved to make its output for ever. False means only that this proof fails."""
    lots = output_at(engine, engine.period, observer)
    lap = math.lcm(engine.period, *(cycle.period for _, cycle in lots))
    if lap > _MAX_LAP or not lots:
        return False
    drift = np.array([*engine.displacement, 0]) * (lap // engine.period)

    def cells_after(laps: int) -> Cells:
        later = work.advanced(engine.pattern, laps * lap, lap)
        work.spend(3 * later.population)
        return arrays.of_pattern(later) - laps * drift if later.population <= _MAX_CELLS else NOTHING

    def moving_after(laps: int) -> tuple[Cells, Integers]:
        """Return the cells that don't keep up with the engine, and the step that each makes in a lap."""
        cells, steps = [NOTHING], [NOTHING]
        for lot, cycle in output_at(engine, laps * lap, observer):
            step = np.array([cycle.dx, cycle.dy, 0]) * (lap // cycle.period) - drift
            if step.any():
                cells.append(lot - laps * drift)
                steps.append(np.broadcast_to(step, lot.shape))
        return np.concatenate(cells), np.concatenate(steps)

    (old, old_steps), (later, later_steps) = moving_after(1), moving_after(2)
    is_new = ~arrays.among(later, old + old_steps)
    new, new_steps, fixed = later[is_new], later_steps[is_new], arrays.without(cells_after(1), old)
    if not len(new) or not len(fixed) or (spreading := _spreading(old_steps, new_steps)) < _LEAST_SPREADING:
        return False
    # From this age on, cells are out of reach of the engine and of other rays, however they lay at first.
    size = int(np.ptp(np.concatenate([fixed, old, new])[:, :2], axis=0).max())
    age = math.ceil(_DIAGONAL * (size + 2 * lap * observer.radius) / spreading)
    enough = 2 * age + 8
    if enough * len(new) > _MAX_CELLS:
        return False

    def predicted(laps: int) -> Cells:
        made = new + np.arange(laps)[:, None, None] * new_steps
        return arrays.ordered(np.concatenate([fixed, old + laps * old_steps, made.reshape(-1, 3)]))

    return all(np.array_equal(cells_after(1 + laps), predicted(laps)) for laps in (enough, enough + 1))


def _spreading(old_steps: Integers, new_steps: Integers) -> float:
    """Return the least distance that a lap puts between a cell and the engine, or the cells that make another step."""
    old, rays = ({complex(x, y) for x, y, _ in steps.tolist()} for steps in (old_steps, new_steps))
    # A step that no new cell makes belongs to one lump of cells, and not to a ray.
    lumps = old - rays
    gaps = [abs(step) for step in lumps | rays]
    gaps += [abs(step - other) for step, other in itertools.combinations(lumps, 2)]
    gaps += [_distance(step, ray, 1) for step, ray in itertools.product(lumps, rays)]
    gaps += [_distance(step, ray, math.inf) for step, ray in itertools.permutations(rays, 2)]
    return min(gaps)


def _distance(point: complex, step: complex, most: float) -> float:
    """Return how near a point comes to the line from the origin to `most` times a step."""
    return abs(point - step * min(max((point / step).real, 0), most))
