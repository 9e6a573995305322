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
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from quadrat import files
from quadrat.errors import FormatError, LimitError, quoted
from quadrat.formats.detect import read_text
from quadrat.formats.source import EmbeddedRules, LazyPattern, NotAPattern, Source
from quadrat.rules.folders import SUFFIXES

Skip = Callable[[tuple[str, str]], None]
"""A function that is given the place of each member that is left out, and the reason."""

MAX_NESTING = 4
GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
# What comes with patterns in Golly's archives. Scripts and pages often quote RLE.
_SCRIPTS, _DOCUMENTS = (".lua", ".py", ".pl"), (".htm", ".html", ".png", ".gif", ".jpg", ".pdf")
_COMPANIONS = (*SUFFIXES, ".colors", ".icons", *_SCRIPTS, *_DOCUMENTS)


@dataclass
class _SizeBudget:
    """What one file may still decompress to, over all its members and layers."""

    size: int = files.MAX_TEXT_BYTES

    def read(self, stream: IO[bytes]) -> bytes:
        data = files.read_limited(stream, self.size)
        self.size -= len(data)
        return data


class _Archive:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        with _damage("zip"):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.members = [entry for entry in self._zip.namelist() if _is_content(entry)]
        rules = [entry for entry in self.members if entry.lower().endswith(SUFFIXES)]
        self._all_rules = _ZipFolder(self, {_path(entry).name: entry for entry in reversed(rules)})
        self._rule_folders: dict[PurePosixPath, dict[str, str]] = {}
        for entry in rules:
            self._rule_folders.setdefault(_path(entry).parent, {})[_path(entry).name] = entry
        self._rule_files: dict[str, bytes] = {}
        self._rule_budget = _SizeBudget()

    def member(self, entry: str, budget: _SizeBudget) -> bytes:
        with _damage("zip"), self._zip.open(entry) as stream:
            return budget.read(stream)

    def rule_file(self, entry: str) -> bytes:
        if entry not in self._rule_files:
            self._rule_files[entry] = self.member(entry, self._rule_budget)
        return self._rule_files[entry]

    def source_of(self, entry: str, source: Source) -> Source:
        """Return the source of a member.

        The rule files in a member's own folder are tried first, and then all the others.
        """
        own = self._rule_folders.get(_path(entry).parent)
        nearest = (_ZipFolder(self, own),) if own and len(self._rule_folders) > 1 else ()
        return replace(source, name=f"{source.name}!{entry}", folders=(*nearest, self._all_rules, *source.folders))


@dataclass(frozen=True)
class _ZipFolder:
    archive: _Archive
    entries: dict[str, str]

    def names(self) -> list[str]:
        return list(self.entries)

    def read(self, name: str) -> bytes:
        return self.archive.rule_file(self.entries[name])

    def __str__(self) -> str:
        return self.archive.name

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the rule files. Another process gets the rule files, and not the whole zip."""
        return EmbeddedRules, (str(self), {name: self.read(name) for name in self.entries})


def _is_content(entry: str) -> bool:
    return not entry.endswith("/") and not _path(entry).name.startswith(".") and "__MACOSX" not in entry


def _may_be_pattern(entry: str) -> bool:
    return not entry.lower().endswith(_COMPANIONS)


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
    except (OSError, KeyError, ValueError, OverflowError, struct.error, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise FormatError(f"the {kind} is damaged or cut short") from None


def read_data(data: bytes, source: Source, member: str | None = None) -> Iterator[LazyPattern]:
    """Return the patterns in a file's bytes, or in one member if it is a zip. There is at least one."""
    readings = _readings(_texts(data, source, member, _SizeBudget(), 0, None))
    first = next(readings, None)
    if first is None:
        raise NotAPattern(f"{source.name}: the zip holds no pattern")
    return chain([first], readings)


def _readings(texts: Iterator[tuple[str, Source, bool]]) -> Iterator[LazyPattern]:
    for text, within, optional in texts:
        try:
            yield from read_text(text, within)
        except NotAPattern:
            if not optional:
                raise


def read_each(path: Path, source: Source, skip: Skip) -> Iterator[tuple[str, Source]]:
    """Return each text in a file, whatever it holds. Members that can't be unpacked go to `skip`, with the reason."""
    return (found[:2] for found in _texts(files.read_bytes(path), source, None, _SizeBudget(), 0, skip))


def _texts(
    data: bytes, source: Source, member: str | None, budget: _SizeBudget, depth: int, skip: Skip | None
) -> Iterator[tuple[str, Source, bool]]:
    """Yield each text with its source, and whether it is one of an archive's members, which need not be a pattern."""
    with files.naming(source.name):
        while data.startswith((GZIP, *_ZIP)):
            depth += 1
            if depth > MAX_NESTING:
                raise LimitError(f"archives are nested more than {MAX_NESTING} deep, which is the limit")
            if data.startswith(_ZIP):
                break
            with _damage("gzip"), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
                data = budget.read(stream)  # type: ignore[arg-type]
        archive = _Archive(data, source.name) if data.startswith(_ZIP) else None
    if archive is None:
        if member is not None:
            raise FormatError(f"{source.name}: it is not a zip, so it has no member {quoted(member)}")
        # The bytes are let go before the text is read, which halves the memory that a large file holds.
        text, data = files.decode(data), b""
        yield text, source, False
        return

    def in_member(entry: str, inner: str | None = None) -> Iterator[tuple[str, Source, bool]]:
        within = archive.source_of(entry, source)
        with files.naming(within.name):
            return _texts(archive.member(entry, budget), within, inner, budget, depth, skip)

    if member is not None:
        yield from in_member(*_chosen(archive, member, source))
        return
    for entry in filter(_may_be_pattern, archive.members):
        try:
            yield from ((text, within, True) for text, within, _ in in_member(entry))
        except (FormatError, LimitError) as error:
            if skip is None:
                raise
            skip((place := f"{source.name}!{entry}", str(error).removeprefix(f"{place}: ")))


def _chosen(archive: _Archive, member: str, source: Source) -> tuple[str, str | None]:
    """Return the entry that `member` names, in full or by its last part, and what it names inside that."""
    for wanted, inner in ((member, None), member.partition("!")[::2]):
        entries = [entry for entry in archive.members if entry == wanted]
        entries = entries or [entry for entry in archive.members if entry.endswith(f"/{wanted}")]
        if len(entries) == 1:
            return entries[0], inner
    listing = ", ".join(archive.members[:10]) + ", ..." * (len(archive.members) > 10)
    raise FormatError(f"{source.name}: there is no one member {quoted(member)}; it holds {listing}")
