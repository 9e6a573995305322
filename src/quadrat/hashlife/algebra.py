"""Moving, turning, cutting and combining quadtrees, at a cost that goes with their distinct nodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from quadrat.hashlife import leaves, measurement
from quadrat.hashlife.construction import MAX_COORDINATE, Canvas
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.node_table import References
from quadrat.hashlife.quadtree import UNBUILT, Quadtree, blocks_of, empty, plant, rebuild, sixteenths
from quadrat.hashlife.universe import Rows, Universe
from quadrat.rules.symmetry import SQUARE, Matrix, Symmetry

Combiner = Callable[[Rows, Rows], Rows]
"""It works cell by cell. Of a cell that is alive on one side only, or the same on both, it keeps all or nothing."""


def overlay(below: Rows, above: Rows) -> Rows:
    return below & ~leaves.alive(above) | above


def inside(rows: Rows, mask: Rows) -> Rows:
    return rows & leaves.alive(mask)


def outside(rows: Rows, mask: Rows) -> Rows:
    return rows & ~leaves.alive(mask)


def either(a: Rows, b: Rows) -> Rows:
    return outside(a, b) | outside(b, a)


def unshared_bits(rows: Rows, others: Rows) -> Rows:
    return rows & ~others


def shifted(tree: Quadtree, dx: int, dy: int) -> Quadtree:
    return replace(tree, x=tree.x + dx, y=tree.y + dy)


def window(tree: Quadtree, x: int, y: int, level: int) -> Quadtree:
    """Return the cells in the square of side 2^level whose top-left cell is (x, y)."""
    universe = tree.universe
    if (x, y, level) == (tree.x, tree.y, tree.level) or not tree.root:
        return plant(universe, tree.root, level, x, y)
    while tree.level < level or not all(0 <= gap < 1 << tree.level for gap in (x - tree.x, y - tree.y)):
        tree = tree.padded()
    dx, dy = x - tree.x, y - tree.y

    # A square is described by the node of twice its side that it lies in, at (dx, dy) modulo its own side.
    def split(blocks: References, level: int) -> References:
        column, row = dx >> (level - 1) & 1, dy >> (level - 1) & 1
        return universe.join(blocks_of(sixteenths(universe, blocks[:, 0])[:, row : row + 3, column : column + 3]))

    def make_leaves(blocks: References) -> Rows:
        column, row = dx % universe.side, dy % universe.side
        rows = leaves.joined(universe.rows(universe.quarters(blocks[:, 0])))
        return (rows[:, :, row : row + universe.side] >> column).astype(universe.row_type)

    def shortcut(blocks: References, level: int) -> References:
        if (dx | dy) % (1 << level):
            return np.full(len(blocks), UNBUILT, np.int32)
        return universe.quarters(blocks[:, 0])[:, 0]

    block = universe.join([(tree.root, 0, 0, 0)])
    for above in range(tree.level, level, -1):
        block = split(block[:1, None], above)
    return plant(universe, rebuild(universe, level, [(block[0],)], split, make_leaves, shortcut)[0], level, x, y)


def covering(tree: Quadtree, box: Box) -> Quadtree:
    """Return the tree, padded until it covers a box."""
    x, y, width, height = box
    while min(x - tree.x, y - tree.y) < 0 or max(x + width - tree.x, y + height - tree.y) > 1 << tree.level:
        tree = tree.padded()
    return tree


def combined(a: Quadtree, b: Quadtree, combiner: Combiner) -> Quadtree:
    universe = a.universe
    if not a.root:
        a = window(a, b.x, b.y, b.level)
    elif box := measurement.bounding_box(b):
        a = covering(a, box)
    b = window(b, a.x, a.y, a.level)
    (root,) = combined_nodes(universe, [(a.root, b.root)], a.level, combiner)
    return plant(universe, root, a.level, a.x, a.y).trimmed()


def combined_nodes(
    universe: Universe, pairs: References | list[tuple[int, ...]], level: int, combiner: Combiner
) -> References:
    """Return the combination of each pair of nodes of one level, or of leaves."""
    alive, dead = np.ones((1, 1, 1), np.uint8), np.zeros((1, 1, 1), np.uint8)
    keeps_first, keeps_second, keeps_same = (
        bool(combiner(a, b).any()) for a, b in ((alive, dead), (dead, alive), (alive, alive))
    )

    def shortcut(pairs: References, _: int) -> References:
        a, b = pairs.T
        nodes = np.where(a == b, a * keeps_same, UNBUILT)
        return np.where(b == 0, a * keeps_first, np.where(a == 0, b * keeps_second, nodes))

    return rebuild(
        universe,
        level,
        pairs,
        lambda pairs, _: universe.quarters(pairs).swapaxes(1, 2),
        lambda pairs: combiner(universe.rows(pairs[:, 0]), universe.rows(pairs[:, 1])),
        shortcut,
    )


def from_cells(universe: Universe, cells: list[tuple[int, int, int]]) -> Quadtree:
    """Build a tree from x, y and state. Cells too far apart for 64 bits are built a neighbourhood at a time."""
    groups: dict[tuple[int, int], list[tuple[int, int, int]]] = {}
    size, tree = MAX_COORDINATE, empty(universe)
    left, top = (min((cell[axis] for cell in cells), default=0) for axis in (0, 1))
    for x, y, state in cells:
        (column, dx), (row, dy) = divmod(x - left, size), divmod(y - top, size)
        groups.setdefault((left + column * size, top + row * size), []).append((dx, dy, state))
    for corner, group in groups.items():
        canvas, (xs, ys, states) = Canvas(universe), np.array(group, np.int64).T
        canvas.paint(xs, ys, 1, states.astype(np.uint8))
        tree = combined(tree, canvas.finish(*corner), overlay)
    return tree


def cropped(tree: Quadtree, box: Box) -> Quadtree:
    universe, size = tree.universe, 1 << tree.level
    x, y, width, height = box
    left, top = max(x - tree.x, 0), max(y - tree.y, 0)
    right, bottom = min(x + width - tree.x, size) - 1, min(y + height - tree.y, size) - 1
    if left > right or top > bottom:
        return empty(universe)
    # For each edge of the box: its outermost line, the axis that it cuts, and the half on its outer side.
    edges = ((left, 0, 0), (right, 0, 1), (top, 1, 0), (bottom, 1, 1))

    # A square is described by its node, and a bit for each edge of the box that passes through it.
    def split(items: References, level: int) -> References:
        nodes, crossed = universe.quarters(items[:, 0]), np.repeat(items[:, 1:], 4, axis=1)
        for bit, (line, axis, outer) in enumerate(edges):
            half = np.arange(4) >> axis & 1
            missed = half != line >> (level - 1) & 1
            nodes = np.where(missed & (half == outer) & (crossed >> bit & 1 == 1), 0, nodes)
            crossed = crossed & ~(missed << bit)
        return np.stack([nodes, np.where(nodes, crossed, 0)], axis=2)

    def make_leaves(items: References) -> Rows:
        states = leaves.unpack(universe.rows(items[:, 0]))
        for bit, (line, axis, outer) in enumerate(edges):
            beyond = slice(line % universe.side + 1, None) if outer else slice(line % universe.side)
            (states if axis else states.swapaxes(1, 2))[items[:, 1] >> bit & 1 == 1, beyond] = 0
        return leaves.pack(states, universe.planes)

    def shortcut(items: References, _: int) -> References:
        return np.where(items[:, 1] == 0, items[:, 0], UNBUILT)

    (root,) = rebuild(universe, tree.level, [(tree.root, 0b1111)], split, make_leaves, shortcut)
    return plant(universe, root, tree.level, tree.x, tree.y).trimmed()


def transformed(tree: Quadtree, symmetry: Symmetry) -> Quadtree:
    """Return the image under a rotation or reflection about cell (0, 0)."""
    if all(symmetry.matrix[:2]) or all(symmetry.matrix[2:]):
        before, after = _turns_around_a_shear(symmetry.matrix)
        image = _turned(_sheared(_turned(tree, before)), after).trimmed()
    else:
        image = _turned(tree, symmetry)
    if not symmetry.pieces:
        return image
    total = empty(tree.universe)
    for piece in symmetry.pieces:
        total = combined(total, shifted(recoloured(image, piece.states), *piece.offset), np.bitwise_or)
    return total


def recoloured(tree: Quadtree, states: Sequence[int]) -> Quadtree:
    """Return the tree with each cell in state s put into `states[s]`. State 0 must stay."""
    table = np.array(states, np.uint8)
    return plant(tree.universe, _mapped(tree, [0, 1, 2, 3], lambda cells: table[cells]), tree.level, tree.x, tree.y)


def _mapped(tree: Quadtree, order: Sequence[int], change: Callable[[leaves.States], leaves.States]) -> int:
    universe = tree.universe
    (root,) = rebuild(
        universe,
        tree.level,
        [(tree.root,)],
        lambda nodes, _: universe.quarters(nodes[:, 0])[:, order],
        lambda items: leaves.pack(change(leaves.unpack(universe.rows(items[:, 0]))), universe.planes),
    )
    return int(root)


def _turned(tree: Quadtree, symmetry: Symmetry) -> Quadtree:
    """Apply a map that takes squares to squares. It treats a node's quarters as it treats a leaf's cells."""
    a, b, c, d = symmetry.matrix

    def turn(squares: leaves.States) -> leaves.States:
        return (squares.swapaxes(1, 2) if b else squares)[:, :: c + d, :: a + b]

    order = turn(np.arange(4, dtype=np.uint8).reshape(1, 2, 2)).ravel().tolist()
    last = (1 << tree.level) - 1
    x, y = map(min, symmetry(tree.x, tree.y), symmetry(tree.x + last, tree.y + last))
    return plant(tree.universe, _mapped(tree, order, turn), tree.level, x, y)


@cache
def _turns_around_a_shear(matrix: Matrix) -> tuple[Symmetry, Symmetry]:
    """Return the symmetries of the square that, before and after `_sheared`, make one of a skewed lattice."""
    for before, after in product(SQUARE, repeat=2):
        (a, c), (b, d) = (after(x - y, y) for x, y in (before(1, 0), before(0, 1)))
        if (a, b, c, d) == matrix:
            return before, after
    raise ValueError(f"{matrix} is no symmetry of a skewed lattice")


def _sheared(tree: Quadtree) -> Quadtree:
    """Move each cell (x, y) to (x - y, y)."""
    universe, side = tree.universe, tree.universe.side

    # A square is described by two nodes side by side. Its row y is theirs, from column y on.
    def split(pairs: References, _: int) -> References:
        rows = universe.quarters(pairs).reshape(-1, 2, 2, 2).swapaxes(1, 2).reshape(-1, 2, 4)
        return np.stack([rows[:, y, x + y : x + y + 2] for y in (0, 1) for x in (0, 1)], axis=1)

    def make_leaves(pairs: References) -> Rows:
        left, right = (universe.rows(pairs[:, half]).astype(np.uint64) for half in (0, 1))
        return ((left | right << side) >> np.arange(side, dtype=np.uint64)).astype(universe.row_type)

    west, east = rebuild(universe, tree.level, [(0, tree.root), (tree.root, 0)], split, make_leaves)
    (root,) = universe.join([(west, east, 0, 0)])
    return plant(universe, root, tree.level + 1, tree.x - tree.y - (1 << tree.level), tree.y)
