"""All the commands, under one Typer application."""

from typing import Annotated

import typer

import quadrat
from quadrat.commands import (
    browse,
    catalog,
    census,
    colour,
    convert,
    identify,
    options,
    pictures,
    rule,
    run,
    runs,
    search,
    synth,
)

app = typer.Typer(
    help="Run cellular automata for a very long time, in any of Golly's rules and in colour.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(run.resume)
app.add_typer(runs.app, name="runs")
app.command()(convert.convert)
app.command()(identify.identify)
app.add_typer(catalog.app, name="catalog")
app.command()(search.search)
app.command()(census.census)
app.add_typer(colour.app, name="colour")
app.add_typer(colour.app, name="color", hidden=True)
app.add_typer(synth.app, name="synth")
app.command()(pictures.draw)
app.command()(pictures.watch)
app.command()(pictures.plot)
app.command()(browse.browse)
app.add_typer(rule.app, name="rule")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"quadrat {quadrat.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    path: options.CatalogFile = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
