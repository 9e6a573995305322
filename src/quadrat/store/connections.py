"""Connections to SQLite files, kept safe from Ctrl-C and from forks.

SQLite notes in memory which locks a process holds on a file. A forked child inherits the notes but not the locks, and
would write into a log that its parent then deletes. So a fork waits until other threads are between transactions, and
the child closes every connection that it inherited before it opens its own.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import weakref
from pathlib import PurePath
from typing import Any


class Driver(sqlite3.Connection):
    """A connection that can be ended whatever it was doing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # A weak set would run Python as each cursor died, and a Ctrl-C that arrives there is ignored.
        self._cursors: list[sqlite3.Cursor] = []
        self.ended = False
        _drivers.add(self)

    def cursor(self, *arguments: Any) -> Any:
        cursor = super().cursor(*arguments)
        self._cursors.append(cursor)
        return cursor

    def close(self) -> None:
        """Do nothing.

        SQLAlchemy calls this when it is interrupted, but closing must wait for the rollback and `end`.
        """

    def close_cursors(self) -> None:
        """Close every cursor. One that a traceback still refers to would keep the connection, and its locks, alive."""
        while self._cursors:
            self._cursors.pop().close()

    def end(self) -> None:
        if self.ended:
            return
        self.ended = True
        self.close_cursors()
        super().close()


def connect(path: PurePath, options: str, timeout: float) -> Driver:
    return sqlite3.connect(
        f"{uri_of(path)}?{options}",
        uri=True,
        timeout=timeout,
        isolation_level=None,
        check_same_thread=False,
        factory=Driver,
    )


def uri_of(path: PurePath) -> str:
    """Return a file's URI. SQLite refuses a host in one, so a Windows network path keeps its server in the path."""
    uri = path.as_uri()
    if uri.startswith("file:///"):
        return uri
    return "file://" + uri.removeprefix("file:")


def turn() -> threading.RLock:
    """Return this thread's own lock, which it holds during each of its transactions."""
    if not hasattr(_own, "turn"):
        with _forking:
            _own.turn = threading.RLock()
            _turns.add(_own.turn)
    return _own.turn  # type: ignore[no-any-return]


def _before_fork() -> None:
    _forking.acquire()
    for each in list(_turns):
        each.acquire()
        _held.append(each)


def _after_fork() -> None:
    while _held:
        _held.pop().release()
    _forking.release()


def _in_child() -> None:
    for driver in list(_drivers):
        driver.end()
    _after_fork()


_drivers: weakref.WeakSet[Driver] = weakref.WeakSet()
_turns: weakref.WeakSet[threading.RLock] = weakref.WeakSet()
_held: list[threading.RLock] = []
_own = threading.local()
_forking = threading.Lock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
