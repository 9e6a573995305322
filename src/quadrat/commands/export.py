"""`quadrat catalog export`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import filters, options, output, patterns


def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="By default, standard output.")] = None,
    out: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="The same as FILE.")] = None,
    format_name: Annotated[
        str | None,
        typer.Option("--format", metavar="FORMAT", help="jsonl, which import reads; table, tsv, census or sheet."),
    ] = None,
    soups: Annotated[
        str | None, typer.Option(metavar="SYMMETRY", help="For a census, the soups whose counts are wanted.")
    ] = None,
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
    sort: filters.Sort = None,
    limit: filters.Limit = 0,
    offset: filters.Offset = 0,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Write the catalog, or the entries that pass some filters."""
    if file and out:
        raise typer.BadParameter("give one file")
    out = out or file or patterns.STANDARD_OUTPUT
    if out == patterns.STANDARD_OUTPUT and as_json:
        raise typer.BadParameter("standard output can hold the export or the JSON, but not both; give a file")
    with quadrat.open_catalog(path) as catalog:
        asked = filters.keywords(
            catalog, where, contains, rule=rule, kind=kind, period=period, population=population, speed=speed,
            lifespan=lifespan, colours=colours, cost=cost, added=added, name=name, works_in=works_in,
        )  # fmt: skip
        to = sys.stdout.buffer if out == patterns.STANDARD_OUTPUT else out
        exported = catalog.export(to, format=format_name, soups=soups, sort=sort, limit=limit, offset=offset, **asked)
    if out != patterns.STANDARD_OUTPUT:
        output.print_counts({"exported": exported}, as_json)
