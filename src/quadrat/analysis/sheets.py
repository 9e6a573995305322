"""Telling a sheet of several objects, laid out side by side, from one object, seed or machine.

A machine is made of periodic pieces too. But they work on each other, and it uses the same few over and over,
whereas a sheet shows each object once.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from quadrat.analysis import ash, canonical, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import MAX_SIZE, NOTHING, Batch, Cells
from quadrat.analysis.fate import MAX_PERIODIC_POPULATION
from quadrat.analysis.observer import Cycle, Observer
from quadrat.analysis.pieces import Division, divisions
from quadrat.analysis.separation import separate
from quadrat.errors import LimitError
from quadrat.properties import PERIODIC
from quadrat.rules.neighbourhoods import Offset

# How long pieces must keep apart; and the most, where that is a period of the whole.
_HORIZON, _LONGEST_HORIZON = 512, 4096
# Finding the division is given the limit on work, or at least so long, again for each so many cells.
_LEAST_SECONDS, _CELLS_IN_A_LIMIT = 1.0, 4000
_PIECE_GENERATIONS = 16_384
# A piece that becomes one object within so many generations is that object, drawn with a stray spark.
_SPARK = 16
# By this window, the pieces of most objects have met.
_EARLY = 32
# Still lifes and oscillators that come closer than this are one constellation. Strokes of one label are closer
# than the second.
_GAP, _LABEL_GAP = 3, 6
_LABEL_PARTS = 3
# The most cells in a circuit that has no signal in it, and the widest gap, if it is to be told from a sheet.
_SMALL_CIRCUIT, _CIRCUIT_GAP = 150, 16
# A sheet of guns is all at work, as a machine is. Up to this many cells, it is followed until they can be told apart.
_LARGE = 2000
# So many shapes that aren't periodic are tried, to tell working parts from labels that die out.
_RESTLESS_TRIED = 32
# No sheet shows one ship so often in one phase.
_SALVO = 32
# With this many different objects, holding half its cells, a pattern is a sheet whatever else goes on in it.
_COLLECTION = 50


@dataclass(frozen=True)
class _Sheet:
    """A sheet's pieces, where they lie."""

    objects: list[Cycle]
    """These are the periodic pieces, each shape once."""
    others: list[Cells]
    """These may be a gun, a puffer or an object of long period, each shape once."""
    labels: list[Cells]
    """These die out by themselves, or are lettering in still lifes."""
    sure: bool
    """Whether it shows so many different objects that it is a sheet even if some pieces run into others."""


@dataclass(frozen=True)
class Split:
    """A sheet's objects, and the corner of each other piece with the reason why it is left out."""

    objects: list[Analysis]
    left_out: list[tuple[Offset, str]]


def split(whole: Analysis, seconds: float | None, named: bool = False) -> Split | None:
    """Return a sheet's objects, or None if it is no sheet.

    The limit on work, in `seconds`, holds for each piece, and for each so many cells while the pieces are found.
    """
    horizon = _HORIZON
    if whole.cells is not None:
        found = whole.identity
        if found.kind in ("methuselah", "gun", "puffer") or found.structure in ("strict", "pseudo"):
            return None
        if named and _is_small_circuit(whole):
            return None
        horizon = min(max(horizon, found.period or 0), _LONGEST_HORIZON)
    elif whole.population > MAX_PERIODIC_POPULATION or max(whole.size) > MAX_SIZE:
        return None
    cells = arrays.of_pattern(whole.start) if whole.cells is None else whole.cells
    allowed = seconds and max(seconds, _LEAST_SECONDS) * (1 + len(cells) / _CELLS_IN_A_LIMIT)
    sheet = None
    with suppress(work.OutOfWork, LimitError), work.limit(allowed):
        sheet = _sheet_of(cells, whole.observer, horizon)
    return _judged(sheet, whole, seconds) if sheet else None


def _is_small_circuit(whole: Analysis) -> bool:
    """Return whether it is periodic and compact, with a block or the like, which a sheet would hardly show."""
    if whole.population > _SMALL_CIRCUIT or len(arrays.clusters(whole.listed(), _CIRCUIT_GAP)) > 1:
        return False
    return any(re.match("xs[1-8]_", code) for code in whole.identity.parts or ())


def _judged(sheet: _Sheet, whole: Analysis, seconds: float | None) -> Split | None:
    """Return a sheet's objects, or None if it proves to be a machine, with too many cells at work beside those."""
    objects, left_out, at_work = [], [], 0
    # The most that may prove to be on show. The largest pieces come first, since they may refute the sheet.
    shown = _count(sheet.others) + _count(cycle.phases[0] for cycle in sheet.objects)
    for cells in sorted(sheet.others, key=len, reverse=True):
        # A piece that runs into another refutes the sheet, unless it is periodic by itself, which few are.
        is_free = sheet.sure or _runs_freely(cells, whole, seconds)
        piece = _object_in(cells, whole.observer, seconds) if is_free or _soon_repeats(cells, whole.observer) else None
        if not (is_free or (piece and piece.identity.kind in PERIODIC)):
            return None
        if piece is None:
            at_work, shown = at_work + len(cells), shown - len(cells)
            reason = f"this piece, of {len(cells):,} cells, was not found to be an object by itself"
            left_out.append((arrays.corner(cells), reason))
        else:
            objects.append(piece)
        if at_work > (shown if sheet.sure else shown // 4):
            return None
    for cycle in sheet.objects:
        cells = arrays.normalised(cycle.phases[0])
        objects.append(Analysis(cells, whole.observer, _PIECE_GENERATIONS, period=cycle.period))
    if len(objects) < (3 if at_work else 2):
        return None
    left_out += [(arrays.corner(cells), "this piece is taken for a label") for cells in sheet.labels]
    return Split(objects, left_out)


def _object_in(cells: Cells, observer: Observer, seconds: float | None) -> Analysis | None:
    """Return the analysis of a piece, if it is an object, or would be with a spark more or less."""
    piece = Analysis(arrays.normalised(cells), observer, _PIECE_GENERATIONS).within(seconds)
    found = piece.identity
    if found.lifespan and found.lifespan <= _SPARK * observer.radius and sum((found.census or {}).values()) == 1:
        later = piece.start.advanced(found.lifespan + found.lifespan % observer.stride)
        piece = Analysis(arrays.normalised(arrays.of_pattern(later)), observer, _PIECE_GENERATIONS).within(seconds)
    return piece if piece.identity.kind in (*PERIODIC, "gun", "puffer") else None


def _soon_repeats(cells: Cells, observer: Observer) -> bool:
    """Return whether a piece is periodic, or is so once any stray spark has gone."""
    later = observer.advanced(cells, _SPARK * observer.radius)
    return len(later) > 0 and observer.unlikely_cycle(later, _PIECE_GENERATIONS) is not None


def _runs_freely(cells: Cells, whole: Analysis, seconds: float | None) -> bool:
    """Return whether all that a piece makes alone is still there in the whole, when that has had time to cross it."""
    generations = 8 << max(whole.size).bit_length()
    with suppress(work.OutOfWork), work.limit(seconds):
        alone = work.advanced(arrays.to_pattern(cells, whole.rule, whole.start.generation), generations)
        return not alone - work.advanced(whole.start, generations)
    return False


def _sheet_of(cells: Cells, observer: Observer, horizon: int) -> _Sheet | None:
    """Return the sheet that the cells are, if they have two different pieces, which a honey farm has not."""
    clusters = arrays.clusters(cells, observer.reach)
    if len(clusters) < 2 or _is_large_machine(clusters, observer):
        return None
    sheet = None
    for division in divisions(cells, observer, horizon):
        sheet = None
        if division.window < min(_EARLY, horizon) and not division.final:
            continue
        if division.final:
            return _tidied([piece.cycle for piece in division.pieces if piece.cycle], [], [], observer, sure=True)
        cycles, others, labels = _sorted_out(division, observer)
        total = len(cells) - _count(labels)
        if _shows_ships(cycles, total, observer):
            sheet = _tidied(cycles, others, labels, observer, sure=True)
            # Ships that collide only make a mess, so following them further would explain little.
            mostly_ships = 2 * _count(cycle.phases[0] for cycle in cycles if cycle.moves) > total
            if not others or (mostly_ships and division.window > _EARLY):
                return sheet
        elif _is_machine(division, total):
            return None
        elif division.window >= horizon or (not others and _only_labels_remain(division)):
            return _of_independent_pieces(division, labels, total, observer)
    return sheet


def _is_large_machine(clusters: Batch, observer: Observer) -> bool:
    """Return whether a large pattern is mostly repeats, and is either a salvo or has many parts at work.

    This is a test at first sight, since following a large pattern is dear.
    """
    total = len(clusters.cells)
    if total <= _LARGE or not clusters.is_mostly_repeats():
        return False
    copies: dict[bytes, list[int]] = {}
    for number, form in enumerate(clusters.forms()):
        copies.setdefault(form, []).append(number)
    shapes = Batch.of([clusters[numbers[0]] for numbers in copies.values()])
    flying = 0
    for shape, numbers in zip(shapes, copies.values(), strict=True):
        if len(numbers) >= _SALVO and (cycle := observer.cycle(shape, _EARLY)) and cycle.moves:
            flying += len(shape) * len(numbers)
    if 2 * flying > total:
        return True
    restless = shapes.chosen(observer.periods(shapes, _EARLY) == 0)
    return sum(not _dies(shape, observer) for shape in restless[:_RESTLESS_TRIED]) > _RESTLESS_TRIED // 4


def _count(lists: Iterable[Cells]) -> int:
    return sum(map(len, lists))


def _dies(cells: Cells, observer: Observer) -> bool:
    return any(not len(history[-1]) for history in observer.histories(cells, _EARLY))


def _sorted_out(division: Division, observer: Observer) -> tuple[list[Cycle], list[Cells], list[Cells]]:
    """Return, with collisions undone, the periodic pieces, those that hold something unexplained, and what dies out."""
    cycles: list[Cycle] = []
    others, labels = [], []
    for piece in division.pieces:
        cycles += piece.cycles
        if len(piece.rest) and _dies(piece.rest, observer):
            labels.append(piece.rest)
        elif len(piece.rest):
            others.append(piece.cells)
    return cycles, others, labels


def _only_labels_remain(division: Division) -> bool:
    cycles = [piece.cycle for piece in division.pieces if piece.cycle]
    at_rest = all(not cycle.moves and cycle.period <= division.window for cycle in cycles)
    return at_rest and not any(piece.inner for piece in division.pieces)


def _species(cycles: Iterable[Cycle], observer: Observer) -> list[Cycle]:
    """Return one cycle of each kind, whatever its phase and orientation."""
    shapes = {arrays.form(cycle.phases[0]): cycle for cycle in cycles}
    return list({canonical.of_cycle(cycle, observer).code: cycle for cycle in shapes.values()}.values())


def _shows_ships(cycles: list[Cycle], total: int, observer: Observer) -> bool:
    """Return whether it is mostly different ships and oscillators. Then a collision is only an accident."""
    lively = [cycle for cycle in cycles if cycle.moves or cycle.period > observer.stride]
    species = _species(lively, observer)
    if len(species) < 3 or sum(cycle.moves for cycle in species) < 2:
        return False
    shown = _count(cycle.phases[0] for cycle in species)
    still = _count(cycle.phases[0] for cycle in cycles) - _count(cycle.phases[0] for cycle in lively)
    return 3 * shown >= 2 * (total - still) and 4 * shown >= total


def _is_machine(division: Division, total: int) -> bool:
    """Return whether so much is at work, or among so many repeats, that following it further would be a waste."""
    at_work = [len(piece.cells) for piece in division.pieces if piece.inner]
    if total > _LARGE and 3 * sum(at_work) > 2 * total:
        return True
    if at_work and Batch.of([piece.cells for piece in division.pieces]).is_mostly_repeats(total):
        return True
    return division.window > _EARLY and 2 * max(at_work, default=0) > total


def _of_independent_pieces(division: Division, labels: list[Cells], total: int, observer: Observer) -> _Sheet | None:
    """Return the sheet that pieces make if they have kept apart to the end, unless they look like a machine."""
    cycles = [piece.cycle for piece in division.pieces if piece.cycle]
    others = [
        piece.cells for piece in division.pieces if piece.inner or not (piece.cycle or _dies(piece.rest, observer))
    ]
    species = _species(cycles, observer)
    shown = _count(cycle.phases[0] for cycle in species)
    is_collection = len(species) >= _COLLECTION and 2 * shown >= total
    # A ship that is yet to hit something is a signal on its way.
    if not is_collection and any(last >= division.window for _, last in ash.encounters(cycles, observer.reach)):
        return None
    sheet = _tidied(cycles, others, labels, observer, sure=is_collection)
    if sheet and others and 3 * (shown + _count(sheet.others)) < total:
        return None
    return sheet


def _tidied(
    cycles: list[Cycle], others: list[Cells], labels: list[Cells], observer: Observer, sure: bool
) -> _Sheet | None:
    """Return the sheet with each shape once and its lettering set aside, or None if too little is left on show."""
    ships = [part for cycle in cycles if cycle.moves for part in _ships_in(cycle, observer)]
    stationary = _constellations([cycle for cycle in cycles if not cycle.moves], observer)
    objects = list({arrays.form(cycle.phases[0]): cycle for cycle in (*ships, *stationary)}.values())
    others = list({arrays.form(other): other for other in others}.values())
    lettering = {arrays.form(cycle.phases[0]) for cycle in objects if _is_lettering(cycle, observer)}
    # Among still lifes alone, one such piece with most of the cells is a circuit that waits for its signal.
    if lettering and not others and all(cycle.period <= observer.stride and not cycle.moves for cycle in objects):
        largest = max((cycle.phases[0] for cycle in objects), key=len)
        if arrays.form(largest) in lettering and 2 * len(largest) > _count(cycle.phases[0] for cycle in objects):
            return None
    shown = [cycle for cycle in objects if arrays.form(cycle.phases[0]) not in lettering]
    # Where nothing else is shown, such still lifes are the subject.
    if len(_species(shown, observer)) + len(others) >= 2:
        labels = labels + [cycle.phases[0] for cycle in stationary if arrays.form(cycle.phases[0]) in lettering]
        objects = shown
    elif len(_species(objects, observer)) + len(others) < 2:
        return None
    strokes = arrays.ordered(np.concatenate([NOTHING, *labels]))
    return _Sheet(objects, others, list(arrays.clusters(strokes, _LABEL_GAP)), sure)


def _ships_in(cycle: Cycle, observer: Observer) -> list[Cycle]:
    """Return the ships of a flotilla one by one; or a convoy, followed by those of its ships that stand free."""
    structure, parts = separate(cycle, observer)
    if structure == "constellation":
        return [alone for part in parts if (alone := observer.cycle(part, cycle.period * len(parts)))]
    clusters = (observer.cycle(each, cycle.period) for each in arrays.clusters(cycle.phases[0], observer.reach))
    return [cycle, *(each for each in clusters if each and each.moves and len(each.phases[0]) < len(cycle.phases[0]))]


def _constellations(cycles: list[Cycle], observer: Observer) -> list[Cycle]:
    """Return the still lifes and oscillators, with those that come close joined."""
    traces = [arrays.one_at_each_place(cycle.batch.cells) for cycle in cycles]
    groups: dict[int, list[Cycle]] = {}
    for label, cycle in zip(arrays.list_labels(traces, observer.reach + _GAP - arrays.REACH), cycles, strict=True):
        groups.setdefault(label, []).append(cycle)
    joined = []
    for group in groups.values():
        cells = arrays.ordered(np.concatenate([cycle.phases[0] for cycle in group]))
        whole = observer.cycle(cells, max(cycle.period for cycle in group)) if len(group) > 1 else None
        joined += [whole] if whole else group
    return joined


def _is_lettering(cycle: Cycle, observer: Observer) -> bool:
    return cycle.period <= observer.stride and len(separate(cycle, observer).parts) >= _LABEL_PARTS
