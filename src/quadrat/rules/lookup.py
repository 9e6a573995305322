"""From what a user or a file calls a rule to the rule itself."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from quadrat import files
from quadrat.errors import QuadratError, RuleError, quoted, warn
from quadrat.rules import range_notations
from quadrat.rules.grid import parse_grid
from quadrat.rules.named import ALIASES, parse_name, parse_nickname
from quadrat.rules.nicknames import NICKNAMES
from quadrat.rules.rule import Automaton, Rule, built_in, caveats_of, on_grid
from quadrat.rules.rulefile import declared_name, decorated, only_decorates, parse_rule_file
from quadrat.rules.rulestrings import parse_rulestring
from quadrat.rules.unsupported import unsupported_family

SUFFIXES = (".rule", ".table", ".tree")
MAX_NAME_LENGTH = 10_000
_MAX_SHOWN = 120
# Catagolue writes a rule file's name in small letters after an x. Before that may come the places of its capitals.
_CATAGOLUE_FILE = re.compile(r"(?:x[0-9]+)*(?:x_?|(?<=[0-9])_)([a-z0-9][a-z0-9_-]*)")


class Shelf(Protocol):
    """Somewhere that holds rule files: a folder, a zip, or the pattern's own file."""

    def names(self) -> Iterable[str]: ...

    def read(self, name: str) -> bytes: ...


@dataclass(frozen=True)
class Folder:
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


RuleSpec = Rule | str | os.PathLike[str]
Folders = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]


def user_folders(folders: Folders) -> list[Shelf]:
    paths = [Path(folders)] if isinstance(folders, str | os.PathLike) else [Path(folder) for folder in folders]
    for path in paths:
        if not path.is_dir():
            raise RuleError(f"{path}: there is no such folder of rules")
    return [Folder(path) for path in paths]


def golly_folders() -> list[Path]:
    """Where an installed Golly and its user may keep things."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises where there is no home)
    gollies = [home / ".golly", home / "Library/Application Support/Golly", home / "AppData/Roaming/Golly"]
    gollies += [Path("/usr/local/share/golly"), Path("/usr/share/golly")]
    if program := shutil.which("golly") or shutil.which("bgolly"):
        beside = Path(program).resolve().parent
        gollies += [beside, beside.parent / "share/golly"]
    return [golly for golly in gollies if os.path.isdir(golly)]  # noqa: PTH112


def standing_folders() -> list[Shelf]:
    """QUADRAT_RULES, then Golly's."""
    paths = [Path(path) for path in os.environ.get("QUADRAT_RULES", "").split(os.pathsep) if path]
    paths += [golly / "Rules" for golly in golly_folders() if os.path.isdir(golly / "Rules")]  # noqa: PTH112
    return [Folder(path) for path in dict.fromkeys(paths)]


def load_rule(rule: RuleSpec, *, rules: Folders = ()) -> Rule:
    """The rule with this spelling or name, or in this file. `rules` are further folders of rule files."""
    return given_rule(rule, user_folders(rules))


def given_rule(rule: RuleSpec, shelves: Sequence[Shelf] = ()) -> Rule:
    """A rule that the user chose to work in, with a warning of any caveat."""
    return rule if isinstance(rule, Rule) else chosen(resolve_rule(rule, shelves))


def chosen(rule: Rule) -> Rule:
    """Warn of a rule's caveat. Parsing never does, since stored rules are parsed again and again."""
    for caveat in caveats_of(rule):
        warn(caveat)
    return rule


def resolve_rule(rule: RuleSpec, shelves: Sequence[Shelf] = ()) -> Rule:
    """A rule that the user gave. Unlike one named in a pattern file, it may be a path."""
    if isinstance(rule, Rule):
        return rule
    if not isinstance(rule, str | os.PathLike):
        raise RuleError(f"a rule is a name, a path or a Rule, not {quoted(str(rule))}")
    text = os.fspath(rule)
    for name, grid in ((text, ""), text.rpartition(":")[::2]):
        path = Path(name)
        # Without a suffix, a file that happens to be called Life is not meant.
        if (path.suffix or not isinstance(rule, str)) and files.is_file(path):
            return _with_grid(_from_path(path, shelves), grid)
    if Path(text).suffix in SUFFIXES:
        raise RuleError(f"{text}: there is no such rule file")
    return find_rule(text, shelves)


def find_rule(text: str, shelves: Sequence[Shelf] = ()) -> Rule:
    """The rule that `text` spells or names. Files on `shelves` win over built-in names."""
    limit = range_notations.MAX_LENGTH if range_notations.begins_with_range(text) else MAX_NAME_LENGTH
    if len(text) > limit:
        raise RuleError(f"rule {quoted(text)} is longer than {limit:,} characters")
    name, _, grid = (part.strip() for part in text.partition(":"))
    return _with_grid(_unbounded(name or "B3/S23", shelves), grid)


def defined_rule(name: str, definition: str | None) -> Rule:
    """A rule as it was stored: by the text of its file, or if it is built in by its name."""
    return parse_rule_file(definition, name) if definition else find_rule(name)


def _with_grid(rule: Rule, grid: str) -> Rule:
    return on_grid(rule, parse_grid(grid)) if grid else rule


def _unbounded(name: str, shelves: Sequence[Shelf]) -> Rule:
    """The first of: a spelling, a file on `shelves`, a built-in name, a file in a standing folder, a nickname."""
    faults: list[RuleError] = []
    decorations: list[str] = []

    def parsed(parse: Callable[[str], Rule | Automaton | None], name: str = name) -> Rule | None:
        try:
            found = parse(name)
        except RuleError as error:
            # A file may have a name that looks like a misspelt rule, such as B3Spin or Mapper.
            faults.append(error)
            return None
        return built_in(found) if isinstance(found, Automaton) else found

    def filed(places: Sequence[Shelf], name: str = name) -> Rule | None:
        for file in _files_named(name, places):
            if not only_decorates(file.text):
                return _from_file(file, file.stem, shelves)
            decorations.append(file.text)
        return None

    rule = (
        parsed(parse_rulestring)
        or parsed(range_notations.parse_higher_range)
        or filed(shelves)
        or parsed(parse_name)
        or filed(standing_folders())
        or parsed(parse_nickname)
    )
    if not rule and (coded := _CATAGOLUE_FILE.fullmatch(name)):
        rule = filed(shelves, coded[1]) or parsed(_as_table, coded[1]) or filed(standing_folders(), coded[1])
    if rule:
        return decorated(rule, decorations[0], overriding=True) if decorations else rule
    if decorations:
        raise RuleError(f"rule {name}: its file has no @TABLE or @TREE section, and no other rule has that name")
    shown = name if len(name) <= _MAX_SHOWN and name.isprintable() else quoted(name)
    if family := unsupported_family(name):
        raise RuleError(f"rule {shown} is in the {family} family, which Quadrat does not run")
    raise RuleError(f"rule {shown}: {faults[-1]}") if faults else _not_found(name, [*shelves, *standing_folders()])


def _as_table(name: str) -> Automaton | None:
    """Return the built-in rule of this name, if its apgcodes number the states as those of a rule file do."""
    automaton = parse_name(name)
    return automaton if automaton and automaton.apgcode_values == list(range(automaton.states)) else None


class _File(NamedTuple):
    stem: str
    text: str
    place: str
    """How a message names it."""


def _files_named(name: str, shelves: Sequence[Shelf]) -> Iterator[_File]:
    """Names are matched against listings, so a name in a file can't lead outside the folders."""
    stem = name.replace("/", "_")
    for shelf in shelves:
        listing = [entry for entry in shelf.names() if entry.lower().startswith(stem.lower())]
        for suffix in SUFFIXES:
            matches = [entry for entry in listing if entry.lower() == (stem + suffix).lower()]
            if matches:
                entry = stem + suffix if stem + suffix in matches else matches[0]
                place = f"{entry} in {shelf}"
                with files.naming(place):
                    text = files.decode(shelf.read(entry))
                yield _File(entry[: -len(suffix)], text, place)


def _from_file(file: _File, name: str | None, shelves: Sequence[Shelf]) -> Rule:
    """As in Golly, a rule called Foo-1 takes the colours and icons that it lacks from Foo-shared.rule."""
    with files.naming(file.place):
        rule = parse_rule_file(file.text, name, file.stem)
    prefix = rule.name.rpartition("-")[0]
    if prefix and (shared := next(_files_named(f"{prefix}-shared", [*shelves, *standing_folders()]), None)):
        return decorated(rule, shared.text, overriding=False)
    return rule


def _from_path(path: Path, shelves: Sequence[Shelf]) -> Rule:
    with files.naming(path):
        text = files.decode(files.read_bytes(path))
        if only_decorates(text):
            rule = _unbounded(declared_name(text) or path.stem, [*shelves, Folder(path.parent)])
            return decorated(rule, text, overriding=True)
    return _from_file(_File(path.stem, text, str(path)), None, [Folder(path.parent), *shelves])


def _not_found(name: str, shelves: Sequence[Shelf]) -> QuadratError:
    import difflib

    known = {alias.lower(): alias for alias in (*NICKNAMES, *ALIASES, *rule_files(shelves))}
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8)
    places = ", ".join(map(str, shelves)) or "no folder"
    message = f"rule {quoted(name)} not found: it is not built in, and its file was looked for in {places}"
    if close:
        return RuleError(f"{message}; did you mean {known[close[0]]}?")
    return RuleError(f"{message}; give its folder, or add that to QUADRAT_RULES", option="rules")


def known_names(shelves: Sequence[Shelf]) -> list[tuple[str, str, str]]:
    """Each name of a rule, what it stands for and where it comes from. A name is listed once, where it wins."""
    listed = [
        *((name, name, str(shelf)) for name, shelf in rule_files(shelves).items()),
        *((name, spelling, "built in") for name, spelling in {**ALIASES, "ETPCA-0347": "ETPCA-0347"}.items()),
        *((name, name, str(shelf)) for name, shelf in rule_files(standing_folders()).items()),
        *((name, spelling, "built in") for name, spelling in NICKNAMES.items()),
    ]
    winners: dict[str, tuple[str, str, str]] = {}
    for entry in listed:
        winners.setdefault(entry[0].lower(), entry)
    return list(winners.values())


def rule_files(shelves: Sequence[Shelf]) -> dict[str, Shelf]:
    """The name of each rule file, with the first shelf that holds it."""
    found: dict[str, Shelf] = {}
    for shelf in shelves:
        for entry in map(Path, shelf.names()):
            if entry.suffix.lower() in SUFFIXES and not entry.name.startswith("."):
                found.setdefault(entry.stem, shelf)
    return found
