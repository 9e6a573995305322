"""An index of the rules in which each object works.

A range's signature has a character for each of the 102 isotropic transitions: 1 where the object needs the cell to
live, 0 where it needs it to die, and a dash where it never meets the case. Sorted, signatures form a trie, which a
search for one rule walks while skipping every branch that contradicts the rule.
"""

import re
from functools import cache, lru_cache

from sqlalchemy import Connection

from quadrat.errors import RuleError
from quadrat.properties import Properties

EITHER = "-"


@cache
def _transitions() -> list[tuple[int, frozenset[int]]]:
    """Return each transition as 0 for birth or 1 for survival, and its cases.

    Those with the fewest neighbours come first, since they tell most.
    """
    from quadrat.rules import hensel
    from quadrat.rules.neighbourhoods import MOORE

    def place(cases: frozenset[int]) -> tuple[int, int]:
        return min(cases).bit_count(), min(cases)

    return [(alive, cases) for cases in sorted(hensel.groups(MOORE, "isotropic"), key=place) for alive in (0, 1)]


@lru_cache(maxsize=4096)
def bits(rule: str) -> str | None:
    """Return a 0 or 1 for each transition, or None unless the rule is two-state and isotropic, with 8 neighbours."""
    from quadrat.rules import hensel
    from quadrat.rules.neighbourhoods import MOORE

    if not (spelt := re.fullmatch("B([-0-8a-z]*)/S([-0-8a-z]*)", rule)):
        return None
    try:
        living = [hensel.parse(half, MOORE) for half in spelt.groups()]
    except RuleError:
        return None
    return "".join("1" if cases <= living[alive] else "0" for alive, cases in _transitions())


def signature(min_rule: str | None, max_rule: str | None) -> str | None:
    if not min_rule or not max_rule:
        return None
    least, greatest = bits(min_rule), bits(max_rule)
    if least is None or greatest is None:
        return None
    return "".join(low if low == high else EITHER for low, high in zip(least, greatest, strict=True))


def works_in(found: Properties, rule: str) -> bool:
    """Return whether an object's range holds the rule that has this name."""
    own, rule_bits = signature(found.min_rule, found.max_rule), bits(rule)
    return own is not None and rule_bits is not None and _fitting(own, rule_bits) == len(rule_bits)


def are_alike(first: Properties, second: Properties) -> bool:
    """Return whether two objects that have one apgcode, each in its own rule, do just the same."""
    return works_in(first, second.rule) or works_in(second, first.rule)


def glob(rule_bits: str) -> str:
    """Return the SQL pattern of the signatures that admit a rule."""
    return "".join(f"[{bit}{EITHER}]" for bit in rule_bits)


def loose_glob(rule_bits: str) -> str:
    """Return the SQL pattern of the signatures that admit a rule wherever it goes by the number of neighbours alone."""
    counts = [(alive, min(cases).bit_count()) for alive, cases in _transitions()]
    outcomes = set(zip(counts, rule_bits, strict=True))
    mixed = {count for count in counts if {(count, "0"), (count, "1")} <= outcomes}
    return "".join("?" if count in mixed else f"[{bit}{EITHER}]" for count, bit in zip(counts, rule_bits, strict=True))


def admitting(connection: Connection, rule_bits: str, most: int) -> list[str] | None:
    """Return the stored signatures that admit a rule.

    None if there are more than `most`, or they take too long to find.
    """
    cursor = connection.connection.cursor()
    found: list[str] = []
    lowest: str | None = ""
    for _ in range(10 * most):
        cursor.execute("SELECT min(rule_range) FROM objects WHERE rule_range >= ?", (lowest,))
        if (stored := (cursor.fetchall()[0][0])) is None:
            return found
        fitting = _fitting(stored, rule_bits)
        if fitting == len(rule_bits):
            found.append(stored)
        if len(found) > most:
            return None
        if (lowest := _next_branch(stored, fitting, rule_bits)) is None:
            return found
    return None


def _fitting(stored: str, rule_bits: str) -> int:
    """Return how many of a signature's first characters agree with a rule."""
    for place, (needed, bit) in enumerate(zip(stored, rule_bits, strict=False)):
        if needed not in (bit, EITHER):
            return place
    return len(rule_bits)


def _next_branch(stored: str, fitting: int, rule_bits: str) -> str | None:
    """Return the first beginning after this signature that can admit the rule. A dash sorts before 0 and 1."""
    for place in reversed(range(min(fitting + 1, len(stored), len(rule_bits)))):
        if stored[place] < rule_bits[place]:
            return stored[:place] + rule_bits[place]
    return None
