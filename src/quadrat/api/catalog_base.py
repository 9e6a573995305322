"""What the parts of the `Catalog` class share."""

from collections.abc import Callable
from typing import TypeVar

from quadrat.api.derived import catch_up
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
        """Return the result of a call that changed the catalog, once its costs and its index are up to date."""
        catch_up(self._database)
        return result
