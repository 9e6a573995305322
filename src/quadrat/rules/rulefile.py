"""Golly's `.rule` files, and the bare `.table` and `.tree` files that came before them."""

import re
from dataclasses import replace
from functools import lru_cache

from quadrat.errors import RuleError
from quadrat.rules.recognise import recognise
from quadrat.rules.rule import Colour, Rule, automaton_of, decoration_of, file_text_of, gradient, name_without_grid
from quadrat.rules.table import parse_table
from quadrat.rules.tree import parse_tree, write_tree

Lines = list[tuple[int, str]]

_DECORATIONS = ("COLORS", "ICONS", "NAMES")

# What a wiki prints under a page, and the tags around a forum's code box.
_PAGE_FURNITURE = re.compile(r'^\s*Retrieved from "http.*|\[/?code\]', re.IGNORECASE)


@lru_cache(maxsize=32)
def parse_rule_file(text: str, name: str | None = None, default_name: str = "Unnamed") -> Rule:
    """Read a rule. Unless it is given a name it takes that of its @RULE line, or else the default."""
    sections = _sections(text)
    kind = next((kind for kind in sections if kind in ("TABLE", "TREE")), None)
    if kind is None and len(sections) > 1:
        raise RuleError("it has no @TABLE or @TREE section")
    is_tree = kind == "TREE" if kind else _is_bare_tree(text)
    automaton = (parse_tree if is_tree else parse_table)(sections[kind or ""])
    slip, automaton.caveat = automaton.caveat, None
    if born := automaton.diagram.outcome({}):
        raise RuleError(f"it turns an empty neighbourhood into state {born}, so no pattern stays finite")
    declared = declared_name(text)
    name = name or declared or default_name
    colours = _colours(sections.get("COLORS", []), automaton.states)
    caveat = f"in rule {name}, {slip}" if slip else None
    return Rule(name, recognise(automaton, declared or name), colours, _definition=text, _caveat=caveat)


def declared_name(text: str) -> str | None:
    """Return the name on a file's @RULE line."""
    lines = _sections(text).get("RULE")
    return next(iter(lines[0][1].split()), None) if lines else None


def only_decorates(text: str) -> bool:
    """Return whether a file has no transition, and only gives colours, icons or names to a rule from elsewhere."""
    sections = _sections(text)
    return len(sections) > 1 and "TABLE" not in sections and "TREE" not in sections


def decorated(rule: Rule, text: str, overriding: bool) -> Rule:
    """Return the rule with the colours, icons and names in another file: all of them, or else those that it lacks."""
    sections = _sections(text)
    taken = [kind for kind in _DECORATIONS if kind in sections and (overriding or not section(rule, kind))]
    decoration = "".join(f"@{kind}{_body(sections[kind])}\n" for kind in taken) + decoration_of(rule)
    if "COLORS" in taken:
        rule = replace(rule, _colours=_colours(sections["COLORS"], rule.states))
    return replace(rule, _decoration=decoration)


def state_names(rule: Rule) -> tuple[str | None, ...] | None:
    """Return what @NAMES calls each state, or None if the rule has no such section."""
    lines = re.findall(r"(?m)^[ \t]*([0-9]{1,3})[ \t]+(\S.*)", section(rule, "NAMES"))
    names = {int(state): name.strip() for state, name in lines}
    return tuple(names.get(state) for state in range(rule.states)) if names else None


@lru_cache(maxsize=4)
def _sections(text: str) -> dict[str, Lines]:
    """Return the numbered lines under each @ heading, in the file's order. Of repeated sections the first counts."""
    current: Lines = []
    sections = {"": current}
    for number, line in enumerate(text.split("\n"), 1):
        # A table has thousands of lines, and these tests are far quicker than the expressions.
        if "[" in line or '"' in line:
            line = _PAGE_FURNITURE.sub("", line)
        if "@" in line and (heading := re.match(r"\s*@([A-Z]+)\b", line)):
            current, line = [], line[heading.end() :]
            sections.setdefault(heading[1], current)
        current.append((number, line))
    return sections


def section(rule: Rule, name: str) -> str:
    """Return the text under one heading of a rule's file, or nothing if there is none."""
    return _body(_sections(decoration_of(rule)).get(name) or _sections(file_text_of(rule) or "").get(name, []))


def _body(lines: Lines) -> str:
    return "\n".join(line for _, line in lines)


def _colours(lines: Lines, states: int) -> dict[int, Colour]:
    """Read the lines of @COLORS. Colours are decoration, so like Golly this passes over what it can't use."""
    colours: dict[int, Colour] = {}
    for _, line in lines:
        leading = re.match(r"[0-9,\s]*", line)
        numbers = [int(word[:9]) for word in re.findall("[0-9]+", leading[0] if leading else "")]
        if len(numbers) == 6:
            ends = _colour(numbers[:3]), _colour(numbers[3:])
            colours.update(enumerate(gradient(*ends, states - 1), 1))
            continue
        for start in range(0, len(numbers) - 3, 4):
            if numbers[start] < states:
                colours[numbers[start]] = _colour(numbers[start + 1 : start + 4])
    return colours


def _colour(channels: list[int]) -> Colour:
    red, green, blue = (min(channel, 255) for channel in channels)
    return red, green, blue


def golly_name(name: str) -> str:
    """Return a name in the letters, digits, hyphens and underscores that a rule file's name may hold."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def write_rule_file(rule: Rule, name: str) -> str:
    """Return a `.rule` file for Golly: the transition as a tree, and the palette."""
    automaton = automaton_of(rule)
    if automaton.sums or (automaton.truth_table is not None and not automaton.has_quiet_background):
        kind = "a rule of a higher range" if automaton.sums else "a B0 rule"
        raise RuleError(f"a rule file can't hold {kind}; give Golly the name {rule.name} instead")
    # An ETPCA that is always held complemented can be written as it is held.
    held, *others = automaton.phases
    if others:
        raise RuleError(f"a rule file can't hold {rule.name}, which treats even and odd generations differently")
    lines = [f"@RULE {name}", "", f"{name_without_grid(rule)}, exported by Quadrat.", "", "@TREE", ""]
    lines += write_tree(held.diagram)
    lines += ["", "@COLORS", "", *(f"{state} {r} {g} {b}" for state, (r, g, b) in enumerate(rule.palette))]
    if names := state_names(rule):
        lines += ["", "@NAMES", "", *(f"{state} {text}" for state, text in enumerate(names) if text)]
    return "\n".join(lines) + "\n"


def definition(rule: Rule) -> str:
    """Return the text that a rule was read from, as a `.rule` file under the rule's name."""
    text = file_text_of(rule)
    assert text is not None
    sections = dict(_sections(text))
    if len(sections) == 1:
        sections["TREE" if _is_bare_tree(text) else "TABLE"] = [(0, ""), *sections[""]]
    sections |= _sections(decoration_of(rule))
    bodies = {kind: _body(lines) for kind, lines in sections.items() if kind}
    description = bodies.pop("RULE", "").partition("\n")[2]
    return f"@RULE {name_without_grid(rule)}\n{description}\n" + "".join(
        f"@{kind}{body}\n" for kind, body in bodies.items()
    )


def _is_bare_tree(text: str) -> bool:
    return re.search(r"^\s*num_states", text, re.MULTILINE) is not None
