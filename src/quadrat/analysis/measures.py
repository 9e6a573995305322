"""The usual measures of a periodic pattern, as the Life Lexicon and Jason Summers's Oscillizer define them."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.compiled import program, whole_cell_matrices
from quadrat.analysis.observer import Cycle, Observer
from quadrat.analysis.periods import prime_factors
from quadrat.hashlife.construction import Integers
from quadrat.rules import rulestrings
from quadrat.rules.life_circuit import BITS, CASES, EVERY_CASE
from quadrat.rules.neighbourhoods import CENTRE, Neighbourhood
from quadrat.rules.rule import Automaton, automaton_of
from quadrat.rules.symmetry import Symmetry


class Volatility(NamedTuple):
    """How much of an oscillator changes."""

    rotor: int
    stator: int
    volatility: float
    strict_volatility: float


def periodic_kind(dx: int, dy: int, period: int) -> str:
    """Return the kind of a periodic pattern."""
    return "spaceship" if dx or dy else "oscillator" if period > 1 else "still-life"


def speed(dx: int, dy: int, period: int, automaton: Automaton) -> str | None:
    """Return the speed of what moves in lowest terms, like `c/4 diagonal` or `(2,1)c/6 oblique`."""
    if not (dx or dy):
        return None
    common = math.gcd(dx, dy, period)
    images = (motion(dx // common, dy // common) for motion in automaton.motions)
    # On hexagons and triangles, the directions from east to the next diagonal run from (1, 0) to (2, 1).
    slope = 1 if automaton.has_square_cells else 2
    far, aside = next((x, y) for x, y in images if 0 <= slope * y <= x)
    per = f"/{period // common}" if period > common else ""
    if 0 < slope * aside < far:
        return f"({far},{aside})c{per} oblique"
    return f"{far if far > 1 else ''}c{per} {'diagonal' if aside else 'orthogonal'}"


def heading(dx: int, dy: int, automaton: Automaton) -> str | None:
    """Return the point of the compass, as the lattice is drawn. On hexagons and triangles there are twelve."""
    if not automaton.has_square_cells:
        # Each row lies half a cell to the left of the one above.
        dx = 2 * dx - dy
    across, down = "east" if dx > 0 else "west", "south" if dy > 0 else "north"
    if not dx or not dy:
        return across if dx else down if dy else None
    if abs(dx) == abs(dy):
        return f"{down}-{across}"
    return f"{across if abs(dx) > abs(dy) else down}-{down}-{across}"


def images_alike(cells: Cells, target: Cells, automaton: Automaton) -> list[Symmetry]:
    """Return the rule's symmetries that take the cells to the target shifted."""
    if (matrices := whole_cell_matrices(automaton)) is None:
        form = arrays.form(target)
        return [each for each in automaton.symmetries if arrays.form(arrays.transformed(cells, each)) == form]
    if len(cells) != len(target):
        return []
    lists = arrays.packed(cells), arrays.packed(target), len(cells)
    matching = program().call("matching_images", *lists, matrices, len(matrices))
    return [each for number, each in enumerate(automaton.symmetries) if matching >> number & 1]


def symmetry(cells: Cells, automaton: Automaton) -> str:
    """Return the group of the rule's symmetries that keep the cells, in Catagolue's letters."""
    kept = images_alike(cells, cells, automaton)
    mirrors = [s for s in kept if s.mirrored]
    if not mirrors:
        return f"C{len(kept)}"
    if not automaton.has_square_cells or len(kept) == len(automaton.motions):
        return f"D{len(kept)}"
    return f"D{len(kept)}_{'+' if mirrors[0].matrix[0] else 'x'}"


def mod(cycle: Cycle, observer: Observer) -> int:
    """Return the fewest generations until the pattern reappears, turned or reflected or as it was."""
    automaton = automaton_of(observer.rule)
    times = (t for t in range(observer.stride, cycle.period, observer.stride) if cycle.period % t == 0)
    return next((t for t in times if images_alike(cycle.phases[0], cycle.phases[t], automaton)), cycle.period)


def volatility_of(cycle: Cycle) -> Volatility:
    """Return the rotor, stator and volatility of a cycle that stays in place. Any change of state counts."""
    phases, period = cycle.batch, cycle.period
    if period == 1:
        return Volatility(0, len(phases.cells), 0.0, 0.0)
    places = arrays.place_labels(phases.cells)
    count = int(np.count_nonzero(places == np.arange(len(places))))

    def differing_after(lag: int) -> NDArray[np.uint8]:
        changed = np.zeros(len(places), np.uint8)
        program().call("mark_changes", phases.cells, phases.starts, period, lag, places, changed)
        return changed

    rotor = int(np.count_nonzero(differing_after(1)))
    # A cell has the full period unless it repeats after the period over one of its prime factors.
    full_period = np.logical_and.reduce([differing_after(period // prime) for prime in prime_factors(period)])
    return Volatility(rotor, count - rotor, round(rotor / count, 6), round(int(full_period.sum()) / count, 6))


def rule_range(cases: Integers, observer: Observer) -> tuple[str, str] | tuple[None, None]:
    """Return the least and greatest rules of the rule's own family in which the pattern does just the same.

    `cases` are those of its survey.
    """
    automaton = automaton_of(observer.rule)
    if (table := automaton.truth_table) is None:
        return None, None
    full, alike = _alike_cases(automaton)
    # With B0, some or all generations are held complemented.
    backgrounds = [0] if not table & 1 else [0, full] if observer.stride == 2 else [full]
    met = {*backgrounds, *(case & full ^ backgrounds[case // CASES] for case in cases.tolist())}
    fixed = sum({alike[case] for case in met})
    least, greatest = table & fixed, table | ~fixed & EVERY_CASE
    return rulestrings.spelling(least, automaton.neighbourhood), rulestrings.spelling(greatest, automaton.neighbourhood)


@lru_cache(maxsize=64)
def _alike_cases(automaton: Automaton) -> tuple[int, list[int]]:
    return _alike_in(automaton.neighbourhood, tuple(automaton.transition_groups or ()))


@lru_cache(maxsize=16)
def _alike_in(neighbourhood: Neighbourhood, groups: tuple[frozenset[int], ...]) -> tuple[int, list[int]]:
    """Return the case in which every cell that is read is alive, and for each case a bit for each one like it."""
    full = sum(BITS[offset] for offset in (CENTRE, *neighbourhood.ring))
    standing_for = list(range(CASES))
    for group, centre in itertools.product(groups, (0, BITS[CENTRE])):
        for case in group:
            standing_for[case | centre] = min(group) | centre
    members = [0] * CASES
    for case in range(CASES):
        members[standing_for[case & full]] |= 1 << case
    return full, [members[standing_for[case & full]] for case in range(CASES)]
