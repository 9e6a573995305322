"""`quadrat enumerate`"""

from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.searching import keywords, resumable


def enumerate_objects(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="still-life or oscillator.", show_default=False)],
    cells: Annotated[
        str, typer.Option(metavar="N", help="The population, or a range like 4..12. An oscillator's is its least.")
    ],
    period: Annotated[int | None, typer.Option(metavar="P", help="Of an oscillator. It can only be 2.")] = None,
    pseudo: Annotated[bool, typer.Option("--pseudo", help="Take pseudo objects in place of strict ones.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Only count them, and store nothing.")] = False,
    rule: Annotated[str, typer.Option("--rule", metavar="RULE", help="A two-state rule.")] = "Life",
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find every still life or period-2 oscillator of so many cells. Finds go into the catalog."""
    asked = keywords(locals())
    advice = None if count else "To go on, give the same command again."
    with resumable(lambda: advice), quadrat.open_catalog(path) as catalog, output.progress_bar("enumerating") as bar:
        result = catalog.enumerate(**asked, progress=bar)
    if as_json:
        output.print_json(result)
    else:
        _print(result, stored=not count)


def _print(result: "quadrat.EnumerationResult", stored: bool) -> None:
    first, last = result.classes[0], result.classes[-1]
    cells = f"{first.population} {'cell' if first.population == 1 else 'cells'}"
    if len(result.classes) > 1:
        output.print_columns(["cells", "objects"], [(each.population, each.count) for each in result.classes])
        print()
        cells = f"{first.population} to {last.population} cells"
    noun = "still life" if first.period == 1 else f"period-{first.period} oscillator"
    objects = f"{result.count:,} {first.structure} {noun}{'' if result.count == 1 else 's'}"
    print(output.printable(f"{first.rule} has {objects} of {cells}."))
    if not result.complete:
        print("The catalog's entries don't match that count. `quadrat catalog check` may say why.")
    elif stored and result.count:
        print(f"The catalog has them all, and {result.new:,} {'is' if result.new == 1 else 'are'} new.")
