"""`solve catalyst` finds the reactions of Morita's glider that the starter catalog has, and agrees with naive runs."""

import naive
import pytest
from naive_catalysts import EveryPlacement, placements, stepper
from oracles import cells_of

import quadrat

RULE = "ETPCA-0347"
GLIDER, BLOCK = quadrat.load("etpca-glider"), quadrat.load("etpca-block")
TURNS = {
    "Backward turn": "HpXX8.MP$2.pH8.CpN!",
    "Left turn": "12.pApX$HpXX9.BpT$2.pH2$12.MP$12.CpN!",
    "Right turn": "10.pApX$HpXX7.BpT$2.pH9.pApX$12.BpT!",
    "Right turn by 60 degrees": "9.MP$9.CpNMP$HpXX8.CpN$2.pH!",
}


def from_the_glider(runs):
    """Return a reaction, moved so that its glider is `GLIDER`."""
    pattern = quadrat.load(runs, rule=RULE)
    (match,) = pattern.find(GLIDER, orientations=False)
    return pattern.shifted(-match.x, -match.y)


def found(catalog, catalysts, **asked):
    result = catalog.solve_catalyst(GLIDER, catalysts, workers=1, **asked)
    assert result.complete
    return {quadrat.load(find.rle) for find in result.finds}


@pytest.mark.slow
def test_blocks_turn_the_glider_each_way(catalog):
    finds = found(catalog, BLOCK, count=2, generations=320, max_population=14, region=(9, -2, 4, 6), shows=GLIDER)
    assert [name for name, runs in TURNS.items() if from_the_glider(runs) not in finds] == []


@pytest.mark.slow
def test_the_u_turn_is_the_two_right_turns_in_a_row(catalog):
    pairs = [from_the_glider(TURNS[name]) - GLIDER for name in ("Right turn", "Right turn by 60 degrees")]
    finds = found(catalog, pairs, count=2, generations=350, max_population=22, region=(10, -1, 4, 5))
    assert from_the_glider("9.MP$9.CpNMP$HpXX8.CpN$2.pH$13.MP$13.CpN$13.MP$13.CpN!") in finds


@pytest.mark.slow
def test_a_rotator_makes_two_gliders(catalog):
    asked = {"sacrificial": True, "generations": 400, "max_population": 12, "region": (24, -1, 2, 3)}
    finds = found(catalog, quadrat.load("etpca-rotator"), shows=[GLIDER, GLIDER], **asked)
    assert from_the_glider("24.HpX$HpXX21.X$2.pH22.pH!") in finds
    assert all(len(each.advanced(400).find(GLIDER)) >= 2 for each in finds)


def test_particles_agree_with_every_placement(catalog):
    region, asked = (4, 0, 1, 2), {"generations": 100, "stable": 1, "temporary": True}
    blocks = [[cells_of(BLOCK.rotated(degrees))] for degrees in (0, 60)]
    ring, step = naive.RINGS["vonNeumann"], stepper(naive.etpca("0347"))
    oracle = EveryPlacement(step, cells_of(GLIDER), ring=ring, particles=True, **asked)
    expected = oracle.finds(list(placements(blocks, region)), 1)
    result = catalog.solve_catalyst(GLIDER, BLOCK, region=region, workers=1, **asked)
    assert {
        frozenset(cells_of(quadrat.load(each.catalysts_rle)).items()): each.recovered for each in result.finds
    } == expected
    assert expected
