"""Choosing, compiling and caching a rule's kernel.

A kernel reads four leaves, advances them by up to half a leaf's side, and writes the central leaf. Whatever
the kernel, a leaf is one bit plane after another, each a row of bits for every y, with x = 0 as the lowest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import llvmlite.binding as llvm

from quadrat.errors import RuleError
from quadrat.hashlife.kernels.lookup_tables import Stages
from quadrat.hashlife.native.structs import LANES, PATCH_REACH, PATCH_SIDE, WINDOW_SIDE
from quadrat.jit import cache
from quadrat.rules.circuit import CircuitTooLarge
from quadrat.rules.rule import Automaton

TABLE_SIDE = 8

Built = tuple[Any, cache.Notes]
"""A kernel's module of IR, and what its callers must know of it."""


@dataclass(frozen=True)
class Kernel:
    side: int
    library: cache.Library
    stages: Stages | None

    @property
    def vectors(self) -> int:
        """Of a board's kernel: how many vectors a tile's rows are dealt to."""
        return int(self.library.notes["vectors"])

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

    @property
    def notes(self) -> cache.Notes:
        return self.library.notes

    def address(self, symbol: str) -> int:
        return self.library.address(symbol)

    @property
    def data(self) -> int:
        return self.stages.data.ctypes.data if self.stages else 0

    def paced(self, effort: int) -> int:
        """Return the effort for a round of work, given the usual one. This may change `code`, but never `data`."""
        return effort


def leaf_side(gates: int, states: int) -> int:
    """Larger leaves trade look-ups for gates, which pays while the circuit is small and its planes fit in registers."""
    if states <= 16:
        return 32 if gates <= 25 else 16 if gates <= 400 else 8
    return 16 if gates <= 80 else 8


def board_side(gates: int) -> int:
    """Wide tiles waste less on borders, but a large circuit's code for them overflows the processor's cache."""
    return 56 if gates <= 60 else PATCH_SIDE


def has_sums(automaton: Automaton) -> bool:
    return automaton.phases[0].sums is not None


@lru_cache(maxsize=64)
def kernel_for(automaton: Automaton) -> Kernel:
    """Return the rule's leaf kernel. A Margolus rule only holds leaves, of the size that its emulator steps."""
    if automaton.emulator:
        return kernel_for(automaton.emulator)
    return _cached(automaton, "leaf", _build_sums if has_sums(automaton) else _build_leaf)


@lru_cache(maxsize=64)
def patch_kernel_for(automaton: Automaton) -> Kernel:
    """Return the kernel of the searches' tiles: see `kernels.tile`."""
    return _cached(automaton, "patch", partial(_build_tiled, is_board=False))


@lru_cache(maxsize=64)
def board_kernel_for(automaton: Automaton, may_compile: bool) -> Kernel:
    return _cached(automaton, "board", partial(_build_tiled, is_board=True), may_compile)


@lru_cache(maxsize=64)
def window_kernel_for(automaton: Automaton, may_compile: bool) -> Kernel:
    """Return the kernel of windows, for a rule whose leaf kernel is a circuit: see `kernels.window`."""
    return _cached(automaton, "window", _build_window, may_compile)


def _build_leaf(automaton: Automaton) -> Built:
    from quadrat.hashlife.kernels import circuit, table

    try:
        circuits = [phase.circuit() for phase in automaton.phases]
    except CircuitTooLarge:
        return table.Emitter(Stages(automaton.diagram), TABLE_SIDE).kernel(), {"side": TABLE_SIDE, "table": True}
    gates = max(each.size for each in circuits)
    side = leaf_side(gates, automaton.states)
    return circuit.Emitter(side, cache.vector_bits()).kernel(circuits), {"side": side, "gates": gates}


def _build_window(automaton: Automaton) -> Built:
    from quadrat.hashlife.kernels import circuit, window

    module = window.emit([phase.circuit() for phase in automaton.phases], cache.vector_bits())
    return module, {"side": WINDOW_SIDE, "vectors": circuit.vector_count(WINDOW_SIDE, cache.vector_bits())}


def _build_tiled(automaton: Automaton, is_board: bool) -> Built:
    from quadrat.hashlife.kernels import circuit, dense_tile, sparse_tile, tile

    if has_sums(automaton):
        raise RuleError(f"this works only in rules on the nine nearest cells, not in one of range {automaton.radius}")
    kind = dense_tile.BoardTiles if is_board else sparse_tile.PatchTiles
    try:
        circuits = [phase.circuit() for phase in automaton.phases]
    except CircuitTooLarge:
        module = tile.emit_table(Stages(automaton.diagram), kind, PATCH_SIDE)
        return module, {"side": PATCH_SIDE, "table": True, "vectors": 1}
    side = board_side(max(each.size for each in circuits)) if is_board else PATCH_SIDE
    module = tile.emit_circuit(automaton, circuits, kind, side, cache.vector_bits())
    return module, {"side": side, "vectors": circuit.vector_count(side + 2 * PATCH_REACH, cache.vector_bits())}


def _build_sums(automaton: Automaton) -> Built:
    from llvmlite import ir

    from quadrat.hashlife.kernels import sums, sums_leaf

    # Each tile's table has a border as wide as the radius, and this keeps most of the work inside it.
    tile_level = 7 if automaton.radius <= LANES // 2 else min((16 * automaton.radius).bit_length(), 12)
    tables = [sums.RunningSums(phase.sums, 1 << tile_level) for phase in automaton.phases if phase.sums]
    assert len(tables) == len(automaton.phases)
    module = ir.Module()
    rectangle = sums.emit(module, tables)
    # The longest jump of a block of leaves must be at least one whole turn of the phases.
    steps_leaves = automaton.radius * len(tables) <= LANES // 2
    if steps_leaves:
        sums_leaf.emit(module, rectangle, tables)
    return module, {
        "side": LANES,
        "steps_leaves": steps_leaves,
        "tile_level": tile_level,
        "scratch": max(table.size(1 << tile_level) for table in tables),
        "birth_radius": max(sums.birth_radius(table.sums) for table in tables),
        "cost": max(table.cost for table in tables),
    }


def _cached(automaton: Automaton, shape: str, emit: Callable[[Automaton], Built], may_compile: bool = True) -> Kernel:
    def build() -> tuple[llvm.ModuleRef, cache.Notes]:
        if not may_compile:
            raise cache.NotCompiled
        module, notes = emit(automaton)
        return llvm.parse_assembly(str(module)), notes

    library = cache.load_kernel(__name__, (shape, automaton.digest, automaton.family), build)
    return Kernel(library.notes["side"], library, Stages(automaton.diagram) if "table" in library.notes else None)
