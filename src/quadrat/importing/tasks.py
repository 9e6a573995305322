"""What a worker does with each thing that an import finds. It needs no catalog."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.analyse import analyse
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.errors import QuadratError
from quadrat.formats import lexicon
from quadrat.formats.credits import credit_of
from quadrat.formats.detect import read_text
from quadrat.formats.ship_lists import ShipReading
from quadrat.formats.source import Reading, Source
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Origin, Skipped
from quadrat.rules.lookup import find_rule
from quadrat.rules.rule import Rule
from quadrat.store.records import Record, Step
from quadrat.synthesis.steps import step_files
from quadrat.synthesis.steps.gliders import observer_for

_MAX_SHEET_CELLS = 100_000


@dataclass(frozen=True)
class Limits:
    max_generation: int
    seconds: float | None
    """Of processor time, for each pattern."""


@dataclass
class Outcome:
    """What there is to store of one task."""

    objects: list[list[Record]] = field(default_factory=list)
    """Each object's record, followed by its plain shape's if it has colours."""
    trusted: list[Record] = field(default_factory=list)
    """Records from another catalog, which are stored as they are."""
    steps: list[Record] = field(default_factory=list)
    """The inputs and outputs of synthesis steps."""
    skipped: list[Skipped] = field(default_factory=list)
    """The parts that were left out. Each place is relative to the task's."""
    unfinished_key: str | None = None
    """The key under which an earlier import may have stored the pattern as unknown."""


Action = Callable[[], Outcome]


def failure(reason: str) -> Outcome:
    return Outcome(skipped=[Skipped(place="", reason=reason)])


def attempt(action: Action) -> Outcome:
    """Whatever is wrong with one thing is only a reason to skip it."""
    try:
        return action()
    except QuadratError as error:
        return failure(str(error))
    except MemoryError:
        return failure("it needs more memory than there is")


def run_shard(
    actions: Sequence[Action | None], start: int, stop: int, seconds: float
) -> tuple[int, list[Outcome | None]]:
    """There are fewer actions than numbers where the import ends. One is None where the writer has its outcome."""
    outcomes: list[Outcome | None] = []
    ending = time.monotonic() + seconds
    for action in actions:
        outcomes.append(None if action is None else attempt(action))
        if len(outcomes) < len(actions) and time.monotonic() > ending:
            return start + len(outcomes), outcomes
    return stop, outcomes


def of_pattern(read: Reading, source: str, limits: Limits, may_be_steps: bool) -> Outcome:
    """A pattern's objects; or its steps, if it is called a synthesis and has some."""
    if isinstance(read, ShipReading):
        # Each ship of a list may be in a new rule, which making a Pattern would compile.
        ship = read.ship()
        credit = credit_of(ship.notes)
        origins = (Origin(source=source, note="\n".join(ship.notes.comments)),)
        told = {"names": credit.names, "discoverer": credit.discoverer, "year": credit.year, "origins": origins}
        return Outcome([entries.of_runs(ship.runs, ship.rule, ship.period, time_limit=limits.seconds, **told)])
    pattern = read()
    if may_be_steps or "synthesis" in (pattern.name or "").lower():
        outcome = attempt(lambda: _steps_in(pattern, source, limits))
        if outcome.steps:
            return outcome
    found = entries.findings(pattern, source, time_limit=limits.seconds, max_generation=limits.max_generation)
    return Outcome(list(found.objects), skipped=list(found.skipped), unfinished_key=found.unfinished_key)


def of_code(code: str, rule: Rule, name: str | None, source: str, limits: Limits) -> Outcome:
    names, origins = (name,) if name else (), (Origin(source=source),)
    return Outcome([entries.of_apgcode(code, rule, limits.max_generation, names=names, origins=origins)])


def of_term(term: lexicon.Term, names: tuple[str, ...], source: str, limits: Limits) -> Outcome:
    life, check = Source(term.name, override=lambda _: find_rule("B3/S23")), term.check()
    analysis = analyse(next(iter(read_text(term.pictures[0], life)))(), limits.max_generation) if check else None
    if not (check and analysis and check(analysis.identity)):
        raise QuadratError("its picture may be only an illustration")
    if analysis.identity.kind == "unknown":
        raise QuadratError(f"its fate is unknown: {analysis.identity.limit}")
    (discoverer, year), origins = term.credit, (Origin(source=source, note=term.text),)
    return Outcome([entries.own_records(analysis, names=names, discoverer=discoverer, year=year, origins=origins)])


def of_step_line(line: str, rule: Rule, source: str) -> Outcome:
    observer = observer_for(rule)
    return Outcome(steps=_step_records([step_files.from_line(line, observer, source)], observer))


def of_step_sheet(read: Reading, source: str, limits: Limits) -> Outcome:
    return _steps_in(read(), source, limits)


def _steps_in(pattern: Pattern, source: str, limits: Limits) -> Outcome:
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    if pattern.population > _MAX_SHEET_CELLS or max(width, height) > 1 << 30:
        raise QuadratError(f"a sheet may have at most {_MAX_SHEET_CELLS:,} cells, within 2^30 of one another")
    observer, cells = observer_for(pattern.rule), arrays.plain(arrays.of_pattern(pattern.shifted(-x, -y)))
    credit = f"{source} ({pattern.author})" if pattern.author else source
    outcome, steps = Outcome(), list[Step]()
    try:
        with work.limit(limits.seconds):
            for step in step_files.from_sheet(cells, observer, credit):
                steps.append(step)
    except work.OutOfWork:
        outcome = failure(
            f"after {len(steps)} of its steps, it needs more work than the time limit of {limits.seconds:g} s allows"
        )
    outcome.steps = _step_records(steps, observer)
    return outcome


def _step_records(steps: Sequence[Step], observer: Observer) -> list[Record]:
    records = []
    for step in steps:
        origins = (Origin(source=step.source),)
        if step.input:
            records += entries.of_apgcode(step.input, observer.rule, origins=origins)
        records.append(replace(entries.of_apgcode(step.output, observer.rule, origins=origins)[0], steps=(step,)))
    return records
