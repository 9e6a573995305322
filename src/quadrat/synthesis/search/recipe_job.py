"""The search for plain recipes, as a job on a catalog."""

from collections.abc import Sequence

import xxhash

from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.store import steps as stored_steps
from quadrat.store.database import Database
from quadrat.store.jobs import Specification
from quadrat.synthesis.search import predecessors, similarity
from quadrat.synthesis.search.recipe_search import DRAWS, RecipeSearch
from quadrat.synthesis.search.storing import Sitting, StepJob
from quadrat.synthesis.search.worker import RecipeTask, TaskResult
from quadrat.synthesis.steps import replay

ENDLESS = 10**18
# An intermediate has at most this many more cells than the goal.
_SPARE_CELLS = 3
# Converters are taken from so many of the stored steps, the cheapest first.
_MOST_LEARNED = 3000


class RecipeJob(StepJob[TaskResult, dict[str, int]]):
    """The items of this job are tasks, and its report is the cost of each goal that has one.

    Each task is chosen by the results that have come in, so only a search with one worker repeats exactly.
    """

    largest_shard = 1

    def __init__(
        self,
        database: Database,
        observer: Observer,
        goals: Sequence[str],
        intermediates: Sequence[str],
        tasks: int,
        draws: int = DRAWS,
    ) -> None:
        rule = entries.stored_rule(observer.rule)
        values = {"goals": xxhash.xxh3_128_hexdigest(" ".join(goals).encode())}
        super().__init__(database, Specification("recipes", rule, values), tasks, observer)
        costs = database.read(stored_steps.costs, rule.digest)
        self.search = RecipeSearch(observer, goals, intermediates, costs, draws)
        links = database.read(stored_steps.leading_to, rule.digest, self.search.codes)
        converting = sorted((link for link in links if link.input), key=lambda link: link.cost)[:_MOST_LEARNED]
        self.search.learn(database.read(stored_steps.numbered, [link.id for link in converting]).values())
        for goal in goals:
            self.search.predecessors += [(soup, goal) for soup in predecessors.sample_soups(database, goal, observer)]
        self.stops_when_cheaper = False
        """Whether it ends as soon as a goal gets a recipe, or a cheaper one."""
        self._first_costs = self.report()

    def work_for(self, start: int, stop: int) -> RecipeTask:
        return self.search.task(start)

    def take(self, shard: TaskResult) -> None:
        self.keep(self.search.take(shard))

    def report(self) -> dict[str, int]:
        costs = self.search.graph.costs
        return {goal: costs[goal] for goal in self.search.goals if goal in costs}

    @property
    def is_over(self) -> bool:
        return super().is_over or (self.stops_when_cheaper and self.report() != self._first_costs)


def work_towards(
    database: Database,
    observer: Observer,
    code: str,
    sitting: Sitting,
    patterns: Sequence[Cells] = (),
    draws: int = DRAWS,
) -> None:
    """Search until the deadline, or until an object has a recipe or a cheaper one. The `patterns` become it."""
    digest, largest = observer.rule.digest, len(replay.cycle_of(code, observer).phases[0]) + _SPARE_CELLS
    costs, still = database.read(stored_steps.costs, digest), database.read(stored_steps.still_lifes, digest, largest)
    intermediates = similarity.intermediates_for(code, still, costs, observer)
    job = RecipeJob(database, observer, [code], intermediates, ENDLESS, draws)
    job.search.predecessors.extendleft((pattern, code) for pattern in reversed(patterns))
    job.stops_when_cheaper = True
    sitting.run(job)
