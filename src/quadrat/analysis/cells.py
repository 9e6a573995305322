"""Small patterns as arrays with a row of x, y and state for each live cell, in reading order."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import overload

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis.compiled import program
from quadrat.errors import LimitError
from quadrat.formats import apgcode, rle
from quadrat.hashlife import leaves, measurement
from quadrat.hashlife.construction import Canvas, Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, make_pattern, tree_of
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.universe import Universe
from quadrat.rules.rule import Rule
from quadrat.rules.symmetry import Symmetry

Cells = Integers

NOTHING: Cells = np.zeros((0, 3), np.int64)
MAX_POPULATION, MAX_SIZE = 200_000, 1 << 48
"""The most cells, and the most width, of a pattern that is watched cell by cell or has grown."""
# In a rule of radius 1, cells further apart than this share no neighbour.
REACH = 2
# What `native.text` reads and writes.
_PLAIN_CODE = re.compile(r"x(?:s(?P<population>[0-9]{1,9})|[pq][0-9]{1,9})_(?P<plane>[0-9a-z]{1,2000})")
_FEW_CELLS = 10_000


class Batch(Sequence[Cells]):
    """Several lists of cells end to end, as compiled code takes them. List n runs from `starts[n]` to the next."""

    def __init__(self, cells: Cells, starts: Integers) -> None:
        self.cells, self.starts = packed(cells), starts

    @staticmethod
    def of(lists: Sequence[Cells]) -> "Batch":
        """Return some lists of cells as a batch."""
        if isinstance(lists, Batch):
            return lists
        return Batch(np.concatenate([NOTHING, *lists]), np.cumsum([0, *map(len, lists)]))

    @property
    def populations(self) -> Integers:
        """Return the number of cells in each list."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def particles(self) -> Integers:
        """Return the number of particles in each list, where each bit of a state is one."""
        return np.diff(np.append(0, np.cumsum(np.bitwise_count(self.cells[:, 2]), dtype=np.int64))[self.starts])

    def sizes(self) -> Integers:
        """Return the width and height of each list. None of them may be empty."""
        places, firsts = self.cells[:, :2], self.starts[:-1]
        return np.maximum.reduceat(places, firsts) - np.minimum.reduceat(places, firsts) + 1  # type: ignore[no-any-return]

    def forms(self) -> list[bytes]:
        """Return the `form` of each list. None of them may be empty."""
        firsts = (self.cells[self.starts[:-1]] * (1, 1, 0)).repeat(self.populations, axis=0)
        joined, ends = (self.cells - firsts).tobytes(), self.starts * 3 * self.cells.itemsize
        return [joined[first:stop] for first, stop in pairwise(ends.tolist())]

    def is_mostly_repeats(self, total: int = 0) -> bool:
        """Return whether the different lists hold under a fifth of the cells, or of `total` if that is given.

        Lists of one population and box are taken for images of each other.
        """
        kinds = set(zip(self.populations.tolist(), *np.sort(self.sizes()).T.tolist(), strict=True))
        return bool(5 * sum(population for population, _, _ in kinds) < (total or len(self.cells)))

    def chosen(self, wanted: NDArray[np.bool_]) -> "Batch":
        """Return the lists for which `wanted` is true."""
        populations = self.populations
        cells = self.cells.compress(np.repeat(wanted, populations), axis=0)
        return Batch(cells, np.append(0, np.cumsum(populations[wanted])))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> Cells: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cells]: ...
    def __getitem__(self, index: int | slice) -> Cells | list[Cells]:
        numbers = range(len(self))[index]
        if isinstance(numbers, range):
            return [self[number] for number in numbers]
        return self.cells[self.starts[numbers] : self.starts[numbers + 1]]

    def __iter__(self) -> Iterator[Cells]:
        return (self.cells[first:stop] for first, stop in pairwise(self.starts.tolist()))


def packed(cells: Cells) -> Cells:
    """Return an array in the form that compiled code must have."""
    return np.ascontiguousarray(cells, np.int64)


def is_listable(pattern: Pattern) -> bool:
    """Return whether a pattern is small enough to be watched cell by cell."""
    return pattern.population <= MAX_POPULATION and max((pattern.bbox or (0, 0, 0, 0))[2:]) <= MAX_SIZE


def of_pattern(pattern: Pattern) -> Cells:
    """Return a pattern's cells."""
    tree = tree_of(pattern)
    side, far = tree.universe.side, 1 << 60
    # Leaves are counted from one in the tree's square. The square's own corner will do, unless it is too far away.
    left, top, width, height = tree.x, tree.y, 1 << tree.level, 0
    if max(abs(left), abs(top), width) > far:
        left, top, width, height = pattern.bbox or (0, 0, 0, 0)
    if max(abs(left), abs(top), width, height) > far:
        raise LimitError("cells can be listed only within 2^60 of the origin")
    with tree.universe.working():
        columns, rows, references = measurement.placed_leaves(tree, left, top)
        bits = tree.universe.rows(references)
    # Only the rows of leaves that hold something are unpacked.
    leaf, y = np.nonzero(leaves.alive(bits)[:, 0])
    planes = np.unpackbits(np.ascontiguousarray(bits[leaf, :, y, None]).view(np.uint8), axis=2, bitorder="little")
    states = np.bitwise_or.reduce([planes[:, plane] << plane for plane in range(bits.shape[1])]).ravel()
    live = np.flatnonzero(states != 0)
    leaf, y = leaf[live // side], y[live // side]
    left, top = left - (left - tree.x) % side, top - (top - tree.y) % side
    xs, ys = left + columns[leaf] * side + live % side, top + rows[leaf] * side + y
    return ordered(np.column_stack([xs, ys, states[live]]))


def to_pattern(cells: Cells, rule: Rule, generation: int = 0) -> Pattern:
    """Return the pattern that has these cells."""

    def build(universe: Universe) -> Quadtree:
        canvas = Canvas(universe)
        canvas.paint(cells[:, 0], cells[:, 1], 1, cells[:, 2].astype(np.uint8))
        return canvas.finish()

    return make_pattern(rule, build, generation)


def of_apgcode(code: str, rule: Rule) -> Cells:
    """Return the cells that an apgcode holds."""
    if rule.states == 2 and (plain_code := _PLAIN_CODE.fullmatch(code)):
        plane, population = plain_code["plane"].encode(), plain_code["population"]
        cells = np.empty((5 * len(plane), 3), np.int64)
        count = program().call("read_plane", plane, len(plane), cells)
        if count >= 0 and (population is None or int(population) == count):
            return cells[:count]
    return np.column_stack(apgcode.decode(code, rule))


def to_rle(cells: Cells, rule: Rule, generation: int = 0) -> str:
    """Return the cells as RLE, with their box at the origin."""
    cells = packed(normalised(cells))
    if rule.states == 2 and not generation and 0 < len(cells) <= _FEW_CELLS:
        text = np.empty(41 * len(cells), np.uint8)
        runs = text[: program().call("write_runs", cells, len(cells), text)].tobytes().decode()
        return f"x = {cells[:, 0].max() + 1}, y = {cells[-1, 1] + 1}, rule = {rule}\n{runs}!"
    xs, ys, states = cells.T
    return rle.of_cells(measurement.Cells(xs, ys, states.astype(np.uint8)), rule, generation)


def plain(cells: Cells) -> Cells:
    """Return the cells without their colours."""
    return np.column_stack([cells[:, :2], np.ones(len(cells), np.int64)])


def ordered(cells: Cells) -> Cells:
    """Return the cells in reading order."""
    # Here and below, `take` and `compress` pick rows several times as fast as indexing does.
    return cells.take(reading_order(cells), axis=0)


def corner(cells: Cells) -> tuple[int, int]:
    """Return the top-left corner of the cells' box."""
    return (int(cells[:, 0].min()), int(cells[0, 1])) if len(cells) else (0, 0)


def size(cells: Cells) -> tuple[int, int]:
    """Return the width and height of the cells' box."""
    if not len(cells):
        return 0, 0
    return int(cells[:, 0].max() - cells[:, 0].min()) + 1, int(cells[-1, 1] - cells[0, 1]) + 1


def shifted(cells: Cells, dx: int, dy: int) -> Cells:
    return cells + np.array([dx, dy, 0], np.int64)


def normalised(cells: Cells) -> Cells:
    """Return the cells with their box at the origin."""
    x, y = corner(cells)
    return shifted(cells, -x, -y) if x or y else cells


def form(cells: Cells) -> bytes:
    """Return bytes that are equal for cells that differ only by a shift."""
    return (cells - cells[:1] * (1, 1, 0)).tobytes()


def summary(cells: Cells) -> tuple[Box, int]:
    """Return the box of some cells in any order, and a digest that is the same wherever they lie."""
    box = np.zeros(4, np.int64)
    digest = program().call("summarise", packed(cells), len(cells), box) if len(cells) else 0
    x, y, width, height = box.tolist()
    return (x, y, width, height), digest


def dense(cells: Cells) -> States:
    """Return the states in the cells' box, indexed [y, x]."""
    array, cells = np.zeros(size(cells)[::-1], np.uint8), normalised(cells)
    array[cells[:, 1], cells[:, 0]] = cells[:, 2]
    return array


def transformed(cells: Cells, symmetry: Symmetry) -> Cells:
    """Return the cells' image under a symmetry."""
    a, b, c, d = symmetry.matrix
    moved = cells @ np.array([(a, c, 0), (b, d, 0), (0, 0, 1)])
    if not symmetry.pieces or not len(cells):
        return ordered(moved)
    pieces = [np.column_stack([moved[:, :2] + p.offset, np.take(p.states, moved[:, 2])]) for p in symmetry.pieces]
    return merged(np.concatenate(pieces))


def each_transformed(lists: Batch, symmetry: Symmetry) -> Batch:
    """Return the image of each of some small lists, shifted. They are turned at once, far apart on one plane."""
    pitch, count = 1 << 32, len(lists)
    cells = lists.cells - (lists.cells[lists.starts[:-1]] * (1, 1, 0)).repeat(lists.populations, axis=0)
    # Each is moved in the direction that the symmetry turns into straight down.
    across, down = next(way for way in product((-1, 0, 1), repeat=2) if symmetry(*way) == (0, 1))
    distances = pitch * np.arange(count).repeat(lists.populations)
    turned = transformed(cells + np.outer(distances, (across, down, 0)), symmetry)
    starts = np.searchsorted(turned[:, 1], pitch * np.arange(count + 1) - pitch // 2)
    turned[:, 1] -= pitch * np.arange(count).repeat(np.diff(starts))
    return Batch(turned, starts)


def merged(cells: Cells) -> Cells:
    """Return cells whose states are sets of particles, in order, with those at one place made one."""
    cells = ordered(cells[cells[:, 2] > 0])
    starts = np.flatnonzero(np.diff(cells[:, :2], axis=0, prepend=cells[:1, :2] - 1).any(axis=1))
    return np.column_stack([cells[starts, :2], np.bitwise_or.reduceat(cells[:, 2], starts)])


def place_keys(xs: Integers, ys: Integers, margin: int) -> tuple[Integers, int]:
    """Return a number for each place, and the step to the place below. Distances up to `margin` are kept.

    Longer gaps are closed up, so that the numbers fit however far apart the cells are.
    """

    def closed_up(values: Integers) -> Integers:
        if np.ptp(values) < 1 << 20:
            return values - values.min() + margin  # type: ignore[no-any-return]
        lines, which = np.unique(values, return_inverse=True)
        return np.cumsum(np.minimum(np.diff(lines, prepend=lines[0] - margin), 2 * margin + 1))[which]

    xs, ys = closed_up(xs), closed_up(ys)
    stride = int(xs.max()) + margin + 1
    return ys * stride + xs, stride


def reading_order(places: Integers) -> Integers:
    """Return the order that puts rows of x and y from top to bottom, and then from left to right."""
    xs, ys = places[:, 0], places[:, 1]
    # One key sorts several times faster than two, but must fit in 64 bits.
    if len(places) > 200 and max(np.ptp(xs), np.ptp(ys)) < 1 << 30:
        return np.argsort((ys - ys[0] << 31) + (xs - xs[0]), kind="stable")
    return np.lexsort((xs, ys))


def history_labels(history: Batch, reach: int, radius: int, labels: Integers | None = None) -> Integers:
    """Return, for each cell of some generations that follow each other, the first cell that it is linked to.

    Cells are linked within `reach` in one generation, and within `radius` from one to the next. `labels` are links
    that are already known.
    """
    labels = np.arange(len(history.cells)) if labels is None else labels
    program().call("label_history", history.cells, history.starts, len(history), reach, radius, labels)
    return labels


def place_labels(cells: Cells) -> Integers:
    """Return, for each cell in any order, the first one that is at the same place."""
    slots, labels = np.zeros(2 << len(cells).bit_length(), np.int32), np.empty(len(cells), np.int64)
    program().call("label_places", packed(cells), len(cells), slots, len(slots) - 1, labels)
    return labels


def one_at_each_place(cells: Cells) -> Cells:
    """Return the first of the cells at each place."""
    return cells.compress(place_labels(cells) == np.arange(len(cells)), axis=0)


def without(cells: Cells, others: Cells) -> Cells:
    """Return the cells that are at none of the others' places."""
    return cells.compress(place_labels(np.concatenate([others, cells]))[len(others) :] >= len(others), axis=0)


def among(cells: Cells, others: Cells) -> NDArray[np.bool_]:
    """Return, for each cell, whether the others have one at its place and in its state."""
    both = np.concatenate([others, cells])
    twins = place_labels(both)[len(others) :]
    return (twins < len(others)) & (both[twins, 2] == cells[:, 2])  # type: ignore[no-any-return]


def cluster_labels(places: Integers, reach: int = REACH) -> Integers:
    """Return a label for each row of x and y, shared by those that steps of at most `reach` lead between."""
    order, labels = reading_order(places), np.empty(len(places), np.int64)
    if places.shape[1] != 3:
        places = plain(places)
    labels[order] = history_labels(Batch(places.take(order, axis=0), np.array([0, len(places)])), reach, 0)
    return labels


def linked(firsts: Integers, seconds: Integers, count: int) -> Integers:
    """Return, for each of `count` things, the least one that links from `firsts` to `seconds` lead it to."""
    links, labels = packed(np.column_stack([firsts, seconds])), np.arange(count)
    program().call("label_links", links, len(links), labels, count)
    return labels


def list_labels(lists: Sequence[Cells], reach: int) -> Integers:
    """Return, for each list of cells, the first list that steps of at most `reach` lead it to."""
    batch, count = Batch.of(lists), len(lists)
    owners = np.arange(count).repeat(batch.populations)
    return linked(owners, count + cluster_labels(batch.cells, reach), count + len(batch.cells))[:count]


def grouped(cells: Cells, labels: Integers) -> Batch:
    """Return the cells that have each label, from the least label on."""
    order = np.argsort(labels, kind="stable")
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    return Batch(cells.take(order, axis=0), np.append(firsts, len(cells)))


def clusters(cells: Cells, reach: int = REACH) -> Batch:
    """Return the cells in the groups that steps of at most `reach` lead through."""
    return grouped(cells, cluster_labels(cells, reach))
