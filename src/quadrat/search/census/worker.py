"""A census of soups: what a worker does with a shard of them."""

import re
import time
from dataclasses import dataclass

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.jit.structures import fill
from quadrat.properties import DEFAULT_MAX_GENERATION, Census, Identity, Origin
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.census import growing, soups
from quadrat.search.census.collection import Collection
from quadrat.search.census.counter import AshCounter, Tally, program
from quadrat.search.census.symmetries import BITS
from quadrat.search.field.native import structs
from quadrat.store.records import StoredRule

# Soups that leave no ash to count are counted under these.
GROWING, UNSETTLED = "zz_GROWING", "zz_UNSETTLED"
# A soup has grown when it has this many cells, and this many more for each of its places, up to the last number.
_GROWN, _GROWN_BY_PLACE, _MOST_CELLS = 2000, 12, 100_000
_BATCH = 256
# A user's pattern is run in compiled code if it has at most so many cells, and is at most so large across.
_SMALL_CELLS, _SMALL_SIZE = 2000, 8000


@dataclass(frozen=True)
class Haul:
    """A haul is what a worker is sent, to count some soups. Soup n's seed is `seed` followed by n in decimal.

    Where there are `patterns`, they take the place of the soups, and the seed is their digest.
    """

    rule: StoredRule
    symmetry: str
    seed: str
    max_generation: int
    min_lifespan: int
    max_period: int
    source: str = "census"
    patterns: Collection | None = None
    pattern_area: int = 0
    """The number of places that the patterns' limit on cells is reckoned from."""

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, Tally]:
        rule, tally, counter = entries.rule_of(self.rule), Tally(), None
        # The compiled census reads only the nearest cells.
        if automaton_of(rule).radius == 1:
            counter = AshCounter.of_thread(self.rule)
            counter.drop_counts()
            # Compiling doesn't count against the shard's time.
            program()
        deadline = time.monotonic() + seconds
        while True:
            end = min(start + _BATCH, stop)
            if self.patterns:
                end = start + self.patterns.part(start, end).count_small(_SMALL_CELLS, _SMALL_SIZE)
            if counter and end > start:
                start += self._run_batch(counter, start, end, deadline, tally)
            else:
                self._identify(rule, start, tally)
                start += 1
            if start == stop or time.monotonic() > deadline:
                break
        if counter:
            counter.collect(tally)
        return start, tally

    def seed_of(self, number: int) -> str:
        """Return a soup's seed, or the name of one of the patterns."""
        return self.patterns.label(number) if self.patterns else f"{self.seed}{number}"

    def origin_of(self, number: int) -> str:
        """Return what a user would give a command, to see a soup or one of the patterns."""
        return self.seed_of(number) if self.patterns else f"soup:{self.seed_of(number)}/{self.symmetry}"

    def _cells(self, number: int, rule: Rule) -> Cells:
        return self.patterns.cells(number) if self.patterns else soups.soup(self.seed_of(number), rule, self.symmetry)

    def _identify(self, rule: Rule, number: int, tally: Tally) -> None:
        """Count one soup without the compiled census."""
        analysis = Analysis(self._cells(number, rule), Observer(rule), self.max_generation)
        found, ash = analysis.identity, _ash_of(analysis.identity)
        if any(period_in(code) > self.max_period for code in ash):
            ash = {UNSETTLED: 1}
        if not _add_engines(growing.named_in(analysis), number, tally):
            for code, count in ash.items():
                tally.add(_least(code, analysis.observer), count, [number])
        if (found.lifespan or 0) >= self.min_lifespan:
            self._follow(analysis.observer, number, found.lifespan or 0, tally)

    def _run_batch(self, counter: AshCounter, start: int, stop: int, deadline: float, tally: Tally) -> int:
        """Run some soups in compiled code, and return how many there was time for."""
        if self.patterns:
            part = self.patterns.part(start, stop)
            places, states, starts, area = part.places, part.states, part.starts, self.pattern_area
        else:
            seeds = [f"{self.seed}{number}" for number in range(start, stop)]
            places, states = soups.make(seeds, counter.rule, self.symmetry)
            starts, area = None, len(places)
        fill(counter.soups, max_generation=self.max_generation, max_period=self.max_period)
        counter.soups.min_lifespan = min(self.min_lifespan, 2 * self.max_generation)
        counter.space.max_population = min(_GROWN + _GROWN_BY_PLACE * area, _MOST_CELLS)
        fates = counter.run(places, states, start, deadline, tally, starts)
        for index in np.flatnonzero((fates < 0) | (fates >= self.min_lifespan)).tolist():
            if fates[index] > 0:
                self._follow(counter.observer, start + index, int(fates[index]), tally)
                continue
            growth = counter.linear_growth(index)
            if not (growth and _add_engines(growing.named(*growth, counter.observer), start + index, tally)):
                tally.add(GROWING if fates[index] == -structs.GROWING else UNSETTLED, 1, [start + index])
        return len(fates)

    def _follow(self, observer: Observer, number: int, settled_by: int, tally: Tally) -> None:
        """Identify a soup that may have lasted long, and keep it if it is a methuselah."""
        cells = canonical.least_seed(self._cells(number, observer.rule), observer.rule)
        analysis = Analysis(cells, observer, max(DEFAULT_MAX_GENERATION, 4 * settled_by), settled_by=settled_by)
        if (analysis.identity.lifespan or 0) >= self.min_lifespan:
            origin = Origin(source=self.source, note=self.origin_of(number))
            tally.long_lived.append((number, entries.record_of(analysis, kind="methuselah", origins=(origin,))))


def area_of(patterns: Collection) -> int:
    """Return how many places a soup would have that was like the fullest of the small patterns."""
    populations = np.diff(patterns.starts)
    return int(populations[populations <= _SMALL_CELLS].max(initial=BITS // 2)) * 2


def _add_engines(engines: list[tuple[str, Cells]], number: int, tally: Tally) -> bool:
    """Count the engines of one soup, and return whether there are any."""
    for code, cells in engines:
        tally.add(code, 1, [number])
        tally.engines.setdefault(code, cells)
    return bool(engines)


def period_in(code: str) -> int:
    """Return the period that an apgcode gives, or 1."""
    found = re.match("x[pq]([0-9]+)_", code)
    return int(found[1]) if found else 1


def _least(code: str, observer: Observer) -> str:
    """Return the apgcode that an object is counted under, whichever way its colours are exchanged."""
    if not code.startswith("x") or not automaton_of(observer.rule).recolourings:
        return code
    cycle = observer.cycle(arrays.of_apgcode(code, observer.rule), max(period_in(code), observer.stride))
    return canonical.of_cycle(cycle, observer, recolour=True).code if cycle else code


def _ash_of(found: Identity) -> Census:
    """Return the objects that an identified soup leaves, or what stands in for them."""
    if found.kind in ("gun", "puffer", "growing"):
        return {GROWING: 1}
    if found.kind == "dies" or found.population == 0:
        return {}
    if found.census is not None:
        return found.census
    return found.parts or {found.apgcode or UNSETTLED: 1}
