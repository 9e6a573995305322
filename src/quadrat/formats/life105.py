"""Life 1.05: pictures in dots and stars, each placed by a `#P x y` line."""

import re
from collections.abc import Iterator

from quadrat.errors import quoted
from quadrat.formats import run_length
from quadrat.formats.life106 import MAX_POSITION, check_position
from quadrat.formats.plaintext import COUNTED, picture_rows
from quadrat.formats.source import LazyPattern, NoteReader, Source, labelled_lines, line_of, lines_of, moved_onto_grid
from quadrat.hashlife.construction import Canvas
from quadrat.hashlife.pattern import Pattern, make_pattern, notes_of
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.universe import Universe

SIGNATURE = re.compile(r"(?im)^[ \t]*#[ \t]*Life[ \t]*1\.05\b")

_LINE_WIDTH = 80
_COMMENT = re.compile(r"(?m)^[ \t]*#.*\n?")


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    return source.readings(text, SIGNATURE.finditer(text), _read_one)


def _read_one(text: str, source: Source) -> Pattern:
    name, name_line, notes = None, 0, NoteReader()
    # The corner of each block, the number of its first line, and where that begins.
    blocks: list[tuple[tuple[int, int], int, int]] = []
    for number, start, whole in lines_of(text):
        line = whole.strip()
        tag, value = line[:2].upper(), line[2:].strip()
        if not line.startswith("#"):
            if not blocks:
                blocks.append(((0, 0), number, start))
        elif tag == "#P":
            corner = re.fullmatch(r"(?:([+-]?[0-9]{1,18})[\s,]+([+-]?[0-9]{1,18}))?", value)
            if not corner:
                raise source.error(
                    number, f"expected two integers below {MAX_POSITION:.0e} after #P, not {quoted(value)}"
                )
            blocks.append(((int(corner[1] or 0), int(corner[2] or 0)), number + 1, start))
        elif tag == "#R":
            name, name_line = value, number
        elif tag in ("#D", "#C"):
            notes.labelled(line[2:])
        elif not SIGNATURE.match(line) and line.upper() != "#N":
            notes.tagged(line)
    rule = source.rule(name, name_line)

    def build(universe: Universe) -> Quadtree:
        canvas = Canvas(universe)
        ends = [*(start for _, _, start in blocks[1:]), len(text)]
        for (corner, first_line, start), end in zip(blocks, ends, strict=False):
            picture, within = _COMMENT.sub("", text[start:end]), source.after(first_line)
            if dangling := re.search(r"(?m)[0-9][ \t]*$", picture):
                raise within.error(line_of(picture, dangling.start()), "the row ends inside a run count")
            # David Bell's programs wrote run counts into such pictures.
            run_length.paint(canvas, picture, COUNTED, rule, within, corner)
        return moved_onto_grid(canvas.finish(), rule, source)

    return make_pattern(rule, build, notes=notes.notes())


def write(pattern: Pattern) -> Iterator[str]:
    x, y, width, height = box = check_position(pattern, "Life 1.05")
    yield "#Life 1.05\n"
    yield from labelled_lines(notes_of(pattern), "#D ")
    plain = re.fullmatch(r"B([0-9]*)/S([0-9]*)", pattern.rule.name)
    name = f"{plain[2]}/{plain[1]}" if plain else pattern.rule.name
    yield "#N\n" if name == "23/3" else f"#R {name}\n"
    rows = "".join(picture_rows(pattern, box, "Life 1.05", "*")).split()
    # The format allows 80 characters a line, so a wide pattern is cut into upright strips.
    for left in range(0, width, _LINE_WIDTH):
        strip = [row[left : left + _LINE_WIDTH].rstrip(".") for row in rows]
        if live := [row for row in range(height) if strip[row]]:
            yield f"#P {x + left} {y + live[0]}\n"
            yield "".join((row or ".") + "\n" for row in strip[live[0] : live[-1] + 1])
