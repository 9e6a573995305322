"""`quadrat solve catalyst`"""

import re
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.searching import Limit, keywords, listed, print_cap

_APPEARANCE = re.compile(
    r"(?P<part>.*?)(?:@(?P<first>[0-9]{1,9})(?:\.\.(?P<last>[0-9]{1,9}))?)?(?:@(?P<x>-?[0-9]+), *(?P<y>-?[0-9]+))?",
    re.DOTALL,
)


def _size(text: str) -> tuple[int, ...]:
    numbers = tuple(int(options.count(word)) for word in text.split(","))
    if len(numbers) != 2:
        raise typer.BadParameter("a spread is W,H, like 20,10")
    return numbers


def solve_catalyst(
    active: Annotated[
        str, typer.Argument(metavar="ACTIVE", help="The pattern whose course is to change.", show_default=False)
    ],
    catalysts: Annotated[
        list[str],
        typer.Option(
            "--with",
            metavar="PATTERN...",
            help="Still lifes or oscillators to place, files of them, or CatForce's lists.",
            show_default=False,
        ),
    ],
    # An option takes one value, so the others that follow --with arrive here.
    more_catalysts: Annotated[list[str] | None, typer.Argument(metavar="", hidden=True)] = None,
    count: Annotated[int, typer.Option(metavar="N", help="The most catalysts in a find.")] = 1,
    generations: Annotated[
        int,
        typer.Option(
            "-g", "--generations", parser=options.count, metavar="N", help="They must be whole again by then."
        ),
    ] = 100,
    shows: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART[@WHEN][@X,Y]",
            help="What must appear, perhaps in a generation or a range like 20..60, and at a place. May be repeated.",
        ),
    ] = None,
    stable: Annotated[int, typer.Option(metavar="N", help="They must stay whole for at least this long.")] = 10,
    temporary: Annotated[bool, typer.Option("--temporary", help="Let them be hit again after that.")] = False,
    sacrificial: Annotated[bool, typer.Option("--sacrificial", help="They need not come back at all.")] = False,
    earliest: Annotated[int, typer.Option(metavar="N", help="None may be touched before this generation.")] = 0,
    max_active: Annotated[
        int | None, typer.Option(metavar="N", help="The most generations in a row for which one may be disturbed.")
    ] = None,
    max_population: Annotated[
        int | None, typer.Option(parser=options.count, metavar="N", help="The most cells in any generation.")
    ] = None,
    region: Annotated[
        Any, typer.Option(parser=options.region, metavar="X,Y,W,H", help="A box that must hold each catalyst's centre.")
    ] = None,
    spread: Annotated[
        Any,
        typer.Option(parser=_size, metavar="W,H", help="The size of a box, anywhere, that must hold their centres."),
    ] = None,
    limit: Limit = 0,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Place objects that change an active pattern's course and come back whole."""
    asked = keywords(locals())
    start = asked["active"] = quadrat.load(active, rule=asked.pop("rule", None), rules=asked.pop("rules", ()))
    sources = [*catalysts, *asked.pop("more_catalysts", ())]
    asked["catalysts"] = [each for source in sources for each in quadrat.load_catalysts(source, rule=start.rule)]
    asked["shows"] = [_appearance(text, start.rule) for text in shows or ()]
    result = listed(quadrat.Catalog.solve_catalyst, path, asked)
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _appearance(text: str, rule: "quadrat.Rule") -> "quadrat.Appearance":
    parts = _APPEARANCE.fullmatch(text)
    assert parts is not None
    generations = (int(parts["first"]), int(parts["last"] or parts["first"])) if parts["first"] else None
    at = (int(parts["x"]), int(parts["y"])) if parts["x"] else None
    return quadrat.Appearance(quadrat.load(parts["part"], rule=rule), generations=generations, at=at)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _print(result: "quadrat.CatalystResult") -> None:
    """Print the best of each group as a whole RLE file, ready to paste, and then what the search has shown."""
    for number, group in enumerate(result.groups):
        find = result.finds[group.best]
        when = f"{_counted(find.count, 'catalyst')}, done at generation {find.recovered:,}"
        if find.hit_again is not None:
            when += (
                f", hit again at {find.hit_again:,} and {'whole' if find.is_whole_at_end else 'not whole'} at the end"
            )
        lines = find.rle.splitlines()
        # Golly reads a position only in the very first line.
        lines.insert(lines[0].startswith("#CXRLE"), f"#C Group {number:,}, of {_counted(group.size, 'find')}: {when}")
        print(*map(output.printable, lines), "", sep="\n")
    if result.finds:
        print(f"Found {len(result.finds):,}, in {_counted(len(result.groups), 'group')} of those that end alike.")
    print_cap(result.capped_at)
    if result.complete:
        claim = f"There is {'no other' if result.finds else 'none'} {_described(result.bounds)}."
        print(output.printable(claim), "The search is complete.")


def _described(bounds: dict[str, Any]) -> str:
    catalysts, generations = bounds["catalysts"], bounds["generations"]
    words = [f"with up to {_counted(bounds['count'], 'catalyst')} from the {len(catalysts):,} given"]
    words.append(f"touched from generation {bounds['earliest']:,} to {generations:,}")
    lasting = [each for each in catalysts if not each["sacrificial"]]
    if lasting:
        words.append(f"whole again {'by' if bounds['temporary'] else 'at'} {generations:,}")
        words.append(f"staying so for {_counted(bounds['stable'], 'generation')}")
    limits = {each["max_active"] for each in lasting}
    if limits - {None}:
        longest = "its own limit" if len(limits) > 1 else _counted(limits.pop(), "generation")
        words.append(f"each disturbed for at most {longest}")
    if any(each["fixed"] or each["forbidden"] or each["orientations"] != "*" for each in catalysts):
        words.append("keeping to the list's orientations and masks")
    if bounds["region"]:
        words.append(f"centred in the region {','.join(map(str, bounds['region']))}")
    if bounds["spread"]:
        words.append(f"spread over at most {bounds['spread'][0]:,} by {bounds['spread'][1]:,}")
    if bounds["max_population"]:
        words.append(f"with never more than {_counted(bounds['max_population'], 'cell')}")
    if bounds["shows"]:
        words.append("showing what must appear")
    return ", ".join([*words, f"in {bounds['rule']}"])
