"""`when`, `populations` and `envelope`, by octrees and by stepping, against naive runs."""

import functools
import random

import naive
import pytest
from families import FAMILIES, pattern, rule
from oracles import answer, cells_of, command, refusal

import quadrat
from quadrat import QuadratError, load, when
from quadrat.hashlife.pattern import tree_of
from quadrat.hashlife.spacetime import stretches

LENGTH = 70
BBM = [0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15]


def by_table(name):
    return lambda cells, _: naive.run(FAMILIES[name], cells, 1)


def by_sums(letter, reach, birth, survival, grid=None):
    weights = naive.range_weights(letter, reach)
    return lambda cells, _: naive.run_sums(cells, 1, weights, birth, survival, flips=letter == "L", grid=grid)


FLASHING = naive.generations_rule({0, 1, 3, 5, 6, 8}, {0, 1})
# Each rule, and how a naive program goes on from a generation. They have leaves of every size.
STEPS = {
    **{name: by_table(name) for name in ("B3/S23", "QuadLife", "ETPCA-0347", "Colour_Polygon40")},
    "B013568/S01": lambda cells, generation: naive.run_b0(FLASHING, cells, generation, 1),
    "B3/S23:T24,21": lambda cells, _: naive.run_bounded(naive.LIFE, cells, 1, 24, 21, lambda x, y: (x % 24, y % 21)),
    "R2,C2,S5-9,B7-8": by_sums("M", 2, {7, 8}, set(range(5, 10))),
    "R1,C2,S3-5,B4,NL": by_sums("L", 1, {4}, {3, 4, 5}),
    "R1,C2,S3-5,B4,NL:T22,20": by_sums("L", 1, {4}, {3, 4, 5}, ("T", 22, 20)),
    "BBM": lambda cells, generation: dict.fromkeys(naive.run_blocks(BBM, set(cells), 1, generation), 1),
}


@functools.cache
def histories(name):
    """A soup's generations from generation 3, and those of the same soup with one more cell."""
    cells = naive.soup(
        21 if name.startswith("R2") else 6, rule(name).states, *((3, 3) if "ETPCA" in name else (8, 8)), -4, -5
    )
    runs = [cells], [cells | {(6, 2): 1, (7, 2): 1, (7, 3): 1}]
    for frames in runs:
        for generation in range(3, 3 + LENGTH):
            frames.append(STEPS[name](frames[-1], generation))
    assert runs[0][-1]
    return runs


@pytest.fixture(params=["one octree", "short octrees", "steps"])
def way(request, monkeypatch):
    if request.param == "steps":
        monkeypatch.setattr(stretches, "_longest_octree", lambda _: 0)
        monkeypatch.setattr(stretches, "_STEPPED_LENGTH", 25)
    else:
        monkeypatch.setattr(stretches, "_stepping_work", lambda question, patterns, most: most)
        monkeypatch.setattr(stretches, "_FIRST_EXPONENT", 7 if request.param == "one octree" else 1)
        monkeypatch.setattr(stretches, "_STEPPED_LENGTH", 3)


def within(cells, box):
    x, y, width, height = box
    return {(cx, cy): state for (cx, cy), state in cells.items() if x <= cx < x + width and y <= cy < y + height}


def first(flags):
    return next((3 + time for time, flag in enumerate(flags) if flag), None)


@pytest.mark.slow
@pytest.mark.parametrize("name", STEPS)
def test_every_condition_matches_a_naive_run(name, way):
    (frames, others), draw = histories(name), random.Random(name)
    start, other = pattern(name, frames[0], 3), pattern(name, others[0], 3)

    def found(**condition):
        return when(start, generations=LENGTH, **condition).generation

    counts = list(map(len, frames))
    assert quadrat.populations(start, LENGTH) == counts
    assert cells_of(quadrat.envelope(start, LENGTH)) == {cell: 1 for frame in frames for cell in frame}
    for bound in (max(counts), max(counts) - 1):
        assert found(population_above=bound) == first(count > bound for count in counts)
    for bound in (min(counts), min(counts) + 1):
        assert found(population_below=bound) == first(count < bound for count in counts)
    late = sorted({cell for frame in frames[20:] for cell in frame} - set(frames[0])) or [(9, 9)]
    for x, y in draw.choices(late, k=2):
        box = x - draw.randrange(2), y - draw.randrange(2), draw.randint(1, 3), draw.randint(1, 3)
        assert found(alive=box) == first(within(frame, box) for frame in frames)
        assert found(changes=box) == first(within(frame, box) != within(frames[0], box) for frame in frames)
        differences = (within(a, box) != within(b, box) for a, b in zip(frames, others, strict=True))
        assert found(differs_from=other, region=box) == first(differences)


@functools.cache
def showing(name, time):
    """A piece of some generation, a region around it, and when `find` first has it there in the naive run."""
    frames, _ = histories(name)
    cells = dict([min(frames[time].items())])
    while len(cells) < len(more := {cell: state for cell, state in frames[time].items() if is_beside(cell, cells)}):
        cells = more
    part = pattern(name, cells, 3 + time)
    x, y, width, height = part.bbox
    region = x - 3, y, width + 3, height + 5
    for generation in range(3, 4 + time):
        if (generation - part.generation) % tree_of(part).universe.period == 0:
            matches = [
                cells_of(match.pattern) for match in pattern(name, frames[generation - 3], generation).find(part)
            ]
            if any(within(match, region) == match for match in matches):
                return part, region, generation
    raise AssertionError("the part is there at its own generation")


def is_beside(cell, cells):
    return any(max(abs(cell[0] - x), abs(cell[1] - y)) <= 1 for x, y in cells)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "B013568/S01", "R1,C2,S3-5,B4,NL:T22,20", "BBM"])
@pytest.mark.parametrize("time", [4, 11])
def test_a_part_is_shown_when_find_first_finds_it_in_the_region(name, time, way):
    part, region, generation = showing(name, time)
    assert when(pattern(name, histories(name)[0][0], 3), shows=part, region=region).generation == generation


def test_a_cell_just_outside_the_region_spoils_a_match():
    ship, block = load("2o$obo$b2o!"), load("2o$o!")
    assert when(ship, shows=block, region=(0, 0, 2, 2), generations=5).generation is None
    assert when(load("block"), shows=load("block"), region=load("block").bbox).generation == 0


FAR = 10**15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "condition", "generation"),
    [
        ("acorn", {"population_above": 1000}, 4401),
        ("diehard", {"population_below": 1}, 130),
        ("gosper-gun", {"population_above": 10_000}, 59_648),
        ("gosper-gun", {"population_above": "1e12"}, 5_999_999_999_648),
        ("gosper-gun", {"alive": (1000, 980, 10, 20)}, 3930),
        ("gosper-gun", {"alive": (1000 + FAR, 980 + FAR, 10, 20)}, 3930 + 4 * FAR),
        ("gosper-gun", {"changes": (100, 0, FAR, 10)}, None),
        ("glider", {"population_above": 5}, None),
    ],
)
def test_long_runs_give_the_known_generations(name, condition, generation):
    assert when(load(name), **condition).generation == generation


def test_the_limit_is_the_last_generation_that_counts():
    acorn = load("acorn").advanced(400)
    assert when(acorn, population_above=1000, generations=4001) == quadrat.WhenResult(4401, 4001, 4401)
    assert when(acorn, population_above=1000, generations=4000) == quadrat.WhenResult(None, None, 4400)
    assert when(acorn, population_above=0, generations=0).generation == 400


@pytest.mark.slow
def test_a_finite_grid_is_searched_until_it_repeats():
    glider = load("glider", rule="Life:T8,8")
    assert when(glider, population_above=5).generation is when(glider, alive=(50, 0, 1, 1)).generation is None
    assert cells_of(quadrat.envelope(glider, 10**30)) == cells_of(quadrat.envelope(glider, 32))
    vast = glider.with_rule("Life:T2000000000,2000000000")
    near = when(glider.with_rule("Life"), alive=(10, 10, 1, 1)).generation
    assert when(vast, alive=(10**8 + 10, 10**8 + 10, 1, 1)).generation == near + 4 * 10**8


@pytest.mark.slow
def test_a_range_too_large_for_hashlife_and_a_place_far_away():
    cells = {(10**30, 0): 1, (10**30 + 1, 0): 1}
    start = pattern("R20,C2,S0-1000,B2", cells)
    assert when(start, alive=(10**30 - 19, 20, 1, 1), generations=2).generation == 1
    assert when(pattern("R20,C2,S1,B", cells), changes=(10**30, 0, 5, 5)).generation is None


def test_runs_in_two_rules_can_be_compared():
    cells = naive.soup(2, 2, 6, 6)
    high_life, box = naive.generations_rule({3, 6}, {2, 3}), (-20, -20, 40, 40)
    differences = (naive.run(naive.LIFE, cells, time) != naive.run(high_life, cells, time) for time in range(30))
    result = when(pattern("Life", cells, 3), differs_from=pattern("HighLife", cells), region=box)
    assert result.generation == first(differences) is not None


def test_collections_and_a_small_budget_change_nothing(tuned, monkeypatch):
    monkeypatch.setattr(stretches, "_stepping_work", lambda question, patterns, most: most)
    tuned(effort=200, least_budget=0)
    start = load("r-pentomino")
    assert when(start, population_above=318, memory="1M").generation == 821
    assert tree_of(start).universe.collections


@pytest.mark.slow
def test_the_envelope_of_a_gun_grows_by_a_cell_in_each_generation():
    gun = load("gosper-gun")
    frames = [cells_of(gun)]
    for _ in range(120):
        frames.append(naive.run(naive.LIFE, frames[-1], 1))
    assert quadrat.envelope(gun, 120 + 10**9).population == len(set().union(*frames)) + 10**9


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ({}, "just one"),
        ({"alive": (0, 0, 1, 1), "population_above": 3}, "just one"),
        ({"alive": (0, 0, 1)}, "x, y, width, height"),
        ({"alive": (0, 0, 1, 1), "region": (0, 0, 1, 1)}, "no other condition"),
        ({"population_above": 3, "generations": -1}, "from 0"),
        ({"shows": "glider", "region": (0, 0, 9, 9)}, "Pattern is needed"),
    ],
)
def test_misuse_is_named(condition, cause):
    with pytest.raises(QuadratError, match=cause):
        when(load("glider"), **condition)


@pytest.mark.slow
def test_the_command_goes_on_from_a_saved_run():
    quadrat.run(load("acorn"), 3000, save="acorn")
    assert answer("when", "run:acorn", "--population-above", 1000) == {
        "generation": 4401,
        "after": 1401,
        "limit": 3000 + 2**64,
    }
    words = "when", "r-pentomino", "--shows", "glider", "--region", "-99,-99,200,200", "-g"
    cells, generation = cells_of(load("r-pentomino")), 0
    while generation < 55 or not pattern("Life", cells).find(load("glider")):
        cells, generation = naive.run(naive.LIFE, cells, 1), generation + 1
    assert command(*words, 1000).stdout == f"generation {generation}\n"
    assert command(*words, 50).stdout == "at no generation from 0 to 50\n"
    assert "empty" in refusal("when", "glider", "--shows", "b!", "--region", "0,0,5,5")
