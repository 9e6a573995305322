"""Working backwards: turning a pattern that becomes an object, such as a soup, into salvos that make it.

The pattern is run until the object appears. In each of the generations just before, the clusters that the object can do
without are dropped. If few are left, and the index has collisions that make each, those are timed to make them all at
once. Most such salvos spoil each other, but the salvo filter can try thousands.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog.lookup import Stored
from quadrat.colour.subject import Subject
from quadrat.errors import QuadratError
from quadrat.hashlife.construction import Integers
from quadrat.properties import key_of
from quadrat.rules.symmetry import SQUARE
from quadrat.search.census import soups, symmetries
from quadrat.store.database import Database
from quadrat.synthesis.recipes.single_collisions import SingleCollisions
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoFilter, WantedObjects
from quadrat.synthesis.search.candidates import Costs, debris_limits
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay

MAX_GENERATIONS, MAX_CELLS = 20_000, 5000
"""A pattern is run for so long, and while it has no more cells than this, for the object to appear."""
# Predecessors of up to so many parts are taken from so many generations, of so many of the catalog's soups.
_MOST_PARTS, _BACK, _MOST_SOUPS = 4, 60, 20
# The object is looked for only this often, and then the generations since the last look are gone through.
_LOOK_EVERY = 32
# For each part, so many collisions of two gliders and of three are placed. So many salvos are tried of each size.
_MAKERS, _SALVOS = 60, 3000
# A part that doesn't change may be made up to this many generations early.
_EARLY = 96


def sample_soups(database: Database, code: str, observer: Observer) -> list[Cells]:
    """Return the soups that the catalog knows to have made an object."""
    rule, found = observer.rule, list[Cells]()
    for record in Stored(database).matching(rule.digest, key=key_of(code)):
        for haul in record.entry.occurrences:
            # An imported haul may have a symmetry that Quadrat can't make.
            with suppress(QuadratError):
                symmetry = symmetries.checked(haul.symmetry, rule)
                if haul.soup.startswith("apgsearch"):
                    found += [soups.soup(f"{haul.seed}{sample}", rule, symmetry) for sample in haul.samples]
    return found[:_MOST_SOUPS]


def becomes(pattern: Cells, code: str, observer: Observer) -> bool:
    """Say whether an object appears in the run of a pattern, standing apart."""
    return _birth(pattern, code, observer) is not None


def predecessors(pattern: Cells, code: str, observer: Observer) -> Iterator[list[Cells]]:
    """Yield the parts of small predecessors of an object, from the run of a pattern. The object lies at the origin."""
    if (found := _birth(pattern, code, observer)) is None:
        return
    history, cells = found
    dx, dy = -cells[:, :2].mean(axis=0).astype(np.int64)
    for back, frame in enumerate(history[-2::-1], 1):
        # Nothing further off than this could reach the object in time.
        distances = [(_distance(part, cells), part) for part in arrays.clusters(frame)]
        parts = [part for distance, part in sorted(distances, key=lambda pair: -pair[0]) if distance <= back + 2]
        for part in list(parts):
            others = [each for each in parts if each is not part]
            if others and _has_alone(observer.advanced(arrays.ordered(np.concatenate(others)), back), cells):
                parts = others
        if 0 < len(parts) <= _MOST_PARTS:
            yield [arrays.shifted(part, dx, dy) for part in parts]


def _birth(pattern: Cells, code: str, observer: Observer) -> tuple[list[Cells], Cells] | None:
    """Return the last generations up to the first in which an object stands apart, and its cells then."""
    phases = replay.cycle_of(code, observer).phases
    forms = {arrays.form(arrays.transformed(phase, symmetry)) for phase in phases for symmetry in SQUARE}

    def object_in(frame: Cells) -> Cells | None:
        return next((cluster for cluster in arrays.clusters(frame) if arrays.form(cluster) in forms), None)

    recent: deque[Cells] = deque(maxlen=_BACK + _LOOK_EVERY)
    for generation, frame in enumerate(observer.generations(pattern, MAX_GENERATIONS)):
        if not 0 < len(frame) <= MAX_CELLS:
            break
        recent.append(frame)
        if generation % _LOOK_EVERY == 0 and object_in(frame) is not None:
            history = list(recent)
            for end in range(max(len(history) - _LOOK_EVERY, 0), len(history)):
                if (cells := object_in(history[end])) is not None:
                    return history[max(end - _BACK, 0) : end + 1], cells
    return None


def _distance(some: Cells, others: Cells) -> int:
    return int(abs(some[:, None, :2] - others[:, :2]).max(axis=2).min())


def _has_alone(frame: Cells, cells: Cells) -> bool:
    """Say whether a frame has some cells, with no others beside them."""
    rest = arrays.without(frame, cells)
    return len(rest) + len(cells) == len(frame) and (not len(rest) or _distance(rest, cells) > 1)


def from_parts(
    parts: list[Cells], salvo_filter: SalvoFilter, wanted: WantedObjects, spare: Costs, seed: int
) -> Iterator[Candidate]:
    """Yield the best candidates among salvos that would make each part of a predecessor if it were alone.

    `spare` has the gliders that could be spent on each wanted object.
    """
    observer, draw = salvo_filter.observer, np.random.default_rng(seed)
    choices = []
    # The largest part is the likeliest to be in no collision.
    for part in sorted(parts, key=len, reverse=True):
        makers = _makers(arrays.normalised(part).tobytes(), observer)
        if not makers:
            return
        choices.append([flight.shifted(each, *arrays.corner(part)) for each in makers])
    for chosen in itertools.product(*choices):
        salvos = np.concatenate([each[draw.integers(len(each), size=_SALVOS)] for each in chosen], axis=1)
        limits = debris_limits(spare - salvos.shape[1])
        yield from salvo_filter.best_of("", salvos, wanted, limits, generations=0)


@lru_cache(maxsize=1024)
def _makers(part: bytes, observer: Observer) -> list[Integers]:
    """Return arrays of the collisions of two gliders, and of three, that make some cells in generation 0."""
    subject, found = Subject(np.frombuffer(part, np.int64).reshape(-1, 3), observer.rule), []
    cycle = observer.cycle(subject.cells, 2)
    early = range(0, _EARLY + 1, 8) if cycle and not cycle.moves else [0]
    for gliders in (2, 3):
        steps = itertools.islice(SingleCollisions(subject).of(gliders, _MAKERS), _MAKERS)
        salvos = [np.array(step.flying) - (0, 0, step.generations + wait) for step in steps for wait in early]
        if salvos:
            found.append(np.array(salvos))
    return found
