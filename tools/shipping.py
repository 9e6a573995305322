"""Replay the lines of steps/*.sjk, and write the starter catalog's steps and docs/results/costs.md from them."""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from quadrat import files
from quadrat.api.catalog import Catalog, database_of
from quadrat.catalog import starter
from quadrat.store import objects, shipped_steps
from quadrat.store.database import Database
from tools import collide, costs, step_folder

COSTS = Path(__file__).parent.parent / "docs" / "results" / "costs.md"


def ship() -> None:
    with TemporaryDirectory() as folder, Catalog(Database(Path(folder, "steps.db"))) as fresh:
        starter.install_objects(database_of(fresh))
        last_old = fresh.count()
        collide.store_lines(fresh, step_folder.lines(), starter.SOURCE)
        records = database_of(fresh).read(lambda connection: list(objects.everything(connection)))
        COSTS.write_text(costs.page(fresh))
    if stranded := [record.entry.apgcode for record in records if record.steps and not record.entry.cost]:
        raise SystemExit(f"nothing makes the inputs of the steps to {', '.join(map(str, stranded))}")
    priced = []
    for record in records:
        if record.entry.id > last_old:
            priced.append(record)
        elif record.entry.cost:
            priced.append(replace(record.bare(cost=record.entry.cost), steps=record.steps))
    with files.replacing_zipped(starter.STEPS_PATH) as stream:
        stream.write("".join(shipped_steps.to_lines(priced)).encode())
    count = sum(len(record.steps) for record in priced)
    print(f"{count:,} steps and {len(priced):,} costs, in {starter.STEPS_PATH.stat().st_size:,} bytes")


def run(tool: str, *arguments: Path) -> None:
    subprocess.run([sys.executable, "-m", f"tools.{tool}", *arguments], check=True)


def search() -> None:
    """Run the searches. The first two run side by side, and each later one builds on those before it."""
    with TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        for running in [pool.submit(run, tool, Path(folder, f"{tool}.db")) for tool in ("collide", "plain_recipes")]:
            running.result()
    run("recolour")
    run("two_colours")
    ship()
    run("from_soups")
    run("rare_objects")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", action="store_true", help="first run the searches that write steps/*.sjk")
    if parser.parse_args().search:
        search()
    ship()
    # The steps bring objects of their own, and a new catalog must not have to index those.
    run("starter_index")
