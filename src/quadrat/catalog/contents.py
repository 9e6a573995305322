"""Finding the entries that contain a pattern.

A still life, oscillator or spaceship is looked for as a part: in any of its phases, with no other cell touching it.
Anything else is a fragment, whose whole box must match. The index gives candidates, which are then tested exactly.
An entry that has a tree is in no index, and is searched node by node.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis import fragments as geometry
from quadrat.analysis.cells import Batch, Cells
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries, fragment_index
from quadrat.errors import LimitError, QuadratError, warn
from quadrat.hashlife import algebra, matching
from quadrat.hashlife.pattern import Pattern, beside, parity_of, tree_of
from quadrat.rules.rule import Rule, automaton_of
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.store import fragments, objects, queries
from quadrat.store.database import Database
from quadrat.store.selection import Containing

MAX_CELLS, MAX_SIZE, MAX_PERIOD = 10_000, 1000, 256
# SQLite limits how many queries one statement may intersect, and this many islands leave few candidates.
_MOST_ISLANDS = 100


def containing(database: Database, pattern: Pattern, others: queries.Filters) -> Containing:
    """Return the entries that contain a pattern, and warn of any that could not be searched to the end.

    Of the entries that have trees, only those that pass the `others` among a query's filters are searched.
    """
    if not isinstance(pattern, Pattern):
        raise QuadratError(f"contains must be a Pattern, not {type(pattern).__name__}")
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    if not 0 < pattern.population <= MAX_CELLS or max(width, height) > MAX_SIZE:
        raise LimitError(f"what is looked for must have 1 to {MAX_CELLS:,} cells, and be at most {MAX_SIZE:,} across")
    rule = entries.rule_of(entries.stored_rule(pattern.rule))
    cells = arrays.of_pattern(pattern.shifted(-x, -y))
    cycle = Observer(rule, parity_of(pattern)).cycle(cells, MAX_PERIOD)
    phases, is_part = cycle.phases if cycle else [cells], cycle is not None
    is_plain = fragment_index.is_indexed(rule) and len(np.unique(cells[:, 2])) == 1
    if is_plain:
        images = _images(map(arrays.plain, phases), SQUARE)
        islands, candidates = _from_index(database, phases, is_part)
    else:
        # States and lattices mean nothing in other rules, so the entries of its own are gone through one by one.
        images = _images(_in_each_colouring(phases, rule), automaton_of(rule).symmetries)
        islands, candidates = [], set(database.read(queries.numbers, {"rule": rule.digest}))
    with_trees = set(database.read(objects.with_trees))
    holders, unsure = _tested(database, candidates - with_trees, images, is_part, is_plain)
    for number in _passing(database, with_trees if is_plain else with_trees & candidates, others):
        try:
            if _tree_holds(database, number, images, is_part, is_plain):
                holders.append(number)
        except LimitError:
            unsure.add(number)
    if is_plain:
        unsure.update(database.read(fragments.cut_short, islands))
    unsure.difference_update(holders)
    if unsure:
        listed = ", ".join(map(str, sorted(unsure)[:10])) + (
            f" and {len(unsure) - 10:,} more" if len(unsure) > 10 else ""
        )
        warn(
            f"an entry's phases are searched as far as {fragment_index.MAX_CELLS:,} cells in all, "
            f"so the pattern may also be in a later phase of entry {listed}"
        )
    return Containing(islands, holders)


def _from_index(database: Database, phases: Sequence[Cells], is_part: bool) -> tuple[list[int], set[int]]:
    """Return the islands that show a pattern of one colour to be there, and the ids of the entries that need a test.

    Entries that are missing from the index are among those.
    """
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
    return islands, candidates


def _in_each_colouring(phases: Sequence[Cells], rule: Rule) -> Iterator[Cells]:
    for exchange in canonical.orbit(tuple(range(rule.states)), automaton_of(rule).recolourings):
        yield from (np.column_stack([cells[:, :2], np.take(exchange, cells[:, 2])]) for cells in phases)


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


def _passing(database: Database, numbers: set[int], filters: queries.Filters) -> list[int]:
    """Return those of some ids whose entries pass the filters."""
    if not numbers:
        return []
    # A filter of ids that the user gave takes the place of this one.
    return sorted(numbers.intersection(database.read(queries.numbers, {"id": list(numbers), **filters})))


def _tree_holds(database: Database, number: int, images: list[Cells], is_part: bool, plain: bool) -> bool:
    """Return whether an entry that has a tree holds one of the images, or raise LimitError if it can't be told."""
    for record in database.read(objects.numbered, [number]):
        if plain and not fragment_index.is_indexed(entries.rule_of(record.rule)):
            break
        phase, total = entries.pattern_of(database.read(objects.with_nodes, record)), 0
        parts = [tree_of(beside(phase, arrays.to_pattern(image, phase.rule))) for image in images]
        for generation in range(record.entry.period or 1):
            if total > fragment_index.MAX_CELLS:
                raise LimitError("its phases have too many cells in all")
            phase = phase.advanced(min(generation, 1))
            # A wide pattern of few cells takes as long as one that has just too many to list.
            field, total = tree_of(phase), total + max(phase.population, arrays.MAX_POPULATION)
            if plain and phase.rule.states > 2:
                with field.universe.working():
                    field = algebra.recoloured(field, [0] + [1] * (phase.rule.states - 1))
            if matching.holds(field, parts, 1 if is_part else None):
                return True
    return False
