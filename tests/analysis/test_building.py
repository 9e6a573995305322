import functools
import itertools
import operator
from collections import Counter

import naive
import pytest
from families import pattern
from oracles import cells_of, normalised, picture, rows

import quadrat
from quadrat import QuadratError, load

ETPCA_GLIDER = "x = 3, y = 2, rule = ETPCA-0347\nHpXX$..pH!"


def together(found):
    assert len(found) > 0
    return functools.reduce(operator.or_, (each.pattern for each in found))


@pytest.mark.slow
def test_the_objects_of_acorns_ash():
    ash = load("acorn").shifted(10**25, -3).advanced(5206)
    found = quadrat.objects(ash)
    assert together(found) == ash and sum(each.pattern.population for each in found) == 633
    counts = Counter(each.apgcode for each in found)
    assert counts.most_common(4) == [("xp2_7", 41), ("xs4_33", 34), ("xs6_696", 30), ("xq4_153", 13)]
    for each in found:
        cells = cells_of(each.pattern)
        dx, dy = each.displacement
        assert naive.run(naive.LIFE, cells, each.period) == {(x + dx, y + dy): 1 for x, y in cells}
        assert (each.x, each.y) == each.pattern.bbox[:2]


def test_phase_and_heading():
    for code in ("xq4_153", "xq4_6frc", "xp15_4r4z4r4", "xp4_37bkic"):
        start = load(code)
        mod = quadrat.identify(start).mod
        for time in range(5):
            (found,) = quadrat.objects(start.advanced(time).rotated())
            assert (found.apgcode, found.phase) == (code, time % mod)
    headings = [quadrat.objects(load("glider").rotated(turn))[0].heading for turn in (0, 90, 180, 270)]
    assert headings == ["south-east", "south-west", "north-west", "north-east"]


def test_an_object_in_several_pieces_is_one_and_a_pseudo_object_is_two():
    shuttle = load("xp30_w33z8kqrqk8zzzx33")
    assert [each.period for each in quadrat.objects(shuttle | load("xs8_rr").shifted(40, 0))] == [30, 1, 1]


def test_what_has_not_settled_is_still_taken_apart():
    pair = load("glider") | load("glider").rotated(180).shifted(9, 9)
    assert [each.displacement for each in quadrat.objects(pair)] == [(1, 1), (-1, -1)]
    busy = load("r-pentomino").advanced(300)
    found = quadrat.objects(busy)
    assert together(found) == busy and {"unknown", "still-life", "spaceship"} <= {each.kind for each in found}
    assert quadrat.objects(pair - pair) == []


@pytest.mark.slow
def test_two_gliders_collide_in_71_ways():
    glider = load("glider").shifted(5, -9)
    found = quadrat.collisions(glider, glider)
    known = rows("two_glider_collisions.csv")
    assert len(found) == len(known) == 71
    assert Counter(each.advanced(800).population for each in found) == Counter(int(r["population"]) for r in known)
    assert all(each & glider == glider and len(quadrat.objects(each)) == 2 for each in found)


def _first_interaction(transition, a, b, generations):
    both = a | b
    for _ in range(generations):
        a, b, later = (naive.run(transition, cells, 1) for cells in (a, b, both))
        if later != a | b or a.keys() & b.keys():
            turns = itertools.product((1, -1), (1, -1), (False, True))
            images = ({(i * y, j * x) if swap else (i * x, j * y): 1 for x, y in both} for i, j, swap in turns)
            return min(tuple(sorted(normalised(image))) for image in images)
        both = later
    return None


@pytest.mark.parametrize(("target", "phases"), [("OO/OO", 1), ("OOO", 2)])
def test_collisions_against_trying_every_lane(target, phases):
    glider, expected = cells_of(load("glider")), set()
    for lane, time in itertools.product(range(-9, 10), range(phases)):
        cells = naive.run(naive.LIFE, picture(target), time)
        ahead = {(x + 11 + lane, y + 11): 1 for x, y in cells}
        expected.add(_first_interaction(naive.LIFE, glider, ahead, 70))
    found = quadrat.collisions(load("glider"), pattern("Life", picture(target)))
    ours = [_first_interaction(naive.LIFE, glider, cells_of(each - load("glider")), 40) for each in found]
    assert sorted(ours) == sorted(expected - {None})


def test_a_block_reverses_moritas_glider():
    glider, block = load(ETPCA_GLIDER), load("x = 2, y = 2, rule = ETPCA-0347\npApX$BpT!")
    reversing = []
    for collision in quadrat.collisions(glider, block):
        after = collision.advanced(120)
        if after.population < 20 and sorted(each.displacement or () for each in quadrat.objects(after)) == [
            (-1, 0),
            (0, 0),
        ]:
            reversing.append(collision)
    assert reversing
    for collision in reversing:
        later = naive.run(naive.etpca("0347"), cells_of(collision), 240)
        assert min(x for x, _ in later) < collision.bbox[0] - 15


def test_what_cannot_collide():
    block, glider = load("block"), load("glider")
    for first, second, message in [
        (block, block, "neither"),
        (glider, load("r-pentomino"), "second pattern is no"),
        (glider, block.with_rule("B36/S23"), "with_rule"),
        (glider.with_rule("B3/S23:T20,20"), block, "bounded grid"),
    ]:
        with pytest.raises(QuadratError, match=message):
            quadrat.collisions(first, second)
