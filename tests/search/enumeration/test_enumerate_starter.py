"""The enumerated objects of the starter catalog."""

from dataclasses import replace

import pytest
from catalogs import empty_catalog, records
from oracles import answer, command, rows, sql

import quadrat
from quadrat import load
from quadrat.api.catalog import database_of
from quadrat.catalog.lookup import Starter, Stored
from quadrat.store import enumerated

pytestmark = pytest.mark.slow


def test_it_has_the_published_numbers_as_an_enumeration_would_store_them(tmp_path):
    with quadrat.open_catalog() as new, empty_catalog(tmp_path / "empty.db") as own:
        sizes = {(each.kind, each.population): each.count for each in new.complete_classes()}
        for row in rows("object_counts.csv")[:14]:
            assert sizes["still-life", int(row["cells"])] == int(row["strict_still_lifes"])
            assert sizes["oscillator", int(row["cells"])] == int(row["strict_period_2"])
        result = new.enumerate("still-life", cells="..16")
        assert (result.count, result.new, result.complete, new.get(1).name) == (5721, 0, True, "Block")
        own.enumerate("still-life", cells=12, workers=1)
        own.enumerate("oscillator", cells=12, workers=1)
        shipped = f"SELECT object_id FROM origins JOIN sketches USING (object_id) WHERE source = '{enumerated.SOURCE}'"
        # Only the new catalog has recipes.
        sql(new.path, "UPDATE objects SET cost = NULL WHERE population = 12")
        sql(own.path, "UPDATE objects SET added = NULL")
        stored = {
            row[1:] for row in sql(new.path, f"SELECT * FROM objects WHERE population = 12 AND id IN ({shipped})")
        }
        assert len(stored) > 90 and stored <= {row[1:] for row in sql(own.path, "SELECT * FROM objects")}

        # With no file, the answers are the same.
        stored, last = Stored(database_of(new)), new.count()
        for number in (last - 5000, last):
            record = stored.numbered(number)
            expected = replace(record, entry=replace(record.entry, id=0))
            assert Starter().numbered(number) == expected
            assert Starter().coded(record.entry.apgcode) == [expected]
            assert Starter().matching(record.rule.digest, key=record.key) == [expected]
        assert Starter().numbered(last + 1) is Starter().numbered(0) is None


def test_identify_says_how_many_there_are():
    assert command("identify", "xs12_raar").stdout.endswith("\nIt is one of the 121 strict still lifes of 12 cells.\n")
    assert [quadrat.identify(load(name)).one_of for name in ("blinker", "toad", "glider", "pulsar")] == [
        1,
        3,
        None,
        None,
    ]
    assert quadrat.identify(load("block", rule="HighLife")).one_of is None
    with quadrat.open_catalog() as catalog:
        assert answer("identify", "block")["one_of"] == 2
        catalog.delete(catalog.find(load("tub")))
        assert quadrat.identify(load("block"), catalog=catalog).one_of is None


def test_an_older_catalog_gains_them_and_keeps_what_its_user_did(tmp_path):
    deleted, imported = (Starter().numbered(number) for number in (4000, 4001))
    (tmp_path / "rare.rle").write_text(imported.entry.rle)
    with empty_catalog(tmp_path / "old.db") as old:
        old.delete(old.add(load(deleted.entry.rle)))
        report = old.import_files(tmp_path / "rare.rle", workers=1)
        (before,) = records(old)
    with quadrat.open_catalog(tmp_path / "old.db") as new:
        assert new.find(load(deleted.entry.rle)) is None
        assert new.undo(report.id) == 0
        after = new.get(before.entry.id)
        assert (after.apgcode, [each.source for each in after.origins]) == (imported.entry.apgcode, [enumerated.SOURCE])
        whole = {each.population for each in new.complete_classes() if each.kind == "still-life"}
        assert whole == set(range(1, 17)) - {deleted.entry.population}
