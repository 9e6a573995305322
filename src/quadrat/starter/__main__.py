"""Rebuild catalog.jsonl by identifying the patterns in objects.csv."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from quadrat import files
from quadrat.api import starter
from quadrat.api.catalog import Catalog
from quadrat.api.loading import load
from quadrat.store.database import Database
from quadrat.store.records import to_lines

SOURCE = "starter catalog"


def build(catalog: Catalog) -> None:
    with starter.PATH.with_name("objects.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(line for line in file if not line.startswith("#")):
            pattern = load(row["pattern"], rule=row["rule"])
            pattern = pattern.described(author=row["discoverer"], year=int(row["year"]) if row["year"] else None)
            for name in row["names"].split("; "):
                catalog.add(pattern.described(name=name), source=SOURCE)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Catalog._of(Database(Path(folder, "starter.db"))) as fresh:
        build(fresh)
        # In the list's order, so that the block is entry 1.
        with files.replacing(starter.PATH) as stream:
            stream.writelines(line.encode() for line in to_lines(fresh._records({}, "id", 0)))
        print(f"{fresh.count():,} objects, in {starter.PATH.stat().st_size:,} bytes")
