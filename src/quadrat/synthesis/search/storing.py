"""Storing the steps that a search finds."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.catalog.lookup import Stored
from quadrat.jobs import runner
from quadrat.jobs.runner import Job, Report, Shard
from quadrat.jobs.workers import Workers
from quadrat.progress import Progress
from quadrat.properties import Origin, key_of
from quadrat.store import steps as stored_steps
from quadrat.store import writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Specification
from quadrat.store.records import Record, Step
from quadrat.synthesis.recipes import costs


class StepJob(Job[Shard, Report]):
    """A step job is a search whose results are steps in the observer's rule. Its caller brings the costs up to date."""

    noun = "search"

    def __init__(self, database: Database, specification: Specification, total: int, observer: Observer) -> None:
        super().__init__(database, specification, total)
        self.observer = observer
        self._pending: list[Record] = []
        self.added = 0
        """How many of the stored steps the catalog lacked."""

    def keep(self, steps: Iterable[Step]) -> None:
        """Have some steps stored at the next commit."""
        self._pending += _records_for(self.database, self.observer, steps)

    def store(self, connection: Connection) -> None:
        self.added += _put(connection, self._pending)

    def stored(self) -> None:
        self._pending = []


@dataclass(frozen=True)
class Sitting:
    """A sitting is one stretch of searching for a recipe: when it ends, who works, and whom to tell of its progress."""

    deadline: float
    """By `time.monotonic`."""
    workers: Workers
    progress: Progress | None = None

    def run(self, job: StepJob[Any, Any], seconds: float = math.inf) -> None:
        """Run a job for so long, or until the deadline, and bring the costs up to date."""
        job.deadline = min(time.monotonic() + seconds, self.deadline)
        runner.run(job, self.workers, self.progress)
        costs.update(job.database)


def store_steps(database: Database, observer: Observer, steps: Iterable[Step]) -> None:
    """Store steps outside any job, and bring the costs up to date. Objects that are known get no new origin."""
    database.write(_put, _records_for(database, observer, steps))
    costs.update(database)


def _records_for(database: Database, observer: Observer, made: Iterable[Step]) -> list[Record]:
    """Return a record for the input and the output of each step. An output's record holds the steps that make it."""
    by_code: dict[str, list[Step]] = defaultdict(list)
    sources: dict[str, str] = {}
    for step in made:
        by_code[step.output].append(step)
        sources |= {code: step.source for code in (step.input, step.output) if code}
    records = []
    for code, source in sources.items():
        if known := Stored(database).matching(observer.rule.digest, key=key_of(code)):
            record = known[0].bare()
        else:
            analysis = Analysis(arrays.of_apgcode(code, observer.rule), observer)
            record = entries.record_of(analysis, origins=(Origin(source=source),))
        records.append(replace(record, steps=tuple(by_code[code])))
    return records


def _put(connection: Connection, records: Sequence[Record]) -> int:
    """Store records, and return the number of their steps that were new."""
    before = stored_steps.count(connection)
    writer.put(connection, records)
    return stored_steps.count(connection) - before
