"""The commands `quadrat browse` and `quadrat view`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import quadrat
from quadrat.commands import options
from quadrat.web import limits, server

Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help=f"By default {server.USUAL_PORT}, or any that is free."),
]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Listen here. Whoever can reach it can read.")]
Open = Annotated[bool, typer.Option("--open/--no-open", help="Open it in your web browser.")]
Memory = Annotated[
    int,
    typer.Option(
        parser=options.size, metavar="SIZE", help="The most for each view. By default 1G.", show_default=False
    ),
]
TotalMemory = Annotated[
    int | None,
    typer.Option(
        parser=options.size, metavar="SIZE", help="The most for all views together. By default half of the machine's."
    ),
]
TimeLimit = Annotated[
    float, typer.Option(parser=options.duration, metavar="TIME", help="The most for a view to spend on one request.")
]


def browse(
    port: Port = None,
    host: Host = "127.0.0.1",
    open_page: Open = True,
    memory: Memory = limits.VIEW_MEMORY,
    total_memory: TotalMemory = None,
    time_limit: TimeLimit = limits.VIEW_SECONDS,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Browse the catalog in a web page."""
    allowed = {"memory": memory, "total_memory": total_memory, "time_limit": time_limit}
    _serve(path, None, as_json, port=port, host=host, open=open_page, **allowed)


def view(
    pattern: options.PatternArgument = "!",
    port: Port = None,
    host: Host = "127.0.0.1",
    open_page: Open = True,
    memory: Memory = limits.VIEW_MEMORY,
    total_memory: TotalMemory = None,
    time_limit: TimeLimit = limits.VIEW_SECONDS,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Watch and edit a pattern in a web page. With no pattern, the page starts empty."""
    allowed = {"memory": memory, "total_memory": total_memory, "time_limit": time_limit}
    start = quadrat.load(pattern, rule=rule, rules=rules or ())
    _serve(path, start, as_json, port=port, host=host, open=open_page, **allowed)


def _serve(path: Path | None, pattern: "quadrat.Pattern | None", as_json: bool, **settings: Any) -> None:
    def announce(address: str) -> None:
        doing = "Browsing" if pattern is None else "Viewing"
        print(json.dumps({"address": address}) if as_json else f"{doing} at {address}  (Ctrl-C stops)", flush=True)

    with quadrat.open_catalog(path, read_only=True) as catalog:
        server.browse(catalog, pattern, ready=announce, **settings)
