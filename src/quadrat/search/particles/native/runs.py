"""Running seeds as lists of triangles or squares, which for a few dozen particles is far quicker than any grid."""

from quadrat.analysis.native.labels import flatten, unite
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, bit_count, item
from quadrat.search.particles.native.structs import (
    BETWEEN_MEASURES,
    CASES,
    DIED,
    EXPLODED,
    OUTLASTED,
    PLACES,
    RETURNED,
    ROW,
    SIDE,
    SPREAD,
    Particles,
    SeedFate,
)

_MASK = PLACES - 1


@inlined
def _across(on_squares: int, place: int, particle: int) -> int:
    """Return the cell that a particle is about to enter. It arrives there as the same bit."""
    if on_squares:
        return place + (ROW if particle == 1 else -2 if particle == 2 else -ROW if particle == 4 else 2)
    step = -1 if particle == 4 else ROW + 1 if particle == 2 else 1
    return place + step * (1 - 2 * (place & 1))


@inlined
def _send(arrivals: Pointer, places: Pointer, count: int, place: int, particles: int) -> int:
    """Add particles to a triangle, and return the new length of the list. A branch here would be mispredicted."""
    before = arrivals[place & _MASK]
    arrivals[place & _MASK] = before | particles
    places[count] = place
    return count + int((before == 0) & (particles != 0))


@inlined
def _step(world: Particles, generation: int) -> None:
    places, states, later, arrivals = world.places, world.states, world.next_places, world.arrivals
    reached, on_squares = 0, world.on_squares
    for i in range(world.count):
        place, state = places[i], states[i]
        reached = _send(arrivals, later, reached, _across(on_squares, place, 4), state & 4)
        reached = _send(arrivals, later, reached, _across(on_squares, place, 2), state & 2)
        reached = _send(arrivals, later, reached, _across(on_squares, place, 1), state & 1)
        if on_squares:
            reached = _send(arrivals, later, reached, _across(on_squares, place, 8), state & 8)
    local, count, particles = at(world.local, CASES * (generation & world.stride - 1)), 0, 0
    for i in range(reached):
        place = later[i]
        state = local[arrivals[place & _MASK]]
        arrivals[place & _MASK] = 0
        places[count], states[count] = place, state
        count, particles = count + (state != 0), particles + bit_count(state)
    world.count, world.particles = count, particles


@inlined
def _first_place(world: Particles) -> int:
    first: int = world.places[0]
    for i in range(world.count):
        first = min(first, world.places[i])
    return first


@native
def _plant(world: Particles, pieces: Pointer, size: int) -> None:
    for i in range(world.seed_count):
        world.seed_numbers[world.seed_places[i] & _MASK] = 0
    count, particles = 0, 0
    for i in range(size):
        for j in range(world.piece_starts[pieces[i]], world.piece_starts[pieces[i] + 1]):
            count = _send(world.arrivals, world.places, count, world.piece_places[j], world.piece_states[j])
    for i in range(count):
        place = world.places[i]
        state = world.arrivals[place & _MASK]
        world.states[i], world.seed_places[i], world.seed_states[i] = state, place, state
        world.arrivals[place & _MASK], world.seed_numbers[place & _MASK] = 0, i + 1
        particles += bit_count(state)
    world.count, world.seed_count, world.particles = count, count, particles
    world.seed_first = _first_place(world)


@inlined
def _is_seed(world: Particles) -> bool:
    """Return whether the triangles, which are as many as the seed's, are those shifted."""
    shift = _first_place(world) - world.seed_first
    if shift & 1:
        return False
    for i in range(world.count):
        number = world.seed_numbers[world.places[i] - shift & _MASK]
        if not number or world.seed_states[number - 1] != world.states[i]:
            return False
    return True


@inlined
def _square(offset: int) -> tuple[int, int]:
    """Return the x and y of a place, counted from an upward triangle less than half a side to its left or right."""
    y = (offset + SIDE) // ROW
    return (offset - y * ROW) >> 1, y


@native
def _span(world: Particles) -> int:
    left, right, top, bottom = 0, 0, 0, 0
    for i in range(world.count):
        x, y = _square(world.places[i] - (world.places[0] & -2))
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    return max(right - left, bottom - top) + 1


@native
def _run(world: Particles, outcome: SeedFate) -> int:
    # After an odd number of steps, upward triangles' particles are in downward ones, and a background has flashed.
    start, only_even = world.particles, int(world.stride == 2 or not world.on_squares)
    for generation in range(1, world.longest + 1):
        _step(world, generation - 1)
        outcome.generation, outcome.particles = generation, world.particles
        if world.particles > world.most_particles or not world.count:
            return EXPLODED if world.count else DIED
        is_alike = not generation & only_even and world.count == world.seed_count and world.particles == start
        if is_alike and _is_seed(world):
            outcome.shift = _first_place(world) - world.seed_first
            return RETURNED
        if not generation % BETWEEN_MEASURES and _span(world) > world.widest:
            return SPREAD
    return OUTLASTED


@inlined
def _link(world: Particles) -> None:
    """Unite the ancestors of the particles that are about to enter one triangle."""
    world.stamp += 1
    for i in range(world.count):
        for bit in range(4):
            if world.states[i] >> bit & 1:
                place = _across(world.on_squares, world.places[i], 1 << bit) & _MASK
                if world.stamps[place] == world.stamp:
                    unite(world.labels, world.senders[place], world.ancestors[i])
                world.stamps[place], world.senders[place] = world.stamp, world.ancestors[i]


@native
def _is_joined(world: Particles, period: int, shift: int) -> bool:
    """Return False if a seed that returns falls into parts that never meet. It must have just been planted."""
    for i in range(world.count):
        world.labels[i], world.ancestors[i] = i, i
    for generation in range(period):
        _link(world)
        _step(world, generation)
        for i in range(world.count):
            world.ancestors[i] = world.senders[world.places[i] & _MASK]
    for i in range(world.count):
        unite(world.labels, world.ancestors[i], world.seed_numbers[world.places[i] - shift & _MASK] - 1)
    flatten(world.labels, world.count)
    joined = True
    for i in range(world.count):
        joined &= world.labels[i] == 0
    return joined


def run_seeds(world: Particles, seeds: Pointer, size: int, count: int, outcomes: Pointer) -> int:
    """Run seeds, each of which is a row of `size` numbers of pieces. The outcomes must begin as zeros."""
    for number in range(count):
        pieces, outcome = at(seeds, number * size), item(outcomes, number)
        _plant(world, pieces, size)
        outcome.fate = _run(world, outcome)
        if outcome.fate == RETURNED and (outcome.shift or not world.ships_only):
            _plant(world, pieces, size)
            outcome.joined = _is_joined(world, outcome.generation, outcome.shift)
    return 0
