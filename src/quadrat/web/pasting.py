"""Patterns and rules from what was typed into a page. Such text is never a path, so no page can read a file."""

from collections.abc import Callable

import quadrat
from quadrat.errors import QuadratError, quoted
from quadrat.rules.lookup import find_rule
from quadrat.rules.rule import Rule

_LONGEST_NAME = 200


def named_rule(name: str, catalog: "quadrat.Catalog | None") -> Rule:
    """Return the rule that a name means. One that is stored in the catalog needs no file."""
    return (catalog and catalog.rule(name)) or find_rule(name)


def readings(
    text: str, rule: Rule | None, catalog: "Callable[[], quadrat.Catalog | None]", override: bool = False
) -> "list[Callable[[], quadrat.Pattern]]":
    """Return a way to get each pattern in a text, or the one that it names.

    `rule` is for a name, and for a text that gives no rule. With `override` it is for any text.
    """
    from quadrat.formats.detect import read_text
    from quadrat.formats.named_patterns import known_rle
    from quadrat.formats.source import Source

    name = text.strip()
    may_be_name = 0 < len(name) <= _LONGEST_NAME and "\n" not in name
    built_in = known_rle(name, rule) if may_be_name else None
    source = Source("the text", default=rule, override=(lambda _: rule) if rule and (override or built_in) else None)
    try:
        found = list(read_text(built_in or text, source))
        if not may_be_name or len(found) != 1:
            return found
        # A name can begin like a pattern, and only reading it tells.
        pattern = found[0]()
    except QuadratError as error:
        opened = catalog() if may_be_name and not built_in else None
        if opened is None:
            raise
        entry = (rule and opened.named(name, rule=rule)) or opened.named(name)
        if entry is None:
            close = opened.similar_names(name)
            raise QuadratError(f"{error}; did you mean {quoted(close[0])}?" if close else str(error)) from None
        pattern = opened.load(entry).with_rule(rule) if rule else opened.load(entry)
    return [lambda: pattern]
