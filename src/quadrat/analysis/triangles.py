"""An ETPCA's triangles, and which of them belong together.

A square holds two triangles, and those may be parts of different objects. Each particle enters just one triangle,
so two triangles act on each other only by sending particles into the same one.

Particles go from upward triangles into downward ones and back, so the two sets never meet. A still life is therefore
two phases of an oscillator of period 2, lying in each other's gaps. Morita's block is two fans. It is kept whole
all the same.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.observer import MAX_CYCLE_PERIOD, Cycle, Observer
from quadrat.hashlife.construction import Integers
from quadrat.rules import etpca
from quadrat.rules.rule import automaton_of

_HALVES = np.array([etpca.UPWARD, etpca.DOWNWARD])
_CROSSINGS = np.array(etpca.CROSSINGS)
# Pieces must keep apart for one of these numbers of generations. With fewer, a glider could be taken for two rotators.
_WINDOWS = (128, 32, 8)


class Meeting(NamedTuple):
    """Islands around one cell or triangle that is empty next, and the sets of them that alone would fill it."""

    islands: frozenset[int]
    fertile: frozenset[frozenset[int]]


class _Tracks:
    """The triangles of some successive generations, and where each particle goes."""

    def __init__(self, history: Batch) -> None:
        rows, halves = np.nonzero(history.cells[:, 2:] & _HALVES)
        self.triangles: Cells = history.cells[rows]
        """Each triangle is a cell that holds just its own particles."""
        self.triangles[:, 2] &= _HALVES[halves]
        self.starts = np.searchsorted(rows, history.starts)
        self.times = np.arange(len(history)).repeat(np.diff(self.starts))
        self.senders, self.planes = np.nonzero(self.triangles[: self.starts[-2], 2:] >> np.arange(6) & 1)
        entered = self.triangles[self.senders, :2] + _CROSSINGS[self.planes]
        own = _places(self.triangles, halves, self.times)
        reached = _places(entered, 1 - halves[self.senders], self.times[self.senders] + 1)
        self.targets = arrays.place_labels(np.concatenate([own, reached]))[len(own) :]
        """For each particle, the triangle that it enters. One that is then empty has a number past the last."""

    def labels(self, through_empty: bool) -> Integers:
        """Return, for each triangle, the first that particles link it to."""
        count = len(self.triangles)
        kept = slice(None) if through_empty else self.targets < count
        return arrays.linked(self.senders[kept], self.targets[kept], count + len(self.targets))[:count]


def _places(squares: Integers, halves: Integers, times: Integers) -> Cells:
    """Return a different pair of numbers for each triangle in each generation."""
    return np.column_stack([2 * squares[:, 0] + halves, squares[:, 1] * (MAX_CYCLE_PERIOD + 1) + times, times])


def islands(cycle: Cycle, observer: Observer) -> tuple[Cells, Integers, frozenset[Meeting]]:
    """Return the first phase's triangles, the island that each is in, numbered from 0, and where islands meet."""
    tracks = _Tracks(cycle.round_trip)
    labels, count = tracks.labels(through_empty=False), tracks.starts[1]
    rings = _rings(set(zip(labels[-count:].tolist(), labels[:count].tolist(), strict=True)))
    meetings = set()
    for time, arrivals in _entering_empty_triangles(tracks, labels):
        phase = automaton_of(observer.rule).phases[(observer.parity + time) % observer.stride]
        assert isinstance(phase, etpca.Etpca)
        for lap in range(math.lcm(*(len(rings[label]) for label in arrivals))):
            meetings.add(_meeting([rings[label][lap % len(rings[label])] for label in arrivals], phase.local))
    first = np.array([rings[label][0] for label in labels[:count].tolist()])
    return tracks.triangles[:count], first, frozenset(filter(None, meetings))


def _rings(successions: set[tuple[int, int]]) -> dict[int, list[int]]:
    """Return, for each set of triangles that is linked within a period, the island that it is in each period.

    The first of each pair becomes the second in the next period. Copies of an oscillator that circles may follow each
    other round, so that the whole returns before any of them does. They are still different islands.
    """
    neighbours = defaultdict(list)
    for earlier, later in sorted(successions):
        neighbours[earlier].append((later, 1))
        neighbours[later].append((earlier, -1))
    rings: dict[int, list[int]] = {}
    count = 0
    for start in neighbours:
        if start in rings:
            continue
        # The number of copies divides the periods that it takes to go round any loop.
        laps, queue, copies = {start: 0}, [start], 0
        for label in queue:
            for other, step in neighbours[label]:
                if other not in laps:
                    laps[other] = laps[label] + step
                    queue.append(other)
                copies = math.gcd(copies, laps[label] + step - laps[other])
        rings |= {label: [count + (lap - laps[label]) % copies for lap in range(copies)] for label in queue}
        count += copies
    return rings


def _entering_empty_triangles(tracks: _Tracks, labels: Integers) -> Iterator[tuple[int, list[int]]]:
    """Yield, for each triangle that particles enter and leave empty, the generation before and their labels."""
    lost = np.flatnonzero(tracks.targets >= len(tracks.triangles))
    arrivals = defaultdict(list)
    for target, sender in zip(tracks.targets[lost].tolist(), tracks.senders[lost].tolist(), strict=True):
        arrivals[target].append(sender)
    return ((int(tracks.times[senders[0]]), labels[senders].tolist()) for senders in arrivals.values())


def _meeting(arrivals: list[int], local: list[int]) -> Meeting | None:
    """Return the meeting at an empty triangle, if different islands keep it empty by crowding.

    That depends only on how many particles enter.
    """
    around = frozenset(arrivals)
    fills = [bool(local[(1 << count) - 1]) for count in range(len(arrivals) + 1)]
    if len(around) < 2 or not any(fills):
        return None
    subsets = (some for size in range(1, len(around)) for some in itertools.combinations(around, size))
    return Meeting(around, frozenset(frozenset(some) for some in subsets if fills[sum(map(arrivals.count, some))]))


def grouped(triangles: Cells, labels: Integers) -> list[Cells]:
    """Return the cells that the triangles with each label make."""
    return [arrays.merged(group) for group in arrays.grouped(triangles, labels)]


def still_pairs(parts: Sequence[Cells], observer: Observer) -> list[tuple[int, int]]:
    """Return the numbers of each two parts that take each other's place in every generation, as in a still life."""
    if observer.stride > 1:
        return []
    numbers = {part.tobytes(): number for number, part in enumerate(parts)}
    becomes = [numbers.get(observer.advanced(part, 1).tobytes(), -1) for part in parts]
    return [(one, other) for one, other in enumerate(becomes) if one < other and becomes[other] == one]


def periodic_pieces(cells: Cells, observer: Observer, horizon: int) -> tuple[list[Cycle], Cells]:
    """Return the periodic pieces that for a while share no triangle with the rest, however near; and that rest."""
    cycles: list[Cycle] = []
    restless = [cells] if len(cells) else []
    for window in _WINDOWS:
        pieces = [piece for whole in restless for piece in _apart(whole, observer, min(window, horizon))]
        found = [observer.cycle(piece, horizon) for piece in pieces]
        cycles += filter(None, found)
        restless = [piece for piece, cycle in zip(pieces, found, strict=True) if not cycle]
    pairs = still_pairs([cycle.phases[0] for cycle in cycles], observer)
    still = [Cycle([arrays.merged(cycles[one].batch.cells)], 0, 0) for one, _ in pairs]
    paired = set(itertools.chain(*pairs))
    unpaired = [cycle for number, cycle in enumerate(cycles) if number not in paired]
    return still + unpaired, arrays.merged(np.concatenate([arrays.NOTHING, *restless]))


def _apart(cells: Cells, observer: Observer, window: int) -> list[Cells]:
    """Return the cells in groups that share no triangle for `window` generations, or for as many as can be held."""
    tracks = _Tracks(next(observer.histories(cells, window)))
    count = tracks.starts[1]
    return grouped(tracks.triangles[:count], tracks.labels(through_empty=True)[:count])
