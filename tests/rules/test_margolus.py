"""Margolus rules: running them, reading and writing their files, and identifying in them."""

import itertools
import pickle
import random

import naive
import pytest
from families import pattern, rule
from oracles import answer, bgolly, cells_of, decode_rle, normalised

import quadrat
from quadrat import dumps, identify, load
from quadrat.hashlife.pattern import transformed
from quadrat.rules.rule import automaton_of

BBM = [0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15]
CRITTERS = [15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0]
LOPSIDED = [0, *random.Random(1).choices(range(16), k=15)]


def spelt(table):
    return "M" + ",".join(map(str, table))


def live(found):
    return set(cells_of(found))


def test_spellings():
    assert rule("BBM") == rule(spelt(BBM)) == rule("MS,D" + ";".join(map(str, BBM))) != rule("SingleRotation")
    facts = quadrat.describe_rule("bbm")
    assert (facts.name, facts.family, facts.states, len(facts.symmetries)) == (spelt(BBM), "Margolus", 2, 8)


@pytest.mark.slow
@pytest.mark.parametrize("table", [BBM, LOPSIDED], ids=["BBM", "lopsided"])
def test_runs_match_a_naive_block_stepper(table):
    for seed, (left, top, start) in enumerate([(0, 0, 0), (-5, -8, 1), (10**30, 7, 0)]):
        cells = naive.soup(seed, 2, 20, 20, left, top)
        for generations in (1, 2, 37):
            after = pattern(spelt(table), cells, start).advanced(generations)
            assert cells_of(after) == dict.fromkeys(naive.run_blocks(table, set(cells), generations, start), 1)


def test_the_emulators_diagram_is_its_circuit():
    """Identifying reads the one, and the engine runs the other."""
    emulator, cells = automaton_of(rule(spelt(LOPSIDED))).emulator, naive.soup(1)
    marked = {(x, y): 1 + x % 2 + 2 * (y % 2) for x, y in cells}
    after = naive.run(naive.of_outcome(emulator.outcome), marked, 3)
    assert set(after) == naive.run_blocks(LOPSIDED, set(cells), 3)


def test_a_flashing_background_is_held_complemented():
    cells, places = set(naive.soup(1, 2, 6, 6, -3, -3)), set(itertools.product(range(-12, 12), repeat=2))
    truly = cells
    for generation in range(6):
        # Empty blocks change too, so this goes through them all.
        tops = itertools.product(range(generation % 2, 24, 2), repeat=2)
        blocks = [[((x + dx) % 24 - 12, (y + dy) % 24 - 12) for dy in (0, 1) for dx in (0, 1)] for x, y in tops]
        results = [CRITTERS[sum(2**bit for bit, place in enumerate(block) if place in truly)] for block in blocks]
        truly = {b[bit] for b, result in zip(blocks, results, strict=True) for bit in range(4) if result >> bit & 1}
        held = pattern("Critters", dict.fromkeys(cells, 1)).advanced(generation + 1)
        assert live(held) == (truly if generation % 2 else places - truly)


@pytest.mark.parametrize("kind", "TP")
def test_bounded_grids(kind):
    def wrap(x, y):
        if kind == "T":
            return (x + 5) % 10 - 5, (y + 6) % 12 - 6
        return (x, y) if -5 <= x < 5 and -6 <= y < 6 else None

    cells = naive.soup(2, 2, 10, 12, -5, -6)
    after = pattern(f"BBM:{kind}10,12", cells).advanced(31)
    assert live(after) == naive.run_blocks(BBM, set(cells), 31, wrap=wrap)


@pytest.mark.parametrize(
    ("file", "name", "generations"),
    [("BBM.rle", "BBM", 301), ("HPP.rle", "HPP_Gas:T20,20", 45), ("CrittersOscillators.rle", "Critters:T50,50", 40)],
)
def test_gollys_emulation_agrees(golly, tmp_path, file, name, generations):
    """In Golly's emulation the states 3 and 4 are alive, and the odd states mark the blocks' top-left cells."""
    (path := tmp_path / file).write_text((golly / "Patterns/Margolus" / file).read_text())
    states = normalised(decode_rle(path.read_text()))
    theirs = bgolly(path, generations, "RuleLoader")[0]
    # Every cell of the emulation has a state above 0, so both boxes are the whole field.
    width, height = (max(places) + 1 for places in zip(*states, strict=True))
    across, down = next(place for place, state in states.items() if state % 2)
    left, top = -(width // 2), -(height // 2)
    dx, dy = (across + left) % 2, (down + top) % 2

    def alive(cells):
        side = width if ":" in name else 10**6
        places = [((x + dx) % side + left, (y + dy) % side + top) for (x, y), state in cells.items() if state > 2]
        return dict.fromkeys(places, 1)

    assert cells_of(pattern(name, alive(states)).advanced(generations)) == alive(theirs) != alive(states)


@pytest.mark.parametrize("name", ["BBM", "Critters"])
def test_running_backwards(name):
    start = pattern(name, naive.soup(1))
    for far, back in itertools.product((8, 9), (3, 4)):
        assert start.advanced(far).advanced(-back) == start.advanced(far - back)
    assert not rule(spelt(LOPSIDED)).reversible


def test_long_runs_single_steps_and_pickles():
    ball = pickle.loads(pickle.dumps(load("o!", rule="BBM")))
    assert live(ball.advanced(10**20 + 1)) == {(10**20 + 1,) * 2}
    simulation = quadrat.Simulation(ball)
    for _ in range(3):
        simulation.step()
    assert live(simulation.pattern) == {(3, 3)} and quadrat.populations(ball, 2) == [1, 1, 1]


def test_finding_a_ship_in_a_later_phase():
    ship = load("$2o2$2o!", rule="SingleRotation")
    assert len(ship.advanced(4).shifted(20, 40).find(ship, orientations=False, phases=True)) == 1


@pytest.mark.slow
def test_a_saved_run_goes_on_from_an_odd_generation(tmp_path):
    start = pattern("Critters", naive.soup(1))
    quadrat.save(start, tmp_path / "start.rle")
    answer("run", tmp_path / "start.rle", "-g", 7, "--save", "blocks")
    assert load("run:blocks").advanced(5) == start.advanced(12)


def test_turns_keep_the_blocks():
    start = pattern("BBM", naive.soup(1), 1)
    for motion in automaton_of(start.rule).symmetries:
        assert transformed(start, motion).advanced(5) == transformed(start.advanced(5), motion)
    assert len(automaton_of(rule("SingleRotation")).symmetries) == 4


@pytest.mark.filterwarnings("ignore::quadrat.QuadratWarning")
@pytest.mark.parametrize("generation", [0, 1])
def test_files_keep_the_blocks(generation):
    start = pattern("BBM", naive.soup(1, 2, 7, 7, 3, -4), generation)
    assert load(dumps(start)) == load(dumps(start, format="macrocell")) == start
    # LifeViewer takes no notice of the position or the generation.
    texts = [dumps(start).partition("\n")[2], dumps(start, format="plaintext"), dumps([start], format="sheet")]
    for text, name in itertools.product(texts, (None, "BBM:T40,40")):
        assert normalised(cells_of(load(text, rule=name).advanced(6))) == normalised(cells_of(start.advanced(6)))


@pytest.mark.parametrize(("board", "cells", "heading"), [(20, "A", -1), (22, "A", 1), (20, "3.A", -1)])
def test_mcell_centres_a_pattern_on_its_board(board, cells, heading):
    """The cell goes to (board / 2 - 1, board / 2 - 1), and a ball in a block's top-left corner heads south-east."""
    head = f"#MCell 4.00\n#GAME Margolus\n#RULE MS,D{';'.join(map(str, BBM))}\n#BOARD {board}x{board}\n#WRAP 1\n"
    start = load(f"{head}#D Name: Ball\n#L {cells}\n")
    (before,), (after,) = live(start), live(start.advanced(1))
    assert (after[0] - before[0], after[1] - before[1], start.name) == (heading, heading, "Ball")
    with pytest.raises(quadrat.FormatError, match="walls"):
        load(f"{head}#L A2C\n")


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("BBM", "o!", ("spaceship", 1, (1, 1), 2)),
        ("BBM", "b2o$b2o!", ("still-life", 1, (0, 0), 0)),
        ("SingleRotation", "o!", ("oscillator", 4, (0, 0), 2)),
        ("SingleRotation", "$2o2$2o!", ("spaceship", 12, (2, 0), None)),
    ],
)
def test_identifying(name, cells, expected):
    start = load(cells, rule=name)
    found = identify(start)
    assert (found.kind, found.period, found.displacement, None if expected[3] is None else found.heat) == expected
    table = [int(number) for number in found.rule[1:].split(",")]
    assert naive.run_blocks(table, live(start), found.period) == live(start.shifted(*found.displacement))
    images = start.advanced(3).rotated().shifted(2, -4), load(found.apgcode, rule=name)
    assert [identify(image).apgcode for image in images] == [found.apgcode] * 2


def test_a_collision_settles_into_its_balls():
    found = identify(load("o5$5bo!", rule="BBM"))
    assert (found.kind, sum(found.census.values())) == ("settles", 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("M0,8,4", "sixteen numbers"),
        (spelt([3, *BBM[1:]]), "first number"),
        ("BBM:T9,10", "even sides"),
        ("BBM:K10*,10", "plane or torus"),
        (f"{spelt(BBM)}|{spelt(BBM)}", "alternating Margolus family"),
    ],
)
def test_bad_rules(name, cause):
    with pytest.raises(quadrat.RuleError, match=cause):
        quadrat.load_rule(name)


@pytest.mark.slow
def test_what_is_refused(catalog):
    ball = load("o!", rule="BBM")
    for call in (catalog.add, quadrat.objects, lambda _: catalog.census(1, rule="BBM", workers=1)):
        with pytest.raises(quadrat.QuadratError, match="Margolus"):
            call(ball)
