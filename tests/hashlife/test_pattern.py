import copy
import itertools
import pickle
import re

import naive
import numpy as np
import pytest
from families import pattern, rule
from hypothesis import given
from hypothesis import strategies as st
from oracles import cells_of

import quadrat
from quadrat import Pattern

# One rule for each size of leaf.
NAMES = ["B3/S23", "345/2/4", "QuadLife", "Colour_Polygon40"]
near = st.integers(-70, 70)
offsets = near | st.sampled_from([1 << 40, -(10**25), 10**25 + 3])


@st.composite
def clumps(draw, name):
    cells = {}
    for _ in range(draw(st.integers(0, 3))):
        size = draw(st.integers(1, 40)), draw(st.integers(1, 40))
        cells |= naive.soup(draw(st.integers(0, 99)), rule(name).states, *size, draw(offsets), draw(offsets))
    return cells


def box(cells):
    xs, ys = [x for x, _ in cells], [y for _, y in cells]
    return (min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1) if cells else None


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@given(data=st.data())
def test_measuring(name, data):
    cells = data.draw(clumps(name))
    made = pattern(name, cells)
    assert list(made.cells()) == [(x, y, cells[x, y]) for y, x in sorted((y, x) for x, y in cells)]
    assert (made.population, made.bbox, bool(made)) == (len(cells), box(cells), bool(cells))
    for x, y in [*itertools.islice(cells, 2), (3, 4)]:
        assert made[x, y] == cells.get((x, y), 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@given(data=st.data())
def test_combining(name, data):
    a, b = data.draw(clumps(name)), data.draw(clumps(name))
    left, right = pattern(name, a), pattern(name, b)
    assert cells_of(left | right) == a | b
    assert cells_of(left & right) == {place: a[place] for place in a.keys() & b.keys()}
    assert cells_of(left - right) == {place: a[place] for place in a.keys() - b.keys()}
    assert cells_of(left ^ right) == {place: (a | b)[place] for place in a.keys() ^ b.keys()}
    assert (left == right) == (a == b)
    assert (left | right) == pattern(name, a | b) and hash(left | right) == hash(pattern(name, a | b))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@given(st.data(), offsets, offsets)
def test_moving(name, data, dx, dy):
    cells = data.draw(clumps(name))
    made = pattern(name, cells)
    images = [
        (made.shifted(dx, dy), lambda x, y: (x + dx, y + dy)),
        (made.rotated(), lambda x, y: (-y, x)),
        (made.rotated(180), lambda x, y: (-x, -y)),
        (made.rotated(-90), lambda x, y: (y, -x)),
        (made.flipped(), lambda x, y: (-x, y)),
        (made.flipped("top-bottom"), lambda x, y: (x, -y)),
        (made.flipped("diagonal"), lambda x, y: (y, x)),
    ]
    for image, move in images:
        assert cells_of(image) == {move(*place): state for place, state in cells.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@given(st.data(), near, near, st.integers(0, 90) | st.just(10**26), st.integers(0, 90))
def test_cropping(name, data, left, top, width, height):
    cells = data.draw(clumps(name)) | naive.soup(0, rule(name).states, 50, 50, -25, -25)
    kept = {(x, y): s for (x, y), s in cells.items() if left <= x < left + width and top <= y < top + height}
    assert cells_of(pattern(name, cells).cropped(left, top, width, height)) == kept


@pytest.mark.slow
@given(st.sampled_from(NAMES), st.sampled_from(NAMES), st.data())
def test_changing_rule_and_pickling_keep_the_cells(first, second, data):
    cells = data.draw(clumps("B3/S23"))
    changed = pattern(first, cells, generation=5).described(name="A").with_rule(rule(second))
    for same in (changed, pickle.loads(pickle.dumps(changed)), copy.deepcopy(changed)):
        assert (cells_of(same), same.rule, same.generation, same.name) == (cells, rule(second), 5, "A")


def test_equality_is_rule_cells_and_position():
    blinker = quadrat.load("blinker")
    assert blinker == blinker.advanced(2) != blinker.advanced(1)
    assert blinker != blinker.shifted(1, 0) and blinker != blinker.with_rule("HighLife") and blinker != "3o!"
    assert quadrat.load("2o$obo$bo!") != quadrat.load("b2o$obo$bo!")
    assert Pattern.from_cells([]) == quadrat.load("diehard").advanced(130)


def test_numpy():
    array = np.random.default_rng(0).integers(0, 5, (45, 70))
    made = Pattern.from_numpy(array, rule="QuadLife", x=-3, y=10**20)
    assert cells_of(made) == {(x - 3, y + 10**20): s for (y, x), s in np.ndenumerate(array) if s}
    assert made.to_numpy().tolist() == array.tolist()
    assert Pattern.from_numpy([[False, True]]) == Pattern.from_numpy([[0.0, 1.0]]) == Pattern.from_cells([(1, 0)])
    assert Pattern.from_numpy(np.zeros((0, 0))).to_numpy().shape == (0, 0)


@pytest.mark.slow
def test_huge_patterns_stay_cheap():
    gun = quadrat.load("gosper-gun")
    later = gun.advanced(30 * 10**30)
    assert later.cropped(*gun.bbox) == gun
    assert next(later.cells()) == (24, 0, 1)
    assert (later.rotated(180).rotated(180) ^ later).population == 0
    assert (later | later.shifted(1001, 0)).population == 2 * later.population


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda p: p.advanced(-1), "backwards"),
        (lambda p: p.advanced(1e23), "must be an integer"),
        (lambda p: p.advanced(10**20001), "at most 20,000 digits"),
        (lambda p: p.advanced(1, memory="lots"), "not a memory size"),
        (lambda p: p.shifted(0.5, 0), "must be an integer"),
        (lambda p: p.rotated(45), "multiples of 90"),
        (lambda p: p.flipped("up"), "left-right"),
        (lambda p: p.cropped(0, 0, -1, 1), "negative"),
        (lambda p: p | p.with_rule("HighLife"), "can't combine"),
        (lambda p: (p | p.shifted(10**6, 10**6)).to_numpy(), "crop it first"),
        (lambda p: p[0], "pattern[x, y]"),
        (lambda p: Pattern.from_cells([(0, 0, 4)], "QuadLife").with_rule("WireWorld"), "state 4"),
        (lambda p: Pattern.from_cells([(0, 0, 2)]), "state 2"),
        (lambda p: Pattern.from_cells([1]), "a cell is"),
        (lambda p: Pattern.from_numpy([[-1]]), "state -1"),
        (lambda p: Pattern.from_numpy([[0.5]]), "whole numbers"),
        (lambda p: Pattern.from_numpy([1]), "2 dimensions"),
        (lambda p: Pattern.from_numpy([[1], [1, 1]]), "same length"),
        (lambda p: quadrat.load(5), "path or as text"),
        (lambda p: quadrat.load("glidr"), "did you mean glider"),
    ],
)
def test_misuse_is_a_quadrat_error(misuse, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        misuse(quadrat.load("glider"))


@pytest.mark.slow
def test_every_public_name_exists():
    assert all(getattr(quadrat, name).__doc__ for name in quadrat.__all__)


@pytest.mark.slow
@given(st.sets(st.tuples(near, near), max_size=30), offsets, offsets, st.integers(1, 5))
def test_turning_on_hexagons(places, dx, dy, turns):
    expected = [(x + dx, y + dy) for x, y in places]
    made = Pattern.from_cells(expected, "B2/S34H")
    for _ in range(turns):
        expected = [(x - y, x) for x, y in expected]
    assert cells_of(made.rotated(60 * turns)) == dict.fromkeys(expected, 1)


def test_a_huge_pattern_turns_on_hexagons():
    row = Pattern.from_cells([(0, 0), (1, 0)], "B2/S34H")
    for doubling in range(2, 80):
        row |= row.shifted(1 << doubling, 0)
    turned, length = row.rotated(60), (1 << 80) - 2
    assert (turned.bbox, turned.population) == ((0, 0, length, length), 1 << 79)


def test_a_combination_has_no_credit():
    glider = quadrat.load("glider").described(author="Richard K. Guy", year=1969, comments="A note")
    block = quadrat.load("block").shifted(9, 0)
    for made in (glider | block, glider & block, glider - block, glider ^ block):
        assert (made.name, made.author, made.year, made.comments) == (None, None, None, ())
    assert glider.rotated().advanced(1).author == "Richard K. Guy"


def test_flipping_warns_where_the_rule_has_no_mirror_symmetry():
    particle = Pattern.from_cells([(0, 0, 1)], "ETPCA-0347")
    with pytest.warns(quadrat.QuadratWarning, match="no mirror symmetry.*ETPCA-0617"):
        particle.flipped()
    # Any warning is an error here.
    assert particle.with_rule("ETPCA-0000").flipped().population == particle.rotated(120).population == 1
