"""Whether an analysed pattern is known, and what it and the objects in it are called."""

from dataclasses import replace

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.catalog.lookup import Lookup
from quadrat.errors import FormatError
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Entry, Identity, key_of
from quadrat.rules.rule import Rule, automaton_of
from quadrat.store import rule_ranges
from quadrat.store.records import Record


def recognised(pattern: Pattern, analysis: Analysis, lookup: Lookup) -> Identity:
    """Return a pattern's identity, with what the catalog knows of it.

    An object that has no name takes the one that it has in another rule, or else its plain shape's.
    """
    found = analysis.identity
    own = entries.find(analysis, lookup.matching)
    same = [*([own] if own else []), *lookup.elsewhere(replace(found, rule=entries.usual(analysis.rule).name))]
    name = next((record.entry.name for record in same if record.entry.name), None)
    if not name and found.shape and analysis.plain and (shape := entries.find(analysis.plain, lookup.matching)):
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
    return entries.find(analysis, lookup.matching)
