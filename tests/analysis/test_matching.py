import itertools
import random

import naive
import pytest
from families import pattern, rule
from oracles import cells_of, normalised

from quadrat import LimitError, QuadratError, load

SQUARE = [
    (a, b, c, d)
    for a, b, c, d in itertools.product((-1, 0, 1), repeat=4)
    if abs(a) + abs(b) == abs(a) + abs(c) == abs(c) + abs(d) == 1
]


def turned(cells, matrix):
    a, b, c, d = matrix
    return {(a * x + b * y, c * x + d * y): state for (x, y), state in cells.items()}


def moved(cells, dx, dy):
    return {(x + dx, y + dy): state for (x, y), state in cells.items()}


def scan(field, part, halo):
    """Each shift that puts the part on the field with nothing else near it."""
    around = range(-halo, halo + 1)
    border = {(x + dx, y + dy) for x, y in part for dx in around for dy in around} - set(part)
    first_x, first_y = next(iter(part))
    for dx, dy in [(x - first_x, y - first_y) for x, y in field]:
        present = all(field.get((x + dx, y + dy)) == state for (x, y), state in part.items())
        if present and not any((x + dx, y + dy) in field for x, y in border):
            yield dx, dy


def case(seed, name):
    """A part of any size from one cell to several leaves, and a field of its images and some litter."""
    draw, states = random.Random(seed), rule(name).states

    def scattered(count, side):
        return {(draw.randrange(side), draw.randrange(side)): draw.randrange(1, states) for _ in range(count)}

    part = moved(scattered(draw.randint(1, 6), draw.choice([2, 3, 5, 20, 70])), draw.randint(-99, 99), 7)
    field = scattered(draw.choice([0, 40, 400]), 90)
    for _ in range(25):
        field |= moved(turned(normalised(part), draw.choice(SQUARE)), draw.randint(-70, 150), draw.randint(-70, 150))
    return draw, field, part


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "345/2/4", "23/3/256"])
def test_find_agrees_with_a_naive_scan(name):
    total = 0
    for seed in range(12):
        draw, field, part = case(seed, name)
        halo, orientations = draw.choice([0, 1, 1, 2, 9]), seed % 3 > 0
        images = [turned(part, matrix) for matrix in SQUARE] if orientations else [part]
        expected = {frozenset(moved(each, *shift).items()) for each in images for shift in scan(field, each, halo)}
        found = pattern(name, field).find(pattern(name, part), halo=halo, orientations=orientations, phases=False)
        assert len(found) == len(expected)
        assert {frozenset(cells_of(match.pattern).items()) for match in found} == expected
        assert [(match.y, match.x) for match in found] == sorted(match.pattern.bbox[1::-1] for match in found)
        total += len(found)
    assert total > 100


@pytest.mark.parametrize("name", ["B3/S23", "345/2/4"])
def test_replaced_agrees_with_a_naive_scan(name):
    for seed in range(10):
        draw, field, old = case(seed, name)
        # Copies of the new part may overlap, so it has one state.
        new = {(draw.randint(-40, 40), draw.randint(-40, 40)): rule(name).states - 1 for _ in range(seed % 5)}
        shifts = list(scan(field, old, 1))
        gone = {place for shift in shifts for place in moved(old, *shift)}
        expected = {place: state for place, state in field.items() if place not in gone}
        for shift in shifts:
            expected |= moved(new, *shift)
        result = pattern(name, field).replaced(pattern(name, old), pattern(name, new), orientations=False)
        assert cells_of(result) == expected


def test_the_new_part_is_turned_and_advanced_with_the_old():
    glider, ship = load("glider"), load("lwss").shifted(5, 9)
    field = expected = glider - glider
    for turn in range(4):
        field |= glider.advanced(turn % 2).rotated(90 * turn).shifted(50 * turn, 3)
        expected |= ship.advanced(turn % 2).rotated(90 * turn).shifted(50 * turn, 3)
    assert field.replaced(glider, ship) == expected
    assert [(match.phase, match.orientation) for match in sorted(field.find(glider), key=lambda m: m.x)] == [
        (0, "identity"), (1, "rotate90"), (0, "rotate180"), (1, "rotate270")
    ]  # fmt: skip
    assert len(field.find(glider, phases=False)) == 2 and len(field.find(glider, orientations=False)) == 1


def test_a_number_of_phases_follows_what_is_not_periodic():
    seed = load("r-pentomino")
    later = pattern("Life", naive.run(naive.LIFE, cells_of(seed), 7))
    assert not later.find(seed) and [match.phase for match in later.find(seed, phases=10)] == [7]


def test_particles_turn_with_the_part():
    glider = load("x = 3, y = 2, rule = ETPCA-0347\nHpXX$..pH!")
    placed = [glider.rotated(60 * turn).shifted(20 * turn, 0) for turn in range(6)]
    field = placed[0] | placed[1] | placed[2] | placed[3] | placed[4] | placed[5]
    assert {match.pattern for match in field.find(glider, phases=False)} == set(placed)


@pytest.mark.slow
def test_the_cost_goes_with_distinct_nodes():
    row = load("block").shifted(10**30, 0)
    for doubling in range(40):
        row |= row.shifted(8 << doubling, 0)
    assert row.replaced(load("block"), load("beehive")).population == 6 << 40
    stream = load("gosper-gun").advanced(30 * 10**12)
    assert stream.replaced(load("glider"), load("glider") - load("glider")).population == 36
    with pytest.raises(LimitError, match="at most 2,000,000 matches"):
        stream.find(load("glider"))
    assert len(stream.find(load("glider"), limit=3)) == 3


def test_bad_arguments():
    block = load("block")
    assert (block - block).find(block) == []
    for arguments, keywords, message in [
        ((block - block,), {}, "is empty"),
        ((block,), {"halo": -1}, "can't be negative"),
        ((block,), {"halo": 10**6}, "at most"),
        ((block,), {"phases": 0}, "from 1 to"),
        ((block.with_rule("B36/S23"),), {}, "with_rule"),
        (("block",), {}, "a Pattern is needed"),
    ]:
        with pytest.raises(QuadratError, match=message):
            block.find(*arguments, **keywords)
