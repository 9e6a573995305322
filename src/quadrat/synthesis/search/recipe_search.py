"""The search for plain recipes: what to try next, as a task for a worker. See docs/internals/syntheses.md."""

import itertools
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.store.records import Step
from quadrat.synthesis.salvos.converters import Converter, Converters
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoKind, filter_for, replayed
from quadrat.synthesis.salvos.seeds import seeds_of
from quadrat.synthesis.search import predecessors, similarity, worker
from quadrat.synthesis.search.candidates import MOST_DEBRIS, UNKNOWN, CandidateGraph, Costs, debris_limits, estimate
from quadrat.synthesis.search.worker import Cleanups, ConverterTrials, RandomSalvos, RecipeTask, SeedTrials, Variations

Option = TypeVar("Option")

DRAWS = 1 << 19
"""The salvos in a task, which then takes about half a second."""
# Everything else is built on what two or three gliders make.
_FIRST = (SalvoKind(parts=(2, 1)), SalvoKind(parts=(1, 1, 1), spread=4, window=12), SalvoKind(parts=(1, 1)))
# Kinds of salvo, each with its share of the draws.
_FROM_NOTHING = {SalvoKind(parts=(3, 1)): 8, SalvoKind(parts=(2, 2)): 2, SalvoKind(parts=(2, 1, 1)): 6}
_FROM_NOTHING |= {SalvoKind(parts=(3, 2)): 1, SalvoKind(parts=(4, 1)): 1}
_SYMMETRIC = {
    SalvoKind(parts=parts, order=order, spread=spread, most_cells=140): share
    for parts, order, share in (
        ((1, 1), 2, 1),
        ((2, 1), 2, 6),
        ((3,), 2, 3),
        ((3, 1), 2, 3),
        ((2, 2), 2, 2),
        ((1, 1), 4, 1),
        ((2, 1), 4, 2),
        ((1, 1), 8, 0.2),
    )
    for spread in (3, 6)
}
_AT_OBJECTS = {
    SalvoKind(parts=parts, order=order, gentle=gentle, spread=1, window=4, keep=3, generations=72, most_cells=70): share
    for parts, order, gentle, share in (
        ((3,), 1, True, 8),
        ((4,), 1, True, 8),
        ((2, 2), 1, True, 3),
        ((2, 1), 1, True, 2),
        ((3, 2), 1, True, 3),
        ((3, 1), 1, True, 2),
        ((3,), 1, False, 2),
        ((2, 1), 1, False, 1),
        ((3,), 2, True, 2),
        ((2, 1), 2, False, 1),
    )
}
_FOR_PIECES = {
    SalvoKind(parts=(2,)): 1,
    SalvoKind(parts=(2, 1)): 4,
    SalvoKind(parts=(3, 1)): 3,
    SalvoKind(parts=(1, 1), order=2): 2,
}
_FOR_PIECES |= {SalvoKind(parts=(2, 1, 1)): 3, SalvoKind(parts=(3, 2)): 3}
_SEED_SHARE = 0.25
_FEW_GLIDERS = {(1,): 256, (1, 1): 4, (2,): 2}
# The share of each kind of search, for a still life and for anything else.
_STILL_SHARES = {"at objects": 5, "variations": 2.5, "from nothing": 2.5, "symmetric": 0.3}
_MOVING_SHARES = {"at objects": 1.5, "variations": 1.5, "from nothing": 1, "symmetric": 6}
_TASKS_AN_EDITION, _VARIATIONS_A_TASK, _CONVERSION_GLIDERS = 300, 50, 7.0
# Converters are carried to other objects after this many draws, or as many as there were before the last time.
_CARRY_EVERY = 80
# An object that costs no more than this turns up in any ash, so a candidate for it teaches nothing.
_COMMON = 3
_MOST_GLIDERS, _VARIED_DEBRIS = 24, 30
_CLEANUPS_A_TASK, _OBJECTS_A_TASK = 20, 200
# One draw in so many is given to some of the solver's predecessors instead, while they last.
_SOLVE_EVERY, _PREDECESSORS_A_TASK = 8, 40


class RecipeSearch:
    """A search works towards some goals, by way of some other objects, which are its intermediates."""

    def __init__(
        self,
        observer: Observer,
        goals: Sequence[str],
        intermediates: Sequence[str],
        costs: Mapping[str, int],
        draws: int = DRAWS,
    ) -> None:
        self._salvos = draws
        self.dearest_intermediate = UNKNOWN
        """No intermediate is looked for that costs this much."""
        self._observer, self._rule = observer, entries.stored_rule(observer.rule)
        self._seeds = {goal: seeds_of(goal, observer) for goal in goals}
        self._untried_seeds = list(dict.fromkeys(seed for seeds in self._seeds.values() for seed in seeds))
        bases = [seed.base for seed in self._untried_seeds]
        self.goals, self.codes = list(goals), tuple(dict.fromkeys([*goals, *intermediates, *bases]))
        self._numbers = {code: number for number, code in enumerate(self.codes)}
        self.graph = CandidateGraph({code: costs[code] for code in self.codes if code in costs})
        self._converters: dict[Converter, None] = {}
        self._conversions: dict[str, dict[str, float]] = defaultdict(dict)
        self._carried: dict[str, tuple[float, int]] = {}
        self._varied: dict[Candidate, int] = {}
        self._aimed_at = np.zeros(len(self.codes), np.int64)
        self._waiting: deque[Cleanups | ConverterTrials | worker.PredecessorTrials] = deque()
        self.predecessors: deque[tuple[Cells, str]] = deque()
        """Patterns to work backwards from, each with the goal that it becomes."""
        self._solved = [predecessors.from_solver(goal, observer) for goal in goals]
        self._draws, self._next_carry = 0, 4
        # These are filled in for each object when there is first a candidate for it.
        self._distances = np.full((len(self.goals), len(self.codes)), UNKNOWN)
        self._stays = np.zeros(len(self.codes), bool)

    @property
    def converters(self) -> Sequence[Converter]:
        return list(self._converters)

    def learn(self, known: Iterable[Step]) -> None:
        """Take converters from steps that are already stored."""
        candidates = (Candidate.of(step) for step in known if step.input in self._numbers)
        self._keep(worker.with_converters(candidates, filter_for(self._observer)))

    def task(self, number: int) -> RecipeTask:
        """Return the next task. Cleanups, predecessors and trials of converters come before new salvos."""
        if cleanups := [each for each in self.graph.to_clean(self.goals) if len(each.gliders) < _MOST_GLIDERS]:
            starts = range(0, len(cleanups), _CLEANUPS_A_TASK)
            self._waiting.extend(Cleanups(cleanups[start : start + _CLEANUPS_A_TASK]) for start in starts)
        if not self._waiting and self.predecessors:
            self._waiting.append(worker.PredecessorTrials(*self.predecessors.popleft(), self._estimates()))
        if not self._waiting and self._draws >= self._next_carry:
            self._next_carry = self._draws + min(self._draws, _CARRY_EVERY)
            self._waiting.extend(self._converter_trials())
        return RecipeTask(self._rule, self.codes, self._waiting.popleft() if self._waiting else self._search(number))

    def take(self, result: worker.TaskResult) -> list[Step]:
        """Take in a task's result, and return the steps that make something cheaper."""
        for candidate in result.candidates:
            self.graph.add(candidate)
            if candidate.debris < _VARIED_DEBRIS and self.graph.estimates.get(candidate.output, UNKNOWN) > _COMMON:
                self._varied.setdefault(candidate, 0)
        self._keep(result.converters)
        return self.graph.settle(lambda candidate: replayed(candidate, self._observer))

    def _keep(self, converters: Iterable[tuple[Candidate, Converter]]) -> None:
        """Keep the converters that are about as good as any that is known for their input and output."""
        for candidate, converter in converters:
            to_beat = self._conversions[candidate.input].get(candidate.output, UNKNOWN)
            if estimate(candidate) < to_beat and converter not in self._converters:
                # A few as good as the best are let in too, since each needs room in other places.
                self._conversions[candidate.input][candidate.output] = min(to_beat - 0.125, estimate(candidate) + 0.375)
                self._converters[converter] = None

    def _estimates(self) -> Costs:
        """Return the cost that a candidate for each object has to beat."""
        estimates = np.array([self.graph.estimates.get(code, UNKNOWN) for code in self.codes], float)
        estimates[len(self.goals) :] = np.minimum(estimates[len(self.goals) :], self.dearest_intermediate)
        return estimates

    def _measure(self) -> None:
        """Work out how like the goals each newly reached object is, and whether it can be an input."""
        reached = [self._numbers[code] for code in self.graph.estimates if code]
        if new := [number for number in reached if self._distances[0, number] == UNKNOWN]:
            codes = [self.codes[number] for number in new]
            self._distances[:, new] = np.minimum(similarity.distances(codes, self.goals, self._observer).T, UNKNOWN - 1)
            self._stays[new] = [similarity.can_be_input(code, self._observer) for code in codes]

    def _converter_trials(self) -> list[ConverterTrials]:
        """Return tasks that try each converter once on each object, and again when that has become cheaper."""
        objects, estimates, converters = [], self._estimates(), Converters(self._converters)
        dearest = estimates[: len(self.goals)].max()
        for number, code in enumerate(self.codes):
            cost = self.graph.estimates.get(code, UNKNOWN)
            if number >= len(self.goals) and cost >= self.dearest_intermediate:
                continue
            earlier, first = self._carried.get(code, (UNKNOWN, 0))
            if cost <= earlier - 1:
                earlier, first = cost, 0
            if code.startswith("xs") and cost < min(dearest - 1, UNKNOWN) and first < len(self._converters):
                objects.append((code, cost, first))
                self._carried[code] = earlier, len(self._converters)
        starts = range(0, len(objects), _OBJECTS_A_TASK)
        return [ConverterTrials(converters, objects[start : start + _OBJECTS_A_TASK], estimates) for start in starts]

    def _search(self, number: int) -> RandomSalvos | Variations | SeedTrials | worker.PartTrials:
        """Choose a goal at random, and then a way of drawing salvos for it."""
        self._draws += 1
        self._measure()
        chance, estimates = random.Random(number), self._estimates()
        if self._draws <= len(_FIRST):
            kind = _FIRST[self._draws - 1]
            return RandomSalvos([(kind, debris_limits(estimates - kind.gliders), self._salvos)])
        if trials := self._first_seed_trials():
            return trials
        goal = chance.choices(range(len(self.goals)), self._needs(estimates).tolist())[0]
        is_solvers_turn = self._draws % _SOLVE_EVERY == 0
        if is_solvers_turn and (solved := list(itertools.islice(self._solved[goal], _PREDECESSORS_A_TASK))):
            return worker.PartTrials(solved, estimates)
        shares = _STILL_SHARES if self.goals[goal].startswith("xs") else _MOVING_SHARES
        method = _choice(chance, shares)
        if chance.random() < _SEED_SHARE and (trials := self._seed_trials(chance, goal, number)):
            return trials
        # An object is the likelier to lead to the goal the cheaper it is, the more like it, and the less tried.
        promise = np.exp(-0.5 * estimates - 0.6 * self._distances[goal]) / (1 + self._aimed_at)
        is_cheap = (estimates[goal] - estimates > 2) & (estimates < self.dearest_intermediate)
        inputs = np.where(is_cheap & self._stays, promise, 0)
        if method == "variations" and (variations := self._variations(chance, goal, estimates)):
            return variations
        if method == "at objects" and inputs.any():
            return self._at_object(chance, chance.choices(self.codes, inputs.tolist())[0], estimates, number)
        kind = self._renewed(_choice(chance, _SYMMETRIC if method == "symmetric" else _FROM_NOTHING), number)
        # Candidates that are a little too dear are kept for their variations.
        spare = np.where(estimates > _COMMON, estimates + 1.5, estimates) - kind.gliders
        return RandomSalvos([(kind, debris_limits(spare), self._salvos)])

    def _needs(self, estimates: Costs) -> Costs:
        """Return the weight of each goal. The dearer it is, the more there is to gain."""
        return np.clip(estimates[: len(self.goals)] - _COMMON, 0.1, 9) ** 2

    def _renewed(self, kind: SalvoKind, number: int) -> SalvoKind:
        """Return a kind of salvo with the library of sparks that this task's number gives it."""
        return replace(kind, variety=self._salvos, edition=number // _TASKS_AN_EDITION)

    def _at_object(self, chance: random.Random, code: str, estimates: Costs, number: int) -> RandomSalvos:
        """Return a task that aims salvos at one object."""
        target = filter_for(self._observer).target(code)
        shares = {each: n for each, n in _AT_OBJECTS.items() if each.order == 1 or len(target.images(each.order))}
        kind = self._renewed(replace(_choice(chance, shares), input=code), number)
        kinds = [(kind, self._salvos)]
        # There are few enough salvos of one or two gliders for a single task to try most of them.
        self._aimed_at[self._numbers[code]] += 1
        if self._aimed_at[self._numbers[code]] == 1:
            few = replace(kind, order=1, gentle=False, window=6, keep=0, generations=120)
            kinds += [(replace(few, parts=parts), self._salvos // part) for parts, part in _FEW_GLIDERS.items()]
        spare = self._spare(code, estimates)
        return RandomSalvos([(kind, debris_limits(spare - kind.gliders), count) for kind, count in kinds])

    def _first_seed_trials(self) -> SeedTrials | None:
        """Return a task for a seed that is untried, if its base can be made and its output can't."""
        for seed in self._untried_seeds:
            if seed.base in self.graph.estimates and seed.output not in self.graph.estimates:
                self._untried_seeds.remove(seed)
                return SeedTrials(seed, SalvoKind(parts=(2, 1), generations=36), MOST_DEBRIS, self._salvos // 2)
        return None

    def _seed_trials(self, chance: random.Random, goal: int, number: int) -> SeedTrials | None:
        """Return a task for a seed whose base can be made, with collisions that would make its output cheaper."""
        estimates, choices = self.graph.estimates, []
        for seed, (kind, share) in itertools.product(self._seeds[self.goals[goal]], _FOR_PIECES.items()):
            spare = estimates.get(seed.output, UNKNOWN) - estimates.get(seed.base, UNKNOWN) - kind.gliders
            if spare > 0:
                choices.append((share * min(spare, 9), seed, kind, spare))
        if not choices:
            return None
        _, seed, kind, spare = chance.choices(choices, [choice[0] for choice in choices])[0]
        # A piece that passes is seen only if the run ends while it is there.
        kind = self._renewed(replace(kind, generations=chance.choice((24, 36, 48, 60))), number)
        return SeedTrials(seed, kind, int(debris_limits(np.array(spare))), self._salvos)

    def _variations(self, chance: random.Random, goal: int, estimates: Costs) -> Variations | None:
        """Return a task that varies candidates which are cheap, make something like the goal, and are little tried."""
        if not (candidates := list(self._varied)):
            return None
        costs = np.array([self.graph.estimates.get(each.input, UNKNOWN) + len(each.gliders) for each in candidates])
        outputs, times = [self._numbers[each.output] for each in candidates], np.array(list(self._varied.values()))
        cheapness = 0.3 * np.minimum(estimates[outputs], costs) - 0.7 * costs
        weights = np.exp(cheapness - 0.6 * self._distances[goal, outputs] - 1.5 * times)
        weights *= (costs < estimates[goal] - 1) / np.bincount(outputs)[outputs]
        if not weights.any():
            return None
        chosen = dict.fromkeys(chance.choices(candidates, cum_weights=weights.cumsum().tolist(), k=_VARIATIONS_A_TASK))
        for candidate in chosen:
            self._varied[candidate] += 1
        spares = {code: self._spare(code, estimates) for code in {candidate.input for candidate in chosen}}
        return Variations([(candidate, spares[candidate.input]) for candidate in chosen], self._salvos // 128)

    def _spare(self, code: str, estimates: Costs) -> Costs:
        """Return, for each object, the number of gliders under which making it from this input is news.

        It is news if it lowers a cost, and also if it is a better conversion than is known, which may help elsewhere.
        """
        if not code:
            return np.where(estimates > _COMMON, estimates + 0.5, estimates)
        known = np.full(len(self.codes), _CONVERSION_GLIDERS)
        for output, gliders in self._conversions[code].items():
            if output in self._numbers:
                known[self._numbers[output]] = gliders
        known[self._numbers[code]] = 0
        spare: Costs = np.maximum(known, estimates - estimates[self._numbers[code]])
        return spare


def _choice(chance: random.Random, shares: Mapping[Option, float]) -> Option:
    return chance.choices(list(shares), list(shares.values()))[0]
