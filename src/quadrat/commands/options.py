"""The arguments and options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from quadrat import counts
from quadrat.commands.parameters import Argument, Option, misused
from quadrat.errors import QuadratError


def _parser(parse: Callable[[str], float]) -> Callable[[str | int], float]:
    def parser(text: str | int) -> float:
        try:
            return parse(str(text))
        except QuadratError as error:
            raise misused(str(error)) from None

    return parser


count, size, duration = map(_parser, (counts.parse_count, counts.parse_size, counts.parse_duration))


def region(text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    numbers = tuple(int(count(word)) for word in text.split(","))
    if len(numbers) != 4 or min(numbers[2:]) < 1:
        raise misused("a region is X,Y,W,H, with a width and height of at least 1, like -10,-10,20,20")
    return numbers


def _use_catalog(path: Path | None) -> Path | None:
    """Make a file the usual catalog, so that run:NAME and patterns' names are looked for there too."""
    if path:
        import logging

        os.environ["QUADRAT_CATALOG"] = str(path)
        # This has the library say so if the file is new, which may mean that its name was mistyped.
        logging.basicConfig(format="%(message)s")
        logging.getLogger("quadrat.catalog").setLevel(logging.INFO)
    return path


PatternArgument = Annotated[
    str,
    Argument(
        metavar="PATTERN",
        help="A file, ZIP!MEMBER, - for standard input, run:NAME, a name like gosper-gun, id:N, an apgcode, or RLE.",
        show_default=False,
    ),
]
RuleOverride = Annotated[
    str | None, Option("--rule", metavar="RULE", help="Use this rule in place of the pattern's own.")
]
RuleFolders = Annotated[
    list[Path] | None,
    Option("--rules", metavar="DIR", help="Look for rule files here too. May be repeated."),
]
FormatName = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORMAT",
        help="rle, macrocell, plaintext, life105, life106, apgcode, cellarray, cellarray-xml or sheet. "
        "By default the file's suffix decides.",
    ),
]
CatalogFile = Annotated[
    Path | None,
    Option(
        "--catalog",
        metavar="FILE",
        callback=_use_catalog,
        help="The database. By default QUADRAT_CATALOG, or your own.",
    ),
]
MaxGeneration = Annotated[
    int, Option(parser=count, metavar="N", help="Give up on a pattern whose fate isn't certain by then.")
]
OutputFile = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Write the result here, or with - to standard output."),
]
Memory = Annotated[
    int | None, Option(parser=size, metavar="SIZE", help="Stay within this, like 4G. By default, half the RAM.")
]
Threads = Annotated[
    int | None, Option(min=1, metavar="N", help="Use at most this many threads. By default, one for each core.")
]
Every = Annotated[
    float | None,
    Option(parser=duration, metavar="TIME", help="Checkpoint this often, like 90s or 10m. By default 60s."),
]
WorkerCount = Annotated[
    int | None, Option(min=1, max=4096, metavar="N", help="Processes to work in. By default, one for each core.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster whose scheduler is here.")]
ColourCount = Annotated[
    int | None, Option("--colours", "--colors", metavar="K", help="Only those with exactly K colours.")
]
# Typer would take a tuple for four separate words, so the type is left open. The value is a tuple of four, or None.
Region = Annotated[
    Any, Option(parser=region, metavar="X,Y,W,H", help="Crop the result to this box: its corner, then its size.")
]
EmbedRule = Annotated[
    bool,
    Option("--embed-rule", help="Put the rule's file after the RLE, for Golly 5 to run a rule that it lacks."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
