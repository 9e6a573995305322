"""Sharing numbers out among workers."""

import os
import time
from functools import partial

from quadrat.jobs.workers import Workers, in_order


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


def test_a_worker_that_has_grown_is_replaced_without_a_warning(monkeypatch, recwarn):
    """loky looks at a worker's memory once a second."""
    monkeypatch.setenv("LOKY_MAX_MEMORY_LEAK_SIZE", "-1e9")

    def work(start, stop, seconds):
        time.sleep(0.3)
        return stop, os.getpid()

    processes = {process for _, process in in_order(lambda *_: work, 0, 21, Workers(2), largest=1)}
    assert len(processes - {os.getpid()}) > 2
    assert not [each for each in recwarn if "worker" in str(each.message)]
