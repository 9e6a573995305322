"""Recognising a cluster: its period, and the species of the objects in it. Each is worked out once and remembered.

A cluster is split only where that is plain, into parts that never touch and run alone just as they do together.
Python separates each new species properly, and names it.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, item, mix
from quadrat.search.field.native import patch
from quadrat.search.field.native.structs import Ash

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
def _sum(ash: Ash, cells: Pointer, count: int, matrix: Pointer, states: Pointer) -> None:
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
    ash.key, ash.check, ash.x, ash.y = key, check, left, top


@inlined
def sum_cells(ash: Ash, cells: Pointer, count: int) -> None:
    """As they are: the first matrix and recolouring change nothing."""
    _sum(ash, cells, count, ash.matrices, ash.recolourings)


@inlined
def _slot(ash: Ash, key: int, check: int) -> Pointer:
    slot = check & ash.slot_mask
    while ash.slots[slot]:
        shape = item(ash.shapes, ash.slots[slot])
        if shape.key == key and shape.check == check:
            break
        slot = (slot + 1) & ash.slot_mask
    return at(ash.slots, slot)


@inlined
def known(ash: Ash, cells: Pointer, count: int) -> int:
    """The shape of a cluster that has been recognised before, or 0. It sets what `sum_cells` sets."""
    sum_cells(ash, cells, count)
    return int(_slot(ash, ash.key, ash.check)[0])


@native
def _add(ash: Ash, key: int, check: int, period: int, words: Pointer, size: int, width: int) -> int:
    number: int = ash.shape_count
    if number == ash.shape_capacity or ash.arena_used + size * width > ash.arena_capacity:
        ash.full = 1
        return 0
    shape = item(ash.shapes, number)
    shape.key, shape.check, shape.period, shape.first, shape.size = key, check, period, ash.arena_used, size
    shape.count, shape.sampled = 0, 0
    for word in range(size * width):
        ash.arena[ash.arena_used + word] = words[word]
    _slot(ash, key, check)[0] = number
    ash.shape_count, ash.arena_used = number + 1, ash.arena_used + size * width
    return number


@native
def period_of(ash: Ash, cells: Pointer, count: int, longest: int, tracing: int) -> int:
    """Run some cells alone on the bench. Gives 0 if they don't return; otherwise x and y are their displacement."""
    bench = ash.bench
    patch.put(bench, cells, count)
    if tracing:
        patch.start_tracing(bench)
    count = patch.take(bench, ash.listing, count)
    sum_cells(ash, ash.listing, count)
    key, check, x, y = ash.key, ash.check, ash.x, ash.y
    for generation in range(1, longest + 1):
        patch.step(bench, 1)
        if bench.overflowed or (tracing and bench.work > ash.max_work + WORK_BY_PERIOD * longest):
            break
        if generation % bench.stride == 0 and patch.population(bench) == count:
            sum_cells(ash, ash.listing, patch.take(bench, ash.listing, count))
            if ash.key == key and ash.check == check:
                ash.x, ash.y = ash.x - x, ash.y - y
                return generation
        if not bench.queued:
            break
    return 0


@native
def _history(ash: Ash, cells: Pointer, count: int, generations: int) -> int:
    """A sum over every live cell of every generation."""
    total, listing = 0, ash.listing
    patch.put(ash.bench, cells, count)
    for generation in range(generations):
        patch.step(ash.bench, 1)
        for i in range(patch.take(ash.bench, listing, ash.parts.capacity)):
            total += _scrambled(listing[3 * i], listing[3 * i + 1], generation << 8 | listing[3 * i + 2])
    return total


@native
def species_of(ash: Ash, cells: Pointer, count: int, period: int, adding: int) -> int:
    """It is known by the least sum of any of its images, inverted so as not to be taken for a cluster's."""
    bench, key, check = ash.bench, (1 << 63) - 1, 0
    patch.put(bench, cells, count)
    for phase in range(period):
        size = patch.take(bench, ash.listing, ash.parts.capacity)
        for matrix in range(ash.matrix_count if phase % bench.stride == 0 else 0):
            for recolouring in range(ash.recolouring_count):
                _sum(ash, ash.listing, size, at(ash.matrices, 4 * matrix), at(ash.recolourings, 256 * recolouring))
                if ash.key < key:
                    key, check = ash.key, ash.check
        patch.step(bench, 1)
    known: int = _slot(ash, ~key, check)[0]
    return _add(ash, ~key, check, period, cells, count, 3) if adding and not known else known


@native
def _members(ash: Ash, cells: Pointer, count: int, period: int, members: Pointer) -> int:
    """List the species in a cluster whose parts have just been found, and give their number."""
    parts = ash.parts
    unexplained = _history(ash, cells, count, period) if parts.count > 1 else 1
    for part in range(parts.count if parts.count > 1 else 0):
        own, size = at(parts.cells, 3 * parts.starts[part]), parts.starts[part + 1] - parts.starts[part]
        members[part] = period_of(ash, own, size, period, 0)
        unexplained -= _history(ash, own, size, period) if members[part] else 1
    if unexplained:
        members[0] = species_of(ash, cells, count, period, 1)
        return 1
    for part in range(parts.count):
        own, size = at(parts.cells, 3 * parts.starts[part]), parts.starts[part + 1] - parts.starts[part]
        # Most parts have been met alone, which spares trying all their images.
        alone = item(ash.shapes, known(ash, own, size))
        members[part] = ash.arena[alone.first] if alone.size == 1 else species_of(ash, own, size, members[part], 1)
    return int(parts.count)


@native
def recognise(ash: Ash, cells: Pointer, count: int, longest: int) -> int:
    """The shape of a cluster, with x and y set to its corner; 0 unless it has a period of at most `longest`."""
    number = known(ash, cells, count)
    key, check, x, y = ash.key, ash.check, ash.x, ash.y
    if number:
        return number if item(ash.shapes, number).period <= longest else 0
    # On the bench it must be as far from the edges wherever it came from.
    for i in range(count):
        cells[3 * i], cells[3 * i + 1] = cells[3 * i] - x, cells[3 * i + 1] - y
    period, parts = period_of(ash, cells, count, longest, 1), ash.parts
    dx, dy = ash.x, ash.y
    if not period or not patch.group_trace(ash.bench, 1, parts):
        return 0
    number = _add(ash, key, check, period, parts.stack, _members(ash, cells, count, period, parts.stack), 1)
    shape = item(ash.shapes, number)
    shape.dx, shape.left, shape.right = dx, parts.left - max(dx, 0), parts.right - min(dx, 0)
    shape.dy, shape.top, shape.bottom = dy, parts.top - max(dy, 0), parts.bottom - min(dy, 0)
    for member in range(shape.size):
        species = item(ash.shapes, ash.arena[shape.first + member])
        species.dx, species.dy = dx * species.period // period, dy * species.period // period
    ash.x, ash.y = x, y
    return 0 if ash.full else number
