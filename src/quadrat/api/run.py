"""`quadrat.run`: all that the command of that name does, short of reading and writing files."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from quadrat.counts import as_count, parse_size
from quadrat.errors import QuadratError
from quadrat.hashlife.explanation import StepperUse, explaining
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, checked_box, checked_pattern
from quadrat.jit.cpu_count import at_most
from quadrat.progress import Progress

if TYPE_CHECKING:
    from quadrat.api.catalog import Catalog


@dataclass(frozen=True)
class RunResult:
    """What a run reached. The attributes other than `pattern` are the keys of the command's JSON.

    Attributes:
        pattern: The pattern at the end, cropped if a region was given.
        rule: The name of its rule.
        generation: Its generation.
        population: Its number of live cells.
        bbox: The x, y, width and height of its live cells, or None if there are none.
        step_seconds: The time that the run took.
        name: Its name, if it has one.
        steppers: With `explain`, what each stepper did, in order of first use. Otherwise it is None.
    """

    pattern: Pattern
    rule: str
    generation: int
    population: int
    bbox: Box | None
    step_seconds: float
    name: str | None
    steppers: list[StepperUse] | None = None


def run(
    pattern: Pattern,
    generations: int | str | None = None,
    *,
    until_stable: bool = False,
    region: Box | None = None,
    save: str | None = None,
    every: float | str | None = None,
    keep_all: bool = False,
    catalog: "Catalog | None" = None,
    memory: int | str | None = None,
    threads: int | None = None,
    explain: bool = False,
    progress: Progress | None = None,
) -> RunResult:
    """Advance a pattern by some generations, or until it is stable.

    Args:
        pattern: The pattern to start from.
        generations: How many to advance by, as a number or as text like "2^40". It may be negative in a reversible
            rule. With `until_stable` it is the most to advance by, and may be left out.
        until_stable: Whether to stop when the pattern has settled or become periodic.
        region: The x, y, width and height of a box to crop the result to.
        save: A name under which to keep checkpoints, so that the run can be resumed.
        every: The time between checkpoints, in seconds or as text like "10m". It is a minute by default.
        keep_all: Whether to keep every checkpoint, and not thin the old ones out.
        catalog: The catalog for the checkpoints, if it is not the default one.
        memory: A limit on the engine's tables, in bytes or as text like "4G".
        threads: The most threads to use. By default there is one for each core.
        explain: Whether to record which steppers ran, in the result's `steppers`.
        progress: A function that is told several times a second what share is done. It may raise to stop the run.

    Returns:
        The pattern that was reached, with its measures.

    Raises:
        QuadratError: If the arguments don't go together, the name is taken, or the memory limit is too small.

    Example:
        >>> quadrat.run(quadrat.load("r-pentomino"), 1103).population
        116
    """
    checked_pattern(pattern)
    if generations is None and not until_stable:
        raise QuadratError("a run needs its generations, unless it goes on until stable", option="generations")
    if save is None and (every or keep_all):
        raise QuadratError("only a saved run has checkpoints", option="save")
    count = None if generations is None else as_count(generations, "generations")
    box = None if region is None else checked_box(region)
    limit = None if memory is None else parse_size(memory)
    began = time.perf_counter()
    with at_most(threads), explaining() if explain else nullcontext() as uses:
        if save is not None:
            from quadrat.api.catalog import open_catalog

            with open_catalog() if catalog is None else nullcontext(catalog) as opened:
                reached = opened.runs.start(
                    save,
                    pattern,
                    count,
                    until_stable=until_stable,
                    every=every,
                    keep_all=keep_all,
                    memory=limit,
                    progress=progress,
                )
        elif until_stable:
            from quadrat.analysis.until_stable import until_settled

            reached = until_settled(pattern, count, limit, progress)
        else:
            reached = pattern.advanced(count or 0, memory=limit, progress=progress)
    seconds = time.perf_counter() - began
    result = result_of(reached if box is None else reached.cropped(*box), seconds)
    return result if uses is None else replace(result, steppers=list(uses.values()))


def result_of(pattern: Pattern, seconds: float) -> RunResult:
    return RunResult(
        pattern,
        pattern.rule.name,
        pattern.generation,
        pattern.population,
        pattern.bbox,
        round(seconds, 6),
        pattern.name,
    )
