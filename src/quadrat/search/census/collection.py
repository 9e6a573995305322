"""A user's own patterns, gathered into arrays that compiled code can run as it runs soups."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from quadrat import files
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.marks import through_marks
from quadrat.catalog import entries
from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.formats import arguments, run_length
from quadrat.formats.arguments import PatternSpec
from quadrat.formats.containers import read_data
from quadrat.formats.source import Source
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.pattern import Pattern, checked_pattern, tree_of
from quadrat.rules.folders import DiskFolder, Folders
from quadrat.rules.rule import Rule, automaton_of, unmarked_rule

Patterns = PatternSpec | Pattern | Iterable[Pattern]

MAX_CELLS, MAX_PATTERN_CELLS, MAX_SIZE = 200_000_000, 200_000, 1 << 30
# A plain list is RLE with no comments. Each pattern begins a line, and has a header just if the first has.
_HEADER = r"x *= *[0-9]+ *, *y *= *[0-9]+(?: *, *rule *= *(\S+))? *\n"
_CELLS = r"(?:[0-9]{0,4}+[bo$.A-X]\n?+)++![ \n]*+(?<=\n)"
_PLAIN_LISTS = re.compile(f"(?:{_CELLS})++"), re.compile(f"(?:{_HEADER}{_CELLS})++")
_ALPHABET = run_length.alphabet({**run_length.COUNTED, **run_length.STATE_LETTERS, "b": 0, "o": 1})
# A plain list is scanned as one pattern, with 2 to this power of empty rows after each of its own.
_GAP = 36


@dataclass(frozen=True)
class Collection:
    """A collection is some patterns end to end, each in reading order and with its box at the origin.

    Pattern number `first` + n has the cells from `starts[n]` to the next. The `name` is that of their file, if any.
    """

    places: NDArray[np.int32]
    states: States
    starts: Integers
    name: str = ""
    first: int = 0

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def digest(self) -> str:
        """Return what tells this collection from others, however its patterns were written."""
        digest = xxhash.xxh3_128()
        for array in (self.starts.astype("<i8"), self.places.astype("<i4", copy=False), self.states):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def part(self, start: int, stop: int) -> "Collection":
        """Return the patterns with these numbers."""
        starts = self.starts[start - self.first : stop - self.first + 1]
        cells = slice(starts[0], starts[-1])
        return Collection(self.places[cells], self.states[cells], starts - starts[0], self.name, start)

    def cells(self, number: int) -> Cells:
        """Return the cells of one pattern."""
        one = self.part(number, number + 1)
        return np.column_stack([one.places, one.states]).astype(np.int64)

    def count_small(self, most_cells: int, size: int) -> int:
        """Return how many patterns come before the first that has more cells than this, or is larger across."""
        too_full = np.flatnonzero(np.diff(self.starts) > most_cells)[:1]
        too_wide = np.searchsorted(self.starts, np.flatnonzero(self.places >= size)[:1] // 2, "right") - 1
        return min([len(self), *too_full.tolist(), *too_wide.tolist()])

    def label(self, number: int) -> str:
        """Return how a user names a pattern. Those of a file are numbered from 1."""
        return f"{self.name or 'pattern '}#{number + 1}"


def gathered(patterns: Patterns, rule: Rule | None, rules: Folders) -> tuple[Collection, Rule]:
    """Return some patterns as a collection, with their rule. A `rule` that is given takes the place of their own."""
    if isinstance(patterns, Pattern):
        return _listed([patterns], rule)
    if isinstance(patterns, str | PathLike):
        collection, found = _read(text := fspath(patterns), arguments.source_for(patterns, rule, rules))
        return replace(collection, name=files.plain_text(text) if files.is_file(Path(text)) else ""), found
    if not isinstance(patterns, Iterable):
        raise QuadratError(f"the patterns are a file or an iterable of patterns, not {type(patterns).__name__}")
    return _listed(patterns, rule)


def _read(text: str, source: Source) -> tuple[Collection, Rule]:
    """Return the patterns in a file, on standard input, or in the text itself."""
    if text != "-" and not files.is_file(Path(text)):
        found = arguments.file_readings(text, source) or arguments.text_readings(
            text, arguments.in_current_folder(source)
        )
        if found is None:
            raise QuadratError(f"{quoted(text, 300)}: there is no such file", option="patterns")
        return _listed(reading() for reading in found)
    with files.naming(source.name):
        data = files.read_limited(sys.stdin.buffer) if text == "-" else files.read_bytes(Path(text))
    source = replace(source, folders=(DiskFolder(Path(text).parent), *source.folders))
    return _plain_list(data, source) or _listed(reading() for reading in read_data(data, source))


def _listed(patterns: Iterable[Pattern], rule: Rule | None = None) -> tuple[Collection, Rule]:
    places, states, starts, common = bytearray(), bytearray(), [0], None
    for number, given in enumerate(patterns, 1):
        with files.naming(f"pattern {number:,}"):
            pattern = checked_pattern(given)
            if rule is not None and pattern.rule != rule:
                pattern = pattern.with_rule(rule)
            pattern, _ = through_marks(pattern)
            if common is None:
                # This refuses the rules that a catalog doesn't take, before a long file has been read in vain.
                entries.stored_rule(common := pattern.rule)
            elif pattern.rule != common:
                raise QuadratError(f"it is in {pattern.rule}, but the first is in {common}", option="rule")
            cells = _cells_of(pattern)
        places += cells[:, :2].astype(np.int32).tobytes()
        states += cells[:, 2].astype(np.uint8).tobytes()
        starts.append(len(states))
        _check_total(len(states) + number)
    if common is None:
        raise QuadratError("there are no patterns", option="patterns")
    rows = np.frombuffer(places, np.int32).reshape(-1, 2)
    return Collection(rows, np.frombuffer(states, np.uint8), np.array(starts, np.int64)), common


def _cells_of(pattern: Pattern) -> Cells:
    """Return a pattern's cells from their corner, at a generation that compiled code can begin from."""
    # Where the background flashes, soups begin on an even generation.
    if pattern.generation % len(automaton_of(pattern.rule).phases):
        pattern = pattern.advanced(1)
    # Measuring a pattern takes longer than its census, so it is done only where the quadtree is large or far away.
    tree = tree_of(pattern)
    if 4**tree.level > MAX_PATTERN_CELLS or max(abs(tree.x), abs(tree.y)) > MAX_SIZE:
        x, y, width, height = pattern.bbox or (0, 0, 0, 0)
        if pattern.population > MAX_PATTERN_CELLS or max(width, height) > MAX_SIZE:
            raise LimitError(f"a census takes patterns of up to {MAX_PATTERN_CELLS:,} cells, and 2^30 across")
        pattern = pattern.shifted(-x, -y)
    return arrays.normalised(arrays.of_pattern(pattern))


def _check_total(cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(f"a census takes patterns with up to {MAX_CELLS:,} cells in all; count them in parts")


def _plain_list(data: bytes, source: Source) -> tuple[Collection, Rule] | None:
    """Return the patterns of a plain list, or None if there is anything for the usual readers to judge.

    Programs write such lists by the million, and building a quadtree for each would take far longer than its census.
    """
    text = files.tidied(data.decode("latin-1")).lstrip() + "\n"
    if not data.isascii() or not any(form.fullmatch(text) for form in _PLAIN_LISTS):
        return None
    names = set(re.findall(_HEADER, text)) or {""}
    if len(names) > 1:
        return None
    try:
        rule = source.rule(names.pop())
        body = re.sub(_HEADER, "", text).replace("!", f"{1 << _GAP}$") + "o"
        # The scanner uses its arrays again, and stacking makes a copy.
        runs = [np.stack(each[:4]) for each in run_length.scanned(body, _ALPHABET, rule, source)]
    except QuadratError:
        return None
    table, count = np.concatenate(runs, axis=1), text.count("!")
    # The cell that was added at the end shows whether the patterns' own rows have added up to a gap.
    if rule.bounded or unmarked_rule(rule) or table[1, -1] >> _GAP != count:
        return None
    xs, ys, lengths, states = table[:, :-1]
    collection = _of_runs(xs, ys, lengths, states, count)
    is_within_limits = collection.count_small(MAX_PATTERN_CELLS, MAX_SIZE) == len(collection)
    return (collection, rule) if is_within_limits else None


def _of_runs(xs: Integers, ys: Integers, lengths: Integers, states: Integers, count: int) -> Collection:
    """Return the collection that has some runs of live cells, which are in reading order."""
    _check_total(int(lengths.sum()) + count)
    owners, ends = ys >> _GAP, np.append(0, np.cumsum(lengths))
    first_runs, lefts = np.searchsorted(owners, np.arange(count + 1)), np.full(count, 1 << 62)
    np.minimum.at(lefts, owners, xs)
    corners = np.column_stack([xs - lefts[owners], ys - ys[first_runs[owners]]]).clip(max=MAX_SIZE).astype(np.int32)
    places = corners.repeat(lengths, axis=0)
    places[:, 0] += np.arange(ends[-1], dtype=np.int32) - ends[:-1].astype(np.int32).repeat(lengths)
    return Collection(places, states.astype(np.uint8).repeat(lengths), ends[first_runs])
