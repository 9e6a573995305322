"""Editing, deleting and undoing."""

import itertools
import random

import pytest
from catalogs import block_pair, empty_catalog, exported, small_catalog
from oracles import answer, refusal, sql

import quadrat
from quadrat import QuadratError, load
from quadrat.api.catalog import database_of
from quadrat.store import edits


@pytest.mark.slow
def test_edits_and_deletions_outlast_a_later_starter_catalog(tmp_path, catalog, monkeypatch):
    glider, loaf = catalog.named("glider"), catalog.named("LOAF")
    edited = catalog.edit(glider, name="Ant", remove_alias="featherweight-spaceship", discoverer="", year=0, note="One")
    edited = catalog.edit(edited, add_alias=["Bug"], note="Two")
    assert (edited.names, edited.discoverer, edited.year) == (("Ant", "Glider", "FWSS", "Bug"), None, None)
    assert [origin.note for origin in edited.origins if origin.source == "edited"] == ["Two"]
    assert catalog.delete(loaf, loaf.id) == 1 and catalog.find(load("loaf")) is None
    before = exported(catalog)
    (tmp_path / "later.jsonl").write_bytes(quadrat.catalog.starter.PATH.read_bytes().replace(b"\n", b" \n", 1))
    monkeypatch.setattr("quadrat.catalog.starter.PATH", tmp_path / "later.jsonl")
    with small_catalog(catalog.path) as upgraded:
        assert exported(upgraded) == before and len(sql(catalog.path, "SELECT * FROM starters")) == 2
    with pytest.raises(QuadratError, match="no name or alias 'Cat'"):
        catalog.edit(glider, remove_alias="Cat")
    with pytest.raises(QuadratError, match="no entry 99999"):
        catalog.delete(glider, 99999)
    assert catalog.get(glider.id) == edited


@pytest.mark.slow
def test_a_later_starter_catalog_replaces_the_counts_of_its_own_census(tmp_path, catalog, monkeypatch):
    catalog.census(1, seed="k_test", workers=1)
    later = quadrat.catalog.starter.PATH.read_bytes().replace(b'"count":1344087', b'"count":1000000')
    (tmp_path / "later.jsonl").write_bytes(later)
    monkeypatch.setattr("quadrat.catalog.starter.PATH", tmp_path / "later.jsonl")
    with quadrat.open_catalog(catalog.path) as upgraded:
        assert [each.count for each in upgraded.named("block").occurrences] == [1, 1000000]


@pytest.mark.slow
def test_costs_follow_the_steps_that_are_left(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.search_steps(gliders=1, input=load("pond"), want=[load("ship")], window=3, workers=1)
        coloured = catalog.add(load("ship", rule="QuadLife"))
        assert catalog.find(load("ship")).cost is coloured.cost is None
        catalog.search_steps()
        assert catalog.find(load("ship")).cost == catalog.get(coloured.id).cost == 3
        catalog.delete(catalog.find(load("pond")))
        assert catalog.find(load("ship")).cost is catalog.get(coloured.id).cost is None
        assert catalog.find(load("block")).cost == 2


def _sources(folder, draw):
    """Files that overlap in every way: the same objects with other names, credits, counts, steps and hauls."""
    files = []
    for number in range(3):
        texts = [
            f"#N Name {draw.randrange(3)}\n#O Author {number}, {1990 + number}\n#C Note {draw.randrange(2)}\n"
            + block_pair(gap)
            for gap in draw.sample(range(6), 3)
        ]
        files.append(folder / f"{number}.rle")
        files[-1].write_text("".join(texts) + "x = 2, y = 2, rule = QuadLife\nAB$AB!\n" * (number == 1))
    for number in range(2):
        files.append(folder / f"b3s23-C1-{number}.csv")
        files[-1].write_text("".join(f'"{code}","{draw.randrange(1, 9)}"\n' for code in ("xs4_33", "xs6_696", "xp2_7")))
    files.append(folder / "steps.sjk")
    files[-1].write_text(">8 0///6 -2>xs6_696\n")
    with empty_catalog(folder / "other.db") as other:
        other.census(4, seed="s", workers=1)
    return [*files, folder / "other.db"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_undoing_an_import_is_as_if_it_had_never_been(tmp_path, seed):
    draw = random.Random(seed)
    actions = [lambda catalog, file=file: catalog.import_files(file, workers=1).id for file in _sources(tmp_path, draw)]
    actions.append(lambda catalog: catalog.add(load(block_pair(2)).described(name="Mine")) and None)
    draw.shuffle(actions)
    # A census that the merge then extends.
    actions.insert(0, lambda catalog: catalog.census(2, seed="s", workers=1) and None)
    with empty_catalog(tmp_path / "all.db") as catalog:
        numbers = [action(catalog) for action in actions]
        assert [each.id for each in catalog.imports()] == list(filter(None, numbers))
        for turn in itertools.count():
            if not (left := list(filter(None, numbers))):
                break
            catalog.undo(number := draw.choice(left))
            del actions[numbers.index(number)], numbers[numbers.index(number)]
            with empty_catalog(tmp_path / f"without-{turn}.db") as expected:
                for action in actions:
                    action(expected)
                assert exported(catalog) == exported(expected)
        assert catalog.imports() == [] and catalog.rules() == ["B3/S23"] and turn == 7


@pytest.mark.slow
def test_a_census_that_went_on_from_an_import_keeps_its_whole_haul(tmp_path):
    with empty_catalog(tmp_path / "a.db") as first, empty_catalog(tmp_path / "b.db") as second:
        first.census(20, seed="s", workers=1)
        number = second.merge(first.path).id
        for catalog in (first, second):
            catalog.census(21, seed="s", workers=1)
        second.undo(number)
        assert exported(second) == exported(first)


def test_no_undo_brings_back_a_haul_that_was_forgotten(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.census(1, seed="k_test", workers=1)
        (tmp_path / "a.rle").write_text("x = 3, y = 1\n3o!")
        number = catalog.import_files(tmp_path / "a.rle", workers=1).id
        (haul,) = catalog.find(load("blinker")).occurrences
        database_of(catalog).write(edits.forget_haul, quadrat.load_rule("Life").digest, haul)
        assert catalog.query(occurrences="1..") == []
        catalog.undo(number)
        assert [entry.occurrences for entry in catalog.query()] == [(), (), ()]


def test_an_edit_outlasts_the_undoing_of_its_import(tmp_path, catalog):
    (tmp_path / "a.rle").write_text(f"#N Theirs\n#O Someone\n{block_pair(7)}")
    number = catalog.import_files(tmp_path / "a.rle").id
    entry = catalog.edit(catalog.named("theirs"), add_alias="Mine")
    assert catalog.undo(number) == 0
    assert (catalog.get(entry.id).names, catalog.get(entry.id).discoverer) == (("Mine",), None)


@pytest.mark.slow
def test_the_commands(tmp_path):
    (tmp_path / "a.rle").write_text(f"#N Theirs\n{block_pair(7)}#N Brick\nx = 2, y = 2\n2o$2o!")
    before = answer("catalog", "show", "block")
    assert answer("catalog", "import", tmp_path / "a.rle").items() >= {"added": 1, "known": 1}.items()
    (listed,) = answer("catalog", "imports")
    assert listed.items() >= {"source": "a.rle", "added": 1}.items()
    assert answer("run", "THEIRS", "-g", 1)["population"] == 8 and "did you mean Theirs" in refusal(
        "run", "theis", "-g", 1
    )
    assert answer("catalog", "undo", listed["id"]) == {"deleted": 1} and answer("catalog", "show", "block") == before
    assert "no import" in refusal("catalog", "undo", listed["id"])
    assert answer("catalog", "edit", f"id:{before['id']}", "--name", "Brick", "--year", 1969)["names"][:2] == [
        "Brick",
        "Block",
    ]
    assert answer("catalog", "delete", "brick", "xq4_153") == {"deleted": 2}
    assert answer("identify", "block")["known"] is False
