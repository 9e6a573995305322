"""Searching for steps that give objects colourings which they lack.

The salvo filter finds salvos that turn one object into another, or back into itself, without regard to colour. The
tracer gives each one's ancestry circuit. Every known colouring of the input then goes through that, with gliders of
every colour, and the salvo is kept if a missing colouring comes out. It then serves all later colourings of its input
too.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.colour.ancestry import Ancestry, Colours, from_keys, keys_of
from quadrat.colour.outcomes import Outcomes, StepCircuit
from quadrat.colour.subject import palette_of
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.store.records import Step, StoredRule
from quadrat.synthesis.recipes.routes import RouteSearch, ancestry_of, glider_colourings, shape_of
from quadrat.synthesis.salvos.circuits import Tracer
from quadrat.synthesis.salvos.converters import Converters
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoKind, WantedObjects, filter_for, replayed
from quadrat.synthesis.search.sightings import Sighting, Sightings, stator_size
from quadrat.synthesis.steps.gliders import observer_for

NO_LIMIT = 1 << 30

# An item gives so many steps to one product, besides a step to its goal.
_MOST_STEPS = 3
_MOST_VARIED = 2
_MOST_STARTS, _MOST_TRIED = 4096, 1 << 18


@dataclass(frozen=True)
class KnownColourings:
    """These are an input's known colourings, each in every way that it can lie, and their costs."""

    starts: Colours
    costs: Integers


@dataclass(frozen=True)
class Need:
    """A colouring of a product is of use if it isn't `known`, and takes no more gliders than the `limit`."""

    known: frozenset[bytes]
    limit: int = NO_LIMIT
    goal: bytes | None = None
    is_urgent: bool = False
    """Whether it is wanted for itself, and not just as a way to others."""
    least_variety: int = 2
    """A circuit is tried only if so many of the product's cells can differ from one another."""


def known_colourings(routes: RouteSearch, code: str) -> KnownColourings:
    """Return an object's known colourings, or a random sample if they are many. The empty code has one."""
    if not code:
        return KnownColourings(np.zeros((1, 0), np.uint8), np.zeros(1, np.int64))
    costs, shape = routes.costs(code), routes.shape(code)
    origins, starts = shape.distinct_images(from_keys(costs, len(shape.cells)))
    rows = np.random.default_rng(0).permutation(len(starts))[:_MOST_STARTS]
    return KnownColourings(starts[rows], np.array(list(costs.values()))[origins[rows]])


def kinds_for(code: str, observer: Observer) -> list[SalvoKind]:
    """Return the kinds of salvo to aim at an input. A kind with no parts stands for the converters.

    Salvos that smash an input stir its colours most, and those that must spare some cells keep most of them.
    """
    if not code:
        return [SalvoKind("", (3, 1)), SalvoKind("", (2, 2)), SalvoKind("", (2, 1), order=2)]
    kinds = [SalvoKind(code, (1, 1)), *(SalvoKind(code, parts, spread=1, window=6) for parts in ((3,), (2, 1)))]
    if (keep := min(stator_size(code, observer) - 1, 3)) > 0:
        gentle = SalvoKind(code, spread=2, keep=keep, generations=72)
        sparing = [replace(gentle, parts=parts) for parts in ((3,), (4,), (2, 1), (1, 1, 1))]
        kinds = [*sparing, *kinds]
    if code.startswith("xs"):
        kinds.insert(0, SalvoKind(code, ()))
    if len(filter_for(observer).target(code).images(2)):
        kinds.append(SalvoKind(code, (1, 1), order=2))
    return kinds


@dataclass(frozen=True)
class Recolouring:
    """This is what a worker needs. Item n is a draw of random salvos of one of the kinds, which take turns."""

    rule: StoredRule
    """The colour variant."""
    kinds: Sequence[SalvoKind]
    inputs_known: Mapping[str, KnownColourings]
    needs: Mapping[str, Need]
    converters: Converters

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, "RecolouringShard"]:
        search, deadline, found = RecolouringSearch(self), time.monotonic() + seconds, list[Step]()
        for item in range(start, stop):
            found += search.item(self.kinds[item % len(self.kinds)], item)
            if search.has_goal or time.monotonic() > deadline:
                return item + 1, RecolouringShard(found, search.statistics, search.has_goal)
        return stop, RecolouringShard(found, search.statistics, search.has_goal)


class KindStatistics:
    """These say how much each kind of salvo has been tried, and how many new circuits it has given each product."""

    def __init__(self) -> None:
        self.spent = Counter[SalvoKind]()
        self.promise: dict[str, Counter[SalvoKind]] = defaultdict(Counter)

    def add(self, other: "KindStatistics") -> None:
        self.spent += other.spent
        for code, gained in other.promise.items():
            self.promise[code] += gained

    def shared_out(self, kinds: Sequence[SalvoKind], products: Sequence[str], count: int) -> list[SalvoKind]:
        """Return the untried kinds, if there are any. Otherwise return so many: a third evenly, and the rest by
        promise.
        """
        if untried := [kind for kind in kinds if not self.spent[kind]]:
            return untried
        # Converters give the same every time, and so are left to the caller.
        kinds = [kind for kind in kinds if kind.parts]
        weights = np.full(len(kinds), len(products) / 2 / len(kinds))
        for code in products:
            rates = np.array([self.promise[code][kind] / self.spent[kind] for kind in kinds]) ** 0.5
            weights += rates / rates.sum() if rates.any() else 0
        draw = np.random.default_rng(self.spent.total())
        return [kinds[row] for row in draw.choice(len(kinds), count, p=weights / weights.sum())]


@dataclass(frozen=True)
class RecolouringShard:
    steps: list[Step]
    statistics: KindStatistics
    has_goal: bool


class RecolouringSearch:
    """A worker's search remembers the circuits that it has tried and the colourings that it has made."""

    def __init__(self, plan: Recolouring) -> None:
        rule = entries.rule_of(plan.rule)
        self._plan, self._observer, self._palette = plan, observer_for(rule), palette_of(rule)
        self._sightings = Sightings(WantedObjects(plan.needs, self._observer), self._observer)
        self._tracer = Tracer(self._observer)
        self._known = {code: set(need.known) for code, need in plan.needs.items()}
        self._shapes = {code: shape_of(code, self._observer, self._palette) for code in plan.needs}
        self._outcomes = {code: Outcomes(len(shape.cells), self._palette) for code, shape in self._shapes.items()}
        self._seen: dict[tuple[str, str], set[int]] = defaultdict(set)
        self.statistics, self.has_goal = KindStatistics(), False
        self.candidates: list[tuple[int, Candidate]] = []
        """Those of the latest item that had new circuits, each after its variety."""

    def item(self, kind: SalvoKind, seed: int) -> list[Step]:
        """Try salvos of a kind, and then variations of the best that made something urgent. Return the steps found."""
        self.statistics.spent[kind] += 1
        self.candidates = []
        if kind.parts:
            is_urgent = kind.input in self._plan.needs and self._plan.needs[kind.input].is_urgent
            sightings = self._sightings.drawn(kind, seed, wants_input=is_urgent)
        else:
            sightings = self._sightings.carried(kind.input, self._plan.converters)
        found = [step for sighting in sightings for step in self._steps(kind, sighting)]
        urgent = [(variety, each) for variety, each in self.candidates if self._plan.needs[each.output].is_urgent]
        for _, candidate in sorted(urgent, key=lambda pair: -pair[0])[:_MOST_VARIED]:
            found += self.varied(candidate, seed, kind)
        return found

    def varied(self, candidate: Candidate, seed: int, kind: SalvoKind | None = None) -> Iterator[Step]:
        """Yield the steps among variations of a candidate. They count towards the `kind` of salvo that it came from."""
        for sighting in self._sightings.varied(candidate, seed):
            yield from self._steps(kind or SalvoKind(candidate.input, ()), sighting)

    def _steps(self, kind: SalvoKind, sighting: Sighting) -> Iterator[Step]:
        """Yield a few steps that make missing colourings, from salvos that all leave one product."""
        source, product = sighting.input, sighting.product
        need, seen, left = self._plan.needs[product], self._seen[source, product], _MOST_STEPS
        for traced in self._tracer.novel(source, product, sighting.salvos, seen, need.least_variety):
            # A circuit whose cells can differ more is worth more.
            self.statistics.promise[product][kind] += 4 ** min(traced.variety, 12)
            candidate = sighting.candidate(traced.row)
            least_gliders = len(candidate.gliders) + bool(candidate.debris)
            new = self._gain(source, product, traced.ancestry, least_gliders, self._outcomes[product])
            self.candidates.append((traced.variety, candidate))
            if not (need.goal in new or (new and left > 0)):
                continue
            cleaned = self._sightings.cleaned(candidate, traced.settled)
            for step in filter(None, (replayed(each, self._observer) for each in cleaned)):
                # The engine's own circuit decides, since a glider that cleans up may have touched the product.
                afresh = Outcomes(len(step.outputs), self._palette)
                if new := self._gain(source, product, ancestry_of(step, self._observer), len(step.gliders), afresh):
                    self._known[product] |= new
                    self.has_goal |= need.goal in new
                    left -= 1
                    yield step
                    break
            else:
                # What this salvo would have made must not pass for seen.
                self._outcomes[product] = Outcomes(len(traced.ancestry.outputs), self._palette)

    def _gain(self, source: str, product: str, ancestry: Ancestry, gliders: int, outcomes: Outcomes) -> set[bytes]:
        """Return the missing colourings that a circuit makes, of those that `outcomes` hasn't given before."""
        known = self._plan.inputs_known[source]
        starts = known.starts[known.costs + gliders <= self._plan.needs[product].limit]
        if not len(starts):
            return set()
        circuit = StepCircuit(ancestry, starts.shape[1])
        glider_colours, _ = glider_colourings(len(circuit.gliders), len(starts), self._palette, not source, _MOST_TRIED)
        if (fresh := outcomes.fresh(circuit, starts, glider_colours, _MOST_STARTS)) is None:
            return set()
        try:
            return set(keys_of(self._shapes[product].least(fresh.colours))) - self._known[product]
        except LimitError:
            return set()
