"""Canonical forms: the shortest apgcode over all phases and symmetries, ties going to the first in ASCII order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.compiled import program, whole_cell_matrices
from quadrat.analysis.observer import Cycle, Observer
from quadrat.errors import LimitError
from quadrat.formats import apgcode
from quadrat.hashlife.construction import Integers
from quadrat.rules.rule import Rule, automaton_of

VERSION = 1
"""The version of the canonical form. Catalog keys depend on it, so a change needs a migration that recomputes them."""

MAX_AREA = 100_000_000
"""The most cells in the boxes of all the phases together."""
MAX_RECOLOURINGS = 20_000
_MOST_RECOLOURED_CELLS = 500_000
# A sixth of a turn can square the area of a box, and compiled code needs room for all of it.
_SMALL_SIDE = 1000
_UNMOVED = np.array([(1, 0, 0, 1)], np.int64)

Generators = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Form:
    """An apgcode, and the cells that it decodes to."""

    code: str
    cells: Cells
    phase: int = 0
    """Which of the phases it is an image of."""


def least(phases: Sequence[Cells], rule: Rule, recolour: bool = False) -> Form:
    """Return the least form, without a prefix. With `recolour`, it is also over the exchanges of colour."""
    automaton, batch = automaton_of(rule), Batch.of(phases)
    if 0 in batch.populations.tolist():
        return Form("0", arrays.NOTHING)
    sizes = batch.sizes()
    if sizes.prod(axis=1, dtype=float).sum() > MAX_AREA:
        raise LimitError(f"its phases cover more than the {MAX_AREA:,} cells that an apgcode is worked out for")
    matrices = whole_cell_matrices(automaton)
    if automaton.particle_bits and sizes.max() <= _SMALL_SIDE:
        # Compiled code can't turn particles, so it is given each image to compare as it is.
        images = (arrays.each_transformed(batch, symmetry) for symmetry in automaton.symmetries)
        forms = [_least_compiled(each, _UNMOVED, rule) for each in images]
    elif matrices is None or not automaton.has_square_cells:
        return least_in_general(batch, rule, recolour)
    elif recolour and automaton.recolourings:
        lots = ((number, lot) for number, phase in enumerate(batch) for lot in _in_each_colouring(phase, rule))
        forms = [replace(_least_compiled(lot, matrices, rule), phase=number) for number, lot in lots]
    else:
        return _least_compiled(batch, matrices, rule)
    return min(forms, key=lambda form: (len(form.code), form.code, form.phase))


def _least_compiled(phases: Batch, matrices: Integers, rule: Rule) -> Form:
    """Return the least form by compiled code, for symmetries that only move cells and keep the sides of a box."""
    work.spend(2 * len(phases.cells), 4)
    values, sizes = apgcode.state_values(rule), phases.sizes()
    side, area = int(sizes.max()), int(sizes.prod(axis=1).max())
    # A box has at most this many columns in its strips of five rows. A live one takes at most four characters with
    # the zeros before it, 39 further zeros take two, and a strip takes one.
    columns = area // 5 + side
    longest = max(values).bit_length() * (4 * max(phases.populations.tolist()) + columns // 19 + side // 5 + 4)
    digits, marks = np.zeros(columns, np.uint8), np.zeros(columns // 64 + 1, np.int64)
    codes = np.zeros((2, longest), np.uint8)
    lists, symmetries = (phases.cells, phases.starts, len(phases)), (matrices, len(matrices))
    chosen = program().call("least_code", *lists, *symmetries, np.array(values, np.int64), digits, marks, *codes)
    phase, turn = divmod(chosen, len(matrices))
    cells = arrays.transformed(phases[phase], automaton_of(rule).symmetries[turn]) if turn else phases[phase]
    return Form(codes[0].tobytes().partition(b"\0")[0].decode(), arrays.normalised(cells), phase)


def _in_each_colouring(cells: Cells, rule: Rule) -> Iterator[Batch]:
    """Yield the cells under each exchange of colours that the rule respects, in batches of a bounded size."""
    colourings, which = _colourings(cells, automaton_of(rule).recolourings)
    at_once = _MOST_RECOLOURED_CELLS // (len(cells) + 1) + 1
    for first in range(0, len(colourings), at_once):
        states = np.array(colourings[first : first + at_once], np.int64)[:, which]
        copies = np.column_stack([np.tile(cells[:, :2], (len(states), 1)), states.ravel()])
        yield Batch(copies, len(cells) * np.arange(len(states) + 1))


def least_in_general(phases: Iterable[Cells], rule: Rule, recolour: bool) -> Form:
    """Return the least form by the definition. It needs no room for an image's box, so it serves on any lattice."""
    automaton, best, seen = automaton_of(rule), None, set()
    for number, phase in enumerate(phases):
        # The images of a phase that was itself an image have all been seen.
        if arrays.form(phase) in seen:
            continue
        for symmetry in automaton.symmetries:
            image = arrays.transformed(phase, symmetry)
            if (form := arrays.form(image)) not in seen:
                seen.add(form)
                image = arrays.normalised(image)
                colourings, which = _colourings(image, automaton.recolourings if recolour else ())
                encode = apgcode.encoder(image[:, 0], image[:, 1], which, rule)
                for colours in colourings:
                    work.spend(len(image))
                    code = encode(colours)
                    if best is None or (len(code), code) < (len(best.code), best.code):
                        best = Form(code, np.column_stack([image[:, :2], np.take(colours, which)]), number)
    assert best is not None
    return best


def least_seed(cells: Cells, rule: Rule) -> Cells:
    """Return the image that comes first as a list of cells. Unlike an apgcode, that costs nothing for empty space."""
    images = (arrays.normalised(arrays.transformed(cells, symmetry)) for symmetry in automaton_of(rule).symmetries)
    recoloured = (each for image in images for lot in _in_each_colouring(image, rule) for each in lot)
    return min(recoloured, key=lambda image: (arrays.size(image)[::-1], image.astype(">i8").tobytes()))


def _colourings(cells: Cells, generators: Generators) -> tuple[list[tuple[int, ...]], Integers]:
    """Return each way of exchanging the states that the cells have, and which of those states each cell has."""
    states, which = np.unique(cells[:, 2], return_inverse=True)
    return orbit(tuple(states.tolist()), generators), which


@lru_cache(maxsize=256)
def orbit(states: tuple[int, ...], generators: Generators) -> list[tuple[int, ...]]:
    """Return all that some states become under the exchanges of colour that the generators make."""
    images, seen = [states], {states}
    for image in images:
        for further in (tuple(generator[state] for state in image) for generator in generators):
            if further not in seen:
                if len(seen) == MAX_RECOLOURINGS:
                    raise LimitError(f"its colours can be exchanged in more than {MAX_RECOLOURINGS:,} ways")
                seen.add(further)
                images.append(further)
    return images


def of_cycle(cycle: Cycle, observer: Observer, recolour: bool = False) -> Form:
    """Return a cycle's apgcode, with its prefix. Where the background flashes, only even generations are written."""
    phases = cycle.phases if observer.stride == 1 else cycle.phases[observer.parity :: observer.stride]
    form = least(phases, observer.rule, recolour)
    prefix = f"xq{cycle.period}" if cycle.moves else f"xp{cycle.period}" if cycle.period > 1 else f"xs{len(form.cells)}"
    return Form(f"{prefix}_{form.code}", form.cells, observer.parity + observer.stride * form.phase)
