"""`Catalog.solve`.

Every `Catalog` imports this module, so the engine is imported only when the call is made.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from quadrat.catalog.listings import rule_called
from quadrat.errors import QuadratError
from quadrat.progress import Progress

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.solve.job import SolveResult
    from quadrat.store.database import Database


def solve(
    database: Database,
    kind: str,
    pattern: Pattern | None = None,
    *,
    speed: str | None = None,
    period: int | None = None,
    generations: int | None = None,
    cols: int | None = None,
    rows: int | None = None,
    symmetry: str = "none",
    colours: int | None = None,
    on: Pattern | None = None,
    off: Pattern | None = None,
    limit: int = 1,
    rule: RuleSpec | None = None,
    rules: Folders = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[SolveResult], None] | None = None,
) -> SolveResult:
    """Find an object or a predecessor that fits in a box, or prove that none does.

    Objects are stored in the catalog. The same call goes on after a stop.

    Args:
        kind: "spaceship", "oscillator", "still-life" or "predecessor".
        pattern: What a predecessor must become.
        speed: A spaceship's, like "2c/5", "c/4 diagonal" or "(2,1)c/6". It is not reduced.
        period: An oscillator's.
        generations: How far a predecessor lies before its pattern (1).
        cols: The box's width. For a predecessor it is by default the pattern's, plus 2 for each generation.
        rows: Its height, with the same default. A spaceship with none may be of any length.
        symmetry: "none"; alike on left and right: "odd", "even", or "gutter" for an empty middle column; or about the
            box's middle: "diagonal", "half-turn", "quarter-turn", or "glide" for a mirror image after half a period.
        colours: In a colour variant, exactly how many colours a find has.
        on: Cells that must be alive in the first phase, where they lie, with the box at (0, 0). Those of a two-state
            pattern may be in any live state. Each find then keeps its position.
        off: Cells that must be dead there.
        limit: The number of finds wanted, or 0 for all.
        rule: The rule, or its name. By default it is Life, or the pattern's own.
        rules: Folders in which to look for rule files.
        workers: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask cluster to work on instead.
        progress: A function that is given the share done.
        watch: A function that is given the result so far, about once a second.

    Returns:
        The finds, and whether they are all that there are within the bounds.

    Raises:
        LimitError: The box or the period is too large.
        QuadratError: The arguments don't suit the kind, or the rule is not one on the nine nearest cells of the plane.

    Example:
        >>> with quadrat.open_catalog("solved.db") as catalog:
        ...     catalog.solve("spaceship", speed="2c/4", cols=5).finds[0].name
        'Lightweight spaceship'
    """
    from quadrat.jobs.workers import Workers
    from quadrat.search.arguments import checked_pattern, one_of
    from quadrat.search.solve import job, request

    kind = one_of(request.KINDS, kind, "what can be solved for is a")
    request.check_keywords(kind, speed=speed, period=period, pattern=pattern, generations=generations)
    if pattern is None:
        its_rule = rule_called(database, "Life" if rule is None else rule, rules)
        asked = request.periodic(its_rule, kind, speed, period, cols, rows, symmetry, colours, on, off)
    elif colours is not None:
        raise QuadratError("a search for predecessors takes no number of colours")
    else:
        checked_pattern(pattern)
        if rule is not None:
            pattern = pattern.with_rule(rule_called(database, rule, rules))
        asked = request.predecessor(pattern, 1 if generations is None else generations, cols, rows, symmetry, on, off)
    return job.run(database, asked, pattern, limit, Workers(workers, scheduler), progress, watch)
