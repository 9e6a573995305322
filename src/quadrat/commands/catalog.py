"""`quadrat catalog`"""

from functools import partial
from typing import Annotated

import typer

import quadrat
from quadrat.commands import catalogs, export, imports, options, output, query, questions
from quadrat.commands.properties import print_properties
from quadrat.errors import QuadratError
from quadrat.properties import KINDS

app = typer.Typer(help="Query, fill and look after the catalog of objects.", no_args_is_help=True)
app.command()(query.query)
app.command()(questions.records)
app.command()(questions.compare)

_ENTRY = "Any pattern, or an entry's name or id."


@app.command()
def show(
    pattern: Annotated[str, typer.Argument(metavar="ENTRY", help=_ENTRY, show_default=False)],
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Draw an entry, with all that is known about it."""
    with quadrat.open_catalog(path) as catalog:
        _print_entry(catalog, catalogs.entry_of(catalog, pattern, rule, rules), as_json)


def _print_entry(catalog: "quadrat.Catalog", entry: "quadrat.Entry", as_json: bool) -> None:
    from quadrat.commands.pictures import terminal_lines

    if as_json:
        output.print_json(entry)
        return
    if entry.has_cells:
        print("\n".join(terminal_lines(catalog.load(entry))), end="\n\n")
    print_properties(entry, partial(quadrat.name_of, rule=catalog.rule_of(entry), catalog=catalog))


@app.command()
def edit(
    pattern: Annotated[str, typer.Argument(metavar="ENTRY", help=_ENTRY, show_default=False)],
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Its name. The old one stays as an alias.")] = None,
    add_alias: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="May be repeated.")] = None,
    remove_alias: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="May be repeated.")] = None,
    discoverer: Annotated[str | None, typer.Option(metavar="TEXT", help="Who found it; '' for nobody.")] = None,
    year: Annotated[int | None, typer.Option(metavar="N", help="When it was found; 0 for unknown.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Your note on it, in place of your last.")] = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Change an entry's names, credit or note."""
    if all(value is None for value in (name, add_alias, remove_alias, discoverer, year, note)):
        raise typer.BadParameter("give something to change, such as --name")
    with quadrat.open_catalog(path) as catalog:
        entry = catalog.edit(
            catalogs.entry_of(catalog, pattern, rule, rules, exactly=True),
            name=name,
            add_alias=add_alias or (),
            remove_alias=remove_alias or (),
            discoverer=discoverer,
            year=year,
            note=note,
        )
        _print_entry(catalog, entry, as_json)


@app.command()
def merge_discoverers(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name to use.", show_default=False)],
    others: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OTHER]...", help="Other spellings. With none, NAME is parted from any other name."),
    ] = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """File several spellings of a discoverer under one name."""
    with quadrat.open_catalog(path) as catalog:
        output.print_counts({"changed": catalog.merge_discoverers(name, others or ())}, as_json)


@app.command()
def delete(
    patterns: Annotated[list[str], typer.Argument(metavar="ENTRY...", help=_ENTRY, show_default=False)],
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Delete entries, with their counts and the steps that make them."""
    with quadrat.open_catalog(path) as catalog:
        deleted = catalog.delete(*(catalogs.entry_of(catalog, each, rule, rules, exactly=True) for each in patterns))
    output.print_counts({"deleted": deleted}, as_json)


app.command("import")(imports.import_)
app.command()(imports.merge)
app.command()(imports.imports)
app.command()(imports.undo)
app.command()(export.export)


@app.command()
def check(path: options.CatalogFile = None, as_json: options.AsJson = False) -> None:
    """Check the file, and verify every entry by running it."""
    with quadrat.open_catalog(path) as catalog, output.progress_bar("checking") as progress:
        faults, name = catalog.check(progress=progress), catalog.path
    if as_json:
        output.print_json({"checked": faults.checked, "faults": faults})
    else:
        print("\n".join(map(output.printable, faults)) or f"All {faults.checked:,} entries are sound.")
    if faults:
        raise QuadratError(f"{name}: {len(faults):,} {'fault' if len(faults) == 1 else 'faults'} found")


@app.command()
def stats(path: options.CatalogFile = None, as_json: options.AsJson = False) -> None:
    """Count the objects, by rule and kind."""
    with quadrat.open_catalog(path) as catalog:
        found, name = catalog.stats(), str(catalog.path)
    if as_json:
        output.print_json({"path": name, **found})
        return
    output.print_fields({"catalog": name, "objects": f"{found['objects']:,}", "named": f"{found['named']:,}"})
    kinds = [kind for kind in KINDS if any(kind in counts for counts in found["rules"].values())]
    print()
    output.print_columns(["rule", *kinds], [[rule, *map(counts.get, kinds)] for rule, counts in found["rules"].items()])
