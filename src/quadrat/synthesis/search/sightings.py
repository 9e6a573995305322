"""Finding many salvos that leave each of some products, with no thought of colour, and clearing up their debris.

The search for a shape wants only the cheapest salvo for each product. A search for colours wants them all, since each
may have another ancestry circuit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers
from quadrat.synthesis.salvos.converters import Converters
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoKind, WantedObjects, filter_for
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay

SALVOS = 50_000
"""In one draw."""

# A few late gliders can often clear away this many cells of debris.
_MOST_DEBRIS, _MOST_CLEANERS, _OWN_DEBRIS = 19, 3, 9
# Of each product, so many salvos of a draw are kept, the cleanest first.
_MOST_KEPT = 300
_VARIATIONS = 4000
# The sparks are those of so many collisions, and others are found when these may have been used up.
_SPARK_DRAWS, _DRAWS_AN_EDITION = 1 << 19, 500
_CLEANING_LANES, _CLEANING_TRIES, _CLEANING_TIME = 34, 4, 80


@dataclass(frozen=True)
class Sighting:
    """A sighting is some salvos that all turn one input into one product, the cleanest first."""

    input: str
    product: str
    salvos: Integers
    debris: Integers

    def candidate(self, row: int) -> Candidate:
        return Candidate(self.input, self.product, flight.listed(self.salvos[row]), int(self.debris[row]))


def stator_size(code: str, observer: Observer) -> int:
    """Count the cells of an object that are always alive."""
    return len(set.intersection(*(set(map(tuple, phase.tolist())) for phase in replay.cycle_of(code, observer).phases)))


class Sightings:
    """This looks for salvos that leave some wanted objects. It learns which of those are common."""

    def __init__(self, wanted: WantedObjects, observer: Observer, most_debris: int = _MOST_DEBRIS) -> None:
        self._debris_limit = most_debris + 1
        self._wanted, self._observer, self._filter = wanted, observer, filter_for(observer)
        self._limits = {keeps: np.full(len(wanted.codes), self._debris_limit) for keeps in (False, True)}

    def drawn(self, kind: SalvoKind, seed: int, wants_input: bool) -> Iterator[Sighting]:
        """Try random salvos of a kind. With `wants_input`, those that spare part of the input may also remake it."""
        limits, own = self._limits[bool(kind.keep)].copy(), self._wanted.numbers.get(kind.input)
        if kind.keep and own is not None:
            # Most salvos that spare part of the input spare all of it, and following their debris is slow.
            limits[own] = min(limits[own], _OWN_DEBRIS + 1) if wants_input else 0
        if not limits.any():
            return
        sparks = replace(kind, variety=_SPARK_DRAWS, edition=seed // _DRAWS_AN_EDITION)
        hits = self._filter.hits(sparks, self._wanted, limits, seed, SALVOS)
        if kind.keep and own is not None and len(same := np.flatnonzero(hits[:, 0] == own)):
            salvos, cells = hits[same, 2:].reshape(len(same), -1, 3), stator_size(kind.input, self._observer)
            spared = self._filter.judged(kind.input, salvos, self._wanted, limits, cells, kind.generations)[:, 0] >= 0
            hits = np.delete(hits, same[spared], axis=0)
        for number in np.flatnonzero(np.bincount(hits[:, 0]) > _MOST_KEPT):
            # So common a product need not be looked for among as much debris.
            enough = np.sort(hits[hits[:, 0] == number, 1])[_MOST_KEPT]
            self._limits[bool(kind.keep)][number] = max(enough, 1)
        yield from self._sorted_out(kind.input, hits[:, 2:].reshape(len(hits), kind.gliders, 3), hits[:, :2])

    def carried(self, code: str, converters: Converters) -> Iterator[Sighting]:
        """Try salvos that changed other still lifes, wherever this one looks the same."""
        limits = np.full(len(self._wanted.codes), self._debris_limit)
        for size in converters.sizes:
            salvos = converters.placed(code, size, 0, self._filter)
            results = self._filter.judged(code, salvos, self._wanted, limits, keep=2, generations=96)
            yield from self._sorted_out(code, salvos, results)

    def varied(self, candidate: Candidate, seed: int) -> Iterator[Sighting]:
        """Try a candidate with a glider added or replaced. That often keeps its product, and gives it other parents."""
        fewer = list(candidate.gliders)
        del fewer[seed % len(fewer)]
        for kept in filter(None, (candidate.gliders, fewer)):
            varied = self._filter.extended(candidate, kept, self._wanted, self._debris_limit, seed, _VARIATIONS, True)
            results = np.array([(self._wanted.numbers[each.output], each.debris) for each in varied]).reshape(-1, 2)
            yield from self._sorted_out(candidate.input, np.array([each.gliders for each in varied]), results)

    def _sorted_out(self, code: str, salvos: Integers, results: Integers) -> Iterator[Sighting]:
        """Group some salvos by product. `results` has the number of each one's product, or -1, and its debris."""
        order = np.argsort(results[:, 1], kind="stable")
        for number in sorted(set(results[:, 0].tolist()) - {-1}):
            rows = order[results[order, 0] == number][:_MOST_KEPT]
            yield Sighting(code, self._wanted.codes[number], salvos[rows], results[rows, 1])

    def cleaned(self, candidate: Candidate, settled: int) -> list[Candidate]:
        """Return a few candidates with no debris, made by adding gliders one by one once the reaction has `settled`."""
        if not candidate.debris:
            return [candidate]
        lanes = 2 * _CLEANING_LANES + 1
        direction, lane, phase = np.unravel_index(np.arange(4 * lanes * 2), (4, lanes, 2))
        lane = lane - _CLEANING_LANES
        for turn in range(_MOST_CLEANERS):
            # When its turn begins, each is still 20 cells short of the origin along its path.
            late = np.column_stack([direction, lane, settled + turn * _CLEANING_TIME + 80 - 2 * lane + phase])
            earlier = np.broadcast_to(candidate.gliders, (len(late), len(candidate.gliders), 3))
            limits = np.array([candidate.debris if code == candidate.output else 0 for code in self._wanted.codes])
            found = self._filter.judged(candidate.input, np.hstack([earlier, late[:, None]]), self._wanted, limits)
            rows = np.flatnonzero(found[:, 0] >= 0)
            candidates = [
                replace(candidate, gliders=(*candidate.gliders, tuple(late[row].tolist())), debris=int(found[row, 1]))
                for row in rows[found[rows, 1].argsort(kind="stable")][:_CLEANING_TRIES]
            ]
            if not candidates or not candidates[0].debris:
                return [each for each in candidates if not each.debris]
            candidate = candidates[0]
        return []
