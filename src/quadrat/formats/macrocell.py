"""Golly's macrocell format: a quadtree, one distinct node a line, children first."""

import re
from collections.abc import Iterator

import numpy as np

from quadrat.counts import from_digits, to_digits
from quadrat.errors import quoted
from quadrat.formats.native import structs
from quadrat.formats.native.structs import FLAGS, IS_USED, LEVEL, NODE_SIZE, PICTURE_LEVEL, PLACE, POSITION
from quadrat.formats.source import LazyPattern, NoteReader, Source, line_of, scanners, tagged_lines
from quadrat.hashlife import algebra, construction, leaves
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.node_table import References
from quadrat.hashlife.pattern import Pattern, make_pattern, notes_of, tree_of
from quadrat.hashlife.quadtree import Layers, distinct, layers_of
from quadrat.hashlife.universe import MAX_LEVEL, Rows
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Rule, file_text_of

SIGNATURE = re.compile(r"\[M2\].*", re.IGNORECASE)
_PICTURE_SIDE = 1 << PICTURE_LEVEL
_PICTURE_ROWS = [f"{bits:08b}"[::-1].rstrip("0").replace("0", ".").replace("1", "*") + "$" for bits in range(256)]
_COMMENT = re.compile("#.*")
_CHUNK = 1 << 14


def signatures(text: str) -> Iterator[re.Match[str]]:
    """Yield each [M2] that begins a line."""
    if "[" not in text:
        return
    # Finding one character is far quicker than the expression, and the nodes have no bracket.
    for match in SIGNATURE.finditer(text, 0, text.find("\n", text.rfind("[")) + 1 or len(text)):
        if not text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip():
            yield match


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    return source.readings(text, signatures(text), _read_one)


def _read_one(text: str, source: Source) -> Pattern:
    start = next(signatures(text))
    text, source = text[start.end() :] + "\n", source.after(line_of(text, start.start()))
    name, name_line, generation, notes, first_frame = None, 0, 0, NoteReader(), None
    line, position = 0, 0
    for match in _COMMENT.finditer(text, 0, text.find("\n", text.rfind("#") + 1)):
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
    """A file's checked nodes, indexed by their numbers. Node 0 is the empty square."""

    def __init__(self, text: str, rule: Rule, source: Source) -> None:
        self._text, self._rule, self._source = text, rule, source
        data = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        # Untouched pages cost nothing.
        nodes = np.zeros((np.count_nonzero(data == ord("\n")) + 2, NODE_SIZE), np.int32)
        self._counts, numbers = np.zeros(MAX_LEVEL + 1, np.int32), np.zeros(5, np.int64)
        scan = structs.Scan(states=rule.states, highest_level=MAX_LEVEL, written=1)
        status = scanners().call("scan_nodes", scan, data, len(data), numbers, nodes, self._counts)
        if status == structs.BAD_STATE:
            raise source.state_error(line_of(text, scan.position), scan.value, rule)
        if status:
            faults = {
                structs.BAD_CHARACTER: f"unexpected {quoted(text[scan.position])} in a node",
                structs.BAD_COUNT: "a node is a level from 1 up and four numbers; the file may be cut short",
                structs.TOO_FAR: "a leaf's picture is larger than 8 by 8",
                structs.TOO_HIGH: f"level {numbers[0]} is above the limit of {MAX_LEVEL:,}",
                structs.UNDEFINED: f"refers to node {scan.value} before it is defined",
                structs.WRONG_LEVEL: f"a node of level {numbers[0]} has a child of level {scan.value}",
            }
            raise source.error(line_of(text, scan.position), faults[status])
        self._nodes, self.last = nodes[: scan.written], scan.written - 1

    def check_whole(self) -> None:
        """Raise an error if the file was cut short.

        There is no end marker, so a file that is cut between lines shows only in nodes that nothing uses.
        """
        used = self._nodes[1:-1, FLAGS] & IS_USED
        if not used.all():
            unused = f"node {used.argmin() + 1} is unreachable from it"
            line = line_of(self._text, int(self._nodes[-1, POSITION]))
            raise self._source.error(line, f"the last node is not a root: {unused}; the file is probably cut short")

    def layers(self, root: int) -> Layers:
        top, place = int(self._nodes[root, LEVEL]) or PICTURE_LEVEL, int(self._nodes[root, PLACE])
        by_level, pictures = self._sorted()
        for level in range(top + 1, PICTURE_LEVEL + 1):
            # A root that is smaller than a picture goes in the corner of one.
            by_level[level], place = np.array([(0, 0, 0, 0), (place, 0, 0, 0)], np.int32), 1
        rows = self._small_squares(by_level)
        if top >= PICTURE_LEVEL:
            rows[:, 0] |= pictures.astype("<i4").view(np.uint8)
        half = 1 << (top - 1)
        return Layers(rows, by_level[PICTURE_LEVEL + 1 : top + 1], place, -half, 1 - half)

    def _sorted(self) -> tuple[list[References], References]:
        """Return the children of each level's nodes, and the cells of the pictures, all by their places."""
        highest = int(self._nodes[:, LEVEL].max(initial=PICTURE_LEVEL))
        # Each level begins with its empty square.
        sizes = self._counts[: highest + 1].astype(np.int64) + 1
        starts = sizes.cumsum() - sizes
        quarters, pictures = np.zeros((sizes.sum(), 4), np.int32), np.zeros((sizes[PICTURE_LEVEL], 2), np.int32)
        scanners().call("sort_nodes", self._nodes, len(self._nodes), starts, quarters, pictures)
        return np.split(quarters, starts[1:]), pictures

    def _small_squares(self, by_level: list[References]) -> Rows:
        """Return the squares of a picture's size that are made of smaller nodes. Pictures are left empty."""
        planes = plane_count(self._rule.states)
        if not by_level[PICTURE_LEVEL].any():
            return np.zeros((len(by_level[PICTURE_LEVEL]), planes, _PICTURE_SIDE), np.uint8)
        # At first, square s is one cell in state s.
        squares: States = np.arange(self._rule.states, dtype=np.uint8).reshape(-1, 1, 1)
        for quarters in by_level[1 : PICTURE_LEVEL + 1]:
            half = squares.shape[-1]
            squares = squares[quarters].reshape(-1, 2, 2, half, half).swapaxes(2, 3).reshape(-1, 2 * half, 2 * half)
        return leaves.pack(squares, planes)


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
    nodes, first_level, written = list(layers.nodes), PICTURE_LEVEL + 1, 0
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
