"""Showing the catalog and patterns: in a web browser, and in a notebook."""

import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import TYPE_CHECKING

import quadrat
from quadrat.counts import parse_duration, parse_size
from quadrat.errors import QuadratError
from quadrat.files import MAX_TEXT_BYTES
from quadrat.web.limits import VIEW_MEMORY, VIEW_SECONDS

if TYPE_CHECKING:
    from quadrat import Catalog, Pattern
    from quadrat.web.viewer.widget import Viewer

USUAL_PORT = 8347


def browse(
    catalog: "Catalog",
    pattern: "Pattern | None" = None,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    open: bool = True,
    memory: int | str = VIEW_MEMORY,
    total_memory: int | str | None = None,
    time_limit: float | str = VIEW_SECONDS,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve a catalog's pages until Ctrl-C. The catalog is only read.

    Args:
        catalog: The catalog to show.
        pattern: A pattern to open in the workbench, in place of the front page.
        port: The port to listen on. By default it is 8347, or any that is free.
        host: The address to listen on. Whoever can reach it can read the catalog.
        open: Whether to open the page in a web browser.
        memory: The most for each view's tables, in bytes or as text like "4G".
        total_memory: The most for all views together. By default it is half of the machine's, or enough for one view.
        time_limit: The most time that a view may spend on one request, in seconds or as text like "2m".
        ready: Called with the page's address, once it can be opened.

    Raises:
        QuadratError: The address can't be listened on, or a size or time can't be read.
    """
    import uvicorn

    from quadrat.web.app import create_app

    local, seconds = host in ("127.0.0.1", "localhost"), parse_duration(time_limit)
    each, total = parse_size(memory), None if total_memory is None else parse_size(total_memory)
    with quadrat.open_catalog(catalog.file, read_only=True) as readable, _listening(host, port) as listener:
        app = create_app(readable, local, host=host, pattern=pattern, memory=each, total_memory=total, seconds=seconds)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        if pattern is not None:
            address += "view"
        ready(address)
        if open:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        # A page may send back all the cells of a large pattern. Frames are compressed already.
        config = uvicorn.Config(
            app,
            log_level="warning",
            timeout_graceful_shutdown=1,
            ws_max_size=MAX_TEXT_BYTES,
            ws_per_message_deflate=False,
        )
        uvicorn.Server(config).run([listener])


def view(
    pattern: "Pattern",
    *,
    editable: bool = True,
    memory: int | str = VIEW_MEMORY,
    time_limit: float | str = VIEW_SECONDS,
) -> "Viewer":
    """Return a live view of a pattern, to show in a notebook.

    Args:
        pattern: The pattern to start with.
        editable: Whether the view has tools for editing.
        memory: The most for the view's tables, in bytes or as text like "4G".
        time_limit: The most time that it may spend on one request, in seconds or as text like "2m".

    Returns:
        A widget, whose `pattern` is whatever the first has since been run or edited into.

    Raises:
        QuadratError: `pattern` is no Pattern, or anywidget is not installed.

    Example:
        >>> quadrat.view(quadrat.load("acorn")).pattern.population
        7
    """
    if not isinstance(pattern, quadrat.Pattern):
        raise QuadratError(f"give a Pattern, such as one from quadrat.load, and not {type(pattern).__name__}")
    try:
        from quadrat.web.viewer.widget import Viewer
    except ModuleNotFoundError:
        raise QuadratError("a view in a notebook needs anywidget: pip install anywidget") from None
    return Viewer(pattern, quadrat.Engine(memory=memory), parse_duration(time_limit), editable)


def _listening(host: str, port: int | None) -> socket.socket:
    """Return a socket on the port that was asked for, or else on the usual one or any that is free."""
    ports = (USUAL_PORT, 0) if port is None else (port,)
    for each in ports:
        try:
            return socket.create_server((host, each), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, TypeError, OverflowError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
    raise QuadratError(f"can't listen on {host}, port {ports[0]}: {cause}")
