"""The options that choose entries, which `catalog query` and `catalog export` share."""

from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import options

# These are other keywords of the calls that take filters.
_NO_FILTERS = {"self", "sort", "limit", "offset", "group_by", "format", "path", "soups"}
_NO_FILTERS |= {"catalog", "folder", "progress", "workers"}


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Rule = Annotated[str | None, _option("RULE", "In this rule.", "--rule")]
Kind = Annotated[str | None, _option("KIND", "Like oscillator, or gun,puffer.", "--kind")]
Period = Annotated[str | None, _option("RANGE", "3, 3..8, ..19 or 20..")]
Population = Annotated[str | None, _option("RANGE", "The least over all phases.")]
Speed = Annotated[str | None, _option("SPEED", "c/4, 'c/2 orthogonal' or diagonal.", "--speed")]
Lifespan = Annotated[str | None, _option("RANGE", "Generations until it settles.")]
Colours = Annotated[str | None, _option("RANGE", "How many colours it has.", "--colours", "--colors")]
Cost = Annotated[str | None, _option("RANGE", "Gliders in its cheapest known recipe, or none.")]
Added = Annotated[str | None, _option("DATES", "When it was added, like 2026-12-01.. or yesterday..")]
Name = Annotated[str | None, _option("TEXT", "A part of any of its names, or the start of its apgcode.")]
WorksIn = Annotated[str | None, _option("RULE", "It does just the same in this rule.")]
Contains = Annotated[str | None, _option("PATTERN", "It has this part or fragment, in any phase and orientation.")]
Where = Annotated[
    list[str] | None, _option("FIELD=VALUE", "Any other field, like heat=..4 or discoverer=Gosper. May be repeated.")
]
Sort = Annotated[
    str | None, _option("FIELDS", "Like period,heat. A minus puts the greatest first. By default, population.")
]
Limit = Annotated[int, typer.Option(parser=options.count, metavar="N", help="At most so many; 0 is all.")]
Offset = Annotated[int, typer.Option(parser=options.count, metavar="N", help="Leave out the first so many.")]


def spelt(field: str) -> str:
    return field.lower().lstrip("-").replace("-", "_").replace("color", "colour")


def keywords(
    catalog: "quadrat.Catalog", where: list[str] | None, contains: str | None, **given: str | None
) -> dict[str, Any]:
    """Return the filters that were given, as keywords of `Catalog.query`."""
    found: dict[str, Any] = {field: value for field, value in given.items() if value is not None}
    if contains is not None:
        found["contains"] = contains
    for condition in where or ():
        field, equals, value = (part.strip() for part in condition.partition("="))
        if not equals or spelt(field) in (*found, *_NO_FILTERS):
            raise typer.BadParameter(f"give each field once, as FIELD=VALUE; not {condition!r}", param_hint="--where")
        found[spelt(field)] = value
    if "tallies" in found:
        found["tallies"] = found["tallies"].lower() not in ("no", "false", "0")
    if "contains" in found:
        rule = found.get("rule")
        found["contains"] = quadrat.load(found["contains"], rule=rule and (catalog.rule(rule) or rule))
    return found
