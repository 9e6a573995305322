"""Rebuild the starter catalog by identifying the patterns in objects.csv, running some censuses and searches,
adding the ETPCA objects in survey.csv, enumerating Life's small objects, and replaying the steps in steps/.
"""

import argparse
import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from quadrat import colourings, files
from quadrat.api.catalog import Catalog, database_of
from quadrat.api.load import load
from quadrat.catalog import entries, starter
from quadrat.catalog.starter import SOURCE
from quadrat.jobs import runner
from quadrat.jobs.workers import Workers
from quadrat.properties import SOUP_MAX_GENERATION, SOUP_MIN_LIFESPAN, Origin
from quadrat.rules.lookup import load_rule
from quadrat.search.census import job as census_job
from quadrat.search.rectangle import job as rectangle_job
from quadrat.search.rectangle import request
from quadrat.store import enumerated, objects, writer
from quadrat.store.database import Database
from tools import collide, survey

ENUMERATED_CELLS = 16
CENSUSES = {"Life": 200_000, "HighLife": 50_000, "Immigration": 20_000, "QuadLife": 20_000, "ETPCA-0347": 100_000}
# Rule, kinds, rows, columns, cells and longest period. Nearly every soup of B34/S34 explodes, so it is only searched.
SEARCHES = [
    ("Life", "still-life oscillator spaceship", 4, 5, 0, 30),
    ("HighLife", "still-life oscillator spaceship", 4, 5, 0, 30),
    ("B34/S34", "still-life oscillator spaceship", 4, 5, 0, 30),
    ("Immigration", "oscillator spaceship", 3, 3, 0, 12),
    ("QuadLife", "spaceship", 3, 3, 5, 12),
    ("ETPCA-0347", "still-life oscillator", 2, 2, 3, 100),
    ("ETPCA-0347", "spaceship", 3, 2, 6, 12),
]


def build(catalog: Catalog) -> None:
    with Path(__file__).with_name("objects.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(line for line in file if not line.startswith("#")):
            pattern = load(row["pattern"], rule=row["rule"])
            pattern = pattern.described(author=row["discoverer"], year=int(row["year"]) if row["year"] else None)
            for name in row["names"].split("; "):
                catalog.add(pattern.described(name=name), source=SOURCE)


def discover(catalog: Catalog) -> None:
    """Run the public census and search, under sources of their own."""
    database = database_of(catalog)
    for name, count in CENSUSES.items():
        haul = census_job.plan(load_rule(name), "C1", "starter_", SOUP_MAX_GENERATION, SOUP_MIN_LIFESPAN)
        runner.run(census_job.CensusJob(database, replace(haul, source="starter census"), count), Workers())
    for name, kinds, rows, columns, cells, longest in SEARCHES:
        for kind in kinds.split():
            asked = request.checked(load_rule(name), kind, rows, columns, cells, longest, None)
            asked = replace(asked, find_all=True, source="starter search")
            runner.run(rectangle_job.SearchJob(database, asked, rectangle_job.BEGINNING), Workers())


def colour(catalog: Catalog) -> None:
    """Add an entry for each colouring of the smallest objects."""
    for code in (collide.BLOCK, collide.TUB, collide.BOAT):
        for pattern in colourings(load(code)):
            catalog.add(pattern, source=SOURCE)


def add_survey(catalog: Catalog) -> None:
    told = (Origin(source=survey.SOURCE),)
    records = [
        each for rule, code in survey.finds() for each in entries.of_apgcode(code, load_rule(rule), origins=told)
    ]
    database_of(catalog).write(writer.put, records)


def rebuild_export() -> None:
    with TemporaryDirectory() as folder, Catalog(Database(Path(folder, "starter.db"))) as fresh:
        build(fresh)
        discover(fresh)
        colour(fresh)
        add_survey(fresh)
        if faults := fresh.check():
            raise SystemExit("\n".join(faults))
        # In the list's order, so that the block is entry 1.
        fresh.export(starter.PATH, sort="id")
        print(f"{fresh.count():,} objects, in {starter.PATH.stat().st_size:,} bytes")


def rebuild_enumerated() -> None:
    """Write Life's small objects, but for those that the export has."""
    with TemporaryDirectory() as folder, Catalog(Database(Path(folder, "enumerated.db"))) as fresh:
        for kind in ("still-life", "oscillator"):
            fresh.enumerate(kind, cells=(1, ENUMERATED_CELLS))
        found = database_of(fresh).read(lambda connection: list(objects.everything(connection)))
        complete = fresh.complete_classes()
    exported = {(record.rule.digest, record.key) for record in starter.records()}
    further = [record for record in found if (record.rule.digest, record.key) not in exported]
    further.sort(key=lambda record: (record.entry.period, record.entry.population, record.entry.apgcode))
    with files.replacing_zipped(starter.ENUMERATED_PATH) as stream:
        stream.write("".join(enumerated.to_lines(further, complete)).encode())
    print(f"{len(further):,} further objects, in {starter.ENUMERATED_PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--enumerated", action="store_true", help="rebuild only the enumerated objects")
    if not parser.parse_args().enumerated:
        rebuild_export()
    rebuild_enumerated()
    # The package has the old export in memory, so the steps are added to the new one by another process.
    subprocess.run([sys.executable, "-m", "tools.shipping"], check=True)
