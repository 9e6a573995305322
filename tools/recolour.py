"""Rebuild steps/colours.sjk: search for recolouring steps until the tables of the small still lifes are full.

Each round takes what is known so far, the file's own steps too, and shares out its salvos: some evenly, and the rest
to the kinds that have been giving new circuits for the objects that lack most. Nothing depends on the clock.
"""

import itertools
import math
import random
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import quadrat
from quadrat.catalog import entries
from quadrat.colour.ancestry import from_keys
from quadrat.colour.subject import palette_of
from quadrat.store.records import Step
from quadrat.synthesis.recipes.graph import Graph
from quadrat.synthesis.recipes.routes import RouteSearch
from quadrat.synthesis.salvos.converters import Converter, Converters
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoKind, filter_for
from quadrat.synthesis.search.recipe_search import RecipeSearch
from quadrat.synthesis.search.recolouring import (
    KindStatistics,
    Need,
    Recolouring,
    RecolouringSearch,
    kinds_for,
    known_colourings,
)
from quadrat.synthesis.search.worker import with_converters
from tools import collide, step_folder, still_lifes
from tools.step_folder import LIFE

STEPS = "colours.sjk"
UP_TO_6 = ["xs4_33", "xs4_252", "xs5_253", "xs6_bd", "xs6_356", "xs6_696", "xs6_39c", "xs6_25a4"]
OF_7 = ["xs7_3lo", "xs7_2596", "xs7_178c", "xs7_25ac"]
OF_8 = [f"xs8_{code}" for code in ("3pm", "6996", "35ac", "69ic", "32qk", "31248c", "25ak8", "178k8", "312ko")]
STILL_LIFES = [*UP_TO_6, *OF_7, *OF_8]

_MOST_VARIED_GLIDERS = 5
_ITEMS_IN_A_ROUND, _VARIED_IN_A_ROUND, _CONVERTER_TASKS = 300, 400, 150


def explored(steps: Iterable[Step], rule: str, codes: Iterable[str]) -> RouteSearch:
    routes = RouteSearch(Graph.of(steps), set(codes), LIFE, palette_of(quadrat.load_rule(rule)))
    routes.explore(effort=1 << 62)
    return routes


@dataclass(frozen=True)
class Goal:
    """A goal is a share of all the colourings of some objects in a rule, or of those with so many `colours`."""

    rule: str
    codes: Sequence[str]
    colours: int | None = None
    share: float = 1

    def met(self, routes: RouteSearch, code: str) -> list[bytes]:
        known, shape = list(routes.costs(code)), routes.shape(code)
        counts = shape.colour_counts(from_keys(known, len(shape.cells)))
        return [colouring for colouring, count in zip(known, counts, strict=True) if self.colours in (None, count)]

    def lacking(self, routes: RouteSearch) -> dict[str, int]:
        """Return how many colourings each object lacks, or nothing if the share has been reached."""
        counts = {code: routes.shape(code).counts() for code in self.codes}
        totals = {code: own[self.colours] if self.colours else sum(own.values()) for code, own in counts.items()}
        lacking = {code: total - len(self.met(routes, code)) for code, total in totals.items()}
        if sum(lacking.values()) <= (1 - self.share) * sum(totals.values()):
            return {}
        return {code: count for code, count in lacking.items() if count}


class Multicolour(Goal):
    """This goal is one colouring of each object that has more than one colour."""

    def met(self, routes: RouteSearch, code: str) -> list[bytes]:
        return [colouring for colouring in routes.costs(code) if any(colouring)][:1]

    def lacking(self, routes: RouteSearch) -> dict[str, int]:
        return {code: 1 for code in self.codes if routes.costs(code) and not self.met(routes, code)}


@dataclass
class ColourSearch:
    steps: list[Step]
    intermediates: list[str]
    """Further still lifes, through which colours may pass."""
    converters: list[Converter] = field(default_factory=list)
    items: int = 0

    def gather_converters(self, larger: list[str]) -> None:
        """Run a short search for plain recipes, which is the quickest route to many converters."""
        search = RecipeSearch(LIFE, [*STILL_LIFES, *self.intermediates, *larger], [], Graph.of(self.steps).costs())
        for number in range(_CONVERTER_TASKS):
            search.take(search.task(number)(number, number + 1, math.inf)[1])
        self.converters += search.converters

    def pursue(
        self, goals: Sequence[Goal], helpers: Sequence[str] = (), rounds: float = math.inf, inputs: Sequence[str] = ()
    ) -> None:
        """Search until some goals in one rule are met. New colourings of the `helpers` are kept too."""
        rule, statistics, inputs = (
            quadrat.load_rule(goals[0].rule),
            KindStatistics(),
            inputs or [*STILL_LIFES, *self.intermediates],
        )
        for turn in itertools.count():
            routes = explored(self.steps, rule.name, [*inputs, *(code for goal in goals for code in goal.codes)])
            lacking = {code: count for goal in goals for code, count in goal.lacking(routes).items()}
            print(f"{time.process_time():.0f} s, {len(self.steps)} steps. {rule} lacks {lacking}", flush=True)
            if not lacking or turn >= rounds:
                return
            codes = [*lacking, *Goal(rule.name, helpers).lacking(routes)]
            needs = {code: Need(frozenset(routes.costs(code)), is_urgent=code in lacking) for code in codes}
            # A still life's last few colourings are those in which neighbours differ most.
            few = [code for code, count in lacking.items() if count <= 5 and code in STILL_LIFES[3:]]
            needs |= {code: replace(needs[code], least_variety=5) for code in few}
            inputs_known = {
                code: known_colourings(routes, code) for code in ["", *inputs] if not code or routes.costs(code)
            }
            kinds = [kind for code in inputs_known for kind in kinds_for(code, LIFE)]
            # The converters are tried in every round, since the inputs gain colourings. Every other round has no more.
            chosen = [kind for kind in kinds if not kind.parts]
            if turn % 2:
                chosen += statistics.shared_out(
                    [kind for kind in kinds if kind.parts], list(lacking), _ITEMS_IN_A_ROUND
                )
            search = RecolouringSearch(
                Recolouring(entries.stored_rule(rule), kinds, inputs_known, needs, Converters(self.converters))
            )
            for kind in chosen:
                self._try(search, kind)
            statistics.add(search.statistics)
            known = (step for step in self.steps if len(step.gliders) <= _MOST_VARIED_GLIDERS)
            self.vary(search, [step for step in known if step.output in lacking and step.input in inputs_known])

    def vary(self, search: RecolouringSearch, parents: list[Step]) -> None:
        """Try variations of some steps, and of the best of those in turn. This suits products that are rarely made."""
        pool = [(len(set(step.outputs)), Candidate.of(step)) for step in parents]
        chance = random.Random(self.items)
        if not pool:
            return
        for _ in range(_VARIED_IN_A_ROUND):
            weights = [2.0 ** (min(variety, 7) - len(candidate.gliders)) for variety, candidate in pool]
            self.items, search.candidates = self.items + 1, []
            self.steps += search.varied(chance.choices(pool, weights)[0][1], self.items)
            pool += search.candidates

    def _try(self, search: RecolouringSearch, kind: SalvoKind) -> None:
        self.items += 1
        self.steps += search.item(kind, self.items)
        if kind.parts:
            rich = {
                (variety, candidate.output): candidate
                for variety, candidate in reversed(search.candidates)
                if variety >= 4
            }
            self.converters += [converter for _, converter in with_converters(rich.values(), filter_for(LIFE))]


TABLES = [Goal("QuadLife", UP_TO_6), Goal("QuadLife", OF_7, 2), Goal("QuadLife", OF_8, 2, share=0.85)]
IN_IMMIGRATION = Goal("Immigration", STILL_LIFES, share=0.9)
NIEMIECS = Multicolour("QuadLife", [row["apgcode"] for row in collide.niemiec()])


def used(steps: list[Step]) -> set[Step]:
    """Return the steps on the cheapest route to each colouring that is a goal."""
    found = set()
    for goals in ([*TABLES, NIEMIECS], [IN_IMMIGRATION]):
        routes = explored(steps, goals[0].rule, [code for goal in goals for code in goal.codes])
        for goal in goals:
            ways = [routes.to(code, colouring)[0] for code in goal.codes for colouring in goal.met(routes, code)]
            while ways:
                found |= {route.step for route in ways}
                ways = [route.before for route in ways if route.before]
    return found


def main() -> None:
    known = step_folder.read()
    others = set(known) - set(step_folder.read(STEPS))
    search = ColourSearch(known, still_lifes.codes(9, 10))
    search.gather_converters(still_lifes.codes(11, 12))
    # Two colours are far quicker to search, and the steps that serve them serve most of the rest.
    search.pursue([IN_IMMIGRATION], [*STILL_LIFES, *search.intermediates], rounds=12)
    search.pursue(TABLES)
    # An oscillator that comes out in one colour can often have a cell of its stator born again.
    oscillators = [
        code for code in NIEMIECS.lacking(explored(search.steps, "QuadLife", NIEMIECS.codes)) if "xp" in code
    ]
    search.pursue([NIEMIECS], rounds=20, inputs=[*STILL_LIFES, *oscillators])
    step_folder.write(STEPS, used(search.steps) - others)


if __name__ == "__main__":
    main()
