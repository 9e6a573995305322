"""What each search was asked for and how far it has got; and the same for the hauls of a census."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from quadrat.store import objects
from quadrat.store.records import StoredRule
from quadrat.store.schema import hauls, occurrences, rule_with, searches
from quadrat.store.schema import objects as entries


@dataclass(frozen=True)
class Parameters:
    rule: StoredRule
    kind: str
    rows: int
    columns: int
    cells: int
    max_generation: int
    min_lifespan: int
    find_all: bool


@dataclass(frozen=True)
class Position:
    """How many patterns have been gone through, tested, found, and left without a known end."""

    current: int = 0
    tested: int = 0
    found: int = 0
    unknown: int = 0


def _key(asked: Parameters, rule_id: Any) -> dict[str, Any]:
    return {
        "rule_id": rule_id,
        **{name: value for name, value in vars(asked).items() if name not in ("rule", "find_all")},
    }


def put(connection: Connection, asked: Parameters, position: Position) -> None:
    """It becomes the latest, in place of any other of the same search."""
    key = _key(asked, objects.rule_id(connection, asked.rule))
    connection.execute(delete(searches).filter_by(**key))
    connection.execute(insert(searches), key | {"find_all": asked.find_all, **asdict(position)})


def latest(connection: Connection, like: Parameters | None = None) -> tuple[Parameters, Position] | None:
    chosen = select(searches).order_by(searches.c.id.desc()).limit(1)
    if like:
        chosen = chosen.filter_by(**_key(like, rule_with(like.rule.digest)))
    row = connection.execute(chosen).first()
    if row is None:
        return None
    return (Parameters(objects.stored_rules(connection)[row.rule_id], *row[2:9]), Position(*row[9:]))


def seeds(connection: Connection, rule: StoredRule, source: str, symmetry: str) -> dict[str, tuple[str, int]]:
    """For each seed that has been used, the kind of soup and how many."""
    rows = connection.execute(select(hauls).filter_by(rule_id=rule_with(rule.digest), source=source, symmetry=symmetry))
    return {row.seed: (row.soup, row.soups or 0) for row in rows}


def counts(connection: Connection, rule: StoredRule, **haul: str) -> list[tuple[str, int, list[int]]]:
    """Each apgcode in a haul, with its count and samples."""
    number = select(hauls.c.id).filter_by(rule_id=rule_with(rule.digest), **haul).scalar_subquery()
    chosen = select(entries.c.apgcode, occurrences.c["count"], occurrences.c.samples).join(occurrences)
    return [(row[0], row[1], row[2]) for row in connection.execute(chosen.where(occurrences.c.haul_id == number))]
