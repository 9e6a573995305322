"""One pattern that is met twice, and understood better one time than the other."""

import pytest
from catalogs import empty_catalog, exported
from oracles import sql

import quadrat
from quadrat import load

# This is the block-laying switch engine's usual seed.
PUFFER = "x = 8, y = 6\n6bo$4bob2o$4bobo$4bo$2bo$obo!"


def with_provisional(path, kind):
    """A catalog that has the puffer keyed on its cells, as a release that found no engine left it."""
    with empty_catalog(path) as catalog:
        catalog.add(load(PUFFER).described(name="Old name"), max_generation=1)
    sql(path, f"UPDATE objects SET kind = '{kind}'")
    return empty_catalog(path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    quadrat.save(load(PUFFER).rotated().described(name="New name"), folder / "puffer.rle")
    with empty_catalog(folder / "puffer.db") as catalog:
        catalog.import_files(folder / "puffer.rle", time_limit=None, workers=1)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "way"), [("growing", "rle"), ("growing", "db"), ("unknown", "db"), ("growing", "add")]
)
def test_the_puffer_takes_the_place_of_the_provisional_entry(tmp_path, finished, kind, way):
    with with_provisional(tmp_path / "a.db", kind) as catalog:
        before = exported(catalog)
        if way == "add":
            catalog.add(load(finished / "puffer.rle"))
        else:
            catalog.import_files(finished / f"puffer.{way}", time_limit=None, workers=1)
        (entry,) = catalog.query()
        assert (entry.kind, entry.period, entry.names) == ("puffer", 288, ("Old name", "New name"))
        for each in catalog.imports():
            catalog.undo(each)
            assert exported(catalog) == before


@pytest.mark.slow
def test_a_provisional_entry_adds_only_its_words_to_the_puffer(tmp_path, finished):
    with with_provisional(tmp_path / "old.db", "growing") as old, empty_catalog(tmp_path / "a.db") as catalog:
        assert old.check() == []
        catalog.merge(finished / "puffer.db")
        catalog.merge(old.path)
        catalog.add(load(PUFFER).described(name="Hasty"), max_generation=1)
        (entry,) = catalog.query()
        assert (entry.kind, entry.names) == ("puffer", ("New name", "Old name", "Hasty"))
