"""Deciding one cell after another, and following up what each forces, as David Bell's lifesrc does."""

from ctypes import c_int64

from quadrat.jit.compiler import Exports, inlined, native
from quadrat.jit.intrinsics import at, trailing_zeros
from quadrat.search.solve.native.cell_structs import (
    DONE,
    FOUND,
    IMPOSSIBLE,
    OFF,
    ON,
    PAUSED,
    SITE_CELLS,
    UNKNOWN,
    CellSearch,
)


@inlined
def _add_to_states(search: CellSearch, variable: int, digit: int) -> None:
    states, uses = search.states, search.uses
    for use in range(search.use_starts[variable], search.use_starts[variable + 1]):
        states[uses[2 * use]] += digit * uses[2 * use + 1]


@inlined
def _assign(search: CellSearch, variable: int, value: int) -> None:
    search.values[variable], search.trail[search.trail_size] = value, variable
    search.trail_size += 1
    _add_to_states(search, variable, value)


@inlined
def _undo(search: CellSearch, trail_size: int) -> None:
    for index in range(trail_size, search.trail_size):
        variable = search.trail[index]
        _add_to_states(search, variable, -OFF if search.values[variable] == OFF else -ON)
        search.values[variable] = UNKNOWN
    search.trail_size = trail_size


@inlined
def _holds(search: CellSearch, site: int) -> bool:
    """Give a site's cells the values that it forces, and return False if it can't be met."""
    forced = search.forced[search.states[site]]
    if forced == IMPOSSIBLE:
        return False
    while forced:
        bit = trailing_zeros(forced)
        variable = search.site_variables[SITE_CELLS * site + (bit >> 1)]
        if search.values[variable] == UNKNOWN:
            _assign(search, variable, OFF + (bit & 1))
        forced &= forced - 1
    return True


@native
def _propagate(search: CellSearch, index: int) -> bool:
    """Follow up the trail from an index, and return False at a contradiction."""
    while index < search.trail_size:
        variable = search.trail[index]
        for use in range(search.use_starts[variable], search.use_starts[variable + 1]):
            if not _holds(search, search.uses[2 * use]):
                return False
        index += 1
    return True


@inlined
def _has_full_period(search: CellSearch) -> bool:
    for repeat in range(search.repeat_count):
        pairs, pair = at(search.repeats, 2 * repeat * search.pair_count), 0
        while pair < search.pair_count and search.values[pairs[2 * pair]] == search.values[pairs[2 * pair + 1]]:
            pair += 1
        if pair == search.pair_count:
            return False
    return True


def find_cells(search: CellSearch, effort: int) -> int:
    """Go on from the `path`, which is `depth` long. Afterwards it is what was FOUND, or where the search PAUSED."""
    _undo(search, 0)
    holds, path, given, depth = True, search.path, search.depth, 0
    for site in range(search.site_count):
        holds &= _holds(search, site)
    holds = holds and _propagate(search, 0)
    while True:
        if holds:
            variable = search.decisions[depth - 1] + 1 if depth else 0
            while variable < search.variable_count and search.values[variable] != UNKNOWN:
                variable += 1
            if variable == search.variable_count:
                search.depth, holds = depth, False
                if _has_full_period(search):
                    return FOUND
                continue
            # Objects are mostly empty space, so each cell is tried dead first.
            if depth >= given:
                path[depth] = OFF
            search.decisions[depth], search.marks[depth], depth = variable, search.trail_size, depth + 1
        else:
            while depth and path[depth - 1] == ON:
                depth -= 1
            if not depth:
                return DONE
            path[depth - 1], given, effort = ON, 0, effort - 1
            if effort < 0:
                search.depth = depth
                return PAUSED
            _undo(search, search.marks[depth - 1])
        _assign(search, search.decisions[depth - 1], OFF if path[depth - 1] == OFF else ON)
        holds = _propagate(search, search.marks[depth - 1])


EXPORTS: Exports = {find_cells: (CellSearch, c_int64)}
