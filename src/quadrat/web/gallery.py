"""The gallery: the entries that pass some filters, one by one or in groups."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from quadrat.api.catalog import Catalog
from quadrat.errors import QuadratError, collected_warnings, quoted
from quadrat.web import cards, pasting, wording
from quadrat.web.addresses import with_query
from quadrat.web.limits import PAGE
from quadrat.web.lookups import catalog_of, filters_of
from quadrat.web.rendering import render

router = APIRouter()

# These fields have few enough values for all their groups to be counted.
_GROUPS = ("period", "speed", "population", "discoverer", "year", "cost", "colours", "kind", "rule")


@router.get("/objects")
def gallery(request: Request, sort: str = "", group_by: str = "", page: Annotated[int, Query(ge=1)] = 1) -> Response:
    catalog, asked = catalog_of(request), {key: value for key, value in request.query_params.items() if value}

    def link(**changes: object) -> str:
        """Return this page's address with some parameters changed, or with None removed."""
        return with_query("/objects", {key: request.query_params.getlist(key) for key in asked} | changes)

    values = {"asked": asked, "page": page, "link": link, "groupings": _GROUPS}
    values["rules"] = wording.in_menu_order(catalog.rules())
    try:
        with collected_warnings() as notes:
            filters: dict[str, Any] = filters_of(request, ("sort", "group_by", "page")) | {"tallies": False}
            total = catalog.count(**filters)
            if group_by:
                values |= _groups(catalog, filters, group_by, sort, page)
            else:
                # A search by name has the best match first.
                values |= _entries(catalog, filters, sort or ("" if "name" in asked else "-occurrences"), page)
                values["pages"] = -(-total // PAGE)
        if "rule" in asked:
            asked["rule"] = pasting.named_rule(asked["rule"], catalog).name
    except QuadratError as error:
        return render(request, "gallery.html", 400, problem=wording.for_a_page(str(error)), **values)
    if "name" in asked and not total:
        # The name may be right, and another filter the cause.
        values["named"] = catalog.count(name=asked["name"], tallies=False)
        values["close"] = catalog.similar_names(asked["name"])
    return render(request, "gallery.html", total=total, notes=notes, **values)


def _entries(catalog: Catalog, filters: dict[str, Any], sort: str, page: int) -> dict[str, Any]:
    entries = catalog.query(sort=sort or None, limit=PAGE, offset=(page - 1) * PAGE, **filters)
    sources = catalog.count_sources(filters["source"]) if "source" in filters else None
    return {"cards": cards.cards_of(catalog.rule_of, entries, sort, sources)}


def _groups(catalog: Catalog, filters: dict[str, Any], field: str, sort: str, page: int) -> dict[str, Any]:
    if field not in _GROUPS:
        raise QuadratError(f"the gallery groups by {', '.join(_GROUPS)}; not by {quoted(field)}")
    every = catalog.query(group_by=field, sort=sort or None, **filters)
    groups = every[(page - 1) * PAGE :][:PAGE]
    firsts = cards.cards_of(catalog.rule_of, [group.first for group in groups], sort)
    return {
        "groups": list(zip(groups, firsts, strict=True)),
        "group_count": len(every),
        "pages": -(-len(every) // PAGE),
    }
