"""The survey of the small objects of one of Morita's rules, as a job."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from quadrat.analysis.observer import MAX_CYCLE_CELLS, MAX_CYCLE_PERIOD
from quadrat.catalog import entries
from quadrat.errors import LimitError, QuadratError
from quadrat.jobs.runner import Job
from quadrat.jobs.workers import Work
from quadrat.rules.rule import Rule, automaton_of
from quadrat.search.arguments import one_of, within
from quadrat.search.particles import worker
from quadrat.search.particles.seeds import Seeds, SquareSeeds
from quadrat.search.particles.worker import Request
from quadrat.store import queries, writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record

MAX_SEED_PARTICLES, MAX_RADIUS, MAX_PARTICLES = 72, 8, 1000
MAX_SEEDS = 10**12
"""These take a core a few days."""


@dataclass(frozen=True, kw_only=True)
class SurveyResult:
    """The result of a survey says how far it has got, and how many objects it has found."""

    total: int
    """The seeds that there are, counting rotations."""
    current: int
    count: int
    """The strict objects among them."""
    new: int
    """The entries that this call added."""
    complete: bool
    """Whether the catalog has every strict object within the `bounds`."""
    bounds: dict[str, Any]
    """The call's `rule`, `particles`, `radius`, `symmetry`, `ships`, `max_period` and `max_particles`; and `max_width`,
    the most squares across that an object may ever be."""


def request(
    rule: Rule, particles: int, radius: int, symmetry: str, max_period: int | str, max_particles: int, ships: bool
) -> Request:
    """Check what is asked for."""
    stored = entries.stored_rule(rule)
    automaton = automaton_of(entries.usual(rule))
    has_rotations = all(motion.mirrored or motion in automaton.symmetries for motion in automaton.motions)
    if not automaton.particle_bits or not has_rotations:
        raise QuadratError(f"a survey is of the particles of an ETPCA or ESPCA, and {rule} is not one", option="rule")
    kind = SquareSeeds if automaton.has_square_cells else Seeds
    symmetry = one_of(dict(kind.lattice.centres), symmetry, "a survey's symmetry is")
    particles = within("particles", particles, int(symmetry[1]), MAX_SEED_PARTICLES)
    seeds = kind(particles, within("radius", radius, 1, MAX_RADIUS), symmetry)
    max_period = within("max_period", max_period, 2, MAX_CYCLE_PERIOD)
    max_particles = within("max_particles", max_particles, particles, MAX_PARTICLES)
    if max_period * max_particles > MAX_CYCLE_CELLS:
        raise LimitError(
            f"an object's phases may hold {MAX_CYCLE_CELLS:,} particles in all, so with {max_particles} of them "
            f"the longest period is {MAX_CYCLE_CELLS // max_particles:,}",
            option="max_period",
        )
    if seeds.total > MAX_SEEDS:
        raise LimitError(f"that makes {seeds.total:,} seeds, and the limit is {MAX_SEEDS:,}", option="particles")
    return Request(stored, seeds, max_period, max_particles, ships)


class SurveyJob(Job[list[Record], SurveyResult]):
    """This job's items are the seeds."""

    noun = "survey"

    def __init__(self, database: Database, asked: Request) -> None:
        values = {name: value for name, value in asdict(asked).items() if name != "rule"}
        super().__init__(database, Specification("survey", asked.rule, values), asked.seeds.total)
        self._asked, self._found, self._new, self._pending_new = asked, 0, 0, 0
        self._pending: dict[str, Record] = {}
        self._stored: set[str] = set()
        self._lost = 0
        """How many finds have been deleted while it was running."""

    def start(self, position: Position) -> int:
        """A survey starts again if some of its finds have since been deleted."""
        self._found = self.database.read(self._count)
        return 0 if self._found < position.tallies.get("count", 0) else position.done

    def work_for(self, start: int, stop: int) -> Work[list[Record]]:
        return partial(worker.run_shard, self._asked)

    def take(self, shard: list[Record]) -> None:
        self._pending |= {record.key: record for record in shard if record.key not in self._stored}

    def store(self, connection: Connection) -> None:
        self._lost += max(self._found - self._count(connection), 0)
        self._pending_new = sum(new for _, new in writer.put(connection, list(self._pending.values())))
        self._found = self._count(connection)

    def stored(self) -> None:
        self._stored.update(self._pending)
        self._new, self._pending = self._new + self._pending_new, {}

    def report(self) -> SurveyResult:
        asked = self._asked
        limits = {"max_period": asked.max_period, "max_particles": asked.max_particles, "max_width": worker.WIDEST}
        return SurveyResult(
            total=self.total,
            current=self.done,
            count=self._found + self._lost,
            new=self._new,
            complete=self.done == self.total and not self._lost,
            bounds={"rule": asked.rule.name, **asdict(asked.seeds), "ships": asked.ships, **limits},
        )

    @property
    def tallies(self) -> dict[str, int]:
        return {"count": self._found + self._lost}

    def _count(self, connection: Connection) -> int:
        return queries.count(connection, {"rule": self._asked.rule.digest, "note": self._asked.note})
