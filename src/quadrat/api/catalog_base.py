"""What the parts of the `Catalog` class share."""

from collections.abc import Callable

from quadrat.errors import CatalogError
from quadrat.store.database import Database

Progress = Callable[[float], None]


class CatalogBase:
    """A catalog's hold on its file."""

    _open_database: Database | None

    @property
    def _database(self) -> Database:
        if self._open_database is None:
            raise CatalogError("the catalog has been closed")
        return self._open_database
