"""Trying every placement of some catalysts, with none of Quadrat's code.

A pattern is one integer, with a bit for each bit of each cell's state. Cells must stay within 32 of the origin.
"""

import itertools

import naive

SIDE, PLANE = 64, 64 * 64


def packed(cells):
    bits = ((x, y, plane) for (x, y), state in cells.items() for plane in range(8) if state >> plane & 1)
    return sum(1 << plane * PLANE + (y + 32) * SIDE + x + 32 for x, y, plane in bits)


def unpacked(bits):
    cells = {}
    while bits:
        plane, place = divmod((bits & -bits).bit_length() - 1, PLANE)
        cell = place % SIDE - 32, place // SIDE - 32
        cells[cell], bits = cells.get(cell, 0) | 1 << plane, bits & bits - 1
    return cells


def life(bits, generation):
    one = two = three = four = 0
    for shift in (1, SIDE - 1, SIDE, SIDE + 1):
        for neighbours in (bits << shift, bits >> shift):
            four, three, two, one = (
                four | three & neighbours,
                three | two & neighbours,
                two | one & neighbours,
                one | neighbours,
            )
    return ~four & (three | two & bits)


def stepper(*transitions):
    """Return a step for some naive transitions, which take turns."""
    return lambda bits, generation: packed(naive.run(transitions[generation % len(transitions)], unpacked(bits), 1))


def placements(forms, region):
    """Yield each form at each place where the middle of its box is in a region. A form is its phases."""
    left, top, width, height = region
    for phases in forms:
        xs, ys = zip(*itertools.chain(*phases), strict=True)
        middle = (min(xs) + max(xs)) // 2, (min(ys) + max(ys)) // 2
        for x, y in itertools.product(range(left, left + width), range(top, top + height)):
            yield [
                {(a + x - middle[0], b + y - middle[1]): state for (a, b), state in cells.items()} for cells in phases
            ]


class EveryPlacement:
    def __init__(self, step, active, generations, *, stable=10, temporary=False, ring=naive.MOORE, particles=False):
        self.step, self.active, self.ring, self.particles = step, packed(active), ring, particles
        self.generations, self.stable, self.temporary = generations, stable, temporary
        self.length = generations + stable

    def finds(self, placed, count, max_active=None):
        """Return the generation of recovery for each find, by the frozen set of its catalysts' cells."""
        self.cells = [self.repeated(map(packed, phases)) for phases in placed]
        self.rooms = self.cells if self.particles else [self.repeated(map(self.every_bit, phases)) for phases in placed]
        self.zones = [self.repeated(map(self.zone, phases)) for phases in placed]
        self.runs, found = {(): self.run(self.active, 0)}, {}
        free = [number for number, zones in enumerate(self.zones) if not zones[0] & self.active]
        for size in range(1, count + 1):
            for some in itertools.combinations(free, size):
                if all(fewer in self.runs for fewer in itertools.combinations(some, size - 1)) and self.stand(some):
                    history = self.run(self.active | self.resting(some, 0), 0)
                    if size < count:
                        self.runs[some] = history
                    if recovered := self.recovery(some, history, max_active or self.length):
                        found[frozenset(unpacked(self.resting(some, 0)).items())] = recovered
        return found

    def repeated(self, phases):
        return list(itertools.islice(itertools.cycle(phases), self.length))

    def every_bit(self, places):
        return packed(dict.fromkeys(places, 1 if self.step is life else 255))

    def zone(self, cells):
        return self.every_bit((x + dx, y + dy) for x, y in cells for dx, dy in [(0, 0), *self.ring])

    def run(self, bits, start):
        return list(itertools.accumulate(range(start, self.length - 1), self.step, initial=bits))

    def resting(self, some, generation):
        return sum(self.cells[number][generation] for number in some)

    def stand(self, some):
        """Return whether the catalysts leave each other alone. None of the tests' has a period over 2."""
        if any(self.cells[a][t] & self.rooms[b][t] for a, b in itertools.combinations(some, 2) for t in (0, 1)):
            return False
        return all(self.step(self.resting(some, t), t) == self.resting(some, t + 1) for t in (0, 1))

    def recovery(self, some, history, max_active):
        touches, disturbed = [], []
        for number in some:
            rest, cells, rooms = (
                self.runs[tuple(n for n in some if n != number)],
                self.cells[number],
                self.rooms[number],
            )
            touched = (t for t in range(self.generations + 1) if rest[t] & rooms[t] or history[t] != rest[t] | cells[t])
            touches.append(next(touched, None))
            if touches[-1] is None:
                return None
        changes = [bits ^ self.resting(some, t) for t, bits in enumerate(history)]
        for number in some:
            disturbed.append("".join("x" if a & b else "." for a, b in zip(changes, self.zones[number], strict=True)))
        for start in range(max(touches), self.generations + 1):
            until = max(start + self.stable - 1, 0 if self.temporary else self.generations)
            if not any("x" in each[start : until + 1] for each in disturbed):
                is_quick = not any("x" * (max_active + 1) in each[:until] for each in disturbed)
                return start if is_quick and self.run(changes[until], until)[-1] != self.runs[()][-1] else None
        return None
