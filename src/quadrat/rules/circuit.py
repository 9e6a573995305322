"""Boolean circuits over bit planes: the form of a rule that vector code can run.

Plane i holds bit i of every cell's state. A signal is one bit for every cell at once. A gate is any
function of up to three signals, which AVX-512 has as one instruction. Any signal can be read at a
neighbour, so neighbours share work: a row's sum is made once and read from above and below.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

from quadrat.rules.diagram import Diagram
from quadrat.rules.neighbourhoods import Offset

ZERO, ONE = 0, 1

# Past this size, looking the transition up is faster than computing it.
MAX_GATES = 4000
# No search for a function of the nine cells gives more parts than it has cases.
_LONGEST_PLAN = 512

# The truth tables of a gate's first, second and third input.
INPUT_TABLES = (0xF0, 0xCC, 0xAA)
# The truth table of the gate whose first input chooses between its second and its third.
SELECT = 0xCA

_is_drafting = ContextVar("drafting", default=False)


class Plane(NamedTuple):
    number: int


class Shift(NamedTuple):
    """The value that `source` has at an orthogonal neighbour."""

    source: int
    dx: int
    dy: int


class Gate(NamedTuple):
    table: int
    inputs: tuple[int, ...]


Part = Plane | Shift | Gate


class CircuitTooLarge(Exception):
    """The rule is better run from a table."""


@contextmanager
def drafting() -> Iterator[None]:
    """Make the circuits that are begun inside into *drafts*, which are right, but skip the search for a small one."""
    token = _is_drafting.set(True)
    try:
        yield
    finally:
        _is_drafting.reset(token)


def plane_count(states: int) -> int:
    return (states - 1).bit_length()


def apply_table(table: int, operands: Sequence[int]) -> int:
    """Return a gate's output for inputs given as bit masks. Bits beyond the masks' width are arbitrary."""
    a, b, c = (*operands, 0, 0, 0)[:3]
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


class Circuit:
    """A circuit being built. Signals are indices into `parts`; equal parts are made once."""

    def __init__(self, states: int, limit: int = MAX_GATES) -> None:
        self.parts: list[Part] = [Gate(0, ()), Gate(0xFF, ())]
        self.outputs: list[int] = []
        self._states, self._limit = states, limit
        self.is_draft = _is_drafting.get()
        self._stand_ins: set[int] = set()
        self._stood_for = 0
        self._signals: dict[Part, int] = {part: signal for signal, part in enumerate(self.parts)}
        self.planes = [self._add(Plane(number)) for number in range(plane_count(states))]

    def at(self, signal: int, offset: Offset) -> int:
        """Return a signal as it is at a neighbour."""
        dx, dy = offset
        if signal > ONE and dx:
            signal = self._add(Shift(signal, dx, 0))
        if signal > ONE and dy:
            signal = self._add(Shift(signal, 0, dy))
        return signal

    def gate(self, function: Callable[..., int], *inputs: int) -> int:
        """Return any bitwise function of up to three signals."""
        return self.lookup(function(*INPUT_TABLES[: len(inputs)]) & 0xFF, inputs)

    def lookup(self, table: int, inputs: Sequence[int]) -> int:
        # Constants and negations cost nothing when they are folded into the table.
        trivial = {signal for signal in inputs if self._is_gate(signal, most_inputs=1)}
        gate = self._absorbing(Gate(table, tuple(inputs)), trivial)
        assert gate is not None
        return gate.inputs[0] if gate.table == INPUT_TABLES[0] else self._add(gate)

    def select(self, condition: int, chosen: int, otherwise: int) -> int:
        if chosen == otherwise:
            return chosen
        return self.gate(lambda c, a, b: c & a | ~c & b, condition, chosen, otherwise)

    def plain_select(self, condition: int, chosen: int, otherwise: int) -> int:
        """Return what `select` does, without the time that it spends on simplifying."""
        return chosen if chosen == otherwise else self._add(Gate(SELECT, (condition, chosen, otherwise)))

    def mark_stand_ins(self, first: int, size: int) -> None:
        """Note that a draft's parts from `first` on stand for about so many that a search would find."""
        self._stand_ins.update(range(first, len(self.parts)))
        self._stood_for += size
        # A rule whose draft fits must surely have a circuit too, so a draft keeps well within the limit.
        self._limit -= _LONGEST_PLAN

    def add(self, a: int, b: int, c: int = ZERO) -> tuple[int, int]:
        """Return the low and high bits of the sum of three."""
        low = self.gate(lambda a, b, c: a ^ b ^ c, a, b, c)
        return low, self.gate(lambda a, b, c: a & b | c & (a | b), a, b, c)

    def switch(self, bits: Sequence[int], cases: Sequence[int | None]) -> int:
        """Return the case that `bits` number, lowest bit first. Missing cases, and None, never occur."""
        options = [*cases, *[None] * ((1 << len(bits)) - len(cases))]
        for bit in bits:
            options = [
                high if low is None else low if high is None else self.select(bit, high, low)
                for low, high in zip(options[::2], options[1::2], strict=True)
            ]
        return options[0] or ZERO

    def among(self, states: Container[int]) -> int:
        """Return the signal that a cell is in one of these states."""
        return self.switch(self.planes, [int(state in states) for state in range(self._states)])

    def translate(self, bits: Sequence[int], values: Sequence[int | None], width: int) -> list[int]:
        """Return the bits of `values[number]`, where `bits` hold the number."""
        return [self.switch(bits, [v if v is None else v >> i & 1 for v in values]) for i in range(width)]

    def finish(self, outputs: Sequence[int]) -> "Circuit":
        """Name the next generation's planes, and merge each gate that is used once into its user."""
        self.outputs = list(outputs)
        needed = self.needed()
        uses = Counter(source for signal in needed for source in self._sources(signal))
        uses.update(self.outputs)
        for signal in needed:
            gate = self.parts[signal]
            if isinstance(gate, Gate):
                for source in gate.inputs:
                    if uses[source] == 1 and self._is_gate(source) and source in gate.inputs:
                        gate = self._absorbing(gate, {source}) or gate
                self.parts[signal] = gate
        return self

    def needed(self) -> list[int]:
        """Return the signals that the outputs depend on, each after its sources."""
        wanted = set(self.outputs)
        for signal in reversed(range(len(self.parts))):
            if signal in wanted:
                wanted.update(self._sources(signal))
        return sorted(wanted)

    @property
    def size(self) -> int:
        """Return the number of gates and shifts in one generation."""
        return sum(bool(self._sources(signal)) for signal in self.needed())

    @property
    def expected_size(self) -> int:
        """Return about the size that a draft's circuit would have after the search."""
        kept = [signal for signal in self.needed() if signal not in self._stand_ins]
        return self._stood_for + sum(bool(self._sources(signal)) for signal in kept)

    def _add(self, part: Part) -> int:
        signal = self._signals.setdefault(part, len(self.parts))
        if signal == len(self.parts):
            if signal > self._limit:
                raise CircuitTooLarge
            self.parts.append(part)
        return signal

    def _sources(self, signal: int) -> tuple[int, ...]:
        part = self.parts[signal]
        return part.inputs if isinstance(part, Gate) else (part.source,) if isinstance(part, Shift) else ()

    def _is_gate(self, signal: int, most_inputs: int = 3) -> bool:
        part = self.parts[signal]
        return isinstance(part, Gate) and len(part.inputs) <= most_inputs

    def _absorbing(self, gate: Gate, absorbed: set[int]) -> Gate | None:
        """Return one gate that does the work of `gate` and of the gates `absorbed`, if three inputs suffice."""
        inputs = sorted({s for i in gate.inputs for s in (self._sources(i) if i in absorbed else (i,))})
        if len(inputs) > len(INPUT_TABLES):
            return None
        tables = dict(zip(inputs, INPUT_TABLES, strict=False))
        operands = [
            apply_table(part.table, [tables[source] for source in part.inputs])
            if signal in absorbed and isinstance(part := self.parts[signal], Gate)
            else tables[signal]
            for signal in gate.inputs
        ]
        table, kept = _without_idle_inputs(apply_table(gate.table, operands) & 0xFF)
        return Gate(table, tuple(inputs[position] for position in kept))


@cache
def _without_idle_inputs(table: int) -> tuple[int, tuple[int, ...]]:
    kept = tuple(i for i, mask in enumerate(INPUT_TABLES) if (table & mask) >> (4 >> i) != table & ~mask)
    operands = [INPUT_TABLES[kept.index(i)] if i in kept else 0 for i in range(3)]
    return apply_table(table, operands) & 0xFF, kept


def from_diagram(diagram: Diagram, limit: int = MAX_GATES) -> Circuit:
    """Return a circuit for any transition: each node selects among its children, a plane at a time."""
    circuit = Circuit(diagram.states, limit)
    among = cache(circuit.among)
    outputs = []
    for plane in range(len(circuit.planes)):
        signals = [state >> plane & 1 for state in range(diagram.states)]
        for depth, children in diagram.nodes:
            groups: dict[int, list[int]] = {}
            for state, child in enumerate(children):
                groups.setdefault(signals[child], []).append(state)
            # The commonest child needs no test of its own.
            signal, *others = sorted(groups, key=lambda child: -len(groups[child]))
            for other in others:
                test = circuit.at(among(frozenset(groups[other])), diagram.order[depth])
                signal = circuit.select(test, other, signal)
            signals.append(signal)
        outputs.append(signals[diagram.root])
    return circuit.finish(outputs)
