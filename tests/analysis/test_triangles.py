"""An ETPCA's objects are made of triangles and particles, and the squares only hold those."""

import itertools
import random

import naive
import naive_etpca
import pytest
from oracles import cells_of, command

import quadrat
from quadrat import Pattern, QuadratError, load
from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.analysis.separation import separate

GLIDER, BLOCK, FIN, ROTATOR = (load(f"etpca-{name}") for name in ("glider", "block", "fin", "rotator"))


def code_of(pattern):
    return quadrat.identify(pattern).apgcode


def small_cycles(identifier, count):
    """What some random seeds come to, where that is periodic and small."""
    chance, observer = random.Random(identifier), Observer(quadrat.load_rule(f"ETPCA-{identifier}"))
    for _ in range(count):
        seed = [
            (chance.randrange(3), chance.randrange(2), chance.choice("abcdef")) for _ in range(chance.randint(2, 7))
        ]
        cells = observer.advanced(arrays.of_pattern(quadrat.Pattern.from_particles(seed, observer.rule)), 4)
        if 0 < len(cells) < 6 and (cycle := observer.cycle(cells, 12)):
            yield cycle, observer


def as_dict(cells):
    return {(x, y): state for x, y, state in cells.tolist()}


@pytest.mark.slow
@pytest.mark.parametrize("identifier", ["0157", "0237", "0207", "0100", "0260", "0120", "0230"])
def test_parts_equal_those_of_trying_every_division(identifier):
    sizes = set()
    for cycle, observer in small_cycles(identifier, 20):
        found = [sorted(as_dict(part).items()) for part in separate(cycle, observer).parts]
        expected = naive_etpca.parts(naive.etpca(identifier), as_dict(cycle.phases[0]), 6 * cycle.period)
        assert sorted(found) == sorted(sorted(part.items()) for part in expected)
        sizes.add(len(found))
    assert len(sizes) > 1


@pytest.mark.parametrize("identifier", ["0157", "0257"])
def test_compiled_apgcodes_equal_the_general_ones(identifier):
    for cycle, observer in small_cycles(identifier, 25):
        fast, slow = (
            canonical.least(cycle.phases, observer.rule),
            canonical.least_in_general(cycle.phases, observer.rule, False),
        )
        assert (fast.code, fast.phase, fast.cells.tolist()) == (slow.code, slow.phase, slow.cells.tolist())


def test_oscillators_that_follow_each_other_round_are_several():
    two = FIN.with_particles(FIN.advanced(3))
    assert len(naive_etpca.parts(naive.etpca("0347"), cells_of(two), 12)) == 2
    found = quadrat.identify(two)
    assert (found.period, found.structure, found.parts) == (3, "constellation", {code_of(FIN): 2})
    assert [each.period for each in quadrat.objects(two)] == [6, 6]


def test_a_block_stays_whole_beside_an_oscillator():
    assert quadrat.identify(BLOCK).structure == "strict"
    assert quadrat.identify(BLOCK | FIN.shifted(3, 0)).parts == {code_of(BLOCK): 1, code_of(FIN): 1}


@pytest.mark.slow
def test_a_glider_that_shares_a_square_with_a_block_is_still_a_glider():
    passing = 0
    for dx, dy, time in itertools.product(range(-1, 3), range(-3, 4), range(6)):
        glider, block = GLIDER.advanced(time), BLOCK.rotated(60).shifted(dx, dy)
        both = glider.with_particles(block)
        shared = naive_etpca.triangles(cells_of(glider)).keys() & naive_etpca.triangles(cells_of(block))
        if glider & block and not shared and both.advanced(60) == glider.advanced(60) | block:
            passing += 1
            assert {each.pattern for each in quadrat.objects(both)} == {glider, block}
            assert both.without_particles(block) == glider != both - block and both != glider | block
            assert quadrat.identify(both).lifespan == 0
    assert passing


def test_speeds_and_headings_turn_with_the_lattice():
    expected = ["east", "south-east", "south-west", "west", "north-west", "north-east"]
    for sixths, heading in enumerate(expected):
        turned = GLIDER.rotated(60 * sixths)
        for found in (quadrat.identify(turned), *quadrat.objects(turned)):
            assert (found.speed, found.heading) == ("c/6 orthogonal", heading)
    assert quadrat.identify(load("glider")).heading == "south-east" and quadrat.identify(FIN).heading is None


def test_the_least_and_most_particles():
    found = quadrat.identify(load("D$AB!", rule="ETPCA-0347"))
    counts = naive_etpca.particle_counts(naive.etpca("0347"), {(0, 0): 4, (0, 1): 1, (1, 1): 2}, 8)
    assert (found.period, found.particles, found.max_particles) == (8, min(counts), max(counts)) == (8, 3, 15)
    assert "3 to 15" in command("identify", "D$AB!", "--rule", "ETPCA-0347").stdout
    assert quadrat.identify(load("glider")).max_particles is quadrat.identify(load("etpca-gun")).max_particles is None


def test_patterns_from_particles():
    made = Pattern.from_particles([(0, 0, "a"), (0, 0, "f"), (-2, 10**30, "cb"), (0, 0, "a")])
    assert list(made.cells()) == [(0, 0, 33), (-2, 10**30, 24)] and str(made.rule) == "ETPCA-0347"
    assert list(made.particles()) == [(0, 0, "a"), (0, 0, "f"), (-2, 10**30, "b"), (-2, 10**30, "c")]
    assert Pattern.from_particles(ROTATOR.particles()) == ROTATOR
    for wrong in ([(0, 0)], [(0, 0, "g")], [(0, 0, "")], [(0, 0, 1)], [(0.5, 0, "a")], ["abc"], [3]):
        with pytest.raises(QuadratError):
            Pattern.from_particles(wrong)
    life = load("glider")
    for call in (life.particles, lambda: life.with_particles(life), lambda: Pattern.from_particles([], "Life")):
        with pytest.raises(QuadratError, match="ETPCA"):
            call()
