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
    soups: Annotated[int, typer.Option(parser=options.count, metavar="N", help="How many soups to run.")],
    seed: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Soup n's seed is this and then n. By default a new one.")
    ] = None,
    symmetry: Annotated[str, typer.Option(metavar="NAME", help="One of apgsearch's, like D2_+1 or C4_4.")] = "C1",
    max_generation: options.MaxGeneration = SOUP_MAX_GENERATION,
    max_period: Annotated[
        int, typer.Option(parser=options.count, metavar="P", help="A soup that leaves a longer period is unsettled.")
    ] = SOUP_MAX_PERIOD,
    min_lifespan: Annotated[
        int, typer.Option(parser=options.count, metavar="N", help="Keep soups that last this long as methuselahs.")
    ] = SOUP_MIN_LIFESPAN,
    rule: Annotated[str, typer.Option("--rule", metavar="RULE")] = "Life",
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Run random soups to their end, and count what they leave in the catalog."""
    chosen = quadrat.load_rule(rule, rules=rules or ())

    def advice() -> str | None:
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
                    _announce(discovery, so_far.symmetry, catalog.get(discovery.entry.id).name)
            announced = len(so_far.discoveries)
            again = "Counting again: " if so_far.soups < so_far.counted_before else ""
            show(f"{again}{so_far.soups:,} of {soups:,} soups  {pace.text(so_far.soups, soups)}")

        result = catalog.census(
            soups,
            rule=chosen,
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
            _print(result, chosen, catalog)


def _announce(discovery: "quadrat.Discovery", symmetry: str, name: str | None) -> None:
    entry = discovery.entry
    what = f"long-lived soup, {entry.lifespan:,} generations" if entry.lifespan else f"new {entry.kind}"
    words = what, entry.apgcode, name and f"({name})", f"in soup:{discovery.soup}/{symmetry}"
    print(output.printable(" ".join(filter(None, words))), file=sys.stderr)


def _name(code: str, rule: "quadrat.Rule", catalog: "quadrat.Catalog") -> str | None:
    """Return the name that an object's entry shows. A census that stores nothing may have objects with no entry."""
    names = [entry.name for entry in catalog.query(apgcode=code, rule=rule) if entry.name]
    return names[0] if names else quadrat.name_of(code, rule, catalog=catalog)


def _print(result: "quadrat.CensusResult", rule: "quadrat.Rule", catalog: "quadrat.Catalog") -> None:
    total = sum(result.census.values())
    if total:
        rows = [
            [count, f"{count / total:7.2%}", output.shortened(code, 50), _name(code, rule, catalog)]
            for code, count in list(result.census.items())[:_MOST_LISTED]
        ]
        output.print_columns(["count", "  share", "apgcode", "name"], rows)
        print()
    fields = {
        "rule": result.rule,
        "symmetry": result.symmetry,
        "seed": result.seed,
        "soups": result.soups,
        "objects": total,
        "different": len(result.census),
        "new": len(result.new),
        "growing soups": result.growing or None,
        "unsettled soups": result.unsettled or None,
        "counted before": result.counted_before or None,
        "time": f"{result.search_seconds:.1f} s",
    }
    output.print_fields({label: output.cell(value) for label, value in fields.items() if value is not None})
