"""Rows of cells as text, with or without run counts: the body of RLE, MCell, plaintext and Life 1.05."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from quadrat.counts import abbreviated
from quadrat.errors import LimitError, quoted
from quadrat.formats.native import structs
from quadrat.formats.native.structs import BAD, DIGIT, PREFIX, ROW_END, SKIP
from quadrat.formats.source import Source, line_of, placed, scanners
from quadrat.hashlife import measurement
from quadrat.hashlife.construction import MAX_COORDINATE, MAX_RUN, Canvas, Integers
from quadrat.hashlife.measurement import Box, Cells
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern, make_pattern, pattern_layers
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.universe import Universe
from quadrat.rules.rule import Rule, automaton_of

MAX_LISTED_CELLS = 50_000_000
CUT_SHORT = "the data ends inside a run count; it is cut short"
_ROOM = 1 << 15

COUNTED = {**dict.fromkeys("0123456789", DIGIT), **dict.fromkeys(" \t\n\r\v\f", SKIP), "$": ROW_END}
STATE_LETTERS = {".": 0, **{letter: state for state, letter in enumerate("ABCDEFGHIJKLMNOPQRSTUVWX", 1)}}


def alphabet(meanings: Mapping[str, int], prefixes: str = "") -> Integers:
    table = np.full(256, BAD, np.int64)
    for character, meaning in {**meanings, **{p: PREFIX - n for n, p in enumerate(prefixes)}}.items():
        table[ord(character)] = meaning
    return table


class LiveRuns(NamedTuple):
    """Runs of live cells. The arrays are used again for the next ones."""

    xs: Integers
    ys: Integers
    lengths: Integers
    states: Integers
    is_cut_short: bool
    """Whether the text then ends in a count with nothing to count."""


def pattern_of(text: str, meanings: Integers, rule: Rule, source: Source, notes: Notes) -> Pattern:
    """Return the pattern whose cells a text lists, where the format gives it no position."""

    def build(universe: Universe) -> Quadtree:
        canvas = Canvas(universe)
        if not paint(canvas, text, meanings, rule, source):
            raise source.error(text.count("\n"), CUT_SHORT)
        return placed(canvas.finish(), rule)

    return make_pattern(rule, build, notes=notes)


def paint(
    canvas: Canvas, text: str, meanings: Integers, rule: Rule, source: Source, corner: tuple[int, int] = (0, 0)
) -> bool:
    """Paint the cells that `text` lists. Return False if it ends in a count with nothing to count."""
    for runs in scanned(text, meanings, rule, source):
        _paint_runs(canvas, runs.xs + corner[0], runs.ys + corner[1], runs.lengths, runs.states)
        if runs.is_cut_short:
            return False
    return True


def _paint_runs(canvas: Canvas, xs: Integers, ys: Integers, lengths: Integers, states: Integers) -> None:
    """Do what `canvas.paint` does, several times as fast where the runs are short and in reading order."""
    universe, most = canvas.universe, 2 * len(xs)
    places, bits = np.empty((most, 2), np.int64), np.empty((most, universe.planes), np.int64)
    sizes = len(xs), universe.leaf_level, universe.planes
    count = scanners().call("cut_runs", xs, ys, lengths, states, *sizes, places, bits)
    if count < 0:
        canvas.paint(xs, ys, lengths, states.astype(np.uint8))
    else:
        columns, ys = places[:count].T.copy()
        canvas.paint_rows(columns, ys, bits[:count], runs=len(xs))


def scanned(text: str, meanings: Integers, rule: Rule, source: Source) -> Iterator[LiveRuns]:
    # One byte for each character keeps positions the same in both.
    data = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
    room = min(_ROOM, len(data) + 1)
    scan = structs.Scan(states=rule.states, longest_run=MAX_RUN, farthest=MAX_COORDINATE)
    out, status = np.empty((4, room), np.int64), structs.OUTPUT_FULL
    while status == structs.OUTPUT_FULL:
        status = scanners().call("scan_runs", scan, data, len(data), meanings, out, room)
        if status == structs.BAD_STATE:
            raise source.state_error(line_of(text, scan.position), scan.value, rule)
        if status not in (structs.FINISHED, structs.OUTPUT_FULL, structs.UNFINISHED):
            faults = {
                structs.BAD_CHARACTER: f"unexpected {quoted(text[scan.position])} among the cells",
                structs.BAD_COUNT: "a run count is 0",
                structs.LONG_RUN: f"a run of live cells is longer than the limit of {MAX_RUN:,}",
                structs.TOO_FAR: f"the pattern is more than {abbreviated(MAX_COORDINATE)} across, which is the limit",
            }
            raise source.error(line_of(text, scan.position), faults[status])
        xs, ys, lengths, states = out[:, : scan.written]
        yield LiveRuns(xs, ys, lengths, states, status == structs.UNFINISHED)


def listable_box(pattern: Pattern, title: str, most_cells: int = MAX_LISTED_CELLS) -> Box:
    """Return the pattern's box, if a format that lists its cells one by one can hold it."""
    box = pattern.bbox or (0, 0, 0, 0)
    if pattern.population > most_cells:
        raise too_large(title, f"has {abbreviated(pattern.population)} cells, and the limit is {most_cells:,}")
    if max(box[2:]) >= MAX_COORDINATE:
        size, most = abbreviated(max(box[2:])), abbreviated(MAX_COORDINATE)
        raise too_large(title, f"is {size} across, and the limit is {most}")
    return box


def anchored_box(pattern: Pattern, title: str) -> Box:
    """Return the box to write, for a format whose readers put its top-left cell where they like.

    In a Margolus rule they take that cell for a block's top-left one, so the box may need an empty row and column.
    """
    x, y, width, height = listable_box(pattern, title)
    if not automaton_of(pattern.rule).has_blocks:
        return x, y, width, height
    left, above = (x - pattern.generation) % 2, (y - pattern.generation) % 2
    return x - left, y - above, width + left, height + above


def too_large(title: str, reason: str) -> LimitError:
    return LimitError(f"the pattern is too large for {title}: it {reason}; save it as macrocell (.mc or .mc.gz)")


def cells_from(pattern: Pattern, x: int, y: int) -> Iterator[Cells]:
    """Yield the live cells in reading order, with 64-bit coordinates taken from (x, y)."""
    for cells in measurement.live_cells(pattern_layers(pattern), x, y):
        yield Cells(cells.xs.astype(np.int64), cells.ys.astype(np.int64), cells.states)
