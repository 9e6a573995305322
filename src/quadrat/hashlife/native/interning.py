"""Finding or adding records by their contents, many at a time.

A look-up misses the cache twice: on the slot, then on the record. Done one after another, those waits are
most of Hashlife's time. So a batch goes through three passes, each fetching what the next will read.
"""

from quadrat.hashlife.native.compiler import Pointer, inlined, native
from quadrat.hashlife.native.instructions import at, long_at, matching, mix, prefetch, trailing_zeros
from quadrat.hashlife.native.layout import BUCKET, NODE_STRIDE, NODE_WIDTH, QUEUE, UNKNOWN, Pool

# Arbitrary odd constants with half their bits set.
_SEED = 0x2D358DCCAA6C78A5
_SALT = 0x4B33A62ED433D4A3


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
def _find_or_add(pool: Pool, key: Pointer, hashed: int, width: int, stride: int) -> int:
    mask = pool.index_mask
    tag = hashed >> 32 & ~mask
    place = _home(hashed, pool.buckets)
    while True:
        bucket = at(pool.slots, place * BUCKET)
        free = matching(bucket, -1, 0)
        candidates = matching(bucket, ~mask, tag) & ~free
        while candidates:
            index: int = bucket[trailing_zeros(candidates)] & mask
            if _same(key, at(pool.records, index * stride), width):
                return index
            candidates &= candidates - 1
        if free:
            index = int(pool.count)
            pool.count = index + 1
            bucket[trailing_zeros(free)] = tag | index
            record = at(pool.records, index * stride)
            for i in range(width):
                record[i] = key[i]
            if stride > width:
                record[width] = UNKNOWN
            return index
        place = place + 1 if place + 1 < pool.buckets else 0


@inlined
def _intern(pool: Pool, keys: Pointer, count: int, indices: Pointer, width: int, stride: int) -> None:
    records, slots, hashes, buckets, mask = (
        pool.records,
        pool.slots,
        pool.hashes,
        pool.buckets,
        pool.index_mask,
    )
    for i in range(count):
        hashes[i] = hash_of(at(keys, i * width), width)
        prefetch(at(slots, _home(hashes[i], buckets) * BUCKET))
    for i in range(count):
        bucket = at(slots, _home(hashes[i], buckets) * BUCKET)
        candidates = matching(bucket, ~mask, hashes[i] >> 32 & ~mask)
        # Without a branch: whether there is a candidate is as unpredictable as a coin.
        guess = bucket[trailing_zeros(candidates) & (BUCKET - 1)] & mask & -(candidates != 0)
        indices[i] = guess
        prefetch(at(records, guess * stride))
        prefetch(at(records, guess * stride + stride - 1))
    for i in range(count):
        key = at(keys, i * width)
        if not _same(key, at(records, indices[i] * stride), width):
            empty = indices[i] != 0 and _same(key, records, width)
            indices[i] = 0 if empty else _find_or_add(pool, key, hashes[i], width, stride)


@native
def intern_nodes(nodes: Pool, keys: Pointer, count: int, references: Pointer) -> None:
    """The node for each four quarters in `keys`, of at most QUEUE. The pool must have room."""
    _intern(nodes, keys, count, references, NODE_WIDTH, NODE_STRIDE)


@native
def intern_leaves(leaves: Pool, keys: Pointer, count: int, references: Pointer) -> None:
    _intern(leaves, keys, count, references, leaves.width, leaves.width)
    for i in range(count):
        references[i] = -references[i]


def intern(pool: Pool, keys: Pointer, count: int, references: Pointer) -> int:
    """Intern any number of nodes or leaves."""
    for batch in range((count + QUEUE - 1) // QUEUE):
        start = batch * QUEUE
        size = min(QUEUE, count - start)
        if pool.stride > pool.width:
            intern_nodes(pool, at(keys, start * pool.width), size, at(references, start))
        else:
            intern_leaves(pool, at(keys, start * pool.width), size, at(references, start))
    return 0


def index_records(pool: Pool) -> int:
    """Give every record a slot. The slots must be empty."""
    records, slots, hashes, buckets = pool.records, pool.slots, pool.hashes, pool.buckets
    start = 1
    while start < pool.count:
        size = min(QUEUE, pool.count - start)
        for i in range(size):
            hashes[i] = hash_of(at(records, (start + i) * pool.stride), pool.width)
            prefetch(at(slots, _home(hashes[i], buckets) * BUCKET))
        for i in range(size):
            place = _home(hashes[i], buckets)
            while slots[place * BUCKET + BUCKET - 1]:
                place = place + 1 if place + 1 < buckets else 0
            free = matching(at(slots, place * BUCKET), -1, 0)
            slots[place * BUCKET + trailing_zeros(free)] = hashes[i] >> 32 & ~pool.index_mask | start + i
        start += size
    return 0
