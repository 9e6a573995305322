"""Listing the places at which a catalyst may be touched in a node's present generation, and trying them."""

from typing import Any

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, item, mix, trailing_zeros
from quadrat.search.catalyst.native import boards
from quadrat.search.catalyst.native.bands import list_corners
from quadrat.search.catalyst.native.structs import (
    BAND,
    EMPTY,
    FAR,
    LIVE,
    PAIR_SLOTS,
    START,
    TRIAL,
    TRIAL_NEXT,
    WASTE,
    WHOLE,
    CatalystForm,
    PlacementTree,
    Space,
    TreeNode,
)

_GOLDEN_RATIO = 0x61C8864680B583EB


@inlined
def _tried(tree: PlacementTree, space: Space, form: int, column: int, depth: int) -> Pointer:
    """Return a word for each row, with a bit for each corner that the node at a depth has tried."""
    return at(tree.tried, ((column * tree.count + depth) * tree.form_count + form) * space.height)


@inlined
def mark_tried(tree: PlacementTree, space: Space, node: TreeNode, form: int, x: int, y: int) -> None:
    _tried(tree, space, form, x >> 6, tree.depth)[y] |= 1 << (x & 63)
    node.first_column, node.last_column = min(node.first_column, x >> 6), max(node.last_column, x >> 6)
    node.first_row, node.last_row = min(node.first_row, y), max(node.last_row, y)


@inlined
def forget_tried(tree: PlacementTree, space: Space, node: TreeNode) -> None:
    for column in range(node.first_column, node.last_column + 1):
        for form in range(tree.form_count):
            rows = _tried(tree, space, form, column, tree.depth)
            for y in range(node.first_row, node.last_row + 1):
                rows[y] = 0
    node.first_column, node.last_column, node.first_row, node.last_row = FAR, -FAR, FAR, -FAR


@inlined
def rewind(node: TreeNode) -> None:
    """Start the list again, from just before the first form."""
    node.next_form, node.column, node.row, node.row_stop, node.places = -1, FAR, 0, 0, 0


@inlined
def _corners(tree: PlacementTree, node: TreeNode, form: CatalystForm) -> Any:
    """Return the left, top, right and bottom of the box in which a form's corner may lie."""
    near = item(tree.boards, node.near)
    left = max(near.left - form.width, node.left - form.centre_x)
    top = max(near.top - form.height, node.top - form.centre_y)
    right, bottom = min(near.right, node.right - form.centre_x), min(near.bottom, node.bottom - form.centre_y)
    if node.needs_partner:
        own = item(tree.forms, node.form)
        left, top = max(left, node.x + 1 - form.width), max(top, node.y + 1 - form.height)
        right, bottom = min(right, node.x + own.width), min(bottom, node.y + own.height)
    # The last catalyst is of no use unless it can mend what dooms its parent.
    doom, touch = item(tree.damage, 0), node.generation + 1
    if tree.depth == tree.count - 1 and doom.since < touch + tree.stable:
        left, right = max(left, doom.east + touch + 1 - form.width), min(right, doom.west - touch + 1)
        top, bottom = max(top, doom.south + touch + 1 - form.height), min(bottom, doom.north - touch + 1)
    return left, top, right, bottom


@inlined
def _list_column(tree: PlacementTree, space: Space, node: TreeNode, form: CatalystForm, top: int, bottom: int) -> None:
    """Give each of some rows a bit for each untried corner that puts a cell of the form near a change."""
    near, live = item(tree.boards, node.near), boards.layer_of(space, form, node.generation, LIVE)
    west, east = boards.rows_of(space, near, node.column, 0), boards.rows_of(space, near, node.column + 1, 0)
    tried, stride = _tried(tree, space, node.next_form, node.column, 0), tree.form_count * space.height
    for band in range((bottom - top + BAND - 1) // BAND):
        y = top + BAND * band
        list_corners(
            at(node.corners, y), at(west, y), at(east, y), live, form.height, at(tried, y), stride, tree.depth + 1
        )


@inlined
def _next_column(tree: PlacementTree, space: Space, node: TreeNode) -> bool:
    while node.next_form < tree.form_count:
        if node.next_form >= 0:
            form = item(tree.forms, node.next_form)
            left, top, right, bottom = _corners(tree, node, form)
            node.column = max(node.column + 1, left >> 6)
            first, stop = max(left - 64 * node.column, 0), min(right - 64 * node.column, 64)
            if first < stop and top < bottom:
                node.row, node.row_stop, node.allowed = top - 1, bottom, -1 << first & ~(-2 << stop - 1)
                _list_column(tree, space, node, form, top, bottom)
                return True
        node.next_form, node.column = node.next_form + 1, -1
    return False


@native
def next_candidate(tree: PlacementTree, space: Space, node: TreeNode, child: TreeNode) -> bool:
    """Give the child the next untried placement of the list, if there is one. It goes by form, column, row and x."""
    while not node.places:
        row, stop, corners, allowed = node.row + 1, node.row_stop, node.corners, node.allowed
        while row < stop and not corners[row] & allowed:
            row += 1
        if row < stop:
            node.row, node.places = row, corners[row] & allowed
        elif not _next_column(tree, space, node):
            return False
    child.form, child.x, child.y = node.next_form, 64 * node.column + trailing_zeros(node.places), node.row
    node.places &= node.places - 1
    return True


@native
def is_touched(
    tree: PlacementTree, space: Space, board: int, next_board: int, child: TreeNode, generation: int
) -> bool:
    """Return whether a board with the child's catalyst steps otherwise than the two do apart."""
    form, now, waste = item(tree.forms, child.form), item(tree.boards, board), item(tree.boards, WASTE)
    left, top, right, bottom = now.left, now.top, now.right, now.bottom
    boards.toggle(space, now, form, generation, child.x, child.y)
    boards.step_frame(space, now, waste, form, generation, child.x, child.y)
    boards.toggle(space, now, form, generation, child.x, child.y)
    now.left, now.top, now.right, now.bottom = left, top, right, bottom
    return not boards.is_sum(space, waste, item(tree.boards, next_board), form, generation + 1, child.x, child.y)


@native
def _stand_together(tree: PlacementTree, space: Space, placed: TreeNode, child: TreeNode) -> bool:
    """Return whether two catalysts leave each other alone in their first step."""
    for generation in range(2):
        board = item(tree.boards, TRIAL + generation)
        boards.copy(space, item(tree.boards, EMPTY), board)
        boards.toggle(space, board, item(tree.forms, placed.form), generation, placed.x, placed.y)
    has_room = boards.has_room(space, item(tree.boards, TRIAL), item(tree.forms, child.form), 0, child.x, child.y)
    return has_room and not is_touched(tree, space, TRIAL, TRIAL_NEXT, child, 0)


@inlined
def fits(tree: PlacementTree, space: Space, child: TreeNode, generation: int) -> bool:
    """Return whether the child's catalyst starts clear of the pattern, and can stand beside each of those above it."""
    form = item(tree.forms, child.form)
    for depth in range(1, tree.depth + 1):
        placed = item(tree.path, depth)
        other, dx, dy = item(tree.forms, placed.form), placed.x - child.x, placed.y - child.y
        if -other.width < dx < form.width and -other.height < dy < form.height:
            # A slot has a pair's key, and then a bit for the answer.
            line = (placed.form * tree.form_count + child.form) << 7 | dy + 64
            # Candidates come a row at a time, so the slots of a row lie together.
            key, slot = line << 7 | dx + 64, mix(line, _GOLDEN_RATIO) + dx & PAIR_SLOTS - 1
            if tree.pairs[slot] >> 1 != key:
                tree.pairs[slot] = key << 1 | _stand_together(tree, space, placed, child)
            if not tree.pairs[slot] & 1:
                return False
    start, empty = item(tree.boards, START), item(tree.boards, EMPTY)
    return generation > 0 or boards.condition(space, start, empty, form, 0, child.x, child.y) == WHOLE
