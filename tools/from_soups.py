"""Add to steps/soups.sjk: work backwards from the starter's sample soups, for its objects that have no recipe.

The commonest objects come first. Each gets a fixed number of tasks, so the result doesn't depend on the clock.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from quadrat.api.catalog import Catalog, database_of, open_catalog
from quadrat.catalog import starter
from quadrat.jobs import runner
from quadrat.jobs.workers import Workers
from quadrat.store import steps as stored_steps
from quadrat.synthesis.search.recipe_job import RecipeJob
from tools import step_folder
from tools.plain_recipes import cheapest_steps
from tools.step_folder import LIFE

STEPS = "soups.sjk"
# These tasks are mostly the soups and the clearing up of their debris, so other salvos are drawn only a few at a time.
_TASKS, _DRAWS = 40, 1 << 13


def lacking(catalog: Catalog) -> list[str]:
    """Return the apgcodes of Life's objects that have sample soups but no recipe, the commonest first."""
    counts = {}
    for entry in catalog.iter_query(rule="Life"):
        if entry.period and entry.apgcode and not entry.cost and any(each.samples for each in entry.occurrences):
            counts[entry.apgcode] = max(each.count for each in entry.occurrences)
    return sorted(counts, key=lambda code: -counts[code])


def search(catalog: Catalog, code: str) -> None:
    """Search for one object, and add the steps of its cheapest recipe to the file."""
    database = database_of(catalog)
    cost = runner.run(RecipeJob(database, LIFE, [code], [], _TASKS, _DRAWS), Workers(1)).get(code)
    print(code, cost or "-", flush=True)
    links = database.read(stored_steps.leading_to, LIFE.rule.digest, [code])
    steps = database.read(stored_steps.numbered, [link.id for link in links]).values()
    step_folder.add(STEPS, (step for step in cheapest_steps(list(steps), [code]) if step.source != starter.SOURCE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, help="search for only so many of the commonest")
    most = parser.parse_args().objects
    with TemporaryDirectory() as folder, open_catalog(Path(folder, "work.db")) as catalog:
        for code in lacking(catalog)[:most]:
            search(catalog, code)


if __name__ == "__main__":
    main()
