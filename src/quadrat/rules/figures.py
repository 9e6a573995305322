"""The figures whose vertices are colours, and Niemiec's rule for a newborn cell's colour.

M. D. Niemiec, "Multi-colored Life": sum each vertex's distances to the parents, and take the smallest sum
that only one vertex has. If every sum is shared, fall back to the first colour.
"""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import RuleError, quoted
from quadrat.rules.diagram import MAX_STATES

MAX_COLOURS = MAX_STATES - 1
FALLBACK = -1
# Sums of straight-line distances that agree this closely are equal; rounding errors are near 1e-15.
_TOLERANCE = 1e-11
_GOLDEN = (1 + math.sqrt(5)) / 2

_NICKNAMES = {
    **{"simplex2": "Line", "simplex3": "Triangle", "simplex4": "Tetrahedron", "polygon4": "Square"},
    **{"hypercube3": "Cube", "hypercube4": "Tesseract", "orthoplex3": "Octahedron"},
}
_SYNONYMS = {
    **{nickname.lower(): name for name, nickname in _NICKNAMES.items()},
    **{"immigration": "simplex2", "quadlife": "simplex4", "octlife": "hypercube3"},
    **{"polygon2": "simplex2", "polygon3": "simplex3", "hypercube1": "simplex2"},
    **{"pentagon": "polygon5", "hexagon": "polygon6", "heptagon": "polygon7", "octagon": "polygon8"},
}


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    distances: NDArray[np.float64]

    @property
    def colours(self) -> int:
        return len(self.distances)

    def children(self, parents: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the colour born to each row of parents' colours, or FALLBACK."""
        sums = sum(self.distances[column] for column in parents.T) + np.zeros((len(parents), self.colours))
        order = np.argsort(sums, axis=1)
        apart = np.diff(np.take_along_axis(sums, order, axis=1), prepend=-1, append=np.inf) > _TOLERANCE
        alone = apart[:, :-1] & apart[:, 1:]
        return np.where(alone.any(axis=1), order[np.arange(len(parents)), alone.argmax(axis=1)], FALLBACK)

    def exchanges(self, keep_first: bool) -> Iterator[list[int]]:
        """Yield permutations of the vertices that generate all those which keep distances."""
        kinds = np.unique(self.distances.round(9), return_inverse=True)[1].reshape(self.distances.shape)

        def extended(images: list[int]) -> list[int] | None:
            done = len(images)
            if done == self.colours:
                return images
            fitting = np.flatnonzero((kinds[:, images] == kinds[done, :done]).all(axis=1)).tolist()
            return next(filter(None, (extended([*images, vertex]) for vertex in fitting)), None)

        for moved in range(keep_first, self.colours):
            for target in range(moved + 1, self.colours):
                fits = (kinds[target, :moved] == kinds[moved, :moved]).all()
                if fits and (found := extended([*range(moved), target])):
                    yield found


def parse_figure(text: str) -> Figure:
    name = text.lower()
    straight = name.endswith("-straight")
    name = name.removesuffix("-straight")
    name = _SYNONYMS.get(name, name)
    if name.startswith("edges"):
        if straight:
            raise RuleError("a figure given by its edges has no straight-line distances")
        return _from_edges(name.removeprefix("edges"))
    points = _vertices(name)
    if points is None:
        raise RuleError(
            f"{quoted(text)} is not a figure; there are PolygonN, SimplexN, HypercubeN, OrthoplexN, Line, "
            "Tetrahedron, Cube, Octahedron, Icosahedron, Dodecahedron, and edge lists like Edges-1x2-2x3"
        )
    lengths = np.linalg.norm(points[:, None] - points[None, :], axis=2)
    title = _NICKNAMES.get(name, name.capitalize())
    if straight and not name.startswith("simplex"):
        return Figure(f"{title}-straight", lengths)
    return Figure(title, _along_edges(np.isclose(lengths, lengths[lengths > 0].min())))


def regular_figures(colours: int) -> list[str]:
    """Return the names of the regular figures with this many vertices."""
    names = [f"Simplex{colours}", f"Polygon{colours}"]
    names += [f"Hypercube{colours.bit_length() - 1}"] if colours.bit_count() == 1 else []
    names += [f"Orthoplex{colours // 2}"] if colours % 2 == 0 and colours > 2 else []
    names += {12: ["Icosahedron"], 20: ["Dodecahedron"]}.get(colours, [])
    return list(dict.fromkeys(parse_figure(name + metric).name for metric in ("", "-straight") for name in names))


def _vertices(name: str) -> NDArray[np.float64] | None:
    """Return a regular figure's vertices, in the order that numbers its colours. Stored patterns depend on it."""
    if name == "icosahedron":
        return np.array(_cyclic(1, _GOLDEN))
    if name == "dodecahedron":
        return np.array([*itertools.product((-1, 1), repeat=3), *_cyclic(1 / _GOLDEN, _GOLDEN)])
    match = re.fullmatch(r"(polygon|simplex|hypercube|orthoplex)([1-9][0-9]{0,8})", name)
    if not match:
        return None
    kind, size = match[1], int(match[2])
    count = {"hypercube": 2 ** min(size, 30), "orthoplex": 2 * size}.get(kind, size)
    if not 2 <= count <= MAX_COLOURS:
        raise RuleError(f"a figure has from 2 to {MAX_COLOURS} vertices, and {name} does not")
    if kind == "polygon":
        angles = np.arange(size) * 2 * np.pi / size
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)
    if kind == "hypercube":
        return np.array(list(itertools.product((0.0, 1.0), repeat=size)))
    return np.eye(size) if kind == "simplex" else np.concatenate([np.eye(size), -np.eye(size)])


def _cyclic(short: float, long: float) -> list[Sequence[float]]:
    corners = [(0, a * short, b * long) for a in (-1, 1) for b in (-1, 1)]
    return [corner[turn:] + corner[:turn] for turn in range(3) for corner in corners]


def _from_edges(text: str) -> Figure:
    if not re.fullmatch(r"(-[0-9]{1,3}x[0-9]{1,3})+", text):
        raise RuleError("list a figure's edges as pairs of colours, like Edges-1x2-2x3-3x1")
    edges = sorted({tuple(sorted(map(int, pair.split("x")))) for pair in text[1:].split("-")})
    if any(not 1 <= a < b <= MAX_COLOURS for a, b in edges):
        raise RuleError(f"each edge must join two different colours from 1 to {MAX_COLOURS}")
    joined = np.zeros((max(b for _, b in edges),) * 2, dtype=bool)
    for a, b in edges:
        joined[a - 1, b - 1] = joined[b - 1, a - 1] = True
    distances = _along_edges(joined)
    if np.isinf(distances).any():
        raise RuleError(f"no edges lead from colour 1 to colour {np.isinf(distances[0]).argmax() + 1}")
    return Figure("Edges" + "".join(f"-{a}x{b}" for a, b in edges), distances)


def _along_edges(joined: NDArray[np.bool_]) -> NDArray[np.float64]:
    distances = np.where(joined, 1.0, np.inf)
    np.fill_diagonal(distances, 0)
    for via in range(len(joined)):
        distances = np.minimum(distances, distances[:, via, None] + distances[via])
    return distances
