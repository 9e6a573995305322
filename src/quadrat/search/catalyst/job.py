"""The search for catalysts as a job. It adds no entry to the catalog, and keeps its finds with its position."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import xxhash

from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work
from quadrat.search.arguments import finds_wanted
from quadrat.search.catalyst import worker
from quadrat.search.catalyst.request import Request
from quadrat.search.catalyst.verification import Reaction
from quadrat.store.database import Database
from quadrat.store.jobs import Position, Specification

MAX_FINDS = 200_000
# Raise this whenever the tree's items are numbered otherwise, so that a search starts again and misses nothing.
_TREE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class CatalystFind:
    """A find is the active pattern with some catalysts. Both RLEs have their position."""

    rle: str
    catalysts_rle: str
    count: int
    """The number of catalysts."""
    recovered: int
    """The generation from which the catalysts are whole again."""
    group: int
    """Its group's index in the result's `groups`."""


@dataclass(frozen=True, kw_only=True)
class CatalystGroup:
    """A group is the finds that end alike."""

    size: int
    best: int
    """The index in the result's `finds` of the one with the fewest catalysts, and of those the soonest to recover."""
    ending_rle: str
    """What they all become, without their catalysts."""


@dataclass(frozen=True, kw_only=True)
class CatalystResult:
    """The result of a search for catalysts has its finds, and their groups."""

    finds: tuple[CatalystFind, ...]
    groups: tuple[CatalystGroup, ...]
    complete: bool
    """Whether the `finds` are all that there are within the `bounds`."""
    bounds: dict[str, Any]
    """The rule and the search's limits, with `catalysts` and `shows` as lists that have each one's own."""
    searched: float
    """The share of the tree that is behind the search. It is a rough guide, since its branches differ in size."""


class CatalystJob(Job[list[Reaction], CatalystResult]):
    """This job's items are the branches of the tree of placements."""

    noun = "search"
    # Each commit writes all the finds again.
    wait_by_commit = 40

    def __init__(self, database: Database, request: Request, limit: int | str) -> None:
        self._request, self._limit = request, finds_wanted(limit, MAX_FINDS)
        asked = repr([value for name, value in vars(request).items() if name != "rule"])
        values = {"request": xxhash.xxh3_128_hexdigest(asked.encode()), "version": _TREE_VERSION}
        super().__init__(database, Specification("solve catalyst", request.rule, values), worker.item_count(request))
        self._reactions: dict[str, Reaction] = {}

    def start(self, position: Position) -> int:
        self.take([Reaction(*fields) for fields in position.tallies.get("finds", [])])
        return position.done

    def work_for(self, start: int, stop: int) -> Work[list[Reaction]]:
        return partial(worker.run_shard, self._request)

    def take(self, shard: list[Reaction]) -> None:
        """Keep each set of cells once. Partners are reached in either order, and a list may repeat a catalyst."""
        for reaction in shard:
            self._reactions.setdefault(reaction.catalysts_rle, reaction)

    def report(self) -> CatalystResult:
        finds: list[CatalystFind] = []
        members: dict[str, tuple[int, list[int]]] = {}
        for index, each in enumerate(list(self._reactions.values())[: self._limit]):
            group, indices = members.setdefault(each.ending_rle, (len(members), []))
            indices.append(index)
            finds.append(
                CatalystFind(
                    rle=each.rle,
                    catalysts_rle=each.catalysts_rle,
                    count=each.count,
                    recovered=each.recovered,
                    group=group,
                )
            )
        groups = (
            CatalystGroup(
                size=len(indices),
                best=min(indices, key=lambda index: (finds[index].count, finds[index].recovered)),
                ending_rle=ending,
            )
            for ending, (_, indices) in members.items()
        )
        return CatalystResult(
            finds=tuple(finds),
            groups=tuple(groups),
            complete=self.done == self.total and len(self._reactions) <= self._limit,
            bounds=_bounds(self._request),
            searched=self.share,
        )

    @property
    def tallies(self) -> dict[str, Any]:
        return {"finds": [list(vars(each).values()) for each in self._reactions.values()]}

    @property
    def is_over(self) -> bool:
        return super().is_over or len(self._reactions) >= self._limit


def _bounds(request: Request) -> dict[str, Any]:
    names = "count", "generations", "stable", "temporary", "earliest", "max_population", "spread"
    (x, y), region = request.origin, request.region
    return {name: getattr(request, name) for name in names} | {
        "rule": request.rule.name,
        "region": region and (region[0] + x, region[1] + y, *region[2:]),
        "catalysts": [
            {
                "population": len(each.cells),
                "max_active": each.max_active,
                "sacrificial": each.sacrificial,
                "orientations": each.orientations,
                "fixed": len(each.fixed),
                "forbidden": len(each.forbidden),
            }
            for each in request.catalysts
        ],
        "shows": [
            {"population": len(each.cells), "generations": each.generations, "anywhere": each.is_anywhere}
            for each in request.shows
        ],
    }
