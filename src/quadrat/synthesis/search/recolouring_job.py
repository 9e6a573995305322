"""The search for steps that give one object a colouring which it lacks, as a job."""

import time
from collections.abc import Callable

from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.colour.subject import Subject, own_colours
from quadrat.jobs import runner
from quadrat.jobs.runner import Job, Progress
from quadrat.jobs.workers import Workers
from quadrat.store import steps as stored_steps
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Specification
from quadrat.store.records import Record
from quadrat.synthesis.recipes import costs
from quadrat.synthesis.recipes.costs import graph_to
from quadrat.synthesis.recipes.graph import Graph
from quadrat.synthesis.recipes.routes import Routes, as_coded
from quadrat.synthesis.salvos.converters import Converters
from quadrat.synthesis.salvos.salvo_filter import Lead, sieve_for
from quadrat.synthesis.search import collision_job, likeness
from quadrat.synthesis.search.recolouring import NO_LIMIT, Haul, Need, Recolouring, Steering, aims_at, stock_of
from quadrat.synthesis.search.worker import with_converters
from quadrat.synthesis.steps import replay

_FIRST_TURN_SECONDS, _LONGEST_TURN_SECONDS = 2.0, 20.0
_MOST_INPUTS, _MOST_CONVERTERS = 6, 2000
_ENDLESS = 10**18


class RecolouringJob(Job[Haul, None]):
    """One turn of the search. It ends early when it has made the goal."""

    noun = "search"

    def __init__(
        self, database: Database, plan: Recolouring, code: str, observer: Observer, steering: Steering
    ) -> None:
        # The position is that of all searches for this shape, so that no salvo is drawn twice.
        super().__init__(database, Specification("recolouring", plan.rule, {"shape": code}), _ENDLESS)
        self._plan, self._observer, self._steering = plan, observer, steering
        self._pending: list[Record] = []
        self.added = 0

    def work_for(self, start: int, stop: int) -> Recolouring:
        return self._plan

    def take(self, shard: Haul) -> None:
        self._steering.add(shard.steering)
        self._pending += collision_job.records_for(self.database, self._observer, shard.steps)
        if shard.has_goal:
            self.deadline = 0

    def store(self, connection: Connection) -> None:
        self.added += collision_job.put(connection, self._pending)

    def stored(self) -> None:
        self._pending = []

    def report(self) -> None:
        """Its results are the steps that it stores."""


def work_towards(
    database: Database,
    subject: Subject,
    is_exact: bool,
    first_cost: int | None,
    cost_now: Callable[[], int | None],
    deadline: float,
    workers: Workers,
    tell: Progress,
) -> None:
    """Search until the deadline, or until `cost_now` falls. The subject's shape must have a recipe.

    If it `is_exact`, the subject's own colouring is the goal. Any new colouring is kept, since it may lead to others.
    """
    code, colours = as_coded(subject, own_colours(subject))
    steering, seconds = Steering(), _FIRST_TURN_SECONDS
    converters = _converters(database, subject.shapes)
    while time.monotonic() < deadline:
        routes, graph, inputs = _surroundings(database, subject, code)
        goal = routes.shape(code).least(colours)[0].tobytes() if is_exact else None
        needs = _needs(routes, graph, code, inputs, goal, NO_LIMIT if first_cost is None else first_cost - 1)
        stocks = {each: stock_of(routes, each) for each in [*inputs, ""] if not each or routes.costs(each)}
        aims = [aim for each in stocks for aim in aims_at(each, subject.shapes)]
        aims = [aim for aim in aims if aim.gliders + stocks[aim.input].costs.min() <= needs[code].limit]
        if not any(aim.parts for aim in aims):
            return
        # Half of the effort that is steered goes to the object itself.
        aims = steering.shared_out(aims, [*needs, *[code] * len(needs)], 1000)
        plan = Recolouring(entries.stored_rule(subject.rule), aims, stocks, needs, converters)
        job = RecolouringJob(database, plan, code, subject.shapes, steering)
        job.deadline, seconds = min(time.monotonic() + seconds, deadline), min(2 * seconds, _LONGEST_TURN_SECONDS)
        runner.run(job, workers, tell)
        costs.update(database)
        if job.added and cost_now() != first_cost:
            return


def _converters(database: Database, observer: Observer) -> Converters:
    """From the oldest steps that change one still life into another."""
    known = database.read(stored_steps.conversions, observer.rule.digest, _MOST_CONVERTERS)
    leads = (Lead(step.input, step.output, step.gliders, 0) for step in known)
    small = (lead for lead in leads if likeness.can_be_input(lead.input, observer))
    return Converters(converter for _, converter in with_converters(small, sieve_for(observer)))


def _surroundings(database: Database, subject: Subject, code: str) -> tuple[Routes, Graph, list[str]]:
    """The objects to aim at, the likeliest first, and every colouring of them that has a recipe."""
    observer, costs = subject.shapes, database.read(stored_steps.costs, subject.shapes.rule.digest)
    distances = graph_to(database, observer.rule.digest, [code]).distances_to([code])
    sources = sorted((each for each in distances if each in costs), key=lambda each: (distances[each], costs[each]))
    sources = [each for each in sources[:50] if likeness.can_be_input(each, observer)]
    inputs = list(dict.fromkeys([*sources[:_MOST_INPUTS], *_most_alike(code, costs, observer)]))
    graph = graph_to(database, observer.rule.digest, [code, *inputs])
    routes = Routes(graph, [code, *inputs], observer, subject.palette)
    routes.explore()
    return routes, graph, inputs


def _needs(
    routes: Routes, graph: Graph, code: str, inputs: list[str], goal: bytes | None, limit: int
) -> dict[str, Need]:
    """What the object lacks within a limit of gliders, and what the inputs that lead to it lack."""
    distances, needs = graph.distances_to([code]), {}
    for each in dict.fromkeys([code, *(each for each in inputs if each in distances)]):
        own_limit = limit - distances[each]
        known = frozenset(colouring for colouring, cost in routes.costs(each).items() if cost <= own_limit)
        if each == code or not (each.startswith("xs") and len(known) == sum(routes.shape(each).counts().values())):
            needs[each] = Need(known, own_limit, goal, is_urgent=True) if each == code else Need(known, own_limit)
    return needs


def _most_alike(code: str, costs: dict[str, int], observer: Observer) -> list[str]:
    """The few cheap still lifes that differ from an object in the fewest cells, however they are laid on it."""
    wanted = replay.cycle_of(code, observer).phases[0]
    still = [other for other in costs if other.startswith("xs") and other != code]
    near = sorted(still, key=lambda other: (costs[other] + abs(int(other[2:].partition("_")[0]) - len(wanted)), other))
    near = [other for other in near[:300] if likeness.can_be_input(other, observer)]
    scores = dict(zip(near, likeness.distances([code], near, observer)[0].tolist(), strict=True)) if near else {}
    return sorted(scores, key=lambda other: (scores[other] + costs[other], other))[:_MOST_INPUTS]
