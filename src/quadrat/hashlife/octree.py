"""A stretch of a run as an octree of space and time, with each distinct piece in it once.

A node decides its central half for a quarter of its side in generations. That piece of space and time is a *cube*.
It is made of eight smaller cubes: those of four nodes at its start, and of four more half-way through, which come
from Hashlife's results. Equal nodes have equal cubes, so a regular run has few, however long it is.

Nodes that are too large for the stretch are cut in space only. The smallest cubes are a leaf across, and their
generations are worked out one by one.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from quadrat.hashlife import algebra, leaves, measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.native.structs import RESULT
from quadrat.hashlife.node_table import References
from quadrat.hashlife.quadtree import Quadtree, blocks_of, distinct, plant, sixteenths
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.universe import Rows

# The smallest cubes whose generations are worked out at a time.
_CHUNK = 1 << 12
# Hashlife makes so many nodes in the time that one cube takes here.
_NODES_FOR_A_CUBE = 16


class TooMuchWork(Exception):
    """A stretch has more distinct pieces than were allowed, so it must be shorter or be stepped."""


class Budget:
    """The work that a stretch may take, counted in cubes. `report` is called whenever some is done."""

    def __init__(self, most: int, report: Callable[[], None]) -> None:
        self.spent, self._most, self._report = 0, most, report

    def spend(self, work: int) -> None:
        self.spent += work
        self._report()
        if self.spent > self._most:
            raise TooMuchWork


class Octree:
    """The next 2^exponent generations of one tree, or of two together, on the plane.

    With a `box`, it holds only what lies in that. With two trees, it holds only the places where they may differ.
    The trees must be aligned for jumps, and only a single generation may start from an odd `parity`.
    """

    def __init__(self, trees: Sequence[Quadtree], exponent: int, parity: int, box: Box | None, budget: Budget) -> None:
        self.universe = universe = trees[0].universe
        self.budget, self._box, self._parity, self._trees = budget, box, parity, len(trees)
        self.span = 1 << min(exponent, universe.leaf_level - 1 - universe.radius_level)
        """The generations in a smallest cube."""
        self.layers: list[References] = []
        """From the second smallest up, each cube's parts by half of its time and quarter. Cube 0 is always empty."""
        self.limit = universe.own_limit
        self._held: list[References] = []
        try:
            with universe.working():
                cubes = self._root(trees, exponent)
                universe.add_run(self)
            for level in range(self.level + 1, universe.leaf_level + 1, -1):
                cubes = self._split(cubes, level, is_timed=level - 2 - universe.radius_level <= exponent)
        finally:
            universe.remove_run(self)

    def held(self) -> list[References]:
        """Return the references that a collection must keep and correct."""
        return self._held

    def _root(self, trees: Sequence[Quadtree], exponent: int) -> References:
        """Return the top cube as a row of its nodes, with a last one for the box's cells if there is a box."""
        first = trees[0]
        for other in trees[1:]:
            first = algebra.covering(first, measurement.bounding_box(other) or (first.x, first.y, 0, 0))
        (first,) = jumps.padded_for([first], exponent)
        row = [algebra.window(tree, first.x, first.y, first.level).root for tree in trees[1:]]
        centre = first.centred(0)
        self.x, self.y, self.level = centre.x, centre.y, centre.level
        """The square that it covers, which holds all that can come alive."""
        if self._box:
            row.append(algebra.window(algebra.cropped(_filled(centre), self._box), self.x, self.y, self.level).root)
        cubes, (self.root,) = distinct(self._pruned(np.array([[first.root, *row]], np.int32)))
        self._held = [cubes.ravel()]
        return cubes

    def _pruned(self, cubes: References) -> References:
        """Return the rows with zeros for the cubes in which there is nothing to find."""
        is_idle = cubes[:, 0] == (cubes[:, 1] if self._trees == 2 else 0)
        if self._box:
            is_idle |= cubes[:, -1] == 0
        cubes[is_idle] = 0
        return cubes

    def _split(self, cubes: References, level: int, is_timed: bool) -> References:
        """Add the layer of these cubes, whose nodes are of this level, and return their distinct parts."""
        universe, count = self.universe, len(cubes)
        with universe.working():
            nine, places = distinct(universe.join(blocks_of(sixteenths(universe, cubes[:, : self._trees].ravel()))))
            self._held = [cubes.ravel(), nine]
        if is_timed:
            jumps.work_out(universe, nine, level - 1, lambda made: self.budget.spend(made // _NODES_FOR_A_CUBE))
        with universe.working():
            halves = [self._centres(nine, level - 1)]
            if is_timed:
                halves.append(universe.nodes.records[nine, RESULT])
            parts = np.empty((count, len(halves), 4, cubes.shape[1]), np.int32)
            for half, squares in enumerate(halves):
                four = universe.join(blocks_of(squares[places].reshape(-1, 3, 3)))
                parts[:, half, :, : self._trees] = four.reshape(count, self._trees, 4).swapaxes(1, 2)
            if self._box:
                parts[..., -1] = universe.quarters(cubes[:, -1])[:, None]
            cubes, numbers = distinct(self._pruned(parts.reshape(-1, cubes.shape[1])))
            self.layers.insert(0, numbers.reshape(count, len(halves), 4))
            if level - 2 > universe.leaf_level:
                self._held = [cubes.ravel()]
            else:
                self._copy_leaves(cubes)
        self.budget.spend(len(cubes))
        return cubes

    def _centres(self, nodes: References, level: int) -> References:
        universe, margin = self.universe, self.universe.side // 2
        if level > universe.leaf_level + 1:
            return universe.join(sixteenths(universe, nodes)[:, 1:3, 1:3])
        rows = leaves.joined(universe.rows(universe.quarters(nodes)))
        return universe.add_leaves((rows[:, :, margin:-margin] >> margin).astype(universe.row_type))

    def _copy_leaves(self, cubes: References) -> None:
        """Keep the smallest cubes in a form that no collection can disturb."""
        universe = self.universe
        references, places = distinct(universe.quarters(cubes[:, : self._trees]).ravel())
        self._leaves, self._blocks = universe.leaves.records[-references], places.reshape(len(cubes), -1)
        self._masks = universe.rows(cubes[:, -1])[:, 0] if self._box else None

    def frames(self, cubes: References) -> Rows:
        """Return some smallest cubes' cells, indexed by cube, tree, generation from 0 to `span`, plane and y."""
        universe, blocks = self.universe, self._blocks[cubes]
        words = np.empty((len(cubes), self._trees, self.span + 1, self._leaves.shape[1]), np.int32)
        count = len(cubes) * self._trees
        program().call("frames", universe.table, self._leaves, blocks, count, self.span, self._parity, words)
        rows: Rows = words.view(universe.row_type)[..., : universe.planes * universe.side]
        rows = rows.reshape(*words.shape[:3], universe.planes, universe.side)
        self.budget.spend(0)
        return rows if self._masks is None else rows & self._masks[cubes, None, None, None]

    def all_frames(self) -> Iterator[Rows]:
        """Yield the `frames` of all the smallest cubes in order, some at a time."""
        for start in range(0, len(self._blocks), _CHUNK):
            yield self.frames(np.arange(start, min(start + _CHUNK, len(self._blocks)), dtype=np.int32))

    def earliest(self, events: Callable[[Rows], Rows]) -> int | None:
        """Return the first generation that has an event anywhere, counted from the start, or None.

        `events` takes frames to rows by cube and generation, in which any bit is an event.
        """
        found = np.concatenate([events(frames).any(axis=(2, 3)) for frames in self.all_frames()])
        flags = [np.asarray(found.any(axis=1))]
        for layer in self.layers:
            flags.append(np.asarray(flags[-1][layer].any(axis=(1, 2))))
        if not flags.pop()[self.root]:
            return None
        cubes, start = np.array([self.root]), 0
        for height, layer in reversed(list(enumerate(self.layers))):
            half = 0 if flags[height][layer[cubes, 0]].any() else 1
            cubes, start = np.unique(layer[cubes, half]), start + (half * self.span << height)
        return start + int(found[cubes].any(axis=0).argmax())

    def scenes(self) -> Iterator[tuple[int, Integers]]:
        """Yield generations in order, each with the box's cells as rows of x, y and state, counted from its corner.

        It leaves out stretches that are empty, or that it has yielded before.
        """
        assert self._box
        dx, dy, side = self._box[0] - self.x, self._box[1] - self.y, self.universe.side
        if not self.root:
            return
        # Each row is a cube, and its column and row from the cube of its size that holds the box's corner.
        top = np.array([[self.root, -(dx >> self.level), -(dy >> self.level)]])
        stack, seen = [(len(self.layers), 0, top)], set()
        while stack:
            height, start, placed = stack.pop()
            if not len(placed) or (key := (height, placed.tobytes())) in seen:
                continue
            seen.add(key)
            self.budget.spend(len(placed))
            cubes, columns, rows = placed.T
            if not height:
                for generation, frame in enumerate(self.frames(cubes)[:, 0, :-1].swapaxes(0, 1), start):
                    states = leaves.unpack(frame)
                    cube, y, x = np.nonzero(states)
                    xs, ys = columns[cube] * side + x - dx % side, rows[cube] * side + y - dy % side
                    yield generation, np.stack([xs, ys, states[cube, y, x]], axis=1)
                continue
            level, parts = self.universe.leaf_level + height - 1, self.layers[height - 1][cubes]
            for half in reversed(range(parts.shape[1])):
                cube, quarter = np.nonzero(parts[:, half])
                across = 2 * columns[cube] + (quarter & 1) - (dx >> level & 1)
                down = 2 * rows[cube] + (quarter >> 1) - (dy >> level & 1)
                placed = np.stack([parts[cube, half, quarter], across, down], axis=1)
                stack.append((height - 1, start + (half * self.span << height - 1), placed))

    def envelope(self) -> Quadtree:
        """Return the cells that are ever alive, in state 1."""
        universe, planes = self.universe, ((0, 0), (0, self.universe.planes - 1), (0, 0))
        swept = [leaves.alive(np.bitwise_or.reduce(frames[:, 0], axis=1)) for frames in self.all_frames()]
        with universe.working():
            references = universe.add_leaves(np.pad(np.concatenate(swept), planes))
            for level, layer in enumerate(self.layers, universe.leaf_level):
                quarters = references[layer[:, 0]]
                if layer.shape[1] == 2:
                    pairs = references[layer].swapaxes(1, 2).reshape(-1, 2)
                    quarters = algebra.combined_nodes(universe, pairs, level, np.bitwise_or)
                references = universe.join(quarters)
            return plant(universe, references[self.root], self.level, self.x, self.y).trimmed()


def _filled(square: Quadtree) -> Quadtree:
    """Return the same square with every cell in state 1."""
    universe = square.universe
    (reference,) = universe.add_leaves(
        leaves.pack(np.ones((1, universe.side, universe.side), np.uint8), universe.planes)
    )
    for _ in range(universe.leaf_level, square.level):
        (reference,) = universe.join([[reference] * 4])
    return plant(universe, reference, square.level, square.x, square.y)
