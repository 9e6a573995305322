"""Telling a text's format from its content. What fits no format is refused, never read as a picture."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from quadrat.errors import quoted
from quadrat.formats import (
    apgcode,
    catforce,
    cellarray,
    life105,
    life106,
    macrocell,
    mcell,
    plaintext,
    posts,
    rle,
    rle_header,
    ship_lists,
)
from quadrat.formats.source import CONTENT, LazyPattern, NotAPattern, Reader, Source, line_of

_MOST_TITLE_LINES = 10
_DBLIFE = re.compile(f"{plaintext.DBLIFE_MOVE}|{plaintext.DBLIFE_ROW}")


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    """Return the patterns in a text of any format."""
    if reader := _announced_reader(text):
        return reader(text, source)
    return _reader_by_cells(text, source)(text, replace(source, mentioned=posts.mentioned_rule(text)))


def _announced_reader(text: str) -> Reader | None:
    """Return the reader of a text that has a signature or a header."""
    if next(macrocell.signatures(text), None):
        return macrocell.read
    is_markup = re.match(r"\s*+<", text)
    if is_markup and re.search("(?i)<CellArray|<!ENTITY", text):
        return cellarray.read
    header = next(rle_header.find(text), None)
    if header and not cellarray.SIGNATURE.search(text, 0, header.end()) and not header[0].lstrip().startswith("//"):
        return rle.read
    for module in (life106, life105, mcell, cellarray, catforce):
        if module.SIGNATURE.search(text):
            return module.read  # type: ignore[no-any-return]
    if is_markup:
        raise NotAPattern("this is XML or HTML, not a pattern")
    return None


def _reader_by_cells(text: str, source: Source) -> Reader:
    """Return the reader of a text that has no signature.

    The first line that is no comment decides. If that is prose, the rest is searched.
    """
    if text.strip() == "!":
        return rle.read
    content = CONTENT.search(text)
    if content is None:
        raise NotAPattern("there are only comments, and no cells")
    line = content[1].rstrip()
    if any(ship_lists.is_entry(match[1]) for match in islice(CONTENT.finditer(text), _MOST_TITLE_LINES)):
        return ship_lists.read
    if apgcode.CODE.match(line) or apgcode.OPAQUE.match(line):
        return apgcode.read
    if re.fullmatch(life106.PAIR, line):
        return life106.read
    if re.fullmatch(r"[0-9bo$.A-Xp-y \t]*+(!.*)?", line) and _has_runs(text, content.start(), source):
        return rle.read
    if re.fullmatch(r"[.Oo*Xx \t]+", line) or (text.lstrip().startswith("!") and _DBLIFE.fullmatch(line)):
        if re.search(r"(?m)^[ \t]*#[PR](\s|$)", text):
            return life105.read
        return posts.read_pictures if posts.has_prose(text) and posts.has_picture(text) else plaintext.read
    is_header = re.match(r"(?i)x\s*=", line)
    if len(text) <= posts.MAX_POST and not is_header:
        if posts.has_runs(text):
            return posts.read_runs
        if posts.has_picture(text):
            return posts.read_pictures
        if any(apgcode.codes_in(match[1]) for match in CONTENT.finditer(text)):
            return apgcode.read
    if is_header:
        raise source.error(line_of(text, content.start()), f"expected x = N, y = N, but found {quoted(line)}")
    raise NotAPattern(
        f"line {source.first_line + line_of(text, content.start())}: this is no pattern format that Quadrat knows: "
        f"it begins {quoted(line)}"
    )


def _has_runs(text: str, start: int, source: Source) -> bool:
    """Return whether text with no header begins with cells of RLE, and not a picture or a few words of prose."""
    cells, mark, _ = re.sub(r"(?m)^[ \t]*#.*", "", text[start : start + posts.MAX_POST]).partition("!")
    first_line = cells.lstrip().partition("\n")[0]
    if re.search(r"[^0-9bo$.A-Xp-y\s]", cells):
        return "$" in first_line
    if re.search("[0-9]$", cells) and not re.search("[oA-X]", cells):
        return False
    if "$" in cells:
        # Words such as Bob and you are made of the letters of cells.
        return bool(re.search("[0-9$]", first_line) or re.fullmatch(r"(?:[bo.\s]*|(?:[.\s]|[p-y]?[A-X])*)", first_line))
    if not mark or cells.rstrip(" \t").endswith("\n"):
        return False
    # A word in capitals, such as WOW, is cells only in a rule that has such states. A to H may be colours.
    is_word = re.fullmatch(r"[A-X\s]+", cells) and re.search("[I-X]", cells)
    if is_word and not (source.override or source.default or re.search(r"(?m)^[ \t]*#[rR]\s", text)):
        return False
    return bool(re.fullmatch(r"[0-9bo\s]+|(?:[0-9.\s]|[p-y]?[A-X])+", cells))
