"""The survey of the 18 reversible ETPCAs whose background is blank.

It writes docs/results/survey.md from the starter catalog. With --search it does the searching instead,
and lists the finds in
survey.csv, from which `tools.starter` takes them.
"""

import argparse
import csv
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import quadrat
from quadrat import Entry, files
from quadrat.api.catalog import Catalog
from quadrat.catalog import starter
from quadrat.rules.rule import automaton_of
from quadrat.search.particles import job as survey_job
from quadrat.search.particles.worker import WIDEST
from quadrat.store.database import Database

PAGE = Path(__file__).parents[1] / "docs" / "results" / "survey.md"
FINDS = Path(__file__).with_name("survey.csv")
SOURCE = "starter survey"
MORITAS = "0347"
# One of each two rules that are mirror images.
CONSERVATIVE = ("0137", "0157", "0167", "0237", "0257")
OTHERS = ("0317", "0327", "0517", "0527")
_RECORDS_SHOWN = 8


class Bound(NamedTuple):
    particles: int
    radius: int
    symmetry: str
    max_period: int
    max_particles: int
    ships: bool = False


BOUNDS = {
    CONSERVATIVE: [Bound(4, 2, "C1", 20_000, 100), Bound(6, 2, "C1", 2000, 100, ships=True)],
    OTHERS: [Bound(6, 2, "C1", 20_000, 60)],
    (MORITAS,): [
        Bound(8, 2, "C1", 20_000, 60),
        Bound(4, 3, "C1", 10_000, 200),
        Bound(15, 3, "C3", 10_000, 200),
        Bound(9, 5, "C3", 10_000, 200),
    ],
}


def mirror_of(identifier: str) -> str:
    name = automaton_of(quadrat.load_rule(f"ETPCA-{identifier}")).mirror_name
    return name.removeprefix("ETPCA-") if name else identifier


def search(catalog: Catalog) -> Iterator[tuple[str, str]]:
    """The rule and apgcode of each find. A mirror rule's are the reflections."""
    for identifier, bound in ((each, bound) for some, bounds in BOUNDS.items() for each in some for bound in bounds):
        rule = quadrat.load_rule(f"ETPCA-{identifier}")
        print(rule, bound, catalog.survey(rule=rule, **bound._asdict()), flush=True)
        for entry in catalog.iter_query(rule=rule, note=survey_job.request(rule, **bound._asdict()).note):
            with warnings.catch_warnings(action="ignore", category=quadrat.QuadratWarning):
                image = quadrat.load(entry.rle or "").flipped().with_rule(f"ETPCA-{mirror_of(identifier)}")
            yield str(rule), entry.apgcode or ""
            yield str(image.rule), quadrat.identify(image).apgcode or ""


def finds() -> list[list[str]]:
    with FINDS.open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def page() -> str:
    by_rule = defaultdict(list)
    for record in starter.records(SOURCE):
        by_rule[record.rule.name.removeprefix("ETPCA-")].append(record.entry)
    searched = sorted(identifier for some in BOUNDS for identifier in some)
    summaries = [_summary(identifier, by_rule[identifier]) for identifier in searched]
    total = sum(map(len, by_rule.values()))
    return f"""# The small objects of the reversible ETPCAs

`python -m tools.survey` makes this page from the starter catalog, which has all {total:,} of these objects.
Eighteen [ETPCAs](../guides/etpca.md) are reversible and leave empty space empty. Nine of them conserve particles.

```sh
quadrat catalog query --rule ETPCA-0157 --kind spaceship --sort period
```

## The bounds

Each row is one [`survey`](../guides/etpca.md#survey).
It has every strict object with a phase of at most so many particles
within the radius, unless its period or its most particles are greater than the row's, or it is ever more than
{WIDEST} squares across. A mirror rule's objects are the reflections.
`python -m tools.survey --search FILE` repeats the searches, and keeps its progress in that file.

{_bounds()}

## The rules

{_table(["Rule", "Mirror", "Still lifes", "Oscillators", "Ships", "Longest period"], summaries)}

In 0167, 0257 and 0437 no particle ever affects another, so their larger objects are only particles that
pass through shared triangles.

## The ships

{_ships([entry for identifier in searched for entry in by_rule[identifier]])}

## The oscillators of 0347 that vary most

{_most_varying(by_rule[MORITAS])}
"""


def _bounds() -> str:
    rows: list[list[object]] = []
    for some, bounds in BOUNDS.items():
        for each in bounds:
            most = "conserved" if some == CONSERVATIVE else each.max_particles
            rows.append([", ".join(some), "ships" if each.ships else "all", *each[:4], most])
    headings = ["Rules, with their mirrors", "Finds", "Particles", "Radius", "Symmetry", "Period", "Most particles"]
    return _table(headings, rows)


def _ships(entries: list[Entry]) -> str:
    ships = sorted((each for each in entries if each.speed), key=lambda each: (each.rule, each.period, each.apgcode))
    rows: list[list[object]] = [[each.rule, each.period, each.speed, each.particles, _runs(each)] for each in ships]
    return _table(["Rule", "Period", "Speed", "Particles", "RLE"], rows)


def _most_varying(entries: list[Entry]) -> str:
    rows: list[list[object]] = []
    for each in sorted(entries, key=lambda each: (-_ratio(each), each.particles, each.apgcode))[:_RECORDS_SHOWN]:
        rows.append([f"{_ratio(each):.3g}", f"{each.particles} to {each.max_particles}", each.period, _runs(each)])
    return _table(["Ratio", "Particles", "Period", "RLE"], rows)


def _summary(identifier: str, entries: list[Entry]) -> list[object]:
    counts = [sum(entry.kind == kind for entry in entries) for kind in ("still-life", "oscillator", "spaceship")]
    mirror = "itself" if mirror_of(identifier) == identifier else mirror_of(identifier)
    return [identifier, mirror, *counts, max((entry.period or 0 for entry in entries), default="")]


def _ratio(entry: Entry) -> float:
    return (entry.max_particles or 0) / (entry.particles or 1)


def _runs(entry: Entry) -> str:
    return f"`{''.join((entry.rle or '').splitlines()[1:])}`"


def _table(headings: list[str], rows: list[list[object]]) -> str:
    every: list[list[object]] = [list(headings), *rows]
    lines = [" | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row) for row in every]
    return "\n".join([f"| {lines[0]} |", "|---" * len(headings) + "|", *(f"| {line} |" for line in lines[1:])])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", metavar="DATABASE", type=Path, help="search, keeping the progress in this file")
    if database := parser.parse_args().search:
        with Catalog(Database(database)) as working:
            listed = sorted(set(search(working)), key=lambda row: (row[0], len(row[1]), row[1]))
        with files.replacing(FINDS) as stream:
            stream.write("".join(f"{rule},{code}\n" for rule, code in [("rule", "apgcode"), *listed]).encode())
    else:
        with files.replacing(PAGE) as stream:
            stream.write(page().encode())
