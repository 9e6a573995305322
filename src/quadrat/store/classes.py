"""Which classes of objects the catalog has whole.

Only the number of objects that exist is stored. The entries are counted against it whenever it is asked for, so no
way of removing an entry can leave a class wrongly marked.
"""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, func, insert, select

from quadrat.store import objects, schema
from quadrat.store.records import StoredRule
from quadrat.store.schema import classes, rules

KINDS = {1: "still-life", 2: "oscillator"}
"""By period."""


@dataclass(frozen=True, kw_only=True)
class ObjectClass:
    """The `count` objects of a rule that have one period, structure and least population."""

    rule: str
    kind: str
    period: int
    structure: str
    population: int
    count: int


def put(connection: Connection, rule: StoredRule, found: ObjectClass) -> None:
    row = {name: getattr(found, name) for name in ("period", "structure", "population", "count")}
    connection.execute(insert(classes).prefix_with("OR REPLACE"), row | {"rule_id": objects.rule_id(connection, rule)})


def complete(connection: Connection, *conditions: ColumnElement[bool]) -> list[ObjectClass]:
    """Return the classes of which the catalog has every object."""
    kind, table = case(KINDS, value=classes.c.period), schema.objects
    alike = (table.c[column.name] == column for column in classes.primary_key)
    held = select(func.count()).select_from(table).where(table.c.kind == kind, *alike).scalar_subquery()
    columns = classes.c.period, classes.c.structure, classes.c.population, classes.c["count"]
    chosen = select(rules.c.name.label("rule"), kind.label("kind"), *columns).join_from(classes, rules)
    chosen = chosen.where(held == classes.c["count"], *conditions).order_by(rules.c.name, *classes.primary_key)
    return [ObjectClass(**row) for row in connection.execute(chosen).mappings()]


def if_complete(
    connection: Connection, digest: str, period: int, structure: str, population: int
) -> ObjectClass | None:
    """Return one class, if the catalog has every object of it."""
    its_own = classes.c.period == period, classes.c.structure == structure, classes.c.population == population
    return next(iter(complete(connection, rules.c.digest == digest, *its_own)), None)
