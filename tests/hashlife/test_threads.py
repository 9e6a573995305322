"""Many threads on one table give what one thread gives, and leave the table as sound."""

import itertools
import random
import signal
import threading
import time

import naive
import numpy as np
import pytest
from families import FAMILIES, pattern, rule
from oracles import cells_of

import quadrat
from quadrat.hashlife.engine import Engine
from quadrat.hashlife.native.structs import PENDING, RESULT
from quadrat.hashlife.pattern import tree_of
from quadrat.hashlife.steppers import jump_workers
from quadrat.hashlife.tuning import Tuning
from quadrat.jit import cpu_count

# With these, small patterns share their work.
SHARING = {
    "leg_seconds": 0,
    "contention": cpu_count.Contention(tolerated=1000),
    "chaos": 1e9,
    "threads_for_a_core": 100,
    "least_deal": 1,
    "records_for_a_thread": 100,
    "effort": 3000,
    "share_for_workers": 0.3,
}


@pytest.fixture(autouse=True)
def shared_out(monkeypatch, tuned):
    """Lists how many workers had jobs in hand after each round."""
    busy, run, jump = [], jump_workers.JumpWorkers.round, jump_workers.JumpWorkers._jump

    def spy(self, effort):
        statuses = run(self, effort)
        busy.append(sum(any(desk.frames()) for desk in self._memories))
        return statuses

    def after_an_offer(self, number, effort):
        # On a busy machine, a round this short would be over before any helper had woken.
        for _ in range(10 if number == 0 and self._takers > 1 else 0):
            if self._offers.any():
                break
            time.sleep(1e-5)
        return jump(self, number, effort)

    monkeypatch.setattr(jump_workers.JumpWorkers, "round", spy)
    monkeypatch.setattr(jump_workers.JumpWorkers, "_jump", after_an_offer)
    tuned(**SHARING)
    return busy


def assert_sound(own):
    with own.working():
        assert PENDING not in own.nodes.records[: own.nodes.count, RESULT]
        for pool in (own.nodes, own.leaves):
            keys = pool.records[: pool.count, : pool.fields.width]
            used = np.flatnonzero(keys.any(axis=1))
            assert np.array_equal(abs(own._intern(pool, keys[used])), used), "a record is there twice, or is lost"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "Colour_Polygon40", "/2/3", "QuadLife"])
def test_threads_match_the_naive_simulator(name, shared_out):
    cells, generations = naive.soup(2, rule(name).states, 16, 16, 0, 0), 21
    corners = list(itertools.product(range(0, 24 * 67, 67), repeat=2))

    def copies(one):
        return {(x + dx, y + dy): state for (x, y), state in one.items() for dx, dy in corners}

    result = pattern(name, copies(cells)).advanced(generations, threads=3)
    assert cells_of(result) == copies(naive.run(FAMILIES[name], cells, generations))
    assert max(shared_out) > 1


def stressed(seed):
    draw = random.Random(seed)
    name, side, memory = draw.choice([("B3/S23", 560, "3M"), ("QuadLife", 240, "3M"), ("B3/S2-i34q", 560, "2M")])
    array = np.random.default_rng(seed).integers(0, 2 * quadrat.load_rule(name).states, (side, side))
    array[array >= quadrat.load_rule(name).states] = 0
    generations, threads = draw.randrange(1000, 2000), cpu_count.cores() + draw.randrange(1, 6)
    with Engine(threads=1, tuning=Tuning(chaos=1e9)):
        expected = quadrat.Pattern.from_numpy(array, name).advanced(generations)
    return draw, quadrat.Pattern.from_numpy(array, name), generations, {"threads": threads, "memory": memory}, expected


def assert_same(result, expected):
    assert result.bbox == expected.bbox and np.array_equal(result.to_numpy(), expected.to_numpy())
    assert_sound(tree_of(result).universe)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_more_threads_than_cores_in_tight_memory_with_interruptions(seed, shared_out):
    draw, start, generations, how, expected = stressed(seed)
    for _ in range(4):
        calls = itertools.count(-draw.randrange(2, 8))

        def interrupt(share, calls=calls):
            if next(calls) == 0:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            start.advanced(generations, progress=interrupt, **how)
        assert_sound(tree_of(start).universe)
    assert_same(start.advanced(generations, **how), expected)
    assert tree_of(start).universe.collections and max(shared_out) > 1


@pytest.mark.slow
def test_a_signal_may_come_at_any_moment():
    draw, start, generations, how, expected = stressed(6)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(40):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, draw.uniform(0.0001, 0.01))
                while True:
                    start.shifted(0, 0).advanced(generations + draw.randrange(10**5), **how)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert_same(start.advanced(generations, **how), expected)


@pytest.mark.slow
def test_a_limit_that_suits_one_thread_suits_many(tuned):
    tuned(**SHARING | {"share_for_workers": 10})
    _, start, generations, how, expected = stressed(7)
    assert_same(start.advanced(generations, **how | {"threads": 40}), expected)


@pytest.mark.slow
def test_workers_may_be_laid_off_with_jobs_in_hand(monkeypatch, shared_out):
    draw, start, generations, how, expected = stressed(8)
    monkeypatch.setattr(cpu_count.Contention, "spare", property(lambda _: draw.choice([1, 2, 100])))
    assert_same(start.advanced(generations, **how), expected)
    assert max(shared_out) > 1


@pytest.mark.slow
def test_two_runs_take_turns_in_one_table():
    """Both need the same nodes at the same time, and each collects while the other has work in hand."""
    _, start, generations, how, expected = stressed(9)
    turns, results = [], {}

    def work(name):
        results[name] = start.advanced(generations, progress=lambda _: turns.append(name), **how | {"memory": "5M"})

    threads = [threading.Thread(target=work, args=(name,)) for name in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_same(results["a"], expected)
    assert_same(results["b"], expected)
    assert len(list(itertools.groupby(turns))) > 4 and tree_of(start).universe.collections


def test_a_coarse_clock_is_not_taken_for_a_busy_machine():
    """As on Windows, where a thread is charged for its time in whole ticks."""
    tick, now, draw = 1 / 64, 0.0, random.Random(0)
    contention = cpu_count.Contention(tick=tick, clock=lambda: now)
    for _ in range(2000):
        seconds = draw.uniform(0.001, 0.03)
        charged = ((now + seconds) // tick - now // tick) * tick
        now += seconds
        contention.note(8, seconds, lost=8 * (seconds - charged))
        assert contention.spare == cpu_count.MAX_THREADS
    contention.note(8, 1.0, lost=4.0)
    assert contention.spare < 8


def test_a_busy_machine_gets_fewer_threads_for_longer_and_longer():
    now = 0.0
    contention = cpu_count.Contention(tick=0, clock=lambda: now)
    contention.note(8, 1.0, lost=0.1)
    assert contention.spare == cpu_count.MAX_THREADS
    contention.note(8, 1.0, lost=3.0)
    assert contention.spare == 5
    now += 0.15
    assert contention.spare == cpu_count.MAX_THREADS
    contention.note(8, 1.0, lost=7.9)
    now += 0.15
    assert contention.spare == 1


def test_no_thread_outlasts_the_run(shared_out):
    before = set(threading.enumerate())
    quadrat.load("rabbits").advanced(17331, threads=3)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
    assert max(shared_out) > 1 and set(threading.enumerate()) <= before


def test_one_thread_is_one_thread(shared_out):
    assert quadrat.load("rabbits").advanced(17331, threads=1).population == 1744
    assert max(shared_out) == 1


@pytest.mark.parametrize("threads", [0, -1, 1.5, "two"])
def test_a_bad_number_of_threads(threads):
    with pytest.raises(quadrat.QuadratError, match="number of threads"):
        quadrat.load("glider").advanced(4, threads=threads)
