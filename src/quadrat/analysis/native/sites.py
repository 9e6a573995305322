"""Sweeping over the sites of a generation: the places that have a live cell among the nine around them.

Three rows of the sorted list are read side by side, so the cost goes with the live cells, however far apart they
are. Sites come out in reading order, and so therefore does the next generation.
"""

from quadrat.analysis.native.structs import (
    CASE,
    CASES,
    NOT_YET_KNOWN,
    READ,
    SITE_WORDS,
    SITES_AT_ONCE,
    Sweep,
    X,
    Y,
)
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count

_NOWHERE = 1 << 62
# A case has one octal digit for each row. These are its two eastern columns.
_STILL_IN_VIEW = 0o333


@inlined
def begin(sweep: Sweep, first: int, stop: int) -> None:
    """Get ready to sweep the cells from `first` up to `stop`."""
    sweep.above, sweep.level, sweep.below = first, first, first
    sweep.above_end, sweep.level_end, sweep.below_end = first, first, first
    sweep.case, sweep.stop = 0, stop


@inlined
def _next_row(sweep: Sweep, cells: Pointer) -> bool:
    """Move the three rows down by one, or past empty rows. Return False at the end."""
    sweep.above, sweep.level, sweep.below = sweep.above_end, sweep.level_end, sweep.below_end
    sweep.above_end, sweep.level_end = sweep.level, sweep.below
    if sweep.above < sweep.below:
        sweep.y += 1
    elif sweep.below < sweep.stop:
        sweep.y = cells[3 * sweep.below + 1] - 1
    else:
        return False
    end = sweep.below
    while end < sweep.stop and cells[3 * end + 1] == sweep.y + 1:
        end += 1
    sweep.below_end = end
    return True


@inlined
def _x_of(cells: Pointer, index: int, end: int) -> int:
    return int(cells[3 * index]) if index < end else _NOWHERE


@inlined
def _along_row(sweep: Sweep, cells: Pointer, count: int) -> int:
    """Add this row's sites to the `count` that are listed, as far as there is room."""
    x, y, case, sites = sweep.x, sweep.y, sweep.case, sweep.sites
    above, level, below = sweep.above, sweep.level, sweep.below
    above_end, level_end, below_end = sweep.above_end, sweep.level_end, sweep.below_end
    while count < SITES_AT_ONCE:
        x_above, x_level = _x_of(cells, above, above_end), _x_of(cells, level, level_end)
        x_below = _x_of(cells, below, below_end)
        entering = x + 2 if case & _STILL_IN_VIEW else min(x_above, x_level, x_below)
        if entering == _NOWHERE:
            break
        in_above, in_level, in_below = int(x_above == entering), int(x_level == entering), int(x_below == entering)
        x, case = entering - 1, (case & _STILL_IN_VIEW) << 1 | in_above << 6 | in_level << 3 | in_below
        above, level, below = above + in_above, level + in_level, below + in_below
        site = at(sites, SITE_WORDS * count)
        site[X], site[Y], site[CASE] = x, y, case
        site[READ], site[READ + 1], site[READ + 2] = below, level, above
        count += 1
    sweep.x, sweep.case, sweep.above, sweep.level, sweep.below = x, case, above, level, below
    return count


@native
def more_sites(sweep: Sweep, cells: Pointer) -> bool:
    """List the next sites in `sweep.sites`. Return False at the end."""
    count = _along_row(sweep, cells, 0)
    while count < SITES_AT_ONCE and _next_row(sweep, cells):
        count = _along_row(sweep, cells, count)
    sweep.site_count = count
    return count > 0


@inlined
def cell_at(site: Pointer, place: int) -> int:
    """Return the index of the live cell at one of the nine places. Those east of it were read after it."""
    row = place // 3
    return int(site[READ + row] - bit_count(site[CASE] >> 3 * row & (2 << place - 3 * row) - 1))


@native
def _walk(sweep: Sweep, cells: Pointer, site: Pointer, case: int, parity: int) -> int:
    reference: int = sweep.roots[parity]
    while reference >= sweep.states:
        node = at(sweep.nodes, (reference - sweep.states) * (sweep.states + 1))
        state = cells[3 * cell_at(site, node[0]) + 2] if case >> node[0] & 1 else 0
        reference = node[1 + state]
    return reference


@inlined
def outcome(sweep: Sweep, cells: Pointer, site: Pointer, case: int, parity: int) -> int:
    """Return the site's next state, if of the cells around it only those in `case` were there."""
    if sweep.states > 2:
        return _walk(sweep, cells, site, case, parity)
    if sweep.outcomes[parity * CASES + case] == NOT_YET_KNOWN:
        sweep.outcomes[parity * CASES + case] = _walk(sweep, cells, site, case, parity)
    return int(sweep.outcomes[parity * CASES + case])
