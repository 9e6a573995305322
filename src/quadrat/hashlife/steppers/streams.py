"""Sampling Hashlife's latest nodes for streams of gliders that pass each other, which StreamLife runs faster."""

import numpy as np

from quadrat.hashlife import leaves
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.native.structs import BAND_LEVEL, BANDS, FIRST_CODE
from quadrat.hashlife.steppers.tiles import TileStepper
from quadrat.hashlife.universe import Universe

_SAMPLE = 64
# A sampled node is passed over if it has more leaves, or more levels above them, than these.
_MOST_LEAVES, _MOST_LEVELS = 512, 12
# Streams are sparse, and the cells of denser nodes would take long to list.
_MOST_DENSITY = 1 / 40
# The sampled nodes are laid in a row, so many levels apart, and a cell's key is x * 2^_SPACING + y.
_SPACING = 20


def _sampled_cells(universe: Universe, since: int) -> tuple[Integers, Integers]:
    """Return the cells of a sample of the nodes that were made after the first `since`, and their sides."""
    count = universe.nodes.count
    nodes = np.linspace(max(count - (universe.nodes.made - since), 0), count - 1, _SAMPLE).astype(np.int32)
    owners = np.flatnonzero((universe.quarters(nodes) < FIRST_CODE).all(axis=1))
    references, columns, rows = nodes[owners], np.zeros_like(owners), np.zeros_like(owners)
    sides, found = np.zeros(_SAMPLE, np.int64), []
    for levels in range(1, _MOST_LEVELS + 1):
        quarters = universe.quarters(references)
        node, quarter = np.nonzero(quarters)
        owners, references = owners[node], quarters[node, quarter]
        columns, rows = 2 * columns[node] + (quarter & 1), 2 * rows[node] + (quarter >> 1)
        is_leaf = references < 0
        sides[owners[is_leaf]] = universe.side << levels
        found.append(np.stack([owners, references, columns, rows])[:, is_leaf])
        going_on = ~is_leaf & (np.bincount(owners)[owners] <= _MOST_LEAVES // 2)
        owners, references, columns, rows = owners[going_on], references[going_on], columns[going_on], rows[going_on]
    owners, references, columns, rows = np.concatenate(found, axis=1)
    bits = universe.rows(references)
    densities = np.bitwise_count(leaves.alive(bits)).sum(axis=(1, 2)) / max(universe.side, 32) ** 2
    is_sparse = (np.bincount(owners, densities - _MOST_DENSITY) <= 0)[owners]
    states = leaves.unpack(bits[is_sparse])
    leaf, ys, xs = np.unravel_index(np.flatnonzero(states != 0), states.shape)
    lefts = ((owners << _SPACING) + columns * universe.side)[is_sparse]
    return np.stack([lefts[leaf] + xs, rows[is_sparse][leaf] * universe.side + ys, states[leaf, ys, xs]], 1), sides


def _bands(owners: Integers, lanes: Integers) -> Integers:
    """Return, for each sampled node, a bit for each band that its cells in these lanes may come near."""
    bands = np.zeros(_SAMPLE, np.int64)
    for near in (lanes - 2, lanes + 2):
        np.bitwise_or.at(bands, owners, 1 << (near >> BAND_LEVEL) % BANDS)
    return bands


def passing_streams(universe: Universe, since: int) -> tuple[float, int]:
    """Return the share of the nodes made after the first `since` that are passing streams, and the streams' slope."""
    with universe.holding():
        cells, sides = _sampled_cells(universe, since)
    tiles = TileStepper(universe)
    tiles.put(cells)
    tiles.run(4)
    xs, ys, _ = tiles.take().T
    owners, across = np.divmod(xs, 1 << _SPACING)
    # Nearer to its edge, a node doesn't decide what happens.
    inside = (np.minimum(across, ys) >= 4) & (np.maximum(across, ys) < sides[owners] - 4)
    owners, across, ys, keys = owners[inside], across[inside], ys[inside], ((xs << _SPACING) + ys)[inside]
    before, shares = np.sort(np.append((cells[:, 0] << _SPACING) + cells[:, 1], 1 << 62)), []
    for slope in (1, -1):
        move, lanes = (slope << _SPACING) + 1, across - slope * ys
        forward, backward = (before[np.searchsorted(before, old)] == old for old in (keys - move, keys + move))
        # Some of a glider's cells seem to move either way, so only the others show its direction.
        one, other = (_bands(owners[only], lanes[only]) for only in (forward & ~backward, backward & ~forward))
        passing = (one != 0) & (other != 0) & (one & other == 0)
        passing[owners[~forward & ~backward]] = False
        shares.append((float(passing.mean()), slope))
    return max(shares)
