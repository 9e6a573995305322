"""The memo's folder. It has a file for each result and no index, so processes share it without locks.

A file gets its name only when it is whole, and never changes. Any file may vanish at any time. Only files that are
named as ours are, and that belong to this user, are ever read or removed.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from quadrat.jit.cache import cache_folder

MAX_BYTES, MAX_FILE_BYTES = 2_000_000_000, 250_000_000
# The folder is listed for each look-up, which would be slow with many more files.
MAX_FILES = 1000

_NAME = re.compile(r"([0-9a-f]{32})-([0-9]{1,19})-([0-9a-f]{16})-([0-9]{1,19})-[0-9a-f]{8}\.(memo|part)")
# A file that has been unfinished for so many seconds was left by a process that was killed.
_ABANDONED_SECONDS = 600
# A result's worth falls with the time since it was used, counted from so many seconds before that.
_HEAD_START_SECONDS = 3600


class File(NamedTuple):
    """A file, with what its name says. Names only choose which files to open, and no result rests on them."""

    path: str
    key: str
    population: int
    fingerprint: str
    milliseconds: int
    is_whole: bool


def location() -> Path:
    """Return the folder that QUADRAT_MEMO names, or the default one if it is unset or off."""
    named = os.environ.get("QUADRAT_MEMO", "")
    if named.strip().lower() in ("", "off"):
        return cache_folder() / "memo"
    return Path(os.path.expanduser(named))  # noqa: PTH111 (Path.expanduser raises for an unknown user)


def files(key: str = "") -> list[File]:
    """Return the files whose names have this key, or all of them. Raises OSError if the folder can't be read."""
    found = []
    with suppress(FileNotFoundError), os.scandir(location()) as entries:
        for entry in entries:
            name = _NAME.fullmatch(entry.name) if entry.name.startswith(key) else None
            if name and entry.is_file(follow_symlinks=False):
                found.append(File(entry.path, name[1], int(name[2]), name[3], int(name[4]), name[5] == "memo"))
    return found


def own_files() -> Iterator[tuple[File, os.stat_result]]:
    """Yield this user's files, each with its size and times."""
    for file in files():
        with suppress(FileNotFoundError):
            status = os.lstat(file.path)
            if _is_own(status):
                yield file, status


def _is_own(status: os.stat_result) -> bool:
    return not hasattr(os, "geteuid") or status.st_uid == os.geteuid()


def opened(file: File) -> BinaryIO:
    """Return a stream of a file. Raises OSError if it has gone, or is another user's, who could have forged it."""
    stream = Path(file.path).open("rb")  # noqa: SIM115
    if not _is_own(os.fstat(stream.fileno())):
        stream.close()
        raise PermissionError(file.path)
    return stream


def mark_used(file: File) -> None:
    with suppress(OSError):
        os.utime(file.path)


def remove(file: File) -> None:
    with suppress(OSError):
        Path(file.path).unlink()


def write(key: str, population: int, fingerprint: str, seconds: float, pieces: Sequence[bytes | memoryview]) -> None:
    """Add a file that only this user can read, and remove others to make room. Raises OSError if it can't."""
    folder = location()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    part = folder / f"{key}-{population}-{fingerprint}-{round(1000 * seconds)}-{os.urandom(4).hex()}.part"
    try:
        with open(part, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            # It takes its whole size at once, so that other writers count it when they make room.
            stream.truncate(sum(map(len, pieces)))
            _make_room()
            stream.writelines(pieces)
        # Readers check every byte, so there is no need to wait for the disk. The folder may just have been cleared.
        with suppress(FileNotFoundError):
            part.replace(part.with_suffix(".memo"))
    finally:
        part.unlink(missing_ok=True)


def _make_room() -> None:
    """Remove the files that saved the least time for their size and their age, until the rest are within the limits."""
    now, size, count, whole = time.time(), 0, 0, []
    for file, status in own_files():
        age = max(now - status.st_mtime, 0)
        if not file.is_whole and age > _ABANDONED_SECONDS:
            remove(file)
            continue
        size, count = size + status.st_size, count + 1
        if file.is_whole:
            # Each file takes one of the limited places, however small it is.
            room = status.st_size + MAX_BYTES / MAX_FILES
            whole.append((file.milliseconds / room / (age + _HEAD_START_SECONDS), status.st_size, file))
    for _, freed, file in sorted(whole):
        if size <= MAX_BYTES and count <= MAX_FILES:
            break
        remove(file)
        size, count = size - freed, count - 1
