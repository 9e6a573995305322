"""Looking inside catalogs, and making things to put in them."""

import contextlib
import io
import sqlite3

import quadrat
from quadrat.api.catalog import database_of
from quadrat.catalog import upgrade
from quadrat.store import enumerated, objects
from quadrat.store.database import Database


def empty_catalog(path):
    """One without the starter catalog."""
    return quadrat.Catalog(Database(path, prepare=upgrade.finish))


def small_catalog(path=None):
    """One without the enumerated objects that have no recipe, which would make going through every entry slow."""
    catalog = quadrat.open_catalog(path)
    removal = "DELETE FROM objects WHERE cost IS NULL AND id IN (SELECT object_id FROM origins WHERE source = ?)"
    database_of(catalog).write(lambda connection: connection.exec_driver_sql(removal, (enumerated.SOURCE,)))
    database_of(catalog).shrink()
    return catalog


def records(catalog):
    return database_of(catalog).read(lambda connection: list(objects.everything(connection)))


def exported(catalog, **options):
    catalog.export(stream := io.BytesIO(), **options)
    return stream.getvalue().decode()


def block_pair(gap):
    """The blocks are always further apart across than down, so no two of these are images of each other."""
    return f"x = 0, y = 0\n2o$2o{3 + gap % 30}${40 + gap // 30}b2o${40 + gap // 30}b2o!\n"


def block_pairs(path, gaps):
    """A file of as many different objects as are wanted."""
    path.write_text("".join(map(block_pair, gaps)))
    return path


def is_locked(path):
    with contextlib.closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False
