"""Mirek Wojtowicz's MCell files: keyword lines, and run-length cells on the `#L` lines."""

import re
from collections.abc import Iterator

from quadrat import files
from quadrat.errors import RuleError, quoted
from quadrat.formats import run_length
from quadrat.formats.source import LazyPattern, NoteReader, Source, line_of, lines_of
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.grid import parse_grid
from quadrat.rules.rule import Rule, automaton_of, grid_of, on_grid

SIGNATURE = re.compile(r"(?im)^[ \t]*#MCell\b")

_ALPHABET = run_length.alphabet({**run_length.COUNTED, **run_length.STATE_LETTERS}, "abcdefghij")
# The games whose #RULE means what it would mean to Golly.
_GAMES = ("", "life", "generations", "larger than life", "margolus", "special rules")

_Keywords = dict[str, tuple[str, int]]


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    return source.readings(text, SIGNATURE.finditer(text), _read_one)


def _read_one(text: str, source: Source) -> Pattern:
    keywords: _Keywords = {}
    notes, cells, last_line = NoteReader(), [], 0
    for number, _, line in lines_of(text):
        keyword = re.match(r"\s*#([A-Za-z]*)", line)
        if not keyword:
            raise source.error(number, f"expected a line that begins with #, but found {quoted(line.strip())}")
        tag, value = keyword[1].upper(), line[keyword.end() :].rstrip()
        if tag == "L":
            # The cells keep their lines, so that an error can name the right one.
            cells.append("\n" * (number - last_line) + value)
            last_line = number
        elif tag == "D":
            notes.labelled(value)
        elif tag == "DIV" and "act=1" in value.replace(" ", ""):
            source.warn("its #DIV line, which changes cells as it runs, is left out")
        elif tag:
            earlier, first = keywords.get(tag, ("", number))
            keywords[tag] = (earlier * (tag == "RULE") + value.strip(), first)
    body = "".join(cells).rstrip().removesuffix("!")
    rule = _rule(keywords, source)
    if automaton_of(rule).has_blocks:
        return _on_blocks(body, rule, keywords, source).described(**vars(notes.notes()))
    return run_length.pattern_of(body, _ALPHABET, rule, source, notes.notes())


def _on_blocks(body: str, rule: Rule, keywords: _Keywords, source: Source) -> Pattern:
    """Return a Margolus pattern. MCell centres it on the board, and that decides how it lies on the blocks."""
    if wall := re.search("[B-X]", body):
        cause = "MCell's walls, which are a Margolus pattern's states above 1, are not supported"
        raise source.error(line_of(body, wall.start()), cause)
    board = re.fullmatch(r"(?i)([0-9]{1,9})x([0-9]{1,9})", keywords.get("BOARD", ("", 0))[0])
    sides = [int(side) for side in board.groups()] if board else [0, 0]
    if (grid := grid_of(rule)) and grid.kind == "P" and (grid.width % 4 or grid.height % 4):
        raise RuleError("MCell's blocks fit a bounded plane only if its sides are multiples of 4", option="rule")
    pattern = run_length.pattern_of(body, _ALPHABET, on_grid(rule, None), source, Notes())
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    shifts = [-(start + (size - 1) // 2) - 1 for start, size in ((x, width), (y, height))]
    # The blocks begin at the board's edge, half a side away.
    dx, dy = (shift + side // 2 % 2 for shift, side in zip(shifts, sides, strict=True))
    return pattern.shifted(dx, dy).with_rule(rule)


def _rule(keywords: _Keywords, source: Source) -> Rule:
    game, line = keywords.get("GAME", ("", 0))
    if not source.override and "GOLLY" not in keywords and game.lower() not in _GAMES:
        raise RuleError(
            f"line {source.first_line + line}: MCell's {quoted(game)} family of rules is not supported; "
            "give an equivalent rule",
            option="rule",
        )
    rule = source.rule(*keywords.get("GOLLY", keywords.get("RULE", ("", 0))))
    if source.override or rule.bounded or "BOARD" not in keywords or "WRAP" not in keywords:
        return rule
    (board, line), (wrap, wrap_line) = keywords["BOARD"], keywords["WRAP"]
    if wrap not in ("0", "1"):
        raise source.error(wrap_line, f"#WRAP is 0 or 1, not {quoted(wrap)}")
    with files.naming(f"line {source.first_line + line}"):
        return on_grid(rule, parse_grid("PT"[int(wrap)] + board.lower().replace("x", ",")))
