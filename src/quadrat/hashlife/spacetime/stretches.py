"""Putting a question to a run, a stretch at a time.

Each stretch is an octree if that is less work than stepping its generations one by one. Octrees get longer as fast
as their work allows, so a regular run takes only a few. The choice counts work and not time.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from quadrat.errors import LimitError
from quadrat.hashlife import algebra, blocks, measurement
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.octree import Budget, Octree, TooMuchWork
from quadrat.hashlife.pattern import Pattern, beside, parity_of, pattern_layers, tree_of
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.cycles import CycleFinder, Snapshot, TreeShape
from quadrat.hashlife.steppers.registry import cell_stepper
from quadrat.hashlife.steppers.stepper import CellStepper
from quadrat.rules.grid import FAR
from quadrat.rules.rule import automaton_of, grid_of

Answer = TypeVar("Answer")

MAX_GENERATIONS = 10**80

_FIRST_EXPONENT = 6
# The generations in a stretch that is stepped. It has many factors, so that few stretches make a multiple of a period.
_STEPPED_LENGTH = 1680
# The most cubes in an octree, and the memory that each may take while it is made.
_MOST_CUBES, _CUBE_BYTES = 2_000_000, 600
# An octree with about this little work, or little more than the last one's, is followed by a far longer one.
_LITTLE_WORK, _LEAP = 2000, 4


class Stretch:
    """Some generations of one run, or of two side by side. `report` must be called often while they are stepped."""

    def __init__(self, patterns: Sequence[Pattern], length: int, report: Callable[[], None]) -> None:
        self.patterns, self.length, self.report = patterns, length, report
        # A cell stepper's coordinates have 64 bits, so on the plane it works near the origin. Parities must be kept.
        x, y, _, _ = patterns[0].bbox or (0, 0, 0, 0)
        self.x, self.y = (0, 0) if any(pattern.rule.bounded for pattern in patterns) else (x & ~1, y & ~1)
        """The cell that is (0, 0) to the steppers."""

    def steppers(self) -> Iterator[CellStepper]:
        """Yield a stepper for each run, loaded with its first generation. A Margolus rule's cells are marked."""
        for pattern in self.patterns:
            tree = blocks.marked(algebra.shifted(tree_of(pattern), -self.x, -self.y), parity_of(pattern))
            stepper = cell_stepper(tree.universe, grid_of(pattern.rule))
            stepper.load(tree, parity_of(pattern) % tree.universe.period)
            yield stepper

    def scenes(self, box: Box) -> Iterator[list[Integers]]:
        """Yield each run's cells in a box, as sorted rows of x, y and state, at generations 0 to `length`."""
        left, top, steppers = box[0] - self.x, box[1] - self.y, list(self.steppers())
        for generation in range(self.length + 1):
            scene = []
            for stepper, pattern in zip(steppers, self.patterns, strict=True):
                stepper.run(min(generation, 1))
                xs, ys, _ = (cells := stepper.take()).T
                cells = cells[(xs >= left) & (xs < left + box[2]) & (ys >= top) & (ys < top + box[3])]
                cells[:, 2] = np.minimum(cells[:, 2], pattern.rule.states - 1)
                scene.append(cells[np.lexsort(cells.T[:2])])
            self.report()
            yield scene


class Question(Generic[Answer]):
    """Something to find out about each stretch of a run, in either of two ways that give the same answer."""

    box: Box | None = None
    """Only the cells in this matter, if there is one."""
    may_overshoot = True
    """Whether the last stretch may go beyond the generations that were asked for."""
    ends_at_a_cycle = True
    """Whether there is nothing more to learn once the run has repeated itself."""
    ignores_place = False
    """Whether that is so even if it has moved."""

    def stepping_work(self, leaves: int) -> float:
        """Return about how many cubes take as long as stepping and looking at one generation of so many leaves."""
        return 5 + leaves / 10

    def from_octree(self, stretch: Stretch, octree: Octree) -> Answer:
        raise NotImplementedError

    def from_steps(self, stretch: Stretch) -> Answer:
        raise NotImplementedError


def answers(
    question: Question[Answer], patterns: Sequence[Pattern], generations: int, report: Callable[[int], None]
) -> Iterator[tuple[int, Answer]]:
    """Yield where each stretch starts and its answer, until they cover so many generations.

    `report` is told several times a second how many generations have been covered.
    """
    planner, cycles, done = _Planner(question), CycleFinder(), 0

    def report_done(_: float = 0) -> None:
        report(done)

    while True:
        stretch, answer = planner.next(patterns, generations - done, report_done)
        yield done, answer
        if done + stretch.length >= generations:
            return
        patterns = [pattern.advanced(stretch.length, progress=report_done) for pattern in patterns]
        done += stretch.length
        if question.ends_at_a_cycle and cycles.skip(_snapshot(question, patterns), done, done)[0]:
            return


def _snapshot(question: Question[Answer], patterns: Sequence[Pattern]) -> Snapshot:
    shapes = [TreeShape(tree_of(pattern)) for pattern in patterns]
    places = [(shape.x, shape.y) for shape in shapes]
    if question.ignores_place and not patterns[0].rule.bounded:
        # Triangles and Margolus blocks still depend on whether a place is odd or even.
        places = [(x % 2, y % 2) for x, y in places]
    return Snapshot((places, list(map(parity_of, patterns)), shapes))


class _Planner(Generic[Answer]):
    """Chooses the length of each stretch, and whether it is an octree."""

    def __init__(self, question: Question[Answer]) -> None:
        self._question, self._exponent, self._last_work = question, _FIRST_EXPONENT, 0
        self._to_step = 0
        """The generations that must be stepped before an octree is tried again."""

    def next(self, patterns: Sequence[Pattern], left: int, report: Callable[[], None]) -> tuple[Stretch, Answer]:
        question, universe = self._question, tree_of(patterns[0]).universe
        most = min(_MOST_CUBES, universe.limit // _CUBE_BYTES)
        while self._to_step <= 0 and (longest := _longest_octree(patterns)):
            needed = 2 * left - 1 if question.may_overshoot else left
            exponent = min(1 << self._exponent, needed, longest).bit_length() - 1
            stretch = Stretch(patterns, 1 << exponent, report)
            stepping = _stepping_work(question, patterns, most) * stretch.length
            budget = Budget(int(min(stepping, most)), report)
            try:
                answer = question.from_octree(stretch, _octree(patterns, exponent, question.box, budget))
            except TooMuchWork:
                if stepping < most:
                    self._to_step, self._exponent = 4 << exponent, exponent + 3
                elif exponent:
                    self._exponent, self._last_work = max(exponent - 2, 0), 0
                else:
                    raise LimitError("the pattern has too many different parts to follow", option="memory") from None
                continue
            if exponent == self._exponent and 3 * budget.spent < most:
                self._exponent += _LEAP if budget.spent < 2 * self._last_work + _LITTLE_WORK else 1
            self._last_work = budget.spent
            return stretch, answer
        stretch = Stretch(patterns, min(_STEPPED_LENGTH, left), report)
        self._to_step -= stretch.length
        return stretch, question.from_steps(stretch)


def _longest_octree(patterns: Sequence[Pattern]) -> int:
    """Return the most generations that an octree could have, which is 0 if these runs can't have one."""
    first, grid = patterns[0], grid_of(patterns[0].rule)
    are_alike = all((pattern.rule, parity_of(pattern)) == (first.rule, parity_of(first)) for pattern in patterns)
    if not are_alike or not tree_of(first).universe.kernel.steps_leaves:
        return 0
    automaton, longest = automaton_of(first.rule), 2 * MAX_GENERATIONS
    if grid:
        # A pattern evolves as on the plane until it reaches an edge.
        gaps = [measurement.gap_to_edge(pattern.bbox, grid) for pattern in patterns if pattern.bbox]
        longest = min(gaps, default=longest) // automaton.radius
    if longest < _STEPPED_LENGTH:
        return 0
    # Only a single generation can start from an odd one.
    return 1 if parity_of(first) % len((automaton.emulator or automaton).phases) else longest


def _stepping_work(question: Question[Answer], patterns: Sequence[Pattern], most: int) -> float:
    """Return the work of stepping one generation, in cubes. It is `most` for patterns too large to step."""
    leaves = sum(measurement.leaf_count(pattern_layers(pattern)) for pattern in patterns)
    x, y, _, _ = patterns[0].bbox or (0, 0, 0, 0)
    boxes = [pattern.bbox for pattern in patterns if pattern.bbox]
    reach = max((abs(left - x) + abs(top - y) + width + height for left, top, width, height in boxes), default=0)
    return most if leaves > most or reach > FAR // 4 else question.stepping_work(leaves)


def _octree(patterns: Sequence[Pattern], exponent: int, box: Box | None, budget: Budget) -> Octree:
    first, grid, parity = patterns[0], grid_of(patterns[0].rule), parity_of(patterns[0])
    marked = [blocks.marked(tree_of(beside(first, pattern)), parity) for pattern in patterns]
    trees = [jumps.aligned(tree, grid.corner_parity if grid else 0) for tree in marked]
    return Octree(trees, exponent, parity % trees[0].universe.period, box, budget)
