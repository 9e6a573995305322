"""The law by which a pattern's population grows. What is found here is tested, and not proved.

The population must follow one polynomial at every q-th generation, while it is watched and then at leaps of up to two
million times q. Where q is too long for that, the degree shows in the populations of distant generations.
"""

import bisect
import math
from contextlib import suppress

import numpy as np

from quadrat.analysis import work
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Growth

_LEAPS = [8**power for power in range(1, 8)]
# The degree is looked for at these generations, each four times the one before. It is not believed before
# `_SURE_FROM`, since a breeder may pass for a puffer for millions of generations.
_DISTANT = [4**power for power in range(8, 24)]
_SURE_FROM = 1 << 30
# Each sample must be within this share of what the degree predicts from the last.
_TOLERANCE = 0.01
# The period is looked for among populations that are a power of two apart, where only its odd part shows.
_SPACING_EXPONENT, _LONGEST_ODD_PART = 16, 45
_DEGREE_SECONDS, _PERIOD_SECONDS = 3.0, 1.0


def regular_growth(pattern: Pattern, counts: Integers, stride: int) -> Growth | None:
    """Return the law of degree 1 or 2 that a pattern's next populations follow, if it holds at far leaps too."""
    for degree in (1, 2):
        lags = np.arange(stride, len(counts) // (degree + 2), stride)
        samples = counts[np.outer(lags, range(degree + 2))]
        # For each lag, the population's differences of each order at the start.
        starts = np.column_stack([np.diff(samples, order)[:, 0] for order in range(degree + 2)])
        likely = (starts[:, -1] == 0) & (starts[:, -2] > 0)
        for lag, differences in zip(lags[likely].tolist(), starts[likely].tolist(), strict=True):
            if not _differenced(counts, lag, degree + 1).any():
                predicted = (sum(d * math.comb(laps, i) for i, d in enumerate(differences)) for laps in _LEAPS)
                reached = (work.advanced(pattern, laps * lag, lag).population for laps in _LEAPS)
                holds = all(a == b for a, b in zip(predicted, reached, strict=True))
                return Growth(degree=degree, period=lag, proved=False) if holds else None
    return None


def _differenced(counts: Integers, lag: int, times: int) -> Integers:
    for _ in range(times):
        counts = counts[lag:] - counts[:-lag]
    return counts


def distant_degree(pattern: Pattern) -> int | None:
    """Return the degree of growth, if distant populations show one of 1 or 2 within a few seconds."""
    with suppress(LimitError), work.time_limit(_DEGREE_SECONDS):
        for generation in _DISTANT:
            last = work.advanced(pattern, generation).population
            if generation < _SURE_FROM:
                continue
            for degree in (1, 2):
                # Samples between the powers of two keep a sawtooth or a replicator from passing.
                shares = (1 / 16, 1 / 4, 5 / 8, 3 / 4, 7 / 8)
                samples = ((share, work.advanced(pattern, int(share * generation)).population) for share in shares)
                if all(abs(count - last * share**degree) < _TOLERANCE * count for share, count in samples):
                    return degree
    return None


def distant_period(pattern: Pattern, degree: int) -> int | None:
    """Return the q at whose multiples distant populations follow a polynomial, if a second shows one."""

    def fits(lag: int) -> bool:
        for offset in (0, 1, 77):
            samples = [work.advanced(far, offset)]
            for _ in range(degree + 2):
                samples.append(work.advanced(samples[-1], lag))
            if _differenced(np.array([each.population for each in samples], object), 1, degree + 1).any():
                return False
        return True

    with suppress(LimitError), work.time_limit(_PERIOD_SECONDS):
        far = latest = work.advanced(pattern, _SURE_FROM)
        counts: list[int] = []
        for odd in range(1, _LONGEST_ODD_PART + 1, 2):
            while len(counts) < (degree + 1) * odd + 8:
                counts.append(latest.population)
                latest = work.advanced(latest, 1 << _SPACING_EXPONENT)
            if not _differenced(np.array(counts, object), odd, degree + 1).any() and fits(odd << _SPACING_EXPONENT):
                break
        else:
            return None
        return odd << bisect.bisect_left(range(_SPACING_EXPONENT), True, key=lambda exponent: fits(odd << exponent))
    return None
