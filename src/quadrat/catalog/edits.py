"""Adding one object, and editing an entry."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from quadrat import files
from quadrat.analysis.analyse import Analysis
from quadrat.catalog import entries, provisional
from quadrat.catalog.lookup import Stored
from quadrat.counts import whole
from quadrat.errors import QuadratError, quoted
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Entry, Origin
from quadrat.store import edits, writer
from quadrat.store.database import Connection, Database
from quadrat.store.objects import folded

EDITED = "edited"
"""The source of the notes that a user writes."""
MAX_NAME_LENGTH = 1000


def add(database: Database, pattern: Pattern, analysis: Analysis, source: str) -> int:
    """Store an analysed pattern with what is said of it, and return its id."""
    origin = Origin(source=files.plain_text(source), note="\n".join(pattern.comments))
    told = entries.told_of(pattern) | {"origins": (origin,)}
    lookup = Stored(database).matching
    record, *shapes = entries.records_of(analysis, lookup, **told)
    seed_key = entries.unfinished_key(analysis) if database.read(edits.has_provisional) else None
    record, replaced = provisional.placed(record, seed_key, lookup)

    def store(connection: Connection) -> int:
        own = edits.supersede(connection, replaced, record, None) if replaced else record
        return writer.put(connection, [own, *shapes])[0][0]

    return database.write(store)


def edit(
    database: Database,
    entry: Entry,
    name: str | None,
    add_alias: str | Iterable[str],
    remove_alias: str | Iterable[str],
    discoverer: str | None,
    year: int | None,
    note: str | None,
) -> None:
    added, removed = checked_names(add_alias), {folded(alias): alias for alias in checked_names(remove_alias)}
    for key in removed.keys() - set(map(folded, entry.names)):
        raise QuadratError(f"entry {entry.id} has no name or alias {quoted(removed[key])}")
    first = [] if name is None else checked_names(name)
    told: dict[str, Any] = {}
    if discoverer is not None:
        told.update(discoverer=files.plain_text(discoverer).strip() or None, credit=None)
    if year is not None:
        if not 0 <= whole(year, "a year") < 10_000:
            raise QuadratError("a year must be from 1 to 9999, or 0 for none")
        told["year"] = year or None

    def changed(old: Entry) -> Entry:
        kept = [each for each in (old.name, *old.names) if each and folded(each) not in removed]
        names = tuple(dict.fromkeys([*first, *kept, *added]))
        origins = old.origins
        if note is not None:
            origins = tuple(origin for origin in origins if origin.source != EDITED)
            if note.strip():
                origins += (Origin(source=EDITED, note=files.plain_text(note)),)
        return replace(old, name=names[0] if names else None, names=names, origins=origins, **told)

    database.write(edits.edit, entry.id, changed)


def checked_names(given: str | Iterable[str]) -> list[str]:
    """Return one name or several as a list, with plain spaces."""
    texts = [given] if isinstance(given, str) else given
    names = [" ".join(files.plain_text(text).split()) for text in texts]
    if not all(0 < len(name) <= MAX_NAME_LENGTH for name in names):
        raise QuadratError(f"a name has from 1 to {MAX_NAME_LENGTH:,} characters")
    return names
