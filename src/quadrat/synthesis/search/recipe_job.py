"""The search for plain recipes, as a job on a catalog."""

import math
from collections.abc import Sequence

import xxhash

from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.jobs import runner
from quadrat.jobs.runner import Job, Progress
from quadrat.jobs.workers import Workers
from quadrat.store import steps as stored_steps
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Specification
from quadrat.store.records import Record
from quadrat.synthesis.recipes.costs import update as update_costs
from quadrat.synthesis.search import collision_job, likeness
from quadrat.synthesis.search.recipe_search import DRAWS, Prospector
from quadrat.synthesis.search.worker import Findings, Task

ENDLESS = 10**18
# A stepping stone has at most this many more cells than the goal.
_SPARE_CELLS = 3
# Converters are taken from so many of the stored steps, the cheapest first.
_MOST_LEARNED = 3000


class ProspectorJob(Job[Findings, dict[str, int]]):
    """Its items are tasks, and its report is the cost of each goal that has one.

    Each task is chosen by the results that have come in, so only a search with one worker repeats exactly.
    """

    noun = "search"
    largest_shard = 1

    def __init__(
        self,
        database: Database,
        observer: Observer,
        goals: Sequence[str],
        stones: Sequence[str],
        tasks: int,
        draws: int = DRAWS,
    ) -> None:
        rule, self._observer = entries.stored_rule(observer.rule), observer
        values = {"goals": xxhash.xxh3_128_hexdigest(" ".join(goals).encode())}
        super().__init__(database, Specification("recipes", rule, values), tasks)
        self.prospector = Prospector(observer, goals, stones, database.read(stored_steps.costs, rule.digest), draws)
        links = database.read(stored_steps.leading_to, rule.digest, self.prospector.codes)
        converting = sorted((link for link in links if link.input), key=lambda link: link.cost)[:_MOST_LEARNED]
        self.prospector.learn(database.read(stored_steps.numbered, [link.id for link in converting]).values())
        self._pending: list[Record] = []
        self.stops_when_cheaper = False
        """Whether it ends as soon as a goal gets a recipe, or a cheaper one."""
        self._first_costs = self.report()

    def work_for(self, start: int, stop: int) -> Task:
        return self.prospector.task(start)

    def take(self, shard: Findings) -> None:
        self._pending += collision_job.records_for(self.database, self._observer, self.prospector.take(shard))

    def store(self, connection: Connection) -> None:
        collision_job.put(connection, self._pending)

    def stored(self) -> None:
        self._pending = []

    def report(self) -> dict[str, int]:
        costs = self.prospector.network.costs
        return {goal: costs[goal] for goal in self.prospector.goals if goal in costs}

    @property
    def is_over(self) -> bool:
        return super().is_over or (self.stops_when_cheaper and self.report() != self._first_costs)


def work_towards(
    database: Database,
    observer: Observer,
    code: str,
    deadline: float = math.inf,
    workers: Workers = Workers(),  # noqa: B008
    tell: Progress | None = None,
    draws: int = DRAWS,
) -> None:
    """Search until the deadline, by `time.monotonic`, or until an object has a recipe or a cheaper one."""
    digest, largest = observer.rule.digest, likeness.population(code, observer) + _SPARE_CELLS
    costs, still = database.read(stored_steps.costs, digest), database.read(stored_steps.still_lifes, digest, largest)
    job = ProspectorJob(database, observer, [code], likeness.stones_for(code, still, costs, observer), ENDLESS, draws)
    job.deadline, job.stops_when_cheaper = deadline, True
    runner.run(job, workers, tell)
    update_costs(database)
