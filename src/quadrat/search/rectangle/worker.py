"""LifeLab's search through the patterns in a rectangle: their order, and what a worker does with a shard of them.

Patterns with fewer cells come first. Then the lists of places go in dictionary order, a row at a time, and for
each list the states count up like digits.
"""

import math
import time
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import METHUSELAH_CELLS, Analysis
from quadrat.analysis.cells import Cells
from quadrat.catalog import entries
from quadrat.hashlife.native.structs import Words
from quadrat.jit.cache import Program
from quadrat.properties import Origin
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.field.buffers import EFFORT, Buffers, buffers_for
from quadrat.search.field.native import structs
from quadrat.store.records import Record, StoredRule

KINDS = {
    "still-life": structs.STILL_LIFE,
    "oscillator": structs.OSCILLATOR,
    "spaceship": structs.SPACESHIP,
    "methuselah": structs.METHUSELAH,
}
# What outgrows this on its way to the least lifespan is followed by Hashlife instead.
_MAX_POPULATION = 5000


@cache
def program() -> Program:
    return Program("quadrat.search.rectangle.native.program", "the rectangle search")


@dataclass(frozen=True)
class Parameters:
    """What a search is asked for."""

    rule: StoredRule
    kind: str
    rows: int
    columns: int
    cells: int
    max_generation: int
    min_lifespan: int
    find_all: bool
    constellations: bool = False
    """Whether pseudo objects and constellations are stored too."""


@dataclass(frozen=True)
class Space:
    """The patterns of a rule in a rectangle, numbered from 0. `cells` is 0 for any number of them."""

    rule: Rule
    rows: int
    columns: int
    cells: int

    @property
    def depth(self) -> int:
        """Slots in a square."""
        return automaton_of(self.rule).particle_bits or 1

    @property
    def slots(self) -> int:
        return self.rows * self.columns * self.depth

    @property
    def values(self) -> int:
        return 1 if self.depth > 1 else self.rule.states - 1

    @cached_property
    def _counts(self) -> dict[int, int]:
        sizes = [self.cells] if self.cells else range(1, self.slots + 1)
        return {size: math.comb(self.slots, size) * self.values**size for size in sizes}

    @property
    def total(self) -> int:
        return sum(self._counts.values())

    def pattern(self, number: int) -> tuple[list[int], list[int]]:
        """Its slots and their values."""
        for size, count in self._counts.items():  # noqa: B007
            if number < count:
                break
            number -= count
        number, digits = divmod(number, self.values**size)
        slots: list[int] = []
        for slot in range(self.slots):
            beginning_so = math.comb(self.slots - slot - 1, size - len(slots) - 1) if len(slots) < size else 0
            if number < beginning_so:
                slots.append(slot)
            else:
                number -= beginning_so
        return slots, [digits // self.values**place % self.values for place in reversed(range(size))]

    def as_cells(self, slots: list[int], values: list[int]) -> Cells:
        states: dict[int, int] = {}
        for slot, value in zip(slots, values, strict=True):
            square, particle = divmod(slot, self.depth)
            states[square] = states.get(square, 0) + (value + 1 << particle)
        return np.array([(square % self.columns, square // self.columns, state) for square, state in states.items()])

    def moves(self) -> NDArray[np.int32]:
        """For each symmetry, where a cell in each state goes; or in an ETPCA, each particle."""
        rows = []
        for symmetry in automaton_of(self.rule).symmetries:
            for tag in range(self.depth * self.values):
                pieces = [
                    (p.offset, p.states[1 << tag].bit_length() - 1) for p in symmetry.pieces if p.states[1 << tag]
                ]
                offset, image = pieces[0] if pieces else ((0, 0), tag)
                rows.append((*symmetry.matrix, *offset, image))
        return np.array(rows, np.int32)


@dataclass(frozen=True)
class Find:
    """If it isn't `wanted`, it never settled, or its fate stayed unknown."""

    wanted: bool
    rle: str
    records: list[Record]


@dataclass
class Findings:
    tested: int = 0
    finds: list[Find] = field(default_factory=list)


def run_shard(asked: Parameters, start: int, stop: int, seconds: float, source: str = "search") -> tuple[int, Findings]:
    """It ends at a find, unless all are wanted."""
    bench, findings = buffers_for(asked.rule), Findings()
    space, stop = Space(bench.rule, asked.rows, asked.columns, asked.cells), min(stop, start + (1 << 62))
    first_slots, first_values = space.pattern(start)
    slots, values, codes, cells = (np.zeros(words * (space.slots + 1), np.int32) for words in (1, 1, 1, 6))
    slots[: len(first_slots)], values[: len(first_slots)], moves = first_slots, first_values, space.moves()
    search = structs.Search(*(array.ctypes.data_as(Words) for array in (slots, values, moves, codes, cells)))
    search.rows, search.columns, search.depth, search.value_count = space.rows, space.columns, space.depth, space.values
    search.symmetries, search.kind = len(automaton_of(bench.rule).symmetries), KINDS[asked.kind]
    search.generations = {"methuselah": asked.min_lifespan - 1, "still-life": bench.observer.stride}.get(
        asked.kind, asked.max_generation
    )
    search.most_cells, search.size, search.remaining = (
        asked.cells or METHUSELAH_CELLS - 1,
        len(first_slots),
        stop - start,
    )
    search.max_generation = asked.max_generation
    bench.ash.max_population, call = _MAX_POPULATION, program().call
    deadline, too_much = time.monotonic() + seconds, -1
    while (status := call("run_search", bench.ash, search, EFFORT)) != structs.DONE:
        if status == structs.FULL:
            bench.forget()
            if search.remaining != too_much:
                too_much = search.remaining
                continue
            search.tested += 1
        if status != structs.PAUSED:
            candidate = space.as_cells(slots[: search.size].tolist(), values[: search.size].tolist())
            find = _examine(asked, candidate, bench, search.settled_by, source)
            findings.finds += [find] if find else []
            call("next_pattern", search)
            if find and find.wanted and not asked.find_all:
                break
        if time.monotonic() > deadline:
            break
    findings.tested = search.tested
    return stop - search.remaining, findings


def _examine(asked: Parameters, cells: Cells, bench: Buffers, settled_by: int, source: str) -> Find | None:
    """The compiled test only rules patterns out. This decides."""
    methuselah = asked.kind == "methuselah"
    # A seed is catalogued as its least image, so only that one need be run.
    subject = canonical.least_seed(cells, bench.rule) if methuselah else cells
    analysis = Analysis(subject, bench.observer, max(asked.max_generation, 2), settled_by=settled_by)
    found = analysis.identity
    told: dict[str, Any] = {"origins": (Origin(source=source),)}
    if methuselah:
        wanted = (found.lifespan or 0) >= asked.min_lifespan
        told |= {"kind": "methuselah"} if wanted else {}
    else:
        # Where the background flashes, what is as still as can be has period 2.
        still = found.kind == "oscillator" and found.period == bench.observer.stride
        wanted = ("still-life" if still else found.kind) == asked.kind
    if not wanted and found.kind not in (("unknown", "gun", "puffer", "growing") if methuselah else ("unknown",)):
        return None
    return Find(wanted, arrays.to_rle(cells, bench.rule), entries.records_of(analysis, lambda *_, **__: (), **told))
