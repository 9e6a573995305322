"""Each command's JSON is the result of one library call. The commands that use no catalog are tested beside theirs."""

import dataclasses
import shutil

import pytest
from catalogs import block_pairs, small_catalog
from oracles import answer

import quadrat
from quadrat import load

SHEET = ".2A$A2.B$.2B!"
# The words of a command, and the call that does the same.
PAIRS = {
    "identify lwss": lambda c: quadrat.identify(load("lwss"), catalog=c),
    "identify xs8_33yzw33 --add": lambda c: quadrat.identify(load("xs8_33yzw33"), catalog=c, add=True),
    "census --soups 20 --seed s": lambda c: c.census(20, seed="s"),
    "search oscillator --rows 3 --cols 3 --all": lambda c: c.search("oscillator", rows=3, cols=3, all=True),
    "search continue": lambda c: c.continue_search(),
    "colour count boat": lambda c: quadrat.count_colourings(load("boat")),
    "colour list block --colours 2": lambda c: quadrat.list_colourings(load("block"), colours=2),
    "colour periods glider": lambda c: quadrat.colour_periods(load("glider")),
    "colour blend ABC! -g 3 --rgb": lambda c: quadrat.blend(load("ABC!", rule="QuadLife"), generations=3, rgb=True),
    f"synth find {SHEET} --alternatives 1": lambda c: c.recipe(load(SHEET, rule="QuadLife"), alternatives=1),
    "synth table tub": lambda c: c.recipe_table(load("tub")),
    "synth search --gliders 1 --input pond": lambda c: c.search_steps(gliders=1, input=load("pond")),
    "synth components --max-population 9": lambda c: c.apply_components(max_population=9),
    "synth import a.sjk": lambda c: c.import_steps("a.sjk"),
    "catalog query --kind spaceship": lambda c: c.query(kind="spaceship"),
    "catalog show pond": lambda c: c.named("pond"),
    "catalog edit 1 --year 1969": lambda c: c.edit(1, year=1969),
    "catalog delete 2 3": lambda c: {"deleted": c.delete(2, 3)},
    "catalog import a.rle none.rle": lambda c: c.import_files(["a.rle", "none.rle"]),
    "catalog merge prepared.db": lambda c: c.merge("prepared.db"),
    "catalog imports": lambda c: c.imports(),
    "catalog undo 1": lambda c: {"deleted": c.undo(1)},
    "catalog export a.jsonl --period 2": lambda c: {"exported": c.export("a.jsonl", period=2)},
    "catalog stats": lambda c: c.stats(),
    "runs list": lambda c: c.runs.list(),
    "runs show r": lambda c: c.runs.get("r"),
    "runs prune r": lambda c: {"nodes_freed": c.runs.prune("r"), "checkpoints": 2},
    "runs delete r": lambda c: {"nodes_freed": c.runs.delete("r")},
    "resume r --to 9": lambda c: c.runs.resume("r", to=9),
}
# These differ from one call to the next.
_VARYING = {"search_seconds", "step_seconds", "path"}


def assert_same(printed, result):
    if isinstance(printed, list):
        for one, other in zip(printed, result, strict=True):
            assert_same(one, other)
    elif isinstance(printed, dict) and type(result) is dict:
        assert printed.keys() == set(map(str, result))
        for key, value in result.items():
            assert_same(printed[str(key)], value)
    elif isinstance(printed, dict):
        for key in printed.keys() - _VARYING:
            value = getattr(result, key)
            # An import's JSON gives the number skipped, and lists them as its reasons.
            assert_same(printed[key], len(value) if key == "skipped" and "reasons" in printed else value)
        if dataclasses.is_dataclass(result):
            assert getattr(quadrat, type(result).__name__) is type(result) and result.__dataclass_params__.frozen
    else:
        assert printed in (result, str(result))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    (folder / "a.sjk").write_text(">8 0///6 -2>xs6_696\n")
    block_pairs(folder / "a.rle", range(3))
    with small_catalog(folder / "prepared.db") as catalog:
        catalog.import_files(block_pairs(folder / "b.rle", range(2, 5)), workers=1)
        catalog.search("still-life", rows=3, cols=3)
        catalog.runs.start("r", load("glider"), 4)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("words", PAIRS)
def test_the_json_is_the_result(words, prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))
    printed = answer(*words.split(), "--catalog", shutil.copy("prepared.db", "command.db"))
    with quadrat.open_catalog(shutil.copy("prepared.db", "library.db")) as catalog:
        result = PAIRS[words](catalog)
    assert printed
    assert_same(printed, result)


@pytest.mark.slow
def test_the_json_of_check(tmp_path):
    with small_catalog() as catalog:
        catalog.delete(*catalog.query(sort="id", offset=5))
        assert_same(answer("catalog", "check"), catalog.check())
