"""`solve` with fixed cells and further symmetries, and the box that grows. Brute force says what there is to find."""

import functools
import itertools
import random

import naive
import numpy as np
import pytest
from oracles import answer, cells_of, command

import quadrat
from quadrat.search.solve import backtracking, box, growth, request, sat


def placed(cells, rule="Life"):
    return quadrat.Pattern.from_cells([(x, y, 1) for x, y in cells], rule)


def stepped(cells, birth=(3,), survival=(2, 3)):
    """A Life-like step on a set of places."""
    counts = {}
    for x, y in cells:
        for dx, dy in naive.MOORE:
            counts[x + dx, y + dy] = counts.get((x + dx, y + dy), 0) + 1
    return frozenset(place for place, count in counts.items() if count in (survival if place in cells else birth))


def subsets(cols, rows):
    places = list(itertools.product(range(cols), range(rows)))
    return (frozenset(itertools.compress(places, bits)) for bits in itertools.product((0, 1), repeat=len(places)))


@functools.cache
def periodic(period, birth=(3,), survival=(2, 3)):
    """The patterns of just this period, 1 or 2, that stay in 4 by 4. All 65,535 are stepped at once."""
    grids = np.zeros((1 << 16, 6, 6), np.int8)
    grids[:, 1:5, 1:5] = (np.arange(1 << 16)[:, None] >> np.arange(16) & 1).reshape(-1, 4, 4)
    counts = sum(np.roll(grids, offset, axis=(1, 2)) for offset in naive.MOORE)
    later = np.where(grids, np.isin(counts, survival), np.isin(counts, birth))
    inside, numbers = later[:, 1:5, 1:5].reshape(-1, 16), np.arange(1 << 16)
    following = np.where(inside.sum(axis=1) == later.sum(axis=(1, 2)), inside @ (1 << np.arange(16)), 0)
    wanted = (following[following] == numbers) & ((following == numbers) == (period == 1)) & (numbers > 0)
    return {frozenset((bit % 4, bit // 4) for bit in range(16) if each >> bit & 1) for each in numbers[wanted]}


def kind(period):
    return {"kind": "still-life"} if period == 1 else {"kind": "oscillator", "period": period}


def found(result):
    assert all(quadrat.load(find.rle) == find.pattern for find in result.finds)
    return {frozenset(cells_of(find.pattern)) for find in result.finds}


@pytest.mark.slow
@pytest.mark.parametrize("period", [1, 2])
@pytest.mark.parametrize("is_growing", [False, True])
def test_fixed_cells_agree_with_brute_force(catalog, monkeypatch, period, is_growing):
    monkeypatch.setattr(growth, "FEW_CELLS", 0 if is_growing else 100)
    draw, sizes = random.Random(period), []
    for _ in range(4):
        places = draw.sample(list(itertools.product(range(4), repeat=2)), 5)
        on, off = set(places[:2]), set(places[2:])
        expected = {cells for cells in periodic(period) if on <= cells and not off & cells}
        result = catalog.solve(**kind(period), rows=4, cols=4, on=placed(on), off=placed(off), limit=0, workers=1)
        assert result.complete and found(result) == expected
        sizes.append(len(expected))
    assert any(sizes)


@pytest.mark.parametrize("period", [1, 2])
def test_the_backtracker_by_itself_finds_what_brute_force_does(monkeypatch, period):
    monkeypatch.setattr(backtracking, "EFFORT", 5)
    arguments = kind(period)["kind"], None, kind(period).get("period"), 4, 4, "none", None, None, placed([(0, 0)])
    asked = request.periodic(quadrat.load_rule("Life"), *arguments)
    formula = box.BoxFormula(asked, (0, 0), box.whole_box(asked))
    backtracker, path, met = backtracking.Backtracker(formula), "", []
    while path is not None:
        candidate, path = backtracker.go_on(path)
        if candidate is not None and len(cells := formula.cells(candidate)):
            met.append(frozenset(map(tuple, cells[:, :2].tolist())))
    assert len(met) == len(set(met)) and set(met) == {cells for cells in periodic(period) if (0, 0) not in cells}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("symmetry", "period", "image"),
    [
        ("diagonal", 1, lambda x, y: (y, x)),
        ("half-turn", 1, lambda x, y: (3 - x, 3 - y)),
        ("half-turn", 2, lambda x, y: (3 - x, 3 - y)),
        ("quarter-turn", 1, lambda x, y: (3 - y, x)),
        ("glide", 2, lambda x, y: (3 - x, y)),
    ],
)
def test_symmetries_agree_with_brute_force(catalog, symmetry, period, image):
    # None of Life's oscillators of that size turns into its own mirror image.
    rule, counts = ("B2/S", ((2,), ())) if symmetry == "glide" else ("Life", ((3,), (2, 3)))
    later = (lambda cells: stepped(cells, *counts)) if symmetry == "glide" else frozenset
    expected = {cells for cells in periodic(period, *counts) if {image(*cell) for cell in cells} == later(cells)}
    asked = {"rows": 4, "cols": 4, "symmetry": symmetry, "limit": 0, "rule": rule, "workers": 1}
    result = catalog.solve(**kind(period), **asked, off=placed([]))
    assert result.complete and found(result) == expected != set()
    codes = {quadrat.identify(placed(cells, rule)).apgcode for cells in expected}
    assert {find.apgcode for find in catalog.solve(**kind(period), **asked).finds} == codes


@pytest.mark.parametrize(
    ("asked", "name"),
    [
        ({"speed": "c/4 diagonal", "rows": 3, "cols": 3}, "Glider"),
        ({"speed": "2c/4", "rows": 5, "cols": 5}, "Lightweight spaceship"),
    ],
)
def test_lifes_small_ships_glide(catalog, asked, name):
    assert catalog.solve("spaceship", **asked, symmetry="glide", workers=1).finds[0].name == name


@pytest.mark.slow
def test_a_ship_with_diagonal_symmetry(catalog):
    """`solve rule`, which shares no code with this search, gave the rule in which the corner is a ship."""
    corner = quadrat.load("3o$o$o!")
    asked = {"speed": "c/3 diagonal", "rows": 4, "cols": 4, "symmetry": "diagonal", "rule": "B2ce3eij5a/S2ce"}
    ships = found(catalog.solve("spaceship", **asked, on=corner, limit=0, workers=1))
    assert set(cells_of(corner)) in ships and all(cells == {(y, x) for x, y in cells} for cells in ships)
    assert catalog.solve("spaceship", **asked, workers=1).finds


@pytest.mark.slow
def test_a_box_grows_in_a_rule_of_many_states_and_goes_on_after_a_stop(catalog, monkeypatch):
    """Each turn here is one call of the solver."""
    monkeypatch.setattr(sat, "TURN_SECONDS", 0)
    asked = {"rule": "Immigration", "colours": 1, "rows": 11, "cols": 11, "workers": 1}
    first = catalog.solve("still-life", **asked)
    assert max(first.finds[0].pattern.bbox[2:]) <= 3 and first.searched == 0
    more = catalog.solve("still-life", **asked, limit=2)
    assert more.finds[0].rle == first.finds[0].rle and max(more.finds[1].pattern.bbox[2:]) <= 3


@pytest.mark.slow
def test_a_partial_ship_is_completed_whichever_way_it_goes(catalog):
    on, expected = {(0, 0), (1, 0)}, set()
    for cells in subsets(3, 3):
        later = stepped(stepped(stepped(stepped(cells))))
        moves = ({(x + dx, y + dy) for x, y in cells} for dx in (-1, 1) for dy in (-1, 1))
        if on <= cells and later in moves:
            expected.add(cells)
    result = catalog.solve("spaceship", speed="c/4 diagonal", rows=3, cols=3, on=placed(on), limit=0, workers=1)
    assert result.complete and found(result) == expected and len({find.displacement for find in result.finds}) > 1


def test_a_predecessor_with_fixed_cells_lies_in_the_box(catalog):
    target, on, off = {(0, 1), (1, 1), (2, 1)}, {(1, 0)}, {(0, 0)}
    expected = {cells for cells in subsets(3, 3) if on <= cells and not off & cells and stepped(cells) == target}
    fixed = {"on": placed(on), "off": placed(off), "workers": 1}
    assert found(catalog.solve("predecessor", placed(target), rows=3, cols=3, limit=0, **fixed)) == expected != set()
    # With no size given, the box lies around the pattern.
    far = catalog.solve("predecessor", placed(target).shifted(50, 0), on=placed([(49, 1)]), workers=1)
    assert all((49, 1) in cells and stepped(cells) == {(x + 50, y) for x, y in target} for cells in found(far))
    assert far.finds


@pytest.mark.slow
def test_plain_cells_take_any_colour_and_coloured_ones_keep_theirs(catalog):
    asked = {"rule": "QuadLife", "rows": 2, "cols": 2, "limit": 0, "workers": 1}
    assert len(catalog.solve("still-life", **asked, on=placed([(0, 0)]), colours=1).finds) == 4
    words = "solve", "still-life", *(word for name, value in asked.items() for word in (f"--{name}", value))
    assert len(answer(*words, "--on", "AB$C!")["finds"]) == 4
    assert "There is none in 2 columns and 2 rows, with those fixed cells" in command(*words, "--off", "o!").stdout


def test_a_fragment_gets_no_more_than_it_needs(catalog):
    (find,) = catalog.solve("still-life", rows=12, cols=12, on=placed([(7, 3), (8, 3), (9, 3)]), workers=1).finds
    cells = frozenset(cells_of(find.pattern))
    assert {(7, 3), (8, 3), (9, 3)} <= cells == stepped(cells) and len(cells) <= 10


@pytest.mark.slow
def test_the_mold_is_found_in_a_large_box_by_growing(catalog, monkeypatch):
    """The whole box would take minutes. The first turn is the growing one, and here it has no end."""
    monkeypatch.setattr(sat, "TURN_SECONDS", 1e9)
    result = catalog.solve("oscillator", period=4, rows=12, cols=12, rule="B36/S23", workers=1)
    phases = [frozenset(cells_of(result.finds[0].pattern))]
    for _ in range(4):
        phases.append(stepped(phases[-1], birth=(3, 6)))
    assert phases[4] == phases[0] != phases[2] and result.searched == 0 and max(result.finds[0].pattern.bbox[2:]) <= 6


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"on": "5bo!"}, "outside the box"),
        ({"on": "o!", "off": "2o!"}, "both alive and dead"),
        ({"on": "x = 1, y = 1, rule = QuadLife\nC!"}, "has no state 3"),
        ({"symmetry": "diagonal", "rows": 4}, "as many rows"),
        ({"symmetry": "glide"}, "a period that 2 divides"),
        ({"symmetry": "quarter-turn", "rule": "B2/S34H"}, "keep quarter-turn symmetry"),
        ({"kind": "spaceship", "speed": "c/2", "symmetry": "half-turn"}, "can't be a ship"),
        ({"kind": "spaceship", "speed": "c/4", "symmetry": "glide"}, "an even number of cells"),
        ({"kind": "spaceship", "speed": "2c/4", "symmetry": "glide", "rows": None}, "give a height"),
        ({"kind": "spaceship", "speed": "c/2", "on": "o!", "rows": None}, "give its height"),
        ({"kind": "predecessor", "pattern": "20b3o!", "on": "o!"}, "out of reach"),
        ({"kind": "predecessor", "pattern": "3o!", "symmetry": "half-turn"}, "a predecessor's symmetry"),
    ],
)
def test_what_cannot_be_done_is_refused(catalog, asked, message):
    patterns = {name: quadrat.load(asked[name]) for name in ("on", "off", "pattern") if name in asked}
    with pytest.raises(quadrat.QuadratError, match=message):
        catalog.solve(**{"kind": "still-life", "rows": 5, "cols": 5} | asked | patterns)


def test_the_cap_on_finds_is_named(catalog, monkeypatch):
    monkeypatch.setattr("quadrat.search.solve.job.MAX_FINDS", 3)
    capped, limited = (catalog.solve("still-life", rows=4, cols=4, limit=limit, workers=1) for limit in (0, 2))
    assert (len(capped.finds), capped.capped_at, capped.complete, limited.capped_at) == (3, 3, False, None)
