"""`quadrat colour`"""

from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output

app = typer.Typer(
    help="Count, list and blend the colourings of an object. The rule defaults to QuadLife.", no_args_is_help=True
)


def runs_of(rle: str) -> str:
    """Return the cells of an RLE without its header."""
    return rle.rpartition("\n")[2]


def coloured(pattern: str, rule: str | None, rules: list[Path] | None) -> "quadrat.Pattern":
    """Load a pattern. Cells in colour that name no rule are QuadLife's."""
    try:
        return quadrat.load(pattern, rule=rule, rules=rules or ())
    except quadrat.StateError as error:
        # Standard input can be read only once.
        if rule or pattern == "-":
            raise
        try:
            return quadrat.load(pattern, rule="QuadLife")
        except quadrat.StateError:
            raise error from None


@app.command()
def count(
    pattern: options.PatternArgument,
    colours: options.ColourCount = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Count an object's lasting colourings, up to its symmetry and exchanges of colour."""
    result = quadrat.count_colourings(coloured(pattern, rule, rules), colours=colours)
    if as_json:
        output.print_json(result)
    else:
        total = [] if colours else [["all", result.count]]
        output.print_columns(["colours", "colourings"], [*result.by_colours.items(), *total])


@app.command("list")
def list_(
    pattern: options.PatternArgument,
    colours: options.ColourCount = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List an object's lasting colourings."""
    found = quadrat.list_colourings(coloured(pattern, rule, rules), colours=colours)
    if as_json:
        output.print_json_list({"rle": each.rle, "colours": each.colours, "period": each.period} for each in found)
    else:
        rows = [(each.colours, each.period, runs_of(each.rle)) for each in found]
        output.print_columns(["colours", "period", "cells"], rows)


@app.command()
def periods(
    pattern: options.PatternArgument,
    samples: Annotated[
        int,
        typer.Option(
            parser=options.count, metavar="N", help="Random colourings to try, if there are too many for all."
        ),
    ] = 500_000,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the periods that an object can have in colour, each with a witness."""
    result = quadrat.colour_periods(coloured(pattern, rule, rules), samples=samples)
    if as_json:
        output.print_json(result)
        return
    output.print_columns(["period", "witness"], [(period, runs_of(rle)) for period, rle in result.witnesses.items()])
    if result.exhaustive:
        print("\nEvery colouring was tried.")
    else:
        print(f"\nFrom {samples:,} random colourings; there may be more.")


@app.command()
def blend(
    pattern: options.PatternArgument,
    generations: Annotated[
        int | None,
        typer.Option("-g", "--generations", parser=options.count, metavar="N", help="By default, the equilibrium."),
    ] = None,
    values: Annotated[
        str | None,
        typer.Option(
            metavar="LIST", help="For states 1, 2...: numbers like 0,1,1/2, or colours like #ff0000 or 1:0:0."
        ),
    ] = None,
    rgb: Annotated[bool, typer.Option("--rgb", help="Take the values from the rule's palette.")] = False,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Give each newborn cell the average of its parents' colours, in exact fractions."""
    if rgb and values:
        raise typer.BadParameter("give --rgb or --values, but not both")
    result = quadrat.blend(coloured(pattern, rule, rules), generations=generations, values=values, rgb=rgb)
    if as_json:
        output.print_json(result)
        return
    rows = []
    for cell in result.cells:
        channels = cell.value if isinstance(cell.value, tuple) else (cell.value,)
        rows.append((cell.x, cell.y, ":".join(f"{float(each):.4g}" for each in channels), ":".join(map(str, channels))))
    output.print_columns(["x", "y", "about", "exactly"], rows)
    if result.converges is False:
        print("\nThe colours go round for ever; these are their averages.")
