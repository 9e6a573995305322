"""The IR of each shape of kernel, from the emitter that suits the rule. Only a cold cache needs this module."""

import llvmlite.binding as llvm
from llvmlite import ir

from quadrat.errors import RuleError
from quadrat.hashlife.kernels import circuit, dense_tile, interpreter, sparse_tile, sums, sums_leaf, table, tile, window
from quadrat.hashlife.kernels.lookup_tables import Stages
from quadrat.hashlife.kernels.sides import TABLE_SIDE, board_side, leaf_side
from quadrat.hashlife.native.structs import LANES, PATCH_REACH, PATCH_SIDE, WINDOW_SIDE
from quadrat.jit import cache
from quadrat.rules.circuit import CircuitTooLarge
from quadrat.rules.rule import Automaton

Built = tuple[ir.Module, cache.Notes]
"""A kernel's module of IR, and what its callers must know of it."""


def kernel(automaton: Automaton, shape: str, side: int | None) -> tuple[llvm.ModuleRef, cache.Notes]:
    """Return a rule's kernel of a shape. `side` is that of the leaves which its draft is using, if it has one."""
    if shape == "leaf":
        module, notes = _leaf_kernel(automaton, side)
    elif shape == "window":
        module, notes = _window_kernel(automaton)
    else:
        module, notes = _tile_kernel(automaton, is_board=shape == "board")
    return llvm.parse_assembly(str(module)), notes


def interpreter_kernel(side: int, planes: int) -> tuple[llvm.ModuleRef, cache.Notes]:
    return llvm.parse_assembly(str(interpreter.Emitter(side).interpreter(planes))), {"side": side}


def _leaf_kernel(automaton: Automaton, side: int | None) -> Built:
    if automaton.phases[0].sums:
        return _sums_kernel(automaton)
    try:
        circuits = [phase.circuit() for phase in automaton.phases]
    except CircuitTooLarge:
        return table.Emitter(Stages(automaton.diagram), TABLE_SIDE).kernel(), {"side": TABLE_SIDE, "table": True}
    gates = max(each.size for each in circuits)
    side = side or leaf_side(gates, automaton.states)
    return circuit.Emitter(side, cache.vector_bits()).kernel(circuits), {"side": side, "gates": gates}


def _window_kernel(automaton: Automaton) -> Built:
    module = window.emit([phase.circuit() for phase in automaton.phases], cache.vector_bits())
    return module, {"side": WINDOW_SIDE, "vectors": circuit.vector_count(WINDOW_SIDE, cache.vector_bits())}


def _tile_kernel(automaton: Automaton, is_board: bool) -> Built:
    if automaton.phases[0].sums:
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


def _sums_kernel(automaton: Automaton) -> Built:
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
        "cost": max(table.cost for table in tables),
    }
