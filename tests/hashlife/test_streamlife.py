"""StreamLife, its proof that streams pass each other, and the choice between it and Hashlife."""

import itertools
import random

import naive
import pytest
from families import FAMILIES, pattern, rule
from oracles import cells_of
from stepping import clock_of_rounds, explained, stepped

import quadrat
from quadrat.hashlife.pattern import tree_of, with_tree
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.streamlife import StreamLife, suits
from quadrat.hashlife.steppers.streams import passing_streams
from quadrat.jit.cpu_count import Contention

GLIDER = dict.fromkeys([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)], 1)
"""It goes south-east."""
PHASES = [naive.run(naive.LIFE, GLIDER, generations) for generations in range(4)]


def stream(draw, count, lane, direction, slope=1, start=0, colours=1):
    """Gliders at uneven distances along one lane. The direction is 1 for down and -1 for up."""
    cells, along = {}, start
    for _ in range(count):
        along, colour = along + draw.randrange(9, 30), draw.randint(1, colours)
        for x, y in draw.choice(PHASES):
            cells[slope * (direction * x + along + lane), direction * y + along] = colour
    return cells


def opposed(seed, count, gap, slope=1):
    draw = random.Random(seed)
    return stream(draw, count, 0, 1, slope) | stream(draw, count, gap, -1, slope, start=5 * count)


def streamed(start, slope, *legs):
    return stepped(StreamLife(slope), start, *legs)


def by_hashlife(start, generations):
    return with_tree(start, jumps.advance(tree_of(start), generations), generations)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "B3/S2-i34q", "QuadLife", "Colour_Polygon40"])
@pytest.mark.parametrize("slope", [1, -1])
def test_streams_that_pass_graze_or_collide_match_the_naive_simulator(name, slope):
    """The rules have leaves of every size. The first leg sorts the cells into layers, for the others to use."""
    draw, colours = random.Random(f"{name}{slope}"), rule(name).states - 1
    for gap in (draw.randrange(-4, 5), draw.choice([-7, -6, 6, 7]), draw.randrange(20, 40)):
        cells = stream(draw, 2, 0, 1, slope, colours=colours) | stream(draw, 2, gap, -1, slope, 35, colours)
        assert cells_of(streamed(pattern(name, cells), slope, 16, 0, 64, 7)) == naive.run(FAMILIES[name], cells, 87)


@pytest.mark.parametrize("name", ["B2/S34H", "/2/3", "WireWorld", "ETPCA-0347"])
def test_it_is_exact_in_rules_without_the_glider(name):
    cells = naive.soup(3, rule(name).states, 7, 7)
    assert cells_of(streamed(pattern(name, cells), 1, 16, 5)) == naive.run(FAMILIES[name], cells, 21)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "QuadLife", "Colour_Polygon40"])
def test_every_gap_and_alignment_agrees_with_hashlife(name):
    """Two gliders meet at every distance near the least that is safe, across every edge of a band, all in one run."""
    for slope in (1, -1):
        draw, cells = random.Random(slope), {}
        for place, (gap, lane, _) in enumerate(itertools.product(range(-12, 13), range(8), range(2))):
            lane += 2048 * place
            cells |= stream(draw, 1, lane, 1, slope) | stream(draw, 1, lane + gap, -1, slope, draw.randrange(40, 120))
        start = pattern(name, cells)
        assert streamed(start, slope, 16, 256) == by_hashlife(start, 272)


def test_debris_beside_the_streams_is_never_overlooked():
    """A node's margin can reach its centre at the speed of light, and soups put something in every margin."""
    draw, cells = random.Random(1), {}
    for place in range(60):
        lane = 4096 * place + draw.randrange(64)
        cells |= stream(draw, 8, lane, 1) | stream(draw, 8, lane + 24, -1, start=100)
        cells |= naive.soup(place, 2, 4, 4, lane + draw.randrange(100, 200), draw.randrange(100, 200))
    start = pattern("B3/S23", cells)
    assert streamed(start, 1, 16, 512, 77) == by_hashlife(start, 605)


@pytest.mark.slow
@pytest.mark.parametrize("slope", [1, -1])
def test_passing_streams_take_far_fewer_nodes_and_the_survey_sees_it(slope):
    with quadrat.Engine(threads=1):
        start = pattern("B3/S23", opposed(1, 600, 40, slope))
        universe = tree_of(start).universe
        later, ours = streamed(start, slope, 1 << 15), universe.nodes.made
        assert later == by_hashlife(start, 1 << 15)
        assert universe.nodes.made - ours > 3 * ours
        share, found = passing_streams(universe, ours)
    assert share > 0.5 and found == slope


def test_the_survey_finds_nothing_in_one_stream_or_in_a_soup():
    for cells in (stream(random.Random(1), 200, 0, 1), naive.soup(1, 2, 50, 50), {}):
        with quadrat.Engine():
            later = by_hashlife(pattern("B3/S23", cells), 2048)
            assert passing_streams(tree_of(later).universe, 0)[0] < 0.1


def test_threads_and_collections_change_nothing(tuned):
    cells = opposed(2, 300, 30) | naive.soup(1, 2, 9, 9, 2000, 1960)
    expected = by_hashlife(pattern("B3/S23", cells), 5000)
    tuned(effort=500, least_deal=1, least_budget=1 << 20, contention=Contention(tolerated=1e9))
    start = pattern("B3/S23", cells)
    assert streamed(start, 1, 5000) == expected and tree_of(start).universe.collections


@pytest.mark.parametrize("chaos", [1e9, 0.1], ids=["from Hashlife", "from its short jumps in chaos"])
def test_a_run_switches_to_it_and_back(chaos, tuned, monkeypatch):
    """Each round is slower by this clock, so that jumps stall. The streams have passed long before the end."""
    cells, generations, shares = opposed(3, 400, 40), 10**6 + 1, []
    draw = random.Random(3)
    down, up = stream(draw, 400, 0, 1), stream(draw, 400, 40, -1, start=2000)
    expected = {
        (x + direction * 250_000, y + direction * 250_000): 1
        for direction, gliders in ((1, down), (-1, up))
        for x, y in naive.run(naive.LIFE, gliders, 1)
    }
    tuned(
        effort=1000,
        chaos=chaos,
        least_leaves=100,
        least_boiling=2,
        streamlife_compiling_seconds=0,
        first_stream_jump=1 << 16,
        stream_rounds=1,
        probation_seconds=0,
        least_quiet_generations=10**9,
        leg_seconds=0,
        clock=clock_of_rounds(monkeypatch, (1.02**number for number in itertools.count()).__next__),
    )
    later, done = explained(pattern("B3/S23", cells), generations, threads=1, progress=shares.append)
    assert cells_of(later) == expected and shares == sorted(shares) and shares[-1] <= 1
    assert 0 < done["streamlife"] < generations // 2


@pytest.mark.parametrize("name", ["B013568/S01", "R5,C0,M1,S34..58,B34..45,NM"])
def test_it_is_not_for_rules_that_alternate_or_reach_further(name):
    assert not suits(tree_of(pattern(name, GLIDER)).universe)
