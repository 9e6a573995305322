"""Sharing numbers out among workers."""

import os
import time
from functools import partial

import pytest
from distributed import LocalCluster

from quadrat import QuadratWarning, load
from quadrat.hashlife.pattern import tree_of
from quadrat.jit.memory import default_limit
from quadrat.jobs.workers import Workers, in_order


@pytest.mark.slow
def test_one_slow_number_does_not_leave_the_other_worker_idle(tmp_path):
    """Number 1 ends only once number 300 has been done, or after a minute."""

    def work(flag, start, stop, seconds):
        if start == 300:
            flag.touch()
        give_up = time.monotonic() + 60
        while start == 1 and not flag.exists() and time.monotonic() < give_up:
            time.sleep(0.01)
        return stop, flag.exists()

    shards = list(in_order(lambda *_: partial(work, tmp_path / "flag"), 0, 310, Workers(2), largest=1))
    assert [end for end, _ in shards] == list(range(1, 311))
    assert shards[:2] == [(1, False), (2, True)]


@pytest.mark.slow
def test_a_worker_that_has_grown_is_replaced_without_a_warning(monkeypatch, recwarn):
    """loky looks at a worker's memory once a second."""
    monkeypatch.setenv("LOKY_MAX_MEMORY_LEAK_SIZE", "-1e9")

    def work(start, stop, seconds):
        time.sleep(0.3)
        return stop, os.getpid()

    processes = {process for _, process in in_order(lambda *_: work, 0, 21, Workers(2), largest=1)}
    assert len(processes - {os.getpid()}) > 2
    assert not [each for each in recwarn if "worker" in str(each.message)]


@pytest.mark.slow
def test_the_workers_together_keep_to_one_memory_limit():
    def work(start, stop, seconds):
        return stop, (os.getpid(), tree_of(load("3o!")).universe.limit)

    shards = [result for _, result in in_order(lambda *_: work, 0, 4, Workers(3), largest=1)]
    assert {limit for process, limit in shards if process != os.getpid()} == {default_limit() // 3}


def test_a_small_machine_with_many_cores_gets_few_workers(monkeypatch):
    monkeypatch.setattr("quadrat.jobs.workers.cores", lambda: 64)
    monkeypatch.setattr("quadrat.jobs.workers.default_limit", lambda: 1 << 30)
    assert (Workers().local, Workers(9).local) == (4, 9)


def test_a_cluster_with_no_workers_is_named_and_waited_for():
    def work(start, stop, seconds):
        return stop, start

    options = {"n_workers": 0, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp", **options) as cluster:

        def work_for(start, stop):
            cluster.scale(1)
            return work

        with pytest.warns(QuadratWarning, match="has no workers, so this waits") as warned:
            shards = list(in_order(work_for, 0, 2, Workers(scheduler=cluster.scheduler_address), largest=1))
    assert shards == [(1, 0), (2, 1)] and len(warned.list) == 1
