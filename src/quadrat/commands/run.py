"""`quadrat run`"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import quadrat
from quadrat.commands import options, output, patterns
from quadrat.counts import abbreviated
from quadrat.errors import QuadratError

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern

# A result that took less time than this is simply run again.
_WORTH_RESCUING_SECONDS = 10


def run(
    pattern: options.PatternArgument,
    generations: Annotated[
        int,
        typer.Option(
            "-g",
            "--generations",
            parser=options.count,
            metavar="N",
            help="How many generations to advance: 1000000, 1,000,000, 1e6, 10^6 or 2^20.",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the result here, or with - to standard output."),
    ] = None,
    format_name: options.FormatName = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    memory: Annotated[
        int | None,
        typer.Option(parser=options.size, metavar="SIZE", help="Stay within this, like 4G. By default, half the RAM."),
    ] = None,
    threads: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Use at most this many threads. The engine uses one."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Advance a pattern by any number of generations."""
    patterns.check_destination(out, format_name, as_json)
    start = quadrat.load(pattern, rule=rule, rules=rules or ())
    began = time.perf_counter()
    with output.progress_bar(f"{abbreviated(generations)} generations") as progress:
        result = start.advanced(generations, memory=memory, progress=progress)
    seconds = time.perf_counter() - began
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
