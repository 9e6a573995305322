"""Reduced, ordered decision diagrams: the one form in which every rule's transition is held.

A node reads one cell and has one child for each of its states. With the cells in a fixed order, equal
nodes shared and nodes that decide nothing left out, each function has exactly one diagram (Bryant,
"Graph-based algorithms for Boolean function manipulation", 1986). So its digest identifies a behaviour.

A reference below `states` is an outcome; from there on it is a node.
"""

import struct
from array import array
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import itemgetter
from typing import TypeVar

import xxhash

from quadrat.errors import RuleError
from quadrat.rules.neighbourhoods import CELLS, Offset

MAX_STATES = 256
MAX_BRANCHES = 50_000_000
# Building makes nodes that the finished diagram doesn't keep, but with alike states sharing a branch.
_MAX_WORKING_BRANCHES = 24_000_000
_BOTTOM = len(CELLS)

Summary = TypeVar("Summary", bound=Hashable)


def too_large(limit: int) -> RuleError:
    return RuleError(f"the rule is too large: its decision diagram passes the limit of {limit:,} branches")


@dataclass(frozen=True, eq=False)
class Diagram:
    states: int
    nodes: tuple[tuple[int, "array[int]"], ...]
    """Each node's index into `order`, and its children. Children come before their parents."""
    root: int
    order: tuple[Offset, ...] = CELLS

    @cached_property
    def digest(self) -> str:
        digest = xxhash.xxh3_128(struct.pack("<II", self.states, self.root))
        for depth, children in self.nodes:
            digest.update(struct.pack("<I", depth) + children.tobytes())
        return digest.hexdigest()

    @cached_property
    def cells_read(self) -> tuple[Offset, ...]:
        return tuple(self.order[depth] for depth in sorted({depth for depth, _ in self.nodes}))

    def outcome(self, cells: Mapping[Offset, int]) -> int:
        """Return the centre's next state. Cells that aren't given are in state 0."""
        reference = self.root
        while reference >= self.states:
            depth, children = self.nodes[reference - self.states]
            reference = children[cells.get(self.order[depth], 0)]
        return reference

    def step(self, reference: int, cell: Offset, state: int) -> int:
        """Return where a walk from the root gets to once `cell`, the next in order, is known to be in `state`."""
        if reference < self.states:
            return reference
        depth, children = self.nodes[reference - self.states]
        return children[state] if self.order[depth] == cell else reference

    def reordered(self, order: tuple[Offset, ...]) -> "Diagram":
        """Return the same function, with its cells read in another order."""
        source, target = Builder(self.states, self.order), Builder(self.states, order)
        references = list(range(self.states))
        for depth, children in self.nodes:
            references.append(source.node(depth, tuple(references[child] for child in children)))

        @cache
        def rebuild(reference: int, depth: int) -> int:
            if reference < self.states:
                return reference
            cases = source.cases(reference, self.order.index(order[depth]))
            return target.node(depth, tuple(rebuild(case, depth + 1) for case in cases))

        return target.finish(rebuild(references[self.root], 0))


class Builder:
    """Makes the shared nodes of a diagram. Beside the states there is one more outcome, `undecided`.

    Where many states are treated alike, `kinds[depth][state]` can number their kinds, in order of first
    appearance. Nodes then have a child for each kind, until `finish`.
    """

    def __init__(self, states: int, order: tuple[Offset, ...] = CELLS, kinds: Sequence[Sequence[int]] = ()) -> None:
        self._kinds = kinds or [range(states)] * _BOTTOM
        self._widths = [max(numbers) + 1 for numbers in self._kinds]
        self._branches = 0
        self.states = states
        self.order = order
        self.undecided = states
        self._nodes: list[tuple[int, tuple[int, ...]]] = [(_BOTTOM, ())] * (states + 1)
        self._references: dict[tuple[int, tuple[int, ...]], int] = {}
        self._merged: dict[tuple[int, int], int] = {}
        self._cases: dict[tuple[int, int], tuple[int, ...]] = {}

    def node(self, depth: int, children: tuple[int, ...]) -> int:
        if children.count(children[0]) == len(children):
            return children[0]
        key = (depth, children)
        reference = self._references.setdefault(key, len(self._nodes))
        if reference == len(self._nodes):
            self._nodes.append(key)
        self._branches += len(children)
        if self._branches > _MAX_WORKING_BRANCHES:
            raise too_large(_MAX_WORKING_BRANCHES)
        return reference

    def cases(self, reference: int, depth: int) -> tuple[int, ...]:
        """Return what is left of a function for each state of the cell at `depth`."""
        own_depth, children = self._nodes[reference]
        if own_depth >= depth:
            return children if own_depth == depth else (reference,) * self._widths[depth]
        if (reference, depth) not in self._cases:
            columns = zip(*(self.cases(child, depth) for child in children), strict=True)
            self._cases[reference, depth] = tuple(self.node(own_depth, column) for column in columns)
        return self._cases[reference, depth]

    def first_match(self, functions: Sequence[int]) -> int:
        """Return the outcome of the first function that isn't undecided."""
        if len(functions) == 1:
            return functions[0]
        # Merging by halves keeps most of the work on small diagrams.
        middle = len(functions) // 2
        return self._otherwise(self.first_match(functions[:middle]), self.first_match(functions[middle:]))

    def _otherwise(self, first: int, second: int) -> int:
        if first == self.undecided:
            return second
        if first < self.undecided or second in (first, self.undecided):
            return first
        if (first, second) not in self._merged:
            depth = min(self._nodes[first][0], self._nodes[second][0])
            # A node may have hundreds of children, but few different ones.
            pairs = list(zip(self.cases(first, depth), self.cases(second, depth), strict=True))
            merged = {pair: self._otherwise(*pair) for pair in set(pairs)}
            children = map(merged.__getitem__, pairs)
            self._merged[first, second] = self.node(depth, tuple(children))
        return self._merged[first, second]

    def finish(self, root: int) -> Diagram:
        """Return the diagram under `root`, numbered depth first so that the way it was built leaves no trace."""
        numbers = {state: state for state in range(self.states)}
        nodes: list[tuple[int, array[int]]] = []
        by_state = [itemgetter(*kinds) for kinds in self._kinds]

        def number(reference: int) -> int:
            depth, children = self._nodes[reference]
            renumbered = [numbers[child] if child in numbers else number(child) for child in children]
            nodes.append((depth, array("i", by_state[depth](renumbered))))
            if len(nodes) * self.states > MAX_BRANCHES:
                raise too_large(MAX_BRANCHES)
            numbers[reference] = self.states + len(nodes) - 1
            return numbers[reference]

        root = root if root in numbers else number(root)
        return Diagram(self.states, tuple(nodes), root, self.order)


def from_summaries(
    states: int,
    start: Summary,
    read: Callable[[Summary, Offset, int], Summary],
    outcome: Callable[[Summary], int],
) -> Diagram:
    """Return the diagram of a transition that reads the cells in turn and remembers only a summary of them."""
    builder = Builder(states)

    @cache
    def build(summary: Summary, depth: int) -> int:
        if depth == _BOTTOM:
            return outcome(summary)
        cell = CELLS[depth]
        return builder.node(depth, tuple([build(read(summary, cell, s), depth + 1) for s in range(states)]))

    return builder.finish(build(start, 0))
