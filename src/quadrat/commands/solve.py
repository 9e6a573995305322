"""`quadrat solve`"""

import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import options, output, solve_catalyst, solve_rule
from quadrat.commands.searching import Limit, keywords, print_cap, resumable

app = typer.Typer(
    help="Find an object to order, or prove that none fits. Finds go into the catalog.", no_args_is_help=True
)

# On a terminal, a new partial result is printed at most this often.
_PARTIAL_SECONDS = 5

Columns = Annotated[int, typer.Option("--cols", metavar="C", help="The box's width.", show_default=False)]
Rows = Annotated[int, typer.Option(metavar="R", help="The box's height.", show_default=False)]
Symmetry = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="none; alike on left and right: odd, even, or gutter for an empty middle; or about the box's middle: "
        "diagonal, half-turn, quarter-turn or glide.",
    ),
]
On = Annotated[
    str | None, typer.Option(metavar="PATTERN", help="Cells that are alive in the first phase, with the box at (0, 0).")
]
Off = Annotated[str | None, typer.Option(metavar="PATTERN", help="Cells that are dead in the first phase.")]
RuleName = Annotated[str | None, typer.Option("--rule", metavar="RULE", help="By default Life.")]


@app.command()
def spaceship(
    speed: Annotated[
        str,
        typer.Option(
            "--speed",
            metavar="SPEED",
            help="Like 2c/5, 'c/4 diagonal' or '(2,1)c/6'. It is not reduced: 2c/4 asks for period 4.",
            show_default=False,
        ),
    ],
    cols: Columns,
    rows: Annotated[int | None, typer.Option(metavar="R", help="The box's height. By default, any length.")] = None,
    symmetry: Symmetry = "none",
    colours: options.ColourCount = None,
    on: On = None,
    off: Off = None,
    limit: Limit = 1,
    rule: RuleName = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find a spaceship of a given speed. An orthogonal one moves up or down."""
    _solve("spaceship", path, as_json, keywords(locals()))


@app.command()
def oscillator(
    period: Annotated[int, typer.Option(metavar="P", help="Just this period, and no shorter.", show_default=False)],
    rows: Rows,
    cols: Columns,
    symmetry: Symmetry = "none",
    colours: options.ColourCount = None,
    on: On = None,
    off: Off = None,
    limit: Limit = 1,
    rule: RuleName = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find an oscillator of a given period."""
    _solve("oscillator", path, as_json, keywords(locals()))


@app.command("still-life")
def still_life(
    rows: Rows,
    cols: Columns,
    symmetry: Symmetry = "none",
    colours: options.ColourCount = None,
    on: On = None,
    off: Off = None,
    limit: Limit = 1,
    rule: RuleName = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find a still life."""
    _solve("still-life", path, as_json, keywords(locals()))


@app.command()
def predecessor(
    pattern: options.PatternArgument,
    generations: Annotated[
        int, typer.Option("-g", "--generations", parser=options.count, metavar="N", help="How far to go back.")
    ] = 1,
    rows: Annotated[
        int | None, typer.Option(metavar="R", help="The box's height. By default the pattern's, plus 2 a generation.")
    ] = None,
    cols: Annotated[int | None, typer.Option(metavar="C", help="Its width, with the same default.")] = None,
    symmetry: Symmetry = "none",
    on: On = None,
    off: Off = None,
    limit: Limit = 1,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find a pattern that becomes just this one. It is not stored."""
    asked, target = keywords(locals()), quadrat.load(pattern, rule=rule, rules=rules or ())
    _solve("predecessor", path, as_json, asked | {"pattern": target, "rule": target.rule})


app.command("catalyst")(solve_catalyst.solve_catalyst)
app.command("rule")(solve_rule.solve_rule)


def _solve(kind: str, path: Path | None, as_json: bool, asked: dict[str, Any]) -> None:
    for name in asked.keys() & {"on", "off"}:
        asked[name] = _fixed_cells(asked[name], asked.get("rule"), asked.get("rules", ()))
    began = last_printed = time.monotonic()
    longest = printed = None

    def advice() -> str:
        partial = f"The longest partial result so far:\n{longest}\n\n" if longest != printed else ""
        return f"{partial}To go on, give the same command again."

    with resumable(advice), quadrat.open_catalog(path) as catalog, output.status_line() as show:

        def watch(now: "quadrat.SolveResult") -> None:
            nonlocal longest, printed, last_printed
            longest = now.longest
            if longest != printed and sys.stderr.isatty() and time.monotonic() > last_printed + _PARTIAL_SECONDS:
                show("")
                print(f"The longest partial result so far:\n{longest}\n", file=sys.stderr)
                printed, last_printed = longest, time.monotonic()
            searched = "" if now.searched is None else f"  Searched {now.searched:.1%}"
            show(f"Found {len(now.finds):,}{searched}  {time.monotonic() - began:,.0f} s")

        result = catalog.solve(kind, **asked, watch=watch)
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _fixed_cells(text: str, rule: Any, rules: Any) -> "quadrat.Pattern":
    """Load a pattern in its own rule, so that plain cells stand for any live state, or else in the search's."""
    try:
        return quadrat.load(text, rules=rules)
    except quadrat.FormatError:
        return quadrat.load(text, rule=rule, rules=rules)


def _print(result: "quadrat.SolveResult") -> None:
    """Print each find as a whole RLE file, ready to paste, and then what the search has shown."""
    for find in result.finds:
        if find.id is not None:
            print(output.printable(f"#C {find.name or output.shortened(find.apgcode or 'unnamed', 60)} (id:{find.id})"))
        print(*map(output.printable, find.rle.splitlines()), "", sep="\n")
    if result.finds:
        print(f"Found {len(result.finds):,}, of which {result.new:,} new to the catalog.")
    elif result.longest:
        print("The longest partial result:", *map(output.printable, result.longest.splitlines()), "", sep="\n")
    print_cap(result.capped_at)
    if result.complete:
        claim = f"There is {'no other' if result.finds else 'none'} {_described(result.bounds)}."
        print(output.printable(claim), "The search is complete.")
    elif result.ended and result.method == "rows":
        print("The search has ended, but it passes over a ship that ends as another does. With --rows it misses none.")


def _described(bounds: dict[str, Any]) -> str:
    length = "of any length" if bounds["rows"] is None else f"{bounds['rows']} rows"
    words = [f"in {bounds['cols']} columns and {length}"]
    if bounds["symmetry"] != "none":
        centre = "" if bounds["symmetry"] in ("odd", "even", "gutter") else " about the middle"
        words.append(f"with {bounds['symmetry']} symmetry{centre}")
    if bounds["fixed_cells"]:
        words.append("with those fixed cells")
    if bounds["colours"]:
        words.append(f"with {bounds['colours']} colours")
    if bounds["kind"] == "predecessor":
        words.append(f"{bounds['generations']} generation{'s' * (bounds['generations'] > 1)} back")
    elif bounds["kind"] == "oscillator":
        words.append(f"with a cell of period {bounds['period']}")
    elif bounds["kind"] == "spaceship":
        words.append(f"moving by {' or '.join(map(str, bounds['displacements']))} in period {bounds['period']}")
    return ", ".join([*words, f"in {bounds['rule']}"])
