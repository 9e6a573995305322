"""Reading a quadtree: its population, its bounding box and its cells."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import LimitError
from quadrat.hashlife import leaves
from quadrat.hashlife.leaves import States
from quadrat.hashlife.node_table import References
from quadrat.hashlife.quadtree import Layers, Quadtree
from quadrat.rules.grid import Grid

Box = tuple[int, int, int, int]
"""x, y, width and height."""

# Squares up to this level have fewer than 2^63 cells, and up to the second are fewer than 2^63 across.
_SMALL_AREA, _SMALL_SIDE = 31, 61
MAX_BAND_LEAVES = 1 << 22


def population(layers: Layers) -> int:
    return _total(layers, np.bitwise_count(leaves.alive(layers.leaves)).sum(axis=(1, 2), dtype=np.int64))


def leaf_count(layers: Layers) -> int:
    """Return the number of places that have a leaf which isn't empty."""
    return _total(layers, np.asarray(layers.leaves.any(axis=(1, 2)), np.int64))


def _total(layers: Layers, counts: NDArray[Any]) -> int:
    """Return the sum over the whole tree of a count for each leaf."""
    for level, nodes in enumerate(layers.nodes, layers.side.bit_length()):
        # Adding four columns is several times as fast as a sum along each short row.
        nw, ne, sw, se = (counts if level <= _SMALL_AREA else counts.astype(object)).take(nodes).T
        counts = nw + ne + sw + se
    return int(counts[layers.root])


def bounding_box(tree: Quadtree) -> Box | None:
    if not tree.root:
        return None
    last = (1 << tree.level) - 1
    left, top = _gap(tree, [0, 2], [1, 3]), _gap(tree, [0, 1], [2, 3])
    right, bottom = last - _gap(tree, [1, 3], [0, 2]), last - _gap(tree, [2, 3], [0, 1])
    return tree.x + left, tree.y + top, right - left + 1, bottom - top + 1


def gap_to_edge(box: Box, grid: Grid) -> int:
    """Return the number of empty lines between a box and the nearest edge of a grid."""
    (x, y, width, height), (left, top, right, bottom) = box, grid.bounds
    return min(x - left, y - top, right + 1 - x - width, bottom + 1 - y - height)


def _gap(tree: Quadtree, near: list[int], far: list[int]) -> int:
    """Return the number of empty lines along the edge that the quarters `near` lie on."""
    universe, gap = tree.universe, 0
    frontier = np.array([tree.root], np.int32)
    for level in range(tree.level, universe.leaf_level, -1):
        quarters = universe.quarters(frontier)
        frontier = quarters[:, near]
        if not frontier.any():
            frontier, gap = quarters[:, far], gap + (1 << (level - 1))
        frontier = np.array(list(set(frontier.ravel().tolist())), np.int32)
    occupied = leaves.unpack(np.bitwise_or.reduce(universe.rows(frontier), keepdims=True))[0]
    lines = occupied.any(axis=1 if near[1] - near[0] == 1 else 0)
    return gap + int((lines if near[0] == 0 else lines[::-1]).argmax())


def placed_leaves(
    tree: Quadtree, x: int, y: int, lowest: int | None = None
) -> tuple[NDArray[np.int64], NDArray[np.int64], References]:
    """Return the column, row and reference of each leaf that isn't empty, counted from the leaf that holds (x, y).

    They must all be within 2^60 cells of it. With `lowest`, the squares of that level take the place of leaves.
    """
    universe, references = tree.universe, np.array([tree.root], np.int32)
    columns = rows = np.zeros(1, np.int64)
    for level in range(tree.level - 1, (lowest or universe.leaf_level) - 1, -1):
        quarters = universe.quarters(references)
        node, quarter = np.nonzero(quarters)
        columns = 2 * columns[node] + (quarter & 1) - ((x - tree.x) >> level & 1)
        rows = 2 * rows[node] + (quarter >> 1) - ((y - tree.y) >> level & 1)
        references = quarters[node, quarter]
    return columns, rows, references


class Band(NamedTuple):
    """The leaves that aren't empty in one row of leaves, from left to right."""

    y: int
    xs: NDArray[Any]
    """Each leaf's left edge, from that of the tree; Python integers where those are needed."""
    leaves: References


def bands(layers: Layers) -> Iterator[Band]:
    """Yield the rows of leaves from top to bottom. `y` is from the top of the tree."""
    xs = np.zeros(1, np.int64 if layers.level <= _SMALL_SIDE else object)
    stack = [(len(layers.nodes), Band(0, xs, np.array([layers.root], np.int32)))] if layers.root else []
    while stack:
        height, band = stack.pop()
        if not height:
            yield band
            continue
        if len(band.xs) > MAX_BAND_LEAVES:
            raise LimitError("the pattern's rows hold too many cells to list; crop it first")
        half, quarters = layers.side << (height - 1), layers.nodes[height - 1][band.leaves]
        xs = np.stack([band.xs, band.xs + half], axis=1).ravel()
        for y, references in ((band.y + half, quarters[:, 2:].ravel()), (band.y, quarters[:, :2].ravel())):
            if (occupied := references != 0).any():
                stack.append((height - 1, Band(y, xs[occupied], references[occupied])))


class Cells(NamedTuple):
    xs: NDArray[Any]
    ys: NDArray[Any]
    states: States


def live_cells(layers: Layers, x: int, y: int) -> Iterator[Cells]:
    """Yield the live cells in reading order, some rows at a time, with coordinates taken from (x, y)."""
    dx, dy = layers.x - x, layers.y - y
    small = max(layers.level, dx.bit_length(), dy.bit_length()) <= _SMALL_SIDE
    kind = np.int64 if small else object
    for band in bands(layers):
        states = leaves.unpack(layers.leaves[band.leaves]).transpose(1, 0, 2)
        row, leaf, column = np.nonzero(states)
        xs = band.xs.astype(kind)[leaf] + column.astype(kind) + dx
        yield Cells(xs, row.astype(kind) + (band.y + dy), states[row, leaf, column])
