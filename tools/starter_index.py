"""Rebuild the index of parts that ships with the starter catalog. `tools.shipping` does this last."""

from pathlib import Path
from tempfile import TemporaryDirectory

import quadrat
from quadrat import files
from quadrat.api.catalog import database_of
from quadrat.catalog import starter
from quadrat.store import fragments

if __name__ == "__main__":
    # With no index to copy, a new catalog makes its own.
    with files.replacing_zipped(starter.INDEX_PATH):
        pass
    with TemporaryDirectory() as folder, quadrat.open_catalog(Path(folder, "new.db")) as catalog:
        lines = database_of(catalog).read(lambda connection: list(fragments.to_lines(connection)))
    with files.replacing_zipped(starter.INDEX_PATH) as stream:
        stream.write("".join(lines).encode())
    print(f"{len(lines):,} entries, in {starter.INDEX_PATH.stat().st_size:,} bytes")
