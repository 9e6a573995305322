"""The places in which rule files are looked for."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from quadrat import files
from quadrat.errors import RuleError

SUFFIXES = (".rule", ".table", ".tree")


class RuleFolder(Protocol):
    """Somewhere that holds rule files: a folder, a zip, or the pattern's own file."""

    def names(self) -> Iterable[str]: ...

    def read(self, name: str) -> bytes: ...


class DiskFolder(NamedTuple):
    path: Path

    def names(self) -> list[str]:
        try:
            return sorted(os.listdir(self.path))  # noqa: PTH208 (a pattern's folder may hold many files)
        except OSError:
            return []

    def read(self, name: str) -> bytes:
        return files.read_bytes(self.path / name)

    def __str__(self) -> str:
        return str(self.path)


Folders = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]


def user_folders(given: Folders) -> list[RuleFolder]:
    paths = [Path(given)] if isinstance(given, str | os.PathLike) else [Path(folder) for folder in given]
    for path in paths:
        if not path.is_dir():
            raise RuleError(f"{path}: there is no such folder of rules")
    return [DiskFolder(path) for path in paths]


def golly_folders() -> list[Path]:
    """Return where an installed Golly and its user may keep things."""
    import shutil

    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises where there is no home)
    gollies = [home / ".golly", home / "Library/Application Support/Golly", home / "AppData/Roaming/Golly"]
    gollies += [Path("/usr/local/share/golly"), Path("/usr/share/golly")]
    if program := shutil.which("golly") or shutil.which("bgolly"):
        beside = Path(program).resolve().parent
        gollies += [beside, beside.parent / "share/golly"]
    return [golly for golly in gollies if os.path.isdir(golly)]  # noqa: PTH112


def default_folders() -> list[RuleFolder]:
    """Return the folders of QUADRAT_RULES, and then Golly's."""
    paths = [Path(path) for path in os.environ.get("QUADRAT_RULES", "").split(os.pathsep) if path]
    paths += [golly / "Rules" for golly in golly_folders() if os.path.isdir(golly / "Rules")]  # noqa: PTH112
    return [DiskFolder(path) for path in dict.fromkeys(paths)]


def rule_files(folders: Sequence[RuleFolder]) -> dict[str, RuleFolder]:
    """Return the name of each rule file, with the first folder that holds it."""
    found: dict[str, RuleFolder] = {}
    for folder in folders:
        for entry in map(Path, folder.names()):
            if entry.suffix.lower() in SUFFIXES and not entry.name.startswith("."):
                found.setdefault(entry.stem, folder)
    return found
