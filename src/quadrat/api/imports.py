"""From the arguments of `Catalog.import_files` to an import."""

import os
from collections.abc import Iterable

from quadrat import files
from quadrat.analysis.analyse import checked_limit
from quadrat.api.load import readings
from quadrat.catalog.location import PathLike
from quadrat.counts import parse_duration
from quadrat.errors import QuadratError
from quadrat.formats.addresses import without_secrets
from quadrat.formats.arguments import source_for
from quadrat.formats.lexicon import installed
from quadrat.importing import job as import_job
from quadrat.importing.sources import ImportOptions
from quadrat.importing.tasks import Limits
from quadrat.jobs.workers import Workers
from quadrat.progress import Progress
from quadrat.properties import DEFAULT_TIME_LIMIT
from quadrat.rules.folders import Folders, user_folders
from quadrat.rules.lookup import RuleSpec
from quadrat.store.database import Database
from quadrat.store.imports import ImportReport


def options(
    rule: RuleSpec | None,
    rules: Folders,
    source: str | None,
    symmetry: str | None,
    max_generation: int | str,
    time_limit: float | str | None,
    steps_only: bool = False,
) -> ImportOptions:
    seconds = DEFAULT_TIME_LIMIT if time_limit == "auto" else time_limit
    return ImportOptions(
        Limits(checked_limit(max_generation), None if seconds is None else parse_duration(seconds)),
        rule=rule,
        folders=tuple(user_folders(rules)),
        source=source and without_secrets(files.plain_text(source)),
        symmetry=symmetry and files.plain_text(symmetry),
        steps_only=steps_only,
        readings=lambda text: readings(text, source_for(text, rule, rules)),
    )


def run(
    database: Database,
    paths: PathLike | Iterable[PathLike],
    lexicon: bool,
    how: ImportOptions,
    workers: int | None,
    progress: Progress | None,
) -> ImportReport:
    if not isinstance(paths, os.PathLike | Iterable):
        raise QuadratError(f"files are given as paths, not as {type(paths).__name__}")
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if lexicon:
        given += sorted(installed().glob("lex_?.htm"))
    return import_job.import_files(database, given, how, Workers(workers), progress)
