"""Whether a linked pattern that repeats is wanted: the first of its own images, and strict or pseudo as was asked.

Islands and meetings are those of `analysis.separation`, which checks every object that is stored.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at
from quadrat.search.enumeration.native.structs import AROUND, MAX_CELLS, ON, WIDTH, TreeState

_FAR = 1 << 20
# The parts of the scratch space. A meeting is its last island, and then the island of each cell or -1.
_MOST_LIVE, _MEETING = (1 + AROUND) * MAX_CELLS, 1 + AROUND
_PARENTS, _GROUPS, _OPENED, _MEETINGS = 0, _MOST_LIVE, 2 * _MOST_LIVE, 3 * _MOST_LIVE


@inlined
def offset(cell: int) -> int:
    """Return the step from a site to one of its nine cells."""
    return 2 * ((cell // 3 - 1) * WIDTH + cell % 3 - 1)


@native
def _image(tree: TreeState, phase: int, matrix: Pointer, codes: Pointer) -> None:
    """Number each cell of an image of one phase, moved into the corner, and sort the numbers."""
    left, top, count = _FAR, _FAR, 0
    for index in range(tree.live_count):
        if tree.live[index] & 1 == phase:
            y, x = divmod(tree.live[index] >> 1, WIDTH)
            x, y = matrix[0] * x + matrix[1] * y, matrix[2] * x + matrix[3] * y
            left, top, code, slot = min(left, x), min(top, y), (y << 16) + x, count
            while slot and codes[slot - 1] > code:
                codes[slot], slot = codes[slot - 1], slot - 1
            codes[slot], count = code, count + 1
    for index in range(count):
        codes[index] -= (top << 16) + left


@native
def _is_first(tree: TreeState) -> bool:
    """Return whether no image comes before phase 0, among the phases that have as few cells.

    This only spares listing an object twice. The form that is stored is `analysis.canonical`'s.
    """
    own, other = tree.scratch, at(tree.scratch, MAX_CELLS)
    _image(tree, 0, tree.matrices, own)
    phases = 2 if tree.live_count == 2 * tree.cells else 1
    for phase in range(phases):
        for matrix in range(1 - phase, tree.matrix_count):
            _image(tree, phase, at(tree.matrices, 4 * matrix), other)
            for index in range(tree.cells):
                if other[index] < own[index]:
                    return False
                if other[index] > own[index]:
                    break
    return True


@inlined
def _is_felt(tree: TreeState, site: int, cell: int) -> bool:
    return bool(tree.felt >> cell & 1 and tree.values[site + offset(cell)] == ON)


@inlined
def _ancestor(parents: Pointer, index: int) -> int:
    while parents[index] != index:
        index = parents[index]
    return index


@native
def _label_islands(tree: TreeState) -> int:
    """Give each live place the number of its island, and return their number."""
    parents, labels, live, count = at(tree.scratch, _PARENTS), tree.labels, tree.live, 0
    for index in range(tree.live_count):
        parents[index], labels[live[index]] = index, index
    for index in range(tree.live_count):
        site = live[index] ^ (tree.period - 1)
        for cell in range(AROUND):
            if _is_felt(tree, site, cell):
                a, b = _ancestor(parents, index), _ancestor(parents, labels[site + offset(cell)])
                parents[max(a, b)] = min(a, b)
    for index in range(tree.live_count):
        if parents[index] == index:
            labels[live[index]], count = count, count + 1
        else:
            labels[live[index]] = labels[live[parents[index]]]
    return count


@native
def _list_meetings(tree: TreeState) -> int:
    """List the sites that have cells of several islands, each from the first of its live cells."""
    count = 0
    for index in range(tree.live_count):
        for own in range(AROUND):
            site, meeting = tree.live[index] - offset(own), at(tree.scratch, _MEETINGS + count * _MEETING)
            first_cell, least, most = AROUND, _FAR, -1
            for cell in range(AROUND):
                meeting[1 + cell] = -1
                if _is_felt(tree, site, cell):
                    island = meeting[1 + cell] = tree.labels[site + offset(cell)]
                    first_cell, least, most = min(first_cell, cell), min(least, island), max(most, island)
            if first_cell == own and least < most:
                meeting[0], count = most, count + 1
    return count


@native
def _stays_dead(tree: TreeState, islands: Pointer, groups: Pointer) -> bool:
    """Return whether each group by itself leaves the cell at a meeting dead."""
    for own in range(AROUND):
        if islands[own] < 0:
            continue
        case = 0
        for cell in range(AROUND):
            if islands[cell] >= 0 and groups[islands[cell]] == groups[islands[own]]:
                case |= 1 << cell
        if tree.outcomes[case]:
            return False
    return True


@native
def _can_be_split(tree: TreeState) -> bool:
    """Return whether the islands can be shared out into two or more groups that each repeat alone."""
    islands = _label_islands(tree)
    if islands == 1:
        return False
    meetings = _list_meetings(tree)
    # An island joins a group that those before it have opened, or opens the next.
    groups, opened = at(tree.scratch, _GROUPS), at(tree.scratch, _OPENED)
    groups[0], groups[1], opened[1], island = 0, -1, 1, 1
    while island:
        groups[island] += 1
        if groups[island] > opened[island]:
            island -= 1
            continue
        holds = True
        for index in range(meetings):
            meeting = at(tree.scratch, _MEETINGS + index * _MEETING)
            if meeting[0] == island and not _stays_dead(tree, at(meeting, 1), groups):
                holds = False
                break
        count = max(opened[island], groups[island] + 1)
        if holds and island + 1 < islands:
            island += 1
            groups[island], opened[island] = -1, count
        elif holds and count > 1:
            return True
    return False


@native
def list_if_wanted(tree: TreeState) -> None:
    """List the present object, as the places of phase 0, if it is of the class that is wanted."""
    if tree.period == 2:
        changes = False
        for index in range(tree.live_count):
            changes |= tree.values[tree.live[index] ^ 1] != ON
        # An oscillator counts at its least population.
        if not changes or tree.live_count < 2 * tree.cells:
            return
    if not _is_first(tree) or _can_be_split(tree) != bool(tree.pseudo):
        return
    slot = tree.found_count * tree.cells
    for index in range(tree.live_count):
        if tree.live[index] & 1 == 0:
            tree.found[slot], slot = tree.live[index], slot + 1
    tree.found_count += 1
