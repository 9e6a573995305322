"""Add to steps/two_colours.sjk: search until most two-colourings of the still lifes of 9 and 10 cells can be made.

A step gives its new cells only a colour or two, so most colourings are reached by detours: a larger still life is
built, and then cut down at another place. The search therefore gathers converters, carries each to all the small still
lifes, and tabulates what each does to the colours. Only the few that the goals then need are cleaned up and replayed.
"""

import argparse
import itertools
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import xxhash

from quadrat.store.records import Step
from quadrat.synthesis.salvos.circuits import Tracer
from quadrat.synthesis.salvos.converters import Converter, Converters, converter_of
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoKind, WantedObjects, filter_for
from quadrat.synthesis.search import similarity
from quadrat.synthesis.search.sightings import Sighting, Sightings
from tools import cleaning, sparks, step_folder, still_lifes
from tools.colour_maps import Closure, ColourMap, fewest, table_of
from tools.step_folder import LIFE

STEPS = "two_colours.sjk"
SHARE = 0.81
# The search goes this much further, so that there are steps to choose from. This much may be lost in cleaning them.
_SPARE_SHARE, _LOST_SHARE = 0.02, 0.01
# Colours may pass through still lifes of so many cells, and converters are learnt from products of so many.
_DETOUR_CELLS, _PRODUCT_CELLS = 14, 16
_MOST_DEBRIS, _MOST_GLIDERS, _LEAST_VARIETY = 60, 9, 7
_DRAWS_A_ROUND, _VARIED_A_ROUND = 200, 150
_PARTS = {(3,): 3, (4,): 4, (2, 1): 2, (2, 2): 3, (3, 1): 2, (3, 2): 3, (3, 3): 2}
# Of the salvos that lead from one object to another, so many are traced at a time, and so many become converters.
_TRACED, _CONVERTERS_A_PAIR = 8, 3
# So many of them are tabulated in a round, if they make a goal and if they don't.
_TABULATED = {True: 12, False: 2}
# No more salvos are traced to an object that has this share of its colourings.
_FULL = 0.95
_SPARKED_A_ROUND, _SPARK_TRIALS = 40, 1_000_000


class TwoColourSearch:
    """This search gathers colour maps between small still lifes, for the sake of some goals."""

    def __init__(self, goals: Sequence[str], known: Sequence[Step]) -> None:
        self.goals, self.nodes = goals, still_lifes.codes(7, _DETOUR_CELLS, pseudo=True)
        small = {"", *still_lifes.codes(4, 6), *self.nodes}
        between = (step for step in known if {step.input, step.output} <= small)
        self.free = [ColourMap.of(step) for step in between if len(step.gliders) <= 2 * _MOST_GLIDERS]
        self.maps: dict[tuple[str, str, int], ColourMap] = {}
        self.closure, self.turn = Closure(self.free), 0
        self._distances = similarity.distances(goals, self.nodes, LIFE)
        self._products = still_lifes.codes(7, _PRODUCT_CELLS, pseudo=True)
        self._untraced: dict[str, list[Sighting]] = defaultdict(list)
        self._seen: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._learnt = Counter[tuple[str, str]]()
        self._converters: dict[Converter, None] = {}
        self._carried = 0
        for step in known:
            if step.input.startswith("xs") and similarity.can_be_input(step.input, LIFE):
                self._learn(Candidate.of(step))

    def round(self) -> None:
        """Find more converters, carry them to every node, and follow the colours through what is new."""
        self.turn += 1
        self.gather(random.Random(self.turn))
        self.carry(list(self._converters)[self._carried :])
        self._carried = len(self._converters)
        self.trace()

    def gather(self, chance: random.Random) -> None:
        """Try new salvos, and learn converters from those that change a still life."""
        products = WantedObjects(self._products, LIFE)
        for sighting in [*self._drawn(chance, products), *self._varied(chance, products), *self._sparked(chance)]:
            if sighting.product in self.nodes:
                self._untraced[sighting.product].append(sighting)
            pair = sighting.input, sighting.product
            if sighting.product != sighting.input and self._learnt[pair] < _CONVERTERS_A_PAIR:
                self._learnt[pair] += 1
                self._learn(sighting.candidate(0))

    def carry(self, converters: Iterable[Converter]) -> None:
        """Try some converters on every node."""
        sightings, placed = Sightings(WantedObjects(self.nodes, LIFE), LIFE, _MOST_DEBRIS), Converters(converters)
        for code in self.nodes:
            for sighting in sightings.carried(code, placed):
                # Nearly all the salvos that leave their input as it was have not touched it.
                if sighting.product != code or code in self.goals:
                    self._untraced[sighting.product].append(sighting)

    def _lacks(self) -> list[int]:
        return [int((~self.closure.known(goal)).sum()) for goal in self.goals]

    def _drawn(self, chance: random.Random, products: WantedObjects) -> Iterable[Sighting]:
        """Aim sparks at objects that are like the goals which lack most, and at those goals themselves."""
        for goal in chance.choices(range(len(self.goals)), self._lacks(), k=_DRAWS_A_ROUND):
            (code,) = chance.choices(self.nodes, np.exp(-0.8 * np.maximum(self._distances[goal], 2)).tolist())
            (parts,) = chance.choices(list(_PARTS), list(_PARTS.values()))
            kind = SalvoKind(code, parts, gentle=True, spread=1, window=4, keep=4, generations=72, most_cells=70)
            seed = self.turn * _DRAWS_A_ROUND + chance.randrange(_DRAWS_A_ROUND)
            yield from Sightings(products, LIFE, _MOST_DEBRIS).drawn(kind, seed, wants_input=code in self.goals)

    def _varied(self, chance: random.Random, products: WantedObjects) -> Iterable[Sighting]:
        """Vary salvos that make the goals which lack most. A further glider often gives a new cell other parents."""
        sightings, entering = Sightings(products, LIFE, _MOST_DEBRIS), defaultdict[str, list[Candidate]](list)
        for each in self.maps.values():
            entering[each.product] += [one for one, _ in each.candidates[:1] if len(one.gliders) < _MOST_GLIDERS]
        for goal in chance.choices(self.goals, self._lacks(), k=_VARIED_A_ROUND):
            if entering[goal]:
                yield from sightings.varied(chance.choice(entering[goal]), chance.getrandbits(32))

    def _sparked(self, chance: random.Random) -> Iterable[Sighting]:
        """Try bare sparks for the goals that lack most, on objects that are like them and have many colourings."""
        lacking = [goal for goal in self.goals if self.closure.known(goal).mean() < _FULL]
        shares = np.array([self.closure.known(code).mean() for code in self.nodes])
        for goal in chance.choices(range(len(self.goals)), self._lacks(), k=_SPARKED_A_ROUND):
            (code,) = chance.choices(self.nodes, (np.exp(-0.8 * self._distances[goal]) * shares).tolist())
            yield from sparks.sightings(code, lacking, _SPARK_TRIALS, chance.getrandbits(31))

    def _learn(self, candidate: Candidate) -> None:
        if len(candidate.gliders) <= _MOST_GLIDERS and (converter := converter_of(candidate, filter_for(LIFE))):
            self._converters[converter] = None

    def trace(self) -> None:
        """Tabulate the salvos that make a goal, then those that make their inputs, and then those that make theirs."""
        tracer, wanted = Tracer(LIFE), set(self.goals)
        for _ in range(3):
            lacking = {code for code in wanted if self.closure.known(code).mean() < _FULL}
            for product in sorted(lacking):
                counts = Counter[str]()
                for sighting in sorted(self._untraced.pop(product, ()), key=_awkwardness):
                    if counts[sighting.input] < _TABULATED[product in self.goals]:
                        counts[sighting.input] += self._tabulate(sighting, tracer)
            wanted |= {source for source, product, _ in self.maps if product in lacking}
        self.closure.add(self.maps.values())

    def _tabulate(self, sighting: Sighting, tracer: Tracer) -> int:
        """Keep the maps of a sighting's richest new circuits, and return how many of those there were."""
        pair, is_goal = (sighting.input, sighting.product), sighting.product in self.goals
        circuits = tracer.novel(*pair, sighting.salvos[:_TRACED], self._seen[pair], _LEAST_VARIETY)
        richest = list(itertools.islice(circuits, _TABULATED[is_goal] // 2))
        for traced in richest:
            table, candidate = table_of(*pair, traced.ancestry), sighting.candidate(traced.row)
            key = (*pair, xxhash.xxh3_64_intdigest(table.tobytes()))
            if is_goal and key not in self.maps:
                self._learn(candidate)
            self.maps.setdefault(key, ColourMap(*pair, table)).candidates.append((candidate, traced.settled))
        return len(richest)

    def steps(self, share: float) -> list[Step]:
        """Return few steps that make a share of the goals' colourings, or as many of those as can be made."""
        while True:
            proved = [each for each in self.maps.values() if each.step]
            # Those from small objects come first, since a search for routes follows them soonest.
            others = sorted((each for each in self.maps.values() if each.candidates), key=lambda each: each.table.size)
            is_enough = Closure([*self.free, *proved]).share(self.goals) >= share
            if is_enough or not (chosen := fewest([*self.free, *proved], others, self.goals, share + _LOST_SHARE)):
                return [each.step for each in fewest(self.free, proved, self.goals, share) if each.step]
            for each in chosen:
                _prove(each)
            print(f"{len(chosen)} maps chosen, {sum(not each.step for each in chosen)} of them in vain", flush=True)


def _awkwardness(sighting: Sighting) -> float:
    """Return about how many gliders a sighting's best salvo will take once it is clean."""
    return float(sighting.salvos.shape[1] + sighting.debris[0] / 10)


def _prove(colour_map: ColourMap) -> None:
    """Give a map the step of one of its candidates, and that step's own table. If none works, it is left with none."""
    best = sorted(colour_map.candidates, key=lambda pair: len(pair[0].gliders) + pair[0].debris / 10)[:4]
    colour_map.candidates = []
    for candidate, settled in best:
        if step := cleaning.step_of(candidate, settled):
            colour_map.step, colour_map.table = step, ColourMap.of(step).table
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=SHARE, help="of the colourings, at which to stop")
    parser.add_argument("--rounds", type=int, default=4, help="the most to run; each takes about three minutes")
    arguments = parser.parse_args()
    search = TwoColourSearch(still_lifes.codes(9, 10), step_folder.read())
    if search.closure.share(search.goals) >= arguments.share:
        return
    while search.turn < arguments.rounds and search.closure.share(search.goals) < arguments.share + _SPARE_SHARE:
        search.round()
        print(f"{time.process_time():.0f} s: {search.closure.share(search.goals):.1%} seem to be made", flush=True)
    step_folder.add(STEPS, search.steps(arguments.share))


if __name__ == "__main__":
    main()
