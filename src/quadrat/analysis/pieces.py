"""Taking a pattern apart into pieces that run independently, whether or not it has settled.

Cells are in one piece if they or their descendants are ever within reach of each other in the same generation. So
ships in a column are separate, though each runs over the track of the one ahead. The pattern is followed for longer
and longer. Pieces only ever merge, and where the merged piece is not periodic, as after a collision, the periodic
pieces that went into it are remembered.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from quadrat.analysis import ash, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Batch, Cells
from quadrat.analysis.observer import Cycle, Observer
from quadrat.hashlife.construction import Integers

_FIRST_WINDOW, _GROWTH = 8, 4
# A piece is run alone for at least this long, so that a slow ship is known before another runs into it.
_LEAST_PERIOD_TRIED = 128
# Leaving out what is at rest pays only in a run of so many cells times generations, of which this share is at rest.
_SMALL_RUN, _MOSTLY = 1_000_000, 0.75
_TRIES_WITHOUT_THE_REST = 3
# A run of no more generations than this, or no more cells over all of them, is followed cell by cell.
_SHORT_RUN, _FEW_CELLS = 8, 10_000
# What has grown to this many times its cells, and this many more, is not followed further.
_EXPLODED, _EXPLODED_BEYOND = 4, 20_000


@dataclass(frozen=True)
class IndependentPiece:
    """Cells that keep apart from the rest of their pattern for as long as it has been followed."""

    cells: Cells
    cycle: Cycle | None
    """A piece that isn't periodic has none, but has the periodic pieces in it as `inner`, and other cells as `rest`."""
    inner: tuple[Cycle, ...]
    rest: Cells

    @property
    def cycles(self) -> tuple[Cycle, ...]:
        """Return the piece's own cycle, or else those of the periodic pieces in it."""
        return (self.cycle,) if self.cycle else self.inner


@dataclass(frozen=True)
class Division:
    """A pattern in pieces that keep apart for `window` generations."""

    window: int
    pieces: list[IndependentPiece]
    final: bool
    """Whether all are periodic and will always keep apart."""


def divisions(cells: Cells, observer: Observer, horizon: int) -> Iterator[Division]:
    """Yield divisions for longer and longer windows, until one is final, `horizon` is reached, or it explodes."""
    pieces: list[IndependentPiece] = []
    window = min(_FIRST_WINDOW, horizon)
    while (labels := _labels(cells, pieces, observer, window)) is not None:
        pieces = _pieces(arrays.grouped(cells, labels), pieces, observer, window)
        final = _is_final(pieces, observer, window)
        yield Division(window, pieces, final)
        if final or window >= horizon:
            return
        window = min(_GROWTH * window, horizon)


def _is_final(pieces: list[IndependentPiece], observer: Observer, window: int) -> bool:
    cycles = [piece.cycle for piece in pieces if piece.cycle and piece.cycle.period <= window]
    return len(cycles) == len(pieces) and all(last < window for _, last in ash.encounters(cycles, observer.reach))


def _pieces(groups: Batch, earlier: list[IndependentPiece], observer: Observer, window: int) -> list[IndependentPiece]:
    """Return a piece for each group, which is some of the earlier pieces together."""
    longest, is_longer = max(_GROWTH * window, _LEAST_PERIOD_TRIED), _GROWTH * window > _LEAST_PERIOD_TRIED
    within: list[list[IndependentPiece]] = [[] for _ in groups]
    owners = np.searchsorted(groups.starts, _indices_in(groups.cells, [piece.cells[:1] for piece in earlier]), "right")
    for piece, owner in zip(earlier, owners.tolist(), strict=True):
        within[owner - 1].append(piece)
    pieces = []
    for group, parts in zip(groups, within, strict=True):
        # A piece that is as it was is run again only if a longer period is now tried.
        is_known = len(parts) == 1 and (parts[0].cycle or not is_longer)
        pieces.append(parts[0] if is_known else _piece(group, parts, observer, longest))
    return pieces


def _piece(cells: Cells, parts: list[IndependentPiece], observer: Observer, longest: int) -> IndependentPiece:
    if cycle := observer.unlikely_cycle(cells, longest):
        return IndependentPiece(cells, cycle, (), NOTHING)
    inner = tuple(each for part in parts for each in part.cycles)
    return IndependentPiece(
        cells, None, inner, arrays.without(cells, np.concatenate([NOTHING, *(c.phases[0] for c in inner)]))
    )


def _indices_in(cells: Cells, lists: list[Cells]) -> Integers:
    """Return where each cell of the lists is among `cells`."""
    return arrays.place_labels(np.concatenate([cells, *lists]))[len(cells) :]


def _labels(cells: Cells, pieces: list[IndependentPiece], observer: Observer, window: int) -> Integers | None:
    """Return, for each cell, the first cell of its piece after `window` generations; or None if it explodes."""
    labels = np.arange(len(cells))
    if pieces:
        earlier = Batch.of([piece.cells for piece in pieces])
        indices = _indices_in(cells, [earlier.cells])
        labels[indices] = indices[earlier.starts[:-1]].repeat(earlier.populations)
    if len(pieces) == 1:
        return labels
    running = _restless(cells, pieces, observer, window)
    firsts, owners = np.unique(labels, return_inverse=True)
    follower = _Follower(observer, len(firsts), _EXPLODED * len(running) + _EXPLODED_BEYOND if pieces else math.inf)
    try:
        follower.run(cells[running], owners[running], window)
    except _Exploded:
        return None
    return firsts[follower.labels[owners]]


def _restless(cells: Cells, pieces: list[IndependentPiece], observer: Observer, window: int) -> Integers:
    """Return the cells that must be run: all but those of still lifes and oscillators that nothing comes near."""
    resting = [piece.cycle for piece in pieces if piece.cycle and not piece.cycle.moves]
    at_rest = sum(len(cycle.phases[0]) for cycle in resting)
    if len(cells) * window < _SMALL_RUN or at_rest < _MOSTLY * len(cells):
        return np.arange(len(cells))
    traces = [arrays.one_at_each_place(cycle.batch.cells) for cycle in resting]
    running = [piece.cells for piece in pieces if not piece.cycle or piece.cycle.moves]
    for _ in range(_TRIES_WITHOUT_THE_REST):
        moving = arrays.ordered(np.concatenate([NOTHING, *running]))
        labels = arrays.list_labels([*traces, observer.trace(moving, window)[0]], observer.reach)
        near = np.bincount(labels)[labels[:-1]] > 1
        if not near.any():
            return _indices_in(cells, [moving])
        running += [cycle.phases[0] for cycle in compress(resting, near)]
        resting, traces = list(compress(resting, ~near)), list(compress(traces, ~near))
    return np.arange(len(cells))


class _Exploded(Exception):
    """A pattern has grown too much to be followed further."""


class _Follower:
    """A follower runs cells that have numbered owners, and joins the owners whose descendants come within reach."""

    def __init__(self, observer: Observer, owner_count: int, most_cells: float) -> None:
        self._observer, self._most_cells = observer, most_cells
        self.labels = np.arange(owner_count)
        """For each owner, the least one that it has been joined to."""

    def run(self, cells: Cells, owners: Integers, count: int) -> tuple[Cells, Integers]:
        """Return the cells `count` generations later, and their owners.

        Linking cells is dear, and a trace is cheap. Nothing can be joined in a region of the trace that has one owner,
        so only the other regions are run again, in shorter stretches.
        """
        if count <= _SHORT_RUN or count * len(cells) <= _FEW_CELLS:
            return self._cell_by_cell(cells, owners, count)
        places, later = self._observer.trace(cells, count)
        if len(later) > self._most_cells:
            raise _Exploded
        work.spend(4 * len(places), 4)
        regions, owners = arrays.cluster_labels(places, self._observer.reach), self.labels[owners]
        before, after = regions[: len(cells)], regions[_indices_in(places, [later])]
        owner_of, is_shared = np.zeros(len(places), np.int64), np.zeros(len(places), bool)
        owner_of[before] = owners
        is_shared[before[owner_of[before] != owners]] = True

        cells, owners = cells[is_shared[before]], owners[is_shared[before]]
        # Stretches are even, since the observer starts from generations of one parity.
        stretch = 2 * math.ceil(count / _GROWTH / 2)
        for done in range(0, count, stretch):
            cells, owners = self.run(cells, owners, min(stretch, count - done))
        cells = np.concatenate([cells, later[~is_shared[after]]])
        order = arrays.reading_order(cells)
        return cells.take(order, axis=0), np.concatenate([owners, owner_of[after[~is_shared[after]]]])[order]

    def _cell_by_cell(self, cells: Cells, owners: Integers, count: int) -> tuple[Cells, Integers]:
        if not len(cells):
            return cells, owners
        everyone = np.arange(len(self.labels))
        for history in self._observer.histories(cells, count):
            work.spend(3 * len(history.cells) // 2 + len(everyone), 2)
            # Every cell is linked to one in the history's first generation.
            heirs = owners[arrays.history_labels(history, self._observer.reach, self._observer.radius)]
            firsts, seconds = np.append(everyone, owners), np.append(self.labels, heirs[: len(owners)])
            self.labels = arrays.linked(firsts, seconds, len(everyone))
            cells, owners = history[-1], heirs[history.starts[-2] :]
            if len(cells) > self._most_cells:
                raise _Exploded
        return cells, owners
