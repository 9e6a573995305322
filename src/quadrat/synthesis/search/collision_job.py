"""The search for synthesis steps among collisions of gliders, as a job."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.colour.subject import palette_of, subject_of
from quadrat.counts import abbreviated
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.coloured import quad_variant
from quadrat.rules.rule import Rule
from quadrat.store import steps as stored_steps
from quadrat.store.database import Database
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Step
from quadrat.synthesis.recipes.routes import ancestry_of, shape_of
from quadrat.synthesis.search import collisions
from quadrat.synthesis.search.collisions import CollisionSpace, Hit
from quadrat.synthesis.search.storing import StepJob
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider, observer_for

SOURCE = "synth search"
MAX_GLIDERS, MAX_WINDOW, MAX_POPULATION = 12, 100, 1000
# These are the keys of a stored job, so they must not change.
_STORED_NAMES = ("gliders", "window", "seed", "symmetric", "input", "wanted", "largest", "constellations")
_MAX_INPUT_SIZE, _MAX_COLLISIONS = 100, 10**10


@dataclass(frozen=True, kw_only=True)
class CollisionResult:
    """This is what a search through so many `collisions` of gliders found."""

    collisions: int
    added: int
    """The steps that the catalog lacked."""
    multicolour: int
    """Of the steps found, those that can leave more than one colour."""
    products: tuple[str, ...]
    """The apgcodes that the steps found make."""
    total: int = field(repr=False)
    """The number of collisions at which the search ends."""


def code_of(pattern: Pattern, rule: Rule) -> str:
    """Return the apgcode of a pattern's shape in a two-state rule."""
    return subject_of(pattern, rule, coloured=False).code


def _checked_total(space: CollisionSpace, tries: int | None, observer: Observer) -> int:
    """Return how many collisions of a space to go through: all, or so many random `tries`. It must be within limits."""
    limits = ("gliders", space.gliders, MAX_GLIDERS), ("window", space.window, MAX_WINDOW)
    for name, value, most in (*limits, ("max_population", space.largest, MAX_POPULATION)):
        if not 1 <= value <= most:
            raise QuadratError(f"{name} must be from 1 to {most:,}")
    if space.symmetric and (tries is None or space.input or space.gliders < 2):
        raise QuadratError("symmetric collisions must be random ones, of at least two gliders and no input")
    cycle = replay.cycle_of(space.input, observer)
    if cycle.moves or cycle.period > replay.LONGEST_PERIOD or max(arrays.size(cycle.phases[0])) > _MAX_INPUT_SIZE:
        raise QuadratError(
            f"the input must stay in place, within {_MAX_INPUT_SIZE} cells across and period {replay.LONGEST_PERIOD}"
        )
    total = space.total(observer) if tries is None else tries
    if not 1 <= total <= (_MAX_COLLISIONS if tries is None else 10**18):
        message = f"that is {abbreviated(total)} collisions; give a number of random ones to try"
        raise QuadratError(message, option="collisions")
    return total


class CollisionJob(StepJob[list[Hit], CollisionResult]):
    def __init__(self, database: Database, space: CollisionSpace, tries: int | None) -> None:
        values = {name: getattr(space, name) for name in _STORED_NAMES}
        observer = observer_for(entries.rule_of(space.rule))
        total = _checked_total(space, tries, observer)
        super().__init__(database, Specification("collisions", space.rule, values), total, observer)
        self._space, self._target = space, space.target(observer)[0]
        self._seen: set[int] = set()
        self._products: set[str] = set()
        self._multicolour = 0

    def start(self, position: Position) -> int:
        space = self._space
        self._seen = self.database.read(stored_steps.marks, space.rule.digest, space.input, space.gliders)
        return super().start(position)

    def work_for(self, start: int, stop: int) -> CollisionSpace:
        return self._space

    def take(self, shard: list[Hit]) -> None:
        marks = defaultdict(list)
        for mark, collision in shard:
            marks[collision].append(mark)
        for collision, own in marks.items():
            fresh = [mark for mark in own if mark not in self._seen]
            if fresh and self._replay(collision, fresh):
                self._seen.update(fresh)

    def report(self) -> CollisionResult:
        return CollisionResult(
            collisions=self.done,
            added=self.added,
            multicolour=self._multicolour,
            products=tuple(sorted(self._products)),
            total=self.total,
        )

    def all_pairs(self) -> CollisionResult:
        """Try every collision of two gliders. They are so few that they need no workers and no stored position."""
        pairs = collisions.pairs(self.observer)
        for pair in pairs:
            self._replay(pair, [])
        self.done = self.total = len(pairs)
        self.database.write(self.store)
        return self.report()

    def _replay(self, collision: Sequence[Glider], marks: list[int]) -> bool:
        """Say whether a collision is a step, and keep it if it is a wanted one."""
        try:
            step = replay.replay(self._target, collision, self.observer, SOURCE)
        except replay.NoStep:
            return False
        if not self._space.wanted or step.output in self._space.wanted:
            self.keep([replace(step, marks=tuple(marks))])
            self._products.add(step.output)
            self._multicolour += _keeps_colours(step, self.observer)
        return True


def _keeps_colours(step: Step, observer: Observer) -> bool:
    """Say whether, in four colours, a step can leave more than one for good."""
    palette, ancestry = palette_of(quad_variant(observer.rule)), ancestry_of(step, observer)
    outputs = palette.evaluate(ancestry, np.random.default_rng(0).integers(0, 4, (256, ancestry.inputs), np.uint8))
    return bool(np.ptp(shape_of(step.output, observer, palette).settled(outputs)[0], axis=1).any())
