"""An entry's colourings and recipes, as far as a page can show them.

In an address, a colouring is two hexadecimal digits for each cell of the shape, in reading order: its state, less one.
"""

import re
from dataclasses import dataclass
from typing import Any

import quadrat
from quadrat.api.catalog import Catalog
from quadrat.errors import CatalogError, LimitError, QuadratError
from quadrat.properties import Entry
from quadrat.rules.coloured import quad_variant
from quadrat.rules.rule import Rule, automaton_of
from quadrat.web import pasting

_MAX_CELLS, _MAX_PERIOD, MAX_COLOURS = 100, 64, 4


@dataclass(frozen=True)
class Recipes:
    """The recipes that a page shows, the cheapest first, or why it has none."""

    known: "list[quadrat.Recipe | quadrat.Alternative]"
    impossible: str | None = None
    """Why there can be none."""
    exhaustive: bool = True
    limit: str | None = None
    """The limit that kept the page from looking for any."""
    searchable: bool = True
    """Whether a search could find one."""


def code_of(pattern: "quadrat.Pattern") -> str:
    """Return what an address calls a colouring."""
    return bytes(state - 1 for _, _, state in pattern.cells()).hex()


def colourings_of(catalog: Catalog, entry: Entry, **asked: Any) -> "quadrat.ColouringPage | None":
    """Return some colourings of an entry's shape, as `Catalog.recipe_page` does; or None if pages show it in none."""
    rule = colour_rule(catalog, entry)
    return catalog.recipe_page(_shape(entry, rule), **asked) if rule and rule.states - 1 <= MAX_COLOURS else None


def coloured(catalog: Catalog, entry: Entry, code: str) -> "quadrat.Pattern":
    """Return the entry's shape in the colouring that the code names."""

    if (rule := colour_rule(catalog, entry)) is None:
        raise QuadratError("this entry's colourings are not shown here")
    cells = list(_shape(entry, rule).cells())
    if not re.fullmatch(f"([0-9a-f]{{2}}){{{len(cells)}}}", code) or max(bytes.fromhex(code)) >= rule.states - 1:
        raise QuadratError(
            f"a colouring is two hexadecimal digits for each of the {len(cells)} cells, below the number of colours"
        )
    colours = bytes.fromhex(code)
    return quadrat.Pattern.from_cells(
        [(x, y, colour + 1) for (x, y, _), colour in zip(cells, colours, strict=True)], rule
    )


def recipes_of(catalog: Catalog, entry: Entry, colouring: "quadrat.Pattern | None", most: int) -> Recipes:
    """Return the cheapest few recipes, for the entry as it is or for one of its colourings."""
    if colouring is None and not may_have_recipe(entry):
        return Recipes([])
    if _is_large(entry):
        return Recipes([], limit=f"pages lay out recipes up to {_MAX_CELLS} cells and period {_MAX_PERIOD}")
    try:
        recipe = catalog.recipe(colouring or catalog.load(entry), alternatives=most - 1)
    except LimitError as error:
        return Recipes([], limit=str(error))
    except CatalogError:
        raise
    except QuadratError as error:
        # The rule lacks the glider, or these colours don't last.
        return Recipes([], str(error))
    known: list[Any] = [recipe, *recipe.alternatives] if recipe.steps else []
    return Recipes(known, recipe.impossible, recipe.exhaustive, searchable=not recipe.unsearchable)


def may_have_recipe(entry: Entry) -> bool:
    """Return whether it is worth asking for an entry's recipe."""
    # A constellation or an active pattern has no stored cost, but its recipe may be put together when it is asked for.
    is_composed = entry.structure == "constellation" or entry.kind in ("methuselah", "settles", "dies")
    return bool(entry.cost or (is_composed and entry.rle and not _is_large(entry)))


def _is_large(entry: Entry) -> bool:
    return (entry.population or 0) > _MAX_CELLS or (entry.period or 0) > _MAX_PERIOD


def colour_rule(catalog: Catalog, entry: Entry) -> Rule | None:
    """Return the rule of an entry's colourings; or None if it has none, or is too large for a page."""
    if not (entry.rle and entry.apgcode) or _is_large(entry):
        return None
    rule = catalog.rule_of(entry)
    automaton = automaton_of(rule)
    if automaton.uncoloured:
        return rule
    return quad_variant(rule) if automaton.takes_colours and automaton.transition_groups is not None else None


def _shape(entry: Entry, rule: Rule) -> "quadrat.Pattern":
    """Return an entry's shape in one colour, lying as its apgcode decodes."""
    return pasting.readings(entry.shape or entry.apgcode or "", rule, lambda: None, override=True)[0]()
