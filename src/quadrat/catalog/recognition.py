"""Whether an analysed pattern is known, and what it and the objects in it are called."""

from dataclasses import replace

from quadrat.analysis import cells as arrays
from quadrat.analysis import periods
from quadrat.analysis.analyse import Analysis, analyse
from quadrat.analysis.fate import LARGE, Periodic
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.catalog.lookup import Lookup
from quadrat.errors import FormatError, LimitError
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import PERIODIC, Entry, Identity, key_of
from quadrat.rules.rule import Rule, automaton_of
from quadrat.store import rule_ranges
from quadrat.store.records import Record

# An object with no more cells than this, over all its phases, is identified in a few milliseconds.
_ALWAYS_FINISHED = 10_000


def find(analysis: Analysis, lookup: Lookup) -> Record | None:
    """Return an analysed pattern's record, even if it was stored as `unknown` because of a limit; or None."""
    if analysis.rule.bounded or not analysis.population:
        return None
    # The key of a large pattern is dear, so it is not worked out unless some entry could have it.
    if analysis.cells is None and not lookup.large(analysis.rule.digest):
        return None
    analysis, matching = entries.in_usual_rule(analysis), lookup.matching
    digest, found = analysis.rule.digest, analysis.identity
    is_large = analysis.population > LARGE and found.kind in PERIODIC and not found.apgcode
    if is_large and not (matching(digest, kind=found.kind, period=found.period) or matching(digest, kind="unknown")):
        return None
    try:
        known = next(iter(matching(digest, key=analysis.canonical.key)), None)
        known = known or next(iter(matching(digest, key=analysis.as_seed.key)), None)
    except LimitError:
        # What is too large to be given a key can't have been stored.
        return None
    if known or not isinstance(periodic := analysis.fate, Periodic):
        return known
    # With no apgcode, an entry is keyed on one phase, which need not be this one.
    candidates: list[Record] = []
    if not found.apgcode:
        alike = matching(digest, kind=found.kind, period=found.period)
        # The least population is missing where a limit was reached before all the phases were counted.
        candidates += [each for each in alike if found.population in (None, each.entry.population or found.population)]
    if found.population and (not periodic.cycle or len(periodic.cycle.batch.cells) > _ALWAYS_FINISHED):
        populations = set(analysis.populations.tolist())
        candidates += [each for each in matching(digest, kind="unknown") if each.entry.population in populations]
    return entries.in_another_phase(analysis.start, periodic.period, candidates, matching) if candidates else None


def record_of(pattern: Pattern, max_generation: int | str, lookup: Lookup) -> Record | None:
    """Return a pattern's record, or None.

    Identifying a pattern that is too large to list may take hours. So that is looked up as it stands, and then tried
    only at the periods that large entries have.
    """
    analysis = analyse(pattern, max_generation)
    if analysis.cells is not None:
        return find(analysis, lookup)
    if known := find(analysis.given_up("it was not run"), lookup):
        return known
    start = analysis.start
    for record in lookup.large(analysis.rule.digest):
        period = _possible_period(start, record.entry)
        if not period or not periods.displacement(start, start.advanced(period)):
            continue
        # An entry has an apgcode only if all its phases could be listed, so then identifying this is quick too.
        if record.entry.apgcode:
            return find(analysis, lookup)
        if known := entries.in_another_phase(start, period, [record], lookup.matching):
            return known
    return None


def likely_periods(pattern: Pattern, lookup: Lookup) -> list[int]:
    """Return the periods of the large entries whose boxes are about a pattern's. One jump tests each."""
    sides, found = sorted((pattern.bbox or (0, 0, 0, 0))[2:]), set[int]()
    for record in lookup.large(pattern.rule.digest):
        entry = record.entry
        theirs = sorted([entry.width or 0, entry.height or 0])
        is_alike = all(abs(side - other) <= side // 8 for side, other in zip(sides, theirs, strict=True))
        if is_alike and (period := _possible_period(pattern, entry)):
            found.add(period)
    return sorted(found)


def _possible_period(pattern: Pattern, entry: Entry) -> int | None:
    """Return an entry's period, unless the pattern can't be one of its phases or that is too long to tell."""
    if entry.kind not in PERIODIC or (entry.period or 0) > periods.MAX_MATCHED_PERIOD:
        return None
    return entry.period if (entry.population or 0) <= pattern.population else None


def recognised(pattern: Pattern, analysis: Analysis, lookup: Lookup) -> Identity:
    """Return a pattern's identity, with what the catalog knows of it.

    An object that has no name takes the one that it has in another rule, or else its plain shape's.
    """
    found = analysis.identity
    own = find(analysis, lookup)
    same = [*([own] if own else []), *lookup.elsewhere(replace(found, rule=entries.usual(analysis.rule).name))]
    name = next((record.entry.name for record in same if record.entry.name), None)
    if not name and found.shape and analysis.plain and (shape := find(analysis.plain, lookup)):
        name = shape.entry.name
    number = own.entry.id if own else 0
    known_in = tuple(record.rule.name for record in same)
    one_of = None
    if own and found.period and found.structure and found.population and found.displacement == (0, 0):
        one_of = lookup.class_size(own.rule.digest, found.period, found.structure, found.population)
    return replace(found, name=name, known=own is not None, id=number or None, known_in=known_in, one_of=one_of)


def coded(code: str, rule: Rule, lookup: Lookup) -> Entry | None:
    """Return an apgcode's entry in a rule, or else that of the same object in another rule, or of its plain shape."""
    own = lookup.matching(rule.digest, key=key_of(code))
    # An entry is keyed on the least of its codes over the exchanges of colour, which need not be this one.
    if not own and automaton_of(rule).recolourings and (found := _identified(code, rule, lookup)):
        own = [found]
    if own and own[0].entry.name:
        return own[0].entry
    for other in lookup.coded(code):
        if other.entry.name and rule_ranges.works_in(other.entry, rule.name):
            return replace(own[0].entry, name=other.entry.name) if own else other.entry
    if own:
        return own[0].entry
    if automaton_of(rule).uncoloured is None:
        return None
    shape = _identified(code, rule, lookup, plain=True)
    return shape.entry if shape else None


def _identified(code: str, rule: Rule, lookup: Lookup, plain: bool = False) -> Record | None:
    """Return the record of the object that an apgcode stands for, or of its `plain` shape."""
    try:
        cells = arrays.of_apgcode(code, rule)
    except FormatError:
        return None
    analysis = Analysis(arrays.normalised(cells), Observer(rule))
    if plain and analysis.plain:
        analysis = analysis.plain
    return find(analysis, lookup)
