"""Recipes for constellations, and for what one collision passes through."""

import random

import naive
import naive_census
import numpy as np
import pytest
from catalogs import empty_catalog
from families import FAMILIES, rule
from oracles import cells_of, command, decode_rle, normalised
from recipe_checks import check_in_golly

import quadrat
from quadrat import load
from quadrat.analysis import cells as arrays
from quadrat.synthesis.recipes import answers, constellations
from quadrat.synthesis.salvos import collision_index
from quadrat.synthesis.steps import gliders
from quadrat.synthesis.steps.pairs import PAIRS, different_pairs

LIFE = gliders.observer_for(rule("Life"))


def quad(text):
    return load(text, rule="QuadLife")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "name", "most"),
    [
        ("2o60b2o$2o60b2o!", "Life", 4),
        ("2o$2o14$15b2o$15b2o14$30b2o$30b2o!", "Life", 6),
        ("3o9$20bo$20bo$20bo8$b3o$3o!", "Life", 7),
        ("AB6.2C$AB5.D2.C$8.2D!", "QuadLife", 12),
        ("AB$CD20$9.A$8.B.B$9.A!", "QuadLife", 10),
        ("ABA9$20.C$20.C$20.C!", "QuadLife", 5),
        ("pi", "Life", 2),
        ("herschel", "Life", 3),
        ("b-heptomino", "Life", 3),
        ("3A$A.B$A.B!", "QuadLife", 3),
        ("2A4.2B$2A3.B2.B$6.2B!", "QuadLife", 3),
        ("2o!", "Life", 2),
    ],
)
def test_golly_runs_the_recipe_to_just_its_target(catalog, golly, tmp_path, text, name, most):
    wanted = load(text, rule=name).shifted(3, -20)
    recipe = catalog.recipe(wanted)
    assert recipe.cost <= most
    check_in_golly(recipe, wanted, tmp_path)


@pytest.mark.slow
def test_two_small_still_lifes_cost_no_more_than_each_alone(catalog, golly, tmp_path):
    draw, small = random.Random(0), catalog.query(rule="Life", kind="still-life", structure="strict", population="..8")
    for _ in range(8):
        first, second = draw.choices(small, k=2)
        wanted = catalog.load(first) | catalog.load(second).shifted(draw.randint(-40, 40), draw.randint(17, 40))
        recipe = catalog.recipe(wanted)
        assert recipe.cost <= first.cost + second.cost
        check_in_golly(recipe, wanted, tmp_path)


def test_two_parts_in_each_others_way_are_made_at_once(catalog, golly, tmp_path):
    wanted = load("bo$obo$b2o!") | load("2b2o$3bo$2bo$bo$o$2o!").shifted(-21, -18)
    recipe = catalog.recipe(wanted)
    assert [step.gliders for step in recipe.steps] == [2 + 4]
    check_in_golly(recipe, wanted, tmp_path)


def test_a_group_with_a_cheaper_recipe_is_built_whole(catalog):
    honey_farm = load("6bo$5bobo$5bobo$6bo2$b2o7b2o$o2bo5bo2bo$b2o7b2o2$6bo$5bobo$5bobo$6bo!")
    assert catalog.recipe(honey_farm | load("block").shifted(100, 0)).cost == 4


@pytest.mark.slow
def test_a_part_with_no_recipe_is_named(catalog):
    part = load("xp6_g80e55e08gz120ekke021").shifted(40, 0)
    recipe = catalog.recipe(load("block") | part)
    assert recipe.cost is None and [normalised(decode_rle(rle)) for rle in recipe.missing] == [
        normalised(cells_of(part))
    ]


def test_a_search_that_gives_up_says_so(catalog, monkeypatch):
    monkeypatch.setattr(constellations, "MOST_TRIALS", 0)
    recipe = catalog.recipe(load("2o60b2o$2o60b2o!"))
    assert (recipe.cost, recipe.exhaustive, recipe.missing) == (None, False, ())
    monkeypatch.setattr(answers, "MOST_COLLISIONS", 1)
    recipe = catalog.recipe(quad("ABC$D.A$B.C!"))
    assert (recipe.cost, recipe.exhaustive) == (None, False)


@pytest.mark.parametrize(("text", "colours", "cost"), [("2o60b2o$2o60b2o!", 2, 4), ("pi", 1, 2), ("herschel", 2, 3)])
def test_in_any_colours(catalog, text, colours, cost):
    recipe = catalog.recipe(load(text), colours=colours)
    end = naive.run(FAMILIES["QuadLife"], cells_of(recipe.steps[-1].pattern), recipe.steps[-1].generations)
    assert (recipe.cost, len(set(end.values())), len(end)) == (cost, colours, load(text).population)


@pytest.mark.slow
def test_the_gliders_of_a_collision_that_are_marked_as_any_colour_are_so(catalog):
    wanted = quad("3A$A.B$A.B!")
    recipe, marked = catalog.recipe(wanted, alternatives=5), 0
    assert len({each.sheet for each in (recipe, *recipe.alternatives)}) == 6
    for (step,) in (each.steps for each in (recipe, *recipe.alternatives)):
        for island in naive_census._islands(cells_of(step.pattern)):
            if tuple(map(min, zip(*island, strict=True))) in step.any_colour:
                recoloured = cells_of(step.pattern) | dict.fromkeys(island, 4)
                cells = [(x, y, state) for (x, y), state in recoloured.items()]
                assert quadrat.Pattern.from_cells(cells, "QuadLife").advanced(step.generations) == wanted
                marked += 1
    assert marked


@pytest.mark.slow
def test_a_rule_with_no_steps_has_what_two_gliders_make(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        (step,) = catalog.recipe(wanted := load("block", rule="B3/S2-i34q")).steps
    assert naive.run(FAMILIES["B3/S2-i34q"], cells_of(step.pattern), step.generations) == cells_of(wanted)


@pytest.mark.slow
def test_the_command_says_why_it_cannot_search_for_an_active_pattern(catalog):
    said = command("synth", "find", "rabbits", "--search", "1h", "--catalog", catalog.path).stdout
    assert said.startswith("None known") and "it is no still life" in said


@pytest.mark.slow
def test_the_third_gliders_are_those_that_come_near():
    """Every glider of a large window is flown beside a naive run of the pair."""
    row, touch = next(iter(different_pairs(LIFE).items()))
    thirds, arrivals = collision_index.third_gliders(PAIRS[row], touch, LIFE)
    window = np.array([(d, lane, time) for d in range(4) for lane in range(-20, 21) for time in range(-30, 120)])
    cells = {(x, y): 1 for x, y, _ in gliders.cells_of(PAIRS[row], touch - 13).tolist()}
    first = np.full(len(window), 1000)
    for generation in range(touch - 13, touch + 3):
        places = gliders.places(window[:, 0], window[:, 1], window[:, 2] - generation)
        is_near = (abs(places[:, :, None] - np.array(list(cells))).max(axis=3) <= 2).any(axis=(1, 2))
        first, cells = np.minimum(first, np.where(is_near, generation, 1000)), naive_census.life(cells, 1)
    expected = {
        (*glider, at) for glider, at in zip(window.tolist(), first.tolist(), strict=True) if touch - 13 < at < 1000
    }
    assert {
        tuple(each)
        for each in np.column_stack([thirds, arrivals])[(touch - 13 < arrivals) & (arrivals < touch + 3)].tolist()
    } == expected


@pytest.mark.slow
def test_every_phase_of_a_collision_is_found():
    draw, pairs = random.Random(1), list(different_pairs(LIFE).items())
    for row, touch in draw.sample(pairs, 3):
        thirds, arrivals = collision_index.third_gliders(PAIRS[row], touch, LIFE)
        # These stay well within the board, and fly beside neither of the pair.
        third = draw.choice(np.flatnonzero((thirds[:, 0] == 3) & (touch < arrivals) & (arrivals < touch + 30)).tolist())
        salvo, begin = np.concatenate([PAIRS[row], thirds[third, None]]), int(arrivals[third])
        start = {(x, y): 1 for x, y, _ in gliders.cells_of(salvo, 0).tolist()}
        for generation in (begin + 1, begin + draw.randint(2, 20)):
            if phase := naive_census.life(start, generation):
                cells = arrays.ordered(np.array([(-y, x, 1) for x, y in phase]))
                assert any(np.array_equal(each, salvo) for each in collision_index.collisions_through(cells, 3, LIFE))


@pytest.mark.slow
def test_the_index_has_dvgrns_collisions_that_make_a_beehive(shared):
    """Each is looked up by the phase that it has a few generations before it is a beehive."""
    for line in (shared / "public/glider-collisions/beehive-3G.txt").read_text().split()[::75]:
        history = [decode_rle(line)]
        while len(history) < 2 or history[-1] != history[-2]:
            history.append(naive_census.life(history[-1], 1))
        cells = arrays.ordered(np.array([(x, y, 1) for x, y in history[-6]]))
        assert next(collision_index.collisions_through(cells, 3, LIFE), None) is not None, line
