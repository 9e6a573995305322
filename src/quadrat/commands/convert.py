"""`quadrat convert`"""

from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output, patterns


def convert(
    pattern: options.PatternArgument,
    out: Annotated[
        Path,
        typer.Argument(metavar="OUT", help="The file to write, or - for standard output.", show_default=False),
    ],
    format_name: options.FormatName = None,
    every: Annotated[bool, typer.Option("--all", help="Convert every pattern of a collection or zip.")] = False,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a pattern in another format."""
    patterns.check_destination(out, format_name, as_json)
    if every:
        found = list(quadrat.load_all(pattern, rule=rule, rules=rules or ()))
    else:
        found = [quadrat.load(pattern, rule=rule, rules=rules or ())]
    patterns.write(found, out, format_name)
    if as_json:
        output.print_json([patterns.summary(each) for each in found] if every else patterns.summary(found[0]))
    elif out != patterns.STANDARD_OUTPUT and every:
        output.print_fields({"patterns": f"{len(found):,}"})
    elif out != patterns.STANDARD_OUTPUT:
        patterns.print_summary(found[0])
