"""Windows, the sleeping board, and their taking a run over from Hashlife."""

from contextlib import closing

import naive
import pytest
from families import FAMILIES, pattern, rule
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import bgolly, cells_of, normalised
from stepping import clock_of_rounds, explained
from stepping import stepped as stepped_by

import quadrat
from quadrat.hashlife.pattern import tree_of, with_tree
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.sleeping import SleepingBoard, SleepingTiles
from quadrat.hashlife.steppers.windows import TURN, Windows


def slept(start, generations, height=1):
    tree = jumps.advance(tree_of(start), 0)
    with closing(SleepingTiles(tree.universe, tree.universe.leaf_level + height, [])) as tiles:
        tiles.load(tree)
        steps, left_over = divmod(generations, tiles.stride)
        for goal in (steps // 2, steps):
            while left := goal - tiles.elapsed // tiles.stride:
                tiles.round(left)
        return tiles, with_tree(start, jumps.advance(tiles.tree(), left_over), generations)


def by_windows(start, generations):
    windows = Windows(tree_of(start).universe)
    return windows, stepped_by(windows, start, generations // 3, 0, generations - generations // 3, stride=TURN)


both = pytest.mark.parametrize("stepped", [by_windows, slept])


def scattered(name, seed, x, y):
    """The lone cell dies at once in most rules, and must not come back from the copy that it was loaded into."""
    return naive.soup(seed, rule(name).states, 8, 8, x, y) | naive.soup(seed, 2, 5, 5, 0, 70) | {(90, 90): 1}


places = st.integers(-40, 40)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "345/2/4", "ETPCA-0347"])
@settings(max_examples=4)
@given(st.integers(0, 99), places, places, st.integers(12, 50))
def test_windows_match_the_naive_simulator(name, seed, x, y, generations):
    cells = scattered(name, seed, x, y)
    assert cells_of(by_windows(pattern(name, cells), generations)[1]) == naive.run(FAMILIES[name], cells, generations)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "generations"), [("B3/S23", 330), ("QuadLife", 170), ("Colour_Polygon40", 60)])
@settings(max_examples=2)
@given(st.integers(0, 99), places, places, st.integers(1, 2))
def test_a_sleeping_board_matches_the_naive_simulator(name, generations, seed, x, y, height):
    cells = scattered(name, seed, x, y)
    later = slept(pattern(name, cells), generations, height)[1]
    assert cells_of(later) == naive.run(FAMILIES[name], cells, generations)


@both
def test_a_flashing_background_matches_the_naive_simulator(stepped):
    cells, transition = naive.soup(1, 2, 12, 12), naive.generations_rule({0, 1, 3, 5, 6, 8}, {0, 1})
    assert cells_of(stepped(pattern("B013568/S01", cells), 69)[1]) == naive.run_b0(transition, cells, 0, 69)


@both
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_they_grow_ahead_of_what_moves_at_the_speed_of_light(stepped, degrees):
    ship = quadrat.load("2A$2B!", rule="/2/3")
    assert cells_of(ship.advanced(1)) == naive.run(FAMILIES["/2/3"], cells_of(ship), 1) == cells_of(ship.shifted(0, -1))
    assert stepped(ship.rotated(degrees), 2001)[1] == ship.shifted(0, -2001).rotated(degrees)


@both
def test_periods_that_divide_twelve_sleep_for_any_count(stepped):
    quiet = quadrat.load("pulsar") | quadrat.load("blinker").shifted(22, 0) | quadrat.load("block").shifted(0, 47)
    stepper, later = stepped(quiet, 12 * 10**30 + 65)
    assert not stepper.awake and cells_of(later) == naive.run(naive.LIFE, cells_of(quiet), 5)


def blocks():
    """A large, quiet machine, out of the way of the R-pentomino's gliders."""
    return pattern("B3/S23", {(2000 + 32 * i + x, y): 1 for i in range(300) for x in (0, 1) for y in (0, 1)})


def test_a_sleeping_board_survives_collections_and_changes_of_level(tuned):
    tuned(effort=20, least_budget=0)
    start = quadrat.load("r-pentomino") | blocks()
    with closing(SleepingBoard()) as board:
        board.load(tree_of(start))
        done = board.run(10**7)
        later = with_tree(start, board.tree(), done)
    # The gliders that have escaped are so regular that it climbs to the highest level, and gives up.
    assert 1103 < done < 10**7 and board.has_given_up and tree_of(start).universe.collections
    assert later.population == 116 + 1200 and cells_of(later) == cells_of(start.advanced(done))


EAGER = {"effort": 50, "review_seconds": 0, "leg_seconds": 0, "least_quiet_generations": 100, "compiling_seconds": 0}


@pytest.mark.parametrize(("most_windows", "wins"), [(64, True), (0, False)])
def test_windows_change_no_result_whether_they_win_or_lose(most_windows, wins, tuned, monkeypatch):
    """The R-pentomino starts as one changing leaf."""
    monkeypatch.setattr("quadrat.hashlife.steppers.windows._EFFORT", 1000)
    tuned(**EAGER, chaos=1e9, machine_seconds=1e9, most_windows=most_windows, clock=clock_of_rounds(monkeypatch))
    later, generations = explained(quadrat.load("r-pentomino"), 1103)
    assert later.population == 116 and (generations["windows"] > 1000) == wins


def test_a_sleeping_board_takes_over_a_quiet_machine_in_mid_run(tuned):
    tuned(**EAGER, chaos=1e9, windows_seconds=1e9, machine_seconds=0, clock=lambda: 0)
    later, generations = explained(quadrat.load("r-pentomino") | blocks(), 1103)
    assert later.population == 116 + 1200 and generations["sleeping board"] > 900


@pytest.mark.slow
def test_a_machine_that_starts_like_chaos_runs_as_in_golly(golly, tmp_path, tuned):
    path = tmp_path / "primes.mc"
    path.write_bytes((golly / "Patterns/WireWorld/primes.mc").read_bytes())
    tuned(
        machine_seconds=0,
        windows_seconds=1e9,
        least_quiet_generations=1000,
        least_seconds=1e9,
        review_seconds=0,
        clock=lambda: 0,
    )
    later, generations = explained(quadrat.load(path), 20_001)
    assert normalised(cells_of(later)) == bgolly(path, 20_001, "RuleLoader")[0] and generations["sleeping board"]


@pytest.mark.slow
def test_moritas_machine_runs_as_in_golly(shared, tuned, monkeypatch):
    tuned(compiling_seconds=0, machine_seconds=1e9, leg_seconds=0, clock=clock_of_rounds(monkeypatch))
    later, generations = explained(quadrat.load(shared / "public" / "morita" / "rtm_parity_2.rle"), 5_342_077)
    assert later.population == 151_128 and generations["windows"] > 5_000_000
