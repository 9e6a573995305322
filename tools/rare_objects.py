"""Add to steps/rare.sjk: wait for chance to make those of Niemiec's objects that have no recipe in colour.

Our other searches have not made these. So cheap objects are smashed by random salvos, with and without
symmetry, and about one salvo in a billion leaves one. Draw n is always the same, so runs can share out the numbers.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from quadrat.api.catalog import Catalog, database_of, open_catalog
from quadrat.store import steps as stored_steps
from quadrat.synthesis.salvos.salvo_filter import SalvoKind, WantedObjects, filter_for
from quadrat.synthesis.search import similarity
from quadrat.synthesis.search.candidates import MOST_DEBRIS
from tools import cleaning, costs, step_folder
from tools.collide import niemiec, routes_in
from tools.step_folder import LIFE

STEPS = "rare.sjk"
_SALVOS, _DEAREST_INPUT, _SETTLED = 1_000_000, 4, 400
_PARTS = (2, 1), (2, 2), (3, 1), (1, 1, 1)


def lacking(catalog: Catalog) -> list[str]:
    """Return the apgcodes of Niemiec's objects that have no recipe in more than one colour."""
    codes = [row["apgcode"] for row in niemiec()]
    routes = routes_in(catalog, codes)
    routes.explore(lambda code: costs.multicolour_cost(routes, code) is not None)
    return [code for code in codes if costs.multicolour_cost(routes, code) is None]


def kind_of(number: int, inputs: Sequence[str]) -> SalvoKind:
    """Return the kind of salvo for a draw. It may have any symmetry that its input has."""
    chance = random.Random(number)
    code = chance.choice(inputs)
    orders = [order for order in (2, 4) if len(filter_for(LIFE).target(code).images(order))]
    order = chance.choice([1, *orders])
    return SalvoKind(code, chance.choice(_PARTS), spread=2, order=order, most_cells=100 if order == 1 else 140)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the number of the first draw")
    parser.add_argument("--draws", type=int, default=1000, help="a draw takes about half a second")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, open_catalog(Path(folder, "work.db")) as catalog:
        wanted = WantedObjects(lacking(catalog), LIFE)
        known = database_of(catalog).read(stored_steps.costs, LIFE.rule.digest)
    cheap = sorted(code for code, cost in known.items() if cost <= _DEAREST_INPUT and code not in wanted.numbers)
    inputs = [code for code in cheap if similarity.can_be_input(code, LIFE)]
    for number in range(arguments.first, arguments.first + arguments.draws):
        for candidate in filter_for(LIFE).drawn(kind_of(number, inputs), wanted, MOST_DEBRIS, number, _SALVOS):
            step = cleaning.step_of(candidate, _SETTLED)
            # An object whose cells all take their colour from one cell has one colour.
            if step and len(set(step.outputs)) > 1:
                step_folder.add(STEPS, [step])
                print(f"Draw {number} makes {step.output} of {step.input}", flush=True)


if __name__ == "__main__":
    main()
