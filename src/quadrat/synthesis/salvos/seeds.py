"""Building an object from a seed: a still base, and one more piece that is put down beside it.

The piece may be an object, as in a constellation, or something passing, such as the queen bee between its blocks.
Collisions that make the piece in empty space are found first, and then moved to where it belongs.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.synthesis.salvos.native.structs import LARGE
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoFilter, SalvoKind, WantedObjects, unpacked
from quadrat.synthesis.salvos.targets import MAX_SIZE
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay

_MOST_ISLANDS, _MOST_SEEDS, _SEEDS_AN_OBJECT, _MOST_MAKERS = 8, 40, 4, 2000
# Few collisions keep clear of a base that is close by, and most of those leave something more than the piece.
_MAKER_DEBRIS = 30
# A piece is recognised for at most so many generations after it is made.
_AGES = 16


@dataclass(frozen=True)
class Seed:
    """A seed is a `base` that can be built first, and a `piece` whose arrival beside it gives the `output`."""

    base: str
    piece: tuple[tuple[int, int], ...]
    """Its cells, with the base lying as its apgcode decodes."""
    output: str


def seeds_of(code: str, observer: Observer) -> list[Seed]:
    """Return the seeds of an object, then those of their bases, and so on."""
    found, outputs = list[Seed](), [code]
    for output in outputs:
        for seed in _splits(output, observer):
            if len(found) == _MOST_SEEDS:
                return found
            found.append(seed)
            if seed.base not in outputs:
                outputs.append(seed.base)
    return found


def _splits(code: str, observer: Observer) -> list[Seed]:
    """Return an object's seeds with the smallest pieces. A base is all the still islands of a phase, or all but one."""
    found: dict[Seed, None] = {}
    cycle = replay.cycle_of(code, observer)
    if cycle.moves:
        return []
    for cells in cycle.phases:
        islands = list(arrays.clusters(cells, 1))
        if not 1 < len(islands) <= _MOST_ISLANDS or max(arrays.size(cells)) > MAX_SIZE:
            continue
        still = [island for island in islands if observer.cycle(island, 1)]
        for chosen in (still, *itertools.combinations(still, max(len(still) - 1, 0))):
            if not 0 < len(chosen) < len(islands):
                continue
            base = arrays.ordered(np.concatenate(chosen))
            if standing := observer.cycle(base, 1):
                name, _, symmetry, dx, dy = replay.placed(standing, observer)
                piece = arrays.shifted(arrays.transformed(arrays.without(cells, base), SQUARE[symmetry]), dx, dy)
                found[Seed(name, tuple((x, y) for x, y, _ in piece.tolist()), code)] = None
    return sorted(found, key=lambda seed: len(seed.piece))[:_SEEDS_AN_OBJECT]


def from_seed(
    seed: Seed, kind: SalvoKind, salvo_filter: SalvoFilter, wanted: WantedObjects, limit: int, number: int, count: int
) -> list[Candidate]:
    """Return candidates from a seed's base to its output, among the random salvos of a kind that make its piece."""
    ages = _ages(seed, salvo_filter.observer)
    piece = WantedObjects(["piece"], salvo_filter.observer, [ages])
    hits = salvo_filter.hits(kind, piece, min(limit, _MAKER_DEBRIS), number, count)[:_MOST_MAKERS]
    moved = list(_moved_onto(ages, hits[:, 2:].reshape(len(hits), kind.gliders, 3), kind.generations, salvo_filter))
    if not moved:
        return []
    limits = np.where(np.arange(len(wanted.codes)) == wanted.numbers[seed.output], limit, 0)
    results = salvo_filter.judged(seed.base, np.array(moved), wanted, limits, generations=0).tolist()
    return [
        Candidate(seed.base, seed.output, flight.listed(salvo), debris)
        for salvo, (found, debris) in zip(moved, results, strict=True)
        if found >= 0
    ]


def _ages(seed: Seed, observer: Observer) -> list[Cells]:
    """Return the piece in each generation until it touches the base. To make any of these is to make the piece."""
    base = replay.cycle_of(seed.base, observer).phases[0]
    ages = [arrays.ordered(np.array([(x, y, 1) for x, y in seed.piece]))]
    while len(ages) < _AGES:
        alone = observer.advanced(ages[-1], 1)
        together = observer.advanced(arrays.ordered(np.concatenate([base, ages[-1]])), 1)
        if not len(alone) or not np.array_equal(together, arrays.ordered(np.concatenate([base, alone]))):
            break
        ages.append(alone)
    return ages


def _moved_onto(ages: list[Cells], salvos: Integers, generations: int, salvo_filter: SalvoFilter) -> Iterator[Integers]:
    """Yield each salvo, turned and shifted in every way that puts what it makes on the piece."""
    places: dict[bytes, dict[Symmetry, tuple[int, int]]] = defaultdict(dict)
    for cells, symmetry in itertools.product(ages, SQUARE):
        form = arrays.form(arrays.transformed(cells, flight.inverse(symmetry)))
        places[form].setdefault(symmetry, arrays.corner(cells))
    tables = {symmetry: flight.image_table(symmetry.matrix, 0, 0) for symmetry in SQUARE}
    _, films = salvo_filter.film("", salvos, generations // 2 + 30)
    possible = np.isin(np.bitwise_count(films).sum(axis=2), list(map(len, ages)))
    left, top = salvo_filter.target("").corner(LARGE)
    for salvo, film, frames in zip(salvos, films, possible, strict=True):
        for each in _possible_pieces(film, frames):
            made = arrays.shifted(each, left, top)
            if ways := places.get(arrays.form(made)):
                for symmetry, corner in ways.items():
                    dx, dy = np.subtract(corner, arrays.corner(arrays.transformed(made, symmetry)))
                    yield flight.shifted(flight.mapped(salvo, tables[symmetry]), dx, dy)
                break


def _possible_pieces(film: Integers, frames: Integers) -> Iterator[Cells]:
    """Yield what may be the piece: each of these frames, the latest first, and each island of the final debris."""
    yield from map(_cells, film[frames][::-1])
    if film[-1].any():
        yield from arrays.clusters(_cells(film[-1]), 1)


def _cells(rows: Integers) -> Cells:
    ys, xs = np.nonzero(unpacked(rows))
    return np.column_stack([xs, ys, np.ones_like(xs)])
