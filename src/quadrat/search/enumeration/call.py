"""`Catalog.enumerate`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from quadrat.catalog.listings import rule_called
from quadrat.progress import Progress

if TYPE_CHECKING:
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.enumeration.job import EnumerationResult
    from quadrat.store.database import Database


def enumerate(
    database: Database,
    kind: str,
    *,
    cells: int | str | range | tuple[int, int],
    period: int | None = None,
    pseudo: bool = False,
    count: bool = False,
    rule: RuleSpec = "Life",
    rules: Folders = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[EnumerationResult], None] | None = None,
) -> EnumerationResult:
    """Find and store every strict still life, or every strict oscillator of period 2, that has so many cells.

    The same call goes on after a stop.

    Args:
        kind: "still-life" or "oscillator".
        cells: The population, which for an oscillator is its least. It may be a range, a pair, or text like "4..12".
        period: An oscillator's period, which can only be 2.
        pseudo: Whether to take pseudo objects in place of strict ones.
        count: Whether only to count them, and store nothing.
        rule: The rule, or its name.
        rules: Folders in which to look for rule files.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        The number of objects, in all and for each population.

    Raises:
        LimitError: There would be too many to store or to count.
        QuadratError: The rule is not a two-state one on the nine nearest cells, or its background flashes.

    Example:
        >>> with quadrat.open_catalog("small.db") as catalog:
        ...     catalog.enumerate("still-life", cells=8, count=True).count
        9
    """
    from quadrat.jobs.workers import Workers
    from quadrat.search.enumeration import job

    requests = job.requests(rule_called(database, rule, rules), kind, period, cells, bool(pseudo), not count)
    return job.run(database, requests, Workers(workers, scheduler), progress, watch)
