"""Splitting a periodic pattern into the objects that it is made of.

An island is the cells, over all phases, that are joined by giving rise to one another. Islands meet only at cells
that are dead next, and they can be shared out into groups if each group alone would leave those cells dead
too. Some still lifes split into three or four groups but not into two, so every way is searched.

In an ETPCA, triangles take the place of cells.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import triangles, work
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.compiled import program
from quadrat.analysis.native import structs
from quadrat.analysis.observer import Cycle, Observer
from quadrat.analysis.triangles import Meeting
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers

_MAX_TRIES = 200_000


class Separation(NamedTuple):
    """What a periodic pattern is made of."""

    structure: str
    """`strict`, `pseudo` or `constellation`."""
    parts: Sequence[Cells]
    """The first phase of each strict part. An ETPCA's parts may share a square."""


@dataclass(frozen=True)
class Survey:
    """What one pass over all the phases of a cycle finds."""

    changes: int
    """The changes of state in a whole period."""
    islands: Integers
    """For each cell of each phase, the first cell of its island."""
    cases: Integers
    """The arrangements of live cells that occur around some cell, plus 512 where that is in an odd generation."""


def survey(cycle: Cycle, observer: Observer) -> Survey:
    """Go over all the phases of a cycle, for its heat, its islands and the cases that it meets."""
    work.spend(2 * len(cycle.batch.cells))
    if observer.sweep is None:
        return _survey_by_distance(cycle, observer)
    phases = cycle.batch
    islands, met = np.arange(len(phases.cells)), np.zeros(observer.stride * structs.CASES, np.uint8)
    lists = phases.cells, phases.starts, cycle.period
    changes = program().call("survey_cycle", observer.sweep, *lists, observer.parity, islands, met)
    return Survey(changes, islands, met.nonzero()[0])


def _survey_by_distance(cycle: Cycle, observer: Observer) -> Survey:
    """Survey a cycle at a longer range, where a cell's parents are taken to be all the live cells within the radius."""
    history, live = cycle.round_trip, len(cycle.batch.cells)
    # The last generation is the first one again.
    known = np.concatenate([np.arange(live), np.arange(len(history[0]))])
    islands = arrays.history_labels(history, observer.radius, observer.radius, known)[:live]
    changes = 0
    for before, after in itertools.pairwise(history):
        # Each place that is alive in either generation has changed, unless its cell is in both.
        changes += len(before) + len(arrays.without(after, before)) - int(arrays.among(after, before).sum())
    return Survey(changes, islands, np.zeros(0, np.int64))


def separate(cycle: Cycle, observer: Observer, found: Survey | None = None) -> Separation:
    """Return a cycle's structure and its strict parts. `found` is its survey, if that has been made.

    Parts may change places in a period, so the period of one is at most the cycle's times their number.
    """
    if observer.by_triangles and len(cycle.phases[0]):
        return _separate_triangles(cycle, observer)
    islands, first = (found or survey(cycle, observer)).islands, cycle.phases[0]
    if not islands.any():
        return Separation("strict", [first])
    if observer.sweep is None:
        return _separate_by_running(cycle, observer, arrays.grouped(first, islands[: len(first)]))
    # Every island has a cell in the first phase. They are numbered from 0, so that like cases look alike.
    labels = islands[: len(first)].tolist()
    numbers = {label: number for number, label in enumerate(sorted(set(labels)))}
    structure, group_of = _shared_out(len(numbers), _meetings(cycle, observer, islands, numbers))
    if structure == "strict":
        return Separation(structure, [first])
    return Separation(structure, arrays.grouped(first, np.array([group_of[numbers[label]] for label in labels])))


def _separate_triangles(cycle: Cycle, observer: Observer) -> Separation:
    first, islands, meetings = triangles.islands(cycle, observer)

    def shared_out(meetings: frozenset[Meeting]) -> tuple[Separation, dict[int, int]]:
        """Return the separation, and an island of each part."""
        structure, group_of = _shared_out(int(islands.max()) + 1, meetings)
        parts = triangles.grouped(first, np.array([group_of[island] for island in islands.tolist()]))
        return Separation(structure, parts), {group: island for island, group in group_of.items()}

    separation, island_of = shared_out(meetings)
    # The halves of a still life are held together by a meeting at which neither will do alone.
    pairs = [[island_of[part] for part in pair] for pair in triangles.still_pairs(separation.parts, observer)]
    ties = {Meeting(frozenset(pair), frozenset(frozenset([island]) for island in pair)) for pair in pairs}
    return shared_out(meetings | ties)[0] if ties else separation


def _separate_by_running(cycle: Cycle, observer: Observer, islands: Batch) -> Separation:
    """Separate a cycle at a longer range: an island is a part if it runs as before alone, and so does the rest."""
    parts: list[Cells] = []
    rest = cycle
    for island in islands[:-1]:
        alone = observer.cycle(island, cycle.period)
        others = observer.cycle(arrays.without(rest.phases[0], island), cycle.period)
        if alone and others and all(_is_sum(rest, alone, others, time) for time in range(cycle.period + 1)):
            parts, rest = [*parts, island], others
    return Separation("constellation" if parts else "strict", [*parts, rest.phases[0]])


def _is_sum(whole: Cycle, a: Cycle, b: Cycle, generation: int) -> bool:
    return np.array_equal(whole.at(generation), arrays.ordered(np.concatenate([a.at(generation), b.at(generation)])))


def _meetings(cycle: Cycle, observer: Observer, islands: Integers, numbers: dict[int, int]) -> frozenset[Meeting]:
    """Return the meetings at cells that some of the cells around would bring to life, whatever their islands."""
    lists, room, count = (cycle.batch.cells, cycle.batch.starts, cycle.period), 128, -1
    while count < 0:
        room *= 8
        rows = np.empty((room, structs.MEETING_WORDS), np.int64)
        scratch = np.zeros(2 * structs.AROUND + structs.RECENT_MEETINGS, np.int64)
        count = program().call("list_meetings", observer.sweep, *lists, observer.parity, islands, scratch, rows, room)
    fertile: dict[frozenset[int], set[frozenset[int]]] = defaultdict(set)
    for chosen, *labels in set(map(tuple, rows[:count].tolist())):
        around = [numbers[label] for label in labels if label >= 0]
        sets = fertile[frozenset(around)]
        if chosen:
            sets.add(frozenset(island for bit, island in enumerate(around) if chosen >> bit & 1))
    # This pays for sharing out the islands too, which is cached and so can't be counted as it goes.
    work.spend(2 * len(cycle.batch.cells), len(fertile) + 2)
    return frozenset(Meeting(around, frozenset(sets)) for around, sets in fertile.items())


@lru_cache(maxsize=1024)
def _shared_out(count: int, meetings: frozenset[Meeting]) -> tuple[str, dict[int, int]]:
    """Return the structure, and the strict part that each of `count` islands is in."""
    groups = list(_finest(frozenset(range(count)), [meeting for meeting in meetings if meeting.fertile]))
    group_of = {island: number for number, group in enumerate(groups) for island in group}
    touching = [frozenset(group_of[island] for island in meeting.islands) for meeting in meetings]
    whole = len(_linked(frozenset(range(len(groups))), touching)) == 1
    return "strict" if len(groups) == 1 else "pseudo" if whole else "constellation", group_of


def _linked(things: frozenset[int], links: Iterable[frozenset[int]]) -> list[frozenset[int]]:
    """Return some things in the groups that links join."""
    groups = {thing: frozenset([thing]) for thing in things}
    for link in links:
        if len(joined := {groups[thing] for thing in link & things}) > 1:
            merged = frozenset[int]().union(*joined)
            groups.update(dict.fromkeys(merged, merged))
    return sorted(set(groups.values()), key=min)


def _finest(islands: frozenset[int], meetings: list[Meeting]) -> Iterator[frozenset[int]]:
    """Yield the strict objects among islands that are stable together."""
    for together in _linked(islands, [meeting.islands for meeting in meetings]):
        own = [meeting for meeting in meetings if len(meeting.islands & together) > 1] if len(together) > 1 else []
        groups = _split(together, own) if own else [together]
        if len(groups) == 1:
            yield together
            continue
        for group in groups:
            yield from _finest(group, own)


def _split(islands: frozenset[int], meetings: list[Meeting]) -> list[frozenset[int]]:
    """Return two or more groups that are each stable, if there are any, and otherwise the one group."""
    units = _inseparable(islands, meetings)
    unit_of = {island: number for number, unit in enumerate(units) for island in unit}
    # Each meeting is checked as soon as the last of its units has a group.
    checks: list[list[Meeting]] = [[] for _ in units]
    for meeting in meetings:
        checks[max(unit_of[island] for island in meeting.islands & islands)].append(meeting)

    def stable(meeting: Meeting, chosen: list[int]) -> bool:
        present = meeting.islands & islands
        shares = (frozenset(i for i in present if chosen[unit_of[i]] == chosen[unit_of[j]]) for j in present)
        return meeting.fertile.isdisjoint(shares)

    # Depth first, trying a new group before the old ones, so that the undivided whole comes last.
    stack = [[0]]
    for _ in range(_MAX_TRIES):
        chosen = stack.pop()
        if all(stable(meeting, chosen) for meeting in checks[len(chosen) - 1]):
            if len(chosen) == len(units):
                return [frozenset(i for i in islands if chosen[unit_of[i]] == group) for group in set(chosen)]
            stack += [[*chosen, group] for group in range(max(chosen) + 2)]
    raise LimitError(f"its parts weren't found in {_MAX_TRIES:,} tries")


def _inseparable(islands: frozenset[int], meetings: list[Meeting]) -> list[frozenset[int]]:
    """Return the islands joined wherever a meeting leaves no choice, which spares nearly all searching."""
    units = _linked(islands, [])
    while True:
        unit_of = {island: unit for unit in units for island in unit}
        links = list(units)
        for meeting in meetings:
            shares = list({unit_of[island] & meeting.islands for island in meeting.islands & islands})
            ways = [way for way in _partitions(shares) if meeting.fertile.isdisjoint(way)]
            pairs = (a | b for a, b in itertools.combinations(shares, 2))
            links += [pair for pair in pairs if all(any(pair <= group for group in way) for way in ways)]
        if len(merged := _linked(islands, links)) == len(units):
            return units
        units = merged


def _partitions(shares: list[frozenset[int]]) -> Iterator[list[frozenset[int]]]:
    """Yield every way of putting some sets together into groups."""
    if not shares:
        yield []
        return
    for way in _partitions(shares[1:]):
        yield [shares[0], *way]
        for i in range(len(way)):
            yield [*way[:i], way[i] | shares[0], *way[i + 1 :]]
