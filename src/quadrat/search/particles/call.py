"""`Catalog.survey`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from quadrat.catalog.listings import rule_called
from quadrat.progress import Progress

if TYPE_CHECKING:
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.particles.job import SurveyResult
    from quadrat.store.database import Database


def survey(
    database: Database,
    *,
    particles: int,
    radius: int = 2,
    symmetry: str = "C1",
    ships: bool = False,
    max_period: int | str = 20_000,
    max_particles: int = 100,
    rule: RuleSpec = "ETPCA-0347",
    rules: Folders = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[SurveyResult], None] | None = None,
) -> SurveyResult:
    """Store every strict object of an ETPCA or ESPCA that has a phase of a few particles, up to 32 squares across.

    The same call goes on after a stop.

    Args:
        particles: The most particles in that phase.
        radius: How far they may be from its centre, in cells' sides.
        symmetry: "C1", or a turn that must keep that phase: "C3" on triangles, and "C2" or "C4" on squares.
        ships: Whether to store only spaceships.
        max_period: The longest period.
        max_particles: The most particles in any phase.
        rule: The rule, or its name.
        rules: Folders in which to look for rule files.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        How many objects there are, and the bounds within which that holds.

    Raises:
        LimitError: There would be too many seeds, or too many particles in all of an object's phases.
        QuadratError: The rule is no ETPCA or ESPCA, or an argument is out of range.
    """
    from quadrat.jobs import runner
    from quadrat.jobs.workers import Workers
    from quadrat.search.particles.job import SurveyJob, request

    its_rule = rule_called(database, rule, rules)
    asked = request(its_rule, particles, radius, symmetry, max_period, max_particles, bool(ships))
    return runner.run(SurveyJob(database, asked), Workers(workers, scheduler), progress, watch)
