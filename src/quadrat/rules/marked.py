"""Golly's History, Super and Investigator: a two-state rule with further states that mark or steer its cells.

In History and Super the odd states are alive and the even ones dead, so the marks change nothing, except for
state 6, which kills the cells around it. Investigator's further states are fixed parts that act on their neighbours.
"""

from collections.abc import Callable, Collection
from functools import cache, cached_property, reduce

from quadrat.errors import RuleError
from quadrat.rules import diagram
from quadrat.rules.circuit import ONE, ZERO, Circuit
from quadrat.rules.diagram import Diagram
from quadrat.rules.life_circuit import next_alive
from quadrat.rules.neighbourhoods import CENTRE, Offset
from quadrat.rules.rule import BLACK, WHITE, Automaton, Colour
from quadrat.rules.symmetry import Symmetry

_WALL = 6
_HISTORY_COLOURS = (BLACK, (0, 200, 130), (0, 50, 110), WHITE, (213, 94, 0), (240, 228, 66), (110, 110, 110))


class Marked(Automaton):
    """What the three families share. Each has its `family` as the suffix of its name."""

    can_alternate = True
    states = 0

    def __init__(self, plain: Automaton) -> None:
        if plain.truth_table is None:
            raise RuleError(f"{self.family} goes on a two-state rule of the nine nearest cells, like B3/S23")
        if len(plain.phases) > 1:
            raise RuleError(f"{self.family} can't go on a B0 rule whose background flashes")
        self.plain = plain
        # A B0 rule that stays full is held complemented, so this has a quiet background.
        (self._held,) = plain.phases
        self.name = ("Life" if plain.name == "B3/S23" else str(plain.name)) + self.family
        self.neighbourhood = plain.neighbourhood
        super().__init__(self._diagram(), plain.neighbourhood)

    def _diagram(self) -> Diagram:
        raise NotImplementedError

    @property
    def unmarked(self) -> Automaton:
        return self.plain

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return self.plain.symmetries

    def _lives(self, circuit: Circuit, alive: int) -> int:
        assert self._held.truth_table is not None
        return next_alive(circuit, alive, self._held.truth_table)

    def _beside(self, circuit: Circuit, states: Collection[int]) -> int:
        """Return the signal that a neighbour is in one of these states. It may count the cell itself too."""
        signal = circuit.among(states)
        rows = [[dx for dx, dy in (CENTRE, *self.neighbourhood.ring) if dy == row] for row in (-1, 0, 1)]
        # Equal rows make the same gate, so a square neighbourhood takes only two.
        across = [_any(circuit, [circuit.at(signal, (dx, 0)) for dx in row]) for row in rows]
        return _any(circuit, [circuit.at(each, (0, dy)) for dy, each in enumerate(across, -1)])


def _any(circuit: Circuit, signals: list[int]) -> int:
    return circuit.gate(lambda *inputs: reduce(int.__or__, inputs), *signals)


def _chosen(circuit: Circuit, condition: int, chosen: list[int], otherwise: list[int]) -> list[int]:
    return [circuit.select(condition, a, b) for a, b in zip(chosen, otherwise, strict=True)]


def _constant(circuit: Circuit, state: int) -> list[int]:
    return [ONE if state >> plane & 1 else ZERO for plane in range(len(circuit.planes))]


# In Super, these live states leave no trail, and these two leave trails of their own.
_TRACELESS = frozenset(range(13, 26, 2))
_TRAILING = frozenset({9, 11})
_LIVE = frozenset(range(1, 26, 2))
# A label that stays dead turns into another state when it has any of these neighbours.
_LABELS = {16: (14, _LIVE | {14}), 18: (22, {22}), 20: (18, {18}), 22: (20, {20}), 24: (18, _LIVE | {14, 18})}
# Dead states that decide for themselves what is born in them.
_OWN_BIRTHS = {4: 3, _WALL: _WALL, 8: 7}

_Parents = frozenset[int]


def _after_death(state: int) -> int:
    """Return what a cell becomes where the plain rule gives a dead one, but for what neighbours do to labels."""
    if state in _TRACELESS or state == 14:
        return 0
    return 4 if state == 5 else state + state % 2


def _beside_wall(state: int) -> int | None:
    """Return what a cell next to state 6 becomes, or None if it takes no notice."""
    if state in (7, 8) or state >= 13:
        return 0
    return _after_death(state) if state % 2 else None


def _newborn(parents: _Parents) -> int:
    """Return the state born to live neighbours in these states. A marked cell, 3 or 7, lets the others decide."""
    for marker, heirs in ((3, _TRACELESS), (7, _TRAILING)):
        others = parents - {marker}
        if len(others) == 1 and others <= heirs:
            return min(others)
    return 13 if parents and parents <= _TRACELESS | {7} else 1


@cache
def _with_parent(parents: _Parents, state: int) -> _Parents:
    """Add a live neighbour to the parents. Once they disagree, any set that gives the same births will do."""
    parents |= {state}
    born = _newborn(parents)
    if born == 13 and len(parents - {3}) > 1:
        return frozenset({13, 15})
    return frozenset({1}) if born == 1 and parents != {3} else parents


class Super(Marked):
    family = "Super"
    states = 26

    @property
    def unmarked_states(self) -> tuple[int | None, ...]:
        return tuple(None if state == _WALL else state % 2 for state in range(self.states))

    def _diagram(self) -> Diagram:
        plain, ring = self._held.diagram, self.neighbourhood.ring
        # The centre, the plain rule's node so far, the parents, and whether a label has been touched.
        # Once the outcome is certain, the summary is just that state.
        Summary = tuple[int, int, _Parents, bool] | int
        walled = [_beside_wall(state) for state in range(self.states)]
        nobody = _Parents()

        def read(summary: Summary, cell: Offset, state: int) -> Summary:
            if cell == CENTRE:
                return state, plain.step(plain.root, cell, state % 2), nobody, False
            if isinstance(summary, int) or cell not in ring:
                return summary
            centre, node, parents, touched = summary
            if state == _WALL and (fate := walled[centre]) is not None:
                return fate
            node = plain.step(node, cell, state % 2)
            if node == 0:
                parents = nobody
            elif state % 2 and centre % 2 == 0 and centre not in _OWN_BIRTHS:
                parents = _with_parent(parents, state)
            return centre, node, parents, touched or (centre in _LABELS and state in _LABELS[centre][1])

        def outcome(summary: Summary) -> int:
            if isinstance(summary, int):
                return summary
            centre, lives, parents, touched = summary
            if not lives:
                return _LABELS[centre][0] if touched else _after_death(centre)
            return centre if centre % 2 else _OWN_BIRTHS.get(centre) or _newborn(parents)

        start: Summary = 0
        return diagram.from_summaries(self.states, start, read, outcome)

    def circuit(self) -> Circuit:
        circuit, states = Circuit(self.states), range(self.states)

        def by_state(function: Callable[[int], int | None]) -> list[int]:
            return circuit.translate(circuit.planes, [function(state) for state in states], len(circuit.planes))

        dead = by_state(_after_death)
        for label, (becomes, triggers) in _LABELS.items():
            if label in states:
                touched = circuit.select(circuit.among({label}), self._beside(circuit, triggers), ZERO)
                dead = _chosen(circuit, touched, _constant(circuit, becomes), dead)
        own = by_state(lambda state: state if state % 2 else _OWN_BIRTHS.get(state))
        alive = _chosen(circuit, circuit.among(_LIVE.union(_OWN_BIRTHS)), own, self._born(circuit))
        result = _chosen(circuit, self._lives(circuit, circuit.planes[0]), alive, dead)
        mortal = circuit.among([state for state in states if _beside_wall(state) is not None])
        killed = circuit.select(mortal, self._beside(circuit, {_WALL}), ZERO)
        return circuit.finish(_chosen(circuit, killed, by_state(_beside_wall), result))

    def _born(self, circuit: Circuit) -> list[int]:
        """Return the bits of `_newborn`. Where they matter the cell itself is dead, so it is no parent."""
        heirs, planes = _TRACELESS | _TRAILING, range(1, len(circuit.planes))
        ones = [self._beside(circuit, {state for state in heirs if state >> plane & 1}) for plane in planes]
        zeros = [self._beside(circuit, {state for state in heirs if not state >> plane & 1}) for plane in planes]
        plain, three, seven, trailing, traceless = (
            self._beside(circuit, states) for states in ({1, 5}, {3}, {7}, _TRAILING, _TRACELESS)
        )
        # The heirs are in one state unless some bit is set in one of them and clear in another.
        disputed = plain
        for a, b in (*zip(ones, zeros, strict=True), (three, trailing), (seven, traceless)):
            disputed = circuit.gate(lambda so_far, a, b: so_far | a & b, disputed, a, b)
        inherits = circuit.gate(lambda a, b, disputed: (a | b) & ~disputed, trailing, traceless, disputed)
        thirteen = circuit.gate(lambda a, b, c: (a | b) & ~c, seven, traceless, _any(circuit, [plain, three, trailing]))
        otherwise = _chosen(circuit, thirteen, _constant(circuit, 13), _constant(circuit, 1))
        return _chosen(circuit, inherits, [ONE, *ones], otherwise)

    @property
    def palette(self) -> tuple[Colour, ...]:
        """Return the states' colours. Live states are bright, and the dead ones after them dim."""
        live = [(255, 105, 180), (86, 180, 233), (64, 224, 208), (235, 235, 235), (250, 128, 114), (230, 159, 0)]
        live += [(0, 255, 255), (170, 220, 50), (0, 255, 80), (255, 0, 140)]
        dead = [(110, 30, 130), (50, 70, 120), (0, 85, 85), (170, 60, 40), (130, 70, 70), (150, 130, 90)]
        dead += [(140, 140, 150), (150, 105, 115), (24, 24, 24)]
        further = [dead[i // 2] if i % 2 else live[i // 2] for i in range(len(live) + len(dead))]
        return (*_HISTORY_COLOURS, *further)[: self.states]


class History(Super):
    """Super's first seven states: 2 was once alive, 3 to 5 are marked, and 6 kills what touches it."""

    family = "History"
    states = 7

    def _born(self, circuit: Circuit) -> list[int]:
        return _constant(circuit, 1)


# Investigator's states, by what they do to a neighbour in state 0 and to one in state 1.
_EGGS = frozenset({8, 9, 12, 13, 14})
_KILLERS = frozenset({2, 3, 6, 7, 14, 16})
_CATALYSTS = frozenset({15, 16})
_ON = frozenset({1, 2, 4, 6, 8, 10, 12, 15, 16})
_COUNTED = (_ON | {17, 19}, _ON | {18, 20})
_TOGGLES = {a: b for pair in ((6, 7), (10, 11), (12, 13), (19, 20)) for a, b in (pair, pair[::-1])}


class Investigator(Marked):
    """Eggs force births, and killers deaths. Beside a catalyst, a birth needs a neighbour in state 1."""

    family = "Investigator"
    states = 21

    @property
    def unmarked_states(self) -> tuple[int | None, ...]:
        return (0, 1, *[None] * (self.states - 2))

    def _diagram(self) -> Diagram:
        plain, ring = self._held.diagram, self.neighbourhood.ring
        # The centre, the plain rule's node so far, and whether there is a catalyst and a cell in state 1.
        Summary = tuple[int, int, bool, bool] | int

        def read(summary: Summary, cell: Offset, state: int) -> Summary:
            if cell == CENTRE:
                if state > 1:
                    return _TOGGLES.get(state, state)
                return state, plain.step(plain.root, cell, state), False, False
            if isinstance(summary, int) or cell not in ring:
                return summary
            centre, node, catalyst, parent = summary
            if state in (_KILLERS if centre else _EGGS):
                return 1 - centre
            node = plain.step(node, cell, state in _COUNTED[centre])
            if centre or parent or state == 1:
                return centre, node, False, True
            return centre, node, catalyst or state in _CATALYSTS, False

        def outcome(summary: Summary) -> int:
            if isinstance(summary, int):
                return summary
            _, lives, catalyst, parent = summary
            return 0 if catalyst and not parent else lives

        start: Summary = 0
        return diagram.from_summaries(self.states, start, read, outcome)

    def circuit(self) -> Circuit:
        circuit = Circuit(self.states)
        born, survives = (self._lives(circuit, circuit.among(counted)) for counted in _COUNTED)
        catalyst, parent = self._beside(circuit, _CATALYSTS), self._beside(circuit, {1})
        born = circuit.gate(lambda born, catalyst, parent: born & (parent | ~catalyst), born, catalyst, parent)
        born = _any(circuit, [born, self._beside(circuit, _EGGS)])
        survives = circuit.select(self._beside(circuit, _KILLERS), ZERO, survives)
        fixed = [_TOGGLES.get(state, state) for state in range(self.states)]
        lowest, *higher = circuit.translate(circuit.planes, fixed, len(circuit.planes))
        ordinary = circuit.select(circuit.planes[0], survives, born)
        return circuit.finish([circuit.select(circuit.among({0, 1}), ordinary, lowest), *higher])

    @property
    def palette(self) -> tuple[Colour, ...]:
        """Return the hues that Golly's help names."""
        return (
            *(BLACK, (0, 200, 130), (0, 230, 230), (220, 40, 40), WHITE, (80, 80, 80), (230, 0, 230), (90, 0, 120)),
            *((240, 228, 66), (170, 140, 0), (0, 150, 60), (0, 80, 30), (255, 150, 0), (160, 80, 0), (50, 80, 255)),
            *((190, 190, 190), (130, 130, 130), (255, 160, 190), (140, 0, 110), (100, 170, 170), (0, 100, 100)),
        )


FAMILIES: tuple[type[Marked], ...] = (History, Super, Investigator)
