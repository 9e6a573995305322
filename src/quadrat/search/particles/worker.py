"""What a worker does with a shard of a survey. Compiled code only rules seeds out, and the analysis decides."""

import time
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.analysis.fate import Periodic
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.properties import Origin
from quadrat.rules.etpca import Particle
from quadrat.rules.rule import automaton_of
from quadrat.search.particles.runner import RunLimits, Runner
from quadrat.search.particles.seeds import Seeds
from quadrat.store.records import Record, StoredRule

WIDEST = 32
"""Squares across. A seed that spreads further is given up."""
_AT_ONCE = 20_000


@dataclass(frozen=True)
class Request:
    rule: StoredRule
    seeds: Seeds
    max_period: int
    max_particles: int
    ships: bool
    """Whether only spaceships are wanted."""
    source: str = "survey"

    @property
    def note(self) -> str:
        """What is said of each find. It also tells the finds of this survey from those of others."""
        seeds = self.seeds
        return (
            f"Among the {'ships' if self.ships else 'objects'} of up to {seeds.particles} particles within radius "
            f"{seeds.radius}, {seeds.symmetry}, to period {self.max_period} and {self.max_particles} particles."
        )


def run_shard(request: Request, start: int, stop: int, seconds: float) -> tuple[int, list[Record]]:
    """Return a record of each strict object that one of these seeds is, or for a still life is half of."""
    observer, known, deadline = Observer(entries.rule_of(request.rule)), _known(request), time.monotonic() + seconds
    limits = RunLimits(request.max_period, request.max_particles, WIDEST, ships_only=request.ships)
    found: dict[str, Record] = {}
    while start < stop:
        end = min(start + _AT_ONCE, stop)
        for family, rows in request.seeds.between(start, end):
            outcomes = Runner(automaton_of(observer.rule), family.pieces, limits).run(rows)
            for number in np.flatnonzero(outcomes["joined"]):
                cells = _cells(family.particles(rows[number].tolist()), automaton_of(observer.rule).particle_letters)
                if arrays.form(cells) not in known:
                    known |= _examined(cells, int(outcomes["generation"][number]), observer, request)
                found |= {record.key: record for record in known[arrays.form(cells)]}
        start = end
        if time.monotonic() > deadline:
            break
    return start, list(found.values())


def _cells(particles: list[Particle], letters: str) -> Cells:
    return arrays.merged(np.array([(x, y, 1 << letters.index(letter)) for x, y, letter in particles], np.int64))


@lru_cache(maxsize=1)
def _known(request: Request) -> dict[bytes, list[Record]]:
    """Return the seeds that this process has met, since an object turns up in many phases and places.

    Threads may share it: nothing is ever removed, and any two would store the same for one seed.
    """
    return {}


def _examined(cells: Cells, period: int, observer: Observer, request: Request) -> dict[bytes, list[Record]]:
    """Return the records to store for each form that an object has as a seed. There are none unless it is strict."""
    analysis = Analysis(arrays.normalised(cells), observer, period, period=period)
    fate = analysis.fate
    assert isinstance(fate, Periodic) and fate.cycle and fate.period == period
    phases, finds = fate.cycle.batch, [analysis] if analysis.identity.structure == "strict" else []
    if finds and observer.by_triangles and period == 2 and observer.stride == 1 and not fate.cycle.moves:
        finds.append(Analysis(arrays.normalised(arrays.merged(phases.cells)), observer))
    records = [entries.record_of(each, origins=(Origin(source=request.source, note=request.note),)) for each in finds]
    small = phases.chosen((phases.particles <= request.seeds.particles) & (np.arange(period) % observer.stride == 0))
    images = (arrays.each_transformed(small, symmetry) for symmetry in automaton_of(observer.rule).symmetries)
    return {arrays.form(phase): records for image in images for phase in image}
