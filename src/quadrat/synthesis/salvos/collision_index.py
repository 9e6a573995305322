"""An index of the collisions of two and three gliders, by every pattern that they pass through.

A collision passes through about a hundred patterns, which are too many to keep. So the index has the hash of only
every twelfth. A look-up runs its pattern for twelve generations, and one of those must be in the index if any collision
passes through the pattern. The collisions that it names are then run again, to see which of them really do. A spark
may not last twelve generations, so the last twelve of a collision that dies are all kept.

An entry is one number: the high bits of a hash, and then the collision itself. The index is a sorted array of them.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import xxhash

from quadrat import files
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.errors import QuadratError, warn
from quadrat.hashlife.construction import Integers
from quadrat.jit.cache import cache_folder
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.salvos.native.structs import LARGE, NEAR_LANES, NEAR_TIME, NEVER, STRIDE
from quadrat.synthesis.salvos.salvo_filter import crowded, disturbing, filter_for, program
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps.pairs import PAIRS, different_pairs

LATEST = 180
"""The third glider comes within this many generations of the first two's meeting."""
GENERATIONS = 240
"""A collision is followed for this long after its last glider has come."""
MAX_SIZE = LARGE - 4
"""The most cells across that a pattern in the index can be."""

# A third glider may be near the others for this long before they meet, and yet not be the first to touch.
_EARLIEST = 12
# A collision is numbered by the third glider's time, its lane and its direction, and by the row of the other two.
_FIELDS, _ZEROS = (2048, 256, 4, 512), np.array([512, 128, 0, 0])
_COLLISION_MASK = int(np.prod(_FIELDS)) - 1
_RUN_AT_ONCE = 256
# An index on disk is used only by the version of this module that made it.
_VERSION = 1
_NOT_NEAR = np.iinfo(np.int16).max

_log = logging.getLogger("quadrat")


def collisions_through(
    cells: Cells, gliders: int, observer: Observer, progress: Callable[[float], None] | None = None
) -> Iterator[Integers]:
    """Yield the collisions of two or three gliders that seem to pass through some plain cells, turned in any way.

    Each is an array of gliders. Patterns are known only by their hashes, so the caller must replay it.
    """
    if max(arrays.size(cells)) > MAX_SIZE:
        return
    index = _pair_index(observer) if gliders == 2 else _triple_index(observer, progress)
    later = np.concatenate([_hashes(frame) for frame in observer.generations(cells, STRIDE - 1)])
    starts, ends = np.searchsorted(index, later), np.searchsorted(index, later | _COLLISION_MASK, side="right")
    named = np.unique(
        np.concatenate([index[start:end] for start, end in zip(starts, ends, strict=True)]) & _COLLISION_MASK
    )
    for first in range(0, len(named), _RUN_AT_ONCE):
        salvos = _salvos(named[first : first + _RUN_AT_ONCE], gliders)
        hashes, rows = _every_phase(salvos, np.full(len(salvos), -NEVER), LATEST + GENERATIONS + 2 * STRIDE, observer)
        yield from salvos[np.unique(rows[np.isin(hashes & ~_COLLISION_MASK, later[: len(SQUARE)])])]


def _hashes(cells: Cells) -> Integers:
    """Return the high bits of the hash of each image of some cells, or nothing if the board couldn't hold them."""
    if not 0 < max(arrays.size(cells)) <= MAX_SIZE:
        return np.zeros(0, np.int64)
    hashes = []
    for symmetry in SQUARE:
        image, rows = arrays.normalised(arrays.transformed(cells, symmetry)), np.zeros(LARGE, np.int64)
        np.bitwise_or.at(rows, image[:, 1], 1 << image[:, 0])
        hashes.append(program().call("hash_rows", rows, LARGE))
    return np.array([each & ~_COLLISION_MASK for each in hashes])


def _numbers(row: int, thirds: Integers) -> Integers:
    """Return the number of the collision that each third glider makes with the pair in a row of `PAIRS`."""
    fields = np.column_stack([thirds[:, ::-1], np.full(len(thirds), row)]) + _ZEROS
    return np.asarray(np.ravel_multi_index(tuple(fields.T), _FIELDS), np.int64)


def _salvos(numbers: Integers, gliders: int) -> Integers:
    """Return the gliders of the collisions that have these numbers. That of a pair is just its row."""
    fields = np.column_stack(np.unravel_index(numbers, _FIELDS)) - _ZEROS
    return np.concatenate([PAIRS[fields[:, 3]], fields[:, None, 2::-1]], axis=1)[:, :gliders]


def _every_phase(salvos: Integers, begins: Integers, generations: int, observer: Observer) -> tuple[Integers, Integers]:
    """Return the hash of every phase of some salvos, with its salvo's row. A board steps by two generations."""
    even, odd = (filter_for(observer, tight=True).phases(salvos, begins, generations, 2, lag) for lag in (0, 1))
    return np.concatenate([even[0], odd[0]]), np.concatenate([even[1], odd[1]])


def _entries(numbers: Integers, gliders: int, begins: Integers, observer: Observer) -> Integers:
    """Return the entries of some collisions, each from the generation in which its last glider comes."""
    salvos = _salvos(numbers, gliders)
    hashes, rows, deaths = filter_for(observer, tight=True).phases(salvos, begins, GENERATIONS + STRIDE, STRIDE, 0)
    dying = np.flatnonzero(deaths != NEVER)
    last_hashes, last_rows = _every_phase(salvos[dying], deaths[dying] - STRIDE, STRIDE, observer)
    hashes, rows = np.concatenate([hashes, last_hashes]), np.concatenate([rows, dying[last_rows]])
    entries: Integers = hashes & ~_COLLISION_MASK | numbers[rows]
    return entries


@lru_cache(maxsize=8)
def _pair_index(observer: Observer) -> Integers:
    """Return the index of two gliders, which takes only a few milliseconds to make."""
    return np.sort(_entries(np.arange(len(PAIRS)), 2, np.full(len(PAIRS), -NEVER), observer))


def _triple_index(observer: Observer, progress: Callable[[float], None] | None) -> Integers:
    """Return the index of three gliders, from the cache folder. It is made if it isn't there."""
    # The index of pairs changes if the hash does, or the way in which phases are listed.
    key = f"{observer.rule.digest} {_VERSION} {LATEST} {GENERATIONS}".encode() + _pair_index(observer).tobytes()
    path = cache_folder() / f"collisions-{xxhash.xxh3_128_hexdigest(key)}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, mmap_mode="r"))
    _log.warning("Indexing the collisions of three gliders in %s. This takes some seconds, once.", observer.rule)
    pairs, pieces = different_pairs(observer), []
    for done, (row, touch) in enumerate(pairs.items(), 1):
        thirds, arrivals = third_gliders(PAIRS[row], touch, observer)
        pieces.append(_entries(_numbers(row, thirds), 3, arrivals, observer))
        if progress:
            progress(done / len(pairs))
    index = np.concatenate(pieces)
    index.sort()
    try:
        with files.replacing(path) as stream:
            np.save(stream, index)
    except QuadratError:
        warn(f"the index of collisions can't be kept in {path.parent}; set QUADRAT_CACHE to a writable folder")
    return index


def third_gliders(pair: Integers, touch: int, observer: Observer) -> tuple[Integers, Integers]:
    """Return every glider that comes within two cells of a pair's reaction, and the generation in which it first does.

    Those that come before the pair meets belong to another pair. Those that come after its ash has settled only
    repeat earlier ones.
    """
    first, frames = touch - _EARLIEST - 1, list[Cells]()
    for frame in observer.generations(arrays.ordered(flight.cells_of(pair, first)), _EARLIEST + 1 + LATEST):
        frames.append(frame[abs(frame[:, :2]).max(axis=1) < LARGE // 2])
        if len(frames) > 4 and np.array_equal(frames[-3], frames[-5]):
            break
    cells, generations = np.concatenate(frames), first + np.arange(len(frames)).repeat(list(map(len, frames)))
    gliders, arrivals = [], []
    for direction in range(4):
        # Moving a glider that is near the origin in generation 0 adds just this to its lane and time.
        moves = flight.shifted(np.array([direction, 0, 0]) + 0 * cells, cells[:, 0], cells[:, 1])[:, 1:]
        moves[:, 1] += generations
        corner = moves.min(axis=0) + _near_origin().min(axis=0)
        lanes, times = np.ptp(moves, axis=0) + 1
        earliest = np.full((lanes, times), _NOT_NEAR, np.int16)
        np.minimum.at(earliest, tuple((moves - moves.min(axis=0)).T), generations.astype(np.int16))
        near = np.full(earliest.shape + np.ptp(_near_origin(), axis=0), _NOT_NEAR, np.int16)
        for lane, time in (_near_origin() - _near_origin().min(axis=0)).tolist():
            window = near[lane : lane + lanes, time : time + times]
            np.minimum(window, earliest, out=window)
        chosen = np.argwhere((near > first) & (near != _NOT_NEAR))
        gliders.append(np.column_stack([np.full(len(chosen), direction), chosen + corner]))
        arrivals.append(near[tuple(chosen.T)].astype(np.int64))
    # A glider that flies close beside one of the pair has always been near it, though it has touched nothing.
    lanes, times = (np.argwhere(crowded() & ~disturbing(observer)) - (NEAR_LANES, NEAR_TIME)).T
    gliders += [glider + np.column_stack([0 * lanes, lanes, times]) for glider in pair]
    arrivals.append(np.full(len(pair) * len(lanes), first))
    return np.concatenate(gliders), np.concatenate(arrivals)


@cache
def _near_origin() -> Integers:
    """Return the lane and time of each glider that has a cell within two of the origin in generation 0."""
    lanes, times = np.mgrid[-10:11, -40:41]
    is_near = (abs(flight.places(0, lanes, times)).max(axis=-1) <= 2).any(axis=-1)
    return np.column_stack([lanes[is_near], times[is_near]])
