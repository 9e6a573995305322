"""Checking that every checkpoint can still be read."""

from quadrat.errors import QuadratError
from quadrat.runs.checkpoints import Outdated, SavedRun
from quadrat.store import runs
from quadrat.store.database import Database


def checkpoint_faults(database: Database) -> list[str]:
    """Return a line for each checkpoint that is damaged."""
    faults = []
    for run in database.read(runs.all_runs):
        saved = SavedRun(database, run)
        for checkpoint in saved.kept:
            try:
                damage = saved.damage(checkpoint)
            except Outdated:
                continue
            except QuadratError as error:
                damage = str(error)
            if damage:
                faults.append(f"{saved.title(checkpoint)} is damaged: {damage}")
    return faults
