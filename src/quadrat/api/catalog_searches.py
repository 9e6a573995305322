"""The list of the searches that are methods of `Catalog`. Each is written in its own folder's `call.py`."""

import functools
import inspect
from collections.abc import Callable
from typing import Concatenate, ParamSpec

from quadrat.api.catalog_base import CatalogBase, Result
from quadrat.search.catalyst.call import solve_catalyst
from quadrat.search.census.call import census
from quadrat.search.enumeration.call import enumerate
from quadrat.search.particles.call import survey
from quadrat.search.rectangle.call import continue_search, search
from quadrat.search.rulespace.call import solve_rule
from quadrat.search.solve.call import solve
from quadrat.store import classes
from quadrat.store.classes import ObjectClass
from quadrat.store.database import Database

Options = ParamSpec("Options")


def _method(
    call: Callable[Concatenate[Database, Options], Result],
) -> Callable[Concatenate[CatalogBase, Options], Result]:
    """Make a call on a database into a method of its catalog, which afterwards brings the costs up to date."""

    def method(self: CatalogBase, /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
        return self._caught_up(call(self._database, *args, **kwargs))

    signature = inspect.signature(call)
    database, *others = signature.parameters.values()
    method.__signature__ = signature.replace(parameters=[database.replace(name="self"), *others])  # type: ignore[attr-defined]
    functools.update_wrapper(method, call)
    return method


class CatalogSearches(CatalogBase):
    """These are the methods of `Catalog` that look for objects."""

    census = _method(census)
    search = _method(search)
    continue_search = _method(continue_search)
    enumerate = _method(enumerate)
    survey = _method(survey)
    solve = _method(solve)
    solve_catalyst = _method(solve_catalyst)
    solve_rule = _method(solve_rule)

    def complete_classes(self) -> list[ObjectClass]:
        """Return the classes of which the catalog has every object, as `enumerate` has shown."""
        return self._database.read(classes.complete)
