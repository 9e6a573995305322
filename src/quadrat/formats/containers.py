"""Gzip and zip, told by their first bytes, however they are nested."""

import gzip
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from quadrat import files
from quadrat.errors import FormatError, LimitError, quoted
from quadrat.formats.detect import NotAPattern, read_text
from quadrat.formats.source import Reading, Source
from quadrat.rules.lookup import SUFFIXES, Folder

Skip = Callable[[str, str], None]

MAX_NESTING = 4
GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
# What comes with patterns in Golly's archives. Scripts and pages often quote RLE.
_COMPANIONS = (
    *SUFFIXES,
    ".colors",
    ".icons",
    ".lua",
    ".py",
    ".pl",
    ".htm",
    ".html",
    ".png",
    ".gif",
    ".jpg",
    ".pdf",
)


@dataclass
class _Allowance:
    """What one file may still decompress to, over all its members and layers."""

    size: int = files.MAX_TEXT_BYTES

    def read(self, stream: IO[bytes]) -> bytes:
        data = files.read_limited(stream, self.size)
        self.size -= len(data)
        return data


class _Archive:
    def __init__(self, data: bytes, name: str, allowance: _Allowance) -> None:
        self.name, self._allowance = name, allowance
        with _damage("zip"):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.members = [
            entry
            for entry in self._zip.namelist()
            if not entry.endswith("/") and not _path(entry).name.startswith(".") and "__MACOSX" not in entry
        ]
        rules = [entry for entry in self.members if entry.lower().endswith(SUFFIXES)]
        self._all_rules = _Shelf(self, {_path(entry).name: entry for entry in reversed(rules)})
        self._rule_folders: dict[PurePosixPath, dict[str, str]] = {}
        for entry in rules:
            self._rule_folders.setdefault(_path(entry).parent, {})[_path(entry).name] = entry
        self._read: dict[str, bytes] = {}

    def member(self, entry: str) -> bytes:
        if entry not in self._read:
            with _damage("zip"), self._zip.open(entry) as stream:
                self._read[entry] = self._allowance.read(stream)
        return self._read[entry]

    def shelves(self, entry: str) -> tuple["_Shelf", ...]:
        """The rule files in a member's own folder, then all the others."""
        own = self._rule_folders.get(_path(entry).parent)
        return (_Shelf(self, own), self._all_rules) if own and len(self._rule_folders) > 1 else (self._all_rules,)


@dataclass(frozen=True)
class _Shelf:
    archive: _Archive
    entries: dict[str, str]

    def names(self) -> list[str]:
        return list(self.entries)

    def read(self, name: str) -> bytes:
        return self.archive.member(self.entries[name])

    def __str__(self) -> str:
        return self.archive.name


def _path(entry: str) -> PurePosixPath:
    return PurePosixPath(entry.replace("\\", "/"))


@contextmanager
def _damage(kind: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise FormatError(f"the {kind} data ends early; the file is cut short") from None
    except (NotImplementedError, RuntimeError):
        raise FormatError(f"the {kind} is encrypted, or compressed in a way that can't be read") from None
    except (OSError, ValueError, OverflowError, struct.error, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise FormatError(f"the {kind} is damaged or cut short") from None


def read_data(data: bytes, source: Source, member: str | None = None) -> list[Reading]:
    """The patterns in a file's bytes, or in one member if it is a zip."""
    readings = []
    for text, within, optional in _texts(data, source, member, _Allowance(), 0, None):
        try:
            readings += read_text(text, within)
        except NotAPattern:
            if not optional:
                raise
    if not readings:
        raise NotAPattern(f"{source.name}: the zip holds no pattern")
    return readings


def read_each(path: Path, source: Source, skip: Skip) -> Iterator[tuple[str, Source]]:
    """Each text in a file, whatever it holds. Members that can't be unpacked go to `skip`, with the reason."""
    source = replace(source, shelves=(Folder(path.parent), *source.shelves))
    return (found[:2] for found in _texts(files.read_bytes(path), source, None, _Allowance(), 0, skip))


def _texts(
    data: bytes, source: Source, member: str | None, allowance: _Allowance, depth: int, skip: Skip | None
) -> Iterator[tuple[str, Source, bool]]:
    """With whether the text is just one of an archive's members, and so need not be a pattern."""
    if not data.startswith((GZIP, *_ZIP)):
        if member is not None:
            raise FormatError(f"{source.name}: it is not a zip, so it has no member {quoted(member)}")
        yield files.decode(data), source, False
        return
    with files.naming(source.name):
        if depth == MAX_NESTING:
            raise LimitError(f"archives are nested more than {MAX_NESTING} deep, which is the limit")
        if data.startswith(GZIP):
            with _damage("gzip"), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
                archive, data = None, allowance.read(stream)  # type: ignore[arg-type]
        else:
            archive = _Archive(data, source.name, allowance)
    if archive is None:
        yield from _texts(data, source, member, allowance, depth + 1, skip)
        return

    def in_member(entry: str, inner: str | None = None) -> Iterator[tuple[str, Source, bool]]:
        within = replace(source, name=f"{source.name}!{entry}", shelves=(*archive.shelves(entry), *source.shelves))
        with files.naming(within.name):
            content = archive.member(entry)
        return _texts(content, within, inner, allowance, depth + 1, skip)

    if member is not None:
        yield from in_member(*_chosen(archive, member, source))
        return
    for entry in (entry for entry in archive.members if not entry.lower().endswith(_COMPANIONS)):
        try:
            yield from ((text, within, True) for text, within, _ in in_member(entry))
        except (FormatError, LimitError) as error:
            if skip is None:
                raise
            skip(place := f"{source.name}!{entry}", str(error).removeprefix(f"{place}: "))


def _chosen(archive: _Archive, member: str, source: Source) -> tuple[str, str | None]:
    """The entry that `member` names, in full or by its last part, and what it names inside that."""
    for wanted, inner in ((member, None), member.partition("!")[::2]):
        entries = [entry for entry in archive.members if entry == wanted]
        entries = entries or [entry for entry in archive.members if entry.endswith(f"/{wanted}")]
        if len(entries) == 1:
            return entries[0], inner
    listing = ", ".join(archive.members[:10]) + ", ..." * (len(archive.members) > 10)
    raise FormatError(f"{source.name}: there is no one member {quoted(member)}; it holds {listing}")
