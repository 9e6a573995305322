"""The application: its parts, its headers and its errors."""

import asyncio
import hashlib
import pickle
import socket
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware

import quadrat
from quadrat.api.catalog import Catalog
from quadrat.errors import CatalogError, QuadratError, quoted
from quadrat.jit.memory import default_limit
from quadrat.web import entry_pages, gallery, json_api, pages, questions, run_pages, sockets, wording, workers
from quadrat.web.limits import MEMORY_BESIDES_TABLES, PLOTS_AT_ONCE, VIEW_MEMORY, VIEW_SECONDS
from quadrat.web.paste_queue import PasteQueue
from quadrat.web.rendering import render
from quadrat.web.scripts import STATIC

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


def create_app(
    catalog: Catalog,
    local: bool = True,
    *,
    host: str = "localhost",
    pattern: "quadrat.Pattern | None" = None,
    memory: int = VIEW_MEMORY,
    total_memory: int | None = None,
    seconds: float = VIEW_SECONDS,
) -> FastAPI:
    """Return the application that serves a catalog's pages.

    If it is `local`, other sites can't reach it by pointing a name of theirs at this machine.
    The workbench opens with `pattern`. Each view may have `memory`, and spend `seconds` on a request.
    All workers together may have `total_memory`: by default half of the machine's, or enough for one view.
    """
    # The stock documentation pages load scripts from the internet.
    app = FastAPI(
        title="Quadrat", version=quadrat.__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None
    )
    pickled = None if pattern is None else pickle.dumps(pattern)
    total_memory = total_memory or max(default_limit(), memory + MEMORY_BESIDES_TABLES)
    supervisor = workers.Supervisor(workers.Setup(catalog.file, memory, seconds, pickled), total_memory)
    app.state.catalog, app.state.supervisor, app.state.pastes = catalog, supervisor, PasteQueue(supervisor)
    app.state.views = sockets.Views(supervisor, {"localhost", host.lower(), socket.gethostname().lower()})
    app.state.plotting = asyncio.Semaphore(PLOTS_AT_ONCE)
    # By this, a tab that is reloaded knows whether the server has another pattern than the one that it opened with.
    app.state.pattern_key = hashlib.sha256(pickled or b"").hexdigest()
    app.state.pattern_name = pattern.name if pattern else None
    app.include_router(json_api.router, prefix="/api")
    for module in (pages, gallery, entry_pages, questions, run_pages, sockets):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    if local:
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    for kind in (QuadratError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _failure)

    @app.middleware("http")
    async def add_headers(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    return app


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, "there is no such page" if error.detail == "Not Found" else error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 400, "; ".join(map(_fault_text, error.errors()))
    else:
        status, message = 500 if isinstance(error, CatalogError) else 400, wording.for_a_page(str(error))
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message}, status)
    return render(request, "error.html", status, message=message)


def _fault_text(fault: dict[str, Any]) -> str:
    """Return what is wrong with one part of an address, in our words and not the validator's."""
    name = fault["loc"][-1]
    if fault["type"] == "missing":
        return f"the address needs a {name}"
    wanted = fault["msg"].removeprefix("Input should be ")
    if fault["type"].startswith("int_"):
        wanted = "a whole number"
    return f"the {name} must be {wanted}, not {quoted(str(fault['input']))}"
