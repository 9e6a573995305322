"""What the answers claim: of costs, of searches, and of the rules that they work in."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from catalogs import empty_catalog
from families import FAMILIES, rule
from oracles import command

import quadrat
from quadrat import QuadratError, QuadratWarning, load
from quadrat.synthesis.recipes import routes
from quadrat.synthesis.steps import gliders, step_files
from tools import step_folder

TWO_SHIPS = "bo2bo$o$o3bo$4o43$bo2bo$o$o3bo$4o!"
OTHER_RULES = ["B0123478/S01234678", "B3/S23:T20,20", "LifeHistory", "PCA_4", "R2,C2,S2-3,B3,NM", "B3/S23|B36/S23"]


def test_a_search_says_that_its_target_is_too_wide(catalog):
    assert "50 cells across" in catalog.recipe(load(TWO_SHIPS)).unsearchable
    assert catalog.recipe(load("pond")).unsearchable is None
    said = command("synth", "find", TWO_SHIPS, "--search", "1h", "--catalog", catalog.path).stdout
    assert "the limit is 44" in said and "goes on searching" not in said


def test_only_the_cost_of_two_gliders_is_proved(catalog):
    assert [catalog.recipe(load(name)).cost_proved for name in ("glider", "block", "tub")] == [True, True, False]
    assert {(row.cost, row.cost_proved) for row in catalog.recipe_table(load("block"))} == {
        (2, True),
        (3, False),
        (4, False),
    }


def test_answers_say_when_colourings_went_untried(catalog, monkeypatch):
    monkeypatch.setattr(routes, "MAX_TRIED", 4)
    with pytest.warns(QuadratWarning, match="too many colourings"):
        assert not any(row.exhaustive for row in catalog.recipe_table(load("tub")))
    assert not catalog.recipe(load("tub"), colours=2).exhaustive


@pytest.mark.slow
def test_two_gliders_are_searched_for_only_what_is_wanted(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        assert catalog.search_steps(want=[load("pond")]).products == ("xs8_6996",)
        assert [(entry.apgcode, entry.cost) for entry in catalog.query()] == [("xs8_6996", 2)]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*FAMILIES, *OTHER_RULES])
def test_a_rule_without_colours_or_the_glider_is_refused_by_name(catalog, name):
    chosen = rule(name)
    block = quadrat.Pattern.from_cells([(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)], chosen)
    calls = [quadrat.count_colourings, quadrat.colour_periods, quadrat.blend]
    if name.startswith(("MAP", "W", "ETPCA", "/", "345", "12/", "23/")) or name in OTHER_RULES:
        calls += [quadrat.list_colourings, catalog.recipe, catalog.recipe_table]
        calls += [lambda _: catalog.search_steps(rule=chosen), lambda _: catalog.apply_components(rule=chosen)]
        for call in calls:
            with pytest.raises(QuadratError) as refusal:
                call(block)
            assert str(refusal.value).endswith(f"not {chosen}")
    else:
        assert quadrat.blend(block, generations=0).cells[0].value == 0


@pytest.mark.slow
def test_threads_replay_steps_as_one_thread_does():
    def replayed(line):
        return step_files.from_line(line, gliders.observer_for(rule("Life")), "")

    lines, interval = step_folder.lines()[::40], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(replayed, lines)) == list(map(replayed, lines))
    finally:
        sys.setswitchinterval(interval)
