"""Finding or adding records by their contents, many at a time.

A look-up misses the cache twice: on the slot, then on the record. Done one after another, those waits are
most of Hashlife's time. So a batch goes through three passes, each fetching what the next will read.

Threads share a pool without locks. A record is written before a slot is atomically given to it, a bucket
fills from its start, and nothing moves or goes while threads work. So no key is ever interned twice.
"""

from quadrat.hashlife.native.structs import BUCKET, LOT, NODE_STRIDE, NODE_WIDTH, QUEUE, UNKNOWN, Lot, RawPool
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import (
    acquire,
    at,
    exchange,
    fence,
    fetch_add,
    long_at,
    matching,
    mix,
    prefetch,
    trailing_zeros,
)

# Arbitrary odd constants with half their bits set.
_SEED = 0x2D358DCCAA6C78A5
_SALT = 0x4B33A62ED433D4A3
_WORDS_IN_A_PAGE, _RECORDS_AHEAD = 1024, 8


@inlined
def hash_of(key: Pointer, width: int) -> int:
    value = _SEED
    for i in range(width >> 2):
        value = mix(long_at(key, 4 * i) ^ _SALT, long_at(key, 4 * i + 2) ^ value)
    return value


@inlined
def _same(key: Pointer, record: Pointer, width: int) -> bool:
    difference = 0
    for i in range(width >> 1):
        difference |= long_at(key, 2 * i) ^ long_at(record, 2 * i)
    return difference == 0


@inlined
def _home(hashed: int, buckets: int) -> int:
    return (hashed & 0xFFFFFFFF) * buckets >> 32


@inlined
def next_unused(pool: RawPool, lot: Lot) -> int:
    """Return the record that a lot would give next. It is taken by counting `lot.next` on."""
    if lot.next == lot.end:
        lot.next = fetch_add(pool.count, LOT)
        lot.end = lot.next + LOT
    return int(lot.next)


@inlined
def _find_or_add(pool: RawPool, lot: Lot, key: Pointer, hashed: int, width: int, stride: int) -> int:
    mask = pool.index_mask
    tag = hashed >> 32 & ~mask
    place = _home(hashed, pool.buckets)
    while True:
        bucket = at(pool.slots, place * BUCKET)
        free = matching(bucket, -1, 0)
        # A slot that is filled meanwhile must count as free or as a candidate, never as neither.
        fence()
        candidates = matching(bucket, ~mask, tag) & ~free
        while candidates:
            index: int = acquire(at(bucket, trailing_zeros(candidates))) & mask
            if _same(key, at(pool.records, index * stride), width):
                return index
            candidates &= candidates - 1
        if not free:
            place = place + 1 if place + 1 < pool.buckets else 0
            continue
        index = next_unused(pool, lot)
        record = at(pool.records, index * stride)
        # The exchange waits until the record is written, so those of a little later are fetched now.
        prefetch(at(record, _RECORDS_AHEAD * stride))
        for i in range(width):
            record[i] = key[i]
        if stride > width:
            record[width] = UNKNOWN
        if exchange(at(bucket, trailing_zeros(free)), 0, tag | index):
            lot.next = index + 1
            return index


@native
def give_back(pool: RawPool, lot: Lot) -> None:
    """Return the rest of a lot, or clear it if another has been taken since."""
    if lot.next < lot.end and not exchange(pool.count, lot.end, lot.next):
        for word in range(lot.next * pool.stride, lot.end * pool.stride):
            pool.records[word] = 0
    lot.next, lot.end = 0, 0


@inlined
def _intern(pool: RawPool, lot: Lot, keys: Pointer, count: int, indices: Pointer, width: int, stride: int) -> None:
    records, slots, hashes, buckets, mask = pool.records, pool.slots, lot.hashes, pool.buckets, pool.index_mask
    for i in range(count):
        hashes[i] = hash_of(at(keys, i * width), width)
        prefetch(at(slots, _home(hashes[i], buckets) * BUCKET))
    for i in range(count):
        bucket = at(slots, _home(hashes[i], buckets) * BUCKET)
        candidates = matching(bucket, ~mask, hashes[i] >> 32 & ~mask)
        # Without a branch: whether there is a candidate is as unpredictable as a coin.
        guess = acquire(at(bucket, trailing_zeros(candidates) & (BUCKET - 1))) & mask & -(candidates != 0)
        indices[i] = guess
        prefetch(at(records, guess * stride))
        prefetch(at(records, guess * stride + stride - 1))
    for i in range(count):
        key = at(keys, i * width)
        if not _same(key, at(records, indices[i] * stride), width):
            empty = indices[i] != 0 and _same(key, records, width)
            indices[i] = 0 if empty else _find_or_add(pool, lot, key, hashes[i], width, stride)


@native
def intern_nodes(nodes: RawPool, lot: Lot, keys: Pointer, count: int, references: Pointer) -> None:
    """Find or add the node for each four quarters in `keys`, of at most QUEUE. The pool must have room."""
    _intern(nodes, lot, keys, count, references, NODE_WIDTH, NODE_STRIDE)


@native
def intern_leaves(leaves: RawPool, lot: Lot, keys: Pointer, count: int, references: Pointer) -> None:
    _intern(leaves, lot, keys, count, references, leaves.width, leaves.width)
    for i in range(count):
        references[i] = -references[i]


def intern(pool: RawPool, lot: Lot, keys: Pointer, count: int, references: Pointer) -> int:
    """Intern any number of nodes or leaves, while no other thread is at work."""
    for batch in range((count + QUEUE - 1) // QUEUE):
        start = batch * QUEUE
        size = min(QUEUE, count - start)
        if pool.stride > pool.width:
            intern_nodes(pool, lot, at(keys, start * pool.width), size, at(references, start))
        else:
            intern_leaves(pool, lot, at(keys, start * pool.width), size, at(references, start))
    give_back(pool, lot)
    return 0


def touch(pool: RawPool, start: int, stop: int) -> int:
    """Write to the pages of some records, and change nothing, even if other threads are filling them."""
    for page in range((stop - start) * pool.stride // _WORDS_IN_A_PAGE):
        exchange(at(pool.records, start * pool.stride + page * _WORDS_IN_A_PAGE), 0, 0)
    return 0


def index_records(pool: RawPool, start: int, stop: int, hashes: Pointer) -> int:
    """Give slots to some records that have none. Other threads may do so for others."""
    records, slots, buckets, width = pool.records, pool.slots, pool.buckets, pool.width
    unused = hash_of(records, width)
    while start < stop:
        size = min(QUEUE, stop - start)
        for i in range(size):
            hashes[i] = hash_of(at(records, (start + i) * pool.stride), width)
            prefetch(at(slots, _home(hashes[i], buckets) * BUCKET))
        for i in range(size):
            if hashes[i] == unused and _same(at(records, (start + i) * pool.stride), records, width):
                continue
            place, slot = _home(hashes[i], buckets), hashes[i] >> 32 & ~pool.index_mask | start + i
            while True:
                bucket = at(slots, place * BUCKET)
                free = matching(bucket, -1, 0)
                if not free:
                    place = place + 1 if place + 1 < buckets else 0
                elif exchange(at(bucket, trailing_zeros(free)), 0, slot):
                    break
        start += size
    return 0
