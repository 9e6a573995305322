"""`quadrat catalog import`, `merge`, `imports` and `undo`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.errors import QuadratError
from quadrat.properties import IMPORT_MAX_GENERATION


def import_(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE-OR-URL...",
            help="Patterns, sheets, folders, zips, censuses, apgsearch logs, lists, syntheses, or exports.",
            show_default=False,
        ),
    ] = None,
    lexicon: Annotated[bool, typer.Option("--lexicon", help="Import an installed Golly's Life Lexicon.")] = False,
    source: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Where it came from. By default the file's name.")
    ] = None,
    symmetry: Annotated[
        str | None, typer.Option(metavar="NAME", help="That of a census's soups. By default its file's name tells.")
    ] = None,
    max_generation: options.MaxGeneration = IMPORT_MAX_GENERATION,
    time_limit: Annotated[
        float | None,
        typer.Option(
            parser=options.duration,
            metavar="TIME",
            help="Keep a pattern as unknown after this much work. It is counted, not timed, so any machine agrees.",
        ),
    ] = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Identify and store what is in some files. Importing them again changes nothing."""
    if not paths and not lexicon:
        raise typer.BadParameter("give some files, or --lexicon")
    with (
        quadrat.open_catalog(path) as catalog,
        summing_up(catalog, as_json),
        output.progress_bar("importing") as progress,
    ):
        report = catalog.import_files(
            paths or (),
            lexicon=lexicon,
            rule=rule,
            rules=rules or (),
            source=source,
            symmetry=symmetry,
            max_generation=max_generation,
            time_limit=time_limit or "auto",
            workers=workers,
            progress=progress,
        )
    print_import(report, as_json)


def merge(
    other: Annotated[Path, typer.Argument(metavar="OTHER", help="Another catalog.", show_default=False)],
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Add another catalog's objects, names and counts. Merging it again changes nothing."""
    with (
        quadrat.open_catalog(path) as catalog,
        summing_up(catalog, as_json),
        output.progress_bar("merging") as progress,
    ):
        report = catalog.merge(other, progress=progress)
    _print_report(report, as_json)


@contextmanager
def summing_up(catalog: "quadrat.Catalog", as_json: bool) -> Iterator[None]:
    """If the import inside is interrupted, say what it had stored."""
    before = catalog.imports()
    try:
        yield
    except KeyboardInterrupt:
        stopped = [each for each in catalog.imports() if each not in before and not each.complete]
        counts = {key: getattr(stopped[-1], key) if stopped else 0 for key in ("added", "known", "skipped")}
        output.print_counts(counts, as_json)
        print("To go on, give the same command.", file=sys.stderr)
        raise


def print_import(report: "quadrat.ImportReport", as_json: bool) -> None:
    if len(report.skipped) == 1 and not report.added + report.known:
        raise QuadratError(f"{report.skipped[0].place}: {report.skipped[0].reason}")
    _print_report(report, as_json)
    if report.skipped and not report.added + report.known:
        raise QuadratError("nothing could be imported")


def _print_report(report: "quadrat.ImportReport", as_json: bool) -> None:
    counts = {"added": report.added, "known": report.known, "skipped": len(report.skipped)}
    for skipped in report.skipped:
        print(output.printable(f"skipped {skipped.place}: {skipped.reason}"), file=sys.stderr)
    if as_json:
        output.print_json({**counts, "reasons": report.reasons, "unfinished": report.unfinished, "id": report.id})
        return
    output.print_counts(counts, as_json)
    if report.unfinished:
        print(f"\n{report.unfinished:,} passed a limit, and are kept with the kind unknown.")
        print("A longer --time-limit or --max-generation may finish them, and so may `quadrat identify id:N --add`.")


def imports(path: options.CatalogFile = None, as_json: options.AsJson = False) -> None:
    """List the imports and merges, the latest last."""
    with quadrat.open_catalog(path) as catalog:
        found = catalog.imports()
    if as_json:
        output.print_json(found)
        return
    if not found:
        print("Nothing has been imported.", file=sys.stderr)
        return
    rows = []
    for each in found:
        started = datetime.fromtimestamp(each.started).isoformat(" ", "minutes")
        source = output.shortened(each.source, 60) + ("" if each.complete else " (stopped)")
        rows.append([each.id, started, each.added, each.known, each.skipped, source])
    output.print_columns(["id", "started", "added", "known", "skipped", "source"], rows)


def undo(
    number: Annotated[int, typer.Argument(metavar="IMPORT", help="Its id in `catalog imports`.", show_default=False)],
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Take back what an import gave, and no other source did."""
    with quadrat.open_catalog(path) as catalog:
        output.print_counts({"deleted": catalog.undo(number)}, as_json)
