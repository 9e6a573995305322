"""Naming the guns and puffers in a soup that grows linearly, as Catagolue names them.

The code is yl<p>_<q>_<m0>_<md5>. Each p generations add the same to the population as the p before, and what they add
repeats with period q. Over p generations, m0, m1 and m2 are the sums of the first three powers of the gain in q
generations, and the digest is that of "m1#m2". The definition is apgsearch's.
"""

import hashlib
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from quadrat.analysis import ash, engines
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.fate import Growing
from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers
from quadrat.rules.rule import Rule

# As in apgsearch, p is less than this, and the law must hold for as many generations.
_LONGEST_PERIOD = 4800
_FIRST_PERIODS = 400
# A cluster with a period up to this is ash. One with a longer period shows itself by its population.
_ASH_PERIOD = 32
# A cluster that is run alone is given up once it has held this many cells over all generations.
_MOST_CELLS = 400_000_000
_ENGINE_GENERATIONS, _ENGINE_SECONDS = 100_000, 20.0
# A cluster with no more cells than this is stored as it is, which halves the time that its analysis takes.
_SMALL_ENGINE = 150


class Law(NamedTuple):
    """A law of linear growth has a code, and a rate in cells for each generation. A rate of 0 is no growth."""

    code: str
    rate: Fraction


def law_of(cells: Cells, observer: Observer) -> Law | None:
    """Return the law that the population of some cells follows from now on, if it is linear or periodic."""
    # Nearly all periods are short, and those need only half the run.
    for longest in (_FIRST_PERIODS, _LONGEST_PERIOD):
        counts = observer.populations(cells, _LONGEST_PERIOD + 2 * longest, _MOST_CELLS)
        if len(counts) < _LONGEST_PERIOD + 2 * longest:
            return None
        # apgsearch takes the population to be 0 while the background is on.
        counts[np.arange(len(counts)) % observer.stride > 0] = 0
        if period := next(_linear_periods(counts, longest), None):
            return _law(counts, period)
    return None


def _linear_periods(counts: Integers, longest: int) -> Iterator[int]:
    lags = np.arange(1, longest)
    for lag in lags[counts[2 * lags] - counts[lags] == counts[lags] - counts[0]].tolist():
        gains = counts[lag:] - counts[:-lag]
        if np.array_equal(gains[lag:], gains[:-lag]):
            yield lag


def _law(counts: Integers, p: int) -> Law:
    gains = counts[p : 2 * p] - counts[:p]
    q = next(lag for lag in range(1, p + 1) if p % lag == 0 and np.array_equal(gains, np.roll(gains, lag)))
    steps = counts[q : p + q] - counts[:p]
    # apgsearch's sums have 32 bits, and wrap round.
    m0, m1, m2 = (int((steps**power).sum().astype(np.int32)) for power in (1, 2, 3))
    digest = hashlib.md5(f"{m1}#{m2}".encode(), usedforsecurity=False).hexdigest()
    return Law(f"yl{p}_{q}_{m0}_{digest}", Fraction(int(gains[0]), p))


def named(clusters: Batch, rate: Fraction, observer: Observer) -> list[tuple[str, Cells]]:
    """Return the code and cells of each cluster that grows, or nothing unless their rates add up to the whole's."""
    found = []
    for cells in clusters.chosen(observer.periods(clusters, _ASH_PERIOD) == 0):
        if (law := law_of(cells, observer)) is None:
            return []
        rate -= law.rate
        if law.rate:
            found.append((law.code, arrays.normalised(cells)))
    return [] if rate else found


def named_in(analysis: Analysis) -> list[tuple[str, Cells]]:
    """Return what `named` does, for a pattern that was identified because compiled code can't run it."""
    fate, observer = analysis.fate, analysis.observer
    if not isinstance(fate, Growing) or fate.growth.degree > 1 or not (period := fate.growth.period):
        return []
    late = fate.engine.pattern if fate.engine else analysis.start.advanced(analysis.max_generation // 2 * 2)
    if not arrays.is_listable(late) or period >= _LONGEST_PERIOD:
        return []
    rate = Fraction(late.advanced(period).population - late.population, period)
    return named(ash.apart(arrays.of_pattern(late), observer, max(3 * period, _ASH_PERIOD)), rate, observer)


def engine_of(cells: Cells, rule: Rule) -> Analysis:
    """Return the analysis of a cluster that grows. A large one is taken without its output, if it works so."""
    whole = _analysed(cells, rule)
    if len(cells) > _SMALL_ENGINE and isinstance(whole.fate, Growing) and whole.fate.engine:
        part = _analysed(min(engines.working_parts(whole.fate.engine, whole.observer), key=_size), rule)
        if part.canonical.key == whole.canonical.key:
            return part
    return whole


def _size(cells: Cells) -> float:
    """Return how large a phase of an engine is. In some it is all gliders and still lifes, and seems to be nothing."""
    return len(cells) or np.inf


def _analysed(cells: Cells, rule: Rule) -> Analysis:
    # An observer that remembers nothing makes the count of work depend on the cells alone.
    return Analysis(arrays.normalised(cells), Observer(rule), _ENGINE_GENERATIONS).within(_ENGINE_SECONDS)
