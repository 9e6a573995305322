"""Keeping one entry for a pattern that is met twice, and understood better one time than the other.

A pattern whose kind is `unknown` or `growing` is keyed on its cells. Once it is found to be a gun, a puffer or a
periodic object, it is keyed on its engine or its apgcode.
"""

from quadrat.analysis.analyse import analyse
from quadrat.catalog import entries
from quadrat.catalog.entries import Matching
from quadrat.errors import QuadratError
from quadrat.properties import PROVISIONAL, says_more
from quadrat.store.records import Record

# The entries of these kinds hold the cells that they were given, so their keys as seeds can be worked out again.
_ENGINES = ("gun", "puffer")


def placed(record: Record, seed_key: str | None, lookup: Matching) -> tuple[Record, str | None]:
    """Return the record to store, and the key of the provisional entry whose place it takes, if there is one.

    `seed_key` is the key of the cells that the record was made from, where those are at hand.
    """
    entry = record.entry
    if entry.kind in PROVISIONAL:
        for engine in _as_populous(record, _ENGINES, lookup):
            if _seed_key(whole := entries.with_nodes(engine, lookup)) == record.key:
                return whole.retold(record), None
    if seed_key is None and entry.kind in _ENGINES and _as_populous(record, PROVISIONAL, lookup):
        seed_key = _seed_key(record)
    if seed_key in (None, record.key):
        return record, None
    is_better = any(says_more(entry.kind, each.entry.kind) for each in lookup(record.rule.digest, key=seed_key))
    return record, seed_key if is_better else None


def _as_populous(record: Record, kinds: tuple[str, ...], lookup: Matching) -> list[Record]:
    """Return the entries of some kinds that have as many cells as a record."""
    if not record.entry.has_cells:
        return []
    digest, population = record.rule.digest, record.entry.population
    return [each for kind in kinds for each in lookup(digest, kind=kind, population=population)]


def _seed_key(record: Record) -> str | None:
    try:
        return entries.unfinished_key(analyse(entries.pattern_of(record)))
    except QuadratError:
        # An entry that was taken on trust may have cells that can't be read. That is for `check` to report.
        return None
