"""Time pages and questions in catalogs of two sizes, adding one object, and the start of a query."""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient
from measure import QUADRAT, interleaved, machine, median, print_heading, print_row

import quadrat
from quadrat.api.catalog import database_of
from quadrat.properties import Entry, Occurrence, Origin, key_of
from quadrat.store import fragments, writer
from quadrat.store.records import Record, StoredRule
from quadrat.synthesis.recipes import costs
from quadrat.web.app import create_app

PAGE = 20
PAGES: list[dict[str, Any]] = [
    {"kind": "oscillator", "period": 3, "sort": "population"},
    {"kind": "still-life", "population": "20..30", "sort": "-population"},
    {"rule": "Life", "kind": "spaceship", "sort": "population"},
    {"kind": "oscillator", "sort": "-occurrences"},
    {"kind": "oscillator", "population": "..25", "sort": "-period"},
    {"kind": "methuselah", "sort": "-lifespan"},
    {"speed": "c/4 diagonal", "sort": "population"},
    {"period": "2..4", "sort": "population"},
    # Nearly every object works in the first of these rules, and a few in the second.
    {"works_in": "B38/S23"},
    {"works_in": "B2/S23"},
    {"cost": "none", "rule": "Life"},
    {"added": "yesterday.."},
    {"discoverer": "DRH"},
    {"source": "invented"},
]
QUESTIONS: dict[str, Callable[[quadrat.Catalog], object]] = {
    "the smallest oscillator of each period": lambda catalog: catalog.query(kind="oscillator", group_by="period"),
    "the smallest ship of each speed": lambda catalog: catalog.query(kind="spaceship", group_by="speed"),
    "objects for each discoverer": lambda catalog: catalog.query(group_by="discoverer", sort="-count"),
    "the records of Life": lambda catalog: catalog.records("Life"),
    "two censuses compared": lambda catalog: catalog.compare("starter census", "invented", limit=PAGE),
    "nothing new": lambda catalog: catalog.query(added="2999..", limit=PAGE),
}
# One object in three has a block in it, and a few an eater.
PARTS = {"block": 0.3, "eater": 0.0002}


def invented(total: int) -> Iterator[Record]:
    """Yield rows spread like a census's. Identifying a million real objects would take an hour, and change no time."""
    draw = random.Random(0)
    known = map(quadrat.load_rule, ("Life", "HighLife", "QuadLife"))
    rules = [StoredRule(rule.digest, rule.name, None, "", 1) for rule in known]
    for number in range(total):
        kind = draw.choices(("still-life", "oscillator", "spaceship", "methuselah"), (60, 30, 5, 5))[0]
        period = {"still-life": 1, "methuselah": None}.get(kind, 2 + int(draw.expovariate(0.4)))
        rule, code = rules[draw.random() < 0.2], f"xp{period}_{draw.getrandbits(80):x}"
        is_coloured = number % 100 == 0
        rule = rules[2] if is_coloured else rule
        spare = ["".join(digit for digit in digits if draw.random() < 0.8) for digits in ("45678", "0145678")]
        entry = Entry(
            min_rule="B/S23" if number < 100 else "B3/S23",
            max_rule="B2345678/S012345678" if number < 100 else f"B3{spare[0]}/S{''.join(sorted('23' + spare[1]))}",
            shape=f"xs{number}" if is_coloured else None,
            rule=rule.name,
            kind=kind,
            apgcode=code,
            period=period,
            speed=draw.choice(("c/4 diagonal", "c/2 orthogonal")) if kind == "spaceship" else None,
            population=int(draw.triangular(4, 80, 24)),
            lifespan=None if period else draw.randrange(50, 30_000),
            rle=f"x = 9, y = 9, rule = {rule.name}\n{'2bo$' * 12}!",
            discoverer=draw.choice(("DRH", "RTW", "DJB")) if number < 300 or number % 100 == 1 else None,
            origins=(Origin(source="invented"),),
            occurrences=(Occurrence(source="invented", symmetry="C1", count=int(draw.paretovariate(0.5))),),
        )
        yield Record(rule, key_of(str(number)), entry)


def filled(path: Path, total: int) -> quadrat.Catalog:
    from quadrat.analysis.cells import Batch, of_pattern
    from quadrat.analysis.fragments import island_digests

    catalog, records, draw = quadrat.open_catalog(path), invented(total), random.Random(1)
    database = database_of(catalog)
    digests = {name: island_digests(Batch.of([of_pattern(quadrat.load(name))]))[0] for name in PARTS}
    while batch := list(islice(records, 10_000)):
        sketches = []
        for record, (number, _) in zip(batch, database.write(writer.put, batch), strict=True):
            parts = [digests[name] for name, share in PARTS.items() if draw.random() < max(share, 100 / total)]
            sketches.append((number, record.key, fragments.Sketch([draw.getrandbits(60), *parts], b"")))
        database.write(fragments.put, sketches)
    costs.update(database)
    database.update_statistics()
    return catalog


def compare(title: str, calls: list[Callable[[], object]], repeats: int = 21) -> None:
    """Time one call for each catalog, taking turns."""
    times: list[list[float]] = [[], []]
    for _ in range(repeats):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(1000 * (time.perf_counter() - start))
    small, large = map(statistics.median, times)
    print_row(title, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}")


def full_page(catalog: quadrat.Catalog, filters: dict[str, Any]) -> None:
    assert len(catalog.query(**filters, limit=PAGE)) == PAGE, filters


def full_gallery(client: TestClient, url: str) -> None:
    assert client.get(url).text.count('class="card"') == 48


def add_one(catalog: quadrat.Catalog, gaps: Iterator[int], rule: str) -> None:
    gap, colour = next(gaps), 2 if rule == "QuadLife" else 1
    cells = [(x + dx, y, colour if dx else 1) for dx in (0, gap) for x in (0, 1) for y in (0, 1)]
    catalog.add(quadrat.Pattern.from_cells(cells, rule))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1_000_000, help="objects in the larger catalog")
    sizes = (1000, parser.parse_args().large)
    with tempfile.TemporaryDirectory() as folder:
        catalogs = [filled(Path(folder, f"{size}.db"), size) for size in sizes]
        print(f"{machine()}. A page of {PAGE}, median of 21, or of 3 for a question.\n")
        print_heading("page", *(f"{size:,} objects, ms" for size in sizes), "ratio")
        for page in PAGES:
            compare(", ".join(f"{k} {v}" for k, v in page.items()), [partial(full_page, c, page) for c in catalogs])
        for name in PARTS:
            compare(f"contains {name}", [partial(full_page, c, {"contains": quadrat.load(name)}) for c in catalogs])
        for title, question in QUESTIONS.items():
            compare(title, [partial(question, catalog) for catalog in catalogs], repeats=3)
        clients = [TestClient(create_app(catalog), base_url="http://127.0.0.1") for catalog in catalogs]
        for url in ("/objects", "/objects?kind=oscillator&sort=population&page=2"):
            compare(f"gallery `{url}`", [partial(full_gallery, client, url) for client in clients])
        for rule in ("Life", "QuadLife"):
            compare(f"adding one object in {rule}", [partial(add_one, c, count(20), rule) for c in catalogs])
        query = (*QUADRAT, "catalog", "query", "--kind", "oscillator", "--period", 3, "--catalog")
        commands = {str(size): (*query, catalog.path) for size, catalog in zip(sizes, catalogs, strict=True)}
        small, large = (1000 * median(runs).seconds for runs in interleaved(commands, 7).values())
        print_row("the first as a whole process", f"{small:.0f}", f"{large:.0f}", f"{large / small:.2f}")
        print(f"\nThe larger file is {catalogs[1].path.stat().st_size >> 20} MB.")
        for catalog in catalogs:
            catalog.close()


if __name__ == "__main__":
    main()
