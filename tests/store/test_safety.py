"""Forks, interrupts, readers that can't write, and damage."""

import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import threading
import warnings
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from catalogs import block_pair, block_pairs, empty_catalog, exported, is_locked
from interrupts import OPERATIONS, interrupted
from oracles import command, sql

import quadrat
from quadrat import QuadratError, load
from quadrat.api.catalog import database_of
from quadrat.store.connections import uri_of


def _add_ten(catalog, path, first, begun, closed):
    catalog = catalog or quadrat.open_catalog(path)
    for number in range(10):
        if number == 2:
            begun.release()
            closed.wait()
        catalog.add(load(block_pair(first + number)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("shared_catalog", [False, True])
def test_forked_workers_lose_nothing_when_the_parent_closes(tmp_path, shared_catalog):
    context, path, stop = multiprocessing.get_context("fork"), tmp_path / "a.db", threading.Event()
    begun, closed = context.Semaphore(0), context.Event()
    with quadrat.open_catalog(path) as catalog:
        before, half_read = catalog.count(), catalog.iter_query()
        next(half_read)

        def keep_reading():
            while not stop.is_set():
                catalog.query(limit=20)

        (reader := threading.Thread(target=keep_reading)).start()
        arguments = [(catalog if shared_catalog else None, path, first, begun, closed) for first in (100, 200)]
        workers = [context.Process(target=_add_ten, args=each, daemon=True) for each in arguments]
        for worker in workers:
            worker.start()
        stop.set()
        reader.join()
        assert all(begun.acquire(timeout=100) for _ in workers)
    closed.set()
    for worker in workers:
        worker.join(100)
    with quadrat.open_catalog(path) as catalog:
        assert ([worker.exitcode for worker in workers], catalog.count() - before) == ([0, 0], 20)


def _census_of(seed):
    with empty_catalog(seed) as catalog:
        return catalog.census(400, seed=seed.stem).census


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_censuses_share_no_memory(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
    expected = [_census_of(tmp_path / "a" / name) for name in ("x.db", "y.db")]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(_census_of, [tmp_path / "b" / name for name in ("x.db", "y.db")]).get(100) == expected


@pytest.mark.slow
def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import quadrat\nprint(quadrat.open_catalog().census(3000, seed='s', workers=2).soups)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("3000\n", "")


@pytest.mark.slow
@pytest.mark.parametrize("name", OPERATIONS)
def test_an_interrupt_anywhere_in_a_write_leaves_the_catalog_free_and_sound(tmp_path, name):
    """benchmarks/interrupts.py does this a thousand times, with real signals and kills."""
    draw, operation = random.Random(name), OPERATIONS[name]
    with empty_catalog(tmp_path / "other.db") as other:
        other.import_files(block_pairs(tmp_path / "some.rle", range(6)), workers=1)
    with empty_catalog(tmp_path / "whole.db") as whole:
        points, _ = interrupted(lambda: operation(whole, tmp_path), None)
        expected = exported(whole)
    struck = 0
    for number in range(12):
        with empty_catalog(path := tmp_path / f"{number}.db") as catalog:
            # A REPL keeps the traceback, and with it every frame and cursor.
            _, kept = interrupted(lambda: operation(catalog, tmp_path), draw.randrange(points))
            struck += kept is not None
            assert not is_locked(path) and catalog.check() == []
            operation(catalog, tmp_path)
            assert exported(catalog) == expected
    assert struck >= 8


@pytest.mark.slow
def test_a_reader_that_cannot_write_sees_what_the_owner_writes(tmp_path, monkeypatch):
    """Root may write anywhere, so the reader is told that it may not."""
    path = tmp_path / "a.db"
    quadrat.open_catalog(path).close()
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        reader = quadrat.open_catalog(path)
    before = reader.count()
    assert not path.with_name("a.db-wal").exists()
    for number in range(1, 4):
        file = block_pairs(tmp_path / "more.rle", range(300 + 50 * number, 330 + 50 * number))
        assert command("catalog", "import", file, "--catalog", path, "--workers", 1).returncode == 0
        assert reader.count() == len(reader.query()) == before + 30 * number
    with quadrat.open_catalog(path) as owner:
        owner.add(load(block_pair(999)))
        assert reader.count() == before + 91
    with pytest.raises(QuadratError, match="read-only"):
        reader.add(load("block"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_changed_bytes_give_an_answer_or_a_catalog_error(tmp_path, seed):
    with empty_catalog(path := tmp_path / "a.db") as catalog:
        catalog.census(3, seed="s", workers=1)
        catalog.import_files(block_pairs(tmp_path / "some.rle", range(3)), workers=1)
        catalog.runs.start("r", load("glider"), 4)
        catalog.search("oscillator", rows=1, cols=3)
        (tmp_path / "a.sjk").write_text(">8 0///6 -2>xs6_696")
        catalog.import_steps(tmp_path / "a.sjk", workers=1)
    data, draw, refused = path.read_bytes(), random.Random(seed), 0
    places = [place for place, byte in enumerate(data) if byte]
    for number in range(30):
        spoilt = bytearray(data)
        for place in draw.sample(places, 2):
            spoilt[place] = draw.choice([0, 0xC5, ord("Z"), spoilt[place] ^ 1])
        (copy := tmp_path / f"{number}.db").write_bytes(spoilt)
        for use in (
            lambda opened: opened.query(),
            lambda opened: opened.stats(),
            lambda opened: exported(opened),
            lambda opened: opened.runs.load("r"),
            lambda opened: opened.check(),
        ):
            try:
                with empty_catalog(copy) as opened:
                    use(opened)
            except QuadratError:
                refused += 1
    assert refused


def test_check_names_an_unreadable_entry_and_goes_on(tmp_path):
    with empty_catalog(path := tmp_path / "a.db") as catalog:
        catalog.import_files(block_pairs(tmp_path / "some.rle", range(4)), workers=1)
        sql(path, "UPDATE objects SET parts = 'Z' || parts WHERE id = 2", "UPDATE objects SET period = 7 WHERE id = 4")
        with pytest.raises(quadrat.CatalogError, match="the database is damaged"):
            catalog.query()
        first, second = catalog.check()
        assert first.startswith("entry 2: the database is damaged") and second.startswith("entry 4, ")
    data = bytearray(path.read_bytes())
    data[data.index(b"CREATE TABLE objects") + 3] = 0xC5
    path.write_bytes(data)
    assert "the database is damaged" in command("catalog", "check", "--catalog", path).stderr


def test_an_error_that_is_no_damage_is_not_called_so(catalog):
    with pytest.raises(quadrat.CatalogError, match="could not do what was asked: no such function") as refused:
        database_of(catalog).read(lambda connection: connection.exec_driver_sql("SELECT from_the_future()"))
    assert "damaged" not in str(refused.value)


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(quadrat.CatalogError, match=r"needs SQLite 3\.30 or later"):
        quadrat.open_catalog(tmp_path / "a.db")
    assert list(tmp_path.iterdir()) == []


def _mount(monkeypatch, folder, kind):
    mounts = [("/", "ext4"), (str(folder), kind), (f"{folder}-other", "nfs")]
    partitions = [SimpleNamespace(mountpoint=place, fstype=fstype, opts="rw") for place, fstype in mounts]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: partitions)


@pytest.mark.parametrize(("kind", "journal"), [("nfs4", "delete"), ("fuse.sshfs", "delete"), ("xfs", "wal")])
def test_a_catalog_on_a_network_has_no_write_ahead_log(tmp_path, monkeypatch, kind, journal):
    empty_catalog(tmp_path / "moved.db").close()
    _mount(monkeypatch, tmp_path, kind)
    for name in ("moved.db", "new.db"):
        with empty_catalog(tmp_path / name) as catalog:
            assert catalog.census(1, seed="k_test", workers=1).census["xp2_7"] == 7
        assert sql(tmp_path / name, "PRAGMA journal_mode") == [(journal,)]
    # The machine that serves the file sees a local disk.
    _mount(monkeypatch, tmp_path, "ext4")
    empty_catalog(tmp_path / "new.db").close()
    assert sql(tmp_path / "new.db", "PRAGMA journal_mode") == [(journal,)]


def test_on_a_network_a_commit_waits_for_a_reader(tmp_path, monkeypatch):
    _mount(monkeypatch, tmp_path, "nfs")
    with empty_catalog(tmp_path / "a.db") as catalog, closing(sqlite3.connect(catalog.path)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM objects")
        monkeypatch.setattr("quadrat.store.database.time.sleep", lambda _: reader.rollback())
        assert catalog.add(load("block")).id == 1 and not reader.in_transaction


@pytest.mark.slow
def test_a_job_is_held_by_one_at_a_time_and_leaves_no_lock(tmp_path):
    with empty_catalog(tmp_path / "a[1].db") as catalog:
        (tmp_path / ".a[1].db.0123456789abcdef.lock").touch()
        with database_of(catalog).claim("job", "taken"), database_of(catalog).claim("other", "taken"):
            with pytest.raises(QuadratError, match="taken"), database_of(catalog).claim("job", "taken"):
                pass
            assert len(list(tmp_path.glob("*.lock"))) == 2
        catalog.census(1, seed="s", workers=1)
    assert [path.name for path in tmp_path.iterdir()] == ["a[1].db"]


def test_a_windows_network_path_has_no_host_in_its_uri():
    """SQLite's page on URI filenames allows only an empty authority, or localhost."""
    assert uri_of(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert uri_of(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"


@pytest.mark.slow
def test_a_new_catalog_is_announced_once(tmp_path):
    words = "catalog", "stats", "--catalog", tmp_path / "typo.db"
    assert "Created a new catalog" in command(*words).stderr and command(*words).stderr == ""


def test_threads_that_ask_for_a_rule_leave_warnings_alone(catalog):
    before = list(warnings.filters)
    threads = [threading.Thread(target=lambda: [catalog.count(rule="23/3") for _ in range(30)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert warnings.filters == before
