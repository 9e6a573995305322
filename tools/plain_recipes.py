"""Add to steps/plain.sjk: search for Life's still lifes of up to 12 cells, Niemiec's objects and the pulsar.

The search is kept in a work catalog, so the same command goes on from where it was stopped.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from quadrat.api.catalog import Catalog, database_of, open_catalog
from quadrat.jobs import runner
from quadrat.jobs.workers import Workers
from quadrat.store import steps as stored_steps
from quadrat.store.database import Database
from quadrat.store.records import Step
from quadrat.synthesis.recipes import costs
from quadrat.synthesis.recipes.graph import shortest_paths
from quadrat.synthesis.search import similarity
from quadrat.synthesis.search.recipe_job import RecipeJob
from quadrat.synthesis.steps import gliders
from tools import step_folder
from tools.collide import niemiec
from tools.step_folder import LIFE

STEPS = "plain.sjk"
PULSAR = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"
GOAL_CELLS, INTERMEDIATE_CELLS, DEAREST_INTERMEDIATE = 12, 16, 15
# Every still life of up to so many cells should have a recipe.
COMPLETE_CELLS = 10


def goals_and_intermediates() -> tuple[list[str], list[str]]:
    """Return the apgcodes of the goals and the intermediates. The still lifes are those that a new catalog lists."""
    with TemporaryDirectory() as folder, open_catalog(Path(folder, "new.db")) as fresh:
        small, intermediates = (
            database_of(fresh).read(stored_steps.still_lifes, LIFE.rule.digest, cells)
            for cells in (GOAL_CELLS, INTERMEDIATE_CELLS)
        )
    others = [row["apgcode"] for row in niemiec() if row["apgcode"] != gliders.CODE]
    return list(dict.fromkeys([*small, *others, PULSAR])), intermediates


def cheapest_steps(known: Sequence[Step], goals: Sequence[str]) -> set[Step]:
    """Return the steps of one cheapest recipe for each goal, and every step to one of Niemiec's objects.

    The cheapest step to one of those often leaves a single colour, where a dearer one leaves several.
    """
    leaving: dict[str, list[tuple[Step, str, int]]] = defaultdict(list)
    for step in known:
        leaving[step.input].append((step, step.output, len(step.gliders)))
    last: dict[str, Step] = {}

    def note(step: Step) -> bool:
        last[step.output] = step
        return True

    shortest_paths({"": 0}, leaving.__getitem__, note)
    his = {row["apgcode"] for row in niemiec()}
    used = {step for step in known if step.output in his}
    for code in [*goals, *(step.input for step in used)]:
        while code in last:
            used.add(last[code])
            code = last[code].input
    return used


def add(found: Sequence[Step], goals: Sequence[str]) -> None:
    """Keep the steps that improve on those of the file. None is dropped, since a rare find may not be made again."""
    step_folder.add(STEPS, cheapest_steps([*step_folder.read(STEPS), *found], goals))


def search(
    work: Catalog, goals: Sequence[str], intermediates: Sequence[str], tasks: int, workers: int
) -> dict[str, int]:
    """Run so many tasks of the search, and return the cost of each goal that has one."""
    job = RecipeJob(database_of(work), LIFE, goals, intermediates, tasks)
    job.search.dearest_intermediate = DEAREST_INTERMEDIATE
    report = runner.run(job, Workers(workers))
    costs.update(job.database)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the work catalog")
    parser.add_argument("--tasks", type=int, default=3000, help="how far to search; a task takes about half a second")
    parser.add_argument("--workers", type=int, default=1, help="only with one does the search repeat exactly")
    arguments = parser.parse_args()
    goals, intermediates = goals_and_intermediates()
    with Catalog(Database(arguments.work)) as work:
        costs = search(work, goals, intermediates, arguments.tasks, arguments.workers)
        # Among so many goals a hard one gets few tasks, so the small ones that are left have a search of their own.
        small = [
            code for code in goals if code.startswith("xs") and similarity.still_population(code) <= COMPLETE_CELLS
        ]
        if left := [code for code in small if code not in costs]:
            costs |= search(work, left, [*goals, *intermediates], arguments.tasks // 6, arguments.workers)
        add(database_of(work).read(stored_steps.of_rule, LIFE.rule.digest), goals)
    print(f"{len(costs)} of {len(goals)} goals have a recipe, at a mean cost of {sum(costs.values()) / len(costs):.2f}")


if __name__ == "__main__":
    main()
