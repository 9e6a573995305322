"""The runner of long jobs: the census, the searches and imports.

A job is a range of numbered items. Workers do shards of it, and this process takes their results in order. About once
a second it stores them with the number reached, so a job that is stopped goes on with no item missed or repeated.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from typing import Any, Generic, TypeVar

from quadrat.jobs.workers import Work, Workers, in_order
from quadrat.progress import Progress
from quadrat.store import jobs
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification

Shard = TypeVar("Shard")
Report = TypeVar("Report")

_COMMIT_SECONDS, _LONGEST_WAIT = 1.0, 5.0


class Job(ABC, Generic[Shard, Report]):
    """A job is the writer's side of some long work.

    The runner calls `start`, then `take` for each shard, and `prepare`, `store` and `stored` at each commit.
    """

    noun: str
    """What the job is called in a message."""
    largest_shard: int | None = None
    wait_by_commit = 0
    """How many times as long as a commit took to wait for the next, where fewer commits mean less to write."""

    def __init__(self, database: Database, specification: Specification, total: int) -> None:
        self.database, self.specification, self.total = database, specification, total
        self.done = 0
        self.is_stored = True
        """False for a job whose results the catalog must not take."""
        self.deadline = math.inf
        """When to stop although items are left, by `time.monotonic`."""

    def start(self, position: Position) -> int:
        """Take up the job where it was left, and return the number to go on from."""
        return min(position.done, self.total)

    @abstractmethod
    def work_for(self, start: int, stop: int) -> Work[Shard]:
        """Return what a worker is sent to do these items."""

    @abstractmethod
    def take(self, shard: Shard) -> None:
        """Prepare a shard's results for storing. `done` is already the shard's end, and no lock is held."""

    def prepare(self) -> None:
        """Get ready for a commit, with no lock held. This suits work that costs less for several shards at once."""
        return

    def store(self, connection: Connection) -> None:
        """Write what has been taken since the last time. A job that keeps all in its `tallies` has nothing to write."""
        return

    def stored(self) -> None:
        """Let go of what has now been committed."""
        return

    @abstractmethod
    def report(self) -> Report:
        """Return the result so far."""

    @property
    def tallies(self) -> dict[str, Any]:
        """Return what `start` will need besides the number reached, as JSON."""
        return {}

    @property
    def is_over(self) -> bool:
        return self.done >= self.total or time.monotonic() > self.deadline

    @property
    def share(self) -> float:
        return self.done / self.total if self.total else 1.0


def run(
    job: Job[Shard, Report],
    workers: Workers,
    progress: Progress | None = None,
    watch: Callable[[Report], None] | None = None,
) -> Report:
    """Do what is left of a job. `watch` is given the result so far, at the start and after each commit."""
    database, specification = job.database, job.specification
    name = f"{specification.kind} {specification.rule and specification.rule.digest} {specification.text}"

    def store(connection: Connection) -> None:
        job.store(connection)
        jobs.put(connection, specification, Position(job.done, job.tallies))

    def commit() -> None:
        if job.is_stored:
            job.prepare()
            database.write(store)
            job.stored()
        if watch:
            watch(job.report())

    with database.claim(name, f"this {job.noun} is already running in another process"):
        position = database.read(jobs.position, specification)
        job.done = job.start(position)
        # This makes it the latest job of its kind. One that has already gone further than was asked stays as it is.
        job.is_stored &= position.done <= job.total
        commit()
        next_commit = 0.0
        with closing(in_order(job.work_for, job.done, job.total, workers, job.largest_shard)) as shards:
            for done, shard in shards:
                job.done = done
                job.take(shard)
                is_over = job.is_over
                if is_over or time.monotonic() > next_commit:
                    began = time.monotonic()
                    commit()
                    wait = min(job.wait_by_commit * (time.monotonic() - began), _LONGEST_WAIT)
                    next_commit = time.monotonic() + max(wait, _COMMIT_SECONDS)
                if progress:
                    progress(job.share)
                if is_over:
                    break
    return job.report()
