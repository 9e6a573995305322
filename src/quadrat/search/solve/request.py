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
from quadrat.search.solve import symmetries
from quadrat.store.records import StoredRule

KINDS = ("spaceship", "oscillator", "still-life", "predecessor")
MAX_SIDE, MAX_PERIOD = 256, 100
ANY_LIVE = -1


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
    fixed: tuple[tuple[int, int, int], ...] | None = None
    """The cells of the first phase that are given, each in a state or in ANY_LIVE. With these the box is at (0, 0), and
    so is the origin of the `target`."""

    @property
    def automaton(self) -> Automaton:
        return automaton_of(entries.rule_of(self.rule))

    @property
    def is_mirrored(self) -> bool:
        return self.symmetry in symmetries.MIRRORS

    @property
    def is_anchored(self) -> bool:
        """Whether the first phase lies in the box where that is. Otherwise it may be moved, or be taken later."""
        return self.fixed is not None or self.symmetry not in ("none", *symmetries.MIRRORS)

    @property
    def live_cells(self) -> Cells:
        """The fixed cells that are alive."""
        return np.array([cell for cell in self.fixed or () if cell[2]], np.int64).reshape(-1, 3)

    @property
    def specification(self) -> dict[str, Any]:
        """What makes two searches in one rule the same search."""
        values = {name: value for name, value in vars(self).items() if name != "rule"}
        if self.fixed is None:
            del values["fixed"]
        return values

    @property
    def bounds(self) -> dict[str, Any]:
        """What a search that is complete has covered."""
        bounds = {"rule": self.rule.name, "kind": self.kind, "cols": self.columns, "rows": self.rows}
        bounds |= {"symmetry": self.symmetry, "colours": self.colours, "fixed_cells": len(self.fixed or ())}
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
    on: Pattern | None,
    off: Pattern | None,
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
    if symmetry == "glide" and period % (2 * stride):
        raise QuadratError(f"glide symmetry needs a period that {2 * stride} divides", option="symmetry")
    request = replace(request, colours=colours, fixed=_fixed_cells(request, on, off, (0, 0)))
    return replace(request, headings=_headings(displacement, request))


def predecessor(
    pattern: Pattern,
    generations: int,
    columns: int | None,
    rows: int | None,
    symmetry: str,
    on: Pattern | None,
    off: Pattern | None,
) -> Request:
    """Return a request for a predecessor. By default, the box is as far around the pattern as light goes."""
    automaton = _checked_automaton(pattern.rule)
    if not 1 <= whole(generations, "the number of generations") <= MAX_PERIOD:
        raise QuadratError(f"the number of generations must be from 1 to {MAX_PERIOD}", option="generations")
    left, top, width, height = pattern.bbox or (0, 0, 0, 0)
    if max(width, height) > MAX_SIDE:
        raise LimitError(f"a predecessor can be sought only for a pattern of up to {MAX_SIDE} by {MAX_SIDE}")
    corner = (left - generations, top - generations) if columns is None and rows is None else (0, 0)
    columns = width + 2 * generations if columns is None else columns
    rows = height + 2 * generations if rows is None else rows
    request = _in_box(pattern.rule, "predecessor", int(generations), columns, rows, symmetry)
    if request.is_anchored:
        raise QuadratError(f"a predecessor's symmetry is none, {', '.join(symmetries.MIRRORS)}", option="symmetry")
    cells, fixed = arrays.of_pattern(pattern.shifted(-left, -top)), _fixed_cells(request, on, off, corner)
    if fixed is not None:
        x, y = left - corner[0], top - corner[1]
        if min(x, y, request.columns - x - width, rows - y - height) < -generations:
            raise QuadratError(f"with fixed cells the box is at (0, 0), and the pattern at {left, top} is out of reach")
        cells, width = arrays.shifted(cells, x, y), request.columns
    if request.is_mirrored:
        is_alike = np.array_equal(cells, symmetries.of_box(symmetry, range(width), range(height)).image(cells))
        if not is_alike or (width % 2 == 0) != (symmetry == "even"):
            where = "" if fixed is None else " about the middle of the box"
            raise QuadratError(f"the pattern has no {symmetry} symmetry{where}, as it would need", option="symmetry")
    parity = (pattern.generation - generations) % len(automaton.phases)
    return replace(request, target=tuple(map(tuple, cells.tolist())), parity=int(parity), fixed=fixed)


def _fixed_cells(
    request: Request, on: Pattern | None, off: Pattern | None, corner: Offset
) -> tuple[tuple[int, int, int], ...] | None:
    """Return the cells that are given, as they lie in a box that has this corner."""
    if on is None and off is None:
        return None
    if request.rows is None:
        raise QuadratError("fixed cells lie in a box, so give its height", option="rows")
    box, states = (*corner, request.columns, request.rows), {}
    for option, pattern in (("off", off), ("on", on)):
        if pattern is None:
            continue
        if not isinstance(pattern, Pattern):
            raise QuadratError(f"give a Pattern, as from quadrat.load, not {type(pattern).__name__}", option=option)
        # All that is outside the box is dead anyway.
        inside = pattern.cropped(*box)
        if option == "on" and inside != pattern:
            raise QuadratError(f"some live cells lie outside the box, whose corner and size are {box}", option="on")
        for x, y, state in inside.shifted(-corner[0], -corner[1]).cells():
            if option == "off":
                states[x, y] = 0
            elif (x, y) in states:
                raise QuadratError(f"the cell at {x + corner[0], y + corner[1]} is to be both alive and dead")
            elif state >= request.automaton.states:
                raise QuadratError(f"{request.rule.name} has no state {state}", option="on")
            else:
                states[x, y] = ANY_LIVE if pattern.rule.states == 2 else state
    return tuple(sorted((x, y, state) for (x, y), state in states.items()))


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
    if symmetry not in symmetries.NAMES:
        raise QuadratError(f"the symmetry is one of {', '.join(symmetries.NAMES)}; not {quoted(str(symmetry))}")
    if symmetry in ("diagonal", "quarter-turn") and columns != rows:
        raise QuadratError(f"{symmetry} symmetry needs as many rows as columns", option="rows")
    if symmetry in symmetries.MIRRORS:
        # Only an even width has even symmetry, and only an odd one has a middle column.
        if (columns % 2 == 0) != (symmetry == "even"):
            columns -= 1
        if columns < (3 if symmetry == "gutter" else 1):
            raise QuadratError(f"the box is too narrow for {symmetry} symmetry", option="cols")
        symmetries.check_rule(rule, symmetry, (0, 0))
    return Request(entries.stored_rule(rule), kind, period, columns, rows, symmetry)


def _headings(displacement: Offset, request: Request) -> tuple[Offset, ...]:
    """Return the displacements to try for a speed, less those that a symmetry of the rule and the box repeats."""
    automaton = request.automaton
    images = {motion(*displacement) for motion in automaton.motions}
    if displacement[0] == 0:
        images = {(x, y) for x, y in images if x == 0}
    images = {image for image in images if symmetries.allows(request.symmetry, image)}
    if not images:
        raise QuadratError(symmetries.WAYS[request.symmetry], option="symmetry")
    if request.symmetry == "glide" and min(images)[0] and request.columns != request.rows:
        raise QuadratError("glide symmetry along a diagonal needs as many rows as columns", option="rows")
    symmetries.check_rule(entries.rule_of(request.rule), request.symmetry, min(images))
    keeping_box = []
    for each in automaton.symmetries:
        a, b, c, d = each.matrix
        is_square = request.rows == request.columns and not request.is_mirrored
        # Fixed cells tell all directions apart.
        if request.fixed is None and len(each.pieces) <= 1 and (b == c == 0 or (a == d == 0 and is_square)):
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
