"""A pattern of any size as a small array, in time that goes with the array and not with the population.

Each element of the array is one of the quadtree's own squares. Its shade comes from the square's density, which is
worked out once for each distinct node and then remembered.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife import algebra, leaves
from quadrat.hashlife.leaves import States
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.node_table import References
from quadrat.hashlife.pattern import Pattern, tree_of
from quadrat.hashlife.universe import Universe
from quadrat.rules.rule import Colour

Pixels = NDArray[np.uint16]
"""A state in the low byte, and in the high byte how far its colour fades into the background, out of 255."""
Densities = NDArray[np.float32]

# A square with one live cell keeps enough of its colour to be seen, however large it is. A soup keeps all of it.
_MOST_FADED, _SOUP_DENSITY = 160, 0.4
# Ash and streams of gliders differ by a few cells in a hundred, so the low densities are spread out.
_CONTRAST = 0.4
# Few shades compress well, and fit a GIF's palette.
_FADE_STEP = 8
_LEAST_DENSITY = 1e-30
_LEAVES_AT_ONCE = 4096
# The picture is put together from blocks of 2^4 pixels each way, and equal blocks are made only once.
_BLOCK_LEVEL = 4


@dataclass(frozen=True)
class Sample:
    """Each pixel stands for 2^shrink cells each way, and the first one's top-left cell is (x, y).

    A pixel is live if any of its cells is, and then has the state of one of them.
    """

    pixels: Pixels
    x: int
    y: int
    shrink: int

    @property
    def states(self) -> States:
        return self.pixels.astype(np.uint8)


def colours_of(pixels: Pixels, palette: Sequence[Colour]) -> NDArray[np.uint8]:
    """Return the red, green and blue of pixels, along a new last axis."""
    full = np.zeros((256, 3))
    full[: len(palette)] = palette
    fades = np.arange(_MOST_FADED + 1)[:, None, None] / 255
    table: NDArray[np.uint8] = (full + (full[0] - full) * fades).round().astype(np.uint8).reshape(-1, 3)
    return table[pixels]


def _shaded(states: NDArray[np.unsignedinteger], densities: Densities) -> Pixels:
    fades = _MOST_FADED * (1 - np.minimum(densities / _SOUP_DENSITY, 1) ** _CONTRAST)
    pixels = (fades / _FADE_STEP).round().astype(np.uint16) * (_FADE_STEP << 8) | states
    return np.where(states, pixels, 0).astype(np.uint16)


class Sampler:
    """A sampler is kept for a series of frames, since each shares most of its nodes with the one before."""

    def __init__(self) -> None:
        self._valid_for: object = None

    def sample(self, pattern: Pattern, box: Box, shrink: int) -> Sample:
        """Return pixels that cover the box. They lie on the tree's own lines, so they may start up to one short of
        it.
        """
        universe, (x, y, width, height) = tree_of(pattern).universe, box
        columns, rows = (-(-side >> shrink) + (shrink > 0) for side in (width, height))
        with universe.working():
            tree = algebra.covering(tree_of(pattern), (x, y, (columns + 1) << shrink, (rows + 1) << shrink))
            self._prepare(universe)
            left, top = (x - tree.x) >> shrink, (y - tree.y) >> shrink
            # Go down the tree, keeping at each level the grid of squares that the box touches.
            grid, column, row, level = np.array([[tree.root]], np.int32), 0, 0, tree.level
            while level > max(shrink + _BLOCK_LEVEL, universe.leaf_level):
                grid = _quartered(universe, grid)
                level, finer = level - 1, level - 1 - shrink
                down = slice((top >> finer) - 2 * row, (top + rows - 1 >> finer) - 2 * row + 1)
                across = slice((left >> finer) - 2 * column, (left + columns - 1 >> finer) - 2 * column + 1)
                grid, column, row = grid[down, across], left >> finer, top >> finer
            different, which = self._numbered(grid)
            pixels = _tiled(self._blocks(universe, different, level, shrink).take(which, axis=0))
        side = 1 << (level - shrink)
        pixels = pixels[top - row * side :][:rows, left - column * side :][:, :columns]
        return Sample(pixels, tree.x + (left << shrink), tree.y + (top << shrink), shrink)

    def _prepare(self, universe: Universe) -> None:
        """Start afresh if references have moved. Those of leaves are negative, so they index from the arrays' ends."""
        size = universe.nodes.capacity + universe.leaves.capacity
        if self._valid_for != (key := (universe, universe.collections, size)):
            self._valid_for = key
            self._pixels, self._densities = np.zeros(size, np.uint16), np.zeros(size, np.float32)
            self._places = np.empty(size, np.int32)

    def _distinct(self, references: References) -> References:
        """Drop repeated references without a sort: of all the places that hold one, just one is written last."""
        places = np.arange(len(references), dtype=np.int32)
        self._places[references] = places
        return references[self._places.take(references) == places]  # type: ignore[no-any-return]

    def _numbered(self, grid: References) -> tuple[References, References]:
        """Return the different references, and the grid with each one's place among them."""
        different = self._distinct(grid.ravel())
        self._places[different] = np.arange(len(different))
        return different, self._places.take(grid)

    def _blocks(self, universe: Universe, squares: References, level: int, shrink: int) -> Pixels:
        """Return the pixels of some squares, indexed by square, y and x."""
        side, grid = 1 << (level - shrink), squares[:, None]
        for _ in range(level - max(shrink, universe.leaf_level)):
            grid = _quartered(universe, grid)
        if shrink >= universe.leaf_level:
            self._learn(universe, grid.ravel(), shrink)
            return self._pixels.take(grid).reshape(-1, side, side)
        different, which = self._numbered(grid)
        if shrink:
            parts = _shaded(*_measured(universe, different, shrink))
        else:
            parts = leaves.unpack(universe.rows(different)).astype(np.uint16)
        return _tiled(parts.take(which, axis=0)).reshape(-1, side, side)

    def _learn(self, universe: Universe, references: References, level: int) -> None:
        """Work out the squares that aren't yet known, from the leaves up."""
        waiting = []
        while True:
            references = self._distinct(references[(self._pixels.take(references) == 0) & (references != 0)])
            if level == universe.leaf_level or not len(references):
                break
            quarters = universe.quarters(references)
            waiting.append((references, quarters))
            references, level = quarters.ravel(), level - 1
        if len(references):
            states, densities = _measured(universe, references, level)
            self._densities[references] = densities.ravel()
            self._pixels[references] = _shaded(states, densities).ravel()
        for references, quarters in reversed(waiting):
            densities = self._densities[quarters]
            densest = quarters[np.arange(len(quarters)), densities.argmax(axis=1)]
            self._densities[references] = densities = np.maximum(densities.mean(axis=1), _LEAST_DENSITY)
            self._pixels[references] = _shaded(self._pixels[densest] & 255, densities)


def _quartered(universe: Universe, grid: References) -> References:
    return _tiled(universe.quarters(grid).reshape(*grid.shape, 2, 2))


def _tiled(blocks: NDArray[Any]) -> NDArray[Any]:
    """Return one grid from a grid of square blocks."""
    rows, columns, side, _ = blocks.shape
    # Moving a block's row as one item is several times as fast as moving its elements.
    lines = np.ascontiguousarray(blocks).view(f"V{side * blocks.itemsize}")
    return np.ascontiguousarray(lines.swapaxes(1, 2)).view(blocks.dtype).reshape(rows * side, columns * side)


def _measured(universe: Universe, references: References, shrink: int) -> tuple[States, Densities]:
    """Return the highest state and the density in each square of side 2^shrink, indexed by leaf, y and x."""
    all_states, all_densities = [], []
    for start in range(0, len(references), _LEAVES_AT_ONCE):
        states = leaves.unpack(universe.rows(references[start : start + _LEAVES_AT_ONCE]))
        counts = (states != 0).astype(np.uint16)
        for _ in range(shrink):
            states = np.maximum(states[:, ::2], states[:, 1::2])
            states = np.maximum(states[:, :, ::2], states[:, :, 1::2])
            counts = counts[:, ::2] + counts[:, 1::2]
            counts = counts[:, :, ::2] + counts[:, :, 1::2]
        all_states.append(states)
        all_densities.append(counts / np.float32(4**shrink))
    return np.concatenate(all_states), np.concatenate(all_densities)
