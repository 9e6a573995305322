"""Steps as a graph of objects, with no thought of colour."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from quadrat.store.records import Link, Step

Edge = TypeVar("Edge")
Length = TypeVar("Length", int, float)


def still_population(code: str) -> int:
    """Return a still life's population. Its apgcode states it, which spares decoding the cells."""
    return int(code[2:].partition("_")[0])


class Graph:
    """A graph holds every step's link, and reads the whole of a step only when that is asked for."""

    def __init__(self, links: Iterable[Link], read: Callable[[Sequence[int]], Mapping[int, Step]]) -> None:
        self.leaving: dict[str, list[Link]] = defaultdict(list)
        self.entering: dict[str, list[Link]] = defaultdict(list)
        for link in links:
            self.leaving[link.input].append(link)
            self.entering[link.output].append(link)
        self._read, self._steps = read, dict[int, Step]()

    @staticmethod
    def of(steps: Iterable[Step]) -> "Graph":
        """Return the graph of steps that are not stored. A link's id is its step's place among them."""
        numbered = dict(enumerate(steps))
        links = (Link(number, step.input, step.output, len(step.gliders)) for number, step in numbered.items())
        return Graph(links, lambda _: numbered)

    def fetch(self, links: Iterable[Link]) -> None:
        """Read some steps together, which is quicker than one by one."""
        if missing := [link.id for link in links if link.id not in self._steps]:
            self._steps |= self._read(missing)

    def step(self, link: Link) -> Step | None:
        """Return a link's step, or None if another process has removed it since the links were read."""
        self.fetch([link])
        step = self._steps.get(link.id)
        return step if step and (step.input, step.output) == (link.input, link.output) else None

    def without(self, links: Collection[Link]) -> "Graph":
        """Return the graph of the other steps."""
        others = sorted(link for own in self.leaving.values() for link in own if link not in links)
        return Graph(others, self._shared)

    def _shared(self, numbers: Sequence[int]) -> Mapping[int, Step]:
        """Read some steps for a graph that is a part of this one, and keep them for this one too."""
        self._steps |= (read := self._read(numbers))
        return read

    def detours(self, cells: int) -> set[Link]:
        """Return the steps that take a still life of over so many cells to another that is no larger.

        Those on a cheapest way to their outputs are no detours.
        """
        costs = self.costs()
        sizes = {code: still_population(code) for code in costs if code.startswith("xs")}
        return {
            link
            for code, size in sizes.items()
            for link in self.leaving[code]
            if size > cells and size >= sizes.get(link.output, math.inf)
            if costs[code] + link.cost > costs[link.output]
        }

    def costs(self) -> dict[str, int]:
        """Return the fewest gliders that make each object from nothing."""
        costs = shortest_paths({"": 0}, lambda code: ((link, link.output, link.cost) for link in self.leaving[code]))
        del costs[""]
        return costs

    def distances_to(self, goals: Iterable[str]) -> dict[str, int]:
        """Return the fewest gliders that turn each object into one of the goals."""
        starts = dict.fromkeys(goals, 0)
        return shortest_paths(starts, lambda code: ((link, link.input, link.cost) for link in self.entering[code]))


def shortest_paths(
    starts: Mapping[str, Length],
    edges_from: Callable[[str], Iterable[tuple[Edge, str, Length]]],
    holds: Callable[[Edge], bool] = lambda _: True,
) -> dict[str, Length]:
    """Return the distance of each object that can be reached, by Dijkstra's method, from some at known distances.

    `edges_from` gives each edge with its end and its length. `holds` is asked of an edge just before it fixes its end's
    distance, and may refuse it, so that an edge which is dear to check is checked only when it matters.
    """
    turn, reached = itertools.count(1), dict[str, Length]()
    queue: list[tuple[Length, int, str, Edge | None]] = sorted((far, 0, code, None) for code, far in starts.items())
    while queue:
        distance, _, code, last = heapq.heappop(queue)
        if code in reached or (last is not None and not holds(last)):
            continue
        reached[code] = distance
        for edge, end, length in edges_from(code):
            if end not in reached and distance + length < starts.get(end, math.inf):
                heapq.heappush(queue, (distance + length, next(turn), end, edge))
    return reached
