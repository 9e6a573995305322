"""What a solver is asked for, checked before any work is done."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.catalog import entries
from quadrat.counts import whole
from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import Automaton, Rule, automaton_of, unmarked_rule
from quadrat.search.arguments import parse_speed
from quadrat.store.records import StoredRule

KINDS = ("spaceship", "oscillator", "still-life", "predecessor")
SYMMETRIES = ("none", "odd", "even", "gutter")
MAX_SIDE, MAX_PERIOD = 256, 100

_LEFT_TO_RIGHT = (-1, 0, 0, 1)


@dataclass(frozen=True)
class Request:
    """A request is a checked call of `solve`. Its fields' names are stored with a search that is under way."""

    rule: StoredRule
    kind: str
    period: int
    """For a predecessor, the generations before its target."""
    columns: int
    rows: int | None
    """None for a ship of any length."""
    symmetry: str
    headings: tuple[Offset, ...] = ((0, 0),)
    """The displacements to try. No symmetry of both the rule and the box takes one of them to another."""
    colours: int | None = None
    target: tuple[tuple[int, int, int], ...] = ()
    """The cells that a predecessor must become, with their box at the origin."""
    parity: int = 0
    """Of a find's generation, where the background flashes."""

    @property
    def automaton(self) -> Automaton:
        return automaton_of(entries.rule_of(self.rule))

    @property
    def is_mirrored(self) -> bool:
        return self.symmetry != "none"

    @property
    def bounds(self) -> dict[str, Any]:
        """What a search that is complete has covered."""
        bounds = {"rule": self.rule.name, "kind": self.kind, "cols": self.columns, "rows": self.rows}
        bounds |= {"symmetry": self.symmetry, "colours": self.colours}
        if self.kind == "predecessor":
            return bounds | {"generations": self.period}
        return bounds | {"period": self.period, "displacements": self.headings}

    @property
    def target_cells(self) -> Cells:
        return np.array(self.target, np.int64)


def prime_factors(number: int) -> list[int]:
    divisors = [each for each in range(2, number + 1) if number % each == 0]
    return [each for each in divisors if not any(each % smaller == 0 for smaller in divisors if smaller < each)]


def check_keywords(kind: str, **given: Any) -> None:
    """Check that the keywords suit the kind. Each belongs to one, which needs all of its own but `generations`."""
    owners = {"speed": "spaceship", "period": "oscillator", "pattern": "predecessor", "generations": "predecessor"}
    for name, value in given.items():
        if value is not None and owners[name] != kind:
            raise QuadratError(f"only a search for {owners[name]}s takes the {name}")
        if value is None and owners[name] == kind and name != "generations":
            raise QuadratError(f"a search for {kind}s needs the {name}")


def periodic(
    rule: Rule,
    kind: str,
    speed: str | None,
    period: int | None,
    columns: int | None,
    rows: int | None,
    symmetry: str,
    colours: int | None,
) -> Request:
    """Return a request for a spaceship, an oscillator or a still life."""
    automaton = _checked_automaton(rule)
    stride, displacement = len(automaton.phases), (0, 0)
    if columns is None:
        raise QuadratError("give the width to search", option="cols")
    if rows is None and kind != "spaceship":
        raise QuadratError("give the height to search", option="rows")
    if speed is not None:
        period, displacement = parse_speed(speed, automaton)
    elif period is None:
        # Where the background flashes, what is as still as can be has period 2.
        period = stride
    elif whole(period, "the period") < 2:
        raise QuadratError("an oscillator's period is at least 2; what has period 1 is a still-life")
    if period > MAX_PERIOD:
        raise LimitError(f"the period can be at most {MAX_PERIOD}")
    if period % stride:
        raise QuadratError(f"odd and even generations differ in {rule}, so every period is even")
    if colours is not None:
        if automaton.uncoloured is None:
            raise QuadratError(f"{rule} is not a colour variant, so its objects have no colours to count")
        if not 1 <= whole(colours, "the number of colours") < rule.states:
            raise QuadratError(f"{rule} has from 1 to {rule.states - 1} colours", option="colours")
        colours = int(colours)
    request = _in_box(rule, kind, int(period), columns, rows, symmetry)
    if request.is_mirrored and displacement[0]:
        raise QuadratError("a ship that is alike on its left and right can only move up or down", option="symmetry")
    return replace(request, headings=_headings(displacement, request), colours=colours)


def predecessor(pattern: Pattern, generations: int, columns: int | None, rows: int | None, symmetry: str) -> Request:
    """Return a request for a predecessor. By default, the box is as far around the pattern as light goes."""
    automaton = _checked_automaton(pattern.rule)
    if not 1 <= whole(generations, "the number of generations") <= MAX_PERIOD:
        raise QuadratError(f"the number of generations must be from 1 to {MAX_PERIOD}", option="generations")
    _, _, width, height = pattern.bbox or (0, 0, 0, 0)
    if max(width, height) > MAX_SIDE:
        raise LimitError(f"a predecessor can be sought only for a pattern of up to {MAX_SIDE} by {MAX_SIDE}")
    columns = width + 2 * generations if columns is None else columns
    rows = height + 2 * generations if rows is None else rows
    request = _in_box(pattern.rule, "predecessor", int(generations), columns, rows, symmetry)
    cells = arrays.normalised(arrays.of_pattern(pattern))
    if request.is_mirrored:
        is_alike = np.array_equal(cells, mirrored(cells, width))
        if not is_alike or (width % 2 == 0) != (symmetry == "even"):
            raise QuadratError(f"the pattern has no {symmetry} symmetry, so no such predecessor", option="symmetry")
    parity = (pattern.generation - generations) % len(automaton.phases)
    return replace(request, target=tuple(map(tuple, cells.tolist())), parity=int(parity))


def mirrored(cells: Cells, width: int) -> Cells:
    """Return cells with left and right exchanged, in the columns from 0 to `width`."""
    return arrays.ordered(cells * (-1, 1, 1) + (width - 1, 0, 0))


def _checked_automaton(rule: Rule) -> Automaton:
    entries.stored_rule(rule)
    automaton = automaton_of(rule)
    if automaton.sums is not None or automaton.radius > 1 or automaton.checkered:
        raise QuadratError(f"the solvers need one transition on the nine nearest cells, and {rule} has none")
    if plain := unmarked_rule(rule):
        raise QuadratError(f"the objects of {rule} are those of {plain} with marks, so solve in {plain}", option="rule")
    if not all(phase.has_quiet_background for phase in automaton.phases):
        raise QuadratError(f"empty space doesn't stay empty in {rule}, so it has no finite objects")
    return automaton


def _in_box(rule: Rule, kind: str, period: int, columns: int, rows: int | None, symmetry: str) -> Request:
    columns, rows = whole(columns, "cols"), None if rows is None else whole(rows, "rows")
    for name, side in (("cols", columns), ("rows", 1 if rows is None else rows)):
        if side < 1:
            raise QuadratError(f"{name} must be at least 1", option=name)
        if side > MAX_SIDE:
            raise LimitError(f"the box can be at most {MAX_SIDE} by {MAX_SIDE}", option=name)
    if symmetry not in SYMMETRIES:
        raise QuadratError(f"the symmetry is one of {', '.join(SYMMETRIES)}; not {quoted(str(symmetry))}")
    if symmetry != "none":
        if not any(each.matrix == _LEFT_TO_RIGHT and not each.pieces for each in automaton_of(rule).symmetries):
            raise QuadratError(f"{rule} doesn't treat left and right alike, cell for cell", option="symmetry")
        # Only an even width has even symmetry, and only an odd one has a middle column.
        if (columns % 2 == 0) != (symmetry == "even"):
            columns -= 1
        if columns < (3 if symmetry == "gutter" else 1):
            raise QuadratError(f"the box is too narrow for {symmetry} symmetry", option="cols")
    return Request(entries.stored_rule(rule), kind, period, columns, rows, symmetry)


def _headings(displacement: Offset, request: Request) -> tuple[Offset, ...]:
    """Return the displacements to try for a speed, less those that a symmetry of the rule and the box repeats."""
    automaton = request.automaton
    images = {motion(*displacement) for motion in automaton.motions}
    if displacement[0] == 0:
        images = {(x, y) for x, y in images if x == 0}
    keeping_box = []
    for each in automaton.symmetries:
        a, b, c, d = each.matrix
        is_square = request.rows == request.columns and not request.is_mirrored
        if len(each.pieces) <= 1 and (b == c == 0 or (a == d == 0 and is_square)):
            keeping_box.append(each)
    headings: list[Offset] = []
    for image in sorted(images, key=lambda image: image[::-1]):
        is_new = not any(each(*image) in headings for each in keeping_box)
        if is_new and max(map(abs, image)) <= request.period:
            headings.append(image)
    return tuple(headings)


def shorter_periods(period: int, heading: Offset, stride: int) -> list[int]:
    """Return the greatest periods that a pattern could have instead, if it is back at this heading after `period`."""
    common = math.gcd(period // stride, *heading)
    return [period // prime for prime in prime_factors(common)]
