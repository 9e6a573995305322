"""Finding and replacing a part of a pattern, at a cost that goes with the distinct nodes of its quadtree.

The part and its dead border are cut into tiles the size of a leaf. Whether a tile matches at each place in a leaf
depends only on that leaf and the three to its east and south. So the distinct blocks of two by two are found level by
level, each block of leaves is tested once, and the places that match come out as a quadtree of *anchors*. Further
tiles are tested only where anchors are left. Replacing goes the other way, from blocks of anchors to cells.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from quadrat.counts import abbreviated, whole
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife import algebra, leaves, measurement
from quadrat.hashlife.node_table import References
from quadrat.hashlife.quadtree import Quadtree, blocks_of, distinct, empty, layers_of, plant, sixteenths
from quadrat.hashlife.scheduler import Scheduler
from quadrat.hashlife.universe import Rows, Universe
from quadrat.rules.symmetry import Symmetry

MAX_MATCHES = 2_000_000
MAX_AREA = 1 << 26
"""Of a part's box with its border."""
LONGEST_PERIOD = 64
"""Of a part whose phases are found without being told how many they are."""
MAX_PHASES = 10_000

# In a template, a cell whose state doesn't matter.
_ANY = -1
# Blocks of leaves that are tested at a time.
_CHUNK = 1 << 12

Template = NDArray[np.int16]
Placed = TypeVar("Placed")


@dataclass(frozen=True)
class Match(Generic[Placed]):
    """One place where a part was found.

    Attributes:
        pattern: The part, where it lies.
        x: The left edge of its box.
        y: The top edge of its box.
        orientation: What was done to the part, such as "identity", "rotate90" or "mirror rotate180".
        phase: How many generations the part was advanced by, before that.
    """

    pattern: Placed
    x: int
    y: int
    orientation: str
    phase: int


class _Image(NamedTuple):
    """The part in one phase and orientation."""

    tree: Quadtree
    symmetry: Symmetry
    phase: int


class _Tile(NamedTuple):
    x: int
    y: int
    template: Template


class Terms(NamedTuple):
    """What counts as a match. The last three are as in `Pattern.find`."""

    parity: int
    """The parity of the field's generation, and of the part's."""
    corner_parity: int
    """The `corner_parity` of a bounded grid, or 0 on the plane."""
    halo: int
    orientations: bool
    phases: bool | int | None


def find(
    field: Quadtree, part: Quadtree, terms: Terms, wrap: Callable[[Quadtree], Placed], limit: int | None
) -> list[Match[Placed]]:
    """Return the matches, in reading order.

    Both trees are of one universe, which must not be held, and of one parity.
    """
    if limit is not None and whole(limit, "the limit") < 0:
        raise QuadratError("the limit can't be negative")
    images = _images(part, terms)
    with field.universe.working():
        shifts = [layers_of(tree) for tree in _shifts(field, [image.tree for image in images], terms.halo)]
        boxes = [measurement.bounding_box(image.tree) or (0, 0, 0, 0) for image in images]
    count = sum(map(measurement.population, shifts))
    if min(count, count if limit is None else limit) > MAX_MATCHES:
        raise LimitError(
            f"the part is there {abbreviated(count)} times, and at most {MAX_MATCHES:,} matches are listed",
            option="limit",
        )
    found = []
    for number, (layers, (x, y, _, _)) in enumerate(zip(shifts, boxes, strict=True)):
        rows = (zip(some.ys.tolist(), some.xs.tolist(), strict=True) for some in measurement.live_cells(layers, -x, -y))
        found += [(*corner, number) for corner in itertools.islice(itertools.chain.from_iterable(rows), limit)]

    def match(y: int, x: int, number: int) -> Match[Placed]:
        (tree, symmetry, phase), box = images[number], boxes[number]
        return Match(wrap(algebra.shifted(tree, x - box[0], y - box[1])), x, y, symmetry.name, phase)

    return list(itertools.starmap(match, sorted(found)[:limit]))


def replaced(field: Quadtree, old: Quadtree, new: Quadtree, terms: Terms) -> Quadtree:
    """Return the field with `new` moved, turned and advanced as `old` had to be for each match."""
    universe, images = field.universe, _images(old, terms)
    wanted = {image.phase for image in images}
    later = {time: tree for time, tree in _generations(new, terms, max(wanted) + 1) if time in wanted}
    with universe.working():
        added = empty(universe)
        for image, shifts in zip(images, _shifts(field, [image.tree for image in images], terms.halo), strict=True):
            if shifts.root:
                field = algebra.combined(field, _stamped(shifts, image.tree), algebra.outside)
                stamps = _stamped(shifts, algebra.transformed(later[image.phase], image.symmetry))
                added = algebra.combined(added, stamps, algebra.overlay)
        return algebra.combined(field, added, algebra.overlay)


def holds(field: Quadtree, parts: list[Quadtree], halo: int | None) -> bool:
    """Return whether any of some parts lies somewhere in the field. With no halo, a part's whole box must match."""
    with field.universe.working():
        return any(shifts.root for shifts in _shifts(field, parts, halo))


def _images(part: Quadtree, terms: Terms) -> list[_Image]:
    """Return the different images of a part. Of those that are alike, the earliest phase and least turn stands."""
    if whole(terms.halo, "the halo") < 0:
        raise QuadratError("the halo can't be negative")
    if not part.root:
        raise QuadratError("the part to look for is empty")
    universe = part.universe
    images: dict[tuple[int, bytes], _Image] = {}
    symmetries = universe.automaton.symmetries if terms.orientations else universe.automaton.symmetries[:1]
    for phase, tree in _phases(part, terms):
        with universe.working():
            for symmetry in symmetries:
                image = algebra.transformed(tree, symmetry)
                images.setdefault(_form(image), _Image(image, symmetry, phase))
    return list(images.values())


def _phases(part: Quadtree, terms: Terms) -> list[tuple[int, Quadtree]]:
    phases = terms.orientations if terms.phases is None else terms.phases
    if phases is False:
        return [(0, part)]
    if phases is not True:
        if not 1 <= whole(phases, "the number of phases") <= MAX_PHASES:
            raise QuadratError(f"the number of phases must be from 1 to {MAX_PHASES:,}")
        return [(time, tree) for time, tree in _generations(part, terms, phases) if tree.root]
    found: list[tuple[int, Quadtree]] = []
    first = _form(part)
    for time, tree in _generations(part, terms, LONGEST_PERIOD + 1):
        if not tree.root:
            break
        if time and _form(tree) == first:
            return found
        found.append((time, tree))
    return [(0, part)]


def _generations(tree: Quadtree, terms: Terms, count: int) -> Iterator[tuple[int, Quadtree]]:
    """Yield those of the first `count` generations that have the parity of the first."""
    yield 0, tree
    # A part is run on the plane, so it is moved to where its triangles point as they do on its own grid.
    stride, moved = tree.universe.period, algebra.shifted(tree, terms.corner_parity, 0)
    for time in range(stride, count, stride):
        moved, _ = Scheduler(moved, None, terms.parity).run(stride)
        yield time, algebra.shifted(moved, -terms.corner_parity, 0)


def _form(tree: Quadtree) -> tuple[int, bytes]:
    """Return a key that is equal for cells that differ only by a shift that the lattice allows."""
    with tree.universe.working():
        x, y, _, _ = measurement.bounding_box(tree) or (0, 0, 0, 0)
        cells = [np.column_stack(some).astype(np.int64) for some in measurement.live_cells(layers_of(tree), x, y)]
    return (x + y) % 2 if tree.universe.automaton.checkered else 0, b"".join(some.tobytes() for some in cells)


def _tiles(tree: Quadtree, halo: int | None) -> list[_Tile]:
    """Return a template in tiles, those with most live cells first.

    Cells within `halo` of a live one must be dead, or with no halo, all the others in the box.
    """
    side, margin = tree.universe.side, halo or 0
    x, y, width, height = measurement.bounding_box(tree) or (0, 0, 0, 0)
    x, y, columns, rows = x - margin, y - margin, -(-(width + 2 * margin) // side), -(-(height + 2 * margin) // side)
    if columns * rows * side**2 > MAX_AREA:
        raise LimitError(f"a part with its border may cover at most {MAX_AREA:,} cells")
    states = np.zeros((rows * side, columns * side), np.int16)
    for cells in measurement.live_cells(layers_of(tree), x, y):
        states[cells.ys.astype(np.intp), cells.xs.astype(np.intp)] = cells.states
    if halo is None:
        states[height:] = states[:, width:] = _ANY
    else:
        states[~_widened(_widened(states > 0, halo).T, halo).T] = _ANY
    squares = states.reshape(rows, side, columns, side).swapaxes(1, 2)
    tiles = [
        _Tile(x + column * side, y + row * side, squares[row, column])
        for row, column in np.argwhere((squares != _ANY).any(axis=(2, 3))).tolist()
    ]
    return sorted(tiles, key=lambda tile: -np.count_nonzero(tile.template > 0))


def _widened(marked: NDArray[np.bool_], margin: int) -> NDArray[np.bool_]:
    """Return the array with each mark spread so far up and down."""
    before = np.cumsum(np.pad(marked, ((margin + 1, margin), (0, 0))), axis=0, dtype=np.int32)
    return before[2 * margin + 1 :] > before[: len(marked)]


class _Blocks:
    """For each leaf of a square, the block of two by two leaves of `source` that begins (dx, dy) away from it.

    The square is the source's own, and the distances are whole leaves, less than its side. If there is a tree
    `within` on the same square, only the places of its leaves count.
    """

    def __init__(self, source: Quadtree, dx: int = 0, dy: int = 0, within: Quadtree | None = None) -> None:
        self._source, universe = source, source.universe
        around = [0, 0, 0, 0]
        around[2 * (dy < 0) + (dx < 0)] = source.root
        # A square is described by its node in `within`, and by the node of twice its side that holds its block.
        items, self._top = distinct(np.array([(within.root if within else 0, universe.join([around])[0])], np.int32))
        self._steps: list[References] = []
        for level in range(source.level - 1, universe.leaf_level - 1, -1):
            column, row = dx >> level & 1, dy >> level & 1
            blocks = blocks_of(sixteenths(universe, items[:, 1])[:, row : row + 3, column : column + 3]).reshape(-1, 4)
            own = universe.quarters(items[:, 0]).ravel()
            if within:
                blocks[own == 0] = 0
            items, quarters = distinct(np.column_stack([own, universe.join(blocks)]))
            self._steps.append(quarters.reshape(-1, 4))
        self._items = items

    def trees(self, make: Callable[[Rows, Rows], Sequence[Rows]]) -> list[Quadtree]:
        """Return trees on the same square.

        `make` takes leaves of `within`, and their blocks, to leaves of each tree.
        """
        source, universe, made = self._source, self._source.universe, []
        for first in range(0, len(self._items), _CHUNK):
            own, blocks = self._items[first : first + _CHUNK].T
            all_rows = make(universe.rows(own), leaves.joined(universe.rows(universe.quarters(blocks))))
            made.append([_interned(universe, rows) for rows in all_rows])
        trees = []
        for references in map(np.concatenate, zip(*made, strict=True)):
            for quarters in reversed(self._steps):
                references = universe.join(references[quarters])
            trees.append(plant(universe, references[self._top[0]], source.level, source.x, source.y))
        return trees


def _interned(universe: Universe, rows: Rows) -> References:
    """Return the leaves' references. Nearly all are empty, and need no looking up."""
    references, occupied = np.zeros(len(rows), np.int32), np.flatnonzero(rows.reshape(len(rows), -1).any(axis=1))
    planes = ((0, 0), (0, universe.planes - rows.shape[1]), (0, 0))
    references[occupied] = universe.add_leaves(np.pad(rows[occupied], planes))
    return references


def _with_margin(tree: Quadtree, margin: int) -> Quadtree:
    """Return the same cells, at least so far from the edges of their square."""
    tree = tree.padded()
    while 1 << tree.level < 4 * margin:
        tree = tree.padded()
    return tree


def _shifts(field: Quadtree, parts: list[Quadtree], halo: int | None) -> list[Quadtree]:
    """Return for each part a tree with a live cell at (dx, dy) for each shift that puts it on the field."""
    tiled = [_tiles(part, halo) for part in parts]
    reach = max(max(abs(tile.x - tiles[0].x), abs(tile.y - tiles[0].y)) for tiles in tiled for tile in tiles)
    field = _with_margin(field, reach + field.universe.side)

    def first_matches(_: Rows, blocks: Rows) -> list[Rows]:
        tester = _Tester(blocks)
        return [tester.matches(tiles[0].template, _allowed(field, tiles[0])) for tiles in tiled]

    found = []
    for anchors, (first, *others) in zip(_Blocks(field).trees(first_matches), tiled, strict=True):
        for tile in others:
            if anchors.root:
                anchors = _narrowed(anchors, field, tile.x - first.x, tile.y - first.y, tile.template)
        found.append(algebra.shifted(anchors, -first.x, -first.y))
    return found


def _allowed(field: Quadtree, tile: _Tile) -> Rows:
    """Return the places in a leaf that a tile may be moved to.

    Where triangles point up and down by turns, that is half.
    """
    side = field.universe.side
    allowed = np.ones((1, side, side), np.uint8)
    if field.universe.automaton.checkered:
        allowed[0] = (np.indices((side, side)).sum(axis=0) + (field.x + field.y - tile.x - tile.y) % 2 + 1) % 2
    return leaves.pack(allowed, 1)


def _narrowed(anchors: Quadtree, field: Quadtree, dx: int, dy: int, template: Template) -> Quadtree:
    blocks = _Blocks(field, dx, dy, within=anchors)
    return blocks.trees(lambda own, rows: [_Tester(rows).matches(template, own[:, :1])])[0]


class _Tester:
    """Tests templates against some blocks of leaves, a row of places at a time."""

    def __init__(self, blocks: Rows) -> None:
        self._blocks, self._side = blocks, blocks.shape[2] // 2
        self._in_state: dict[int, Rows] = {}

    def _rows_in(self, state: int) -> Rows:
        """Return all the blocks' rows end to end, with a bit for each cell that is in a state."""
        if state not in self._in_state:
            self._in_state[state] = leaves.in_state(self._blocks, state).ravel()
        return self._in_state[state]

    def matches(self, template: Template, allowed: Rows) -> Rows:
        """Return for each block which of the `allowed` places in its first leaf have the template's top-left corner."""
        count, side = len(self._blocks), self._side
        # Live cells are rarer than dead ones, so they rule out more.
        cells = np.concatenate([np.argwhere(template > 0), np.argwhere(template == 0)]).tolist()
        y, x = cells[0]
        first = self._rows_in(int(template[y, x])).reshape(count, 2 * side)[:, y : y + side] >> x & allowed[:, 0]
        rows = np.flatnonzero(first)
        places, rows = first.ravel()[rows], rows + (rows & -side)
        for y, x in cells[1:]:
            if not len(rows):
                break
            places &= self._rows_in(int(template[y, x]))[y:][rows] >> x
            left = np.flatnonzero(places != 0)
            places, rows = places[left], rows[left]
        found = np.zeros((count, 1, side), leaves.row_type(side))
        found[rows // (2 * side), 0, rows % side] = places
        return found


def _stamped(shifts: Quadtree, stamp: Quadtree) -> Quadtree:
    """Return the stamp at every one of the shifts."""
    universe, side = shifts.universe, shifts.universe.side
    total = empty(universe)
    # A cell is reached from shifts up to a tile before it, so each leaf's block ends with that leaf.
    blocks = _Blocks(_with_margin(shifts, side), -side, -side)
    for tile in _tiles(stamp, 0):
        (stamps,) = blocks.trees(partial(_stamp_leaves, universe, tile.template))
        total = algebra.combined(total, algebra.shifted(stamps, tile.x, tile.y), algebra.overlay)
    return total


def _stamp_leaves(universe: Universe, template: Template, _: Rows, blocks: Rows) -> list[Rows]:
    side = universe.side
    rows = np.zeros((len(blocks), universe.planes, side), universe.row_type)
    for y, x in np.argwhere(template > 0).tolist():
        reached = (blocks[:, :1, side - y : 2 * side - y] >> side - x).astype(universe.row_type)
        rows &= ~reached
        rows[:, [plane for plane in range(universe.planes) if template[y, x] >> plane & 1]] |= reached
    return [rows]
