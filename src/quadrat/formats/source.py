"""What every reader is given, and what they share: the rule, line numbers, notes and placing."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple

from quadrat import files
from quadrat.errors import FormatError, LimitError, StateError, warn
from quadrat.hashlife import algebra, measurement
from quadrat.hashlife.construction import Canvas, Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.universe import Universe
from quadrat.jit.cache import Program
from quadrat.rules.folders import RuleFolder
from quadrat.rules.lookup import chosen, find_rule
from quadrat.rules.rule import Rule, automaton_of, grid_of

LazyPattern = Callable[[], Pattern]
"""One pattern of a file, not yet read: counting a collection's patterns shouldn't build them all.

It can be pickled, and so read in another process.
"""

Reader = Callable[[str, "Source"], Iterator[LazyPattern]]

MAX_COMMENTS = 1_000_000
PATTERN_FILE = re.compile(r"(?i)(.+?)\.(?:rle|cells|lif|life|mc|mcl)(?:\.gz)?")
"""The name of a file that can only be a pattern's."""

CONTENT = re.compile(r"(?m)^[ \t]*([^\s#!].*)")
"""A line that is no comment."""
_FILLED = re.compile(r"\S")

_LONGEST_CREDIT = 1000
_YEAR = r"(?:1[5-9]|2[01])[0-9]{2}"
_DATE_BEFORE = r"(?i)(\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]*|[0-9]|\b(in|and|or|c\.))$"


class NotAPattern(FormatError):
    """The text is in no format at all, as opposed to being faulty in one."""


@dataclass(frozen=True)
class Source:
    """Where a text came from: what messages call it, and how its rule is to be found."""

    name: str
    folders: tuple[RuleFolder, ...] = ()
    override: Callable[[tuple[RuleFolder, ...]], Rule] | None = None
    """Finds the rule that the user asked for, which may be in a file that comes with the pattern."""
    first_line: int = 1
    default: Rule | None = None
    """The rule of a pattern that names none, in place of Life."""
    mentioned: str | None = None
    """A rule that the prose round a pattern speaks of. It may or may not be the pattern's."""

    def rule(self, name: str | None, line: int = 0) -> Rule:
        if self.override:
            return self.override(self.folders)
        if not name and self.default:
            return self.default
        if not name and self.mentioned:
            self.warn(f"the pattern names no rule, so it is read as Life, though the text mentions {self.mentioned}")
        with files.naming(f"line {self.first_line + line}"):
            return chosen(find_rule(name or "B3/S23", self.folders))

    def after(self, lines: int) -> "Source":
        return replace(self, first_line=self.first_line + lines)

    def error(self, line: int, message: str) -> FormatError:
        """Return an error that names a line. `line` counts from 0, in the text that this source stands for."""
        return FormatError(f"line {self.first_line + line}: {message}")

    def state_error(self, line: int, state: int, rule: Rule) -> StateError:
        return StateError(f"line {self.first_line + line}: {state_too_high(state, rule)}", option="rule")

    def warn(self, message: str) -> None:
        warn(f"{self.name}: {message}")

    def parts(self, text: str, starts: Iterable[int]) -> Iterator[tuple[str, "Source"]]:
        """Yield the text cut at each start but the first, each piece with its own line numbers."""
        source, begin = self, 0
        for end in chain(islice(starts, 1, None), [len(text)]):
            yield text[begin:end], source
            if end < len(text):
                source, begin = source.after(text.count("\n", begin, end)), end

    def readings(
        self, text: str, starts: Iterable[re.Match[str]], read_one: Callable[[str, "Source"], Pattern]
    ) -> Iterator[LazyPattern]:
        """Return the patterns of a collection, in which each begins with its format's signature."""
        return (partial(read_one, *part) for part in self.parts(text, map(re.Match.start, starts)))


class EmbeddedRules(NamedTuple):
    """A folder of rule files that are held in memory."""

    place: str
    rule_files: dict[str, bytes]

    def names(self) -> list[str]:
        return list(self.rule_files)

    def read(self, name: str) -> bytes:
        return self.rule_files[name]

    def __str__(self) -> str:
        return self.place


@cache
def scanners() -> Program:
    return Program("quadrat.formats.native.scanners", "the file readers")


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position)


class Line(NamedTuple):
    number: int
    """Counted from 0 at the start of the whole text."""
    start: int
    text: str


def lines_of(text: str, start: int = 0, end: int | None = None) -> Iterator[Line]:
    """Yield each line that isn't blank. A list of short lines would take many times the room of their text."""
    end = len(text) if end is None else end
    number, counted = 0, 0
    while filled := _FILLED.search(text, start, end):
        begin = max(start, text.rfind("\n", start, filled.start()) + 1)
        start = text.find("\n", begin, end)
        if start < 0:
            start = end
        number, counted = number + text.count("\n", counted, begin), begin
        yield Line(number, begin, text[begin:start])


def state_too_high(state: int, rule: Rule) -> str:
    return f"there is a cell in state {state}, but {rule} has states 0..{rule.states - 1}"


def painted(universe: Universe, xs: Integers, ys: Integers, states: States | int = 1) -> Quadtree:
    """Return the tree that has just these cells."""
    canvas = Canvas(universe)
    canvas.paint(xs, ys, 1, states)
    return canvas.finish()


def placed(tree: Quadtree, rule: Rule) -> Quadtree:
    """Return the cells at their place.

    A pattern that has no position of its own goes in the middle of a bounded grid.
    """
    box = measurement.bounding_box(tree) if rule.bounded else None
    if box is None:
        return tree
    x, y, width, height = box
    return algebra.shifted(tree, harmless_shift(-x - width // 2, rule), harmless_shift(-y - height // 2, rule))


def harmless_shift(distance: int, rule: Rule) -> int:
    """Return a distance, or the next even one in a Margolus rule, where an odd shift makes another pattern."""
    return distance + distance % 2 if automaton_of(rule).has_blocks else distance


def fits(tree: Quadtree, rule: Rule) -> bool:
    """Return whether every cell is on the rule's grid."""
    grid = grid_of(rule)
    box = measurement.bounding_box(tree) if grid else None
    if grid is None or box is None:
        return True
    spans = zip(box[:2], box[2:], (grid.width, grid.height), strict=True)
    return all(not side or 0 <= start + side // 2 <= side - size for start, size, side in spans)


def moved_onto_grid(tree: Quadtree, rule: Rule, source: Source) -> Quadtree:
    """Return the cells on the rule's grid.

    Older formats place a pattern with no thought of a bounded grid. If that misses the grid, it is centred.
    """
    if fits(tree, rule):
        return tree
    centred = placed(tree, rule)
    if fits(centred, rule):
        source.warn(f"its position is off the grid of {rule}, so it was centred")
    return centred


def cut_to_grid(tree: Quadtree, rule: Rule, source: Source) -> Quadtree:
    """Return the cells that fit the grid.

    Of a pattern larger than the grid that its file names, Golly keeps a grid's worth from the corner (0, 0).

    If that is under half of the cells, the grid is surely a mistake. Nothing is cut then, and the pattern is refused.
    """
    grid = grid_of(rule)
    if grid is None or source.override or fits(placed(tree, rule), rule):
        return tree
    x, y, width, height = measurement.bounding_box(tree) or (0, 0, 0, 0)
    cut = algebra.cropped(tree, (0, 0, grid.width or x + width, grid.height or y + height))
    whole, kept = (measurement.population(layers_of(each)) for each in (tree, cut))
    if 2 * kept < whole:
        return tree
    source.warn(f"the pattern is larger than the grid of {rule}, so {whole - kept:,} of its cells were cut off")
    return cut


class NoteReader:
    """Gathers notes from a file's comment lines."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._credit: str | None = None
        self._comments: list[str] = []

    def tagged(self, line: str) -> None:
        """Read a line that begins with #: #N names the pattern, #O credits it, and the rest are comments."""
        tag, text = line[1:2], line[2:]
        spaced = not text or text[0] in " \t"
        if tag == "N" and spaced and self._name is None:
            self._name = text
        elif tag == "N" and spaced and _is_file_name(self._name) and text.strip() and not _is_file_name(text):
            # LifeWiki puts the file's name above the comments that the author wrote.
            self.comment(self._name or "")
            self._name = text
        elif tag == "O" and spaced and self._credit is None:
            self._credit = text
        elif tag == "O" and spaced and len(self._credit or "") < _LONGEST_CREDIT:
            credits = (part.strip() for part in (self._credit or "", text))
            self._credit = "; ".join(dict.fromkeys(filter(None, credits)))
        else:
            self.comment(text if tag in "CcDdNO" and (spaced or tag in "CD") else line[1:])

    def labelled(self, text: str) -> None:
        """Read a comment, which may begin with Name: or Author:."""
        label, colon, value = text.partition(":")
        label = label.strip().lower() + colon
        if label == "name:" and self._name is None:
            self._name = value
        elif label == "author:" and self._credit is None:
            self._credit = value
        else:
            self.comment(text)

    def comment(self, text: str) -> None:
        if len(self._comments) == MAX_COMMENTS:
            raise LimitError(f"the pattern has more than {MAX_COMMENTS:,} lines of comments, which is the limit")
        self._comments.append(text.removeprefix(" "))

    def notes(self) -> Notes:
        author = (self._credit or "").strip()
        if not author:
            return Notes(self._name, comments=tuple(self._comments))
        years = re.findall(rf"\b{_YEAR}\b", author)
        # A full date stays in the credit, where nothing of it is lost.
        bare = re.fullmatch(rf"(?:(.*?[^,]),? )?{_YEAR}", author)
        if bare and not re.search(_DATE_BEFORE, bare[1] or ""):
            author = bare[1]
        return Notes(self._name, author, int(years[-1]) if years else None, tuple(self._comments))


def _is_file_name(name: str | None) -> bool:
    return bool(PATTERN_FILE.fullmatch((name or "").strip()))


def credit(notes: Notes) -> str:
    """Return the author and year as one line, which `NoteReader` takes apart again."""
    year = "" if notes.year is None or str(notes.year) in (notes.author or "") else str(notes.year)
    return ", ".join(filter(None, (notes.author, year)))


def tagged_lines(notes: Notes) -> Iterator[str]:
    heads = [(tag, text) for tag, text in (("N", notes.name), ("O", credit(notes))) if text]
    for tag, text in (*heads, *(("C", comment) for comment in notes.comments)):
        yield f"#{tag} {text}".rstrip() + "\n"


def labelled_lines(notes: Notes, mark: str) -> Iterator[str]:
    for label, text in (("Name", notes.name), ("Author", credit(notes))):
        # An empty label keeps a comment that begins with the same word from being taken for it.
        if text or any(comment.strip().lower().startswith(label.lower()) for comment in notes.comments):
            yield f"{mark}{label}: {text or ''}".rstrip() + "\n"
    for comment in notes.comments:
        yield f"{mark}{' ' * comment.startswith(' ') * (not mark.endswith(' '))}{comment}".rstrip() + "\n"
