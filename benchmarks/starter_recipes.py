"""How much a new catalog can build: still lifes, colourings and Niemiec's objects."""

import argparse
import csv
import sys
import tempfile
import time
from pathlib import Path

from measure import HERE, machine, print_heading, print_row

import quadrat

sys.path.append(str(HERE.parent))
from tools import still_lifes
from tools.collide import niemiec

PUBLIC = HERE.parent.parent / "shared" / "public"


def commonest(census: Path) -> list[str]:
    """Return the apgcodes of the 100 commonest still lifes in one of Catagolue's tables."""
    with census.open(encoding="utf-8") as file:
        counts = {code: int(count) for code, count in csv.reader(file) if code.startswith("xs")}
    return sorted(counts, key=lambda code: -counts[code])[:100]


def print_count(what: str, known: int, total: int) -> None:
    print_row(what, f"{known:,}", f"{total:,}", f"{known / total:.1%}")


def count_shapes(catalog: quadrat.Catalog, what: str, codes: list[str]) -> None:
    priced = {entry.apgcode for entry in catalog.iter_query(rule="Life") if entry.cost}
    print_count(what, len(priced.intersection(codes)), len(codes))


def count_colourings(catalog: quadrat.Catalog, least: int, most: int, numbers: list[int]) -> float:
    """Print how many colourings the pages of some still lifes have recipes for, and return the longest CPU time."""
    pages, times = [], []
    for code in still_lifes.codes(least, most):
        began = time.process_time()
        pages.append(catalog.recipe_page(quadrat.load(code), count=0))
        times.append(time.process_time() - began)
    for colours in numbers:
        known = sum(page.known_by_colours.get(colours, 0) for page in pages)
        total = sum(page.by_colours.get(colours, 0) for page in pages)
        print_count(f"{colours}-colourings of {least} to {most} cells", known, total)
    return max(times)


def count_niemiecs(catalog: quadrat.Catalog, what: str) -> list[str]:
    """Print how many of Niemiec's objects have a recipe in more than one colour, and return the others' names."""
    lacking = [row["name"] for row in niemiec() if not in_colour(catalog, quadrat.load(row["apgcode"]))]
    print_count(what, len(niemiec()) - len(lacking), len(niemiec()))
    return lacking


def in_colour(catalog: quadrat.Catalog, pattern: quadrat.Pattern) -> bool:
    for colours in (2, 3, 4):
        try:
            if catalog.recipe(pattern, colours=colours).cost:
                return True
        except quadrat.QuadratError:
            # No colouring with just so many colours lasts.
            continue
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, default=PUBLIC, help="the folder with Catagolue's and LifeWiki's files")
    public = parser.parse_args().public
    print(f"{machine()}.\n")
    print_heading("what", "with a recipe", "of", "share")
    with tempfile.TemporaryDirectory() as folder, quadrat.open_catalog(Path(folder, "new.db")) as catalog:
        count_shapes(catalog, "still lifes of up to 12 cells", still_lifes.codes(1, 12))
        count_shapes(catalog, "still lifes of 13 and 14 cells", still_lifes.codes(13, 14))
        if public.exists():
            count_shapes(catalog, "commonest still lifes", commonest(public / "catagolue/census-b3s23-C1-sample.csv"))
        longest = max(count_colourings(catalog, 4, 8, [2, 3, 4]), count_colourings(catalog, 9, 10, [2]))
        lacking = count_niemiecs(catalog, "Niemiec's objects in colour")
        if public.exists():
            catalog.import_steps(public / "lifewiki-syntheses")
            lacking = count_niemiecs(catalog, "the same, with LifeWiki's syntheses")
    print(f"\nStill lacking: {', '.join(lacking)}. The slowest page of colourings took {longest:.1f} s of CPU.")


if __name__ == "__main__":
    main()
