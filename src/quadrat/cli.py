"""The `quadrat` command. It only wires up the commands, and turns failures into exit statuses."""

import logging
import os
import signal
import sys
import warnings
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
    output,
    pictures,
    rule,
    run,
    runs,
    search,
    synth,
)
from quadrat.errors import QuadratError, QuadratWarning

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


def main() -> None:
    # Nothing here is linear algebra, and starting its threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.set_int_max_str_digits(0)
    output.prepare_streams()
    # Being told to stop is an interruption like any other, so what is in hand gets saved.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.basicConfig(format="%(message)s")
    warnings.simplefilter("always", QuadratWarning)
    warnings.showwarning = lambda message, *_, **__: output.warning(str(message))
    try:
        app(prog_name="quadrat")
    except QuadratError as error:
        output.error(str(error))
        sys.exit(1)
    except MemoryError:
        output.error("the system has run out of memory")
        sys.exit(1)
    except OSError as error:
        output.error(f"{error.filename or 'input or output'}: {error.strerror}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
