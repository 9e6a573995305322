"""Working stored entries out again from their cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import lru_cache

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import MOST_GENERATIONS, Analysis
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.errors import CatalogError, QuadratError, quoted
from quadrat.formats.apgcode import OPAQUE
from quadrat.hashlife.pattern import parity_of
from quadrat.properties import DEFAULT_MAX_GENERATION, Properties, key_of
from quadrat.runs.checkpoints import Outdated, SavedRun
from quadrat.store import objects, queries, runs
from quadrat.store.database import Database
from quadrat.store.records import Record, Step, StoredRule, from_line, to_line
from quadrat.synthesis.steps import replay

_COMPUTED = [field.name for field in fields(Properties) if field.name not in ("name", "rule")]


class Faults(list[str]):
    """A line for each fault that was found."""

    checked: int
    """The number of entries."""

    @property
    def faults(self) -> list[str]:
        return list(self)


def check(database: Database, progress: Callable[[float], None] | None) -> Faults:
    """Check the file, every entry against its cells, and every checkpoint."""
    faults = Faults(database.faults())
    numbers = database.read(lambda connection: queries.numbers(connection, queries.page(connection, {}, "id")))
    faults.checked = len(numbers)
    # Where SQLite itself finds damage, what it reads can't be trusted to name the right entries.
    if not faults:
        for done, found in enumerate(faults_of(_readable(database, numbers, faults)), 1):
            faults += found
            if progress:
                progress(done / len(numbers))
    faults += checkpoint_faults(database)
    return faults


def _readable(database: Database, numbers: Sequence[int], faults: list[str]) -> Iterator[Record]:
    """The records that can be read. Each of the others is named in a fault."""
    for start in range(0, len(numbers), objects.PAGE):
        page = numbers[start : start + objects.PAGE]
        try:
            records = database.read(objects.numbered, page, whole=True)
        except CatalogError:
            records = []
            for number in page:
                try:
                    records += database.read(objects.numbered, [number], whole=True)
                except CatalogError as error:
                    faults.append(f"entry {number}: {str(error).removeprefix(f'{database.path}: ')}")
        yield from records


def checkpoint_faults(database: Database) -> list[str]:
    faults = []
    for run in database.read(runs.all_runs):
        saved = SavedRun(database, run)
        for checkpoint in saved.kept:
            try:
                damage = saved.damage(checkpoint)
            except Outdated:
                continue
            except QuadratError as error:
                damage = str(error)
            if damage:
                faults.append(f"{saved.title(checkpoint)} is damaged: {damage}")
    return faults


def faults_of(records: Iterable[Record]) -> Iterator[list[str]]:
    """The faults of each record in turn."""

    @lru_cache(maxsize=4)
    def observer(stored: StoredRule, parity: int) -> Observer:
        rule = entries.rule_of(stored)
        if rule.digest != stored.digest:
            raise QuadratError(f"its rule {stored.name} no longer behaves as it did")
        return Observer(rule, parity)

    for record in records:
        entry = record.entry
        try:
            # Reading it back checks that every value is of the right kind.
            from_line(to_line(record), record.rule)
            if entry.rle is None:
                good = OPAQUE.fullmatch(entry.apgcode or "") and key_of(entry.apgcode or "") == record.key
                faults = [] if good else ["it has no cells, and its key is not that of its code"]
            else:
                pattern = entries.pattern_of(record)
                cells, own = arrays.of_pattern(pattern), observer(record.rule, parity_of(pattern))
                faults = _differences(record, cells, own)
                # Format 0004 separated an ETPCA's objects by squares, and what it stored is no fault.
                if (
                    faults
                    and own.by_triangles
                    and not _differences(record, cells, Observer(own.rule, own.parity, True))
                ):
                    faults = []
                faults += filter(None, (_step_fault(step, record, observer(record.rule, 0)) for step in record.steps))
        except QuadratError as error:
            faults = [str(error)]
        label = quoted(str(entry.name or entry.apgcode or entry.kind))
        yield [f"entry {entry.id}, {label} in {entry.rule}: {fault}" for fault in faults]


def _step_fault(step: Step, record: Record, observer: Observer) -> str | None:
    again = replay.replay(replay.cycle_of(step.input, observer).phases[0], step.gliders, observer, step.source)
    sound = replace(again, marks=step.marks) == step and step.output == record.entry.apgcode
    return None if sound else f"its step {step.key} does not replay as it is stored"


def _differences(record: Record, cells: arrays.Cells, observer: Observer) -> list[str]:
    entry = record.entry
    # An unknown fate claims nothing that running could refute.
    longest = 1 if entry.kind == "unknown" else max(DEFAULT_MAX_GENERATION, 8 * (entry.lifespan or entry.period or 0))
    again = entries.record_of(Analysis(cells, observer, min(longest, MOST_GENERATIONS)))
    if entry.kind == "unknown":
        return [] if again.entry.population else ["it is empty"]
    # How long a seed must last to be kept as a methuselah is up to whoever keeps it.
    if entry.kind == "methuselah" and again.entry.lifespan is not None:
        again = replace(again, entry=replace(again.entry, kind=entry.kind))
    # A growth that isn't stored claims nothing.
    if entry.growth is None:
        again = replace(again, entry=replace(again.entry, growth=None))
    # Format 0004 didn't have this.
    if entry.max_particles is None:
        again = replace(again, entry=replace(again.entry, max_particles=None))
    pairs = ((name, getattr(entry, name), getattr(again.entry, name)) for name in _COMPUTED)
    faults = [f"its {name} is stored as {old!s:.80}, but is {new!s:.80}" for name, old, new in pairs if old != new]
    if not faults and again.key != record.key:
        return ["its key is not that of its cells"]
    return faults
