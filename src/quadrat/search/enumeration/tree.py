"""Driving the compiled search, and cutting its tree into branches that workers can share."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis.compiled import whole_cell_matrices
from quadrat.errors import LimitError
from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.rules.rule import Automaton
from quadrat.search.enumeration.native import structs
from quadrat.search.enumeration.native.structs import HEIGHT, MARGIN, PLACES, WIDTH
from quadrat.search.enumeration.tables import tables

# Nodes to visit, and finds to list, before Python gets a turn and can answer Ctrl-C.
_EFFORT, _FINDS_AT_ONCE = 200_000, 1024


@cache
def program() -> Program:
    return Program("quadrat.search.enumeration.native.program", "the enumeration")


class Tree:
    """A tree is the search for the objects of one size. It holds work in progress, so each thread needs its own."""

    def __init__(self, automaton: Automaton, period: int, cells: int, pseudo: bool) -> None:
        rule, matrices = tables(automaton.phases[0], period), whole_cell_matrices(automaton)
        assert matrices is not None
        # The rim counts as off, so that nothing spreads past it. No object comes near it.
        values = np.zeros((2, HEIGHT, WIDTH, 2), np.uint8)
        values[0] = structs.OFF
        values[0, 2:-2, 2:-2] = structs.UNKNOWN
        may_live = np.zeros((HEIGHT, WIDTH, 2), np.uint8)
        may_live[MARGIN - 1 : 1 - MARGIN, MARGIN - 1 : 1 - MARGIN] = 1
        tree = self._tree = structs.TreeState(matrix_count=len(matrices), period=period, cells=cells, pseudo=pseudo)
        tree.found_capacity, tree.unmet_capacity = _FINDS_AT_ONCE, 16 * PLACES
        fill(tree, **vars(rule), matrices=matrices, values=values, may_live=may_live)
        allocate(tree, states=PLACES, live=PLACES, labels=PLACES, seen=PLACES, claimed=PLACES)
        allocate(tree, trail=2 * PLACES, scratch=2 * PLACES, decisions=2 * PLACES, unmet=tree.unmet_capacity)
        (self._found,) = allocate(tree, found=_FINDS_AT_ONCE * cells)
        program().call("begin", tree)

    def paths(self, population: int) -> NDArray[np.int64]:
        """Return the path to each branch in which so many cells are first alive. Every object is in just one."""
        lists = [self._found[:count].copy() for count in self._search(structs.WHOLE_TREE, population)]
        return np.concatenate([self._found[:0], *lists])

    def objects(self, path: int) -> Iterator[NDArray[np.int64]]:
        """Yield the objects in a branch, some at a time. Each is the cells of its least phase, in reading order."""
        for count in self._search(path, 0):
            places = np.sort(self._found[: count * self._tree.cells].reshape(count, -1))
            ys, xs = np.divmod(places // 2, WIDTH)
            yield np.stack([xs, ys, np.ones_like(xs)], axis=-1)

    def _search(self, path: int, split: int) -> Iterator[int]:
        """Yield how many things are in `found`, each time that there are some."""
        tree, status = self._tree, structs.PAUSED
        tree.path, tree.split, tree.depth = path, split, -1
        while status != structs.DONE:
            tree.found_count = 0
            status = program().call("search", tree, _EFFORT)
            if status == structs.FULL:
                raise LimitError("the enumeration went deeper than there is room for")
            if tree.found_count:
                yield tree.found_count
