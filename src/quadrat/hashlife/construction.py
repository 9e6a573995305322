"""Making quadtrees: from runs of cells, from leaves at given places, and from layers."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.counts import format_size
from quadrat.errors import LimitError
from quadrat.hashlife import leaves
from quadrat.hashlife.leaves import States
from quadrat.hashlife.quadtree import Layers, Quadtree, distinct, empty, plant
from quadrat.hashlife.universe import Rows, Universe

Integers = NDArray[np.int64]

MAX_COORDINATE = 1 << 61
MAX_RUN = 10_000_000
# A piece is the part of a run that lies in one leaf. A short file of long runs can make a great many, so
# only this many are allowed beyond two for each run.
_SPARE_PIECES = 8_000_000
_CHUNK = 1 << 16


class Canvas:
    """Gathers runs of live cells, in any order. Runs may overlap only where their states are the same.

    Time and memory go with the number of leaves' rows that are touched, never with the bounding box.
    """

    def __init__(self, universe: Universe) -> None:
        self.universe = universe
        self._columns: list[Integers] = []
        self._ys: list[Integers] = []
        self._bits: list[Rows] = []
        self._spare_pieces = _SPARE_PIECES

    def paint(self, xs: Integers, ys: Integers, lengths: Integers | int, states: States | int) -> None:
        """Add runs of cells.

        Coordinates must be within MAX_COORDINATE, states above 0, and lengths from 1 to MAX_RUN.
        """
        if not len(xs):
            return
        shift, ends, states = self.universe.leaf_level, xs + lengths, np.broadcast_to(states, xs.shape)
        spans = ((ends - 1) >> shift) - (xs >> shift) + 1
        pieces = np.cumsum(spans)
        self._spare_pieces += 2 * len(xs) - int(pieces[-1])
        if self._spare_pieces < 0:
            raise LimitError(
                f"its long runs of live cells cross more than {_SPARE_PIECES:,} leaves, which is the limit; "
                "macrocell suits such a pattern"
            )
        cuts = sorted({0, *np.searchsorted(pieces, np.arange(_CHUNK, pieces[-1], _CHUNK)), len(xs)})
        for chunk in map(slice, cuts, cuts[1:]):
            self._paint_pieces(xs[chunk], ends[chunk], ys[chunk], states[chunk], spans[chunk])

    def _paint_pieces(self, xs: Integers, ends: Integers, ys: Integers, states: States, spans: Integers) -> None:
        universe = self.universe
        run = np.repeat(np.arange(len(xs)), spans)
        columns = ((xs >> universe.leaf_level) - (np.cumsum(spans) - spans))[run] + np.arange(len(run))
        left, ys, states = columns << universe.leaf_level, ys[run], states[run]
        bits = (1 << np.minimum(ends[run] - left, universe.side)) - (1 << np.maximum(xs[run] - left, 0))
        starts = changes(columns, ys)
        planes = [np.bitwise_or.reduceat(bits * (states >> plane & 1), starts) for plane in range(universe.planes)]
        self._add_rows(columns[starts], ys[starts], np.stack(planes, axis=1))

    def paint_rows(self, columns: Integers, ys: Integers, bits: Integers, runs: int) -> None:
        """Add rows of leaves that were cut from so many runs. Each has a column, a y, and bits for each plane."""
        if runs:
            self._spare_pieces += 2 * runs - len(columns)
            self._add_rows(columns, ys, bits)

    def _add_rows(self, columns: Integers, ys: Integers, bits: Integers) -> None:
        self._columns.append(columns)
        self._ys.append(ys)
        self._bits.append(bits.astype(self.universe.row_type))

    def finish(self, x: int = 0, y: int = 0) -> Quadtree:
        """Return the tree, with the canvas's origin at (x, y)."""
        universe = self.universe
        if not self._ys:
            return empty(universe)
        columns, ys, bits = np.concatenate(self._columns), np.concatenate(self._ys), np.concatenate(self._bits)
        columns, rows, leaf = distinct_places(columns, ys >> universe.leaf_level)
        size = len(columns) * universe.leaves.record_bytes
        if not universe.fits(3 * size):
            raise LimitError(f"its scattered cells need {format_size(int(3 * size))}, which is over the memory limit")
        painted = np.zeros((len(columns), universe.planes, universe.side), universe.row_type)
        first_plane = leaf * universe.planes * universe.side + ys % universe.side
        for plane in range(universe.planes):
            np.bitwise_or.at(painted.ravel(), first_plane + plane * universe.side, bits[:, plane])
        return from_leaves(universe, columns, rows, painted, x, y)


def changes(a: Integers, b: Integers) -> Integers:
    """Return where each stretch of equal pairs begins."""
    return np.flatnonzero(np.concatenate([[True], (a[1:] != a[:-1]) | (b[1:] != b[:-1])]))


def distinct_places(columns: Integers, rows: Integers) -> tuple[Integers, Integers, Integers]:
    """Return the different places, and which of them each given one is."""
    order = np.lexsort((columns, rows))
    starts = changes(columns[order], rows[order])
    which = np.empty(len(order), np.int64)
    which[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
    return columns[order[starts]], rows[order[starts]], which


def from_leaves(universe: Universe, columns: Integers, rows: Integers, bits: Rows, x: int, y: int) -> Quadtree:
    """Return a tree of leaves at different places on a grid of leaves whose origin is the cell (x, y)."""
    if not len(columns):
        return empty(universe)
    first_column, first_row = int(columns.min()), int(rows.min())
    columns, rows = columns - first_column, rows - first_row
    references, level = universe.add_leaves(bits), universe.leaf_level
    while level == universe.leaf_level or len(references) > 1:
        quarter = 2 * (rows & 1) + (columns & 1)
        columns, rows, parent = distinct_places(columns >> 1, rows >> 1)
        quarters = np.zeros((len(columns), 4), np.int32)
        quarters[parent, quarter] = references
        references, level = universe.join(quarters), level + 1
    return plant(universe, references[0], level, x + first_column * universe.side, y + first_row * universe.side)


def from_placed_leaves(universe: Universe, columns: Integers, rows: Integers, bits: Rows, x: int, y: int) -> Quadtree:
    """Call `from_leaves` as an operation of its own, which first collects if it must."""
    with universe.holding():
        universe.expect(int(2 * len(rows) * universe.leaves.record_bytes))
        return from_leaves(universe, columns, rows, bits, x, y)


def from_array(universe: Universe, states: NDArray[Any], x: int, y: int) -> Quadtree:
    side = universe.side
    rows, columns = (-(-size // side) for size in states.shape)
    padded = np.zeros((rows * side, columns * side), np.uint8)
    padded[: states.shape[0], : states.shape[1]] = states
    blocks = padded.reshape(rows, side, columns, side).swapaxes(1, 2)
    row, column = np.nonzero(blocks.any(axis=(2, 3)))
    return from_leaves(universe, column, row, leaves.pack(blocks[row, column], universe.planes), x, y)


def with_side(layers: Layers, side: int) -> Layers:
    """Return the same cells in leaves of another size, under at least one layer of nodes."""
    rows, nodes, root = layers.leaves, list(layers.nodes), layers.root
    while rows.shape[-1] > side:
        rows, quarters = distinct(leaves.quartered(rows))
        nodes.insert(0, quarters.reshape(-1, 4))
    while rows.shape[-1] < side or not nodes:
        if nodes:
            rows = leaves.joined(rows.take(nodes.pop(0), axis=0))
        else:
            nodes, root = [np.array([(0, 0, 0, 0), (root, 0, 0, 0)], np.int32)], 1
    return replace(layers, leaves=rows, nodes=nodes, root=root)


def from_layers(universe: Universe, layers: Layers) -> Quadtree:
    """Build a tree in a universe from layers. Planes beyond the universe's must be empty."""
    layers = with_side(layers, universe.side)
    rows = layers.leaves[:, : universe.planes]
    if missing := universe.planes - rows.shape[1]:
        rows = np.pad(rows, ((0, 0), (0, missing), (0, 0)))
    references = universe.add_leaves(rows)
    for quarters in layers.nodes:
        references = universe.join(references.take(quarters))
    return plant(universe, references[layers.root], layers.level, layers.x, layers.y)
