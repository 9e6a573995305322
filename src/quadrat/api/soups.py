"""The soups that a census runs."""

from quadrat import files
from quadrat.analysis import cells
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.lookup import RuleSpec, given_rule
from quadrat.search.census import soups, symmetries


def soup(seed: str, *, rule: RuleSpec = "Life", symmetry: str = "C1") -> Pattern:
    """The soup with a seed. Soup n of a census has the census's seed followed by n."""
    found = given_rule(rule)
    return cells.to_pattern(soups.soup(files.plain_text(seed), found, symmetries.checked(symmetry, found)), found)
