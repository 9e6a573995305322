"""The canonical form of a pattern whose cells are too many to list. The work goes with its distinct nodes.

With its box in the corner of the least square that holds it, a pattern has one quadtree wherever it lies. The digest
of that tree's root stands for all its cells.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from quadrat.analysis.canonical import orbit
from quadrat.formats.checkpoint_nodes import Encoded
from quadrat.hashlife import algebra, leaves, measurement
from quadrat.hashlife.pattern import Pattern, pattern_layers, transformed, tree_of, with_tree
from quadrat.hashlife.quadtree import layers_of
from quadrat.rules.rule import automaton_of

# A stored tree has at least one node above its leaves, which are 32 across.
_LEAST_LEVEL = 6


def encoded(pattern: Pattern) -> Encoded:
    """Return a pattern in its stored form, with its box in the corner of the tree."""
    tree, (x, y, width, height) = tree_of(pattern), pattern.bbox or (0, 0, 0, 0)
    level = max((max(width, height) - 1).bit_length(), _LEAST_LEVEL)
    with tree.universe.working():
        layers = layers_of(algebra.window(tree, x, y, level))
    return Encoded(layers)


def least_root(pattern: Pattern) -> str:
    """Return a digest that is the same for every shift, symmetric image and exchange of colours of a pattern.

    Only the images whose boxes come first are compared, in the colourings whose counts of cells come first. Catalog
    keys depend on that choice.
    """
    symmetries = automaton_of(pattern.rule).symmetries
    images = [transformed(each, symmetry) for each in _least_colourings(pattern) for symmetry in symmetries]
    least_size = min(map(_size, images))
    root: bytes = min(encoded(image).root for image in images if _size(image) == least_size)
    return root.hex()


def _size(pattern: Pattern) -> tuple[int, int]:
    _, _, width, height = pattern.bbox or (0, 0, 0, 0)
    return height, width


def _least_colourings(pattern: Pattern) -> Iterator[Pattern]:
    """Yield the pattern under each exchange of colours that makes the list of its states' populations the least."""
    if not (exchanges := automaton_of(pattern.rule).recolourings):
        yield pattern
        return
    tree, layers, populations = tree_of(pattern), pattern_layers(pattern), {}
    for state in range(1, pattern.rule.states):
        in_state = replace(layers, leaves=leaves.in_state(layers.leaves, state)[:, None])
        if population := measurement.population(in_state):
            populations[state] = population
    colourings = orbit(tuple(populations), exchanges)
    counts = [sorted(zip(colouring, populations.values(), strict=True)) for colouring in colourings]
    least = min(counts)
    for colouring, its_counts in zip(colourings, counts, strict=True):
        if its_counts == least:
            states = np.zeros(pattern.rule.states, np.uint8)
            states[list(populations)] = colouring
            with tree.universe.working():
                recoloured = algebra.recoloured(tree, states.tolist())
            yield with_tree(pattern, recoloured, pattern.generation)
