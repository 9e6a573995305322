"""A census of soups: what a worker does with a shard of them."""

import re
import time
from dataclasses import dataclass

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.jit.structures import fill
from quadrat.properties import DEFAULT_MAX_GENERATION, Census, Identity, Origin
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.census import soups
from quadrat.search.census.counter import AshCounter, Tally, program
from quadrat.search.field.native import structs
from quadrat.store.records import StoredRule

# Soups that leave no ash to count are counted under these.
GROWING, UNSETTLED = "zz_GROWING", "zz_UNSETTLED"
# A soup has grown when it has this many cells, and this many more for each of its places, up to the last number.
_GROWN, _GROWN_BY_PLACE, _MOST_CELLS = 2000, 12, 100_000
_BATCH = 256


@dataclass(frozen=True)
class Haul:
    """A haul is what a worker is sent, to count some soups. Soup n's seed is `seed` followed by n in decimal."""

    rule: StoredRule
    symmetry: str
    seed: str
    max_generation: int
    min_lifespan: int
    max_period: int
    source: str = "census"

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, Tally]:
        if automaton_of(rule := entries.rule_of(self.rule)).radius > 1:
            return self._one_by_one(rule, start, stop, time.monotonic() + seconds)
        counter, tally = AshCounter.of_thread(self.rule), Tally()
        # Compiling doesn't count against the shard's time.
        program()
        deadline = time.monotonic() + seconds
        counter.drop_counts()
        while True:
            start += self._run_batch(counter, start, min(start + _BATCH, stop), deadline, tally)
            if start == stop or time.monotonic() > deadline:
                counter.collect(tally)
                return start, tally

    def _one_by_one(self, rule: Rule, start: int, stop: int, deadline: float) -> tuple[int, Tally]:
        """The compiled census reads only the nearest cells, so in a rule of higher range each soup is identified."""
        observer, tally = Observer(rule), Tally()
        for number in range(start, stop):
            cells = soups.soup(f"{self.seed}{number}", rule, self.symmetry)
            found = Analysis(cells, observer, self.max_generation).identity
            ash = _ash_of(found)
            if any(period_in(code) > self.max_period for code in ash):
                ash = {UNSETTLED: 1}
            for code, count in ash.items():
                tally.add(code, count, [number])
            if (found.lifespan or 0) >= self.min_lifespan:
                self._follow(observer, number, found.lifespan or 0, tally)
            if time.monotonic() > deadline:
                return number + 1, tally
        return stop, tally

    def _run_batch(self, counter: AshCounter, start: int, stop: int, deadline: float, tally: Tally) -> int:
        """Run some soups in compiled code, and return how many there was time for."""
        seeds = [f"{self.seed}{number}" for number in range(start, stop)]
        places, states = soups.make(seeds, counter.rule, self.symmetry)
        fill(counter.soups, max_generation=self.max_generation, max_period=self.max_period)
        counter.soups.min_lifespan = min(self.min_lifespan, 2 * self.max_generation)
        counter.space.max_population = min(_GROWN + _GROWN_BY_PLACE * len(places), _MOST_CELLS)
        fates = counter.run(places, states, start, deadline, tally)
        for code, fate in ((GROWING, structs.GROWING), (UNSETTLED, structs.UNSETTLED)):
            if numbers := (start + np.flatnonzero(fates == -fate)).tolist():
                tally.add(code, len(numbers), numbers)
        for number in (start + np.flatnonzero(fates >= self.min_lifespan)).tolist():
            self._follow(counter.observer, number, int(fates[number - start]), tally)
        return len(fates)

    def _follow(self, observer: Observer, number: int, settled_by: int, tally: Tally) -> None:
        """Identify a soup that may have lasted long, and keep it if it is a methuselah."""
        seed = f"{self.seed}{number}"
        cells = canonical.least_seed(soups.soup(seed, observer.rule, self.symmetry), observer.rule)
        analysis = Analysis(cells, observer, max(DEFAULT_MAX_GENERATION, 4 * settled_by), settled_by=settled_by)
        if (analysis.identity.lifespan or 0) >= self.min_lifespan:
            origin = Origin(source=self.source, note=f"soup:{seed}/{self.symmetry}")
            tally.long_lived.append((number, entries.record_of(analysis, kind="methuselah", origins=(origin,))))


def period_in(code: str) -> int:
    """Return the period that an apgcode gives, or 1."""
    found = re.match("x[pq]([0-9]+)_", code)
    return int(found[1]) if found else 1


def _ash_of(found: Identity) -> Census:
    """Return the objects that an identified soup leaves, or what stands in for them."""
    if found.kind in ("gun", "puffer", "growing"):
        return {GROWING: 1}
    if found.kind == "dies":
        return {}
    if found.census is not None:
        return found.census
    if found.apgcode:
        return found.parts or {found.apgcode: 1}
    return {UNSETTLED: 1}
