import itertools
import json
import os
import random
import subprocess
import sys
import threading

import naive
import pytest
from families import FAMILIES, pattern, rule
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import ROOT, bgolly, cells_of, command, normalised

import quadrat
from quadrat.hashlife import universe
from quadrat.hashlife.pattern import tree_of, with_tree
from quadrat.hashlife.steppers.tiles import TileStepper
from quadrat.jit import cache

seeds = st.integers(0, 2**32)
places = st.sampled_from([0, 27, -1000, 10**30])


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
@settings(max_examples=4)
@given(seeds, st.lists(st.integers(0, 13), min_size=1, max_size=3), places)
def test_changing_steps_match_the_naive_simulator(name, seed, steps, place):
    cells = naive.soup(seed, rule(name).states, left=place, top=-place)
    current = pattern(name, cells)
    for step in steps:
        current, cells = current.advanced(step), naive.run(FAMILIES[name], cells, step)
        assert cells_of(current) == cells
    assert (current.generation, current.population) == (sum(steps), len(cells))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_a_long_odd_jump_matches_the_naive_simulator(name):
    cells = naive.soup(1, rule(name).states, 7, 7)
    assert cells_of(pattern(name, cells).advanced(37)) == naive.run(FAMILIES[name], cells, 37)


@pytest.fixture
def collections(monkeypatch, tuned):
    """Gives the test universes of its own, and lists the collections made in the middle of a step."""
    made, collect = [], universe.Universe._collect

    def spy(self, held):
        made.extend([self.limit] if any(map(len, held)) else [])
        collect(self, held)

    monkeypatch.setattr(universe.Universe, "_collect", spy)
    tuned(chaos=1e9)
    return made


def in_the_least_memory(start, generations):
    """The result under nearly the smallest limit that is enough, and that limit."""
    limit = 100_000
    while True:
        try:
            return start.advanced(generations, memory=limit), limit
        except quadrat.QuadratError as error:
            assert "too small" in str(error)
            limit = limit * 9 // 8


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "B/S"])
def test_collecting_in_the_middle_of_a_step_matches_the_naive_simulator(name, collections):
    """Copies at odd distances fill the table, while the naive simulator has to follow only one."""
    cells, generations = naive.soup(2, rule(name).states, 24, 24, 0, 0), 11
    corners = list(itertools.product(range(0, 20 * 51, 51), repeat=2))

    def copies(one):
        return {(x + dx, y + dy): state for (x, y), state in one.items() for dx, dy in corners}

    result, _ = in_the_least_memory(pattern(name, copies(cells)), generations)
    assert collections
    assert cells_of(result) == copies(naive.run(FAMILIES[name], cells, generations))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "/2/3", "QuadLife", "ETPCA-0347", "Colour_Polygon40"])
def test_many_collections_in_a_long_run_match_the_tile_stepper(name, collections):
    start, generations = pattern(name, naive.soup(3, rule(name).states, 300, 300)), 777
    result, limit = in_the_least_memory(start, generations)
    assert limit in collections and len(collections) > 3
    with tree_of(start).universe.working():
        tiles = TileStepper(tree_of(start).universe)
        tiles.load(tree_of(start))
        tiles.run(generations)
        assert result == with_tree(start, tiles.tree(), 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
@settings(max_examples=2)
@given(seeds, st.lists(st.integers(0, 18), min_size=1, max_size=2))
def test_the_tile_stepper_matches_the_naive_simulator(name, seed, steps):
    cells = naive.soup(seed, rule(name).states, 36, 4)
    start = pattern(name, cells)
    with tree_of(start).universe.working():
        tiles = TileStepper(tree_of(start).universe, capacity=2)
        tiles.load(tree_of(start))
        for step in steps:
            tiles.run(step)
        assert cells_of(with_tree(start, tiles.tree(), 0)) == naive.run(FAMILIES[name], cells, sum(steps))


@pytest.mark.parametrize(
    ("name", "birth", "survival", "ring"),
    [
        ("B03/S23", {0, 3}, {2, 3}, "Moore"),
        ("B013568/S01", {0, 1, 3, 5, 6, 8}, {0, 1}, "Moore"),
        ("B0123478/S01234678", {0, 1, 2, 3, 4, 7, 8}, {0, 1, 2, 3, 4, 6, 7, 8}, "Moore"),
        ("B01/S2H", {0, 1}, {2}, "hexagonal"),
        ("B014/S34V", {0, 1, 4}, {3, 4}, "vonNeumann"),
    ],
)
@settings(max_examples=8)
@given(seeds, st.integers(0, 3), st.lists(st.integers(0, 11), min_size=1, max_size=3))
def test_b0_rules_follow_the_absolute_generation(name, birth, survival, ring, seed, first, steps):
    transition = naive.generations_rule(birth, survival, ring=naive.RINGS[ring])
    cells = naive.soup(seed, 2, 8, 8)
    current = pattern(name, cells, first)
    for step in steps:
        current = current.advanced(step)
    assert cells_of(current) == naive.run_b0(transition, cells, first, sum(steps))


def test_a_block_flashes_as_in_golly():
    block = quadrat.load("block", rule="B03/S23")
    assert [block.advanced(generation).population for generation in range(3)] == [4, 12, 4]
    assert block != pattern("B03/S23", cells_of(block), generation=1)
    assert block == pattern("B03/S23", cells_of(block), generation=2)


def gun_population(generation):
    """Each 30 generations add a glider, once the first has left."""
    cycles, phase = divmod(generation, 30)
    return len(naive.run(naive.LIFE, cells_of(quadrat.load("gosper-gun")), 30 + phase)) + 5 * (cycles - 1)


@pytest.mark.slow
@pytest.mark.parametrize("generation", [10**100, 2**64 - 1, 3**200])
def test_the_gun_at_any_count(generation):
    later = quadrat.load("gosper-gun").advanced(generation)
    assert (later.generation, later.population) == (generation, gun_population(generation))


@pytest.mark.slow
def test_a_glider_goes_further_than_python_prints(tmp_path):
    glider = quadrat.load("glider")
    later = glider.advanced(2**15000)
    assert later == glider.shifted(2**14998, 2**14998)
    quadrat.save(later, tmp_path / "far.mc")
    again = quadrat.load(tmp_path / "far.mc")
    assert (again, again.generation) == (later, 2**15000)


@pytest.mark.parametrize(
    ("name", "lifespan", "population"),
    [("r-pentomino", 1103, 116), ("acorn", 5206, 633), ("rabbits", 17331, 1744)],
)
def test_methuselahs_end_as_published(name, lifespan, population):
    assert quadrat.load(name).advanced(lifespan).population == population


def test_a_step_that_is_cut_short_leaves_the_universe_sound(golly, tmp_path, tuned):
    tuned(chaos=1e9, effort=50, leg_seconds=0)
    start, draw = pattern("B36/S23", naive.soup(5, 2, 200, 200)), random.Random(0)
    for _ in range(10):
        calls = itertools.count(-draw.randrange(1, 20))

        def interrupt(share, calls=calls):
            if next(calls) == 0:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            start.advanced(10**6 + 3001, progress=interrupt, memory="1M")
    quadrat.save(start, tmp_path / "soup.rle")
    assert normalised(cells_of(start.advanced(3001))) == bgolly(tmp_path / "soup.rle", 3001)[0]


def test_progress_rises_from_zero_to_one(tuned):
    tuned(effort=200, leg_seconds=0)
    shares = []
    pattern("B38/S23", naive.soup(6, 2, 200, 200)).advanced(3000, progress=shares.append)
    assert 0 <= shares[0] < 0.2 and 0.8 < shares[-1] <= 1
    assert all(later >= earlier for earlier, later in itertools.pairwise(shares))


def test_a_limit_below_the_pattern_is_an_error_that_harms_nothing():
    cells = naive.soup(7, 2, 100, 100)
    start = pattern("B3/S23", cells)
    with pytest.raises(quadrat.QuadratError, match="memory limit of 10K is too small"):
        start.advanced(2, memory="10K")
    assert cells_of(start.advanced(2)) == naive.run(naive.LIFE, cells, 2)


def test_threads_may_share_a_rule(tuned):
    tuned(chaos=1e9, effort=500)
    acorn, results = quadrat.load("acorn"), {}

    def work(shift):
        results[shift] = (acorn.shifted(shift, 0) | acorn.shifted(10**6, shift)).advanced(5206, memory="2M").population

    threads = [threading.Thread(target=work, args=(shift,)) for shift in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == dict.fromkeys(range(4), 2 * 633)


@pytest.mark.slow
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="these are x86 processors")
@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3"] if cache.vector_bits() == 512 else ["x86-64"])
def test_kernels_for_older_processors(cpu):
    """Without AVX-512 the gates become other instructions, and rows are dealt to more and narrower vectors."""
    leaves = f"{ROOT}/tests/hashlife/test_new_rules.py::test_both_kernels_match_the_naive_simulator"
    boards = f"{ROOT}/tests/hashlife/test_board.py::test_a_board_matches_the_naive_simulator"
    sums = f"{ROOT}/tests/hashlife/test_higher_range_steppers.py::test_b0_follows_the_generations_parity"
    environment = os.environ | {"QUADRAT_CPU": cpu}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", leaves, boards, sums], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and f"{len(FAMILIES) + 7} passed" in done.stdout, done.stdout


@pytest.mark.slow
def test_a_cold_cache_says_so_and_damaged_code_is_compiled_again(tmp_path):
    environment = os.environ | {"QUADRAT_CACHE": str(tmp_path)}
    cold = command("run", "glider", "-g", 4, "--json", env=environment)
    assert "Compiling the engine" in cold.stderr
    (kernel,) = tmp_path.glob("kernel-*")
    good = kernel.read_bytes()
    kernel.write_bytes(good[:-200] + bytes(200))
    warm = command("run", "glider", "-g", 4, "--json", env=environment)
    assert (warm.stderr, kernel.read_bytes()) == ("", good)
    assert json.loads(cold.stdout)["population"] == json.loads(warm.stdout)["population"] == 5


def test_progress_may_read_and_run_patterns_of_its_own_rule(tuned):
    """The inner runs work out, claim and collect the very nodes that the outer one has in hand."""
    cells, seen = naive.soup(8, 2, 100, 100), []
    expected = pattern("B37/S23", cells).advanced(200)
    tuned(effort=200, chaos=1e9, leg_seconds=0)
    start = pattern("B37/S23", cells)

    def meddle(_):
        seen.append(start.rotated().population)
        start.advanced(len(seen) * 8 % 200, memory="400K")

    assert start.advanced(200, progress=meddle, memory="400K") == expected
    assert set(seen) == {len(cells)} and len(seen) > 5
