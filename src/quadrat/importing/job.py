"""An import as a job. Whatever fails is skipped with its reason, and the rest is committed as it comes."""

import os
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xxhash

from quadrat import files
from quadrat.catalog import entries
from quadrat.catalog.location import PathLike, as_path
from quadrat.errors import QuadratError
from quadrat.formats import apgcode, downloads
from quadrat.formats.addresses import without_secrets
from quadrat.importing import tasks as import_tasks
from quadrat.importing.batch import PendingRecords
from quadrat.importing.sources import CensusRow, File, ImportOptions, ImportTask, TaskMaker, files_in
from quadrat.importing.tasks import Limits, Outcome
from quadrat.jobs import runner
from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work, Workers
from quadrat.progress import Progress
from quadrat.properties import IMPORT_MAX_GENERATION, Occurrence, Skipped, key_of
from quadrat.rules.rule import Rule
from quadrat.store import hauls, imports
from quadrat.store.database import Connection, Database
from quadrat.store.imports import ImportReport
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record

# The number of tasks isn't known until the last file has been read.
_ENDLESS = 1 << 62
# After this many new entries, SQLite is told to look at the catalog's statistics again.
_MANY = 5000

Shard = list[Outcome | None]


def import_files(
    database: Database, given: Sequence[PathLike], options: ImportOptions, workers: Workers, progress: Progress | None
) -> ImportReport:
    """Import some files, folders and web addresses, or go on with the same import if it was stopped."""
    with TemporaryDirectory(prefix="quadrat-") as folder:
        found, failures, names = list[File](), list[ImportTask](), list[str]()
        for number, path in enumerate(given):
            if not (isinstance(path, str) and re.match(r"\w+://", path)):
                names.append(as_path(path).name or ".")
                found += files_in(as_path(path), database.path)
                continue
            if page := apgcode.ADDRESS.match(path):
                names.append(page[0])
                found.append(File(Path(page[0]), page[0]))
                continue
            # From here on, an address is known only by the part of it that may be stored.
            name, saved = without_secrets(re.sub(r"\s", "%20", path)), Path(folder, str(number))
            names.append(name)
            try:
                found.append(File(saved, name, downloads.download(path, saved)))
            except QuadratError as error:
                failures.append(ImportTask(name, import_tasks.failure(str(error))))
        maker = TaskMaker(found, options)
        source = options.source or ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
        with closing(maker.tasks()) as tasks:
            digest = _digest(found, options, failures)
            return _run(database, source, digest, chain(failures, tasks), maker, workers, progress)


def merge(database: Database, other: PathLike, progress: Progress | None) -> ImportReport:
    """Add another catalog's entries. Unlike a file among many, a catalog that can't be read is an error."""
    file, options = File(as_path(other), os.fspath(other)), ImportOptions(Limits(IMPORT_MAX_GENERATION, None))
    maker = TaskMaker([file], options)
    digest = _digest([file], options, [])
    with closing(maker.merged(file)) as tasks:
        return _run(database, file.path.name, digest, tasks, maker, Workers(1), progress)


def _run(
    database: Database,
    source: str,
    digest: str,
    tasks: Iterator[ImportTask],
    maker: TaskMaker,
    workers: Workers,
    progress: Progress | None,
) -> ImportReport:
    # A catalog that can't be merged fails here, before the import is listed.
    first = list(islice(tasks, 1))
    number = database.write(imports.begin, files.plain_text(source), digest)
    report = runner.run(ImportJob(database, number, chain(first, tasks), maker), workers, progress)
    database.write(imports.finish, number)
    if report.added >= _MANY:
        database.update_statistics()
    return report


def _digest(found: Sequence[File], options: ImportOptions, failures: Sequence[ImportTask]) -> str:
    """Return a digest of the files and options.

    An import goes on from where it stopped only if it is given just the same files and options.
    """
    stamps: list[Any] = [task.place for task in failures]
    for file in found:
        if file.downloaded_as:
            stamps.append((file.name, file.downloaded_as, xxhash.xxh3_128_hexdigest(file.path.read_bytes())))
            continue
        # What comes from a pipe or from the catalog itself may differ each time.
        if not os.path.isfile(file.path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return uuid.uuid4().hex
        for path in (file.path, Path(f"{file.path}-wal")):
            with suppress(OSError):
                stamps.append((file.name, path.resolve(), path.stat().st_size, path.stat().st_mtime_ns))
    rule = options.rule.digest if isinstance(options.rule, Rule) else str(options.rule)
    how = options.limits, rule, list(map(str, options.folders)), options.source, options.symmetry, options.steps_only
    return xxhash.xxh3_128_hexdigest(ascii((stamps, how)).encode())


class ImportJob(Job[Shard, ImportReport]):
    """The writer's side of an import. Its items are the tasks, which are made only as workers need them."""

    noun = "import"
    largest_shard = 1000

    def __init__(self, database: Database, number: int, tasks: Iterator[ImportTask], maker: TaskMaker) -> None:
        super().__init__(database, Specification(imports.JOB, None, {"import": number}), _ENDLESS)
        self._number, self._unmade, self._maker = number, tasks, maker
        self._tasks: dict[int, tuple[ImportTask, float]] = {}
        """Those that have been made and not yet taken, each with the share of the files that comes before it."""
        self._made, self._taken, self._share = 0, 0, 0.0
        self._counted_from = self._unfinished = 0
        self._batch = PendingRecords(database)
        self._rows: dict[tuple[str, ...], dict[str, Occurrence]] = defaultdict(dict)
        """For each object of each census, the counts of its apgcodes."""
        self._respelt: tuple[str, int] | None = None
        """The census that is being read, and its first task whose apgcode is not the object's own, if it has one."""

    def start(self, position: Position) -> int:
        """Pass over the tasks that are done.

        Several rows of a census may add up to one count. A row that has the object's own apgcode needs no worker to
        say whose it is. From the first row that doesn't, the census is read again.
        """
        self._counted_from, self._unfinished = position.done, position.tallies.get("unfinished", 0)
        self._made = self._taken = int(position.tallies.get("again_from", position.done))
        for task in islice(self._unmade, self._taken):
            if task.count:
                self._total(task.count, key_of(task.count.code))
        self._make_tasks(self._taken + 1)
        return self._taken

    def _make_tasks(self, stop: int) -> None:
        for task in islice(self._unmade, max(stop - self._made, 0)):
            self._tasks[self._made] = task, self._maker.share
            self._made += 1

    def work_for(self, start: int, stop: int) -> Work[Shard]:
        # One more task than is needed tells whether these are the last.
        self._make_tasks(stop + 1)
        actions = [self._tasks[place][0].action for place in range(start, min(stop, self._made))]
        return partial(import_tasks.run_shard, [None if isinstance(each, Outcome) else each for each in actions])

    def take(self, shard: Shard) -> None:
        for made in shard:
            task, self._share = self._tasks.pop(self._taken)
            outcome = made or task.action
            assert isinstance(outcome, Outcome)
            self._take(task, outcome, task.is_counted and self._taken >= self._counted_from)
            self._taken += 1

    def _take(self, task: ImportTask, outcome: Outcome, is_counted: bool) -> None:
        if self._respelt and not task.place.startswith(self._respelt[0]):
            self._respelt = None
        for number, records in enumerate(outcome.objects):
            record, *shapes = entries.reconciled(records, self._batch.matching)
            if task.count:
                record = self._with_count(record, task.count)
            self._unfinished += is_counted and record.entry.kind == "unknown"
            self._batch.add(record, is_counted, outcome.unfinished_key if number == 0 else None)
            for shape in shapes:
                self._batch.add(shape, False)
        for record in outcome.trusted:
            self._batch.add(record, is_counted)
        for record in outcome.steps:
            self._batch.add_steps(record)
        self._batch.sketches |= outcome.sketches
        if is_counted:
            self._batch.skipped += [_placed(skipped, task) for skipped in outcome.skipped]

    def _with_count(self, record: Record, count: CensusRow) -> Record:
        if record.key != key_of(count.code) and not self._respelt:
            self._respelt = count.census, self._taken
        return record.with_entry(occurrences=(self._total(count, record.key),))

    def _total(self, count: CensusRow, key: str) -> Occurrence:
        """Add a row to its object's count. Catagolue counts each colouring by itself, and here some are one object."""
        row = count.occurrence
        rows = self._rows[count.census, count.rule_digest, row.symmetry, row.seed, key]
        rows[count.code] = max(rows.get(count.code, row), row, key=lambda each: each.count)
        samples = sorted({sample for each in rows.values() for sample in each.samples})[: hauls.MAX_SAMPLES]
        return replace(row, count=sum(each.count for each in rows.values()), samples=tuple(samples))

    def store(self, connection: Connection) -> None:
        self._batch.store(connection, self._number)

    def stored(self) -> None:
        self._batch = PendingRecords(self.database)

    def report(self) -> ImportReport:
        return replace(self.database.read(imports.report, self._number), unfinished=self._unfinished)

    @property
    def tallies(self) -> dict[str, Any]:
        return {"unfinished": self._unfinished, "again_from": self._respelt[1] if self._respelt else self._taken}

    @property
    def is_over(self) -> bool:
        return not self._tasks

    @property
    def share(self) -> float:
        return 1.0 if self.is_over else self._share


def _placed(skipped: Skipped, task: ImportTask) -> Skipped:
    """Return what a task skipped, with its whole place, and without the file's name again in its reason."""
    place = f"{task.place} {skipped.place}".rstrip()
    reason = skipped.reason.removeprefix(f"{task.place.partition('#')[0]}: ")
    return Skipped(place=files.plain_text(place), reason=files.plain_text(reason))
