"""Opening, creating and upgrading the file, and its transactions.

A write-ahead log lets readers work beside the one writer. On a network file system a rollback journal is used instead,
and there a commit waits for the readers. A reader that turned writer could fail at once, whatever the timeout, so
whatever writes takes the lock first, with BEGIN IMMEDIATE.

A transaction is a function that is given the connection. A `with` block would not do: Ctrl-C can arrive as Python
enters `__exit__`, and then nothing rolls back and the write lock stays held.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from quadrat.errors import CatalogError, warn
from quadrat.store import connections, file_systems, schema
from quadrat.store.connections import Driver
from quadrat.store.schema import StoredDamage

__all__ = ["Connection", "Database", "alembic_config"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Work = Callable[Concatenate[Connection, Arguments], Result]

APPLICATION_ID = int.from_bytes(b"Qdrt")
MAX_WAIT_SECONDS = 600
LEAST_SQLITE = (3, 30)
"""This is the first version that can sort with NULLS LAST."""
# Up to this size, the whole file is checked before the first write, so that damage isn't written over.
_CHECKED_SIZE = 64 << 20
_READ_ATTEMPTS = 20
_JOURNAL_WAIT_SECONDS = 5
_WRITABLE, _READ_ONLY, _UNCHANGING = "mode=rwc", "mode=ro", "immutable=1"
_LOGS = "-wal", "-journal"
_ADVICE = "restore it from a copy, or save what is left with sqlite3's .recover"
_CAUSES = {
    "SQLITE_NOTADB": "this is not an SQLite database, or its header is damaged",
    "SQLITE_CORRUPT": f"the database is damaged; {_ADVICE}",
    "SQLITE_FULL": "the disk is full; what was stored before is safe",
    "SQLITE_IOERR": "the disk refused to read or write, and may be full; what was stored before is safe",
    "SQLITE_READONLY": "the database or its folder is read-only",
    "SQLITE_CANTOPEN": "the database can't be opened; check its folder and permissions",
    "SQLITE_BUSY": "another process is keeping the database locked",
    "SQLITE_PROTOCOL": "its file system does not lock files as SQLite needs; keep the catalog on a local disk",
    "SQLITE_TOOBIG": "a value is too large for SQLite to store",
}
# Alembic keeps the connection that it is working on in a global.
_migrating = threading.Lock()


class Changed(CatalogError):
    """The file's owner wrote to it while a user who can take no lock was reading it."""


class Database:
    """A catalog's file. Threads and forked processes may share one."""

    def __init__(
        self,
        path: Path,
        *,
        writing: bool = True,
        prepare: Callable[["Database"], None] | None = None,
        checking: bool = True,
    ) -> None:
        """Open a file, and migrate its tables. Without `writing` it must exist, and is left as it is.

        `prepare` is then called to bring the contents up to date, unless there is neither file nor copy to write to.
        With `checking`, a file that is not for writing is first checked for damage, as befits one to be merged.
        """
        if sqlite3.sqlite_version_info < LEAST_SQLITE:
            least = ".".join(map(str, LEAST_SQLITE))
            raise CatalogError(f"a catalog needs SQLite {least} or later, and this Python has {sqlite3.sqlite_version}")
        self.path = path
        self.file = path.absolute()
        """The file that is read. It is a temporary copy if the catalog is in an older format and can't be upgraded."""
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            raise CatalogError(f"{path}: this is a folder, not a catalog")
        exists = os.path.exists(path)  # noqa: PTH110
        if not exists and not (writing and os.path.isdir(path.parent)):  # noqa: PTH112
            raise CatalogError(f"{path}: {'its folder does not exist' if writing else 'there is no such file'}")
        self._may_lock = not exists or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        self.writable = writing and self._may_lock
        self._checked = False
        self._is_on_network = self.writable and file_systems.is_on_network(path)
        self._idle: list[tuple[Connection, Driver]] = []
        self._scratch: TemporaryDirectory[str] | None = None
        self._mode = _WRITABLE
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=NullPool, pool_reset_on_return=None, json_deserializer=_json
        )
        try:
            self._open(writing, checking)
            if prepare and (self.writable or self._scratch):
                self.writable = True
                prepare(self)
                self.writable = not self._scratch
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._end_idle()
        if self._scratch:
            self._scratch.cleanup()

    def read(self, work: Work[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        """Call `work` with one unchanging view of the database. It may be called again, so it should only read."""
        for _ in range(_READ_ATTEMPTS - 1):
            with suppress(Changed):
                return self.read_once(work, *arguments, **options)
        return self.read_once(work, *arguments, **options)

    def read_once(
        self, work: Work[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        """Call `work` as `read` does, but only once."""

        def transaction(connection: Connection) -> Result:
            connection.exec_driver_sql("BEGIN")
            _patiently(connection, "PRAGMA schema_version")
            return work(connection, *arguments, **options)

        if self._may_lock:
            return self._run(transaction)
        return self._run_without_locks(transaction)

    def write(self, work: Work[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        """Store all that `work` does, or none of it. Compute beforehand, since other writers wait meanwhile."""

        def transaction(connection: Connection) -> Result:
            _patiently(connection, "BEGIN IMMEDIATE")
            return work(connection, *arguments, **options)

        self._check_writable()
        return self._run(transaction)

    def read_then_write(self, prepare: Callable[[Connection], None], finish: Callable[[Connection], Result]) -> Result:
        """Call `prepare`, which may take long and fill temporary tables, and then `finish` under the write lock."""

        def transactions(connection: Connection) -> Result:
            connection.exec_driver_sql("BEGIN")
            prepare(connection)
            connection.commit()
            _patiently(connection, "BEGIN IMMEDIATE")
            return finish(connection)

        self._check_writable()
        return self._run(transactions)

    def shrink(self) -> None:
        """Give free pages back to the file system, a stretch at a time so that other writers get their turn."""

        def vacuum(connection: Connection) -> None:
            # It is only tidying, so it gives way to another writer or a full disk.
            with suppress(sqlite3.OperationalError):
                for _ in range(_value(connection, "PRAGMA freelist_count") // 10_000 + 1):
                    _driver_of(connection).executescript("PRAGMA incremental_vacuum(10000)")
                _driver_of(connection).executescript("PRAGMA wal_checkpoint(TRUNCATE)")

        self._run(vacuum)

    def claim(self, name: str, refusal: str) -> AbstractContextManager[None]:
        """Hold a job's name against other processes and threads, or raise `refusal` if one of them holds it."""
        # Importing filelock would slow every query down.
        from quadrat.store import locks

        self._check_writable()
        return locks.claim(self.path, name, refusal)

    def faults(self) -> list[str]:
        """Return what SQLite finds wrong with the file."""

        def listed(connection: Connection) -> list[str]:
            damage = connection.exec_driver_sql("PRAGMA integrity_check").scalars()
            faults = [f"the file is damaged: {line}" for line in damage if line != "ok"]
            orphans = connection.exec_driver_sql("PRAGMA foreign_key_check")
            return faults + [f"a row of {row[0]} refers to a missing one of {row[2]}" for row in orphans]

        return self.read(listed)

    def has_outdated_entries(self) -> bool:
        """Return whether the tables have been migrated, but `catalog.upgrade` has yet to finish."""
        return bool(self.read(_value, "PRAGMA user_version"))

    def finish_upgrade(self) -> None:
        """Note that the entries are up to date."""
        # The secrets that a migration took out of web addresses would linger in the file's unused space.
        sources = "SELECT source FROM imports UNION ALL SELECT source FROM origins"
        if self.read(_value, f"SELECT 1 FROM ({sources}) WHERE source LIKE '%://%'"):
            self._run(lambda connection: _patiently(connection, "VACUUM"))
            self.shrink()
        self.write(_value, "PRAGMA user_version = 0")

    def update_statistics(self) -> None:
        """Have SQLite look at the entries again after many were added, so that queries choose the right index."""
        self.write(_value, "ANALYZE objects")

    def _run(self, work: Callable[[Connection], Result]) -> Result:
        try:
            with connections.turn():
                return self._committed(work)
        except DBAPIError as error:
            cause = _cause(error)
        except StoredDamage as damage:
            cause = f"the database is damaged: {damage}; {_ADVICE}"
        except UnicodeDecodeError:
            # SQLite quotes damaged text in its own messages, which Python then fails to decode.
            cause = _CAUSES["SQLITE_CORRUPT"]
        raise CatalogError(f"{self.path}: {cause}")

    def _committed(self, work: Callable[[Connection], Result]) -> Result:
        connection, driver = self._take()
        try:
            result = work(connection)
            driver.close_cursors()
            if driver.in_transaction:
                _patiently(connection, "COMMIT")
            connection.commit()
        except BaseException:
            # The rollback is one call into C, so no interrupt can come between here and the lock's release.
            try:
                driver.rollback()
            finally:
                driver.end()
            raise
        if self._may_lock:
            self._idle.append((connection, driver))
        else:
            driver.end()
        return result

    def _run_without_locks(self, work: Callable[[Connection], Result]) -> Result:
        """Read for a user who can't write, and so can't make the log that holds SQLite's locks.

        While the owner has a log, it is shared. Otherwise the file is read bare, which counts only if it stood still.
        """
        before = self._stamp()
        try:
            result = self._run(work)
        except CatalogError:
            if self._stamp() == before:
                raise
        else:
            if self._stamp() == before:
                return result
        raise Changed(f"{self.path}: it was changed while it was being read; try again")

    def _stamp(self) -> tuple[int, int, bool]:
        status = self.file.stat()
        return status.st_mtime_ns, status.st_size, self._has_beside(*_LOGS)

    def _has_beside(self, *suffixes: str) -> bool:
        return any(os.path.exists(os.path.realpath(self.file) + suffix) for suffix in suffixes)  # noqa: PTH110

    def _take(self) -> tuple[Connection, Driver]:
        with suppress(IndexError):
            while True:
                connection, driver = self._idle.pop()
                # A fork ends the connections that the child inherits.
                if not driver.ended:
                    return connection, driver
        connection = self._engine.connect()
        return connection, _driver_of(connection)

    def _connect(self) -> Driver:
        mode = self._mode
        if not self._may_lock:
            mode = _READ_ONLY if self._has_beside(*_LOGS) else _UNCHANGING
        driver = connections.connect(self.file, mode, timeout=0.2)
        driver.execute("PRAGMA foreign_keys = ON")
        if self._is_on_network:
            # A writer that spilt its cache into the file would shut out all readers, its own among them.
            driver.execute("PRAGMA cache_spill = OFF")
        driver.create_function("casefold", 1, lambda text: text and str(text).casefold(), deterministic=True)
        return driver

    def _end_idle(self) -> None:
        with connections.turn():
            while self._idle:
                self._idle.pop()[1].end()

    def _open(self, writing: bool, checking: bool) -> None:
        # The last connection to close folds a log into the file, unless it is read-only. The file may not be ours.
        if self._has_beside("-wal"):
            self._mode = _READ_ONLY
        revision = self.read(self._revision)
        if self.writable and self._mode == _READ_ONLY:
            self._end_idle()
            self._mode = _WRITABLE
        if revision is None and not self.writable:
            raise CatalogError(f"{self.path}: this is not a Quadrat catalog: it is empty")
        if checking and not writing:
            self._check_once()
        if self._is_on_network:
            self._run(self._leave_write_ahead_log)
        if revision == schema.REVISION and (self.writable or not self.has_outdated_entries()):
            return
        if not self.writable:
            self._turn_to_copy()
            if writing:
                warn(f"{self.path} is read-only and in an older format, so a copy of it is read")
        self._check_once()
        self._run(lambda connection: self._upgrade(connection, is_new=revision is None))
        self._end_idle()

    def _leave_write_ahead_log(self, connection: Connection) -> None:
        # SQLite can change the journal only through the one connection that has the file open.
        self._end_idle()
        try:
            _patiently(connection, "PRAGMA journal_mode = DELETE", _JOURNAL_WAIT_SECONDS)
        except DBAPIError as error:
            if _code(error) != "SQLITE_BUSY":
                raise
            raise CatalogError(
                f"{self.path}: it is on a network file system, and another process has it open in a way that is "
                "unsafe there; close that process, and try again"
            ) from None

    def _turn_to_copy(self) -> None:
        self._scratch = TemporaryDirectory()
        copy = Path(self._scratch.name, "copy.db")
        self._run(lambda connection: connection.exec_driver_sql("VACUUM INTO ?", (str(copy),)))
        self._end_idle()
        self.file, self._may_lock, self._mode = copy, True, _WRITABLE

    def _revision(self, connection: Connection) -> str | None:
        """Return the number of the file's format, or None for a database with nothing in it."""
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

    def _upgrade(self, connection: Connection, is_new: bool) -> None:
        from alembic import command

        # None of these can be set in a transaction. With foreign keys on, remaking a table deletes its children.
        _patiently(connection, "PRAGMA foreign_keys = OFF")
        # An older file keeps the journal that it has, since it may be this machine that serves the file to others.
        if is_new:
            _patiently(connection, "PRAGMA auto_vacuum = INCREMENTAL")
            _patiently(connection, f"PRAGMA journal_mode = {'DELETE' if self._is_on_network else 'WAL'}")
        _patiently(connection, "BEGIN IMMEDIATE")
        # Another process may have got here first.
        if (revision := self._revision(connection)) != schema.REVISION:
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.exec_driver_sql(f"PRAGMA user_version = {int(revision or 0)}")
            with _migrating:
                command.upgrade(alembic_config(connection), schema.REVISION)
            if _value(connection, "PRAGMA foreign_key_check"):
                raise StoredDamage("a row refers to one that is missing")

    def _check_writable(self) -> None:
        if not self.writable:
            raise CatalogError(f"{self.path}: {_CAUSES['SQLITE_READONLY']}")
        self._check_once()

    def _check_once(self) -> None:
        if self._checked:
            return
        if self.file.stat().st_size <= _CHECKED_SIZE and self.read(_value, "PRAGMA quick_check(1)") != "ok":
            raise CatalogError(f"{self.path}: {_CAUSES['SQLITE_CORRUPT']}")
        self._checked = True


def alembic_config(connection: Connection) -> Any:
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "metadata": schema.metadata})
    config.set_main_option("script_location", "quadrat:alembic")
    return config


def _driver_of(connection: Connection) -> Driver:
    driver = connection.connection.driver_connection
    assert isinstance(driver, Driver)
    return driver


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError):
        raise StoredDamage("a list in it can't be read") from None


def _value(connection: Connection, sql: str) -> Any:
    result = connection.exec_driver_sql(sql)
    return result.scalar() if result.returns_rows else None


def _code(error: DBAPIError) -> str:
    return "_".join(getattr(error.orig, "sqlite_errorname", "").split("_")[:2])


def _cause(error: DBAPIError) -> str:
    """Return what to tell the user of an error. Only what SQLite itself takes for damage is called so."""
    if str(error.orig).startswith("Could not decode to UTF-8"):
        return _CAUSES["SQLITE_CORRUPT"]
    return _CAUSES.get(_code(error), f"SQLite {sqlite3.sqlite_version} could not do what was asked: {error.orig}")


def _patiently(connection: Connection, sql: str, seconds: float = MAX_WAIT_SECONDS) -> Any:
    """Run a statement, waiting for locks. SQLite's own wait is deaf to Ctrl-C, so it is kept short and repeated."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return _value(connection, sql)
        except DBAPIError as error:
            if _code(error) != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
