"""How the pages put facts into words."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from quadrat.counts import abbreviated
from quadrat.properties import Entry, Properties, frequency, growth_text
from quadrat.rules.named import ALIASES
from quadrat.rules.rule import Rule, automaton_of

if TYPE_CHECKING:
    from quadrat.api.catalog import Catalog

MOST_PARTS = 50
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


def number(value: Any) -> str:
    if isinstance(value, float) and value < 1000:
        return f"{value:,.4g}"
    return abbreviated(round(value)) if isinstance(value, int | float) else str(value)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{abbreviated(count)} {noun}s"


def cost_text(gliders: int) -> str:
    """Return a recipe's cost as a bound, since a cheaper one may be found. Nothing else is made by under 2 gliders."""
    return f"{'at most ' if gliders > 2 else ''}{counted(gliders, 'glider')}"


def kind_of(found: Properties) -> str:
    """Return a pattern's kind as the start of a sentence."""
    # Being strict is the usual thing, and only a still life is commonly called so.
    structure = "" if found.structure == "strict" and found.kind != "still-life" else found.structure or ""
    return _FATES.get(found.kind) or f"{structure} {found.kind.replace('-', ' ')}".strip().capitalize()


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


def summary(found: Properties) -> str:
    growth = growth_text(found) and f"growth {growth_text(found)}"
    facts = ", ".join(filter(None, (kind_of(found), motion_of(found), growth, found.apgcode and found.apgcode[:80])))
    return f"{found.name}. {facts}." if found.name else f"{facts}."


def links_of(found: Properties, rule: Rule, catalog: "Catalog") -> dict[str, tuple[int | None, str | None]]:
    """Return the id and name of each object that it is made of or makes, as far as the catalog has them.

    A colouring that the catalog lacks has its shape's name, but no id, since the plain object is another.
    """
    links: dict[str, tuple[int | None, str | None]] = {}
    for counts in (found.census, found.parts, found.output):
        for code in list(counts or ())[:MOST_PARTS]:
            if entry := catalog.coded(code, rule):
                is_only_shape = automaton_of(rule).uncoloured and catalog.rule_of(entry) != rule
                links[code] = None if is_only_shape else entry.id, entry.name
    return links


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
        return cost_text(value)
    text = str(value).replace("-", " ") if field in ("id", "year", "kind") else number(value)[:80]
    return _BEFORE_VALUES.get(field, f"{field.replace('_', ' ')} ") + text
