"""From files of every kind to the tasks of an import, which are made as needed and always in the same order."""

import gzip
import os
import pickle
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from quadrat import files
from quadrat.catalog import upgrade
from quadrat.errors import FormatError, QuadratError
from quadrat.formats import census_names, haul_logs, lexicon, lists
from quadrat.formats.containers import GZIP, read_each
from quadrat.formats.detect import read_text
from quadrat.formats.source import LazyPattern, Source
from quadrat.importing import tasks
from quadrat.importing.tasks import Action, Limits, Outcome
from quadrat.properties import Occurrence
from quadrat.rules.folders import SUFFIXES, DiskFolder, RuleFolder
from quadrat.rules.lookup import RuleSpec, given_rule
from quadrat.store import hauls, objects
from quadrat.store.database import Connection, Database
from quadrat.store.records import MAX_LINE, SIGNATURE, LineReader, StoredRule
from quadrat.synthesis.steps import step_files


@dataclass(frozen=True)
class File:
    """A file, and what messages call it, which for a download is its address."""

    path: Path
    name: str
    downloaded_as: str | None = None
    """The name that the web gave it, if it is a download."""


@dataclass(frozen=True)
class CensusRow:
    """What a row of a census adds to its object."""

    census: str
    """The name of the file."""
    rule_digest: str
    code: str
    occurrence: Occurrence


@dataclass(frozen=True)
class ImportTask:
    """One thing to import, such as a pattern or a row, and its place for messages."""

    place: str
    action: Action | Outcome
    """What a worker is to do, unless the outcome is known already."""
    count: CensusRow | None = None
    is_counted: bool = True
    """False where the task only says more of an object that an earlier one gave."""


@dataclass(frozen=True)
class ImportOptions:
    """How files are to be read."""

    limits: Limits
    rule: RuleSpec | None = None
    folders: tuple[RuleFolder, ...] = ()
    source: str | None = None
    symmetry: str | None = None
    steps_only: bool = False
    readings: Callable[[str], Iterable[LazyPattern]] | None = None
    """A function that reads what is no plain file, such as `FILE#3` or a name."""


def files_in(path: Path, catalog: Path) -> list[File]:
    """Return a file; or those under a folder, but for hidden ones, rules and the catalog itself."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return [File(path, str(path))]
    found: list[Path] = []
    # A folder that can't be listed stands as a file, so that it is skipped with its reason.
    for folder, folders, names in os.walk(path, onerror=lambda error: found.append(Path(error.filename))):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != f"{catalog.name}-locks")
        wanted = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        found.extend(file for file in wanted if file.is_file() and file.suffix not in SUFFIXES)
    own = catalog.resolve()
    ours = {own, *(own.with_name(own.name + suffix) for suffix in ("-wal", "-shm"))}
    return [File(file, str(file)) for file in found if file.resolve() not in ours]


class TaskMaker:
    """Reads files, and makes a task of each thing in them."""

    def __init__(self, given: Sequence[File], options: ImportOptions) -> None:
        self._files, self._options, self._limits = given, options, options.limits
        # The Lexicon's cross-references lead from one page to another, so they wait for the end.
        self._terms: dict[str, lexicon.Term] = {}
        self._aliases: dict[str, list[str]] = defaultdict(list)
        self._done, self._share_of_file = 0, 0.0

    @property
    def share(self) -> float:
        """Return roughly how much of the files has been made into tasks."""
        return min((self._done + self._share_of_file) / max(len(self._files), 1), 1.0)

    def tasks(self) -> Generator[ImportTask]:
        for done, file in enumerate(self._files):
            self._done, self._share_of_file = done, 0.0
            yield from _skipping(file.name, self._of_file(file))
        self._share_of_file = 1.0
        for name in sorted(self._terms.keys() & self._aliases.keys()):
            term = self._terms[name]
            yield replace(self._term(term.name, term, (term.name, *self._aliases[name])), is_counted=False)

    def _of_file(self, file: File) -> Iterator[ImportTask]:
        options, head = self._options, _head(file.path)
        source = options.source or files.plain_text(file.name if "://" in file.name else file.path.name)
        if head.startswith(SIGNATURE.encode()):
            yield from self._exported(file)
        elif head.startswith(b"SQLite format 3\0"):
            yield from self.merged(file)
        elif options.readings and not files.is_file(file.path) and not os.path.isdir(file.path):  # noqa: PTH112
            yield from self._patterns(options.readings(file.name), file.name, source)
        else:
            yield from self._texts(file, source)

    def _texts(self, file: File, source: str) -> Iterator[ImportTask]:
        options, failures = self._options, list[tuple[str, str]]()
        override = None if options.rule is None else partial(given_rule, options.rule)
        folders = options.folders if file.downloaded_as else (DiskFolder(file.path.parent), *options.folders)
        for text, within in read_each(file.path, Source(file.name, folders, override), failures.append):
            member = files.plain_text(within.name.removeprefix(file.name))
            file_name = re.split("[!/]", member or file.downloaded_as or file.path.name)[-1]
            yield from _skipping(within.name, self._of_text(text, within, source + member, file_name))
            # How many members a zip has is not known, so the share creeps towards the end.
            self._share_of_file += (1 - self._share_of_file) / 2000
        yield from (ImportTask(place, tasks.failure(reason)) for place, reason in failures)

    def _of_text(self, text: str, within: Source, source: str, file_name: str) -> Iterator[ImportTask]:
        if lines := step_files.lines_in(text):
            rule = within.rule(None)
            for number, line in lines:
                yield ImportTask(f"{within.name}: line {number}", partial(tasks.of_step_line, line, rule, source))
        elif lexicon.is_lexicon(text) and not self._options.steps_only:
            yield from self._lexicon(text, within)
        elif lists.is_list(text) and not self._options.steps_only:
            for part, at in within.parts(text, haul_logs.starts(text)):
                yield from _skipping(within.name, self._rows(part, at, source, file_name))
        else:
            yield from self._patterns(read_text(text, within), within.name, source)

    def _patterns(self, readings: Iterable[LazyPattern], name: str, source: str) -> Iterator[ImportTask]:
        first_two = list(islice(rest := iter(readings), 2))
        may_be_steps = "synth" in re.split(r"[!/\\]", name)[-1].lower()
        for number, read in enumerate(chain(first_two, rest), 1):
            place = f"{name}#{number}" if len(first_two) > 1 else name
            if self._options.steps_only:
                yield ImportTask(place, partial(tasks.of_step_sheet, read, source, self._limits))
            else:
                yield ImportTask(place, partial(tasks.of_pattern, read, source, self._limits, may_be_steps))

    def _rows(self, text: str, within: Source, source: str, file_name: str) -> Iterator[ImportTask]:
        options, rows = self._options, list(lists.rows(text))
        if any((row.occurrences or 0) >= lists.COSTS for row in rows):
            raise FormatError("this is Catagolue's list of synthesis costs, not a census")
        stated, named = lists.census_in(text), census_names.census_of(file_name)
        # Only a census is named after its rule. A list of names may be called anything.
        if all(row.occurrences is None for row in rows) and named[1] is None:
            named = None, None
        rule_called = lru_cache(lambda name: within.rule(name or stated[0] or named[0]))
        if not any("/" in row.code for row in rows):
            rule_called("")
        log = haul_logs.read(text)
        for done, row in enumerate(rows):
            place = f"{within.name}: line {within.first_line - 1 + row.line}"
            code, _, rule_name = row.code.partition("/")
            self._share_of_file = max(self._share_of_file, done / len(rows))
            try:
                if row.fault:
                    raise FormatError(row.fault)
                name, rule = row.name and files.plain_text(row.name), rule_called(rule_name)
                task = ImportTask(place, partial(tasks.of_code, code, rule, name, source, self._limits))
            except QuadratError as error:
                yield ImportTask(place, tasks.failure(str(error)))
                continue
            if row.occurrences is not None:
                symmetry = options.symmetry or row.symmetry or stated[1] or named[1] or "C1"
                occurrence = Occurrence(source=options.source or "Catagolue", symmetry=symmetry, count=row.occurrences)
                if log:
                    occurrence = replace(
                        occurrence,
                        source=options.source or "apgsearch",
                        soup="apgsearch",
                        seed=files.plain_text(log.seed),
                        soups=log.soups,
                        samples=log.samples.get(code, ())[: hauls.MAX_SAMPLES],
                    )
                task = replace(task, count=CensusRow(within.name, rule.digest, code, occurrence))
            yield task

    def _lexicon(self, text: str, within: Source) -> Iterator[ImportTask]:
        for term in lexicon.terms(text):
            if term.same_as:
                self._aliases[term.same_as.lower()].append(term.name)
            if term.pictures:
                self._terms[term.name.lower()] = term
                yield self._term(f"{within.name}: {term.name}", term, (term.name,))

    def _term(self, place: str, term: lexicon.Term, names: tuple[str, ...]) -> ImportTask:
        source = self._options.source or "Life Lexicon"
        return ImportTask(place, partial(tasks.of_term, term, names, source, self._limits))

    def _exported(self, file: File) -> Iterator[ImportTask]:
        """Yield an export's tasks. It is read a line at a time, since it may be far larger than any pattern file."""
        try:
            with file.path.open("rb") as raw:
                size, stream = file.path.stat().st_size, gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == GZIP else raw
                reader = LineReader(stream.readline(MAX_LINE).decode(errors="replace"))
                for number, data in enumerate(iter(partial(stream.readline, MAX_LINE), b""), 2):
                    place, line = f"{file.name}: line {number}", data.decode(errors="replace")
                    self._share_of_file = raw.tell() / size
                    if re.match(r'\s*\{\s*"rule"\s*:\s*\{', line):
                        try:
                            reader.read(line)
                        except FormatError as error:
                            yield ImportTask(place, tasks.failure(str(error)))
                    elif line.strip():
                        yield ImportTask(place, partial(_of_exported, line, reader.rule, reader.version))
        except (OSError, EOFError, zlib.error):
            raise FormatError("the rest of it is damaged or cut short") from None

    def merged(self, file: File) -> Generator[ImportTask]:
        """Yield another catalog's entries. They are copied out first, so that no transaction stays open meanwhile."""
        with tempfile.TemporaryFile() as spool:
            with closing(Database(file.path, writing=False, prepare=upgrade.finish)) as other:
                total = other.read(_spooled, spool)
            spool.seek(0)
            for done in range(total):
                self._share_of_file = done / total
                yield ImportTask(file.name, Outcome(trusted=[pickle.load(spool)]))


def _of_exported(line: str, rule: StoredRule | None, version: int) -> Outcome:
    return Outcome(trusted=upgrade.from_export(line, rule, version))


def _spooled(connection: Connection, spool: IO[bytes]) -> int:
    spool.seek(0)
    total = 0
    for record in objects.everything(connection):
        pickle.dump(record, spool)
        total += 1
    return total


def _skipping(place: str, found: Iterator[ImportTask]) -> Iterator[ImportTask]:
    """Yield some tasks, and then one that says why the rest of their file could not be read, if so."""
    try:
        yield from found
    except QuadratError as error:
        yield ImportTask(place, tasks.failure(str(error)))


def _head(path: Path) -> bytes:
    """Return the first bytes of an ordinary file, after any gzip. Faults are left for the readers to explain."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as raw:
            return gzip.GzipFile(fileobj=raw).read(64) if raw.peek(2)[:2] == GZIP else raw.read(64)
    except (OSError, EOFError, zlib.error):
        return b""
