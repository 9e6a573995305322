"""Recognising a cluster: its period, and the species of the objects in it. Each is worked out once and remembered.

A cluster is split only where that is plain, into parts that never touch and run alone just as they do together.
Python separates each new species properly, and names it.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, item, mix
from quadrat.search.field.native import patch
from quadrat.search.field.native.structs import Workspace

# Arbitrary odd constants with half their bits set.
_A, _B, _C = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3, 0x1D8E4E27C47D124F
_FAR = 1 << 20
WORK_BY_PERIOD = 16
"""Steps of one tile that a proof may take for each generation that it watches, besides `max_work`."""


@inlined
def _scrambled(x: int, y: int, tag: int) -> int:
    value: int = mix(mix((x + _FAR) << 42 ^ (y + _FAR) << 20 ^ tag ^ _A, _B), _C)
    return value


@native
def _sum(space: Workspace, cells: Pointer, count: int, matrix: Pointer, states: Pointer) -> None:
    """Set `key` and `check` from an image of some cells, whatever their order and place; and x and y to its corner."""
    left, top, key, check = _FAR, _FAR, 0, 0
    for i in range(count):
        x, y = cells[3 * i], cells[3 * i + 1]
        left, top = min(left, matrix[0] * x + matrix[1] * y), min(top, matrix[2] * x + matrix[3] * y)
    for i in range(count):
        x, y = cells[3 * i], cells[3 * i + 1]
        value = _scrambled(
            matrix[0] * x + matrix[1] * y - left, matrix[2] * x + matrix[3] * y - top, states[cells[3 * i + 2]]
        )
        key, check = key + value, check + mix(value, value ^ _A)
    space.key, space.check, space.x, space.y = key, check, left, top


@inlined
def sum_cells(space: Workspace, cells: Pointer, count: int) -> None:
    """Sum some cells as they lie, for which the first matrix and recolouring serve."""
    _sum(space, cells, count, space.matrices, space.recolourings)


@inlined
def _slot(space: Workspace, key: int, check: int) -> Pointer:
    slot = check & space.slot_mask
    while space.slots[slot]:
        shape = item(space.shapes, space.slots[slot])
        if shape.key == key and shape.check == check:
            break
        slot = (slot + 1) & space.slot_mask
    return at(space.slots, slot)


@inlined
def known(space: Workspace, cells: Pointer, count: int) -> int:
    """Return the shape of a cluster that has been recognised before, or 0. It sets what `sum_cells` sets."""
    sum_cells(space, cells, count)
    return int(_slot(space, space.key, space.check)[0])


@native
def _add(space: Workspace, key: int, check: int, period: int, words: Pointer, size: int, width: int) -> int:
    number: int = space.shape_count
    if number == space.shape_capacity or space.arena_used + size * width > space.arena_capacity:
        space.full = 1
        return 0
    shape = item(space.shapes, number)
    shape.key, shape.check, shape.period, shape.first, shape.size = key, check, period, space.arena_used, size
    shape.count, shape.sampled = 0, 0
    for word in range(size * width):
        space.arena[space.arena_used + word] = words[word]
    _slot(space, key, check)[0] = number
    space.shape_count, space.arena_used = number + 1, space.arena_used + size * width
    return number


@native
def period_of(space: Workspace, cells: Pointer, count: int, longest: int, tracing: int) -> int:
    """Run some cells alone, and return their period with x and y set to their displacement, or else 0.

    This is the compiled searches' period detector. It compares sums, and keeps no phases as `Observer.cycle` does.
    """
    bench = space.bench
    patch.put(bench, cells, count)
    if tracing:
        patch.start_tracing(bench)
    count = patch.take(bench, space.listing, count)
    sum_cells(space, space.listing, count)
    key, check, x, y = space.key, space.check, space.x, space.y
    for generation in range(1, longest + 1):
        patch.step(bench, 1)
        if bench.overflowed or (tracing and bench.work > space.max_work + WORK_BY_PERIOD * longest):
            break
        if generation % bench.stride == 0 and patch.population(bench) == count:
            sum_cells(space, space.listing, patch.take(bench, space.listing, count))
            if space.key == key and space.check == check:
                space.x, space.y = space.x - x, space.y - y
                return generation
        if not bench.queued:
            break
    return 0


@native
def _history(space: Workspace, cells: Pointer, count: int, generations: int) -> int:
    """Return a sum over every live cell of every generation."""
    total, listing = 0, space.listing
    patch.put(space.bench, cells, count)
    for generation in range(generations):
        patch.step(space.bench, 1)
        for i in range(patch.take(space.bench, listing, space.parts.capacity)):
            total += _scrambled(listing[3 * i], listing[3 * i + 1], generation << 8 | listing[3 * i + 2])
    return total


@native
def species_of(space: Workspace, cells: Pointer, count: int, period: int, adding: int) -> int:
    """Return the species of a periodic object, or 0 if it is new and not to be added.

    A species is known by the least sum of any of its images, inverted so as not to be taken for a cluster's. That is
    far cheaper than an apgcode, but is never stored.
    """
    bench, key, check = space.bench, (1 << 63) - 1, 0
    patch.put(bench, cells, count)
    for _ in range(period // bench.stride):
        size = patch.take(bench, space.listing, space.parts.capacity)
        for matrix in range(space.matrix_count):
            for recolouring in range(space.recolouring_count):
                _sum(
                    space,
                    space.listing,
                    size,
                    at(space.matrices, 4 * matrix),
                    at(space.recolourings, 256 * recolouring),
                )
                if space.key < key:
                    key, check = space.key, space.check
        for _ in range(bench.stride):
            patch.step(bench, 1)
    known: int = _slot(space, ~key, check)[0]
    return _add(space, ~key, check, period, cells, count, 3) if adding and not known else known


@native
def _members(space: Workspace, cells: Pointer, count: int, period: int, members: Pointer) -> int:
    """List the species in a cluster whose parts have just been found, and return their number."""
    parts, unexplained = space.parts, 1
    if parts.count > 1:
        unexplained = _history(space, cells, count, period)
        for part in range(parts.count):
            own, size = at(parts.cells, 3 * parts.starts[part]), parts.starts[part + 1] - parts.starts[part]
            members[part] = period_of(space, own, size, period, 0)
            unexplained -= _history(space, own, size, period) if members[part] else 1
    if unexplained:
        members[0] = species_of(space, cells, count, period, 1)
        return 1
    for part in range(parts.count):
        own, size = at(parts.cells, 3 * parts.starts[part]), parts.starts[part + 1] - parts.starts[part]
        # Most parts have been met alone, which spares trying all their images.
        alone = item(space.shapes, known(space, own, size))
        members[part] = space.arena[alone.first] if alone.size == 1 else species_of(space, own, size, members[part], 1)
    return int(parts.count)


@native
def recognise(space: Workspace, cells: Pointer, count: int, longest: int) -> int:
    """Return a cluster's shape, with x and y set to its corner; or 0 unless its period is at most `longest`."""
    number = known(space, cells, count)
    key, check, x, y = space.key, space.check, space.x, space.y
    if number:
        return number if item(space.shapes, number).period <= longest else 0
    # On the bench it must be as far from the edges wherever it came from.
    for i in range(count):
        cells[3 * i], cells[3 * i + 1] = cells[3 * i] - x, cells[3 * i + 1] - y
    period, parts = period_of(space, cells, count, longest, 1), space.parts
    dx, dy = space.x, space.y
    if not period or not patch.group_trace(space.bench, 1, parts):
        return 0
    number = _add(space, key, check, period, parts.stack, _members(space, cells, count, period, parts.stack), 1)
    shape = item(space.shapes, number)
    shape.dx, shape.left, shape.right = dx, parts.left - max(dx, 0), parts.right - min(dx, 0)
    shape.dy, shape.top, shape.bottom = dy, parts.top - max(dy, 0), parts.bottom - min(dy, 0)
    for member in range(shape.size):
        species = item(space.shapes, space.arena[shape.first + member])
        species.dx, species.dy = dx * species.period // period, dy * species.period // period
    space.x, space.y = x, y
    return 0 if space.full else number
