"""Pictures in dots and Os or stars, with comments after a `!`: LifeWiki's .cells, and the Life Lexicon's.

David Bell's dblife wrote the same, but with counts, as in 2.3O, and with a line that moves its cursor.
"""

import re
import textwrap
from collections.abc import Iterator
from functools import partial

import numpy as np

from quadrat.counts import abbreviated
from quadrat.formats import run_length
from quadrat.formats.native.structs import DIGIT, ROW_END, SKIP
from quadrat.formats.source import LazyPattern, NoteReader, Source, labelled_lines, line_of
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, notes_of

MAX_PICTURE_CELLS = 100_000_000
PICTURE = {".": 0, **dict.fromkeys("Oo*Xx", 1), "\n": ROW_END}
# No count is 0 or 1, so a picture drawn in those digits is not taken for dblife's.
DBLIFE_ROW = r"(?:(?:[2-9]|[1-9][0-9]++)?[.O])*+"
DBLIFE_MOVE = r"(?:[0-9]*+[hjkl])*+@!?"

_DOTTED = run_length.alphabet({**PICTURE, " ": SKIP, "\t": SKIP})
COUNTED = run_length.alphabet({**PICTURE, **dict.fromkeys("0123456789", DIGIT), " ": SKIP, "\t": SKIP})
_UNDOTTED = run_length.alphabet({**PICTURE, " ": 0})
_COMMENT = re.compile(r"(?m)^[ \t]*([!#].*)(?:\n|\Z)")
_ROW = re.compile(r"(?m)^[ \t]*[^\s!#]")
_RULE = re.compile(r"(?i)[!#]\s*rule\s*[:=]\s*(\S+)\s*")
_DBLIFE = re.compile(rf"(?:[ \t]*{DBLIFE_MOVE}(?=[ \t]*\n))?((?:\s*+{DBLIFE_ROW})*+)")
# A row may have a space after every cell, or after none.
_UNEVEN = re.compile(r"(?m)^(?=[^\n]*\S[ \t]+\S)(?=[^\n]*(?:\S\S|\S[ \t]{2,}\S))")


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    """Yield each picture. In a collection, each picture but the first begins at its `!Name:`."""
    for part, within in source.parts(text, _starts(text)):
        yield partial(_read_one, part, within)


def _starts(text: str) -> Iterator[int]:
    yield 0
    row = _ROW.search(text)
    for name in re.finditer(r"(?im)^[ \t]*![ \t]*name:", text):
        if row and row.start() < name.start() and (row := _ROW.search(text, name.end())):
            yield name.start()


def _read_one(text: str, source: Source) -> Pattern:
    name, name_line, notes = None, 0, NoteReader()
    for comment in _COMMENT.finditer(text):
        if name is None and (rule_line := _RULE.fullmatch(comment[1])):
            name, name_line = rule_line[1], line_of(text, comment.start())
        elif re.fullmatch(r"#[#.]*\.[#.]*\s*", comment[1]):
            raise source.error(line_of(text, comment.start()), "# begins a comment; draw live cells as O or *")
        elif comment[1].startswith("#"):
            notes.tagged(comment[1])
        else:
            notes.labelled(comment[1][1:])
    rule = source.rule(name, name_line)
    first = _ROW.search(text)
    start = first.start() if first else len(text)
    picture, within = _COMMENT.sub("", text[start:]), source.after(line_of(text, start))
    alphabet = _DOTTED
    if text.lstrip().startswith("!") and re.search("[0-9@]", picture) and (counted := _DBLIFE.fullmatch(picture)):
        # Golly ignores the move, and leaves its line as an empty row.
        picture, alphabet = counted[1], COUNTED
    elif "." not in picture:
        alphabet = _UNDOTTED
        picture = re.sub(r"(?m)[ \t]+$", "", textwrap.dedent(picture))
    elif " " in picture and (uneven := _UNEVEN.search(picture)) and not re.search(r"[^\s.Oo*Xx]", picture):
        raise within.error(line_of(picture, uneven.start()), "a space among dots could be a cell or not; use dots")
    return run_length.pattern_of(picture, alphabet, rule, within, notes.notes())


def write(pattern: Pattern) -> Iterator[str]:
    rows = picture_rows(pattern, run_length.anchored_box(pattern, "plaintext"), "plaintext", "O")
    if pattern.rule.name != "B3/S23" or any(_RULE.fullmatch(f"!{comment}") for comment in pattern.comments):
        yield f"!Rule: {pattern.rule}\n"
    yield from labelled_lines(notes_of(pattern), "!")
    yield from rows


def picture_rows(pattern: Pattern, box: Box, title: str, live: str) -> Iterator[str]:
    x, y, width, height = box
    if (width + 1) * height > MAX_PICTURE_CELLS:
        size = f"{abbreviated(width)} by {abbreviated(height)}"
        raise run_length.too_large(title, f"is {size}, and the limit is {MAX_PICTURE_CELLS:,} cells")
    if not pattern:
        yield ".\n"
    row = 0
    for cells in run_length.cells_from(pattern, x, y):
        characters = np.full((int(cells.ys[-1]) + 1 - row, width + 1), ord("."), np.uint8)
        characters[:, -1], characters[cells.ys - row, cells.xs] = ord("\n"), ord(live)
        row += len(characters)
        yield characters.tobytes().decode()
