"""A result as a file: a pattern, a number of generations, and the pattern that it then is.

The first line is a checksum of the rest of that line, the origin's key, a checksum of the body, and the numbers of
a `Record` in hexadecimal. The body is the two trees. Each is a line of numbers, its leaves, and its layers of nodes.
The checksums are xxh3-128.
"""

import io
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
import xxhash

from quadrat.errors import warn
from quadrat.hashlife import construction, leaves
from quadrat.hashlife.explanation import record as explain
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.memo import costs, folder
from quadrat.hashlife.memo.origin import Origin, Outcome
from quadrat.hashlife.quadtree import Layers, Quadtree, layers_of
from quadrat.hashlife.universe import Universe

# This is room for the numbers of the largest pattern and the longest run.
_MOST_LINE_BYTES = 1 << 20


class Record(NamedTuple):
    """A file whose first line is sound, and what that says. `box` is that of the pattern at the start."""

    file: folder.File
    generations: int
    box: Box
    envelope: Box
    body_checksum: bytes

    @property
    def seconds(self) -> float:
        return self.file.milliseconds / 1000


def keep(origin: Origin, outcome: Outcome) -> None:
    """Write a result to the folder, if it is worth its size."""
    if not costs.is_worth_keeping(outcome.seconds):
        return
    began, written = perf_counter(), 0
    try:
        start = origin.layers
        with outcome.tree.universe.holding():
            body = [*_pieces(start), *_pieces(layers_of(outcome.tree))]
    except MemoryError:
        return
    size = sum(map(len, body))
    if size <= folder.MAX_FILE_BYTES and costs.is_worth_keeping(outcome.seconds, size):
        checksum = xxhash.xxh3_128()
        for piece in body:
            checksum.update(piece)
        line = f"{origin.key} {checksum.hexdigest()} ".encode()
        line += _line(outcome.generations, *origin.box, *outcome.envelope)
        try:
            folder.write(origin.key, *origin.summary, outcome.seconds, [_checksum(line), b" ", line, *body])
            written = size
        except OSError as error:
            _warn_once(folder.location(), error.strerror)
    seconds = perf_counter() - began
    costs.keeping.spend(max(seconds, written / costs.WRITING_SPEED))
    explain("memo", seconds=seconds)


@cache
def _warn_once(path: Path, cause: str) -> None:
    warn(f"results can't be kept in {path}: {cause}; set QUADRAT_MEMO to a writable folder, or to off")


def record_in(file: folder.File) -> Record | None:
    """Read a file's first line. Return None if it can't be read, or is damaged, in which case it is removed."""
    try:
        with folder.opened(file) as stream:
            checksum, _, line = stream.readline(_MOST_LINE_BYTES).partition(b" ")
    except OSError:
        return None
    # A sound file that was given another's name has the wrong key.
    if checksum != _checksum(line) or not line.startswith(f"{file.key} ".encode()):
        folder.remove(file)
        return None
    _, body_checksum, numbers = line.split(b" ", 2)
    generations, x, y, width, height, left, top, across, down = _numbers(numbers)
    return Record(file, generations, (x, y, width, height), (left, top, across, down), body_checksum)


class Body:
    """A record's two trees, which are built in a universe only when they are asked for."""

    def __init__(self, data: bytes, universe: Universe) -> None:
        stream, self._universe = io.BytesIO(data), universe
        self._start, self._end = _read_layers(stream), _read_layers(stream)

    def start(self) -> Quadtree:
        return self._built(self._start)

    def end(self) -> Quadtree:
        return self._built(self._end)

    def _built(self, layers: Layers) -> Quadtree:
        with self._universe.working():
            return construction.from_layers(self._universe, layers)


def body_of(record: Record, universe: Universe) -> Body | None:
    """Read the rest of a file. Return None if it can't be read, or is damaged, in which case it is removed."""
    try:
        with folder.opened(record.file) as stream:
            stream.readline(_MOST_LINE_BYTES)
            data = stream.read(folder.MAX_FILE_BYTES)
    except OSError:
        return None
    if _checksum(data) != record.body_checksum:
        folder.remove(record.file)
        return None
    return Body(data, universe)


def _checksum(data: bytes) -> bytes:
    return xxhash.xxh3_128_hexdigest(data).encode()


def _line(*numbers: int) -> bytes:
    # Python refuses to write very large numbers in decimal.
    return " ".join(f"{number:x}" for number in numbers).encode() + b"\n"


def _numbers(line: bytes) -> list[int]:
    return [int(word, 16) for word in line.split()]


def _pieces(layers: Layers) -> list[bytes | memoryview]:
    line = _line(layers.root, layers.x, layers.y, *layers.leaves.shape, *map(len, layers.nodes))
    arrays = [np.ascontiguousarray(layers.leaves), np.concatenate(layers.nodes, dtype="<i4")]
    return [line, *(array.data.cast("B") for array in arrays)]


def _read_layers(stream: io.BytesIO) -> Layers:
    root, x, y, count, planes, side, *counts = _numbers(stream.readline())
    rows = np.frombuffer(stream.read(count * planes * side**2 // 8), leaves.row_type(side))
    nodes = np.frombuffer(stream.read(16 * sum(counts)), "<i4").reshape(-1, 4)
    return Layers(rows.reshape(count, planes, side), np.split(nodes, np.cumsum(counts)[:-1]), root, x, y)
