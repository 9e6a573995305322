"""What the search for rules is asked for, checked before any work is done."""

from dataclasses import dataclass

from quadrat.analysis import cells as arrays
from quadrat.analysis.marks import through_marks
from quadrat.analysis.observer import MAX_CYCLE_PERIOD
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import automaton_of
from quadrat.search.arguments import checked_pattern, one_of, parse_speed, within
from quadrat.search.rulespace.families import NAMES, family_called
from quadrat.search.rulespace.native.structs import MAX_SIDE

DEFAULT_MAX_PERIOD = 10_000


@dataclass(frozen=True)
class Request:
    """A request is a checked call of `solve_rule`. Its fields' names are stored with a search that is under way."""

    cells: tuple[tuple[int, int, int], ...]
    family: str
    columns: int
    rows: int
    max_period: int
    displacements: tuple[Offset, ...] | None
    """Those of a speed, of which `max_period` is then the period. None is any."""


def checked(
    pattern: Pattern, rows: int, columns: int, max_period: int | str | None, speed: str | None, family: str | None
) -> Request:
    """Check the arguments of `solve_rule`, and fill in their defaults."""
    pattern, _ = through_marks(checked_pattern(pattern))
    family = _own_family(pattern) if family is None else one_of(NAMES, family, "the family is")
    automaton = family_called(family).automaton
    columns, rows = within("cols", columns, 1, MAX_SIDE), within("rows", rows, 1, MAX_SIDE)
    _, _, width, height = pattern.bbox or (0, 0, 0, 0)
    if width > columns or height > rows:
        raise QuadratError(f"the pattern itself takes {width:,} columns and {height:,} rows, so it doesn't fit the box")
    cells = arrays.normalised(arrays.of_pattern(pattern))
    if (state := cells[:, 2].max()) >= automaton.states:
        raise QuadratError(f"the pattern has a cell in state {state}, which {family} rules lack", option="family")
    longest = within("max_period", DEFAULT_MAX_PERIOD if max_period is None else max_period, 1, MAX_CYCLE_PERIOD)
    displacements = None
    if speed is not None:
        period, displacement = parse_speed(speed, automaton)
        if period > longest:
            raise QuadratError(f"that speed's period is over the maximum, {longest:,}", option="max_period")
        longest, displacements = period, tuple(sorted({motion(*displacement) for motion in automaton.motions}))
    return Request(tuple(map(tuple, cells.tolist())), family, columns, rows, longest, displacements)


def _own_family(pattern: Pattern) -> str:
    automaton = automaton_of(pattern.rule)
    if automaton.particle_bits:
        return "espca" if automaton.has_square_cells else "etpca"
    if automaton.states > 2 or not automaton.has_square_cells:
        raise QuadratError(f"{pattern.rule} is in no family that can be searched, so name one", option="family")
    return "isotropic"
