"""Opening, creating and upgrading the file, and its transactions.

WAL lets readers work beside the one writer. A reader that turned writer could fail at once, whatever the
timeout, so whatever writes takes the lock first, with BEGIN IMMEDIATE.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xxhash
from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from quadrat.errors import CatalogError, QuadratError
from quadrat.store import schema

APPLICATION_ID = int.from_bytes(b"Qdrt")
MAX_WAIT_SECONDS = 600
# Up to this size, the whole file is checked before the first write, so that damage isn't written over.
_CHECKED_SIZE = 64 << 20
_DAMAGED = "the database is damaged; restore it from a copy, or save what is left with sqlite3's .recover"
_CAUSES = {
    "SQLITE_NOTADB": "this is not an SQLite database, or its header is damaged",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_FULL": "the disk is full; what was stored before is safe",
    "SQLITE_IOERR": "the disk refused to read or write, and may be full; what was stored before is safe",
    "SQLITE_READONLY": "the database or its folder is read-only",
    "SQLITE_CANTOPEN": "the database can't be opened; check its folder and permissions",
    "SQLITE_BUSY": "another process is keeping the database locked",
}


class Database:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        """Without `create`, it must exist, and is not upgraded."""
        self.path = path
        self._checked = False
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            raise CatalogError(f"{path}: this is a folder, not a catalog")
        exists = os.path.exists(path)  # noqa: PTH110
        if not exists and not (create and os.path.isdir(path.parent)):  # noqa: PTH112
            raise CatalogError(f"{path}: {'its folder does not exist' if create else 'there is no such file'}")
        self.writable = not exists or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    @classmethod
    @contextmanager
    def to_read(cls, path: Path) -> Iterator["Database"]:
        """Someone else's catalog. If it is of an older format, a copy is upgraded in its place."""
        with ExitStack() as stack:
            database = stack.enter_context(closing(cls(path, create=False)))
            with database._connection() as connection:
                database._check_once(connection)
            if database.outdated:
                copy = Path(stack.enter_context(TemporaryDirectory())) / path.name
                with database._connection() as connection:
                    connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
                database = stack.enter_context(closing(cls(copy)))
            yield database

    def close(self) -> None:
        self._engine.dispose()

    def _open(self, create: bool) -> None:
        # The last connection to close folds a log into the file, unless it is read-only. Without a log to read or
        # leave to make one, a WAL database opens only as immutable.
        has_log = os.path.exists(f"{os.path.realpath(self.path)}-wal")  # noqa: PTH110
        self._mode = "mode=ro" if has_log else "mode=rwc" if self.writable else "immutable=1"
        with self.reading() as connection:
            revision = self._revision(connection)
        if has_log and self.writable:
            self.close()
            self._mode = "mode=rwc"
        if revision is None and not create:
            raise CatalogError(f"{self.path}: this is not a Quadrat catalog: it is empty")
        self.outdated = revision != schema.REVISION and not create
        if revision != schema.REVISION and create:
            self._upgrade()

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?{self._mode}"
        connection = sqlite3.connect(uri, uri=True, timeout=0.2, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.create_function("casefold", 1, lambda text: text and str(text).casefold(), deterministic=True)
        return connection

    def _revision(self, connection: Connection) -> str | None:
        """None for a database with nothing in it."""
        owner = _value(connection, "PRAGMA application_id")
        if not owner and not _value(connection, "SELECT count(*) FROM sqlite_master"):
            return None
        if owner != APPLICATION_ID:
            raise CatalogError(f"{self.path}: this is another program's database, not a Quadrat catalog")
        revision = str(_value(connection, "SELECT version_num FROM alembic_version"))
        if not (len(revision) == 4 and revision.isdigit() and "0001" <= revision <= schema.REVISION):
            raise CatalogError(
                f"{self.path}: it was written by a newer Quadrat (format {revision}, and this one reads up to "
                f"{schema.REVISION}); upgrade Quadrat to open it"
            )
        return revision

    def _upgrade(self) -> None:
        from alembic import command

        with self._connection() as connection:
            self._check_once(connection)
            # None of these can be set in a transaction. With foreign keys on, remaking a table deletes its children.
            for pragma in ("auto_vacuum = INCREMENTAL", "journal_mode = WAL", "foreign_keys = OFF"):
                _patiently(connection, f"PRAGMA {pragma}")
            _patiently(connection, "BEGIN IMMEDIATE")
            # Another process may have got here first.
            if self._revision(connection) != schema.REVISION:
                connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
                command.upgrade(alembic_config(connection), schema.REVISION)
                if _value(connection, "PRAGMA foreign_key_check"):
                    raise CatalogError(f"{self.path}: {_DAMAGED}")
            connection.commit()
        self.close()

    def _check_once(self, connection: Connection) -> None:
        small = not self._checked and self.path.stat().st_size <= _CHECKED_SIZE
        if small and _patiently(connection, "PRAGMA quick_check(1)") != "ok":
            raise CatalogError(f"{self.path}: {_DAMAGED}")
        self._checked = True

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = _CAUSES.get(_code(error), f"the database is damaged, or was altered by hand ({error.orig})")
            raise CatalogError(f"{self.path}: {cause}") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One unchanging view of the database."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            _patiently(connection, "PRAGMA schema_version")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All of it is stored, or none. Compute outside, since other writers wait meanwhile."""
        with self._connection() as connection:
            self._check_once(connection)
            _patiently(connection, "BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def reading_then_writing(self) -> Iterator[tuple[Connection, Callable[[], None]]]:
        """For long preparation in temporary tables. The function ends the reading, and takes the lock."""

        def start_writing() -> None:
            connection.commit()
            _patiently(connection, "BEGIN IMMEDIATE")

        with self._connection() as connection:
            self._check_once(connection)
            connection.exec_driver_sql("BEGIN")
            yield connection, start_writing
            connection.commit()

    def shrink(self) -> None:
        """Give free pages back to the file system, a stretch at a time so that other writers get their turn."""
        with self._connection() as connection:
            driver: Any = connection.connection.driver_connection
            # It is only tidying, so it gives way to another writer or a full disk.
            with suppress(sqlite3.OperationalError):
                for _ in range(_value(connection, "PRAGMA freelist_count") // 10_000 + 1):
                    driver.executescript("PRAGMA incremental_vacuum(10000)")
                driver.executescript("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def claim(self, name: str, refusal: str) -> Iterator[None]:
        """Hold a name against other processes and threads. The system lets go of it if this one dies.

        An empty SQLite file gives such a lock on every platform.
        """
        folder = Path(f"{os.path.realpath(self.path)}-locks")
        try:
            folder.mkdir(exist_ok=True)
            lock = sqlite3.connect(folder / xxhash.xxh3_64_hexdigest(name.encode()), timeout=0.5, isolation_level=None)
        except (OSError, sqlite3.Error):
            raise CatalogError(f"{self.path}: no lock can be made beside it; is the disk full or read-only?") from None
        with closing(lock):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.Error:
                raise QuadratError(refusal) from None
            yield

    def faults(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        with self.reading() as connection:
            damage = connection.exec_driver_sql("PRAGMA integrity_check").scalars()
            faults = [f"the file is damaged: {line}" for line in damage if line != "ok"]
            orphans = connection.exec_driver_sql("PRAGMA foreign_key_check")
            return faults + [f"a row of {row[0]} refers to a missing one of {row[2]}" for row in orphans]

    def update_statistics(self) -> None:
        """After much has been added, so that queries choose the right index."""
        with self.writing() as connection:
            connection.exec_driver_sql("ANALYZE objects")


def alembic_config(connection: Connection) -> Any:
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "metadata": schema.metadata})
    config.set_main_option("script_location", "quadrat:alembic")
    return config


def _value(connection: Connection, sql: str) -> Any:
    result = connection.exec_driver_sql(sql)
    return result.scalar() if result.returns_rows else None


def _code(error: DBAPIError) -> str:
    return "_".join(getattr(error.orig, "sqlite_errorname", "").split("_")[:2])


def _patiently(connection: Connection, sql: str) -> Any:
    """SQLite's own wait for a lock is deaf to Ctrl-C, so it is kept short and repeated."""
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    while True:
        try:
            return _value(connection, sql)
        except DBAPIError as error:
            if _code(error) != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
