"""The JSON API."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response

import quadrat
from quadrat import files
from quadrat.api.catalog import Catalog
from quadrat.errors import QuadratError
from quadrat.properties import Entry, Run, label_of
from quadrat.web import limits, pasting, syntheses, wording
from quadrat.web.lookups import catalog_of, entry_of, filters_of
from quadrat.web.paste_queue import too_large

router = APIRouter()

_FILTERS = [{"name": field, "in": "query", "schema": {"type": "string"}} for field in Catalog.FIELDS]
_TEXT = {"requestBody": {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}}


@router.get(
    "/objects",
    openapi_extra={"parameters": _FILTERS},
    response_model=None,
    responses={200: {"model": list[Entry] | list[quadrat.Group]}},
)
def objects(
    request: Request,
    response: Response,
    sort: str | None = None,
    group_by: str | None = None,
    limit: Annotated[int, Query(ge=0)] = 100,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> list[dict[str, Any]]:
    """The list of `catalog query`, with any field as a filter. A limit of 0 is all, and by default it is 100.

    With `group_by` it lists each `value` of that field, with its `count` and its `first` entry. The header
    X-Total-Count has the number of entries that match, and Link leads to the next page if there is one.
    """
    catalog, filters = catalog_of(request), filters_of(request, ("sort", "group_by", "limit", "offset"))
    # One more than the limit shows whether there is a next page.
    found = catalog.query(sort=sort, group_by=group_by, limit=limit and limit + 1, offset=offset, **filters)
    response.headers["X-Total-Count"] = str(catalog.count(**filters))
    if 0 < limit < len(found):
        response.headers["Link"] = f'<{request.url.include_query_params(offset=offset + limit)}>; rel="next"'
    return [asdict(each) for each in found[: limit or None]]


@router.get("/objects/{number}", response_model=None, responses={200: {"model": Entry}})
def entry(request: Request, number: int) -> dict[str, Any]:
    """One entry."""
    return asdict(entry_of(request, number))


@router.get("/objects/{number}/text", response_class=Response)
def text(
    request: Request,
    number: int,
    format: Literal["rle", "macrocell", "apgcode", "cellarray"] = "rle",
    colouring: str | None = None,
) -> Response:
    """An entry, or one of its colourings, as a file. An entry that has a `tree` is too large for rle and cellarray."""
    catalog, found = catalog_of(request), entry_of(request, number)
    if colouring:
        content = quadrat.dumps(syntheses.coloured(catalog, found, colouring), format=format)
    elif found.tree and format in ("rle", "cellarray"):
        raise QuadratError(f"{label_of(found)} is too large to list; ask for format=macrocell")
    elif format != "apgcode":
        content = quadrat.dumps(catalog.load(found), format=format)
    elif not found.apgcode:
        raise QuadratError(f"a {found.kind} has no apgcode")
    else:
        content = wording.apgcode_text(found)
    headers = {"Content-Disposition": f'attachment; filename="{wording.file_name(found, format)}"'}
    return Response(content, media_type="text/plain", headers=headers)


@router.get("/objects/{number}/colourings")
def colourings(
    request: Request,
    number: int,
    colours: Annotated[int | None, Query(ge=1)] = None,
    known: bool = False,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> dict[str, Any]:
    """Its shape's lasting colourings, with periods and costs: those with so many `colours`, or a `known` recipe.

    The `total` is of `all` that last, or else only of those with a recipe. Unless the list is `exhaustive`, the
    catalog's steps may give cheaper recipes.
    """
    catalog, entry = catalog_of(request), entry_of(request, number)
    found = syntheses.colourings_of(catalog, entry, colours=colours, known=known, offset=offset, count=limit)
    if found is None:
        return {"colourings": [], "total": 0, "all": False, "exhaustive": False}
    rows = [_keys(row, "colours period cost rle", colouring=syntheses.code_of(row.pattern)) for row in found.rows]
    return {"colourings": rows, "total": found.total, "all": found.all_listed, "exhaustive": found.exhaustive}


@router.get("/objects/{number}/recipes")
def recipes(
    request: Request, number: int, colouring: str | None = None, limit: Annotated[int, Query(ge=1, le=10)] = 1
) -> list[dict[str, Any]]:
    """The cheapest known recipes for an entry, or for one of its colourings.

    Unless a recipe is `exhaustive`, the catalog's steps had too many colourings to try, and may give a cheaper one.
    """
    catalog, found = catalog_of(request), entry_of(request, number)
    chosen = syntheses.coloured(catalog, found, colouring) if colouring else None
    recipes, listed = syntheses.recipes_of(catalog, found, chosen, limit), []
    if recipes.limit:
        raise QuadratError(recipes.limit)
    for recipe in recipes.known:
        steps = [
            _keys(step, "gliders generations source rle", any_colour=len(step.any_colour)) for step in recipe.steps
        ]
        listed.append(_keys(recipe, "cost sheet", exhaustive=recipes.exhaustive, steps=steps))
    return listed


def _keys(value: object, attributes: str, **others: object) -> dict[str, Any]:
    """Return some attributes of a value that holds a pattern, which `asdict` can't copy, and some other keys."""
    return {key: getattr(value, key) for key in attributes.split()} | others


@router.get("/records", response_model=None, responses={200: {"model": quadrat.Records}})
def records(request: Request, rule: str = "Life") -> dict[str, Any]:
    """This catalog's smallest oscillator and gun of each period and spaceship of each speed, and the `gaps`."""
    catalog = catalog_of(request)
    return asdict(catalog.records(pasting.named_rule(rule, catalog)))


@router.get("/compare", response_model=None, responses={200: {"model": list[quadrat.Comparison]}})
def compare(
    request: Request,
    first: str,
    second: str,
    rule: str | None = None,
    soups: str | None = None,
    limit: Annotated[int, Query(ge=0)] = 100,
) -> list[dict[str, Any]]:
    """The list of `catalog compare`: how common each object is in two sources, the greatest deviations first.

    A limit of 0 is all, and by default it is 100.
    """
    catalog = catalog_of(request)
    chosen = pasting.named_rule(rule, catalog) if rule else None
    return [asdict(row) for row in catalog.compare(first, second, rule=chosen, soups=soups, limit=limit)]


@router.get("/stats")
def stats(request: Request) -> dict[str, Any]:
    """The counts of `catalog stats`."""
    return dict(catalog_of(request).stats())


@router.get("/runs", response_model=None, responses={200: {"model": list[Run]}})
def runs(request: Request) -> list[dict[str, Any]]:
    """The saved runs, with their checkpoints."""
    return list(map(asdict, catalog_of(request).runs.list()))


@router.post("/identify", openapi_extra=_TEXT)
async def identify(request: Request, rule: str = "", number: int = 1) -> dict[str, Any]:
    """What `identify` says of the text in the request's body. `rule` overrides the text's own.

    The result has the number of `patterns` in the text, and `number` picks one of them.
    """
    text = files.decode(await body_of(request, limits.PASTE_BYTES))
    found = await request.app.state.pastes.identify(request, text, rule, number, override=True)
    notes = found.warnings
    if found.patterns > 1 and number == 1:
        notes = [*notes, f"This is the first of {found.patterns} patterns."]
    return {**asdict(found.identity), "warnings": notes, "patterns": found.patterns}


async def body_of(request: Request, most: int) -> bytes:
    """Return a request's body, which may have up to `most` bytes."""
    if request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "other sites may not send patterns here")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large()
    return bytes(body)
