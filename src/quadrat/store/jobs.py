"""How far each long job has got: a census, a search or an import."""

import json
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from quadrat.store import objects
from quadrat.store.records import StoredRule
from quadrat.store.schema import jobs, rule_with


@dataclass(frozen=True)
class Specification:
    """What makes two jobs the same job. The names in `values` are stored, so changing one needs a migration."""

    kind: str
    rule: StoredRule | None
    values: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(self.values, sort_keys=True)


@dataclass(frozen=True)
class Position:
    """A job goes through numbered items in order, so `done` says which of them are behind it."""

    done: int = 0
    tallies: dict[str, Any] = field(default_factory=dict)


def _same(specification: Specification) -> list[ColumnElement[bool]]:
    rule = rule_with(specification.rule.digest) if specification.rule else None
    return [jobs.c.kind == specification.kind, jobs.c.specification == specification.text, jobs.c.rule_id.is_(rule)]


def put(connection: Connection, specification: Specification, position: Position) -> None:
    """Store how far a job has got. It becomes the latest of its kind."""
    rule_id = objects.rule_id(connection, specification.rule) if specification.rule else None
    connection.execute(delete(jobs).where(*_same(specification)))
    row = {"rule_id": rule_id, "kind": specification.kind, "specification": specification.text}
    connection.execute(insert(jobs), row | {"done": position.done, "tallies": position.tallies})


def position(connection: Connection, specification: Specification) -> Position:
    row = connection.execute(select(jobs).where(*_same(specification))).first()
    return Position(row.done, row.tallies) if row else Position()


def latest(connection: Connection, kind: str) -> tuple[Specification, Position] | None:
    row = connection.execute(select(jobs).filter_by(kind=kind).order_by(jobs.c.id.desc()).limit(1)).first()
    if row is None:
        return None
    rule = objects.rules_numbered(connection, [row.rule_id]).get(row.rule_id)
    return Specification(kind, rule, json.loads(row.specification)), Position(row.done, row.tallies)
