"""The rectangle search as a job."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from quadrat.catalog import entries
from quadrat.catalog.lookup import Stored
from quadrat.errors import QuadratError
from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work
from quadrat.search.rectangle import lifelab_file, request, worker
from quadrat.search.rectangle.request import Request
from quadrat.search.rectangle.worker import Tested
from quadrat.store import jobs, objects, writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position
from quadrat.store.records import Record

MAX_LISTED = 40
BEGINNING = Position()


@dataclass(frozen=True, kw_only=True)
class Find:
    """A find is a pattern that a search found, as `rle`, with the id and chief properties of its entry."""

    id: int
    kind: str
    name: str | None
    period: int | None
    speed: str | None
    population: int | None
    lifespan: int | None
    apgcode: str | None
    rle: str


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """The result of a rectangle search says how far it has got, in LifeLab's terms."""

    total: int
    current: int
    unique: int
    """The patterns that were tested, being no image of an earlier one."""
    found: int
    non_strict: int = 0
    """Those of the found patterns that were not stored, being pseudo objects or constellations."""
    unknown: int
    """The patterns that never settle, or whose fate was not found."""
    new: int
    """The entries that this call added."""
    complete: bool
    """Whether every pattern within the `bounds` has been tested."""
    bounds: dict[str, Any]
    """The `rule`, `kind`, `rows`, `cols`, `min_cells`, `max_cells`, `max_generation` and `min_lifespan`."""
    finds: tuple[Find, ...]
    """Up to 40 of this call's: what never settled, then the longest-lived, then the longest periods."""


class SearchJob(Job[Tested, SearchResult]):
    """This job's items are the patterns in a rectangle."""

    noun = "search"

    def __init__(
        self, database: Database, asked: Request, origin: Position | None, last_search: Path | None = None
    ) -> None:
        """With no `origin`, the search goes on from where the catalog says it was left."""
        super().__init__(database, asked.specification, asked.space.total)
        if last_search:
            lifelab_file.check(last_search, asked)
        self._asked, self._origin, self._last_search = asked, origin, last_search
        self._counts = {"tested": 0, "found": 0, "non_strict": 0, "unknown": 0}
        self._new, self._has_found = 0, False
        self._pending: list[tuple[str, list[Record]]] = []
        self._listed: dict[int, Find] = {}

    def start(self, position: Position) -> int:
        position = self._origin or position
        # The finds that were passed over lie behind the position, so storing them takes a new start.
        if self._asked.constellations and position.tallies.get("non_strict"):
            position = BEGINNING
        self._counts = {name: position.tallies.get(name, 0) for name in self._counts}
        return position.done

    def work_for(self, start: int, stop: int) -> Work[Tested]:
        return partial(worker.run_shard, self._asked)

    def take(self, shard: Tested) -> None:
        wanted = sum(find.wanted for find in shard.finds)
        self._counts["tested"] += shard.tested
        self._counts["found"] += wanted
        self._counts["unknown"] += len(shard.finds) - wanted
        kept = [find for find in shard.finds if self._asked.constellations or not _is_several(find.records[0])]
        self._counts["non_strict"] += len(shard.finds) - len(kept)
        self._has_found |= any(find.wanted for find in kept)
        lookup = Stored(self.database).matching
        self._pending += [(find.rle, entries.named(find.records, lookup)) for find in kept]

    def store(self, connection: Connection) -> None:
        shapes = [shape for _, records in self._pending for shape in records[1:]]
        outcomes = writer.put(connection, [*(records[0] for _, records in self._pending), *shapes])
        texts: dict[int, str] = {}
        for (rle, _), (number, new) in zip(self._pending, outcomes, strict=False):
            self._new += new
            if number not in self._listed:
                texts.setdefault(number, rle)
        for record in objects.with_borrowed_names(connection, objects.numbered(connection, list(texts))):
            facts = {name: getattr(record.entry, name) for name in Find.__annotations__ if name != "rle"}
            self._listed[record.entry.id] = Find(**facts, rle=texts[record.entry.id])

    def stored(self) -> None:
        self._pending = []
        ranked = sorted(self._listed.values(), key=lambda f: (-(f.lifespan or 10**30), -(f.period or 0), f.rle))
        self._listed = {find.id: find for find in ranked[:MAX_LISTED]}
        if self._last_search:
            lifelab_file.write(self._last_search, self._asked, self.done, self._counts["tested"])

    def report(self) -> SearchResult:
        return SearchResult(
            total=self.total,
            current=self.done,
            unique=self._counts["tested"],
            found=self._counts["found"],
            non_strict=self._counts["non_strict"],
            unknown=self._counts["unknown"],
            new=self._new,
            complete=self.done == self.total,
            bounds=self._asked.bounds,
            finds=tuple(self._listed.values()),
        )

    @property
    def tallies(self) -> dict[str, Any]:
        return self._counts | {"all": self._asked.find_all, "constellations": self._asked.constellations}

    @property
    def is_over(self) -> bool:
        return super().is_over or (self._has_found and not self._asked.find_all)


def _is_several(record: Record) -> bool:
    return record.entry.structure in ("pseudo", "constellation")


def continued(
    database: Database, file: Path | None, find_all: bool, constellations: bool, last_search: Path | None
) -> SearchJob:
    """Return the job that goes on with the catalog's latest search, or with the one in a LifeLab file."""
    if file:
        asked, position, is_ours = lifelab_file.read(database, file)
        if is_ours:
            last_search = last_search or file
    elif latest := database.read(jobs.latest, request.JOB):
        specification, position = latest
        assert specification.rule is not None
        asked = Request(specification.rule, **specification.values)
    else:
        raise QuadratError(f"there is no search to continue in {database.path}")
    # The search keeps the choices that it had when it stopped.
    find_all |= position.tallies.get("all", False)
    constellations |= position.tallies.get("constellations", False)
    asked = replace(asked, find_all=find_all, constellations=constellations)
    return SearchJob(database, asked, position if file else None, last_search)
