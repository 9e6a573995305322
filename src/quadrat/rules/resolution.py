"""Which rule a name means, where a file, a built-in name and a nickname may all claim it."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from quadrat import files
from quadrat.errors import QuadratError, RuleError, quoted
from quadrat.rules import range_notations
from quadrat.rules.folders import SUFFIXES, DiskFolder, RuleFolder, default_folders, rule_files
from quadrat.rules.named import ALIASES, parse_name, parse_nickname
from quadrat.rules.nicknames import NICKNAMES
from quadrat.rules.partitioned import parse_espca
from quadrat.rules.rule import Automaton, Rule, built_in
from quadrat.rules.rulefile import declared_name, decorated, only_decorates, parse_rule_file
from quadrat.rules.rulestrings import parse_rulestring
from quadrat.rules.unsupported import unsupported_family

_MAX_SHOWN = 120
# Catagolue writes a rule file's name in small letters after an x. Before that may come the places of its capitals.
_CATAGOLUE_FILE = re.compile(r"(?:x[0-9]+)*(?:x_?|(?<=[0-9])_)([a-z0-9][a-z0-9_-]*)")


def rule_named(name: str, folders: Sequence[RuleFolder]) -> Rule:
    """Return the first of: a spelling, a file in `folders`, a built-in name, a file in a default folder, a nickname."""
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

    def filed(places: Sequence[RuleFolder], name: str = name) -> Rule | None:
        for file in _files_named(name, places):
            if not only_decorates(file.text):
                return _from_file(file, file.stem, folders)
            decorations.append(file.text)
        return None

    rule = (
        parsed(parse_rulestring)
        or parsed(range_notations.parse_higher_range)
        or filed(folders)
        or parsed(parse_espca)
        or parsed(parse_name)
        or filed(default_folders())
        or parsed(parse_nickname)
    )
    if not rule and (coded := _CATAGOLUE_FILE.fullmatch(name)):
        rule = filed(folders, coded[1]) or parsed(_as_table, coded[1]) or filed(default_folders(), coded[1])
    if rule:
        return decorated(rule, decorations[0], overriding=True) if decorations else rule
    if decorations:
        raise RuleError(f"rule {name}: its file has no @TABLE or @TREE section, and no other rule has that name")
    shown = name if len(name) <= _MAX_SHOWN and name.isprintable() else quoted(name)
    if family := unsupported_family(name):
        raise RuleError(f"rule {shown} is in the {family} family, which Quadrat does not run")
    raise RuleError(f"rule {shown}: {faults[-1]}") if faults else _not_found(name, [*folders, *default_folders()])


def _as_table(name: str) -> Automaton | None:
    """Return the built-in rule of this name, if its apgcodes number the states as those of a rule file do."""
    automaton = parse_name(name)
    return automaton if automaton and automaton.apgcode_values == list(range(automaton.states)) else None


class _File(NamedTuple):
    stem: str
    text: str
    place: str
    """How a message names it."""


def _files_named(name: str, folders: Sequence[RuleFolder]) -> Iterator[_File]:
    """Yield the rule files that have a name.

    Names are matched against listings, so a name in a file can't lead outside the folders.
    """
    stem = name.replace("/", "_")
    for folder in folders:
        listing = [entry for entry in folder.names() if entry.lower().startswith(stem.lower())]
        for suffix in SUFFIXES:
            matches = [entry for entry in listing if entry.lower() == (stem + suffix).lower()]
            if matches:
                entry = stem + suffix if stem + suffix in matches else matches[0]
                place = f"{entry} in {folder}"
                with files.naming(place):
                    text = files.decode(folder.read(entry))
                yield _File(entry[: -len(suffix)], text, place)


def _from_file(file: _File, name: str | None, folders: Sequence[RuleFolder]) -> Rule:
    """Read a rule file.

    As in Golly, a rule called Foo-1 takes the colours and icons that it lacks from Foo-shared.rule.
    """
    with files.naming(file.place):
        rule = parse_rule_file(file.text, name, file.stem)
    prefix = rule.name.rpartition("-")[0]
    if prefix and (shared := next(_files_named(f"{prefix}-shared", [*folders, *default_folders()]), None)):
        return decorated(rule, shared.text, overriding=False)
    return rule


def rule_in_file(path: Path, folders: Sequence[RuleFolder]) -> Rule:
    with files.naming(path):
        text = files.decode(files.read_bytes(path))
        if only_decorates(text):
            rule = rule_named(declared_name(text) or path.stem, [*folders, DiskFolder(path.parent)])
            return decorated(rule, text, overriding=True)
    return _from_file(_File(path.stem, text, str(path)), None, [DiskFolder(path.parent), *folders])


def _not_found(name: str, folders: Sequence[RuleFolder]) -> QuadratError:
    import difflib

    known = {alias.lower(): alias for alias in (*NICKNAMES, *ALIASES, *rule_files(folders))}
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8)
    places = ", ".join(map(str, folders)) or "no folder"
    message = f"rule {quoted(name)} not found: it is not built in, and its file was looked for in {places}"
    if close:
        return RuleError(f"{message}; did you mean {known[close[0]]}?")
    return RuleError(f"{message}; give its folder, or add that to QUADRAT_RULES", option="rules")


def known_names(folders: Sequence[RuleFolder]) -> list[tuple[str, str, str]]:
    """Return each name of a rule, what it stands for and where it comes from. A name is listed once, where it wins."""
    listed = [
        *((name, name, str(folder)) for name, folder in rule_files(folders).items()),
        *((name, spelling, "built in") for name, spelling in {**ALIASES, "ETPCA-0347": "ETPCA-0347"}.items()),
        *((name, name, str(folder)) for name, folder in rule_files(default_folders()).items()),
        *((name, spelling, "built in") for name, spelling in NICKNAMES.items()),
    ]
    winners: dict[str, tuple[str, str, str]] = {}
    for entry in listed:
        winners.setdefault(entry[0].lower(), entry)
    return list(winners.values())
