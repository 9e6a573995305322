"""How the pages put facts into words."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import quadrat
from quadrat.counts import abbreviated
from quadrat.properties import Entry, Properties, frequency, growth_text
from quadrat.rules.named import ALIASES
from quadrat.rules.rule import Rule, automaton_of

Links = dict[str, tuple[int | None, str | None]]
"""For some apgcodes, the id of each one's entry and its name."""

SORTS = {
    "-occurrences": "Commonest",
    "population": "Smallest",
    "-population": "Largest",
    "-period": "Longest period",
    "-lifespan": "Longest life",
    "-speed": "Fastest",
    "cost": "Cheapest",
    "name": "Name",
    "-id": "Newest",
}
_FACTS = (
    *("period", "mod", "speed", "population", "particles", "max_particles", "lifespan", "final_population", "symmetry"),
    *("heat", "rotor", "stator", "volatility", "strict_volatility", "colours", "shape_period", "cost"),
)
_STILL_FACTS = ("population", "particles", "symmetry", "colours", "cost")
MOST_PARTS, _NAMED_PARTS = 50, 5
_RULE_NOTES = {
    "B3/S23": "Conway's rule: a cell is born with three live neighbours, and survives with two or three.",
    "Immigration": "Life in two colours. A newborn cell has the colour of most of its parents.",
    "QuadLife": "Life in four colours. A newborn cell has the colour of most of its parents, or else the fourth.",
    "B36/S23": "Life, but a cell is also born with six live neighbours.",
}
_FILE_TALK = {
    r"^the text: ": "",
    r"the file is empty": "there is nothing in it",
    r"it is not built in, and its file was looked for in [^;]*": "it is neither built in nor in this catalog",
    r"give its folder, or add that to QUADRAT_RULES": "paste a pattern with its @RULE after it",
}
_FATES = {
    "settles": "It settles",
    "dies": "It dies",
    "growing": "It seems to keep growing",
    "unknown": "Its fate is unknown",
}
_BEFORE_VALUES = {"id": "entry ", "year": "found in ", "lifespan": "lives ", "speed": "", "kind": ""}


@cache
def _rule_titles() -> dict[str, str]:
    """Return each rulestring's usual name, which is the first of its aliases."""
    return {spelling: name for name, spelling in reversed(ALIASES.items()) if "/" in spelling}


def rule_title(name: str) -> str:
    """Return what every page calls a rule: its name where it has one, and otherwise its rulestring."""
    spelling, colon, grid = name.partition(":")
    return _rule_titles().get(spelling, spelling) + colon + grid


def in_menu_order(rules: Iterable[str]) -> list[str]:
    """Return rules' names with Life first, and then in the order of their titles."""
    return sorted(rules, key=lambda name: (name != "B3/S23", rule_title(name).lower()))


def number(value: Any) -> str:
    if isinstance(value, float) and value < 1000:
        return f"{value:,.4g}"
    return abbreviated(round(value)) if isinstance(value, int | float) else str(value)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{abbreviated(count)} {noun}s"


def cost_text(entry: Entry) -> str:
    """Return an entry's cost, as a bound unless it is proved that no recipe is cheaper."""
    return f"{'' if entry.cost_proved else 'at most '}{counted(entry.cost or 0, 'glider')}"


def kind_of(found: Properties) -> str:
    """Return a pattern's kind as the start of a sentence."""
    # Being strict is the usual thing, and only a still life is commonly called so.
    structure = "" if found.structure == "strict" and found.kind != "still-life" else found.structure or ""
    return _FATES.get(found.kind) or f"{structure} {found.kind.replace('-', ' ')}".strip().capitalize()


def facts_of(found: Any) -> list[tuple[str, str]]:
    """Return the label and the text of each short fact that a page gives of a pattern."""
    facts = []
    for key in _STILL_FACTS if found.kind == "still-life" else _FACTS:
        if (value := getattr(found, key, None)) is not None:
            label = key.replace("max_", "most ").replace("_", " ")
            if key in ("population", "particles") and found.kind in ("oscillator", "spaceship"):
                label = f"least {label}"
            facts.append((label, cost_text(found) if key == "cost" else number(value)))
    if found.width:
        facts.append(("box", f"{number(found.width)} \xd7 {number(found.height)}"))
    if tree := getattr(found, "tree", None):
        facts.append(("shared nodes", number(tree.nodes)))
    if rule_title(found.rule) != found.rule:
        facts.append(("rulestring", found.rule))
    return facts


def apgcode_text(entry: Entry) -> str:
    """Return an entry's apgcode as a file. A code with no rule is read as Life."""
    return f"{entry.apgcode}\n" if entry.rule == "B3/S23" else f"{entry.apgcode}/{entry.rule}\n"


def file_name(entry: Entry, format_name: str) -> str:
    """Return the name under which an entry is downloaded."""
    return f"quadrat-{entry.id}.{'mc' if format_name == 'macrocell' else format_name.lower()}"


def class_of(found: "Properties | quadrat.ObjectClass") -> tuple[object, ...]:
    """Return what the objects of one class have in common."""
    return found.rule, found.kind, found.period, found.structure, found.population


def class_sizes(catalog: "quadrat.Catalog") -> dict[tuple[object, ...], int]:
    """Return the size of each class that a catalog has whole."""
    return {class_of(each): each.count for each in catalog.complete_classes()}


def place_in_class(found: Properties, size: int) -> str:
    """Return a sentence for an object whose class of `size` objects the catalog has whole."""
    which = "the only one" if size == 1 else f"one of the {size:,}"
    period = f"period {found.period} and a least population of " if found.kind == "oscillator" else ""
    return f"It is {which} of {period}{counted(found.population or 0, 'cell')}."


def motion_of(found: Properties) -> str | None:
    """Return the one fact that best tells a pattern from others of its kind."""
    if found.lifespan:
        return f"lives {number(found.lifespan)}"
    if found.speed:
        return found.speed
    return f"period {number(found.period)}" if (found.period or 0) > 1 else None


def summary(found: Properties, links: Links) -> str:
    """Return a few sentences that say what a pattern is, or what becomes of it."""
    growth = growth_text(found) and f"growth {growth_text(found)}"
    facts = ", ".join(filter(None, (kind_of(found), motion_of(found), growth, found.apgcode and found.apgcode[:80])))
    fate = fate_of(found, links)
    sentences = [found.name and f"{found.name}.", None if fate and found.kind in _FATES else f"{facts}.", fate]
    return " ".join(filter(None, sentences))


def fate_of(found: Properties, links: Links) -> str | None:
    """Return a sentence that says what a pattern becomes or is made of, if it isn't one lasting object."""
    wait = counted(found.lifespan or 0, "generation")
    if found.kind == "dies":
        return f"It dies in {wait}."
    if not (counts := found.census or found.parts):
        return None
    # In colour, several apgcodes may have one name.
    named = Counter[str]()
    for code, count in counts.items():
        named[links.get(code, (None, None))[1] or code[:40]] += count
    commonest = named.most_common(_NAMED_PARTS)
    listed = ", ".join(name if count == 1 else f"{name} \xd7 {count:,}" for name, count in commonest)
    if rest := named.total() - sum(count for _, count in commonest):
        listed += f" and {rest:,} more"
    if found.shape and found.lifespan:
        return f"Its colours don't last: after {wait} it is {listed}."
    return f"After {wait} it has settled into {listed}." if found.lifespan else f"It is made of {listed}."


def links_of(found: Properties, rule: Rule, catalog: "quadrat.Catalog | None") -> Links:
    """Return the id and name of each object that it is made of or makes, as far as the catalog has them."""
    links: Links = {}
    for counts in (found.census, found.parts, found.output):
        for code in list(counts or ())[:MOST_PARTS]:
            if catalog is None:
                links[code] = None, quadrat.name_of(code, rule)
            elif entry := catalog.coded(code, rule):
                links[code] = _link_to(entry, rule, catalog)
    return links


def _link_to(entry: Entry, rule: Rule, catalog: "quadrat.Catalog") -> tuple[int | None, str | None]:
    if not automaton_of(rule).uncoloured:
        return entry.id, entry.name
    # A colouring that the catalog lacks has its shape's name, but the plain object is another.
    if catalog.rule_of(entry) != rule:
        return None, entry.name and f"{entry.name} in new colours"
    return entry.id, entry.name and f"{entry.name} in {counted(entry.colours or 1, 'colour')}"


def rule_note(name: str) -> str | None:
    """Return a sentence that tells a newcomer what a rule is, for the families that a new catalog has."""
    if name.startswith("ETPCA-"):
        return (
            "An ETPCA is an elementary triangular partitioned cellular automaton, as Kenichi Morita studies them. Its "
            "cells are triangles that pass particles to one another, and the four digits say how."
        )
    return _RULE_NOTES.get(name)


def for_a_page(message: str) -> str:
    """Return one of the library's errors without its talk of files and folders, which a page's user can't give."""
    for theirs, ours in _FILE_TALK.items():
        message = re.sub(theirs, ours, message)
    return message


def group_title(field: str, value: Any) -> str:
    """Return the heading of the entries that have one value of a field."""
    if value is None:
        return f"no {'recipe' if field == 'cost' else field} known"
    if field in ("population", "colours", "cost"):
        return counted(value, {"population": "cell", "colours": "colour", "cost": "glider"}[field])
    if field == "period":
        return f"period {number(value)}"
    return rule_title(value) if field == "rule" else str(value)


def card_facts(entry: Entry, sort: str = "", sources: Collection[str] | None = None) -> list[str]:
    """Return what a card says of an entry, which includes whatever the cards are sorted by.

    Its count is from the `sources` that were asked for, if any were.
    """
    if sources is not None:
        entry = replace(entry, occurrences=tuple(each for each in entry.occurrences if each.source in sources))
    facts = [motion_of(entry) or entry.kind.replace("-", " ")]
    if entry.population:
        facts.append(counted(entry.population, "cell"))
    for word in sort.split(","):
        field = word.strip().lower().removeprefix("-").replace("-", "_").replace("color", "colour")
        facts.append(_sorted_fact(entry, field))
    return list(dict.fromkeys(filter(None, facts)))


def _sorted_fact(entry: Entry, field: str) -> str:
    """Return one field of an entry in words, or nothing for what every card shows anyway."""
    if field == "occurrences":
        count = frequency(entry.occurrences)
        return f"seen {counted(count, 'time')}" if count else ""
    if field in ("source", "note"):
        return min((getattr(origin, field) for origin in entry.origins), default="")[:80]
    value = getattr(entry, field, None)
    if value is None or field in ("name", "population", "rule"):
        return ""
    if field == "cost":
        return cost_text(entry)
    text = str(value).replace("-", " ") if field in ("id", "year", "kind") else number(value)[:80]
    return _BEFORE_VALUES.get(field, f"{field.replace('_', ' ')} ") + text
