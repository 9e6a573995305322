"""The board, and switching between it and Hashlife."""

import random

import naive
import numpy as np
import pytest
from families import FAMILIES, pattern, rule
from oracles import bgolly, cells_of, normalised
from stepping import clock_of_rounds, explained, stepped

import quadrat
from quadrat.hashlife.pattern import tree_of
from quadrat.hashlife.steppers.board import STRIDE, Board
from quadrat.hashlife.steppers.stepper import Unsuitable
from quadrat.jit import cpu_count

# One of each kind of kernel: wide and narrow tiles, many planes, the shortcut for one colour, and a table.
KINDS = ["B3/S23", "/2/3", "QuadLife", "ETPCA-0347", "Colour_Polygon40"]


def swept(start, *legs):
    with cpu_count.at_most(3):
        return stepped(Board(tree_of(start).universe), start, *legs, stride=STRIDE)


def soup(name, side, seed=0):
    states = quadrat.load_rule(name).states
    cells = np.random.default_rng(seed).integers(0, 2 * states, (side, side))
    return quadrat.Pattern.from_numpy(cells * (cells < states), name, x=-side // 3, y=7)


# With these, a board is taken whenever it can be.
EAGER = {
    "effort": 2000,
    "tiles_for_a_thread": 1,
    "least_leaves": 10,
    "least_seconds": 0,
    "compiling_seconds": -1,
    "review_seconds": 0,
    "clock": lambda: 0,
    "slack": 1e9,
    "leg_seconds": 0,
}


@pytest.fixture
def eager(monkeypatch, tuned):
    """Lists the generations of the boards' sweeps."""
    legs, sweep = [], Board._sweep

    def spy(self, generations):
        legs.append(generations)
        return sweep(self, generations)

    monkeypatch.setattr(Board, "_sweep", spy)
    tuned(**EAGER)
    return legs


@pytest.mark.parametrize("name", KINDS)
def test_a_board_matches_the_naive_simulator(name):
    """One soup lies across a corner of the tiles, and the other, which has one state, across an edge."""
    cells = naive.soup(4, rule(name).states, 12, 12, 49, 45) | naive.soup(5, 2, 9, 9, 0, 108)
    assert cells_of(swept(pattern(name, cells), 8, 16)) == naive.run(FAMILIES[name], cells, 24)


@pytest.mark.slow
def test_a_board_with_a_flashing_background_matches_the_naive_simulator(eager, tuned):
    tuned(**EAGER | {"least_generations": 64, "least_boiling": 0, "least_leaves": 0, "chaos": 0, "effort": 10})
    cells, transition = naive.soup(1, 2, 20, 20), naive.generations_rule({0, 1, 3, 5, 6, 8}, {0, 1})
    assert cells_of(pattern("B013568/S01", cells, 1).advanced(103)) == naive.run_b0(transition, cells, 1, 103)
    assert eager


@pytest.mark.parametrize("name", ["/2/3", "ETPCA-0347"])
def test_a_board_grows_ahead_of_what_moves_at_the_speed_of_light(name):
    start = soup(name, 30)
    assert swept(start, *[24] * 40) == start.advanced(960, threads=1)


def test_what_is_still_or_has_period_two_is_not_stepped():
    ash = quadrat.load("block") | quadrat.load("blinker").shifted(54, 0) | quadrat.load("beacon").shifted(0, 55)
    board = Board(tree_of(ash).universe)
    assert stepped(board, ash, 8) == ash and not board._tiles.due.any()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "generations"), [("B3/S23", 5003), ("/2/3", 701)])
@pytest.mark.parametrize("seed", range(2))
def test_switching_at_random_matches_golly(name, generations, seed, golly, tmp_path, eager, tuned, monkeypatch):
    """A clock that jumps about makes each stepper win now and then."""
    draw = random.Random(seed)
    tuned(**EAGER | {"clock": clock_of_rounds(monkeypatch, lambda: 10 ** draw.uniform(-3, -0.5)), "trial_share": 2})
    start, shares = soup(name, 150, seed), []
    quadrat.save(start, tmp_path / "soup.rle")
    result = start.advanced(generations, threads=5, progress=shares.append)
    algorithm = "QuickLife" if name == "B3/S23" else "Generations"
    assert normalised(cells_of(result)) == bgolly(tmp_path / "soup.rle", generations, algorithm)[0]
    assert len(eager) > 3 and shares == sorted(shares) and 0 <= shares[0] <= shares[-1] <= 1


def test_a_board_that_outgrows_the_memory_hands_back_to_hashlife(eager, tuned):
    expected = swept(soup("/2/3", 30), *[24] * 50)
    tuned(**EAGER, chaos=0.3, most_board_bytes=3_000_000)
    later, generations = explained(soup("/2/3", 30), 1200)
    assert np.array_equal(later.to_numpy(), expected.to_numpy()) and 48 < generations["board"] < 1000


def test_interrupting_a_board_harms_nothing(eager):
    start = soup("B3/S23", 300)

    def interrupt(share):
        if len(eager) > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        start.advanced(960, progress=interrupt, threads=5)
    assert start.advanced(960) == swept(start, *[48] * 20)


@pytest.mark.parametrize("gap", [10**4, 10**30])
def test_a_sparse_pattern_gets_no_board(gap):
    with pytest.raises(Unsuitable):
        swept(soup("B3/S23", 30) | soup("B3/S23", 30).shifted(gap, gap))


@pytest.mark.slow
def test_a_soup_far_from_the_origin_reaches_a_vast_generation(eager, tuned):
    tuned(**EAGER, chaos=0)
    start = soup("B3/S23", 100).shifted(10**30, -(10**30))
    later = start.advanced(10**400)
    assert eager and later.population == start.advanced(10**400 % 120 + 120_000).population


@pytest.mark.parametrize(("name", "lifted"), [("chaos", False), ("guns", True)])
def test_the_tables_grow_only_when_forgetting_costs(name, lifted, tuned):
    tuned(chaos=1e9, least_budget=1_000_000)
    if name == "chaos":
        start, generations = soup("B34/S34", 200), 960
        expected = swept(start, *[48] * 20).population
    else:
        start, generations = quadrat.load("gosper-gun"), 30 * 10**60
        expected = start.population + 5 * 10**60
    assert start.advanced(generations).population == expected
    own = tree_of(start).universe
    assert own.collections and (own.budget.size == float("inf")) == lifted


def test_chaos_keeps_to_a_small_part_of_the_first_budget(tuned):
    tuned(least_generations=10**9, least_budget=24_000_000)
    start = soup("B34/S34", 1000)
    assert start.advanced(480).population == swept(start, 480).population
    own = tree_of(start).universe
    assert own.collections and own.allotted < 12_000_000
