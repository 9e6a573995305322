"""`quadrat run` and `quadrat resume`"""

import time
from contextlib import ExitStack
from typing import Annotated

import quadrat
from quadrat.commands import options, output, patterns, running
from quadrat.commands.parameters import Argument, Option, misused
from quadrat.counts import abbreviated


def run(
    pattern: options.PatternArgument,
    generations: Annotated[
        int | None,
        Option(
            "-g",
            "--generations",
            parser=options.count,
            metavar="N",
            help="How many generations to advance: 1000000, 1,000,000, 1e6, 10^6 or 2^20.",
        ),
    ] = None,
    until_stable: Annotated[
        bool, Option("--until-stable", help="Stop when it has settled or become periodic, or at -g.")
    ] = False,
    out: options.OutputFile = None,
    format_name: options.FormatName = None,
    embed_rule: options.EmbedRule = False,
    region: options.Region = None,
    save: Annotated[
        str | None, Option(metavar="NAME", help="Keep checkpoints in the database, for `quadrat resume NAME`.")
    ] = None,
    every: options.Every = None,
    keep_all: Annotated[bool, Option("--keep-all", help="Don't thin out old checkpoints.")] = False,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    memory: options.Memory = None,
    threads: options.Threads = None,
    explain: Annotated[bool, Option("--explain", help="Say which steppers ran, and for how long.")] = False,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Advance a pattern by any number of generations."""
    if generations is None and not until_stable:
        raise misused("give -g, or --until-stable")
    if save is None and (every or keep_all):
        raise misused("--every and --keep-all need --save")
    patterns.check_destination(out, format_name, as_json, embed_rule)
    if explain and out == patterns.STANDARD_OUTPUT:
        raise misused("--explain and -o - would both write to standard output")
    start = quadrat.load(pattern, rule=rule, rules=rules or ())
    label = "settling" if until_stable else f"{abbreviated(generations or 0)} generations"
    with ExitStack() as stack:
        catalog = None
        if save is not None:
            catalog = stack.enter_context(quadrat.open_catalog(path))
            stack.enter_context(running.saying_how_to_resume(catalog, save))
        result = quadrat.run(
            start,
            generations,
            until_stable=until_stable,
            region=region,
            save=save,
            every=every,
            keep_all=keep_all,
            catalog=catalog,
            memory=memory,
            threads=threads,
            explain=explain,
            progress=stack.enter_context(output.progress_bar(label)),
        )
    running.present(result.pattern, result.step_seconds, out, format_name, as_json, embed_rule, result.steppers)


def resume(
    name: Annotated[str, Argument(metavar="NAME", help="A saved run.", show_default=False)],
    to: Annotated[
        int | None,
        Option(parser=options.count, metavar="GENERATION", help="Go here, earlier or later, not to its target."),
    ] = None,
    start: Annotated[
        int | None,
        Option("--from", parser=options.count, metavar="GENERATION", help="Start from this checkpoint."),
    ] = None,
    out: options.OutputFile = None,
    format_name: options.FormatName = None,
    embed_rule: options.EmbedRule = False,
    every: options.Every = None,
    memory: options.Memory = None,
    threads: options.Threads = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Go on with a saved run."""
    patterns.check_destination(out, format_name, as_json, embed_rule)
    began = time.perf_counter()
    with (
        quadrat.open_catalog(path) as catalog,
        running.saying_how_to_resume(catalog, name),
        output.progress_bar(name) as progress,
    ):
        result = catalog.runs.resume(
            name, to=to, start=start, every=every, memory=memory, threads=threads, progress=progress
        )
    running.present(result, time.perf_counter() - began, out, format_name, as_json, embed_rule)
