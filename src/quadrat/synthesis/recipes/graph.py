"""Steps as a graph of objects, with no thought of colour."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from quadrat.store.records import Link, Step


class Graph:
    """It holds every step's link, and reads the whole of a step only when that is asked for."""

    def __init__(self, links: Iterable[Link], read: Callable[[Sequence[int]], Mapping[int, Step]]) -> None:
        self.leaving: dict[str, list[Link]] = defaultdict(list)
        self.entering: dict[str, list[Link]] = defaultdict(list)
        for link in links:
            self.leaving[link.input].append(link)
            self.entering[link.output].append(link)
        self._read, self._steps = read, dict[int, Step]()

    @staticmethod
    def of(steps: Iterable[Step]) -> "Graph":
        """Of steps that are not stored. A link's id is its step's place among them."""
        numbered = dict(enumerate(steps))
        links = (Link(number, step.input, step.output, len(step.gliders)) for number, step in numbered.items())
        return Graph(links, lambda _: numbered)

    def fetch(self, links: Iterable[Link]) -> None:
        """Read some steps together, which is quicker than one by one."""
        if missing := [link.id for link in links if link.id not in self._steps]:
            self._steps |= self._read(missing)

    def step(self, link: Link) -> Step | None:
        """None if another process has removed it since the links were read."""
        self.fetch([link])
        step = self._steps.get(link.id)
        return step if step and (step.input, step.output) == (link.input, link.output) else None

    def costs(self) -> dict[str, int]:
        """The fewest gliders that make each object from nothing."""
        costs = _distances([""], lambda code: ((link.output, link.cost) for link in self.leaving.get(code, ())))
        del costs[""]
        return costs

    def distances_to(self, goals: Iterable[str]) -> dict[str, int]:
        """The fewest gliders that turn each object into one of the goals."""
        return _distances(goals, lambda code: ((link.input, link.cost) for link in self.entering.get(code, ())))


def _distances(sources: Iterable[str], neighbours: Callable[[str], Iterable[tuple[str, int]]]) -> dict[str, int]:
    """Dijkstra's method."""
    best = dict.fromkeys(sources, 0)
    queue = sorted((0, code) for code in best)
    while queue:
        distance, code = heapq.heappop(queue)
        if distance > best[code]:
            continue
        for other, length in neighbours(code):
            if other not in best or distance + length < best[other]:
                best[other] = distance + length
                heapq.heappush(queue, (distance + length, other))
    return best
