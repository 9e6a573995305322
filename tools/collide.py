"""Rebuild steps/collisions.sjk: search for Niemiec's objects, and keep the steps that the cheapest recipes use.

`python -m tools.collide WORK.db` takes about ten minutes of one core.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

from quadrat.api.catalog import Catalog, database_of
from quadrat.api.load import load
from quadrat.colour.subject import subject_of
from quadrat.store.database import Database
from quadrat.store.records import Step
from quadrat.synthesis.recipes.costs import routes_to
from quadrat.synthesis.recipes.routes import Route, RouteSearch
from quadrat.synthesis.search.storing import store_steps
from quadrat.synthesis.steps import step_files
from tools import step_folder

BLOCK, TUB, BOAT = "xs4_33", "xs4_252", "xs5_253"
# Objects up to this size keep a recipe for every colouring found, and larger ones for a few.
_ALL_COLOURINGS, _FEW = 6, 4


def niemiec() -> list[dict[str, str]]:
    """Return the rows of the table of Niemiec's objects."""
    with Path(__file__).with_name("niemiec.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(line for line in file if not line.startswith("#")))


def routes_in(catalog: Catalog, codes: list[str]) -> RouteSearch:
    """Return a search, not yet begun, for routes to some objects in QuadLife."""
    return routes_to(database_of(catalog), subject_of(load("block")), codes)


def cheapest(catalog: Catalog, code: str) -> list[Route]:
    """Return a route to each known colouring in QuadLife, cheapest first."""
    routes = routes_in(catalog, [code])
    routes.explore()
    ways = (routes.to(code, colouring)[0] for colouring in routes.costs(code))
    return sorted(ways, key=lambda route: (route.cost, route.colouring))


def multicolour_cost(ways: list[Route]) -> int | None:
    return next((route.cost for route in ways if any(route.colouring)), None)


def store_lines(catalog: Catalog, lines: list[str], source: str) -> None:
    """Store steps of Life. Unlike an import, this gives objects that are already known no new origin."""
    steps = [step_files.from_line(line, step_folder.LIFE, source) for line in lines]
    store_steps(database_of(catalog), step_folder.LIFE, steps)


def _search(catalog: Catalog) -> None:
    everything = [row["apgcode"] for row in niemiec()]

    def run(
        gliders: int, window: int, tries: int | None, wanted: list[str], target: str = "", half: bool = False
    ) -> None:
        if wanted:
            found = catalog.search_steps(
                gliders=gliders,
                window=window,
                collisions=tries,
                symmetric=half,
                input=load(target) if target else None,
                want=map(load, wanted),
                max_population=1,
            )
            print(f"{gliders} gliders at {target or 'nothing'}, {found.total:,} tried: {found.added} steps", flush=True)

    def dearer() -> list[str]:
        cheap = (row for row in niemiec() if row["least"] in ("2", "3", "4"))
        found = [r for r in cheap if (multicolour_cost(cheapest(catalog, r["apgcode"])) or 99) > int(r["least"])]
        return [row["apgcode"] for row in found]

    products = sorted(code for code in catalog.search_steps().products if not code.startswith("xq"))
    store_lines(catalog, [">0 0///>xq4_153"], "")
    run(3, 7, None, everything)
    run(4, 8, 2_000_000, everything, half=True)
    run(6, 8, 1_000_000, everything, half=True)
    run(4, 4, 4_000_000, everything)
    for product in products:
        if load(product).population <= 12:
            run(2, 3, None, dearer(), product)
    run(4, 3, 10_000_000, dearer())
    run(4, 4, 25_000_000, [*dearer(), BLOCK, TUB, BOAT])
    for product in ("xp2_7", BLOCK, BOAT, "xs6_696", "xs7_178c", "xs7_2596", "xs8_6996", "xs8_rr", "xs8_33w66"):
        run(2, 7, None, [*dearer(), TUB, BOAT], product)
    for target in (TUB, BOAT, "xs6_356", "xs6_25a4", "xs7_25ac", "xs6_bd", "xs6_39c", "xp2_7e", "xp2_318c"):
        run(1, 3, None, [*dearer(), TUB, BOAT], target)
        run(2, 3, None, [TUB, BOAT], target)
    run(4, 3, 20_000_000, [*dearer(), BLOCK, TUB, BOAT])
    for target in (BOAT, "xs6_25a4"):
        run(3, 2, 1_000_000, [TUB], target)
    run(6, 5, 1_000_000, [TUB], half=True)
    run(4, 5, 20_000_000, [BOAT])
    print("Still dearer than his:", *dearer())


def _used(catalog: Catalog) -> Iterator[Step]:
    for code in (row["apgcode"] for row in niemiec()):
        ways = cheapest(catalog, code)
        if ways and len(ways[0].colouring) > _ALL_COLOURINGS:
            ways = ways[:_FEW]
        for route in ways:
            link: Route | None = route
            while link:
                yield link.step
                link = link.before


if __name__ == "__main__":
    with Catalog(Database(Path(sys.argv[1]))) as work:
        _search(work)
        step_folder.write("collisions.sjk", _used(work))
