"""A rule's transition as clauses, for every cell of a canvas at once.

A literal is a variable's number, negated for its complement, as in DIMACS. An array of them has one for each cell,
indexed `[y, x]`. A phase is an array of such arrays: one for each bit of a cell's state.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quadrat.rules.circuit import Circuit, CircuitTooLarge, Plane, Shift
from quadrat.rules.diagram import Diagram
from quadrat.rules.neighbourhoods import CELLS, Offset
from quadrat.rules.rule import Automaton

Literals = NDArray[np.int64]

TRUE, FALSE = 1, -1
_EITHER = 2


class Formula:
    """A formula gathers clauses. Variable 1 is always true, so constants are literals too."""

    def __init__(self) -> None:
        self.variables = TRUE
        self.blocks: list[Literals] = [np.array([[TRUE]])]
        """Each has a row for each clause."""

    def fresh(self, where: ArrayLike) -> Literals:
        """Return a new variable wherever `where` is true, and FALSE elsewhere."""
        wanted = np.asarray(where, bool)
        literals = np.full(wanted.shape, FALSE, np.int64)
        count = int(wanted.sum())
        literals[wanted] = np.arange(self.variables + 1, self.variables + count + 1)
        self.variables += count
        return literals

    def require(self, *literals: ArrayLike) -> None:
        """Require that at each place one of these literals is true."""
        clauses = np.stack(np.broadcast_arrays(*literals), axis=-1).reshape(-1, len(literals))
        self.blocks.append(clauses[(clauses != TRUE).all(axis=1)])

    def require_one(self, literals: ArrayLike) -> None:
        """Require that one literal in the whole array is true."""
        self.blocks.append(np.union1d(np.ravel(literals), [FALSE])[None])

    def any_of(self, literals: Sequence[Literals] | Literals) -> Literals:
        """Return for each place a literal that says whether one of these is true."""
        if len(literals) == 1:
            return np.asarray(literals[0])
        result = self.fresh((np.asarray(literals) != FALSE).any(axis=0))
        self.require(-result, *literals)
        self.require(result, -np.asarray(literals))
        return result

    def apply(self, table: int, inputs: Sequence[Literals], result: Literals | None = None) -> Literals:
        """Return a function of some literals, which has bit n of `table` where they spell n, highest bit first."""
        if result is None:
            is_constant = (np.abs(inputs) == TRUE).all(axis=0)
            cases = sum((each == TRUE) << place for place, each in enumerate(reversed(inputs)))
            is_true = is_constant & _values(table, len(inputs)).ravel()[cases]
            result = np.where(is_true, TRUE, self.fresh(~is_constant))
        for value, implicant in _prime_implicants(table, len(inputs)):
            others = [-each if bit else each for each, bit in zip(inputs, implicant, strict=True) if bit != _EITHER]
            self.require(result if value else -result, *others)
        return result


def _values(table: int, inputs: int) -> NDArray[np.bool_]:
    return np.array([table >> case & 1 for case in range(1 << inputs)], bool).reshape((2,) * inputs)


@lru_cache(maxsize=1024)
def _prime_implicants(table: int, inputs: int) -> list[tuple[bool, list[int]]]:
    """Return each least set of inputs that settles a function, with the value that it gives.

    With a clause for every one of them, unit propagation alone draws each conclusion that one cell allows.
    """
    implicants = []
    for value in (False, True):
        settles = _values(table, inputs) == value
        for axis in range(inputs):
            settles = np.concatenate([settles, settles.all(axis=axis, keepdims=True)], axis=axis)
        is_prime = settles.copy()
        for axis in range(inputs):
            along = np.moveaxis(is_prime, axis, 0)
            along[:_EITHER] &= ~np.moveaxis(settles, axis, 0)[_EITHER]
        implicants += [(value, implicant) for implicant in np.argwhere(is_prime).tolist()]
    return implicants


def at(literals: Literals, offset: Offset) -> Literals:
    """Return what each cell's neighbour has. The canvas wraps round, which is harmless while its edge is dead."""
    return np.roll(literals, (-offset[1], -offset[0]), axis=(-2, -1))


def spelling(phase: Literals, state: int) -> Literals:
    """Return for each bit the literals that are true where a cell has that bit of a state."""
    return np.array([plane if state >> bit & 1 else -plane for bit, plane in enumerate(phase)])


def is_in(formula: Formula, phase: Literals, state: int) -> Literals:
    """Return literals that say whether each cell is in a state."""
    return -formula.any_of(-spelling(phase, state))


class Transition:
    """A transition is one generation of an automaton, in whichever form makes the best clauses."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._circuit: Circuit | None = None
        # The shapes in a colour variant follow a two-state rule, and saying so spares the solver from deriving it.
        plain = automaton if automaton.states == 2 else automaton.uncoloured
        self._table = truth_table(plain, CELLS) if plain else None
        self.size = 0 if self._table is None else len(_prime_implicants(self._table, len(CELLS)))
        """About how many clauses a cell takes."""
        if automaton.states > 2:
            try:
                self._circuit = automaton.circuit()
                self.size += 6 * self._circuit.size
            except CircuitTooLarge:
                self.size += len(automaton.diagram.nodes) * automaton.states

    def require(self, formula: Formula, before: Literals, after: Literals) -> None:
        if self._table is not None:
            alive = formula.any_of(before)
            formula.apply(self._table, [at(alive, cell) for cell in CELLS], formula.any_of(after))
        if self._circuit:
            _through_circuit(formula, self._circuit, before, after)
        elif self._automaton.states > 2:
            _through_diagram(formula, self._automaton.diagram, before, after)


def truth_table(automaton: Automaton, order: Sequence[Offset]) -> int:
    """Return a two-state automaton's truth table, where the first cell in `order` is a case's highest bit."""
    cases = ({cell: case >> bit & 1 for bit, cell in enumerate(reversed(order))} for case in range(1 << len(order)))
    return sum(automaton.outcome(cells) << case for case, cells in enumerate(cases))


def _through_circuit(formula: Formula, circuit: Circuit, before: Literals, after: Literals) -> None:
    signals: dict[int, Literals] = {}
    false = np.full(before[0].shape, FALSE)
    for signal in circuit.needed():
        part = circuit.parts[signal]
        if isinstance(part, Plane):
            signals[signal] = before[part.number]
        elif isinstance(part, Shift):
            signals[signal] = at(signals[part.source], (part.dx, part.dy))
        else:
            # A gate's table always has three inputs, and ignores those that it isn't given.
            inputs = [*(signals[source] for source in part.inputs), false, false, false][:3]
            signals[signal] = formula.apply(part.table, inputs)
    for plane, signal in zip(after, circuit.outputs, strict=True):
        formula.require(-plane, signals[signal])
        formula.require(plane, -signals[signal])


def _through_diagram(formula: Formula, diagram: Diagram, before: Literals, after: Literals) -> None:
    """A node's variable is true where the walk from the root passes it, and the walk ends at the next state."""
    states = range(diagram.states)
    holds = np.array([is_in(formula, before, state) for state in states])
    outcomes = np.array([is_in(formula, after, state) for state in states])
    passes = np.concatenate([outcomes, formula.fresh(np.ones((len(diagram.nodes), *before[0].shape)))])
    formula.require(passes[diagram.root])
    for node, (depth, children) in enumerate(diagram.nodes, diagram.states):
        formula.require(-passes[node], -at(holds, diagram.order[depth]), passes[list(children)])
