"""Reading what a user gives as a pattern: a file, a member of a zip, standard input, a built-in name, or text."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from quadrat import files
from quadrat.errors import QuadratError, warn
from quadrat.formats import named_patterns
from quadrat.formats.containers import read_data
from quadrat.formats.detect import read_text
from quadrat.formats.source import LazyPattern, Source
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.folders import DiskFolder, Folders, user_folders
from quadrat.rules.lookup import RuleSpec, given_rule

PatternSpec = str | os.PathLike[str]

_MOST_COUNTED = 1000


def source_for(pattern: PatternSpec, rule: RuleSpec | None, rules: Folders) -> Source:
    if not isinstance(pattern, str | os.PathLike):
        raise QuadratError(f"a pattern is given as a path or as text, not as {type(pattern).__name__}")
    return Source(_title(pattern), tuple(user_folders(rules)), None if rule is None else partial(given_rule, rule))


def in_current_folder(source: Source) -> Source:
    """Return the source with the current folder added.

    Text has no folder of its own in which to find rule files, so the current one stands in.
    """
    return replace(source, folders=(*source.folders, DiskFolder(Path())))


def first_of(found: Iterable[LazyPattern], source: Source) -> Pattern:
    """Return the first pattern, with a warning if there are others."""
    readings = iter(found)
    first = next(readings)
    count = 1 + sum(1 for _ in islice(readings, _MOST_COUNTED))
    if count > 1:
        held = count if count <= _MOST_COUNTED else f"more than {_MOST_COUNTED:,}"
        warn(f"{source.name} holds {held} patterns, and this is the first; add #2 for the second")
    return first()


def file_readings(text: str, source: Source) -> Iterable[LazyPattern] | None:
    """Return the patterns in FILE, ARCHIVE!MEMBER or FILE#3, or None if there is no such file."""
    if (found := _from_file(text, source)) is not None:
        return found
    name, _, number = text.rpartition("#")
    if re.fullmatch("[0-9]{1,9}", number) and (found := _from_file(name, source)) is not None:
        count = 0
        for count, reading in enumerate(found, 1):
            if count == int(number):
                return [reading]
        raise QuadratError(f"{name}: there is no pattern {number}; it holds {count}, numbered from 1")
    return None


def text_readings(text: str, source: Source) -> Iterable[LazyPattern] | None:
    """Return the patterns on standard input, under a built-in name, or in the text itself; or else None."""
    if text == "-":
        with files.naming(source.name):
            data = files.read_limited(sys.stdin.buffer)
        return read_data(data, source)
    if named_patterns.is_known(text):
        rule = source.override(source.folders) if source.override else None
        if rle := named_patterns.known_rle(text, rule):
            return read_text(rle, source)
    if _is_literal(text):
        return read_text(files.tidied(text.encode(errors="replace").decode()), source)
    return None


def _is_literal(text: str) -> bool:
    """Return whether text is itself a pattern, and not the name of a missing file."""
    if "\n" in text:
        return True
    from quadrat.formats import apgcode

    text = text.strip()
    is_code = apgcode.CODE.fullmatch(text) or apgcode.OPAQUE.fullmatch(text) or apgcode.ADDRESS.match(text)
    return bool(is_code or re.search(r"!$|^x\s*=|^CellArray.*\(|^<|^[0-9bo.A-Xp-y]*\$[0-9bo$.A-Xp-y]*$", text))


def _title(pattern: PatternSpec) -> str:
    text = os.fspath(pattern)
    if isinstance(pattern, str) and text == "-":
        return "standard input"
    is_text = isinstance(pattern, str) and not files.is_file(Path(text)) and _is_literal(text)
    return "the text" if is_text else text


def _from_file(text: str, source: Source) -> Iterator[LazyPattern] | None:
    """Return the patterns in FILE or ARCHIVE!MEMBER, or None if there is no such file."""
    cuts = [len(text), *(match.start() for match in re.finditer("!(?=.)", text[:4096]))]
    for cut in cuts:
        path = Path(text[:cut])
        if files.is_file(path):
            with files.naming(path):
                data = files.read_bytes(path)
            within = replace(source, name=str(path), folders=(DiskFolder(path.parent), *source.folders))
            return read_data(data, within, text[cut + 1 :] or None)
    return None
