"""The part of an upgrade that needs simulation. With the migrations, it is all that knows of earlier formats.

A catalog comes through here when it is opened or merged, and an export when it is imported. Format 0004 stored two
kinds of entry otherwise than Quadrat does, and later formats kept them as they were:

- An ETPCA's objects were separated by squares, not triangles, and had no `max_particles`. They are identified again.
- A pattern in a rule such as LifeHistory was stored with its marks, but is looked for without them. Its entry stays,
  and the unmarked object is stored beside it, with all that was said of it.
"""

import os
import re
import shutil
from dataclasses import replace
from functools import partial

from quadrat.catalog import starter
from quadrat.errors import QuadratError
from quadrat.properties import DEFAULT_MAX_GENERATION
from quadrat.store import edits, objects, queries, records, writer
from quadrat.store.database import Database
from quadrat.store.records import Record, StoredRule

_AFFECTED = re.compile("^ETPCA|(?:History|Super|Investigator)$")


def finish(database: Database) -> None:
    """Bring the entries of a catalog whose tables have been migrated up to date. It is safe to stop, and to repeat."""
    if not database.has_outdated_entries():
        return
    digests = [rule.digest for rule in database.read(objects.stored_rules).values() if _AFFECTED.search(rule.name)]
    for page in objects.pages(database.read(queries.numbers, {"rule": digests}, "id")):
        for old in database.read(objects.numbered, page):
            new, *further = _current(old)
            if facts := {name: value for name, value in vars(new.entry).items() if value != getattr(old.entry, name)}:
                database.write(edits.revise, old.entry.id, partial(replace, **facts))
            if further:
                database.write(writer.put, further, dated=False)
    # Each job left a lock file in here.
    shutil.rmtree(f"{os.path.realpath(database.file)}-locks", ignore_errors=True)
    database.finish_upgrade()


def from_export(line: str, rule: StoredRule | None, version: int) -> list[Record]:
    """Return what there is to store of a line of an export that has some version."""
    record = records.from_line(line, rule)
    if record.entry.tree:
        from quadrat.catalog import entries, trees

        tree, nodes = trees.from_macrocell(records.macrocell_in(line), record.entry.tree, entries.rule_of(record.rule))
        return [replace(record.with_entry(tree=tree), nodes=nodes)]
    if version == records.VERSION:
        return [record]
    if "://" in line:
        record = records.from_line(records.without_secrets_in_sources(line), rule)
    return _current(record) if _AFFECTED.search(record.rule.name) else [record]


def _current(record: Record) -> list[Record]:
    """Return a record as it should now be, and then any that should be stored beside it."""
    entry = record.entry
    # Surveys are later than format 0004, and may have found a great many objects.
    is_surveyed = bool(entry.origins) and entry.origins[0].source.endswith("survey")
    if entry.rle is None or is_surveyed:
        return [record]
    from quadrat.analysis.analyse import analyse
    from quadrat.catalog import check, entries

    try:
        if record.rule.name.startswith("ETPCA"):
            shipped = [each for each in starter.records(record.key) if each.rule.digest == record.rule.digest]
            again = shipped[0] if shipped else check.identified_again(record)
        else:
            longest = 1 if entry.kind == "unknown" else DEFAULT_MAX_GENERATION
            again = entries.record_of(analyse(entries.pattern_of(record), longest))
    except QuadratError:
        # An entry that is not what it says is for `check` to report.
        return [record]
    if (again.rule.digest, again.key) != (record.rule.digest, record.key):
        told = {name: getattr(entry, name) for name in ("name", "names", "discoverer", "credit", "year", "origins")}
        return [record, again.bare(**told)]
    if entry.kind == "unknown":
        return [record]
    return [record.with_entry(**{name: getattr(again.entry, name) for name in check.COMPUTED})]
