"""`Catalog.census`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from quadrat.catalog.listings import rule_called
from quadrat.properties import SOUP_MAX_GENERATION, SOUP_MAX_PERIOD, SOUP_MIN_LIFESPAN

if TYPE_CHECKING:
    from quadrat.jobs.runner import Progress
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.census.job import CensusResult
    from quadrat.store.database import Database


def census(
    database: Database,
    soups: int | str,
    *,
    rule: RuleSpec = "Life",
    rules: Folders = (),
    seed: str | None = None,
    symmetry: str = "C1",
    max_generation: int | str = SOUP_MAX_GENERATION,
    max_period: int | str = SOUP_MAX_PERIOD,
    min_lifespan: int | str = SOUP_MIN_LIFESPAN,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[CensusResult], None] | None = None,
) -> CensusResult:
    """Run a seed's first so many soups to their end, and count what they leave.

    No soup is counted twice, so the same call goes on after a stop, and a greater number extends a census.

    Args:
        soups: How many soups to count.
        rule: The rule, or its name.
        rules: Folders in which to look for rule files.
        seed: Soup n's seed is this text followed by n. By default a new one is drawn.
        symmetry: One of apgsearch's, such as "D2_+1".
        max_generation: A soup that has not settled by this generation is counted as unsettled.
        max_period: So is a soup that leaves a longer period than this.
        min_lifespan: A soup that lasts this long is stored as a methuselah.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        The counts of all those soups, with what this call added to the catalog.

    Raises:
        QuadratError: An argument is out of range, the rule is on a bounded grid, or the seed shares soups with another.

    Example:
        >>> with quadrat.open_catalog("soups.db") as catalog:
        ...     catalog.census(1, seed="k_test").census
        {'xp2_7': 7, 'xs4_33': 1, 'xs6_696': 1}
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.census.job import CensusJob, plan

    haul = plan(rule_called(database, rule, rules), symmetry, seed, max_generation, min_lifespan, max_period)
    return runner.run(CensusJob(database, haul, soups), Workers(workers, scheduler), progress, watch)
