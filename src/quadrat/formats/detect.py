"""From a text to its patterns, through whatever it is wrapped in: a forum's tags, quoting, or embedded rules."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from quadrat import files
from quadrat.formats import rle, rle_header
from quadrat.formats.source import CONTENT, EmbeddedRules, LazyPattern, NotAPattern, Source
from quadrat.hashlife.pattern import Pattern

_RLE_START = re.compile(r"(?:#.*+|\n)*+x = [0-9]+, y = [0-9]+(?:\n|, rule =)")
_WRAPPING = r"(?im)^([ \t]*(?:[#!<]|//|CellArray).*)|^[ \t]*```\w*[ \t]*$|(\[/?(?:code|quote)(?:=[^\[\]\n]*+)?\])"
# These commands of LifeViewer's scripts add or remove cells.
_VIEWER_SCRIPT = r"(?s)\[\[\s(.*?)(?:\s\]\]|\Z)"
_VIEWER_EDIT = r'"[^"]*+"|\b(PASTE|RANDOMI[SZ]E|KILLGLIDERS)\b'
_RULE_START = r"(?m)^[ \t]*@RULE[ \t]+(\S+)"
_RULE_BODY = r"(?m)^[ \t]*@(?:TABLE|TREE)\b"


def read_text(text: str, source: Source) -> Iterator[LazyPattern]:
    """Return the patterns in a text, found as they are asked for.

    There is at least one, or NotAPattern is raised at once.

    Errors, now or when each is read, begin with the source's name.
    """
    with files.naming(source.name):
        if not text or text.isspace():
            raise NotAPattern("the file is empty")
        if "\0" in text:
            raise NotAPattern("this is binary data, not a pattern")
        text, rules = _without_rules(_unwrapped(text))
        if rules:
            if not CONTENT.search(text) or not next(rle_header.find(text), None):
                raise NotAPattern("this is a rule, not a pattern", option="rule")
            source = replace(source, folders=(EmbeddedRules("the file itself", rules), *source.folders))
        # Nearly every file is RLE or macrocell as Golly writes them, and loading every reader would slow the start.
        if text.startswith("[M2]"):
            from quadrat.formats import macrocell

            readings = _named(macrocell.read(text, source), source)
        elif _RLE_START.match(text) and not ("[" in text and "[M2]" in text):
            readings = _named(rle.read(text, source), source)
        else:
            from quadrat.formats import guessing

            readings = _named(guessing.read(text, source), source)
    first = next(readings, None)
    if first is None:
        raise NotAPattern(f"{source.name}: there are no cells")
    return chain([first], readings)


def _named(readings: Iterator[LazyPattern], source: Source) -> Iterator[LazyPattern]:
    with files.naming(source.name):
        for reading in readings:
            # A listed ship is no partial: it names its own errors, and an import takes it as it is.
            yield partial(_read, reading, source) if isinstance(reading, partial) else reading


def _read(reading: LazyPattern, source: Source) -> Pattern:
    with files.naming(source.name):
        pattern = reading()
    if not any("[[" in comment for comment in pattern.comments):
        return pattern
    script = " ".join(re.findall(_VIEWER_SCRIPT, "\n".join(pattern.comments)))
    for command in dict.fromkeys(filter(None, re.findall(_VIEWER_EDIT, script))):
        source.warn(f"its LifeViewer script's {command} is left out, so the cells may differ from the viewer's")
    return pattern


def _unwrapped(text: str) -> str:
    """Return a text without a forum's tags, Markdown's fences or e-mail's quoting. Lines keep their numbers."""
    # In XML, a line may begin with the end of a tag.
    if ">" in text and not re.search(r"(?im)^[ \t]*<CellArray", text):
        text = re.sub(r"(?m)^[ \t]*>(?: ?>)* ?", "", text)
    # Every macrocell file has a bracket, and looking for a tag is far quicker than the substitution.
    if "`" in text or ("[" in text and re.search(r"\[/?(?i:code|quote)", text[: text.rfind("[") + 7])):
        text = re.sub(_WRAPPING, lambda match: match[1] or "", text)
    return text


def _without_rules(text: str) -> tuple[str, dict[str, bytes]]:
    """Return the text with each embedded @RULE blanked out, and those rules by their file names."""
    rules: dict[str, bytes] = {}
    starts = list(re.finditer(_RULE_START, text)) if "@" in text else []
    kept, position, line = [], 0, 0
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        end = following.start() if following else len(text)
        # A rule's description may quote patterns, so only a header after its transitions ends it.
        if body := re.compile(_RULE_BODY).search(text, start.end(), end):
            tail = text[body.start() : end]
            if header := next(rle_header.find(tail), None):
                end = body.start() + rle.with_its_comments(tail, header.start())
        line += text.count("\n", position, start.start())
        lines = text.count("\n", start.start(), end)
        rules.setdefault(f"{start[1]}.rule", ("\n" * line + text[start.start() : end]).encode(errors="replace"))
        kept += [text[position : start.start()], "\n" * lines]
        position, line = end, line + lines
    return "".join([*kept, text[position:]]), rules
