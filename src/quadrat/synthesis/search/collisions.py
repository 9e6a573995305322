"""The collisions that a search goes through, numbered from 0, and what a worker does with a shard of them."""

import itertools
import math
import time
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import xxhash

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.colour.colourings import every_colouring
from quadrat.colour.subject import palette_of
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.cache import Program
from quadrat.rules.coloured import quad_variant
from quadrat.rules.lookup import find_rule
from quadrat.rules.symmetry import SQUARE
from quadrat.search.field.buffers import EFFORT, Buffers, buffers_for
from quadrat.search.field.native import structs
from quadrat.store.records import StoredRule
from quadrat.synthesis.salvos.native.structs import NEAR_LANES, NEAR_TIME
from quadrat.synthesis.salvos.salvo_filter import disturbing
from quadrat.synthesis.search.native.structs import Collisions
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider
from quadrat.synthesis.steps.pairs import PAIRS, different_pairs

Hit = tuple[int, tuple[Glider, ...]]
"""A mark for what is new about a collision, and its gliders."""

_BATCH, _COLOURINGS = 4096, 16
# A collision is followed for this long after its gliders have met, while it has at most this many more cells.
_GENERATIONS, _SPARE_CELLS = 240, 70


@cache
def program() -> Program:
    return Program("quadrat.synthesis.search.native.program", "the collision search")


def pairs(observer: Observer) -> list[tuple[Glider, ...]]:
    """Return each collision of two gliders once."""
    return [flight.listed(PAIRS[row] + (0, 0, 40)) for row in different_pairs(observer)]


@cache
def _mirrors() -> Integers:
    """Return the `image_table` of each reflection and half turn about the origin, or about a point half a cell off."""
    table = []
    for symmetry, dx, dy in itertools.product(SQUARE[1:], (0, 1), (0, 1)):
        if symmetry(*symmetry(1, 2)) == (1, 2) and tuple(np.add(symmetry(dx, dy), (dx, dy))) == (0, 0):
            table.append(flight.image_table(symmetry.matrix, dx, dy))
    return np.array(table)


def _scrambled(numbers: Any) -> Any:
    """Return a random-looking number for each number, by Steele, Lea and Flood's SplitMix64."""
    numbers = numbers * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * np.uint64(factor)
    return numbers ^ numbers >> np.uint64(31)


@dataclass(frozen=True)
class CollisionSpace:
    """In a space, each glider's lane is within `window` of the middle, and its time within 8 windows of the earliest.

    With no `seed` every such collision is gone through, and otherwise random ones. With an input, the window is widened
    by its size.
    """

    rule: StoredRule
    gliders: int
    window: int
    seed: str | None
    symmetric: bool
    input: str
    wanted: tuple[str, ...]
    largest: int
    constellations: bool

    def target(self, observer: Observer) -> tuple[Cells, int]:
        """Return the input's cells about the origin, and its radius."""
        cycle = replay.cycle_of(self.input, observer)
        if not self.input:
            return cycle.phases[0], 0
        trace = np.concatenate(cycle.phases)[:, :2]
        to_middle = -(trace.min(axis=0) + trace.max(axis=0)) // 2
        return arrays.shifted(cycle.phases[0], *to_middle), int(np.ptp(trace, axis=0).max()) + 2

    def choices(self, observer: Observer) -> list[tuple[int, int, int]]:
        """Return the numbers of directions, lanes and times that each glider can have."""
        lanes, period = 2 * (self.window + self.target(observer)[1]) + 1, replay.cycle_of(self.input, observer).period
        first = (4, lanes, period) if self.input else (1, 1, 1)
        return [first, *[(4, lanes, 8 * self.window + period - 1)] * (self.gliders - 1)]

    def total(self, observer: Observer) -> int:
        return math.prod(map(math.prod, self.choices(observer)))

    def collisions(self, start: int, stop: int, observer: Observer) -> tuple[Integers, Integers]:
        """Return the numbers and the gliders of the collisions in a range that can come from far away."""
        numbers, reach = np.arange(start, stop), self.window + self.target(observer)[1]
        if self.seed is None:
            choices = np.array(self.choices(observer))
            found = np.stack(np.unravel_index(numbers, choices.ravel()), axis=1).reshape(len(numbers), -1, 3)
            # Each set of gliders comes once, in order.
            order = found[:, 1:] @ (1 << 40, 1 << 20, 1)
            good = (np.diff(order, axis=1) > 0).all(axis=1)
            found[:, :, 1] -= choices[:, 1] // 2
            found[:, 0, 2] += 4 * self.window
        else:
            found, good = self._drawn(numbers, reach), np.ones(len(numbers), bool)
        # So far back, each is in a quadrant of its own, which the others never cross.
        found[:, :, 2] += 4 * (reach + 5) - found[:, :, 2].min(axis=1, keepdims=True) * (not self.input)
        for a, b in itertools.combinations(found.swapaxes(0, 1), 2):
            lanes = np.clip(b[:, 1] - a[:, 1], -NEAR_LANES, NEAR_LANES)
            times = np.clip(b[:, 2] - a[:, 2], -NEAR_TIME, NEAR_TIME)
            good &= (a[:, 0] != b[:, 0]) | ~disturbing(observer)[lanes + NEAR_LANES, times + NEAR_TIME]
        return numbers[good], found[good]

    def _drawn(self, numbers: Integers, reach: int) -> Integers:
        """Return the gliders of the random collisions that have these numbers."""
        seed = np.uint64(xxhash.xxh3_64_intdigest(f"seed {self.seed}".encode()))
        bases = _scrambled(numbers.astype(np.uint64) + seed)
        draws = _scrambled(bases[:, None] + np.arange(self.gliders + 1, dtype=np.uint64))
        bits = (draws >> np.uint64(1)).astype(np.int64)
        # Tight collisions and loose ones make different things, so each has a window of its own.
        window = self.window - bits[:, -1:] % (self.window // 2 + 1)
        own, reach = bits[:, :-1], reach - self.window + window
        lanes, times = (own >> 2) % (1 << 24) % (2 * reach + 1) - reach, (own >> 26) % (8 * window)
        found = np.stack([own % 4, lanes, times], axis=2)
        if self.symmetric:
            half = found[:, : self.gliders // 2]
            image = _mirrors()[(bits[:, -1:] >> 20) % len(_mirrors()), half[..., 0]]
            lanes = image[..., 1] * half[..., 1] + image[..., 2]
            times = half[..., 2] + image[..., 3] * half[..., 1] + image[..., 4]
            found[:, self.gliders - half.shape[1] :] = np.stack([image[..., 0], lanes, times], axis=2)
        return found

    @cached_property
    def _glider_colourings(self) -> list[tuple[int, ...]]:
        """These are the gliders' colourings to try, the most colourful first. Up to four gliders, that is all
        of them.
        """
        colourings = every_colouring(min(self.gliders, 6), palette_of(find_rule("QuadLife")), renaming=True)
        every = list(map(tuple, np.concatenate(list(colourings)).tolist()))
        first = tuple(i % 4 for i in range(len(every[0])))
        others = [colouring for colouring in every[1:] if colouring != first]
        stride = max(math.ceil(len(others) / _COLOURINGS), 1)
        return [(each * self.gliders)[: self.gliders] for each in (first, *others[::stride])]

    def colourings(self, cells: int) -> Any:
        """Return a state for each cell of the input and the gliders, in each colouring to try. The first row
        is plain.
        """
        draw = np.random.default_rng(0)
        items = draw.integers(0, 4, (_COLOURINGS, cells + self.gliders)) if cells else np.array(self._glider_colourings)
        items = np.concatenate([np.zeros_like(items[:1]), items])
        return (1 + items.repeat([1] * cells + [5] * self.gliders, axis=1)).astype(np.uint8)

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, list[Hit]]:
        """Run a shard. Each mark is reported with the first collision of the shard that has it, and maybe
        with others.
        """
        plain = buffers_for(self.rule)
        colour, call = buffers_for(entries.stored_rule(quad_variant(plain.rule))), program().call
        (target, radius), hits = self.target(plain.observer), list[Hit]()
        colourings, found = self.colourings(len(target)), np.zeros((_BATCH, 2), np.int64)
        colour.drop_counts()
        largest = max([self.largest * (not self.wanted), *self._mark_wanted(plain)])
        deadline = time.monotonic() + seconds
        while True:
            numbers, gliders = self.collisions(start, start := min(start + _BATCH, stop), plain.observer)
            flying = flight.places(*gliders.transpose(2, 0, 1)).reshape(len(gliders), 5 * self.gliders, 2)
            standing = np.broadcast_to(target[:, :2], (len(gliders), len(target), 2))
            places = np.concatenate([standing, flying], axis=1).astype(np.int32, order="C")
            batch = Collisions(
                places.ctypes.data_as(Words), colourings.ctypes.data_as(Bytes), found.ctypes.data_as(Longs)
            )
            batch.count, batch.size = places.shape[:2]
            batch.colouring_count, batch.hit_capacity = len(colourings), len(found)
            batch.generations = (4 * radius + 12 * self.window + _GENERATIONS) // 12 * 12 + 24
            batch.largest, batch.most_cells = largest, max(largest, places.shape[1]) + _SPARE_CELLS
            batch.any_object, batch.any_constellation = not self.wanted, self.constellations
            batch.by_function, status = bool(self.input), structs.PAUSED
            while status != structs.DONE:
                batch.hit_count = 0
                status = call("run_collisions", plain.space, colour.space, batch, EFFORT)
                hits += [(mark, flight.listed(gliders[row])) for row, mark in found[: batch.hit_count].tolist()]
                if status == structs.FULL:
                    for buffers in (plain, colour):
                        buffers.forget()
                    self._mark_wanted(plain)
                if status != structs.DONE and time.monotonic() > deadline and batch.done:
                    return int(numbers[batch.done]), hits
            if start == stop or time.monotonic() > deadline:
                return start, hits

    def _mark_wanted(self, buffers: Buffers) -> list[int]:
        """Tell compiled code which objects are wanted, and return the greatest population of each."""
        buffers.drop_counts()
        cycles = [replay.cycle_of(code, buffers.observer) for code in self.wanted]
        for cycle in cycles:
            program().call("want", buffers.space, cycle.phases[0].astype(np.int32), len(cycle.phases[0]), cycle.period)
        return [max(map(len, cycle.phases)) for cycle in cycles]
