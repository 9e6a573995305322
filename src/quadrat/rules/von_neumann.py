"""John von Neumann's 29-state automaton, and Renato Nobili's and Tim Hutton's 32-state variants.

States are numbered as in Golly:

    0        ground
    1-8      sensitised: a cell under construction, which reads a train of pulses as a binary number
    9-16     ordinary arrows that point east, north, west and south; quiet, then excited
    17-24    special arrows, likewise
    25-28    confluent: 26 fires in the next generation, 27 fires now, and 28 does both
    29-31    crossings that fire horizontally, vertically or both ways (not in JvN29)

Each neighbour sends the cell some signals, and the next state depends only on the signals from all four.
"""

from functools import cache

from quadrat.rules.diagram import Builder, Diagram
from quadrat.rules.neighbourhoods import CELLS, VON_NEUMANN, E, N, S, W
from quadrat.rules.rule import BLACK, Automaton, Colour, gradient

# Sides and the directions of arrows have the same numbers, and a left turn adds 1.
_SIDES = (E, N, W, S)
_GROUND, _SENSITISED, _ORDINARY, _SPECIAL, _CONFLUENT, _CROSSING = 0, 1, 9, 17, 25, 29
_EXCITED = 4

# Signals, as bits. An arrow that points at the cell sends a pulse if it is excited.
_PULSE_ACROSS = 1 << 0  # from an ordinary arrow to the east or west
_PULSE_DOWN = 1 << 1  # from one to the north or south
_PULSE = _PULSE_ACROSS | _PULSE_DOWN
_SPECIAL_PULSE = 1 << 2
_SILENCE = 1 << 3  # from a quiet ordinary arrow
_FEED = 1 << 4  # a pulse, or a confluent cell's firing, that an arrow of this kind passes on
_INLET_ACROSS, _INLET_DOWN, _OUTLET_ACROSS, _OUTLET_DOWN = (1 << bit for bit in range(5, 9))
_CROSSROADS = _INLET_ACROSS | _INLET_DOWN | _OUTLET_ACROSS | _OUTLET_DOWN
# Above those, Hutton's rule keeps five bits for each side.
_SIDE_SHIFT, _SIDE_BITS = 9, 5


def _is_arrow(state: int) -> bool:
    return _ORDINARY <= state < _CONFLUENT


def _is_special(arrow: int) -> bool:
    return arrow >= _SPECIAL


def _is_excited(arrow: int) -> bool:
    return bool((arrow - _ORDINARY) & _EXCITED)


def _direction(arrow: int) -> int:
    return (arrow - _ORDINARY) % 4


def _arrow(direction: int, special: bool = False, excited: bool = False) -> int:
    return (_SPECIAL if special else _ORDINARY) + (_EXCITED if excited else 0) + direction % 4


def _points_back(state: int, side: int) -> bool:
    """Return whether the neighbour on this side is an arrow that points at the cell."""
    return _is_arrow(state) and _direction(state) == (side + 2) % 4


def _signals(centre: int, side: int, state: int) -> int:
    """Return what a neighbour in `state` sends to a cell, in all three rules."""
    across = side % 2 == 0
    ahead = _is_arrow(centre) and _direction(centre) == side
    if state >= _CONFLUENT:
        fires = state in (27, 28, 31, 29 if across else 30)
        return _FEED if fires and _is_arrow(centre) and not ahead else 0
    if not _is_arrow(state):
        return 0
    signals = 0
    if not _points_back(state, side):
        if centre >= _CONFLUENT:
            signals = _OUTLET_ACROSS if across else _OUTLET_DOWN
        return signals
    if _is_excited(state):
        signals = _SPECIAL_PULSE if _is_special(state) else _PULSE_ACROSS if across else _PULSE_DOWN
        if _is_arrow(centre) and not ahead and _is_special(state) == _is_special(centre):
            signals |= _FEED
    elif not _is_special(state):
        signals = _SILENCE
    if centre >= _CONFLUENT and not _is_special(state):
        signals |= _INLET_ACROSS if across else _INLET_DOWN
    return signals


def _confluent(centre: int, signals: int) -> int:
    """Return a confluent cell's next state.

    A confluent cell fires two generations after all its ordinary inputs were excited.
    """
    charged = bool(signals & _PULSE) and not signals & _SILENCE
    return _CONFLUENT + charged + (2 if centre in (26, 28) else 0)


def _crossing(signals: int) -> int:
    pulses = signals & _PULSE
    return _CROSSING - 1 + pulses if pulses else _CONFLUENT


class JvN29(Automaton):
    family = "JvN"
    name = "JvN29"
    states = 29

    def __init__(self) -> None:
        super().__init__(self._diagram(), VON_NEUMANN)

    def signals(self, centre: int, side: int, state: int) -> int:
        return _signals(centre, side, state) & ~_CROSSROADS

    def next_state(self, centre: int, signals: int) -> int:
        if centre >= _CONFLUENT:
            return _GROUND if signals & _SPECIAL_PULSE else self._next_confluent(centre, signals)
        if _is_arrow(centre):
            if signals & (_PULSE if _is_special(centre) else _SPECIAL_PULSE):
                return _GROUND
            return _arrow(_direction(centre), _is_special(centre), bool(signals & _FEED))
        # A sensitised state is the number that the pulses so far spell. From 9 on, the number names a finished cell.
        number = 2 * centre + bool(signals & (_PULSE | _SPECIAL_PULSE))
        return number if number < _ORDINARY else (11, 12, 17, 18, 19, 20, _CONFLUENT, 9, 10)[number - _ORDINARY]

    def _next_confluent(self, centre: int, signals: int) -> int:
        return _confluent(centre, signals)

    def _diagram(self) -> Diagram:
        """Build the decision diagram.

        Most of a neighbour's states send the same signals, so each node works out only a few children.
        """
        builder, states = Builder(self.states), range(self.states)
        depths = sorted(CELLS.index(cell) for cell in _SIDES)

        def for_centre(centre: int) -> int:
            sent = [[self.signals(centre, _SIDES.index(CELLS[depth]), state) for state in states] for depth in depths]

            @cache
            def node(so_far: int, done: int) -> int:
                if done == len(depths):
                    return self.next_state(centre, so_far)
                children = {signals: node(so_far | signals, done + 1) for signals in set(sent[done])}
                return builder.node(depths[done], tuple(map(children.__getitem__, sent[done])))

            return node(0, 0)

        return builder.finish(builder.node(0, tuple(map(for_centre, states))))

    @property
    def palette(self) -> tuple[Colour, ...]:
        """Return the states' colours.

        Sensitised cells are warm, ordinary arrows blue, special ones red, and whatever is excited is brighter.
        """
        return (
            BLACK,
            *gradient((200, 90, 0), (255, 230, 120), 8),
            *gradient((60, 70, 190), (105, 115, 235), 4),
            *gradient((40, 220, 70), (130, 255, 150), 4),
            *gradient((190, 40, 40), (235, 85, 85), 4),
            *gradient((200, 90, 255), (230, 160, 255), 4),
            *gradient((0, 150, 130), (170, 255, 240), 4),
            *gradient((200, 200, 200), (255, 255, 255), 3),
        )[: self.states]


class Nobili32(JvN29):
    """A confluent cell between two wires lets their signals cross, and one with no outlet keeps its state."""

    name = "Nobili32"
    states = 32

    def signals(self, centre: int, side: int, state: int) -> int:
        return _signals(centre, side, state)

    def _next_confluent(self, centre: int, signals: int) -> int:
        if signals & _CROSSROADS == _CROSSROADS:
            return _crossing(signals)
        if centre >= _CROSSING:
            centre = _CONFLUENT
        after = _confluent(centre, signals)
        return after if after in (26, 28) or signals & (_OUTLET_ACROSS | _OUTLET_DOWN) else centre


# What each finished train of pulses builds in Hutton's rule: its left turns from the driving arrow, and its kind.
_BUILT = {9: (2, False), 10: (3, False), 11: (0, True), 12: (1, True), 13: (2, True), 14: (3, True)}
_BUILT |= {16: (0, False), 17: (1, False)}
# No working machine leaves a sensitised cell without a driving arrow. These are what Golly then gives.
_UNDRIVEN = {10: 7, 12: 17, 14: 15, 16: 8}
# What a confluent cell notes of each side.
_INLET, _OUTLET = 1, 2


class Hutton32(JvN29):
    """A single ordinary wire can extend, turn, write a cell and retract, all relative to its own direction.

    While it writes, the end of the wire shows a 0 by being an excited special arrow.
    """

    name = "Hutton32"
    states = 32

    def signals(self, centre: int, side: int, state: int) -> int:
        signals, noted = _signals(centre, side, state) & ~_CROSSROADS, 0
        if centre == _CONFLUENT and _is_arrow(state):
            noted = _INLET if _points_back(state, side) else _OUTLET
        elif _is_arrow(centre) and _direction(centre) == side:
            # An arrow looks at what it is writing. Of finished cells, only quiet special arrows stand out.
            signals = self._from_ahead(centre, signals)
            noted = state if state < _ORDINARY else _SPECIAL if _SPECIAL <= state < _SPECIAL + _EXCITED else _ORDINARY
        elif centre < _ORDINARY and signals & (_PULSE | _SPECIAL_PULSE):
            noted = state
        return signals | noted << _SIDE_SHIFT + _SIDE_BITS * side

    @staticmethod
    def _from_ahead(centre: int, signals: int) -> int:
        """Return the signals that an arrow takes from the cell ahead of it.

        An arrow is deaf to the pulses of one of its own kind that it points at.
        """
        if _is_special(centre):
            return signals & ~_SPECIAL_PULSE
        return signals & ~_PULSE

    def next_state(self, centre: int, signals: int) -> int:
        noted = [signals >> _SIDE_SHIFT + _SIDE_BITS * side & (1 << _SIDE_BITS) - 1 for side in range(4)]
        if centre >= _CONFLUENT:
            if signals & _SPECIAL_PULSE:
                return _GROUND
            crosses = centre >= _CROSSING or noted.count(_INLET) == noted.count(_OUTLET) == 2
            return _crossing(signals) if crosses else _confluent(centre, signals)
        if _is_arrow(centre):
            step = self._next_special if _is_special(centre) else self._next_ordinary
            return step(centre, signals, noted[_direction(centre)])
        # Of several excited arrows, the one to the west drives, or else that to the south, east or north.
        return self._next_written(centre, signals, noted[2] or noted[3] or noted[0] or noted[1])

    @staticmethod
    def _next_written(centre: int, signals: int, driver: int) -> int:
        if centre == _GROUND and driver and not signals & _PULSE:
            return _arrow(_direction(driver))
        number = 2 * centre + bool(signals & _PULSE)
        if number < _ORDINARY:
            return number
        if number not in _BUILT:
            return _CONFLUENT
        if not driver:
            return _UNDRIVEN[number]
        if number == 11 and _is_special(driver):
            # Two arrows of different kinds drive it at once. This too is Golly's outcome.
            return _CONFLUENT + _direction(driver)
        turns, special = _BUILT[number]
        return _arrow(_direction(driver) + turns, special)

    @staticmethod
    def _next_ordinary(centre: int, signals: int, ahead: int) -> int:
        direction, excited = _direction(centre), _is_excited(centre)
        if signals & _SPECIAL_PULSE:
            return _GROUND
        if excited and ahead == 7:
            # It has written a confluent cell, and retracts.
            return _SENSITISED if signals & _FEED else _GROUND
        if signals & _FEED:
            retracts = ahead in (8, _SPECIAL, 4 if excited else 5)
            return _GROUND if retracts else _arrow(direction, excited=True)
        still_writing = excited and ahead <= 3
        return _arrow(direction, special=still_writing, excited=still_writing)

    @staticmethod
    def _next_special(centre: int, signals: int, ahead: int) -> int:
        direction, excited, pulse = _direction(centre), _is_excited(centre), bool(signals & _PULSE)
        ends_a_wire = signals & (_PULSE | _SILENCE)
        if excited and _SENSITISED <= ahead < _ORDINARY and ends_a_wire:
            if ahead <= 4:
                return _arrow(direction, special=not pulse, excited=True)
            return _GROUND if pulse else _arrow(direction)
        if excited and ahead == _GROUND:
            return _arrow(direction, special=True, excited=bool(signals & _SPECIAL_PULSE))
        return _GROUND if pulse else _arrow(direction, special=True, excited=bool(signals & _FEED))
