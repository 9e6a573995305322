"""An import as a job. Whatever fails is skipped with its reason, and the rest is committed as it comes."""

import os
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import xxhash

from quadrat import files
from quadrat.catalog import entries
from quadrat.catalog.location import PathLike, as_path
from quadrat.catalog.lookup import Stored
from quadrat.errors import QuadratError
from quadrat.formats import downloads
from quadrat.importing import tasks as import_tasks
from quadrat.importing.sources import Count, File, Options, Reader, Task, files_in
from quadrat.importing.tasks import Limits, Outcome
from quadrat.jobs import runner
from quadrat.jobs.runner import Job, Progress
from quadrat.jobs.workers import Work, Workers
from quadrat.properties import IMPORT_MAX_GENERATION, Skipped
from quadrat.rules.rule import Rule
from quadrat.store import edits, imports, steps, writer
from quadrat.store.database import Connection, Database
from quadrat.store.imports import ImportReport
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record

# The number of tasks isn't known until the last file has been read.
_ENDLESS = 1 << 62
# After this many new entries, SQLite is told to look at the catalog's statistics again.
_MANY = 5000

# In a large collection nearly all the time would go to the few patterns in a hundred that reach the limit.
_LARGE, _HURRIED_SECONDS = 1 << 20, 0.5

Shard = list[Outcome | None]


def import_files(
    database: Database,
    paths: PathLike | Iterable[PathLike],
    options: Options,
    workers: Workers,
    progress: Progress | None,
) -> ImportReport:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    with ExitStack() as stack:
        found, failures = list[File](), list[Task]()
        for path in given:
            if not (isinstance(path, str) and downloads.is_address(path)):
                found += files_in(as_path(path), database.path)
                continue
            try:
                found.append(File(stack.enter_context(downloads.downloaded(path)), path))
            except QuadratError as error:
                failures.append(Task(path, import_tasks.failure(str(error))))
        if options.may_hurry and sum(file.path.stat().st_size for file in found if files.is_file(file.path)) > _LARGE:
            options = replace(options, limits=replace(options.limits, seconds=_HURRIED_SECONDS))
        reader = Reader(found, options)

        def tasks() -> Iterator[Task]:
            yield from failures
            yield from reader.tasks()

        names = [each if isinstance(each, str) and "://" in each else as_path(each).name or "." for each in given]
        source = options.source or ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
        return _run(database, source, _digest(found, options, failures), tasks(), reader, workers, progress)


def merge(database: Database, other: PathLike, progress: Progress | None) -> ImportReport:
    """Unlike a file among many, a catalog that can't be read is an error."""
    file, options = File(as_path(other), os.fspath(other)), Options(Limits(IMPORT_MAX_GENERATION, None))
    reader = Reader([file], options)
    digest = _digest([file], options, [])
    return _run(database, file.path.name, digest, reader.merged(file), reader, Workers(1), progress)


def _run(
    database: Database,
    source: str,
    digest: str,
    tasks: Iterator[Task],
    reader: Reader,
    workers: Workers,
    progress: Progress | None,
) -> ImportReport:
    with closing(tasks):  # type: ignore[type-var]
        first = list(islice(tasks, 1))
        number = database.write(imports.begin, files.plain_text(source), digest)
        report = runner.run(ImportJob(database, number, first, tasks, reader), workers, progress)
    database.write(imports.finish, number)
    if report.added >= _MANY:
        database.update_statistics()
    return report


def _digest(found: Sequence[File], options: Options, failures: Sequence[Task]) -> str:
    """An import goes on from where it stopped only if it is given just the same files and options."""
    stamps: list[Any] = [task.place for task in failures]
    for file in found:
        if "://" in file.name:
            stamps.append((file.name, xxhash.xxh3_128_hexdigest(file.path.read_bytes())))
            continue
        # What comes from a pipe or from the catalog itself may differ each time.
        if not os.path.isfile(file.path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return uuid.uuid4().hex
        for path in (file.path, Path(f"{file.path}-wal")):
            with suppress(OSError):
                stamps.append((file.name, path.resolve(), path.stat().st_size, path.stat().st_mtime_ns))
    rule = options.rule.digest if isinstance(options.rule, Rule) else str(options.rule)
    how = options.limits, rule, list(map(str, options.shelves)), options.source, options.symmetry, options.steps_only
    return xxhash.xxh3_128_hexdigest(ascii((stamps, how)).encode())


class ImportJob(Job[Shard, ImportReport]):
    noun = "import"
    largest_shard = 1000

    def __init__(
        self, database: Database, number: int, first: list[Task], rest: Iterator[Task], reader: Reader
    ) -> None:
        super().__init__(database, Specification(imports.JOB, None, {"import": number}), _ENDLESS)
        self._number, self._rest, self._reader, self._lookup = number, rest, reader, Stored(database)
        self._tasks = {place: (task, 0.0) for place, task in enumerate(first)}
        """Those that have been made and not yet taken, each with the share of the files that comes before it."""
        self._made, self._taken, self._share = len(first), 0, 0.0
        self._counted_from = self._unfinished = 0
        self._counts: dict[tuple[str, str, str, str], dict[str, int]] = defaultdict(dict)
        self._coloured_census: tuple[str, int] | None = None
        """The census of coloured objects that is being read, if one is, and the number of its first task."""
        self._clear()

    def _clear(self) -> None:
        self._pending: list[tuple[Record, bool, str | None]] = []
        """Each record, whether it counts in the report, and the key of an unfinished entry that it may replace."""
        self._steps: list[Record] = []
        self._skipped: list[Skipped] = []

    def start(self, position: Position) -> int:
        """A census in colour is read again from its first row, since several of its rows may add up to one count."""
        self._counted_from, self._unfinished = position.done, position.tallies.get("unfinished", 0)
        self._taken = int(position.tallies.get("again_from", position.done))
        if self._taken > self._made:
            self._made += sum(1 for _ in islice(self._rest, self._taken - self._made))
        self._tasks = {place: each for place, each in self._tasks.items() if place >= self._taken}
        return self._taken

    def work_for(self, start: int, stop: int) -> Work[Shard]:
        # One more task than is needed tells whether these are the last.
        for task in islice(self._rest, max(stop + 1 - self._made, 0)):
            self._tasks[self._made] = task, self._reader.share
            self._made += 1
        actions = [self._tasks[place][0].action for place in range(start, min(stop, self._made))]
        return partial(import_tasks.run_shard, [None if isinstance(each, Outcome) else each for each in actions])

    def take(self, shard: Shard) -> None:
        for made in shard:
            task, self._share = self._tasks.pop(self._taken)
            outcome = made or task.action
            assert isinstance(outcome, Outcome)
            self._take(task, outcome, task.is_counted and self._taken >= self._counted_from)
            self._taken += 1

    def _take(self, task: Task, outcome: Outcome, is_counted: bool) -> None:
        if self._coloured_census and not task.place.startswith(self._coloured_census[0]):
            self._coloured_census = None
        for records in outcome.objects:
            record, *shapes = entries.reconciled(records, self._matching)
            if task.count:
                record = self._with_count(record, task.count)
            self._unfinished += is_counted and record.entry.kind == "unknown"
            replaced = outcome.unfinished_key if len(outcome.objects) == 1 and record.entry.kind != "unknown" else None
            self._pending += [(record, is_counted, replaced), *((shape, False, None) for shape in shapes)]
        self._pending += [(record, is_counted, None) for record in outcome.trusted]
        self._steps += outcome.steps
        for skipped in outcome.skipped if is_counted else ():
            place = f"{task.place} {skipped.place}".rstrip()
            reason = skipped.reason.removeprefix(f"{task.place.partition('#')[0]}: ")
            self._skipped.append(Skipped(place=files.plain_text(place), reason=files.plain_text(reason)))

    def _matching(self, digest: str, **values: Any) -> list[Record]:
        """What has no apgcode is looked for by its properties, and its other phase may not be stored yet."""
        found = self._lookup.matching(digest, **values)
        for record, _, _ in () if "key" in values else self._pending:
            if record.rule.digest == digest and all(getattr(record.entry, k) == v for k, v in values.items()):
                found.append(record)
        return found

    def _with_count(self, record: Record, count: Count) -> Record:
        """Catagolue counts each colouring by itself, and here some of them are one object."""
        if record.entry.shape and not self._coloured_census:
            self._coloured_census = count.census, self._taken
        by_code = self._counts[count.census, record.rule.digest, record.key, count.occurrence.symmetry]
        by_code[count.code] = max(by_code.get(count.code, 0), count.occurrence.count)
        occurrence = replace(count.occurrence, count=sum(by_code.values()))
        return replace(record, entry=replace(record.entry, occurrences=(occurrence,)))

    def store(self, connection: Connection) -> None:
        may_replace, records = edits.has_unfinished(connection), []
        for record, _, key in self._pending:
            records.append(edits.supersede(connection, key, record, self._number) if key and may_replace else record)
        outcomes = writer.put(connection, records, self._number)
        news = [new for (_, new), (_, is_counted, _) in zip(outcomes, self._pending, strict=True) if is_counted]
        added, total = sum(news), len(news)
        if self._steps:
            before = steps.count(connection)
            writer.put(connection, self._steps, self._number)
            added += steps.count(connection) - before
            total += sum(len(record.steps) for record in self._steps)
        imports.count(connection, self._number, added, total - added, self._skipped)

    def stored(self) -> None:
        self._clear()

    def report(self) -> ImportReport:
        return replace(self.database.read(imports.report, self._number), unfinished=self._unfinished)

    @property
    def tallies(self) -> dict[str, Any]:
        again_from = self._coloured_census[1] if self._coloured_census else self._taken
        return {"unfinished": self._unfinished, "again_from": again_from}

    @property
    def is_over(self) -> bool:
        return not self._tasks

    @property
    def share(self) -> float:
        return 1.0 if self.is_over else self._share
