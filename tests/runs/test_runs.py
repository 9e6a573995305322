import contextlib
import csv
import gzip
import io
import itertools
import random
import resource
import signal
import threading
import time
import types

import naive
import numpy as np
import pytest
import xxhash
from catalogs import is_locked
from families import FAMILIES, pattern, rule
from hypothesis import given
from hypothesis import strategies as st
from oracles import DATA, answer, cells_of, command, refusal, rows, sql, started

import quadrat
from quadrat import QuadratError, QuadratWarning, load
from quadrat.api.catalog import database_of
from quadrat.formats import checkpoint_nodes
from quadrat.hashlife import timed_steps
from quadrat.hashlife.construction import with_side
from quadrat.hashlife.pattern import pattern_layers, tree_of, with_tree
from quadrat.runs import checkpoints
from quadrat.runs.background import Background
from quadrat.runs.check import checkpoint_faults
from quadrat.store import nodes, runs


def soup(side, name="B3678/S34678"):
    return quadrat.Pattern.from_numpy(np.random.default_rng(1).random((side, side)) < 0.5, name)


def node_count(path):
    return sql(path, "SELECT count(*) FROM nodes")[0][0]


def test_stored_digests_are_those_of_the_documented_form():
    block = pattern("QuadLife", {(0, 0): 1, (1, 0): 1, (0, 1): 1, (9, 1): 2})
    leaf = bytes([18, 0b10001, *[0] * 15, 0b100000, *[0] * 15, 3, 1, 2])
    inner = b"\x01" + xxhash.xxh3_128_digest(leaf)
    for side in (8, 16, 32):
        encoded = checkpoint_nodes.Encoded(with_side(pattern_layers(block), side))
        ((digests, contents),) = encoded.nodes(np.zeros((0, 16), np.uint8))
        assert contents.split() == sorted([leaf, inner], key=xxhash.xxh3_128_digest)
        assert digests == b"".join(map(xxhash.xxh3_128_digest, contents.split()))
        assert not list(encoded.nodes(encoded.digests()))
        assert encoded.root == xxhash.xxh3_128_digest(inner)


@pytest.mark.slow
def test_a_run_on_triangles_that_release_d72ecfd_saved_opens(tmp_path):
    """That release had this grid's triangles upside down, and reached 298 cells where bgolly 5.1 reaches 319."""
    (tmp_path / "old.db").write_bytes(gzip.decompress((DATA / "triangles-run.db.gz").read_bytes()))
    with quadrat.open_catalog(tmp_path / "old.db") as catalog:
        first, last = catalog.runs.load("triangles", 0), catalog.runs.load("triangles")
        assert first == load(DATA / "faults" / "triangles-on-a-torus.rle")
        assert (last.generation, last.population, first.advanced(3).population) == (3, 298, 319)
        assert catalog.runs.resume("triangles", to=5) == last.advanced(2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "23/3/256", "QuadLife", "ETPCA-0347", "Colour_Polygon40", "B/S"])
def test_a_saved_run_agrees_with_the_naive_one_at_every_checkpoint(catalog, name):
    cells = naive.soup(3, rule(name).states, 8, 8, left=10**25)
    end = catalog.runs.start("r", pattern(name, cells, -5), 21, every=1e-6, keep_all=True)
    assert (end.generation, cells_of(end)) == (16, naive.run(FAMILIES[name], cells, 21))
    run = catalog.runs.get("r")
    assert (run.generation, run.target, len(run.checkpoints) > 4) == (16, 16, True)
    for checkpoint in run.checkpoints:
        there = catalog.runs.load("r", checkpoint.generation)
        assert cells_of(there) == naive.run(FAMILIES[name], cells, checkpoint.generation + 5)
        assert (there.population, there.bbox) == (checkpoint.population, checkpoint.bbox)


@pytest.mark.parametrize("name", ["B3/S23:K20*,16", "B013/S02"])
def test_grids_and_flashing_backgrounds(catalog, name):
    start = load("r-pentomino", rule=name)
    catalog.runs.start("r", start, 33, every=1e-6)
    assert catalog.runs.resume("r", to=70) == start.advanced(70) and catalog.runs.load("r", 9) == start.advanced(9)


@pytest.mark.slow
def test_a_regular_pattern_still_leaps(catalog):
    gun = load("gosper-gun")
    assert catalog.runs.start("gun", gun, 30 * 10**100).population == 36 + 5 * 10**100
    assert catalog.runs.load("gun", "3e50").population == 36 + 5 * 10**49
    assert catalog.runs.load("gun").name == gun.name


def test_a_step_that_overruns_is_given_up_for_a_shorter_one(monkeypatch, tuned):
    """By this clock, a pattern is free to run to generation 1024, and then takes a second for each."""
    now, tried = [0.0], []

    def costly(start, count, seconds, progress):
        tried.append(count)
        needed = max(start.generation + count - max(start.generation, 1024), 0)
        now[0] += min(needed, seconds)
        return with_tree(start, tree_of(start), start.generation + (count if needed <= seconds else 0))

    tuned(clock=lambda: now[0])
    monkeypatch.setattr(timed_steps, "advanced_within", costly)
    reached = {step.generation: now[0] for step in timed_steps.timed_steps(load("block"), 3000, 60)}
    assert tried[:14] == [1, *(2**n for n in range(11)), 256, 64] and max(reached) == 3000
    assert max(np.diff([seconds for generation, seconds in reached.items() if generation > 1024])) <= 36


@pytest.mark.slow
def test_sigkill_at_twenty_random_moments(tmp_path):
    path, draw, start = tmp_path / "default.db", random.Random(5), soup(400)
    quadrat.save(start, tmp_path / "soup.rle")
    words, in_a_write = ["run", tmp_path / "soup.rle", "-g", 10**6, "--save", "r", "--every", "1ms"], 0
    with quadrat.open_catalog() as catalog:
        for kill in range(20):
            before = [len(run.checkpoints) for run in catalog.runs.list()]
            with started(*words) as process:
                while [len(run.checkpoints) for run in catalog.runs.list()] == before:
                    assert process.poll() is None, process.stderr.read()
                    time.sleep(0.002)
                time.sleep(draw.random() / 20)
                while kill % 2 and not (writing := is_locked(path)):
                    time.sleep(0.0005)
                process.kill()
            in_a_write += kill % 2 and writing
            words, reached = ["resume", "r"], catalog.runs.get("r").generation
            assert catalog.runs.load("r", reached + 7) == start.advanced(reached + 7)
        assert in_a_write == 10 and reached < 10**6
        assert catalog.runs.resume("r", to=reached + 500, every=60) == start.advanced(reached + 500)
        assert checkpoint_faults(database_of(catalog)) == database_of(catalog).faults() == []


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_saves_and_a_running_run_is_one_process_s(tmp_path, stop):
    quadrat.save(start := soup(100, "B34/S34"), tmp_path / "soup.rle")
    with (
        quadrat.open_catalog() as catalog,
        started("run", tmp_path / "soup.rle", "-g", "1e9", "--save", "r", "--memory", "200M") as process,
    ):
        try:
            while not catalog.runs.list():
                time.sleep(0.02)
            for attempt in (catalog.runs.resume, catalog.runs.delete, catalog.runs.prune):
                with pytest.raises(QuadratError, match="already running"):
                    attempt("r")
            assert catalog.runs.start("other", load("glider"), 4).population == 5 and catalog.query(name="block")
        finally:
            process.send_signal(stop)
        assert "quadrat resume r" in process.communicate()[1] and process.returncode == 130
        there = catalog.runs.load("r")
    assert there.generation > 0 and there == start.advanced(there.generation)


@pytest.fixture
def held_writer(monkeypatch):
    """A checkpoint that is written in the background is held up until `release` is set."""
    writer, put_nodes = types.SimpleNamespace(held=threading.Event(), release=threading.Event()), nodes.put_nodes

    def held_up(*arguments):
        if threading.current_thread() is not threading.main_thread():
            writer.thread = threading.current_thread()
            writer.held.set()
            assert writer.release.wait(60)
        put_nodes(*arguments)

    monkeypatch.setattr(nodes, "put_nodes", held_up)
    return writer


@pytest.mark.parametrize("stops", [False, True])
def test_a_run_goes_on_while_a_checkpoint_is_written(catalog, held_writer, stops):
    start, seen = load("acorn"), []

    def watch(share):
        if share > 1.5 / 64 and not seen:
            assert held_writer.held.wait(60)
            seen.append(catalog.runs.get("r").generation)
            held_writer.release.set()
            if stops:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) if stops else contextlib.nullcontext():
        catalog.runs.start("r", start, 64, every=1e-6, progress=watch)
    reached = 1 if stops else 64
    assert seen == [0] and catalog.runs.get("r").generation == reached and not is_locked(catalog.path)
    assert cells_of(catalog.runs.load("r")) == naive.run(naive.LIFE, cells_of(start), reached)


def test_a_second_interrupt_abandons_the_checkpoint_that_is_being_written(catalog, held_writer, monkeypatch):
    class Interrupted(Background):
        def finish(self):
            assert held_writer.held.wait(60)
            raise KeyboardInterrupt

    # The run is interrupted as it waits for the writer, and again as it waits in order to save.
    monkeypatch.setattr(checkpoints, "Background", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        catalog.runs.start("r", load("acorn"), 64, every=1e-6)
    held_writer.release.set()
    held_writer.thread.join()
    assert catalog.runs.get("r").generation == 0 and checkpoint_faults(database_of(catalog)) == []


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_checkpoint_good(tmp_path):
    quadrat.save(start := soup(300, "B34/S34"), tmp_path / "soup.rle")
    answer("run", tmp_path / "soup.rle", "-g", 1, "--save", "r")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    assert "full" in refusal("resume", "r", "--to", "1e6", "--every", "1ms", preexec_fn=no_room)
    there = load("run:r")
    assert there.generation > 1 and there == start.advanced(there.generation)


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE nodes SET content = content || x'00' WHERE digest NOT IN (SELECT * FROM early)",
        "DELETE FROM nodes WHERE content > x'10' AND digest NOT IN (SELECT * FROM early)",
        "UPDATE checkpoints SET x = x + 1 WHERE generation = '900'",
    ],
)
def test_damage_is_detected_and_an_earlier_checkpoint_offered(tmp_path, damage):
    path, acorn = tmp_path / "default.db", load("acorn")
    with quadrat.open_catalog() as catalog:
        catalog.runs.start("r", acorn, 300)
        sql(path, "CREATE TABLE early AS SELECT digest FROM nodes")
        catalog.runs.resume("r", to=900)
        sql(path, damage)
        assert len(checkpoint_faults(database_of(catalog))) == 1
        with pytest.raises(
            QuadratError, match=r"generation 900 is damaged.*resumed from the sound one at generation 300"
        ):
            catalog.runs.resume("r")
        assert catalog.runs.resume("r", start=300) == catalog.runs.load("r") == acorn.advanced(900)
        assert checkpoint_faults(database_of(catalog)) == []


def test_nodes_are_shared_and_freed_when_nothing_uses_them(catalog):
    start = soup(200, "Life")
    catalog.runs.start("a", start, 100)
    alone = node_count(catalog.path)
    catalog.runs.start("b", start, 100)
    assert node_count(catalog.path) == alone
    for generation in (200, 300):
        catalog.runs.resume("b", to=generation)
    assert 0 < catalog.runs.prune("b") < alone
    assert [each.kept for each in catalog.runs.get("b").checkpoints] == [True, False, False, True]
    assert catalog.runs.load("b", 150) == start.advanced(150)
    catalog.runs.delete("b")
    assert node_count(catalog.path) == alone and catalog.runs.load("a") == start.advanced(100)
    assert catalog.runs.delete("a") == alone and sql(catalog.path, "PRAGMA freelist_count") == [(0,)]


def test_a_checkpoint_of_many_batches_is_whole(catalog):
    cells = np.random.default_rng(2).random((2200, 2200)) < 0.01
    cells[0, 0] = cells[-1, -1] = True
    catalog.runs.start("r", quadrat.Pattern.from_numpy(cells, "Life"), 0)
    assert node_count(catalog.path) > 6000 and (catalog.runs.load("r").to_numpy() == cells).all()


def test_a_sweep_spares_what_a_checkpoint_takes_up_meanwhile(catalog, monkeypatch):
    catalog.runs.start("a", load("acorn"), 500)
    sql(catalog.path, "DELETE FROM checkpoints", "DELETE FROM runs")
    database = database_of(catalog)
    both = database.read_then_write

    def interrupted(prepare, finish):
        return both(lambda connection: (prepare(connection), catalog.runs.start("b", load("acorn"), 0)), finish)

    monkeypatch.setattr(database, "read_then_write", interrupted)
    assert nodes.sweep(database) > 0 and catalog.runs.load("b") == load("acorn")


def test_a_week_of_checkpoints_is_thinned_to_a_few_dozen():
    history = []
    for minute in range(0, 7 * 24 * 60, 5):
        history.append(runs.StoredCheckpoint(minute, *[0] * 8, b"root", 0))
        for gone in list(checkpoints.thinned(history)) if minute % 50 == 25 else ():
            history[gone.generation // 5] = runs.StoredCheckpoint(gone.generation, *[0] * 8, None, 0)
    kept = [each.generation for each in history if each.root]
    assert len(kept) < 50 and kept[0] == 0 and kept[-3:] == [10065, 10070, 10075]
    assert all(b - a <= max(5, (kept[-1] - a) / 2) for a, b in itertools.pairwise(kept))


def test_too_little_memory_is_an_error_after_a_checkpoint(catalog):
    start = soup(100, "B34/S34")
    with pytest.raises(QuadratError, match=r"memory limit of 1M is too small.*saved at generation"):
        catalog.runs.start("r", start, 10**5, memory="1M")
    reached = catalog.runs.get("r").generation
    assert reached > 0 and catalog.runs.resume("r", to=reached + 9, memory="1G") == start.advanced(reached + 9)


@pytest.mark.slow
def test_the_commands_and_a_rule_whose_file_is_gone(tmp_path):
    (tmp_path / "Odd.rule").write_text(
        "@RULE Odd\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n100002\n200001\n"
    )
    (tmp_path / "a.rle").write_text("x = 1, y = 1, rule = Odd:T9,9\nA!")
    elsewhere = "--catalog", tmp_path / "other.db"
    assert answer("run", tmp_path / "a.rle", "-g", 10, "--save", "my run", *elsewhere)["generation"] == 10
    (tmp_path / "Odd.rule").unlink()
    assert answer("resume", "my run", "--to", 13, *elsewhere)["generation"] == 13
    assert "B!" in command("resume", "my run", "--to", 3, "-o", "-", *elsewhere).stdout
    assert answer("run", "run:my run@4", "-g", 1, *elsewhere)["generation"] == 5
    listed = {"name": "my run", "rule": "Odd:T9,9", "generation": 13, "target": 13, "population": 1}
    assert answer("runs", "list", *elsewhere) == [listed]
    history = csv.DictReader(io.StringIO(command("runs", "show", "my run", "--csv", *elsewhere).stdout))
    assert [(row["generation"], row["width"]) for row in history] == [(g, "1") for g in ("0", "3", "10", "13")]
    assert "already a run" in refusal("run", "glider", "-g", 1, "--save", "my run", *elsewhere)
    assert "backwards isn't supported" in refusal("resume", "my run", "--to", -1, *elsewhere)
    assert answer("runs", "delete", "my run", *elsewhere)["nodes_freed"] > 0
    assert "no run 'my run'" in refusal("resume", "my run", *elsewhere)


@pytest.mark.slow
def test_until_stable(catalog):
    assert answer("run", "acorn", "--until-stable").items() >= {"generation": 5206, "population": 633}.items()
    assert "keeps growing" in refusal("run", "gosper-gun", "--until-stable")
    assert catalog.runs.start("a", load("pulsar"), until_stable=True).generation == 0
    with pytest.warns(QuadratWarning, match="not seen to settle"):
        assert catalog.runs.start("b", load("acorn"), 4000, until_stable=True).generation == 4000

    def interrupt(share):
        if share > 0.22:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        catalog.runs.start("c", load("r-pentomino").shifted(10**20, 0), until_stable=True, progress=interrupt)
    assert (catalog.runs.get("c").generation, catalog.runs.get("c").target) == (512, None)
    assert catalog.runs.resume("c", every=1e-6).population == 116
    assert (catalog.runs.get("c").generation, catalog.runs.get("c").target) == (1103, 1103)


QUIESCENT = [row for row in rows("etpca_rules.csv") if row["background"] == "quiescent"]


@pytest.mark.slow
def test_time_runs_backwards_in_just_the_reversible_etpcas():
    reversible = [row["id"] for row in QUIESCENT if row["reversible"] == "1"]
    assert len(reversible) == 18
    for identifier in reversible:
        cells = naive.soup(int(identifier), 64, 5, 5)
        earlier = pattern(f"ETPCA-{identifier}", cells).advanced(-7)
        assert earlier.generation == -7 and naive.run(naive.etpca(identifier), cells_of(earlier), 7) == cells
    assert [row["id"] for row in QUIESCENT if rule(f"ETPCA-{row['id']}").reversible] == reversible
    with pytest.raises(QuadratError, match="backwards isn't supported"):
        load("etpca-gun", rule="ETPCA-0347:P30,30").advanced(-1)


@given(st.sampled_from(["", ":T12,9", ":T12+1,9"]), st.integers(-200, 200), st.integers(-200, 200))
def test_steps_in_either_direction_add_up(grid, first, second):
    start = pattern(f"ETPCA-0347{grid}", naive.soup(0, 64, 3, 3, 0, 0))
    assert start.advanced(first).advanced(second) == start.advanced(first + second)


@pytest.mark.slow
def test_moritas_gun_there_and_back(catalog, tmp_path):
    gun = load("etpca-gun")
    assert gun.advanced(10**6).advanced(-(10**6)) == gun
    earlier = catalog.runs.start("back", gun, -(10**9), every=1e-6)
    assert catalog.runs.get("back").generation == -(10**9) and catalog.runs.resume("back", to=5) == gun.advanced(5)
    for suffix in ("rle", "mc"):
        quadrat.save(gun.advanced(-3), tmp_path / f"gun.{suffix}")
        assert load(tmp_path / f"gun.{suffix}").generation == -3
    assert earlier.advanced(10**9) == gun


def test_a_gun_that_fires_in_both_directions_of_time(shared):
    gun = load(shared / "public/morita/glider_gun_3w_in_both_time_directions.rle")

    def particles(generation):
        return sum(state.bit_count() for _, _, state in gun.advanced(generation).cells())

    for sign in (1, -1):
        assert particles(sign * 4824) - particles(sign * 4800) == 3 * 6
