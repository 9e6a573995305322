"""Run-length encoding, with Golly's extensions for states, position and generation."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from quadrat.counts import from_digits, to_digits
from quadrat.errors import FormatError, LimitError, quoted, warn
from quadrat.formats import rle_header, run_length
from quadrat.formats.source import (
    LazyPattern,
    NoteReader,
    Source,
    cut_to_grid,
    fits,
    harmless_shift,
    line_of,
    lines_of,
    moved_onto_grid,
    placed,
    tagged_lines,
)
from quadrat.hashlife import algebra
from quadrat.hashlife.construction import MAX_RUN, Canvas, Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.measurement import Cells
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern, make_pattern, notes_of
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.universe import Universe
from quadrat.rules.rule import Rule, automaton_of, grid_of

MAX_DECODED_CELLS = 200_000

_ALPHABET = run_length.alphabet(
    {**run_length.COUNTED, **run_length.STATE_LETTERS, "b": 0, "o": 1, "z": 1}, "pqrstuvwxy"
)
_LINE_WIDTH = 70
_GOLLY_RANGE = 10**9
_STRIDE = 4096

# With no header to announce them, cells must look unlike prose: no spaces, and a count or a row's end.
_BARE = r"(?m)^[ \t]*(?=[^\n]*[0-9$]|[bo]+!)((?:[0-9bo$.A-Xp-y]++[ \t]*+\n?[ \t]*+)++)!"
_CELL_LINE = r"(?m)^[ \t]*[0-9bo$.A-Xp-y]"
_COMMENT = re.compile(r"(?m)^[ \t]*(#.*)")


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    headers = rle_header.find(text)
    if first := next(headers, None):
        starts: Iterator[int] = (with_its_comments(text, match.start()) for match in chain([first], headers))
    else:
        starts = _bare_starts(text)
    for part, within in source.parts(text, starts):
        yield partial(_read_one, part, within)


def _bare_starts(text: str) -> Iterator[int]:
    """Yield where each pattern begins in a list that has no headers."""
    position = 0
    while (end := _closing_mark(text, position)) < len(text):
        first = re.compile(_CELL_LINE).search(text, position, end)
        if first and (position == 0 or re.compile(_BARE).match(text, first.start())):
            yield with_its_comments(text, first.start())
        position = text.find("\n", end) + 1 or len(text)


def with_its_comments(text: str, start: int) -> int:
    """Return where the comments above a pattern's first line begin.

    Comments that touch the previous pattern, and not this one, are the previous pattern's.
    """
    settled = start
    gap = False
    while start:
        previous = text.rfind("\n", 0, start - 1) + 1
        line = text[previous:start].strip()
        if line and not line.startswith("#"):
            return settled if gap else start
        if not line:
            settled, gap = start, True
            previous = _before_blank_lines(text, previous)
        start = previous
    return 0


def _before_blank_lines(text: str, start: int) -> int:
    """Return where a long gap begins, going back in strides. It may stop a few lines short."""
    while start > _STRIDE and text[start - _STRIDE : start].isspace():
        line_start = text.find("\n", start - _STRIDE, start - 1) + 1
        if not line_start:
            break
        start = line_start
    return start


def _closing_mark(text: str, start: int) -> int:
    """Return the position of the first ! that isn't in a comment, or the end of the text."""
    while (mark := text.find("!", start)) >= 0:
        if not _COMMENT.match(text, text.rfind("\n", 0, mark) + 1):
            return mark
        start = text.find("\n", mark) + 1 or len(text)
    return len(text)


class _Preamble:
    def __init__(self) -> None:
        self.rule: str | None = None
        self.rule_line = 0
        self.size = 0, 0
        self.position: tuple[int, int] | None = None
        self.offset: tuple[int, int] | None = None
        """XLife's position, which Golly ignores."""
        self.generation = 0
        self.notes = NoteReader()
        self.has_free_comments = False

    def read_comment(self, line: str, number: int, source: Source) -> None:
        # Golly reads #CXRLE only at the very top. Archives put #N, #O and #C above it, so those may come first.
        if line[:6].upper() == "#CXRLE" and self.has_free_comments:
            source.warn(f"line {source.first_line + number}: #CXRLE is not at the top, so it is left out, as in Golly")
        elif line[:6].upper() == "#CXRLE":
            self._read_extension(line[6:], number, source)
        elif offset := re.fullmatch(r"#[PR]\s+([+-]?[0-9]+)[\s,]+([+-]?[0-9]+)", line):
            self.offset = self.offset or (from_digits(offset[1]), from_digits(offset[2]))
        elif rule := re.fullmatch(r"#r\s+(.+)|#R\s+(\S*/\S*)", line):
            self.rule, self.rule_line = rule[1] or rule[2], number
        else:
            self.has_free_comments |= not line[1:2].isalpha()
            self.notes.tagged(line)

    def _read_extension(self, text: str, number: int, source: Source) -> None:
        for key, value in rle_header.fields(text):
            position = re.fullmatch(r"([+-]?[0-9]+)\s*,\s*([+-]?[0-9]+)", value)
            if key == "pos" and position:
                self.position = from_digits(position[1]), from_digits(position[2])
            elif key == "gen" and re.fullmatch(r"[+-]?[0-9]+(,[0-9]{3})*", value):
                self.generation = from_digits(value.replace(",", ""))
            elif key in ("pos", "gen", ""):
                raise source.error(number, f"expected Pos=X,Y or Gen=N after #CXRLE, but found {quoted(value)}")


def _read_one(text: str, source: Source) -> Pattern:
    found = next(rle_header.find(text), None)
    header = rle_header.read(found, source) if found else None
    header_start, start = (found.start(), header.end) if found and header else (0, 0)
    end = _closing_mark(text, start)
    preamble, body = _Preamble(), text[start:end]
    for number, _, line in lines_of(text, 0, header_start):
        if line.lstrip().startswith("#"):
            preamble.read_comment(line.strip(), number, source)
        else:
            preamble.notes.comment(line.strip())
    within = source.after(line_of(text, start))
    if "#" in body:
        for number, _, line in lines_of(body):
            if line.lstrip().startswith("#"):
                preamble.read_comment(line.strip(), number, within)
        body = _COMMENT.sub("", body)
    if header:
        preamble.size = header.size
        if header.rule:
            preamble.rule, preamble.rule_line = header.rule, line_of(text, start)
    for _, _, line in lines_of(text, end + 1):
        (preamble.notes.tagged if line.lstrip().startswith("#") else preamble.notes.comment)(line.strip())
    rule = source.rule(preamble.rule, preamble.rule_line)
    # Some old programs wrote capitals. With no header, other letters than B and O are more likely words.
    if rule.states == 2 and "O" in body and body.isupper() and not re.search("[A.]" if header else "[AC-NP-Z.]", body):
        body = body.lower()

    def build(universe: Universe) -> Quadtree:
        canvas = Canvas(universe)
        if not run_length.paint(canvas, body, _ALPHABET, rule, within) and end == len(text):
            raise source.error(line_of(text, len(text.rstrip())), run_length.CUT_SHORT)
        if end == len(text):
            source.warn("there is no closing !, so the file may be cut short")
        tree = cut_to_grid(canvas.finish(), rule, source)
        if preamble.position:
            return algebra.shifted(tree, *preamble.position)
        if preamble.offset:
            return moved_onto_grid(algebra.shifted(tree, *preamble.offset), rule, source)
        # With no position, a Margolus pattern's top-left cell is that of a block, whatever its generation.
        if preamble.generation % 2 and automaton_of(rule).has_blocks:
            return placed(algebra.shifted(tree, 1, 1), rule)
        return _placed_by_size(tree, preamble.size, rule) if header else placed(tree, rule)

    return make_pattern(rule, build, preamble.generation, preamble.notes.notes())


def from_runs(runs: str, rule: Rule, notes: Notes, source: Source) -> Pattern:
    """Return the pattern whose cells are these runs, for formats that give the rest in their own way."""
    pattern = run_length.pattern_of(runs.removesuffix("!"), _ALPHABET, rule, source, notes)
    if not runs.endswith("!"):
        source.warn(f"line {source.first_line} has no closing !, so it may be cut short")
    return pattern


def decode_runs(body: str, rule: Rule) -> tuple[Integers, Integers, States]:
    """Return the x, y and state of each live cell of some runs, in reading order. No engine is needed for the rule."""
    pieces, count = [], 0
    for runs in run_length.scanned(body.partition("!")[0], _ALPHABET, rule, Source("the cells")):
        count += int(runs.lengths.sum())
        if count > MAX_DECODED_CELLS:
            raise LimitError(f"there are more than {MAX_DECODED_CELLS:,} cells, which is the limit")
        if runs.is_cut_short:
            raise FormatError(run_length.CUT_SHORT)
        along = np.arange(runs.lengths.sum()) - np.repeat(runs.lengths.cumsum() - runs.lengths, runs.lengths)
        xs, ys, states = (np.repeat(values, runs.lengths) for values in (runs.xs, runs.ys, runs.states))
        pieces.append((xs + along, ys, states))
    xs, ys, states = map(np.concatenate, zip(*pieces, strict=True))
    return xs, ys, states.astype(np.uint8)


def _placed_by_size(tree: Quadtree, size: tuple[int, int], rule: Rule) -> Quadtree:
    """Return the cells at their place.

    On a bounded grid Golly centres the header's box, or if that is no use, starts at the grid's corner.
    """
    grid = grid_of(rule)
    if grid is None:
        return tree
    sides = (grid.width, grid.height)
    usable = all(0 < length <= (side or length) for length, side in zip(size, sides, strict=True))
    moved = algebra.shifted(tree, *(harmless_shift(-(length // 2), rule) for length in (size if usable else sides)))
    return moved if fits(moved, rule) else placed(tree, rule)


def write(pattern: Pattern) -> Iterator[str]:
    x, y, width, height = run_length.anchored_box(pattern, "RLE")
    if max(abs(x), abs(y), abs(x + width), abs(y + height)) > _GOLLY_RANGE:
        warn("Golly misplaces RLE cells that are more than 10^9 from the origin; macrocell has no such limit")
    if x or y or pattern.generation or pattern.rule.bounded:
        generation = f" Gen={to_digits(pattern.generation)}" if pattern.generation else ""
        yield f"#CXRLE Pos={to_digits(x)},{to_digits(y)}{generation}\n"
    yield from tagged_lines(notes_of(pattern))
    yield f"x = {width}, y = {height}, rule = {pattern.rule}\n"
    # A line ends after a whole run, never inside its count or between a prefix and its letter.
    wrap, rest = re.compile(rf".{{0,{_LINE_WIDTH - 1}}}[^0-9p-y]"), ""
    for text in encode(pattern, x, y):
        *lines, rest = wrap.findall(rest + text)
        yield "".join(line + "\n" for line in lines)
    yield rest + "\n"


def encode(pattern: Pattern, x: int, y: int) -> Iterator[str]:
    """Yield the cells as runs from the corner (x, y), in pieces, with the closing mark."""
    symbols, row = _symbols(pattern.rule), 0
    for cells in run_length.cells_from(pattern, x, y):
        yield _encode_rows(cells, row, symbols)
        row = int(cells.ys[-1])
    yield "!"


def of_cells(cells: Cells, rule: Rule, generation: int = 0) -> str:
    """Return a whole file, with the runs on one line, for cells whose box is at the origin."""
    width, height = (int(values.max(initial=-1)) + 1 for values in cells[:2])
    runs = _encode_rows(cells, 0, _symbols(rule)) if width else ""
    return f"#CXRLE Gen={generation}\n" * bool(generation) + f"x = {width}, y = {height}, rule = {rule}\n{runs}!"


def _symbols(rule: Rule) -> list[str]:
    """Return the symbol of each state, and then that of a row's end."""
    return [*("bo" if rule.states == 2 else map(symbol, range(rule.states))), "$"]


def symbol(state: int) -> str:
    prefix, letter = divmod(state - 1, 24)
    return "." if state == 0 else " pqrstuvwxy"[prefix].strip() + chr(ord("A") + letter)


def _encode_rows(cells: Cells, previous_row: int, symbols: list[str]) -> str:
    xs, ys, states = cells
    breaks = (np.diff(xs) != 1) | (np.diff(ys) != 0) | (np.diff(states) != 0) | (xs[1:] % MAX_RUN == 0)
    starts = np.flatnonzero(np.concatenate([[True], breaks]))
    xs, ys, states, lengths = xs[starts], ys[starts], states[starts], np.diff(starts, append=len(xs))
    downs = np.diff(ys, prepend=previous_row)
    gaps = xs - np.where(downs, 0, np.concatenate([[0], (xs + lengths)[:-1]]))
    counts = np.stack([downs, gaps, lengths], axis=1).ravel()
    kinds = np.stack([np.full_like(xs, len(symbols) - 1), np.zeros_like(xs), states], axis=1).ravel()
    tokens = zip(counts[counts > 0].tolist(), kinds[counts > 0].tolist(), strict=True)
    return "".join([symbols[kind] if count == 1 else f"{count}{symbols[kind]}" for count, kind in tokens])
