import itertools
import json
import math
import re
from collections import Counter

import naive
import naive_census
import pytest
from catalogs import empty_catalog, records
from families import FAMILIES, rule
from oracles import answer, bgolly, cells_of, command, decode_rle, normalised, refusal, sql
from recipe_checks import check_naively

import quadrat
from quadrat import QuadratError, load
from quadrat.analysis import cells as arrays
from quadrat.synthesis.salvos import collision_index
from quadrat.synthesis.search import collisions
from quadrat.synthesis.steps import gliders, step_files
from tools import collide, step_folder

LIFE = gliders.observer_for(rule("Life"))


@pytest.fixture
def empty(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as opened:
        yield opened


def quad(text):
    return load(text, rule="QuadLife")


def as_dict(cells):
    return {(x, y): state for x, y, state in cells.tolist()}


def test_shinjukus_lines():
    line = "xs19_0j9cz0haak8z121>9 -1/-3 3//@0L-4 11>xs20_259ak8z069pz032"
    step = step_files.from_line(line, LIFE, "")
    assert step_files.from_line(step_files.to_line(step), LIFE, "") == step
    drawn = decode_rle("7b2o$7bo$9bo$8b2o$7bo$7bo$8b2o$10bo$2bo5b2obo$3b2o2bo2bo$2b2o2bobo$7bo$bo$b2o$obo!")
    assert list(step_files.from_sheet(arrays.of_pattern(quadrat.Pattern.from_cells(drawn)), LIFE, "")) == [step]
    assert normalised(as_dict(gliders.cells_of([(0, 0, 8), (3, -2, 6)]))) == decode_rle("bo$2bo$3o2$3b3o$5bo$4bo!")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (">8 0///6 -2>xs4_33", "makes xs6_696, not xs4_33"),
        (">8 0///6>xs6_696", "not a Shinjuku line"),
        (">8 0 8 30///>xs4_33", "nothing in it ever touches"),
        (">8 0 9 1///>xs4_33", "can't come from far away"),
        ("xs4_33>-60 0//-20 0/>xs4_33", "can't come from far away"),
        ("xs2_3>8 0///>xs4_33", "not periodic"),
    ],
)
def test_what_is_no_step(line, message):
    with pytest.raises(QuadratError, match=message):
        step_files.from_line(line, LIFE, "")


@pytest.mark.slow
def test_the_lines_of_min_paths(shared, empty, tmp_path):
    lines = (shared / "public/glider-synth/min_paths.txt").read_text().split()
    sample = [line for line in lines if line.startswith("0;xs8")] + lines[::200]
    (tmp_path / "min_paths.txt").write_text("\n".join(sample))
    report = empty.import_steps(tmp_path / "min_paths.txt", workers=1)
    assert (report.added + report.known, report.skipped) == (len(sample), ())
    listed = {line.split()[1]: int(line.split()[2]) for line in (shared / "public/glider-synth/still_list.txt").open()}
    made = {entry.apgcode: entry.cost for entry in empty.query(population=8, structure="strict", cost="1..")}
    assert len(made) > 4 and all(listed[code] == cost for code, cost in made.items() if code in listed)


@pytest.mark.slow
def test_components_carry_steps_to_other_still_lifes(shared, empty, tmp_path):
    """The steps that make still lifes of up to 10 cells are given, and should reach some of 11."""
    lines = (shared / "public/glider-synth/min_paths.txt").read_text().split()
    small = [line for line in lines if re.match(r"(0|xs([4-9]|10)_\w+);xs([4-9]|10)_", line)]
    (tmp_path / "small.txt").write_text("\n".join(small))
    listed = [line.split()[1] for line in (shared / "public/glider-synth/still_list.txt").open() if "xs11_" in line]
    (tmp_path / "eleven.txt").write_text("\n".join(listed))
    empty.import_files([tmp_path / "small.txt", tmp_path / "eleven.txt"], workers=1)
    assert empty.count(population=11, cost="1..") == 0
    result = empty.apply_components(max_population=11, workers=1)
    reached = empty.query(population=11, cost="1..")
    assert len(reached) >= 3 and result.added >= len(reached) and empty.apply_components(max_population=11).added == 0
    for entry in reached[:4]:
        check_naively(empty.recipe(empty.load(entry)).steps, cells_of(empty.load(entry)), "B3/S23")


@pytest.mark.slow
def test_a_search_on_demand_finds_and_keeps_a_recipe(empty, monkeypatch):
    # The index would answer at once, and an object that is beyond it takes far longer to find.
    monkeypatch.setattr(collision_index, "collisions_through", lambda *_: ())
    wanted = quad("2A$A.B$.2B!")
    empty.search_steps()
    assert empty.recipe(wanted).cost is None
    check_naively(empty.recipe(wanted, search="1h", workers=1).steps, cells_of(wanted))
    assert empty.recipe(wanted).cost


@pytest.mark.slow
def test_the_cheapest_in_any_colours(catalog):
    for name, colours in (("pond", 2), ("boat", 3), ("block", 4)):
        recipe = catalog.recipe(load(name), colours=colours)
        assert recipe.cost == catalog.recipe_page(load(name), colours=colours).rows[0].cost
        last = recipe.steps[-1]
        assert len(set(naive.run(FAMILIES["QuadLife"], cells_of(last.pattern), last.generations).values())) == colours
    with pytest.raises(QuadratError, match="no colouring of it in 3 colours lasts"):
        catalog.recipe(load("blinker"), colours=3)


@pytest.mark.slow
def test_the_two_glider_collisions(empty):
    pairs = collisions.pairs(LIFE)
    assert Counter(second[0] for _, second in pairs) == {1: 38, 2: 33}
    assert sum(not naive_census.life(as_dict(gliders.cells_of(pair)), 200) for pair in pairs) == 28
    report = empty.search_steps()
    assert (report.collisions, report.multicolour) == (71, 10)
    two_coloured = {code for code in report.products if collide.multicolour_cost(collide.cheapest(empty, code))}
    assert two_coloured == {row["apgcode"] for row in collide.niemiec() if row["least"] == "2"}
    assert empty.recipe(quad("2A$2B!")).cost == 2
    unknown = empty.recipe(quad("AB$BA!"))
    assert unknown.cost is None and [(each.cost, each.differing) for each in unknown.nearest] == [(2, 2), (2, 2)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "count", "dearest"), [("block", 7, 16), ("tub", 7, 16), ("boat", 31, 10)])
def test_every_colouring_of_the_smallest(catalog, name, count, dearest):
    table = [(row.rle, row.colours, row.cost) for row in catalog.recipe_table(load(name))]
    assert len(table) == count and max(cost for _, _, cost in table) <= dearest
    assert sum(cost > 4 for _, _, cost in table) <= {"block": 0, "tub": 1, "boat": 3}[name]
    for number, (rle, _, cost) in enumerate(table):
        # In other colours, and turned.
        cells = {(7 - y, x): (state + number) % 4 + 1 for (x, y), state in decode_rle(rle).items()}
        asked = quadrat.Pattern.from_cells([(x, y, state) for (x, y), state in cells.items()], "QuadLife")
        stages = catalog.recipe(asked).steps
        check_naively(stages, cells)
        assert sum(stage.gliders for stage in stages) == cost == catalog.find(asked).cost


@pytest.mark.slow
def test_a_coloured_recipe_and_its_sheet_run_in_golly(golly, tmp_path):
    wanted = ".A$B.B$.A!"
    found = answer("synth", "find", wanted, "--steps", tmp_path, "-o", tmp_path / "sheet.rle", "--alternatives", 2)
    assert command("rule", "export", "QuadLife", "-o", tmp_path).returncode == 0
    last, longest = found["steps"][-1], max(step["generations"] for step in found["steps"])
    reached = bgolly(tmp_path / f"step-{len(found['steps']):02}.rle", last["generations"], "RuleLoader", tmp_path)[0]
    assert reached == decode_rle(wanted) and found["cost"] == sum(step["gliders"] for step in found["steps"])
    panels = naive_census._islands(bgolly(tmp_path / "sheet.rle", longest, "RuleLoader", tmp_path)[0])
    assert [normalised(panel) for panel in panels].count(reached) >= 2


@pytest.mark.slow
def test_gliders_marked_as_any_colour_are_so(catalog):
    marked = 0
    for row in catalog.recipe_table(load("boat"), colours=2, known=True):
        stage = catalog.recipe(row.pattern).steps[-1]
        islands = naive_census._islands(cells_of(stage.pattern))
        for island in (each for each in islands if tuple(map(min, zip(*each, strict=True))) in stage.any_colour):
            for colour in range(1, 5):
                recoloured = cells_of(stage.pattern) | dict.fromkeys(island, colour)
                assert naive.run(FAMILIES["QuadLife"], recoloured, stage.generations) == cells_of(row.pattern)
            marked += 1
    assert marked


@pytest.mark.slow
def test_the_table_has_just_the_colourings_that_simulation_makes(empty, tmp_path):
    shipped = (step_folder.FOLDER / "collisions.sjk").read_text().splitlines()
    lines = [line for line in shipped if line.startswith(">") and line.endswith("xs6_696")][::5]
    (tmp_path / "some.sjk").write_text("# A comment\n" + "\n".join(lines))
    assert empty.import_steps(tmp_path / "some.sjk").added == len(lines) > 2
    namer, expected = naive_census.Namer(FAMILIES["QuadLife"], naive_census.square_images), {}
    for step in (step_files.from_line(line, LIFE, "") for line in lines):
        for colours in itertools.product((1,), *[range(1, 5)] * (len(step.gliders) - 1)):
            cells = gliders.cells_of(step.gliders)
            cells[:, 2] = [colour for colour in colours for _ in range(5)]
            name = namer.name(cells_of(arrays.to_pattern(cells, rule("QuadLife")).advanced(step.generations)))
            expected[name] = min(expected.get(name, math.inf), len(colours))
    table = empty.recipe_table(load("beehive"))
    assert {namer.name(decode_rle(row.rle)): row.cost for row in table if row.cost} == expected and len(table) == 67


@pytest.mark.parametrize(
    ("text", "name"), [("lwss", "B3/S23"), ("AB$AB!", "Immigration"), ("2C$2H!", "OctLife"), ("ACD$A$.A!", "QuadLife")]
)
def test_other_kinds_of_object_and_rule(catalog, text, name):
    recipe = catalog.recipe(wanted := load(text, rule=name))
    check_naively(recipe.steps, cells_of(wanted), name)
    assert load(recipe.sheet).population == wanted.population + sum(step.pattern.population for step in recipe.steps)


@pytest.mark.slow
def test_other_peoples_files(empty, shared, tmp_path):
    sheets = [
        shared / f"public/lifewiki-syntheses/{name}_synth.rle" for name in ("mold", "fox", "tumbler", "caterer", "hwss")
    ]
    # This one ends with a glider that only clears away a beehive.
    sheets.append(shared / "public/lifewiki-syntheses/blocker_synth.rle")
    beehives = (shared / "public/glider-collisions/beehive-3G.txt").read_text().split()
    (tmp_path / "beehives.txt").write_text("\n".join(beehives[::100]))
    paths = [*sheets, shared / "public/shinjuku", tmp_path / "beehives.txt"]
    assert empty.import_steps(paths).added > 70
    assert empty.import_steps(paths[-2:], workers=1).added == 0
    for code in ("xp4_37bkic", "xp2_g45h1sz03", "xp14_j9d0d9j", "xp3_4hh186z07", "xq4_27deee6", "xp8_g3jgz1ut"):
        stages = empty.recipe(wanted := load(code)).steps
        check_naively(stages, cells_of(wanted), "B3/S23")
        assert empty.query(apgcode=code)[0].cost == sum(stage.gliders for stage in stages)
    empty.export(tmp_path / "all.jsonl")
    with empty_catalog(tmp_path / "second.db") as second:
        second.import_files(tmp_path / "all.jsonl")
        assert second.merge(empty.path).added == 0 and second.check() == []
        second.export(tmp_path / "again.jsonl")
        assert (tmp_path / "again.jsonl").read_text() == (tmp_path / "all.jsonl").read_text()
        sql(second.path, "UPDATE steps SET generations = generations + 1 WHERE id = 1")
        assert "does not replay" in second.check()[0]


def _searched(path, name, counts, workers, **asked):
    asked = {"gliders": 3, "window": 3, "seed": "s", "max_population": 6} | asked
    with empty_catalog(path) as catalog:
        for tries in counts:
            catalog.search_steps(rule=name, collisions=tries, workers=workers, **asked)
        return [step for record in records(catalog) for step in record.steps]


@pytest.mark.slow
def test_a_search_is_the_same_however_it_is_cut_up(tmp_path):
    whole = _searched(tmp_path / "a.db", "B36/S23", [30_000], 1)
    assert whole == _searched(tmp_path / "b.db", "B36/S23", [777, 777, 30_000], 2) and len(whole) > 10
    highlife = naive.generations_rule({3, 6}, {2, 3})
    for step in whole[::4]:
        end = naive.run(highlife, as_dict(gliders.cells_of(step.gliders)), step.generations)
        assert quadrat.identify(quadrat.Pattern.from_cells(end, "HighLife")).apgcode == step.output


@pytest.mark.slow
def test_symmetric_collisions_and_gliders_aimed_at_an_object(tmp_path):
    for step in (symmetric := _searched(tmp_path / "a.db", "Life", [3000], 1, gliders=4, symmetric=True)):
        assert (
            quadrat.identify(arrays.to_pattern(gliders.cells_of(step.gliders), rule("Life")), max_generation=1).symmetry
            != "C1"
        )
    aimed = _searched(tmp_path / "b.db", "Life", [None], 1, gliders=1, input=load("pond"), max_population=8)
    assert symmetric and ("xs8_6996", "xs6_356") in {(step.input, step.output) for step in aimed}


@pytest.mark.slow
def test_the_commands():
    assert answer("synth", "find", "acorn").items() >= {"cost": None, "steps": []}.items()
    assert answer("synth", "find", "glider")["cost"] == 1
    assert (
        len(table := answer("synth", "table", "beehive", "--colours", 2)) == 13
        and min(row["cost"] for row in table if row["cost"]) == 3
    )
    cheap = answer(
        "catalog", "query", "--rule", "QuadLife", "--colours", 2, "--cost", "..2", "--sort", "cost,population"
    )
    assert (cheap[0]["shape"], cheap[0]["cost"]) == ("xs4_33", 2)
    assert command("synth", "table", "xs8_33yzw33", "--colours", 4, "--known").stdout.startswith("0 of ")
    assert "don't last" in refusal("synth", "find", "ABC!")
    assert "has the glider" in refusal("synth", "search", "--rule", "B34/S34")
    assert "random ones" in refusal("synth", "search", "--gliders", 5)
    assert json.loads(command("synth", "search", "--json").stdout)["collisions"] == 71
