"""Opening a catalog."""

import gzip
import sqlite3

import pytest
from oracles import DATA, answer, sql

import quadrat
from quadrat.api.catalog import database_of
from quadrat.catalog import fragment_index


@pytest.mark.slow
@pytest.mark.parametrize("kept", [None, "0004.db.gz"])
def test_a_catalog_that_is_opened_read_only_answers_and_stays_as_it_is(tmp_path, kept):
    path = tmp_path / "a.db"
    if kept:
        path.write_bytes(gzip.decompress((DATA / "catalogs" / kept).read_bytes()))
    else:
        quadrat.open_catalog(path, read_only=True).close()
    before = path.read_bytes()
    with quadrat.open_catalog(path, read_only=True) as catalog:
        assert (catalog.path, catalog.file == path) == (path, kept is None)
        assert "Gosper glider gun" in [each.name for each in catalog.query(contains=quadrat.load("block"), kind="gun")]
        with pytest.raises(quadrat.CatalogError, match="read-only"):
            catalog.add(quadrat.load("block"))
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_an_empty_file_becomes_a_catalog_even_for_a_look_up(tmp_path):
    (path := tmp_path / "empty.db").touch()
    assert answer("run", "pi", "-g", 0, "--catalog", path)["population"] == 7


def test_entries_are_indexed_as_they_come_and_the_starter_comes_with_its_index(catalog):
    catalog.census(3, rule="B38/S23", seed="s", workers=1)
    catalog.add(quadrat.load("pulsar") | quadrat.load("block").shifted(30, 0))
    assert sql(catalog.path, "SELECT count(*) FROM sketches WHERE windows IS NULL") == [(0,)]
    stored = [sql(catalog.path, f"SELECT * FROM {table}") for table in ("islands", "sketches")]
    sql(catalog.path, "DELETE FROM islands", "UPDATE sketches SET windows = NULL")
    fragment_index.update(database_of(catalog))
    again = [sql(catalog.path, f"SELECT * FROM {table}") for table in ("islands", "sketches")]
    assert again == stored, "run python -m tools.starter_index"


@pytest.mark.slow
def test_opening_reads_no_row_for_each_object(tmp_path, monkeypatch):
    """SQLite's own count of its instructions stands for the time. The starter has thousands of objects."""
    with quadrat.open_catalog(tmp_path / "new.db") as catalog:
        database_of(catalog).update_statistics()
        objects = catalog.count()
    instructions, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: instructions.append(1), 1)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)
    quadrat.open_catalog(tmp_path / "new.db").close()
    assert 0 < len(instructions) < objects


@pytest.mark.slow
@pytest.mark.parametrize("command", [("run", "pi", "-g", 1), ("run", "run:kept", "-g", 1), ("identify", "xs4_33")])
def test_looking_a_name_up_leaves_an_older_catalog_as_it_is(tmp_path, command):
    before = gzip.decompress((DATA / "catalogs/0007.db.gz").read_bytes())
    (path := tmp_path / "old.db").write_bytes(before)
    assert answer(*command, "--catalog", path)["population"] and path.read_bytes() == before
