"""The soups that a census runs."""

from quadrat import files
from quadrat.analysis import cells
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.lookup import RuleSpec, given_rule
from quadrat.search.census import soups, symmetries


def soup(seed: str, *, rule: RuleSpec = "Life", symmetry: str = "C1") -> Pattern:
    """Return the soup that a seed gives.

    Args:
        seed: Soup n of a census has the census's seed followed by n.
        rule: The rule, or its name.
        symmetry: One of apgsearch's, such as "D2_+1".

    Raises:
        QuadratError: The rule has no soups of that symmetry.
    """
    found = given_rule(rule)
    return cells.to_pattern(soups.soup(files.plain_text(seed), found, symmetries.checked(symmetry, found)), found)
