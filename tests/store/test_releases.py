"""What earlier releases stored, besides the catalogs of test_database.py. The expected values are their own."""

import gzip
import json
import os
import pickle

import pytest
from catalogs import empty_catalog, exported, records
from oracles import DATA, sql

import quadrat
from quadrat.store.database import Database

KEPT = DATA / "catalogs"


@pytest.fixture
def half_way(tmp_path):
    (path := tmp_path / "half.db").write_bytes(gzip.decompress((KEPT / "0004-half-way.db.gz").read_bytes()))
    return path


@pytest.mark.slow
def test_a_census_and_two_searches_go_on_from_half_way(half_way):
    expected = json.loads((KEPT / "0004-half-way-finished.json").read_text())
    with empty_catalog(half_way) as catalog:
        census = catalog.census(200, seed="half", workers=1)
        assert (census.counted_before, census.census) == (100, expected["census"])
        seen = []
        search = catalog.continue_search(all=True, workers=1, watch=seen.append)
        assert seen[0].found == 2 and 0 < seen[0].current < search.current
        assert [search.current, search.unique, search.found, search.unknown] == list(expected["search"].values())
        seen.clear()
        catalog.search_steps(gliders=3, window=3, seed="s", max_population=6, collisions=4000, watch=seen.append)
        assert (seen[0].collisions, seen[-1].collisions) == (2000, 4000)
        assert sorted(step.key for record in records(catalog) for step in record.steps) == expected["steps"]
        assert catalog.check() == [] and catalog.query(works_in="B38/S23", contains=quadrat.load("block"))


def test_the_export_is_the_same_before_and_after_the_upgrade(half_way, tmp_path):
    released = gzip.decompress((KEPT / "0004-half-way.jsonl.gz").read_bytes()).decode()
    with empty_catalog(half_way) as upgraded, empty_catalog(tmp_path / "new.db") as new:
        new.import_files(KEPT / "0004-half-way.jsonl.gz", workers=1)
        assert exported(upgraded) == exported(new) == released.replace('"version": 1}', '"version": 2}', 1)


@pytest.mark.slow
def test_an_older_catalog_that_is_read_only_opens_as_a_copy(half_way, monkeypatch):
    before = half_way.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with pytest.warns(quadrat.QuadratWarning, match="a copy"), quadrat.open_catalog(half_way) as catalog:
        assert catalog.query(apgcode="xs4_33", works_in="Life")
    assert half_way.read_bytes() == before


@pytest.fixture
def outdated(tmp_path):
    """Release d72ecfd wrote this, from 0004-etpca.jsonl, a boat with its marks, and two addresses with tokens."""
    (path := tmp_path / "outdated.db").write_bytes(gzip.decompress((KEPT / "0007-outdated.db.gz").read_bytes()))
    return path


@pytest.mark.slow
@pytest.mark.parametrize("way", ["opened", "merged", "imported"])
def test_outdated_entries_are_brought_up_to_date_whichever_way_they_come(outdated, tmp_path, way):
    with empty_catalog(outdated if way == "opened" else tmp_path / "new.db") as catalog:
        if way == "merged":
            catalog.merge(outdated)
        elif way == "imported":
            catalog.import_files(KEPT / "0007-outdated.jsonl.gz", workers=1)
        pair = catalog.find(quadrat.load("AB$HE!", rule="ETPCA-0157"))
        assert (pair.structure, pair.max_particles, pair.names) == ("constellation", 5, ("Pair",))
        boat = catalog.find(quadrat.load("x = 3, y = 3, rule = LifeHistory\n2C$A.A$.A!").rotated())
        assert (boat.rule, boat.name, boat.year) == ("B3/S23", "Marked boat", 1989)
        assert (boat.discoverer, boat.credit) == ("Dean Hickerson", "DRH/89")
        (marked,) = catalog.query(rule="LifeHistory")
        assert "C" in marked.rle and marked.name == "Marked boat"
        assert catalog.check() == [] and "SECRET" not in exported(catalog)


def test_no_undo_brings_an_outdated_entry_back(outdated):
    with empty_catalog(outdated) as catalog:
        (naming,) = [each for each in catalog.imports() if each.source == "pair.rle"]
        catalog.undo(naming)
        pair = catalog.find(quadrat.load("AB$HE!", rule="ETPCA-0157"))
        assert (pair.structure, pair.name, pair.added) == ("constellation", None, None)


def test_the_upgrade_leaves_no_secret_no_lock_and_no_false_hit(outdated):
    (outdated.parent / "outdated.db-locks").mkdir()
    (outdated.parent / "outdated.db-locks/0123").touch()
    sql(outdated, "INSERT OR IGNORE INTO islands SELECT digest, id FROM islands, objects")
    assert b"SECRET" in outdated.read_bytes()
    with empty_catalog(outdated) as catalog:
        (block,) = catalog.query(contains=quadrat.load("block"))
        assert [origin.source.partition("/p.")[2] for origin in block.origins] == ["rle"]
    assert b"SECRET" not in outdated.read_bytes() and list(outdated.parent.iterdir()) == [outdated]


@pytest.mark.slow
def test_an_upgrade_that_was_stopped_goes_on(outdated):
    Database(outdated).close()
    before = outdated.read_bytes()
    with quadrat.open_catalog(outdated, read_only=True) as catalog:
        assert catalog.query(rule="Life", name="Marked boat") and outdated.read_bytes() == before


@pytest.mark.slow
def test_pickles_open_and_run():
    kept = pickle.loads(gzip.decompress((KEPT / "0004.pickle.gz").read_bytes()))
    assert len(kept["patterns"]) == 8
    for text, pattern in kept["patterns"].items():
        assert pattern == quadrat.load(text) and pattern.advanced(31) == quadrat.load(text).advanced(31)
        assert quadrat.identify(pattern, max_generation=100) == quadrat.identify(quadrat.load(text), max_generation=100)
    assert kept["patterns"]["gosper-gun"].name == quadrat.load("gosper-gun").name
    assert kept["rule"] == quadrat.load_rule("tlife") and kept["entry"].occurrences[0].seed == "half"
    assert kept["identity"].speed == "c/4 diagonal" and "Glider" in repr(kept["identity"])


@pytest.mark.slow
def test_an_export_of_format_0004_gains_the_most_particles(tmp_path):
    with empty_catalog(tmp_path / "new.db") as catalog:
        catalog.import_files(KEPT / "0004-etpca.jsonl", workers=1)
        assert [entry.period for entry in catalog.query(max_particles=15)] == [8]
        assert catalog.check() == []
