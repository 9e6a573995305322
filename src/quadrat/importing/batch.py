"""The records that an import has made since its last commit.

When a commit falls depends on the clock, so it must make no difference. A batch therefore answers look-ups as if its
records were stored already, and stores them just as if each had been committed by itself.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from quadrat.catalog import fragment_index, provisional
from quadrat.catalog.lookup import Stored
from quadrat.properties import Skipped
from quadrat.store import edits, imports, source_records, steps, writer
from quadrat.store.database import Connection, Database
from quadrat.store.fragments import Sketch
from quadrat.store.records import Record


class _Waiting(NamedTuple):
    record: Record
    is_counted: bool
    """Whether the report counts it, as added or as known."""
    replaces: str | None = None
    """The key of the provisional entry whose place it takes."""
    is_of_step: bool = False


class PendingRecords:
    """Records that wait to be stored, in order, with their sketches and what was skipped among them."""

    def __init__(self, database: Database) -> None:
        self._stored = Stored(database)
        self._waiting: list[_Waiting] = []
        self._by_key: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self.skipped: list[Skipped] = []
        self.sketches: dict[Hashable, Sketch] = {}

    def add(self, record: Record, is_counted: bool, unfinished_key: str | None = None) -> None:
        """Add an object. It takes the place of any provisional entry of the same cells, whose key may be given."""
        record, replaces = provisional.placed(record, unfinished_key, self.matching)
        self._waiting.append(_Waiting(record, is_counted, replaces))
        self._by_key[record.rule.digest, record.key].append(record)

    def add_steps(self, record: Record) -> None:
        """Add the input or output of synthesis steps. The report counts the steps, and not the object."""
        self._waiting.append(_Waiting(record, False, is_of_step=True))
        self._by_key[record.rule.digest, record.key].append(record)

    def matching(self, digest: str, **values: Any) -> list[Record]:
        """Return the records that will have these values, such as a key, once the batch is stored."""
        found = self._stored.matching(digest, **values)
        if "key" in values:
            merged = source_records.merged([*found, *self._by_key.get((digest, values["key"]), ())])
            return [merged] if merged else []
        for record, *_ in self._waiting:
            if record.rule.digest == digest and all(getattr(record.entry, k) == v for k, v in values.items()):
                found.append(record)
        return found

    def store(self, connection: Connection, number: int) -> None:
        """Store everything as part of the import that has this number, and add to its totals."""
        added = total = 0
        new_objects: list[int] = []
        for run in self._runs():
            records = [each.record for each in run]
            if run[0].replaces:
                records[0] = edits.supersede(connection, run[0].replaces, records[0], number)
            if run[0].is_of_step:
                before = steps.count(connection)
                writer.put(connection, records, number)
                added += steps.count(connection) - before
                total += sum(len(record.steps) for record in records)
            else:
                outcomes = writer.put(connection, records, number)
                news = [new for (_, new), each in zip(outcomes, run, strict=True) if each.is_counted]
                added, total = added + sum(news), total + len(news)
                new_objects += [object_id for object_id, new in outcomes if new]
        fragment_index.put_known(connection, new_objects, self.sketches)
        imports.count(connection, number, added, total - added, self.skipped)

    def _runs(self) -> Iterator[list[_Waiting]]:
        """Yield the records that can be stored together. One that replaces an entry must wait until that is stored."""
        run: list[_Waiting] = []
        for each in self._waiting:
            if run and (each.replaces or each.is_of_step != run[0].is_of_step):
                yield run
                run = []
            run.append(each)
        if run:
            yield run
