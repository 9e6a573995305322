"""A universe: the nodes, leaves and remembered results of one rule, within a budget of memory."""

import contextvars
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from quadrat.counts import format_size
from quadrat.errors import LimitError
from quadrat.hashlife.compiled import program
from quadrat.hashlife.kernels.kernel import Kernel
from quadrat.hashlife.memory_budget import MemoryBudget, Novelty
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import NODE_STRIDE, NODE_WIDTH, RESULT
from quadrat.hashlife.node_table import MAX_CAPACITY, Pool, References, Root
from quadrat.hashlife.tuning import Tuning
from quadrat.jit.cpu_count import thread_count
from quadrat.jit.memory import LEAST_DEFAULT_LIMIT, current_limit, default_limit
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Automaton

Rows = NDArray[np.unsignedinteger[Any]]
"""Leaves as rows of bits, indexed by leaf, plane and y."""

MAX_LEVEL = 70_000

# Shares of the memory limit.
_CROWDED = 0.85  # fuller than this, growing gains too little to be worth indexing everything again
_KEEP_RESULTS = 0.5  # a collection that would keep more than this forgets results too
_HOPELESS = 0.9  # with more than this in use after a collection, nearly all the time would go on collecting
# Long enough for a thread that is waiting to wake and take the universe.
_COURTESY_SECONDS = 0.002
# Marking looks at most so many levels below the roots for enough nodes to share among threads.
_MOST_SPREADING, _ROOTS_FOR_A_THREAD = 32, 128


class ReferenceHolder(Protocol):
    """A jump in progress, which keeps references between its rounds."""

    @property
    def limit(self) -> int: ...

    def held(self) -> list[References]: ...


class Universe:
    """One rule's tables of nodes and leaves.

    References are good only inside `working` or `holding`, and only until the next collection. Roots last. One thread
    at a time holds a universe. A run holds it for one round at a time, so others never wait long.
    """

    def __init__(
        self,
        automaton: Automaton,
        kernel: Kernel,
        memory: int | None,
        threads: int | None,
        tuning: Tuning,
        sibling: Callable[[Automaton], "Universe"],
    ) -> None:
        self.automaton, self.kernel, self.tuning = automaton, kernel, tuning
        self._memory, self._threads = memory, threads
        self.sibling = sibling
        """Gives another rule's universe in the same engine."""
        self.side = self.kernel.side
        self.leaf_level = self.side.bit_length() - 1
        self.planes = plane_count(automaton.states)
        self.row_type = np.dtype(f"<u{self.side // 8}")
        self.period = len(automaton.phases)
        self.radius_level = (automaton.radius - 1).bit_length()
        """Influence travels at most 2^radius_level cells in a generation."""
        self.collections = 0

        self._leaf_words = self.planes * self.side**2 // 32
        leaf_width = -(-self._leaf_words // 4) * 4  # keys are hashed four words at a time
        self.table = table = structs.Table(bottom=self.leaf_level + 1, planes=self.planes)
        table.radius_level, table.least_deal = self.radius_level, tuning.least_deal
        table.kernel.code, table.kernel.data = self.kernel.code, self.kernel.data
        self.nodes = Pool(table.nodes, NODE_WIDTH, NODE_STRIDE, structs.NODE_RESERVE, tuning)
        self.leaves = Pool(table.leaves, leaf_width, leaf_width, structs.LEAF_RESERVE, tuning)
        self._pools = (self.nodes, self.leaves)
        self.budget = MemoryBudget(self.nodes, self.leaves, tuning)

        self._roots: set[weakref.ref[Root]] = set()
        self._lock = threading.RLock()
        self._depth = 0
        self._waiting: set[int] = set()
        self._runs: dict[ReferenceHolder, int] = {}
        """Each with its thread's identity."""
        self._chore: object = None
        self._doing_chore = threading.Lock()
        self.unfinished: Callable[[], None] | None = None
        """What an operation that was cut short left to be tidied up."""

    @property
    def limit(self) -> int:
        """The memory limit that the tables keep to. It is no lower than that of any run which is in progress."""
        return max([self.own_limit, *(run.limit for run in tuple(self._runs))])

    @property
    def own_limit(self) -> int:
        """The memory limit that applies to this thread."""
        return default_limit() if self.asked_limit is None else self.asked_limit

    @property
    def asked_limit(self) -> int | None:
        """The memory limit that this thread or its engine has asked for, if either has."""
        return current_limit(self._memory)

    def fits(self, size: float) -> bool:
        """Return whether so many bytes are within the limit. A small pattern never makes it ask the system."""
        return (self.asked_limit is None and size <= LEAST_DEFAULT_LIMIT) or size <= self.limit

    @property
    def threads(self) -> int:
        return thread_count(self._threads, self.tuning.threads_for_a_core)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Hold the universe, with nothing left over from an operation that was cut short. No reference moves."""
        me = threading.get_ident()
        try:
            self._waiting.add(me)
            with self._lock:
                self._waiting.discard(me)
                self._depth += 1
                try:
                    self._tidy()
                    yield
                finally:
                    self._depth -= 1
        finally:
            self._waiting.discard(me)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Hold the universe for one operation, which may contain others. The outermost collects if it is crowded."""
        with self.holding():
            if self._depth == 1:
                self.expect(0)
            yield

    def paced(self, effort: int) -> int:
        """Return the effort for a round that calls the kernel, given the usual one. A new rule is compiled here."""
        effort = self.kernel.paced(effort)
        self.table.kernel.code = self.kernel.code
        return effort

    def give_way(self) -> None:
        """Let waiting threads go first. A lock isn't fair, so a run would otherwise take it straight back."""
        if self._waiting:
            time.sleep(_COURTESY_SECONDS)

    def add_run(self, run: ReferenceHolder) -> None:
        self._runs[run] = threading.get_ident()

    def remove_run(self, run: ReferenceHolder) -> None:
        self._runs.pop(run, None)

    def forget_other_threads(self) -> None:
        """Forget all threads but this one, which is the only one that a fork leaves."""
        self._runs = {run: thread for run, thread in self._runs.items() if thread == threading.get_ident()}
        self._waiting, self._doing_chore = set(), threading.Lock()

    def _tidy(self) -> None:
        """Wait for any chore, and clear up after an operation that was cut short."""
        with self._doing_chore:
            self._chore = None
        if self.unfinished:
            self.unfinished()
            self.unfinished = None

    def expect(self, size: int) -> None:
        """Find room for so many bytes of records, since only a step can collect as it goes."""
        if not self.fits(max((self.size_of(self._needs()) + size) / _CROWDED, self.allotted)):
            self.make_room(coming=size)

    def root(self, reference: int) -> Root:
        root = Root(reference)
        self._roots.add(weakref.ref(root, self._roots.discard))
        return root

    def quarters(self, nodes: References | int) -> References:
        """Return each node's nw, ne, sw and se, along a new last axis."""
        return np.take(self.nodes.records, nodes, axis=0)[..., :NODE_WIDTH]

    def rows(self, leaves: References) -> Rows:
        words = np.ascontiguousarray(self.leaves.records[-leaves, : self._leaf_words])
        return words.view(self.row_type).reshape(*leaves.shape, self.planes, self.side)

    def join(self, quarters: References | Sequence[Sequence[int]]) -> References:
        """Return the node with each row of quarters."""
        return self._intern(self.nodes, np.asarray(quarters, np.int32).reshape(-1, NODE_WIDTH))

    def add_leaves(self, rows: Rows) -> References:
        keys = np.zeros((len(rows), self.leaves.fields.width), np.int32)
        words = np.ascontiguousarray(rows, self.row_type).reshape(len(rows), self.planes * self.side).view(np.int32)
        keys[:, : self._leaf_words] = words
        return self._intern(self.leaves, keys)

    def _intern(self, pool: Pool, keys: References) -> References:
        references, start = np.empty(len(keys), np.int32), 0
        while start < len(keys):
            if pool.count + pool.reserve > pool.capacity:
                self._uninterrupted(lambda: None if self._grow(self.limit) else self._share_out(self.limit))
            stop = start + min(pool.capacity - pool.count, 1 << 22)
            references[start:stop] = pool.intern(keys[start:stop])
            start = stop
        return references

    def make_way_for(self, workers: int) -> None:
        for pool in self._pools:
            pool.workers = workers

    @property
    def used(self) -> int:
        """Bytes taken by the records that exist."""
        return self.size_of([pool.count for pool in self._pools])

    @property
    def allotted(self) -> int:
        """Bytes that the pools may fill before they are next resized."""
        return self.size_of([pool.capacity for pool in self._pools])

    def novelty(self) -> Novelty:
        """Return a measure of what the tables gain from now on."""
        return Novelty(self.nodes, self.leaves, self.tuning)

    def size_of(self, counts: Sequence[int]) -> int:
        return int(sum(count * pool.record_bytes for count, pool in zip(counts, self._pools, strict=True)))

    def make_room(self, *, stepping: bool = False, coming: int = 0) -> None:
        """Grow, or failing that collect. What runs have in hand is kept with its results, and corrected."""
        # The chore keeps the runs, and so their memory, even if they end meanwhile.
        runs = tuple(self._runs)

        def chore() -> None:
            if stepping and not any(self._full()):
                return
            self.budget.review()
            budget = self._budget() if stepping else self.limit
            if not coming and self._grow(budget):
                return
            before = [pool.count for pool in self._pools]
            crowded = self.size_of(self._needs()) + coming > _CROWDED * budget
            if crowded or MAX_CAPACITY in (pool.capacity for pool in self._pools):
                held = [np.zeros(0, np.int32), *(references for run in runs for references in run.held())]
                if budget < self.limit:
                    self.budget.before_collecting(np.concatenate(held), self.root)
                self._collect(held)
                self.budget.after_collecting(self.size_of(self._needs()))
                budget = int(max(budget, min(self.budget.needed, self.limit)))
            self._share_out(budget, before)

        self._uninterrupted(chore)

    def _full(self) -> list[bool]:
        return [pool.count + pool.reserve > pool.capacity for pool in self._pools]

    def _budget(self) -> int:
        return int(min(self.limit, self.budget.size))

    def _uninterrupted(self, chore: Callable[[], object]) -> None:
        """Do a chore that Ctrl-C must not leave half done, although it must get through at once.

        Ctrl-C only ever reaches the main thread, so another does the work, and the next operation waits for it.
        """
        failures: list[Exception] = []
        finished = threading.Event()

        def run() -> None:
            try:
                with self._doing_chore:
                    if self._chore is chore:
                        chore()
            except Exception as failure:
                failures.append(failure)
            finally:
                finished.set()

        self._chore = chore
        threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
        while not finished.wait(0.1):
            pass
        self._chore = None
        if failures:
            raise failures[0]

    def _grow(self, budget: int) -> bool:
        """Enlarge the pools that are full, if the budget allows it with the others as they are."""
        full = self._full()
        for factor in (4, 2):
            wanted = [
                pool.capacity * (factor if is_full else 1) for pool, is_full in zip(self._pools, full, strict=True)
            ]
            # Each growth indexes every record again, so small tables grow faster, where spare slots cost little.
            most = budget if factor == 2 else min(budget, self.tuning.least_budget)
            if any(full) and self.size_of(wanted) <= most and max(wanted) <= MAX_CAPACITY:
                break
        else:
            return False
        for pool, capacity in zip(self._pools, wanted, strict=True):
            if capacity != pool.capacity:
                pool.resize(capacity)
        return True

    def _needs(self) -> list[int]:
        """Return the least capacities that work can go on with."""
        return [pool.count + 2 * pool.reserve for pool in self._pools]

    def _share_out(self, budget: int, before: Sequence[int] = ()) -> None:
        """Divide the budget between the pools, in proportion to how they had filled before any collection."""
        before, needs = before or [pool.count for pool in self._pools], self._needs()
        fits = self.size_of(needs) <= _HOPELESS * self.limit and max(needs) <= _HOPELESS * MAX_CAPACITY
        share = (budget - self.size_of(needs)) / self.size_of(before) if fits else 0
        for pool, need, count in zip(self._pools, needs, before, strict=True):
            pool.resize(min(need + int(share * count), MAX_CAPACITY))
        if not fits:
            raise LimitError(
                f"the memory limit of {format_size(self.limit)} is too small: the pattern and the work in hand "
                f"take {format_size(self.size_of(needs))}, and running needs room beyond that"
            )

    def _collect(self, held: Sequence[References]) -> None:
        roots = [root for weak in self._roots.copy() if (root := weak())]
        references = np.concatenate([*held, np.array([root.reference for root in roots], np.int32)])
        in_hand = references[: len(references) - len(roots)]
        references = np.concatenate([references, self.nodes.records[in_hand, RESULT]])
        for with_results in (True, False):
            self._mark(references, with_results)
            if self.size_of([pool.rank_marks() for pool in self._pools]) <= _KEEP_RESULTS * self.limit:
                break
        program().call("correct", self.table, references, len(references))
        for pool in self._pools:
            pool.slide(self.table)
        start = 0
        for array in held:
            array[:], start = references[start : start + len(array)], start + len(array)
        for root, reference in zip(roots, references[start:].tolist(), strict=False):
            root.reference = reference
        self.collections += 1

    def _mark(self, roots: References, with_results: bool) -> None:
        def mark(references: References) -> int:
            stack = np.empty(10 * MAX_LEVEL, np.int32)
            return program().call("mark", self.table, references, len(references), with_results, stack)

        for pool in self._pools:
            pool.clear_marks()
        if self.nodes.threads > 1:
            # One root may reach nearly everything, so the threads share the nodes some way below the roots.
            below = roots
            for _ in range(_MOST_SPREADING):
                words = self.nodes.records[below[(below > 0) & (below < structs.FIRST_CODE)]]
                words = words if with_results else words[:, :NODE_WIDTH]
                below = np.fromiter(set(words.ravel().tolist()), np.int32)
                if len(below) > _ROOTS_FOR_A_THREAD * self.nodes.threads:
                    break
            self.nodes.share(len(below), lambda start, stop: mark(below[start:stop]))
        mark(roots)
