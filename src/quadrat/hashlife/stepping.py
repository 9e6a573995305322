"""Advancing a quadtree by any number of generations, as a jump for each binary digit of the number."""

import ctypes
from collections.abc import Callable

import numpy as np

from quadrat.hashlife.machine_code import engine
from quadrat.hashlife.memory import Block
from quadrat.hashlife.native import layout
from quadrat.hashlife.native.layout import DONE, FULL, MIDDLE, PENDING, QUEUE, RESULT, STEP, UNKNOWN, Words
from quadrat.hashlife.pool import References
from quadrat.hashlife.quadtree import Quadtree

Progress = Callable[[float], None]
"""Told, several times a second, roughly what share of the generations is done."""

# Jobs between returns to Python, where Ctrl-C is noticed: a few hundredths of a second.
_EFFORT = 20_000


def advance(tree: Quadtree, generations: int, parity: int, progress: Progress | None = None) -> Quadtree:
    """`parity` is that of the present generation, in a rule that alternates, and otherwise 0."""
    done, shown = 0, 0.0

    def report(share: float) -> None:
        nonlocal shown
        shown = max(shown, done / generations + share * ((1 << exponent) / generations))
        if progress:
            progress(shown)

    for exponent in _schedule(generations, parity):
        if tree.root:
            tree = _Jump(tree, exponent, parity).run(report)
        done, parity = done + (1 << exponent), 0
    return tree.trimmed()


def _schedule(generations: int, parity: int) -> list[int]:
    """The jumps' exponents. In a rule that alternates, only a single step may start from an odd generation.

    Longest first starts each jump at a multiple of its length, where results recur most. But a short jump
    after a vast one passes through every level between them, so the digits go in groups, lowest group first.
    """
    first = [0] if parity and generations else []
    rest = generations - len(first)
    exponents = [exponent for exponent, digit in enumerate(f"{rest:b}"[::-1]) if digit == "1" and exponent]
    return [*first, *sorted(exponents, key=lambda exponent: (exponent // 64, -exponent)), *[0] * (rest & 1)]


class _Jump:
    """2^exponent generations. It owns the frames that the compiled recursion works in."""

    def __init__(self, tree: Quadtree, exponent: int, parity: int) -> None:
        # Cells spread by at most one a generation, and the result is only the central half.
        tree = tree.trimmed(exponent + 1).padded().padded()
        while tree.level < exponent + 3:
            tree = tree.padded()
        self.tree, self.universe = tree, tree.universe
        self.task = self.universe.root(int(self.universe.join([(tree.root, STEP + 2 * exponent + parity, 0, 0)])[0]))
        self.frames = (layout.Frame * (tree.level + 1))()
        self._block = Block(2 * QUEUE * 4 * len(self.frames))
        self.lists = self._block.array(np.int32)[: 2 * QUEUE * len(self.frames)].reshape(-1, 2, QUEUE)
        table = self.universe.table
        table.exponent, table.parity, table.top, table.level = exponent, parity, tree.level, tree.level
        table.frames, table.lists = (
            ctypes.cast(self.frames, ctypes.POINTER(layout.Frame)),
            self._block.pointer(Words),
        )

    def run(self, report: Progress) -> Quadtree:
        universe = self.universe
        if self._result() == UNKNOWN:
            self.lists[-1, 0, 0], self.frames[-1].queued = self.task.reference, 1
            universe.unfinished = self._withdraw
            while (status := engine().call("jump", universe.table, _EFFORT)) != DONE:
                if status == FULL:
                    universe.make_room(self._held())
                report(self._share_done())
            universe.unfinished = None
        return self.tree.centred(self._result())

    def _result(self) -> int:
        return int(self.universe.nodes.records[self.task.reference, RESULT])

    def _held(self) -> list[References]:
        """The references in the frames that are in use."""
        held = []
        for level in range(self.universe.table.level, len(self.frames)):
            frame, (jobs, parts) = self.frames[level], self.lists[level]
            held += [jobs[: frame.queued], parts[: frame.waiting]]
        return held

    def _withdraw(self) -> None:
        """Put back the jobs of a jump that was cut short. Its finished results stay good."""
        nodes, results = np.concatenate(self._held()), self.universe.nodes.records[:, RESULT]
        results[nodes[results[nodes] == PENDING]] = UNKNOWN

    def _share_done(self) -> float:
        table, share, weight = self.universe.table, 0.0, 1.0
        for level in range(table.top, table.level, -1):
            frame = self.frames[level]
            share += weight * frame.done / frame.queued
            weight *= frame.batch / frame.queued
            if level - 2 <= table.exponent:
                weight /= 2
                share += 0 if frame.stage == MIDDLE else weight
            if weight < 1e-4:
                break
        return share
