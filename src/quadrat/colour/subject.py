"""What the colour and synthesis calls ask about: a shape, its colours, and the rule that they are in."""

import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells, plain
from quadrat.analysis.observer import Cycle, Observer
from quadrat.colour.ancestry import Colours, Palette
from quadrat.colour.colourings import Shape
from quadrat.counts import whole
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.coloured import birth_counts, quad_variant, variant_of
from quadrat.rules.lifelike import TwoState
from quadrat.rules.lookup import RuleSpec
from quadrat.rules.rule import Rule, automaton_of, built_in, file_text_of

MAX_CELLS, MAX_PERIOD = 20_000, 4096


def observer_of(rule: Rule) -> Observer:
    """Return this thread's observer of a rule. An observer holds work in progress, so threads can't share one."""
    return _observer(rule, threading.get_ident())


@lru_cache(maxsize=64)
def _observer(rule: Rule, thread: int) -> Observer:
    return Observer(rule)


@lru_cache(maxsize=16)
def palette_of(rule: Rule) -> Palette:
    """Return a rule's colours."""
    return Palette(automaton_of(rule))


@dataclass(frozen=True)
class Subject:
    """A subject is the cells that a call asks about, with their rule."""

    cells: Cells
    rule: Rule

    @property
    def observer(self) -> Observer:
        return observer_of(self.rule)

    @property
    def shapes(self) -> Observer:
        """This is the observer of the two-state rule that the subject's shape follows."""
        return self.observer.plain if automaton_of(self.rule).uncoloured else self.observer

    @property
    def palette(self) -> Palette:
        return palette_of(self.rule)

    @cached_property
    def _cycle(self) -> Cycle | None:
        return self.shapes.cycle(plain(self.cells), MAX_PERIOD)

    @property
    def is_periodic(self) -> bool:
        return self._cycle is not None

    @property
    def cycle(self) -> Cycle:
        """This is the cycle of the subject's shape. Raises QuadratError if it has none."""
        if self._cycle is None:
            raise QuadratError(
                f"its shape must be a still life, oscillator or spaceship, of period up to {MAX_PERIOD:,}"
            )
        return self._cycle

    @cached_property
    def colour_period(self) -> int:
        """This is the period of the colouring that the subject's own settles into."""
        if self.cycle.period == 1 and not self.cycle.moves:
            return 1
        return self.cycle.period * int(self.shape.settled(own_colours(self))[1][0])

    @cached_property
    def code(self) -> str:
        """This is the apgcode of the subject's shape."""
        return canonical.of_cycle(self.cycle, self.shapes).code

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.cycle, self.shapes, self.palette)

    def rle(self, colouring: Colours) -> str:
        """Return the RLE of the subject's shape in a colouring."""
        return arrays.to_rle(self.shape.coloured(colouring), self.rule)

    def check_count(self, count: int | None) -> None:
        """Raise QuadratError if the rule doesn't have so many colours."""
        if count is not None and not 1 <= whole(count, "the number of colours") <= self.palette.size:
            raise QuadratError(f"{self.rule} has {self.palette.size} colours, so their number must be from 1 to that")


def subject_of(pattern: Pattern, rule: RuleSpec | None = None, coloured: bool = True) -> Subject:
    """Return a pattern as a subject, in `rule` if given. If it must be `coloured`, two states get QuadLife's
    colours.
    """
    if not isinstance(pattern, Pattern):
        raise QuadratError(f"give a Pattern, not {type(pattern).__name__}")
    if rule is not None:
        pattern = pattern.with_rule(rule)
    found, automaton = pattern.rule, automaton_of(pattern.rule)
    # A colour variant is named after a rulestring, which MAP rules and Wolfram's lack.
    has_variants = automaton.takes_colours and automaton.transition_groups is not None
    if found.bounded or not (automaton.uncoloured or has_variants):
        raise QuadratError(
            "colours and recipes need a colour variant, or a two-state Life-like or isotropic rule without B0, "
            f"on the unbounded plane; not {found}"
        )
    # A table that behaves as a built-in rule is taken as that rule, as the catalog takes it.
    if file_text_of(found) and automaton.name:
        found = built_in(automaton)
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    if not 0 < pattern.population <= MAX_CELLS or max(width, height) > 1 << 30:
        raise QuadratError(f"the pattern must have from 1 to {MAX_CELLS:,} cells, within 2^30 of one another")
    near = pattern if max(abs(x), abs(y)) < 1 << 30 else pattern.shifted(-x, -y)
    return Subject(arrays.of_pattern(near), quad_variant(found) if coloured and found.states == 2 else found)


def in_two_colours(subject: Subject) -> Subject | None:
    """Return the subject in the variant of its rule that has only two colours, which is far quicker to search.

    The result is None if that would be no smaller, or would not behave as the subject's own two colours do. While every
    birth has three parents, two of them have one colour, and on any figure the child has that.
    """
    plain_rule = automaton_of(subject.rule).uncoloured
    if subject.palette.size <= 2 or len(automaton_of(subject.rule).figures) > 1 or not isinstance(plain_rule, TwoState):
        return None
    if any(count != 3 for count in birth_counts(plain_rule)):
        return None
    used, colours = np.unique(subject.cells[:, 2], return_inverse=True)
    if len(used) > 2:
        return None
    return Subject(np.column_stack([subject.cells[:, :2], colours + 1]), variant_of(subject.shapes.rule, "Line"))


def own_colours(subject: Subject) -> Colours:
    """Return the subject's colouring, as an array of one row."""
    return (subject.cells[None, :, 2] - 1).astype(np.uint8)


@dataclass(frozen=True, kw_only=True)
class Colouring:
    """This is a lasting colouring, as `rle` and as a `pattern`, with its number of `colours` and its `period`."""

    rle: str
    colours: int
    period: int
    cost: int | None = None
    """In a table of recipes, the gliders in its cheapest known one."""
    cost_proved: bool = False
    """Whether no recipe at all can be cheaper."""
    exhaustive: bool = True
    """False if the search for recipes left some colourings untried, so that the stored steps may do better."""
    _cells: Cells = field(repr=False, compare=False)
    _rule: Rule = field(repr=False)

    @property
    def pattern(self) -> Pattern:
        """The colouring as a pattern has its corner at the origin."""
        return arrays.to_pattern(arrays.normalised(self._cells), self._rule)


def is_least_cost(cost: int | None) -> bool:
    """Say whether a cost is proved least. One glider makes only itself, so nothing else can cost less than two."""
    return cost is not None and cost <= 2


def colourings_of(
    shape: Shape, rule: Rule, lasting: Colours, wanted: int | None, costs: dict[bytes, int], exhaustive: bool = True
) -> list[Colouring]:
    """Describe some lasting colourings of a shape, or those with the `wanted` number of colours. Fewest come first."""
    counts = shape.colour_counts(lasting)
    chosen = counts.argsort(kind="stable") if wanted is None else np.flatnonzero(counts == wanted)
    described = []
    for row, laps in zip(chosen.tolist(), shape.settled(lasting[chosen])[1].tolist(), strict=True):
        cells, cost = shape.coloured(lasting[row]), costs.get(lasting[row].tobytes())
        described.append(
            Colouring(
                rle=arrays.to_rle(cells, rule),
                colours=int(counts[row]),
                period=laps * shape.cycle.period,
                cost=cost,
                cost_proved=is_least_cost(cost),
                exhaustive=exhaustive,
                _cells=cells,
                _rule=rule,
            )
        )
    return described
