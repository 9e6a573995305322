"""What pictures and plots need to know of a pattern of any size."""

import numpy as np

from quadrat.hashlife import leaves
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, pattern_layers


def shrinkage(box: Box, columns: int, rows: int) -> int:
    """Return the least k for which the box fits when an element stands for 2^k cells each way."""
    if box[2] <= columns and box[3] <= rows:
        return 0
    return max(
        ((side - 1) // max(room - 1, 1)).bit_length() for side, room in zip(box[2:], (columns, rows), strict=True)
    )


def state_counts(pattern: Pattern) -> list[int]:
    """Return the population of each live state."""
    layers, states = pattern_layers(pattern), pattern.rule.states
    counts = np.zeros((len(layers.leaves), states - 1), object)
    for state in range(1, states):
        counts[:, state - 1] = np.bitwise_count(leaves.in_state(layers.leaves, state)).sum(axis=1).tolist()
    for nodes in layers.nodes:
        counts = counts[nodes].sum(axis=1)
    return list(counts[layers.root])
