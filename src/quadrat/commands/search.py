"""`quadrat search`"""

from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.searching import keywords, resumable
from quadrat.counts import abbreviated


def search(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND",
            help="methuselah, oscillator, spaceship or still-life; or continue, for the last search.",
            show_default=False,
        ),
    ],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help='After continue, a LifeLab "Last Search" file.')
    ] = None,
    rows: Annotated[int | None, typer.Option(metavar="R", help="The rectangle's height.")] = None,
    cols: Annotated[int | None, typer.Option(metavar="C", help="Its width.")] = None,
    cells: Annotated[
        int | None, typer.Option(metavar="F", help="Just so many live cells, or particles. By default any number.")
    ] = None,
    max_generation: Annotated[
        int | None,
        typer.Option(
            parser=options.count, metavar="G", help="The longest period (100), or how far to follow a methuselah (1e5)."
        ),
    ] = None,
    min_lifespan: Annotated[
        int | None, typer.Option(parser=options.count, metavar="N", help="Of a methuselah. By default 50.")
    ] = None,
    all: Annotated[bool, typer.Option("--all", help="Go on after the first find.")] = False,
    constellations: Annotated[
        bool, typer.Option("--constellations", help="Store pseudo objects and constellations too.")
    ] = False,
    last_search: Annotated[
        Path | None,
        typer.Option("-o", "--last-search", metavar="FILE", help='Keep a LifeLab "Last Search" file up to date.'),
    ] = None,
    rule: Annotated[str | None, typer.Option("--rule", metavar="RULE", help="By default Life.")] = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Go through every pattern in a rectangle, as LifeLab does. Finds go into the catalog."""
    asked = keywords(locals())
    if kind == "continue":
        if asked.keys() & {"rows", "cols", "cells", "max_generation", "min_lifespan", "rule"}:
            raise typer.BadParameter("a search is continued as it was asked for")
        asked = {name: value for name, value in asked.items() if name not in ("kind", "rules")}
    elif file or rows is None or cols is None:
        raise typer.BadParameter("give KIND with --rows and --cols, or continue with or without a FILE")
    advice = "To go on: quadrat search continue"
    with resumable(lambda: advice), quadrat.open_catalog(path) as catalog, output.status_line() as show:
        pace = output.Pace()

        def watch(now: "quadrat.SearchResult") -> None:
            counts = {"Total": now.total, "Current": now.current, "Unique": now.unique, "Found": now.found}
            text = "  ".join(f"{label} {abbreviated(count)}" for label, count in counts.items())
            show(f"{text}  {pace.text(now.current, now.total)}")

        asked["watch"] = watch
        result = catalog.continue_search(**asked) if kind == "continue" else catalog.search(**asked)
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _print(result: "quadrat.SearchResult") -> None:
    if result.finds:
        keys = ("id", "kind", "name", "period", "speed", "population", "lifespan")
        shown = [key for key in keys if any(getattr(find, key) is not None for find in result.finds)]
        rows = [[*(getattr(find, key) for key in shown), find.rle.partition("\n")[2]] for find in result.finds]
        output.print_columns([*shown, "pattern"], rows)
        print()
    counts = {key: getattr(result, key) for key in ("total", "current", "unique", "found", "unknown", "new")}
    output.print_fields({key.title(): abbreviated(count) for key, count in counts.items() if count or key != "unknown"})
    if result.non_strict:
        print(
            f"\nFinds that are not strict objects: {result.non_strict:,}. With --constellations, those are stored too."
        )
    print("", _claim(result) if result.complete else "To go on: quadrat search continue", sep="\n")


def _claim(result: "quadrat.SearchResult") -> str:
    """Say what a complete search has covered."""
    bounds = result.bounds
    cells = " to ".join(dict.fromkeys(str(bounds[key]) for key in ("min_cells", "max_cells")))
    text = f"It tested every pattern of {cells} cells in {bounds['cols']} columns and {bounds['rows']} rows"
    if bounds["kind"] == "methuselah":
        text += f", for a lifespan from {bounds['min_lifespan']:,} to {bounds['max_generation']:,}"
    elif bounds["kind"] != "still-life":
        text += f", for a period of up to {bounds['max_generation']:,}"
    undecided = f" The fate of {result.unknown:,} is not a settled one, or is unknown." if result.unknown else ""
    return output.printable(f"{text}, in {bounds['rule']}.{undecided}") + "\nThe search is complete."
