"""Time filtered and sorted pages from catalogs of two sizes, and the start of a query."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient
from measure import QUADRAT, interleaved, machine, median, print_heading, print_row

import quadrat
from quadrat.properties import Entry, Occurrence, Origin, key_of
from quadrat.store.records import Record, StoredRule
from quadrat.web.app import create_app

PAGES: list[dict[str, Any]] = [
    {"kind": "oscillator", "period": 3, "sort": "population"},
    {"kind": "still-life", "population": "20..30", "sort": "-population"},
    {"rule": "Life", "kind": "spaceship", "sort": "population"},
    {"kind": "oscillator", "sort": "-occurrences"},
    {"kind": "oscillator", "population": "..25", "sort": "-period"},
    {"kind": "methuselah", "sort": "-lifespan"},
    {"speed": "c/4 diagonal", "sort": "population"},
    {"period": "2..4", "sort": "population"},
]


def invented(count: int) -> Iterator[Record]:
    """Rows spread like a census's. Identifying a million real objects would take an hour, and change no timing."""
    draw = random.Random(0)
    rules = [StoredRule(rule.digest, rule.name, None, "", 1) for rule in map(quadrat.load_rule, ("Life", "HighLife"))]
    for number in range(count):
        kind = draw.choices(("still-life", "oscillator", "spaceship", "methuselah"), (60, 30, 5, 5))[0]
        period = {"still-life": 1, "methuselah": None}.get(kind, 2 + int(draw.expovariate(0.4)))
        rule, code = rules[draw.random() < 0.2], f"xp{period}_{draw.getrandbits(80):x}"
        entry = Entry(
            rule=rule.name,
            kind=kind,
            apgcode=code,
            period=period,
            speed=draw.choice(("c/4 diagonal", "c/2 orthogonal")) if kind == "spaceship" else None,
            population=int(draw.triangular(4, 80, 24)),
            lifespan=None if period else draw.randrange(50, 30_000),
            rle=f"x = 9, y = 9, rule = {rule.name}\n{'2bo$' * 12}!",
            origins=(Origin(source="invented"),),
            occurrences=(Occurrence(source="invented", symmetry="C1", count=int(draw.paretovariate(0.5))),),
        )
        yield Record(rule, key_of(str(number)), entry)


def filled(path: Path, count: int) -> quadrat.Catalog:
    catalog, records = quadrat.open_catalog(path), invented(count)
    while batch := list(islice(records, 50_000)):
        catalog._put(batch)
    catalog._after_adding(count)
    return catalog


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1_000_000, help="objects in the larger catalog")
    sizes = (10_000, parser.parse_args().large)
    with tempfile.TemporaryDirectory() as folder:
        catalogs = [filled(Path(folder, f"{size}.db"), size) for size in sizes]
        print(f"{machine()}. A page of 50, median of 21.\n")
        print_heading("page", *(f"{size:,} objects, ms" for size in sizes), "ratio")
        for page in PAGES:
            times: list[list[float]] = [[], []]
            for _ in range(21):
                for catalog, taken in zip(catalogs, times, strict=True):
                    start = time.perf_counter()
                    found = catalog.query(**page, limit=50)
                    taken.append(1000 * (time.perf_counter() - start))
                    assert len(found) == 50
            small, large = map(statistics.median, times)
            print_row(
                ", ".join(f"{k} {v}" for k, v in page.items()), f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"
            )
        galleries = [TestClient(create_app(catalog), base_url="http://127.0.0.1") for catalog in catalogs]
        for url in ("/objects", "/objects?kind=oscillator&period=3&sort=population&page=2"):
            times = [[], []]
            for _ in range(21):
                for gallery, taken in zip(galleries, times, strict=True):
                    start = time.perf_counter()
                    assert gallery.get(url).text.count('class="card"') == 48
                    taken.append(1000 * (time.perf_counter() - start))
            small, large = map(statistics.median, times)
            print_row(f"gallery `{url}`", f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}")
        query = (*QUADRAT, "catalog", "query", "--kind", "oscillator", "--period", 3, "--catalog")
        commands = {str(size): (*query, catalog.path) for size, catalog in zip(sizes, catalogs, strict=True)}
        small, large = (1000 * median(runs).seconds for runs in interleaved(commands, 7).values())
        print_row("the first as a whole process", f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}")
        print(
            f"\nNumba loaded: {'numba' in sys.modules}. The larger file is {catalogs[1].path.stat().st_size >> 20} MB."
        )
        for catalog in catalogs:
            catalog.close()


if __name__ == "__main__":
    main()
