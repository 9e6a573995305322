"""A run in equal strides, which StreamLife may take over."""

import itertools
import random

import naive
import pytest
from families import pattern
from oracles import cells_of
from stepping import clock_of_rounds

from quadrat.errors import LimitError
from quadrat.hashlife import strides
from quadrat.hashlife.steppers.streamlife import StreamLife

GLIDER = dict.fromkeys([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)], 1)
"""It goes south-east."""


def passing_streams(moved):
    """Two opposite streams of gliders at uneven distances, each moved so many cells along its way."""
    draw, cells = random.Random(3), {}
    for direction, lane, start in ((1, 0, 0), (-1, 40, 2000)):
        for along in itertools.accumulate((draw.randrange(9, 30) for _ in range(400)), initial=start):
            along += direction * moved
            cells |= {(direction * x + along + lane, direction * y + along): 1 for x, y in GLIDER}
    return cells


@pytest.mark.slow
@pytest.mark.parametrize("runs_out", [False, True])
def test_streamlife_takes_over_and_may_hand_back(tuned, monkeypatch, runs_out):
    tuned(machine_seconds=0.05, least_leaves=10**9, streamlife_compiling_seconds=0, clock=clock_of_rounds(monkeypatch))
    made, tree = [], StreamLife.tree

    def counted(stepper):
        made.append(stepper)
        if runs_out and len(made) > 1:
            raise LimitError("there is no room")
        return tree(stepper)

    monkeypatch.setattr(StreamLife, "tree", counted)
    run = strides.strides(pattern("B3/S23", passing_streams(0)), 1024, lambda _: None)
    for number, later in enumerate(itertools.islice(run, 10), 1):
        assert (later.generation, cells_of(later)) == (1024 * number, passing_streams(256 * number))
    assert len(made) > 1


def test_strides_in_a_rule_that_streamlife_does_not_suit(tuned):
    tuned(machine_seconds=0, least_generations=0)
    flashing, cells = naive.generations_rule({0, 1, 3}, {0, 2}), naive.soup(1, 2, 9, 9)
    *_, later = itertools.islice(strides.strides(pattern("B013/S02", cells), 3, lambda _: None), 4)
    assert cells_of(later) == naive.run_b0(flashing, cells, 0, 12)
