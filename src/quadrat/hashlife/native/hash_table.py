"""Finding or adding records by their contents, many at a time.

A look-up misses the cache twice: on the slot, then on the record. Done one after another, those waits are
most of Hashlife's time. So a batch goes through passes, each fetching what the next will read: it finds the
keys' buckets, guesses a record for each key by its tag, and lists the doubts, which are keys that differ from their
guesses. Those passes have no branches, since whether a key is new is as unpredictable as a coin. The last settles the
doubts, which are about one key in ten.

Threads share a pool without locks. A record is written before a slot is atomically given to it, a bucket
fills from its start, and nothing moves or goes while threads work. So no key is ever interned twice.
"""

from quadrat.hashlife.native.structs import (
    BUCKET,
    LOT,
    NODE_STRIDE,
    NODE_WIDTH,
    PENDING,
    QUEUE,
    RESULT,
    UNKNOWN,
    Lot,
    RawPool,
)
from quadrat.hashlife.native.vectors import tagged_index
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
_WORDS_IN_A_PAGE, _RECORDS_AHEAD, _BUCKETS_AHEAD = 1024, 8, 32
_LOWER_HALF = 0xFFFFFFFF
# The words in a leaf of Life and its like.
_COMMON_LEAF = 32


@inlined
def _address_of(key: Pointer, width: int, buckets: int, mask: int) -> int:
    """Hash a key. Return the number of its first bucket as the upper half of an integer, and its tag as the lower."""
    hashed = _SEED
    for i in range(width >> 2):
        hashed = mix(long_at(key, 4 * i) ^ _SALT, long_at(key, 4 * i + 2) ^ hashed)
    return (hashed & _LOWER_HALF) * buckets & ~_LOWER_HALF | hashed >> 32 & _LOWER_HALF & ~mask


@inlined
def _first_bucket(slots: Pointer, address: int) -> Pointer:
    return at(slots, (address >> 32) * BUCKET)


@inlined
def _same(key: Pointer, record: Pointer, width: int) -> bool:
    difference = 0
    for i in range(width >> 1):
        difference |= long_at(key, 2 * i) ^ long_at(record, 2 * i)
    return difference == 0


@inlined
def next_unused(pool: RawPool, lot: Lot) -> int:
    """Return the record that a lot would give next. It is taken by counting `lot.next` on."""
    if lot.next == lot.end:
        lot.next = fetch_add(pool.count, LOT)
        lot.end = lot.next + LOT
    return int(lot.next)


@inlined
def _find_or_add(pool: RawPool, lot: Lot, key: Pointer, address: int, width: int, stride: int, result: int) -> int:
    """Return the index of a key's record. A new node starts with this `result`."""
    if _same(key, pool.records, width):
        return 0
    mask, place, tag = pool.index_mask, address >> 32, address & _LOWER_HALF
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
            record[RESULT] = result
        if exchange(at(bucket, trailing_zeros(free)), 0, tag | index):
            lot.next, lot.added = index + 1, lot.added + 1
            return index


@native
def give_back(pool: RawPool, lot: Lot) -> None:
    """Return the rest of a lot, or clear it if another has been taken since."""
    if lot.next < lot.end and not exchange(pool.count, lot.end, lot.next):
        for word in range(lot.next * pool.stride, lot.end * pool.stride):
            pool.records[word] = 0
    fetch_add(pool.waits, lot.waits)
    lot.next, lot.end, lot.waits = 0, 0, 0


@inlined
def _guess(
    pool: RawPool,
    lot: Lot,
    keys: Pointer,
    groups: int,
    size: int,
    sought: int,
    indices: Pointer,
    width: int,
    stride: int,
) -> None:
    """Guess the records of the first `sought` keys in each group of `size`, and start fetching them."""
    records, slots, buckets, mask, addresses = pool.records, pool.slots, pool.buckets, pool.index_mask, lot.addresses
    for group in range(groups):
        for member in range(sought):
            i = group * size + member
            addresses[i] = _address_of(at(keys, i * width), width, buckets, mask)
            prefetch(_first_bucket(slots, addresses[i]))
    for group in range(groups):
        for member in range(sought):
            i = group * size + member
            guess = tagged_index(_first_bucket(slots, addresses[i]), addresses[i], mask)
            indices[i] = guess
            prefetch(at(records, guess * stride))
            prefetch(at(records, guess * stride + stride - 1))
    # Another thread may have filled a slot just now, and its record must be read after the slot.
    fence()


@inlined
def _intern(pool: RawPool, lot: Lot, keys: Pointer, count: int, indices: Pointer, width: int, stride: int) -> None:
    _guess(pool, lot, keys, count, 1, 1, indices, width, stride)
    records, doubts, listed, first = pool.records, lot.doubts, 0, lot.added
    for i in range(count):
        doubts[listed] = i
        listed += not _same(at(keys, i * width), at(records, indices[i] * stride), width)
    for doubt in range(listed):
        i = doubts[doubt]
        indices[i] = _find_or_add(pool, lot, at(keys, i * width), lot.addresses[i], width, stride, UNKNOWN)
    lot.waits += lot.added > first


@inlined
def intern_jobs(
    nodes: RawPool, lot: Lot, keys: Pointer, groups: int, size: int, sought: int, parts: Pointer, jobs: Pointer
) -> int:
    """Intern some parts, and claim all whose results are neither known nor being worked out. Return how many those are.

    The parts come in groups of `size`. The first `sought` of each are given as `keys`, and the rest are in `parts`
    already. The claimed ones are listed in `jobs`.
    """
    _guess(nodes, lot, keys, groups, size, sought, parts, NODE_WIDTH, NODE_STRIDE)
    records, doubts, listed, claimed, first = nodes.records, lot.doubts, 0, 0, lot.added
    for group in range(groups):
        for member in range(size):
            i = group * size + member
            record = at(records, parts[i] * NODE_STRIDE)
            is_wrong = member < sought and not _same(at(keys, i * NODE_WIDTH), record, NODE_WIDTH)
            doubts[listed] = 2 * i + is_wrong
            listed += is_wrong | (record[RESULT] == UNKNOWN)
    for doubt in range(listed):
        i, is_wrong, added = doubts[doubt] >> 1, doubts[doubt] & 1, lot.added
        if is_wrong:
            key = at(keys, i * NODE_WIDTH)
            parts[i] = _find_or_add(nodes, lot, key, lot.addresses[i], NODE_WIDTH, NODE_STRIDE, PENDING)
        jobs[claimed] = parts[i]
        # A new node is claimed from its start, which saves an atomic exchange.
        claimed += lot.added > added or exchange(at(records, parts[i] * NODE_STRIDE + RESULT), UNKNOWN, PENDING)
    lot.waits += lot.added > first
    return claimed


@native
def intern_nodes(nodes: RawPool, lot: Lot, keys: Pointer, count: int, references: Pointer) -> None:
    """Find or add the node for each four quarters in `keys`, of at most QUEUE. The pool must have room."""
    _intern(nodes, lot, keys, count, references, NODE_WIDTH, NODE_STRIDE)


@native
def intern_leaves(leaves: RawPool, lot: Lot, keys: Pointer, count: int, references: Pointer) -> None:
    # A constant width lets the loops be compiled to vector code.
    if leaves.width == _COMMON_LEAF:
        _intern(leaves, lot, keys, count, references, _COMMON_LEAF, _COMMON_LEAF)
    else:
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


def index_records(pool: RawPool, start: int, stop: int, addresses: Pointer) -> int:
    """Give slots to some records that have none. Other threads may do so for others."""
    records, slots, buckets, width, mask = pool.records, pool.slots, pool.buckets, pool.width, pool.index_mask
    unused = _address_of(records, width, buckets, mask)
    # Each bucket is fetched some records before it is filled, and `addresses` is a ring of those on their way.
    for ahead in range(start, stop + _BUCKETS_AHEAD):
        index, address = ahead - _BUCKETS_AHEAD, addresses[ahead % _BUCKETS_AHEAD]
        if ahead < stop:
            addresses[ahead % _BUCKETS_AHEAD] = _address_of(at(records, ahead * pool.stride), width, buckets, mask)
            prefetch(_first_bucket(slots, addresses[ahead % _BUCKETS_AHEAD]))
        if index < start or (address == unused and _same(at(records, index * pool.stride), records, width)):
            continue
        place = address >> 32
        while True:
            bucket = at(slots, place * BUCKET)
            free = matching(bucket, -1, 0)
            if not free:
                place = place + 1 if place + 1 < buckets else 0
            elif exchange(at(bucket, trailing_zeros(free)), 0, address | index):
                break
    return 0
