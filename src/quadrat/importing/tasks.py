"""What a worker does with each thing that an import finds. It needs no catalog."""

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import sheets, work
from quadrat.analysis.analyse import MOST_GENERATIONS, Analysis, analyse
from quadrat.analysis.marks import through_marks
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries, fragment_index
from quadrat.catalog.check import Observers
from quadrat.errors import LimitError, QuadratError
from quadrat.formats import lexicon, rle
from quadrat.formats.detect import read_text
from quadrat.formats.ship_lists import Ship, ShipReading
from quadrat.formats.source import LazyPattern, Source
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import PERIODIC, Origin, Skipped
from quadrat.rules.lookup import find_rule
from quadrat.rules.rule import Rule
from quadrat.store.fragments import Sketch
from quadrat.store.records import Record, Step
from quadrat.synthesis.steps import step_files
from quadrat.synthesis.steps.gliders import observer_for

_MAX_SHEET_CELLS = 100_000


@dataclass(frozen=True)
class Limits:
    """How far an import follows each pattern."""

    max_generation: int
    seconds: float | None
    """The work that each pattern is given, as the seconds that it would take; or None for no limit."""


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
    """The key under which an earlier import may have stored the first of the objects as unknown."""
    sketches: dict[Hashable, Sketch] = field(default_factory=dict)
    """What the index of parts will say of the objects. Made here, it needn't be made by one process at the end."""


Action = Callable[[], Outcome]


def failure(reason: str) -> Outcome:
    """Return the outcome of a task that is skipped for a reason."""
    return Outcome(skipped=[Skipped(place="", reason=reason)])


def attempt(action: Action) -> Outcome:
    """Return an action's outcome. Whatever is wrong with one thing is only a reason to skip it."""
    try:
        return action()
    except QuadratError as error:
        return failure(str(error))
    except MemoryError:
        return failure("it needs more memory than there is")


def run_shard(
    actions: Sequence[Action | None], start: int, stop: int, seconds: float
) -> tuple[int, list[Outcome | None]]:
    """Run actions for about so many seconds, and return the number reached and their outcomes.

    There are fewer actions than numbers where the import ends. One is None where the writer has its outcome.
    """
    outcomes: list[Outcome | None] = []
    ending, observers = time.monotonic() + seconds, fragment_index.new_observers()
    for action in actions:
        outcomes.append(None if action is None else _with_sketches(attempt(action), observers))
        if len(outcomes) < len(actions) and time.monotonic() > ending:
            return start + len(outcomes), outcomes
    return stop, outcomes


def _with_sketches(outcome: Outcome, observers: Observers) -> Outcome:
    records = {fragment_index.subject_of(each): each for records in outcome.objects for each in records}
    sketches = {subject: fragment_index.sketch_of(record, observers) for subject, record in records.items()}
    return replace(outcome, sketches=sketches)


def of_pattern(read: LazyPattern, source: str, limits: Limits, may_be_steps: bool) -> Outcome:
    """Return a pattern's objects; or its steps, if it is called a synthesis and has some."""
    if isinstance(read, ShipReading):
        return of_listed_ship(read.ship(), source, limits)
    pattern = read()
    if may_be_steps or "synthesis" in (pattern.name or "").lower():
        outcome = attempt(lambda: _steps_in(pattern, source, limits))
        if outcome.steps:
            return outcome
    return of_objects(pattern, source, limits)


def of_objects(pattern: Pattern, source: str, limits: Limits) -> Outcome:
    """Return a pattern's records, or those of the objects on a sheet. What passes a limit is kept as `unknown`.

    A sheet is kept whole as well if its file says anything of it, or if it is too large to list. The limit on work
    holds for finding the fate, again for finding the key, and on a sheet again for each piece.
    """
    entries.stored_rule(pattern.rule)
    plain, _ = through_marks(pattern)
    if arrays.is_listable(plain):
        whole = entries.in_usual_rule(analyse(plain, limits.max_generation)).within(limits.seconds)
    else:
        whole = entries.analysis_of_large(plain, limits.max_generation, limits.seconds, source)
    credit, note = entries.told_of(pattern), "\n".join(pattern.comments)
    outcome = _of_sheet(whole, plain, limits.seconds, bool(credit["names"]), Origin(source=source))
    if outcome.objects and whole.cells is not None and not (note or any(credit.values())):
        return outcome
    records = _records_within(whole, limits.seconds, origins=(Origin(source=source, note=note),), **credit)
    return replace(outcome, objects=[records, *outcome.objects], unfinished_key=entries.unfinished_key(whole))


def _all_that_is_said(pattern: Pattern) -> str:
    """Return a pattern's name, author and comments as one note, for where the pattern gets no entry of its own."""
    return "\n".join(filter(None, [pattern.name, pattern.author, *pattern.comments]))


def _of_sheet(whole: Analysis, pattern: Pattern, seconds: float | None, named: bool, origin: Origin) -> Outcome:
    """Return a sheet's different objects and the pieces that are left out; or nothing, if it is no sheet."""
    if (split := sheets.split(whole, seconds, named)) is None:
        return Outcome()
    found = (_records_within(piece, seconds, origins=(origin,)) for piece in split.objects)
    different = {records[0].key: records for records in found}
    # Two copies of one gun in different phases were not known to be the same until now.
    if len(different) < 2:
        return Outcome()
    x, y, _, _ = pattern.bbox or (0, 0, 0, 0)
    skipped = [Skipped(place=f"at ({x + dx}, {y + dy})", reason=reason) for (dx, dy), reason in split.left_out]
    return Outcome(list(different.values()), skipped=skipped)


def _records_within(analysis: Analysis, seconds: float | None, **told: Any) -> list[Record]:
    """Return an analysed pattern's own records, which say `unknown` if its key can't be found within the limits."""
    if analysis.identity.kind != "unknown":
        with suppress(work.OutOfWork, LimitError), work.limit(seconds):
            return entries.own_records(analysis, **told)
        analysis = analysis.given_up("its key was not found within the limits")
    return entries.own_records(analysis, **told)


def of_listed_ship(ship: Ship, source: str, limits: Limits) -> Outcome:
    """Return the records of one ship in a list. Each may be in a new rule, which making a Pattern would compile."""
    entries.stored_rule(ship.rule)
    cells = arrays.normalised(np.column_stack(rle.decode_runs(ship.runs, ship.rule)))
    longest = min(max(4 * ship.period, 4), MOST_GENERATIONS)
    listed = Analysis(cells, Observer(entries.usual(ship.rule)), longest, period=ship.period)
    analysis = listed.within(limits.seconds)
    if analysis is listed and analysis.identity.kind not in PERIODIC:
        raise QuadratError(f"it does not return after {ship.period:,} generations in {ship.rule}")
    origins = (Origin(source=source, note="\n".join(ship.notes.comments)),)
    return Outcome([_records_within(analysis, limits.seconds, origins=origins, **entries.told_of(ship.notes))])


def of_code(code: str, rule: Rule, name: str | None, source: str, limits: Limits) -> Outcome:
    """Return the records of an apgcode from a census or a list of names."""
    names, origins = (name,) if name else (), (Origin(source=source),)
    return Outcome([entries.of_apgcode(code, rule, limits.max_generation, names=names, origins=origins)])


def of_term(term: lexicon.Term, names: tuple[str, ...], source: str, limits: Limits) -> Outcome:
    """Return the records of a term of the Life Lexicon, whose first picture must do what its text says."""
    life, check = Source(term.name, override=lambda _: find_rule("B3/S23")), term.check()
    analysis = analyse(next(iter(read_text(term.pictures[0], life)))(), limits.max_generation) if check else None
    if not (check and analysis and check(analysis.identity)):
        raise QuadratError("its picture may be only an illustration")
    if analysis.identity.kind == "unknown":
        raise QuadratError(f"its fate is unknown: {analysis.identity.limit}")
    (discoverer, year), origins = term.credit, (Origin(source=source, note=term.text),)
    return Outcome([entries.own_records(analysis, names=names, discoverer=discoverer, year=year, origins=origins)])


def of_step_line(line: str, rule: Rule, source: str) -> Outcome:
    """Return the step on one line of Shinjuku's notation."""
    observer = observer_for(rule)
    return Outcome(steps=_step_records([step_files.from_line(line, observer, source)], observer))


def of_step_sheet(read: LazyPattern, source: str, limits: Limits) -> Outcome:
    """Return the steps in a pattern that is known to be a synthesis."""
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
    outcome.steps = _step_records(steps, observer, _all_that_is_said(pattern))
    return outcome


def _step_records(steps: Sequence[Step], observer: Observer, note: str = "") -> list[Record]:
    """Return the records of some steps' inputs and outputs. The note goes to the outputs that no step goes on from."""
    records, inputs = [], {step.input for step in steps}
    for step in steps:
        origins = (Origin(source=step.source),)
        if step.input:
            records += entries.of_apgcode(step.input, observer.rule, origins=origins)
        if step.output not in inputs:
            origins = (Origin(source=step.source, note=note),)
        records.append(replace(entries.of_apgcode(step.output, observer.rule, origins=origins)[0], steps=(step,)))
    return records
