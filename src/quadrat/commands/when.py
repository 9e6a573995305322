"""`quadrat when`"""

from dataclasses import asdict
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.counts import abbreviated, to_digits


def _number(name: str, explanation: str, *others: str) -> Any:
    return typer.Option(name, *others, parser=options.count, metavar="N", help=explanation)


def _box(explanation: str) -> Any:
    return typer.Option(parser=options.region, metavar="X,Y,W,H", help=explanation)


def when(
    pattern: options.PatternArgument,
    population_above: Annotated[int | None, _number("--population-above", "The population is more than N.")] = None,
    population_below: Annotated[int | None, _number("--population-below", "The population is less than N.")] = None,
    alive: Annotated[Any, _box("This box has a live cell.")] = None,
    changes: Annotated[Any, _box("This box differs from how it began.")] = None,
    shows: Annotated[
        str | None, typer.Option(metavar="PART", help="This pattern is in --region, in any phase and orientation.")
    ] = None,
    differs_from: Annotated[
        str | None, typer.Option(metavar="OTHER", help="The run of this pattern differs in --region.")
    ] = None,
    region: Annotated[Any, _box("The box for --shows or --differs-from.")] = None,
    generations: Annotated[
        int | None, _number("-g", "How many generations to search. By default 2^64.", "--generations")
    ] = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    memory: options.Memory = None,
    threads: options.Threads = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the first generation at which a condition holds."""
    if sum(each is not None for each in (population_above, population_below, alive, changes, shows, differs_from)) != 1:
        raise typer.BadParameter(
            "give one of --population-above, --population-below, --alive, --changes, --shows and --differs-from"
        )
    if (region is None) != (shows is None and differs_from is None):
        raise typer.BadParameter("--shows and --differs-from need --region, and no other condition takes it")
    start = quadrat.load(pattern, rule=rule, rules=rules or ())
    with output.progress_bar("searching") as progress:
        result = quadrat.when(
            start,
            population_above=population_above,
            population_below=population_below,
            alive=alive,
            changes=changes,
            shows=None if shows is None else quadrat.load(shows, rule=start.rule, rules=rules or ()),
            differs_from=None if differs_from is None else quadrat.load(differs_from, rule=rule, rules=rules or ()),
            region=region,
            generations=generations,
            memory=memory,
            threads=threads,
            progress=progress,
        )
    if as_json:
        output.print_json(asdict(result))
    elif result.generation is None:
        print(f"at no generation from {abbreviated(start.generation)} to {abbreviated(result.limit)}")
    else:
        print(f"generation {to_digits(result.generation, grouped=True)}")
