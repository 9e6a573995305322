"""Life 1.06: the x and y of one live cell on each line."""

import re
from collections.abc import Iterator

import numpy as np

from quadrat.errors import quoted
from quadrat.formats import run_length
from quadrat.formats.source import LazyPattern, NoteReader, Source, line_of, moved_onto_grid, painted
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, make_pattern

SIGNATURE = re.compile(r"(?im)^[ \t]*#[ \t]*Life[ \t]*1\.06\b")
PAIR = r"[ \t]*+[+-]?[0-9]{1,18}+(?:[ \t]*+[,;][ \t]*+|[ \t]++)[+-]?[0-9]{1,18}+[ \t]*+"
MAX_POSITION = 10**18
MAX_CELLS = 5_000_000

_FAULT = re.compile(rf"(?m)^(?!{PAIR}$|[ \t]*+(?:#|$)).+")


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    return source.readings(text, SIGNATURE.finditer(text), _read_one)


def _read_one(text: str, source: Source) -> Pattern:
    if fault := _FAULT.search(text):
        found = quoted(fault[0].strip())
        raise source.error(line_of(text, fault.start()), f"expected two integers of up to 18 digits, but found {found}")
    name, name_line, notes = None, 0, NoteReader()
    for comment in re.finditer(r"#.*", text):
        if name is None and re.match(r"#[Rr]\s", comment[0]):
            name, name_line = comment[0][2:].strip(), line_of(text, comment.start())
        elif not SIGNATURE.match(comment[0]):
            notes.tagged(comment[0])
    xs, ys = pairs(re.sub(r"#.*|[,;]", " ", text))
    rule = source.rule(name, name_line)
    return make_pattern(rule, lambda home: moved_onto_grid(painted(home, xs, ys), rule, source), notes=notes.notes())


def pairs(text: str) -> tuple[Integers, Integers]:
    """Return the first and the second of each two integers, in text that holds nothing else."""
    numbers = np.fromstring(text, np.int64, sep=" ") if text.strip() else np.zeros(0, np.int64)
    return numbers[::2], numbers[1::2]


def check_position(pattern: Pattern, title: str, most_cells: int = run_length.MAX_LISTED_CELLS) -> Box:
    """Return the pattern's box, if its coordinates have at most 18 digits."""
    x, y, width, height = box = run_length.listable_box(pattern, title, most_cells)
    if max(abs(x) + width, abs(y) + height) >= MAX_POSITION:
        raise run_length.too_large(title, f"reaches beyond coordinates of {MAX_POSITION:.0e}")
    return box


def write(pattern: Pattern) -> Iterator[str]:
    check_position(pattern, "Life 1.06", MAX_CELLS)
    yield "#Life 1.06\n"
    for cells in run_length.cells_from(pattern, 0, 0):
        yield "".join(f"{x} {y}\n" for x, y in zip(cells.xs.tolist(), cells.ys.tolist(), strict=True))
