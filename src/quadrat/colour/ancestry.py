"""Ancestry circuits. In a colour variant life and death ignore colour, so one plain run answers for every colouring.

A circuit lists the births that the final cells descend from. Evaluating it takes starting colours to final ones.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import canonical
from quadrat.analysis.cells import Cells
from quadrat.errors import LimitError
from quadrat.rules.rule import Automaton

Colours = NDArray[np.uint8]
"""A row for each colouring and a column for each cell. Colour c is state c + 1."""

MAX_BIRTHS = 2_000_000
_MAX_TABLE = 1 << 16
# Bytes of values that are held at once.
_WORKING_SET = 1 << 23


@dataclass(frozen=True)
class Ancestry:
    """An ancestry circuit's nodes are numbered from 0: first the inputs, then each birth, which lists its parents."""

    inputs: int
    births: tuple[tuple[int, ...], ...]
    outputs: tuple[int, ...]

    def towards(self, outputs: Iterable[int]) -> "Ancestry":
        """Return the circuit that has these nodes as its outputs, and only their ancestors."""
        outputs = list(outputs)
        needed = set(outputs)
        for node in reversed(range(self.inputs, self.inputs + len(self.births))):
            if node in needed:
                needed.update(self.births[node - self.inputs])
        return self._renumbered(sorted(node for node in needed if node >= self.inputs), outputs)

    def depth_first(self) -> "Ancestry":
        """Return the circuit with its births in an order that finishes with each output before it starts on
        the next.
        """
        order: dict[int, None] = {}
        stack = list(self.outputs[::-1])
        while stack:
            node = stack.pop()
            if node >= self.inputs and node not in order:
                waiting = [p for p in self.births[node - self.inputs] if p >= self.inputs and p not in order]
                if waiting:
                    stack += [node, *waiting]
                else:
                    order[node] = None
        return self._renumbered(list(order), self.outputs)

    def reading(self, inputs: Sequence[int]) -> "Ancestry":
        """Return the circuit with only these inputs, which must include all that are read."""
        kept = [*inputs, *range(self.inputs, self.inputs + len(self.births))]
        numbers = {node: number for number, node in enumerate(kept)}
        births = tuple(tuple([numbers[parent] for parent in parents]) for parents in self.births)
        return Ancestry(len(inputs), births, tuple(numbers[node] for node in self.outputs))

    def _renumbered(self, kept: list[int], outputs: Sequence[int]) -> "Ancestry":
        numbers = {node: number for number, node in enumerate([*range(self.inputs), *kept])}
        births = tuple(tuple(numbers[parent] for parent in self.births[node - self.inputs]) for node in kept)
        return Ancestry(self.inputs, births, tuple(numbers[node] for node in outputs))

    @cached_property
    def support(self) -> list[int]:
        """The support is the inputs that are read."""
        return sorted({node for node in itertools.chain(self.outputs, *self.births) if node < self.inputs})


class Lineage:
    """A lineage follows a plain pattern from one generation to the next, noting each live cell's node.

    On any figure, a colour that most of the parents have is the child's. So unless colours are to be averaged, such a
    child is just its parents' node again, which leaves few births.
    """

    def __init__(self, cells: Cells, inputs: Sequence[int], automaton: Automaton, averaging: bool = False) -> None:
        self.nodes = dict(zip(map(tuple, cells[:, :2].tolist()), inputs, strict=True))
        self._inputs, self._ring, self._averaging = max(inputs, default=-1) + 1, automaton.neighbourhood.ring, averaging
        self._births: dict[tuple[int, ...], int] = {}

    def step(self, cells: Cells) -> None:
        """Go on to the next generation, whose cells are given."""
        before = self.nodes
        places = zip(cells[:, 0].tolist(), cells[:, 1].tolist(), strict=True)
        self.nodes = {place: before[place] if place in before else self._born(*place) for place in places}
        if len(self._births) > MAX_BIRTHS:
            raise LimitError(f"its ancestry has more than {MAX_BIRTHS:,} births, which is the limit")

    def _born(self, x: int, y: int) -> int:
        near = [self.nodes.get((x + dx, y + dy)) for dx, dy in self._ring]
        parents = tuple(sorted([node for node in near if node is not None]))
        middle = parents[len(parents) // 2]
        if parents.count(middle) > (len(parents) - 1 if self._averaging else len(parents) // 2):
            return middle
        return self._births.setdefault(parents, self._inputs + len(self._births))

    def of(self, cells: Cells) -> list[int]:
        """Return the node of each of some cells of the present generation."""
        return [self.nodes[x, y] for x, y in cells[:, :2].tolist()]

    def ancestry(self, outputs: Iterable[int]) -> Ancestry:
        """Return the circuit from the first generation's inputs to these nodes."""
        return Ancestry(self._inputs, tuple(self._births), ()).towards(outputs)


class Palette:
    """A palette says how a rule's colours are inherited, and how they may be exchanged. A plain rule has one colour."""

    def __init__(self, automaton: Automaton) -> None:
        self.size, self._automaton = automaton.states - 1, automaton
        self._tables: dict[int, Colours] = {}
        figures = automaton.figures
        self._figure = figures[0].name.removesuffix("-straight") if len(figures) == 1 else None
        self.is_bitwise = self._figure in ("Line", "Tetrahedron", "Cube")
        """Whether a child of three has a colour that is a simple function of their colours' bits."""
        self.symmetric = self.size == 1 or (self.size <= 6 and len(self.exchanges) == np.prod(range(1, self.size + 1)))
        """Whether the colours may be exchanged in every way."""

    @cached_property
    def exchanges(self) -> Colours:
        """Each row is a permutation of the colours that the rule respects. The first changes nothing."""
        return np.array(canonical.orbit(tuple(range(1, self.size + 1)), self._automaton.recolourings), np.uint8) - 1

    def evaluate(self, ancestry: Ancestry, colours: Colours) -> Colours:
        """Return the colours of a circuit's outputs, for each colouring of its inputs."""
        if not ancestry.births:
            return colours[:, ancestry.outputs]
        if self.size == 1 or not len(colours):
            return np.zeros((len(colours), len(ancestry.outputs)), np.uint8)
        sliced = self.is_bitwise and all(len(each) == 3 for each in ancestry.births)
        rows = max(_WORKING_SET * (3 if sliced else 1) // (ancestry.inputs + len(ancestry.births)), 64)
        run = self._in_bit_planes if sliced else self._by_table
        return np.concatenate([run(ancestry, colours[start : start + rows]) for start in range(0, len(colours), rows)])

    def _in_bit_planes(self, ancestry: Ancestry, colours: Colours) -> Colours:
        """Evaluate a circuit on 64 colourings to a word.

        The child has each bit that most parents have. But in QuadLife the child of three colours has the fourth, which
        is their exclusive-or.
        """
        planes, count = (self.size - 1).bit_length(), len(colours)
        padded = np.zeros((ancestry.inputs, -(-count // 64) * 64), np.uint8)
        padded[:, :count] = colours.T
        packed = [np.packbits(padded & (1 << bit), axis=1).view(np.uint64) for bit in range(planes)]
        values = list(np.stack(packed, axis=1))
        for parents in ancestry.births:
            a, b, c = (values[parent] for parent in parents)
            ab, bc = a ^ b, b ^ c
            child = b ^ (ab & bc)
            if self._figure == "Tetrahedron":
                ac = ab ^ bc
                child ^= (child ^ ab ^ c) & ((ab[0] | ab[1]) & (bc[0] | bc[1]) & (ac[0] | ac[1]))
            values.append(child)
        outputs = np.stack([values[node] for node in ancestry.outputs], axis=1)
        bits = np.unpackbits(outputs.view(np.uint8), axis=2, count=count)
        result: Colours = bits[0]
        for bit in range(1, planes):
            result |= bits[bit] * np.uint8(1 << bit)
        return np.ascontiguousarray(result.T)

    def _by_table(self, ancestry: Ancestry, colours: Colours) -> Colours:
        values = list(np.ascontiguousarray(colours.T))
        for parents in ancestry.births:
            values.append(self._children([values[parent] for parent in parents]))
        return np.stack([values[node] for node in ancestry.outputs], axis=1)

    def _children(self, parents: list[Any]) -> Colours:
        if self.size ** len(parents) > _MAX_TABLE:
            cases, which = np.unique(np.sort(np.stack(parents, axis=1), axis=1), axis=0, return_inverse=True)
            return self._of(cases.tolist()).take(which.ravel())
        if len(parents) not in self._tables:
            self._tables[len(parents)] = self._of(itertools.product(range(self.size), repeat=len(parents)))
        index = parents[0].astype(np.uint16)
        for parent in parents[1:]:
            index = index * np.uint16(self.size) + parent
        children: Colours = self._tables[len(parents)].take(index)
        return children

    def _of(self, cases: Iterable[Sequence[int]]) -> Colours:
        return np.array([self._automaton.child(tuple(c + 1 for c in case)) - 1 for case in cases], np.uint8)

    def image(self, ancestry: Ancestry, most: int) -> Colours | None:
        """Return every colouring of the outputs, but for exchanges of colour, or None if over `most` must be held at
        once.

        An input is given its colours only when it is first read, and a node is forgotten when it has last been read.
        That leaves far fewer to tell apart than the inputs have.
        """
        ancestry = ancestry.depth_first()
        last = {node: time for time, nodes in enumerate([*ancestry.births, ancestry.outputs]) for node in nodes}
        held, rows = list[int](), np.zeros((1, 0), np.uint8)
        for time, nodes in enumerate([*ancestry.births, ancestry.outputs]):
            for node in sorted(set(nodes) - set(held)):
                if len(rows) * self.size > most:
                    return None
                colours = np.arange(self.size, dtype=np.uint8)
                highest = rows.max(axis=1, keepdims=True).astype(np.intp) if held else np.array([[-1]])
                row, colour = np.nonzero((colours <= highest + 1) | (not self.symmetric))
                held, rows = [*held, node], np.column_stack([rows[row], colours[colour]])
            if time < len(ancestry.births):
                child = self._children([rows[:, held.index(node)] for node in nodes])
                held, rows = [*held, ancestry.inputs + time], np.column_stack([rows, child])
                if len(kept := [column for column, node in enumerate(held) if last[node] > time]) < len(held):
                    held, rows = [held[column] for column in kept], rows[:, kept]
                    rows = rows[distinct(rows)]
                    if self.symmetric and len(rows) * self.size**2 > most:
                        rows = (rows := self.renamed(rows))[distinct(rows)]
        return rows[:, [held.index(node) for node in ancestry.outputs]]

    def renamed(self, colours: Colours) -> Colours:
        """Return each colouring's least image under the exchanges."""
        if self.symmetric and self.size == 2:
            return colours ^ colours[:, :1]
        if self.symmetric:
            # Colours are numbered in the order in which they first appear.
            following, numbers = _renaming_machine(self.size)
            renamed, state = np.empty(colours.shape, np.uint8), np.zeros(len(colours), np.intp)
            for cell, column in enumerate(colours.T):
                state += column
                renamed[:, cell], state = numbers.take(state), following.take(state)
            return renamed
        best = colours
        for exchange in self.exchanges[1:]:
            best = lesser(best, exchange[colours])
        return best


@cache
def _renaming_machine(size: int) -> tuple[NDArray[np.intp], Colours]:
    """Return the next state and a colour's new number, at each state plus a colour. A state lists the colours met."""
    orders = [order for count in range(size + 1) for order in itertools.permutations(range(size), count)]
    states = {order: size * place for place, order in enumerate(orders)}
    moves = [(order if colour in order else (*order, colour), colour) for order in orders for colour in range(size)]
    following = np.array([states[order] for order, _ in moves], np.intp)
    return following, np.array([order.index(colour) for order, colour in moves], np.uint8)


def as_keys(colours: Colours) -> NDArray[Any]:
    """Return a string for each colouring, which sorts as the colouring does."""
    return np.ascontiguousarray(colours + 1).view(f"S{colours.shape[1]}").ravel()


def keys_of(colours: Colours) -> list[bytes]:
    """Return each colouring's own bytes."""
    keys: list[bytes] = np.ascontiguousarray(colours).view(f"V{colours.shape[1]}").ravel().tolist()
    return keys


def from_keys(keys: Iterable[bytes], cells: int) -> Colours:
    """Return the colourings of so many cells that have these bytes."""
    return np.frombuffer(b"".join(keys), np.uint8).reshape(-1, cells).copy()


def lesser(a: Colours, b: Colours) -> Colours:
    """Return the lesser colouring of each row of two arrays."""
    return np.where((as_keys(b) < as_keys(a))[:, None], b, a)


def distinct(colours: Colours) -> NDArray[np.intp]:
    """Return the row where each different colouring first is, in the colourings' own order."""
    bits = max(int(colours.max(initial=0)).bit_length(), 1)
    if bits * colours.shape[1] > 63:
        return np.unique(as_keys(colours), return_index=True)[1]
    keys = colours @ (1 << bits * np.arange(colours.shape[1])[::-1])
    return np.unique(keys, return_index=True)[1]
