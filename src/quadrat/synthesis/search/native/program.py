"""Sifting glider collisions for those that leave something not seen before, plain or in colour."""

from ctypes import c_int64

from quadrat.hashlife.native.structs import Words
from quadrat.jit.compiler import Exports, Pointer, inlined, native
from quadrat.jit.intrinsics import at, item, mix
from quadrat.search.field.native import patch, shapes, strips
from quadrat.search.field.native.structs import DONE, FULL, PAUSED, Workspace
from quadrat.synthesis.search.native.structs import Collisions

_LONGEST_PERIOD = 30
# Colours may go on changing for a while after the shape has settled, and then take some laps to return.
_COLOURS_SETTLE, _COLOUR_LAPS = 48, 12
_SALT = 0x2D358DCCAA6C78A5


@inlined
def _put(space: Workspace, batch: Collisions, colouring: Pointer) -> None:
    cells, places = space.clusters.cells, at(batch.places, 2 * batch.size * batch.done)
    for i in range(batch.size):
        cells[3 * i], cells[3 * i + 1], cells[3 * i + 2] = places[2 * i], places[2 * i + 1], colouring[i]
    strips.put(space.strips, cells, batch.size)


@native
def _product(space: Workspace, batch: Collisions) -> int:
    """Return the species that a collision leaves, or 0 if it is not wanted. `generation` is one by which it
    was made.
    """
    field, cells, earlier = space.strips, space.clusters.cells, -1
    _put(space, batch, batch.colourings)
    space.generation, count = 0, 0
    while field.queued and space.generation < batch.generations:
        for _ in range(3):
            strips.step(field)
        space.generation += 3 * strips.REACH
        count = strips.population(field)
        if count > batch.most_cells or field.overflowed:
            return 0
        if space.generation == batch.generations - 60:
            earlier = count
    if not 0 < count <= batch.largest or (field.queued and count != earlier):
        return 0
    period = shapes.period_of(space, cells, strips.take(field, cells), _LONGEST_PERIOD, 1)
    if not period:
        return 0
    single = batch.any_object and patch.group_trace(space.bench, 2, space.parts) and space.parts.count == 1
    species = shapes.species_of(space, cells, count, period, single or batch.any_constellation)
    return species if single or batch.any_constellation or item(space.shapes, species).count else 0


@inlined
def _report(batch: Collisions, mark: int) -> None:
    batch.hits[2 * batch.hit_count], batch.hits[2 * batch.hit_count + 1] = batch.done, mark
    batch.hit_count += 1


@inlined
def _report_once(space: Workspace, batch: Collisions, species: int) -> None:
    shape = item(space.shapes, species)
    if species and not shape.sampled:
        shape.sampled = 1
        _report(batch, shape.key)


@native
def _colouring(colour: Workspace, batch: Collisions, generations: int, period: int) -> None:
    """Try each colouring but the plain one. If the first of them leaves a single colour, the others are spared."""
    field, cells, function = colour.strips, colour.clusters.cells, 0
    for colouring in range(1, batch.colouring_count):
        _put(colour, batch, at(batch.colourings, colouring * batch.size))
        for _ in range((generations + _COLOURS_SETTLE) // strips.REACH):
            strips.step(field)
        count, mixed = strips.take(field, cells), False
        for i in range(count):
            mixed |= cells[3 * i + 2] != cells[2]
        laps = shapes.period_of(colour, cells, count, _COLOUR_LAPS * period, 0) if mixed else 0
        species = shapes.species_of(colour, cells, count, laps, 1) if laps else 0
        if colouring == 1 and not mixed:
            return
        function = mix(function ^ _SALT, item(colour.shapes, species).key ^ _SALT)
        if not batch.by_function:
            _report_once(colour, batch, species)
    if batch.by_function:
        _report(batch, function)


def run_collisions(space: Workspace, colour: Workspace, batch: Collisions, effort: int) -> int:
    """Go on until they are DONE, a table of shapes is FULL, or `effort` tiles have been stepped."""
    while batch.done < batch.count:
        if effort < 0 or batch.hit_count + batch.colouring_count > batch.hit_capacity:
            return PAUSED
        species = _product(space, batch)
        if species:
            _report_once(space, batch, species)
            _colouring(colour, batch, space.generation, item(space.shapes, species).period)
        if space.full or colour.full:
            return FULL
        batch.done, effort = batch.done + 1, effort - space.strips.work * (4 if species else 1)
    return DONE


def want(space: Workspace, cells: Pointer, count: int, period: int) -> int:
    """Mark a species as wanted, which it is while its count isn't 0."""
    item(space.shapes, shapes.species_of(space, cells, count, period, 1)).count = 1
    return 0


EXPORTS: Exports = {
    run_collisions: (Workspace, Workspace, Collisions, c_int64),
    want: (Workspace, Words, c_int64, c_int64),
}
