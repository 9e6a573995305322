"""Opening a catalog's database, with the starter catalog in it."""

import logging
from contextlib import suppress
from pathlib import Path

from quadrat import files
from quadrat.api.derived import catch_up
from quadrat.catalog import starter, upgrade
from quadrat.catalog.location import PathLike, catalog_path, default_path
from quadrat.store.database import Database


def open_database(path: PathLike | None = None, read_only: bool = False) -> Database:
    """Open a catalog's file, creating it if it is missing. Unless it is `read_only`, bring it up to date too."""
    path = catalog_path(path)
    if path == default_path():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
    is_new = _is_new(path)
    if is_new and read_only:
        open_database(path).close()
        return open_database(path, read_only)
    database = Database(path, writing=not read_only, prepare=_bring_up_to_date, checking=False)
    if is_new:
        logging.getLogger("quadrat.catalog").info("Created a new catalog, %s", path)
    return database


def open_for_names() -> Database:
    """Open the usual catalog only to look names up in it. An older one is left as it is, and a copy of it is read.

    The copy needs no costs and no index of parts, which take most of an upgrade's time.
    """

    def prepare(copy: Database) -> None:
        upgrade.finish(copy)
        starter.install(copy)

    if _is_new(catalog_path()):
        return open_database()
    return Database(catalog_path(), writing=False, prepare=prepare, checking=False)


def _is_new(path: Path) -> bool:
    """Return whether a catalog is yet to be made. An empty file is such as `mktemp` leaves."""
    return not files.is_file(path) or path.stat().st_size == 0


def _bring_up_to_date(database: Database) -> None:
    is_outdated = database.has_outdated_entries()
    upgrade.finish(database)
    if starter.install(database) or is_outdated:
        catch_up(database)
