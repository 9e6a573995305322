"""Bringing what follows from a catalog's entries up to date, after a call has stored or deleted something."""

from quadrat.store import fragments, nodes, steps
from quadrat.store.database import Database


def catch_up(database: Database) -> None:
    """Work out the costs that may have changed, index the parts of new entries, and free unused nodes."""
    if not database.writable:
        return
    nodes.free_unused_trees(database)
    # Both of these need the engine, which many calls have no other reason to load.
    if database.read(steps.waiting):
        from quadrat.synthesis.recipes import costs

        costs.update(database)
    if database.read(fragments.waiting):
        from quadrat.catalog import fragment_index

        fragment_index.update(database)
