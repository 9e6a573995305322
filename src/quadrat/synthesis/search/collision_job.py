"""The search for synthesis steps among collisions of gliders, as a job."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from quadrat import files
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.catalog.lookup import Stored
from quadrat.colour.ancestry import Palette
from quadrat.colour.colourings import Shape
from quadrat.colour.subject import subject_of
from quadrat.counts import abbreviated
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.jobs.runner import Job
from quadrat.properties import Origin, key_of
from quadrat.rules.coloured import quad_variant
from quadrat.rules.rule import Rule, automaton_of
from quadrat.store import steps as stored_steps
from quadrat.store import writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record, Step
from quadrat.synthesis.recipes.routes import ancestry_of
from quadrat.synthesis.search import collisions
from quadrat.synthesis.search.collisions import Hit, Space
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider, observer_for

SOURCE = "synth search"
MAX_GLIDERS, MAX_WINDOW, MAX_POPULATION = 12, 100, 1000
_MAX_INPUT_SIZE, _MAX_COLLISIONS = 100, 10**10


@dataclass(frozen=True, kw_only=True)
class CollisionResult:
    """What a search through so many `collisions` of gliders found."""

    collisions: int
    added: int
    """The steps that the catalog lacked."""
    multicolour: int
    """Of the steps found, those that can leave more than one colour."""
    products: tuple[str, ...]
    """The apgcodes that the steps found make."""
    total: int = field(repr=False)
    """The number of collisions at which the search ends."""


def records_for(database: Database, observer: Observer, made: Iterable[Step]) -> list[Record]:
    """A record for the input and the output of each step. An output's record holds the steps that make it."""
    by_code: dict[str, list[Step]] = defaultdict(list)
    sources: dict[str, str] = {}
    for step in made:
        by_code[step.output].append(step)
        sources |= {code: step.source for code in (step.input, step.output) if code}
    records = []
    for code, source in sources.items():
        if known := Stored(database).matching(observer.rule.digest, key=key_of(code)):
            record = known[0].bare()
        else:
            analysis = Analysis(arrays.of_apgcode(code, observer.rule), observer)
            record = entries.record_of(analysis, origins=(Origin(source=source),))
        records.append(replace(record, steps=tuple(by_code[code])))
    return records


def put(connection: Connection, records: Sequence[Record]) -> int:
    """Store records, and give the number of their steps that were new."""
    before = stored_steps.count(connection)
    writer.put(connection, records)
    return stored_steps.count(connection) - before


def plan(
    rule: Rule,
    *,
    gliders: int,
    window: int,
    seed: str,
    symmetric: bool,
    target: Pattern | None,
    wanted: Iterable[Pattern],
    largest: int,
    constellations: bool,
    tries: int | None,
) -> tuple[Space, int]:
    """A space of collisions, and how many of them to go through: all of them, or so many random `tries`."""
    limits = {"gliders": (gliders, MAX_GLIDERS), "window": (window, MAX_WINDOW)}
    for name, (value, most) in (limits | {"max_population": (largest, MAX_POPULATION)}).items():
        if not 1 <= value <= most:
            raise QuadratError(f"{name} must be from 1 to {most:,}")
    if symmetric and (tries is None or target is not None or gliders < 2):
        raise QuadratError("symmetric collisions must be random ones, of at least two gliders and no input")
    observer = observer_for(rule)

    def code_of(pattern: Pattern) -> str:
        return replay.placed(subject_of(pattern, observer.rule, coloured=False).cycle, observer)[0]

    code = "" if target is None else code_of(target)
    cycle = replay.cycle_of(code, observer)
    if cycle.moves or cycle.period > replay.LONGEST_PERIOD or max(arrays.size(cycle.phases[0])) > _MAX_INPUT_SIZE:
        raise QuadratError(
            f"the input must stay in place, within {_MAX_INPUT_SIZE} cells across and period {replay.LONGEST_PERIOD}"
        )
    space = Space(
        rule=entries.stored_rule(observer.rule),
        gliders=gliders,
        window=window,
        seed=None if tries is None else files.plain_text(seed),
        symmetric=bool(symmetric),
        input=code,
        wanted=tuple(sorted(set(map(code_of, wanted)))),
        largest=largest,
        constellations=bool(constellations),
    )
    total = space.total(observer) if tries is None else tries
    if not 1 <= total <= (_MAX_COLLISIONS if tries is None else 10**18):
        message = f"that is {abbreviated(total)} collisions; give a number of random ones to try"
        raise QuadratError(message, option="collisions")
    return space, total


class CollisionJob(Job[list[Hit], CollisionResult]):
    noun = "search"

    def __init__(self, database: Database, space: Space, total: int) -> None:
        values = {
            "gliders": space.gliders,
            "window": space.window,
            "seed": space.seed,
            "symmetric": space.symmetric,
            "input": space.input,
            "wanted": space.wanted,
            "largest": space.largest,
            "constellations": space.constellations,
        }
        super().__init__(database, Specification("collisions", space.rule, values), total)
        self._space, self._observer = space, observer_for(entries.rule_of(space.rule))
        self._target = space.target(self._observer)[0]
        self._seen: set[int] = set()
        self._pending: list[Record] = []
        self._products: set[str] = set()
        self._added = self._multicolour = 0

    def start(self, position: Position) -> int:
        space = self._space
        self._seen = self.database.read(stored_steps.marks, space.rule.digest, space.input, space.gliders)
        return super().start(position)

    def work_for(self, start: int, stop: int) -> Space:
        return self._space

    def take(self, shard: list[Hit]) -> None:
        marks = defaultdict(list)
        for mark, collision in shard:
            marks[collision].append(mark)
        for collision, own in marks.items():
            fresh = [mark for mark in own if mark not in self._seen]
            if fresh and self._replay(collision, fresh):
                self._seen.update(fresh)

    def store(self, connection: Connection) -> None:
        self._added += put(connection, self._pending)

    def stored(self) -> None:
        self._pending = []

    def report(self) -> CollisionResult:
        return CollisionResult(
            collisions=self.done,
            added=self._added,
            multicolour=self._multicolour,
            products=tuple(sorted(self._products)),
            total=self.total,
        )

    def all_pairs(self) -> CollisionResult:
        """Every collision of two gliders. They are so few that they need no workers and no position."""
        pairs = collisions.pairs(self._observer)
        for pair in pairs:
            self._replay(pair, [])
        self.done = self.total = len(pairs)
        self.database.write(self.store)
        return self.report()

    def _replay(self, collision: Sequence[Glider], marks: list[int]) -> bool:
        """Keep a collision if it is a step, and say whether it is."""
        with suppress(replay.NoStep):
            step = replace(replay.replay(self._target, collision, self._observer, SOURCE), marks=tuple(marks))
            if self._space.wanted and step.output not in self._space.wanted:
                return True
            self._pending += records_for(self.database, self._observer, [step])
            self._products.add(step.output)
            self._multicolour += _keeps_colours(step, self._observer)
            return True
        return False


def _keeps_colours(step: Step, observer: Observer) -> bool:
    """Whether, in four colours, a step can leave more than one for good."""
    palette, ancestry = _four_colours(observer), ancestry_of(step, observer)
    outputs = palette.evaluate(ancestry, np.random.default_rng(0).integers(0, 4, (256, ancestry.inputs), np.uint8))
    return bool(
        np.ptp(Shape(replay.cycle_of(step.output, observer), observer, palette).settled(outputs)[0], axis=1).any()
    )


@lru_cache(maxsize=4)
def _four_colours(observer: Observer) -> Palette:
    return Palette(automaton_of(quad_variant(observer.rule)))
