"""Running a pattern in a rule that is not yet known, and branching on each transition when it is first needed.

This is the method of AforAmpere's EnumPattEvo. A leaf of the tree is a whole range of rules, since the transitions
that were never needed are free. Here a choice is dropped as soon as the cells that it brings to life leave the box.
"""

from ctypes import c_int64

from quadrat.jit.compiler import Exports, inlined, native
from quadrat.jit.intrinsics import at, item, leading_zeros, trailing_zeros
from quadrat.search.rulespace.native.structs import CASES, DONE, FIND_WORDS, FREE, PAUSED, ROW, STATES, VALUES, RuleTree


@inlined
def _extent(lines: int) -> int:
    """Return the distance from the first bit that is set to the last, both included."""
    return int(64 - leading_zeros(lines) - trailing_zeros(lines)) if lines else 0


@inlined
def _size(box: int) -> tuple[int, int]:
    return _extent(box & (1 << ROW) - 1), _extent(box >> ROW)


@inlined
def _fits(tree: RuleTree, box: int, generation: int) -> bool:
    """Return whether a box will do for what follows a generation. The last of all must be the first again."""
    width, height = _size(box)
    if generation + 1 == tree.max_period:
        return bool(width <= item(tree.generations, 0).width and height <= item(tree.generations, 0).height)
    return bool(width <= tree.columns and height <= tree.rows)


@inlined
def _note_site(tree: RuleTree, place: int, case: int) -> None:
    """List a site of the present generation, and a choice for its transition if that is needed for the first time."""
    now, transition = item(tree.generations, tree.generation), tree.transitions[case]
    tree.sites[tree.generation * tree.room + now.site_count] = place * CASES + case
    now.site_count += 1
    box = 1 << place % ROW | 1 << ROW + place // ROW
    if tree.values[transition] != FREE:
        now.box |= box if tree.values[transition] else 0
        return
    number = tree.choice_of[transition]
    if not (now.first_choice <= number < now.end_choice and item(tree.choices, number).transition == transition):
        number = tree.choice_of[transition] = now.end_choice
        now.end_choice += 1
        choice = item(tree.choices, number)
        choice.transition, choice.generation, choice.own_box = transition, tree.generation, 0
    item(tree.choices, number).own_box |= box


@inlined
def _send(tree: RuleTree, place: int, state: int) -> None:
    """Add a cell to the cases of the nine sites around it."""
    cases, sent = at(tree.cases, place), at(tree.sent, 9 * state)
    for cell in range(9):
        cases[(2 - cell // 3) * ROW + 2 - cell % 3] |= sent[cell]


@native
def _list_sites(tree: RuleTree) -> bool:
    """List the present generation's sites, which begin a cell above and left of its corner. False if they can't fit."""
    now, cells = item(tree.generations, tree.generation), at(tree.cells, tree.generation * tree.room)
    for i in range(now.cell_count):
        _send(tree, cells[i] // STATES, cells[i] % STATES)
    now.site_count, now.box = 0, 0
    now.first_choice = now.end_choice = tree.depth + 1
    for y in range(now.height + 2):
        for place in range(y * ROW, y * ROW + now.width + 2):
            case, tree.cases[place] = tree.cases[place], 0
            for part in range(tree.part_count):
                if case & tree.parts[part]:
                    _note_site(tree, place, case & tree.parts[part])
    return _fits(tree, now.box, tree.generation)


@inlined
def _are_alike(tree: RuleTree, one: int, other: int) -> bool:
    """Return whether two generations differ only by a shift."""
    count = item(tree.generations, one).cell_count
    if count != item(tree.generations, other).cell_count:
        return False
    i = 0
    while i < count and tree.cells[one * tree.room + i] == tree.cells[other * tree.room + i]:
        i += 1
    return bool(i == count)


@native
def _has_gained_symmetry(tree: RuleTree) -> bool:
    """Return whether the present generation has a symmetry that the first lacks, and so can't lead back to it."""
    now, cells = item(tree.generations, tree.generation), at(tree.cells, tree.generation * tree.room)
    for i in range(now.cell_count):
        tree.cases[cells[i] // STATES] = 1
    has_gained = False
    for number in range(tree.matrix_count):
        matrix = at(tree.matrices, 4 * number)
        is_kept, i = not matrix[1] or now.width == now.height, 0
        while is_kept and i < now.cell_count:
            # These are twice the distances from the middle of the box.
            x, y = 2 * (cells[i] // STATES % ROW) + 1 - now.width, 2 * (cells[i] // STATES // ROW) + 1 - now.height
            x, y = matrix[0] * x + matrix[1] * y + now.width >> 1, matrix[2] * x + matrix[3] * y + now.height >> 1
            is_kept, i = tree.cases[y * ROW + x] != 0, i + 1
        has_gained |= is_kept
    for i in range(now.cell_count):
        tree.cases[cells[i] // STATES] = 0
    return has_gained


@inlined
def _note_find(tree: RuleTree) -> None:
    # A leaf belongs to the shard that has its first path, which goes on with zeros.
    if item(tree.choices, tree.depth).on_first and tree.depth < tree.first_length:
        return
    find = at(tree.found, tree.found_count * (FIND_WORDS + tree.transition_count))
    now = item(tree.generations, tree.generation)
    find[0], find[1], find[2] = tree.generation, now.x, now.y
    for transition in range(tree.transition_count):
        find[FIND_WORDS + transition] = tree.values[transition]
    tree.found_count += 1


@native
def _advance(tree: RuleTree) -> bool:
    """Make the next generation, now that all its transitions are known. Return False if this is a leaf."""
    before, sites = item(tree.generations, tree.generation), at(tree.sites, tree.generation * tree.room)
    box = item(tree.choices, tree.depth).box if before.end_choice > before.first_choice else before.box
    if not box:
        return False
    tree.generation += 1
    now, cells = item(tree.generations, tree.generation), at(tree.cells, tree.generation * tree.room)
    left, top, count = trailing_zeros(box), trailing_zeros(box >> ROW), 0
    for i in range(before.site_count):
        place, case = sites[i] // CASES - top * ROW - left, sites[i] % CASES
        state = tree.outcomes[case * VALUES + tree.values[tree.transitions[case]]]
        if state and count and cells[count - 1] // STATES == place:
            cells[count - 1] |= state
        elif state:
            cells[count], count = place * STATES + state, count + 1
    now.x, now.y, now.cell_count = before.x + left - 1, before.y + top - 1, count
    now.width, now.height = _size(box)
    if _are_alike(tree, tree.generation, 0):
        _note_find(tree)
        return False
    # Any other cycle is met sooner or later by looking back to the last power of two, as in Brent's method.
    earlier = 1 << 63 - leading_zeros(max(tree.generation - 1, 1))
    if tree.generation == tree.max_period or (earlier < tree.generation and _are_alike(tree, tree.generation, earlier)):
        return False
    return not _has_gained_symmetry(tree) and _list_sites(tree)


@inlined
def _sure_to_live(tree: RuleTree, row: int, columns: int) -> int:
    """Return a bit for each of some columns of a row whose case has a transition that is known to give a live cell."""
    live = 0
    while columns:
        x, columns = trailing_zeros(columns), columns & (columns - 1)
        # A cell's first site is enough to go by.
        case = tree.cases[row * ROW + x] & tree.parts[0]
        live |= ((tree.values[tree.transitions[case]] > 0) & (case != 0)) << x
    return live


@native
def _outgrows_the_first(tree: RuleTree, known_rows: int) -> bool:
    """Return whether the generation after next is too large to be the first again, going by the next one's top rows."""
    now, first = item(tree.generations, tree.generation), item(tree.generations, 0)
    sites, i, row, reached = at(tree.sites, tree.generation * tree.room), 0, 0, 0
    columns, rows, is_too_large = 0, 0, False
    while row < known_rows and not is_too_large:
        while i < now.site_count and sites[i] // CASES // ROW == row:
            place, case, i = sites[i] // CASES, sites[i] % CASES, i + 1
            state = tree.outcomes[case * VALUES + tree.values[tree.transitions[case]]]
            if state:
                _send(tree, place, state)
                reached |= 7 << place % ROW
        live = _sure_to_live(tree, row, reached)
        columns, rows, row = columns | live, rows | (live != 0) << row, row + 1
        is_too_large = _extent(columns) > first.width or _extent(rows) > first.height
    for place in range(min(row + 2, ROW) * ROW):
        tree.cases[place] = 0
    return is_too_large


@inlined
def _is_hopeless(tree: RuleTree) -> bool:
    """Return whether the choices so far keep the pattern from coming back in the two generations that are left.

    Nearly all of the tree lies there. Choices come in reading order, so the rows above the next one's first are known.
    """
    now, first = item(tree.generations, tree.generation), item(tree.generations, 0)
    if tree.generation + 2 != tree.max_period or tree.depth < now.first_choice:
        return False
    last = item(tree.choices, tree.depth)
    width, height = _size(last.box)
    if width <= first.width and height <= first.height:
        return False
    if tree.depth + 1 == now.end_choice:
        return _outgrows_the_first(tree, now.height + 4)
    known_rows = trailing_zeros(item(tree.choices, tree.depth + 1).own_box >> ROW)
    return known_rows > trailing_zeros(last.own_box >> ROW) and _outgrows_the_first(tree, known_rows)


@native
def _choose(tree: RuleTree, value: int) -> bool:
    """Give the deepest choice this value, or return False if no value from this one on is any use."""
    choice, above = item(tree.choices, tree.depth), item(tree.choices, tree.depth - 1)
    now, last = item(tree.generations, choice.generation), tree.last[tree.depth - 1]
    if value >= tree.value_counts[choice.transition] or (above.on_last and value > last):
        return False
    choice.box = now.box if tree.depth == now.first_choice else above.box
    if value:
        choice.box |= choice.own_box
        if not _fits(tree, choice.box, choice.generation):
            return False
    choice.value, tree.values[choice.transition], tree.generation = value, value, choice.generation
    choice.on_first = above.on_first and value == tree.first[tree.depth - 1]
    choice.on_last = above.on_last and value == last
    return True


@inlined
def _back_up(tree: RuleTree, value: int) -> bool:
    """Go to the next path, trying the deepest choice from this value on. Return False if there is none."""
    while tree.depth and not _choose(tree, value):
        tree.values[item(tree.choices, tree.depth).transition] = FREE
        tree.depth -= 1
        value = item(tree.choices, tree.depth).value + 1
    return bool(tree.depth > 0)


def search(tree: RuleTree, effort: int) -> int:
    """Go through the paths from `first` to `last`. If it is PAUSED, the `choices` up to `depth` are the next path."""
    for transition in range(tree.transition_count):
        tree.values[transition] = FREE
    root = item(tree.choices, 0)
    root.on_first, root.on_last, tree.depth, tree.generation, tree.found_count = 1, 1, 0, 0, 0
    is_open = _list_sites(tree)
    while True:
        if is_open and _is_hopeless(tree):
            is_open, effort = False, effort - 1
        elif is_open and tree.depth + 1 < item(tree.generations, tree.generation).end_choice:
            value = tree.first[tree.depth] if item(tree.choices, tree.depth).on_first else 0
            tree.depth += 1
            if not _back_up(tree, value):
                return DONE
        elif is_open:
            is_open, effort = _advance(tree), effort - 1
        elif not _back_up(tree, item(tree.choices, tree.depth).value + 1):
            return DONE
        elif effort < 0 or tree.found_count == tree.found_capacity:
            return PAUSED
        else:
            is_open = True


EXPORTS: Exports = {search: (RuleTree, c_int64)}
