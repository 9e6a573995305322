"""The workers on one jump: their threads, and the frames that the compiled recursion works in.

They work in rounds. Between rounds all are at rest and their claims are withdrawn, so Python may grow the pools,
collect or give up, and other threads may use the universe, even for jumps of their own.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import numpy as np

from quadrat.hashlife.compiled import program
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import MIDDLE, NODE_WIDTH, PENDING, QUEUE, UNKNOWN, Longs, Words
from quadrat.hashlife.node_table import References
from quadrat.hashlife.universe import Universe
from quadrat.jit.cache import Program
from quadrat.jit.cpu_count import MAX_THREADS
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE, Block, default_limit
from quadrat.jit.thread_pool import ThreadPool


class Lanes:
    """StreamLife's code and diagonal, and the memory for what it knows of each node. A collection makes it forget."""

    BYTES_FOR_A_NODE = 8

    def __init__(self, universe: Universe, slope: int, code: Program) -> None:
        self._universe, self.slope, self.program = universe, slope, code
        self._block, self._collections = Block(0), universe.collections

    def pointer(self) -> Any:
        """Return the memory's address, which is good until the pools are next resized."""
        if self._collections != self._universe.collections:
            self._block, self._collections = Block(0), self._universe.collections
        self._block.resize(self.BYTES_FOR_A_NODE * self._universe.nodes.capacity)
        return self._block.pointer(Longs)


class _WorkerMemory:
    """The memory behind one `structs.Worker`."""

    def __init__(self, fields: structs.Worker, top: int, leaf_width: int) -> None:
        self._top, self._fields = top, fields
        starts = list(accumulate(_WorkerMemory.words(top, leaf_width), initial=0))
        self._block = Block(4 * starts[-1])
        places = (self._block.address + 4 * start for start in starts)
        frames, addresses, doubts, keys, references, new_leaves, lists, _ = places
        self._lists = self._block.array(np.int32)[starts[-2] : starts[-1]]
        fields.level, fields.frames = top + 1, ctypes.cast(frames, ctypes.POINTER(structs.Frame))
        fields.nodes.addresses = fields.leaves.addresses = ctypes.cast(addresses, Longs)
        fields.nodes.doubts = fields.leaves.doubts = ctypes.cast(doubts, Words)
        fields.keys, fields.references, fields.new_leaves, fields.lists = (
            ctypes.cast(address, Words) for address in (keys, references, new_leaves, lists)
        )

    @staticmethod
    def words(top: int, leaf_width: int) -> tuple[int, ...]:
        """Return the sizes of its frames, addresses, doubts, keys, references, new leaves and lists."""
        frames = ctypes.sizeof(structs.Frame) // 4 * (top + 1)
        return frames, 2 * QUEUE, QUEUE, NODE_WIDTH * QUEUE, QUEUE, leaf_width * QUEUE, structs.lists_below(top + 1)

    def start(self, jobs: References | list[int]) -> None:
        self._lists[structs.lists_below(self._top) :][: len(jobs)] = jobs
        self._fields.frames[self._top] = structs.Frame(queued=len(jobs), caller=self._top + 1)
        self._fields.level = self._top

    def frames(self) -> Iterator[tuple[int, Any]]:
        """Yield the frames in use, with their levels, from the lowest."""
        level = self._fields.level
        while level <= self._top:
            yield level, self._fields.frames[level]
            level = self._fields.frames[level].caller

    def held(self) -> Iterator[References]:
        for level, frame in self.frames():
            jobs = structs.lists_below(level)
            parts = jobs + 9 * structs.batch_at(level)
            yield self._lists[jobs + frame.done : jobs + frame.queued]
            yield self._lists[parts : parts + frame.waiting]


class JumpWorkers:
    """The workers on one jump.

    The first is the calling thread, which starts with the `first_jobs` and deals the others theirs. With several first
    jobs no other may be hired, since the jump is over when the first worker has finished.
    """

    def __init__(
        self,
        universe: Universe,
        first_jobs: Callable[[], References | list[int]],
        top: int,
        exponent: int,
        parity: int,
        lanes: Lanes | None = None,
    ) -> None:
        self._universe, self._first_jobs, self._lanes = universe, first_jobs, lanes
        self._top, self._exponent, self._parity = top, exponent, parity
        self._thread_pool = ThreadPool(universe.tuning.contention)
        self._fields = (structs.Worker * MAX_THREADS)()
        self._memories: list[_WorkerMemory] = []
        self._takers = 1
        # All workers read the flag at every stage, so it has a cache line to itself.
        signals = np.zeros(2 * WORDS_IN_A_CACHE_LINE + MAX_THREADS, np.int32)
        self._stop, self._offers = signals[WORDS_IN_A_CACHE_LINE:][:1], signals[2 * WORDS_IN_A_CACHE_LINE :]
        self._asked_limit = universe.asked_limit

    @property
    def limit(self) -> int:
        return default_limit() if self._asked_limit is None else self._asked_limit

    @property
    def has_helpers(self) -> bool:
        return len(self._memories) > 1

    def _most(self) -> int:
        """Return as many workers as were asked for, if there is room for their memory and what their batches add."""
        universe, top = self._universe, self._top
        each = 4 * sum(_WorkerMemory.words(top, universe.leaves.fields.width)) if top > structs.WIDE_LEVELS else 0
        each += universe.size_of([structs.NODE_RESERVE, structs.LEAF_RESERVE])
        return min(universe.threads, max(int(universe.tuning.share_for_workers * universe.limit) // each, 1))

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Hold the universe for a round, with the jobs in hand claimed."""
        universe = self._universe
        with universe.holding():
            universe.unfinished = self._withdraw
            if not self._memories:
                self._add_worker().start(self._first_jobs())
                universe.add_run(self)
            self._install()
            program().call("mark_jobs", universe.table, UNKNOWN, PENDING)
            # A failure leaves `_withdraw` to the next operation, since Ctrl-C mustn't wait for a chore.
            yield
            self._rest()
            universe.unfinished = None

    def _add_worker(self) -> _WorkerMemory:
        self._memories.append(
            _WorkerMemory(self._fields[len(self._memories)], self._top, self._universe.leaves.fields.width)
        )
        return self._memories[-1]

    def _install(self) -> None:
        """Make this the jump that the compiled code works on."""
        table = self._universe.table
        table.exponent, table.parity, table.top = self._exponent, self._parity, self._top
        table.slope, table.lanes = (self._lanes.slope, self._lanes.pointer()) if self._lanes else (0, None)
        table.workers, table.worker_count, table.takers = self._fields, len(self._memories), self._takers
        table.stop = ctypes.cast(self._stop.ctypes.data, Words)
        table.offers = ctypes.cast(self._offers.ctypes.data, Words)
        self._universe.make_way_for(max(len(self._memories), 1))

    def _rest(self) -> None:
        program().call("mark_jobs", self._universe.table, PENDING, UNKNOWN)
        self._universe.make_way_for(1)

    def _withdraw(self) -> None:
        """Put back the jobs of a round that was cut short. Its finished results stay good."""
        self.close()
        self._install()
        self._rest()

    def hire(self) -> None:
        """Use as many workers as the machine can spare. Any others finish their jobs, and are dealt no more."""
        self._takers = self._thread_pool.hire(self._most())
        while len(self._memories) < self._takers:
            self._add_worker()

    def round(self, effort: int) -> list[int]:
        """Return why each worker stopped."""
        effort = self._universe.paced(effort)
        self._stop[0] = 0
        laid_off = range(self._takers, len(self._memories))
        size = max((number + 1 for number in laid_off if self._fields[number].level <= self._top), default=self._takers)
        return self._thread_pool.run(lambda number: self._jump(number, effort), size)

    def round_of(self, work: Callable[[], int]) -> int:
        """Do a round of other work on the tables, which only the first worker can do."""
        size = self._thread_pool.hire(min(self._universe.threads, 2))
        return self._thread_pool.run(lambda number: self._touch_ahead() if number else work(), size)[0]

    def _touch_ahead(self) -> int:
        """Touch the next records' pages, so that the first worker never waits for the system's memory."""
        self._universe.nodes.touch_ahead()
        self._universe.leaves.touch_ahead()
        return 0

    def _jump(self, number: int, effort: int) -> int:
        if number == 1:
            self._touch_ahead()
        return (self._lanes.program if self._lanes else program()).call("jump", self._universe.table, number, effort)

    def close(self) -> None:
        self._stop[0] = 1
        self._thread_pool.close()
        self._universe.remove_run(self)

    def held(self) -> list[References]:
        """Return the references in the frames that are in use."""
        return [references for memory in self._memories for references in memory.held()]

    def share_done(self) -> float:
        """Return roughly the share of the jump that is done, judged by the first worker's frames from the highest."""
        share, weight = 0.0, 1.0
        if not self._memories:
            return share
        for level in range(self._top, self._fields[0].level, -1):
            frame = self._fields[0].frames[level]
            if weight < 1e-4 or frame.done == frame.queued:
                break
            share += weight * frame.done / frame.queued
            weight *= frame.batch / frame.queued
            if level - 2 - self._universe.radius_level <= self._exponent:
                weight /= 2
                share += 0 if frame.stage == MIDDLE else weight
        return share
