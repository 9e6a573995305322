"""`quadrat catalog query`"""

import csv
import json
import re
import sys
from collections.abc import Iterable
from dataclasses import fields
from enum import StrEnum
from itertools import islice
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import filters, options, output
from quadrat.commands.properties import credit
from quadrat.properties import Entry, Growth, frequency

# These need no column: they are in the table already, or too long for it.
_UNSHOWN = ("source", "note", "census", "parts", "escaping", "output", "colouring", "apgcode")
_TABLE_ROWS = 10_000


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    RLE = "rle"


def query(
    rule: filters.Rule = None,
    kind: filters.Kind = None,
    period: filters.Period = None,
    population: filters.Population = None,
    speed: filters.Speed = None,
    lifespan: filters.Lifespan = None,
    colours: filters.Colours = None,
    cost: filters.Cost = None,
    name: filters.Name = None,
    works_in: filters.WorksIn = None,
    contains: filters.Contains = None,
    where: filters.Where = None,
    sort: filters.Sort = None,
    limit: filters.Limit = 100,
    offset: filters.Offset = 0,
    format_: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print them.")
    ] = Format.TABLE,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List the entries that pass some filters."""
    if as_json and format_ not in (Format.TABLE, Format.JSON):
        raise typer.BadParameter("give --json or --format, but not both")
    with quadrat.open_catalog(path) as catalog:
        asked = filters.keywords(
            catalog, where, contains, rule=rule, kind=kind, period=period, population=population, speed=speed,
            lifespan=lifespan, colours=colours, cost=cost, name=name, works_in=works_in,
        )  # fmt: skip
        # One more than the limit tells whether there are others.
        found = catalog.iter_query(**asked, sort=sort, limit=limit + 1 if limit > 0 else limit, offset=offset)
        shown = islice(found, min(limit, sys.maxsize) or None)
        if as_json or format_ == Format.JSON:
            output.print_json_list(shown)
        elif format_ == Format.TABLE:
            columns = [*asked, *map(filters.spelt, re.split("[, ]+", sort or ""))]
            _print_table(shown, columns, catalog.count_sources(asked.get("source")))
        elif format_ == Format.CSV:
            _print_csv(shown)
        else:
            _print_rle(shown, catalog)
        if not as_json and next(found, None):
            print(f"These are the first {limit:,}; --limit 0 lists all.", file=sys.stderr)


def _print_table(entries: Iterable[Entry], asked: list[str], counters: list[str]) -> None:
    def value(entry: Entry, column: str) -> Any:
        if column == "occurrences":
            return frequency(each for each in entry.occurrences if each.source in counters)
        found = getattr(entry, column)
        return output.shortened(str(found), 40) if isinstance(found, str) or (column == "year" and found) else found

    usual = ["id", "name", "kind", "rule", "period", "population", "speed", "lifespan"]
    columns = [*dict.fromkeys(c for c in usual + asked if c in quadrat.Catalog.FIELDS and c not in _UNSHOWN), "apgcode"]
    # Columns are as wide as their contents, so a long list is printed as several tables.
    remaining, is_first = iter(entries), True
    while rows := [[value(entry, column) for column in columns] for entry in islice(remaining, _TABLE_ROWS)]:
        used = [place for place in range(len(columns)) if any(row[place] is not None for row in rows)]
        if not is_first:
            print()
        output.print_columns([columns[place] for place in used], [[row[place] for place in used] for row in rows])
        is_first = False
    if is_first:
        print("No entry matches.", file=sys.stderr)


def _print_csv(entries: Iterable[Entry]) -> None:
    columns = ["id", *(field.name for field in fields(Entry) if field.name != "id")]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    for entry in entries:
        writer.writerow(_inert(getattr(entry, column)) for column in columns)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, tuple | dict | Growth):
        return json.dumps(value, default=vars)
    if not isinstance(value, str):
        return value
    text = "\n".join(map(output.printable, value.split("\n")))
    return f"'{text}" if value.lstrip().startswith(("=", "+", "-", "@")) else text


def _print_rle(entries: Iterable[Entry], catalog: "quadrat.Catalog") -> None:
    from quadrat.rules.rule import file_text_of
    from quadrat.rules.rulefile import definition

    rules: dict[str, quadrat.Rule] = {}
    for entry in entries:
        if entry.rle is None:
            output.warning(f"{entry.apgcode} is left out, since its code holds no cells")
            continue
        *head, runs = entry.rle.split("\n")
        notes = [
            f"#{tag} {text}" for tag, text in (("N", entry.name), ("O", credit(entry)), ("C", entry.apgcode)) if text
        ]
        print("\n".join(map(output.printable, [*notes, *head, *re.findall(r".{0,69}[^0-9p-y]", runs)])), end="\n\n")
        if entry.rule not in rules:
            rules[entry.rule] = catalog.rule_of(entry)
    for rule in filter(file_text_of, rules.values()):
        print("\n".join(map(output.printable, definition(rule).expandtabs().split("\n"))))
