"""Identifying in rules with marks, a changing background or a long range."""

import naive
import pytest
from families import pattern
from oracles import cells_of, normalised

import quadrat
from quadrat import QuadratError, identify, load

BOSCO = "R5,C0,M1,S34..58,B34..45,NM"


@pytest.mark.parametrize(
    ("text", "rule", "plain"),
    [
        ("BAB$2BA$3C!", "LifeHistory", "B3/S23"),
        (".A$2.A$3A!", "LifeSuper", "B3/S23"),
        (".E$2.AD$3A!", "B36/S23History", "B36/S23"),
        (".A$2.A$3A!", "B3/S23Investigator", "B3/S23"),
    ],
)
def test_a_glider_under_marks_is_the_glider(text, rule, plain):
    start = load(text, rule=rule)
    for found in (identify(start), identify(start.advanced(21))):
        assert (found.kind, found.apgcode, found.rule, found.population) == ("spaceship", "xq4_153", plain, 5)
        assert "marks don't change" in found.note
    assert identify(load("glider")).note is None


def test_the_name_and_the_lifespan_are_seen_through_marks():
    assert identify(load("BAB$2BA$3C!", rule="LifeHistory")).name == "Glider"
    assert quadrat.run(load(".2A$2A$.A!", rule="LifeHistory"), until_stable=True).generation == 1103


def test_a_state_that_changes_the_evolution_is_named():
    found = identify(load("2AF$2A!", rule="LifeHistory"))
    assert "state 6 changes the evolution" in found.note and found.rule == "LifeHistory" and found.kind == "settles"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ETPCA-7267", "ETPCA-7620", "ETPCA-7340", "B3/S23|B36/S23", "B3/S23|B/S23"])
def test_a_period_is_the_least_and_a_key_is_the_same_in_every_image(name):
    periodic = 0
    for seed in range(12):
        states = quadrat.load_rule(name).states
        start = pattern(name, naive.soup(seed, states, *((1, 2) if states > 2 else (3, 3)))).advanced(seed % 3 * 5)
        found = identify(start, max_generation=64)
        if start and found.apgcode:
            stride = 1 if name.endswith("7") else 2
            later = [normalised(cells_of(start.advanced(time))) for time in range(0, found.period + 1, stride)]
            assert later.index(later[0], 1) * stride == found.period
            turned = start.advanced(3).rotated(180)
            assert identify(turned, max_generation=64).apgcode == found.apgcode
            periodic += 1
    assert periodic


@pytest.mark.parametrize(
    ("name", "period", "speed"),
    [
        ("Bosco.mcl", 166, None),
        ("Jitterbug.rle", 40, "c/10 orthogonal"),
        ("Butterfly.rle", 31, "9c/31 orthogonal"),
        ("R100-NN-bug.rle", 10, "17c/2 orthogonal"),
    ],
)
def test_bugs_as_their_files_describe_them(golly, name, period, speed):
    found = identify(load(golly / "Patterns/Larger-than-Life" / name))
    assert (found.period, found.speed) == (period, speed)


@pytest.mark.slow
def test_bugs_side_by_side_are_told_apart(golly):
    collection = load(golly / "Patterns/Larger-than-Life/BugCollection.rle").advanced(12)
    bugs = quadrat.objects(collection)
    assert len(bugs) == 11 and all(bug.kind == "spaceship" for bug in bugs)
    for bug in bugs:
        assert bug.pattern.advanced(bug.period) == bug.pattern.shifted(*bug.displacement)
    bug = bugs[0].pattern.with_rule(BOSCO)
    pair = identify(bug | bug.shifted(0, 70))
    assert (pair.structure, pair.parts, pair.heat) == (
        "constellation",
        {bugs[0].apgcode: 2},
        pytest.approx(2 * identify(bug).heat),
    )
    changes = sum((bug.advanced(time) ^ bug.advanced(time + 1)).population for time in range(bugs[0].period))
    assert identify(bug).heat == pytest.approx(changes / bugs[0].period)


def test_a_range_of_one_is_the_ordinary_rule():
    assert identify(load("glider", rule="R1,C0,S2-3,B3")).name == "Glider"


def test_triangles_that_point_both_ways_are_refused_with_the_reason():
    with pytest.raises(QuadratError, match="point up and down by turns"):
        identify(load("2o!", rule="R2,C2,S2-5,B4,NL"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["PCA_4", "2PCA4,0,1,2,12,4,10,9,7,8,6,5,11,3,13,14,15", f"2PCA4{',0,8,1,0' * 4}"])
def test_partitioned_rules_against_a_naive_run(name):
    transition = naive.partitioned([int(number) for number in quadrat.load_rule(name).name.split(",")[1:]])
    periodic = 0
    for seed in range(12):
        cells = naive.soup(seed, 3 + seed, 1 + seed % 3, 2)
        start = pattern(name, cells)
        found = identify(start, max_generation=256)
        if cells and found.apgcode:
            periodic += 1
            dx, dy = found.displacement
            assert naive.run(transition, cells, found.period) == {(x + dx, y + dy): s for (x, y), s in cells.items()}
            assert identify(start.advanced(3)).apgcode == found.apgcode
        elif found.lifespan is not None:
            assert len(naive.run(transition, cells, found.lifespan)) == found.final_population
        parts = quadrat.objects(start, max_generation=64)
        assert sorted(cell for part in parts for cell in part.pattern.cells()) == sorted(start.cells())
        for part in parts:
            if part.period:
                later = naive.run(transition, cells_of(part.pattern), part.period)
                assert later == cells_of(part.pattern.shifted(*part.displacement))
    assert periodic or name.endswith("0")


def test_a_ship_may_move_along_a_tube():
    found = identify(load("bo2bo$o$o3bo$4o!", rule="B3/S23:T0,12"))
    assert (found.kind, found.period, found.speed, found.displacement) == ("spaceship", 4, "c/2 orthogonal", (-2, 0))
    # A glider must go round the tube to come back to its own rows, or to its own columns.
    assert identify(load("glider", rule="B3/S23:T0,12")).displacement == (12, 0)
    assert identify(load("glider", rule="B3/S23:T300,0")).displacement == (0, 300)
    sparked = identify(load("bo2bo$o$o3bo$4o5bo!", rule="B3/S23:P0,14"))
    assert (sparked.kind, sparked.lifespan, sparked.speed) == ("settles", 1, "c/2 orthogonal")


def test_what_spreads_along_a_tube_meets_a_limit():
    found = identify(load("2o$2o$2o$2o!", rule="B3/S23:T0,4"))
    assert found.kind == "unknown" and "spread along its grid" in found.limit


@pytest.mark.parametrize("seed", ["x17", "x186", "x580"])
def test_a_ship_that_drops_sparks_far_behind_is_part_of_the_ash(seed):
    star_wars, soup = naive.generations_rule({2}, {3, 4, 5}, 4), quadrat.soup(seed, rule="345/2/4")
    found = identify(soup, max_generation=3000)
    assert found.kind == "settles" and all(code.startswith("xq") for code in found.census)
    ash = naive.run(star_wars, cells_of(soup), found.lifespan)
    assert found.final_population == len(ash) == len(naive.run(star_wars, ash, 4))
