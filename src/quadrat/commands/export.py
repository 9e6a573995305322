"""`quadrat catalog export`"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import filters, options, output, patterns


def export(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="By default, standard output. A site is a folder.")
    ] = None,
    out: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="The same as FILE.")] = None,
    format_name: Annotated[
        str | None,
        typer.Option("--format", metavar="FORMAT", help="jsonl (for import), table, tsv, census, sheet or site."),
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
    out, is_site = out or file or patterns.STANDARD_OUTPUT, str(format_name).lower() == "site"
    if out == patterns.STANDARD_OUTPUT and is_site:
        raise typer.BadParameter("give a folder for the site")
    if out == patterns.STANDARD_OUTPUT and as_json:
        raise typer.BadParameter("standard output can hold the export or the JSON, but not both; give a file")
    with quadrat.open_catalog(path) as catalog:
        asked = filters.keywords(
            catalog, where, contains, rule=rule, kind=kind, period=period, population=population, speed=speed,
            lifespan=lifespan, colours=colours, cost=cost, added=added, name=name, works_in=works_in,
        )  # fmt: skip
        if is_site:
            _export_site(catalog, out, as_json, sort=sort, limit=limit, offset=offset, **asked)
            return
        to = sys.stdout.buffer if out == patterns.STANDARD_OUTPUT else out
        exported = catalog.export(to, format=format_name, soups=soups, sort=sort, limit=limit, offset=offset, **asked)
    if out != patterns.STANDARD_OUTPUT:
        output.print_counts({"exported": exported}, as_json)


def _export_site(catalog: "quadrat.Catalog", folder: Path, as_json: bool, **query: Any) -> None:
    with output.progress_bar("writing") as progress:
        report = quadrat.export_site(catalog, folder, progress=progress, **query)
    output.print_counts(asdict(report), as_json)
    if not as_json:
        print(output.printable(f"Open {folder / 'index.html'} in a web browser."), file=sys.stderr)
