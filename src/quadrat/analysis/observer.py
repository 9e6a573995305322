"""Watching small patterns a generation at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.compiled import program, sweep_for
from quadrat.analysis.native.structs import DISORDERED, NO_ROOM, RETURNED, Watch
from quadrat.analysis.traces import tracer_for
from quadrat.errors import QuadratError
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.engine import universe_for
from quadrat.hashlife.steppers.registry import cell_stepper
from quadrat.hashlife.steppers.stepper import CellStepper
from quadrat.rules.rule import Rule, automaton_of, built_in, grid_of

# The most cells, over all phases, that are held at once.
MAX_CYCLE_CELLS = 2_000_000
MAX_CYCLE_PERIOD = 20_000
# A long history is handed out in pieces of about this many cells, which stay in the processor's cache.
_PIECE = 50_000
# Most objects return this soon. One that doesn't is watched on only if so many of its populations come up again.
_SHORT_PERIOD, _ALIKE_POPULATIONS = 4, 32
# Counting a cell on tiles costs this part of stepping a listed one. A caller's work on a frame costs this multiple.
_TILE_GAIN, _FRAME_PRICE = 8, 4
# Beyond so many cells the gain is less, since the tiles don't stay in the processor's cache.
_CACHED_CELLS, _LARGE_TILE_GAIN = 18_000, 3
# Each generation of a trace returns to Python, which costs as much as stepping this many listed cells.
_CELLS_IN_A_ROUND = 80


def anchor(rule: Rule, x: int, y: int) -> tuple[int | None, int | None]:
    """Return the coordinates that a pattern must return to. It may move only along an infinite side of its grid."""
    grid = grid_of(rule)
    return x if grid and grid.width else None, y if grid and grid.height else None


@dataclass(frozen=True)
class Cycle:
    """A periodic pattern: each of its phases, where it lies, and how far it moves in a period."""

    phases: Sequence[Cells]
    dx: int
    dy: int

    @cached_property
    def period(self) -> int:
        return len(self.phases)

    @property
    def moves(self) -> bool:
        return bool(self.dx or self.dy)

    @cached_property
    def batch(self) -> Batch:
        """Return the phases as compiled code takes them."""
        return Batch.of(self.phases)

    @property
    def round_trip(self) -> Batch:
        """Return the phases, and then the first one again where it comes back."""
        again = self.at(self.period)
        ends = np.append(self.batch.starts, self.batch.starts[-1] + len(again))
        return Batch(np.concatenate([self.batch.cells, again]), ends)

    def at(self, generation: int) -> Cells:
        """Return the cells at any generation, which may be negative."""
        laps, phase = divmod(generation, self.period)
        return arrays.shifted(self.phases[phase], laps * self.dx, laps * self.dy)


class Observer:
    """Runs patterns of one rule, one at a time. All of them start from a generation of the same parity.

    On the plane, a rule on the nine nearest cells is run by `analysis.native`, for which nothing has to be compiled
    anew. Other rules, and runs in which the generations are not kept, use the engine's own stepper. An observer holds
    work in progress, so each thread needs its own.
    """

    def __init__(self, rule: Rule, generation: int = 0) -> None:
        automaton = automaton_of(rule)
        if automaton.checkered:
            raise QuadratError(
                f"patterns in {rule} can't be identified: its triangles point up and down by turns, so a pattern "
                "that is moved by one cell is another pattern"
            )
        self.rule, self.radius = rule, automaton.radius
        self.reach = 2 * self.radius
        """Cells further apart than this share no neighbour."""
        self.stride = len(automaton.phases)
        """The stride is 2 where the background flashes, since only every other generation is then comparable."""
        self.parity = generation % self.stride
        self.by_triangles = automaton.particle_bits > 0 and automaton.lattice == "triangular"
        """Whether objects are told apart by their triangles."""
        self.sweep = sweep_for(automaton) if automaton.sums is None and not rule.bounded else None
        """This is the rule as `analysis.native` takes it, if it does."""
        self.censuses: dict[bytes, list[str]] = {}
        """The apgcodes in each periodic cluster that has been met."""
        self.periodic_forms: dict[bytes, bool] = {}
        """Whether each cluster that has been met in a gun or puffer has a short period alone."""

    @cached_property
    def _tiles(self) -> CellStepper:
        return cell_stepper(universe_for(automaton_of(self.rule)), grid_of(self.rule))

    @cached_property
    def plain(self) -> "Observer":
        """Return an observer for a colour variant's shapes."""
        uncoloured = automaton_of(self.rule).uncoloured
        assert uncoloured is not None
        return Observer(built_in(uncoloured))

    def _tile_gain(self, cells: Cells) -> int:
        """Return how many cells of a pattern are counted on tiles for the work of stepping one that is listed."""
        if self.sweep is None:
            return 1
        return _TILE_GAIN if len(cells) <= _CACHED_CELLS else _LARGE_TILE_GAIN

    def form(self, cells: Cells) -> tuple[object, bytes]:
        """Return what is equal for cells that differ only by a shift that the grid leaves them free to make."""
        return anchor(self.rule, *cells[0, :2].tolist()) if len(cells) else None, arrays.form(cells)

    def frames(self, cells: Cells, count: int, parity: int | None = None) -> Iterator[Cells]:
        """Yield the next `count` generations, from the engine's tiles. Nothing else may be run meanwhile.

        Unlike `histories`, this takes and gives cells in any order, and runs no further than its caller reads.
        """
        for frame in islice(self.uncounted_frames(cells, parity), count):
            work.spend(_FRAME_PRICE * len(frame))
            yield frame

    def uncounted_frames(self, cells: Cells, parity: int | None = None) -> Iterator[Cells]:
        """Yield what `frames` does, without end. The caller must count the work."""
        self._tiles.put(cells, self.parity if parity is None else parity)
        while True:
            self._tiles.run(1)
            yield self._tiles.take()

    def populations(self, cells: Cells, count: int, most_cells: float = math.inf) -> Integers:
        """Return the populations of `count` generations from this one, or fewer once they add up to `most_cells`."""
        work.foresee(min(len(cells) * count, most_cells) // self._tile_gain(cells))
        return np.concatenate([*self._populations_in_pieces(cells, count, most_cells)])[:count]

    def _populations_in_pieces(self, cells: Cells, count: int, most_cells: float) -> Iterator[Integers]:
        self._tiles.put(cells, self.parity)
        yield (counts := np.array([len(cells)]))
        done, total = 1, 0
        while done < count and total < most_cells:
            # The first pieces are short, since a small pattern may explode.
            length = min(count - done, max(done, 64), 20 * _PIECE // (int(counts[-1]) + 1) + 1)
            counts = self._tiles.populations(length)
            done, total = done + length, total + int(counts.sum())
            work.spend(int(counts.sum()) // self._tile_gain(cells))
            yield counts

    def trace(self, cells: Cells, count: int) -> tuple[Cells, Cells]:
        """Return a cell for each place that is alive now or in the next `count` generations, and the last generation.

        The places begin with the given cells. The last generation is in no order.
        """
        work.foresee(len(cells) * count // self._tile_gain(cells))
        self._tiles.put(cells, self.parity)
        tracer = tracer_for(self._tiles)
        for _ in range(count):
            self._tiles.run(1)
            work.spend(tracer.add() // self._tile_gain(cells) + _CELLS_IN_A_ROUND, 0)
        places = arrays.one_at_each_place(np.concatenate([cells, tracer.places()]))
        work.spend(2 * len(places), 2)
        return places, self._tiles.take()

    def histories(self, cells: Cells, count: int) -> Iterator[Batch]:
        """Yield this generation and the next `count`, in pieces. Each begins with the last of the one before."""
        done = 0
        while done < count:
            parity, longest = (self.parity + done) % self.stride, min(count - done, MAX_CYCLE_PERIOD)
            history, _ = self._history(cells, Watch(1, parity, longest, _PIECE + 8 * len(cells)))
            yield history
            cells, done = history[-1], done + len(history) - 1

    def generations(self, cells: Cells, count: int) -> Iterator[Cells]:
        """Yield this generation and the next `count`."""
        yield cells
        for history in self.histories(cells, count):
            yield from history[1:]

    def advanced(self, cells: Cells, count: int) -> Cells:
        """Return the cells `count` generations later."""
        for history in self.histories(cells, count):
            cells = history[-1]
        return cells.copy()

    def cycle(self, cells: Cells, longest: int, most_cells: int = MAX_CYCLE_CELLS) -> Cycle | None:
        """Return the cycle, if the cells return within `longest` generations that hold at most `most_cells` in all."""
        history, returned = self._history(cells, self._until_return(longest, most_cells))
        if not returned:
            return None
        end = history.starts[-2]
        dx, dy, _ = (history.cells[end] - history.cells[0]).tolist() if end else (0, 0, 0)
        return Cycle(Batch(history.cells[:end].copy(), history.starts[:-1].copy()), dx, dy)

    def unlikely_cycle(self, cells: Cells, longest: int, most_cells: int = MAX_CYCLE_CELLS) -> Cycle | None:
        """Return what `cycle` does. It is quicker where there is none, as it first sees if the population repeats."""
        if longest <= _SHORT_PERIOD or _ALIKE_POPULATIONS * len(cells) > most_cells:
            return self.cycle(cells, longest, most_cells)
        if cycle := self.cycle(cells, _SHORT_PERIOD, most_cells):
            return cycle
        counts, count = np.zeros(0, np.int64), min(longest, MAX_CYCLE_PERIOD) + _ALIKE_POPULATIONS
        for piece in self._populations_in_pieces(cells, count, 2 * most_cells):
            counts = np.append(counts, piece)
            if counts[:_ALIKE_POPULATIONS].tobytes() in counts[1:].tobytes():
                return self.cycle(cells, longest, most_cells)
        return None

    def periods(self, groups: Batch, longest: int) -> Integers:
        """Return the period of each group when it is run alone, or 0 where `cycle` would find none."""
        if self.sweep is None:
            return np.array([cycle.period if (cycle := self.cycle(each, longest)) else 0 for each in groups], np.int64)
        watch = self._until_return(longest, MAX_CYCLE_CELLS)
        starts, periods = np.zeros(watch.longest + 2, np.int64), np.empty(len(groups), np.int64)
        status, lists = NO_ROOM, (groups.cells, groups.starts, len(groups))
        while status == NO_ROOM:
            watch.room *= 4
            space = np.empty((watch.room, 3), np.int64)
            status = _checked(program().call("find_periods", self.sweep, watch, space, starts, *lists, periods))
        work.spend(watch.stepped)
        return periods

    def _until_return(self, longest: int, most_cells: int) -> Watch:
        return Watch(1, self.parity, min(longest, MAX_CYCLE_PERIOD), most_cells, until_return=True, room=1024)

    def _history(self, cells: Cells, watch: Watch) -> tuple[Batch, bool]:
        """Return the generations up to one of the watch's limits, and whether the last is the first one shifted."""
        if self.sweep is None:
            return self._history_on_tiles(cells, watch)
        starts, status = np.zeros(watch.longest + 2, np.int64), NO_ROOM
        starts[1], watch.room = len(cells), 2 * len(cells) + 256
        while status == NO_ROOM:
            held, watch.room = cells[: starts[watch.count]], 4 * watch.room
            cells = np.empty((watch.room, 3), np.int64)
            cells[: len(held)] = held
            status = _checked(program().call("extend_history", self.sweep, watch, cells, starts))
        work.spend(watch.stepped)
        return Batch(cells[: starts[watch.count]], starts[: watch.count + 1]), status == RETURNED

    def _history_on_tiles(self, cells: Cells, watch: Watch) -> tuple[Batch, bool]:
        """Return what `_history` does, on a bounded grid or at a longer range, which `analysis.native` can't run."""
        history, held, start = [cells], len(cells), self.form(cells)
        for frame in map(arrays.ordered, self.frames(cells, watch.longest, watch.parity)):
            history.append(frame)
            held += len(frame)
            if watch.until_return and self.form(frame) == start and (len(history) - 1) % self.stride == 0:
                return Batch.of(history), True
            if held > watch.most_cells or (watch.until_return and not len(frame)):
                break
        return Batch.of(history), False


def _checked(status: int) -> int:
    if status == DISORDERED:
        raise ValueError("cells must be in reading order, one to a place, and in live states of the rule")
    return status
