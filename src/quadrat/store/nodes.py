"""The nodes of quadtrees, which checkpoints and large entries share. Each is stored once, under its digest."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import xxhash

from quadrat.store.database import Connection, Database
from quadrat.store.records import Nodes

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Numbers = NDArray[np.int64]

# So many nodes are read, and so many are written, with one statement.
_PAGE, _BATCH = 512, 4096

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
_ROOTS = "SELECT root FROM checkpoints WHERE root IS NOT NULL UNION SELECT root FROM trees"
# An undo may bring a tree back from what a source said of an entry.
_UNUSED_TREES = """
FROM trees WHERE lower(hex(root)) NOT IN (SELECT json_extract(tree, '$.root') FROM objects WHERE tree IS NOT NULL)
AND NOT EXISTS (SELECT 1 FROM source_records WHERE instr(record, lower(hex(root))))
"""


def of_tree(connection: Connection, root: str) -> Nodes:
    """Return the nodes under a root. Any that is damaged is left out, so that it is never copied over a sound one."""
    reached = _REACHED.format(roots="SELECT ?")
    sql = f"{reached} SELECT digest, CAST(content AS BLOB) FROM reached JOIN nodes USING (digest)"
    rows = connection.exec_driver_sql(sql, (bytes.fromhex(root),))
    return {digest: content for digest, content in rows if xxhash.xxh3_128_digest(content) == digest}


def put_tree(connection: Connection, root: str, nodes: Nodes) -> None:
    """Store the nodes of an entry's tree."""
    import numpy as np

    # A B-tree takes them fastest in order.
    ordered = sorted(nodes)
    for start in range(0, len(ordered), _BATCH):
        digests = ordered[start : start + _BATCH]
        contents = [nodes[digest] for digest in digests]
        lengths = np.array(list(map(len, contents)), np.int64)
        put_nodes(connection, b"".join(digests), b"".join(contents), np.cumsum(lengths) - lengths, lengths)
    connection.exec_driver_sql("INSERT OR IGNORE INTO trees VALUES (?)", (bytes.fromhex(root),))


def free_unused_trees(database: Database) -> None:
    """Give back the room of the trees whose entries have gone."""
    if database.read(lambda connection: connection.exec_driver_sql(f"SELECT 1 {_UNUSED_TREES}").first()):
        database.write(lambda connection: connection.exec_driver_sql(f"DELETE {_UNUSED_TREES}"))
        sweep(database)
        database.shrink()


def sweep(database: Database) -> int:
    """Delete the nodes that no checkpoint and no entry reaches, and return their number.

    They are found without the write lock. Then only the roots stored meanwhile, which may have taken some of
    them up again, are gone through with it.
    """

    def find_unused(connection: Connection) -> None:
        run = connection.exec_driver_sql
        for table in ("roots", "unused"):
            run(f"DROP TABLE IF EXISTS temp.{table}")
        run(f"CREATE TEMP TABLE roots AS {_ROOTS}")
        reached = _REACHED.format(roots="SELECT root FROM roots")
        run(f"CREATE TEMP TABLE unused AS {reached} SELECT digest FROM nodes WHERE digest NOT IN reached")

    def delete_unused(connection: Connection) -> int:
        run = connection.exec_driver_sql
        reached = _REACHED.format(roots=f"SELECT root FROM ({_ROOTS}) WHERE root NOT IN roots")
        run(f"{reached} DELETE FROM nodes WHERE digest IN unused AND digest NOT IN reached")
        freed = int(run("SELECT changes()").scalar_one())
        run("DROP TABLE temp.unused")
        return freed

    return database.read_then_write(find_unused, delete_unused)
