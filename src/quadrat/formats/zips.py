"""The members of a zip, and the rule files that come with them."""

import io
import lzma
import zipfile
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from quadrat.errors import FormatError, quoted
from quadrat.formats.source import EmbeddedRules, Source
from quadrat.formats.unpacking import SizeBudget, damage
from quadrat.rules.folders import SUFFIXES

_ERRORS = (lzma.LZMAError, zipfile.BadZipFile)
# What comes with patterns in Golly's archives. Scripts and pages often quote RLE.
_SCRIPTS, _DOCUMENTS = (".lua", ".py", ".pl"), (".htm", ".html", ".png", ".gif", ".jpg", ".pdf")
_COMPANIONS = (*SUFFIXES, ".colors", ".icons", *_SCRIPTS, *_DOCUMENTS)


class Archive:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        with damage("zip", *_ERRORS):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.members = [entry for entry in self._zip.namelist() if _is_content(entry)]
        rules = [entry for entry in self.members if entry.lower().endswith(SUFFIXES)]
        self._all_rules = _ZipFolder(self, {_path(entry).name: entry for entry in reversed(rules)})
        self._rule_folders: dict[PurePosixPath, dict[str, str]] = {}
        for entry in rules:
            self._rule_folders.setdefault(_path(entry).parent, {})[_path(entry).name] = entry
        self._rule_files: dict[str, bytes] = {}
        self._rule_budget = SizeBudget()

    def member(self, entry: str, budget: SizeBudget) -> bytes:
        with damage("zip", *_ERRORS), self._zip.open(entry) as stream:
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
    archive: Archive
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


def may_be_pattern(entry: str) -> bool:
    return not entry.lower().endswith(_COMPANIONS)


def _path(entry: str) -> PurePosixPath:
    return PurePosixPath(entry.replace("\\", "/"))


def chosen(archive: Archive, member: str, source: Source) -> tuple[str, str | None]:
    """Return the entry that `member` names, in full or by its last part, and what it names inside that."""
    for wanted, inner in ((member, None), member.partition("!")[::2]):
        entries = [entry for entry in archive.members if entry == wanted]
        entries = entries or [entry for entry in archive.members if entry.endswith(f"/{wanted}")]
        if len(entries) == 1:
            return entries[0], inner
    listing = ", ".join(archive.members[:10]) + ", ..." * (len(archive.members) > 10)
    raise FormatError(f"{source.name}: there is no one member {quoted(member)}; it holds {listing}")
