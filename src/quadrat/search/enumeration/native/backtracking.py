"""Growing every linked pattern that repeats, from its first live cell.

Unknown cells are supposed dead. A site is unmet while that breaks the rule there, and then one of its cells is decided.
When no site is unmet, the live cells are an object. If it is too small, it grows at a site that could link it to more.
So each pattern is met once in each orientation, and no constellation is.
"""

from quadrat.jit.compiler import inlined, native
from quadrat.jit.intrinsics import item, trailing_zeros
from quadrat.search.enumeration.native import objects
from quadrat.search.enumeration.native.objects import offset
from quadrat.search.enumeration.native.structs import (
    AROUND,
    COST,
    DONE,
    FORCED_CELLS,
    FORCED_ON,
    FULL,
    IMPOSSIBLE,
    LINK_WEIGHT,
    LONGEST_PATH,
    NEEDED,
    NEXT,
    NEXT_WEIGHT,
    NO_GROWTH,
    OFF,
    ON,
    PAUSED,
    PLACES,
    ROOT,
    UNKNOWN,
    UNKNOWNS,
    UNMET,
    Decision,
    TreeState,
)

_DEAD_END, _SOLVED = -1, -2


@inlined
def _variable(site: int, cell: int) -> int:
    if cell < NEXT:
        return site + offset(cell)
    return site ^ 1 if cell == NEXT else site + PLACES


@inlined
def _add_to_states(tree: TreeState, variable: int, digit: int) -> None:
    states = tree.states
    if variable >= PLACES:
        states[variable - PLACES] += digit * LINK_WEIGHT
        return
    weight = digit
    for cell in range(AROUND):
        states[variable - offset(cell)] += weight
        weight *= 3
    if tree.period == 2:
        states[variable ^ 1] += digit * NEXT_WEIGHT


@inlined
def _assign(tree: TreeState, variable: int, value: int) -> bool:
    """Give a variable a value. Return False if the cell can't be on, for want of cells or of room."""
    if value == ON and variable < PLACES:
        counted = 1 - (variable & 1)
        if not tree.may_live[variable] or tree.population + counted > tree.cells:
            return False
        tree.live[tree.live_count] = variable
        tree.live_count += 1
        tree.population += counted
    tree.values[variable], tree.trail[tree.trail_size] = value, variable
    tree.trail_size += 1
    _add_to_states(tree, variable, value)
    return True


@inlined
def _undo(tree: TreeState, trail_size: int) -> None:
    for index in range(trail_size, tree.trail_size):
        variable = tree.trail[index]
        value = int(tree.values[variable])
        if value == ON and variable < PLACES:
            tree.live_count -= 1
            tree.population -= 1 - (variable & 1)
        tree.values[variable] = UNKNOWN
        _add_to_states(tree, variable, 0 - value)
    tree.trail_size = trail_size


@native
def _examine(tree: TreeState, site: int, forced: int, following: Decision) -> bool:
    """Give a site's cells the values that it forces, and list it if it is unmet. Return False if it can't be met."""
    if forced & IMPOSSIBLE:
        return False
    if forced & UNMET and tree.seen[site] != tree.nodes:
        tree.seen[site], tree.unmet[following.end_unmet] = tree.nodes, site
        following.end_unmet += 1
    forced &= FORCED_CELLS
    while forced:
        bit = trailing_zeros(forced)
        place = _variable(site, bit if bit < FORCED_ON else bit - FORCED_ON)
        if tree.values[place] == UNKNOWN and not _assign(tree, place, OFF if bit < FORCED_ON else ON):
            return False
        forced &= forced - 1
    return True


@inlined
def _holds(tree: TreeState, site: int, following: Decision) -> bool:
    forced = tree.forced[tree.states[site]]
    return forced == 0 or _examine(tree, site, forced, following)


@native
def _propagate(tree: TreeState, index: int, following: Decision) -> bool:
    """Follow up the trail from an index. Return False at a contradiction."""
    while index < tree.trail_size:
        variable = tree.trail[index]
        index += 1
        if variable >= PLACES:
            if not _holds(tree, variable - PLACES, following):
                return False
            continue
        for cell in range(AROUND):
            if not _holds(tree, variable - offset(cell), following):
                return False
        if tree.period == 2 and not _holds(tree, variable ^ 1, following):
            return False
    return True


@inlined
def _needs_too_many(tree: TreeState, following: Decision) -> bool:
    """Return whether the unmet sites need more cells than are left, even if they share all that they can."""
    left, claimed, node = tree.cells - tree.population, tree.claimed, tree.nodes
    for index in range(following.first_unmet, following.end_unmet):
        site = tree.unmet[index]
        advice = tree.advice[tree.states[site]]
        needed, unknowns = advice >> NEEDED & 15, advice >> UNKNOWNS & 511
        if site & 1 or not needed:
            continue
        for cell in range(AROUND):
            needed -= unknowns >> cell & (claimed[site + offset(cell)] == node)
        if needed > 0:
            left -= needed
            if left < 0:
                return True
            while unknowns:
                claimed[site + offset(trailing_zeros(unknowns))] = node
                unknowns &= unknowns - 1
    return False


@native
def _growth(tree: TreeState) -> int:
    """Return a variable by which an object could be linked to more cells."""
    for index in range(tree.live_count):
        for cell in range(AROUND):
            site = tree.live[index] - offset(cell)
            growth = int(tree.growth[tree.states[site]])
            if growth != NO_GROWTH:
                return _variable(site, growth)
    return _DEAD_END


@inlined
def _choose(tree: TreeState, decision: Decision, following: Decision) -> int:
    """Finish the list of unmet sites, and return the variable to decide: one at the site that is cheapest to meet."""
    unmet, states, end = tree.unmet, tree.states, following.end_unmet
    for index in range(decision.first_unmet, decision.end_unmet):
        unmet[end] = unmet[index]
        end += tree.seen[unmet[index]] != tree.nodes
    kept, best_site, best, left, total = following.first_unmet, 0, 1 << 40, tree.cells - tree.population, 0
    for index in range(following.first_unmet, end):
        site = unmet[index]
        advice = tree.advice[states[site]]
        if advice:
            unmet[kept] = site
            kept += 1
            needed = 0 if site & 1 else advice >> NEEDED & 15
            if needed > left:
                return _DEAD_END
            total += needed
            if advice >> COST < best >> COST:
                best_site, best = site, advice
    following.end_unmet = kept
    if not best_site:
        return _growth(tree) if left else _SOLVED
    if total > left and _needs_too_many(tree, following):
        return _DEAD_END
    return _variable(best_site, best & 15)


@native
def _list_path(tree: TreeState) -> None:
    path = 1
    for depth in range(tree.depth, 0, -1):
        path = 2 * path + item(tree.decisions, depth).value - ON
    tree.found[tree.found_count] = path
    tree.found_count += 1


def begin(tree: TreeState) -> int:
    """Make ROOT the first live cell of phase 0. Phase 1 may begin a row higher."""
    for place in range(ROOT):
        if tree.values[place] == UNKNOWN and (place & 1 == 0 or (tree.period == 2 and not tree.may_live[place])):
            _assign(tree, place, OFF)
    first = item(tree.decisions, 0)
    _propagate(tree, 0, first)
    first.variable, first.trail_size = ROOT, tree.trail_size
    # Where the rule has no finite object at all, the root itself may have been forced off.
    first.last = ON if tree.values[ROOT] == UNKNOWN else UNKNOWN
    tree.depth = -1
    return 0


def search(tree: TreeState, effort: int) -> int:
    """Go through the branch at `path` until it is DONE, or PAUSED for want of effort or of room in `found`."""
    if tree.depth < 0:
        tree.depth, item(tree.decisions, 0).value = 0, UNKNOWN
    while tree.depth >= 0:
        decision, following = item(tree.decisions, tree.depth), item(tree.decisions, tree.depth + 1)
        if decision.value == decision.last:
            tree.depth -= 1
            continue
        if effort == 0 or tree.found_count == tree.found_capacity:
            return PAUSED
        if decision.end_unmet + 2 * PLACES > tree.unmet_capacity:
            return FULL
        effort -= 1
        tree.nodes += 1
        decision.value += 1
        _undo(tree, decision.trail_size)
        following.first_unmet = following.end_unmet = decision.end_unmet
        if not (_assign(tree, decision.variable, decision.value) and _propagate(tree, decision.trail_size, following)):
            continue
        variable = _choose(tree, decision, following)
        if variable == _DEAD_END:
            continue
        if tree.split and (tree.population >= tree.split or tree.depth == LONGEST_PATH):
            _list_path(tree)
        elif variable == _SOLVED:
            objects.list_if_wanted(tree)
        else:
            tree.depth += 1
            following.variable, following.trail_size = variable, tree.trail_size
            following.value, following.last = UNKNOWN, OFF
            if tree.depth <= LONGEST_PATH and tree.path >> tree.depth:
                following.value = tree.path >> (tree.depth - 1) & 1
                following.last = following.value + 1
    return DONE
