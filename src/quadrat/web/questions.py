"""The pages that answer questions about a whole catalog: its records, and how two censuses differ."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from quadrat.errors import QuadratError
from quadrat.web import cards, pasting, wording
from quadrat.web.addresses import with_query
from quadrat.web.lookups import catalog_of
from quadrat.web.rendering import render

router = APIRouter()

_ROWS = 100


@router.get("/records")
def records(request: Request, rule: str = "Life") -> Response:
    catalog = catalog_of(request)
    found = catalog.records(pasting.named_rule(rule, catalog))
    shelves = {}
    for kind, groups in (("oscillator", found.oscillators), ("spaceship", found.spaceships), ("gun", found.guns)):
        shelves[kind] = list(
            zip(groups, cards.cards_of(catalog.rule_of, [group.first for group in groups]), strict=True)
        )
    return render(request, "records.html", records=found, shelves=shelves, rules=wording.in_menu_order(catalog.rules()))


@router.get("/compare")
def compare(
    request: Request,
    first: str = "",
    second: str = "",
    rule: str = "",
    soups: str = "",
    page: Annotated[int, Query(ge=1, le=1000)] = 1,
) -> Response:
    catalog, asked = catalog_of(request), {"first": first, "second": second, "rule": rule, "soups": soups}
    values: dict[str, Any] = {"sources": catalog.count_sources(), "rules": wording.in_menu_order(catalog.rules())}
    if first and second:
        try:
            chosen = pasting.named_rule(rule, catalog) if rule else None
            rows = catalog.compare(first, second, rule=chosen, soups=soups or None, limit=page * _ROWS + 1)
        except QuadratError as error:
            return render(request, "compare.html", 400, asked=asked, problem=wording.for_a_page(str(error)), **values)
        values["rows"] = rows[(page - 1) * _ROWS :][:_ROWS]
        values["more"] = len(rows) > page * _ROWS and with_query("/compare", {**asked, "page": page + 1})
    return render(request, "compare.html", asked=asked, **values)
