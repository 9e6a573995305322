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


def working(database: Database, numbers: list[int], rule: str) -> list[int]:
    """Return the ids of those of some entries that go through the same phases in another rule as in their own."""
    other, observers, found = entries.stored_rule(resolve_rule(rule)), fragment_index.new_observers(), []
    for page in objects.pages(numbers):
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
