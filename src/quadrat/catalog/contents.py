"""Finding the entries that contain a pattern.

A still life, oscillator or spaceship is looked for as a part: in any of its phases, with no other cell touching it.
Anything else is a fragment, whose whole box must match. The index gives candidates, which are then tested exactly.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis import fragments as geometry
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries, fragment_index
from quadrat.errors import LimitError, QuadratError, warn
from quadrat.hashlife.pattern import Pattern, parity_of
from quadrat.rules.rule import Rule, automaton_of
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.store import fragments, objects, queries
from quadrat.store.database import Database
from quadrat.store.selection import Containing

MAX_CELLS, MAX_SIZE, MAX_PERIOD = 10_000, 1000, 256
# SQLite limits how many queries one statement may intersect, and this many islands leave few candidates.
_MOST_ISLANDS = 100


def containing(database: Database, pattern: Pattern) -> Containing:
    """Return the entries that contain a pattern, and warn of any that could not be searched to the end."""
    if not isinstance(pattern, Pattern):
        raise QuadratError(f"contains must be a Pattern, not {type(pattern).__name__}")
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    if not 0 < pattern.population <= MAX_CELLS or max(width, height) > MAX_SIZE:
        raise LimitError(f"what is looked for must have 1 to {MAX_CELLS:,} cells, and be at most {MAX_SIZE:,} across")
    rule = entries.rule_of(entries.stored_rule(pattern.rule))
    cells = arrays.of_pattern(pattern.shifted(-x, -y))
    cycle = Observer(rule, parity_of(pattern)).cycle(cells, MAX_PERIOD)
    phases, is_part = cycle.phases if cycle else [cells], cycle is not None
    if fragment_index.is_indexed(rule) and len(np.unique(cells[:, 2])) == 1:
        found, unsure = _in_any_rule(database, phases, is_part)
    else:
        found, unsure = _in_own_rule(database, rule, phases, is_part)
    if unsure:
        listed = ", ".join(map(str, sorted(unsure)[:10])) + (
            f" and {len(unsure) - 10:,} more" if len(unsure) > 10 else ""
        )
        warn(
            f"an entry's phases are searched as far as {fragment_index.MAX_CELLS:,} cells in all, "
            f"so the pattern may also be in a later phase of entry {listed}"
        )
    return found


def _in_any_rule(database: Database, phases: Sequence[Cells], is_part: bool) -> tuple[Containing, set[int]]:
    """Look a pattern of one colour up in the index. Entries that are missing from the index are tested one by one."""
    if database.writable:
        fragment_index.update(database)
    islands, candidates = list[int](), set(database.read(fragments.waiting))
    if is_part:
        for phase in phases:
            digests = geometry.island_digests(Batch.of([phase]))
            # A digest stands for just that island with nothing touching it, so a phase of one island needs no test.
            if len(digests) == 1:
                islands += digests
            elif digests:
                candidates.update(database.read(fragments.with_islands, sorted(set(digests))[:_MOST_ISLANDS]))
    else:
        candidates.update(database.read(fragments.with_windows, geometry.needed_bits(phases[0])))
    holders, unsure = _tested(database, candidates, _images(map(arrays.plain, phases), SQUARE), is_part, plain=True)
    unsure.update(database.read(fragments.cut_short, islands))
    return Containing(islands, holders), unsure.difference(holders)


def _in_own_rule(database: Database, rule: Rule, phases: Sequence[Cells], is_part: bool) -> tuple[Containing, set[int]]:
    """Go through the entries of a pattern's own rule one by one, since states and lattices mean nothing in others."""
    automaton, recoloured = automaton_of(rule), []
    for exchange in canonical.orbit(tuple(range(rule.states)), automaton.recolourings):
        recoloured += [np.column_stack([cells[:, :2], np.take(exchange, cells[:, 2])]) for cells in phases]
    numbers = database.read(queries.numbers, {"rule": rule.digest})
    holders, unsure = _tested(database, numbers, _images(recoloured, automaton.symmetries), is_part, plain=False)
    return Containing([], holders), unsure


def _images(phases: Iterable[Cells], symmetries: Iterable[Symmetry]) -> list[Cells]:
    images = (arrays.transformed(cells, symmetry) for cells in phases for symmetry in symmetries)
    return list({arrays.form(image): image for image in images if len(image)}.values())


def _tested(
    database: Database, numbers: Iterable[int], images: list[Cells], is_part: bool, plain: bool
) -> tuple[list[int], set[int]]:
    """Return the ids of the entries that hold one of the images, and of those whose search was cut short."""
    holders, unsure, observers = [], set(), fragment_index.new_observers()
    for page in objects.pages(sorted(numbers)):
        for record in database.read(fragments.outlines, page):
            pieces = fragment_index.phases_of(record, observers)
            if plain:
                if not fragment_index.is_indexed(observers(record.rule, 0).rule):
                    continue
                pieces = (Batch(arrays.plain(piece.cells), piece.starts) for piece in pieces)
            try:
                if any(geometry.holds(piece, images, is_part) for piece in pieces):
                    holders.append(record.entry.id)
            except LimitError:
                unsure.add(record.entry.id)
    return holders, unsure
