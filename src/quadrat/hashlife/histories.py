"""What a pattern does over a run, generation by generation."""

import numpy as np

from quadrat.counts import as_count
from quadrat.errors import LimitError
from quadrat.hashlife import algebra, construction, leaves
from quadrat.hashlife.pattern import (
    Pattern,
    checked_pattern,
    in_current_engine,
    make_pattern,
    time_reversed,
    tree_of,
    with_tree,
)
from quadrat.hashlife.quadtree import Quadtree, empty, layers_of
from quadrat.hashlife.simulation import loaded_cell_stepper
from quadrat.hashlife.steppers.stepper import CellStepper, PlacedLeaves, Progress
from quadrat.hashlife.universe import Universe

MAX_GENERATIONS = 100_000_000
# Generations between calls of `progress`.
_BATCH = 256
# So many leaves are gathered before those at the same place are merged.
_MOST_UNMERGED = 1 << 16


def populations(pattern: Pattern, generations: int | str, *, progress: Progress | None = None) -> list[int]:
    """Return the population now and after each of so many generations.

    In a reversible rule the count may be negative.
    """
    pattern, count = _forwards(pattern, generations)
    found, stepper = [pattern.population], loaded_cell_stepper(pattern)
    while len(found) <= count:
        if stepper is None:
            pattern = pattern.advanced(1)
            found.append(pattern.population)
        else:
            found += stepper.populations(min(_BATCH, count + 1 - len(found))).tolist()
        if progress:
            progress((len(found) - 1) / count)
    return found


def envelope(pattern: Pattern, generations: int | str, *, progress: Progress | None = None) -> Pattern:
    """Return the cells that are alive now or in any of so many generations, all in state 1."""
    start, count = _forwards(pattern, generations)
    stepper, universe = loaded_cell_stepper(start), tree_of(start).universe
    if stepper is None:
        union = now = start
        for done in range(1, count + 1):
            now = now.advanced(1)
            union |= with_tree(now, tree_of(now), start.generation)
            if progress:
                progress(done / count)
        tree = tree_of(union)
    else:
        tree = _swept(universe, stepper, count, progress)
    with universe.working():
        tree = algebra.recoloured(tree, [0] + [1] * (start.rule.states - 1))
        layers = layers_of(tree)
    # After a run backwards, the cells are in the inverse rule's universe.
    return make_pattern(
        pattern.rule, lambda own: construction.from_layers(own, layers), pattern.generation, near=universe
    )


def _forwards(pattern: Pattern, generations: int | str) -> tuple[Pattern, int]:
    pattern, count = in_current_engine(checked_pattern(pattern)), as_count(generations, "generations")
    if abs(count) > MAX_GENERATIONS:
        raise LimitError(f"at most {MAX_GENERATIONS:,} generations can be followed one by one")
    return (time_reversed(pattern), -count) if count < 0 else (pattern, count)


def _swept(universe: Universe, stepper: CellStepper, count: int, progress: Progress | None) -> Quadtree:
    """Return the union of so many generations.

    A stepper's leaves lie on a grid that may shift between generations, so there is a union for each grid.
    """
    grids: dict[tuple[int, int], list[PlacedLeaves]] = {}
    unmerged = 0
    for done in range(count + 1):
        stepper.run(min(done, 1))
        placed = stepper.leaves()
        grids.setdefault((placed.x, placed.y), []).append(placed._replace(bits=leaves.alive(placed.bits)))
        unmerged += len(placed.bits) + 1
        if unmerged > _MOST_UNMERGED:
            grids, unmerged = {origin: [_merged(parts)] for origin, parts in grids.items()}, 0
        if progress and done % _BATCH == _BATCH - 1:
            progress(done / count)
    with universe.working():
        tree = empty(universe)
        for parts in grids.values():
            columns, rows, bits, x, y = _merged(parts)
            bits = np.pad(bits, ((0, 0), (0, universe.planes - 1), (0, 0)))
            tree = algebra.combined(tree, construction.from_leaves(universe, columns, rows, bits, x, y), np.bitwise_or)
        return tree


def _merged(parts: list[PlacedLeaves]) -> PlacedLeaves:
    columns, rows, bits = (np.concatenate(arrays) for arrays in zip(*(part[:3] for part in parts), strict=True))
    if not len(bits):
        return parts[0]
    order = np.lexsort((columns, rows))
    starts = construction.changes(columns[order], rows[order])
    first = order[starts]
    return PlacedLeaves(columns[first], rows[first], np.bitwise_or.reduceat(bits[order], starts), *parts[0][3:])
