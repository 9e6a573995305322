"""An entry's own page, with its colourings and recipes."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

import quadrat
from quadrat.api.catalog import Catalog
from quadrat.errors import QuadratError
from quadrat.properties import Entry, Occurrence
from quadrat.rules.rule import Rule
from quadrat.web import cards, syntheses, wording
from quadrat.web.addresses import with_query
from quadrat.web.lookups import catalog_of, entry_of
from quadrat.web.rendering import render

router = APIRouter()

_COLOURINGS_TO_A_PAGE, _RECIPES = 60, 3


@dataclass(frozen=True)
class ColouringChoice:
    """Which of an entry's colourings its address picks, and which it lists."""

    colouring: str | None = None
    colours: Annotated[int | None, Query(ge=1)] = None
    known: bool = False
    page: Annotated[int | None, Query(ge=1)] = None


@router.get("/objects/{number}")
def entry(request: Request, number: int, choice: Annotated[ColouringChoice, Depends()]) -> Response:
    catalog, found = catalog_of(request), entry_of(request, number)
    rule, colouring = catalog.rule_of(found), choice.colouring
    chosen = syntheses.coloured(catalog, found, colouring) if colouring else None
    formats = {
        "RLE": found.rle,
        "macrocell": found.tree,
        "apgcode": found.apgcode,
        "CellArray": found.rle and rule.states == 2,
    }
    text_url = f"/api/objects/{number}/text?format="
    values: dict[str, Any] = {
        "entry": found,
        "one_of": wording.class_sizes(catalog).get(wording.class_of(found)),
        "source": _source_of(catalog, found),
        "downloads": {label: text_url + label.lower() for label, applies in formats.items() if applies},
        "links": wording.links_of(found, rule, catalog),
        "colouring": chosen,
        "recipes": syntheses.recipes_of(catalog, found, chosen, _RECIPES),
        "can_make": lambda occurrence: _can_make_soups(occurrence, rule),
    }
    # Pricing every colouring takes longer than the rest of the page, so it is fetched later unless it was asked for.
    if choice.page and not colouring:
        values |= _colourings(catalog, found, choice)
    elif (variant := syntheses.colour_rule(catalog, found)) and variant.states - 1 <= syntheses.MAX_COLOURS:
        values["colourings_from"] = f"/objects/{number}/colourings?{request.url.query}"
    return render(request, "entry.html", **values)


def _source_of(catalog: Catalog, entry: Entry) -> dict[str, Any] | None:
    """Return what an entry's viewer opens. One that has a tree is read by the viewer's own process."""
    if entry.tree:
        return {"entry": entry.id}
    return {"text": quadrat.dumps(catalog.load(entry))} if entry.rle else None


@router.get("/objects/{number}/colourings")
def colourings(request: Request, number: int, choice: Annotated[ColouringChoice, Depends()]) -> Response:
    """Return the part of an entry's page that lists its colourings."""
    return render(request, "colourings.html", **_colourings(catalog_of(request), entry_of(request, number), choice))


def _colourings(catalog: Catalog, entry: Entry, choice: ColouringChoice) -> dict[str, Any]:
    def link(anchor: str = "colourings", **changes: object) -> str:
        return f"{with_query(f'/objects/{entry.id}', vars(choice) | changes)}#{anchor}"

    page, size = choice.page or 1, _COLOURINGS_TO_A_PAGE
    table = syntheses.colourings_of(
        catalog, entry, colours=choice.colours, known=choice.known, offset=(page - 1) * size, count=size
    )
    if table is None:
        raise QuadratError("this entry's colourings are not shown here")
    stamps = []
    for row in table.rows:
        code = syntheses.code_of(row.pattern)
        href, picture = link("recipes", colouring=code), cards.thumbnail(row.pattern)
        stamps.append(cards.Stamp(href, picture, row.colours, row.period, row.cost, code == choice.colouring))
    paging = {"link": link, "page": page, "pages": -(-table.total // size)}
    return {
        "stamps": stamps,
        "table": table,
        "variant": syntheses.colour_rule(catalog, entry),
        "choice": choice,
    } | paging


def _can_make_soups(occurrence: Occurrence, rule: Rule) -> bool:
    """Return whether `quadrat.soup` makes the soups that were counted. apgsearch's have two states in any rule."""
    if occurrence.soup == "apgsearch" and rule.states > 2:
        return False
    try:
        quadrat.soup("", rule=rule, symmetry=occurrence.symmetry)
    except QuadratError:
        return False
    return True
