"""From the arguments of `Catalog.recipe` and `Catalog.apply_components` to the work."""

from collections.abc import Iterable
from dataclasses import replace

from quadrat.colour.subject import subject_of
from quadrat.counts import parse_duration, whole
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.jobs import runner
from quadrat.jobs.runner import Progress
from quadrat.jobs.workers import Workers
from quadrat.rules.lookup import RuleSpec
from quadrat.rules.rule import Rule
from quadrat.store.database import Database
from quadrat.synthesis.recipes import answers
from quadrat.synthesis.recipes.answers import Recipe
from quadrat.synthesis.search import job as synthesis_job
from quadrat.synthesis.search.components import MAX_CELLS
from quadrat.synthesis.search.job import ComponentJob, ComponentResult


def recipe(
    database: Database,
    pattern: Pattern,
    colours: int | None,
    alternatives: int,
    search: float | str | None,
    predecessors: Iterable[Pattern],
    rule: RuleSpec | None,
    workers: int | None,
    progress: Progress | None,
) -> Recipe:
    """Do the work of `Catalog.recipe`."""
    subject, more = subject_of(pattern, rule, coloured=colours is not None), whole(alternatives, "alternatives")
    seconds = None if search is None else parse_duration(search)
    earlier = [synthesis_job.checked_predecessor(each, subject) for each in predecessors]
    if earlier and seconds is None:
        raise QuadratError("predecessors are for a search, so give it a time too", option="search")

    def known(others: int) -> Recipe:
        if colours is None:
            found = answers.find(database, subject, others, progress)
        else:
            found = answers.in_any_colours(database, subject, colours, others, progress)
        return replace(found, unsearchable=synthesis_job.why_unsearchable(subject))

    first = known(more)
    if seconds is None or first.impossible or first.cost_proved or not subject.is_periodic:
        return first
    synthesis_job.work_towards(
        database, subject, colours, earlier, lambda: known(0).cost, seconds, Workers(workers), progress
    )
    return known(more)


def apply_components(
    database: Database, rule: Rule, largest: int, workers: int | None, scheduler: str | None, progress: Progress | None
) -> ComponentResult:
    """Do the work of `Catalog.apply_components`."""
    if not 1 <= whole(largest, "max_population") <= MAX_CELLS:
        raise QuadratError(f"max_population must be from 1 to {MAX_CELLS}")
    return runner.run(ComponentJob(database, rule, largest), Workers(workers, scheduler), progress)
