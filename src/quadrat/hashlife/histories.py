"""What a pattern does over a run, generation by generation."""

from collections.abc import Callable
from itertools import accumulate

import numpy as np

from quadrat.counts import abbreviated, as_count
from quadrat.errors import LimitError
from quadrat.hashlife import algebra, construction, leaves
from quadrat.hashlife.octree import Octree
from quadrat.hashlife.pattern import Pattern, checked_pattern, in_current_engine, make_pattern, time_reversed, tree_of
from quadrat.hashlife.quadtree import Quadtree, empty, layers_of
from quadrat.hashlife.spacetime.conditions import counting_work, stepped_populations
from quadrat.hashlife.spacetime.series import series_of
from quadrat.hashlife.spacetime.stretches import MAX_GENERATIONS, Question, Stretch, answers
from quadrat.hashlife.steppers.stepper import PlacedLeaves
from quadrat.progress import Progress

MAX_POPULATIONS = 100_000_000
# So many leaves are gathered before those at the same place are merged.
_MOST_UNMERGED = 1 << 16


def populations(pattern: Pattern, generations: int | str, *, progress: Progress | None = None) -> list[int]:
    """Return the population now and after each of so many generations.

    Args:
        pattern: The pattern to run.
        generations: How many to follow, up to 100,000,000. It may be negative in a reversible rule.
        progress: A function that is told several times a second what share is done. It may raise to stop the run.

    Raises:
        QuadratError: If there are too many generations, or the memory limit is too small.

    Example:
        >>> quadrat.populations(quadrat.load("r-pentomino"), 5)
        [5, 6, 7, 9, 8, 9]
    """
    start, count = _forwards(pattern, generations, MAX_POPULATIONS)
    found, report = [start.population], _reporter(progress, count)
    if count:
        for _, counts in answers(_Populations(), [start], count, report):
            found += counts
        report(count)
    return found


def envelope(pattern: Pattern, generations: int | str, *, progress: Progress | None = None) -> Pattern:
    """Return the cells that are alive now or in any of so many generations, all in state 1.

    Args:
        pattern: The pattern to run.
        generations: How many to follow, up to 10^80. It may be negative in a reversible rule.
        progress: A function that is told several times a second what share is done. It may raise to stop the run.

    Raises:
        QuadratError: If there are too many generations, or the memory limit is too small.

    Example:
        >>> quadrat.envelope(quadrat.load("blinker"), 2).population
        5
    """
    start, count = _forwards(pattern, generations, MAX_GENERATIONS)

    def in_own_rule(tree: Quadtree) -> Pattern:
        # The cells may be in the universe of the inverse rule, or of a Margolus rule's emulator.
        with tree.universe.working():
            layers = layers_of(algebra.recoloured(tree, [0] + [1] * 255))
        own = tree_of(start).universe
        return make_pattern(pattern.rule, lambda to: construction.from_layers(to, layers), pattern.generation, near=own)

    union = in_own_rule(tree_of(start))
    if count:
        for _, tree in answers(_Envelope(), [start], count, _reporter(progress, count)):
            union |= in_own_rule(tree)
    return union


def _forwards(pattern: Pattern, generations: int | str, most: int) -> tuple[Pattern, int]:
    pattern, count = in_current_engine(checked_pattern(pattern)), as_count(generations, "generations")
    if abs(count) > most:
        raise LimitError(f"at most {abbreviated(most)} generations can be followed")
    return (time_reversed(pattern), -count) if count < 0 else (pattern, count)


def _reporter(progress: Progress | None, count: int) -> Callable[[int], None]:
    return lambda done: progress(done / count) if progress else None


class _Populations(Question[list[int]]):
    """The populations after each generation of a stretch."""

    may_overshoot = ends_at_a_cycle = False
    stepping_work = staticmethod(counting_work)

    def from_octree(self, stretch: Stretch, octree: Octree) -> list[int]:
        return list(accumulate(series_of(octree).all_changes(), initial=stretch.patterns[0].population))[1:]

    def from_steps(self, stretch: Stretch) -> list[int]:
        return [count for counts in stepped_populations(stretch) for count in counts.tolist()]


class _Envelope(Question[Quadtree]):
    """The cells that are alive in any generation of a stretch."""

    may_overshoot = False

    def from_octree(self, stretch: Stretch, octree: Octree) -> Quadtree:
        return octree.envelope()

    def from_steps(self, stretch: Stretch) -> Quadtree:
        # A stepper's leaves lie on a grid that may shift between generations, so there is a union for each grid.
        grids: dict[tuple[int, int], list[PlacedLeaves]] = {}
        (stepper,), unmerged = stretch.steppers(), 0
        for _ in range(stretch.length):
            stepper.run(1)
            placed = stepper.leaves()
            grids.setdefault((placed.x, placed.y), []).append(placed._replace(bits=leaves.alive(placed.bits)))
            unmerged += len(placed.bits) + 1
            if unmerged > _MOST_UNMERGED:
                grids, unmerged = {origin: [_merged(parts)] for origin, parts in grids.items()}, 0
            stretch.report()
        universe = tree_of(stretch.patterns[0]).universe
        with universe.working():
            tree = empty(universe)
            for parts in grids.values():
                columns, rows, bits, x, y = _merged(parts)
                bits = np.pad(bits, ((0, 0), (0, universe.planes - 1), (0, 0)))
                part = construction.from_leaves(universe, columns, rows, bits, x + stretch.x, y + stretch.y)
                tree = algebra.combined(tree, part, np.bitwise_or)
            return tree


def _merged(parts: list[PlacedLeaves]) -> PlacedLeaves:
    columns, rows, bits = (np.concatenate(arrays) for arrays in zip(*(part[:3] for part in parts), strict=True))
    if not len(bits):
        return parts[0]
    order = np.lexsort((columns, rows))
    starts = construction.changes(columns[order], rows[order])
    first = order[starts]
    return PlacedLeaves(columns[first], rows[first], np.bitwise_or.reduceat(bits[order], starts), *parts[0][3:])
