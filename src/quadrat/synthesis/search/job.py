"""Looking for new recipes: for all of a catalog's still lifes by components, and for one object by any means."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import xxhash

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.colour.subject import Subject, in_two_colours, subject_of
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.jobs.workers import Workers
from quadrat.progress import Progress
from quadrat.rules.rule import Rule
from quadrat.store import steps as stored_steps
from quadrat.store.database import Database
from quadrat.store.jobs import Specification
from quadrat.store.records import Step
from quadrat.synthesis.recipes import answers, costs
from quadrat.synthesis.search import components, predecessors, recipe_job, recolouring_job
from quadrat.synthesis.search.components import Application
from quadrat.synthesis.search.storing import Sitting, StepJob, store_steps
from quadrat.synthesis.steps.gliders import observer_for

# For each of many still lifes, the way back is followed through only this many others.
_NEAR = 4


@dataclass(frozen=True, kw_only=True)
class ComponentResult:
    """This is what applying components did for a catalog's still lifes."""

    components: int
    tried: int
    """The still lifes that were tried."""
    added: int
    """The new steps."""
    with_recipe: int
    """How many of those still lifes now have a recipe."""


class ComponentJob(StepJob[list[Step], ComponentResult]):
    def __init__(self, database: Database, rule: Rule, largest: int) -> None:
        if not 1 <= largest <= components.MAX_CELLS:
            raise QuadratError(f"max_population must be from 1 to {components.MAX_CELLS}")
        observer = observer_for(rule)
        self._rule = entries.stored_rule(observer.rule)
        known = database.read(stored_steps.of_rule, self._rule.digest)
        self._codes = database.read(stored_steps.still_lifes, self._rule.digest, largest)
        index, known_costs = components.index_of(known, observer), database.read(stored_steps.costs, self._rule.digest)
        self._application = Application(self._rule, index, known_costs, (), _NEAR)
        # The job is a new one when there are other still lifes, or steps from anywhere but itself.
        given = [*self._codes, *sorted(step.key for step in known if step.source != components.SOURCE)]
        values = {"given": xxhash.xxh3_128_hexdigest(" ".join(given).encode())}
        super().__init__(database, Specification("components", self._rule, values), len(self._codes), observer)

    def work_for(self, start: int, stop: int) -> Application:
        return replace(self._application, codes=self._codes[start:stop])

    def take(self, shard: list[Step]) -> None:
        self.keep(shard)

    def report(self) -> ComponentResult:
        known_costs = self.database.read(stored_steps.costs, self._rule.digest)
        return ComponentResult(
            components=sum(map(len, self._application.index.values())),
            tried=self.done,
            added=self.added,
            with_recipe=sum(code in known_costs for code in self._codes[: self.done]),
        )


def checked_predecessor(pattern: Pattern, subject: Subject) -> Cells:
    """Return a pattern's cells without their colours. Raises QuadratError unless it becomes the subject's shape."""
    cells = arrays.plain(subject_of(pattern, coloured=False).cells)
    if not predecessors.becomes(cells, subject.code, observer_for(subject.rule)):
        raise QuadratError(
            f"a predecessor doesn't become {subject.code}, standing apart, within {predecessors.MAX_GENERATIONS:,} "
            f"generations and {predecessors.MAX_CELLS:,} cells"
        )
    return cells


def work_towards(
    database: Database,
    subject: Subject,
    colours: int | None,
    patterns: Sequence[Cells],
    seconds: float,
    workers: Workers,
    progress: Progress | None,
) -> None:
    """Search until the time is up, or until there is a recipe, or a cheaper one than before.

    The goal is the subject in so many `colours`, or else in its own. The `patterns` become its shape.
    """
    observer, began = observer_for(subject.rule), time.monotonic()
    code, deadline = subject.code, began + seconds
    count, is_searchable = colours or len(np.unique(subject.cells[:, 2])), not answers.why_unsearchable(subject)

    def tell(_: float) -> None:
        if progress:
            progress(min((time.monotonic() - began) / seconds, 1.0))

    sitting = Sitting(deadline, workers, tell)

    def cost_now() -> int | None:
        return answers.recipe_for(database, subject, colours, 0).cost

    def plain_cost() -> int | None:
        return costs.graph_to(database, observer.rule.digest, [code]).costs().get(code)

    # The shape comes first. Gliders of one colour make it in that colour.
    if (before := plain_cost()) is None or count == 1:
        if not patterns and code.startswith("xs") and len(subject.cells) <= components.MAX_CELLS:
            _by_components(database, code, observer, began + seconds / 3 if is_searchable else deadline)
        if is_searchable and plain_cost() == before:
            recipe_job.work_towards(database, observer, code, sitting, patterns)
    if is_searchable and count > 1 and (before or (plain_cost() and cost_now() is None)):
        shape = subject if colours is None else Subject(arrays.plain(subject.cells), subject.rule)
        simpler = in_two_colours(shape) if count == 2 else None
        recolouring_job.work_towards(database, simpler or subject, colours is None, cost_now, sitting)


def _by_components(database: Database, code: str, observer: Observer, deadline: float) -> None:
    """Store the cheapest chain of components to a still life that is found by the deadline."""
    digest = observer.rule.digest
    index = components.index_of(database.read(stored_steps.of_rule, digest), observer)
    chain = components.chain_to(code, index, database.read(stored_steps.costs, digest), observer, deadline, 1 << 30)
    store_steps(database, observer, chain)
