"""The arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from quadrat import counts
from quadrat.errors import QuadratError


def _parser(parse: Callable[[str], int]) -> Callable[[str | int], int]:
    def parser(text: str | int) -> int:
        try:
            return parse(str(text))
        except QuadratError as error:
            raise typer.BadParameter(str(error)) from None

    return parser


count, size = _parser(counts.parse_count), _parser(counts.parse_size)

PatternArgument = Annotated[
    str,
    typer.Argument(
        metavar="PATTERN",
        help="A file, ARCHIVE.zip!MEMBER, - for standard input, a name such as gosper-gun, an apgcode, or RLE.",
        show_default=False,
    ),
]
RuleOverride = Annotated[
    str | None, typer.Option("--rule", metavar="RULE", help="Use this rule in place of the pattern's own.")
]
RuleFolders = Annotated[
    list[Path] | None,
    typer.Option("--rules", metavar="DIR", help="Look for rule files here too. May be repeated."),
]
FormatName = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="rle, macrocell, plaintext, life105, life106, apgcode, cellarray or cellarray-xml. "
        "By default the file's suffix decides.",
    ),
]
CatalogFile = Annotated[
    Path | None,
    typer.Option("--catalog", metavar="FILE", help="The database. By default QUADRAT_CATALOG, or else your own."),
]
MaxGeneration = Annotated[
    int, typer.Option(parser=count, metavar="N", help="Give up on a pattern whose fate isn't certain by then.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
