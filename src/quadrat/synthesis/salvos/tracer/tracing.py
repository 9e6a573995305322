"""Running a salvo cell by cell, noting each birth's parents, until its product appears.

It does what `colour.ancestry.Lineage` does, some hundreds of times as fast, but only on a small board and for births
from three parents. It takes nodes to be the same if they agree in 64 colourings, so a circuit is only a candidate.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, mix, trailing_zeros
from quadrat.synthesis.salvos.tracer.structs import (
    BIRTHS,
    FINGERPRINT,
    GENERATIONS,
    MAX_NODES,
    OFFSET,
    RESULT_WORDS,
    SIDE,
    VARIETY,
    TracerState,
)

_MOST_GENERATIONS = 300
# Only periods 1 and 2 are noticed. Whatever has another period is looked for from this generation on.
_TAKEN_AS_SETTLED = 240
_FACTOR = 0x2D358DCCAA6C78A5
# Cells keep off the two outermost rows and columns, so that all their neighbours' neighbours are on the board.
_INSIDE = (1 << SIDE - 2) - 4


@inlined
def _case(rows: Pointer, x: int, y: int) -> int:
    case: int = rows[y - 1] >> x - 1 & 7 | (rows[y] >> x - 1 & 7) << 3 | (rows[y + 1] >> x - 1 & 7) << 6
    return case


@inlined
def _agree(samples: Pointer, a: int, b: int) -> bool:
    return bool(samples[2 * a] == samples[2 * b] and samples[2 * a + 1] == samples[2 * b + 1])


@native
def _child(tracer: TracerState, x: int, y: int, case: int) -> int:
    """Return the node of a cell that is born."""
    node, samples = tracer.nodes, tracer.samples
    parents = at(tracer.parents, 3 * node)
    for i in range(3):
        bit = trailing_zeros(case)
        parents[i] = tracer.owners[(y + bit // 3 - 1) * SIDE + x + bit % 3 - 1]
        case &= case - 1
    a, b, c = parents[0], parents[1], parents[2]
    if _agree(samples, a, b) or _agree(samples, a, c):
        return int(a)
    if _agree(samples, b, c):
        return int(b)
    # As in QuadLife: two parents that agree decide, and otherwise the child has the fourth colour.
    ab = samples[2 * a] ^ samples[2 * b] | samples[2 * a + 1] ^ samples[2 * b + 1]
    bc = samples[2 * b] ^ samples[2 * c] | samples[2 * b + 1] ^ samples[2 * c + 1]
    ac = samples[2 * a] ^ samples[2 * c] | samples[2 * a + 1] ^ samples[2 * c + 1]
    for plane in range(2):
        p, q, r = samples[2 * a + plane], samples[2 * b + plane], samples[2 * c + plane]
        samples[2 * node + plane] = (p ^ q ^ r) & ab & bc & ac | (p & q | r & (p | q)) & ~(ab & bc & ac)
    tracer.nodes += 1
    return int(node)


@native
def _advance(tracer: TracerState, rows: Pointer, following: Pointer) -> int:
    """Write the next generation, and return its population, or -1 if the salvo can't be traced."""
    population = 0
    for y in range(1, SIDE - 1):
        near, row = rows[y - 1] | rows[y] | rows[y + 1], 0
        near |= near << 1 | near >> 1
        while near:
            x = trailing_zeros(near)
            near &= near - 1
            row |= tracer.table[_case(rows, x, y)] << x
        if row & ~_INSIDE or (row and (y == 1 or y == SIDE - 2)):
            return -1
        following[y], born = row, row & ~rows[y]
        population += bit_count(row)
        while born:
            x = trailing_zeros(born)
            born &= born - 1
            case = _case(rows, x, y)
            if bit_count(case) != 3 or tracer.nodes == MAX_NODES:
                return -1
            tracer.owners[y * SIDE + x] = _child(tracer, x, y, case)
    return population


@native
def _is_product_at(tracer: TracerState, rows: Pointer, image: Pointer, left: int, top: int) -> bool:
    for cell in range(tracer.product_cells):
        x, y = left + image[3 * cell], top + image[3 * cell + 1]
        if not (0 < x < SIDE - 1 and 0 < y < SIDE - 1) or _case(rows, x, y) != image[3 * cell + 2]:
            return False
        tracer.outputs[cell] = tracer.owners[y * SIDE + x]
    return True


@native
def _has_product(tracer: TracerState, rows: Pointer) -> bool:
    for y in range(SIDE):
        row = rows[y]
        while row:
            x = trailing_zeros(row)
            row &= row - 1
            for image in range(8):
                if _is_product_at(tracer, rows, at(tracer.images, 3 * tracer.product_cells * image), x, y):
                    return True
    return False


@native
def _run(tracer: TracerState, places: Pointer) -> int:
    """Return the generations until the product is alone, or is among debris that has settled; 0 if it never is."""
    for y in range(3 * SIDE):
        tracer.rows[y] = 0
    for i in range(tracer.cells + 5 * tracer.gliders):
        x, y = places[2 * i], places[2 * i + 1]
        if not (2 <= x < SIDE - 2 and 2 <= y < SIDE - 2):
            return 0
        tracer.rows[y] |= 1 << x
        tracer.owners[y * SIDE + x] = i if i < tracer.cells else tracer.cells + (i - tracer.cells) // 5
    tracer.nodes = tracer.cells + tracer.gliders
    for generation in range(1, _MOST_GENERATIONS):
        rows, earlier = at(tracer.rows, generation % 3 * SIDE), at(tracer.rows, (generation + 1) % 3 * SIDE)
        population = _advance(tracer, at(tracer.rows, (generation + 2) % 3 * SIDE), rows)
        if population < 0:
            return 0
        changes = 0
        for y in range(SIDE):
            changes |= rows[y] ^ earlier[y]
        is_settled = not changes or generation >= _TAKEN_AS_SETTLED
        if (population == tracer.product_cells or is_settled) and _has_product(tracer, rows):
            return generation
    return 0


@native
def _write(tracer: TracerState, result: Pointer) -> None:
    """Write the circuit of just those births that the product descends from."""
    inputs, numbers, parents = tracer.cells + tracer.gliders, tracer.numbers, tracer.parents
    for node in range(tracer.nodes):
        numbers[node] = node if node < inputs else 0
    variety, fingerprint = 0, 0
    for cell in range(tracer.product_cells):
        node, is_first = tracer.outputs[cell], True
        if node >= inputs:
            numbers[node] = 1
        for other in range(cell):
            is_first &= not _agree(tracer.samples, node, tracer.outputs[other])
        variety += is_first
        fingerprint = mix(fingerprint ^ tracer.samples[2 * node], _FACTOR) + tracer.samples[2 * node + 1]
    for node in range(tracer.nodes - 1, inputs - 1, -1):
        for i in range(3):
            if numbers[node] and parents[3 * node + i] >= inputs:
                numbers[parents[3 * node + i]] = 1
    circuit, births = at(tracer.circuits, tracer.used), 0
    for node in range(inputs, tracer.nodes):
        if numbers[node]:
            numbers[node] = inputs + births
            for i in range(3):
                circuit[3 * births + i] = numbers[parents[3 * node + i]]
            births += 1
    for cell in range(tracer.product_cells):
        circuit[3 * births + cell] = numbers[tracer.outputs[cell]]
    result[VARIETY], result[FINGERPRINT], result[OFFSET], result[BIRTHS] = variety, fingerprint, tracer.used, births
    tracer.used += 3 * births + tracer.product_cells


def trace(tracer: TracerState, places: Pointer, count: int, results: Pointer) -> int:
    """Write each salvo's result. `places` has its cells on the board: the input's, and then five for each glider."""
    for salvo in range(count):
        generations = _run(tracer, at(places, 2 * salvo * (tracer.cells + 5 * tracer.gliders)))
        if generations and tracer.used + 3 * tracer.nodes + tracer.product_cells <= tracer.room:
            results[RESULT_WORDS * salvo + GENERATIONS] = generations
            _write(tracer, at(results, RESULT_WORDS * salvo))
    return 0
