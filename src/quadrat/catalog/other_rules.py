"""Finding the objects of Life-like rules that work in a rule which isn't Life-like.

Their stored ranges say only which numbers of neighbours they meet, and not in which arrangements. Where a rule treats
the arrangements of such a number differently, the range can't tell, so the object is run in both rules.
"""

from dataclasses import replace

import numpy as np

from quadrat.catalog import entries, fragment_index
from quadrat.rules.lookup import resolve_rule
from quadrat.store import fragments, objects
from quadrat.store.database import Database
from quadrat.store.records import Record


def working(database: Database, numbers: list[int], rule: str) -> list[int]:
    """Return the ids of those of some entries that go through the same phases in another rule as in their own."""
    other, observers, found = entries.stored_rule(resolve_rule(rule)), fragment_index.new_observers(), []
    with_trees = set(database.read(objects.with_trees)).intersection(numbers)
    for record in database.read(objects.numbered, sorted(with_trees)):
        if _tree_works(database.read(objects.with_nodes, record), rule):
            found.append(record.entry.id)
    for page in objects.pages([number for number in numbers if number not in with_trees]):
        for record in database.read(fragments.outlines, page):
            # One phase more than the period includes the step back to the first.
            own = record.with_entry(period=(record.entry.period or 1) + 1)
            ours, theirs = (fragment_index.phases_of(each, observers) for each in (own, replace(own, rule=other)))
            if all(
                np.array_equal(a.starts, b.starts) and np.array_equal(a.cells, b.cells)
                for a, b in zip(ours, theirs, strict=True)
            ):
                found.append(record.entry.id)
    return found


def _tree_works(record: Record, rule: str) -> bool:
    ours = entries.pattern_of(record)
    theirs = ours.with_rule(rule)
    for _ in range(record.entry.period or 1):
        ours, theirs = ours.advanced(1), theirs.advanced(1)
        if theirs.with_rule(ours.rule) != ours:
            return False
    return True
