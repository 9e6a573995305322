"""Small predecessors of an object, each as a list of parts that gliders might make. `backwards` finds the gliders.

Some come from a pattern that becomes the object, such as a soup. It is run until the object appears, and in each of the
generations just before, the clusters that the object can do without are dropped. Others come from the solver.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog.lookup import Stored
from quadrat.errors import QuadratError
from quadrat.properties import key_of
from quadrat.rules.symmetry import SQUARE
from quadrat.search.census import soups, symmetries
from quadrat.search.solve import request
from quadrat.search.solve.small_predecessors import small_predecessors
from quadrat.store.database import Database
from quadrat.synthesis.steps import replay

MAX_GENERATIONS, MAX_CELLS = 20_000, 5000
"""A pattern is run for so long, and while it has no more cells than this, for the object to appear."""
# Predecessors are taken from so many generations, of so many of the catalog's soups.
_BACK, _MOST_SOUPS = 60, 20
# The object is looked for only this often, and then the generations since the last look are gone through.
_LOOK_EVERY = 32
# The solver is asked about an object's smallest phases, if they have so few cells. It is slow with more.
_PHASES, _SOLVED_CELLS = 4, 24
# It lists so many predecessors of each, with up to so many more cells than the phase has.
_SOLUTIONS, _SPARE_CELLS = 200, 6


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


def from_run(pattern: Cells, code: str, observer: Observer) -> Iterator[list[Cells]]:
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
        if parts:
            yield [arrays.shifted(part, dx, dy) for part in parts]


def from_solver(code: str, observer: Observer) -> Iterator[list[Cells]]:
    """Yield the islands of the smallest patterns that become an object in one generation, about the origin."""
    for phase in sorted(replay.cycle_of(code, observer).phases, key=len)[:_PHASES]:
        if len(phase) > _SOLVED_CELLS:
            return
        target = arrays.normalised(phase)
        dx, dy = -target[:, :2].mean(axis=0).astype(np.int64)
        asked = request.predecessor(arrays.to_pattern(target, observer.rule), 1, None, None, "none", None, None)
        for cells in itertools.islice(small_predecessors(asked, len(phase) + _SPARE_CELLS), _SOLUTIONS):
            yield list(arrays.clusters(arrays.shifted(cells, dx, dy), 1))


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
