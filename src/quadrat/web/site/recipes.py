"""The recipes on a site's pages. Laying them out is most of an export's work, so worker processes share it."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import quadrat
from quadrat.errors import QuadratError
from quadrat.properties import Entry
from quadrat.web import syntheses
from quadrat.web.syntheses import Recipes

# An object of up to so many cells gets a recipe in each number of colours. Pricing all its colourings, as a server's
# page does, would take a second for each object.
MOST_CELLS_BY_COLOURS = {2: 10, 3: 8, 4: 8}


@dataclass(frozen=True)
class EntryRecipes:
    """An entry's own recipe, and for some numbers of colours, its cheapest known colouring with that one's recipe."""

    own: Recipes = field(default_factory=lambda: Recipes([]))
    in_colour: "dict[int, tuple[quadrat.Pattern, Recipes]]" = field(default_factory=dict)


class RecipeWork:
    """Finds the recipes of some entries, each in the numbers of colours that it comes with."""

    def __init__(self, catalog: "quadrat.Catalog", wanted: list[tuple[Entry, list[int]]]) -> None:
        self._catalog, self._wanted = catalog, wanted

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_worker, (self._catalog.file, self._wanted)

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, list[EntryRecipes]]:
        catalog, deadline, found = self._catalog, time.monotonic() + seconds, []
        for entry, colours in self._wanted:
            own = syntheses.recipes_of(catalog, entry, None, 1)
            found.append(EntryRecipes(own, _in_colour(catalog, entry, colours)))
            if time.monotonic() > deadline:
                break
        return start + len(found), found


# A worker keeps its catalog open, since a new one's first queries take longer than a recipe does.
_opened = cache(partial(quadrat.open_catalog, read_only=True))


def _in_worker(file: Path, wanted: list[tuple[Entry, list[int]]]) -> RecipeWork:
    return RecipeWork(_opened(file), wanted)


def _in_colour(
    catalog: "quadrat.Catalog", entry: Entry, numbers: list[int]
) -> "dict[int, tuple[quadrat.Pattern, Recipes]]":
    found = {}
    for colours in numbers:
        # No colouring with so many colours may last, or the rule may have no variant in colour.
        with suppress(QuadratError):
            recipe = catalog.recipe(catalog.load(entry), colours=colours)
            if recipe.steps:
                last = recipe.steps[-1]
                made = quadrat.Pattern.from_cells(last.pattern.advanced(last.generations).cells(), last.pattern.rule)
                found[colours] = made, Recipes([recipe], exhaustive=recipe.exhaustive)
    return found
