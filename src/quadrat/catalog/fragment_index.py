"""Keeping the index behind `contains`, which has the islands and the kinds of window in all of each entry's phases."""

import logging
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache

from quadrat.analysis import cells as arrays
from quadrat.analysis import fragments as geometry
from quadrat.analysis.cells import Batch
from quadrat.catalog import entries
from quadrat.catalog.check import Observers, observer_of
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife.pattern import parity_of
from quadrat.rules.rule import Rule, automaton_of
from quadrat.store import fragments, objects
from quadrat.store.database import Connection, Database
from quadrat.store.fragments import CUT_SHORT, Sketch
from quadrat.store.records import Record

MAX_CELLS = 10_000_000
"""An entry's phases are looked through until they have had this many cells in all."""
# With more entries than this to index, the wait is explained.
_MANY = 50_000


def is_indexed(rule: Rule) -> bool:
    """Return whether a rule's cells are squares that are simply alive or dead, in whatever colours."""
    automaton = automaton_of(rule)
    return automaton.has_square_cells and (rule.states == 2 or automaton.uncoloured is not None)


def new_observers() -> Observers:
    """Return a source of observers for one call. An observer holds work in progress, so threads can't share one."""
    return lru_cache(maxsize=16)(observer_of)


def phases_of(record: Record, observers: Observers) -> Iterator[Batch]:
    """Yield an entry's phases, some at a time. One that has no period has only its first generation.

    Raises:
        LimitError: There are more phases, but `MAX_CELLS` has been reached.
    """
    entry, parity = record.entry, 0
    if entry.rle is None:
        return
    if entry.apgcode:
        cells = arrays.ordered(arrays.of_apgcode(entry.apgcode, observers(record.rule, 0).rule))
    else:
        pattern = entries.pattern_of(record)
        cells, parity = arrays.of_pattern(pattern), parity_of(pattern)
    if (entry.period or 1) == 1:
        yield Batch.of([cells])
        return
    total = 0
    for history in observers(record.rule, parity).histories(cells, (entry.period or 1) - 1):
        if total > MAX_CELLS:
            raise LimitError(f"its phases have more than {MAX_CELLS:,} cells in all")
        total += len(history.cells) + len(history)
        yield history


def sketch_of(record: Record, observers: Observers) -> Sketch:
    islands, windows = set[int](), 0
    try:
        if is_indexed(observers(record.rule, 0).rule):
            for phases in phases_of(record, observers):
                islands.update(geometry.island_digests(phases))
                windows |= geometry.window_bits(phases)
    except QuadratError:
        # An entry that was taken on trust may have cells that can't be read. It must not stop the others.
        islands.add(CUT_SHORT)
    return Sketch(sorted(islands), windows.to_bytes(-(-windows.bit_length() // 8)))


def subject_of(record: Record) -> Hashable:
    """Return all that a record's sketch depends on. Its key won't do, since one gun may be stored at any age."""
    return record.rule.digest, record.entry.apgcode, record.entry.rle, record.entry.period


def put_known(connection: Connection, numbers: list[int], known: Mapping[Hashable, Sketch]) -> None:
    """Index those of some new entries whose sketches were made beforehand. They are known by `subject_of`."""
    for page in objects.pages(numbers if known else []):
        found = ((each, known.get(subject_of(each))) for each in fragments.outlines(connection, page))
        fragments.put(connection, [(each.entry.id, each.key, sketch) for each, sketch in found if sketch])


def update(database: Database) -> None:
    """Index the entries that are not yet in the index. It is committed as it goes, so a kill only puts the rest off."""
    waiting, observers = database.read(fragments.waiting), new_observers()
    if len(waiting) > _MANY:
        logging.getLogger("quadrat").warning("Indexing the parts of %s entries...", f"{len(waiting):,}")
    for page in objects.pages(waiting):
        records = database.read(fragments.outlines, page)
        database.write(fragments.put, [(each.entry.id, each.key, sketch_of(each, observers)) for each in records])
