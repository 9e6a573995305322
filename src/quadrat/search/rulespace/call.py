"""`Catalog.solve_rule`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern
    from quadrat.progress import Progress
    from quadrat.search.rulespace.job import RuleSearchResult
    from quadrat.store.database import Database


def solve_rule(
    database: Database,
    pattern: Pattern,
    *,
    rows: int,
    cols: int,
    max_period: int | str | None = None,
    speed: str | None = None,
    family: str | None = None,
    limit: int | str = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[RuleSearchResult], None] | None = None,
) -> RuleSearchResult:
    """Find every range of rules in which a small pattern is a still life, an oscillator or a spaceship.

    No entry is stored. The same call goes on after a stop, and the finds always come in the same order.

    Args:
        pattern: The pattern that must come back.
        rows: The most rows that any one phase may take.
        cols: The most columns.
        max_period: The longest period (10,000).
        speed: The only speed wanted, like "c/5" or "2c/6 diagonal". It is not reduced.
        family: "isotropic", "life-like", "etpca" or "espca". By default it is the one of these that suits the
            pattern's own rule. Empty space stays empty in all of their rules that are tried.
        limit: The number of finds wanted, or 0 for all.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        The ranges, and whether they are all that there are within the bounds.

    Raises:
        QuadratError: The pattern doesn't fit the box or the family, or an argument is out of range.

    Example:
        >>> with quadrat.open_catalog("rules.db") as catalog:
        ...     catalog.solve_rule(quadrat.load("glider"), rows=3, cols=3, family="life-like", speed="c/4 d").finds
        (RuleRange(min_rule='B3/S23', max_rule='B3678/S0235678', period=4, displacement=(1, 1)),)
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.rulespace import request
    from quadrat.search.rulespace.job import RuleSearchJob

    job = RuleSearchJob(database, request.checked(pattern, rows, cols, max_period, speed, family), limit)
    return runner.run(job, Workers(workers, scheduler), progress, watch)
