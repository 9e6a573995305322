"""`quadrat browse`"""

import socket
import threading
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options
from quadrat.errors import QuadratError

_USUAL_PORT = 8347


def browse(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help=f"By default {_USUAL_PORT}, or any that is free.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. Whoever can reach it can read.")
    ] = "127.0.0.1",
    open_page: Annotated[bool, typer.Option("--open/--no-open", help="Open it in your web browser.")] = True,
    path: options.CatalogFile = None,
) -> None:
    """Browse the catalog in a web page."""
    import webbrowser

    import uvicorn

    from quadrat.web.app import create_app

    with quadrat.open_catalog(path) as catalog, _listening(host, port) as listener:
        app = create_app(catalog, local=host in ("127.0.0.1", "localhost"))
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        print(f"Browsing at {address}  (Ctrl-C stops)", flush=True)
        if open_page:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])


def _listening(host: str, port: int | None) -> socket.socket:
    cause = ""
    for each in (_USUAL_PORT, 0) if port is None else (port,):
        try:
            return socket.create_server((host, each), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, TypeError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
    raise QuadratError(f"can't listen on {host}, port {_USUAL_PORT if port is None else port}: {cause}")
