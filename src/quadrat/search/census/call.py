"""`Catalog.census`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from quadrat.catalog.listings import rule_called
from quadrat.errors import QuadratError
from quadrat.progress import Progress
from quadrat.properties import SOUP_MAX_GENERATION, SOUP_MAX_PERIOD, SOUP_MIN_LIFESPAN

if TYPE_CHECKING:
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.census.collection import Patterns
    from quadrat.search.census.job import CensusResult
    from quadrat.store.database import Database


def census(
    database: Database,
    soups: int | str | None = None,
    *,
    patterns: Patterns | None = None,
    rule: RuleSpec | None = None,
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
    """Run a seed's first so many soups, or your own patterns, to their end, and count what they leave.

    No soup is counted twice, so the same call goes on after a stop, and a greater number extends a census.

    Args:
        soups: How many soups to count.
        patterns: Patterns to count in place of soups: any iterable of them, the path of a file, or "-" for standard
            input. They are all read before the first is run.
        rule: The rule, or its name. By default it is Life for soups, and the patterns' own.
        rules: Folders in which to look for rule files.
        seed: Soup n's seed is this text followed by n. By default a new one is drawn.
        symmetry: One of apgsearch's, such as "D2_+1", "iC1" or "D12".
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
            It is also raised if the patterns can't be read, or are not all in one rule.

    Example:
        >>> with quadrat.open_catalog("soups.db") as catalog:
        ...     catalog.census(1, seed="k_test").census
        ...     catalog.census(patterns=map(quadrat.load, ["2o$o!", "5o!"])).census
        {'xp2_7': 7, 'xs4_33': 1, 'xs6_696': 1}
        {'xp2_7': 4, 'xs4_33': 1}
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.census.collection import gathered
    from quadrat.search.census.job import CensusJob, plan, plan_for

    chosen, limits = (
        None if rule is None else rule_called(database, rule, rules),
        (max_generation, min_lifespan, max_period),
    )
    if patterns is None:
        if soups is None:
            raise QuadratError("a census needs a number of soups, or patterns", option="soups")
        haul = plan(chosen or rule_called(database, "Life", rules), symmetry, seed, *limits)
    elif soups is not None or seed is not None or symmetry != "C1":
        raise QuadratError("a census of patterns takes no number of soups, seed or symmetry", option="patterns")
    else:
        collection, chosen = gathered(patterns, chosen, rules)
        haul, soups = plan_for(collection, chosen, *limits), len(collection)
    return runner.run(CensusJob(database, haul, soups), Workers(workers, scheduler), progress, watch)
