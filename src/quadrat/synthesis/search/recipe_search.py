"""The search for plain recipes: what to try next, and the tasks that workers are given. See docs/guides/recipes.md."""

import itertools
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.store.records import Step
from quadrat.synthesis.salvos.converters import Converter, Converters
from quadrat.synthesis.salvos.salvo_filter import Aim, Lead, replayed, sieve_for
from quadrat.synthesis.salvos.seeds import seeds_of
from quadrat.synthesis.search import likeness
from quadrat.synthesis.search.candidates import MOST_DEBRIS, UNKNOWN, Costs, Network, debris_limits, estimate
from quadrat.synthesis.search.worker import (
    Carries,
    Cleanups,
    Draws,
    Findings,
    Plantings,
    Task,
    Variations,
    with_converters,
)

Kind = TypeVar("Kind")

DRAWS = 1 << 19
"""The salvos in a task, which then takes about half a second."""
# Everything else is built on what two or three gliders make.
_FIRST = (Aim(parts=(2, 1)), Aim(parts=(1, 1, 1), spread=4, window=12), Aim(parts=(1, 1)))
# Kinds of salvo, each with its share of the draws.
_FROM_NOTHING = {Aim(parts=(3, 1)): 8, Aim(parts=(2, 2)): 2, Aim(parts=(2, 1, 1)): 6}
_FROM_NOTHING |= {Aim(parts=(3, 2)): 1, Aim(parts=(4, 1)): 1}
_SYMMETRIC = {
    Aim(parts=parts, order=order, spread=spread, most_cells=140): share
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
    Aim(parts=parts, order=order, gentle=gentle, spread=1, window=4, keep=3, generations=72, most_cells=70): share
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
_FOR_PIECES = {Aim(parts=(2,)): 1, Aim(parts=(2, 1)): 4, Aim(parts=(3, 1)): 3, Aim(parts=(1, 1), order=2): 2}
_FOR_PIECES |= {Aim(parts=(2, 1, 1)): 3, Aim(parts=(3, 2)): 3}
_PLANTING_SHARE = 0.25
_FEW_GLIDERS = {(1,): 256, (1, 1): 4, (2,): 2}
# The share of each kind of search, for a still life and for anything else.
_STILL_SHARES = {"at objects": 5, "variations": 2.5, "from nothing": 2.5, "symmetric": 0.3}
_MOVING_SHARES = {"at objects": 1.5, "variations": 1.5, "from nothing": 1, "symmetric": 6}
_TASKS_AN_EDITION, _VARIATIONS_A_TASK, _CONVERSION_GLIDERS = 300, 50, 7.0
# Converters are carried to other objects after this many draws, or as many as there were before the last time.
_CARRY_EVERY = 80
# An object that costs no more than this turns up in any ash, so a lead to it teaches nothing.
_COMMON = 3
_MOST_GLIDERS, _VARIED_DEBRIS = 24, 30
_CLEANUPS_A_TASK, _OBJECTS_A_TASK = 20, 200


class Prospector:
    """Works towards some goals, by way of some other objects: the stepping stones."""

    def __init__(
        self,
        observer: Observer,
        goals: Sequence[str],
        stones: Sequence[str],
        costs: Mapping[str, int],
        draws: int = DRAWS,
    ) -> None:
        self._salvos = draws
        self.dearest_stone = UNKNOWN
        """No stepping stone is looked for that costs this much."""
        self._observer, self._rule = observer, entries.stored_rule(observer.rule)
        self._seeds = {goal: seeds_of(goal, observer) for goal in goals}
        self._unplanted = list(dict.fromkeys(seed for seeds in self._seeds.values() for seed in seeds))
        bases = [seed.base for seed in self._unplanted]
        self.goals, self.codes = list(goals), tuple(dict.fromkeys([*goals, *stones, *bases]))
        self._numbers = {code: number for number, code in enumerate(self.codes)}
        self.network = Network({code: costs[code] for code in self.codes if code in costs})
        self._converters: dict[Converter, None] = {}
        self._conversions: dict[str, dict[str, float]] = defaultdict(dict)
        self._carried: dict[str, tuple[float, int]] = {}
        self._varied: dict[Lead, int] = {}
        self._aimed_at = np.zeros(len(self.codes), np.int64)
        self._waiting: deque[Cleanups | Carries] = deque()
        self._draws, self._next_carry = 0, 4
        # These are filled in for each object when there is first a lead to it.
        self._distances = np.full((len(self.goals), len(self.codes)), UNKNOWN)
        self._stays = np.zeros(len(self.codes), bool)

    @property
    def converters(self) -> Sequence[Converter]:
        return list(self._converters)

    def learn(self, known: Iterable[Step]) -> None:
        """Take converters from steps that are already stored."""
        leads = (Lead(step.input, step.output, step.gliders, 0) for step in known if step.input in self._numbers)
        self._keep(with_converters(leads, sieve_for(self._observer)))

    def task(self, number: int) -> Task:
        if cleanups := [lead for lead in self.network.to_clean(self.goals) if len(lead.gliders) < _MOST_GLIDERS]:
            starts = range(0, len(cleanups), _CLEANUPS_A_TASK)
            self._waiting.extend(Cleanups(cleanups[start : start + _CLEANUPS_A_TASK]) for start in starts)
        if not self._waiting and self._draws >= self._next_carry:
            self._next_carry = self._draws + min(self._draws, _CARRY_EVERY)
            self._waiting.extend(self._carries())
        return Task(self._rule, self.codes, self._waiting.popleft() if self._waiting else self._search(number))

    def take(self, findings: Findings) -> list[Step]:
        """Gives the steps that make something cheaper."""
        for lead in findings.leads:
            self.network.add(lead)
            if lead.debris < _VARIED_DEBRIS and self.network.hopes.get(lead.output, UNKNOWN) > _COMMON:
                self._varied.setdefault(lead, 0)
        self._keep(findings.converters)
        return self.network.settle(lambda lead: replayed(lead, self._observer))

    def _keep(self, converters: Iterable[tuple[Lead, Converter]]) -> None:
        for lead, converter in converters:
            to_beat = self._conversions[lead.input].get(lead.output, UNKNOWN)
            if estimate(lead) < to_beat and converter not in self._converters:
                # A few as good as the best are let in too, since each needs room in other places.
                self._conversions[lead.input][lead.output] = min(to_beat - 0.125, estimate(lead) + 0.375)
                self._converters[converter] = None

    def _hopes(self) -> Costs:
        """What a lead to each object has to beat."""
        hopes = np.array([self.network.hopes.get(code, UNKNOWN) for code in self.codes], float)
        hopes[len(self.goals) :] = np.minimum(hopes[len(self.goals) :], self.dearest_stone)
        return hopes

    def _measure(self) -> None:
        reached = [self._numbers[code] for code in self.network.hopes if code]
        if new := [number for number in reached if self._distances[0, number] == UNKNOWN]:
            codes = [self.codes[number] for number in new]
            self._distances[:, new] = np.minimum(likeness.distances(codes, self.goals, self._observer).T, UNKNOWN - 1)
            self._stays[new] = [likeness.can_be_input(code, self._observer) for code in codes]

    def _carries(self) -> list[Carries]:
        """An object has each converter once, and all of them again when it has become cheaper."""
        objects, hopes, converters = [], self._hopes(), Converters(self._converters)
        dearest = hopes[: len(self.goals)].max()
        for number, code in enumerate(self.codes):
            hope = self.network.hopes.get(code, UNKNOWN)
            if number >= len(self.goals) and hope >= self.dearest_stone:
                continue
            earlier, first = self._carried.get(code, (UNKNOWN, 0))
            if hope <= earlier - 1:
                earlier, first = hope, 0
            if code.startswith("xs") and hope < min(dearest - 1, UNKNOWN) and first < len(self._converters):
                objects.append((code, hope, first))
                self._carried[code] = earlier, len(self._converters)
        starts = range(0, len(objects), _OBJECTS_A_TASK)
        return [Carries(converters, objects[start : start + _OBJECTS_A_TASK], hopes) for start in starts]

    def _search(self, number: int) -> Draws | Variations | Plantings:
        self._draws += 1
        self._measure()
        chance, hopes = random.Random(number), self._hopes()
        if self._draws <= len(_FIRST):
            aim = _FIRST[self._draws - 1]
            return Draws([(aim, debris_limits(hopes - aim.gliders), self._salvos)])
        if planting := self._first_planting():
            return planting
        goal = chance.choices(range(len(self.goals)), self._needs(hopes).tolist())[0]
        shares = _STILL_SHARES if self.goals[goal].startswith("xs") else _MOVING_SHARES
        kind = _choice(chance, shares)
        if chance.random() < _PLANTING_SHARE and (planting := self._planting(chance, goal, number)):
            return planting
        # An object is the likelier to lead to the goal the cheaper it is, the more like it, and the less tried.
        promise = np.exp(-0.5 * hopes - 0.6 * self._distances[goal]) / (1 + self._aimed_at)
        inputs = np.where((hopes[goal] - hopes > 2) & (hopes < self.dearest_stone) & self._stays, promise, 0)
        if kind == "variations" and (variations := self._variations(chance, goal, hopes)):
            return variations
        if kind == "at objects" and inputs.any():
            return self._at_object(chance, chance.choices(self.codes, inputs.tolist())[0], hopes, number)
        aim = self._renewed(_choice(chance, _SYMMETRIC if kind == "symmetric" else _FROM_NOTHING), number)
        # Leads that are a little too dear are kept for their variations.
        spare = np.where(hopes > _COMMON, hopes + 1.5, hopes) - aim.gliders
        return Draws([(aim, debris_limits(spare), self._salvos)])

    def _needs(self, hopes: Costs) -> Costs:
        """The dearer a goal is, the more there is to gain."""
        return np.clip(hopes[: len(self.goals)] - _COMMON, 0.1, 9) ** 2

    def _renewed(self, aim: Aim, number: int) -> Aim:
        return replace(aim, variety=self._salvos, edition=number // _TASKS_AN_EDITION)

    def _at_object(self, chance: random.Random, code: str, hopes: Costs, number: int) -> Draws:
        target = sieve_for(self._observer).target(code)
        kinds = {aim: share for aim, share in _AT_OBJECTS.items() if aim.order == 1 or len(target.images(aim.order))}
        aim = self._renewed(replace(_choice(chance, kinds), input=code), number)
        aims = [(aim, self._salvos)]
        # There are few enough salvos of one or two gliders for a single task to try most of them.
        self._aimed_at[self._numbers[code]] += 1
        if self._aimed_at[self._numbers[code]] == 1:
            few = replace(aim, order=1, gentle=False, window=6, keep=0, generations=120)
            aims += [(replace(few, parts=parts), self._salvos // part) for parts, part in _FEW_GLIDERS.items()]
        spare = self._spare(code, hopes)
        return Draws([(aim, debris_limits(spare - aim.gliders), count) for aim, count in aims])

    def _first_planting(self) -> Plantings | None:
        """A seed is tried as soon as its base can be made, unless its output can be too."""
        for seed in self._unplanted:
            if seed.base in self.network.hopes and seed.output not in self.network.hopes:
                self._unplanted.remove(seed)
                return Plantings(seed, Aim(parts=(2, 1), generations=36), MOST_DEBRIS, self._salvos // 2)
        return None

    def _planting(self, chance: random.Random, goal: int, number: int) -> Plantings | None:
        """For a seed whose base can be made, with a kind of collision that would make its output cheaper."""
        hopes, choices = self.network.hopes, []
        for seed, (aim, share) in itertools.product(self._seeds[self.goals[goal]], _FOR_PIECES.items()):
            spare = hopes.get(seed.output, UNKNOWN) - hopes.get(seed.base, UNKNOWN) - aim.gliders
            if spare > 0:
                choices.append((share * min(spare, 9), seed, aim, spare))
        if not choices:
            return None
        _, seed, aim, spare = chance.choices(choices, [choice[0] for choice in choices])[0]
        # A piece that passes is seen only if the run ends while it is there.
        aim = self._renewed(replace(aim, generations=chance.choice((24, 36, 48, 60))), number)
        return Plantings(seed, aim, int(debris_limits(np.array(spare))), self._salvos)

    def _variations(self, chance: random.Random, goal: int, hopes: Costs) -> Variations | None:
        """Of leads that are cheap, make something like the goal, and have not often been varied."""
        if not (leads := list(self._varied)):
            return None
        costs = np.array([self.network.hopes.get(lead.input, UNKNOWN) + len(lead.gliders) for lead in leads])
        outputs, times = [self._numbers[lead.output] for lead in leads], np.array(list(self._varied.values()))
        weights = np.exp(
            0.3 * np.minimum(hopes[outputs], costs) - 0.7 * costs - 0.6 * self._distances[goal, outputs] - 1.5 * times
        )
        weights *= (costs < hopes[goal] - 1) / np.bincount(outputs)[outputs]
        if not weights.any():
            return None
        chosen = dict.fromkeys(chance.choices(leads, cum_weights=weights.cumsum().tolist(), k=_VARIATIONS_A_TASK))
        for lead in chosen:
            self._varied[lead] += 1
        spares = {code: self._spare(code, hopes) for code in {lead.input for lead in chosen}}
        return Variations([(lead, spares[lead.input]) for lead in chosen], self._salvos // 128)

    def _spare(self, code: str, hopes: Costs) -> Costs:
        """For each object, the gliders under which making it from this input is news.

        It is news if it lowers a cost, and also if it is a better conversion than is known, which may help elsewhere.
        """
        if not code:
            return np.where(hopes > _COMMON, hopes + 0.5, hopes)
        known = np.full(len(self.codes), _CONVERSION_GLIDERS)
        for output, gliders in self._conversions[code].items():
            if output in self._numbers:
                known[self._numbers[output]] = gliders
        known[self._numbers[code]] = 0
        spare: Costs = np.maximum(known, hopes - hopes[self._numbers[code]])
        return spare


def _choice(chance: random.Random, shares: Mapping[Kind, float]) -> Kind:
    return chance.choices(list(shares), list(shares.values()))[0]
