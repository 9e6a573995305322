"""`quadrat census`"""

import shlex
import sys
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.searching import resumable
from quadrat.properties import SOUP_MAX_GENERATION, SOUP_MAX_PERIOD, SOUP_MIN_LIFESPAN

_MOST_LISTED, _MOST_ANNOUNCED = 20, 30


def census(
    soups: Annotated[int | None, typer.Option(parser=options.count, metavar="N", help="How many soups to run.")] = None,
    patterns: Annotated[
        str | None, typer.Option(metavar="FILE", help="Run the patterns in this file, or in -, in place of soups.")
    ] = None,
    seed: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Soup n's seed is this and then n. By default a new one.")
    ] = None,
    symmetry: Annotated[str, typer.Option(metavar="NAME", help="One of apgsearch's, like D2_+1 or iC1.")] = "C1",
    max_generation: options.MaxGeneration = SOUP_MAX_GENERATION,
    max_period: Annotated[
        int, typer.Option(parser=options.count, metavar="P", help="A soup that leaves a longer period is unsettled.")
    ] = SOUP_MAX_PERIOD,
    min_lifespan: Annotated[
        int, typer.Option(parser=options.count, metavar="N", help="Keep soups that last this long as methuselahs.")
    ] = SOUP_MIN_LIFESPAN,
    rule: Annotated[
        str | None, typer.Option("--rule", metavar="RULE", help="By default Life, or the patterns' own.")
    ] = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Run random soups, or your own patterns, to their end, and count what they leave in the catalog."""

    def advice() -> str | None:
        if patterns is not None:
            return "To go on, give the same command again."
        return None if seed is None else f"To go on, give the same command with --seed {shlex.quote(seed)}"

    with resumable(advice), quadrat.open_catalog(path) as catalog, output.status_line() as show:
        pace, announced = output.Pace(), 0

        def watch(so_far: "quadrat.CensusResult") -> None:
            nonlocal seed, announced
            seed = so_far.seed
            show("")
            for number, discovery in enumerate(so_far.discoveries[announced:], announced):
                # A new catalog meets a great many still lifes, which are worth a line only while there are few.
                if not as_json and (discovery.entry.kind != "still-life" or number < _MOST_ANNOUNCED):
                    soup = f"soup:{discovery.soup}/{so_far.symmetry}" if patterns is None else discovery.soup
                    _announce(discovery.entry, soup, catalog.get(discovery.entry.id).name)
            announced = len(so_far.discoveries)
            again = "Counting again: " if so_far.soups < so_far.counted_before else ""
            noun = "soups" if patterns is None else "patterns"
            show(f"{again}{so_far.soups:,} of {so_far.total:,} {noun}  {pace.text(so_far.soups, so_far.total)}")

        result = catalog.census(
            soups,
            patterns=patterns,
            rule=rule,
            rules=rules or (),
            seed=seed,
            symmetry=symmetry,
            max_generation=max_generation,
            max_period=max_period,
            min_lifespan=min_lifespan,
            workers=workers,
            scheduler=scheduler,
            watch=watch,
        )
        show("")
        if as_json:
            output.print_json(result)
        else:
            _print(result, catalog, of_soups=patterns is None)


def _announce(entry: "quadrat.Entry", soup: str, name: str | None) -> None:
    what = f"long-lived soup, {entry.lifespan:,} generations" if entry.lifespan else f"new {entry.kind}"
    words = what, entry.apgcode, name and f"({name})", f"in {soup}"
    print(output.printable(" ".join(filter(None, words))), file=sys.stderr)


def _name(code: str, result: "quadrat.CensusResult", catalog: "quadrat.Catalog") -> str | None:
    """Return the name that an object's entry shows. A census that stores nothing may have objects with no entry."""
    rule = result.loaded_rule
    if code in result.engines:
        names = [entry.name for entry in catalog.query(note=code, rule=rule) if entry.name]
        return names[0] if names else result.engines[code]
    names = [entry.name for entry in catalog.query(apgcode=code, rule=rule) if entry.name]
    return names[0] if names else quadrat.name_of(code, rule, catalog=catalog)


def _print(result: "quadrat.CensusResult", catalog: "quadrat.Catalog", of_soups: bool) -> None:
    noun = "soups" if of_soups else "patterns"
    total = sum(result.census.values())
    if total:
        rows = [
            [count, f"{count / total:7.2%}", output.shortened(code, 50), _name(code, result, catalog)]
            for code, count in list(result.census.items())[:_MOST_LISTED]
        ]
        output.print_columns(["count", "  share", "apgcode", "name"], rows)
        print()
    fields = {
        "rule": result.rule,
        "symmetry": result.symmetry if of_soups else None,
        "seed": result.seed if of_soups else None,
        noun: result.soups,
        "objects": total,
        "different": len(result.census),
        "new": len(result.new),
        f"growing {noun}": result.growing or None,
        f"unsettled {noun}": result.unsettled or None,
        "counted before": result.counted_before or None,
        "time": f"{result.search_seconds:.1f} s",
    }
    output.print_fields({label: output.cell(value) for label, value in fields.items() if value is not None})
