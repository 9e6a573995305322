"""`quadrat catalog query`"""

import csv
import json
import re
import sys
from collections.abc import Iterable
from dataclasses import asdict, fields
from enum import StrEnum
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.properties import credit
from quadrat.properties import Entry, frequency
from quadrat.store.records import Record

# These need no column: they are in the table already, or too long for it.
_UNSHOWN = ("source", "note", "census", "parts", "escaping", "output", "colouring")


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    RLE = "rle"


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def query(
    rule: Annotated[str | None, _option("RULE", "In this rule.")] = None,
    kind: Annotated[str | None, _option("KIND", "Like oscillator, or gun,puffer.")] = None,
    period: Annotated[str | None, _option("RANGE", "3, 3..8, ..19 or 20..")] = None,
    population: Annotated[str | None, _option("RANGE", "The least over all phases.")] = None,
    speed: Annotated[str | None, _option("SPEED", "c/4, 'c/2 orthogonal' or diagonal.")] = None,
    lifespan: Annotated[str | None, _option("RANGE", "Generations until it settles.")] = None,
    colours: Annotated[
        str | None, typer.Option("--colours", "--colors", metavar="RANGE", help="How many colours it has.")
    ] = None,
    cost: Annotated[str | None, _option("RANGE", "Gliders in its cheapest known recipe.")] = None,
    name: Annotated[str | None, _option("TEXT", "A part of any of its names.")] = None,
    where: Annotated[
        list[str] | None,
        _option("FIELD=VALUE", "Any other field, like heat=..4 or discoverer=Gosper. May be repeated."),
    ] = None,
    sort: Annotated[
        str, typer.Option(metavar="FIELDS", help="Like period,heat. A minus puts the greatest first: -lifespan.")
    ] = "population",
    limit: Annotated[int, typer.Option(parser=options.count, metavar="N", help="At most so many; 0 is all.")] = 100,
    offset: Annotated[int, typer.Option(parser=options.count, metavar="N", help="Leave out the first so many.")] = 0,
    format_: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print them.")
    ] = Format.TABLE,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List the entries that pass some filters."""
    if as_json and format_ not in (Format.TABLE, Format.JSON):
        raise typer.BadParameter("give --json or --format, but not both")
    filters: dict[str, Any] = {"rule": rule, "kind": kind, "period": period, "population": population, "speed": speed}
    filters |= {"lifespan": lifespan, "colours": colours, "cost": cost, "name": name}
    for condition in where or ():
        field, equals, value = (part.strip() for part in condition.partition("="))
        if not equals or filters.get(field := _spelt(field)) is not None:
            raise typer.BadParameter(f"give each field once, as FIELD=VALUE; not {condition!r}", param_hint="--where")
        filters[field] = value
    with quadrat.open_catalog(path) as catalog:
        records = catalog._records(filters, sort, limit, offset)
        if as_json or format_ == Format.JSON:
            shown = output.print_json_list(asdict(record.entry) for record in records)
        elif format_ == Format.TABLE:
            asked = [field for field, value in filters.items() if value is not None] + re.split("[, ]+", sort)
            shown = _print_table([record.entry for record in records], [*map(_spelt, asked)], filters.get("source"))
        else:
            shown = (_print_csv if format_ == Format.CSV else _print_rle)(records)
        if 0 < limit == shown and catalog.query(**filters, sort=sort, limit=1, offset=offset + limit) and not as_json:
            print(f"These are the first {limit:,}; --limit 0 lists all.", file=sys.stderr)


def _spelt(field: str) -> str:
    return field.lower().lstrip("-").replace("-", "_").replace("color", "colour")


def _print_table(entries: list[Entry], asked: list[str], source: str | None) -> int:
    def value(entry: Entry, column: str) -> Any:
        if column == "occurrences":
            return frequency([each for each in entry.occurrences if (source or "").lower() in each.source.lower()])
        found = getattr(entry, column)
        return output.shortened(str(found), 40) if isinstance(found, str) or (column == "year" and found) else found

    if not entries:
        print("No entry matches.", file=sys.stderr)
        return 0
    wanted = dict.fromkeys(["id", "name", "kind", "rule", "period", "population", "speed", "lifespan", *asked])
    wanted["apgcode"] = wanted.pop("apgcode", None)
    columns = [c for c in wanted if c not in _UNSHOWN and any(value(entry, c) is not None for entry in entries)]
    output.print_columns(columns, [[value(entry, column) for column in columns] for entry in entries])
    return len(entries)


def _print_csv(records: Iterable[Record]) -> int:
    columns = ["id", *(field.name for field in fields(Entry) if field.name != "id")]
    writer, count = csv.writer(sys.stdout, lineterminator="\n"), 0
    for count, record in enumerate(records, 1):
        if count == 1:
            writer.writerow(columns)
        facts = asdict(record.entry)
        writer.writerow(_inert(facts[column]) for column in columns)
    if not count:
        writer.writerow(columns)
    return count


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, tuple | dict):
        return json.dumps(value)
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + "\n".join(
            map(output.printable, value.split("\n"))
        )
    return value


def _print_rle(records: Iterable[Record]) -> int:
    definitions, count = {}, 0
    for record in records:
        entry, count = record.entry, count + 1
        if entry.rle is None:
            output.warning(f"{entry.apgcode} is left out, since its code holds no cells")
            continue
        *head, runs = entry.rle.split("\n")
        notes = [
            f"#{tag} {text}" for tag, text in (("N", entry.name), ("O", credit(entry)), ("C", entry.apgcode)) if text
        ]
        print("\n".join(map(output.printable, [*notes, *head, *re.findall(r".{0,69}[^0-9p-y]", runs)])), end="\n\n")
        definitions[record.rule.digest] = record.rule.definition
    for definition in filter(None, definitions.values()):
        print("\n".join(map(output.printable, definition.expandtabs().split("\n"))))
    return count
