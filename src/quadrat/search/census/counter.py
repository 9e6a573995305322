"""Running soups in compiled code, and naming the objects that it has counted."""

import time
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.observer import Cycle
from quadrat.analysis.separation import separate
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.leaves import States
from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.search.census.native.structs import (
    KEPT_POPULATIONS,
    MAX_ESCAPES,
    MAX_SHIP_CELLS,
    SAMPLES,
    SIGHTINGS,
    Soups,
)
from quadrat.search.field.buffers import EFFORT, MAX_SHAPES, Buffers
from quadrat.search.field.native.structs import DONE, FULL, STRIDE, UNSETTLED
from quadrat.store.records import Record, StoredRule


@cache
def program() -> Program:
    return Program("quadrat.search.census.native.program", "the census")


@dataclass
class Tally:
    """A tally has each apgcode's count, and the numbers of the first soups that hold it."""

    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[int]] = field(default_factory=dict)
    long_lived: list[tuple[int, Record]] = field(default_factory=list)
    engines: dict[str, Cells] = field(default_factory=dict)
    """For each code of linear growth, the cluster that grows in its first soup."""

    def add(self, code: str, count: int, samples: list[int]) -> None:
        self.counts[code] += count
        self.samples[code] = sorted({*self.samples.get(code, ()), *samples})[:SAMPLES]


class AshCounter(Buffers):
    """These are the field's buffers, with what the census adds. Set the limits in `soups` and `space` before a run."""

    def __init__(self, stored: StoredRule) -> None:
        super().__init__(stored)
        self.soups, self._codes = Soups(), dict[int, list[str]]()
        self._samples = allocate(self.soups, samples=SAMPLES * MAX_SHAPES)[0].reshape(-1, SAMPLES)
        self._ends = np.zeros(0, np.int64)
        allocate(self.soups.populations, ring=KEPT_POPULATIONS)
        cells = 3 * MAX_SHIP_CELLS * MAX_ESCAPES
        *_, self._sightings = allocate(self.soups.escapes, ships=MAX_ESCAPES, cells=cells, sightings=SIGHTINGS)

    def forget(self) -> None:
        super().forget()
        self._sightings[:] = 0
        self._codes.clear()

    def run(
        self,
        places: NDArray[np.int32],
        states: States,
        first: int,
        deadline: float,
        tally: Tally,
        starts: Integers | None = None,
    ) -> Integers:
        """Run soups, which are numbered from `first`, and return the `fates` of those that there was time for.

        Each row of `states` is a soup on the same places. With `starts`, the soups lie end to end in both arrays.
        Their ash is counted in compiled code, until `collect` adds it to the tally.
        """
        soups, too_much = self.soups, -1
        soups.own_places = starts is not None
        if starts is None:
            starts = np.arange(len(states) + 1) * len(places)
        fates, self._ends = np.zeros((2, len(starts) - 1), np.int64)
        fill(soups, places=places, states=states, starts=starts, fates=fates, ends=self._ends, count=len(fates))
        soups.first_number, soups.done = first, 0
        while (status := program().call("run_soups", self.space, soups, EFFORT)) != DONE:
            if status == FULL:
                self.collect(tally)
                self.forget()
                # A soup that fills the table of shapes by itself is given up.
                if soups.done == too_much:
                    fates[soups.done], soups.done = -UNSETTLED, soups.done + 1
                too_much = soups.done
            elif time.monotonic() > deadline:
                break
        return fates[: soups.done]

    def linear_growth(self, index: int) -> tuple[Batch, Fraction] | None:
        """Return the clusters and the rate of growth of an unsettled soup of the last run, if it grows linearly."""
        self.soups.done, groups, law = index, self.space.clusters, self.soups.populations
        if not self._ends[index] or not program().call("separate_growth", self.space, self.soups):
            return None
        starts = np.ctypeslib.as_array(groups.starts, (groups.count + 1,)).astype(np.int64)
        cells = np.ctypeslib.as_array(groups.cells, (starts[-1], 3)).astype(np.int64)
        order, labels = arrays.reading_order(cells), np.arange(groups.count).repeat(np.diff(starts))
        return arrays.grouped(cells[order], labels[order]), Fraction(law.gain, law.lag * STRIDE)

    def collect(self, tally: Tally) -> None:
        """Add to a tally the objects that have been counted since the last time."""
        shapes = self._shapes[: self.space.shape_count]
        for number in np.flatnonzero(shapes["count"]).tolist():
            if number not in self._codes:
                self._codes[number] = self._named(shapes[number])
            for code in self._codes[number]:
                samples = self._samples[number, : shapes["sampled"][number]].tolist()
                tally.add(code, int(shapes["count"][number]), samples)
        self.drop_counts()

    def _named(self, species: Any) -> list[str]:
        """Return the least apgcode of each strict object in a species, or Catagolue's stand-in if it is too large."""
        first, size, period = (int(species[name]) for name in ("first", "size", "period"))
        cells = arrays.ordered(self._arena[first : first + 3 * size].reshape(-1, 3).astype(np.int64))
        if cycle := self.observer.cycle(cells, period):
            try:
                parts = separate(cycle, self.observer).parts
                cycles: list[Cycle | None] = [cycle]
                if len(parts) > 1:
                    cycles = [self.observer.cycle(part, period * len(parts)) for part in parts]
                return [canonical.of_cycle(each, self.observer, recolour=True).code for each in cycles if each]
            except LimitError:
                pass
        if species["dx"] or species["dy"]:
            return [f"ov_q{period}"]
        return [f"ov_p{period}" if period > 1 else f"ov_s{size}"]
