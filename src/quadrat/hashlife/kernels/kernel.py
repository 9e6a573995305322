"""Choosing, compiling and caching a rule's kernel.

A kernel reads four leaves, advances them by up to half a leaf's side, and writes the central leaf. Whatever
the kernel, a leaf is one bit plane after another, each a row of bits for every y, with x = 0 as the lowest.

Compiling takes longer than many runs do. So a rule that isn't in the cache starts on an interpreter, and is compiled
only once it has done enough work.
"""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from quadrat.hashlife.kernels import listing, thresholds
from quadrat.hashlife.kernels.lookup_tables import Stages
from quadrat.hashlife.kernels.sides import leaf_side
from quadrat.jit import cache
from quadrat.rules.circuit import CircuitTooLarge, drafting
from quadrat.rules.rule import Automaton

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef

# For each side of leaf, the operations that the interpreter does in about 10 ms. That is a tenth of the time that
# compiling takes. It is no more, since compiled code is kept, and so repays later runs too.
_INTERPRETED_OPERATIONS = {8: 2_000_000, 16: 3_000_000, 32: 1_000_000}
# The interpreter is about so many times slower than compiled code.
_SLOWNESS = 16


class Kernel:
    """A kernel is machine code, with any tables that it reads."""

    def __init__(self, library: cache.Library, tables: Any = None) -> None:
        self._library, self._tables = library, tables
        self.notes = library.notes
        self.side = int(self.notes["side"])

    @property
    def vectors(self) -> int:
        """Of a board's kernel: how many vectors a tile's rows are dealt to."""
        return int(self.notes["vectors"])

    @property
    def code(self) -> int:
        return self.address("step") if self.steps_leaves else 0

    @property
    def steps_leaves(self) -> bool:
        """False where a neighbourhood is too large for a leaf's margin. Only a byte board runs such a rule."""
        return bool(self.notes.get("steps_leaves", True))

    @property
    def is_circuit(self) -> bool:
        """Of a leaf kernel: false for look-up tables and for weighted sums."""
        return "gates" in self.notes

    @property
    def gates(self) -> int:
        """Of a leaf kernel: the size of its circuit, or of one that would take about as long."""
        return int(self.notes.get("gates", 400))

    def address(self, symbol: str) -> int:
        return self._library.address(symbol)

    @property
    def data(self) -> int:
        return 0 if self._tables is None else int(self._tables.ctypes.data)

    def paced(self, effort: int) -> int:
        """Return the effort for a round of work, given the usual one. This may change `code`, but never `data`."""
        return effort

    def compile(self) -> None:
        """Change to compiled code now, if it hasn't yet."""


class DraftKernel(Kernel):
    """A leaf kernel that interprets drafts of a rule's circuits, until it has done enough to repay compiling."""

    def __init__(self, automaton: Automaton) -> None:
        """Draft the circuits. That raises CircuitTooLarge if the rule is better run from a table."""
        with drafting():
            drafts = [phase.circuit() for phase in automaton.phases]
        gates = max(draft.expected_size for draft in drafts)
        side = leaf_side(gates, automaton.states)
        # Steppers may hold the interpreter's address for as long as the kernel lives.
        self._interpreter = _interpreter(side, len(drafts[0].planes))
        super().__init__(self._interpreter, listing.listing_of(drafts))
        self._automaton, self.notes = automaton, {"side": side, "gates": gates}

    @property
    def is_compiled(self) -> bool:
        return self._library is not self._interpreter

    def paced(self, effort: int) -> int:
        if self._tables[listing.OPERATIONS_RUN] >= _INTERPRETED_OPERATIONS[self.side]:
            self.compile()
        return effort if self.is_compiled else effort // _SLOWNESS + 1

    def compile(self) -> None:
        # Two threads must not each load the code, since a stepper may be running the copy that would be dropped.
        with cache.compiling:
            if not self.is_compiled:
                library = _library(self._automaton, "leaf", side=self.side)
                self._tables[listing.COMPILED] = library.address("step")
                self._library, self.notes = library, library.notes


def has_sums(automaton: Automaton) -> bool:
    return automaton.phases[0].sums is not None


@lru_cache(maxsize=64)
def kernel_for(automaton: Automaton) -> Kernel:
    """Return the rule's leaf kernel. A Margolus rule only holds leaves, of the size that its emulator steps."""
    if automaton.emulator:
        return kernel_for(automaton.emulator)
    if has_sums(automaton):
        return _sums_kernel(automaton)
    with suppress(cache.NotCompiled):
        return _kernel(automaton, "leaf", may_compile=False)
    with suppress(CircuitTooLarge):
        return DraftKernel(automaton)
    return _kernel(automaton, "leaf")


@lru_cache(maxsize=64)
def patch_kernel_for(automaton: Automaton) -> Kernel:
    """Return the kernel of the searches' tiles: see `kernels.tile`."""
    return _kernel(automaton, "patch")


@lru_cache(maxsize=64)
def board_kernel_for(automaton: Automaton, may_compile: bool) -> Kernel:
    return _taking_over(automaton, "board", may_compile)


@lru_cache(maxsize=64)
def window_kernel_for(automaton: Automaton, may_compile: bool) -> Kernel:
    """Return the kernel of windows, for a rule whose leaf kernel is a circuit: see `kernels.window`."""
    return _taking_over(automaton, "window", may_compile)


def _taking_over(automaton: Automaton, shape: str, may_compile: bool) -> Kernel:
    """Return the kernel of a stepper that takes runs over from the leaf kernel."""
    kernel = _kernel(automaton, shape, may_compile)
    # The leaf kernel might now never do enough to be compiled, and every later run would start on the interpreter.
    kernel_for(automaton).compile()
    return kernel


def _kernel(automaton: Automaton, shape: str, may_compile: bool = True) -> Kernel:
    library = _library(automaton, shape, may_compile)
    return Kernel(library, Stages(automaton.diagram).data if "table" in library.notes else None)


def _sums_kernel(automaton: Automaton) -> Kernel:
    """Return the leaf kernel of a rule of weighted sums, whose code serves all the rules with the same weights."""

    def build() -> tuple["ModuleRef", cache.Notes]:
        from quadrat.hashlife.kernels import building

        return building.kernel(automaton, "leaf", None)

    phases = [phase.sums for phase in automaton.phases if phase.sums]
    key = "sums", str(automaton.radius), *map(thresholds.code_key, phases)
    return Kernel(cache.load_kernel(__name__, key, build), thresholds.thresholds_of(phases))


def _library(automaton: Automaton, shape: str, may_compile: bool = True, side: int | None = None) -> cache.Library:
    def build() -> tuple["ModuleRef", cache.Notes]:
        if not may_compile:
            raise cache.NotCompiled
        from quadrat.hashlife.kernels import building

        return building.kernel(automaton, shape, side)

    return cache.load_kernel(__name__, (shape, automaton.digest, automaton.family), build)


@lru_cache
def _interpreter(side: int, planes: int) -> cache.Library:
    def build() -> tuple["ModuleRef", cache.Notes]:
        from quadrat.hashlife.kernels import building

        return building.interpreter_kernel(side, planes)

    return cache.load_kernel(__name__, ("interpreter", str(side), str(planes)), build)
