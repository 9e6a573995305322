"""Engines, and sharing one between threads and with forked children."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress

import naive
import numpy as np
import pytest
from families import pattern
from oracles import DATA, cells_of

import quadrat
from quadrat.hashlife.engine import Engine
from quadrat.hashlife.pattern import tree_of, with_tree
from quadrat.hashlife.steppers.board import Board
from quadrat.hashlife.steppers.hashlife import Hashlife
from quadrat.hashlife.steppers.sleeping import SleepingBoard
from quadrat.hashlife.steppers.tiles import TileStepper
from quadrat.hashlife.steppers.windows import Windows
from quadrat.jit import cpu_count


def test_an_engine_has_its_own_tables_and_limits():
    outside = pattern("B3/S23", naive.soup(7, 2, 100, 100))
    with Engine(memory="10K", threads=1) as engine, pytest.raises(quadrat.QuadratError, match="limit of 10K"):
        outside.advanced(2)
    assert (engine.memory, engine.threads) == (10 << 10, 1)
    with Engine(memory="50M", threads=1):
        inside = outside.advanced(2)
    # A pattern stays in its engine, through changes of rule too.
    for later in (inside.advanced(1), inside.with_rule("HighLife")):
        universe = tree_of(later).universe
        assert (universe.limit, universe.threads) == (50 << 20, 1)
    assert tree_of(outside.advanced(2)).universe is tree_of(outside).universe is not tree_of(inside).universe


def test_patterns_of_two_engines_combine_and_compare():
    a, b = naive.soup(1, 2, 40, 40), naive.soup(2, 2, 40, 40, 5, 5)
    with Engine():
        first, second = pattern("B3/S23", a), pattern("B3/S23", b)
    assert first == pattern("B3/S23", a) != second
    assert cells_of(pattern("B3/S23", a) | second) == a | b


@pytest.mark.parametrize("settings", [{"memory": "lots"}, {"threads": 0}, {"threads": 1.5}])
def test_bad_settings_are_refused_at_once(settings):
    with pytest.raises(quadrat.QuadratError):
        Engine(**settings)


@pytest.mark.parametrize("kind", [Hashlife, Board, TileStepper, Windows, SleepingBoard])
def test_every_stepper_keeps_to_the_protocol(kind, tuned):
    """With no time allowed, each call is one round. The tree is asked for after each, even in the middle of a jump."""
    tuned(effort=20, least_boiling=0)
    cells, transition = naive.soup(1, 2, 8, 8), naive.generations_rule({0, 1, 3, 5, 6, 8}, {0, 1})
    start, done = pattern("B013568/S01", cells), 0
    with closing(kind() if kind.remembers else kind(tree_of(start).universe)) as stepper:
        stepper.load(tree_of(start))
        assert stepper.run(0) == 0
        while done < 141 and not stepper.has_given_up:
            gained = stepper.run(141 - done, 0)
            cells, done = naive.run_b0(transition, cells, done, gained), done + gained
            assert cells_of(with_tree(start, stepper.tree(), done)) == cells
    assert 128 <= done <= 141


@contextmanager
def another_thread_running(rule, progress=lambda: None):
    """A run that would take hours, for as long as the block lasts."""
    soup = quadrat.Pattern.from_numpy(np.random.default_rng(1).integers(0, 2, (600, 600)), rule)
    started, stop = threading.Event(), threading.Event()

    def report(_):
        started.set()
        progress()
        if stop.is_set():
            raise InterruptedError

    def run():
        with suppress(InterruptedError):
            soup.advanced(10**9, threads=2, progress=report)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        assert started.wait(60)
        yield
        assert thread.is_alive()
    finally:
        stop.set()
        thread.join()


def later_population(rule):
    return quadrat.load("2o$2o2$3o!", rule=rule).advanced(30, threads=2).population


EXPLODING = naive.generations_rule({3, 4}, {3, 4})


@pytest.mark.parametrize("rule", ["B34/S34", "B34/S34:T2000,2000"])
def test_a_small_job_does_not_wait_for_another_threads_run(rule):
    expected = len(naive.run(EXPLODING, cells_of(quadrat.load("2o$2o2$3o!")), 30))
    with another_thread_running(rule):
        assert later_population(rule) == expected


def test_nothing_waits_for_a_progress_function():
    finished = threading.Event()
    with another_thread_running("B34/S34", lambda: finished.wait(60)):
        assert quadrat.load("block", rule="B34/S34").advanced(2).population == 4
        finished.set()


needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("chaos", [1e9, 0.3], ids=["hashlife", "board"])
def test_a_child_forked_while_another_thread_steps_can_step(chaos, tuned):
    engine = tuned(chaos=chaos, effort=20_000, compiling_seconds=0)
    expected = len(naive.run(EXPLODING, cells_of(quadrat.load("2o$2o2$3o!")), 30))

    def child():
        with engine:
            sys.exit(later_population("B34/S34") != expected)

    with another_thread_running("B34/S34"):
        for _ in range(5):
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
            process.join(30)
            process.kill()
            assert process.exitcode == 0


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_in_a_run_finishes_it_with_threads_and_tables_of_its_own(tuned):
    tuned(effort=2000, leg_seconds=0, least_deal=1, contention=cpu_count.Contention(tolerated=1000), chaos=1e9)
    calls, children, population = [], [], None

    def fork(share):
        calls.append(share)
        if len(calls) == 3:
            children.append(os.fork())

    try:
        population = quadrat.load("rabbits").advanced(17331, threads=2, progress=fork).population
    finally:
        if children == [0]:
            os._exit(population != 1744)
    assert population == 1744 and os.waitpid(children[0], 0)[1] == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_very_deep_tree_keeps_within_the_memory_limit():
    script = (
        "import quadrat, re\n"
        "peak = lambda: int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]) >> 10\n"
        "glider = quadrat.load('glider').advanced(4)\n"
        "before = peak()\n"
        "assert glider.advanced(2**30000, memory='80M').population == 5\n"
        "print(peak() - before)\n"
    )
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) < 80


def test_pickles_of_the_first_release_open():
    """The file holds five generations of a seed in each rule, which release 0.1.0 pickled."""
    with (DATA / "release-0.1.0.pickle").open("rb") as file:
        patterns = pickle.load(file)
    assert len(patterns) == 7
    for old in patterns:
        new = quadrat.load("b2o$2o$bo!", rule=old.rule.name).advanced(5)
        assert (old, old.advanced(3), old.generation, old.name) == (new, new.advanced(3), 5, "Seed")
