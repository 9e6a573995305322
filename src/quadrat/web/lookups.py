"""From a request's parameters to things in the catalog, for the pages and the API alike."""

from typing import Any

from fastapi import HTTPException, Request

import quadrat
from quadrat.api.catalog import Catalog
from quadrat.errors import QuadratError, quoted
from quadrat.properties import Entry, Run
from quadrat.web import pasting

_MOST_PARAMETERS = 50
_MOST_PART_CELLS = 10_000


def catalog_of(request: Request) -> Catalog:
    return request.app.state.catalog  # type: ignore[no-any-return]


def filters_of(request: Request, others: tuple[str, ...]) -> dict[str, Any]:
    """Return the query's parameters as filters, but for `others` and empty ones.

    Rules and patterns are read here, so that none is taken as a path.
    """
    catalog, given = catalog_of(request), request.query_params.multi_items()
    if len(given) > _MOST_PARAMETERS:
        raise QuadratError(f"a query may have at most {_MOST_PARAMETERS} parameters")
    texts: dict[str, list[str]] = {}
    for key, text in given:
        if text and key not in others:
            texts.setdefault(key.lower().replace("-", "_"), []).append(text)
    if clash := texts.keys() & {"sort", "limit", "offset", "group_by", "tallies", "self"}:
        raise QuadratError(f"there is no field {quoted(clash.pop())}")
    filters: dict[str, list[Any]] = dict(texts)
    for key in texts.keys() & {"rule", "works_in"}:
        filters[key] = [pasting.named_rule(name, catalog) for name in texts[key]]
    if "contains" in texts:
        rule = filters.get("rule", [None])[0]
        filters["contains"] = [_part(pasting.readings(text, rule, lambda: catalog)[0]()) for text in texts["contains"]]
    return {key: values if values[1:] else values[0] for key, values in filters.items()}


def _part(pattern: "quadrat.Pattern") -> "quadrat.Pattern":
    if pattern.population > _MOST_PART_CELLS:
        raise QuadratError(f"a part to look for may have at most {_MOST_PART_CELLS:,} cells")
    return pattern


def entry_of(request: Request, number: int) -> Entry:
    for entry in catalog_of(request).query(id=max(number, 0), limit=1):
        return entry
    raise HTTPException(404, f"there is no entry {number}")


def run_of(request: Request, name: str) -> Run:
    for run in catalog_of(request).runs.list():
        if run.name == name:
            return run
    raise HTTPException(404, f"there is no run {quoted(name)}")
