"""Taking a pattern apart into pieces that run independently, whether or not it has settled.

Cells are in one piece if they or their descendants are ever within reach of each other in the same generation. So
ships in a column are separate, though each runs over the track of the one ahead. The pattern is followed for longer
and longer. Pieces only ever merge, and where the merged piece is not periodic, as after a collision, the periodic
pieces that went into it are remembered.
"""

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
# In a smaller run than this, counting cells times generations, leaving out what is at rest doesn't pay.
_SMALL_RUN = 1_000_000
_TRIES_WITHOUT_THE_REST = 3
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
        pieces = _pieces(arrays.grouped(cells, labels), pieces, observer, max(_GROWTH * window, _LEAST_PERIOD_TRIED))
        final = _is_final(pieces, observer, window)
        yield Division(window, pieces, final)
        if final or window >= horizon:
            return
        window = min(_GROWTH * window, horizon)


def _is_final(pieces: list[IndependentPiece], observer: Observer, window: int) -> bool:
    cycles = [piece.cycle for piece in pieces if piece.cycle and piece.cycle.period <= window]
    return len(cycles) == len(pieces) and all(last < window for _, last in ash.encounters(cycles, observer.reach))


def _pieces(groups: Batch, earlier: list[IndependentPiece], observer: Observer, longest: int) -> list[IndependentPiece]:
    """Return a piece for each group, which is some of the earlier pieces together."""
    within: list[list[IndependentPiece]] = [[] for _ in groups]
    owners = np.searchsorted(groups.starts, _indices_in(groups.cells, [piece.cells[:1] for piece in earlier]), "right")
    for piece, owner in zip(earlier, owners.tolist(), strict=True):
        within[owner - 1].append(piece)
    return [_piece(group, parts, observer, longest) for group, parts in zip(groups, within, strict=True)]


def _piece(cells: Cells, parts: list[IndependentPiece], observer: Observer, longest: int) -> IndependentPiece:
    if len(parts) == 1 and parts[0].cycle:
        return parts[0]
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
    running = _restless(cells, pieces, observer, window)
    followed = _followed(cells[running], np.searchsorted(running, labels[running]), observer, window, bool(pieces))
    if followed is None:
        return None
    labels[running] = running[followed]
    return labels


def _restless(cells: Cells, pieces: list[IndependentPiece], observer: Observer, window: int) -> Integers:
    """Return the cells that must be run: all but those of still lifes and oscillators that nothing comes near."""
    resting = [piece.cycle for piece in pieces if piece.cycle and not piece.cycle.moves]
    if len(cells) * window < _SMALL_RUN or not resting:
        return np.arange(len(cells))
    traces = [arrays.one_at_each_place(cycle.batch.cells) for cycle in resting]
    running = [piece.cells for piece in pieces if not piece.cycle or piece.cycle.moves]
    for _ in range(_TRIES_WITHOUT_THE_REST):
        moving = arrays.ordered(np.concatenate([NOTHING, *running]))
        labels = arrays.list_labels([*traces, ash.trace(moving, observer, window)], observer.reach)
        near = np.bincount(labels)[labels[:-1]] > 1
        if not near.any():
            return _indices_in(cells, [moving])
        running += [cycle.phases[0] for cycle in compress(resting, near)]
        resting, traces = list(compress(resting, ~near)), list(compress(traces, ~near))
    return np.arange(len(cells))


def _followed(cells: Cells, labels: Integers, observer: Observer, window: int, may_give_up: bool) -> Integers | None:
    """Return the labels, with those joined whose descendants come within reach."""
    # The history in hand is labelled after the starting cells, so that every label stays one of those.
    count, latest = len(cells), labels
    for history in observer.histories(cells, window):
        work.spend(3 * len(history.cells) // 2 + count)
        known = np.concatenate([labels, latest, np.arange(count + len(latest), count + len(history.cells))])
        extended = Batch(np.concatenate([cells, history.cells]), count + history.starts)
        joined = arrays.history_labels(extended, observer.reach, observer.radius, known)
        labels, latest = joined[:count], joined[extended.starts[-2] :]
        if may_give_up and len(latest) > _EXPLODED * count + _EXPLODED_BEYOND:
            return None
    return labels
