"""Finding rare conversions of an object in two stages: first the sparks that would do it, and then their gliders.

Most random salvos of two sparks fail because the gliders of one are in the way. Bare sparks have no such trouble, so
they find far more conversions. Only for those that are wanted are thousands of ways to make the sparks then tried.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.salvos.native.structs import LARGE
from quadrat.synthesis.salvos.salvo_filter import WantedObjects, filter_for
from quadrat.synthesis.search.sightings import Sighting
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay
from tools import spark_kernel
from tools.spark_kernel import REACH, ROWS
from tools.step_folder import LIFE

_COLLISIONS, _MOST_CELLS, _LEAST_MAKERS = 1 << 19, 8, 20
# Of the hits that leave one product, so many are given gliders, in so many ways each.
_MOST_HITS, _HITS_A_PRODUCT, _SALVOS, _MOST_DEBRIS = 20_000, 25, 5000, 60
# The kernel's board is the middle rows of the large one.
_TOP = (LARGE - ROWS) // 2

Spark = tuple[tuple[int, int], ...]


@cache
def _makers() -> dict[Spark, Integers]:
    """Return the common small sparks that reach the origin from the west, each with the collisions that make it."""
    salvo_filter, found = filter_for(LIFE), defaultdict(list)
    left, top = salvo_filter.target("").corner(LARGE)
    every = salvo_filter.parts(3, True, _COLLISIONS, 0)
    for parts in np.array_split(every, len(every) // 2000 + 1):
        frames = -salvo_filter.film("", parts, 0)[0] // 2
        boards = salvo_filter.film("", parts, int(frames.max()))[1][np.arange(len(parts)), frames - 1]
        near = boards[:, -top - REACH : -top + REACH + 1] >> -left - REACH & (2 << 2 * REACH) - 1
        for part, cluster in zip(parts, _middle_clusters(near), strict=True):
            found[cluster.tobytes()].append(part)
    common = {_places(np.frombuffer(rows, np.int64)): own for rows, own in found.items() if len(own) >= _LEAST_MAKERS}
    return {spark: np.array(own) for spark, own in common.items() if 0 < len(spark) <= _MOST_CELLS}


def _middle_clusters(boards: Integers) -> Integers:
    """Return the cells of each small board that a chain of steps of up to two joins to its middle."""
    clusters = np.zeros_like(boards)
    clusters[:, REACH] = boards[:, REACH] & 1 << REACH
    for _ in range(_MOST_CELLS):
        wide = np.pad(clusters | clusters << 1 | clusters >> 1 | clusters << 2 | clusters >> 2, ((0, 0), (2, 2)))
        clusters = boards & np.bitwise_or.reduce([wide[:, dy : dy + boards.shape[1]] for dy in range(5)])
    return clusters


def _places(rows: Integers) -> Spark:
    return tuple((x - REACH, y - REACH) for y, row in enumerate(rows) for x in range(len(rows)) if row >> x & 1)


@cache
def _boards() -> Integers:
    """Return the rows of each spark in each turn, and those of its room: the cells beside it, and a wedge behind."""
    boards = np.zeros((len(_makers()), 4, 2, 2 * REACH + 1), np.int64)
    wedge = [(x, y) for x in range(-6, 1) for y in range(x - 1, 2 - x)]
    for number, spark in enumerate(_makers()):
        room = [*wedge, *((x + dx, y + dy) for x, y in spark for dx in (-1, 0, 1) for dy in (-1, 0, 1))]
        for turns, plane in np.ndindex(4, 2):
            for x, y in (SQUARE[turns](*place) for place in (spark, room)[plane]):
                if max(abs(x), abs(y)) <= REACH:
                    boards[number, turns, plane, y + REACH] |= 1 << x + REACH
    return boards


def _keys(products: Sequence[str]) -> dict[int, str]:
    """Return the product that each of the kernel's keys stands for, in the order of the keys."""
    keys = {}
    for code in products:
        for phase, symmetry in itertools.product(replay.cycle_of(code, LIFE).phases, SQUARE):
            xs, ys, _ = arrays.normalised(arrays.transformed(phase, symmetry)).T
            rows = np.zeros(ROWS, np.int64)
            np.bitwise_or.at(rows, ys, 1 << xs)
            keys[spark_kernel.key_of(rows)] = code
    return dict(sorted(keys.items()))


def sightings(code: str, products: Sequence[str], trials: int, seed: int, sparks: int = 2) -> Iterator[Sighting]:
    """Yield salvos that turn an object into some others, from so many trials of so many sparks each."""
    salvo_filter, draw = filter_for(LIFE), np.random.default_rng(seed)
    keys = _keys([product for product in products if product != code])
    # The smallest sparks are the gentlest, and those with many makers are the easiest to bring in.
    shares = [len(own) // _LEAST_MAKERS * (4 if len(spark) <= 3 else 1) for spark, own in _makers().items()]
    choices, hits = np.repeat(np.arange(len(shares)), shares), np.zeros((_MOST_HITS, sparks, 6), np.int64)
    phases = salvo_filter.target(code).rows(LARGE)[:, _TOP : _TOP + ROWS].copy()
    count = spark_kernel.search(phases, _boards(), choices, np.array(list(keys)), trials, seed, hits)
    by_product, names = defaultdict(list), list(keys.values())
    for hit in draw.permutation(np.unique(hits[:count], axis=0)):
        by_product[names[hit[0, 5]]].append(hit)
    for product, own in by_product.items():
        wanted = WantedObjects([product], LIFE)
        for hit in own[:_HITS_A_PRODUCT]:
            salvos = _salvos(code, hit, draw)
            results = salvo_filter.judged(code, salvos, wanted, _MOST_DEBRIS, keep=3, generations=72)
            if len(rows := np.flatnonzero(results[:, 0] >= 0)):
                rows = rows[results[rows, 1].argsort(kind="stable")]
                yield Sighting(code, product, salvos[rows], results[rows, 1])


def _salvos(code: str, hit: Integers, draw: np.random.Generator) -> Integers:
    """Return random salvos that would make each of a hit's sparks, if nothing were in their way."""
    (left, top), makers, parts = filter_for(LIFE).target(code).corner(LARGE), list(_makers().values()), []
    for number, turns, x, y, generation, _ in hit.tolist():
        chosen = draw.choice(makers[number], _SALVOS)
        chosen[..., 0] = (chosen[..., 0] + turns) % 4
        parts.append(flight.shifted(chosen, x + left, y + top + _TOP) + np.array([0, 0, generation]))
    return np.concatenate(parts, axis=1)
