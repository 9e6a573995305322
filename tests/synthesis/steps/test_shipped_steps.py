"""The starter catalog's steps: that they work, and how much they make."""

import csv
import random
import re

import numpy as np
import pytest
from catalogs import empty_catalog, records
from families import rule
from naive_census import life
from oracles import ROOT, bgolly, cells_of, decode_rle, normalised, sql
from recipe_checks import check_in_golly

import quadrat
from quadrat import load
from quadrat.analysis import cells as arrays
from quadrat.api.catalog import database_of
from quadrat.api.check import faults_of
from quadrat.colour.subject import subject_of
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.recipes.costs import routes_to
from quadrat.synthesis.steps import gliders, replay
from tools import collide, costs, recolour, step_folder

LIFE = gliders.observer_for(rule("Life"))


def still_lifes(catalog, cells):
    return catalog.query(rule="Life", kind="still-life", structure="strict", population=cells)


def quadlife(cells, generations):
    """A naive QuadLife, with a number for each colour whose bits are the cells of that colour."""
    margin = generations // 2 + 8
    left, top = (min(place[axis] for place in cells) - margin for axis in (0, 1))
    width = max(x for x, _ in cells) - left + margin
    planes = [sum(1 << (y - top) * width + x - left for (x, y), s in cells.items() if s == c) for c in (1, 2, 3, 4)]

    def at_least(plane):
        """The cells with at least one, two, three and four neighbours in a plane."""
        one = two = three = four = 0
        for shift in (1, width - 1, width, width + 1):
            for near in (plane << shift, plane >> shift):
                one, two, three, four = one | near, two | one & near, three | two & near, four | three & near
        return one, two, three, four

    for _ in range(generations):
        alive = planes[0] | planes[1] | planes[2] | planes[3]
        _, two, three, four = at_least(alive)
        born, counts = three & ~four & ~alive, [at_least(plane) for plane in planes]
        agreed = counts[0][1] | counts[1][1] | counts[2][1] | counts[3][1]
        planes = [
            plane & two & ~four | born & (own[1] | ~agreed & ~own[0]) for plane, own in zip(planes, counts, strict=True)
        ]
    bits = ((c, found.start()) for c, plane in enumerate(planes, 1) for found in re.finditer("1", f"{plane:b}"[::-1]))
    return {(bit % width + left, bit // width + top): colour for colour, bit in bits}


@pytest.mark.slow
def test_every_shipped_step_replays_in_colour(catalog):
    made = [record for record in records(catalog) if record.steps]
    shipped, draw = [step for record in made for step in record.steps], random.Random(0)
    assert len(step_folder.lines()) * 0.95 < len(shipped) <= len(step_folder.lines())
    for step in shipped:
        target = replay.cycle_of(step.input, LIFE)
        nodes = [draw.randint(1, 4) for _ in range(len(target.phases[0]) + len(step.gliders))]
        states = [*nodes[: -len(step.gliders)], *np.repeat(nodes[-len(step.gliders) :], 5).tolist()]
        start = dict(zip(map(tuple, replay.freely(target, step.gliders, 0)[:, :2].tolist()), states, strict=True))
        for parents in step.births:
            three = [nodes[parent] for parent in parents]
            nodes.append(10 - sum(three) if len(set(three)) == 3 else max(three, key=three.count))
        number, dx, dy = step.placing
        end = {
            tuple(np.add(SQUARE[number](*place), (dx, dy))): s for place, s in quadlife(start, step.generations).items()
        }
        shape = arrays.of_apgcode(step.output, rule("Life"))[:, :2].tolist()
        assert end == {(x, y): nodes[node] for (x, y), node in zip(shape, step.outputs, strict=True)}, step
    # Checking that the gliders can come from far away takes longer; `python -m tools.shipping` does it for all.
    assert not any(faults_of(made[::64]))


@pytest.mark.slow
def test_the_tables_of_the_small_still_lifes_are_full(catalog):
    routes = collide.routes_in(catalog, recolour.STILL_LIFES)
    routes.explore()

    def known(codes, colours=None):
        return sum(len(recolour.Goal("QuadLife", codes, colours).met(routes, code)) for code in codes)

    def lasting(codes, colours=None):
        return sum(quadrat.count_colourings(load(code), colours=colours).count for code in codes)

    up_to_7 = [*recolour.UP_TO_6, *recolour.OF_7]
    assert lasting(recolour.STILL_LIFES, 2) == 966
    assert known(recolour.UP_TO_6) == lasting(recolour.UP_TO_6)
    assert known(up_to_7, 2) == lasting(up_to_7, 2)
    assert known(recolour.OF_8, 2) >= 0.9 * lasting(recolour.OF_8, 2)
    assert all(known(recolour.STILL_LIFES, n) >= 0.9 * lasting(recolour.STILL_LIFES, n) for n in (3, 4))


@pytest.mark.slow
def test_most_two_colourings_of_nine_and_ten_cells_have_a_recipe(catalog):
    codes = [entry.apgcode for entry in still_lifes(catalog, "9..10")]
    routes = routes_to(database_of(catalog), subject_of(load("AB$AB!", rule="Immigration")), codes)
    routes.explore()
    lasting = sum(routes.shape(code).counts()[2] for code in codes)
    assert routes.complete and sum(len(routes.costs(code)) - 1 for code in codes) >= 0.8 * lasting


def test_most_small_still_lifes_have_a_recipe(catalog):
    """By OEIS A019473, there are 223 of up to 12 cells, and 859 of 13 and 14."""
    small, larger = ([bool(entry.cost) for entry in still_lifes(catalog, cells)] for cells in ("1..12", "13..14"))
    assert sum(small) == 223 and sum(larger) >= 0.8 * 859


def test_the_commonest_still_lifes_have_a_recipe(catalog, shared):
    with (shared / "public/catagolue/census-b3s23-C1-sample.csv").open() as file:
        counts = {code: int(count) for code, count in csv.reader(file) if code.startswith("xs")}
    priced = {entry.apgcode for entry in catalog.query(rule="Life", cost="1..")}
    assert len(priced.intersection(sorted(counts, key=counts.get)[-100:])) >= 90


@pytest.mark.slow
def test_golly_runs_recipes_for_still_lifes_of_14_cells(catalog, golly, tmp_path):
    made = sorted((entry for entry in still_lifes(catalog, "14") if entry.cost), key=lambda entry: entry.cost)
    for entry in (made[0], made[len(made) // 2], made[-1]):
        check_in_golly(catalog.recipe(wanted := load(entry.apgcode)), wanted, tmp_path)


@pytest.mark.slow
def test_golly_runs_a_recipe_with_a_detour(catalog, golly, tmp_path):
    """The table, the recipe and the entry agree on a colouring that only a search in two colours reaches."""
    with pytest.warns(quadrat.QuadratWarning, match="too many colourings"):
        rows = catalog.recipe_table(load("xs10_358gkc"), colours=2, known=True)
    row = max(rows, key=lambda row: row.cost)
    recipe = catalog.recipe(wanted := load(row.rle))
    assert recipe.cost == row.cost == catalog.add(wanted).cost and not (recipe.exhaustive or row.exhaustive)
    assert max(step.pattern.population - 5 * step.gliders for step in recipe.steps) > 10
    check_in_golly(recipe, wanted, tmp_path)


@pytest.mark.slow
def test_the_costs_beside_niemiecs(catalog):
    codes = [row["apgcode"] for row in collide.niemiec()]
    routes = collide.routes_in(catalog, codes)
    routes.explore(lambda code: costs.multicolour_cost(routes, code) is not None)
    ours, page = [costs.multicolour_cost(routes, code) for code in codes], (ROOT / "docs/results/costs.md").read_text()
    assert [line.split(" | ")[2] for line in page.splitlines()[-len(codes) :]] == [str(cost or "-") for cost in ours]
    assert len(list(filter(None, ours))) >= 69
    for row, cost in zip(collide.niemiec(), ours, strict=True):
        assert row["least"] not in ("2", "3", "4") or cost <= int(row["least"]), row["name"]


@pytest.mark.parametrize("text", [".AB$B2.A$.AB!", "AB$A.B$2.A$2.BA!", ".A$B.C$.D.A$2.BC!"])
def test_whole_coloured_recipes_run_in_golly(catalog, golly, tmp_path, text):
    """Each step holds what Golly left of the one before, and only gliders besides."""
    quadrat.export_rule(rule("QuadLife"), tmp_path)
    stages, before = catalog.recipe(load(text, rule="QuadLife")).steps, {}
    for stage, following in zip(stages, [*stages[1:], None], strict=True):
        assert stage.pattern.population == len(before) + 5 * stage.gliders
        quadrat.save(stage.pattern, tmp_path / "step.rle")
        before = bgolly(tmp_path / "step.rle", stage.generations, "RuleLoader", tmp_path)[0]
        left = cells_of(stage.pattern.advanced(stage.generations))
        assert normalised(left) == before and (not following or left.items() <= cells_of(following.pattern).items())
    assert before == decode_rle(text) and len(stages) > 1


@pytest.mark.slow
def test_an_older_catalog_gains_the_steps_and_their_costs(tmp_path):
    wanted = load(".AB$B2.A$.AB!", rule="QuadLife")
    with empty_catalog(tmp_path / "old.db") as old:
        assert old.add(wanted).cost is None
    with quadrat.open_catalog(tmp_path / "old.db") as new:
        assert new.find(wanted).cost == new.recipe(wanted).cost > 4
        assert new.find(load("block")).cost == 2 and sql(new.path, "SELECT * FROM unpriced") == []


def test_the_search_for_bare_sparks_runs_life():
    from tools import spark_kernel

    draw = random.Random(0)
    cells = {(x, y): 1 for x in range(20, 36) for y in range(8, 24) if draw.random() < 0.4}
    rows, following = np.zeros((2, spark_kernel.ROWS), np.int64)
    for x, y in cells:
        rows[y] |= 1 << x
    spark_kernel.step.py_func(rows, following)
    assert {(x, y): 1 for y, row in enumerate(following) for x in range(63) if row >> x & 1} == life(cells, 1)
