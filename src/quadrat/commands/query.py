"""`quadrat catalog query`"""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from enum import StrEnum
from itertools import islice, starmap
from typing import Annotated, Any

import typer

import quadrat
from quadrat.catalog.tables import warn_if_unlisted, write_csv
from quadrat.commands import filters, options, output
from quadrat.commands.properties import credit
from quadrat.properties import Entry, frequency, why_no_rle

# These need no column: they are in the table already, or too long for it.
_UNSHOWN = ("source", "note", "census", "parts", "escaping", "output", "colouring", "apgcode")
_TABLE_ROWS = 10_000

Row = tuple[list[Any], Entry]
"""An entry, after the cells that stand before its own."""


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
    added: filters.Added = None,
    name: filters.Name = None,
    works_in: filters.WorksIn = None,
    contains: filters.Contains = None,
    where: filters.Where = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Count the entries with each value of this, and show the first.")
    ] = None,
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
            lifespan=lifespan, colours=colours, cost=cost, added=added, name=name, works_in=works_in,
        )  # fmt: skip
        # One more than the limit tells whether there are others.
        paging: dict[str, Any] = {"sort": sort, "limit": limit + 1 if limit > 0 else limit, "offset": offset}
        found: Iterator[Any]
        if group_by is None:
            found = catalog.iter_query(**asked, **paging)
        else:
            found = iter(catalog.query(group_by=group_by, **asked, **paging))
        shown: Iterator[Any] = islice(found, min(limit, sys.maxsize) or None)
        # A group is shown as its first entry, after its own value and count.
        leading = [filters.spelt(group_by), "count"] if group_by else []
        rows = (([each.value, each.count], each.first) if group_by else ([], each) for each in shown)
        if as_json or format_ == Format.JSON:
            output.print_json_list(shown)
        elif format_ == Format.TABLE:
            columns = [*asked, *map(filters.spelt, re.split("[, ]+", sort or ""))]
            _print_table(leading, rows, columns, catalog.count_sources(asked.get("source")))
        elif format_ == Format.CSV:
            _print_csv(["value", "count"] if group_by else [], rows)
        else:
            _print_rle((entry for _, entry in rows), catalog)
        if not as_json and next(found, None):
            print(f"These are the first {limit:,}; --limit 0 lists all.", file=sys.stderr)


def _print_table(leading: list[str], found: Iterator[Row], asked: list[str], counters: list[str]) -> None:
    def value(entry: Entry, column: str) -> Any:
        if column == "occurrences":
            return frequency(each for each in entry.occurrences if each.source in counters)
        return getattr(entry, column)

    def cell(column: str, value: Any) -> Any:
        if value is None and column in leading:
            return "none"
        return output.shortened(str(value), 40) if isinstance(value, str) or (column == "year" and value) else value

    wanted = dict.fromkeys(["id", "name", "kind", "rule", "period", "population", "speed", "lifespan", *asked])
    own = [*(each for each in wanted if each in quadrat.Catalog.FIELDS and each not in _UNSHOWN), "apgcode"]
    own = [each for each in own if each not in leading]
    columns, is_first = [*leading, *own], True
    # Columns are as wide as their contents, so a long list is printed as several tables.
    while some := list(islice(found, _TABLE_ROWS)):
        rows = [list(map(cell, columns, [*first, *(value(entry, each) for each in own)])) for first, entry in some]
        used = [place for place in range(len(columns)) if any(row[place] is not None for row in rows)]
        if not is_first:
            print()
        headings = ["known cost" if columns[place] == "cost" else columns[place] for place in used]
        output.print_columns(headings, [[row[place] for place in used] for row in rows])
        is_first = False
    if is_first:
        print("No entry matches.", file=sys.stderr)


def _print_csv(leading: list[str], found: Iterable[Row]) -> None:
    # Some programs read columns by their places, so new ones go at the end.
    own = ["id", *(field.name for field in fields(Entry) if field.name not in ("id", "growth", "tree")), "growth"]

    def row(first: list[Any], entry: Entry) -> list[Any]:
        warn_if_unlisted(entry)
        return [*first, *(getattr(entry, each) for each in own)]

    write_csv(sys.stdout, [*leading, *own], starmap(row, found))


def _print_rle(entries: Iterable[Entry], catalog: "quadrat.Catalog") -> None:
    from quadrat.rules.rule import file_text_of
    from quadrat.rules.rulefile import definition

    rules: dict[str, quadrat.Rule] = {}
    for entry in entries:
        if entry.rle is None:
            output.warning(why_no_rle(entry))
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
