"""Building a constellation one part after another, so that no glider or spark touches what is already there.

The search takes the constellation apart. A move undoes the last step of one part, by any step that makes that part in
any orientation, as long as the step keeps clear of the other parts. What is left of the part is then that step's input.
Moves that add no gliders to the parts' own costs are tried first.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Cells, plain
from quadrat.analysis.observer import Observer
from quadrat.colour.subject import MAX_PERIOD, Subject
from quadrat.progress import Progress
from quadrat.store.database import Database
from quadrat.synthesis.recipes import layout
from quadrat.synthesis.recipes.costs import graph_to
from quadrat.synthesis.recipes.layout import PlacedStep
from quadrat.synthesis.recipes.routes import RouteSearch
from quadrat.synthesis.recipes.single_collisions import SingleCollisions
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay

MAX_PARTS = 200
MOST_TRIALS = 1500
"""The search gives up when it has tried so many steps since it last took a part away."""
# A search may look at many parts, so each gets fewer of the index's collisions than a pattern on its own does.
_MOST_COLLISIONS = 250
# A constellation is split into groups at each of these distances in turn, since a group may have a recipe of its own.
_REACHES = (8, 4, 2, 1)
# After so many of a part's steps have been in the way, a recipe with one more glider is as promising as its next.
_TRIALS_FOR_A_GLIDER = 150
# Two parts are made at once from so many choices of each, with one of them ready this much before the other.
_PAIRED, _DELAYS, _MARGIN = 6, (0, 16, -16, 32, -32, 56, -56), 80


def groups_of(subject: Subject) -> list[Subject]:
    """Split a constellation at its widest gaps, into groups that run alone as they do together. An object has none."""
    if not subject.is_periodic or subject.cycle.moves:
        return []
    trace = np.concatenate(list(subject.cycle.phases))
    for reach in _REACHES:
        labels = arrays.cluster_labels(trace, reach)[: len(subject.cells)]
        groups = [Subject(cells, subject.rule) for cells in arrays.grouped(subject.cells, labels)]
        if len(groups) > 1 and (reach >= arrays.REACH or _are_independent(groups, subject)):
            return groups
    return []


def objects_of(subject: Subject) -> list[Subject]:
    """Split a constellation into its single objects. A single object is its own only one."""
    return [each for group in groups_of(subject) for each in objects_of(group)] or [subject]


def _are_independent(groups: list[Subject], whole: Subject) -> bool:
    """Say whether groups that lie only a cell apart each run alone just as they do in the whole."""
    return all(group.is_periodic for group in groups) and all(
        np.array_equal(arrays.ordered(np.concatenate([group.cycle.at(generation) for group in groups])), phase)
        for generation, phase in enumerate([*whole.cycle.phases, whole.cycle.phases[0]])
    )


@dataclass(frozen=True)
class _Choice:
    """A choice is a step that makes a part, and the `cost` of the cheapest recipe that ends in it."""

    cost: int
    step: PlacedStep

    @cached_property
    def paths(self) -> list[tuple[Cells, Cells]]:
        """These are, for each glider, the x and y of its cells over its last period, and its move in a period."""
        films = [[flight.cells_of([glider], -back)[:, :2] for back in range(5)] for glider in self.step.flying]
        return [(np.concatenate(film[:4]), film[0][0] - film[4][0]) for film in films]

    def rewound(self, generations: int) -> Cells:
        """Return its gliders, in their colours, so many generations before its step ends."""
        places = flight.cells_of(self.step.flying, self.step.generations - generations)[:, :2]
        return np.column_stack([places, self.step.salvo[:, 2]])

    def has_clear_paths(self, places: Cells) -> bool:
        """Say whether every glider has stayed more than two cells from some places, on its way from far away."""
        for cells, move in self.paths:
            behind = (cells[:, None] - places[:, :2]) * move
            if ((abs(behind[..., 0] - behind[..., 1]) <= 4) & (behind.min(axis=2) >= -2)).any():
                return False
        return True


class _Part:
    """A part is an object or a group, in one phase, place and colouring. Its choices are found as they are needed."""

    def __init__(self, subject: Subject, choices: Iterator[_Choice]) -> None:
        self.subject, self._found, self._further = subject, list[_Choice](), choices

    def choice(self, number: int) -> _Choice | None:
        """Return one of its choices, which are numbered from the cheapest, or None if it has no more."""
        self._found += itertools.islice(self._further, max(number + 1 - len(self._found), 0))
        return self._found[number] if number < len(self._found) else None

    def from_nothing(self) -> list[_Choice]:
        """Return a few of its cheapest choices that need no input, from among those that have been found."""
        return [each for each in self._found if each.cost == self._found[0].cost and not len(each.step.input)][:_PAIRED]

    @cached_property
    def trace(self) -> Cells:
        """These are the cells that it has in any phase."""
        return arrays.one_at_each_place(np.concatenate(list(self.subject.cycle.phases)))

    def earlier(self, generations: int) -> Cells:
        """Return its cells, in their colours, so many generations ago."""
        return self.subject.observer.advanced(self.subject.cells, -generations % self.subject.colour_period)


@dataclass(frozen=True)
class _State:
    """These `parts` are still to be taken away, and the `steps` rebuild the rest, for so many `extra` gliders."""

    parts: tuple[_Part, ...]
    steps: tuple[PlacedStep, ...] = ()
    extra: float = 0


class ConstellationSearch:
    """This searches for a recipe for one constellation, from its parts' recipes and from single collisions.

    It knows the routes to each part that are no dearer than its cheapest, and some others. A `thorough` search takes
    longer, and knows the routes from every colouring of every input.
    """

    def __init__(self, database: Database, subject: Subject, progress: Progress | None, thorough: bool = False) -> None:
        self._subject, self._progress = subject, progress
        self._parts: dict[bytes, _Part] = {}
        self._groups: dict[bytes, list[Subject]] = {}
        self._collisions: list[SingleCollisions] = []
        self._has_given_up = False
        every = [subject]
        for each in every:
            self._groups[each.cells.tobytes()] = groups = groups_of(each)
            every += groups
        self._objects = [each for each in every if not self._groups[each.cells.tobytes()]]
        if len(self._objects) > MAX_PARTS:
            self._has_given_up, self._objects, every = True, [], []
        graph = graph_to(database, subject.shapes.rule.digest, codes := {each.code for each in every})
        self._made = graph.costs()
        self._routes = RouteSearch(graph, codes & self._made.keys(), subject.shapes, subject.palette)
        wanted = defaultdict(set)
        for each in every:
            if each.code in self._made:
                wanted[each.code].add(self._routes.least(each))
        self._routes.explore(lambda code: not thorough and all(self._routes.count(code, key) for key in wanted[code]))

    @property
    def complete(self) -> bool:
        """This is False if a limit left some recipes of the parts, or some ways to put them together, untried."""
        return self._routes.complete and not self._has_given_up and all(each.complete for each in self._collisions)

    def missing(self) -> list[Subject]:
        """Return the single objects in the constellation that have no known recipe in their colours."""
        return [each for each in self._objects if not self._part(each.cells).choice(0)]

    def steps(self, fewer_than: float) -> list[PlacedStep] | None:
        """Return a recipe of fewer than so many gliders, or None if none is found."""
        if not self._objects or (cheapest := self._cheapest(self._subject)) is None:
            return None
        # A group's own recipe is cheaper, but it takes more room than those of its single objects do.
        plans = [cheapest[1], [self._part(each.cells) for each in self._objects]]
        for parts in plans[: 1 if plans[0] == plans[1] else 2]:
            firsts = [first for part in parts if (first := part.choice(0))]
            spare = fewer_than - sum(first.cost for first in firsts)
            if len(firsts) == len(parts) and (steps := self._taken_apart(parts, spare)):
                return steps
        return None

    def _cheapest(self, group: Subject) -> tuple[int, list[_Part]] | None:
        """Return the least total cost of some parts that make up a group, and those parts."""
        plans = []
        if own := (part := self._part(group.cells)).choice(0):
            plans.append((own.cost, [part]))
        # Two parts take four gliders at least.
        if not (own and own.cost <= 4) and (smaller := self._groups[group.cells.tobytes()]):
            found = [plan for each in smaller if (plan := self._cheapest(each))]
            if len(found) == len(smaller):
                plans.append((sum(cost for cost, _ in found), [part for _, parts in found for part in parts]))
        return min(plans, key=lambda plan: plan[0], default=None)

    def _taken_apart(self, parts: list[_Part], spare: float) -> list[PlacedStep] | None:
        """Return steps that build some parts, for fewer than so many gliders beyond the parts' own costs."""
        queue: list[tuple[float, int, int, _State, _Part, int]] = []
        seen, turn, trials = set[frozenset[_Part]](), itertools.count(), 0
        paired: set[tuple[_Part, ...]] = set()

        def offer(state: _State, part: _Part, number: int, extra: float) -> None:
            promise = extra * _TRIALS_FOR_A_GLIDER + number
            heapq.heappush(queue, (promise, -len(state.steps), next(turn), state, part, number))

        # The outermost parts are the likeliest to have been built last.
        middle = self._subject.cells[:, :2].mean(axis=0)
        state = _State(tuple(sorted(parts, key=lambda part: -np.hypot(*(part.trace[:, :2].mean(axis=0) - middle)))))
        for part in state.parts:
            offer(state, part, 0, 0)
        while queue and trials < MOST_TRIALS:
            promise, _, _, state, part, number = heapq.heappop(queue)
            first, choice = part.choice(0), part.choice(number)
            extra = state.extra + (choice.cost - first.cost if first and choice else math.inf)
            if extra > state.extra and len(state.parts) == 2 and state.extra < spare and state.parts not in paired:
                # Two parts that are each in the other's way can often be made at the same time.
                paired.add(state.parts)
                if both := _at_once(*state.parts):
                    return [both, *state.steps]
            if choice is None or extra >= spare:
                continue
            if extra * _TRIALS_FOR_A_GLIDER + number > promise:
                offer(state, part, number, extra)
                continue
            offer(state, part, number + 1, extra)
            trials += 1
            if (earlier := self._undone(state, part, choice, extra)) is None or frozenset(earlier.parts) in seen:
                continue
            if not earlier.parts:
                return list(earlier.steps)
            seen.add(frozenset(earlier.parts))
            if len(earlier.parts) < len(state.parts):
                # With a part gone the others only have more room, so there is no reason to come back.
                queue.clear()
                trials = 0
            for each in earlier.parts:
                offer(earlier, each, 0, extra)
        self._has_given_up |= bool(queue)
        return None

    def _undone(self, state: _State, part: _Part, choice: _Choice, extra: float) -> _State | None:
        """Return the state before a step that makes one part, or None if the step would touch another."""
        others, step = [each for each in state.parts if each is not part], choice.step
        if not choice.has_clear_paths(np.concatenate([NOTHING, *(each.trace for each in others)])):
            return None
        before = [each.earlier(step.generations) for each in others]
        standing, after = _together(before), _together([step.output, *(each.subject.cells for each in others)])
        whole = replace(step, input=_together([step.input, standing]), output=after)
        if others and not self._keeps_clear(step, standing, whole):
            return None
        left = [step.input, *before] if len(step.input) else before
        return _State(tuple(map(self._part, left)), (whole, *state.steps), extra)

    def _keeps_clear(self, alone: PlacedStep, standing: Cells, whole: PlacedStep) -> bool:
        """Say whether a step runs beside some standing cells just as it does alone, and leaves them undisturbed."""
        shapes, cells = self._subject.shapes, whole.cells
        if not _works(whole, self._subject.observer):
            return False
        # A spark may do no lasting harm in these colours, and yet touch. The population shows that.
        together, *apart = (
            shapes.populations(plain(each), whole.generations) for each in (cells, alone.cells, standing)
        )
        return np.array_equal(together, sum(apart)) and shapes.cycle(plain(whole.input), MAX_PERIOD) is not None

    def _part(self, cells: Cells) -> _Part:
        if (key := cells.tobytes()) not in self._parts:
            subject = Subject(cells, self._subject.rule)
            self._parts[key] = _Part(subject, self._choices(subject))
        return self._parts[key]

    def _choices(self, subject: Subject) -> Iterator[_Choice]:
        """Yield the steps that make a part where it lies, the cheapest first: stored ones, and single collisions."""
        stored, cost = iter(list[_Choice]()), None
        if subject.code in self._made:
            least = self._routes.least(subject)
            stored, cost = self._stored_choices(subject, least), self._routes.cost(subject.code, least)
        # The stored steps have a single object's cheapest colourings, so the index only adds other ways to those.
        if subject.code in self._made and (cost is None or cost > 3) and not groups_of(subject):
            yield from stored
            return
        self._collisions.append(collisions := SingleCollisions(subject, self._progress))
        waiting = next(stored, None)
        for gliders in (2, 3):
            while waiting and waiting.cost <= gliders:
                yield waiting
                waiting = next(stored, None)
            yield from (_Choice(gliders, step) for step in collisions.of(gliders, _MOST_COLLISIONS))
        if waiting:
            yield waiting
            yield from stored

    def _stored_choices(self, subject: Subject, least: bytes) -> Iterator[_Choice]:
        for route in self._routes.every_route(subject.code, least):
            for step in layout.last_steps(
                route, subject.cells, subject.observer, subject.palette, subject.colour_period
            ):
                yield _Choice(route.cost, step)


def _at_once(first: _Part, second: _Part) -> PlacedStep | None:
    """Return one step that makes two parts from nothing, each as cheaply as it can be made alone, if one is found.

    Each part's gliders may then cross the other's place before anything is there.
    """
    observer, wanted = first.subject.observer, _together([first.subject.cells, second.subject.cells])
    # So long ago, gliders that go different ways had not yet come near each other.
    run_up = 4 * max(arrays.size(wanted)) + _MARGIN
    if run_up > replay.MAX_GENERATIONS:
        return None
    period = math.lcm(first.subject.colour_period, second.subject.colour_period)
    for one, other, delay in itertools.product(first.from_nothing(), second.from_nothing(), _DELAYS):
        delay -= delay % period
        generations = run_up + max(one.step.generations, other.step.generations) + abs(delay)
        salvo = np.concatenate([one.rewound(generations - max(delay, 0)), other.rewound(generations + min(delay, 0))])
        source = " and ".join(dict.fromkeys([one.step.source, other.step.source]))
        step = PlacedStep(NOTHING, salvo, generations, wanted, source, [])
        if _works(step, observer):
            return step
    return None


def _works(step: PlacedStep, observer: Observer) -> bool:
    """Say whether a step that has been put together from others leaves its output."""
    cells = step.cells
    is_apart = len(arrays.one_at_each_place(cells)) == len(cells)
    return is_apart and np.array_equal(observer.advanced(cells, step.generations), step.output)


def _together(lists: list[Cells]) -> Cells:
    return arrays.ordered(np.concatenate([NOTHING, *lists]))
