"""Opening a catalog's database, with the starter catalog in it."""

import logging
from contextlib import suppress

from quadrat import files
from quadrat.api.pricing import update_costs
from quadrat.catalog import particle_counts, starter
from quadrat.catalog.location import PathLike, catalog_path, default_path
from quadrat.store.database import Database


def open_database(path: PathLike | None = None) -> Database:
    path = catalog_path(path)
    if path == default_path():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not files.is_file(path)
    database = Database(path)
    if is_new:
        logging.getLogger("quadrat.catalog").info("Created a new catalog, %s", path)
    try:
        if database.writable:
            if starter.install(database):
                update_costs(database)
            particle_counts.update(database)
    except BaseException:
        database.close()
        raise
    return database
