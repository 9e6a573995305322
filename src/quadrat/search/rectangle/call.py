"""`Catalog.search` and `Catalog.continue_search`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from quadrat.catalog.listings import rule_called
from quadrat.catalog.location import PathLike, as_path
from quadrat.progress import Progress

if TYPE_CHECKING:
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.rectangle.job import SearchResult
    from quadrat.store.database import Database


def search(
    database: Database,
    kind: str,
    *,
    rows: int,
    cols: int,
    cells: int | None = None,
    max_generation: int | str | None = None,
    min_lifespan: int | str | None = None,
    all: bool = False,
    constellations: bool = False,
    last_search: PathLike | None = None,
    rule: RuleSpec = "Life",
    rules: Folders = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[SearchResult], None] | None = None,
) -> SearchResult:
    """Go through the patterns in a rectangle, as LifeLab does, and store those of one kind.

    Args:
        kind: "still-life", "oscillator", "spaceship" or "methuselah".
        rows: The rectangle's height.
        cols: Its width. It may have up to 100 cells.
        cells: The number of live cells, or of particles. By default any, of which a methuselah has under 10.
        max_generation: The longest period (100), or how far to follow a methuselah (100,000).
        min_lifespan: How long a methuselah must last (50).
        all: Whether to go on after the first find.
        constellations: Whether to store finds that are not strict objects. They are counted either way.
        last_search: A LifeLab "Last Search" file to keep up to date.
        rule: The rule, or its name.
        rules: Folders in which to look for rule files.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        How far the search has got, and up to 40 of its finds.

    Raises:
        QuadratError: An argument is out of range, or the rule is not one on the nine nearest cells of the plane.

    Example:
        >>> with quadrat.open_catalog("ships.db") as catalog:
        ...     catalog.search("spaceship", rows=3, cols=3).finds[0].name
        'Glider'
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.rectangle import request
    from quadrat.search.rectangle.job import BEGINNING, SearchJob

    its_rule = rule_called(database, rule, rules)
    asked = request.checked(its_rule, kind, rows, cols, cells or 0, max_generation, min_lifespan)
    asked = replace(asked, find_all=bool(all), constellations=bool(constellations))
    job = SearchJob(database, asked, BEGINNING, _path_or_none(last_search))
    return runner.run(job, Workers(workers, scheduler), progress, watch)


def continue_search(
    database: Database,
    file: PathLike | None = None,
    *,
    all: bool = False,
    constellations: bool = False,
    last_search: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[SearchResult], None] | None = None,
) -> SearchResult:
    """Go on with the latest `search`, or with the one in a LifeLab "Last Search" file.

    Args:
        file: LifeLab's file.
        all: Whether to go on after the next find, even if the search was begun without `all`.
        constellations: Whether to store finds that are not strict. If some were passed over, the search starts again.
        last_search: A LifeLab file to keep up to date. By default it is `file`, if that counts in our order.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        How far the search has got, and up to 40 of this call's finds.

    Raises:
        QuadratError: There is no search to continue, or the file can't be read.
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.rectangle.job import continued

    job = continued(database, _path_or_none(file), bool(all), bool(constellations), _path_or_none(last_search))
    return runner.run(job, Workers(workers, scheduler), progress, watch)


def _path_or_none(path: PathLike | None) -> Path | None:
    return None if path is None else as_path(path)
