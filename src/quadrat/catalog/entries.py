"""From an analysed pattern to its catalog record, and from a record back to a pattern."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import METHUSELAH_LIFESPAN, Analysis, analyse, checked_limit
from quadrat.analysis.inquiry import Inquiry, periods_mentioned
from quadrat.analysis.observer import Observer
from quadrat.analysis.periods import is_phase_of
from quadrat.catalog import trees
from quadrat.errors import FormatError, QuadratError, quoted
from quadrat.formats import apgcode
from quadrat.formats.credits import credit_of
from quadrat.formats.detect import read_text
from quadrat.formats.source import Source
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import (
    IMPORT_MAX_GENERATION,
    PERIODIC,
    Entry,
    Identity,
    Properties,
    key_of,
    label_of,
)
from quadrat.rules.lookup import defined_rule
from quadrat.rules.rule import Rule, automaton_of, built_in, file_text_of, name_without_grid
from quadrat.rules.rulefile import definition
from quadrat.store.records import Record, StoredRule

# A larger seed counts as a methuselah if it lasts this many generations for each of its cells.
_LONG_LIVED = 10
_KINDS = {"s": "still-life", "p": "oscillator", "q": "spaceship", "g": "gun"}
_PROPERTIES = [field.name for field in fields(Properties)]

Matching = Callable[..., Sequence[Record]]
"""It takes a rule's digest, and values of properties as keywords, and gives the records that have them."""


def usual(rule: Rule) -> Rule:
    """Return the rule that a rule is catalogued as: a table or a notation that behaves like a built-in rule is that."""
    automaton = automaton_of(rule)
    spelt_otherwise = file_text_of(rule) or name_without_grid(rule) != automaton.name
    return built_in(automaton) if automaton.name and spelt_otherwise else rule


def stored_rule(rule: Rule) -> StoredRule:
    """Return a rule as a catalog keeps it, or raise QuadratError if it is on a bounded grid."""
    if automaton_of(rule).has_blocks:
        raise QuadratError(f"the catalog and its searches don't take Margolus rules, such as {rule}")
    if rule.bounded:
        raise QuadratError(f"the catalog holds objects of the unbounded plane, and {rule} is a bounded grid")
    return _stored_rule(usual(rule), rule.name)


@lru_cache(maxsize=64)
def _stored_rule(rule: Rule, name: str) -> StoredRule:
    """Return a rule as a catalog keeps it. In the cache, the name keeps apart equal rules with different names."""
    symmetries = ",".join(symmetry.name for symmetry in automaton_of(rule).symmetries)
    return StoredRule(rule.digest, rule.name, file_text_of(rule) and definition(rule), symmetries, canonical.VERSION)


def rule_of(stored: StoredRule) -> Rule:
    """Return the rule that a catalog has kept."""
    return defined_rule(stored.name, stored.definition)


def pattern_of(record: Record) -> Pattern:
    """Return a record's pattern, with its name, discoverer and year. If it has a tree, it must have its nodes."""
    entry = record.entry
    if entry.tree:
        pattern = trees.pattern_of(record, rule_of(record.rule))
    elif entry.rle is None:
        raise QuadratError(f"{entry.apgcode} is known only by its code, which holds no cells")
    else:
        source = Source(f"entry {entry.id}", override=lambda _: rule_of(record.rule))
        pattern = next(iter(read_text(entry.rle, source)))()
    return pattern.described(name=entry.name, author=entry.discoverer, year=entry.year)


def with_nodes(record: Record, lookup: Matching) -> Record:
    """Return a record that a look-up gave, ready for `pattern_of`."""
    if not record.entry.tree or record.nodes:
        return record
    for whole in lookup(record.rule.digest, key=record.key):
        return whole
    raise QuadratError(f"{label_of(record.entry)} has just been deleted")


def told_of(pattern: Pattern | Notes) -> dict[str, Any]:
    """Return what a pattern's file says of it, as fields of an entry."""
    credit = credit_of(pattern)
    return {"names": credit.names, "discoverer": credit.discoverer, "year": credit.year}


def analysis_of_large(pattern: Pattern, max_generation: int | str, seconds: float | None, source: str) -> Analysis:
    """Return the analysis of a pattern that is too large to list, within a limit on work.

    Searching for its period would seldom fit in that, so the periods that its notes and its source mention come first.
    """
    hints = periods_mentioned([source, pattern.name or "", *pattern.comments])
    inquiry = Inquiry(None, hints, lambda *_: None, is_timed=False)
    return in_usual_rule(analyse(pattern, max_generation, inquiry).within(seconds))


def in_usual_rule(analysis: Analysis) -> Analysis:
    """Return an analysis in the rule that its own is catalogued as."""
    rule = usual(analysis.rule)
    if rule is analysis.rule:
        return analysis
    observer = Observer(rule, analysis.observer.parity)
    if analysis.cells is None:
        return Analysis(analysis.start.with_rule(rule), observer, analysis.max_generation, fate=analysis.fate)
    return Analysis(analysis.cells, observer, analysis.max_generation)


def is_long_lived(found: Identity) -> bool:
    """Return whether a seed of any size lasts long enough to be catalogued as a methuselah."""
    return (found.lifespan or 0) >= max(METHUSELAH_LIFESPAN, _LONG_LIVED * (found.population or 0))


def record_of(analysis: Analysis, **told: Any) -> Record:
    """Return an analysed pattern's record. `told` is what people say of it, such as its names."""
    rule, analysis = stored_rule(analysis.rule), in_usual_rule(analysis)
    if not analysis.population:
        raise QuadratError("the pattern is empty")
    key, representative = analysis.canonical.key, analysis.representative
    facts = {name: getattr(representative.identity, name) for name in _PROPERTIES}
    if is_long_lived(representative.identity):
        facts["kind"] = "methuselah"
    if representative.cells is None or len(representative.cells) > arrays.MAX_POPULATION:
        tree, nodes = trees.stored(representative.start)
        return Record(rule, key, Entry(**facts | told, tree=tree), nodes=nodes)
    text = arrays.to_rle(representative.cells, representative.rule, representative.observer.parity)
    return Record(rule, key, Entry(**facts | told, rle=text))


def own_records(analysis: Analysis, **told: Any) -> list[Record]:
    """Return an object's record, and then that of its plain shape if it is a coloured object."""
    record = record_of(analysis, **told)
    if not record.entry.shape or not analysis.plain:
        return [record]
    origins = tuple(replace(origin, note="") for origin in record.entry.origins)
    return [record, record_of(analysis.plain, origins=origins)]


def records_of(analysis: Analysis, lookup: Matching, **told: Any) -> list[Record]:
    """Return an object's `own_records`, with the key and the name that a catalog already knows it by."""
    return reconciled(own_records(analysis, **told), lookup)


def reconciled(records: list[Record], lookup: Matching) -> list[Record]:
    """Return an object's own records, with the key and the name that a catalog already knows it by."""
    record, *shapes = records
    entry = record.entry
    is_keyed_on_a_phase = entry.kind in PERIODIC and entry.has_cells and not entry.apgcode
    if is_keyed_on_a_phase and not any(lookup(record.rule.digest, key=record.key)):
        alike = lookup(record.rule.digest, kind=entry.kind, period=entry.period, population=entry.population)
        if known := in_another_phase(pattern_of(record), entry.period or 1, alike, lookup):
            record = known.retold(record)
    return named([record, *shapes], lookup)


def named(records: list[Record], lookup: Matching) -> list[Record]:
    """Return an object's records, with its shape's name if it is a coloured object that has none."""
    record, *shapes = records
    if record.entry.names:
        return records
    for shape in shapes:
        for known in lookup(shape.rule.digest, key=shape.key):
            record = replace(record, entry=replace(record.entry, names=known.entry.names))
    return [record, *shapes]


def in_another_phase(pattern: Pattern, period: int, records: Iterable[Record], lookup: Matching) -> Record | None:
    """Return the first of some records of which a pattern with this period is a phase."""
    candidates = (with_nodes(each, lookup) for each in records if each.entry.has_cells)
    return next((each for each in candidates if is_phase_of(pattern, pattern_of(each), period)), None)


def unfinished_key(analysis: Analysis) -> str:
    """Return the key that a pattern has, or would have, as a provisional entry."""
    return in_usual_rule(analysis).as_seed.key


def of_apgcode(code: str, rule: Rule, max_generation: int | str = IMPORT_MAX_GENERATION, **told: Any) -> list[Record]:
    """Return the `own_records` of what a code stands for, which must be what its prefix says."""
    stored = stored_rule(rule)
    if code.startswith(("yl", "ov_")) and apgcode.OPAQUE.fullmatch(code):
        kind = "growing" if code.startswith("yl") else _KINDS[code[3]]
        return [Record(stored, key_of(code), Entry(rule=stored.name, kind=kind, apgcode=code, **told))]
    if not (parts := apgcode.CODE.fullmatch(code)):
        why = "is a label for many different soups" if apgcode.OPAQUE.fullmatch(code) else "is not an apgcode"
        raise FormatError(f"{quoted(code)} {why}")
    kind, observer, longest = _KINDS[parts[1].lower()], Observer(usual(rule)), checked_limit(max_generation)
    period = 1 if kind == "still-life" else int(parts[2])
    if kind != "gun":
        longest = min(max(4 * period, 2), longest)
    analysis = Analysis(arrays.normalised(arrays.of_apgcode(code, rule)), observer, longest, period=period)
    found = analysis.identity
    # Where the background flashes, what is called still has period 2.
    if (found.kind, found.period) != (kind, period) and not (kind == "still-life" and found.period == observer.stride):
        raise QuadratError(f"{quoted(code)} is no period-{period} {kind} in {rule}", option="rule")
    return own_records(analysis, **told)
