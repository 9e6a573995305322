"""The file itself: its schema, its formats, and what must not harm it."""

import gzip
import random
import resource
import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from catalogs import block_pairs, empty_catalog
from oracles import DATA, answer, command, refusal, sql, started

import quadrat
from quadrat.api.catalog import database_of
from quadrat.store import schema
from quadrat.store.database import alembic_config


def only_own_faults(path):
    """Checking the starter's entries again and again would only take time."""
    sql(
        path,
        "PRAGMA foreign_keys = ON",
        "DELETE FROM objects WHERE id IN (SELECT object_id FROM origins WHERE source LIKE 'starter%')",
    )
    return answer("catalog", "check", "--catalog", path)["faults"]


def test_the_migrations_make_the_models(catalog):
    def check(connection):
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert ScriptDirectory.from_config(alembic_config(connection)).get_heads() == [schema.REVISION]

    database_of(catalog).read(check)
    assert sql(catalog.path, "PRAGMA journal_mode") == [("wal",)]


@pytest.mark.slow
@pytest.mark.parametrize("kept", sorted((DATA / "catalogs").glob("????.db.gz")), ids=lambda path: path.name)
def test_every_earlier_format_opens_whole(kept, tmp_path, catalog):
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress(kept.read_bytes()))
    assert catalog.merge(path).known > 0 and path.read_bytes() == gzip.decompress(kept.read_bytes())
    with quadrat.open_catalog(path) as old:
        for each in (old, catalog):
            entry = each.find(quadrat.load("xs10_0cp3z32").rotated())
            assert "Kept" in entry.names and entry.year == 2026
            assert [o.count for o in entry.occurrences if o.source == "Catagolue"] == [2**40]
            for name in ("etpca-gun", "acorn", "x = 2, y = 2, rule = QuadLife\nCD$DC!"):
                assert "Kept" in each.find(quadrat.load(name).rotated(180)).names
        assert old.named("gosper gun").growth.proved
    assert only_own_faults(path) == []


@pytest.mark.slow
def test_a_kept_run_search_census_and_step_go_on(tmp_path):
    (tmp_path / "default.db").write_bytes(gzip.decompress((DATA / "catalogs/0004.db.gz").read_bytes()))
    assert answer("resume", "kept", "--to", 5206)["population"] == 633
    assert answer("search", "continue", "--all").items() >= {"unique": 85, "found": 2}.items()
    assert answer("census", "--soups", 1, "--seed", "k_test").items() >= {"counted_before": 1}.items()
    assert answer("synth", "find", "beehive")["steps"][0]["source"] == "kept"


@pytest.mark.slow
def test_what_format_0008_added_is_kept(tmp_path):
    (path := tmp_path / "old.db").write_bytes(gzip.decompress((DATA / "catalogs/0008.db.gz").read_bytes()))
    with empty_catalog(path) as old:
        gun = old.find(quadrat.load("etpca-gun"))
        assert (gun.discoverer, gun.credit, gun.growth.degree, gun.added[:4]) == ("Dean Hickerson", "DRH", 1, "2026")
        assert old.count(discoverer="D. Hickerson") == 5 and old.count(contains=quadrat.load("block")) == 2
        assert list(old.load(old.named("Wide")).cells()) == [(0, 0, 1), (1 << 70, 3, 1)]
        assert old.runs.resume("kept", to=5206).population == 633
        assert old.census(1, seed="k_test", workers=1).counted_before == 1


@pytest.mark.slow
def test_four_writers_at_once(tmp_path):
    files = [block_pairs(tmp_path / f"{n}.rle", range(15 * n, 15 * n + 30)) for n in range(4)]
    writers = [started("catalog", "import", file, "--workers", 1) for file in files]
    assert [("error" in writer.communicate()[1], writer.returncode) for writer in writers] == [(False, 0)] * 4
    with quadrat.open_catalog() as catalog:
        assert all(catalog.find(pattern) for file in files for pattern in quadrat.load_all(file))
    assert only_own_faults(tmp_path / "default.db") == []


@pytest.mark.slow
def test_a_full_disk(tmp_path):
    answer("catalog", "import", block_pairs(tmp_path / "few.rle", range(10)))
    big = tmp_path / "big.rle"
    big.write_text(f"#C {random.Random(0).randbytes(300_000).hex()}\nx = 2, y = 2\n2o$2o!")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "full" in refusal("catalog", "import", big, preexec_fn=no_room)
    with quadrat.open_catalog() as catalog:
        assert (catalog.count(source="few.rle"), catalog.count(source="big.rle")) == (10, 0)
    assert only_own_faults(tmp_path / "default.db") == []


def _newer(path):
    sql(path, "UPDATE alembic_version SET version_num = '0999'")


def _foreign(path):
    path.unlink()
    sql(path, "PRAGMA journal_mode = WAL", "CREATE TABLE objects (id)")


def _scribbled(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + b"\xff" * 8192 + data[len(data) // 2 + 8192 :])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "newer Quadrat"),
        (_foreign, "another program's"),
        (_scribbled, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_text("Dear diary, " * 100), "not an SQLite database"),
    ],
)
def test_a_database_that_is_not_ours_to_write_is_left_alone(tmp_path, catalog, spoil, message):
    path = tmp_path / "alone" / "a %d?#.db"
    path.parent.mkdir()
    quadrat.open_catalog(path).close()
    spoil(path)
    before = path.read_bytes()
    assert message in refusal("identify", "xs10_0cp3z32", "--add", "--catalog", path)
    with pytest.raises(quadrat.QuadratError, match=message):
        catalog.merge(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.slow
def test_check_finds_what_is_wrong(tmp_path):
    path = tmp_path / "default.db"
    answer("catalog", "import", block_pairs(tmp_path / "few.rle", range(5, 8)))
    assert only_own_faults(path) == []
    first = sql(path, "SELECT min(id) FROM objects")[0][0]
    changes = ["period = 7", "key = zeroblob(16)", "rle = 'x = 1, y = 1' || char(10) || '?!'"]
    sql(path, *(f"UPDATE objects SET {change} WHERE id = {first + n}" for n, change in enumerate(changes)))
    done = command("catalog", "check")
    assert done.returncode == 1 and len(done.stdout.splitlines()) == 3
    assert "its period is stored as 7, but is 1" in done.stdout and "its key" in done.stdout


@pytest.mark.slow
def test_only_storing_writes(tmp_path):
    path = tmp_path / "default.db"
    command("run", "glider", "-g", "4")
    assert not path.exists()
    quadrat.open_catalog().close()
    before = shutil.copy(path, tmp_path / "before")
    for words in (["identify", "xs10_0cp3z32"], ["catalog", "query"], ["catalog", "show", "block"]):
        answer(*words)
    assert path.read_bytes() == before.read_bytes()
