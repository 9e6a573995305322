"""Checking the cells that a caller gives for a pattern."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quadrat.counts import abbreviated, whole
from quadrat.errors import QuadratError, quoted
from quadrat.hashlife.measurement import Box
from quadrat.rules.grid import KINDS, Grid
from quadrat.rules.rule import Rule, automaton_of


def check_state(state: int, rule: Rule) -> None:
    if not 0 <= state < rule.states:
        raise QuadratError(f"there is a cell in state {state}, but {rule} has states 0..{rule.states - 1}")


def live_cells(cells: Iterable[tuple[int, ...]], rule: Rule) -> list[tuple[int, int, int]]:
    """Return each live cell once, as x, y and state. Where a cell is given twice, the last counts."""
    states = {}
    for cell in cells:
        if not hasattr(cell, "__len__") or len(cell) not in (2, 3):
            raise QuadratError(f"a cell is (x, y) or (x, y, state), not {quoted(str(cell))}")
        x, y, state = (whole(value, "a coordinate or state") for value in (*cell, 1)[:3])
        check_state(state, rule)
        states[x, y] = state
    return [(x, y, state) for (x, y), state in states.items() if state]


def check_particles(rule: Rule) -> None:
    if not automaton_of(rule).particle_bits:
        raise QuadratError(f"only an ETPCA or a partitioned rule has particles, and {rule} is neither")


def particle_cells(particles: Iterable[tuple[int, int, str]], rule: Rule) -> list[tuple[int, int, int]]:
    """Return the x, y and state of each square that holds some of the particles."""
    check_particles(rule)
    known = automaton_of(rule).particle_letters
    states: dict[tuple[int, int], int] = {}
    for particle in particles:
        match particle:
            case [x, y, str(letters)] if letters and set(letters) <= set(known):
                square = whole(x, "a coordinate"), whole(y, "a coordinate")
                states[square] = states.get(square, 0) | sum(1 << known.index(letter) for letter in set(letters))
            case _:
                among, given = ", ".join(sorted(known)), quoted(str(particle))
                raise QuadratError(f"a particle is (x, y, letter), with a letter among {among}; not {given}")
    return [(x, y, state) for (x, y), state in states.items()]


def state_array(array: ArrayLike, rule: Rule) -> NDArray[Any]:
    try:
        states = np.asarray(array)
    except ValueError:
        raise QuadratError("the array's rows must all have the same length") from None
    if states.ndim != 2:
        raise QuadratError(f"the array must have 2 dimensions, not {states.ndim}")
    if states.dtype.kind not in "biu" and not (states.dtype.kind == "f" and (states == states.round()).all()):
        raise QuadratError("the array must hold whole numbers")
    check_state(states.min(initial=0).item(), rule)
    check_state(states.max(initial=0).item(), rule)
    return states


def check_on_grid(box: Box, grid: Grid) -> None:
    x, y, width, height = box
    for axis, start, size, side, way in (("x", x, width, grid.width, "wide"), ("y", y, height, grid.height, "high")):
        if size > side > 0:
            raise QuadratError(f"the pattern is {abbreviated(size)} {way}, but the {KINDS[grid.kind]} is {side} {way}")
        if side and not 0 <= start + side // 2 <= side - size:
            raise QuadratError(
                f"the pattern's {axis} runs from {abbreviated(start)} to {abbreviated(start + size - 1)}, "
                f"outside the {KINDS[grid.kind]}'s {-(side // 2)} to {(side - 1) // 2}"
            )
