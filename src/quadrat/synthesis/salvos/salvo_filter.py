"""Filtering salvos of gliders, about a million a second, for those that leave a wanted object.

The filter works on boards of 32 and 64 cells a side, and knows objects by a hash. So what it finds is only a candidate,
which `replayed` turns into a step or refuses.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.native.structs import Longs
from quadrat.jit.cache import Program
from quadrat.rules.rule import automaton_of
from quadrat.store.records import Step
from quadrat.synthesis.salvos.native import structs
from quadrat.synthesis.salvos.native.board_kernel import kernel_for
from quadrat.synthesis.salvos.native.structs import LARGE, NEAR_LANES, NEAR_TIME, SMALL
from quadrat.synthesis.salvos.targets import MAX_SIZE, Target
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider

SOURCE = "synth search"
_MOST_HITS, _MOST_PARTS = 1 << 15, 1 << 19
# A spark is used only within this many generations of its death, so that little of it is left over.
_SPARK_GENERATIONS, _GENTLE_GENERATIONS = 24, 8
# Two gliders that leave something are a part for this long after they meet.
_PAIR_GENERATIONS = 36
# An input or a wanted object that is wider than this needs the large board from the start.
_SMALL_SIZE = 16


@dataclass(frozen=True)
class SalvoKind:
    """A kind says how random salvos are drawn. Each of their parts is brought to the input's edge, or to the origin."""

    input: str = ""
    parts: tuple[int, ...] = (1, 1, 1)
    """The gliders in each part: a single one, two that collide, or more that leave nothing but a spark."""
    spread: int = 3
    """Each part but the first is up to this many cells from its site."""
    window: int = 8
    """Each part is up to this many generations early or late."""
    order: int = 1
    """With 2, 4 or 8, the parts' images under so many symmetries of the input are added."""
    keep: int = 0
    """A salvo is given up as soon as fewer of the input's cells than this have been alive all along."""
    generations: int = 120
    """How long it is followed after the last glider has come near. With 0, the small board is skipped."""
    most_cells: int = 100
    variety: int = 1 << 18
    """The sparks of three or more gliders are those found in so many random collisions."""
    edition: int = 0
    """Each edition has other such collisions."""
    gentle: bool = False
    """Whether every spark, of two gliders too, is about to die. Those convert an object about twice as often."""

    @property
    def gliders(self) -> int:
        return sum(self.parts) * self.order


@dataclass(frozen=True)
class Candidate:
    """These gliders seem to make `output`, and so many cells of debris, from an input that lies as its code decodes."""

    input: str
    output: str
    gliders: tuple[Glider, ...]
    debris: int

    @staticmethod
    def of(step: Step) -> "Candidate":
        """Return the candidate that a known step would have come from."""
        return Candidate(step.input, step.output, step.gliders, 0)


@cache
def program() -> Program:
    return Program("quadrat.synthesis.salvos.native.program", "the search for syntheses")


def _longs(array: Any) -> Any:
    """Return a pointer to an array. A structure that is given this pointer keeps the array alive."""
    return np.ctypeslib.as_ctypes(array.reshape(-1).view(np.int64)) if array.size else Longs()


class WantedObjects:
    """These are the objects to look for, by apgcode, less phases that are too large. The empty code is nothing."""

    def __init__(
        self, codes: Iterable[str], observer: Observer, shapes: Iterable[Sequence[Cells]] | None = None
    ) -> None:
        """With `shapes`, the codes are only names, and each stands for some patterns that need not be periodic."""
        self.codes = list(codes)
        if shapes is None:
            shapes = (replay.cycle_of(code, observer).phases for code in self.codes)
        self.numbers = {code: number for number, code in enumerate(self.codes)}
        phases = [
            (number, cells - [*cells[:, :2].min(axis=0, initial=1 << 30), 0])
            for number, own in enumerate(shapes)
            for cells in own
        ]
        slots = np.zeros((32 << len(phases).bit_length(), 2), np.int64)
        self.limits = np.ones(len(self.codes), np.int64)
        self.populations = np.zeros((2, len(self.codes)), np.int64) + np.array([[1 << 30], [0]])
        self._shapes = structs.ShapeTable(_longs(slots), len(slots) - 1, 0, 0, _longs(self.limits))
        self._shapes.cluster = _longs(np.zeros(LARGE + 4, np.int64))
        for number, cells in phases:
            width, height = (cells[:, :2].max(axis=0, initial=-1) + 1).tolist()
            if max(width, height) <= MAX_SIZE:
                program().call("want", self._shapes, np.ascontiguousarray(cells), len(cells), width, height, number)
                least, most = self.populations[:, number]
                self.populations[:, number] = min(least, len(cells)), max(most, len(cells))

    def within(self, limits: int | Integers) -> structs.ShapeTable:
        """Return the table as compiled code takes it, with each object wanted if it has less debris than its limit."""
        self.limits[:] = limits
        least, most = self.populations[:, self.limits > 0]
        self._shapes.smallest, self._shapes.largest = least.min(initial=1 << 30), most.max(initial=0)
        return self._shapes


class SalvoFilter:
    """A filter runs salvos in one rule. It holds work in progress, so each thread needs its own: see `filter_for`."""

    def __init__(self, observer: Observer, tight: bool = False) -> None:
        """Gliders that go the same way must stay over two cells apart, or if `tight`, only not disturb each other."""
        self.observer = observer
        too_near = (disturbing(observer) if tight else crowded()).astype(np.int64)
        self._kernels = {side: kernel_for(automaton_of(observer.rule), side) for side in (SMALL, LARGE)}
        self._boards = {side: self._new_board(side) for side in (SMALL, LARGE)}
        self._gliders = np.zeros((structs.MAX_GLIDERS, 3), np.int64)
        self._salvo = structs.Salvo(gliders=_longs(self._gliders), stamps=_longs(_stamps()), crowded=_longs(too_near))
        self._salvo.paths = _longs(np.zeros((structs.MAX_GLIDERS, 4), np.int64))
        self._salvo.entries = _longs(np.zeros(structs.MAX_GLIDERS, np.int64))
        self.parts, self._libraries = lru_cache(maxsize=12)(self._parts), lru_cache(maxsize=16)(self._library)
        self.target = lru_cache(maxsize=4096)(lambda code: Target(replay.cycle_of(code, observer)))

    def drawn(
        self, kind: SalvoKind, wanted: WantedObjects, limits: int | Integers, seed: object, count: int
    ) -> list[Candidate]:
        """Return the candidates among so many random salvos that have less debris than their objects' limits.

        Each has less than the one before it for the same object.
        """
        return candidates_of(kind.input, wanted, self.hits(kind, wanted, limits, seed, count, every=False))

    def extended(
        self,
        candidate: Candidate,
        kept: Sequence[Glider],
        wanted: WantedObjects,
        limits: int | Integers,
        seed: object,
        count: int,
        every: bool = False,
    ) -> list[Candidate]:
        """Return candidates that have the gliders `kept`, and one more that is aimed at a candidate's reaction.

        A single limit is for the candidate's own output, and then nothing else is wanted.
        """
        starts, frames = self.film(candidate.input, np.array([candidate.gliders]), 100)
        # Once the reaction has settled, its ash needs only a little longer as a target.
        changing = np.flatnonzero((frames[0, 6:] != frames[0, :-6]).any(axis=1))
        cells = unpacked(frames[0, : changing.max(initial=0) + 16])
        times, ys, xs = np.nonzero(cells)
        left, top = self.target(candidate.input).corner(LARGE)
        turns = np.arange(len(xs)) % 4
        sites = np.column_stack([xs + left, ys + top, turns, starts[0] + 2 * times])
        if isinstance(limits, int):
            limits = np.where(np.arange(len(wanted.codes)) == wanted.numbers[candidate.output], limits, 0)
        is_small = not (cells[:, :17].any() or cells[:, 47:].any() or cells[..., :17].any() or cells[..., 47:].any())
        generations = max(2 * len(cells) - 40, 48) if is_small else 0
        kind = SalvoKind(candidate.input, (1,), spread=3, window=4, generations=generations)
        return candidates_of(kind.input, wanted, self.hits(kind, wanted, limits, seed, count, every, kept, sites))

    def judged(
        self,
        code: str,
        salvos: Integers,
        wanted: WantedObjects,
        limits: int | Integers = 1,
        keep: int = 0,
        generations: int = 120,
    ) -> Integers:
        """Run salvos, given as rows of direction, lane and time. Return the number of each one's object, or -1, and its
        debris.

        `keep` and `generations` are as in an `SalvoKind`.
        """
        hits = np.zeros((len(salvos), 2), np.int64)
        draw = self._draw(SalvoKind(code, keep=keep, generations=generations), hits)
        self._aim_at(code, salvos.shape[1])
        arguments = draw, self._salvo, wanted.within(limits), *self._boards.values()
        program().call("judge", *arguments, np.ascontiguousarray(salvos, np.int64), len(salvos))
        return hits

    def best_of(
        self, code: str, salvos: Integers, wanted: WantedObjects, limits: Integers, generations: int, keep: int = 0
    ) -> Iterator[Candidate]:
        """Run salvos at an input, and yield the candidate with the least debris for each wanted object."""
        results = self.judged(code, salvos, wanted, limits, keep, generations)
        order = np.argsort(results[:, 1], kind="stable")
        for number, place in zip(*np.unique(results[order, 0], return_index=True), strict=True):
            if number >= 0:
                row = order[place]
                yield Candidate(code, wanted.codes[number], flight.listed(salvos[row]), int(results[row, 1]))

    def film(self, code: str, salvos: Integers, frames: int) -> tuple[Integers, Integers]:
        """Return when each salvo is about to touch, and the large board's rows 2, 4, 6 and more generations later."""
        self._aim_at(code, salvos.shape[1])
        starts, rows = np.zeros(len(salvos), np.int64), np.zeros((len(salvos), frames, LARGE), np.int64)
        listed = np.ascontiguousarray(salvos, np.int64), len(salvos)
        program().call("film", self._boards[LARGE], self._salvo, *listed, frames, starts, rows)
        return starts, rows

    def phases(
        self, salvos: Integers, begins: Integers, generations: int, stride: int, lag: int
    ) -> tuple[Integers, Integers, Integers]:
        """Return the hashes of some collisions' phases, the row that each is from, and when each collision has died.

        `PhaseList` explains the arguments. A collision that doesn't die does so at NEVER.
        """
        hashes, rows = np.empty((2, len(salvos) * (generations // stride + 2)), np.int64)
        begins, deaths = np.ascontiguousarray(begins, np.int64), np.full(len(salvos), structs.NEVER)
        listing = structs.PhaseList(_longs(begins), generations, stride, lag, _longs(hashes), _longs(rows))
        listing.deaths = _longs(deaths)
        self._aim_at("", salvos.shape[1])
        listed = np.ascontiguousarray(salvos, np.int64), len(salvos)
        count = program().call("list_phases", listing, self._boards[LARGE], self._salvo, *listed)
        return hashes[:count], rows[:count], deaths

    def hits(
        self,
        kind: SalvoKind,
        wanted: WantedObjects,
        limits: int | Integers,
        seed: object,
        count: int,
        every: bool = True,
        fixed: Sequence[Glider] = (),
        sites: Integers | None = None,
    ) -> Integers:
        """Return up to 32,768 hits among random salvos, as rows of the object's number, the debris and the gliders.

        Unless `every` hit is asked for, each has less debris than the last for its object.
        Each salvo begins with the `fixed` gliders. Its parts are brought to the `sites`, or else to the input's edge.
        """
        if sites is None:
            sites = self.target(kind.input).sites
        total, images = len(fixed) + kind.gliders, self.target(kind.input).images(kind.order)
        hits = np.empty((min(count, _MOST_HITS), 2 + 3 * total), np.int64)
        # Compiled code picks from these lists without checking that they have anything.
        if not count or not len(sites) or (kind.order > 1 and not len(images)):
            return hits[:0]
        parts, library = self._libraries(kind.parts, kind.gentle, kind.variety, kind.edition)
        draw, shapes = self._draw(kind, hits), wanted.within(limits)
        draw.state, draw.every = xxhash.xxh3_64_intdigest(repr(seed).encode()) >> 2, every
        draw.part_count, draw.parts, draw.library = len(parts), _longs(parts), _longs(library)
        draw.site_count, draw.sites = len(sites), _longs(sites)
        draw.group_count, draw.image_count, draw.images = len(images), kind.order - 1, _longs(images)
        self._aim_at(kind.input, total)
        draw.fixed, self._gliders[: len(fixed)] = len(fixed), np.reshape(fixed, (-1, 3))
        return hits[: program().call("sift", draw, self._salvo, shapes, *self._boards.values(), count)]

    def _draw(self, kind: SalvoKind, hits: Integers) -> structs.Draw:
        return structs.Draw(
            spread=kind.spread,
            window=kind.window,
            keep=kind.keep,
            generations=kind.generations,
            most_cells=kind.most_cells,
            small_first=kind.generations > 0 and self.target(kind.input).size <= _SMALL_SIZE,
            hits=_longs(hits),
            hit_capacity=len(hits),
        )

    def _new_board(self, side: int) -> structs.SalvoBoard:
        board = structs.SalvoBoard(self._kernels[side].address("step"), side)
        board.rows, board.kept, board.summary = (_longs(np.zeros(size, np.int64)) for size in (side, side, 4))
        return board

    def _aim_at(self, code: str, gliders: int) -> None:
        """Put an input on the boards, for salvos of so many gliders."""
        target, salvo = self.target(code), self._salvo
        if target.size > MAX_SIZE or gliders > structs.MAX_GLIDERS:
            raise ValueError(f"a salvo has up to {structs.MAX_GLIDERS} gliders, and an input {MAX_SIZE} cells across")
        salvo.count, salvo.period = gliders, 0 if target.is_nothing else len(target.phases)
        salvo.x, salvo.y = 2 * (target.low + target.high)
        salvo.half_width, salvo.half_height = 2 * (target.high - target.low)
        for side, board in self._boards.items():
            if side == LARGE or target.size <= _SMALL_SIZE:
                rows = target.rows(side)
                dealt = np.bitwise_and.reduce(rows).reshape(-1, self._kernels[side].notes["vectors"]).T
                board.left, board.top = target.corner(side)
                board.phases, board.core = _longs(rows), _longs(dealt.astype(f"i{side // 8}", order="C"))

    def _library(self, sizes: tuple[int, ...], gentle: bool, variety: int, edition: int) -> tuple[Integers, Integers]:
        """Return a table of each part's size, where its choices begin and their number; and those choices."""
        kinds = sorted(set(sizes))
        choices = [self.parts(size, gentle, *((variety, edition) if size > 2 else (0, 0))) for size in kinds]
        begins = np.cumsum([0, *(each.size for each in choices)])
        table = [(size, begins[kinds.index(size)], len(choices[kinds.index(size)])) for size in sizes]
        return np.array(table), np.concatenate([each.ravel() for each in choices])

    def _parts(self, size: int, gentle: bool, variety: int, edition: int) -> Integers:
        """Return sets of so many gliders, which reach the origin from the west in generation 0."""
        if size == 1:
            return _single_gliders()
        if size == 2 and not gentle:
            return self._sparks([_pairs()], size, horizon=_PAIR_GENERATIONS, span=_PAIR_GENERATIONS)
        span = _GENTLE_GENERATIONS if gentle else _SPARK_GENERATIONS
        return self._sparks(self._dying(size, variety, edition), size, horizon=200, span=span)

    def _dying(self, size: int, variety: int, edition: int) -> Iterator[Integers]:
        """Yield batches of collisions that soon leave nothing."""
        nothing = WantedObjects([""], self.observer)
        if size == 2:
            yield _pairs()[self.judged("", _pairs(), nothing)[:, 0] == 0]
        kind = SalvoKind(parts=(2, *[1] * (size - 2)), spread=4, window=12, generations=48, most_cells=50)
        for done in range(0, variety, _MOST_HITS):
            yield self.hits(kind, nothing, 1, edition * variety + done, min(_MOST_HITS, variety - done))[:, 2:]

    def _sparks(self, batches: Iterable[Integers], size: int, horizon: int, span: int) -> Integers:
        """Return the parts that some collisions give, each placed so that its eastern edge reaches the origin."""
        seen, parts = np.zeros(4 * _MOST_PARTS, np.int64), np.zeros((_MOST_PARTS, size, 3), np.int64)
        east = np.zeros(LARGE + 8, np.int64)
        sparks = structs.Sparks(horizon, span, _longs(east), _longs(seen), len(seen) - 1, _longs(parts), 0, len(parts))
        for salvos in batches:
            self._aim_at("", size)
            listed = np.ascontiguousarray(salvos), len(salvos)
            program().call("list_sparks", sparks, self._boards[LARGE], self._salvo, *listed)
        # In a rule with no such sparks, the one part is gliders on top of each other, which are always refused.
        return parts[: max(sparks.count, 1)].copy()


def candidates_of(code: str, wanted: WantedObjects, hits: Integers) -> list[Candidate]:
    """Return a candidate for each row of hits on an input."""
    return [Candidate(code, wanted.codes[hit[0]], flight.listed(hit[2:]), int(hit[1])) for hit in hits]


def _pairs() -> Integers:
    """Return every collision of two gliders in every orientation, and some misses. `collisions.pairs` has each once."""
    across = [((d, 0, 0), (d + 1 & 3, lane, time)) for d in range(4) for lane in (0, 1) for time in range(-36, 37)]
    head_on = [((d, 0, 0), (d + 2, lane, time)) for d in range(2) for lane in range(-9, 10) for time in range(8)]
    return np.array(across + head_on)


def _single_gliders() -> Integers:
    """Return the gliders going east whose front is at the origin, or a cell above or below it."""
    fronts = [(direction, *max(flight.cells_of([(direction, 0, 0)]).tolist())) for direction in (0, 3)]
    return np.array([flight.moved([(d, 0, 0)], (1, 0, 0, 1), -x, dy - y) for d, x, y, _ in fronts for dy in (-1, 0, 1)])


def unpacked(rows: Integers) -> Any:
    """Return the cells of rows of the large board, along a new last axis."""
    return np.unpackbits(rows.astype("<i8")[..., None].view(np.uint8), axis=-1, bitorder="little")


def _stamps() -> Integers:
    """Return the left, the top and the three rows of the glider in each direction and phase."""
    stamps = np.zeros((4, 4, 5), np.int64)
    for direction, phase in np.ndindex(4, 4):
        cells = flight.places(direction, 0, -4 - phase)
        stamps[direction, phase, :2] = corner = cells.min(axis=0)
        xs, ys = (cells - corner).T
        np.bitwise_or.at(stamps[direction, phase], 2 + ys, 1 << xs)
    return stamps


def crowded() -> NDArray[np.bool_]:
    """Tabulate whether two gliders that go the same way ever have cells within two of each other."""
    lanes, delays, times = np.mgrid[-NEAR_LANES : NEAR_LANES + 1, -NEAR_TIME : NEAR_TIME + 1, :4]
    gaps = flight.places(0, lanes, delays + times)[..., None, :] - flight.places(0, 0 * lanes, times)[..., None, :, :]
    return np.asarray((abs(gaps).max(axis=-1) <= 2).any(axis=(2, 3, 4)))


@lru_cache(maxsize=8)
def disturbing(observer: Observer) -> NDArray[np.bool_]:
    """Tabulate whether two gliders that go the same way disturb each other, by their difference in lane and time."""
    table = crowded()
    for lane, delay in np.argwhere(table).tolist():
        pair = (0, 0, 0), (0, lane - NEAR_LANES, delay - NEAR_TIME)
        frames = enumerate(map(arrays.ordered, observer.frames(flight.cells_of(pair), 4)), 1)
        table[lane, delay] = any(not np.array_equal(f, arrays.ordered(flight.cells_of(pair, t))) for t, f in frames)
    return table


@lru_cache(maxsize=8)
def filter_for(observer: Observer, tight: bool = False) -> SalvoFilter:
    """Return the salvo filter of an observer's rule. Like the observer, it belongs to one thread."""
    return SalvoFilter(observer, tight)


def replayed(candidate: Candidate, observer: Observer) -> Step | None:
    """Return a candidate's step, if the engine agrees that it can come from far away and leaves just its output."""
    cycle = replay.cycle_of(candidate.input, observer)
    start = int(filter_for(observer).film(candidate.input, np.array([candidate.gliders]), 0)[0][0])
    with suppress(replay.NoStep):
        gliders = [(direction, lane, time - start) for direction, lane, time in candidate.gliders]
        step = replay.replay(cycle.at(start), gliders, observer, SOURCE)
        if step.output == candidate.output:
            return step
    return None
