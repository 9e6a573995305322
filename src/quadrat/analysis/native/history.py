"""Running lists of cells, with every generation kept, to see whether they return."""

from quadrat.analysis.native import sites
from quadrat.analysis.native.structs import CASE, DISORDERED, ENDED, NO_ROOM, RETURNED, SITE_WORDS, Sweep, Watch, X, Y
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at


@inlined
def _step(sweep: Sweep, cells: Pointer, first: int, stop: int, parity: int, room: int) -> int:
    """Write the next generation after `stop`, and return where it ends, or -1 if there is no room.

    This steps a list of cells by reading the rule as data, where the engine steps tiles by code made for one rule.
    """
    end = stop
    sites.begin(sweep, first, stop)
    while sites.more_sites(sweep, cells):
        if end + sweep.site_count > room:
            return -1
        for i in range(sweep.site_count):
            site = at(sweep.sites, SITE_WORDS * i)
            state = sites.outcome(sweep, cells, site, site[CASE], parity)
            # A dead cell is written and then overwritten, which spares a branch that can't be predicted.
            cells[3 * end], cells[3 * end + 1], cells[3 * end + 2] = site[X], site[Y], state
            end += state != 0
    return end


@inlined
def _is_shifted(cells: Pointer, later: Pointer, count: int) -> bool:
    for i in range(count):
        moved_alike = later[3 * i] - later[0] == cells[3 * i] - cells[0]
        moved_alike &= later[3 * i + 1] - later[1] == cells[3 * i + 1] - cells[1]
        if not moved_alike or later[3 * i + 2] != cells[3 * i + 2]:
            return False
    return True


@inlined
def _in_order(cells: Pointer, count: int, states: int) -> bool:
    for i in range(count):
        if not 0 < cells[3 * i + 2] < states:
            return False
        if i and (cells[3 * i - 2], cells[3 * i - 3]) >= (cells[3 * i + 1], cells[3 * i]):
            return False
    return True


@native
def _extend(sweep: Sweep, watch: Watch, cells: Pointer, starts: Pointer) -> int:
    if watch.count == 1 and not _in_order(cells, starts[1], sweep.states):
        return DISORDERED
    while watch.count <= watch.longest:
        generation, stop = watch.count, starts[watch.count]
        parity = (watch.parity + generation - 1) % sweep.stride
        end = _step(sweep, cells, starts[generation - 1], stop, parity, watch.room)
        if end < 0:
            return NO_ROOM
        watch.count, starts[generation + 1] = generation + 1, end
        watch.stepped += stop - starts[generation - 1]
        if watch.until_return:
            comparable = end - stop == starts[1] and generation % sweep.stride == 0
            if comparable and _is_shifted(cells, at(cells, 3 * stop), starts[1]):
                return RETURNED
            if end == stop:
                break
        if end > watch.most_cells:
            break
    return ENDED


def extend_history(sweep: Sweep, watch: Watch, cells: Pointer, starts: Pointer) -> int:
    """Add generations until the first has RETURNED or a limit has ENDED it. After NO_ROOM it can go on."""
    return _extend(sweep, watch, cells, starts)


def find_periods(
    sweep: Sweep,
    watch: Watch,
    cells: Pointer,
    starts: Pointer,
    groups: Pointer,
    group_starts: Pointer,
    count: int,
    periods: Pointer,
) -> int:
    """Run each of `count` groups alone, in the space of `cells`. `periods` gets its period, or else 0."""
    while watch.group < count:
        first, size = group_starts[watch.group], group_starts[watch.group + 1] - group_starts[watch.group]
        if size > watch.room:
            return NO_ROOM
        for word in range(3 * size):
            cells[word] = groups[3 * first + word]
        watch.count, starts[1] = 1, size
        status = _extend(sweep, watch, cells, starts)
        if status != RETURNED and status != ENDED:
            return status
        periods[watch.group] = watch.count - 1 if status == RETURNED else 0
        watch.group += 1
    return ENDED
