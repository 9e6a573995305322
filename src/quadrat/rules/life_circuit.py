"""Small circuits for two-state transitions.

A function of the nine cells is a 512-bit truth table. Adders count the live cells first, since most
rules depend on little else. What remains is split on one signal after another until a single gate
finishes each case, making use of the inputs that can't occur there. Several orders are tried.

That search takes a tenth of a second, so a draft does without it, and just selects by one cell after another.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from quadrat.rules.circuit import ONE, ZERO, Circuit, apply_table
from quadrat.rules.neighbourhoods import CELLS, CENTRE, HEXAGONAL, MOORE, NW, SE, E, N, Offset, S, W

CASES = 1 << len(CELLS)
EVERY_CASE = (1 << CASES) - 1

# Case numbers read like MAP strings: row by row, with the north-west cell as the highest bit.
BITS = {(x, y): 1 << (4 - x - 3 * y) for x, y in CELLS}
_CELL_TABLES = {cell: sum(1 << case for case in range(CASES) if case & bit) for cell, bit in BITS.items()}

# The search stops trying further orders once it has planned this many gates.
_EFFORT = 600
# Life-like rules take from 14 to 18 operations, and those with up to four exceptional cases mostly under 26.
_TOTALISTIC_SIZE, _SIZE_FOR_AN_EXCEPTION = 17, 2

_Step = tuple[int, tuple[int, ...]]

# An exhaustive search found these three gates for Life, where splitting takes four. Their inputs are numbered as a
# plan's are: from 2 the centre and the counts, then the neighbours, and from 15 the gates themselves.
_LIFE_STEPS: list[_Step] = [(0x19, (6, 4, 3)), (0x52, (15, 6, 5)), (0xE0, (16, 3, 2))]
_LIFE = sum(1 << case for case in range(CASES) if 3 in (case.bit_count(), (case & ~BITS[CENTRE]).bit_count()))


def next_alive(circuit: Circuit, alive: int, table: int) -> int:
    """Return the signal that is set where `table` gives a live cell, given the signal for live cells now."""
    ring = next(ring for ring in ((N, E, S, W), HEXAGONAL.ring, MOORE.ring) if _reads_only(table, ring))
    if circuit.is_draft:
        return _selected(circuit, alive, table, ring)
    signals = [ZERO, ONE, *_counts(circuit, alive, ring), *(circuit.at(alive, cell) for cell in ring)]
    steps, result = _best_plan(table, tuple(_input_tables(ring)), len(signals) - len(ring))
    for gate, inputs in steps:
        signals.append(circuit.lookup(gate, [signals[index] for index in inputs]))
    return signals[result]


def _selected(circuit: Circuit, alive: int, table: int, ring: Sequence[Offset]) -> int:
    """Return what `next_alive` does, from a tree of selections in which equal branches are shared."""
    cells = {bit: cell for cell, bit in BITS.items()}

    @cache
    def select(table: int, cases: int) -> int:
        if cases == 1:
            return ONE if table else ZERO
        half = cases // 2
        dead, live = select(table & (1 << half) - 1, half), select(table >> half, half)
        return circuit.plain_select(circuit.at(alive, cells[half]), live, dead)

    first = len(circuit.parts)
    signal = select(table, CASES)
    circuit.mark_stand_ins(first, min(_likely_size(table, ring), len(circuit.parts) - first))
    return signal


def _likely_size(table: int, ring: Sequence[Offset]) -> int:
    """Return about the size that the search reaches: a totalistic rule's, and more for each exception to one."""
    exceptions = 0
    for cases in _cases_by_count(tuple(ring)):
        exceptions += min((table & cases).bit_count(), (~table & cases).bit_count())
    return _TOTALISTIC_SIZE + _SIZE_FOR_AN_EXCEPTION * exceptions


@cache
def _cases_by_count(ring: tuple[Offset, ...]) -> list[int]:
    """Return as truth tables the cases for each state of the centre and each count. Other cells are dead."""
    neighbours = sum(BITS[cell] for cell in ring)
    tables = [0] * 2 * (len(ring) + 1)
    for case in range(CASES):
        if not case & ~(neighbours | BITS[CENTRE]):
            tables[2 * (case & neighbours).bit_count() + bool(case & BITS[CENTRE])] |= 1 << case
    return tables


def count_to_three(circuit: Circuit, signal: int, ring: Sequence[Offset]) -> tuple[int, int]:
    """Return the low and high bit of how many of a cell and its neighbours have a signal, if at most three do."""
    _, ones, carry, twos, *_ = _counts(circuit, signal, ring)
    return ones, circuit.gate(lambda a, b: a | b, carry, twos)


def _reads_only(table: int, ring: Sequence[Offset]) -> bool:
    ignored = (cell for cell in MOORE.ring if cell not in ring)
    return all((table & _CELL_TABLES[cell]) >> BITS[cell] == table & ~_CELL_TABLES[cell] for cell in ignored)


def _counts(circuit: Circuit, alive: int, ring: Sequence[Offset]) -> list[int]:
    """Return the centre, then signals of weights 1, 2, 2 and 4 that add up to the live cells, centre included."""
    west, east = circuit.at(alive, W), circuit.at(alive, E)
    row = circuit.add(west, alive, east)
    if len(ring) == len(MOORE.ring):
        above, below = (tuple(circuit.at(bit, side) for bit in row) for side in (N, S))
    elif len(ring) == len(HEXAGONAL.ring):
        above, below = (
            circuit.add(circuit.at(alive, edge), circuit.at(alive, corner)) for edge, corner in ((N, NW), (S, SE))
        )
    else:
        above, below = ((circuit.at(alive, side), ZERO) for side in (N, S))
    ones, carry = circuit.add(above[0], row[0], below[0])
    twos, fours = circuit.add(above[1], row[1], below[1])
    return [alive, ones, carry, twos, fours][: 4 if fours == ZERO else 5]


def _input_tables(ring: Sequence[Offset]) -> list[int]:
    """Return the truth tables of the constants, of `_counts` and of the neighbours."""
    rows = [[_CELL_TABLES[x, y] for x, y in (CENTRE, *ring) if y == row] for row in (-1, 0, 1)]

    def add(tables: Sequence[int]) -> tuple[int, int]:
        a, b, c = (*tables, 0, 0)[:3]
        return a ^ b ^ c, a & b | c & (a | b)

    low, high = zip(*map(add, rows), strict=True)
    counts = [table for table in (*add(low), *add(high)) if table]
    return [0, EVERY_CASE, _CELL_TABLES[CENTRE], *counts, *(_CELL_TABLES[cell] for cell in ring)]


@cache
def _best_plan(table: int, inputs: tuple[int, ...], first_cell: int) -> tuple[list[_Step], int]:
    if table == _LIFE:
        return _LIFE_STEPS, len(inputs) + len(_LIFE_STEPS) - 1
    counts, cells = list(range(2, first_cell)), list(range(first_cell, len(inputs)))
    plans, effort = [], 0
    for order in _orders(counts, cells):
        plan = _Plan(inputs, first_cell)
        result = plan.cover(table, EVERY_CASE & ~table, order)
        plans.append((plan.cost, plan.steps, result))
        effort += len(plan.steps) + 1
        if effort > _EFFORT:
            break
    _, steps, result = min(plans)
    return steps, result


def _orders(counts: list[int], cells: list[int]) -> Iterator[list[int]]:
    """Yield orders in which to split on the signals.

    Counts first suits rules that are nearly totalistic; cells alone suit the rest.
    """
    import random

    draw = random.Random(0)
    yield [counts[0], *cells]
    orders = list(itertools.permutations(counts))
    for order in draw.sample(orders, len(orders)):
        yield [*order, *draw.sample(cells, len(cells))]


class _Plan:
    """Gates over truth tables. Each step's inputs are indices into `tables`."""

    def __init__(self, inputs: Sequence[int], first_cell: int) -> None:
        self.tables = list(inputs)
        self.steps: list[_Step] = []
        self._cells = range(first_cell, len(inputs))

    @property
    def cost(self) -> int:
        """Return the number of operations. A neighbour that is read by itself costs a shift."""
        return len(self.steps) + len({i for _, inputs in self.steps for i in inputs if i in self._cells})

    def cover(self, on: int, off: int, order: Sequence[int]) -> int:
        """Return a signal that is set in the cases `on` and clear in the cases `off`."""
        for index, table in enumerate(self.tables):
            if not on & ~table and not off & table:
                return index
        splitting = [index for index in order if 0 != (on | off) & self.tables[index] != on | off]
        if (found := self._one_gate(on, off, itertools.combinations(splitting, min(3, len(splitting))))) >= 0:
            return found
        split, *rest = splitting
        mask = self.tables[split]
        high = self.cover(on & mask, off & mask, rest)
        # The gate that joins the halves may manage the second half as well.
        if (found := self._one_gate(on, off, ((split, high, other) for other in rest))) >= 0:
            return found
        low = self.cover(on & ~mask, off & ~mask, rest)
        return self._one_gate(on, off, [(split, high, low)])

    def _one_gate(self, on: int, off: int, choices: Iterable[tuple[int, ...]]) -> int:
        """Add a gate that separates `on` from `off` with one choice of inputs; -1 if none does."""
        first_two, mixed = None, []
        for inputs in choices:
            # Choices come in runs that differ only in their last input.
            if inputs[:2] != first_two:
                first_two = inputs[:2]
                mixed = [(row & on, row & off) for row in self._rows(first_two) if row & on and row & off]
            last = self.tables[inputs[2]] if len(inputs) == 3 else 0
            for ons, offs in mixed:
                if (ons & last, offs & last) not in ((ons, 0), (0, offs)):
                    break
            else:
                rows = self._rows(inputs, width=3)
                gate = sum(1 << number for number, row in enumerate(rows) if row & on)
                self.steps.append((gate, inputs))
                self.tables.append(apply_table(gate, [self.tables[index] for index in inputs]) & EVERY_CASE)
                return len(self.tables) - 1
        return -1

    def _rows(self, inputs: Sequence[int], width: int = 2) -> list[int]:
        """Return the cases in each row of a truth table of so many inputs. Any that are missing are 0."""
        rows = [EVERY_CASE]
        for table in [*(self.tables[index] for index in inputs), 0, 0, 0][:width]:
            rows = [half for row in rows for half in (row & ~table, row & table)]
        return rows
