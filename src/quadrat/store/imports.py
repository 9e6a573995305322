"""The list of imports, and the SQL that `importing.undo` needs."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from quadrat.errors import QuadratError
from quadrat.properties import Skipped
from quadrat.store import hauls, schema, source_records, writer
from quadrat.store.records import Record
from quadrat.store.schema import imports, jobs, rules, skips
from quadrat.store.source_records import Place

JOB = "import"
"""The kind of an import's jobs. Their specifications hold its id as `import`."""


@dataclass(frozen=True, kw_only=True)
class Import:
    """One import or merge, as `Catalog.imports` lists it. It counts what was `added`, `known` and `skipped`."""

    id: int
    source: str
    started: float
    """In seconds since 1970."""
    added: int
    known: int
    skipped: int
    complete: bool
    """False if it was stopped. The same import then goes on from there."""


@dataclass(frozen=True, kw_only=True)
class ImportReport:
    """The result of an import: how many objects or steps were `added` or `known`, and what was `skipped`."""

    added: int
    known: int
    skipped: tuple[Skipped, ...] = ()
    unfinished: int = 0
    """The patterns that passed a limit, and are kept with the kind unknown."""
    id: int | None = None
    """What `Catalog.undo` takes. None if nothing was stored."""

    @property
    def reasons(self) -> tuple[Skipped, ...]:
        """Return the JSON's name for `skipped`, of which it gives only the number."""
        return self.skipped


def begin(connection: Connection, source: str, digest: str) -> int:
    """Return the id of the unfinished import whose files and options have this digest, or else of a new one."""
    if number := connection.scalar(select(imports.c.id).filter_by(unfinished=digest)):
        return int(number)
    row = {"source": source, "started": time.time(), "added": 0, "known": 0, "unfinished": digest}
    return int(connection.execute(insert(imports), row).lastrowid)


def count(connection: Connection, number: int, added: int, known: int, skipped: Sequence[Skipped]) -> None:
    totals = {"added": imports.c.added + added, "known": imports.c.known + known}
    connection.execute(update(imports).filter_by(id=number).values(totals))
    if skipped:
        connection.execute(insert(skips), [{"import_id": number, **asdict(each)} for each in skipped])


def finish(connection: Connection, number: int) -> None:
    """Mark an import as complete. One that stored nothing is not worth listing."""
    _drop_jobs(connection, number)
    connection.execute(update(imports).filter_by(id=number).values(unfinished=None))
    connection.execute(delete(imports).filter_by(id=number, added=0, known=0))


def listed(connection: Connection, /, **values: int) -> list[Import]:
    skipped = select(func.count()).where(skips.c.import_id == imports.c.id).scalar_subquery().label("skipped")
    found = []
    for row in connection.execute(select(imports, skipped).filter_by(**values).order_by(imports.c.id)):
        facts = row._asdict()
        found.append(Import(complete=facts.pop("unfinished") is None, **facts))
    return found


def report(connection: Connection, number: int) -> ImportReport:
    if not (found := listed(connection, id=number)):
        raise QuadratError("the import was undone while it was running")
    rows = connection.execute(select(skips).filter_by(import_id=number).order_by(skips.c.id))
    skipped = tuple(Skipped(place=row.place, reason=row.reason) for row in rows)
    added, known = found[0].added, found[0].known
    return ImportReport(added=added, known=known, skipped=skipped, id=number if added + known else None)


def count_entries(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(schema.objects)) or 0


def delete_unshared(connection: Connection, number: int) -> None:
    """Delete the entries that only this import spoke of."""
    table, said = schema.objects, schema.source_records
    shared = exists().where(said.c.rule_id == table.c.rule_id, said.c.key == table.c.key)
    connection.execute(delete(table).where(table.c.import_id == number, ~shared))


def shared_places(connection: Connection, number: int) -> list[Place]:
    """Return the entries that both this import and another source spoke of."""
    places = select(schema.source_records.c.rule_id, schema.source_records.c.key).filter_by(import_id=number).distinct()
    return [(rule_id, key) for rule_id, key in connection.execute(places)]


def replace_entry(connection: Connection, place: Place, record: Record | None) -> None:
    """Make an entry just what a record says, but for its id and cost. With no record, delete it."""
    rule_id, key = place
    if record is None:
        connection.execute(delete(schema.objects).filter_by(rule_id=rule_id, key=key))
    elif rows := source_records.rows_at(connection, schema.objects, [place]):
        hauls.remove_counts(connection, rows[0].id)
        writer.rewrite(connection, rule_id, record.with_entry(id=rows[0].id, cost=rows[0].cost))
    else:
        writer.restore(connection, rule_id, record)


def remove(connection: Connection, number: int) -> None:
    """Take an import off the list, with the editions of hauls and the rules that nothing uses any more."""
    _drop_jobs(connection, number)
    connection.execute(delete(imports).filter_by(id=number))
    hauls.fall_back(connection)
    users = (schema.objects, schema.source_records, schema.hauls, jobs)
    connection.execute(delete(rules).where(*(~exists().where(table.c.rule_id == rules.c.id) for table in users)))


def _drop_jobs(connection: Connection, number: int) -> None:
    its_own = func.json_extract(jobs.c.specification, "$.import") == number
    connection.execute(delete(jobs).where(jobs.c.kind == JOB, its_own))
