"""From what a user or a file calls a rule to the rule itself.

Most rules are rulestrings such as B3/S23. The other notations are imported when they are needed, to keep starts quick.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from quadrat import files
from quadrat.errors import RuleError, quoted, warn
from quadrat.rules.folders import SUFFIXES, RuleFolder, user_folders
from quadrat.rules.folders import Folders as Folders
from quadrat.rules.grid import parse_grid
from quadrat.rules.rule import Rule, built_in, caveats_of, on_grid
from quadrat.rules.rulestrings import parse_rulestring

RuleSpec = Rule | str | os.PathLike[str]

MAX_NAME_LENGTH = 10_000
# At range 500 a rule may have two digits for each of a million weights, and as much again for its lists of counts.
_MAX_WEIGHTED_LENGTH = 4 * 1001**2


def load_rule(rule: RuleSpec, *, rules: Folders = ()) -> Rule:
    """Return the rule that has a spelling or a name, or is in a file.

    Args:
        rule: A spelling such as B36/S23, a name, the path of a rule file, or a `Rule`. A bounded grid may follow,
            as in `Life:T30,20`.
        rules: Further folders in which to look for rule files.

    Raises:
        RuleError: The rule is misspelt, can't be found, or is in a family that Quadrat doesn't run.

    Example:
        >>> quadrat.load_rule("23/36") == quadrat.load_rule("HighLife")
        True
    """
    return given_rule(rule, user_folders(rules))


def given_rule(rule: RuleSpec, folders: Sequence[RuleFolder] = ()) -> Rule:
    """Return a rule that the user chose to work in, with a warning of any caveat."""
    return rule if isinstance(rule, Rule) else chosen(resolve_rule(rule, folders))


def chosen(rule: Rule) -> Rule:
    """Warn of a rule's caveat. Parsing never does, since stored rules are parsed again and again."""
    for caveat in caveats_of(rule):
        warn(caveat)
    return rule


def resolve_rule(rule: RuleSpec, folders: Sequence[RuleFolder] = ()) -> Rule:
    """Return a rule that the user gave. Unlike one named in a pattern file, it may be a path."""
    if isinstance(rule, Rule):
        return rule
    if not isinstance(rule, str | os.PathLike):
        raise RuleError(f"a rule is a name, a path or a Rule, not {quoted(str(rule))}")
    text = os.fspath(rule)
    for name, grid in ((text, ""), text.rpartition(":")[::2]):
        path = Path(name)
        # Without a suffix, a file that happens to be called Life is not meant.
        if (path.suffix or not isinstance(rule, str)) and files.is_file(path):
            from quadrat.rules.resolution import rule_in_file

            return _with_grid(rule_in_file(path, folders), grid)
    if Path(text).suffix in SUFFIXES:
        raise RuleError(f"{text}: there is no such rule file")
    return find_rule(text, folders)


def find_rule(text: str, folders: Sequence[RuleFolder] = ()) -> Rule:
    """Return the rule that `text` spells or names. Files on `folders` win over built-in names."""
    limit = _MAX_WEIGHTED_LENGTH if re.match(r"(?i)\s*R\s*[0-9]+\s*,", text) else MAX_NAME_LENGTH
    if len(text) > limit:
        raise RuleError(f"rule {quoted(text)} is longer than {limit:,} characters")
    name, _, grid = (part.strip() for part in text.partition(":"))
    return _with_grid(_unbounded(name or "B3/S23", folders), grid)


def _unbounded(name: str, folders: Sequence[RuleFolder]) -> Rule:
    # What looks like a misspelt rulestring may be the name of a file.
    with suppress(RuleError):
        if automaton := parse_rulestring(name):
            return built_in(automaton)
    from quadrat.rules.resolution import rule_named

    return rule_named(name, folders)


def defined_rule(name: str, definition: str | None) -> Rule:
    """Return a rule as it was stored: by the text of its file, or if it is built in by its name."""
    if not definition:
        return find_rule(name)
    from quadrat.rules.rulefile import parse_rule_file

    return parse_rule_file(definition, name)


def _with_grid(rule: Rule, grid: str) -> Rule:
    return on_grid(rule, parse_grid(grid)) if grid else rule
