"""The stored form of a quadtree: nodes that are known by the xxh3-128 digest of their contents.

Stored digests depend on every detail here, and on none of the engine's.

An inner node is a byte with bits 0 to 3 set for whichever of nw, ne, sw and se aren't empty, and then their digests.
A leaf is 32 by 32. It is a byte of 16 plus its number of bit planes, up to the last that isn't empty. The planes
are rows of four bytes from the top, x = 0 being the lowest bit of the first. They follow as a bit for each byte,
lowest first, set where it isn't zero, and then those bytes. Nothing is stored for an empty square.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from quadrat.errors import FormatError
from quadrat.hashlife.construction import with_side
from quadrat.hashlife.quadtree import Layers, distinct
from quadrat.hashlife.universe import MAX_LEVEL, Rows

Bytes = NDArray[np.uint8]

EMPTY = bytes(16)
_SIDE, _LEAF_LEVEL, _PLANE_BYTES, _LEAF_TAG = 32, 5, 128, 16
# Nodes that are read, and that are written, at a time.
_CHUNK, _BATCH = 1 << 9, 1 << 12
# For each inner node's first byte, its quarters with the empty ones last.
_PRESENT_FIRST = np.array([sorted(range(4), key=lambda quarter: not tag >> quarter & 1) for tag in range(16)])


class DamagedNode(FormatError):
    pass


class Contents(NamedTuple):
    """Some nodes' contents, each at its place in one string."""

    data: bytes
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def split(self) -> list[bytes]:
        ends = self.starts + self.lengths
        return [self.data[start:end] for start, end in zip(self.starts.tolist(), ends.tolist(), strict=True)]


class Encoded:
    """A tree in its stored form. The contents are made again when asked for, so that only the digests take room.

    The leaves and then the inner nodes of each level are numbered in one series.
    """

    def __init__(self, layers: Layers) -> None:
        layers = with_side(layers, _SIDE)
        self.x, self.y, self.level, self._leaves = layers.x, layers.y, layers.level, layers.leaves
        firsts = list(accumulate(map(len, [layers.leaves, *layers.nodes]), initial=0))
        self._quarters = np.concatenate([nodes + first for nodes, first in zip(layers.nodes, firsts, strict=False)])
        self._digests = np.zeros((firsts[-1], 16), np.uint8)
        for first, stop in pairwise(firsts):
            for start in range(first, stop, _BATCH):
                numbers = np.arange(start, min(start + _BATCH, stop))
                contents = self._contents(numbers)
                digests = np.frombuffer(b"".join(map(xxhash.xxh3_128_digest, contents.split())), np.uint8)
                self._digests[start : start + len(numbers)] = digests.reshape(-1, 16) * (contents.lengths > 1)[:, None]
        self.root = self._digests[firsts[-2] + layers.root].tobytes()
        order = np.argsort(_prefixes(self._digests))
        self._order = order[_is_present(self._digests)[order]]

    def digests(self) -> Bytes:
        """Return a row for each node, in order."""
        return self._digests.take(self._order, axis=0)

    def nodes(self, known: Bytes) -> Iterator[tuple[bytes, Contents]]:
        """Digests and contents in order, which is how a B-tree takes them fastest, but for the `known` digests."""
        known_prefixes = _prefixes(known)
        for start in range(0, len(self._order), _BATCH):
            numbers = self._order[start : start + _BATCH]
            digests = self._digests.take(numbers, axis=0)
            if len(known):
                places = np.searchsorted(known_prefixes, _prefixes(digests)) % len(known)
                is_new = _is_present(known.take(places, axis=0) ^ digests)
                numbers, digests = numbers[is_new], digests[is_new]
            if len(numbers):
                yield digests.tobytes(), self._contents(numbers)

    def _contents(self, numbers: NDArray[np.int64]) -> Contents:
        is_leaf = numbers < len(self._leaves)
        leaves = _leaf_contents(self._leaves.take(numbers[is_leaf], axis=0))
        inner = self._inner_contents(self._quarters.take(numbers[~is_leaf] - len(self._leaves), axis=0))
        starts, lengths = np.empty((2, len(numbers)), np.int64)
        starts[is_leaf], lengths[is_leaf] = leaves.starts, leaves.lengths
        starts[~is_leaf], lengths[~is_leaf] = inner.starts + len(leaves.data), inner.lengths
        return Contents(leaves.data + inner.data, starts, lengths)

    def _inner_contents(self, quarters: NDArray[np.int32]) -> Contents:
        count, digests = len(quarters), self._digests.take(quarters.ravel(), axis=0)
        tags = _is_present(digests).reshape(count, 4).view(np.uint8) @ np.array([1, 2, 4, 8], np.uint8)
        rows = np.empty((count, 1 + 4 * 16), np.uint8)
        rows[:, 0] = tags
        places = _PRESENT_FIRST.take(tags, axis=0) + 4 * np.arange(count)[:, None]
        rows[:, 1:] = digests.take(places, axis=0).reshape(count, 4 * 16)
        lengths = 1 + 16 * np.bitwise_count(tags).astype(np.int64)
        return Contents(rows.tobytes(), np.arange(count) * rows.shape[1], lengths)


def _prefixes(digests: Bytes) -> NDArray[np.uint64]:
    """Return each digest's first half.

    Numbers are much faster to sort than strings. Where two are equal, a node is at worst written again.
    """
    return digests.view(">u8")[:, 0].astype(np.uint64)


def _is_present(digests: Bytes) -> NDArray[np.bool_]:
    halves = digests.view(np.uint64)
    present: NDArray[np.bool_] = (halves[:, 0] | halves[:, 1]) != 0
    return present


def _leaf_contents(rows: Rows) -> Contents:
    count, planes, _ = rows.shape
    data, head = rows.view(np.uint8).reshape(count, planes * _PLANE_BYTES), 1 + planes * _PLANE_BYTES // 8
    bitmap = np.packbits(data != 0, bitorder="little").reshape(count, head - 1)
    halves = np.bitwise_count(bitmap.view(np.uint64)).astype(np.int64)
    counts = halves[:, ::2] + halves[:, 1::2]
    used = ((counts > 0) * np.arange(1, planes + 1)).max(axis=1, keepdims=True)
    whole = np.hstack([(_LEAF_TAG + used).astype(np.uint8), bitmap, data])
    kept = whole != 0
    kept[:, :head] = np.arange(head) <= used * _PLANE_BYTES // 8
    lengths = 1 + used[:, 0] * _PLANE_BYTES // 8 + counts.sum(axis=1)
    return Contents(whole.ravel().compress(kept.ravel()).tobytes(), np.cumsum(lengths) - lengths, lengths)


def _digest(content: bytes) -> bytes:
    return xxhash.xxh3_128_digest(content) if len(content) > 1 else EMPTY


def decode(root: bytes, level: int, x: int, y: int, fetch: Callable[[list[bytes]], Mapping[bytes, bytes]]) -> Layers:
    """Return the tree under a root, reading its nodes with `fetch`.

    Raises DamagedNode if one doesn't match its digest.
    """
    if not (
        isinstance(root, bytes) and len(root) == 16 and isinstance(level, int) and _LEAF_LEVEL < level <= MAX_LEVEL
    ):
        raise DamagedNode("its root is unreadable")
    wanted, (place,) = distinct(np.frombuffer(root, np.uint8)[None])
    nodes = []
    for _ in range(level - _LEAF_LEVEL):
        quarters = [_quarters(contents) for contents in _verified(wanted[1:], fetch, leaves=False)]
        wanted, places = distinct(np.concatenate([np.zeros((4, 16), np.uint8), *quarters]))
        nodes.append(places.reshape(-1, 4))
    chunks = [np.zeros((1, 1, _SIDE), "<u4"), *map(_rows, _verified(wanted[1:], fetch, leaves=True))]
    planes = max(chunk.shape[1] for chunk in chunks)
    rows = np.concatenate([np.pad(chunk, ((0, 0), (0, planes - chunk.shape[1]), (0, 0))) for chunk in chunks])
    return Layers(rows, nodes[::-1], int(place), x, y)


def _verified(
    digests: Bytes, fetch: Callable[[list[bytes]], Mapping[bytes, bytes]], leaves: bool
) -> Iterator[list[bytes]]:
    for start in range(0, len(digests), _CHUNK):
        found = fetch(chunk := digests[start : start + _CHUNK].view("V16").ravel().tolist())
        for digest in chunk:
            content = found.get(digest)
            if not isinstance(content, bytes) or _digest(content) != digest or (content[0] >= _LEAF_TAG) != leaves:
                raise DamagedNode(
                    f"node {digest.hex()} {'is missing' if content is None else 'does not match its digest'}"
                )
        yield [found[digest] for digest in chunk]


def _quarters(contents: list[bytes]) -> Bytes:
    tags = np.frombuffer(bytes(content[0] for content in contents), np.uint8)
    present = np.unpackbits(tags[:, None], axis=1, count=4, bitorder="little").ravel().astype(bool)
    quarters = np.zeros((len(present), 16), np.uint8)
    quarters[present] = np.frombuffer(b"".join(content[1:] for content in contents), np.uint8).reshape(-1, 16)
    return quarters


def _rows(contents: list[bytes]) -> Rows:
    ends = [1 + (content[0] - _LEAF_TAG) * _PLANE_BYTES // 8 for content in contents]
    widest = max(ends) - 1
    bitmaps = b"".join(content[1:end].ljust(widest, b"\0") for content, end in zip(contents, ends, strict=True))
    data = np.unpackbits(np.frombuffer(bitmaps, np.uint8), bitorder="little")
    data[data > 0] = np.frombuffer(
        b"".join(content[end:] for content, end in zip(contents, ends, strict=True)), np.uint8
    )
    return data.view("<u4").reshape(len(contents), -1, _SIDE)
