"""What the rectangle search is asked for, checked before any work is done."""

from dataclasses import dataclass
from typing import Any

from quadrat.analysis.analyse import METHUSELAH_CELLS, METHUSELAH_LIFESPAN, MOST_GENERATIONS
from quadrat.analysis.observer import MAX_CYCLE_PERIOD
from quadrat.catalog import entries
from quadrat.counts import whole
from quadrat.errors import QuadratError
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.arguments import one_of, within
from quadrat.search.rectangle.space import PatternSpace
from quadrat.store.jobs import Specification
from quadrat.store.records import StoredRule

JOB = "rectangle"
KINDS = ("still-life", "oscillator", "spaceship", "methuselah")
"""They are in the order of `native.structs`."""
MAX_CELLS = 100
LONGEST_PERIOD, LONGEST_LIFE = 100, 100_000
"""What `max_generation` is by default."""


@dataclass(frozen=True)
class Request:
    """A request is for one kind of pattern in a rectangle. `cells` is 0 for any number of them."""

    rule: StoredRule
    kind: str
    rows: int
    columns: int
    cells: int
    max_generation: int
    min_lifespan: int
    find_all: bool = False
    constellations: bool = False
    """Whether pseudo objects and constellations are stored too."""
    source: str = "search"

    @property
    def space(self) -> PatternSpace:
        return PatternSpace(entries.rule_of(self.rule), self.rows, self.columns, self.cells)

    @property
    def most_cells(self) -> int:
        """The most cells that a find can have."""
        if self.kind == "methuselah":
            return self.cells or min(self.space.slots, METHUSELAH_CELLS - 1)
        return self.cells or self.space.slots

    @property
    def specification(self) -> Specification:
        names = "kind", "rows", "columns", "cells", "max_generation", "min_lifespan"
        return Specification(JOB, self.rule, {name: getattr(self, name) for name in names})

    @property
    def bounds(self) -> dict[str, Any]:
        """What a search that is complete has covered."""
        bounds = {"rule": self.rule.name, "kind": self.kind, "rows": self.rows, "cols": self.columns}
        bounds |= {"min_cells": self.cells or 1, "max_cells": self.most_cells}
        return bounds | {"max_generation": self.max_generation, "min_lifespan": self.min_lifespan or None}


def checked(
    rule: Rule, kind: str, rows: int, columns: int, cells: int, most: int | str | None, least: int | str | None
) -> Request:
    """Check a request, and fill in its defaults. `most` is the maximum generation, and `least` the least lifespan."""
    kind, rows, columns = one_of(KINDS, kind, "a search is for a"), whole(rows, "rows"), whole(columns, "cols")
    if automaton_of(rule).sums is not None:
        raise QuadratError(f"this search works only in rules on the nine nearest cells, not in {rule}", option="rule")
    if min(rows, columns) < 1 or rows * columns > MAX_CELLS:
        raise QuadratError(f"the rectangle must have from 1 to {MAX_CELLS} cells, not {rows} by {columns}")
    if cells:
        cells = within("cells", cells, 1, PatternSpace(rule, rows, columns, 0).slots, "the number of cells")
    if kind == "methuselah":
        least = within("min_lifespan", METHUSELAH_LIFESPAN if least is None else least, 1, MOST_GENERATIONS // 4)
        most = within("max_generation", max(LONGEST_LIFE, 4 * least) if most is None else most, least, MOST_GENERATIONS)
    elif kind == "still-life":
        least, most = 0, 1
    else:
        least, most = 0, within("max_generation", LONGEST_PERIOD if most is None else most, 1, MAX_CYCLE_PERIOD)
    return Request(entries.stored_rule(rule), kind, rows, columns, cells, most, least)
