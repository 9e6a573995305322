import math
import random

import naive
import numpy as np
import pytest
from catalogs import empty_catalog
from families import FAMILIES, rule
from oracles import cells_of, decode_rle, normalised

from quadrat import load
from quadrat.api.catalog import database_of
from quadrat.jobs.workers import Workers
from quadrat.synthesis.salvos import seeds
from quadrat.synthesis.salvos.converters import Converters, converter_of
from quadrat.synthesis.salvos.salvo_filter import (
    Candidate,
    SalvoKind,
    WantedObjects,
    candidates_of,
    filter_for,
    replayed,
    unpacked,
)
from quadrat.synthesis.search import recipe_job, similarity
from quadrat.synthesis.search.candidates import CandidateGraph
from quadrat.synthesis.search.storing import Sitting
from quadrat.synthesis.steps import gliders, replay

LIFE = gliders.observer_for(rule("B3/S23"))
TLIFE = "B3/S2-i34q"
DRAWN = {
    "xs4_33": "2o$2o!",
    "xs4_252": "bo$obo$bo!",
    "xs5_253": "2o$obo$bo!",
    "xs6_356": "2o$obo$b2o!",
    "xs7_25ac": "bo$obo$bobo$2b2o!",
    "xs8_35ac": "2o$obo$bobo$2b2o!",
    "xs7_178c": "2o$obo$2bo$2b2o!",
    "xs8_6996": "b2o$o2bo$o2bo$b2o!",
}


def images(code):
    cells = decode_rle(DRAWN[code])
    for a, b in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        yield normalised({(a * x, b * y): 1 for x, y in cells})
        yield normalised({(a * y, b * x): 1 for x, y in cells})


def free(observer, code, salvo, generation):
    return {(x, y): 1 for x, y, _ in replay.freely(replay.cycle_of(code, observer), salvo, generation).tolist()}


def ash(name, candidate):
    """What a naive run leaves, from well before the salvo filter's own start."""
    observer = gliders.observer_for(rule(name))
    (start,), _ = filter_for(observer).film(candidate.input, np.array([candidate.gliders]), 0)
    cells = free(observer, candidate.input, candidate.gliders, int(start) - 12)
    for _ in range(30):
        earlier, cells = cells, naive.run(FAMILIES[name], cells, 12)
        if cells == earlier:
            break
    return cells


@pytest.mark.parametrize("name", ["B3/S23", TLIFE])
@pytest.mark.parametrize("code", ["", "xs5_253"])
def test_the_board_runs_salvos_as_a_naive_simulator_does(name, code):
    observer, draw = gliders.observer_for(rule(name)), random.Random(1)
    salvo_filter = filter_for(observer)
    salvos = [[(d, draw.randint(-3, 3), draw.randint(0, 20)) for d in draw.sample(range(4), 3)] for _ in range(6)]
    starts, films = salvo_filter.film(code, np.array(salvos), 15)
    left, top = salvo_filter.target(code).corner(64)
    for salvo, start, film in zip(salvos, starts.tolist(), films, strict=True):
        expected = naive.run(FAMILIES[name], free(observer, code, salvo, start - 10), 40)
        assert {(x + left, y + top): 1 for y, x in np.argwhere(unpacked(film[-1]))} == expected


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("B3/S23", SalvoKind(parts=(2, 1))),
        ("B3/S23", SalvoKind(parts=(1, 1), order=2)),
        ("B3/S23", SalvoKind("xs5_253", (3,), keep=2, variety=5000)),
        (TLIFE, SalvoKind(parts=(1, 1, 1))),
    ],
)
def test_clean_candidates_leave_just_their_objects(name, kind):
    observer = gliders.observer_for(rule(name))
    wanted = WantedObjects(["xs4_33", "xs4_252", "xs6_356", "xs7_25ac", "xs7_178c"], observer)
    candidates = filter_for(observer).drawn(kind, wanted, 1, 0, 30_000)
    assert len(candidates) >= 2
    for candidate in candidates:
        assert len(candidate.gliders) == kind.gliders
        assert normalised(ash(name, candidate)) in list(images(candidate.output))
        assert replayed(candidate, observer).output == candidate.output


def test_debris_is_counted_and_cleared():
    salvo_filter, wanted = filter_for(LIFE), WantedObjects(["xs8_6996"], LIFE)
    candidate = next(
        each
        for each in candidates_of("", wanted, salvo_filter.hits(SalvoKind(parts=(2, 1)), wanted, 7, 0, 20_000))
        if each.debris
    )
    assert len(ash("B3/S23", candidate)) == 8 + candidate.debris
    assert replayed(candidate, LIFE) is None
    clean = salvo_filter.extended(candidate, candidate.gliders, wanted, candidate.debris, 0, 3000)[-1]
    assert clean.gliders[:3] == candidate.gliders
    assert normalised(ash("B3/S23", clean)) in list(images("xs8_6996"))


def test_a_candidate_in_which_nothing_happens_has_no_extensions():
    candidate = Candidate("", "xs4_33", ((0, 0, 8), (2, 40, 8)), 5)
    assert filter_for(LIFE).extended(candidate, candidate.gliders, WantedObjects(["xs4_33"], LIFE), 5, 0, 100) == []


def test_gliders_that_crowd_each_other_or_never_meet_leave_nothing():
    salvos = np.array([[(0, 0, 8), (3, -2, 6)], [(0, 0, 8), (0, 1, 9)], [(0, 0, 8), (2, 40, 8)]])
    assert filter_for(LIFE).judged("", salvos, WantedObjects(["xs6_696"], LIFE), 100).tolist() == [
        [0, 0],
        [-1, 0],
        [-1, 0],
    ]


@pytest.mark.parametrize(("code", "groups"), [("xs4_33", [5, 3, 1]), ("xs5_253", [1, 0, 0]), ("xs7_178c", [0, 0, 0])])
def test_an_input_has_the_subgroups_of_its_own_symmetry(code, groups):
    assert [len(filter_for(LIFE).target(code).images(order)) for order in (2, 4, 8)] == groups


def test_what_turns_a_boat_into_a_ship_turns_a_long_boat_into_a_long_ship():
    salvo_filter, wanted = filter_for(LIFE), WantedObjects(["xs6_356", "xs8_35ac"], LIFE)
    hits = salvo_filter.hits(SalvoKind("xs5_253", (3,), keep=5, variety=20_000), wanted, np.array([1, 0]), 0, 100_000)
    candidates = candidates_of("xs5_253", wanted, hits)
    converters = Converters(filter(None, (converter_of(candidate, salvo_filter) for candidate in candidates[:10])))
    (candidate,) = salvo_filter.best_of(
        "xs7_25ac", converters.placed("xs7_25ac", 3, 0, salvo_filter), wanted, np.array([0, 1]), 96
    )
    assert normalised(ash("B3/S23", candidate)) in list(images("xs8_35ac"))


def test_only_candidates_on_a_cheaper_way_are_cleaned_or_replayed():
    def candidate(source, output, cost, debris=0):
        return Candidate(source, output, ((0, 0, 0),) * cost, debris)

    graph, asked = CandidateGraph({"a": 2, "c": 9}), []
    false, true, dear = candidate("a", "b", 1), candidate("", "b", 4), candidate("", "c", 9)
    dirty, aside = candidate("b", "c", 2, debris=4), candidate("a", "d", 1, debris=4)
    for each in (false, true, dear, dirty, aside):
        graph.add(each)
    assert graph.settle(lambda each: asked.append(each) or (None if each == false else each)) == [true]
    assert (asked, graph.costs) == ([false, true], {"": 0, "a": 2, "b": 4, "c": 9})
    assert graph.to_clean(["c"]) == [dirty]
    assert graph.to_clean(["c"]) == []


def test_distances_are_the_cells_that_differ():
    assert similarity.distances(["xs5_253"], ["xs4_252", "xs6_356", "xs5_253", "xs4_33"], LIFE).tolist() == [
        [1, 1, 0, 3]
    ]


@pytest.mark.parametrize(("name", "code"), [("B3/S23", "xs8_35ac"), (TLIFE, "xs4_252")])
def test_a_search_from_an_empty_catalog_stores_a_recipe(tmp_path, name, code):
    observer = gliders.observer_for(rule(name))
    with empty_catalog(tmp_path / "empty.db") as catalog:
        recipe_job.work_towards(database_of(catalog), observer, code, Sitting(math.inf, Workers(1)), draws=1 << 15)
        cells = {}
        for stage in catalog.recipe(load(code, rule=name)).steps:
            cells = naive.run(FAMILIES[name], cells_of(stage.pattern), stage.generations)
        # A later search starts from the stored steps, and takes converters from them.
        job = recipe_job.RecipeJob(database_of(catalog), observer, [code], list(DRAWN)[:1], tasks=0)
        assert job.report() == {code: catalog.recipe(load(code, rule=name)).cost}
    assert normalised(cells) in list(images(code))


@pytest.mark.slow
def test_a_queen_bee_is_put_down_between_its_blocks():
    shuttle = "xp30_w33z8kqrqk8zzzw33"
    seed, *_, last = seeds.seeds_of(shuttle, LIFE)
    assert (seed.base[:4], len(seed.piece), last.base, last.output) == ("xs8_", 12, "xs4_33", seed.base)
    salvo_filter, wanted = filter_for(LIFE), WantedObjects([shuttle, seed.base], LIFE)
    blocks = seeds.from_seed(last, SalvoKind(parts=(2,), generations=36), salvo_filter, wanted, 1, 0, 200)
    assert normalised(ash("B3/S23", blocks[0])) == decode_rle("2o18b2o$2o18b2o!")
    candidate = seeds.from_seed(seed, SalvoKind(parts=(2, 1), generations=36), salvo_filter, wanted, 1, 1, 200_000)[0]
    cells = ash("B3/S23", candidate)
    assert naive.run(FAMILIES["B3/S23"], cells, 30) == cells != naive.run(FAMILIES["B3/S23"], cells, 15)
