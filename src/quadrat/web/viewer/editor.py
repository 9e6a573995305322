"""A pattern that is being watched and changed: its place in time, its selection, and what can be undone."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import xxhash

from quadrat.counts import abbreviated
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern
from quadrat.hashlife.simulation import Simulation
from quadrat.progress import Progress
from quadrat.rules.rule import Rule, automaton_of, grid_of

Checkpoints = Mapping[int, Callable[[], Pattern]]
"""Generations from which a pattern can be run on, each with a way to get the pattern then."""

MAX_UNDO = 1000
# So many recent generations are kept, so that stepping back seldom means running again from the start.
_TRAIL = 64


@dataclass(frozen=True)
class Selection:
    """A selected box. The cells that are `held` float over the `rest`, so moving them picks no others up."""

    box: Box
    held: Pattern
    rest: Pattern


@dataclass(frozen=True)
class _EditorState:
    pattern: Pattern
    checkpoints: Checkpoints
    selection: Selection | None = None


class Editor:
    """A pattern to run and edit. An edit starts time afresh: the way to earlier generations is then to undo it.

    It keeps its own history, since a `Simulation` undoes steps as well as edits, and knows no selection or checkpoint.
    """

    _state: _EditorState
    _simulation: Simulation
    _trail: list[Pattern]

    def __init__(self, pattern: Pattern, checkpoints: Checkpoints | None = None) -> None:
        self._undone: list[_EditorState] = []
        self._done: deque[_EditorState] = deque(maxlen=MAX_UNDO)
        self._restore(_EditorState(pattern, checkpoints or {pattern.generation: lambda: pattern}))

    @property
    def pattern(self) -> Pattern:
        return self._state.pattern

    @property
    def selection(self) -> Selection | None:
        return self._state.selection

    @property
    def chosen(self) -> Pattern:
        """The cells that are selected, or else all of them."""
        return self.selection.held if self.selection else self.pattern

    @property
    def earliest(self) -> int | None:
        """The first generation that can be gone to, unless the rule runs backwards."""
        return None if self.pattern.rule.reversible else min(self._state.checkpoints)

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def fingerprint(self) -> str:
        """Text that tells this state from others, and is the same when the same steps are made again elsewhere."""
        pattern, box = self.pattern, self.selection.box if self.selection else ()
        numbers = pattern.generation, pattern.population, len(self._done), *(pattern.bbox or ()), *box
        return xxhash.xxh3_64_hexdigest(
            f"{pattern.rule.digest} {grid_of(pattern.rule)} {[*map(hex, numbers)]}".encode()
        )

    def resume(self, pattern: Pattern) -> None:
        """Go to a generation whose cells are known already."""
        self._restore(_EditorState(pattern, self._state.checkpoints))

    def go_to(self, generation: int, progress: Progress) -> None:
        """Run on or back to a generation. If `progress` raises, the pattern stays as it was."""
        if self.earliest is not None and generation < self.earliest:
            raise QuadratError(f"it starts at generation {abbreviated(self.earliest)}, and can't be run backwards")
        try:
            start = self._nearest(generation)
            if start.generation + _TRAIL < generation < self.pattern.generation:
                start = start.advanced(generation - _TRAIL - start.generation, progress=progress)
            simulation = self._simulation if start is self.pattern else Simulation(start, history=0)
            simulation.step(generation - start.generation, progress=progress)
            reached = simulation.pattern
        except LimitError:
            # This frees the trail's memory, and drops a simulation that may have gone on ahead.
            self._restore(self._state)
            raise
        if not any(start is kept for kept in self._trail):
            self._trail = [*self._trail[1 - _TRAIL :], start]
        self._simulation, self._state = simulation, _EditorState(reached, self._state.checkpoints)

    def paint(self, places: Iterable[tuple[int, int]], state: int) -> None:
        self._paint(dict.fromkeys(places, state))

    def paint_particles(self, particles: Iterable[tuple[int, int, int]], present: bool) -> None:
        """Add or remove particles. Each is the x and y of its cell, and its bit of the cell's state."""
        states: dict[tuple[int, int], int] = {}
        for x, y, bit in particles:
            state = states[x, y] if (x, y) in states else self.pattern[x, y]
            states[x, y] = state | bit if present else state & ~bit
        self._paint(states)

    def select(self, box: Box | None) -> None:
        selection = None
        if box:
            # A combination has no notes, so a part is not copied under the name of the whole.
            held = self.pattern.cropped(*box) & self.pattern
            selection = Selection(box, held, self.pattern - held)
        self._state = replace(self._state, selection=selection)

    def selected(self) -> Selection:
        """Return the selection, for something that can't be done without one."""
        if self.selection is None:
            raise QuadratError("nothing is selected")
        return self.selection

    def paste(self, part: Pattern, x: int, y: int) -> None:
        """Centre a part on a cell, and leave it selected. An empty view takes the part's rule and generation too."""
        if not part:
            raise QuadratError("there are no live cells in it")
        if self.pattern:
            self._hold(_centred(part.with_rule(self.pattern.rule), x, y), self.pattern)
        else:
            self._hold(part if part.rule.bounded else _centred(part, x, y), part - part)

    def move(self, dx: int, dy: int) -> None:
        selection = self.selected()
        x, y, width, height = selection.box
        self._hold(selection.held.shifted(dx, dy), selection.rest, (x + dx, y + dy, width, height))

    def turn(self) -> None:
        """Turn the selection clockwise, by the least turn of the lattice."""
        degrees = 90 if self.pattern.rule.lattice == "square" else 60
        self._transform(lambda held: held.rotated(degrees))

    def flip(self) -> None:
        self._transform(lambda held: held.flipped("left-right"))

    def clear(self) -> None:
        self._edit(self.selected().rest)

    def change_rule(self, rule: Rule) -> None:
        self._edit(self.pattern.with_rule(rule))

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._state)
            self._restore(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._state)
            self._restore(self._undone.pop())

    def _nearest(self, generation: int) -> Pattern:
        """Return the latest pattern that isn't after the generation, or else the first after it."""
        at_hand = {pattern.generation: pattern for pattern in (*self._trail, self.pattern)}
        known = {*at_hand, *self._state.checkpoints}
        nearest = max((each for each in known if each <= generation), default=min(known))
        return at_hand[nearest] if nearest in at_hand else self._state.checkpoints[nearest]()

    def _paint(self, states: dict[tuple[int, int], int]) -> None:
        rule, generation = self.pattern.rule, self.pattern.generation
        if grid := grid_of(rule):
            left, top, right, bottom = grid.bounds
            states = {(x, y): state for (x, y), state in states.items() if left <= x <= right and top <= y <= bottom}
        touched = Pattern.from_cells(states, rule, generation=generation)
        painted = Pattern.from_cells([(*place, state) for place, state in states.items()], rule, generation=generation)
        self._edit(self.pattern - touched | painted)

    def _transform(self, change: Callable[[Pattern], Pattern]) -> None:
        """Turn or mirror the selection. Its middle cell stays, so that a whole turn brings everything back."""
        selection = self.selected()
        x, y = _middle(selection.held.bbox or selection.box)
        self._hold(_centred(change(_centred(selection.held, 0, 0)), x, y), selection.rest)

    def _hold(self, held: Pattern, rest: Pattern, box: Box | None = None) -> None:
        box = box or held.bbox
        # In an ETPCA a square holds several particles, and those that were there stay.
        both = rest.with_particles(held) if automaton_of(rest.rule).particle_bits else rest | held
        self._edit(both, Selection(box, held, rest) if box else None)

    def _edit(self, pattern: Pattern, selection: Selection | None = None) -> None:
        self._done.append(self._state)
        self._undone.clear()
        self._restore(_EditorState(pattern, {pattern.generation: lambda: pattern}, selection))

    def _restore(self, state: _EditorState) -> None:
        self._state, self._simulation = state, Simulation(state.pattern, history=0)
        self._trail = []


def _middle(box: Box) -> tuple[int, int]:
    return box[0] + box[2] // 2, box[1] + box[3] // 2


def _centred(pattern: Pattern, x: int, y: int) -> Pattern:
    middle_x, middle_y = _middle(pattern.bbox or (x, y, 0, 0))
    return pattern.shifted(x - middle_x, y - middle_y)
