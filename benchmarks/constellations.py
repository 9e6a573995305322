"""How often two random still lifes cost no more together than apart, and how soon active patterns are answered."""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import HERE, machine, print_heading, print_row

import quadrat
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.colour.ancestry import from_keys
from quadrat.rules.symmetry import SQUARE

sys.path.append(str(HERE.parent))
from tools.collide import routes_in
from tools.recolour import STILL_LIFES

GAP = 12
Known = list[tuple[Cells, int]]


def known_colourings(catalog: quadrat.Catalog) -> list[Known]:
    """Return each colouring that has a recipe, with its cost, for each still life of up to 8 cells."""
    routes, known = routes_in(catalog, STILL_LIFES), []
    routes.explore()
    for code in STILL_LIFES:
        shape, costs = routes.shape(code), routes.costs(code)
        known.append(list(zip(map(shape.coloured, from_keys(costs, len(shape.cells))), costs.values(), strict=True)))
    return known


def random_pair(known: list[Known], colours: int, reach: int, draw: random.Random) -> tuple[quadrat.Pattern, int]:
    """Return two still lifes in up to so many colours each, over `GAP` cells apart, and the sum of their costs."""
    chosen = [draw.choice([each for each in own if each[0][:, 2].max() <= colours]) for own in draw.choices(known, k=2)]
    first, second = (arrays.normalised(arrays.transformed(cells, draw.choice(SQUARE))) for cells, _ in chosen)
    moved = second
    while abs(first[:, None, :2] - moved[:, :2]).max(axis=2).min() <= GAP:
        moved = arrays.shifted(second, draw.randint(-reach, reach), draw.randint(-reach, reach))
    rule = quadrat.load_rule("Life" if colours == 1 else "QuadLife")
    return arrays.to_pattern(arrays.ordered(np.concatenate([first, moved])), rule), sum(cost for _, cost in chosen)


def timed_cost(catalog: quadrat.Catalog, pattern: quadrat.Pattern) -> tuple[int | None, float]:
    began = time.process_time()
    return catalog.recipe(pattern).cost, time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument(
        "--reach", type=int, default=40, help="the greatest shift of one from the other, along each axis"
    )
    parser.add_argument("--colours", type=int, nargs="+", default=[1, 2, 4], help="the most that each still life has")
    arguments = parser.parse_args()
    print(f"{machine()}.\n")
    with tempfile.TemporaryDirectory() as folder, quadrat.open_catalog(Path(folder, "new.db")) as catalog:
        # This makes the index, if it isn't there.
        catalog.recipe(quadrat.load("herschel"))
        print_heading("pattern", "gliders", "CPU seconds")
        for name in ("2o60b2o$2o60b2o!", "pi", "herschel", "b-heptomino", "r-pentomino"):
            cost, seconds = timed_cost(catalog, quadrat.load(name))
            print_row(name, str(cost), f"{seconds:.2f}")
        known = known_colourings(catalog)
        print()
        print_heading("colours", "within the sum", "dearer", "no recipe", "mean CPU seconds", "longest")
        for colours in arguments.colours:
            pairs = [random_pair(known, colours, arguments.reach, random.Random(n)) for n in range(arguments.pairs)]
            found, times = zip(*(timed_cost(catalog, pattern) for pattern, _ in pairs), strict=True)
            within = sum(cost is not None and cost <= most for cost, (_, most) in zip(found, pairs, strict=True))
            counts = within, len(pairs) - within - found.count(None), found.count(None)
            print_row(str(colours), *map(str, counts), f"{np.mean(times):.2f}", f"{max(times):.2f}")


if __name__ == "__main__":
    main()
