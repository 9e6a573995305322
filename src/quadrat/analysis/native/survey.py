"""Going over every site of every phase of a cycle: for its heat, its islands, and where those meet.

`analysis.separation` says what islands and meetings are.
"""

from quadrat.analysis.native import labels, sites
from quadrat.analysis.native.structs import (
    AROUND,
    CASE,
    CASES,
    CENTRE,
    MEETING_WORDS,
    RECENT_MEETINGS,
    SITE_WORDS,
    Sweep,
)
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, mix, trailing_zeros

_SALT = 0x2D358DCCAA6C78A5


@inlined
def _felt(sweep: Sweep, cells: Pointer, site: Pointer) -> int:
    """Return the site's case, without the cells that can have no effect on it."""
    felt, left = 0, site[CASE]
    while left:
        place = trailing_zeros(left)
        felt |= int(cells[3 * sites.cell_at(site, place) + 2] & sweep.felt[place] != 0) << place
        left &= left - 1
    return felt


def survey_cycle(
    sweep: Sweep, cells: Pointer, starts: Pointer, period: int, first_parity: int, islands: Pointer, met: Pointer
) -> int:
    """Label each cell with its island, mark the cases that are met at each parity, and count the changes of state."""
    changes = 0
    for phase in range(period):
        parity, child = (first_parity + phase) % sweep.stride, starts[(phase + 1) % period]
        sites.begin(sweep, starts[phase], starts[phase + 1])
        while sites.more_sites(sweep, cells):
            for i in range(sweep.site_count):
                site = at(sweep.sites, SITE_WORDS * i)
                state = sites.outcome(sweep, cells, site, site[CASE], parity)
                changes += state != (cells[3 * sites.cell_at(site, CENTRE) + 2] if site[CASE] >> CENTRE & 1 else 0)
                met[parity * CASES + site[CASE]] = 1
                if state and child < starts[period]:
                    parents = _felt(sweep, cells, site)
                    while parents:
                        labels.unite(islands, child, sites.cell_at(site, trailing_zeros(parents)))
                        parents &= parents - 1
                    child += 1
    labels.flatten(islands, starts[period])
    return changes


@inlined
def _islands_around(site: Pointer, case: int, islands: Pointer, found: Pointer, shares: Pointer) -> int:
    """List the islands at a site and each one's share of the case, and give their number."""
    count = 0
    while case:
        place = trailing_zeros(case)
        island, number = islands[sites.cell_at(site, place)], 0
        while number < count and found[number] != island:
            number += 1
        if number == count:
            found[number], shares[number], count = island, 0, count + 1
        shares[number] |= 1 << place
        case &= case - 1
    return count


@inlined
def _is_crowded(sweep: Sweep, cells: Pointer, site: Pointer, case: int, parity: int) -> bool:
    some = case
    while some and not sites.outcome(sweep, cells, site, some, parity):
        some = (some - 1) & case
    return some != 0


@native
def _note(meetings: Pointer, noted: int, recent: Pointer, found: Pointer, count: int, fertile: int) -> int:
    """Add a row unless the same was added lately, as it mostly was. Return the new number of rows."""
    row, key = at(meetings, MEETING_WORDS * noted), fertile
    row[0] = fertile
    for i in range(AROUND):
        row[1 + i] = found[i] if i < count else -1
        key = mix(key ^ row[1 + i] ^ _SALT, _SALT)
    slot = at(recent, key & RECENT_MEETINGS - 1)
    if slot[0]:
        earlier, word = at(meetings, MEETING_WORDS * (slot[0] - 1)), 0
        while word < MEETING_WORDS and row[word] == earlier[word]:
            word += 1
        if word == MEETING_WORDS:
            return noted
    slot[0] = noted + 1
    return noted + 1


def list_meetings(
    sweep: Sweep,
    cells: Pointer,
    starts: Pointer,
    period: int,
    first_parity: int,
    islands: Pointer,
    scratch: Pointer,
    meetings: Pointer,
    room: int,
) -> int:
    """List the meetings that keep a cell dead by crowding, and give their number; or -1 if there is no room.

    A row has a bit for each island of a fertile set, or 0, and then the islands. `scratch` begins as zeros.
    """
    found, shares, recent, noted = scratch, at(scratch, AROUND), at(scratch, 2 * AROUND), 0
    for phase in range(period):
        parity = (first_parity + phase) % sweep.stride
        sites.begin(sweep, starts[phase], starts[phase + 1])
        while sites.more_sites(sweep, cells):
            for i in range(sweep.site_count):
                site = at(sweep.sites, SITE_WORDS * i)
                case = _felt(sweep, cells, site)
                count = _islands_around(site, case, islands, found, shares)
                if count < 2 or not _is_crowded(sweep, cells, site, case, parity):
                    continue
                if noted + (1 << count) > room:
                    return -1
                for chosen in range((1 << count) - 1):
                    alone = 0
                    for number in range(count):
                        alone |= shares[number] if chosen >> number & 1 else 0
                    if not chosen or sites.outcome(sweep, cells, site, alone, parity):
                        noted = _note(meetings, noted, recent, found, count, chosen)
    return noted


def mark_changes(cells: Pointer, starts: Pointer, period: int, lag: int, places: Pointer, changed: Pointer) -> int:
    """Mark each place that at some time has a live cell which is not the same `lag` generations later."""
    for phase in range(period):
        later, stop = starts[(phase + lag) % period], starts[(phase + lag) % period + 1]
        for i in range(starts[phase], starts[phase + 1]):
            while later < stop and (cells[3 * later + 1], cells[3 * later]) < (cells[3 * i + 1], cells[3 * i]):
                later += 1
            if later == stop or places[later] != places[i] or cells[3 * later + 2] != cells[3 * i + 2]:
                changed[places[i]] = 1
    return 0
