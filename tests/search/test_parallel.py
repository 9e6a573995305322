"""Sharing numbers out among workers."""

import time
from functools import partial

from quadrat.search.parallel import Workers, in_order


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
