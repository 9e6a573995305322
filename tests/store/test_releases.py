"""What release cff8369 stored, besides the catalogs of test_database.py. The expected values are its own."""

import gzip
import json
import os
import pickle

import pytest
from catalogs import empty_catalog, exported, records
from oracles import DATA, sql

import quadrat
from quadrat.analysis.analyse import analyse
from quadrat.api.catalog import database_of
from quadrat.catalog import entries
from quadrat.store import writer

KEPT = DATA / "catalogs"


@pytest.fixture
def half_way(tmp_path):
    (path := tmp_path / "half.db").write_bytes(gzip.decompress((KEPT / "0004-half-way.db.gz").read_bytes()))
    return path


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
        assert exported(upgraded) == exported(new) == released


def test_an_older_catalog_that_is_read_only_opens_as_a_copy(half_way, monkeypatch):
    before = half_way.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with pytest.warns(quadrat.QuadratWarning, match="a copy"), quadrat.open_catalog(half_way) as catalog:
        assert catalog.query(apgcode="xs4_33", works_in="Life")
    assert half_way.read_bytes() == before


def test_an_entry_that_was_stored_with_its_marks_is_still_found(catalog):
    boat = quadrat.load("x = 3, y = 3, rule = LifeHistory\n2C$A.A$.A!")
    assert catalog.find(boat).rule == "B3/S23"
    # Release cff8369 took LifeHistory as any other rule of seven states.
    ((number, _),) = database_of(catalog).write(writer.put, [entries.record_of(analyse(boat, with_marks=True))])
    assert catalog.find(boat.rotated()).id == quadrat.identify(boat, catalog=catalog).id == number


def test_pickles_open_and_run():
    kept = pickle.loads(gzip.decompress((KEPT / "0004.pickle.gz").read_bytes()))
    assert len(kept["patterns"]) == 8
    for text, pattern in kept["patterns"].items():
        assert pattern == quadrat.load(text) and pattern.advanced(31) == quadrat.load(text).advanced(31)
        assert quadrat.identify(pattern, max_generation=100) == quadrat.identify(quadrat.load(text), max_generation=100)
    assert kept["patterns"]["gosper-gun"].name == quadrat.load("gosper-gun").name
    assert kept["rule"] == quadrat.load_rule("tlife") and kept["entry"].occurrences[0].seed == "half"
    assert kept["identity"].speed == "c/4 diagonal" and "Glider" in repr(kept["identity"])


def test_etpca_entries_that_were_separated_by_squares_stay_as_they_are(tmp_path):
    with empty_catalog(tmp_path / "new.db") as catalog:
        catalog.import_files(KEPT / "0004-etpca.jsonl", workers=1)
        assert [entry.period for entry in catalog.query(max_particles=15)] == [8]
        pair = catalog.find(quadrat.load("AB$HE!", rule="ETPCA-0157"))
        assert (pair.structure, quadrat.identify(quadrat.load(pair.rle)).structure) == ("strict", "constellation")
        assert catalog.check() == []
        sql(catalog.path, f"UPDATE objects SET structure = 'pseudo', max_particles = 9 WHERE id = {pair.id}")
        assert len(catalog.check()) == 3
