"""The cheapest route to each colouring of an object, by an A* search over objects and their colourings.

The gliders that are still needed without regard to colour are its estimate. All the colourings of an object that have
one cost are a layer, and go through a step's ancestry circuit together. That is why it is not `shortest_paths`, which
takes one node at a time.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.colour.ancestry import Ancestry, Colours, Lineage, Palette, distinct, from_keys, keys_of
from quadrat.colour.colourings import Shape, every_colouring
from quadrat.colour.outcomes import NewColourings, Outcomes, StepCircuit
from quadrat.colour.subject import Subject, own_colours
from quadrat.rules.rule import automaton_of
from quadrat.rules.symmetry import SQUARE
from quadrat.store.records import Link, Step
from quadrat.synthesis.recipes.graph import Graph
from quadrat.synthesis.steps.replay import cycle_of, placed

MAX_TRIED = 1 << 22
"""Colourings of one step's input and gliders, at one cost. Beyond this they are sampled."""
MAX_COLOURINGS = 100_000
"""Of one object."""
EFFORT = 500_000_000
"""The work after which a search gives up. It is counted, not timed, so that the answer is the same on every machine."""

MOST_OBJECTS, DETOUR_CELLS = 64, 10
"""Where more objects lead to the goals, a search in over two colours takes no detours through still lifes with more
cells. Each of those has so many colourings that it would use up the effort."""

# The work of each thing, where a colouring that goes through a circuit in compiled code is 1.
_UNCOMPILED_WORK, _STEP_WORK, _LAYER_WORK, _IMAGE_WORK = 8, 10_000, 50_000, 40
_ROWS = 1 << 32
_STARTS_A_STEP = 6


@dataclass(frozen=True)
class Route:
    """A route to a colouring is its last step, the colours of that step's cells and gliders, and the route `before`."""

    colouring: bytes
    cost: int
    step: Step
    colours: bytes
    before: "Route | None"


def ancestry_of(step: Step, observer: Observer) -> Ancestry:
    """Return a step's circuit, from its input's cells and its gliders to its output's cells."""
    return Ancestry(len(cycle_of(step.input, observer).phases[0]) + len(step.gliders), step.births, step.outputs)


def shape_of(code: str, observer: Observer, palette: Palette) -> Shape:
    """Return an object's shape, lying as its apgcode decodes."""
    return Shape(cycle_of(code, observer), observer, palette)


def as_coded(subject: Subject) -> Colours:
    """Return the subject's colours as a colouring of the cells that its shape's apgcode decodes to."""
    _, phase, symmetry, _, _ = placed(cycle := subject.cycle, subject.shapes)
    lineage = Lineage(cycle.phases[0], range(len(subject.cells)), automaton_of(subject.shapes.rule))
    for cells in cycle.phases[1 : phase + 1]:
        lineage.step(cells)
    cells = cycle.phases[phase]
    tagged = arrays.transformed(np.column_stack([cells[:, :2], lineage.of(cells)]), SQUARE[symmetry])
    return subject.palette.evaluate(lineage.ancestry(tagged[:, 2].tolist()), own_colours(subject))


@dataclass
class _Layer:
    """A layer is the colourings of an object that were first reached at one cost."""

    code: str
    cost: int
    lasting: list[bytes]
    starts: Colours
    """Each way in which one of them can lie."""
    origins: NDArray[np.intp]
    """Which of them each start is."""

    def without(self, rows: NDArray[np.int64]) -> "_Layer":
        """Return the layer without some of its starts."""
        return replace(self, starts=np.delete(self.starts, rows, axis=0), origins=np.delete(self.origins, rows))


@dataclass(frozen=True)
class _Move:
    """A move holds what was new when a layer went through a step."""

    step: Step
    cost: int
    layer: _Layer
    gliders: list[int]
    glider_colours: Colours
    fresh: NewColourings


@dataclass
class _Object:
    """This is what the search knows of one apgcode."""

    outcomes: Outcomes | None = None
    moves: list[_Move] = field(default_factory=list)
    reached: dict[bytes, int] = field(default_factory=dict)
    """For each least colouring, the cheapest way to it: a move's place times `_ROWS`, plus a row of what was fresh.

    As pairs, so many ways would keep the garbage collector busy for a third of the search.
    """
    alternatives: dict[bytes, list[int]] = field(default_factory=dict)
    """For some colourings, further ways that end in other steps."""
    unreached: int | None = None
    """Where they can be counted, how many colourings it still lacks, with its images counted apart."""
    layers: list[_Layer] = field(default_factory=list)

    def ways(self, colouring: bytes) -> list[tuple[_Move, int]]:
        """Return the cheapest moves to a least colouring, each with its row of what was fresh."""
        first = [self.reached[colouring]] if colouring in self.reached else []
        return [(self.moves[way // _ROWS], way % _ROWS) for way in [*first, *self.alternatives.get(colouring, ())]]


class RouteSearch:
    """A search for routes to some goals, which are apgcodes, keeps so many `alternatives` for each colouring."""

    def __init__(
        self, graph: Graph, goals: Collection[str], observer: Observer, palette: Palette, alternatives: int = 1
    ) -> None:
        self.graph, self._goals, self._observer, self._palette = graph, set(goals), observer, palette
        self._alternatives = alternatives
        self._shapes: dict[str, Shape] = {}
        self._circuits: dict[int, StepCircuit] = {}
        self._objects: dict[str, _Object] = defaultdict(_Object)
        self._due: dict[tuple[int, int, str], list[tuple[Link, _Layer]]] = {}
        self._queue: list[tuple[int, int, str]] = []
        self._counts = cache(lambda code: sum(self.shape(code).counts().values()))
        self.work = 0
        self.complete = True
        """False if a limit left some colourings untried."""

    def shape(self, code: str) -> Shape:
        if code not in self._shapes:
            self._shapes[code] = shape_of(code, self._observer, self._palette)
        return self._shapes[code]

    def least(self, subject: Subject) -> bytes:
        """Return the least colouring of a subject's shape that stands for its own colours."""
        return bytes(self.shape(subject.code).least(as_coded(subject))[0].tobytes())

    def costs(self, code: str) -> dict[bytes, int]:
        """Return the cost of each least colouring of an object that has been reached, the cheapest first."""
        known = self._objects[code]
        return {colouring: known.moves[way // _ROWS].cost for colouring, way in known.reached.items()}

    def cost(self, code: str, colouring: bytes) -> int | None:
        """Return the cost of one least colouring, or None if it has not been reached."""
        ways = self._objects[code].ways(colouring)
        return ways[0][0].cost if ways else None

    def count(self, code: str, colouring: bytes) -> int:
        """Return how many routes to a least colouring have been found."""
        return len(self._objects[code].ways(colouring))

    def to(self, code: str, colouring: bytes) -> list[Route]:
        """Return the cheapest routes to a least colouring that have different last steps."""
        return [self._route(colouring, *last) for last in self._objects[code].ways(colouring)]

    def every_route(self, code: str, colouring: bytes) -> Iterator[Route]:
        """Yield routes to a least colouring from all that has been reached, the cheapest first.

        For each last step and each way round that it can leave the colouring, a few colourings of its input are
        tried at each cost.
        """
        if (cheapest := self.cost(code, colouring)) is None:
            return
        due = [(link, layer) for link in self.graph.entering[code] for layer in self._objects[link.input].layers]
        for link, layer in sorted(due, key=lambda pair: pair[0].cost + pair[1].cost):
            if (cost := link.cost + layer.cost) < cheapest or (step := self.graph.step(link)) is None:
                continue
            for _ in range(_STARTS_A_STEP):
                move = self._move(link, step, cost, layer, Outcomes(len(step.outputs), self._palette), MAX_COLOURINGS)
                leasts = keys_of(self.shape(code).least(move.fresh.colours)) if move else []
                if not (move and (rows := [row for row, least in enumerate(leasts) if least == colouring])):
                    break
                yield from (self._route(colouring, move, row) for row in rows)
                # A move tells of only one start for each outcome, but others may have it too.
                if not len((layer := layer.without(move.fresh.starts[rows])).starts):
                    break

    def _route(self, colouring: bytes, move: _Move, row: int) -> Route:
        chain = [(colouring, move, row)]
        while move.layer.code:
            colouring = move.layer.lasting[move.layer.origins[move.fresh.starts[row]]]
            move, row = self._objects[move.layer.code].ways(colouring)[0]
            chain.append((colouring, move, row))
        route = None
        for colouring, move, row in reversed(chain):
            gliders = np.zeros(len(move.step.gliders), np.uint8)
            gliders[move.gliders] = move.glider_colours[move.fresh.glider_colours[row]]
            colours = move.layer.starts[move.fresh.starts[row]].tobytes() + gliders.tobytes()
            route = Route(colouring, move.cost, move.step, colours, route)
        assert route is not None
        return route

    def explore(self, enough: Callable[[str], bool] = lambda _: False, effort: int = EFFORT) -> None:
        """Go on until there is `enough` of each goal, which is asked whenever that has gained something."""
        goals = set(self._goals)
        cheapest_detour = self._drop_detours()
        estimates = needed = self.graph.distances_to(goals)
        self._queue_steps(_Layer("", 0, [], np.zeros((1, 0), np.uint8), np.zeros(1, np.intp)), estimates)
        while self._queue and goals:
            least_cost, cost, code = place = heapq.heappop(self._queue)
            self.complete &= least_cost <= cheapest_detour
            due = self._due.pop(place)
            if code not in needed or (self._objects[code].unreached == 0 and not self._keeps_others(code)):
                continue
            if self.work > effort:
                self.complete = False
                return
            if not (moves := list(self._moves(code, cost, due))):
                continue
            lasting = self._note(code, moves)
            if code in goals and enough(code):
                goals.remove(code)
                # What leads only to goals that are met can be dropped. With many goals, looking each time is too slow.
                if len(goals) < 50 or len(goals) % 50 == 0:
                    needed = self.graph.distances_to(goals)
            if lasting and goals:
                self._queue_steps(self._layer(code, cost, lasting), estimates)
        if goals and cheapest_detour < math.inf:
            self.complete = False

    def _drop_detours(self) -> float:
        """Take the detours out of a large graph, and return the least cost of a route to a goal that has one."""
        if self._palette.size <= 2 or len(distances := self.graph.distances_to(self._goals)) <= MOST_OBJECTS:
            return math.inf
        costs, detours = self.graph.costs(), self.graph.detours(DETOUR_CELLS)
        self.graph = self.graph.without(detours)
        totals = (costs[link.input] + link.cost + distances.get(link.output, math.inf) for link in detours)
        return min(totals, default=math.inf)

    def has_all(self, code: str) -> bool:
        """Say whether every colouring of a still life has been reached. Those of other objects aren't counted."""
        is_counted = code.startswith("xs") and self._palette.symmetric
        return is_counted and len(self._objects[code].reached) == self._counts(code)

    def _keeps_others(self, code: str) -> bool:
        return self._alternatives > 1 and code in self._goals

    def _queue_steps(self, layer: _Layer, estimates: dict[str, int]) -> None:
        self._objects[layer.code].layers.append(layer)
        for link in self.graph.leaving.get(layer.code, ()):
            if link.output in estimates:
                cost = layer.cost + link.cost
                place = cost + estimates[link.output], cost, link.output
                if place not in self._due:
                    self._due[place] = []
                    heapq.heappush(self._queue, place)
                self._due[place].append((link, layer))

    def _moves(self, code: str, cost: int, due: list[tuple[Link, _Layer]]) -> Iterator[_Move]:
        """Take some layers through steps that all make one object at one cost. Older steps come first."""
        known, palette = self._objects[code], self._palette
        due.sort(key=lambda pair: pair[0].id)
        if palette.size == 1:
            due = due[: self._alternatives]
        elif len(known.reached) >= MAX_COLOURINGS:
            self.complete = False
            return
        self.graph.fetch(link for link, _ in due)
        # An output may be any of the eight images of its colouring.
        room = 8 * MAX_COLOURINGS
        for link, layer in due:
            if (step := self.graph.step(link)) is None:
                continue
            # A step that is to be an alternative must tell of colourings that others have made.
            if known.outcomes is None or self._keeps_others(code):
                known.outcomes = Outcomes(len(step.outputs), palette)
            if move := self._move(link, step, cost, layer, known.outcomes, room):
                yield move
                room -= len(move.fresh.colours)
            if room <= 0:
                self.complete = False
                return

    def _move(self, link: Link, step: Step, cost: int, layer: _Layer, outcomes: Outcomes, room: int) -> _Move | None:
        """Take one layer through one step, and return what is new, if anything is."""
        if self._palette.size == 1:
            first = np.zeros(1, np.int64)
            plain = NewColourings(np.zeros((1, len(step.outputs)), np.uint8), first, first)
            return _Move(step, cost, layer, [], np.zeros((1, 0), np.uint8), plain)
        starts = layer.starts
        if link.id not in self._circuits:
            ancestry = Ancestry(starts.shape[1] + len(step.gliders), step.births, step.outputs)
            self._circuits[link.id] = StepCircuit(ancestry, starts.shape[1])
        circuit, rows = self._circuits[link.id], None
        if len(circuit.read_cells) < circuit.cells and len(starts) > 100:
            rows = distinct(starts[:, circuit.read_cells]) if circuit.read_cells else np.zeros(1, np.intp)
            starts = starts[rows]
        colours, is_all = glider_colourings(len(circuit.gliders), len(starts), self._palette, not layer.code, MAX_TRIED)
        self.complete &= is_all
        each = (1 if outcomes.is_compiled(circuit) else _UNCOMPILED_WORK) * (1 + len(step.births) // 100)
        self.work += _STEP_WORK + len(starts) * len(colours) * each
        if (fresh := outcomes.fresh(circuit, starts, colours, room)) is None:
            return None
        if rows is not None:
            fresh = NewColourings(fresh.colours, rows[fresh.starts], fresh.glider_colours)
        return _Move(step, cost, layer, circuit.gliders, colours, fresh)

    def _note(self, code: str, moves: list[_Move]) -> list[bytes]:
        """Keep the ways that some moves give, and list the least colourings that are new."""
        known, least = self._objects[code], np.concatenate([move.fresh.colours for move in moves])
        if self._palette.size > 1:
            shape = self.shape(code)
            least = shape.least(least)
            self.work += _LAYER_WORK + len(least) * _IMAGE_WORK * shape.least_work
        most, new, start = self._alternatives if code in self._goals else 1, [], 0
        keys, reached = keys_of(least), known.reached
        for move in moves:
            count, first_way = len(move.fresh.colours), len(known.moves) * _ROWS
            known.moves.append(move)
            for way, colouring in enumerate(keys[start : start + count], first_way):
                if colouring not in reached:
                    if len(reached) >= MAX_COLOURINGS:
                        self.complete = False
                        continue
                    reached[colouring] = way
                    new.append(colouring)
                elif most > 1:
                    steps = [other.step for other, _ in known.ways(colouring)]
                    if len(steps) < most and all(step is not move.step for step in steps):
                        known.alternatives.setdefault(colouring, []).append(way)
            start += count
        return new

    def _layer(self, code: str, cost: int, lasting: list[bytes]) -> _Layer:
        """Return the layer of some least colourings that have just been reached."""
        known, palette = self._objects[code], self._palette
        starts = from_keys(lasting, len(lasting[0]))
        if palette.size == 1:
            known.unreached = 0
            return _Layer(code, cost, lasting, starts, np.zeros(1, np.intp))
        origins, starts = self.shape(code).distinct_images(starts)
        if palette.symmetric and code.startswith("xs"):
            before = _partitions(starts.shape[1], palette.size) if known.unreached is None else known.unreached
            known.unreached = before - len(starts)
        return _Layer(code, cost, lasting, starts, origins)


def glider_colourings(gliders: int, starts: int, palette: Palette, renaming: bool, most: int) -> tuple[Colours, bool]:
    """Return the colours to try for some gliders with each of so many starts, and whether they are all there are."""
    if starts * palette.size**gliders <= most * (palette.size if renaming and palette.symmetric else 1):
        return _every_glider_colouring(gliders, palette, renaming), True
    count = max(most // 8 // starts, palette.size)
    # As many samples have each number of colours, so that the few that use one or two aren't missed.
    colours = 1 + np.arange(count)[:, None] % palette.size
    return (np.random.default_rng(0).integers(0, 1 << 16, (count, gliders)) % colours).astype(np.uint8), False


@lru_cache(maxsize=32)
def _every_glider_colouring(gliders: int, palette: Palette, renaming: bool) -> Colours:
    return np.concatenate(list(every_colouring(gliders, palette, renaming)))


def _partitions(cells: int, colours: int) -> int:
    """Count the ways to colour some cells, but for exchanges of colour. It is a sum of Stirling's numbers."""
    counts = [1] + [0] * colours
    for _ in range(cells):
        counts = [0] + [used * counts[used] + counts[used - 1] for used in range(1, colours + 1)]
    return sum(counts)
