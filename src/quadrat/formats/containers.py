"""Gzip and zip, told by their first bytes, however they are nested."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from quadrat import files
from quadrat.errors import FormatError, LimitError, quoted
from quadrat.formats.detect import read_text
from quadrat.formats.source import LazyPattern, NotAPattern, Source
from quadrat.formats.unpacking import SizeBudget, gunzipped

Skip = Callable[[tuple[str, str]], None]
"""A function that is given the place of each member that is left out, and the reason."""

MAX_NESTING = 4
GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")


def read_data(data: bytes, source: Source, member: str | None = None) -> Iterator[LazyPattern]:
    """Return the patterns in a file's bytes, or in one member if it is a zip. There is at least one."""
    readings = _readings(_texts(data, source, member, SizeBudget(), 0, None))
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
    return (found[:2] for found in _texts(files.read_bytes(path), source, None, SizeBudget(), 0, skip))


def _texts(
    data: bytes, source: Source, member: str | None, budget: SizeBudget, depth: int, skip: Skip | None
) -> Iterator[tuple[str, Source, bool]]:
    """Yield each text with its source, and whether it is one of an archive's members, which need not be a pattern."""
    with files.naming(source.name):
        while data.startswith((GZIP, *_ZIP)):
            depth += 1
            if depth > MAX_NESTING:
                raise LimitError(f"archives are nested more than {MAX_NESTING} deep, which is the limit")
            if data.startswith(_ZIP):
                break
            data = gunzipped(data, budget)
    if not data.startswith(_ZIP):
        if member is not None:
            raise FormatError(f"{source.name}: it is not a zip, so it has no member {quoted(member)}")
        # The bytes are let go before the text is read, which halves the memory that a large file holds.
        text, data = files.decode(data), b""
        yield text, source, False
        return
    from quadrat.formats import zips

    with files.naming(source.name):
        archive = zips.Archive(data, source.name)

    def in_member(entry: str, inner: str | None = None) -> Iterator[tuple[str, Source, bool]]:
        within = archive.source_of(entry, source)
        with files.naming(within.name):
            return _texts(archive.member(entry, budget), within, inner, budget, depth, skip)

    if member is not None:
        yield from in_member(*zips.chosen(archive, member, source))
        return
    for entry in filter(zips.may_be_pattern, archive.members):
        try:
            yield from ((text, within, True) for text, within, _ in in_member(entry))
        except (FormatError, LimitError) as error:
            if skip is None:
                raise
            skip((place := f"{source.name}!{entry}", str(error).removeprefix(f"{place}: ")))
