"""The memory behind one interning table: of nodes, or of leaves."""

import ctypes
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife.compiled import program
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import BUCKET, FIRST_CODE, LOT, QUEUE, Longs, Words
from quadrat.hashlife.tuning import Tuning
from quadrat.jit import thread_pool
from quadrat.jit.memory import Block

References = NDArray[np.int32]

MAX_CAPACITY = FIRST_CODE - 1
# Records to a bucket when the pool is full. Beyond this, buckets overflow often.
_LOAD = 12
# More bytes of records than a narrow jump adds in a round.
_AHEAD = 4 << 20


class Root:
    """A reference held from outside. Collections keep what it reaches, and correct it."""

    __slots__ = ("__weakref__", "reference")

    def __init__(self, reference: int) -> None:
        self.reference = reference


class Pool:
    def __init__(self, fields: structs.RawPool, width: int, stride: int, reserve: int, tuning: Tuning) -> None:
        self.fields, self._tuning = fields, tuning
        self.workers = 1
        self.dropped = 0
        """Records that have been collected."""
        self._reserve, self._touched = reserve, 0
        self.record_bytes = 4 * stride + 4 * BUCKET / _LOAD + 0.25
        """With its share of the slots, and of the collector's marks."""
        self._lot = structs.Lot(addresses=(ctypes.c_int64 * QUEUE)(), doubts=(ctypes.c_int32 * QUEUE)())
        self._records, self._slots = Block(0), Block(0)
        fields.width, fields.stride, fields.count = width, stride, ctypes.pointer(ctypes.c_int64(1))
        fields.waits = ctypes.pointer(ctypes.c_int64(0))
        self.resize(2 * self.reserve)

    @property
    def count(self) -> int:
        return int(self.fields.count[0])

    @property
    def made(self) -> int:
        return self.count + self.dropped

    @property
    def waits(self) -> int:
        """The batches of look-ups that have added a record. Each had to wait for a bucket from anywhere in memory."""
        return int(self.fields.waits[0])

    @property
    def reserve(self) -> int:
        """The room that work needs to go on. Workers who find the pool full then give back their lots."""
        return (self._reserve + LOT) * self.workers

    @property
    def capacity(self) -> int:
        return int(self.fields.capacity)

    def resize(self, capacity: int) -> None:
        """Set the capacity, and index the records afresh."""
        fields = self.fields
        buckets = capacity // _LOAD + 1
        # The old slots stay until the new ones are sure, but those take no room before they are filled.
        slots = Block(4 * BUCKET * buckets)
        self._records.resize(4 * fields.stride * capacity)
        self._slots = slots
        fields.records, fields.slots = self._records.pointer(Words), slots.pointer(Words)
        fields.capacity, fields.buckets, fields.index_mask = (
            capacity,
            buckets,
            (1 << capacity.bit_length()) - 1,
        )
        self.records: References = self._records.array(np.int32)[: capacity * fields.stride].reshape(capacity, -1)
        """A view that must not be kept: it dangles once the pool is resized."""
        self.share(self.count, self._index)

    @property
    def threads(self) -> int:
        """How many are worth starting, for a pass over the records."""
        return min(self.workers, self.count // self._tuning.records_for_a_thread)

    def share(self, count: int, work: Callable[[int, int], int]) -> None:
        """Call `work(start, stop)` on ranges that make up `count` items, in those threads."""
        thread_pool.share(count, work, self.threads, self._tuning.contention)

    def _index(self, start: int, stop: int) -> int:
        return program().call("index_records", self.fields, start, stop, np.empty(QUEUE, np.int64))

    def touch_ahead(self) -> None:
        """Make the system supply the pages of the next records, which may take milliseconds for each huge one."""
        start = max(self._touched, self.count)
        self._touched = min(self.count + min(self.count, _AHEAD // (4 * self.fields.stride)), self.capacity)
        program().call("touch", self.fields, start, self._touched)

    def intern(self, keys: References) -> References:
        """Return references to the records with these keys. There must be room for them all."""
        assert keys.shape[1:] == (self.fields.width,) and self.count + len(keys) <= self.capacity
        references = np.empty(len(keys), np.int32)
        program().call("intern", self.fields, self._lot, np.ascontiguousarray(keys, np.int32), len(keys), references)
        return references

    def clear_marks(self) -> None:
        self._marks = np.zeros(self.count // 64 + 1, np.uint64)
        self._marks[0] = 1
        self.fields.marks = self._marks.ctypes.data_as(Longs)

    def rank_marks(self) -> int:
        """Count the marks before each 64 records, and return how many there are in all."""
        counts = np.bitwise_count(self._marks)
        self._ranks = np.cumsum(counts, dtype=np.int32) - counts
        self.fields.ranks = self._ranks.ctypes.data_as(Words)
        return int(counts.sum())

    def slide(self, table: structs.Table) -> None:
        """Drop the records that aren't marked. Both pools must have been ranked."""
        stretches: dict[int, int] = {}

        def slide(start: int, stop: int) -> int:
            if start < stop:
                stretches[64 * start] = program().call("slide", table, self.fields, start, stop)
            return 0

        self.share(len(self._marks), slide)
        # A stretch's new place may be where another thread was still reading, so the gaps are closed afterwards.
        count, size, address = 0, 4 * self.fields.stride, self._records.address
        for start, kept in sorted(stretches.items()):
            ctypes.memmove(address + count * size, address + start * size, kept * size)
            count += kept
        self.dropped, self.fields.count[0] = self.made - count, count
