"""`quadrat.when`: the first generation at which a condition holds."""

from dataclasses import dataclass
from math import log

from quadrat.counts import abbreviated, as_count
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife.engine import limits
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, checked_box, checked_pattern, in_current_engine
from quadrat.hashlife.spacetime import conditions
from quadrat.hashlife.spacetime.stretches import MAX_GENERATIONS, answers
from quadrat.progress import Progress

DEFAULT_GENERATIONS = 2**64


@dataclass(frozen=True)
class WhenResult:
    """The answer of `when`. The attributes are the keys of the command's JSON.

    Attributes:
        generation: The first generation at which the condition holds, or None if it holds at none up to `limit`.
        after: How many generations that is after the pattern's own, or None.
        limit: The last generation that the search was to cover.
    """

    generation: int | None
    after: int | None
    limit: int


def when(
    pattern: Pattern,
    *,
    population_above: int | str | None = None,
    population_below: int | str | None = None,
    alive: Box | None = None,
    changes: Box | None = None,
    shows: Pattern | None = None,
    differs_from: Pattern | None = None,
    region: Box | None = None,
    generations: int | str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> WhenResult:
    """Find the first generation, from the pattern's own on, at which one condition holds.

    No generation is passed over, so it finds a condition that holds for one generation only.

    Args:
        pattern: The pattern to run.
        population_above: The condition that the population is more than this.
        population_below: The condition that the population is less than this.
        alive: The condition that this box, given as (x, y, width, height), has a live cell.
        changes: The condition that this box differs from how it began.
        shows: The condition that `Pattern.find` has a match of this part whose cells are all in `region`.
        differs_from: The condition that this pattern, advanced by as many generations, differs in `region`.
        region: The box for `shows` or `differs_from`.
        generations: How many generations to search after the pattern's own, up to 10^80. It is 2^64 by default.
        memory: A limit on the engine's tables, in bytes or as text like "4G".
        threads: The most threads to use. By default there is one for each core.
        progress: A function that is told several times a second how far the search is, from 0 to 1 on a
            logarithmic scale. It may raise to stop the search.

    Returns:
        The generation, if there is one, and the limit of the search.

    Raises:
        QuadratError: If there isn't just one condition, `region` is missing or not wanted, the part is empty or in
            another rule, or the memory limit is too small.

    Example:
        >>> quadrat.when(quadrat.load("acorn"), population_above=1000).generation
        4401
    """
    given = (population_above, population_below, alive, changes, shows, differs_from)
    if sum(each is not None for each in given) != 1:
        raise QuadratError(
            "give just one condition: population_above, population_below, alive, changes, shows or differs_from"
        )
    if (region is None) != (shows is None and differs_from is None):
        raise QuadratError("a part or another run needs a region, and no other condition takes one", option="region")
    count = DEFAULT_GENERATIONS if generations is None else as_count(generations, "generations")
    if not 0 <= count <= MAX_GENERATIONS:
        raise LimitError(f"the generations to search must be from 0 to {abbreviated(MAX_GENERATIONS)}")
    with limits(memory, threads, progress) as outside:
        patterns = [in_current_engine(checked_pattern(pattern))]
        condition: conditions.Condition
        if population_above is not None:
            condition = conditions.PopulationOutside(most=as_count(population_above, "a population"))
        elif population_below is not None:
            condition = conditions.PopulationOutside(least=as_count(population_below, "a population"))
        elif alive is not None:
            condition = conditions.Alive(checked_box(alive))
        elif changes is not None:
            condition = conditions.Changes(checked_box(changes))
        elif shows is not None:
            condition = conditions.Shows(_checked_part(shows, pattern), checked_box(region or ()))
        else:
            patterns.append(in_current_engine(checked_pattern(differs_from)))
            condition = conditions.Differs(checked_box(region or ()))
        after = _first(condition, patterns, count, outside)
    return WhenResult(None if after is None else pattern.generation + after, after, pattern.generation + count)


def _checked_part(part: Pattern, pattern: Pattern) -> Pattern:
    if not checked_pattern(part):
        raise QuadratError("the part to look for is empty")
    if part.rule != pattern.rule:
        raise QuadratError(f"the part is in {part.rule}, and the pattern in {pattern.rule}; use with_rule first")
    return part


def _first(
    condition: conditions.Condition, patterns: list[Pattern], count: int, progress: Progress | None
) -> int | None:
    """Return after how many generations, up to `count`, a condition first holds."""

    def report(done: int) -> None:
        if progress:
            progress(log(done + 1) / log(count + 2))

    for start, found in answers(condition, patterns, count + 1, report):
        if found is not None:
            return start + found if start + found <= count else None
    return None
