"""What the parts of the `Catalog` class share."""

from collections.abc import Callable
from typing import TypeVar

from quadrat.api.pricing import update_costs
from quadrat.errors import CatalogError
from quadrat.store.database import Database

Result = TypeVar("Result")
Progress = Callable[[float], None]


class CatalogBase:
    """A catalog's hold on its file."""

    _open_database: Database | None

    @property
    def _database(self) -> Database:
        if self._open_database is None:
            raise CatalogError("the catalog has been closed")
        return self._open_database

    def _priced(self, result: Result) -> Result:
        """Return the result of a call that changed the catalog, once the costs that it affects are up to date."""
        update_costs(self._database)
        return result
