"""Components: what a step does to one corner of a still life, which it can do to any other with that corner.

A component keeps only the cells round what changed, so it can suggest a step that fails: a spark or a glider may
touch the new object somewhere else. Every suggestion is replayed, and only those that work become steps.
"""

import heapq
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.rules.symmetry import SQUARE
from quadrat.store.records import Step, StoredRule
from quadrat.synthesis.recipes.graph import still_population
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider

SOURCE = "components"
MAX_CELLS = 100
"""Of the still lifes that components are taken from and applied to."""
# On the way back from an object, no still life may have more than this many further cells.
_SPARE_CELLS = 10
# Beside another still life, a spark may last a little longer.
_SPARE_GENERATIONS = 64

Place = tuple[int, int]
_AROUND = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]


@dataclass(frozen=True)
class Component:
    """A component is a step's gliders and the cells that they change, all relative to one of the cells that it adds."""

    alive: frozenset[Place]
    dead: frozenset[Place]
    """With `alive`, the output's cells within one of anything that changed."""
    added: frozenset[Place]
    removed: frozenset[Place]
    gliders: tuple[Glider, ...]
    generations: int = field(compare=False)
    """How long its step took to settle."""


Index = dict[tuple[bool, ...], list[Component]]
"""Components by the 3 by 3 cells round their origin, the cheapest first."""


@dataclass(frozen=True)
class Suggestion:
    """A suggestion is a still life, lying as `cells`, from which some gliders may make `output`."""

    input: str
    output: str
    cells: Cells
    gliders: tuple[Glider, ...]
    generations: int


def index_of(known: Iterable[Step], observer: Observer) -> Index:
    """Return the components of some steps, each once."""
    index = defaultdict(list)
    found = dict.fromkeys(filter(None, (_component(step, observer) for step in known)))
    for component in sorted(found, key=lambda each: len(each.gliders)):
        index[_around(component.alive, 0, 0)].append(component)
    return dict(index)


def _places(cells: Cells) -> set[Place]:
    return {(x, y) for x, y, _ in cells.tolist()}


def _around(places: set[Place] | frozenset[Place], x: int, y: int) -> tuple[bool, ...]:
    return tuple((x + dx, y + dy) in places for dx, dy in _AROUND)


def _component(step: Step, observer: Observer) -> Component | None:
    """Return a step's component, or None if it has none."""
    if not (step.input.startswith("xs") and step.output.startswith("xs")) or len(step.outputs) > MAX_CELLS:
        return None
    before = _places(arrays.of_apgcode(step.input, observer.rule))
    after = _places(replay.unplaced(arrays.of_apgcode(step.output, observer.rule), *step.placing))
    # A step that keeps nothing of its input has no corner to match, and one that adds nothing can't be traced back.
    if not before & after or after <= before:
        return None
    left, top = min(after - before)
    window = {(x + dx, y + dy) for x, y in before ^ after for dx, dy in _AROUND}

    def relative(places: set[Place]) -> frozenset[Place]:
        return frozenset((x - left, y - top) for x, y in places)

    gliders = tuple(sorted(flight.moved(step.gliders, SQUARE[0].matrix, -left, -top)))
    alive, dead = relative(window & after), relative(window - after)
    return Component(alive, dead, relative(after - before), relative(before - after), gliders, step.generations)


def suggestions(code: str, index: Index, observer: Observer) -> Iterator[Suggestion]:
    """Yield the still lifes that one component may turn into this one."""
    cells = arrays.of_apgcode(code, observer.rule)
    images = {arrays.form(image): image for image in (arrays.transformed(cells, each) for each in SQUARE)}
    codes: dict[frozenset[Place], str | None] = {}
    for places in map(_places, images.values()):
        for x, y in sorted(places):
            moved = {(a - x, b - y) for a, b in places}
            for component in index.get(_around(places, x, y), ()):
                if not (component.alive <= moved and component.dead.isdisjoint(moved)):
                    continue
                before = frozenset(moved - component.added | component.removed)
                earlier = arrays.ordered(np.array([(a, b, 1) for a, b in before], np.int64).reshape(-1, 3))
                if before not in codes:
                    cycle = observer.cycle(earlier, 1) if before else None
                    codes[before] = canonical.of_cycle(cycle, observer).code if cycle and not cycle.moves else None
                if found := codes[before]:
                    yield Suggestion(found, code, earlier, component.gliders, component.generations)


def replayed(suggestion: Suggestion, observer: Observer) -> Step | None:
    """Return a suggestion's step, or None if it doesn't make its output."""
    # Most suggestions fail, and a plain run shows that far sooner than a replay, which follows every birth.
    # A step is missed if it settles over _SPARE_GENERATIONS later than the component's own did.
    start = arrays.ordered(np.unique(np.concatenate([suggestion.cells, flight.cells_of(suggestion.gliders)]), axis=0))
    later = observer.advanced(start, suggestion.generations + _SPARE_GENERATIONS)
    if len(later) != still_population(suggestion.output):
        return None
    with suppress(replay.NoStep):
        step = replay.replay(suggestion.cells, suggestion.gliders, observer, SOURCE)
        if step.output == suggestion.output:
            return step
    return None


def chain_to(
    code: str, index: Index, costs: Mapping[str, int], observer: Observer, deadline: float, most_objects: int
) -> list[Step]:
    """Return steps that lead to a still life from one that has a cost, for fewer gliders than it costs. The last is
    first.

    The search goes back from the object, taking the fewest gliders first, through at most so many others. It is not
    `shortest_paths`, since it has no one goal, and prunes by the cheapest whole chain that it has found.
    """
    best, limit = list[Step](), costs.get(code, 1 << 30)
    largest, turn = still_population(code) + _SPARE_CELLS, itertools.count()
    queue: list[tuple[int, int, Suggestion | None, list[Step]]] = [(0, next(turn), None, [])]
    reached: set[str] = set()
    while queue and len(reached) < most_objects and time.monotonic() < deadline:
        spent, _, suggestion, chain = heapq.heappop(queue)
        # Nothing is made with fewer than two gliders.
        if spent + 2 >= limit:
            break
        if suggestion is not None:
            if suggestion.input in reached or not (step := replayed(suggestion, observer)):
                continue
            chain = [*chain, step]
        reached.add(here := suggestion.input if suggestion else code)
        closing = []
        for each in suggestions(here, index, observer):
            if each.input in costs:
                closing.append((spent + len(each.gliders) + costs[each.input], next(turn), each))
            elif each.input not in reached and still_population(each.input) <= largest:
                heapq.heappush(queue, (spent + len(each.gliders), next(turn), each, chain))
        for total, _, each in sorted(closing):
            if total >= limit or time.monotonic() > deadline:
                break
            if step := replayed(each, observer):
                best, limit = [*chain, step], total
    return best


@dataclass(frozen=True)
class Application:
    """This is what a worker needs in order to apply components to some still lifes."""

    rule: StoredRule
    index: Index
    costs: Mapping[str, int]
    codes: Sequence[str]
    most_objects: int

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, list[Step]]:
        observer, deadline, found = flight.observer_for(entries.rule_of(self.rule)), time.monotonic() + seconds, []
        for done, code in enumerate(self.codes, start + 1):
            found += chain_to(code, self.index, self.costs, observer, float("inf"), self.most_objects)
            if time.monotonic() > deadline:
                return done, found
        return stop, found
