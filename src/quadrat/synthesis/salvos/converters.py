"""Converters: trying a salvo that changed one object on every other that looks the same where it is first touched.

A converter is the quick, forward kind of component. It keeps only the 3 by 3 cells round the first one touched, and
leaves the rest to the salvo filter. So it also serves for candidates with debris, and finds unforeseen products.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from quadrat.hashlife.construction import Integers
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.salvos.native.structs import LARGE
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoFilter, unpacked
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps.gliders import Glider

Converter = tuple[int, tuple[Glider, ...]]
"""The cells round the origin as nine bits, and the gliders."""

_FRAMES, _KEPT = 40, 2


def surroundings(cells: Integers) -> Integers:
    """Return, for each cell, the nine bits of the cells round it."""
    offsets = cells[None, :, :2] - cells[:, None, :2]
    bits = np.where(abs(offsets).max(axis=2) <= 1, 1 << (offsets @ (1, 3) + 4) % 9, 0)
    found: Integers = bits.sum(axis=1)
    return found


def converter_of(candidate: Candidate, salvo_filter: SalvoFilter) -> Converter | None:
    """Return a candidate's converter, or None unless it soon reaches a still life and leaves some of it standing."""
    target = salvo_filter.target(candidate.input)
    if target.is_nothing or len(target.phases) > 1:
        return None
    _, (frames,) = salvo_filter.film(candidate.input, np.array([candidate.gliders]), _FRAMES)
    (still,) = target.rows(LARGE)
    near = still | np.roll(still, 1) | np.roll(still, -1)
    changes = (frames ^ still) & (near | near << 1 | near >> 1)
    if not changes.any() or np.bitwise_count(np.bitwise_and.reduce(frames) & still).sum() < _KEPT:
        return None
    ys, xs = np.nonzero(unpacked(changes[changes.any(axis=1).argmax()]))
    cells, changed = target.phases[0], np.column_stack([xs, ys]) + target.corner(LARGE)
    nearest = ((cells[:, None, :2] - changed) ** 2).sum(axis=2).min(axis=1).argmin()
    gliders = flight.shifted(np.array(candidate.gliders), *-cells[nearest, :2])
    return int(surroundings(cells)[nearest]), flight.listed(gliders)


class Converters:
    """This is a list of converters, held as arrays for each number of gliders."""

    def __init__(self, converters: Iterable[Converter]) -> None:
        by_size = defaultdict(list)
        for number, (bits, gliders) in enumerate(converters):
            by_size[len(gliders)].append((number, bits, gliders))
        self._arrays = {size: tuple(map(np.array, zip(*found, strict=True))) for size, found in by_size.items()}
        self._turned: dict[int, tuple[Integers, Integers, Integers]] = {}

    @property
    def sizes(self) -> list[int]:
        return sorted(self._arrays)

    def placed(self, code: str, size: int, first: int, salvo_filter: SalvoFilter) -> Integers:
        """Return the salvos that fit an object, from the converters of this size that are `first` or later in
        the list.
        """
        numbers, bits, salvos = self._images(size)
        cells, skipped = salvo_filter.target(code).phases[0][:, :2], np.searchsorted(numbers, first)
        chosen, places = np.nonzero(bits[skipped:, None] == surroundings(cells))
        return flight.shifted(salvos[skipped + chosen], *cells[places].T[..., None])

    def _images(self, size: int) -> tuple[Integers, Integers, Integers]:
        """Return the eight images of each converter of a size: its place in the list, its nine bits, and its
        gliders.
        """
        if size not in self._turned:
            numbers, bits, salvos = self._arrays[size]
            around = [[each(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)] for each in SQUARE]
            weights = np.array([[1 << x + 3 * y + 4 for x, y in places] for places in around])
            images = np.stack([flight.mapped(salvos, flight.image_table(each.matrix, 0, 0)) for each in SQUARE], axis=1)
            turned = (bits[:, None] >> np.arange(9) & 1) @ weights.T
            self._turned[size] = numbers.repeat(len(SQUARE)), turned.ravel(), images.reshape(-1, size, 3)
        return self._turned[size]
