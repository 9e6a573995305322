"""The front page, the paste box, the workbench and the API's page."""

import json
from itertools import zip_longest
from typing import Any
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

import quadrat
from quadrat import files
from quadrat.api.catalog import Catalog
from quadrat.counts import parse_count
from quadrat.errors import QuadratError
from quadrat.properties import KINDS, Entry, key_of
from quadrat.web import cards, json_api, limits, pasting
from quadrat.web.lookups import catalog_of, entry_of, run_of
from quadrat.web.rendering import render
from quadrat.web.workers import Refused

router = APIRouter()

# The API's page offers to try each route, with these queries where it needs one.
_EXAMPLES = {
    "/api/objects": "?rule=Life&kind=oscillator&period=3..8&sort=-heat&limit=3",
    "/api/objects/{number}/colourings": "?colours=2",
    "/api/records": "?rule=HighLife",
    "/api/compare": "?first=census&second=Catagolue&limit=3",
}
_SAMPLE_KEYS = ("id", "name", "apgcode", "period", "speed", "population", "rle")
_SHELVES, _ON_A_SHELF = 12, 7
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
        shelves.append((name, kinds, cards.cards_of(catalog.rule_of, _showpieces(catalog, name, kinds))))
    return render(request, "front.html", total=catalog.count(tallies=False), rules=names, shelves=shelves)


def _showpieces(catalog: Catalog, rule: str, kinds: dict[str, int]) -> list[Entry]:
    """Return a rule's most colourful and commonest entries, taking each kind in turn."""
    commonest = [
        catalog.query(rule=rule, kind=kind, sort="-occurrences", limit=200) for kind in KINDS[:6] if kind in kinds
    ]
    some = [sorted(entries, key=lambda entry: -(entry.colours or 0)) for entries in commonest]
    chosen = [entry for row in zip_longest(*some) for entry in row if entry and entry.has_cells][:_ON_A_SHELF]
    return sorted(chosen, key=lambda entry: KINDS.index(entry.kind))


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
        source, title, key = {"entry": entry}, found.name, _key_of_cells(found)
    elif run is not None:
        # The generation is pinned, since the run may have gone further by the time that the page is reloaded.
        saved = run_of(request, run)
        if generation is None:
            return RedirectResponse("/view?" + urlencode({"run": run, "generation": saved.generation}))
        source, title, key = {"run": run, "generation": generation}, run, ""
    options = {"source": source, "editable": True, "storageKey": f"quadrat {request.url.query}", "sourceKey": key}
    return render(request, "view.html", title=title, options=options)


def _key_of_cells(entry: Entry) -> str:
    """Return a key by which a tab knows whether an id still means the cells that it opened with."""
    return entry.tree.root if entry.tree else key_of(entry.rle or "")


@router.get("/api")
def api(request: Request) -> Response:
    ships = catalog_of(request).query(rule="Life", kind="spaceship", limit=1)
    sample = json.dumps([{key: getattr(ship, key) for key in _SAMPLE_KEYS} for ship in ships], indent=2)
    examples = dict(_EXAMPLES)
    match catalog_of(request).count_sources():
        case [first, second, *_]:
            examples["/api/compare"] = "?" + urlencode({"first": first, "second": second, "limit": 3})
    values = {"server": request.base_url, "sample": sample, "examples": examples}
    return render(request, "api.html", paths=request.app.openapi()["paths"], **values)
