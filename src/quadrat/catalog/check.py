"""Working stored entries out again from their cells, to see whether they are what they say."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import MOST_GENERATIONS, Analysis
from quadrat.analysis.fate import Unknown
from quadrat.analysis.inquiry import Inquiry
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.errors import CatalogError, QuadratError
from quadrat.formats.apgcode import OPAQUE
from quadrat.hashlife.pattern import parity_of
from quadrat.properties import DEFAULT_MAX_GENERATION, PERIODIC, Properties, key_of
from quadrat.store import objects
from quadrat.store.database import Database
from quadrat.store.records import Record, StoredRule, from_line, to_line

COMPUTED = [field.name for field in fields(Properties) if field.name not in ("name", "rule")]
"""The attributes of an entry that follow from its cells."""

Observers = Callable[[StoredRule, int], Observer]
"""From a rule and a generation's parity to an observer. One that remembers them must stay in one thread."""


def observer_of(stored: StoredRule, parity: int) -> Observer:
    """Return a new observer for a stored rule, which must still behave as it did."""
    rule = entries.rule_of(stored)
    if rule.digest != stored.digest:
        raise QuadratError(f"its rule {stored.name} no longer behaves as it did")
    return Observer(rule, parity)


def readable(database: Database, numbers: Sequence[int], faults: list[str]) -> Iterator[Record]:
    """Yield the records with these ids that can be read, and add a line to `faults` for each of the others."""
    for page in objects.pages(numbers):
        try:
            records = database.read(objects.numbered, page, whole=True)
        except CatalogError:
            records = []
            for number in page:
                try:
                    records += database.read(objects.numbered, [number], whole=True)
                except CatalogError as error:
                    faults.append(f"entry {number}: {str(error).removeprefix(f'{database.path}: ')}")
        for record in records:
            yield database.read(objects.with_nodes, record) if record.entry.tree else record


def entry_faults(record: Record, observers: Observers) -> list[str]:
    """Return a line for each way in which an entry differs from what its cells give."""
    entry = record.entry
    # Reading it back checks that every value is of the right type.
    from_line(to_line(record), record.rule)
    if not entry.has_cells:
        is_sound = OPAQUE.fullmatch(entry.apgcode or "") and key_of(entry.apgcode or "") == record.key
        return [] if is_sound else ["it has no cells, and its key is not that of its code"]
    again = identified_again(record, observers)
    # Growth may have been seen in a longer look than this, or by a release that could not yet find the engine.
    if entry.kind == "growing" and again.entry.kind in ("unknown", "gun", "puffer"):
        return []
    # An unknown fate claims nothing that running could refute. A tree is not run, so its key and size can be checked.
    if entry.kind == "unknown" and not entry.tree:
        return []
    if not (entry.growth and entry.growth.proved):
        again = again.with_entry(growth=entry.growth)
    pairs = ((name, getattr(entry, name), getattr(again.entry, name)) for name in COMPUTED)
    differing = [(name, old, new) for name, old, new in pairs if old != new]
    if not differing and again.key != record.key:
        return ["its key is not that of its cells"]
    return [f"its {name} is stored as {old!s:.80}, but is {new!s:.80}" for name, old, new in differing]


def identified_again(record: Record, observers: Observers = observer_of) -> Record:
    """Return the record that an entry's cells give, in the entry's own rule. Nothing is said of it."""
    entry, pattern = record.entry, entries.pattern_of(record)
    longest = 1 if entry.kind == "unknown" else max(DEFAULT_MAX_GENERATION, 8 * (entry.lifespan or entry.period or 0))
    observer = observers(record.rule, parity_of(pattern))
    if not entry.tree:
        analysis = Analysis(arrays.of_pattern(pattern), observer, min(longest, MOST_GENERATIONS))
    elif entry.kind in PERIODIC:
        # One jump confirms the period, where searching for it might take days.
        period = min(entry.period or 1, MOST_GENERATIONS)
        analysis = Analysis(pattern, observer, period, Inquiry(period, [], lambda *_: None, is_timed=False))
    else:
        fate = Unknown("it was not run") if entry.kind == "unknown" else None
        analysis = Analysis(pattern, observer, min(longest, MOST_GENERATIONS), fate=fate)
    again = entries.record_of(analysis)
    # How long a seed must last to be kept as a methuselah is up to whoever keeps it.
    if entry.kind == "methuselah" and again.entry.lifespan is not None:
        return again.with_entry(kind=entry.kind)
    return again
