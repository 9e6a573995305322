"""What the search for catalysts is asked for, checked before any work is done."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from quadrat.analysis import cells as arrays
from quadrat.analysis.marks import through_marks
from quadrat.catalog import entries
from quadrat.counts import whole
from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.hashlife.pattern import Pattern, checked_box, parity_of
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.arguments import checked_pattern, within
from quadrat.search.catalyst.ingredients import Appearance, Catalyst
from quadrat.search.catalyst.native.structs import MAX_CATALYSTS
from quadrat.store.records import StoredRule

MAX_GENERATIONS, MAX_SIDE = 5000, 2000

CellList = tuple[tuple[int, int, int], ...]

_IDENTITY, _QUARTER_TURN = (1, 0, 0, 1), (0, -1, 1, 0)
_TURNS = (_IDENTITY, _QUARTER_TURN, (-1, 0, 0, -1), (0, 1, -1, 0))
ORIENTATIONS = {
    "*": None,
    ".": (_IDENTITY,),
    "|": (_IDENTITY, (-1, 0, 0, 1)),
    "-": (_IDENTITY, (1, 0, 0, -1)),
    "\\": (_IDENTITY, (0, 1, 1, 0)),
    "/": (_IDENTITY, (0, -1, -1, 0)),
    "+": _TURNS,
    "@": _TURNS,
    "x": (_IDENTITY, _QUARTER_TURN, (1, 0, 0, -1), (0, 1, 1, 0)),
}
"""The matrices that each of CatForce's signs stands for. None is all."""


@dataclass(frozen=True)
class ListedCatalyst:
    """This is a `Catalyst` as plain numbers, counted from the corner of its box."""

    cells: CellList
    max_active: int | None
    sacrificial: bool
    centre: Offset | None
    orientations: str
    fixed: tuple[Offset, ...]
    forbidden: tuple[CellList, ...]


@dataclass(frozen=True)
class ListedAppearance:
    """This is an `Appearance` as plain numbers."""

    cells: CellList
    generations: tuple[int, int] | None
    is_anywhere: bool


@dataclass(frozen=True, kw_only=True)
class Request:
    """A request is a checked call of `solve_catalyst`. Places are counted from `origin`, the pattern's corner."""

    rule: StoredRule
    parity: int
    origin: Offset
    cells: CellList
    catalysts: tuple[ListedCatalyst, ...]
    shows: tuple[ListedAppearance, ...]
    count: int
    generations: int
    stable: int
    temporary: bool
    earliest: int
    max_population: int | None
    region: tuple[int, int, int, int] | None
    spread: Offset | None

    @property
    def horizon(self) -> int:
        """Return the last generation that is ever looked at."""
        return self.generations + self.stable - 1


def checked(
    active: Pattern,
    catalysts: Pattern | Catalyst | Iterable[Pattern | Catalyst],
    *,
    shows: Pattern | Appearance | Iterable[Pattern | Appearance],
    count: int,
    generations: int | str,
    stable: int,
    temporary: bool,
    sacrificial: bool,
    earliest: int,
    max_active: int | None,
    max_population: int | None,
    region: Sequence[int] | None,
    spread: Sequence[int] | None,
) -> Request:
    """Check the arguments of `solve_catalyst`."""
    _check_rule(checked_pattern(active).rule)
    reader = _CellReader(active.rule)
    active = reader.plain(active)
    origin = x, y = _corner(active)
    generations = within("generations", generations, 1, MAX_GENERATIONS)
    stable = within("stable", stable, 1, MAX_GENERATIONS)
    listed = tuple(_catalyst(each, reader, max_active, bool(sacrificial)) for each in _several(catalysts, Catalyst))
    if not listed:
        raise QuadratError("give at least one catalyst")
    if region is not None:
        left, top, width, height = checked_box(region)
        region = left - x, top - y, width, height
    if spread is not None:
        width, height = _pair(spread, "a spread is (width, height)")
        spread = within("spread", width, 1, 10 * MAX_SIDE), within("spread", height, 1, 10 * MAX_SIDE)
    return Request(
        rule=entries.stored_rule(active.rule),
        parity=parity_of(active),
        origin=origin,
        cells=reader.cells(active, origin),
        catalysts=listed,
        shows=tuple(
            _appearance(each, reader, origin, generations + stable - 1) for each in _several(shows, Appearance)
        ),
        count=within("count", count, 1, MAX_CATALYSTS, "the number of catalysts"),
        generations=generations,
        stable=stable,
        temporary=bool(temporary),
        earliest=within("earliest", earliest, 0, generations, "the earliest touch"),
        max_population=None if max_population is None else within("max_population", max_population, 1, 10**9),
        region=region,
        spread=spread,
    )


def _check_rule(rule: Rule) -> None:
    automaton = automaton_of(rule)
    entries.stored_rule(rule)
    if automaton.radius > 1 or automaton.phases[0].sums is not None or automaton.checkered:
        raise QuadratError(
            f"catalysts are placed in rules that are one transition on the nine nearest cells, not {rule}"
        )


@dataclass(frozen=True)
class _CellReader:
    """A reader takes patterns into the active pattern's rule, and looks through any marks that the rule has."""

    rule: Rule

    def plain(self, pattern: Pattern) -> Pattern:
        plain, _ = through_marks(checked_pattern(pattern).with_rule(self.rule))
        if automaton_of(plain.rule).unmarked:
            raise QuadratError(f"catalysts can't be placed among the states of {self.rule} that change the evolution")
        return checked_pattern(plain)

    def cells(self, pattern: Pattern, origin: Offset) -> CellList:
        left, top, width, height = pattern.bbox or (0, 0, 0, 0)
        if max(width, height, abs(left - origin[0]) // 10, abs(top - origin[1]) // 10) > MAX_SIDE:
            raise LimitError(
                f"a search for catalysts takes patterns of up to {MAX_SIDE:,} cells across, close together"
            )
        return tuple(map(tuple, arrays.of_pattern(pattern.shifted(-origin[0], -origin[1])).tolist()))


def _corner(pattern: Pattern) -> Offset:
    x, y, _, _ = pattern.bbox or (0, 0, 0, 0)
    return x, y


def _several(given: Any, kind: Any) -> list[Any]:
    """Return one thing or several as a list of a kind, which is made of any that is a bare pattern."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    return [each if isinstance(each, kind) else kind(each) for each in given]


def _pair(given: Any, refusal: str) -> Offset:
    if not isinstance(given, Sequence) or len(given) != 2:
        raise QuadratError(refusal)
    return whole(given[0], "a coordinate or generation"), whole(given[1], "a coordinate or generation")


def _catalyst(given: Catalyst, reader: _CellReader, max_active: int | None, sacrificial: bool) -> ListedCatalyst:
    pattern = reader.plain(given.pattern)
    corner = left, top = _corner(pattern)
    if given.orientations not in ORIENTATIONS:
        signs = " ".join(ORIENTATIONS)
        raise QuadratError(f"a catalyst's orientations are one of {signs}, not {quoted(str(given.orientations))}")

    def place(cell: Offset) -> Offset:
        x, y = _pair(cell, "a catalyst's centre, and each of its fixed cells, is (x, y)")
        if max(abs(x - left), abs(y - top)) > MAX_SIDE:
            raise LimitError(f"a catalyst's centre and fixed cells must be within {MAX_SIDE:,} cells of it")
        return x - left, y - top

    longest = given.max_active if max_active is None else max_active
    return ListedCatalyst(
        cells=reader.cells(pattern, corner),
        max_active=None if longest is None else within("max_active", longest, 0, 10**9, "a catalyst's active time"),
        sacrificial=sacrificial or bool(given.sacrificial),
        centre=None if given.centre is None else place(given.centre),
        orientations=given.orientations,
        fixed=tuple(map(place, given.fixed)),
        forbidden=tuple(reader.cells(reader.plain(each), corner) for each in given.forbidden),
    )


def _appearance(given: Appearance, reader: _CellReader, origin: Offset, horizon: int) -> ListedAppearance:
    pattern, times = reader.plain(given.pattern), given.generations
    if times is not None:
        times = _pair((times, times) if isinstance(times, int) else times, "generations are a number, or (first, last)")
        if not 0 <= times[0] <= times[1] <= horizon:
            raise QuadratError(f"what must appear is looked for in generations 0 to {horizon:,}", option="generations")
    left, top = _corner(pattern)
    x, y = origin if given.at is None else _pair(given.at, "the place of an appearance is (x, y)")
    return ListedAppearance(reader.cells(pattern.shifted(x - left, y - top), origin), times, given.at is None)
