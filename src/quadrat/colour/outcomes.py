"""The colourings that circuits leave on one object. Nearly all that are tried leave one that has been seen before."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from quadrat.colour.ancestry import Ancestry, Colours, Palette, distinct
from quadrat.colour.native.structs import BLOCK, FOUND_AT_ONCE, OutcomeSweep
from quadrat.jit.cache import Program
from quadrat.jit.structures import fill

_Found = tuple[Colours, NDArray[np.int64], NDArray[np.int64]]

_FIRST_TABLE, _LARGEST_TABLE = 4 * FOUND_AT_ONCE, 1 << 21
_ROWS_AT_ONCE = 1 << 18


@cache
def _program() -> Program:
    return Program("quadrat.colour.native.program", "the search for colourings")


class StepCircuit:
    """This is an ancestry whose inputs are some cells and then some gliders, less the gliders that it never reads."""

    def __init__(self, ancestry: Ancestry, cells: int) -> None:
        self.cells = cells
        self.gliders = [node - cells for node in ancestry.support if node >= cells]
        """Those that it reads."""
        kept = [*range(cells), *(cells + glider for glider in self.gliders)]
        self.ancestry = ancestry if len(kept) == ancestry.inputs else ancestry.reading(kept)
        self.read_cells = [node for node in ancestry.support if node < cells]

    @cached_property
    def flat(self) -> NDArray[np.int32] | None:
        """This lists each birth's parents and then the outputs. It is None unless every birth has three parents."""
        births, outputs = self.ancestry.births, self.ancestry.outputs
        if any(len(parents) != 3 for parents in births):
            return None
        return np.fromiter(itertools.chain(*births, outputs), np.int32)


@dataclass(frozen=True)
class NewColourings:
    """These are colourings of the output, up to an exchange, with the rows of start and glider colours that
    made each.
    """

    colours: Colours
    starts: NDArray[np.int64]
    glider_colours: NDArray[np.int64]


class Outcomes:
    """This remembers the colourings that it has given. It may give one again, but never leaves out a new one."""

    def __init__(self, cells: int, palette: Palette) -> None:
        self._cells, self._palette = cells, palette

    def is_compiled(self, circuit: StepCircuit) -> bool:
        return self._palette.is_bitwise and circuit.flat is not None

    def fresh(self, circuit: StepCircuit, starts: Colours, glider_colours: Colours, most: int) -> NewColourings | None:
        """Return what is new when each start, which colours the cells, meets each colouring of the gliders.

        It stops soon after it has found the `most` that are wanted.
        """
        find = self._compiled if self.is_compiled(circuit) else self._by_numpy
        found, count = [], 0
        for some in find(circuit, starts, glider_colours):
            found.append(some)
            count += len(some[0])
            if count >= most:
                break
        if len(found) < 2:
            return NewColourings(*found[0]) if found else None
        return NewColourings(*map(np.concatenate, zip(*found, strict=True)))

    def _by_numpy(self, circuit: StepCircuit, starts: Colours, glider_colours: Colours) -> Iterator[_Found]:
        total = len(starts) * len(glider_colours)
        for first in range(0, total, _ROWS_AT_ONCE):
            start, paint = np.divmod(np.arange(first, min(first + _ROWS_AT_ONCE, total)), len(glider_colours))
            outputs = self._palette.evaluate(circuit.ancestry, np.hstack([starts[start], glider_colours[paint]]))
            rows = distinct(outputs)
            yield outputs[rows], start[rows], paint[rows]

    @cached_property
    def _sweep(self) -> OutcomeSweep:
        self._seen, self._rows = np.zeros(_FIRST_TABLE, np.int64), np.empty((FOUND_AT_ONCE, 2), np.int64)
        self._colours = np.empty((FOUND_AT_ONCE, self._cells), np.uint8)
        sweep = OutcomeSweep(seen_mask=_FIRST_TABLE - 1, is_cube=self._palette.size == 8, outputs=self._cells)
        fill(sweep, seen=self._seen, keys=np.zeros(BLOCK, np.int64), found_rows=self._rows, found_colours=self._colours)
        return sweep

    def _make_room(self) -> None:
        """Make room for all that one call may find. The table starts small, so that it mostly stays in the
        CPU's cache.
        """
        sweep, old = self._sweep, self._seen
        if 2 * (sweep.seen_count + FOUND_AT_ONCE) >= sweep.seen_mask and len(old) < _LARGEST_TABLE:
            self._seen = np.zeros(2 * len(old), np.int64)
            fill(sweep, seen=self._seen, seen_mask=len(self._seen) - 1, seen_count=0)
            _program().call("note_keys", sweep, old, len(old))

    def _compiled(self, circuit: StepCircuit, starts: Colours, glider_colours: Colours) -> Iterator[_Found]:
        sweep, starts_are_long = self._sweep, len(starts) >= len(glider_colours)
        long, short = (starts, glider_colours) if starts_are_long else (glider_colours, starts)
        sweep.long_first, sweep.short_first = (0, circuit.cells) if starts_are_long else (circuit.cells, 0)
        (sweep.long_count, sweep.long_width), (sweep.short_count, sweep.short_width) = long.shape, short.shape
        sweep.inputs, sweep.births, sweep.done = circuit.ancestry.inputs, len(circuit.ancestry.births), 0
        values = np.empty((sweep.inputs + sweep.births + self._cells + 2) * BLOCK, np.uint8)
        long, short, is_over = np.ascontiguousarray(long), np.ascontiguousarray(short), False
        while not is_over:
            self._make_room()
            sweep.found_count = 0
            is_over = bool(_program().call("sweep_on", sweep, circuit.flat, long, short, values))
            if count := sweep.found_count:
                rows = self._rows[:count].T.copy()
                start, paint = rows if starts_are_long else rows[::-1]
                yield self._colours[:count].copy(), start, paint
