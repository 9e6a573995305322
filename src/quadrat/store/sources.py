"""Which sources a user's text means.

It means the source that has just that name, in any letter case. Only if there is none does it mean every source whose
name holds it. So "census" is the user's own census as soon as there is one, and not also the "starter census".
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, or_, select

from quadrat.errors import QuadratError, quoted
from quadrat.files import plain_text
from quadrat.store.field_values import choices, holding
from quadrat.store.schema import hauls, origins


def meant(connection: Connection, column: Any, source: str | Iterable[str]) -> ColumnElement[bool]:
    """Return the condition that a column holds a source which some text, or any of several, means."""
    conditions = []
    for text in choices(source):
        if not isinstance(text, str) or text != plain_text(text):
            raise QuadratError(f"source must be text, not {quoted(str(text))}")
        named = (select(table.c.id).where(table.c.source.collate("NOCASE") == text) for table in (hauls, origins))
        if any(connection.scalar(each.limit(1)) for each in named):
            conditions.append(column.collate("NOCASE") == text)
        else:
            conditions.append(holding(column, text))
    return or_(False, *conditions)


def counting(connection: Connection, source: str | Iterable[str] | None) -> list[str]:
    """Return the names of the sources that have hauls, or of those among them that `source` means."""
    chosen = select(hauls.c.source).distinct().order_by(hauls.c.source)
    if source is not None:
        chosen = chosen.where(meant(connection, hauls.c.source, source))
    return list(connection.scalars(chosen))
