"""The lasting colourings of a periodic shape: those that return. They are worked out on its ancestry over one period.

Two are the same if they differ by time, a symmetry of the shape, or an exchange of colours.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells, plain
from quadrat.analysis.observer import Cycle, Observer
from quadrat.colour.ancestry import Ancestry, Colours, Lineage, Palette, as_keys, distinct, lesser
from quadrat.errors import LimitError
from quadrat.rules.rule import automaton_of

MAX_TRIED = 50_000_000
MAX_LISTED = 2_000_000
MAX_LAPS = 100_000
"""Periods of the shape that its colours may take to return."""
_CHUNK, _MAX_HELD = 1 << 18, 1 << 24


def every_colouring(cells: int, palette: Palette, renaming: bool) -> Iterator[Colours]:
    """Yield all colourings of some cells, in chunks. `renaming` leaves out exchanges, if the rule allows them all."""
    colours = np.arange(palette.size, dtype=np.uint8)
    stack = [np.zeros((1, 0), np.uint8)]
    while stack:
        some = stack.pop()
        if some.shape[1] == cells:
            yield some
        elif len(some) > 1 and len(some) * palette.size > _CHUNK:
            stack += [some[len(some) // 2 :], some[: len(some) // 2]]
        else:
            highest = some.max(axis=1).astype(np.intp) if some.size else np.array([-1])
            row, colour = np.nonzero((colours <= highest[:, None] + 1) | (not (renaming and palette.symmetric)))
            stack.append(np.column_stack([some[row], colours[colour]]))


def colouring_count(cells: int, palette: Palette) -> int:
    """Return about how many colourings `every_colouring` gives, with renaming."""
    return int(palette.size**cells // (math.factorial(palette.size) if palette.symmetric else 1))


class Shape:
    """A shape is a periodic object without its colours. A colouring has a column for each cell of its first phase.

    A lap is one period of the shape. Its colours may take many laps to return.
    """

    def __init__(self, cycle: Cycle, observer: Observer, palette: Palette) -> None:
        self.cycle, self.palette, self.cells = cycle, palette, cycle.phases[0]
        automaton, form = automaton_of(observer.rule), arrays.form(self.cells)
        lineage = Lineage(self.cells, range(len(self.cells)), automaton)
        images, seen = [], set()
        for generation in range(cycle.period):
            seen |= set(nodes := lineage.of(phase := cycle.at(generation)))
            if len(phase) == len(self.cells):
                tagged = np.column_stack([phase[:, :2], nodes])
                turned = (arrays.transformed(tagged, symmetry) for symmetry in automaton.symmetries)
                images += [tuple(each[:, 2].tolist()) for each in turned if arrays.form(plain(each)) == form]
            lineage.step(cycle.at(generation + 1))
        self.lap = lineage.ancestry(lineage.of(cycle.at(cycle.period)))
        self._symmetries = [lineage.ancestry(image) for image in dict.fromkeys(images)]
        self._is_still = cycle.period == 1 and not cycle.moves
        self._all_phases = lineage.ancestry(sorted(seen))

    def coloured(self, colouring: Colours) -> Cells:
        """Return the first phase's cells in a colouring."""
        return np.column_stack([self.cells[:, :2], colouring.astype(np.int64) + 1])

    def later(self, colours: Colours) -> Colours:
        """Return what some colourings are one lap later."""
        return self.palette.evaluate(self.lap, colours)

    def settled(self, colours: Colours) -> tuple[Colours, NDArray[np.int64]]:
        """Return a lasting colouring that each colouring leads to, and the laps in which that returns.

        This is Brent's method. Unlike the period detectors of `analysis`, it follows many colourings at once on the
        circuit.
        """
        if self._is_still:
            return colours.copy(), np.ones(len(colours), np.int64)
        result, laps, going = colours.copy(), np.zeros(len(colours), np.int64), np.arange(len(colours))
        mark, since, patience = colours, 0, 1
        while len(going):
            colours, since = self.later(colours), since + 1
            back = as_keys(colours) == as_keys(mark)
            result[going[back]], laps[going[back]] = colours[back], since
            going, colours, mark = going[~back], colours[~back], mark[~back]
            if since == patience:
                mark, since, patience = colours, 0, 2 * patience
            if patience > 2 * MAX_LAPS:
                raise LimitError(f"some of its colourings take over {MAX_LAPS:,} periods to return")
        return result, laps

    def images(self, lasting: Colours) -> Iterator[tuple[NDArray[np.intp], Colours]]:
        """Yield each way in which some lasting colourings can appear, but for exchanges, with the rows that they came
        from.
        """
        rows, now = np.arange(len(lasting)), lasting
        while len(rows):
            yield from ((rows, self.palette.evaluate(symmetry, now)) for symmetry in self._symmetries)
            if self._is_still:
                return
            now = self.later(now)
            going = as_keys(now) != as_keys(lasting[rows])
            rows, now = rows[going], now[going]

    def distinct_images(self, lasting: Colours) -> tuple[NDArray[np.intp], Colours]:
        """Return the rows and the colourings that `images` yields, each colouring once."""
        origins, images = map(np.concatenate, zip(*self.images(lasting), strict=True))
        if self.palette.symmetric:
            images = self.palette.renamed(images)
        rows = distinct(images)
        return origins[rows], images[rows]

    def least(self, colours: Colours) -> Colours:
        """Return, for each colouring, the one that stands for what it settles into.

        Unlike the apgcodes of `analysis.canonical`, this compares rows of colours on one fixed shape, millions at a
        time.
        """
        if self._is_still and len(self._symmetries) == 1:
            return self.palette.renamed(colours)
        best = self.settled(colours)[0]
        for rows, image in self.images(best.copy()):
            best[rows] = lesser(best[rows], self.palette.renamed(image))
        return best

    @cached_property
    def least_work(self) -> int:
        """This is about how many images of a colouring `least` compares."""
        exchanges = 1 if self.palette.symmetric else len(self.palette.exchanges) // 4
        return len(self._symmetries) * exchanges + len(self.lap.births) // 10

    def colour_counts(self, lasting: Colours) -> NDArray[np.int64]:
        """Return how many colours each lasting colouring has, over all its phases."""
        present, now = np.zeros((len(lasting), self.palette.size), bool), lasting
        for _ in range(self.settled(lasting)[1].max(initial=0)):
            np.put_along_axis(present, self.palette.evaluate(self._all_phases, now), True, axis=1)
            now = self.later(now)
        return present.sum(axis=1)  # type: ignore[no-any-return]

    def _mattering(self, cells: set[int], growing: bool = False) -> list[int]:
        """Return the cells that these descend from, however long ago."""
        while True:
            earlier = set(self.lap.towards(self.lap.outputs[cell] for cell in cells).support)
            if (earlier := earlier | cells if growing else earlier) == cells:
                return sorted(cells)
            cells = earlier

    @cached_property
    def lasting_cells(self) -> list[int]:
        """These are the cells whose colours can matter for ever."""
        return self._mattering(set(range(len(self.cells))))

    def _spread(self, some: Colours, cells: list[int]) -> Colours:
        """Return colourings of all the cells from colourings of some. The others get the first colour."""
        colours = np.zeros((len(some), len(self.cells)), np.uint8)
        colours[:, cells] = some
        return colours

    def _candidates(self, cells: list[int]) -> Iterator[Colours] | None:
        """Return chunks of colourings of some cells, which include all that last, or None if there are too many."""
        lap = self.lap.towards(self.lap.outputs[cell] for cell in cells)
        if lap.births and (image := self.palette.image(lap, _MAX_HELD)) is not None:
            return (image[start : start + _CHUNK] for start in range(0, len(image), _CHUNK))
        fits = colouring_count(len(cells), self.palette) <= MAX_TRIED
        return every_colouring(len(cells), self.palette, renaming=True) if fits else None

    def check_few(self, limit: int | None) -> None:
        """Raise LimitError if there are more colourings to try than a limit."""
        if limit is not None and self.palette.size ** len(self.lasting_cells) > limit:
            raise LimitError(f"it has more than {limit:,} colourings to try")

    def all_lasting(self) -> Colours:
        """Return every lasting colouring in its least form, in order. Raises LimitError if there are too many."""
        cells, found = self.lasting_cells, np.zeros((0, len(self.cells)), np.uint8)
        if (every := self._candidates(cells)) is None:
            raise LimitError(f"the colours of {len(cells)} of its cells last, which makes over {MAX_TRIED:,} to try")
        for some in every:
            found = np.concatenate([found, self.least(self._narrowed(self._spread(some, cells)))])
            found = found[distinct(found)]
            if len(found) > MAX_LISTED:
                raise LimitError(f"it has over {MAX_LISTED:,} colourings, which is too many to list")
        return found

    def _narrowed(self, colours: Colours) -> Colours:
        """Run colourings on while they merge quickly. Most soon become alike, and then need be followed only once."""
        while len(colours := self.later(colours)) > 1.2 * len(different := distinct(colours)):
            colours = colours[different]
        return colours[different]

    def counts(self) -> dict[int, int]:
        """Return the number of lasting colourings with each number of colours."""
        # Burnside's lemma needs every colouring to last. That is so in a still life, but not in a ship of period 1.
        if not self._is_still or self.palette.size > 8:
            counts = np.bincount(self.colour_counts(self.all_lasting()), minlength=self.palette.size + 1).tolist()
        else:
            counts = _burnside([symmetry.outputs for symmetry in self._symmetries], self.palette.exchanges.tolist())
        return dict(enumerate(counts[1:], 1))

    def periods(self, samples: int) -> tuple[dict[int, Colours], bool]:
        """Return a witness for each colour period, and whether every colouring was tried."""
        changing = {cell for cell in self.lasting_cells if self.lap.outputs[cell] != cell}
        cells, draw = self._mattering(changing, growing=True), np.random.default_rng(0)
        every = self._candidates(cells)
        sizes = (min(_CHUNK, samples - start) for start in range(0, samples, _CHUNK))
        drawn = (draw.integers(0, self.palette.size, (size, len(cells)), np.uint8) for size in sizes)
        chunks = drawn if every is None else every
        witnesses = {self.cycle.period: np.zeros(len(self.cells), np.uint8)}
        for some in chunks:
            lasting, laps = self.settled(self._narrowed(self._spread(some, cells)))
            for count, row in zip(*np.unique(laps, return_index=True), strict=True):
                witnesses.setdefault(int(count) * self.cycle.period, lasting[row])
        return dict(sorted(witnesses.items())), every is not None


def _cycles(permutation: "list[int] | tuple[int, ...]") -> list[int]:
    """Return the lengths of a permutation's cycles."""
    lengths, left = [], set(permutation)
    while left:
        item, before = min(left), len(left)
        while item in left:
            left.remove(item)
            item = permutation[item]
        lengths.append(before - len(left))
    return lengths


def _burnside(symmetries: list[tuple[int, ...]], exchanges: list[list[int]]) -> list[int]:
    """Return, by number of colours, how many colourings a symmetry and an exchange together leave alone on average.

    Such a colouring uses whole cycles of the exchange, and a cycle of cells takes a colour from one whose length
    divides its own. Inclusion and exclusion leave those that use all of the chosen cycles.
    """
    totals = [0] * (len(exchanges[0]) + 1)
    for cells, colours in itertools.product(map(_cycles, symmetries), map(_cycles, exchanges)):
        for roles in itertools.product(("unused", "excluded", "allowed"), repeat=len(colours)):
            allowed = [length for length, role in zip(colours, roles, strict=True) if role == "allowed"]
            used = sum(length for length, role in zip(colours, roles, strict=True) if role != "unused")
            ways = (sum(each for each in allowed if length % each == 0) ** cells.count(length) for length in set(cells))
            totals[used] += (-1) ** roles.count("excluded") * math.prod(ways)
    return [total // (len(symmetries) * len(exchanges)) for total in totals]


def ancestry_of(start: Cells, generations: int, observer: Observer, averaging: bool = False) -> tuple[Cells, Ancestry]:
    """Return a plain pattern some generations later, and the circuit from its cells now to its cells then."""
    lineage, cells = Lineage(start, range(len(start)), automaton_of(observer.rule), averaging), start
    for cells in observer.frames(start, generations):
        lineage.step(cells)
    cells = arrays.ordered(cells)
    return cells, lineage.ancestry(lineage.of(cells))
