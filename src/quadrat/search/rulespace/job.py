"""The search for rules as a job."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from quadrat.jobs.listing import ListingJob
from quadrat.jobs.workers import Work
from quadrat.search.arguments import finds_wanted
from quadrat.search.rulespace import worker
from quadrat.search.rulespace.families import family_called
from quadrat.search.rulespace.request import Request
from quadrat.search.rulespace.worker import RuleRange
from quadrat.store.database import Database
from quadrat.store.jobs import Specification

MAX_FINDS = 1_000_000
# Raise this whenever the tree's paths are numbered otherwise, so that a search starts again and misses nothing.
_TREE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class RuleSearchResult:
    """The result of a search for rules has the ranges in which a pattern repeats. No two of them share a rule."""

    finds: tuple[RuleRange, ...]
    complete: bool
    """Whether the `finds` hold every rule in which the pattern repeats within the `bounds`."""
    capped_at: int | None
    """The most finds that such a search keeps, if reaching that number is what ended it."""
    bounds: dict[str, Any]
    """The `family`, `cols`, `rows` and `max_period`; and for a speed, the `displacements` in just that period."""
    searched: float
    """The share of the tree that is behind the search. It is a rough guide, since its branches differ in size."""


class RuleSearchJob(ListingJob[RuleRange, RuleSearchResult]):
    """This job's items are the paths through the tree of rules."""

    def __init__(self, database: Database, request: Request, limit: int | str) -> None:
        specification = Specification("solve rule", None, vars(request) | {"version": _TREE_VERSION})
        total = worker.path_count(family_called(request.family))
        super().__init__(database, specification, total, finds_wanted(limit, MAX_FINDS), MAX_FINDS)
        self._request = request

    def restored(self, fields: list[Any]) -> RuleRange:
        least, most, period, (dx, dy) = fields
        return RuleRange(least, most, period, (dx, dy))

    def work_for(self, start: int, stop: int) -> Work[list[RuleRange]]:
        return partial(worker.run_shard, self._request)

    def report(self) -> RuleSearchResult:
        asked = self._request
        bounds = {"family": asked.family, "cols": asked.columns, "rows": asked.rows, "max_period": asked.max_period}
        bounds["displacements"] = asked.displacements
        return RuleSearchResult(finds=tuple(self.finds), bounds=bounds, **self.outcome)
