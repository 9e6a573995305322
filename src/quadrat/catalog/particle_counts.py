"""Giving `max_particles` to the entries that were stored or exported without it."""

from quadrat.errors import QuadratError
from quadrat.store import objects
from quadrat.store.database import Database
from quadrat.store.records import Record


def update(database: Database) -> None:
    numbers = database.read(objects.uncounted) if database.writable else []
    for start in range(0, len(numbers), objects.PAGE):
        records = database.read(objects.numbered, numbers[start : start + objects.PAGE])
        if counts := {record.entry.id: most for record in records if (most := _most_particles(record))}:
            database.write(objects.put_max_particles, counts)


def _most_particles(record: Record) -> int | None:
    """None if the entry is not what it says, which is for `check` to report."""
    # Most catalogs have nothing to count, and so no need of the analysis.
    from quadrat.analysis import cells as arrays
    from quadrat.analysis.simulator import Observer
    from quadrat.catalog import entries

    try:
        rule = entries.rule_of(record.rule)
        cycle = Observer(rule).cycle(arrays.of_apgcode(record.entry.apgcode or "", rule), record.entry.period or 1)
    except QuadratError:
        return None
    return int(cycle.batch.particles.max()) if cycle else None
