"""The old name of `work`, until its last callers have moved."""

from quadrat.analysis import work


def check() -> None:
    work.spend(0, 0)
