"""Gliders by direction, lane and time, as Shinjuku lists them.

Direction 0 is south-east, and each further one a quarter turn clockwise. A greater time is further back along the lane.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import NOTHING, Cells
from quadrat.analysis.observer import Observer
from quadrat.colour.subject import observer_of
from quadrat.errors import QuadratError
from quadrat.hashlife.construction import Integers
from quadrat.rules.rule import Rule, automaton_of, built_in
from quadrat.rules.symmetry import SQUARE, Symmetry

Glider = tuple[int, int, int]
CODE = "xq4_153"

_PHASES = np.array(
    [
        [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)],
        [(0, 1), (2, 1), (1, 2), (2, 2), (1, 3)],
        [(2, 1), (0, 2), (2, 2), (1, 3), (2, 3)],
        [(1, 1), (2, 2), (3, 2), (1, 3), (2, 3)],
    ]
)
_COSINES, _SINES = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])


def places(direction: Any, lane: Any, time: Any) -> Integers:
    """Return the x and y of the five cells of each glider in some arrays, along two new axes."""
    along, phase = np.divmod(-np.asarray(time) - 4, 4)
    x, y = _PHASES[phase, :, 0] + along[..., None], _PHASES[phase, :, 1] + (along - lane)[..., None]
    cosine, sine = _COSINES[direction][..., None], _SINES[direction][..., None]
    return np.stack([cosine * x - sine * y, sine * x + cosine * y], axis=-1)


def listed(salvo: Integers) -> tuple[Glider, ...]:
    """Return the gliders of an array that holds the direction, lane and time of each."""
    return tuple((direction, lane, time) for direction, lane, time in salvo.reshape(-1, 3).tolist())


def cells_of(gliders: Iterable[Glider], generation: int = 0) -> Cells:
    """Return five cells for each glider in turn, where they are after flying freely to a generation."""
    table = np.array(list(gliders), np.int64).reshape(-1, 3)
    found = places(table[:, 0], table[:, 1], table[:, 2] - generation).reshape(-1, 2)
    return np.concatenate([NOTHING, np.column_stack([found, np.ones(len(found), np.int64)])])


@cache
def _forms() -> dict[bytes, tuple[int, int, Cells]]:
    """Return the direction, phase and first cell of the glider that has each form."""
    gliders = {(d, time): arrays.ordered(cells_of([(d, 0, time)])) for d in range(4) for time in range(4)}
    return {arrays.form(cells): (d, time, cells[0]) for (d, time), cells in gliders.items()}


def recognised(cells: Cells) -> Glider | None:
    """Return the glider that some plain cells are, in any order, or None if they are no glider."""
    cells = arrays.ordered(cells)
    if (found := _forms().get(arrays.form(cells))) is None:
        return None
    direction, time, first = found
    dx, dy, _ = (cells[0] - first).tolist()
    for _ in range(direction):
        dx, dy = dy, -dx
    return direction, dx - dy, time - 4 * dx


def moved(gliders: Iterable[Glider], matrix: tuple[int, int, int, int], dx: int = 0, dy: int = 0) -> list[Glider]:
    """Return the gliders that a symmetry's matrix and then a shift make of some others."""
    a, b, c, d = matrix
    cells = arrays.shifted(cells_of(gliders) @ np.array([(a, c, 0), (b, d, 0), (0, 0, 1)]), dx, dy)
    return [glider for five in cells.reshape(-1, 5, 3) if (glider := recognised(five))]


def inverse(symmetry: Symmetry) -> Symmetry:
    """Return the symmetry of the square that undoes another."""
    return next(each for each in SQUARE if each(*symmetry(1, 2)) == (1, 2))


def image_table(matrix: tuple[int, int, int, int], dx: int, dy: int) -> Integers:
    """Return what a symmetry and a shift do to a glider of each direction, as five numbers d, a, b, c, e.

    The image has the direction d, the lane a * lane + b, and the time time + c * lane + e.
    """
    images = [moved([(direction, 0, 0), (direction, 1, 0)], matrix, dx, dy) for direction in range(4)]
    return np.array([(a[0], b[1] - a[1], a[1], b[2] - a[2], a[2]) for a, b in images])


def mapped(gliders: Integers, table: Integers) -> Integers:
    """Return the images, by an `image_table`, of the gliders along the last axis of an array."""
    directions, lanes, times = np.moveaxis(gliders, -1, 0)
    d, a, b, c, e = np.moveaxis(table[directions], -1, 0)
    return np.stack([d, a * lanes + b, times + c * lanes + e], axis=-1)


def shifted(gliders: Integers, dx: Any, dy: Any) -> Integers:
    """Return the gliders along the last axis of an array, moved by amounts that may be arrays too."""
    directions, lanes, times = np.moveaxis(gliders, -1, 0)
    cosine, sine = _COSINES[directions], _SINES[directions]
    along, across = cosine * dx + sine * dy, cosine * dy - sine * dx
    return np.stack([directions, lanes + along - across, times - 4 * along], axis=-1)


@lru_cache(maxsize=16)
@work.uncounted()
def has_glider(rule: Rule) -> bool:
    """Say whether a rule, or the rule that its shapes follow, has the glider in every direction."""
    automaton = automaton_of(rule).uncoloured or automaton_of(rule)
    if rule.bounded or not automaton.takes_colours or len(automaton.symmetries) != len(SQUARE):
        return False
    frames = map(arrays.ordered, Observer(built_in(automaton)).frames(cells_of([(0, 0, 0)]), 4))
    return all(np.array_equal(frame, cells_of([(0, 0, 0)], t)) for t, frame in enumerate(frames, 1))


def plain_rule(rule: Rule) -> Rule:
    """Return the two-state rule that a rule's steps are stored in. Raises QuadratError if it lacks the glider."""
    uncoloured = automaton_of(rule).uncoloured
    if not has_glider(rule):
        # A user who gave a two-state rule may never have heard of the variant in which its colours are looked for.
        name = f"{rule}, which is {built_in(uncoloured)} in colour" if uncoloured else rule
        raise QuadratError(
            f"syntheses need an unbounded isotropic rule that has the glider, or a colour variant of one; not {name}"
        )
    return built_in(uncoloured or automaton_of(rule))


def observer_for(rule: Rule) -> Observer:
    """Return this thread's observer of the rule that steps are stored in."""
    return observer_of(plain_rule(rule))
