"""Checking a whole catalog: its file, its entries, their synthesis steps, and its checkpoints."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from quadrat.catalog.check import entry_faults, observer_of, readable
from quadrat.errors import QuadratError, quoted
from quadrat.runs.check import checkpoint_faults
from quadrat.store import queries
from quadrat.store.database import Database
from quadrat.store.records import Record
from quadrat.synthesis.steps.check import step_faults


class Faults(list[str]):
    """What `Catalog.check` found: a line for each fault, and none if the catalog is sound."""

    checked: int
    """The number of entries."""

    @property
    def faults(self) -> list[str]:
        """The lines, under the name that they have in the JSON."""
        return list(self)


def check(database: Database, progress: Callable[[float], None] | None) -> Faults:
    faults, numbers = Faults(database.faults()), database.read(queries.numbers, {}, "id")
    faults.checked = len(numbers)
    # Where SQLite itself finds damage, what it reads can't be trusted to name the right entries.
    if not faults:
        for done, found in enumerate(faults_of(readable(database, numbers, faults)), 1):
            faults += found
            if progress:
                progress(done / len(numbers))
    faults += checkpoint_faults(database)
    return faults


def faults_of(records: Iterable[Record]) -> Iterator[list[str]]:
    """Yield the faults of each record in turn."""
    observers = lru_cache(maxsize=4)(observer_of)
    for record in records:
        try:
            faults = [*entry_faults(record, observers), *step_faults(record, observers)]
        except QuadratError as error:
            faults = [str(error)]
        entry = record.entry
        label = quoted(str(entry.name or entry.apgcode or entry.kind))
        yield [f"entry {entry.id}, {label} in {entry.rule}: {fault}" for fault in faults]
