"""The pages of the catalog, the paste box and the workbench."""

from itertools import zip_longest
from typing import Annotated, Any
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

import quadrat
from quadrat import files
from quadrat.api.catalog import Catalog
from quadrat.counts import parse_count
from quadrat.errors import QuadratError
from quadrat.properties import KINDS, Entry
from quadrat.web import cards, json_api, limits, pasting, syntheses, wording
from quadrat.web.limits import PAGE
from quadrat.web.lookups import catalog_of, entry_of, filters_of, run_of
from quadrat.web.rendering import render
from quadrat.web.workers import Refused

router = APIRouter()

SORTS = {
    "-occurrences": "Commonest",
    "population": "Smallest",
    "-population": "Largest",
    "-period": "Longest period",
    "-lifespan": "Longest life",
    "-speed": "Fastest",
    "cost": "Cheapest",
    "name": "Name",
    "-id": "Newest",
}
_SHELVES, _ON_A_SHELF = 12, 8
# A form may spend three bytes on a character. Text that is too long is still read, so that it can be given back.
_MOST_FORM_BYTES = 32 * limits.PASTE_BYTES


@router.get("/")
def front(request: Request) -> Response:
    catalog = catalog_of(request)
    rules = {name: dict(kinds) for name, kinds in catalog.stats()["rules"].items()}
    names = sorted(rules, key=lambda name: name != "B3/S23")
    shelves = []
    for name in names[:_SHELVES]:
        # A census's tallies are stored as entries of these kinds, but they are no objects.
        for kind in rules[name].keys() & {"growing", "unknown"}:
            rules[name][kind] = catalog.count(rule=name, kind=kind, tallies=False)
        kinds = {kind: rules[name][kind] for kind in KINDS if rules[name].get(kind)}
        shelves.append((name, kinds, cards.cards_of(catalog, _showpieces(catalog, name, kinds))))
    return render(request, "front.html", total=catalog.count(tallies=False), rules=names, shelves=shelves)


def _showpieces(catalog: Catalog, rule: str, kinds: dict[str, int]) -> list[Entry]:
    """Return a rule's most colourful and commonest entries, taking each kind in turn."""
    some = [catalog.query(rule=rule, kind=kind, sort="-occurrences", limit=200) for kind in KINDS[:6] if kind in kinds]
    some = [sorted(entries, key=lambda entry: -(entry.colours or 0)) for entries in some]
    chosen = [entry for row in zip_longest(*some) for entry in row if entry and entry.rle][:_ON_A_SHELF]
    return sorted(chosen, key=lambda entry: KINDS.index(entry.kind))


@router.get("/objects")
def gallery(request: Request, sort: str = "", page: Annotated[int, Query(ge=1)] = 1) -> Response:
    catalog, asked = catalog_of(request), {key: value for key, value in request.query_params.items() if value}
    # A search by name has the best match first.
    order = sort or (None if "name" in asked else "-occurrences")
    entries, total, sources, problem = [], 0, None, None
    try:
        filters: dict[str, Any] = filters_of(request, ("sort", "page")) | {"tallies": False}
        entries = catalog.query(sort=order, limit=PAGE, offset=(page - 1) * PAGE, **filters)
        total = catalog.count(**filters)
        sources = catalog.count_sources(filters["source"]) if "source" in filters else None
        if "rule" in asked:
            asked["rule"] = pasting.named_rule(asked["rule"], catalog).name
    except QuadratError as error:
        problem = str(error)
    kept = [(key, value) for key, value in request.query_params.multi_items() if key != "page" and value]
    values = {
        "cards": cards.cards_of(catalog, entries, order or "", sources),
        "asked": asked,
        "total": total,
        "page": page,
        "pages": -(-total // PAGE),
        "link": lambda number: "/objects?" + urlencode([*kept, ("page", number)]),
        "rules": sorted(catalog.rules(), key=lambda name: wording.rule_title(name).lower()),
        "sorts": SORTS,
        "close": catalog.similar_names(asked["name"]) if "name" in asked and not (total or problem) else (),
        "problem": problem,
    }
    return render(request, "gallery.html", 400 if problem else 200, **values)


@router.get("/objects/{number}")
def entry(request: Request, number: int, colouring: str | None = None) -> Response:
    catalog, found = catalog_of(request), entry_of(request, number)
    chosen = syntheses.coloured(catalog, found, colouring) if colouring else None
    recipes = syntheses.recipes_of(catalog, found, chosen, 3)
    sizes = {(c.rule, c.kind, c.period, c.structure, c.population): c.count for c in catalog.complete_classes()}
    values = {
        "entry": found,
        "one_of": sizes.get((found.rule, found.kind, found.period or 0, found.structure or "", found.population or 0)),
        "states": catalog.rule_of(found).states,
        "text": quadrat.dumps(catalog.load(found)) if found.rle else None,
        "links": wording.links_of(found, catalog.rule_of(found), catalog),
        "colourings": syntheses.colourings_of(catalog, found),
        "colouring": colouring,
        "recipes": recipes,
    }
    helpers = {"thumbnail": cards.thumbnail, "code_of": syntheses.code_of, "dumps": quadrat.dumps}
    return render(request, "entry.html", **values, **helpers)


@router.get("/identify")
async def paste_box(request: Request, text: str = "", rule: str = "") -> Response:
    return await _identified(request, text, rule) if text else render(request, "identify.html")


@router.post("/identify")
async def paste(request: Request) -> Response:
    form = parse_qs((await json_api.body_of(request, _MOST_FORM_BYTES)).decode("latin-1"))
    text, rule, number = (files.tidied(form.get(key, [""])[0]) for key in ("text", "rule", "number"))
    return await _identified(request, text, rule, number or "1")


@router.get("/soup")
async def soup(request: Request, rule: str, seed: str, symmetry: str = "C1") -> Response:
    def text() -> str:
        found = pasting.named_rule(rule, catalog_of(request))
        return quadrat.dumps(quadrat.soup(files.plain_text(seed), rule=found, symmetry=symmetry))

    return await _identified(request, await run_in_threadpool(text), "", soup={"seed": seed, "symmetry": symmetry})


async def _identified(request: Request, text: str, rule: str, number: str = "1", **values: Any) -> Response:
    """Return the page that says what a text is. Whatever goes wrong, the page has the text in it."""
    values |= {"text": text, "rule": rule}
    try:
        values["number"] = parse_count(number)
        answer = await request.app.state.pastes.identify(request, text, rule.strip(), values["number"])
    except QuadratError as error:
        patterns = error.patterns if isinstance(error, Refused) else 0
        return render(request, "identify.html", 400, problem=str(error), patterns=patterns, **values)
    except HTTPException as error:
        return render(request, "identify.html", error.status_code, problem=error.detail, **values)
    return render(request, "identify.html", answer=answer, found=answer.identity, **values)


@router.get("/view")
def workbench(
    request: Request,
    pattern: str | None = None,
    entry: int | None = None,
    run: str | None = None,
    generation: str | None = None,
) -> Response:
    source: dict[str, Any] | None = None
    title, key = request.app.state.pattern_name, request.app.state.pattern_key
    if pattern:
        source, title, key = {"text": pattern}, None, ""
    elif entry is not None:
        found = entry_of(request, entry)
        source, title, key = {"entry": entry}, found.name, found.apgcode or ""
    elif run is not None:
        # The generation is pinned, since the run may have gone further by the time that the page is reloaded.
        saved = run_of(request, run)
        if generation is None:
            return RedirectResponse("/view?" + urlencode({"run": run, "generation": saved.generation}))
        source, title, key = {"run": run, "generation": generation}, run, ""
    options = {"source": source, "editable": True, "storageKey": f"quadrat {key} {request.url.query}"}
    return render(request, "view.html", title=title, options=options)


@router.get("/api")
def api(request: Request) -> Response:
    return render(request, "api.html", paths=request.app.openapi()["paths"])
