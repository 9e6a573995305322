"""The search for steps that give one object a colouring which it lacks, as a job."""

import time
from collections.abc import Callable

from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.colour.subject import Subject
from quadrat.store import steps as stored_steps
from quadrat.store.database import Database
from quadrat.store.jobs import Specification
from quadrat.synthesis.recipes.costs import graph_to, routes_to
from quadrat.synthesis.recipes.graph import still_population
from quadrat.synthesis.recipes.routes import RouteSearch
from quadrat.synthesis.salvos.converters import Converters
from quadrat.synthesis.salvos.salvo_filter import Candidate, filter_for
from quadrat.synthesis.search import recolouring, similarity
from quadrat.synthesis.search.recipe_job import ENDLESS
from quadrat.synthesis.search.recolouring import NO_LIMIT, KindStatistics, Need, Recolouring, RecolouringShard
from quadrat.synthesis.search.storing import Sitting, StepJob
from quadrat.synthesis.search.worker import with_converters
from quadrat.synthesis.steps import replay

_FIRST_TURN_SECONDS, _LONGEST_TURN_SECONDS = 2.0, 20.0
_MOST_INPUTS, _MOST_CONVERTERS = 6, 2000


class RecolouringJob(StepJob[RecolouringShard, None]):
    """This job is one turn of the search. It ends early when it has made the goal."""

    def __init__(
        self, database: Database, plan: Recolouring, code: str, observer: Observer, statistics: KindStatistics
    ) -> None:
        # The position is that of all searches for this shape, so that no salvo is drawn twice.
        super().__init__(database, Specification("recolouring", plan.rule, {"shape": code}), ENDLESS, observer)
        self._plan, self._statistics = plan, statistics

    def work_for(self, start: int, stop: int) -> Recolouring:
        return self._plan

    def take(self, shard: RecolouringShard) -> None:
        self._statistics.add(shard.statistics)
        self.keep(shard.steps)
        if shard.has_goal:
            self.deadline = 0

    def report(self) -> None:
        """Return nothing, since the job's results are the steps that it stores."""


def work_towards(
    database: Database, subject: Subject, is_exact: bool, cost_now: Callable[[], int | None], sitting: Sitting
) -> None:
    """Search until the deadline, or until `cost_now` falls. The subject's shape must have a recipe.

    If it `is_exact`, the subject's own colouring is the goal. Any new colouring is kept, since it may lead to others.
    """
    statistics, seconds, first_cost = KindStatistics(), _FIRST_TURN_SECONDS, cost_now()
    code, converters = subject.code, _converters(database, subject.shapes)
    while time.monotonic() < sitting.deadline:
        routes, inputs = _surroundings(database, subject, code)
        goal = routes.least(subject) if is_exact else None
        needs = _needs(routes, code, inputs, goal, NO_LIMIT if first_cost is None else first_cost - 1)
        made = [*filter(routes.costs, inputs), ""]
        inputs_known = {each: recolouring.known_colourings(routes, each) for each in made}
        kinds = [kind for each in inputs_known for kind in recolouring.kinds_for(each, subject.shapes)]
        kinds = [kind for kind in kinds if kind.gliders + inputs_known[kind.input].costs.min() <= needs[code].limit]
        if not any(kind.parts for kind in kinds):
            return
        # Half of the effort that is steered goes to the object itself.
        kinds = statistics.shared_out(kinds, [*needs, *[code] * len(needs)], 1000)
        plan = Recolouring(entries.stored_rule(subject.rule), kinds, inputs_known, needs, converters)
        job = RecolouringJob(database, plan, code, subject.shapes, statistics)
        sitting.run(job, seconds)
        seconds = min(2 * seconds, _LONGEST_TURN_SECONDS)
        if job.added and cost_now() != first_cost:
            return


def _converters(database: Database, observer: Observer) -> Converters:
    """Return the converters of the oldest steps that change one still life into another."""
    known = database.read(stored_steps.conversions, observer.rule.digest, _MOST_CONVERTERS)
    small = (Candidate.of(step) for step in known if similarity.can_be_input(step.input, observer))
    return Converters(converter for _, converter in with_converters(small, filter_for(observer)))


def _surroundings(database: Database, subject: Subject, code: str) -> tuple[RouteSearch, list[str]]:
    """Return the routes to the objects to aim at, and those objects, the likeliest first."""
    observer, costs = subject.shapes, database.read(stored_steps.costs, subject.shapes.rule.digest)
    distances = graph_to(database, observer.rule.digest, [code]).distances_to([code])
    sources = sorted((each for each in distances if each in costs), key=lambda each: (distances[each], costs[each]))
    sources = [each for each in sources[:50] if similarity.can_be_input(each, observer)]
    inputs = list(dict.fromkeys([*sources[:_MOST_INPUTS], *_most_alike(code, costs, observer)]))
    routes = routes_to(database, subject, [code, *inputs])
    routes.explore()
    return routes, inputs


def _needs(routes: RouteSearch, code: str, inputs: list[str], goal: bytes | None, limit: int) -> dict[str, Need]:
    """Return what the object lacks within a limit of gliders, and what the inputs that lead to it lack."""
    distances, needs = routes.graph.distances_to([code]), {}
    for each in dict.fromkeys([code, *(each for each in inputs if each in distances)]):
        own_limit = limit - distances[each]
        known = frozenset(colouring for colouring, cost in routes.costs(each).items() if cost <= own_limit)
        if each == code or not (each.startswith("xs") and len(known) == sum(routes.shape(each).counts().values())):
            needs[each] = Need(known, own_limit, goal, is_urgent=True) if each == code else Need(known, own_limit)
    return needs


def _most_alike(code: str, costs: dict[str, int], observer: Observer) -> list[str]:
    """Return the few cheap still lifes that differ from an object in the fewest cells, however they are laid on it."""
    wanted = replay.cycle_of(code, observer).phases[0]
    still = [other for other in costs if other.startswith("xs") and other != code]
    remoteness = {other: costs[other] + abs(still_population(other) - len(wanted)) for other in still}
    near = sorted(still, key=lambda other: (remoteness[other], other))
    near = [other for other in near[:300] if similarity.can_be_input(other, observer)]
    scores = dict(zip(near, similarity.distances([code], near, observer)[0].tolist(), strict=True)) if near else {}
    return sorted(scores, key=lambda other: (scores[other] + costs[other], other))[:_MOST_INPUTS]
