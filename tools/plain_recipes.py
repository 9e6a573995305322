"""Add to steps/plain.sjk: search for Life's still lifes of up to 14 cells, Niemiec's objects and the pulsar.

The search is kept in a work catalog, so the same command goes on from where it was stopped. That catalog begins as the
starter, and keeps the recipes of all the intermediates too.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from quadrat.api.catalog import Catalog, database_of, open_catalog
from quadrat.catalog import starter
from quadrat.jobs import runner
from quadrat.jobs.workers import Workers
from quadrat.store import steps as stored_steps
from quadrat.store.records import Step
from quadrat.synthesis.recipes import costs
from quadrat.synthesis.recipes.graph import shortest_paths
from quadrat.synthesis.search import similarity
from quadrat.synthesis.search.recipe_job import RecipeJob
from quadrat.synthesis.search.storing import store_steps
from quadrat.synthesis.steps import gliders
from tools import cleaning, sparks, step_folder, still_lifes
from tools.collide import niemiec
from tools.step_folder import LIFE

STEPS = "plain.sjk"
PULSAR = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"
GOAL_CELLS, DEAREST_INTERMEDIATE = 14, 22
# Every still life of up to so many cells should have a recipe.
COMPLETE_CELLS = 12
# A larger still life that takes no more gliders than this is common in soups too, so its recipe is kept.
CHEAP = 5
# Bare sparks are tried on so many still lifes, for as many products. Their reactions have settled by this generation.
_SPARKED, _SPARK_TRIALS, _SETTLED = 60, 1_000_000, 120


def goals() -> list[str]:
    others = [row["apgcode"] for row in niemiec() if row["apgcode"] != gliders.CODE]
    return list(dict.fromkeys([*still_lifes.codes(1, GOAL_CELLS), *others, PULSAR]))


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


def add(work: Catalog) -> None:
    """Keep the steps that improve on the shipped ones. None is dropped, since a rare find may not be made again."""
    database = database_of(work)
    cheap = [code for code, cost in database.read(stored_steps.costs, LIFE.rule.digest).items() if cost <= CHEAP]
    common = [str(entry.apgcode) for entry in work.iter_query(rule="Life") if entry.occurrences]
    # The oldest steps come first, so a shipped step wins a tie.
    steps = cheapest_steps(database.read(stored_steps.of_rule, LIFE.rule.digest), [*goals(), *common, *cheap])
    step_folder.add(STEPS, (step for step in steps if step.source != starter.SOURCE))


def search(work: Catalog, goals: Sequence[str], intermediates: Sequence[str], tasks: int, workers: int) -> None:
    """Run so many tasks of the search for recipes."""
    if not goals:
        return
    job = RecipeJob(database_of(work), LIFE, goals, intermediates, tasks)
    job.search.dearest_intermediate = DEAREST_INTERMEDIATE
    runner.run(job, Workers(workers))
    costs.update(job.database)


def by_sparks(work: Catalog, goal: str, intermediates: Sequence[str], seed: int) -> None:
    """Try bare sparks on the still lifes most like a goal, to make it or something like it that lacks a recipe too."""
    known = database_of(work).read(stored_steps.costs, LIFE.rule.digest)
    order = similarity.distances([goal], intermediates, LIFE)[0].argsort(kind="stable")
    alike = [intermediates[number] for number in order]
    products = [code for code in alike if code not in known][:_SPARKED]
    for code in [code for code in alike if code in known][:_SPARKED]:
        for sighting in sparks.sightings(code, products, _SPARK_TRIALS, seed):
            if sighting.product in products and (step := cleaning.step_of(sighting.candidate(0), _SETTLED)):
                store_steps(database_of(work), LIFE, [step])
                products.remove(sighting.product)
                print(f"Sparks make {sighting.product} of {code}", flush=True)
        if goal not in products:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the work catalog")
    parser.add_argument("--tasks", type=int, default=600, help="how far to search; a task takes about half a second")
    parser.add_argument("--seed", type=int, default=0, help="another one tries other sparks")
    parser.add_argument("--workers", type=int, default=1, help="only with one does the search repeat exactly")
    arguments = parser.parse_args()
    intermediates = still_lifes.codes(1, still_lifes.MOST_CELLS, pseudo=True)
    with open_catalog(arguments.work) as work:

        def lacking(codes: Sequence[str]) -> list[str]:
            known = database_of(work).read(stored_steps.costs, LIFE.rule.digest)
            return [code for code in codes if code not in known]

        search(work, lacking(goals()), intermediates, arguments.tasks, arguments.workers)
        # Among so many goals a hard one gets few tasks, so the small ones that are left have searches of their own.
        small = still_lifes.codes(1, COMPLETE_CELLS)
        for goal in lacking(small):
            by_sparks(work, goal, intermediates, arguments.seed)
        search(work, lacking(small), intermediates, arguments.tasks // 4, arguments.workers)
        print(f"{len(lacking(goals()))} of the {len(goals())} goals have no recipe")
        add(work)


if __name__ == "__main__":
    main()
