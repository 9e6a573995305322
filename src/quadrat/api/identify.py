"""What a pattern is, and whether it is known."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from quadrat.analysis import work
from quadrat.analysis.analyse import MOST_GENERATIONS, analyse
from quadrat.analysis.cells import is_listable
from quadrat.analysis.inquiry import Inquiry, periods_mentioned
from quadrat.catalog import recognition
from quadrat.catalog.lookup import Lookup, Starter, Stored
from quadrat.counts import as_count, parse_duration
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern, checked_pattern
from quadrat.properties import DEFAULT_MAX_GENERATION, Identity
from quadrat.rules.lookup import RuleSpec, resolve_rule

if TYPE_CHECKING:
    from quadrat.api.catalog import Catalog


def identify(
    pattern: Pattern,
    *,
    period: int | str | None = None,
    max_generation: int | str = DEFAULT_MAX_GENERATION,
    time_limit: float | str | None = 50,
    catalog: "Catalog | None" = None,
    add: bool = False,
    source: str = "added",
    progress: Callable[[float], None] | None = None,
    watch: Callable[[float, str], None] | None = None,
) -> Identity:
    """Find what a pattern of any size is, what becomes of it, and whether it is known.

    Numbers that look like periods in its name, its comments or `source` are tried too. Like `period`, they are always
    checked, and may be longer than `max_generation`.

    Args:
        pattern: The pattern. In a rule such as LifeHistory, the one under the marks is identified.
        period: A period that it is claimed to have. If that is wrong, the result's `note` says so.
        max_generation: The generation up to which it is followed.
        time_limit: How long to look for, in seconds or as text like "10m"; or None for no limit. Where a
            pattern of over 200,000 cells is to be added, this is counted work, as in an import.
        catalog: Where its name is looked up. By default that is the starter catalog.
        add: Whether to store it in `catalog`.
        source: Where it came from, such as its file's name. It is stored with `add`.
        progress: A function that is called with roughly the share that is done. It may raise to stop the search.
        watch: A function that is called with that share too, and with what has been ruled out so far, in words.

    Returns:
        Its kind and properties. If a limit was reached first, the kind is `unknown` and `limit` says which.

    Raises:
        QuadratError: An argument is out of range, the rule is Larger than Life on triangles, or `add` is given
            with no catalog or with a pattern that a catalog can't hold.

    Example:
        >>> found = quadrat.identify(quadrat.load("bo$2bo$3o!"))
        >>> found.name, found.period, found.speed
        ('Glider', 4, 'c/4 diagonal')
    """
    if add and catalog is None:
        raise QuadratError("a pattern can be added only to a catalog")
    claim = None if period is None else as_count(period, "period")
    if claim is not None and not 1 <= claim <= MOST_GENERATIONS:
        raise QuadratError(f"the period must be from 1 to {MOST_GENERATIONS:,}")

    def report(share: float, status: str) -> None:
        if watch:
            watch(share, status)
        if progress:
            progress(share)

    hints = periods_mentioned([source, checked_pattern(pattern).name or "", *pattern.comments])
    lookup, is_large = _lookup(catalog), not is_listable(pattern)
    if is_large:
        hints = [*recognition.likely_periods(pattern, lookup), *hints]
    # What is stored of a large pattern must not depend on the clock, so the work is counted instead.
    seconds, is_timed = None if time_limit is None else parse_duration(time_limit), not (add and is_large)
    inquiry = Inquiry(claim, hints, report, is_timed)
    analysis = analyse(pattern, max_generation, inquiry)
    if not is_timed:
        analysis = analysis.within(seconds)
    with work.time_limit(seconds if is_timed else None):
        own = analysis.identity
    found = replace(recognition.recognised(pattern, analysis, lookup), bbox=pattern.bbox)
    is_decided = own.kind != "unknown" or claim in inquiry.refuted
    if claim and is_decided and claim != own.period:
        is_multiple = own.period and claim % own.period == 0
        verdict = f"{claim:,} is {'a multiple of its' if is_multiple else 'not its'} period"
        found = replace(found, note="; ".join(filter(None, [found.note, verdict])))
    if not add or catalog is None:
        return found
    from quadrat.api.catalog import database_of
    from quadrat.api.derived import catch_up
    from quadrat.catalog import edits

    number = edits.add(database_of(catalog), pattern, analysis, source)
    catch_up(database_of(catalog))
    entry = catalog.get(number)
    return replace(found, name=entry.name or found.name, id=entry.id)


def name_of(apgcode: str, rule: RuleSpec = "Life", *, catalog: "Catalog | None" = None) -> str | None:
    """Return what the object with an apgcode is called.

    Args:
        apgcode: Its code, such as `xq4_153`.
        rule: The rule that it is in.
        catalog: Where to look. By default it is the starter catalog.

    Returns:
        Its name in this rule, or else in another in which it works, or else that of its shape; or None.

    Raises:
        RuleError: The rule isn't known.

    Example:
        >>> quadrat.name_of("xs6_696")
        'Beehive'
    """
    entry = recognition.coded(apgcode, resolve_rule(rule), _lookup(catalog))
    return entry.name if entry else None


def _lookup(catalog: "Catalog | None") -> Lookup:
    if catalog is None:
        return Starter()
    # Without a catalog, none of the code that writes to one is loaded.
    from quadrat.api.catalog import database_of

    return Stored(database_of(catalog))
