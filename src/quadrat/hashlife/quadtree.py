"""A quadtree at a place in the plane, and the two ways of walking one.

Both walks take a whole level at a time as arrays, visiting each distinct node once. Neither recurses, so
a tree may be thousands of levels deep.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import LimitError
from quadrat.hashlife.node_table import References, Root
from quadrat.hashlife.universe import MAX_LEVEL, Rows, Universe


@dataclass(frozen=True)
class Quadtree:
    """A square of side 2^level with its top-left cell at (x, y). It is always a node, never a lone leaf."""

    universe: Universe
    handle: Root
    level: int
    x: int
    y: int

    @property
    def root(self) -> int:
        return self.handle.reference

    def padded(self) -> "Quadtree":
        """Return the same cells in a square of twice the side, about the same centre."""
        nw, ne, sw, se = self.universe.quarters(self.root).tolist()
        quarters = self.universe.join([(0, 0, 0, nw), (0, 0, ne, 0), (0, sw, 0, 0), (se, 0, 0, 0)])
        margin = 1 << (self.level - 1)
        return plant(self.universe, self.universe.join(quarters)[0], self.level + 1, self.x - margin, self.y - margin)

    def trimmed(self, least_level: int = 0) -> "Quadtree":
        """Return the same cells in the smallest square about the same centre."""
        tree, universe = self, self.universe
        while tree.level > max(universe.leaf_level + 1, least_level):
            pieces = universe.quarters(universe.quarters(tree.root))
            centre = pieces[range(4), range(3, -1, -1)]
            if np.count_nonzero(pieces) > np.count_nonzero(centre):
                break
            tree = tree.centred(universe.join(centre)[0])
        return tree

    def centred(self, reference: int) -> "Quadtree":
        """Return a node of half the side, placed in the middle of this square."""
        margin = 1 << (self.level - 2)
        return plant(self.universe, reference, self.level - 1, self.x + margin, self.y + margin)


def plant(universe: Universe, reference: int, level: int, x: int, y: int) -> Quadtree:
    if level > MAX_LEVEL:
        raise LimitError(f"the pattern would be more than 2^{MAX_LEVEL} cells across, which is the limit")
    return Quadtree(universe, universe.root(int(reference)), level, x, y)


def empty(universe: Universe) -> Quadtree:
    return plant(universe, 0, universe.leaf_level + 1, 0, 0)


def sixteenths(universe: Universe, nodes: References) -> References:
    """Return the quarters of each node's quarters, indexed by node, row and column."""
    return universe.quarters(universe.quarters(nodes)).reshape(-1, 2, 2, 2, 2).swapaxes(2, 3).reshape(-1, 4, 4)


def blocks_of(grids: References) -> References:
    """Return the overlapping two by two blocks of some square grids, indexed by grid, block and quarter."""
    size = grids.shape[1] - 1
    quarters = [grids[:, y : y + size, x : x + size] for y in (0, 1) for x in (0, 1)]
    return np.stack(quarters, axis=-1).reshape(len(grids), size * size, 4)


def distinct(items: NDArray[Any]) -> tuple[NDArray[Any], References]:
    """Return the different items along the first axis, with all zeros first, and each item's place among them."""
    items = np.ascontiguousarray(np.concatenate([np.zeros((1, *items.shape[1:]), items.dtype), items]))
    if items.ndim == 1 and items.dtype == np.int32:
        return _distinct_references(items)
    size = items[0].nbytes
    keys = items.reshape(len(items), -1).view(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}").ravel()
    different, places = np.unique(keys, return_inverse=True)
    return different.view(items.dtype).reshape(-1, *items.shape[1:]), places[1:].astype(np.int32)


def _distinct_references(items: References) -> tuple[References, References]:
    """Do the work of `distinct` for references, of which the first is its added 0, in about half of the time."""
    # Sorting is much faster than finding the order, so each reference carries its own index in the low half of a word.
    words = np.sort(items.view(np.uint32).astype(np.uint64) << 32 | np.arange(len(items), dtype=np.uint64))
    ordered = (words >> 32).astype(np.int32)
    is_new = ordered[1:] != ordered[:-1]
    places = np.empty(len(items), np.int32)
    places[words[1:].astype(np.uint32)] = np.cumsum(is_new, dtype=np.int32)
    return np.concatenate([items[:1], ordered[1:][is_new]]), places[1:]


@dataclass(frozen=True)
class Layers:
    """A quadtree copied out of its universe, which no collection can disturb.

    `nodes[0]` holds rows of four indices into `leaves`, and each further array holds indices into the one
    before. Index 0 is always the empty square.
    """

    leaves: Rows
    nodes: list[References]
    root: int
    x: int
    y: int

    @property
    def side(self) -> int:
        return int(self.leaves.shape[-1])

    @property
    def level(self) -> int:
        return self.side.bit_length() - 1 + len(self.nodes)


def layers_of(tree: Quadtree) -> Layers:
    universe, nodes = tree.universe, []
    references, (root,) = distinct(np.array([tree.root], np.int32))
    for _ in range(tree.level - universe.leaf_level):
        references, places = distinct(universe.quarters(references).ravel())
        nodes.append(places.reshape(-1, 4))
    return Layers(universe.rows(references), nodes[::-1], int(root), tree.x, tree.y)


def rebuild(
    universe: Universe,
    level: int,
    starts: References | list[tuple[int, ...]],
    split: Callable[[References, int], References],
    make_leaves: Callable[[References], Rows],
    shortcut: Callable[[References, int], References] | None = None,
) -> References:
    """Build nodes of one level from descriptions of them: a few integers, which are all 0 for the empty square.

    `split` takes descriptions of squares of one level to those of their quarters, indexed by square and
    quarter. `make_leaves` takes descriptions of leaves to their rows. `shortcut` takes descriptions of one level to
    the nodes that they are known to be, or to UNBUILT. So an edit of a large tree visits only what it changes.
    """
    items, places = distinct(np.array(starts, np.int32))
    steps = []
    for above in range(level, universe.leaf_level, -1):
        nodes = shortcut(items, above) if shortcut else np.full(len(items), UNBUILT, np.int32)
        unbuilt = np.flatnonzero(nodes == UNBUILT)
        if not len(unbuilt):
            references = nodes
            break
        items, quarters = distinct(split(items[unbuilt], above).reshape(-1, items.shape[1]).astype(np.int32))
        steps.append((nodes, unbuilt, quarters.reshape(-1, 4)))
    else:
        chunks = (items[first : first + _CHUNK] for first in range(0, len(items), _CHUNK))
        references = np.concatenate([universe.add_leaves(make_leaves(chunk)) for chunk in chunks])
    for nodes, unbuilt, quarters in reversed(steps):
        nodes[unbuilt] = universe.join(references[quarters])
        references = nodes
    return references[places]


# No node has a negative reference.
UNBUILT = -1
# Leaves made at a time, since some ways of making them take a byte for each cell.
_CHUNK = 1 << 14
