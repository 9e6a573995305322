"""The slow, obvious simulator that the engine answers to. It shares no code with Quadrat.

Cells are a dict from (x, y) to state. A transition takes a function from an offset to that cell's state.
"""

import itertools
import math
import random

RINGS = {
    "Moore": [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)],
    "hexagonal": [(0, -1), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1)],
    "vonNeumann": [(0, -1), (1, 0), (0, 1), (-1, 0)],
    "oneDimensional": [(-1, 0), (1, 0)],
}
MOORE = RINGS["Moore"]
BLOCK = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]


def soup(seed, states=2, width=12, height=12, left=-5, top=-7):
    draw = random.Random(seed)
    places = [(left + x, top + y) for x in range(width) for y in range(height)]
    return {place: draw.randrange(1, states) for place in places if draw.random() < 0.5}


def run(transition, cells, generations):
    for _ in range(generations):
        near = {(x + dx, y + dy) for x, y in cells for dx, dy in BLOCK}
        cells = _step(transition, near, cells.get)
    return cells


def _step(transition, places, state_at):
    states = {(x, y): transition(lambda dx, dy, x=x, y=y: state_at((x + dx, y + dy)) or 0) for x, y in places}
    return {place: state for place, state in states.items() if state}


def run_bounded(transition, cells, generations, width, height, join):
    """`join` takes a column and row, from 0 and up to one outside the grid, to the cell that is there."""
    left, top = -(width // 2), -(height // 2)
    places = [(left + x, top + y) for x in range(width) for y in range(height)]
    for _ in range(generations):

        def state_at(place, cells=cells):
            x, y = join(place[0] - left, place[1] - top)
            return cells.get((left + x, top + y))

        cells = _step(transition, places, state_at)
    return cells


def run_b0(transition, cells, start, generations):
    """The true history of a B0 rule. Cells are those that differ from the background, as Golly shows them."""
    flashes = not transition(lambda dx, dy: 1)
    for generation in range(start, start + generations):
        before, after = (generation % 2, 1 - generation % 2) if flashes else (1, 1)
        cells = run(lambda at, b=before, a=after: transition(lambda dx, dy: at(dx, dy) ^ b) ^ a, cells, 1)
    return cells


def generations_rule(birth, survival, states=2, ring=MOORE):
    def transition(at):
        count = sum(at(*offset) == 1 for offset in ring)
        if at(0, 0) == 0:
            return int(count in birth)
        return 1 if at(0, 0) == 1 and count in survival else (at(0, 0) + 1) % states

    return transition


LIFE = generations_rule({3}, {2, 3})


def tlife(at):
    live = {offset for offset in MOORE if at(*offset)}
    opposite_edges = live in ({(0, 1), (0, -1)}, {(1, 0), (-1, 0)})
    q = any(live == {(x, 0), (x, y), (0, y), (-x, -y)} for x in (1, -1) for y in (1, -1))
    return int(len(live) == 3 or (at(0, 0) and ((len(live) == 2 and not opposite_edges) or q)))


def map_rule(bits, ring=MOORE):
    order = [offset for offset in BLOCK if offset in ring or offset == (0, 0)]
    return lambda at: bits[int("".join(str(at(*offset)) for offset in order), 2)]


def wolfram(number):
    return lambda at: at(0, 0) or number >> (4 * at(-1, -1) + 2 * at(0, -1) + at(1, -1)) & 1


def wireworld(at):
    heads = sum(at(*offset) == 1 for offset in MOORE)
    return {0: 0, 1: 2, 2: 3, 3: 1 if heads in (1, 2) else 3}[at(0, 0)]


def etpca(identifier):
    local = {}
    for inputs, digit in zip(("000", "010", "101", "111"), identifier, strict=True):
        outputs = f"{int(digit):03b}"
        for turn in range(3):
            local[inputs[turn:] + inputs[:turn]] = outputs[turn:] + outputs[:turn]

    def transition(at):
        def particle(offset, letter):
            return f"{at(*offset):06b}"["abcdef".index(letter)]

        abc = local[particle((-1, 0), "f") + particle((0, 1), "e") + particle((0, 0), "d")]
        fed = local[particle((1, 0), "a") + particle((0, -1), "b") + particle((0, 0), "c")]
        return int(abc + fed[::-1], 2)

    return transition


def coloured(child, birth=(3,), survival=(2, 3), ring=MOORE):
    def transition(at):
        parents = [at(*offset) for offset in ring if at(*offset)]
        if at(0, 0):
            return at(0, 0) if len(parents) in survival else 0
        return child(parents) if len(parents) in birth else 0

    return transition


def quadlife_child(parents):
    repeated = [colour for colour in parents if parents.count(colour) > 1]
    return repeated[0] if repeated else 10 - sum(parents)


def octlife_child(parents):
    """Niemiec's four verbal rules. Colours s and 9 - s are opposite."""
    even = {1, 4, 6, 7}
    for a, b, _ in itertools.permutations(parents):
        if a == b:
            return a
    for a, b, c in itertools.permutations(parents):
        if a + b == 9:
            return c
    for a, b, c in itertools.permutations(parents):
        if (a in even) == (b in even) != (c in even):
            return c
    own_type = even if parents[0] in even else set(range(1, 9)) - even
    return 9 - (own_type - set(parents)).pop()


def geometric_child(colours, distance):
    def child(parents):
        sums = [round(sum(distance(vertex, parent - 1) for parent in parents), 9) for vertex in range(colours)]
        alone = [total for total in sums if sums.count(total) == 1]
        return sums.index(min(alone)) + 1 if alone else 1

    return child


def polygon_child(sides, straight=False):
    def distance(a, b):
        steps = min((a - b) % sides, (b - a) % sides)
        return math.sin(math.pi * steps / sides) if straight else steps

    return geometric_child(sides, distance)


def paired_child(first, colours, second):
    def child(parents):
        low = first([(parent - 1) % colours + 1 for parent in parents])
        return low + colours * (second([(parent - 1) // colours + 1 for parent in parents]) - 1)

    return child


def table_rule(neighbourhood, symmetry, variables, rows):
    """Golly's reading of a table: by row, then by binding, then by image, the first match wins."""
    ring = RINGS[neighbourhood]
    size = len(ring)
    turns = int("".join(filter(str.isdigit, symmetry)) or (2 if symmetry == "reflect" else 1))
    images = [[(i + turn * size // turns) % size for i in range(size)] for turn in range(turns)]
    if "reflect" in symmetry:
        images += [[image[-i] for i in range(size)] for image in images]

    def matches(sets, states):
        if symmetry != "permute":
            return any(all(states[image[i]] in sets[i] for i in range(size)) for image in images)
        return not sets or any(
            matches(sets[1:], states[:i] + states[i + 1 :])
            for i, state in enumerate(states)
            if state in sets[0] and state not in states[:i]
        )

    def transition(at):
        states = [at(*offset) for offset in ring]
        for row in rows:
            bound = sorted({entry for entry in row if entry in variables and row.count(entry) > 1}, reverse=True)
            for values in itertools.product(*(variables[name] for name in bound)):
                chosen = variables | {name: [value] for name, value in zip(bound, values, strict=True)}
                centre, *sets, outcome = (chosen.get(entry, [entry]) for entry in row)
                if at(0, 0) in centre and matches(sets, states):
                    return outcome[0]
        return at(0, 0)

    return transition


def _triangles(reach):
    """The triangles within `reach` steps through corners of one at (0, 0) whose base is its top edge."""

    def corners(x, y):
        base, tip = (y, y + 1) if (x + y) % 2 == 0 else (y + 1, y)
        return {(x - 1, base), (x + 1, base), (x, tip)}

    found = {(0, 0)}
    for _ in range(reach):
        touched = set().union(*(corners(*cell) for cell in found))
        near = itertools.product(range(-2 * reach, 2 * reach + 1), range(-reach, reach + 1))
        found = {cell for cell in near if corners(*cell) & touched}
    return found


def range_weights(letter, reach):
    """A higher-range neighbourhood, as the weight at each offset. Only the Gaussian one counts the cell itself."""
    span = range(-reach, reach + 1)
    square = list(itertools.product(span, span))

    def rays(directions):
        return {(dx * step, dy * step) for dx, dy in directions for step in range(1, reach + 1)}

    def walks(steps):
        return {tuple(map(sum, zip(*walk, strict=True))) for walk in itertools.product([(0, 0), *steps], repeat=reach)}

    if letter == "G":
        return {(x, y): (reach + 1 - abs(x)) * (reach + 1 - abs(y)) for x, y in square}
    places = {
        "M": lambda: square,
        "N": lambda: walks(RINGS["vonNeumann"]),
        "H": lambda: walks(RINGS["hexagonal"]),
        "C": lambda: [cell for cell in square if math.hypot(*cell) < reach + 0.5],
        "2": lambda: [cell for cell in square if math.hypot(*cell) <= reach],
        "B": lambda: [(x, y) for x, y in square if x % 2 != y % 2],
        "D": lambda: [(x, y) for x, y in square if x % 2 == y % 2],
        "#": lambda: [cell for cell in square if 1 in cell or -1 in cell],
        "+": lambda: rays(RINGS["vonNeumann"]),
        "X": lambda: rays(MOORE[1::2]),
        "*": lambda: rays(MOORE),
        "A": lambda: rays(RINGS["hexagonal"]),
        "3": lambda: rays([(0, -1), (-1, 0), (1, 1)]),
        "L": lambda: _triangles(reach),
    }[letter]()
    return {place: 1 for place in places if place != (0, 0)}


def run_sums(cells, generations, weights, birth, survival, states=2, state_weights=None, flips=False, grid=None):
    """A higher-range rule, on the plane or a grid like ("T", 30, 20), where odd cells may have `weights` flipped.

    With B0, cells are those that differ from the background, as Golly shows them, and start at an even generation.
    """
    worth = state_weights or [0, 1] + [0] * (states - 2)
    reach = max(max(abs(dx), abs(dy)) for dx, dy in weights)
    kind, width, height = grid or ("", 0, 0)
    left, top = -(width // 2), -(height // 2)

    def outcome(state, total):
        if state == 0:
            return int(total in birth)
        return 1 if state == 1 and total in survival else (state + 1) % states

    def uniform(state):
        return outcome(state, sum(weights.values()) * worth[state])

    background = int(uniform(0) == 1 == uniform(1))
    for _ in range(generations):
        if grid:
            places = list(itertools.product(range(left, left + width), range(top, top + height)))
        else:
            span = range(-reach, reach + 1)
            places = {(x + dx, y + dy) for x, y in cells for dx in span for dy in span}
        after, next_background = {}, uniform(background)
        for x, y in places:
            total, way = 0, -1 if flips and (x - left + y - top) % 2 else 1
            for (dx, dy), weight in weights.items():
                place = (x + dx, y + way * dy)
                if kind == "T":
                    place = (left + (place[0] - left) % width, top + (place[1] - top) % height)
                total += weight * worth[cells.get(place, 0) ^ background]
            if state := outcome(cells.get((x, y), 0) ^ background, total) ^ next_background:
                after[x, y] = state
        cells, background = after, next_background
    return cells


def of_outcome(outcome):
    """A transition from a function of the dict of the nine cells."""
    return lambda at: outcome({offset: at(*offset) for offset in BLOCK})


def run_alternating(even, odd, cells, start, generations):
    for generation in range(start, start + generations):
        cells = run(odd if generation % 2 else even, cells, 1)
    return cells


def partitioned(local):
    def transition(at):
        from_south, from_west, from_north, from_east = at(0, 1) & 4, at(-1, 0) & 8, at(0, -1) & 1, at(1, 0) & 2
        return local[bool(from_south) + 2 * bool(from_west) + 4 * bool(from_north) + 8 * bool(from_east)]

    return transition


def super_rule(plain, ring=MOORE):
    """Super on a two-state transition. On the states below 7 it is History."""
    deaths = {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12}

    def transition(at):
        own, around = at(0, 0), {at(*offset) for offset in ring}
        live = {state for state in around if state % 2}
        if 6 in around and own not in (0, 2, 4, 6, 10, 12):
            return 0 if own == 7 else deaths.get(own, 0)
        if not plain(lambda dx, dy: at(dx, dy) % 2):
            if own % 2 or own == 14:
                return deaths.get(own, 0)
            changes = {16: (live or 14 in around) and 14, 24: (live or {14, 18} & around) and 18}
            changes |= {18: 22 in around and 22, 20: 18 in around and 18, 22: 20 in around and 20}
            return changes.get(own) or own
        if own % 2 or own in (4, 6, 8):
            return {4: 3, 8: 7}.get(own, own)
        top = max(live, default=1)
        if top >= 9 and live in ({top}, {top, 3 if top >= 13 else 7}):
            return top
        return 13 if live and not live & {1, 3, 5, 9, 11} else 1

    return transition


def investigator(plain, ring=MOORE):
    def transition(at):
        own, around = at(0, 0), {at(*offset) for offset in ring}
        if own > 1:
            return {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}.get(own, own)
        if own == 1 and around & {2, 3, 6, 7, 14, 16}:
            return 0
        if own == 0 and around & {8, 9, 12, 13, 14}:
            return 1
        if own == 0 and around & {15, 16} and 1 not in around:
            return 0
        on = {1, 2, 4, 6, 8, 10, 12, 15, 16, *((18, 20) if own else (17, 19))}
        return plain(lambda dx, dy: int(at(dx, dy) in on))

    return transition


def von_neumann(crossings):
    """JvN29, or with crossings Nobili32. Hutton32 is defined by Golly's program alone, so bgolly is its oracle."""
    ways = [(1, 0), (0, -1), (-1, 0), (0, 1)]
    kinds = itertools.product(("ordinary", "special"), (False, True), ways)
    arrows = dict(enumerate(kinds, 9))
    numbers = {arrow: state for state, arrow in arrows.items()}
    trains = ["", "1", "10", "11", "100", "101", "110", "111", "1000"]
    built = {"10000": 9, "10001": 10, "1001": 11, "1010": 12, "1011": 17, "1100": 18, "1101": 19, "1110": 20}
    built |= {"1111": 25, "0": 0} | {train: state for state, train in enumerate(trains)}

    def transition(at):
        own, near = at(0, 0), {way: arrows[at(*way)] for way in ways if at(*way) in arrows}
        inputs = {(x, y): (kind, on) for (x, y), (kind, on, way) in near.items() if way == (-x, -y)}
        firing = {kind for kind, on in inputs.values() if on}
        if own < 9:
            return built[trains[own] + "01"[bool(firing)]]
        if own in arrows:
            kind, _, way = arrows[own]
            if firing - {kind}:
                return 0
            fed = [
                inputs.get(side) == (kind, True) or at(*side) in (27, 28, 31, 29 if side[0] else 30) for side in ways
            ]
            return numbers[kind, any(fed[i] for i, side in enumerate(ways) if side != way), way]
        if "special" in firing:
            return 0
        ordinary = {side: on for side, (kind, on) in inputs.items() if kind == "ordinary"}
        outputs = set(near) - set(inputs)
        if crossings and {abs(x) for x, _ in ordinary} == {abs(x) for x, _ in outputs} == {0, 1}:
            axes = frozenset("x" if x else "y" for (x, _), on in ordinary.items() if on)
            return {frozenset(): 25, frozenset("x"): 29, frozenset("y"): 30, frozenset("xy"): 31}[axes]
        if ordinary and all(ordinary.values()):
            return 28 if own in (26, 28) else 26
        if crossings and not outputs:
            return own if own < 29 else 25
        return 27 if own in (26, 28) else 25

    return transition


def run_blocks(table, cells, generations, start=0, wrap=None):
    """A Margolus rule on a set of live cells. `wrap` takes a place to its cell on a bounded grid, or to None."""
    corners, wrap = [(0, 0), (1, 0), (0, 1), (1, 1)], wrap or (lambda x, y: (x, y))
    for generation in range(start, start + generations):
        tops = {(x - (x - generation) % 2, y - (y - generation) % 2) for x, y in cells}
        after = set()
        for left, top in tops:
            places = [wrap(left + dx, top + dy) for dx, dy in corners]
            result = table[sum(2**bit for bit, place in enumerate(places) if place in cells)]
            after |= {place for bit, place in enumerate(places) if place and result >> bit & 1}
        cells = after
    return cells
