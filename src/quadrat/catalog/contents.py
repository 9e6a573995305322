"""The entries that contain a pattern.

A still life, oscillator or spaceship is looked for as a part: in any of its phases, with no other cell touching it.
Anything else is a fragment, whose whole box must match. The indexes give candidates, which are then tested exactly.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries, fragment_index
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife.pattern import Pattern, parity_of
from quadrat.jobs.workers import Work, Workers, in_order
from quadrat.rules.rule import Rule, automaton_of
from quadrat.rules.symmetry import SQUARE, Symmetry
from quadrat.store import fragments, objects, queries
from quadrat.store.database import Connection, Database
from quadrat.store.fragments import Sketch
from quadrat.store.queries import Containing
from quadrat.store.records import Record

MAX_CELLS, MAX_SIZE, MAX_PERIOD = 10_000, 1000, 256
# With more entries than this to index, the wait is explained.
_MANY = 5000


def containing(database: Database, pattern: Pattern) -> Containing:
    if not isinstance(pattern, Pattern):
        raise QuadratError(f"contains must be a Pattern, not {type(pattern).__name__}")
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    if not 0 < pattern.population <= MAX_CELLS or max(width, height) > MAX_SIZE:
        raise LimitError(f"what is looked for must have 1 to {MAX_CELLS:,} cells, and be at most {MAX_SIZE:,} across")
    rule = entries.rule_of(entries.stored_rule(pattern.rule))
    cells = arrays.of_pattern(pattern.shifted(-x, -y))
    cycle = Observer(rule, parity_of(pattern)).cycle(cells, MAX_PERIOD)
    phases, is_part = cycle.phases if cycle else [cells], cycle is not None
    if not fragment_index.is_indexed(rule) or len(np.unique(cells[:, 2])) > 1:
        return _in_own_rule(database, rule, phases, is_part)

    images = _images(map(arrays.plain, phases), SQUARE)
    _catch_up(database)
    # A phase that is one island needs no test, since its digest stands for just that island with nothing touching it.
    islands, candidates = [], set(database.read(fragments.waiting))
    if is_part:
        for digests in map(fragment_index.island_digests, phases):
            if len(digests) == 1:
                islands += digests
            else:
                candidates.update(database.read(fragments.with_islands, sorted(set(digests))[:100]))
    else:
        candidates.update(database.read(_with_windows, fragment_index.window_bits(cells, is_fragment=True)))

    def is_holder(record: Record) -> bool:
        theirs = fragment_index.phases_of(record) if fragment_index.is_indexed(entries.rule_of(record.rule)) else []
        return bool(theirs) and fragment_index.holds([arrays.plain(phase) for phase in theirs], images, is_part)

    return Containing(islands, [record.entry.id for record in _records(database, candidates) if is_holder(record)])


def _in_own_rule(database: Database, rule: Rule, phases: Sequence[Cells], is_part: bool) -> Containing:
    """States and lattices mean something only in their own rule, whose entries are gone through one by one."""
    automaton = automaton_of(rule)
    recoloured = []
    for exchange in canonical.orbit(tuple(range(rule.states)), automaton.recolourings):
        recoloured += [np.column_stack([cells[:, :2], np.take(exchange, cells[:, 2])]) for cells in phases]
    images = _images(recoloured, automaton.symmetries)
    numbers = database.read(queries.numbers, {"rule": rule.digest})
    holders = []
    for record in _records(database, numbers):
        if (theirs := fragment_index.phases_of(record)) and fragment_index.holds(theirs, images, is_part):
            holders.append(record.entry.id)
    return Containing([], holders)


def _images(phases: Iterable[Cells], symmetries: Iterable[Symmetry]) -> list[Cells]:
    images = (arrays.transformed(cells, symmetry) for cells in phases for symmetry in symmetries)
    return list({arrays.form(image): image for image in images}.values())


def _with_windows(connection: Connection, wanted: bytes) -> list[int]:
    bits = int.from_bytes(wanted)
    return [number for number, theirs in fragments.windows(connection) if int.from_bytes(theirs) & bits == bits]


def _records(database: Database, numbers: Iterable[int]) -> Iterable[Record]:
    ordered = sorted(numbers)
    for start in range(0, len(ordered), objects.PAGE):
        yield from database.read(objects.numbered, ordered[start : start + objects.PAGE])


def _catch_up(database: Database) -> None:
    """Index the entries that have come since the last such query. In a read-only catalog they are tested instead."""
    if not database.writable or not (waiting := database.read(fragments.waiting)):
        return
    if len(waiting) > _MANY:
        logging.getLogger("quadrat").warning("Indexing the parts of %s new entries...", f"{len(waiting):,}")
    held: dict[int, Record] = {}

    def work_for(start: int, stop: int) -> Work[list[Sketch]]:
        present = {record.entry.id: record for record in database.read(objects.numbered, waiting[start:stop])}
        if len(present) < stop - start:
            raise QuadratError("entries were deleted while the catalog was being indexed; try again")
        held.update({place: present[waiting[place]] for place in range(start, stop)})
        return partial(fragment_index.sketch_shard, [held[place] for place in range(start, stop)])

    workers = Workers(None if len(waiting) > _MANY else 1)
    with closing(in_order(work_for, 0, len(waiting), workers, objects.PAGE)) as shards:
        for done, made in shards:
            records = [held.pop(place) for place in range(done - len(made), done)]
            database.write(
                fragments.put, [(r.entry.id, r.key, sketch) for r, sketch in zip(records, made, strict=True)]
            )
