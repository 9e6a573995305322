"""Comparing how common objects are in two censuses.

Each count is taken to be a Poisson variable. The deviation is the signed root of the likelihood-ratio statistic for
equal shares. Unlike a difference over its standard error, it stays sound where a count is 0 or 1, as most are.
"""

import heapq
import math
from dataclasses import dataclass
from functools import cache

from quadrat.catalog import listings
from quadrat.counts import whole
from quadrat.errors import QuadratError, quoted
from quadrat.store import hauls, sources
from quadrat.store.database import Connection


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How common one object is in two sources' soups of one `rule` and `symmetry`."""

    apgcode: str | None
    name: str | None
    counts: tuple[int, int]
    """Its counts in the first source and in the second."""
    ratio: float | None
    """Its share of the first source's objects, over its share of the second's. None if the second has none of it."""
    error: float | None
    """The standard error of the ratio. None if either count is 0."""
    deviation: float
    """By how many standard deviations it is commoner in the first source. It is negative if it is rarer there."""
    id: int
    rule: str
    symmetry: str


def compare(
    connection: Connection, first: str, second: str, digests: list[str] | None, symmetry: str | None, limit: int
) -> list[Comparison]:
    """Return a comparison for each object that either source has counted, the greatest deviations first."""
    if whole(limit, "a limit") < 0:
        raise QuadratError("a limit can't be negative")
    first, second = _source(connection, first), _source(connection, second)
    rule, digest, symmetry = _common_soups(connection, first, second, digests, symmetry)
    ours, theirs = (hauls.totals(connection, digest, source, symmetry) for source in (first, second))
    our_total, their_total = ours.total(), theirs.total()

    @cache
    def deviation(a: int, b: int) -> float:
        return _deviation(a, b, our_total, their_total)

    numbers = ours.keys() | theirs.keys()
    ranks = ((-abs(deviation(ours.get(number, 0), theirs.get(number, 0))), number) for number in numbers)
    found = []
    for record in listings.numbered(connection, [n for _, n in heapq.nsmallest(limit or len(numbers), ranks)]):
        entry = record.entry
        a, b = ours[entry.id], theirs[entry.id]
        ratio = a * their_total / (b * our_total) if b else None
        error = ratio * math.sqrt(1 / a + 1 / b) if ratio else None
        found.append(
            Comparison(
                apgcode=entry.apgcode,
                name=entry.name,
                counts=(a, b),
                ratio=ratio,
                error=error,
                deviation=deviation(a, b),
                id=entry.id,
                rule=rule,
                symmetry=symmetry,
            )
        )
    return found


def _deviation(a: int, b: int, first_total: int, second_total: int) -> float:
    # The excess is worked out in integers, since one census may be 10^12 times as large as the other.
    total = first_total + second_total
    excess = (a * second_total - b * first_total) / total
    statistic = 0.0
    for count, over, size in ((a, excess, first_total), (b, -excess, second_total)):
        expected = (a + b) * size / total
        if count:
            statistic += (
                2 * count * (math.log1p(over / expected) if 2 * count > expected else math.log(count / expected))
            )
    return math.copysign(math.sqrt(max(statistic, 0)), excess)


def _source(connection: Connection, text: str) -> str:
    """Return the one source of counts that some text means."""
    found = sources.counting(connection, text)
    if not found:
        known = ", ".join(sources.counting(connection, None)[:20]) or "none"
        raise QuadratError(f"no source of counts is called {quoted(text)}; the catalog has {known}")
    if len(found) > 1:
        raise QuadratError(f"{quoted(text)} may mean any of {', '.join(found[:20])}")
    return found[0]


def _common_soups(
    connection: Connection, first: str, second: str, digests: list[str] | None, symmetry: str | None
) -> tuple[str, str, str]:
    """Return the rule's name and digest, and the symmetry, in which two sources are to be compared."""
    if first == second:
        raise QuadratError(f"both sources are {quoted(first)}; give two that differ")
    common = sorted(hauls.kinds(connection, first) & hauls.kinds(connection, second))
    found = [each for each in common if digests is None or each[1] in digests]
    found = [each for each in found if symmetry is None or each[2].lower() == str(symmetry).lower()]
    # Where there is a choice, the defaults are those of a census.
    found = [each for each in found if each[0] == "B3/S23"] or found
    if len({digest for _, digest, _ in found}) == 1:
        found = [each for each in found if each[2] == "C1"] or found
    if len(found) != 1:
        listed = "; ".join(f"{name}, {soups}" for name, _, soups in common[:20]) or "none"
        raise QuadratError(
            f"counts are compared in one rule and one symmetry of soups; {first} and {second} have in common: {listed}"
        )
    return found[0]
