"""A few signals in a large, quiet machine, such as Morita's Turing machines.

Hashlife must make new nodes at every level for each move of a signal that doesn't repeat its path, although the
small squares around the signal have all been seen before. A sleeping board keeps only those levels. In place of the
higher ones it has a rectangle of tiles, of which it steps the few that are awake.
"""

from contextlib import suppress

import numpy as np

from quadrat.hashlife import measurement
from quadrat.hashlife.compiled import program
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.native import structs
from quadrat.hashlife.native.structs import FULL, QUEUE, SLEEPING_TURN, Bytes, Words
from quadrat.hashlife.node_table import References
from quadrat.hashlife.quadtree import Quadtree, plant
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.steppers.jump_workers import JumpWorkers
from quadrat.hashlife.steppers.stepper import Offer, Prospect, RoundStepper, Unsuitable
from quadrat.hashlife.universe import Universe

# A change in the outermost so many tiles makes the board grow, before a step could need a tile beyond its edge.
_BORDER = 3
# The room to grow on each side: so many tiles, and a share of the board's extent that way.
_MARGIN, _GROWTH = _BORDER + 2, 1 / 8
_MOST_TILES = 1 << 18
# With its nodes, its places in the lists, and the collector's copies.
_BYTES_FOR_A_TILE = 128
# The tiles' levels above a leaf's. A run that wants higher ones is regular enough for Hashlife.
_LOWEST, _FIRST, _HIGHEST = 1, 3, 7
# Making a node takes as long as stepping about this many tiles. A level up steps half as many tiles or fewer,
# and makes more nodes. So it pays while the tiles take most of the time, and a level down pays when they take little.
_TILES_FOR_A_NODE, _MOST_SHARE, _LEAST_SHARE = 10, 0.6, 0.1
# With more tiles awake than this, Hashlife's batches are wide enough for its threads.
_MOST_AWAKE = 256
# It makes an offer for a machine of so many leaves, with at most this share of them changing, in such a box.
_LEAST_LEAVES, _QUIET_SHARE, _MOST_CELLS = 256, 1 / 4, 1 << 30


class SleepingBoard(RoundStepper):
    """The stepper whose tiles are nodes, of a size to suit the work.

    It gives up if they get vast, or many are awake.
    """

    name, remembers = "sleeping board", True
    _tiles: "SleepingTiles | None" = None

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        tuning, cells = description.universe.tuning, description.cells
        if not description.is_long_machine or description.generations < tuning.least_quiet_generations:
            return None
        if cells.area > _MOST_CELLS or cells.leaves < _LEAST_LEAVES or cells.changing > _QUIET_SHARE * cells.leaves:
            return None
        # It does no work that Hashlife wouldn't, apart from its look-ups.
        return Offer(SleepingBoard, Prospect.CERTAIN)

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        assert not parity
        self.universe, self._last_change = tree.universe, 0
        self.territory: list[Box] = []
        self._patience = tree.universe.tuning.effort * _TILES_FOR_A_NODE
        """The work that one weighing covers, in tiles. It doubles when the level goes back and forth."""
        self._cut(jumps.aligned(tree), tree.universe.leaf_level + _FIRST)

    def _cut(self, tree: Quadtree, lowest: int) -> None:
        """Go on in tiles of the lowest level from this one up at which they are few enough, or else give up."""
        self._weighed: tuple[int, int] | None = None
        """The counts of tiles stepped and nodes made, at the last weighing on this level."""
        for level in range(lowest, self.universe.leaf_level + _HIGHEST + 1):
            self.close()
            self._tiles = SleepingTiles(self.universe, level, self.territory)
            with suppress(Unsuitable):
                self._tiles.load(tree)
                return
        self.close()
        self._last_tree, self.has_given_up = tree, True

    def _round(self, generations: int) -> int:
        tiles = self._tiles
        assert tiles
        if generations < tiles.stride:
            self.has_given_up = True
            return 0
        try:
            done = tiles.round(generations // tiles.stride)
        except Unsuitable:
            # Larger tiles are fewer.
            self._cut(tiles.tree(), tiles.level + 1)
            return 0
        if tiles.has_settled and tiles.awake > _MOST_AWAKE:
            self.has_given_up = True
        elif tiles.has_settled and (change := self._change_of_level(tiles)):
            self._patience *= 2 if change == -self._last_change else 1
            self._last_change = change
            self._cut(tiles.tree(), tiles.level + change)
        return done

    def _change_of_level(self, tiles: "SleepingTiles") -> int:
        """Weigh the tiles that were stepped against the nodes that were made, and return 1, -1 or 0."""
        now = tiles.stepped, self.universe.nodes.made
        self._weighed = self._weighed or now
        stepped, made = now[0] - self._weighed[0], now[1] - self._weighed[1]
        if (work := stepped + _TILES_FOR_A_NODE * made) < self._patience:
            return 0
        self._weighed, may_sink = now, tiles.level > self.universe.leaf_level + _LOWEST
        return 1 if stepped > _MOST_SHARE * work else -1 if stepped < _LEAST_SHARE * work and may_sink else 0

    def tree(self) -> Quadtree:
        return self._tiles.tree() if self._tiles else self._last_tree

    def close(self) -> None:
        if self._tiles:
            self._tiles.close()
        self._tiles = None


class SleepingTiles:
    """A pattern cut into tiles of side 2^level. Its `load` and `round` may raise Unsuitable.

    The level must be above a leaf's. It works on one thread, and the caller closes it. It adds each rectangle that it
    lays out to `territory`.
    """

    def __init__(self, universe: Universe, level: int, territory: list[Box]) -> None:
        self._universe, self._territory = universe, territory
        self.level, exponent = level, level - 1 - universe.radius_level
        self.limit = universe.own_limit
        self.stride = 1 << exponent
        """The generations in a step."""
        self.elapsed = 0
        """The generations since `load`."""
        self._blocks = np.empty(QUEUE, np.int32)
        self._fields = structs.RawSleepingBoard(
            jump=program().address("jump"), blocks=self._blocks.ctypes.data_as(Words)
        )
        self._workers = JumpWorkers(universe, lambda: [0], level + 1, exponent, 0)

    def load(self, tree: Quadtree) -> None:
        """Cut up a tree that is aligned for jumps, and at an even generation. This can be done only once."""
        with self._universe.holding():
            self._cut(tree)
            self._universe.add_run(self)

    def _cut(self, tree: Quadtree) -> None:
        while tree.level < self.level:
            tree = tree.padded()
        x, y, width, height = measurement.bounding_box(tree) or (tree.x, tree.y, 1, 1)
        side = 1 << self.level
        self._x, self._y = x - (x - tree.x) % side, y - (y - tree.y) % side
        down, across = (y + height - 1 - self._y) // side + 1, (x + width - 1 - self._x) // side + 1
        self._check_room(down, across)
        columns, rows, references = measurement.placed_leaves(tree, x, y, self.level)
        # The rest of the turn starts empty, so every tile that was loaded is a change.
        self._tiles = np.zeros((down + 2, across + 2, SLEEPING_TURN), np.int32)
        self._tiles[rows + 1, columns + 1, 0] = references
        self._x, self._y = self._x - side, self._y - side
        self._is_due = np.zeros(self._tiles.shape[:2], np.uint8)
        for dx, dy in ((0, 0), (0, 1), (1, 0), (1, 1)):
            self._is_due[rows + dy, columns + dx] = 1
        self._grow()

    def _check_room(self, down: int, across: int) -> None:
        if down * across > min(_MOST_TILES, (self.limit - self._universe.allotted) // _BYTES_FOR_A_TILE):
            raise Unsuitable

    def _grow(self) -> None:
        """Give the tiles a new margin, between two steps. They are unharmed if that is Unsuitable."""
        used = self._tiles.any(axis=2) | self._is_due.astype(bool)
        lines = [np.flatnonzero(used.any(axis=axis)) for axis in (1, 0)]
        rows, columns = (slice(int(line[0]), int(line[-1]) + 1) if len(line) else slice(0, 1) for line in lines)
        down, across = used[rows, columns].shape
        above, beside = (_MARGIN + int(_GROWTH * extent) for extent in (down, across))
        self._check_room(down + 2 * above, across + 2 * beside)
        margins = (above, above), (beside, beside)
        self._tiles = np.pad(self._tiles[rows, columns], (*margins, (0, 0)))
        self._is_due = np.pad(self._is_due[rows, columns], margins)
        self._x += (columns.start - beside) << self.level
        self._y += (rows.start - above) << self.level
        rows_of_cells, columns_of_cells = (count << self.level for count in self._is_due.shape)
        self._territory.append((self._x, self._y, columns_of_cells, rows_of_cells))
        self._is_border = np.ones_like(self._is_due)
        self._is_border[_BORDER:-_BORDER, _BORDER:-_BORDER] = 0
        self._lists = np.empty((2, self._is_due.size), np.int32)
        fields = self._fields
        fields.tiles, fields.columns, fields.outgrown = self._tiles.ctypes.data_as(Words), self._tiles.shape[1], 0
        fields.due, fields.changed = (tiles.ctypes.data_as(Words) for tiles in self._lists)
        fields.is_due, fields.is_border = (flags.ctypes.data_as(Bytes) for flags in (self._is_due, self._is_border))
        self._list_due()

    def _list_due(self) -> None:
        due = np.flatnonzero(self._is_due)
        self._lists[0, : len(due)], self._fields.count = due, len(due)

    def held(self) -> list[References]:
        return [self._tiles.reshape(-1)]

    def close(self) -> None:
        self._workers.close()
        self._universe.remove_run(self)

    @property
    def awake(self) -> int:
        """The number of tiles that are due a step."""
        return int(self._fields.count)

    @property
    def stepped(self) -> int:
        """The number of tiles that have been made."""
        return int(self._fields.stepped)

    @property
    def has_settled(self) -> bool:
        """Whether it is past the first turn, in which every tile is awake, and the second, which clears up."""
        return self.elapsed >= 2 * SLEEPING_TURN * self.stride

    def round(self, steps: int) -> int:
        """Work on up to so many steps, and return the generations gained. If it is Unsuitable, the tree is good."""
        universe, fields = self._universe, self._fields
        # The tiles that were loaded weren't made from the step before, so the first turn must overwrite them.
        until_last = SLEEPING_TURN - 1 - self.elapsed // self.stride
        universe.give_way()
        if fields.outgrown:
            with universe.holding():
                self._grow()
        with self._workers.at_work():
            if until_last == 0 and not fields.done:
                self._is_due |= self._tiles[..., 0] != 0
                self._list_due()
            fields.remaining = asked = min(steps, until_last if until_last > 0 else 1 << 60)
            if self._workers.round_of(self._step) == FULL:
                universe.make_room(stepping=True)
        made: int = asked - fields.remaining
        if not fields.count:
            # Everything sleeps, so the turn only goes round.
            made = steps if until_last <= 0 else asked
            fields.present = (self.elapsed // self.stride + made) % SLEEPING_TURN
        self.elapsed += made * self.stride
        return made * self.stride

    def _step(self) -> int:
        effort = self._universe.paced(self._universe.tuning.effort // 4)
        return program().call("step_sleeping", self._fields, self._universe.table, effort)

    def tree(self) -> Quadtree:
        universe, level, present = self._universe, self.level, self._fields.present
        stagger = (present & 1) << (level - 1)
        with universe.working():
            nodes = self._tiles[..., present]
            while nodes.size > 1:
                nodes = np.pad(nodes, [(0, extent & 1) for extent in nodes.shape])
                blocks = nodes.reshape(len(nodes) // 2, 2, -1, 2).swapaxes(1, 2)
                nodes, level = universe.join(blocks).reshape(blocks.shape[:2]), level + 1
            return plant(universe, nodes[0, 0], level, self._x + stagger, self._y + stagger)
