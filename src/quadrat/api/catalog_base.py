"""What the parts of the `Catalog` class share."""

from typing import TypeVar

from quadrat.api.derived import catch_up
from quadrat.catalog.lookup import Stored
from quadrat.counts import whole
from quadrat.errors import CatalogError, QuadratError
from quadrat.properties import Entry
from quadrat.store.database import Database
from quadrat.store.records import Record

Result = TypeVar("Result")


def id_of(entry: Entry | int) -> int:
    """Return the id that a user has given, by itself or as an entry."""
    number = entry.id if isinstance(entry, Entry) else whole(entry, "an id")
    if not 0 <= number < 1 << 62:
        raise QuadratError("an id must be from 1 to 2^62")
    return number


class CatalogBase:
    """A catalog's hold on its file."""

    _open_database: Database | None

    @property
    def _database(self) -> Database:
        if self._open_database is None:
            raise CatalogError("the catalog has been closed")
        return self._open_database

    def _record(self, entry: Entry | int) -> Record:
        if (record := Stored(self._database).numbered(id_of(entry))) is None:
            raise QuadratError(f"there is no entry {id_of(entry)} in {self._database.path}")
        return record

    def _caught_up(self, result: Result) -> Result:
        """Return the result of a call that changed the catalog, once its costs and its index are up to date."""
        catch_up(self._database)
        return result
