"""The branches of a search row by row that are still alive."""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from quadrat.search.solve.native.structs import BACKING, BRANCH_WORDS, DEPTH, EMPTY_PERIODS, FLOOR, OPEN, STATE
from quadrat.search.solve.turns import Task

Indices = NDArray[np.intp]


class Frontier:
    """A branch is a depth-first search that has been paused: a path, and the floor above which it may not back up.

    The branches share out what is left of the search. They pause at the `horizon`, or just after it.
    """

    def __init__(self, paths: NDArray[np.int32], branches: NDArray[np.int64], horizon: int) -> None:
        self.paths, self.branches, self.horizon = paths, branches, horizon

    @staticmethod
    def first(period: int) -> "Frontier":
        depth = EMPTY_PERIODS * period
        # A path has room for two periods of empty rows beyond the horizon.
        paths = np.zeros((1, depth + 2 * period), np.int32)
        return Frontier(paths, np.array([[depth, depth, OPEN]], np.int64), depth)

    @staticmethod
    def of_task(task: Task) -> "Frontier":
        horizon, count, text = task
        content = zlib.decompress(base64.b64decode(text))
        branches = np.frombuffer(content, "<i8", count * BRANCH_WORDS).reshape(count, BRANCH_WORDS)
        paths = np.frombuffer(content, "<u2", offset=branches.nbytes).reshape(count, -1)
        return Frontier(paths.astype(np.int32), branches.astype(np.int64), horizon)

    def as_task(self, which: slice) -> Task:
        branches, paths = self.branches[which], self.paths[which]
        content = zlib.compress(branches.astype("<i8").tobytes() + paths.astype("<u2").tobytes(), 1)
        return [self.horizon, len(branches), base64.b64encode(content).decode()]

    def __len__(self) -> int:
        return len(self.branches)

    @property
    def unfinished(self) -> Indices:
        """The branches that are not at the horizon."""
        return np.flatnonzero((self.branches[:, DEPTH] < self.horizon) | (self.branches[:, STATE] != OPEN))

    def deepen(self, rows: int) -> None:
        self.horizon += rows
        self.paths = np.pad(self.paths, ((0, 0), (0, rows)))

    def keep(self, wanted: NDArray[np.bool_]) -> None:
        if not wanted.all():
            self.paths, self.branches = self.paths[wanted], self.branches[wanted]

    def split(self, among: Indices, most: int) -> int:
        """Make the shallowest choices of up to so many branches into branches of their own, and return their number."""
        floors, depths = self.branches[among, FLOOR], self.branches[among, DEPTH]
        by_floor = np.argsort(floors, kind="stable")
        chosen = by_floor[(floors < depths)[by_floor]][: max(most, 0)]
        if len(chosen):
            # Most depths have no choice left, so a cut just below the floor would mostly give an empty branch.
            cuts = floors[chosen] + np.maximum((depths - floors)[chosen] // 8, 1)
            new = np.column_stack([floors[chosen], cuts, np.full(len(chosen), BACKING)])
            self.branches[among[chosen], FLOOR] = cuts
            self.branches = np.concatenate([self.branches, new])
            self.paths = np.concatenate([self.paths, self.paths[among[chosen]]])
        return len(chosen)
