"""Searching for steps that give objects colourings which they lack.

The sieve finds salvos that turn one object into another, or back into itself, without regard to colour. The tracer
gives each one's ancestry circuit. Every known colouring of the input then goes through that, with gliders of every
colour, and the salvo is kept if a missing colouring comes out. It then serves all later colourings of its input too.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.colour.ancestry import Ancestry, Colours, Palette, distinct, keys_of
from quadrat.colour.colourings import Shape
from quadrat.colour.outcomes import Circuit, Outcomes
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.rules.rule import automaton_of
from quadrat.store.records import Step, StoredRule
from quadrat.synthesis.recipes.routes import Routes, ancestry_of, paints_for
from quadrat.synthesis.salvos.circuits import Tracer
from quadrat.synthesis.salvos.converters import Converters
from quadrat.synthesis.salvos.salvo_filter import Aim, Lead, Wanted, replayed, sieve_for
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import observer_for

SALVOS = 50_000
"""In one item of the search."""
NO_LIMIT = 1 << 30

# A few late gliders can often clear away this many cells of debris.
_MOST_DEBRIS, _MOST_CLEANERS, _OWN_DEBRIS = 19, 3, 9
# Of each product, so many salvos of an item are traced, the cleanest first.
_MOST_TRACED = 300
# An item gives so many steps to one product, besides a step to its goal.
_MOST_STEPS = 3
_MOST_VARIED, _VARIATIONS = 2, 4000
# The sparks are those of so many collisions, and others are found when these may have been used up.
_SPARK_DRAWS, _ITEMS_AN_EDITION = 1 << 19, 500
_MOST_STARTS, _MOST_TRIED = 4096, 1 << 18
_CLEANING_LANES, _CLEANING_TRIES, _CLEANING_TIME = 34, 4, 80


@dataclass(frozen=True)
class Stock:
    """The known colourings of an input, each in every way that it can lie, and their costs."""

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


def stock_of(routes: Routes, code: str) -> Stock:
    if not code:
        return Stock(np.zeros((1, 0), np.uint8), np.zeros(1, np.int64))
    costs, shape = routes.costs(code), routes.shape(code)
    lasting = np.frombuffer(b"".join(costs), np.uint8).reshape(len(costs), -1)
    origins, starts = map(np.concatenate, zip(*shape.images(lasting), strict=True))
    rows = distinct(shape.palette.renamed(starts) if shape.palette.symmetric else starts)
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_STARTS]
    return Stock(starts[rows], np.array(list(costs.values()))[origins[rows]])


def _stator(code: str, observer: Observer) -> int:
    """How many of an object's cells are always alive."""
    return len(set.intersection(*(set(map(tuple, phase.tolist())) for phase in replay.cycle_of(code, observer).phases)))


def aims_at(code: str, observer: Observer) -> list[Aim]:
    """Salvos that smash an input stir its colours most, and those that must spare some cells keep most of them.

    An aim with no parts stands for the converters.
    """
    if not code:
        return [Aim("", (3, 1)), Aim("", (2, 2)), Aim("", (2, 1), order=2)]
    aims = [Aim(code, (1, 1)), *(Aim(code, parts, spread=1, window=6) for parts in ((3,), (2, 1)))]
    if (keep := min(_stator(code, observer) - 1, 3)) > 0:
        sparing = [Aim(code, parts, spread=2, keep=keep, generations=72) for parts in ((3,), (4,), (2, 1), (1, 1, 1))]
        aims = [*sparing, *aims]
    if code.startswith("xs"):
        aims.insert(0, Aim(code, ()))
    if len(sieve_for(observer).target(code).images(2)):
        aims.append(Aim(code, (1, 1), order=2))
    return aims


@dataclass(frozen=True)
class Recolouring:
    """What a worker needs for the search. Item n is `SALVOS` random salvos of one of the aims, which take turns."""

    rule: StoredRule
    """The colour variant."""
    aims: Sequence[Aim]
    stocks: Mapping[str, Stock]
    needs: Mapping[str, Need]
    converters: Converters

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, "Haul"]:
        search, deadline, found = Search(self), time.monotonic() + seconds, list[Step]()
        for item in range(start, stop):
            found += search.item(self.aims[item % len(self.aims)], item)
            if search.has_goal or time.monotonic() > deadline:
                return item + 1, Haul(found, search.steering, search.has_goal)
        return stop, Haul(found, search.steering, search.has_goal)


class Steering:
    """How much each aim has been tried, and how many new circuits it has given each product."""

    def __init__(self) -> None:
        self.spent = Counter[Aim]()
        self.promise: dict[str, Counter[Aim]] = defaultdict(Counter)

    def add(self, other: "Steering") -> None:
        self.spent += other.spent
        for code, gained in other.promise.items():
            self.promise[code] += gained

    def shared_out(self, aims: Sequence[Aim], products: Sequence[str], count: int) -> list[Aim]:
        """The aims that are untried, if there are any. Otherwise so many: a third evenly, and the rest by promise."""
        if untried := [aim for aim in aims if not self.spent[aim]]:
            return untried
        # Converters give the same every time, and so are left to the caller.
        aims = [aim for aim in aims if aim.parts]
        weights = np.full(len(aims), len(products) / 2 / len(aims))
        for code in products:
            rates = np.array([self.promise[code][aim] / self.spent[aim] for aim in aims]) ** 0.5
            weights += rates / rates.sum() if rates.any() else 0
        draw = np.random.default_rng(self.spent.total())
        return [aims[row] for row in draw.choice(len(aims), count, p=weights / weights.sum())]


@dataclass(frozen=True)
class Haul:
    steps: list[Step]
    steering: Steering
    has_goal: bool


class Search:
    """It remembers the circuits that it has tried and the colourings that it has made."""

    def __init__(self, plan: Recolouring) -> None:
        rule = entries.rule_of(plan.rule)
        self._plan, self._observer, self._palette = plan, observer_for(rule), Palette(automaton_of(rule))
        self._sieve, self._tracer = sieve_for(self._observer), Tracer(self._observer)
        self._wanted = Wanted(plan.needs, self._observer)
        self._known = {code: set(need.known) for code, need in plan.needs.items()}
        self._shapes = {
            code: Shape(replay.cycle_of(code, self._observer), self._observer, self._palette) for code in plan.needs
        }
        self._outcomes = {code: Outcomes(len(shape.cells), self._palette) for code, shape in self._shapes.items()}
        self._seen: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._limits = {keeps: np.full(len(plan.needs), 1 + _MOST_DEBRIS) for keeps in (False, True)}
        self.steering, self.has_goal = Steering(), False
        self.leads: list[tuple[int, Lead]] = []
        """Those of the latest item that had new circuits, each after its variety."""

    def item(self, aim: Aim, seed: int) -> list[Step]:
        """Try an aim's salvos, and then variations of the best that made something urgent."""
        self.steering.spent[aim] += 1
        self.leads = []
        found = list(self._drawn(aim, seed) if aim.parts else self._carried(aim))
        urgent = [(variety, lead) for variety, lead in self.leads if self._plan.needs[lead.output].is_urgent]
        for _, lead in sorted(urgent, key=lambda pair: -pair[0])[:_MOST_VARIED]:
            found += self.varied(lead, seed, aim)
        return found

    def _drawn(self, aim: Aim, seed: int) -> Iterator[Step]:
        limits, own = self._limits[bool(aim.keep)].copy(), self._wanted.numbers.get(aim.input)
        if aim.keep and own is not None:
            # Most salvos that spare part of the input spare all of it, and following their debris is slow.
            limits[own] = min(limits[own], _OWN_DEBRIS + 1) if self._plan.needs[aim.input].is_urgent else 0
        if not limits.any():
            return
        sparks = replace(aim, variety=_SPARK_DRAWS, edition=seed // _ITEMS_AN_EDITION)
        hits = self._sieve.hits(sparks, self._wanted, limits, seed, SALVOS)
        if aim.keep and own is not None and len(same := np.flatnonzero(hits[:, 0] == own)):
            salvos, cells = hits[same, 2:].reshape(len(same), -1, 3), _stator(aim.input, self._observer)
            spared = self._sieve.judged(aim.input, salvos, self._wanted, limits, cells, aim.generations)[:, 0] >= 0
            hits = np.delete(hits, same[spared], axis=0)
        for number in np.flatnonzero(np.bincount(hits[:, 0]) > _MOST_TRACED):
            # So common a product need not be looked for among as much debris.
            enough = np.sort(hits[hits[:, 0] == number, 1])[_MOST_TRACED]
            self._limits[bool(aim.keep)][number] = max(enough, 1)
        yield from self._sorted_out(aim, hits[:, 2:].reshape(len(hits), aim.gliders, 3), hits[:, :2])

    def _carried(self, aim: Aim) -> Iterator[Step]:
        """Try salvos that changed other still lifes, wherever this one looks the same."""
        limits, converters = np.full(len(self._wanted.codes), 1 + _MOST_DEBRIS), self._plan.converters
        for size in converters.sizes:
            salvos = converters.placed(aim.input, size, 0, self._sieve)
            results = self._sieve.judged(aim.input, salvos, self._wanted, limits, keep=2, generations=96)
            yield from self._sorted_out(aim, salvos, results)

    def varied(self, lead: Lead, seed: int, aim: Aim | None = None) -> Iterator[Step]:
        """Try a lead with a glider added or replaced. That often keeps its product, and gives it other parents."""
        aim, fewer = aim or Aim(lead.input, ()), list(lead.gliders)
        del fewer[seed % len(fewer)]
        for kept in filter(None, (lead.gliders, fewer)):
            leads = self._sieve.extended(lead, kept, self._wanted, 1 + _MOST_DEBRIS, seed, _VARIATIONS, every=True)
            results = np.array([(self._wanted.numbers[each.output], each.debris) for each in leads]).reshape(-1, 2)
            yield from self._sorted_out(aim, np.array([each.gliders for each in leads]), results)

    def _sorted_out(self, aim: Aim, salvos: Integers, results: Integers) -> Iterator[Step]:
        """`results` has the number of each salvo's product, or -1, and its debris."""
        order = np.argsort(results[:, 1], kind="stable")
        for number in sorted(set(results[:, 0].tolist()) - {-1}):
            rows = order[results[order, 0] == number][:_MOST_TRACED]
            yield from self._steps(aim, self._wanted.codes[number], salvos[rows], results[rows, 1])

    def _steps(self, aim: Aim, product: str, salvos: Integers, debris: Integers) -> Iterator[Step]:
        source, need, left = aim.input, self._plan.needs[product], _MOST_STEPS
        for traced in self._tracer.novel(source, product, salvos, self._seen[source, product], need.least_variety):
            # A circuit whose cells can differ more is worth more.
            self.steering.promise[product][aim] += 4 ** min(traced.variety, 12)
            least_gliders = salvos.shape[1] + bool(debris[traced.row])
            new = self._gain(source, product, traced.ancestry, least_gliders, self._outcomes[product])
            lead = Lead(source, product, tuple(map(tuple, salvos[traced.row].tolist())), int(debris[traced.row]))
            self.leads.append((traced.variety, lead))
            if not (need.goal in new or (new and left > 0)):
                continue
            for step in filter(None, (replayed(each, self._observer) for each in self._cleaned(lead, traced.settled))):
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
        """The missing colourings that a circuit makes, of those that `outcomes` hasn't given before."""
        stock = self._plan.stocks[source]
        starts = stock.starts[stock.costs + gliders <= self._plan.needs[product].limit]
        if not len(starts):
            return set()
        circuit = Circuit(ancestry, starts.shape[1])
        paints, _ = paints_for(len(circuit.gliders), len(starts), self._palette, not source, _MOST_TRIED)
        if (fresh := outcomes.fresh(circuit, starts, paints, _MOST_STARTS)) is None:
            return set()
        try:
            return set(keys_of(self._shapes[product].least(fresh.colours))) - self._known[product]
        except LimitError:
            return set()

    def _cleaned(self, lead: Lead, settled: int) -> list[Lead]:
        """A few leads with no debris, made by adding gliders one at a time once the reaction has `settled`."""
        if not lead.debris:
            return [lead]
        lanes = 2 * _CLEANING_LANES + 1
        direction, lane, phase = np.unravel_index(np.arange(4 * lanes * 2), (4, lanes, 2))
        lane = lane - _CLEANING_LANES
        for turn in range(_MOST_CLEANERS):
            # When its turn begins, each is still 20 cells short of the origin along its path.
            late = np.column_stack([direction, lane, settled + turn * _CLEANING_TIME + 80 - 2 * lane + phase])
            earlier = np.broadcast_to(lead.gliders, (len(late), len(lead.gliders), 3))
            limits = np.array([lead.debris if code == lead.output else 0 for code in self._wanted.codes])
            found = self._sieve.judged(lead.input, np.hstack([earlier, late[:, None]]), self._wanted, limits)
            rows = np.flatnonzero(found[:, 0] >= 0)
            leads = [
                replace(lead, gliders=(*lead.gliders, tuple(late[row].tolist())), debris=int(found[row, 1]))
                for row in rows[found[rows, 1].argsort(kind="stable")][:_CLEANING_TRIES]
            ]
            if not leads or not leads[0].debris:
                return [each for each in leads if not each.debris]
            lead = leads[0]
        return []
