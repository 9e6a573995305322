"""Working backwards: turning a predecessor of an object into salvos that make it.

If the predecessor has few parts, and the index has collisions that make each, those are timed to make them all at once.
Most such salvos spoil each other, but the salvo filter can try thousands.
"""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.colour.subject import Subject
from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.synthesis.recipes.single_collisions import SingleCollisions
from quadrat.synthesis.salvos.native.structs import MAX_GLIDERS
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoFilter, WantedObjects
from quadrat.synthesis.search.candidates import Costs, debris_limits
from quadrat.synthesis.steps import gliders as flight

# A predecessor may have so many parts, not counting their images under its symmetries.
_MOST_ORBITS = 4
# The first so many of the square's symmetries are its turns.
_TURNS = 4
# For each part, so many collisions of two gliders and of three are placed. So many salvos are tried of each size.
_MAKERS, _SALVOS = 60, 3000
# A part whose period is at most the first of these may be made up to so many generations early.
_LONGEST_PERIOD, _EARLY = 4, 96


def from_parts(
    parts: list[Cells], salvo_filter: SalvoFilter, wanted: WantedObjects, spare: Costs, seed: int
) -> Iterator[Candidate]:
    """Yield the best candidates among salvos that would make each part of a predecessor if it were alone.

    `spare` has the gliders that could be spent on each wanted object.
    """
    observer, draw = salvo_filter.observer, np.random.default_rng(seed)
    orbits, choices = _orbits(parts), []
    if len(orbits) > _MOST_ORBITS:
        return
    # The largest part is the likeliest to be in no collision.
    for part, images in sorted(orbits, key=lambda orbit: -len(orbit[0])):
        makers = _makers(arrays.normalised(part).tobytes(), observer)
        if not makers:
            return
        placed = [flight.shifted(each, *arrays.corner(part)) for each in makers]
        choices.append([np.concatenate([flight.mapped(each, table) for table in images], axis=1) for each in placed])
    for chosen in itertools.product(*choices):
        count = min(_SALVOS, 2 * math.prod(map(len, chosen)))
        salvos = np.concatenate([each[draw.integers(len(each), size=count)] for each in chosen], axis=1)
        if salvos.shape[1] <= MAX_GLIDERS:
            limits = debris_limits(spare - salvos.shape[1])
            yield from salvo_filter.best_of("", salvos, wanted, limits, generations=0)


def _orbits(parts: list[Cells]) -> list[tuple[Cells, list[Integers]]]:
    """Return one of each set of parts that the whole's symmetries exchange, with an `image_table` for each of the set.

    If one part's gliders keep out of the way, so do their images. So all of a set are made in the same way.
    """
    whole, motions = arrays.ordered(np.concatenate(parts)), list[tuple[Symmetry, int, int]]()
    for number, symmetry in enumerate(SQUARE):
        # A glider that crosses a mirror hits its own image, so mirrors are used only if no turn serves.
        if number >= _TURNS and len(motions) > 1:
            break
        if arrays.form(image := arrays.transformed(whole, symmetry)) == arrays.form(whole):
            dx, dy = np.subtract(arrays.corner(whole), arrays.corner(image)).tolist()
            motions.append((symmetry, dx, dy))
    orbits, seen = [], set()
    for part in parts:
        images = []
        for symmetry, dx, dy in motions:
            if (key := arrays.shifted(arrays.transformed(part, symmetry), dx, dy).tobytes()) not in seen:
                seen.add(key)
                images.append(flight.image_table(symmetry.matrix, dx, dy))
        if images:
            orbits.append((part, images))
    return orbits


@lru_cache(maxsize=1024)
def _makers(part: bytes, observer: Observer) -> list[Integers]:
    """Return arrays of the salvos of up to three gliders that make some cells in generation 0, one for each size."""
    subject, found = Subject(np.frombuffer(part, np.int64).reshape(-1, 3), observer.rule), []
    if glider := flight.recognised(subject.cells):
        return [np.array([[glider]])]
    # What is periodic can be made some periods early, and a spaceship then further back.
    starts = [(0, 0, 0)]
    if cycle := observer.cycle(subject.cells, _LONGEST_PERIOD):
        laps = range(0, _EARLY // cycle.period + 1, 1 if cycle.moves else 8 // cycle.period)
        starts = [(-lap * cycle.dx, -lap * cycle.dy, lap * cycle.period) for lap in laps]
    for gliders in (2, 3):
        salvos = []
        for step in itertools.islice(SingleCollisions(subject).of(gliders, _MAKERS), _MAKERS):
            for dx, dy, wait in starts:
                salvos.append(flight.shifted(np.array(step.flying) - (0, 0, step.generations + wait), dx, dy))
        if salvos:
            found.append(np.array(salvos))
    return found
