"""Patterns as they stand in forum posts and e-mail: quoted, in tags, or amid prose with no header to announce them.

This finds where each pattern is, and the ordinary readers do the rest.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from quadrat.formats import plaintext, rle
from quadrat.formats.source import LazyPattern, Line, Source, lines_of

MAX_POST = 1 << 22
"""A longer text is not searched for patterns."""

Span = tuple[int, int]

_RUNS = re.compile(r"(?:[0-9]*+(?:[bo$.]|[p-y]?[A-X]))*+[0-9]*+")
_SPACED_RUNS = re.compile(r"[0-9bo$ \t]*+")
_LONGEST_WORD = 8
# Prose has two letters that are no cells. A row with one slip of the finger is still a row, and will be refused.
_PROSE = re.compile(r"(?im)^(?![ \t]*(?:[#!]|[.o*]{3}|[0-9hjkl]*@))(?:[^\na-np-wyz]*+[a-np-wyz]){2}")
_ROW = re.compile(r"[.Oo*Xx \t]{2,}")
_RULE = re.compile(r"(?i)(?<![\w/=$])b[0-8][0-8a-z-]{0,60}?(?:/s|s(?=[0-8]))[0-8a-z-]{0,60}(?:/[cg]?[0-9]+)?(?!\w)")


def has_prose(text: str) -> bool:
    return len(text) <= MAX_POST and bool(_PROSE.search(text))


def mentioned_rule(text: str) -> str | None:
    """Return the first rule but Life that the prose spells out."""
    if not has_prose(text):
        return None
    for line in lines_of(text):
        if _PROSE.match(line.text):
            for rule in _RULE.findall(line.text):
                if rule.lower().replace("/", "") != "b3s23":
                    return str(rule)
    return None


def has_runs(text: str) -> bool:
    return next(_spans_of_runs(text), None) is not None


def read_runs(text: str, source: Source) -> Iterator[LazyPattern]:
    counted = 0
    for start, end in _spans_of_runs(text):
        line_start = text.rfind("\n", 0, start) + 1
        if not text[line_start:start].strip():
            start = rle.with_its_comments(text, line_start)
        source, counted = source.after(text.count("\n", counted, start)), start
        yield from rle.read(text[start:end], source)


def _spans_of_runs(text: str) -> Iterator[Span]:
    """Yield each headerless RLE, found from its closing mark."""
    begin = 0
    for mark in re.finditer("!", text):
        before, line_start = text[begin : mark.start()], text.rfind("\n", 0, mark.start()) + 1
        cells = _runs_ending(before)
        has_rows = "$" in cells and re.search("[oA-X]", cells) and not cells[-1].isdigit()
        is_telling = has_rows or re.fullmatch(r"[bo]*+[0-9][0-9bo]*o", cells)
        if is_telling and not text.startswith("#", line_start):
            yield mark.start() - len(cells), mark.end()
        begin = mark.end()


def _runs_ending(text: str) -> str:
    """Return the longest end of a text that is cells: its last word, and the words before that which can't be prose."""
    start = len(text)
    for number, line in enumerate(reversed(text.split("\n"))):
        if "$" in line and _SPACED_RUNS.fullmatch(line):
            start -= len(line) + 1
            continue
        if number and (not line.strip() or line.lstrip().startswith("#")):
            break
        for place, word in enumerate(reversed(re.split(r"\s", line))):
            # A quote, bracket or colon may stand just before the cells.
            cells = re.split(r"[:`'\"(\[]", word)[-1]
            is_cells = not word or _is_cells(cells, is_last=number == place == 0)
            if is_cells:
                start -= len(cells) + 1
            if not is_cells or cells != word:
                return text[start + 1 :].lstrip()
    return text[start + 1 :].lstrip()


def _is_cells(word: str, is_last: bool) -> bool:
    """Return whether a word is RLE. One with a $ in it counts even if it has a fault, which is then reported."""
    if re.search(r"[0-9bo.A-X]\$[0-9bo.A-Xp-y]", word):
        return True
    is_unlike_prose = is_last or len(word) > _LONGEST_WORD or bool(re.search(r"[0-9][boA-X]|[boA-X.]\$", word))
    return is_unlike_prose and bool(_RUNS.fullmatch(word))


def has_picture(text: str) -> bool:
    return next(_spans_of_pictures(text), None) is not None


def read_pictures(text: str, source: Source) -> Iterator[LazyPattern]:
    spans = list(_spans_of_pictures(text))
    begin = 0
    for number, (start, end) in enumerate(spans, 1):
        after = text[end:] if number == len(spans) else ""
        yield from plaintext.read(_commented(text[begin:start]) + text[start:end] + _commented(after), source)
        source, begin = source.after(text.count("\n", begin, end)), end


def _commented(prose: str) -> str:
    return re.sub(r"(?m)^(?=[ \t]*[^\s!#])", "!", prose)


def _spans_of_pictures(text: str) -> Iterator[Span]:
    """Yield where each picture starts and ends.

    Between one piece of prose and the next, a picture runs from its first paragraph of rows to its last.
    """
    lines = (line for line in lines_of(text) if not line.text.lstrip().startswith(("!", "#")))
    for order, (is_prose, stretch) in enumerate(groupby(lines, lambda line: bool(_PROSE.match(line.text)))):
        if is_prose:
            continue
        # The lines of a paragraph have consecutive numbers.
        groups = groupby(enumerate(stretch), lambda pair: pair[1].number - pair[0])
        paragraphs = [[line for _, line in group] for _, group in groups]
        drawn = [each for each in paragraphs if _is_drawn(each)]
        if order == 0 or any(len(each) > 1 or "O" in each[0].text for each in drawn):
            first, last = (paragraphs if order == 0 else drawn)[0][0], (drawn or paragraphs)[-1][-1]
            if order > 0 or _ROW.fullmatch(first.text.ljust(2)):
                yield first.start, last.start + len(last.text)


def _is_drawn(paragraph: list[Line]) -> bool:
    """Return whether a paragraph is a picture. An ellipsis or a line of stars is only punctuation."""
    rows = [line.text.strip() for line in paragraph if _ROW.fullmatch(line.text)]
    if len(paragraph) == 1 and rows and (not rows[0].strip("* ") or not re.search("[O.*]", rows[0])):
        return False
    return any(row.strip(". \t") for row in rows)
