"""Saved runs, their checkpoints, and the nodes that all checkpoints share."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.store.database import Database
from quadrat.store.schema import checkpoints, runs

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Numbers = NDArray[np.int64]

_PAGE = 512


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


# One statement for many nodes takes half the time of one for each, and leaves Python free meanwhile. OR FAIL saves it
# a journal of its own, since any failure rolls the whole transaction back.
_PUT_NODES = """
INSERT OR FAIL INTO nodes
SELECT substr(?, 16 * key + 1, 16), substr(?, (value >> 16) + 1, value & 65535) FROM json_each(?) WHERE true
ON CONFLICT (digest) DO UPDATE SET content = excluded.content WHERE content IS NOT excluded.content
"""


def put_nodes(connection: Connection, digests: bytes, contents: bytes, starts: "Numbers", lengths: "Numbers") -> None:
    """Store nodes, whose digests are 16 bytes each.

    A node that is there already is left alone, unless it is damaged.
    """
    connection.exec_driver_sql(_PUT_NODES, (digests, contents, json.dumps((starts << 16 | lengths).tolist())))


def get_nodes(connection: Connection, digests: Sequence[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for start in range(0, len(digests), _PAGE):
        page = tuple(digests[start : start + _PAGE])
        sql = f"SELECT digest, CAST(content AS BLOB) FROM nodes WHERE digest IN ({', '.join('?' * len(page))})"
        found.update((row[0], row[1]) for row in connection.exec_driver_sql(sql, page))
    return found


# An inner node is a byte below 16, and then its quarters' digests: see `formats.checkpoint_nodes`.
_REACHED = """
WITH RECURSIVE places(start) AS (VALUES (2), (18), (34), (50)), reached(digest) AS (
    {roots}
    UNION
    SELECT substr(content, start, 16) FROM reached CROSS JOIN nodes USING (digest) CROSS JOIN places
    WHERE content < x'10' AND start < length(content)
)
"""


def sweep(database: Database) -> int:
    """Delete the nodes that no checkpoint reaches, and return their number.

    They are found without the write lock. Then only the checkpoints made meanwhile, which may have taken some of
    them up again, are gone through with it.
    """

    def find_unused(connection: Connection) -> None:
        run = connection.exec_driver_sql
        for table in ("roots", "unused"):
            run(f"DROP TABLE IF EXISTS temp.{table}")
        run("CREATE TEMP TABLE roots AS SELECT root FROM checkpoints WHERE root IS NOT NULL")
        reached = _REACHED.format(roots="SELECT root FROM roots")
        run(f"CREATE TEMP TABLE unused AS {reached} SELECT digest FROM nodes WHERE digest NOT IN reached")

    def delete_unused(connection: Connection) -> int:
        run = connection.exec_driver_sql
        reached = _REACHED.format(roots="SELECT root FROM checkpoints WHERE root IS NOT NULL AND root NOT IN roots")
        run(f"{reached} DELETE FROM nodes WHERE digest IN unused AND digest NOT IN reached")
        freed = int(run("SELECT changes()").scalar_one())
        run("DROP TABLE temp.unused")
        return freed

    return database.read_then_write(find_unused, delete_unused)
