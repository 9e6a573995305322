"""`Catalog.solve_catalyst`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern
    from quadrat.progress import Progress
    from quadrat.search.catalyst.ingredients import Appearance, Catalyst
    from quadrat.search.catalyst.job import CatalystResult
    from quadrat.store.database import Database


def solve_catalyst(
    database: Database,
    active: Pattern,
    catalysts: Pattern | Catalyst | Iterable[Pattern | Catalyst],
    *,
    count: int = 1,
    generations: int | str = 100,
    shows: Pattern | Appearance | Iterable[Pattern | Appearance] = (),
    stable: int = 10,
    temporary: bool = False,
    sacrificial: bool = False,
    earliest: int = 0,
    max_active: int | None = None,
    max_population: int | None = None,
    region: Sequence[int] | None = None,
    spread: Sequence[int] | None = None,
    limit: int | str = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[CatalystResult], None] | None = None,
) -> CatalystResult:
    """Find every way to place catalysts so that they change an active pattern's course and come back whole.

    No entry is stored. The same call goes on after a stop, and the finds always come in the same order.

    Args:
        active: The pattern whose course is to change. Generations are counted from it.
        catalysts: The still lifes and oscillators to place, as patterns or as `Catalyst`s. Each may be used many times.
        count: The most catalysts in a find, up to 5.
        generations: The generation by which they must be whole again. They must stay whole up to it.
        shows: What must appear, as patterns or as `Appearance`s. One that is given twice must appear twice at once.
        stable: The least number of generations for which the catalysts must stay whole.
        temporary: Whether they may be hit again, once they have been whole for `stable` generations.
        sacrificial: Whether they need not come back at all.
        earliest: The first generation at which one may be touched.
        max_active: The most generations in a row for which one may be disturbed, in place of each one's own limit.
        max_population: The most cells, with the catalysts', that a generation may have.
        region: The (x, y, width, height) of a box that must hold each catalyst's centre.
        spread: The (width, height) of a box, which may lie anywhere, that must hold all their centres.
        limit: The number of finds wanted, or 0 for all.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        The finds, their groups, and whether they are all that there are within the bounds.

    Raises:
        QuadratError: A catalyst is not periodic, or the rule is not one on the nine nearest cells of the plane.
        LimitError: A pattern is too large.

    Example:
        >>> with quadrat.open_catalog("catalysts.db") as catalog:
        ...     result = catalog.solve_catalyst(quadrat.load("glider"), quadrat.load("eater"), generations=8)
        >>> result.complete, quadrat.load(result.groups[0].ending_rle).population
        (True, 0)
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.catalyst import request
    from quadrat.search.catalyst.job import CatalystJob

    asked = request.checked(
        active,
        catalysts,
        shows=shows,
        count=count,
        generations=generations,
        stable=stable,
        temporary=temporary,
        sacrificial=sacrificial,
        earliest=earliest,
        max_active=max_active,
        max_population=max_population,
        region=region,
        spread=spread,
    )
    return runner.run(CatalystJob(database, asked, limit), Workers(workers, scheduler), progress, watch)
