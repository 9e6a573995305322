"""A new catalog's plain recipes beside the community's costs, and the speed of the search that found them."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from measure import HERE, machine, print_heading, print_row

import quadrat
from quadrat.synthesis.salvos.salvo_filter import SalvoKind, WantedObjects, filter_for
from quadrat.synthesis.steps.gliders import observer_for

sys.path.append(str(HERE.parent))
from tools.collide import niemiec, routes_in
from tools.costs import multicolour_cost
from tools.plain_recipes import PULSAR

STILL_LIST = HERE.parents[1] / "shared" / "public" / "glider-synth" / "still_list.txt"
NAMED = {
    "pulsar": PULSAR,
    "ship-tie": "xs12_g8o653z11",
    "LWSS": "xq4_6frc",
    "MWSS": "xq4_27dee6",
    "HWSS": "xq4_27deee6",
}
COLLISIONS = 300_000


def show_coverage(catalog: quadrat.Catalog, listed: dict[str, int]) -> None:
    costs = {entry.apgcode: entry.cost for entry in catalog.iter_query(rule="Life") if entry.cost}
    print_heading("still lifes", "with a recipe", "our mean cost", "the list's, for the same")
    for most in (10, 12):
        codes = [code for code in listed if int(code[2:].partition("_")[0]) <= most]
        made = [code for code in codes if code in costs]
        ours, theirs = (sum(each[code] for code in made) / len(made) for each in (costs, listed))
        print_row(f"up to {most} cells", f"{len(made)} of {len(codes)}", f"{ours:.2f}", f"{theirs:.2f}")
    print("\n" + ", ".join(f"{name} {costs.get(code, 'none')}" for name, code in NAMED.items()))
    his = [row["apgcode"] for row in niemiec()]
    routes = routes_in(catalog, his)
    routes.explore()
    plain = sum(bool(routes.costs(code)) for code in his)
    coloured = sum(multicolour_cost(routes, code) is not None for code in his)
    print(f"Of Niemiec's {len(his)}: {plain} plain, {coloured} in more than one colour.\n")


def show_speed(catalog: quadrat.Catalog) -> None:
    """Both look for one rare object among random collisions of four gliders, on one core."""
    observer, code = observer_for(quadrat.load_rule("Life")), "xs10_4al96"
    salvo_filter, wanted = filter_for(observer), WantedObjects([code], observer)
    searches = {
        "synth search": lambda count, seed: catalog.search_steps(
            gliders=4, collisions=count, seed=seed, want=[quadrat.load(code)], workers=1
        ),
        "the salvo filter": lambda count, seed: salvo_filter.drawn(
            SalvoKind(parts=(2, 1, 1)), wanted, 100, seed, count
        ),
    }
    print_heading("search", "collisions in a CPU second")
    for name, search in searches.items():
        search(100, "warm")
        began = time.process_time()
        search(COLLISIONS, "timed")
        print_row(name, f"{COLLISIONS / (time.process_time() - began):,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--still-list", type=Path, default=STILL_LIST, help="of ceebo/glider_synth")
    rows = map(str.split, parser.parse_args().still_list.read_text().splitlines())
    print(f"{machine()}.\n")
    with tempfile.TemporaryDirectory() as folder, quadrat.open_catalog(Path(folder, "new.db")) as catalog:
        show_coverage(catalog, {code: int(cost) for _, code, cost, *_ in rows})
        show_speed(catalog)


if __name__ == "__main__":
    main()
