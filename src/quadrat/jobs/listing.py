"""A search whose finds are only listed. It adds no entry to the catalog, and keeps them with its position."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Generic, TypeVar

from quadrat.jobs.runner import Job, Report
from quadrat.store import jobs
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification

Find = TypeVar("Find")

# The tallies are written whole at each commit. So they hold only the latest finds, and a full page has its own row.
PAGE = 1000


class ListingJob(Job[list[Find], Report], Generic[Find, Report]):
    """This job's shards are lists of finds, which are dataclasses. It ends early once it has as many as its limit."""

    noun = "search"

    def __init__(self, database: Database, specification: Specification, total: int, limit: int, cap: int) -> None:
        """Begin a search for `limit` finds. The `cap` is the greatest limit that such a search may have."""
        super().__init__(database, specification, total)
        self._limit, self._cap = limit, cap
        self._finds: list[Find] = []
        self._keys: set[Hashable] = set()
        self._stored_pages = 0

    @abstractmethod
    def restored(self, fields: list[Any]) -> Find:
        """Return a find from its fields, as JSON gives them back."""

    def key_of(self, find: Find) -> Hashable:
        """Return what is equal for finds of which only the first is to be kept."""
        return find

    def start(self, position: Position) -> int:
        self._stored_pages = position.tallies.get("pages", 0)
        pages = [self.database.read(jobs.position, self._page(number)) for number in range(self._stored_pages)]
        for page in (*pages, position):
            self.take(list(map(self.restored, page.tallies.get("finds", []))))
        return position.done

    def take(self, shard: list[Find]) -> None:
        for find in shard:
            if self.key_of(find) not in self._keys:
                self._keys.add(self.key_of(find))
                self._finds.append(find)

    def store(self, connection: Connection) -> None:
        for number in range(self._stored_pages, self._full_pages):
            jobs.put(connection, self._page(number), Position(tallies={"finds": self._fields_on(number)}))

    def stored(self) -> None:
        self._stored_pages = self._full_pages

    @property
    def tallies(self) -> dict[str, Any]:
        return {"pages": self._full_pages, "finds": self._fields_on(self._full_pages)}

    @property
    def is_over(self) -> bool:
        return super().is_over or len(self._finds) >= self._limit

    @property
    def finds(self) -> list[Find]:
        """The finds so far, up to the limit. The last shard may have brought more, which are kept for a later call."""
        return self._finds[: self._limit]

    @property
    def outcome(self) -> dict[str, Any]:
        """The result's `complete`, `capped_at` and `searched`."""
        is_complete = self.done == self.total and len(self._finds) <= self._limit
        is_capped = not is_complete and len(self.finds) == self._cap
        return {"complete": is_complete, "capped_at": self._cap if is_capped else None, "searched": self.share}

    @property
    def _full_pages(self) -> int:
        return len(self._finds) // PAGE

    def _page(self, number: int) -> Specification:
        own = self.specification
        return replace(own, kind=f"finds of {own.kind}", values=own.values | {"page": number})

    def _fields_on(self, page: int) -> list[tuple[Any, ...]]:
        return [tuple(vars(find).values()) for find in self._finds[PAGE * page : PAGE * (page + 1)]]
