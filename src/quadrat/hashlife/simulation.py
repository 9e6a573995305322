"""A pattern that changes: it is stepped and edited, and both can be undone."""

from collections import deque
from collections.abc import Iterable
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from quadrat.counts import as_count, parse_size, whole
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife import measurement
from quadrat.hashlife.engine import limits
from quadrat.hashlife.memo import advancing
from quadrat.hashlife.pattern import (
    Pattern,
    checked_generation,
    checked_pattern,
    in_current_engine,
    parity_of,
    pattern_layers,
    tree_of,
    with_tree,
)
from quadrat.hashlife.steppers.registry import cell_stepper
from quadrat.hashlife.steppers.stepper import CellStepper
from quadrat.jit.cpu_count import checked_threads
from quadrat.progress import Progress
from quadrat.rules.grid import FAR
from quadrat.rules.rule import grid_of

if TYPE_CHECKING:
    from quadrat.hashlife.memo.trail import Trail

# A longer step than this may repay Hashlife's remembering.
_LONGEST_SHORT_STEP = 256
# With more leaves than this, and more than so many copies of each, Hashlife is faster even for one generation.
_FEW_LEAVES, _FEW_COPIES = 20_000, 16
_PROGRESS_SECONDS = 0.05


def loaded_cell_stepper(pattern: Pattern) -> CellStepper | None:
    """Return a stepper that holds the pattern, for going a generation at a time, or None if Hashlife is better."""
    tree, grid = tree_of(pattern), grid_of(pattern.rule)
    if tree.universe.automaton.emulator:
        # Only the scheduler marks a Margolus rule's cells.
        return None
    if grid is None:
        x, y, width, height = pattern.bbox or (0, 0, 0, 0)
        if max(abs(x) + width, abs(y) + height) > FAR // 2:
            return None
        layers = pattern_layers(pattern)
        is_regular = measurement.leaf_count(layers) > max(_FEW_LEAVES, _FEW_COPIES * len(layers.leaves))
        if is_regular and tree.universe.kernel.steps_leaves:
            return None
    stepper = cell_stepper(tree.universe, grid)
    stepper.load(tree, parity_of(pattern))
    return stepper


def _trail_from(pattern: Pattern) -> "Trail":
    # A simulation that makes only short steps never has to load these.
    from quadrat.hashlife.memo.origin import Origin
    from quadrat.hashlife.memo.trail import Trail

    return Trail(Origin(tree_of(pattern), grid_of(pattern.rule), parity_of(pattern)), pattern.generation)


class _Moment(NamedTuple):
    """A pattern, so many generations on. Short steps make no pattern until one is asked for."""

    pattern: Pattern
    later: int


class Simulation:
    """A pattern to step and edit, with undo. Single steps are far cheaper than `Pattern.advanced(1)`.

    One thread at a time may use a simulation.

    Args:
        pattern: The pattern to start from.
        memory: A limit on the engine's tables, in bytes or as text like "4G". By default it is the engine's.
        threads: The most threads to use, by default one for each core. The result never depends on it.
        history: How many steps and edits can be undone. The oldest are forgotten sooner if their memory is needed.

    Example:
        >>> simulation = quadrat.Simulation(quadrat.load("r-pentomino"))
        >>> simulation.step(5)
        >>> simulation.generation, simulation.population
        (5, 9)
    """

    _now: _Moment
    _stepper: CellStepper | None
    """It holds the present cells, when there is one."""
    _may_step_cells: bool
    """False once Hashlife has been found the better for short steps."""
    _trail: "Trail | None"
    """It keeps points on disk, of the long steps since the last edit, undo or redo."""

    def __init__(
        self, pattern: Pattern, *, memory: int | str | None = None, threads: int | None = None, history: int = 1000
    ) -> None:
        if whole(history, "history") < 0:
            raise QuadratError("history can't be negative")
        self._memory = None if memory is None else parse_size(memory)
        self._threads = None if threads is None else checked_threads(threads)
        self._past: deque[_Moment] = deque(maxlen=history)
        self._future: list[_Moment] = []
        self._go_to(_Moment(in_current_engine(checked_pattern(pattern)), 0))

    @property
    def pattern(self) -> Pattern:
        """The present cells, as a value that later steps don't change."""
        while self._now.later:
            try:
                self._now = _Moment(self._made(), 0)
            except LimitError:
                if not self._forget():
                    raise
        return self._now.pattern

    def _made(self) -> Pattern:
        start, later = self._now
        with limits(self._memory, self._threads, None):
            if self._stepper is None:
                return start.advanced(later)
            return with_tree(start, self._stepper.tree(), start.generation + later)

    def _forget(self) -> bool:
        """Drop the older half of the history, which takes room in the table. Return False if there is none."""
        if not (self._past or self._future or self._trail):
            return False
        self._trail = None
        for _ in range((len(self._past) + 1) // 2):
            self._past.popleft()
        self._future.clear()
        return True

    @property
    def generation(self) -> int:
        """The present generation."""
        return self._now.pattern.generation + self._now.later

    @property
    def population(self) -> int:
        """The present population, which after short steps is known without making a pattern."""
        return self.pattern.population if self._stepper is None else self._stepper.population()

    @property
    def can_undo(self) -> bool:
        """Whether there is a step or an edit to undo."""
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        """Whether there is an `undo` to take back."""
        return bool(self._future)

    def step(self, generations: int | str = 1, *, progress: Progress | None = None) -> None:
        """Advance the pattern. If that fails, or `progress` raises, nothing has changed.

        Args:
            generations: A number, or text like "2^40". It may be negative in a reversible rule.
            progress: A function that is told several times a second what share is done. It may raise to stop the run.

        Raises:
            QuadratError: If the memory limit is too small, or the rule can't be run backwards.
        """
        count = generations if type(generations) is int else as_count(generations, "generations")
        if not count:
            return
        if abs(count) > _LONGEST_SHORT_STEP:
            checked_generation(self.generation + count)
        while True:
            try:
                self._step(count, progress)
                return
            except LimitError:
                if not self._forget():
                    raise

    def _step(self, count: int, progress: Progress | None) -> None:
        is_short = 0 < count <= _LONGEST_SHORT_STEP
        if is_short and self._may_step_cells:
            if self._memory is None and self._threads is None:
                # Setting limits would take longer than a small pattern's step.
                self._may_step_cells = self._step_cells(count, progress)
            else:
                with limits(self._memory, self._threads, progress) as report:
                    self._may_step_cells = self._step_cells(count, report)
            if self._may_step_cells:
                return
        start, trail, began = self.pattern, self._trail, perf_counter()
        later = start.advanced(count, memory=self._memory, threads=self._threads, progress=progress)
        if start and advancing.is_on():
            trail = trail or _trail_from(start)
            trail.add(tree_of(later), later.generation, perf_counter() - began)
        self._change(later)
        self._may_step_cells, self._trail = not is_short, trail

    def _step_cells(self, count: int, progress: Progress | None) -> bool:
        """Advance without making a pattern. Return False if that is no use, or takes more memory than a tree."""
        # A stepper that is interrupted is at no known generation, so it is kept only once it has finished.
        stepper, self._stepper = self._stepper, None
        try:
            if not (stepper := stepper or loaded_cell_stepper(self.pattern)):
                return False
            done = stepper.run(count, _PROGRESS_SECONDS if progress else inf)
            while done < count and progress:
                progress(done / count)
                done += stepper.run(count - done, _PROGRESS_SECONDS)
        except LimitError:
            return False
        self._remember()
        self._now, self._stepper = _Moment(self._now.pattern, self._now.later + count), stepper
        return True

    def edit(self, pattern: Pattern) -> None:
        """Go on from another `pattern`, such as `simulation.pattern | glider`."""
        self._change(in_current_engine(checked_pattern(pattern)))

    def set_cells(self, cells: Iterable[tuple[int, ...]]) -> None:
        """Edit some cells.

        Args:
            cells: Tuples of (x, y) or (x, y, state). State 0 erases.

        Raises:
            QuadratError: If a cell is malformed, has a state that the rule lacks, or lies outside the rule's grid.
        """
        now, listed = self.pattern, list(cells)
        drawn = Pattern.from_cells(listed, now.rule, generation=now.generation)
        touched = Pattern.from_cells((tuple(cell)[:2] for cell in listed), now.rule, generation=now.generation)
        self._change(with_tree(now, tree_of(now - touched | drawn), now.generation))

    def undo(self) -> bool:
        """Go back to before the last step or edit. Return False if there is none."""
        if not self._past:
            return False
        self._future.append(self._now)
        self._go_to(self._past.pop())
        return True

    def redo(self) -> bool:
        """Take back the last `undo`. Return False if there is none, or if there has been a step or an edit since."""
        if not self._future:
            return False
        self._past.append(self._now)
        self._go_to(self._future.pop())
        return True

    def __repr__(self) -> str:
        return f"<Simulation of {self.pattern!r}>"

    def _change(self, pattern: Pattern) -> None:
        self._remember()
        self._go_to(_Moment(pattern, 0))

    def _remember(self) -> None:
        self._past.append(self._now)
        self._future.clear()

    def _go_to(self, moment: _Moment) -> None:
        self._stepper = self._trail = None
        self._now, self._may_step_cells = moment, True
