"""What an import stores depends neither on when its commits fall, nor on where it was stopped."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from catalogs import empty_catalog, records

import quadrat
from quadrat import load
from quadrat.api.catalog import database_of
from quadrat.catalog import fragment_index
from quadrat.importing.job import ImportJob
from quadrat.jobs import runner
from quadrat.store import fragments

pytestmark = pytest.mark.slow


class Stopped(Exception):
    pass


@pytest.fixture
def folder(tmp_path):
    """Each file's entries depend on those before it."""
    texts = {
        "a.rle": "#N Square\nx = 2, y = 2\n2o$2o!",
        "b.rle": "x = 2, y = 2, rule = QuadLife\n2A$2B!",
        "c.sjk": ">8 0///6 -2>xs6_696\n",
        "d.rle": "#N Three\nx = 3, y = 1\n3o!",
        # One object under several apgcodes, as Catagolue lists it where it knows no symmetry.
        "e.csv": "apgcode,occurrences\nxs5_253,5\nxs4_252,1\nxs5_652,20\nxp2_7,1\nxs5_256,100\n",
    }
    (tmp_path / "in").mkdir()
    for name, text in texts.items():
        (tmp_path / "in" / name).write_text(text)
    return tmp_path / "in"


def stored(path, folder):
    with empty_catalog(path) as catalog:
        report = catalog.import_files(folder, workers=1)
        return report, records(catalog), catalog.query(sort="id")


def test_one_commit_or_many(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(runner, "_COMMIT_SECONDS", 1e9)
    at_once = stored(tmp_path / "a.db", folder)
    monkeypatch.setattr(runner, "_COMMIT_SECONDS", 0)
    monkeypatch.setattr(ImportJob, "largest_shard", 1)
    assert stored(tmp_path / "b.db", folder) == at_once
    assert [entry.name for entry in at_once[2][:4]] == ["Square", "Square", None, "Three"]


@pytest.mark.parametrize("after", [5, 6, 8])
def test_stopped_or_not(tmp_path, folder, monkeypatch, after):
    monkeypatch.setattr(runner, "_COMMIT_SECONDS", 0)
    monkeypatch.setattr(ImportJob, "largest_shard", 1)
    whole, taken = stored(tmp_path / "a.db", folder), itertools.count(1)

    def stop(_):
        if next(taken) == after:
            raise Stopped

    with empty_catalog(tmp_path / "b.db") as catalog, pytest.raises(Stopped):
        catalog.import_files(folder, workers=1, progress=stop)
    assert stored(tmp_path / "b.db", folder) == whole
    assert [each.count for entry in whole[2] if entry.apgcode == "xs5_253" for each in entry.occurrences] == [125]


def test_the_workers_index_what_the_catalog_would_have(tmp_path, folder, monkeypatch):
    # One gun at two ages has one key, and the sketch must be of the one that is stored.
    for name, generation in (("f.rle", 100), ("g.rle", 0)):
        quadrat.save(load("gosper-gun").advanced(generation), folder / name)

    def index(name):
        with empty_catalog(tmp_path / name) as catalog:
            catalog.import_files(folder, workers=1)
            return database_of(catalog).read(lambda connection: list(fragments.to_lines(connection)))

    def counted_update(database):
        left.append(len(database.read(fragments.waiting)))
        update(database)

    left, update = [], fragment_index.update
    monkeypatch.setattr(fragment_index, "update", counted_update)
    by_workers = index("a.db")
    monkeypatch.setattr(fragment_index, "put_known", lambda *_: None)
    assert index("b.db") == by_workers
    # Only the product of the step is left for the end.
    assert left == [1, len(by_workers)]


def test_threads_read_files_and_rules_as_one_thread_does(tmp_path):
    quadrat.export_rule("B36/S245", tmp_path / "Mine.rule")
    rules = ["Mine", "B3/S238History", "QuadLife", "R2,C0,S6-9,B7-8", "345/2/4"]
    texts = [f"x = 0, y = 0, rule = {rule}\n{run}o$o{run}bo!" for run in range(1, 9) for rule in rules]

    def read(text):
        return quadrat.dumps(load(text, rules=tmp_path))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, texts)) == list(map(read, texts))
