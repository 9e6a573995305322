"""A leaf kernel stops early where nothing that could reach its central leaf still changes."""

import random

import naive
import pytest
from oracles import cells_of

import quadrat
from quadrat.hashlife.pattern import tree_of

GLIDER = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]
BLINKER, BLOCK = [(0, 0), (1, 0), (2, 0)], [(0, 0), (1, 0), (0, 1), (1, 1)]


def compiled(cells, rule):
    pattern = quadrat.Pattern.from_cells(list(cells), rule)
    kernel = tree_of(pattern).universe.kernel
    kernel.compile()
    assert kernel.side == 32
    return pattern


@pytest.mark.parametrize("dx, dy", [(1, 0), (-1, 0), (0, 1), (0, -1)])
def test_a_signal_at_the_speed_of_light_is_seen_from_the_edge_of_the_block(dx, dy):
    seeds = naive.generations_rule({2}, set())
    # This ship of Seeds moves one cell in every generation, so each start enters some block by its outermost cells.
    ship = [(0, 0), (0, 1), (-1, -1), (-1, 2)]
    for start in range(32):
        cells = {((start + x) * dx + y * dy, (start + x) * dy + y * dx): 1 for x, y in ship}
        assert cells_of(compiled(cells, "B2/S").advanced(16)) == naive.run(seeds, cells, 16)


@pytest.mark.parametrize("generations", [4, 8, 16, 22, 32])
def test_gliders_among_ash_match_the_naive_simulator(generations):
    draw = random.Random(generations)
    for _ in range(6):
        cells = {}
        for shape in (GLIDER, BLINKER, BLOCK):
            left, top, turn = draw.randrange(64), draw.randrange(64), draw.choice((-1, 1))
            cells |= {(left + turn * x, top + turn * y): 1 for x, y in shape}
        assert cells_of(compiled(cells, "B3/S23").advanced(generations)) == naive.run(naive.LIFE, cells, generations)
