"""A census of soups: what a worker does with a shard of them."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.cache import Program
from quadrat.properties import DEFAULT_MAX_GENERATION, Census, Identity, Origin
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.census import soups
from quadrat.search.field.buffers import EFFORT, Buffers, buffers_for
from quadrat.search.field.native import structs
from quadrat.store.records import Record, StoredRule

# Soups that leave no ash to count are counted under these.
GROWING, UNSETTLED = "zz_GROWING", "zz_UNSETTLED"
# A soup has grown when it has this many cells, and this many more for each of its places.
_GROWN, _GROWN_BY_PLACE = 2000, 12
_BATCH = 256


@cache
def program() -> Program:
    return Program("quadrat.search.census.native.program", "the census")


@dataclass
class Tally:
    """For each apgcode, its count and the numbers of the first soups that hold it."""

    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[int]] = field(default_factory=dict)
    long_lived: list[tuple[int, Record]] = field(default_factory=list)

    def add(self, code: str, count: int, samples: list[int]) -> None:
        self.counts[code] += count
        self.samples[code] = sorted({*self.samples.get(code, ()), *samples})[: structs.SAMPLES]


@dataclass(frozen=True)
class Haul:
    """Soup n's seed is `seed` followed by n in decimal."""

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
        bench, tally = buffers_for(self.rule), Tally()
        program()
        deadline = time.monotonic() + seconds
        bench.drop_counts()
        while True:
            start = self._batch(bench, start, min(start + _BATCH, stop), deadline, tally)
            if start == stop or time.monotonic() > deadline:
                _collect(bench, tally)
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

    def _batch(self, bench: Buffers, start: int, stop: int, deadline: float, tally: Tally) -> int:
        places, states = soups.make(
            [f"{self.seed}{number}" for number in range(start, stop)], bench.rule, self.symmetry
        )
        fates = np.zeros(len(states), np.int64)
        batch = structs.Soups(places.ctypes.data_as(Words), states.ctypes.data_as(Bytes), fates.ctypes.data_as(Longs))
        batch.size, batch.count, batch.first_number = len(places), len(states), start
        batch.max_generation, bench.ash.max_population = self.max_generation, _GROWN + _GROWN_BY_PLACE * len(places)
        batch.max_period, batch.min_lifespan = self.max_period, min(self.min_lifespan, 2 * self.max_generation)
        too_much = -1
        while (status := program().call("run_soups", bench.ash, batch, EFFORT)) != structs.DONE:
            if status == structs.FULL:
                _collect(bench, tally)
                bench.forget()
                if batch.done == too_much:
                    fates[batch.done], batch.done = -structs.UNSETTLED, batch.done + 1
                too_much = batch.done
            elif time.monotonic() > deadline:
                break
        for code, fate in ((GROWING, structs.GROWING), (UNSETTLED, structs.UNSETTLED)):
            if numbers := (start + np.flatnonzero(fates == -fate)).tolist():
                tally.add(code, len(numbers), numbers)
        for number in (start + np.flatnonzero(fates >= self.min_lifespan)).tolist():
            self._follow(bench.observer, number, int(fates[number - start]), tally)
        return start + int(batch.done)

    def _follow(self, observer: Observer, number: int, settled_by: int, tally: Tally) -> None:
        seed = f"{self.seed}{number}"
        cells = canonical.least_seed(soups.soup(seed, observer.rule, self.symmetry), observer.rule)
        analysis = Analysis(cells, observer, max(DEFAULT_MAX_GENERATION, 4 * settled_by), settled_by=settled_by)
        if (analysis.identity.lifespan or 0) >= self.min_lifespan:
            origin = Origin(source=self.source, note=f"soup:{seed}/{self.symmetry}")
            tally.long_lived.append((number, entries.record_of(analysis, kind="methuselah", origins=(origin,))))


def period_in(code: str) -> int:
    """The period that an apgcode gives, or 1."""
    found = re.match("x[pq]([0-9]+)_", code)
    return int(found[1]) if found else 1


def _ash_of(found: Identity) -> Census:
    if found.kind in ("gun", "puffer", "growing"):
        return {GROWING: 1}
    if found.kind == "dies":
        return {}
    if found.census is not None:
        return found.census
    if found.apgcode:
        return found.parts or {found.apgcode: 1}
    return {UNSETTLED: 1}


def _collect(bench: Buffers, tally: Tally) -> None:
    for codes, count, samples in bench.take_counts():
        for code in codes:
            tally.add(code, count, samples)
