"""Working backwards from soups and other predecessors."""

import naive_census
import pytest
from catalogs import empty_catalog
from families import rule
from oracles import cells_of, refusal
from recipe_checks import check_in_golly

import quadrat
from quadrat import QuadratError, load
from quadrat.api.catalog import database_of
from quadrat.synthesis.search import backwards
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
        soups = backwards.sample_soups(database_of(catalog), "xs7_2596", LIFE)
        (occurrence,) = catalog.find(load("loaf")).occurrences
    assert [{(x, y): 1 for x, y, _ in soup.tolist()} for soup in soups] == [
        cells_of(quadrat.soup(f"back{sample}")) for sample in occurrence.samples
    ]
    found = list(backwards.predecessors(soups[0], "xs7_2596", LIFE))
    loaves = list(map(naive_census.normalised, naive_census.square_images(cells_of(load("loaf")))))
    assert len(found) > 5
    for parts in found[:6]:
        cells, islands = {(x, y): 1 for part in parts for x, y, _ in part.tolist()}, []
        for _ in range(60):
            islands += map(naive_census.normalised, naive_census._islands(cells := naive_census.life(cells, 1)))
        assert any(island in loaves for island in islands)


def test_what_is_no_predecessor_is_refused(catalog):
    with pytest.raises(QuadratError, match=f"doesn't become {CODE}"):
        catalog.recipe(load(CODE), predecessors=[load("diehard")], search="1h")
    assert "--search" in refusal("synth", "find", CODE, "--predecessor", PREDECESSOR, "--catalog", catalog.path)
