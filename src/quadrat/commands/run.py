"""`quadrat run` and `quadrat resume`"""

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import quadrat
from quadrat.commands import options, output, patterns
from quadrat.counts import abbreviated
from quadrat.errors import QuadratError

if TYPE_CHECKING:
    from quadrat.api.catalog import Catalog
    from quadrat.hashlife.pattern import Pattern

# A result that took less time than this is simply run again.
_WORTH_RESCUING_SECONDS = 10


def run(
    pattern: options.PatternArgument,
    generations: Annotated[
        int | None,
        typer.Option(
            "-g",
            "--generations",
            parser=options.count,
            metavar="N",
            help="How many generations to advance: 1000000, 1,000,000, 1e6, 10^6 or 2^20.",
        ),
    ] = None,
    until_stable: Annotated[
        bool, typer.Option("--until-stable", help="Stop when it has settled or become periodic, or at -g.")
    ] = False,
    out: options.OutputFile = None,
    format_name: options.FormatName = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep checkpoints in the database, for `quadrat resume NAME`.")
    ] = None,
    every: options.Every = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Don't thin out old checkpoints.")] = False,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    memory: options.Memory = None,
    threads: options.Threads = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Advance a pattern by any number of generations."""
    if generations is None and not until_stable:
        raise typer.BadParameter("give -g, or --until-stable")
    if save is None and (every or keep_all):
        raise typer.BadParameter("--every and --keep-all need --save")
    patterns.check_destination(out, format_name, as_json)
    start = quadrat.load(pattern, rule=rule, rules=rules or ())
    began = time.perf_counter()
    with output.progress_bar(
        "settling" if until_stable else f"{abbreviated(generations or 0)} generations"
    ) as progress:
        if save is not None:
            with quadrat.open_catalog(path) as catalog, _saying_how_to_resume(catalog, save):
                how: dict[str, Any] = {"until_stable": until_stable, "keep_all": keep_all, "memory": memory}
                result = catalog.runs.start(save, start, generations, every=every, progress=progress, **how)
        elif until_stable:
            from quadrat.analysis.settling import until_settled

            result = until_settled(start, generations, memory, progress)
        else:
            result = start.advanced(generations or 0, memory=memory, progress=progress)
    _present(result, time.perf_counter() - began, out, format_name, as_json)


def resume(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A saved run.", show_default=False)],
    to: Annotated[
        int | None,
        typer.Option(parser=options.count, metavar="GENERATION", help="Go here, earlier or later, not to its target."),
    ] = None,
    start: Annotated[
        int | None,
        typer.Option("--from", parser=options.count, metavar="GENERATION", help="Start from this checkpoint."),
    ] = None,
    out: options.OutputFile = None,
    format_name: options.FormatName = None,
    every: options.Every = None,
    memory: options.Memory = None,
    threads: options.Threads = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Go on with a saved run."""
    patterns.check_destination(out, format_name, as_json)
    began = time.perf_counter()
    with (
        quadrat.open_catalog(path) as catalog,
        _saying_how_to_resume(catalog, name),
        output.progress_bar(name) as progress,
    ):
        result = catalog.runs.resume(name, to=to, start=start, every=every, memory=memory, progress=progress)
    _present(result, time.perf_counter() - began, out, format_name, as_json)


@contextmanager
def _saying_how_to_resume(catalog: "Catalog", name: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        with suppress(QuadratError):
            reached = abbreviated(catalog.runs.get(name).generation)
            print(f"Saved at generation {reached}. To go on: quadrat resume {shlex.quote(name)}", file=sys.stderr)
        raise


def _present(result: "Pattern", seconds: float, out: Path | None, format_name: str | None, as_json: bool) -> None:
    if out is not None:
        _write(result, out, format_name, rescue=seconds > _WORTH_RESCUING_SECONDS)
    if as_json:
        output.print_json(patterns.summary(result, seconds))
    elif out != patterns.STANDARD_OUTPUT:
        patterns.print_summary(result, seconds)


def _write(result: "Pattern", out: Path, format_name: str | None, rescue: bool) -> None:
    """Whether a format can hold the result is known only after the run, which mustn't be lost for it."""
    try:
        patterns.write([result], out, format_name)
    except QuadratError as error:
        if not rescue:
            raise
        spare = out.with_name(f"{out.name.lstrip('-') or 'result'}.{time.strftime('%Y%m%d-%H%M%S')}.mc.gz")
        quadrat.save(result, spare)
        raise QuadratError(f"{error}. The result is kept in {spare}") from None
