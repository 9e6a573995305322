"""The collisions of two gliders."""

from contextlib import suppress

import numpy as np

from quadrat.analysis.observer import Observer
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay

# Shifts leave only two lanes at right angles, and only eight times head-on.
_ACROSS = [((0, 0, 40), (1, lane, 40 + time)) for lane in (0, 1) for time in range(-40, 41)]
_HEAD_ON = [((0, 0, 40), (2, lane, 40 + time)) for lane in range(-9, 10) for time in range(8)]

PAIRS = np.array(_ACROSS + _HEAD_ON)
"""Every collision of two gliders, near the origin. Some are there twice, and some of the pairs miss."""


def different_pairs(observer: Observer) -> dict[int, int]:
    """Return one row of `PAIRS` for each different collision, with the generation in which its gliders touch."""
    found, nothing = {}, replay.cycle_of("", observer)
    for row, pair in enumerate(map(flight.listed, PAIRS)):
        with suppress(replay.NothingTouches):
            touch = replay.first_touch(nothing, pair, -40, observer)
            found[replay.collision_key(nothing, pair, touch, observer)] = row, touch
    return dict(found.values())
