"""`quadrat catalog records` and `quadrat catalog compare`"""

import math
import sys
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output

_TABLE_ROWS = 40


def records(
    rule: Annotated[str, typer.Option("--rule", metavar="RULE", help="The rule whose records are wanted.")] = "Life",
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List the smallest object of each period and speed."""
    with quadrat.open_catalog(path) as catalog:
        found = catalog.records(rule)
    if as_json:
        output.print_json(found)
        return
    tables = (("oscillators", "period"), ("spaceships", "speed"), ("guns", "period"))
    for kind, field in tables:
        if groups := getattr(found, kind):
            rows = [
                [each.value, each.count, each.first.population, each.first.id, _label(each.first)] for each in groups
            ]
            output.print_columns([field, kind, "least population", "id", "smallest"], rows)
            print()
    if found.gaps:
        gaps = ", ".join(f"{first:,}" if first == last else f"{first:,}..{last:,}" for first, last in found.gaps)
        print("\n".join(output.wrapped(f"This catalog has no oscillator of period {gaps}.", 100)))
    elif not (found.oscillators or found.spaceships or found.guns):
        print(f"This catalog has no oscillator, spaceship or gun in {output.printable(found.rule)}.", file=sys.stderr)


def _label(found: "quadrat.Entry | quadrat.Comparison") -> str:
    return output.shortened(found.name or found.apgcode or "", 50)


def compare(
    first: Annotated[str, typer.Argument(metavar="SOURCE", help="A source of counts, like census.")],
    second: Annotated[str, typer.Argument(metavar="OTHER", help="The one to compare it with, like Catagolue.")],
    rule: Annotated[
        str | None, typer.Option("--rule", metavar="RULE", help="By default the one that both have, or else Life.")
    ] = None,
    soups: Annotated[
        str | None, typer.Option(metavar="SYMMETRY", help="By default the one that both have, or else C1.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(parser=options.count, metavar="N", help=f"0 is all. By default {_TABLE_ROWS}, or all in JSON."),
    ] = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List what is commoner or rarer in one census."""
    if limit is None:
        limit = 0 if as_json else _TABLE_ROWS
    with quadrat.open_catalog(path) as catalog:
        found = catalog.compare(first, second, rule=rule, soups=soups, limit=limit)
        (first,), (second,) = catalog.count_sources(first), catalog.count_sources(second)
    if as_json:
        output.print_json(found)
        return
    print(output.printable(f"{first} against {second}, in {found[0].symmetry} soups of {found[0].rule}"), end="\n\n")
    rows = [[_label(each), *each.counts, _ratio(each), round(each.deviation, 1)] for each in found]
    output.print_columns(["object", first, second, "ratio", "deviation"], rows)
    if len(found) == limit:
        print(f"These are the first {limit:,}; --limit 0 lists all.", file=sys.stderr)


def _ratio(found: "quadrat.Comparison") -> str:
    if found.ratio is None:
        return ""
    if found.error is None:
        return "0"
    # Both are given as far as the error's second digit.
    places = max(1 - math.floor(math.log10(found.error)), 0)
    return f"{found.ratio:,.{places}f} +- {found.error:,.{places}f}"
