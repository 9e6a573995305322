import random
from functools import partial

import naive
import numpy as np
import pytest
from families import FAMILIES, pattern, rule
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import bgolly, cells_of, normalised
from stepping import clock_of_rounds, explained, stepped

import quadrat
from quadrat.hashlife.pattern import tree_of, with_tree
from quadrat.hashlife.steppers.bounded_board import BoundedBoard
from quadrat.hashlife.steppers.bounded_hashlife import BoundedHashlife
from quadrat.jit.cpu_count import Contention
from quadrat.rules.rule import grid_of

RULES = [
    "B3/S23",
    "B1/S",
    "345/2/4",
    "QuadLife",
    "ETPCA-0347",
    "Colour_Polygon40",
    next(n for n in FAMILIES if "MAP" in n),
]


def torus(w, h, dx=0, dy=0):
    def join(x, y):
        if dx:
            return (x + dx * (y // h)) % w, y % h
        return x % w, (y + dy * (x // w)) % h

    return join


def klein(w, h, shift=0):
    return lambda x, y: (x % w, y) if 0 <= y < h else ((w - 1 - x - shift) % w, y % h)


def sideways(join):
    return lambda x, y: join(y, x)[::-1]


def cross_surface(w, h):
    def join(x, y):
        if not 0 <= x < w and not 0 <= y < h:
            return min(max(x, 0), w - 1), min(max(y, 0), h - 1)
        return (x % w, h - 1 - y) if not 0 <= x < w else (w - 1 - x, y % h) if not 0 <= y < h else (x, y)

    return join


def sphere(n):
    def join(x, y):
        inside = min(max(x, 0), n - 1), min(max(y, 0), n - 1)
        return inside[::-1] if (0 <= x < n) != (0 <= y < n) else inside

    return join


def grids(w, h, shift):
    return {
        f"P{w},{h}": (w, h, lambda x, y: (x, y)),
        f"T{w},{h}": (w, h, torus(w, h)),
        f"T{w}{shift:+},{h}": (w, h, torus(w, h, dx=shift)),
        f"T{w},{h}{shift:+}": (w, h, torus(w, h, dy=shift)),
        f"K{w}*,{h}": (w, h, klein(w, h)),
        f"K{w},{h}*": (w, h, sideways(klein(h, w))),
        f"K{2 * w}*+1,{h}": (2 * w, h, klein(2 * w, h, 1)),
        f"K{w},{2 * h}*+1": (w, 2 * h, sideways(klein(2 * h, w, 1))),
        f"C{w},{h}": (w, h, cross_surface(w, h)),
        f"S{h}": (h, h, sphere(h)),
    }


def filling(seed, name, width, height):
    return naive.soup(seed, rule(name).states, width, height, -(width // 2), -(height // 2))


@pytest.mark.slow
@pytest.mark.parametrize("kind", range(10))
@settings(max_examples=20)
@given(st.sampled_from(RULES), st.integers(1, 36), st.integers(1, 9), st.integers(-9, 9), st.integers(0, 20))
def test_grids_match_the_naive_simulator(kind, name, w, h, shift, generations):
    grid, (width, height, join) = list(grids(w, h, shift).items())[kind]
    cells = filling(w * h, name, width, height)
    expected = naive.run_bounded(FAMILIES[name], cells, generations, width, height, join)
    assert cells_of(pattern(f"{name}:{grid}", cells).advanced(generations)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "B2/S34H", "B013568/S01", "B0123478/S01234678"])
@pytest.mark.parametrize(
    "grid",
    [
        *grids(37, 40, 5),
        *grids(6, 5, -2),
        "T0,11",
        "T11,0",
        "P0,9",
        "K12,9",
        "K9*+1,8",
        "K10*-3,8",
        "T10+13,8",
        "T12",
    ],
)
def test_grids_match_golly(golly, tmp_path, name, grid):
    bounded = grid_of(rule(f"{name}:{grid}"))
    start = pattern(f"{name}:{grid}", filling(1, name, bounded.width or 20, bounded.height or 20))
    quadrat.save(start, tmp_path / "start.rle")
    assert (normalised(cells_of(start.advanced(21))), start.rule.name) == bgolly(tmp_path / "start.rle", 21)


@pytest.mark.slow
def test_a_finite_grid_runs_to_any_count():
    glider = quadrat.load("glider", rule="B3/S23:T31,20")
    lap = 4 * 31 * 20
    expected = naive.run_bounded(naive.LIFE, cells_of(glider), 77, 31, 20, torus(31, 20))
    assert cells_of(glider.advanced(10**100 * lap + 77)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("kind", range(10))
@pytest.mark.parametrize("name", ["B3/S23", "345/2/4"])
def test_leaps_match_the_naive_simulator(kind, name):
    """A torus is leapt over at any time, and other grids until the cells reach an edge."""
    grid, (width, height, join) = list(grids(21, 18, 5).items())[kind]
    cells = filling(kind, name, *((width, height) if grid[0] == "T" else (6, 6)))
    start = pattern(f"{name}:{grid}", cells)
    stepper = BoundedHashlife(grid_of(start.rule), first_leap=3)
    stepper.load(tree_of(start))
    done = stepper.run(45)
    assert done == 45 if grid[0] == "T" else done > 0
    expected = naive.run_bounded(FAMILIES[name], cells, done, width, height, join)
    assert cells_of(with_tree(start, stepper.tree(), 0)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23:T150+7,131", "B3/S23:K600*,500", "B013568/S01:T97,90"])
def test_changing_stepper_at_random_matches_golly(name, golly, tmp_path, tuned, monkeypatch):
    """A clock that jumps about makes each stepper win now and then."""
    draw = random.Random(1)
    monkeypatch.setattr("quadrat.hashlife.steppers.bounded_hashlife._SLACK", 10**6)
    clock = clock_of_rounds(monkeypatch, lambda: 10 ** draw.uniform(-2, 0))
    tuned(clock=clock, least_seconds=0, leap_seconds=0, leg_seconds=0, trial_share=1e-3, least_generations=10**9)
    start, shares = pattern(name, filling(4, name, 40, 40)), []
    quadrat.save(start, tmp_path / "start.rle")
    later, generations = explained(start, 20_001, progress=shares.append)
    assert normalised(cells_of(later)) == bgolly(tmp_path / "start.rle", 20_001)[0]
    assert generations["bounded hashlife"] and shares == sorted(shares) and 0 <= shares[0] <= shares[-1] <= 1


@pytest.mark.parametrize("side", [2**20, 1_000_003])
def test_a_gun_on_a_large_torus_gives_the_planes_cells_wrapped_round(side, tuned, monkeypatch):
    tuned(clock=clock_of_rounds(monkeypatch), leg_seconds=0)
    gun, half = quadrat.load("gosper-gun"), side // 2
    plane = gun.advanced(3_000_000)
    parts = [plane.shifted(dx, dy).cropped(-half, -half, side, side) for dx in (0, -side) for dy in (0, -side)]
    torus, generations = explained(gun.with_rule(f"B3/S23:T{side},{side}"), 3_000_000)
    assert torus.with_rule("Life") == parts[0] | parts[1] | parts[2] | parts[3] != plane
    assert generations["bounded hashlife"] > 2_000_000


@pytest.mark.slow
def test_a_glider_goes_round_a_vast_torus_any_number_of_times():
    side = 1_999_999_999
    glider = quadrat.load("glider", rule=f"B3/S23:T{side},{side}")
    assert glider.advanced(10**40 * 4 * side + 40) == glider.shifted(10, 10)


@pytest.mark.slow
@pytest.mark.parametrize("grid", ["T300,290", "K300*,290"])
def test_threads_on_a_bounded_grid_match_golly(grid, golly, tmp_path, tuned):
    tuned(tiles_for_a_thread=1, contention=Contention(tolerated=1000))
    array = np.random.default_rng(0).integers(0, 2, (290, 300))
    start = quadrat.Pattern.from_numpy(array, f"B3/S23:{grid}", x=-150, y=-145)
    quadrat.save(start, tmp_path / "start.rle")
    assert normalised(cells_of(start.advanced(601, threads=3))) == bgolly(tmp_path / "start.rle", 601)[0]


def on_a_board(start, *legs):
    return stepped(BoundedBoard(tree_of(start).universe, grid_of(start.rule)), start, *legs)


# Tiles are 24 or 56 cells across, and these leave every kind of remainder.
sides = st.sampled_from([1, 3, 5, 24, 26, 56, 57, 59])


@pytest.mark.slow
@pytest.mark.parametrize("kind", range(10))
@settings(max_examples=3)
@given(st.sampled_from(["B3/S23", "ETPCA-0347"]), sides, sides, st.integers(-9, 9), st.integers(0, 6))
def test_a_board_matches_the_naive_simulator(kind, name, w, h, shift, first):
    grid, (width, height, join) = list(grids(w, h, shift).items())[kind]
    cells = filling(w * h, name, width, height)
    expected = naive.run_bounded(FAMILIES[name], cells, 6, width, height, join)
    assert cells_of(on_a_board(pattern(f"{name}:{grid}", cells), first, 6 - first)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("kind", range(10))
@pytest.mark.parametrize(("name", "w", "h"), [("B3/S23", 2, 59), ("ETPCA-0347", 122, 123)])
def test_a_board_whose_rim_is_stepped_apart_matches_the_naive_simulator(kind, name, w, h, tuned):
    tuned(least_across_for_a_rim=0)
    grid, (width, height, join) = list(grids(w, h, 3).items())[kind]
    cells = filling(kind, name, width, height)
    expected = naive.run_bounded(FAMILIES[name], cells, 5, width, height, join)
    assert cells_of(on_a_board(pattern(f"{name}:{grid}", cells), 1, 4)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "B013568/S01"])
@pytest.mark.parametrize("grid", grids(337, 394, 31))
def test_a_board_on_threads_with_sleeping_tiles_matches_golly(name, grid, golly, tmp_path, tuned):
    """The soup is along the edges of the grid, and spreads into its empty middle."""
    bounded = grid_of(rule(f"{name}:{grid}"))
    array = np.random.default_rng(0).integers(0, 2, (bounded.height, bounded.width))
    array[50:-50, 50:-50] = 0
    start = partial(quadrat.Pattern.from_numpy, array, f"{name}:{grid}", x=bounded.bounds[0], y=bounded.bounds[1])
    quadrat.save(start(), tmp_path / "start.rle")
    expected = bgolly(tmp_path / "start.rle", 402)[0]
    # The rim is stepped apart, and then with the rest.
    for least_across in (0, 99):
        tuned(tiles_for_a_thread=1, least_across_for_a_rim=least_across, contention=Contention(tolerated=1000))
        assert normalised(cells_of(on_a_board(start(), 41, 361))) == expected, least_across


def test_a_board_skips_cycles():
    glider, lap = quadrat.load("glider", rule="B3/S23:K12*,10"), 2 * 4 * 12 * 10
    expected = naive.run_bounded(naive.LIFE, cells_of(glider), 77, 12, 10, klein(12, 10))
    assert cells_of(on_a_board(glider, 10**100 * lap + 77)) == expected


def test_a_board_takes_over_when_the_pattern_has_spread(golly, tmp_path, tuned, monkeypatch):
    tuned(least_seconds=0, compiling_seconds=0, leap_seconds=1e9, leg_seconds=0, clock=clock_of_rounds(monkeypatch))
    start = quadrat.load("acorn", rule="B3/S23:C150,140")
    quadrat.save(start, tmp_path / "start.rle")
    later, generations = explained(start, 3001)
    assert normalised(cells_of(later)) == bgolly(tmp_path / "start.rle", 3001)[0]
    assert [name for name, count in generations.items() if count] == ["tiles", "bounded board"]


def test_a_vast_grid_costs_only_its_cells():
    side = 2_000_000_000
    glider = quadrat.load("glider", rule=f"B3/S23:T{side},{side}")
    assert glider.shifted(side // 2 - 10, 0).advanced(80) == glider.shifted(10 - side // 2, 20)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ("X5,5", "not a bounded grid"),
        ("S4,5", "sides must be equal"),
        ("K0*,5", "infinite side"),
        ("T5+1,5+1", "only one pair"),
        ("T5+1,0", "both sides finite"),
        ("P5+1,5", "can have a shift"),
        ("T5*,5", "takes a"),
        ("K6*,6+1", "twisted edges"),
        ("T3000000000,5", "at most"),
    ],
)
def test_impossible_grids_are_refused(grid, cause):
    with pytest.raises(quadrat.QuadratError, match=cause):
        quadrat.load_rule(f"B3/S23:{grid}")


def test_cells_must_stay_on_their_grid():
    with pytest.raises(quadrat.QuadratError, match="outside the torus's -4 to 3"):
        quadrat.load("glider", rule="Life:T8,8").shifted(4, 0)
