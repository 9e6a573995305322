"""The text of docs/results/costs.md, which sets a catalog's costs beside Niemiec's."""

from quadrat.api.catalog import Catalog
from quadrat.synthesis.recipes.routes import EFFORT, MAX_COLOURINGS, RouteSearch
from tools.collide import niemiec, routes_in

_INTRODUCTION = """\
# Costs beside Niemiec's

`python -m tools.shipping` writes this page from the starter catalog. Costs are in gliders, in QuadLife.

Mark Niemiec's "Multi-colored Life" gives the least and greatest cost of the colourings that he sampled. Six of
his 84 objects could not be identified. His 82 for the blinker may be a misprint, and x is his own mark. A dash is a
miss: no recipe is shipped.

{count} of the {total} have a recipe in more than one colour. [Importing](../guides/recipes.md#import) LifeWiki's
72 files of syntheses from its 2019 archive gives one to all the others but these:

| Object | Why the import gives it none |
|---|---|
| Tripole, Fox | Each of their steps leaves one colour, whatever colours the gliders have. |
| Turtle | It has no file, and Niemiec had no synthesis either. |

His range is over a few colourings, and our dearest is over all that one search in QuadLife reaches. Those are counted
up to {most:,}, and leave out the two-colourings that need a [detour](../internals/syntheses.md#detours).

| Object | Niemiec | Ours, multi-colour | Ours, plain | Colourings with a recipe | The dearest of those |
|---|---:|---:|---:|---:|---:|
"""


def multicolour_cost(routes: RouteSearch, code: str) -> int | None:
    return next((cost for colouring, cost in routes.costs(code).items() if any(colouring)), None)


def page(catalog: Catalog) -> str:
    routes, lines = routes_in(catalog, [row["apgcode"] for row in niemiec()]), []
    routes.explore(effort=4 * EFFORT)
    for row in niemiec():
        costs = routes.costs(row["apgcode"]).values()
        his = "-".join(dict.fromkeys(filter(None, (row["least"], row["greatest"]))))
        ours = multicolour_cost(routes, row["apgcode"]), min(costs, default=0), len(costs), max(costs, default=0)
        lines.append(f"| {row['name']} | {his} | {' | '.join(f'{number:,}' if number else '-' for number in ours)} |\n")
    count = sum(multicolour_cost(routes, row["apgcode"]) is not None for row in niemiec())
    return _INTRODUCTION.format(count=count, total=len(lines), most=MAX_COLOURINGS) + "".join(lines)
