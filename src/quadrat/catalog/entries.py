"""From an analysed pattern to its catalog record, and from a record back to a pattern."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import METHUSELAH_LIFESPAN, Analysis, checked_limit
from quadrat.analysis.fate import LARGE, Periodic
from quadrat.analysis.observer import Observer
from quadrat.analysis.periods import is_phase_of
from quadrat.errors import FormatError, LimitError, QuadratError, quoted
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
)
from quadrat.rules.lookup import defined_rule
from quadrat.rules.rule import Rule, automaton_of, built_in, file_text_of, name_without_grid
from quadrat.rules.rulefile import definition
from quadrat.store.records import Record, StoredRule

# A larger seed counts as a methuselah if it lasts this many generations for each of its cells.
_LONG_LIVED = 10
# An object with no more cells than this, over all its phases, is identified in a few milliseconds.
_ALWAYS_FINISHED = 10_000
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
    """Return a record's pattern, with its name, discoverer and year."""
    if record.entry.rle is None:
        raise QuadratError(f"{record.entry.apgcode} is known only by its code, which holds no cells")
    source = Source(f"entry {record.entry.id}", override=lambda _: rule_of(record.rule))
    pattern, entry = next(iter(read_text(record.entry.rle, source)))(), record.entry
    return pattern.described(name=entry.name, author=entry.discoverer, year=entry.year)


def told_of(pattern: Pattern | Notes) -> dict[str, Any]:
    """Return what a pattern's file says of it, as fields of an entry."""
    credit = credit_of(pattern)
    return {"names": credit.names, "discoverer": credit.discoverer, "year": credit.year}


def in_usual_rule(analysis: Analysis) -> Analysis:
    """Return an analysis in the rule that its own is catalogued as."""
    rule = usual(analysis.rule)
    if rule is analysis.rule or analysis.cells is None:
        return analysis
    return Analysis(analysis.cells, Observer(rule, analysis.observer.parity), analysis.max_generation)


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
    text = arrays.to_rle(representative.listed(), representative.rule, representative.observer.parity)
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
    is_keyed_on_a_phase = entry.kind in PERIODIC and entry.rle and not entry.apgcode
    if is_keyed_on_a_phase and not any(lookup(record.rule.digest, key=record.key)):
        alike = lookup(record.rule.digest, kind=entry.kind, period=entry.period, population=entry.population)
        if known := _in_another_phase(pattern_of(record), entry.period or 1, alike):
            record = replace(record, key=known.key)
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


def find(analysis: Analysis, lookup: Matching) -> Record | None:
    """Return an analysed pattern's record, even if it was stored as `unknown` because of a limit; or None."""
    if analysis.rule.bounded or not analysis.population or analysis.cells is None:
        return None
    analysis = in_usual_rule(analysis)
    digest, found = analysis.rule.digest, analysis.identity
    # The key of a large pattern is dear, so it is not worked out unless some entry could have it.
    is_large = analysis.population > LARGE and found.kind in PERIODIC and not found.apgcode
    if is_large and not (lookup(digest, kind=found.kind, period=found.period) or lookup(digest, kind="unknown")):
        return None
    try:
        known = next(iter(lookup(digest, key=analysis.canonical.key)), None)
        known = known or next(iter(lookup(digest, key=analysis.as_seed.key)), None)
    except LimitError:
        # What is too large to be given a key can't have been stored.
        return None
    if known or not isinstance(fate := analysis.fate, Periodic):
        return known
    # With no apgcode, an entry is keyed on one phase, which need not be this one.
    candidates: list[Record] = []
    if not found.apgcode:
        candidates += lookup(digest, kind=found.kind, period=found.period, population=found.population)
    if not fate.cycle or len(fate.cycle.batch.cells) > _ALWAYS_FINISHED:
        populations = set(analysis.populations.tolist())
        candidates += [other for other in lookup(digest, kind="unknown") if other.entry.population in populations]
    return _in_another_phase(analysis.start, fate.period, candidates) if candidates else None


def _in_another_phase(pattern: Pattern, period: int, records: Iterable[Record]) -> Record | None:
    return next((each for each in records if each.entry.rle and is_phase_of(pattern, pattern_of(each), period)), None)


def unfinished_key(analysis: Analysis) -> str | None:
    """Return the key that a pattern has, or would have, as an `unknown` entry; or None if it is too large for one."""
    return None if analysis.cells is None else in_usual_rule(analysis).as_seed.key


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
