"""Saved runs and their checkpoints. Their cells are in `nodes`."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.store.schema import checkpoints, runs


@dataclass(frozen=True)
class StoredRun:
    name: str
    rule_name: str
    rule_digest: str
    start: int
    target: int | None
    until_stable: bool
    every: float
    memory: int | None
    keep_all: bool
    notes: dict[str, Any]
    rule_definition: str | None
    id: int | None = None

    @property
    def direction(self) -> int:
        return -1 if self.target is not None and self.target < self.start else 1


@dataclass(frozen=True)
class StoredCheckpoint:
    """A checkpoint's row. Its quadtree is 2^level across, with its corner at (x, y), and the other four are its box."""

    generation: int
    population: int
    left: int
    top: int
    width: int
    height: int
    x: int
    y: int
    level: int
    root: bytes | None
    saved: float


def all_runs(connection: Connection, /, **values: Any) -> list[StoredRun]:
    return [
        StoredRun(**row) for row in connection.execute(select(runs).filter_by(**values).order_by("name")).mappings()
    ]


def put_run(connection: Connection, run: StoredRun) -> int:
    adding = insert(runs).values(asdict(run)).on_conflict_do_update(["id"], set_=asdict(run))
    added = connection.execute(adding).lastrowid
    return run.id or added


def delete_run(connection: Connection, run: StoredRun) -> None:
    connection.execute(delete(runs).filter_by(id=run.id))


def history(connection: Connection, run: StoredRun) -> list[StoredCheckpoint]:
    """Return a run's checkpoints in the order that the run passes them."""
    rows = connection.execute(select(checkpoints).filter_by(run_id=run.id))
    return sorted((StoredCheckpoint(*row[2:]) for row in rows), key=lambda each: run.direction * each.generation)


def put_checkpoint(connection: Connection, run: StoredRun, checkpoint: StoredCheckpoint) -> None:
    adding = insert(checkpoints).values(run_id=run.id, **asdict(checkpoint))
    connection.execute(adding.on_conflict_do_update(["run_id", "generation"], set_=asdict(checkpoint)))


def drop_cells(connection: Connection, run: StoredRun, dropped: Iterable[StoredCheckpoint]) -> None:
    for each in dropped:
        connection.execute(update(checkpoints).filter_by(run_id=run.id, generation=each.generation), {"root": None})


def forget(connection: Connection, run: StoredRun, forgotten: Iterable[StoredCheckpoint]) -> None:
    for each in forgotten:
        connection.execute(delete(checkpoints).filter_by(run_id=run.id, generation=each.generation))
