"""Hashlife on a bounded grid, for as long as it is faster than stepping tiles. Only the time depends on it.

A pattern evolves as on the plane until it reaches an edge. On a torus it goes on doing so, if copies of what lies
across each edge are laid around it, as deep as light travels in the leap. So a leap is: copy, jump, and crop.
"""

from contextlib import suppress

from quadrat.errors import LimitError
from quadrat.hashlife import algebra, measurement
from quadrat.hashlife.kernels.kernel import NotCompiled
from quadrat.hashlife.quadtree import Quadtree, distinct, layers_of
from quadrat.hashlife.steppers import hashlife
from quadrat.hashlife.steppers.bounded import Tiles
from quadrat.hashlife.steppers.bounded_board import BoundedBoard
from quadrat.hashlife.steppers.dense import Unsuitable
from quadrat.hashlife.steppers.stepper import Progress
from quadrat.hashlife.universe import Universe
from quadrat.rules.grid import Grid

_FIRST_LEAP = 16
# Hashlife has nothing to remember where there are more different tiles than this, and most are different.
_VARIED_TILES = 500
# A board is for a pattern that has a leaf in at least this share of the grid's places.
_LEAST_FILLED = 1 / 32


class _Enough(Exception):
    """Ends a leap that is taking too long."""


class _Overtaken(Exception):
    """Ends the run of the tile stepper or the board."""


class Leaping:
    """A `Stepper` for a bounded grid.

    A board starts if the pattern fills much of the grid, and otherwise the tile stepper does. Each time the time has
    doubled, Hashlife is tried, and so is a board.
    """

    def __init__(self, universe: Universe, grid: Grid) -> None:
        self._universe, self._grid, self._tuning = universe, grid, universe.tuning
        self._tiles = Tiles(universe, grid)
        self._board: BoundedBoard | None = None
        self._stepper: Tiles | BoundedBoard = self._tiles
        # A checkered rule's copies evolve as their originals do only if they are an even number of cells away.
        is_odd = universe.automaton.checkered and (grid.width % 2 or grid.height % 2)
        self._wraps = grid.kind == "T" and not is_odd

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        self._tree, self._parity = tree, parity

    def tree(self) -> Quadtree:
        return self._tree

    def run(self, generations: int, progress: Progress | None = None) -> None:
        self._generations, self._left, self._progress, self._shown = generations, generations, progress, 0.0
        while self._left:
            try:
                self._load_stepper()
            except LimitError:
                # A regular pattern may fit as a tree and not as tiles.
                if not self._leap_while_faster(float("inf"), _FIRST_LEAP):
                    raise
            else:
                self._run_stepper()
        self._board, self._stepper = None, self._tiles

    def _load_stepper(self) -> None:
        if not self._board and self._left >= self._tuning.least_generations:
            with self._universe.holding():
                layers = layers_of(self._tree)
            self._try_board(measurement.leaf_count(layers), may_compile=False)
        if self._board:
            with suppress(Unsuitable):
                self._board.load(self._tree, self._parity)
                self._stepper = self._board
                return
        self._stepper = self._tiles
        self._tiles.load(self._tree, self._parity)

    def _try_board(self, leaves: int, may_compile: bool) -> bool:
        """Make a board, if it suits a pattern of so many leaves."""
        across, down = (cells / self._universe.side for cells in (self._grid.width, self._grid.height))
        # A board always steps the tiles along its edges, and looks at all the others.
        if leaves >= max(across + down, _LEAST_FILLED * across * down):
            with suppress(Unsuitable, NotCompiled):
                self._board = BoundedBoard(self._universe, self._grid, may_compile)
        return self._board is not None

    def _report(self, left: float) -> None:
        """`left` is the share of the generations that is still to run."""
        self._shown = max(self._shown, 1 - left)
        if self._progress:
            self._progress(self._shown)

    def _arrive(self, tree: Quadtree, generations: int) -> None:
        self._tree, self._left = tree, self._left - generations
        self._parity = (self._parity + generations) % self._universe.period

    def _run_stepper(self) -> None:
        """To the end, or until a board takes over, or until Hashlife has overtaken it and then fallen behind."""
        tiles, tuning, count = self._stepper, self._tuning, self._left
        began = last_time = tuning.clock()
        next_trial, last_elapsed = tuning.least_seconds, 0

        def watch(share: float) -> None:
            nonlocal next_trial, last_time, last_elapsed
            self._report(count / self._generations * (1 - share))
            now = tuning.clock()
            if now - began < next_trial or tiles.elapsed == last_elapsed:
                return
            pace, seconds = (now - last_time) / (tiles.elapsed - last_elapsed), tuning.trial_share * (now - began)
            if self._try_leaping(pace, max(seconds, tuning.leap_seconds)):
                raise _Overtaken
            if not self._board and count - tiles.elapsed >= tuning.least_generations:
                is_long = now - began > tuning.compiling_seconds and count > 2 * tiles.elapsed
                if self._try_board(len(tiles.leaves().rows), may_compile=is_long):
                    self._arrive(tiles.tree(), tiles.elapsed)
                    raise _Overtaken
            next_trial, last_time, last_elapsed = 2 * (now - began), tuning.clock(), tiles.elapsed

        with suppress(_Overtaken):
            tiles.run(count, watch)
            self._arrive(tiles.tree(), count)

    def _try_leaping(self, pace: float, seconds: float) -> bool:
        """From where the tiles are, with a first leap that would take them so many seconds. True if it was faster."""
        tiles, length = self._stepper, 1 << int(seconds / pace).bit_length()
        if self._longest_anywhere() * pace < self._tuning.leap_seconds or tiles.elapsed + length > self._left:
            return False
        bits = tiles.leaves().bits
        if len(distinct(bits)[0]) > max(_VARIED_TILES, len(bits) // 2):
            return False
        before = self._tree, self._left, self._parity
        with suppress(LimitError):
            self._arrive(tiles.tree(), tiles.elapsed)
            if self._leap_while_faster(pace, length):
                return True
        self._tree, self._left, self._parity = before
        return False

    def _leap_while_faster(self, pace: float, length: int) -> bool:
        """Longer and longer leaps, while each beats so many seconds a generation. False if there was none."""
        start, clock = self._left, self._tuning.clock
        landmark, since, patience = self._tree, 0, length

        def watch(share: float) -> None:
            self._report(self._left / self._generations - share * (count / self._generations))
            if clock() > deadline:
                raise _Enough

        with suppress(_Enough):
            while count := min(length, self._left, self._longest_here()):
                deadline = clock() + pace * count
                try:
                    self._arrive(self._leap(count, watch), count)
                except LimitError:
                    break
                # A finite grid must come to repeat itself, which Brent's method notices.
                since, length = since + count, 2 * count
                if since % self._universe.period == 0 and self._is_same(landmark):
                    self._left %= since
                elif since >= patience:
                    landmark, since, patience = self._tree, 0, 2 * patience
                watch(0)
        return self._left < start

    def _longest_anywhere(self) -> int:
        return min(side for side in (self._grid.width, self._grid.height) if side) // self._universe.automaton.radius

    def _longest_here(self) -> int:
        with self._universe.working():
            box = measurement.bounding_box(self._tree)
        if box is None or self._wraps:
            return self._longest_anywhere()
        (x, y, width, height), (left, top, right, bottom) = box, self._grid.bounds
        return min(x - left, y - top, right + 1 - x - width, bottom + 1 - y - height) // self._universe.automaton.radius

    def _leap(self, generations: int, progress: Progress) -> Quadtree:
        universe, tree = self._universe, self._tree
        with universe.working():
            for seam in self._grid.seams(generations * universe.automaton.radius) if self._wraps else ():
                copy = algebra.cropped(self._tree, _box(seam.left, seam.top, seam.right, seam.bottom))
                if copy.root:
                    tree = algebra.combined(tree, algebra.shifted(copy, seam.x_offset, seam.y_offset), algebra.overlay)
        tree = hashlife.advance(tree, generations, self._parity, progress, self._grid.corner_parity)
        with universe.working():
            return algebra.cropped(tree, _box(*self._grid.bounds))

    def _is_same(self, other: Quadtree) -> bool:
        tree = self._tree
        with self._universe.working():
            if measurement.bounding_box(tree) != measurement.bounding_box(other):
                return False
            return algebra.window(other, tree.x, tree.y, tree.level).root == tree.root


def _box(left: int, top: int, right: int, bottom: int) -> measurement.Box:
    return left, top, right - left + 1, bottom - top + 1
