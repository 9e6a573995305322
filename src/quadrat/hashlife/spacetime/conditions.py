"""The conditions that `when` looks for. Each answers with the first generation of a stretch at which it holds."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from quadrat.counts import abbreviated
from quadrat.errors import LimitError
from quadrat.hashlife import leaves
from quadrat.hashlife.construction import Canvas, Integers
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.octree import Octree
from quadrat.hashlife.pattern import Pattern, make_pattern, parity_of, tree_of
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.spacetime.series import series_of
from quadrat.hashlife.spacetime.stretches import Question, Stretch
from quadrat.hashlife.universe import MAX_LEVEL, Rows, Universe
from quadrat.rules.rule import automaton_of, grid_of, on_grid

Condition = Question[int | None]

MAX_SHOWING_SIDE = 1 << 40
_ALL_CELLS = 4**MAX_LEVEL
# The generations whose populations are counted, and the most scenes that are searched, at a time.
_BATCH = 256
# So many scenes without the part are remembered.
_MOST_REMEMBERED = 10_000


def stepped_populations(stretch: Stretch) -> Iterator[Integers]:
    """Yield the populations after each generation of a stretch, some at a time."""
    (stepper,) = stretch.steppers()
    for done in range(0, stretch.length, _BATCH):
        yield stepper.populations(min(_BATCH, stretch.length - done))
        stretch.report()


def counting_work(leaves: int) -> float:
    """Return `Question.stepping_work` for a question that needs only populations, which compiled code counts."""
    return leaves / 100


class PopulationOutside(Condition):
    """The population is less than `least` or more than `most`."""

    ignores_place = True
    stepping_work = staticmethod(counting_work)

    def __init__(self, least: int = 0, most: int = _ALL_CELLS) -> None:
        self._least, self._most = least, most

    def from_octree(self, stretch: Stretch, octree: Octree) -> int | None:
        population = stretch.patterns[0].population
        if not self._least <= population <= self._most:
            return 0
        return series_of(octree).first_outside(self._least - population, self._most - population)

    def from_steps(self, stretch: Stretch) -> int | None:
        if not self._least <= stretch.patterns[0].population <= self._most:
            return 0
        for number, counts in enumerate(stepped_populations(stretch)):
            if (outside := (counts < self._least) | (counts > self._most)).any():
                return number * _BATCH + int(outside.argmax()) + 1
        return None


class _InBox(Condition):
    box: Box

    def __init__(self, box: Box) -> None:
        self.box = box


class Alive(_InBox):
    """The box has a live cell."""

    def from_octree(self, stretch: Stretch, octree: Octree) -> int | None:
        return octree.earliest(lambda frames: frames[:, 0])

    def from_steps(self, stretch: Stretch) -> int | None:
        return next((time for time, (cells,) in enumerate(stretch.scenes(self.box)) if len(cells)), None)


class Changes(_InBox):
    """The box differs from how it began. The first time that it does, it differs from the generation before too."""

    def from_octree(self, stretch: Stretch, octree: Octree) -> int | None:
        def changes(frames: Rows) -> Rows:
            # The marks on a Margolus rule's cells change in every generation.
            cells = leaves.alive(frames[:, 0]) if automaton_of(stretch.patterns[0].rule).emulator else frames[:, 0]
            return cells[:, 1:] ^ cells[:, :-1]

        before = octree.earliest(changes)
        return None if before is None else before + 1

    def from_steps(self, stretch: Stretch) -> int | None:
        pairs = enumerate(pairwise(stretch.scenes(self.box)), 1)
        return next((time for time, ((before,), (after,)) in pairs if not np.array_equal(before, after)), None)


class Differs(_InBox):
    """Two runs differ in the box."""

    def from_octree(self, stretch: Stretch, octree: Octree) -> int | None:
        return octree.earliest(lambda frames: frames[:, 0] ^ frames[:, 1])

    def from_steps(self, stretch: Stretch) -> int | None:
        return next((time for time, (a, b) in enumerate(stretch.scenes(self.box)) if not np.array_equal(a, b)), None)


class Shows(_InBox):
    """`Pattern.find` has a match whose cells are all in the region. The cells just outside count as its halo."""

    def __init__(self, part: Pattern, region: Box) -> None:
        x, y, width, height = region
        if max(width, height) > MAX_SHOWING_SIDE:
            raise LimitError(f"a region to look for a part in may be at most {abbreviated(MAX_SHOWING_SIDE)} across")
        super().__init__((x - 1, y - 1, width + 2, height + 2))
        automaton, grid = automaton_of(part.rule), grid_of(part.rule)
        # Scenes are searched on the plane, at places where triangles and Margolus blocks lie as they do in the run.
        shift = grid.corner_parity if grid and automaton.checkered else 0
        self._part, self._corner = part.with_rule(on_grid(part.rule, None)).shifted(shift, 0), (x - 1 + shift, y - 1)
        self._without: set[bytes] = set()

    def from_octree(self, stretch: Stretch, octree: Octree) -> int | None:
        return self._first_showing(stretch, octree.scenes())

    def from_steps(self, stretch: Stretch) -> int | None:
        def from_corner(cells: Integers) -> Integers:
            moved: Integers = cells - np.array([self.box[0] - stretch.x, self.box[1] - stretch.y, 0])
            return moved

        scenes = enumerate(stretch.scenes(self.box))
        return self._first_showing(stretch, ((time, from_corner(cells)) for time, (cells,) in scenes if len(cells)))

    def _first_showing(self, stretch: Stretch, scenes: Iterator[tuple[int, Integers]]) -> int | None:
        start, period = stretch.patterns[0].generation, tree_of(self._part).universe.period
        # In a rule that alternates, a part can be found only in generations of its own parity.
        alike = (scene for scene in scenes if (start + scene[0]) % period == parity_of(self._part))
        new = (scene for scene in alike if len(scene[1]) and scene[1].tobytes() not in self._without)
        # One search of many scenes side by side takes little longer than a search of one.
        size = 16
        while batch := list(islice(new, size)):
            if (number := self._first_in([cells for _, cells in batch])) is not None:
                return batch[number][0]
            if len(self._without) < _MOST_REMEMBERED:
                self._without.update(cells.tobytes() for _, cells in batch if len(cells) < _MOST_REMEMBERED)
            size = min(2 * size, _BATCH)
        return None

    def _first_in(self, scenes: list[Integers]) -> int | None:
        """Return the number of the first scene that shows the part, or None."""
        (x, y), (_, _, width, height), rule = self._corner, self.box, self._part.rule
        spacing = width + width % 2

        def side_by_side(universe: Universe) -> Quadtree:
            canvas = Canvas(universe)
            xs, ys, states = np.concatenate(scenes).T
            xs = xs + spacing * np.repeat(np.arange(len(scenes)), [len(cells) for cells in scenes])
            canvas.paint(xs, ys, 1, np.minimum(states, rule.states - 1).astype(np.uint8))
            return canvas.finish(x, y)

        strip = make_pattern(rule, side_by_side, self._part.generation, near=tree_of(self._part).universe)
        numbers = []
        for match in strip.find(self._part):
            (number, left), top = divmod(match.x - x, spacing), match.y - y
            _, _, across, down = match.pattern.bbox or (0, 0, 0, 0)
            if min(left, top) >= 1 and left + across < width and top + down < height:
                numbers.append(number)
        return min(numbers, default=None)
