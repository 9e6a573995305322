"""The rectangle search as a job, and LifeLab's file of how far one has got."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from quadrat import files
from quadrat.analysis.analyse import METHUSELAH_CELLS, METHUSELAH_LIFESPAN, MOST_GENERATIONS
from quadrat.analysis.simulator import MAX_CYCLE_PERIOD
from quadrat.catalog import entries
from quadrat.catalog.lookup import Stored
from quadrat.errors import QuadratError, quoted, warn
from quadrat.formats import lifelab
from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work
from quadrat.rules.lookup import find_rule
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.rectangle import worker
from quadrat.search.rectangle.worker import Findings, Parameters, Space
from quadrat.store import jobs, objects, writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record

MAX_CELLS = 100
LONGEST_PERIOD, LONGEST_LIFE = 100, 100_000
"""What `max_generation` is by default."""
MAX_LISTED = 40
BEGINNING = Position()

_KIND = "rectangle"
_SPECIFIED = ("kind", "rows", "columns", "cells", "max_generation", "min_lifespan")


@dataclass(frozen=True, kw_only=True)
class Find:
    """A pattern that a search found, as `rle`, with the id and chief properties of its entry."""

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
    """How far a rectangle search has got, in LifeLab's terms."""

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


def parameters(
    rule: Rule,
    kind: str,
    rows: int,
    columns: int,
    cells: int,
    most: int | None,
    least: int | None,
    find_all: bool,
    constellations: bool = False,
) -> Parameters:
    """Check a request, and fill in its defaults. `most` is the maximum generation, `least` the least lifespan."""
    kind = next((name for name in worker.KINDS if objects.folded(name) == objects.folded(kind)), kind)
    if kind not in worker.KINDS:
        raise QuadratError(f"a search is for a {', '.join(worker.KINDS)}; not {quoted(kind)}")
    if automaton_of(rule).sums is not None:
        raise QuadratError(f"this search works only in rules on the nine nearest cells, not in {rule}", option="rule")
    if min(rows, columns) < 1 or rows * columns > MAX_CELLS:
        raise QuadratError(f"the rectangle must have from 1 to {MAX_CELLS} cells, not {rows} by {columns}")
    if not 0 <= cells <= (slots := Space(rule, rows, columns, 0).slots):
        raise QuadratError(f"the number of cells must be from 1 to {slots}, or 0 for any")
    if kind == "methuselah":
        least, limit = METHUSELAH_LIFESPAN if least is None else least, MOST_GENERATIONS
        if not 1 <= least <= limit // 4:
            raise QuadratError(f"the least lifespan must be from 1 to {limit // 4:,}")
        most = max(LONGEST_LIFE, 4 * least) if most is None else most
    else:
        least, limit = 0, MAX_CYCLE_PERIOD
        most = 1 if kind == "still-life" else LONGEST_PERIOD if most is None else most
    if not max(least, 1) <= most <= limit:
        raise QuadratError(f"the maximum generation must be from {max(least, 1):,} to {limit:,}")
    return Parameters(entries.stored_rule(rule), kind, rows, columns, cells, most, least, find_all, constellations)


def space_of(asked: Parameters) -> Space:
    return Space(entries.rule_of(asked.rule), asked.rows, asked.columns, asked.cells)


def _specification(asked: Parameters) -> Specification:
    return Specification(_KIND, asked.rule, {name: getattr(asked, name) for name in _SPECIFIED})


class SearchJob(Job[Findings, SearchResult]):
    noun = "search"

    def __init__(
        self,
        database: Database,
        asked: Parameters,
        origin: Position | None,
        last_search: Path | None = None,
        source: str = "search",
    ) -> None:
        """With no `origin`, the search goes on from where the catalog says it was left."""
        super().__init__(database, _specification(asked), space_of(asked).total)
        if last_search:
            _check_last_search(last_search, asked)
        self._asked, self._origin, self._last_search, self._source = asked, origin, last_search, source
        most_cells = space_of(asked).slots
        if asked.kind == "methuselah":
            most_cells = min(most_cells, METHUSELAH_CELLS - 1)
        self._bounds = {
            "rule": asked.rule.name,
            "kind": asked.kind,
            "rows": asked.rows,
            "cols": asked.columns,
            "min_cells": asked.cells or 1,
            "max_cells": asked.cells or most_cells,
            "max_generation": asked.max_generation,
            "min_lifespan": asked.min_lifespan or None,
        }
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

    def work_for(self, start: int, stop: int) -> Work[Findings]:
        return partial(worker.run_shard, self._asked, source=self._source)

    def take(self, shard: Findings) -> None:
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
            _write_last_search(self._last_search, self._asked, self.done, self._counts["tested"])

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
            bounds=self._bounds,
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
    """The catalog's latest search, or the one in a LifeLab file."""
    origin = None
    if file:
        asked, origin, is_ours = _read_last_search(database, file)
        if is_ours:
            last_search = last_search or file
    elif latest := database.read(jobs.latest, _KIND):
        specification, position = latest
        assert specification.rule is not None
        asked = _as_left(Parameters(specification.rule, **specification.values, find_all=False), position)
    else:
        raise QuadratError(f"there is no search to continue in {database.path}")
    asked = replace(asked, find_all=asked.find_all or find_all, constellations=asked.constellations or constellations)
    return SearchJob(database, asked, origin, last_search)


def _as_left(asked: Parameters, position: Position) -> Parameters:
    """With the choices that the search had when it stopped. In format 0004, every search stored constellations."""
    return replace(asked, find_all=position.tallies["all"], constellations=position.tallies.get("constellations", True))


def _last_counted(space: Space, current: int) -> tuple[tuple[int, int], ...]:
    return tuple(divmod(slot, space.columns) for slot in space.pattern(current - 1)[0]) if current else ()


def _check_last_search(path: Path, asked: Parameters) -> None:
    if not lifelab.can_hold(asked.rule.name):
        raise QuadratError(
            f"LifeLab's file holds only Life-like rules, not {asked.rule.name}; a search continues without one"
        )
    files.check_writable(path)


def _write_last_search(path: Path, asked: Parameters, current: int, tested: int) -> None:
    generation = asked.min_lifespan if asked.kind == "methuselah" else asked.max_generation
    box, last = (asked.cells, asked.rows, asked.columns), _last_counted(space_of(asked), current)
    text = lifelab.write(lifelab.LastSearch(asked.kind, asked.rule.name, generation, *box, current, tested, last))
    with files.replacing(path) as stream:
        stream.write(text.encode())


def _read_last_search(database: Database, path: Path) -> tuple[Parameters, Position | None, bool]:
    """The search, its position unless the catalog's is better, and whether the file counts in our own order."""
    with files.naming(path):
        file = lifelab.read(files.decode(files.read_bytes(path)))
        most, least = (None, file.max_generation) if file.kind == "methuselah" else (file.max_generation, None)
        asked = parameters(find_rule(file.rule), file.kind, file.rows, file.columns, file.cells, most, least, False)
    space, position = space_of(asked), Position()
    counted = 0 <= file.unique <= file.current <= space.total
    is_ours = counted and tuple(sorted(file.last)) == _last_counted(space, file.current)
    if is_ours or (counted and file.current == space.total):
        position = Position(file.current, {"tested": file.unique})
    stored = database.read(jobs.position, _specification(asked))
    # The catalog knows the finds too, and is ahead if the search was killed between the two writes.
    if stored.tallies and stored.done >= position.done:
        return _as_left(asked, stored), None, is_ours
    if position.done != file.current:
        warn(f"{path} counts patterns in another order, so the search starts again in order to miss none")
    return asked, position, is_ours
