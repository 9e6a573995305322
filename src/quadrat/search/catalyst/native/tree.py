"""The tree of placements, which branches on the first generation at which each catalyst is touched.

Until it is touched, a catalyst changes nothing. So a node runs the pattern without it, and makes a child for each
placement that would be touched in the present generation. That placement is then marked as tried for the node's later
children, and so each set of catalysts is reached in one order. The idea is that of CatForce, by Michael Simkin and
Mitchell Riley.

Two catalysts can be touched together where neither would be alone, as when each gives one parent to a birth. So a node
goes through its untouched candidates a second time, and each becomes a child that ends at once unless it has a partner.

Most catalysts are destroyed. A node that may have just one more is first run alone, to foresee when and where it fails.
Its children are then only those near enough to change that.

The tree misses no find, but lists a few sets that are none. `verification` has the last word.
"""

from quadrat.jit.compiler import inlined, native
from quadrat.jit.intrinsics import at, item
from quadrat.search.catalyst.native import boards, candidates, damage
from quadrat.search.catalyst.native.structs import (
    DISTURBED,
    DONE,
    EMPTY,
    FAR,
    FIND_WORDS,
    FIXED,
    PAUSED,
    RESTING,
    RUINED,
    SHARED_BOARDS,
    START,
    WHOLE,
    ZONE,
    PlacementTree,
    Space,
    TreeNode,
)


@inlined
def _may_branch(tree: PlacementTree, node: TreeNode) -> bool:
    return tree.depth < tree.count and node.generation < tree.generations and not node.foresees


@native
def _look_ahead(tree: PlacementTree, space: Space, node: TreeNode) -> None:
    boards.step(space, item(tree.boards, node.now), item(tree.boards, node.next), node.generation)
    node.seeks_partners = False
    candidates.rewind(node)


@native
def _mark_near(tree: PlacementTree, space: Space, node: TreeNode, before: int) -> None:
    """Mark where a catalyst might now be touched. A still life that was not can only be so by a cell that changed."""
    node.near = SHARED_BOARDS + 3 * tree.depth + 2
    near = item(tree.boards, node.near)
    boards.copy(space, item(tree.boards, EMPTY), near)
    boards.mark_near(space, near, item(tree.boards, before), item(tree.boards, node.now), tree.oscillates)


def begin(tree: PlacementTree, space: Space) -> int:
    """Make the root, from the board START."""
    root = item(tree.path, 0)
    root.now, root.next = SHARED_BOARDS, SHARED_BOARDS + 1
    damage.begin(item(tree.damage, 0), FAR)
    boards.copy(space, item(tree.boards, START), item(tree.boards, root.now))
    _mark_near(tree, space, root, EMPTY)
    _look_ahead(tree, space, root)
    return 0


@native
def _start(tree: PlacementTree, space: Space, node: TreeNode) -> None:
    """Put a node at its parent's generation, with its own catalyst added."""
    parent, now = item(tree.path, tree.depth - 1), item(tree.boards, SHARED_BOARDS + 3 * tree.depth)
    node.now, node.next, node.near = SHARED_BOARDS + 3 * tree.depth, SHARED_BOARDS + 3 * tree.depth + 1, parent.near
    node.generation, node.calm, node.reported, node.children = parent.generation, 0, False, 0
    for depth in range(1, tree.depth):
        node.missing[depth] = parent.missing[depth]
    node.missing[tree.depth] = 0
    boards.copy(space, item(tree.boards, parent.now), now)
    boards.toggle(space, now, item(tree.forms, node.form), node.generation, node.x, node.y)
    _look_ahead(tree, space, node)


@native
def _enter(tree: PlacementTree, space: Space) -> None:
    """Go down to the child, whose placement is set."""
    parent = item(tree.path, tree.depth)
    tree.depth += 1
    node = item(tree.path, tree.depth)
    form = item(tree.forms, node.form)
    x, y = node.x + form.centre_x, node.y + form.centre_y
    node.left, node.right = max(parent.left, x + 1 - tree.spread_x), min(parent.right, x + tree.spread_x)
    node.top, node.bottom = max(parent.top, y + 1 - tree.spread_y), min(parent.bottom, y + tree.spread_y)
    node.foresees = tree.depth == tree.count - 1 and not node.needs_partner
    if tree.depth == tree.count - 1:
        for depth in range(tree.count):
            damage.begin(item(tree.damage, depth), FAR)
    node.shown = parent.generation
    boards.toggle(space, item(tree.boards, RESTING), form, node.shown, node.x, node.y)
    _start(tree, space, node)


@inlined
def _leave(tree: PlacementTree, space: Space, node: TreeNode) -> None:
    """Go back up to the parent, or round again if this is a branch of the root that has items left."""
    boards.toggle(space, item(tree.boards, RESTING), item(tree.forms, node.form), node.shown, node.x, node.y)
    candidates.forget_tried(tree, space, node)
    tree.depth -= 1
    if tree.depth == 0:
        tree.item += 1
        if tree.item < tree.branch_stop:
            _enter(tree, space)


@inlined
def _is_in_hand(tree: PlacementTree, node: TreeNode, child: TreeNode) -> bool:
    """Count a child, and return whether it belongs to an item that is wanted."""
    if tree.depth == 0:
        tree.branch_start = tree.item
        tree.branch_stop = tree.item + (1 if child.needs_partner else tree.slices)
        tree.item = min(max(tree.item, tree.first), tree.branch_stop)
        return tree.item < tree.branch_stop  # type: ignore[no-any-return]
    node.children += 1
    return tree.depth > 1 or node.children % (tree.branch_stop - tree.branch_start) == tree.item - tree.branch_start  # type: ignore[no-any-return]


@inlined
def _try(tree: PlacementTree, space: Space, node: TreeNode, child: TreeNode) -> None:
    child.needs_partner = node.seeks_partners
    if not node.seeks_partners:
        fits = candidates.fits(tree, space, child, node.generation)
        if fits and not candidates.is_touched(tree, space, node.now, node.next, child, node.generation):
            return
        candidates.mark_tried(tree, space, node, child.form, child.x, child.y)
        if not fits:
            return
    if node.generation + 1 >= tree.earliest and _is_in_hand(tree, node, child):
        _enter(tree, space)


@native
def _note_damage(tree: PlacementTree, space: Space, node: TreeNode, depth: int, condition: int, is_lost: bool) -> None:
    """Follow the damage to the catalyst at a depth. If that is lost, its damage is what dooms the node."""
    placed, own = item(tree.path, depth), item(tree.damage, depth)
    if condition != DISTURBED:
        damage.begin(own, FAR)
    if condition != WHOLE:
        now, resting, form = item(tree.boards, node.now), item(tree.boards, RESTING), item(tree.forms, placed.form)
        own.since = min(own.since, node.generation)
        damage.add_catalyst(
            own, space, now, resting, form, placed, node.generation, FIXED if condition == RUINED else ZONE
        )
    if is_lost:
        damage.copy(own, item(tree.damage, 0))


@inlined
def _catalysts_hold(tree: PlacementTree, space: Space, node: TreeNode) -> bool:
    """Look at each catalyst in a new generation, and return whether they may all still come back."""
    now, resting = item(tree.boards, node.now), item(tree.boards, RESTING)
    if tree.oscillates:
        for depth in range(1, tree.depth + 1):
            placed = item(tree.path, depth)
            boards.toggle(space, resting, item(tree.forms, placed.form), placed.shown, placed.x, placed.y)
            boards.toggle(space, resting, item(tree.forms, placed.form), node.generation, placed.x, placed.y)
            placed.shown = node.generation
    node.calm += 1
    for depth in range(1, tree.depth + 1):
        placed = item(tree.path, depth)
        form = item(tree.forms, placed.form)
        if form.sacrificial:
            continue
        condition = boards.condition(space, now, resting, form, node.generation, placed.x, placed.y)
        is_disturbed = condition == DISTURBED
        node.missing[depth] = (node.missing[depth] + 1) * is_disturbed
        node.calm *= not is_disturbed
        is_too_late = is_disturbed and node.generation >= tree.generations
        is_lost = condition == RUINED or node.missing[depth] > form.max_active or is_too_late
        if node.foresees:
            _note_damage(tree, space, node, depth, condition, is_lost)
        if is_lost:
            return False
    return True


@inlined
def _meets_demands(tree: PlacementTree, space: Space, node: TreeNode) -> bool:
    now = item(tree.boards, node.now)
    for number in range(tree.demand_count):
        demand = at(tree.demands, 4 * number)
        if demand[0] == node.generation and boards.state_at(space, now, demand[1], demand[2]) & demand[3] != demand[3]:
            if node.foresees:
                damage.begin(item(tree.damage, 0), 0)
                damage.add_moment(item(tree.damage, 0), node.generation, demand[1], demand[2], demand[1], demand[2])
            return False
    return tree.max_population == FAR or boards.population(space, now) <= tree.max_population  # type: ignore[no-any-return]


@inlined
def _report(tree: PlacementTree, node: TreeNode) -> None:
    node.reported = True
    # A branch of the root is run once for each of its items, and only the first reports it.
    if not node.foresees and (tree.depth > 1 or tree.item == tree.branch_start):
        find = at(tree.found, FIND_WORDS * tree.found_count)
        tree.found_count += 1
        find[0] = tree.depth
        for depth in range(1, tree.depth + 1):
            placed = item(tree.path, depth)
            find[3 * depth - 2], find[3 * depth - 1], find[3 * depth] = placed.form, placed.x, placed.y


@inlined
def _advance(tree: PlacementTree, space: Space, node: TreeNode) -> bool:
    """Go on by a generation, and return whether the node has any future."""
    node.now, node.next, node.generation = node.next, node.now, node.generation + 1
    if not _catalysts_hold(tree, space, node) or not _meets_demands(tree, space, node):
        return False
    is_late = node.generation >= tree.generations
    if tree.depth and not node.reported and node.calm >= tree.stable and (tree.temporary or is_late):
        _report(tree, node)
    if _may_branch(tree, node):
        _mark_near(tree, space, node, node.next)
    elif tree.depth == 0 or node.reported:
        return False
    _look_ahead(tree, space, node)
    return True


def search(tree: PlacementTree, space: Space, effort: int) -> int:
    """Go on until the items are DONE, or pause once so many rows have been stepped or the list of finds is full."""
    space.rows_stepped, tree.found_count = 0, 0
    while tree.item < tree.stop:
        if space.rows_stepped > effort or tree.found_count == tree.found_capacity:
            return PAUSED
        node, child = item(tree.path, tree.depth), item(tree.path, tree.depth + 1)
        may_branch = _may_branch(tree, node)
        if may_branch and candidates.next_candidate(tree, space, node, child):
            _try(tree, space, node, child)
        elif may_branch and not node.seeks_partners and tree.depth + 2 <= tree.count:
            node.seeks_partners = True
            candidates.rewind(node)
        elif node.needs_partner or not _advance(tree, space, node):
            if tree.depth == 0:
                break
            if node.foresees:
                node.foresees = False
                _start(tree, space, node)
            else:
                _leave(tree, space, node)
    return DONE
