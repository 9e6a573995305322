"""Counting the strict objects in periodic clusters."""

from collections import Counter
from collections.abc import Iterable, Sequence

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Cycle, Observer
from quadrat.analysis.separation import separate
from quadrat.properties import Census

_MAX_REMEMBERED = 20_000


def census(cycles: Iterable[Cycle], observer: Observer) -> Census:
    """Return how many there are of each strict object in some cycles."""
    counts: Counter[str] = Counter()
    known = observer.censuses
    if len(known) > _MAX_REMEMBERED:
        known.clear()
    for cycle in cycles:
        if (form := arrays.form(cycle.phases[0])) not in known:
            known[form] = codes(separate(cycle, observer).parts, cycle.period, observer)
        counts.update(known[form])
    return ranked(counts)


def codes(parts: Sequence[Cells], period: int, observer: Observer) -> list[str]:
    """Return the apgcode of each part of something with this period."""
    shapes = {arrays.form(part): part for part in parts}
    cycles = {form: observer.cycle(part, period * len(parts)) for form, part in shapes.items()}
    found = {form: canonical.of_cycle(cycle, observer).code for form, cycle in cycles.items() if cycle}
    return [found[arrays.form(part)] for part in parts]


def ranked(counts: Counter[str]) -> Census:
    """Return a census with the commonest first, and ties in the order of their apgcodes."""
    return dict(sorted(counts.items(), key=lambda item: (-item[1], len(item[0]), item[0])))
