"""The sums at which cells are born and survive, as data. Rules that differ only in those can then share a kernel."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import xxhash
from numpy.typing import NDArray

if TYPE_CHECKING:
    from quadrat.rules.weighted_sums import Intervals, WeightedSums


def reachable(sums: "WeightedSums") -> tuple["Intervals", "Intervals"]:
    """Return the intervals for birth and for survival, cut to the sums that can occur."""
    least, most = sums.bounds
    birth, survival = (
        tuple((max(first, least), min(last, most)) for first, last in intervals if first <= most and last >= least)
        for intervals in (sums.birth, sums.survival)
    )
    return birth, survival


def thresholds_of(phases: Sequence["WeightedSums"]) -> NDArray[np.int64]:
    """Return a row for each reachable interval in turn: its first sum, and how much greater its last is."""
    intervals = (interval for sums in phases for each in reachable(sums) for interval in each)
    return np.array([(first, last - first) for first, last in intervals], np.int64)


def code_key(sums: "WeightedSums") -> str:
    """Return a digest of all that a phase's code depends on."""
    facts = sums.weights.shape, sums.state_weights, sums.checkered, [*map(len, reachable(sums))]
    return xxhash.xxh3_128_hexdigest(repr(facts).encode() + sums.weights.astype("<i2").tobytes())
