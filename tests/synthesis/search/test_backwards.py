"""Working backwards from soups and other predecessors."""

import itertools

import naive_census
import numpy as np
import pytest
from catalogs import empty_catalog
from families import rule
from oracles import cells_of, refusal
from recipe_checks import check_in_golly

import quadrat
from quadrat import QuadratError, load
from quadrat.analysis import cells as arrays
from quadrat.api.catalog import database_of
from quadrat.synthesis.salvos.salvo_filter import WantedObjects, filter_for, replayed
from quadrat.synthesis.search import backwards, predecessors
from quadrat.synthesis.search.storing import store_steps
from quadrat.synthesis.steps import gliders

LIFE = gliders.observer_for(rule("Life"))
CODE, PREDECESSOR = "xs14_6970796", "9bo$9bo$9bo$2o$3o2b3o3b3o$2o$2o7bo$9bo$9bo!"


@pytest.mark.slow
def test_a_predecessor_gives_a_recipe_that_golly_runs(golly, tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        assert catalog.recipe(load(CODE)).cost is None
        recipe = catalog.recipe(load(CODE), predecessors=[load(PREDECESSOR)], search="1h", workers=1)
        assert catalog.find(load(CODE)).cost == recipe.cost <= 8
    check_in_golly(recipe, load(CODE), tmp_path)


def test_the_predecessors_from_a_census_become_the_object(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        catalog.census(soups=20, seed="back", workers=1)
        soups = predecessors.sample_soups(database_of(catalog), "xs7_2596", LIFE)
        (occurrence,) = catalog.find(load("loaf")).occurrences
    assert [{(x, y): 1 for x, y, _ in soup.tolist()} for soup in soups] == [
        cells_of(quadrat.soup(f"back{sample}")) for sample in occurrence.samples
    ]
    found = list(predecessors.from_run(soups[0], "xs7_2596", LIFE))
    loaves = list(map(naive_census.normalised, naive_census.square_images(cells_of(load("loaf")))))
    assert len(found) > 5
    for parts in found[:6]:
        cells, islands = {(x, y): 1 for part in parts for x, y, _ in part.tolist()}, []
        for _ in range(60):
            islands += map(naive_census.normalised, naive_census._islands(cells := naive_census.life(cells, 1)))
        assert any(island in loaves for island in islands)


def cheapest_step(found, code):
    """The step with the fewest gliders that makes an object from any of some predecessors."""
    wanted, spare = WantedObjects([code], LIFE), np.array([99.0])
    candidates = [each for parts in found for each in backwards.from_parts(parts, filter_for(LIFE), wanted, spare, 0)]
    steps = filter(None, (replayed(each, LIFE) for each in candidates if not each.debris))
    return min(steps, key=lambda step: len(step.gliders))


def check_step_in_golly(step, folder):
    with empty_catalog(folder / "empty.db") as catalog:
        store_steps(database_of(catalog), LIFE, [step])
        check_in_golly(catalog.recipe(load(step.output)), load(step.output), folder)


def test_the_solver_lists_the_smallest_predecessors_first():
    """A block's smallest are the four triangles of three cells within it, by trying every three cells near it."""
    listed = itertools.islice(predecessors.from_solver("xs4_33", LIFE), 30)
    found = [frozenset((x, y) for part in parts for x, y, _ in part.tolist()) for parts in listed]
    block = dict.fromkeys(itertools.product((0, 1), repeat=2), 1)
    threes = map(frozenset, itertools.combinations(itertools.product(range(-1, 3), repeat=2), 3))
    assert set(found[:4]) == {cells for cells in threes if naive_census.life(dict.fromkeys(cells, 1), 1) == block}
    assert all(naive_census.life(dict.fromkeys(cells, 1), 1) == block for cells in found)
    assert sorted(found, key=len) == found and len(set(found)) == len(found) > 4


@pytest.mark.slow
def test_the_solvers_predecessors_give_a_recipe_that_golly_runs(golly, tmp_path):
    check_step_in_golly(cheapest_step(predecessors.from_solver("xs9_178ko", LIFE), "xs9_178ko"), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "most"),
    [
        # Six parts are too many, but for the symmetry that makes them three.
        ("2o6b2o6b2o6b2o6b2o6b2o$2o6b2o6b2o6b2o6b2o6b2o!", 18),
        # These are too near to be made at once, so one is made further back.
        ("bo2bo$o$o3bo$4o4$5bo2bo$4bo$4bo3bo$4b4o!", 6),
    ],
)
def test_parts_are_made_as_images_of_each_other_or_early(golly, tmp_path, text, most):
    cells = arrays.of_pattern(load(text))
    cells = arrays.shifted(cells, *(-cells[:, :2].max(axis=0) // 2))
    code = quadrat.identify(load(text)).apgcode
    step = cheapest_step([list(arrays.clusters(cells))], code)
    assert len(step.gliders) <= most
    check_step_in_golly(step, tmp_path)


def test_what_is_no_predecessor_is_refused(catalog):
    with pytest.raises(QuadratError, match=f"doesn't become {CODE}"):
        catalog.recipe(load(CODE), predecessors=[load("diehard")], search="1h")
    assert "--search" in refusal("synth", "find", CODE, "--predecessor", PREDECESSOR, "--catalog", catalog.path)
