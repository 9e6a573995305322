"""From an analysed pattern to its catalog record, and from a record back to a pattern."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np

from quadrat.analysis import canonical, sheets, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import METHUSELAH_LIFESPAN, MOST_GENERATIONS, Analysis, analyse, checked_limit
from quadrat.analysis.fate import Periodic
from quadrat.analysis.marks import through_marks
from quadrat.analysis.periods import is_phase_of
from quadrat.analysis.simulator import Observer
from quadrat.errors import FormatError, LimitError, QuadratError, quoted
from quadrat.formats import apgcode, rle
from quadrat.formats.credits import credit_of
from quadrat.formats.detect import read_text
from quadrat.formats.source import Source
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import (
    DEFAULT_TIME_LIMIT,
    IMPORT_MAX_GENERATION,
    PERIODIC,
    Entry,
    Identity,
    Origin,
    Properties,
    Skipped,
    key_of,
)
from quadrat.rules.lookup import defined_rule
from quadrat.rules.rule import Rule, automaton_of, built_in, file_text_of, name_without_grid
from quadrat.rules.rulefile import definition
from quadrat.store.records import Record, StoredRule

# A larger seed counts as a methuselah if it lasts this many generations for each of its cells.
_LONG_LIVED = 10
# An object with no more cells than this, over all its phases, is identified in a few milliseconds.
_NEVER_OUT_OF_TIME = 10_000
_KINDS = {"s": "still-life", "p": "oscillator", "q": "spaceship", "g": "gun"}
_PROPERTIES = [field.name for field in fields(Properties)]

Lookup = Callable[..., Iterable[Record]]
"""From a rule's digest, and values of properties as keywords, to the records that have them."""


def usual(rule: Rule) -> Rule:
    """A table, or another notation, that behaves like a built-in rule is catalogued as that rule."""
    automaton = automaton_of(rule)
    spelt_otherwise = file_text_of(rule) or name_without_grid(rule) != automaton.name
    return built_in(automaton) if automaton.name and spelt_otherwise else rule


def stored_rule(rule: Rule) -> StoredRule:
    if rule.bounded:
        raise QuadratError(f"the catalog holds objects of the unbounded plane, and {rule} is a bounded grid")
    return _stored_rule(usual(rule), rule.name)


@lru_cache(maxsize=64)
def _stored_rule(rule: Rule, name: str) -> StoredRule:
    """The name only keeps apart equal rules that are called differently."""
    symmetries = ",".join(symmetry.name for symmetry in automaton_of(rule).symmetries)
    return StoredRule(rule.digest, rule.name, file_text_of(rule) and definition(rule), symmetries, canonical.VERSION)


def rule_of(stored: StoredRule) -> Rule:
    return defined_rule(stored.name, stored.definition)


def pattern_of(record: Record) -> Pattern:
    if record.entry.rle is None:
        raise QuadratError(f"{record.entry.apgcode} is known only by its code, which holds no cells")
    source = Source(f"entry {record.entry.id}", override=lambda _: rule_of(record.rule))
    pattern, entry = next(iter(read_text(record.entry.rle, source)))(), record.entry
    return pattern.described(name=entry.name, author=entry.discoverer, year=entry.year)


def told_of(pattern: Pattern) -> dict[str, Any]:
    """What the pattern's file says of it, as fields of an entry."""
    credit = credit_of(pattern)
    return {"names": credit.names, "discoverer": credit.discoverer, "year": credit.year}


def in_usual_rule(analysis: Analysis) -> Analysis:
    rule = usual(analysis.rule)
    if rule is analysis.rule or analysis.cells is None:
        return analysis
    return Analysis(analysis.cells, Observer(rule, analysis.observer.parity), analysis.max_generation)


def is_long_lived(found: Identity) -> bool:
    return (found.lifespan or 0) >= max(METHUSELAH_LIFESPAN, _LONG_LIVED * (found.population or 0))


def record_of(analysis: Analysis, **told: Any) -> Record:
    """`told` is what people say of it, such as its names."""
    rule, analysis = stored_rule(analysis.rule), in_usual_rule(analysis)
    if not analysis.population:
        raise QuadratError("the pattern is empty")
    key, standing = analysis.canonical.key, analysis.standing
    facts = {name: getattr(standing.identity, name) for name in _PROPERTIES}
    if is_long_lived(standing.identity):
        facts["kind"] = "methuselah"
    text = arrays.to_rle(standing.listed(), standing.rule, standing.observer.parity)
    return Record(rule, key, Entry(**facts | told, rle=text))


def own_records(analysis: Analysis, **told: Any) -> list[Record]:
    """The object's record, and then that of its plain shape if it is a coloured object."""
    record = record_of(analysis, **told)
    if not record.entry.shape or not analysis.plain:
        return [record]
    origins = tuple(replace(origin, note="") for origin in record.entry.origins)
    return [record, record_of(analysis.plain, origins=origins)]


def records_of(analysis: Analysis, lookup: Lookup, **told: Any) -> list[Record]:
    return reconciled(own_records(analysis, **told), lookup)


def reconciled(records: list[Record], lookup: Lookup) -> list[Record]:
    """An object's own records, with the key and the name that a catalog already knows it by."""
    record, *shapes = records
    entry = record.entry
    if (
        entry.kind in PERIODIC
        and entry.rle
        and not entry.apgcode
        and not any(lookup(record.rule.digest, key=record.key))
    ):
        alike = lookup(record.rule.digest, kind=entry.kind, period=entry.period, population=entry.population)
        if known := _in_another_phase(pattern_of(record), entry.period or 1, alike):
            record = replace(record, key=known.key)
    return named([record, *shapes], lookup)


def named(records: list[Record], lookup: Lookup) -> list[Record]:
    """A coloured object that has no name takes its shape's."""
    record, *shapes = records
    for shape in shapes if not record.entry.names else ():
        for known in lookup(shape.rule.digest, key=shape.key):
            record = replace(record, entry=replace(record.entry, names=known.entry.names))
    return [record, *shapes]


def find(analysis: Analysis, lookup: Lookup) -> Record | None:
    """The pattern's record, even if it was stored as `unknown` for want of time."""
    if analysis.rule.bounded or not analysis.population or analysis.cells is None:
        return None
    analysis = in_usual_rule(analysis)
    digest, found = analysis.rule.digest, analysis.identity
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
    if not fate.cycle or len(fate.cycle.batch.cells) > _NEVER_OUT_OF_TIME:
        populations = set(analysis.populations.tolist())
        candidates += [other for other in lookup(digest, kind="unknown") if other.entry.population in populations]
    return _in_another_phase(analysis.start, fate.period, candidates) if candidates else None


def _in_another_phase(pattern: Pattern, period: int, records: Iterable[Record]) -> Record | None:
    return next((each for each in records if each.entry.rle and is_phase_of(pattern, pattern_of(each), period)), None)


def unfinished_key(analysis: Analysis) -> str | None:
    """The key that the pattern has, or would have had, as an `unknown` entry; None if it is too large for one."""
    return None if analysis.cells is None else in_usual_rule(analysis).as_seed.key


@dataclass(frozen=True)
class Findings:
    """What there is to store of one pattern."""

    objects: tuple[list[Record], ...]
    """The `own_records` of each thing to store. A sheet that is stored whole comes before its objects."""
    skipped: tuple[Skipped, ...] = ()
    """The pieces of a sheet that are no objects."""
    sheet: bool = False
    unfinished_key: str | None = None
    """If the whole pattern is stored, the key that it has, or would have had, as an `unknown` entry."""
    limit: str | None = None
    """The limit that was reached, if the whole pattern is `unknown`."""


def findings(
    pattern: Pattern,
    source: str,
    *,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    max_generation: int | str = IMPORT_MAX_GENERATION,
) -> Findings:
    """Identify a pattern from `source`, with no catalog. One that needs more work than its limit is kept as `unknown`.

    `time_limit` is an amount of counted work. It holds for finding the fate, again for finding the key, and on a
    sheet again for each piece.
    """
    stored_rule(pattern.rule)
    plain, _ = through_marks(pattern)
    whole = in_usual_rule(analyse(plain, max_generation))
    if whole.cells is not None:
        whole = whole.within(time_limit)
    credit, note = told_of(pattern), "\n".join(pattern.comments)
    # A sheet that is too large for an entry leaves what its file says with each of its objects.
    lines = (pattern.name, pattern.author, note) if whole.cells is None else ()
    origin = Origin(source=source, note="\n".join(filter(None, lines)))
    pieces, skipped = _on_sheet(whole, plain, time_limit, bool(credit["names"]), origin)
    if pieces and (whole.cells is None or not (note or any(credit.values()))):
        return Findings(pieces, skipped, sheet=True)
    whole.listed()
    records, limit = _records_in_time(whole, time_limit, origins=(Origin(source=source, note=note),), **credit)
    return Findings((records, *pieces), skipped, bool(pieces), unfinished_key(whole), limit)


def _on_sheet(
    whole: Analysis, pattern: Pattern, seconds: float | None, named: bool, origin: Origin
) -> tuple[tuple[list[Record], ...], tuple[Skipped, ...]]:
    """Return the records of a sheet's different objects, and the pieces left out; or none, if it is no sheet."""
    if (split := sheets.split(whole, seconds, named)) is None:
        return (), ()
    found = (_records_in_time(piece, seconds, origins=(origin,))[0] for piece in split.objects)
    different = {records[0].key: records for records in found}
    # Two copies of one gun in different phases were not known to be the same until now.
    if len(different) < 2:
        return (), ()
    x, y, _, _ = pattern.bbox or (0, 0, 0, 0)
    skipped = (Skipped(place=f"at ({x + dx}, {y + dy})", reason=reason) for (dx, dy), reason in split.left_out)
    return tuple(different.values()), tuple(skipped)


def _records_in_time(analysis: Analysis, seconds: float | None, **told: Any) -> tuple[list[Record], str | None]:
    """The records, and the limit that was reached if they say `unknown`."""
    if analysis.identity.kind != "unknown":
        try:
            with work.limit(seconds):
                return own_records(analysis, **told), None
        except work.OutOfWork:
            analysis = analysis.out_of_work(seconds)
        except LimitError as error:
            analysis = analysis.given_up(str(error))
    return own_records(analysis, **told), analysis.identity.limit


def of_apgcode(code: str, rule: Rule, max_generation: int | str = IMPORT_MAX_GENERATION, **told: Any) -> list[Record]:
    """The `own_records` of what a code stands for, which must be what its prefix says."""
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


def of_runs(
    body: str, rule: Rule, period: int, *, time_limit: float | None = DEFAULT_TIME_LIMIT, **told: Any
) -> list[Record]:
    """The `own_records` of a listed object, from a bare RLE body. As a rule, nothing is compiled for it."""
    stored_rule(rule)
    cells = arrays.normalised(np.column_stack(rle.decode_runs(body, rule)))
    longest = min(max(4 * period, 4), MOST_GENERATIONS)
    listed = Analysis(cells, Observer(usual(rule)), longest, period=period)
    analysis = listed.within(time_limit)
    if analysis is listed and analysis.identity.kind not in PERIODIC:
        raise QuadratError(f"it does not return after {period:,} generations in {rule}")
    return _records_in_time(analysis, time_limit, **told)[0]
