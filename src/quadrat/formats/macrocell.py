"""Golly's macrocell format: a quadtree, one distinct node a line, children first."""

import re
from collections.abc import Iterator

import numpy as np

from quadrat.counts import from_digits, to_digits
from quadrat.errors import quoted
from quadrat.formats.native import structs
from quadrat.formats.source import LazyPattern, NoteReader, Source, line_of, scanners, tagged_lines
from quadrat.hashlife import algebra, construction, leaves
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.node_table import References
from quadrat.hashlife.pattern import Pattern, make_pattern, notes_of, tree_of
from quadrat.hashlife.quadtree import Layers, distinct, layers_of
from quadrat.hashlife.universe import MAX_LEVEL
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Rule, file_text_of

SIGNATURE = re.compile(r"\[M2\].*", re.IGNORECASE)
_PICTURE_LEVEL, _PICTURE_SIDE = 3, 8
_PICTURE_ROWS = [f"{bits:08b}"[::-1].rstrip("0").replace("0", ".").replace("1", "*") + "$" for bits in range(256)]
_CHUNK = 1 << 14


def signatures(text: str) -> Iterator[re.Match[str]]:
    """Yield each [M2] that begins a line."""
    if "[" not in text:
        return
    for match in SIGNATURE.finditer(text):
        if not text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip():
            yield match


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    return source.readings(text, signatures(text), _read_one)


def _read_one(text: str, source: Source) -> Pattern:
    start = next(signatures(text))
    text, source = text[start.end() :] + "\n", source.after(line_of(text, start.start()))
    name, name_line, generation, notes, first_frame = None, 0, 0, NoteReader(), None
    line, position = 0, 0
    for match in re.finditer(r"#.*", text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        tag, value = [*match[0].split(None, 1), ""][:2]
        if tag in ("#R", "#r"):
            name, name_line = value.strip(), line
        elif tag in ("#G", "#g"):
            generation = _number(value, line, source)
        elif tag == "#FRAMES":
            generation = _number([*value.split(), "", ""][1], line, source)
            source.warn("it holds a timeline, of which only the first frame is read")
        elif tag == "#FRAME":
            first_frame = first_frame or (_number([*value.split(), "", ""][1], line, source), line)
        else:
            notes.tagged(match[0].rstrip())
    rule = source.rule(name, name_line)
    nodes = _Nodes(text, rule, source)
    if first_frame is None:
        nodes.check_whole()
    elif not 0 <= first_frame[0] <= nodes.last:
        raise source.error(first_frame[1], f"the frame is node {first_frame[0]}, which is not defined")
    layers = nodes.layers(first_frame[0] if first_frame else nodes.last)
    return make_pattern(rule, lambda universe: construction.from_layers(universe, layers), generation, notes.notes())


def _number(text: str, line: int, source: Source) -> int:
    if not re.fullmatch(r"-?[0-9]+(,[0-9]{3})*", text.strip()):
        raise source.error(line, f"expected a whole number, but found {quoted(text)}")
    return from_digits(text.strip().replace(",", ""))


class _Nodes:
    """A file's nodes as checked arrays, indexed by their numbers. Node 0 is the empty square."""

    def __init__(self, text: str, rule: Rule, source: Source) -> None:
        self._text, self._rule, self._source = text, rule, source
        data = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        # Untouched pages cost nothing, and no node is shorter than two characters.
        table = np.zeros((min(text.count("\n"), len(text) // 2) + 2, 6), np.int64)
        scan = structs.Scan(written=1)
        if status := scanners().call("scan_nodes", scan, data, len(data), table):
            faults = {
                structs.BAD_CHARACTER: f"unexpected {quoted(text[scan.position])} in a node",
                structs.BAD_COUNT: "a node is a level from 1 up and four numbers; the file may be cut short",
                structs.TOO_FAR: "a leaf's picture is larger than 8 by 8",
            }
            raise source.error(line_of(text, scan.position), faults[status])
        table, self.last = table[: scan.written], scan.written - 1
        self._positions, self._levels, self._children = table[:, 0], table[:, 1], table[:, 2:]
        self._is_picture = self._levels == 0
        self._levels[self._is_picture] = _PICTURE_LEVEL
        self._has_children = ~self._is_picture & (self._levels > 1)
        self._check()

    def _check(self) -> None:
        levels, children = self._levels[:, None], self._children
        branches = self._has_children[:, None] & (children > 0)
        if found := _first(levels > MAX_LEVEL):
            raise self._error(found[0], f"level {levels[found]} is above the limit of {MAX_LEVEL:,}")
        if found := _first((levels == 1) & (children >= self._rule.states)):
            line = line_of(self._text, int(self._positions[found[0]]))
            raise self._source.state_error(line, children[found], self._rule)
        if found := _first(branches & (children >= np.arange(len(children))[:, None])):
            raise self._error(found[0], f"refers to node {children[found]} before it is defined")
        below = self._levels[np.where(branches, children, 0)]
        if found := _first(branches & (below != levels - 1)):
            raise self._error(found[0], f"a node of level {levels[found[0], 0]} has a child of level {below[found]}")

    def check_whole(self) -> None:
        """Raise an error if the file was cut short.

        There is no end marker, so a file that is cut between lines shows only in nodes that nothing uses.
        """
        used = np.zeros(self.last + 1, bool)
        used[[0, self.last]] = used[self._children[self._has_children]] = True
        if not used.all():
            unused = f"node {used.argmin()} is unreachable from it"
            raise self._error(self.last, f"the last node is not a root: {unused}; the file is probably cut short")

    def _error(self, node: int, message: str) -> Exception:
        return self._source.error(line_of(self._text, int(self._positions[node])), message)

    def layers(self, root: int) -> Layers:
        top = int(self._levels[root])
        order = np.argsort(self._levels[1:], kind="stable") + 1
        cuts = np.searchsorted(self._levels[order], np.arange(1, max(top, _PICTURE_LEVEL) + 2))
        place = np.zeros(self.last + 1, np.int32)
        # Below level 3, squares are gathered as states: at first, square s is one cell in state s.
        squares: States = np.arange(self._rule.states, dtype=np.uint8).reshape(-1, 1, 1)
        nodes: list[References] = []
        for level, members in enumerate(np.split(order[: cuts[-1]], cuts[1:-1]), 1):
            children = np.where(self._is_picture[members, None], 0, self._children[members])
            quarters = np.concatenate([np.zeros((1, 4), np.int32), children if level == 1 else place[children]])
            if top < level:
                quarters = np.array([(0, 0, 0, 0), (place[root], 0, 0, 0)])
                place[root] = 1
            else:
                place[members] = np.arange(1, len(members) + 1)
            if level > _PICTURE_LEVEL:
                nodes.append(quarters)
            else:
                side = 1 << level
                squares = (
                    squares[quarters].reshape(-1, 2, 2, side // 2, side // 2).swapaxes(2, 3).reshape(-1, side, side)
                )
        rows = leaves.pack(squares, plane_count(self._rule.states))
        pictures = np.flatnonzero(self._is_picture & (place > 0))
        rows[place[pictures], 0] = self._children[pictures, 0].astype("<i8").view(np.uint8).reshape(-1, _PICTURE_SIDE)
        half = 1 << (top - 1)
        return Layers(rows, nodes, int(place[root]), -half, 1 - half)


def _first(faults: np.ndarray[tuple[int, ...], np.dtype[np.bool_]]) -> tuple[int, int] | None:
    return divmod(int(faults.argmax()), faults.shape[1]) if faults.any() else None


def write(pattern: Pattern) -> Iterator[str]:
    yield f"[M2] (quadrat)\n#R {pattern.rule}\n"
    if pattern.generation:
        yield f"#G {to_digits(pattern.generation)}\n"
    yield from tagged_lines(notes_of(pattern))
    if pattern.bbox is None:
        return
    # The root is centred on (0, 1). Golly 3.3 loses a root that is a lone picture.
    x, y, width, height = pattern.bbox
    reach, tree = max(-x, x + width, 1 - y, y + height - 1), tree_of(pattern)
    level = max((reach - 1).bit_length(), tree.universe.leaf_level) + 1
    with tree.universe.working():
        half = 1 << (level - 1)
        layers = construction.with_side(layers_of(algebra.window(tree, -half, 1 - half, level)), _PICTURE_SIDE)
    nodes, first_level, written = list(layers.nodes), _PICTURE_LEVEL + 1, 0
    # Golly reads pictures only in the algorithms that have two states, and RuleLoader is not one.
    if pattern.rule.states == 2 and file_text_of(pattern.rule) is None:
        written = len(layers.leaves) - 1
        for start in range(1, len(layers.leaves), _CHUNK):
            pictures = layers.leaves[start : start + _CHUNK, 0].tolist()
            yield "".join("".join([_PICTURE_ROWS[row] for row in rows]).rstrip("$") + "$\n" for rows in pictures)
    else:
        nodes, first_level = [*_small_nodes(leaves.unpack(layers.leaves)), *nodes], 1
    before = 0
    for level, quarters in enumerate(nodes, first_level):
        numbers: Integers = np.where(quarters[1:] > 0, quarters[1:].astype(np.int64) + before, 0)
        for start in range(0, len(numbers), _CHUNK):
            yield "".join(f"{level} {a} {b} {c} {d}\n" for a, b, c, d in numbers[start : start + _CHUNK].tolist())
        before, written = written, written + len(numbers)


def _small_nodes(squares: States) -> list[References]:
    """Return the nodes of levels 1 to 3. The entries of level 1 are states."""
    nodes = []
    while (half := squares.shape[-1] // 2) > 1:
        squares, quarters = distinct(squares.reshape(-1, 2, half, 2, half).swapaxes(2, 3).reshape(-1, half, half))
        nodes.append(quarters.reshape(-1, 4))
    return [squares.reshape(-1, 4).astype(np.int32), *reversed(nodes)]
