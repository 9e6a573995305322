"""Loading `analysis.native`, and handing it a rule as data."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis.native import structs
from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.cache import Program
from quadrat.rules.neighbourhoods import CENTRE, Offset
from quadrat.rules.rule import Automaton


@cache
def program() -> Program:
    """Return the compiled analysis, which is the same for every rule."""
    return Program("quadrat.analysis.native.program", "the analysis")


@lru_cache(maxsize=64)
def whole_cell_matrices(automaton: Automaton) -> NDArray[np.int64] | None:
    """Return the matrix of each of the rule's symmetries, the identity first; or None if they take cells apart."""
    if any(symmetry.pieces for symmetry in automaton.symmetries):
        return None
    return np.array([symmetry.matrix for symmetry in automaton.symmetries], np.int64)


def place_of(offset: Offset) -> int:
    """Return the number of one of the nine cells, which is also its bit in a case."""
    return structs.CENTRE - offset[0] - 3 * offset[1]


def sweep_for(automaton: Automaton) -> structs.Sweep:
    """Return a rule as compiled code takes it. That holds work in progress, so each thread needs its own."""
    nodes, roots = _diagrams(automaton)
    felt = np.zeros(structs.AROUND, np.int64)
    for offset in (CENTRE, *automaton.neighbourhood.ring):
        felt[place_of(offset)] = automaton.felt(offset)
    outcomes = np.full(len(roots) * structs.CASES, structs.NOT_YET_KNOWN, np.uint8)
    sites = np.empty(structs.SITES_AT_ONCE * structs.SITE_WORDS, np.int64)
    sweep = structs.Sweep(
        nodes=nodes.ctypes.data_as(Words),
        roots=roots.ctypes.data_as(Longs),
        outcomes=outcomes.ctypes.data_as(Bytes),
        felt=felt.ctypes.data_as(Longs),
        sites=sites.ctypes.data_as(Longs),
        states=automaton.states,
        stride=len(roots),
    )
    # A structure doesn't keep alive what it points to.
    sweep.arrays = nodes, roots, outcomes, felt, sites
    return sweep


@lru_cache(maxsize=8)
def _diagrams(automaton: Automaton) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Return the nodes of each of the automaton's phases, end to end, and the phases' roots."""
    states, tables, roots, before = automaton.states, [], [], 0
    for diagram in (phase.diagram for phase in automaton.phases):
        children = np.frombuffer(b"".join(row for _, row in diagram.nodes), np.int32).reshape(-1, states)
        places = np.array([place_of(diagram.order[depth]) for depth, _ in diagram.nodes], np.int32)
        tables.append(np.column_stack([places, np.where(children < states, children, children + before)]))
        roots.append(diagram.root if diagram.root < states else diagram.root + before)
        before += len(diagram.nodes)
    return np.ascontiguousarray(np.concatenate(tables), np.int32), np.array(roots, np.int64)
