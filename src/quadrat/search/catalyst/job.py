"""The search for catalysts as a job."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import xxhash

from quadrat.jobs.listing import ListingJob
from quadrat.jobs.workers import Work
from quadrat.search.arguments import finds_wanted
from quadrat.search.catalyst import worker
from quadrat.search.catalyst.request import Request
from quadrat.search.catalyst.verification import Reaction
from quadrat.store.database import Database
from quadrat.store.jobs import Specification

MAX_FINDS = 200_000
# Raise this whenever the tree's items are numbered otherwise or a find has other fields, so that a search starts again.
_TREE_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class CatalystFind:
    """A find is the active pattern with some catalysts. Both RLEs have their position."""

    rle: str
    catalysts_rle: str
    count: int
    """The number of catalysts."""
    recovered: int
    """The generation from which the catalysts are whole again."""
    hit_again: int | None
    """The first generation after that in which one is disturbed, if any is before the group's ending is taken."""
    is_whole_at_end: bool
    """Whether they are all whole when the ending is taken. After a later hit, they may not be."""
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
    capped_at: int | None
    """The most finds that such a search keeps, if reaching that number is what ended it."""
    bounds: dict[str, Any]
    """The rule and the search's limits, with `catalysts` and `shows` as lists that have each one's own."""
    searched: float
    """The share of the tree that is behind the search. It is a rough guide, since its branches differ in size."""


class CatalystJob(ListingJob[Reaction, CatalystResult]):
    """This job's items are the branches of the tree of placements."""

    def __init__(self, database: Database, request: Request, limit: int | str) -> None:
        self._request, limit = request, finds_wanted(limit, MAX_FINDS)
        asked = repr([value for name, value in vars(request).items() if name != "rule"])
        values = {"request": xxhash.xxh3_128_hexdigest(asked.encode()), "version": _TREE_VERSION}
        specification = Specification("solve catalyst", request.rule, values)
        super().__init__(database, specification, worker.item_count(request), limit, MAX_FINDS)

    def restored(self, fields: list[Any]) -> Reaction:
        return Reaction(*fields)

    def key_of(self, find: Reaction) -> str:
        """Keep each set of cells once. Partners are reached in either order, and a list may repeat a catalyst."""
        return find.catalysts_rle

    def work_for(self, start: int, stop: int) -> Work[list[Reaction]]:
        return partial(worker.run_shard, self._request)

    def report(self) -> CatalystResult:
        finds: list[CatalystFind] = []
        members: dict[str, tuple[int, list[int]]] = {}
        for index, each in enumerate(self.finds):
            group, indices = members.setdefault(each.ending_rle, (len(members), []))
            indices.append(index)
            facts = {name: value for name, value in vars(each).items() if name != "ending_rle"}
            finds.append(CatalystFind(**facts, group=group))
        groups = (
            CatalystGroup(
                size=len(indices),
                best=min(indices, key=lambda index: (finds[index].count, finds[index].recovered)),
                ending_rle=ending,
            )
            for ending, (_, indices) in members.items()
        )
        return CatalystResult(finds=tuple(finds), groups=tuple(groups), bounds=_bounds(self._request), **self.outcome)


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
