"""Going through the patterns in a rectangle, and testing those that come first among their own images."""

from ctypes import c_int64

from quadrat.jit.compiler import Exports, Pointer, inlined, native
from quadrat.jit.intrinsics import at
from quadrat.search.field.native import patch, settling, shapes
from quadrat.search.field.native.structs import CANDIDATE, DONE, FULL, PAUSED, SETTLED, Workspace
from quadrat.search.rectangle.native.structs import METHUSELAH, SPACESHIP, STILL_LIFE, Rectangle

_MOVE = 7
_FAR = 1 << 20


def next_pattern(search: Rectangle) -> int:
    """Go to the next pattern. The values count like digits, then the slots move on, and then there is one more."""
    slots, values, size = search.slots, search.values, search.size
    search.remaining -= 1
    for back in range(size):
        values[size - 1 - back] += 1
        if values[size - 1 - back] < search.value_count:
            return 0
        values[size - 1 - back] = 0
    last, moved = search.rows * search.columns * search.depth - 1, size - 1
    while moved >= 0 and slots[moved] == last - (size - 1 - moved):
        moved -= 1
    if moved < 0:
        search.size, values[size], slots[0], moved = size + 1, 0, -1, 0
    slots[moved] += 1
    for i in range(moved + 1, search.size):
        slots[i] = slots[i - 1] + 1
    return 0


_next_pattern = native(next_pattern)


@inlined
def _image(search: Rectangle, symmetry: int, codes: Pointer) -> bool:
    """Number each cell of an image, moved into the corner, and sort the numbers. Return False if it doesn't fit."""
    cells, image, tags = search.cells, at(search.cells, 3 * search.size), search.depth * search.value_count
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for i in range(search.size):
        move, x, y = at(search.moves, _MOVE * (symmetry * tags + cells[3 * i + 2])), cells[3 * i], cells[3 * i + 1]
        x, y = move[0] * x + move[1] * y + move[4], move[2] * x + move[3] * y + move[5]
        image[3 * i], image[3 * i + 1], image[3 * i + 2] = x, y, move[6]
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    if right - left >= search.columns or bottom - top >= search.rows:
        return False
    for i in range(search.size):
        code, place = ((image[3 * i + 1] - top) * search.columns + image[3 * i] - left) * tags + image[3 * i + 2], i
        while place and codes[place - 1] > code:
            codes[place], place = codes[place - 1], place - 1
        codes[place] = code
    return True


@native
def _is_first(search: Rectangle) -> bool:
    """Return whether the pattern touches the top and left, and no image that fits comes before it.

    Its cells are left listed. Only images that fit in the rectangle count, so this is no canonical form.
    """
    size, cells, depth, left = search.size, search.cells, search.depth, _FAR
    if search.slots[0] >= search.columns * depth:
        return False
    for i in range(size):
        square = search.slots[i] // depth
        cells[3 * i], cells[3 * i + 1] = square % search.columns, square // search.columns
        cells[3 * i + 2] = search.slots[i] % depth + search.values[i]
        left = min(left, cells[3 * i])
    if left:
        return False
    for symmetry in range(1, search.symmetries):
        if not _image(search, symmetry, search.codes):
            continue
        for i in range(size):
            own = search.slots[i] * search.value_count + search.values[i]
            if search.codes[i] < own:
                return False
            if search.codes[i] > own:
                break
    return True


@native
def _may_be_wanted(space: Workspace, search: Rectangle) -> bool:
    """Return False only if the pattern is certainly not of the kind that is wanted."""
    cells, size = search.cells, search.size
    for i in range(size):
        cells[3 * i + 2] = 1 << cells[3 * i + 2] if search.depth > 1 else cells[3 * i + 2] + 1
    if search.kind == METHUSELAH:
        if size > search.most_cells:
            return False
        patch.put(space.field, cells, size)
        if settling.settle(space, search.generations) == SETTLED:
            return False
        patch.put(space.field, cells, size)
        search.settled_by = space.generation if settling.settle(space, search.max_generation) == SETTLED else 0
        return True
    period = shapes.period_of(space, cells, size, search.generations, 0)
    if not period:
        return bool(space.bench.overflowed)
    if space.x or space.y:
        return bool(search.kind == SPACESHIP)
    return bool(search.kind != SPACESHIP and (search.kind == STILL_LIFE) == (period == space.bench.stride))


def run_search(space: Workspace, search: Rectangle, effort: int) -> int:
    """Test patterns until they are DONE, the table of shapes is FULL, `effort` is spent, or one is a CANDIDATE."""
    while search.remaining:
        if effort < 0:
            return PAUSED
        space.field.work, space.bench.work = 0, 0
        if _is_first(search):
            wanted = _may_be_wanted(space, search)
            if space.full:
                return FULL
            search.tested += 1
            if wanted:
                return CANDIDATE
        effort -= 1 + space.field.work + space.bench.work
        _next_pattern(search)
    return DONE


EXPORTS: Exports = {run_search: (Workspace, Rectangle, c_int64), next_pattern: (Rectangle,)}
