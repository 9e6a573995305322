"""`quadrat convert`"""

import sys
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
    region: options.Region = None,
    strip_marks: Annotated[
        bool, typer.Option("--strip-marks", help="Take a History, Super or Investigator pattern to its plain rule.")
    ] = False,
    embed_rule: options.EmbedRule = False,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a pattern in another format."""
    patterns.check_destination(out, format_name, as_json, embed_rule)
    is_printed = out == patterns.STANDARD_OUTPUT
    result = quadrat.convert(
        pattern,
        sys.stdout.buffer if is_printed else out,
        format=format_name,
        all=every,
        rule=rule,
        rules=rules or (),
        region=region,
        strip_marks=strip_marks,
        embed_rule=embed_rule,
    )
    if is_printed:
        sys.stdout.flush()
    elif isinstance(result, list) and as_json:
        output.print_json([patterns.summary(each.pattern) for each in result])
    elif isinstance(result, list):
        output.print_fields({"patterns": f"{len(result):,}"})
    elif as_json:
        output.print_json(patterns.summary(result.pattern))
    else:
        patterns.print_summary(result.pattern)
