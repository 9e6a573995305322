"""The search for rules as a job. It adds nothing to the catalog's entries, and keeps its finds with its position."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work
from quadrat.search.arguments import finds_wanted
from quadrat.search.rulespace import worker
from quadrat.search.rulespace.families import family_called
from quadrat.search.rulespace.request import Request
from quadrat.search.rulespace.worker import RuleRange
from quadrat.store.database import Database
from quadrat.store.jobs import Position, Specification

MAX_FINDS = 1_000_000
# Raise this whenever the tree's paths are numbered otherwise, so that a search starts again and misses nothing.
_TREE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class RuleSearchResult:
    """The result of a search for rules has the ranges in which a pattern repeats. No two of them share a rule."""

    finds: tuple[RuleRange, ...]
    complete: bool
    """Whether the `finds` hold every rule in which the pattern repeats within the `bounds`."""
    bounds: dict[str, Any]
    """The `family`, `cols`, `rows` and `max_period`; and for a speed, the `displacements` in just that period."""
    searched: float
    """The share of the tree that is behind the search. It is a rough guide, since its branches differ in size."""


class RuleSearchJob(Job[list[RuleRange], RuleSearchResult]):
    """This job's items are the paths through the tree of rules."""

    noun = "search"
    # Each commit writes all the finds again.
    wait_by_commit = 40

    def __init__(self, database: Database, request: Request, limit: int | str) -> None:
        specification = Specification("solve rule", None, vars(request) | {"version": _TREE_VERSION})
        super().__init__(database, specification, worker.path_count(family_called(request.family)))
        self._request, self._limit = request, finds_wanted(limit, MAX_FINDS)
        self._finds: list[RuleRange] = []

    def start(self, position: Position) -> int:
        for least, most, period, (dx, dy) in position.tallies.get("finds", []):
            self._finds.append(RuleRange(least, most, period, (dx, dy)))
        return position.done

    def work_for(self, start: int, stop: int) -> Work[list[RuleRange]]:
        return partial(worker.run_shard, self._request)

    def take(self, shard: list[RuleRange]) -> None:
        self._finds += shard

    def report(self) -> RuleSearchResult:
        asked = self._request
        bounds = {"family": asked.family, "cols": asked.columns, "rows": asked.rows, "max_period": asked.max_period}
        return RuleSearchResult(
            finds=tuple(self._finds[: self._limit]),
            complete=self.done == self.total and len(self._finds) <= self._limit,
            bounds=bounds | {"displacements": asked.displacements},
            searched=self.share,
        )

    @property
    def tallies(self) -> dict[str, Any]:
        return {"finds": [[each.min_rule, each.max_rule, each.period, each.displacement] for each in self._finds]}

    @property
    def is_over(self) -> bool:
        return super().is_over or len(self._finds) >= self._limit
