"""The colourings of an object: counting and listing them, their periods, and Niemiec's blends.

Each call takes a still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from quadrat.analysis import cells as arrays
from quadrat.colour import blend as blending
from quadrat.colour.blend import Blend
from quadrat.colour.colourings import ancestry_of
from quadrat.colour.subject import Colouring, colourings_of, subject_of
from quadrat.counts import as_count
from quadrat.errors import QuadratError, quoted
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.lookup import RuleSpec

MAX_BLEND_GENERATIONS = 100_000

Value = Fraction | int | str | Sequence[Fraction | int | str]


@dataclass(frozen=True, kw_only=True)
class ColouringCount:
    """An object has `count` lasting colourings in all. `by_colours` has them for each number of colours."""

    rule: str
    count: int
    by_colours: dict[int, int]


@dataclass(frozen=True, kw_only=True)
class ColourPeriods:
    """These are the `periods` that an object can have in colour."""

    rule: str
    periods: list[int]
    exhaustive: bool
    """False if only a sample of the colourings was tried."""
    samples: int | None
    """The size of that sample."""
    witnesses: dict[int, str]
    """For each period, the RLE of a colouring that has it."""


@dataclass(frozen=True)
class BlendedCell:
    """A blended cell is a live cell with its exact colour: one number, or red, green and blue."""

    x: int
    y: int
    value: Fraction | tuple[Fraction, ...]


@dataclass(frozen=True, kw_only=True)
class BlendResult:
    """These are the `cells` of a blend at a `generation`, or at its equilibrium where that is None."""

    generation: int | None
    converges: bool | None
    """At equilibrium, False if the colours go round for ever, so that the values are their averages."""
    cells: tuple[BlendedCell, ...]


def count_colourings(pattern: Pattern, *, colours: int | None = None, rule: RuleSpec | None = None) -> ColouringCount:
    """Count an object's lasting colourings, up to its symmetries and exchanges of colour.

    Args:
        pattern: A still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
        colours: Count only the colourings with just this many colours.
        rule: A rule to take the pattern in, in place of its own.

    Returns:
        The count in all, and for each number of colours.

    Raises:
        QuadratError: The pattern is not periodic, or its rule has no colours.
        LimitError: It is no still life, and has too many colourings to try.

    Example:
        >>> quadrat.count_colourings(quadrat.load("beehive")).by_colours
        {1: 1, 2: 13, 3: 30, 4: 23}
    """
    subject = subject_of(pattern, rule)
    subject.check_count(colours)
    counts = {number: total for number, total in subject.shape.counts().items() if colours in (None, number)}
    return ColouringCount(rule=subject.rule.name, count=sum(counts.values()), by_colours=counts)


def list_colourings(
    pattern: Pattern, *, colours: int | None = None, limit: int | None = None, rule: RuleSpec | None = None
) -> list[Colouring]:
    """List an object's lasting colourings, each with its number of colours and its period.

    Args:
        pattern: A still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
        colours: List only the colourings with just this many colours.
        limit: Give up at once if there are more colourings than this to try.
        rule: A rule to take the pattern in, in place of its own.

    Returns:
        The colourings. Those with the fewest colours come first.

    Raises:
        QuadratError: The pattern is not periodic, or its rule has no colours.
        LimitError: There are too many colourings to try, or to list.

    Example:
        >>> [(each.colours, each.period) for each in quadrat.list_colourings(quadrat.load("blinker"))]
        [(1, 2), (2, 2)]
    """
    subject = subject_of(pattern, rule)
    subject.shape.check_few(limit)
    subject.check_count(colours)
    return colourings_of(subject.shape, subject.rule, subject.shape.all_lasting(), colours, costs={})


def colourings(pattern: Pattern, *, colours: int | None = None, rule: RuleSpec | None = None) -> Iterator[Pattern]:
    """Return the patterns of `list_colourings`, each made as it is asked for.

    Args:
        pattern: A still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
        colours: Give only the colourings with just this many colours.
        rule: A rule to take the pattern in, in place of its own.

    Returns:
        An iterator over the patterns.

    Raises:
        QuadratError: The pattern is not periodic, or its rule has no colours.
        LimitError: There are too many colourings to try, or to list.
    """
    return (each.pattern for each in list_colourings(pattern, colours=colours, rule=rule))


def colour_periods(pattern: Pattern, *, samples: int | str = 500_000, rule: RuleSpec | None = None) -> ColourPeriods:
    """Find the periods that an object can have in colour.

    Args:
        pattern: A still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
        samples: How many random colourings to try, if there are too many to try them all.
        rule: A rule to take the pattern in, in place of its own.

    Returns:
        The periods, a colouring that has each, and whether every colouring was tried.

    Raises:
        QuadratError: The pattern is not periodic, or its rule has no colours.
        LimitError: Some colouring takes over 100,000 of the shape's periods to return.

    Example:
        >>> quadrat.colour_periods(quadrat.load("glider")).periods
        [4, 12]
    """
    if (count := as_count(samples, "samples")) < 1:
        raise QuadratError("the number of samples must be at least 1")
    subject = subject_of(pattern, rule)
    found, exhaustive = subject.shape.periods(count)
    witnesses = {period: subject.rle(colours) for period, colours in found.items()}
    return ColourPeriods(
        rule=subject.rule.name,
        periods=list(found),
        exhaustive=exhaustive,
        samples=None if exhaustive else count,
        witnesses=witnesses,
    )


def blend(
    pattern: Pattern,
    *,
    generations: int | str | None = None,
    values: str | Iterable[Value] | None = None,
    rgb: bool = False,
    rule: RuleSpec | None = None,
) -> BlendResult:
    """Give each newborn cell the average of its parents' colours, in exact fractions.

    Args:
        pattern: The cells, in a colour variant or a two-state rule. It must be periodic unless `generations` is given.
        generations: How long to run it. Without this, the result is the equilibrium that its colours tend to.
        values: A number or a colour for each state from 1, like `"0,1/2,1"` or `["#ff0000", (0, 0, 1)]`. By default
            they run evenly from 0 to 1.
        rgb: Take the values from the rule's palette.
        rule: A rule to take the pattern in, in place of its own.

    Returns:
        Each live cell with its value.

    Raises:
        QuadratError: The values are malformed or too few, or the rule has no colours.
        LimitError: An equilibrium is asked for more than 400 cells.

    Example:
        >>> blinker = quadrat.load("AAB!", rule="QuadLife")
        >>> [str(cell.value) for cell in quadrat.blend(blinker, generations=1).cells]
        ['1/3', '0', '1/3']
    """
    if rgb and values:
        raise QuadratError("give values or rgb, but not both")
    count = None if generations is None else as_count(generations, "generations")
    if not 0 <= (count or 0) <= MAX_BLEND_GENERATIONS:
        raise QuadratError(
            f"a blend runs for up to {MAX_BLEND_GENERATIONS:,} generations; with none it gives the limit"
        )
    subject = subject_of(pattern, rule)
    states, cells = subject.cells[:, 2].tolist(), arrays.plain(subject.cells)
    table: list[Blend]
    if rgb:
        table = [tuple(Fraction(channel, 255) for channel in colour) for colour in subject.rule.palette[1:]]
    elif values:
        table = [_blend_of(value) for value in (values.split(",") if isinstance(values, str) else values)]
    else:
        table = [(Fraction(step, max(max(states) - 1, 1)),) for step in range(max(states))]
    if len(set(map(len, table))) > 1:
        raise QuadratError("the values must all be numbers, or all colours")
    if max(states) > len(table):
        raise QuadratError(f"the pattern has state {max(states)}, but there are {len(table)} values")
    given, converges = [table[state - 1] for state in states], None
    if count is None:
        lap = ancestry_of(cells, subject.cycle.period, subject.shapes, averaging=True)[1]
        blends, converges = blending.equilibrium(lap, given)
    else:
        cells, ancestry = ancestry_of(cells, count, subject.shapes, averaging=True)
        blends = blending.blended(ancestry, given)
    found = (
        BlendedCell(x, y, each if each[1:] else each[0]) for (x, y, _), each in zip(cells.tolist(), blends, strict=True)
    )
    return BlendResult(generation=count, converges=converges, cells=tuple(found))


def _blend_of(value: Value) -> Blend:
    """Read one of a blend's values."""
    text = ":".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()
    if re.fullmatch("#[0-9a-fA-F]{6}", text):
        return tuple(Fraction(channel, 255) for channel in bytes.fromhex(text[1:]))
    if all(re.fullmatch(r"-?[0-9]{1,50}(\.[0-9]{1,50}|/[1-9][0-9]{0,50})?", part) for part in text.split(":")):
        return tuple(map(Fraction, text.split(":")))
    raise QuadratError(f"{quoted(text)} is not a value; write 1/2, 0.25, #ff0000 or 1:0:0")
