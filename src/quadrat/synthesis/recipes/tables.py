"""Tables of an object's colourings with their costs, whole or a page at a time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.colour.ancestry import from_keys, keys_of
from quadrat.colour.subject import Colouring, Subject, colourings_of, in_two_colours
from quadrat.errors import LimitError, QuadratError, warn
from quadrat.store.database import Database
from quadrat.synthesis.recipes.costs import graph_to
from quadrat.synthesis.recipes.routes import RouteSearch, shape_of
from quadrat.synthesis.steps import gliders

_SAMPLED = "some steps have too many colourings to try, so cheaper ones or others may exist"
# A page lists the colourings that have no recipe only if there are at most this many to try.
_MOST_TRIED = 4**10


@dataclass(frozen=True, kw_only=True)
class ColouringPage:
    """One page of an object's colourings. Those with the fewest colours come first, and then the cheapest."""

    rows: tuple[Colouring, ...]
    total: int
    """The number of colourings that pass the filters, on all the pages together."""
    by_colours: dict[int, int]
    """How many colourings have each number of colours, whatever the filters."""
    known_by_colours: dict[int, int]
    """How many of those have a known recipe."""
    all_listed: bool
    """False if the object has too many colourings to list, so that only those with a recipe are counted."""
    exhaustive: bool
    """False if the search for recipes left some colourings untried, so that the stored steps may do better."""


def table(
    database: Database, subject: Subject, colours: int | None, known_only: bool, limit: int | None
) -> list[Colouring]:
    """Return the lasting colourings with their costs, lying as the shape's apgcode decodes."""
    subject.check_count(colours)
    gliders.plain_rule(subject.rule)
    shape = shape_of(subject.code, subject.shapes, subject.palette)
    if not known_only:
        shape.check_few(limit)
    costs, exhaustive = _costs(database, subject, colours in (None, 2))
    if not exhaustive:
        warn(_SAMPLED)
    if known_only:
        lasting = from_keys(sorted(costs), len(shape.cells))
    else:
        try:
            lasting = shape.all_lasting()
        except LimitError as error:
            raise LimitError(f"{error}; those that have a recipe can still be listed", option="known") from None
    return colourings_of(shape, subject.rule, lasting, colours, costs, exhaustive)


def page(
    database: Database, subject: Subject, colours: int | None, known_only: bool, offset: int, count: int
) -> ColouringPage:
    """Return one page of the table. Only its own rows are written as RLE, which is most of a large table's work."""
    subject.check_count(colours)
    if offset < 0 or count < 0:
        raise QuadratError("the offset and the count can't be negative")
    shape = shape_of(subject.code, subject.shapes, subject.palette)
    try:
        shape.check_few(_MOST_TRIED)
        lasting, all_listed = shape.all_lasting(), True
    except LimitError:
        all_listed = False
    costs, exhaustive = _costs(database, subject, all_listed) if gliders.has_glider(subject.rule) else ({}, True)
    if not all_listed:
        lasting = from_keys(sorted(costs), len(shape.cells))
    counts, row_costs = shape.colour_counts(lasting), np.array([costs.get(key, np.inf) for key in keys_of(lasting)])
    is_known = np.isfinite(row_costs)
    rows = np.lexsort((row_costs, counts))
    if colours is not None:
        rows = rows[counts[rows] == colours]
    if known_only:
        rows = rows[is_known[rows]]
    shown = lasting[rows[offset : offset + count]]
    return ColouringPage(
        rows=tuple(colourings_of(shape, subject.rule, shown, None, costs, exhaustive)),
        total=len(rows),
        by_colours=dict(Counter(sorted(counts.tolist()))),
        known_by_colours=dict(Counter(sorted(counts[is_known].tolist()))),
        all_listed=all_listed,
        exhaustive=exhaustive,
    )


def _costs(database: Database, subject: Subject, tries_two: bool) -> tuple[dict[bytes, int], bool]:
    """Return the cost of each colouring that the stored steps make, and whether the search for them was exhaustive.

    If it wasn't, `tries_two` adds the colourings that only a search in two colours reaches.
    """
    code, graph = subject.code, graph_to(database, subject.shapes.rule.digest, [subject.code])
    routes = RouteSearch(graph, [code], subject.shapes, subject.palette)
    routes.explore(routes.has_all)
    costs, plain = routes.costs(code), Subject(arrays.plain(subject.cells), subject.rule)
    if tries_two and not (routes.complete or routes.has_all(code)) and (simpler := in_two_colours(plain)):
        further = RouteSearch(graph, [code], simpler.shapes, simpler.palette)
        further.explore(further.has_all)
        costs = further.costs(code) | costs
    return costs, routes.complete
