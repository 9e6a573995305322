"""The starter catalog's enumerated objects, which are kept as they are stored so that a new catalog is quickly made.

Their text is a header, and then a line of JSON for each with the values of its row. They are many, and nothing is said
of them but their source, so they need none of the writer's merging. The text is our own, and is taken on trust.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from sqlalchemy import Connection, func, insert, literal, select

from quadrat.properties import Entry, Origin
from quadrat.store import classes, objects, rule_ranges, schema, writer
from quadrat.store.classes import ObjectClass
from quadrat.store.records import Record, StoredRule
from quadrat.store.schema import origins, overrides, sketches

SOURCE = "starter enumeration"


def to_lines(records: Sequence[Record], complete: Sequence[ObjectClass]) -> Iterator[str]:
    """Yield the text of some records, which must all be in one rule and all stand still."""
    used = [name for name in objects.PLAIN if any(getattr(record.entry, name) is not None for record in records)]
    used.remove("displacement")
    header = {"rule": asdict(records[0].rule), "classes": list(map(asdict, complete)), "columns": used}
    yield json.dumps(header) + "\n"
    for record in records:
        its_range = rule_ranges.signature(record.entry.min_rule, record.entry.max_rule)
        values = [record.key, its_range, *(getattr(record.entry, name) for name in used)]
        yield json.dumps(values, separators=(",", ":")) + "\n"


class Enumerated:
    def __init__(self, text: str) -> None:
        first, *self._lines = text.splitlines()
        header = json.loads(first)
        self.rule, self._columns = StoredRule(**header["rule"]), header["columns"]
        self.classes = [ObjectClass(**each) for each in header["classes"]]

    def __len__(self) -> int:
        return len(self._lines)

    def record(self, index: int) -> Record:
        key, _, *values = json.loads(self._lines[index])
        facts = dict(zip(self._columns, values, strict=True))
        entry = Entry(rule=self.rule.name, displacement=(0, 0), origins=(Origin(source=SOURCE),), **facts)
        return Record(self.rule, key, entry)

    def having(self, word: str) -> list[Record]:
        """Return the records that have this key or apgcode."""
        quoted = json.dumps(word)
        found = (self.record(index) for index, line in enumerate(self._lines) if quoted in line)
        return [record for record in found if word in (record.key, record.entry.apgcode)]

    def put(self, connection: Connection) -> None:
        """Store those that the catalog lacks, unless the user has deleted them."""
        table, rule_id = schema.objects, objects.rule_id(connection, self.rule)
        in_rule = select(table.c.key, table.c.import_id).filter_by(rule_id=rule_id)
        imported_by = {row.key: row.import_id for row in connection.execute(in_rule)}
        deleted = set(connection.scalars(select(overrides.c.key).filter_by(rule_digest=self.rule.digest, deleted=True)))
        last = connection.scalar(select(func.max(table.c.id))) or 0
        rows, imported = [], []
        for index, (text, *values) in enumerate(json.loads(f"[{','.join(self._lines)}]")):
            key = bytes.fromhex(text)
            if key in deleted:
                continue
            if key not in imported_by:
                rows.append((rule_id, key, "[0, 0]", *values))
            elif imported_by[key] is not None:
                imported.append(self.record(index))
        if rows:
            # SQLAlchemy would take longer over the values than SQLite takes to store them.
            names = "rule_id", "key", "displacement", "rule_range", *self._columns
            marks = ", ".join("?" for _ in names)
            connection.exec_driver_sql(f"INSERT INTO objects ({', '.join(names)}) VALUES ({marks})", rows)
        added = select(table.c.id).where(table.c.id > last)
        connection.execute(insert(sketches).from_select(["object_id"], added))
        told = added.add_columns(literal(SOURCE), literal(""))
        connection.execute(insert(origins).from_select(["object_id", "source", "note"], told))
        # These need a record of their second source, or undoing their import would remove them.
        writer.put(connection, imported)
        for each in self.classes:
            classes.put(connection, self.rule, each)
