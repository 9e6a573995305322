"""Bringing costs up to date after a call has stored or deleted something."""

from quadrat.store import steps
from quadrat.store.database import Database


def update_costs(database: Database) -> None:
    """Price the entries that have been queued since the last time, and whatever is made from them."""
    if database.read(steps.waiting):
        # Pricing needs the engine, which most calls have no other reason to load.
        from quadrat.synthesis.recipes import costs

        costs.update(database)
