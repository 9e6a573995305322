"""Hashlife's jumps. A jump is a power of two of generations, so any count takes one for each of its binary digits."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np

from quadrat.errors import LimitError
from quadrat.hashlife import algebra
from quadrat.hashlife.native.structs import DONE, FULL, PAIR, PAUSED, QUEUE, RESULT, STEP, UNKNOWN
from quadrat.hashlife.node_table import References
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.jump_workers import JumpWorkers, Lanes
from quadrat.hashlife.universe import Universe

_DIGITS_IN_A_GROUP = 64


def advance(tree: Quadtree, generations: int, parity: int = 0) -> Quadtree:
    """Return a tree so many generations later on the plane, by Hashlife alone and with no limit on the time.

    `parity` is that of the present generation in a rule that alternates, and otherwise 0.
    """
    tree = aligned(tree)
    while generations:
        exponent = next_exponent(generations, parity)
        with closing(Jump([tree], exponent, parity)) as jump:
            while jump.result is None:
                jump.round()
        (tree,), generations, parity = jump.result, generations - (1 << exponent), 0
    with tree.universe.holding():
        return tree.trimmed()


def aligned(tree: Quadtree, corner_parity: int = 0) -> Quadtree:
    """Return the same cells in a tree that can jump. `corner_parity` is that of a bounded grid.

    A node's result must not depend on where it is. So where triangles point up and down by turns, every node must
    have an upright one at its corner.
    """
    assert tree.universe.kernel.steps_leaves
    if not tree.universe.automaton.checkered or (tree.x + tree.y) % 2 == corner_parity:
        return tree
    with tree.universe.holding():
        return algebra.window(tree, tree.x - 1, tree.y, tree.level + 1)


def next_exponent(generations: int, parity: int) -> int:
    """Return the exponent of the jump to make first. Only a single step may start from an odd `parity`.

    Longest first starts each jump at a multiple of its length, where results recur most. But a short jump
    after a vast one passes through every level between them, so the digits go in groups, lowest group first.
    """
    even = generations & ~1
    if parity or not even:
        return 0
    lowest = (even & -even).bit_length() - 1
    end_of_group = (lowest // _DIGITS_IN_A_GROUP + 1) * _DIGITS_IN_A_GROUP
    return (even & (1 << end_of_group) - 1).bit_length() - 1


def padded_for(layers: list[Quadtree], exponent: int) -> list[Quadtree]:
    """Return trees that have one centre in a square whose central half holds all that 2^exponent generations make."""
    # Cells spread by at most 2^spread.
    spread = exponent + layers[0].universe.radius_level
    layers = [layer.trimmed(spread + 1) for layer in layers]
    level = max(spread + 3, *(layer.level + 2 for layer in layers))
    while layers[0].level < level or layers[-1].level < level:
        layers = [layer.padded() if layer.level < level else layer for layer in layers]
    return layers


def work_out(universe: Universe, nodes: References, level: int, report: Callable[[int], None]) -> None:
    """Give results to some different nodes of one level, on one thread. `report` is told each round's new nodes.

    The caller must have registered the array with the universe, so that collections keep it correct.
    """
    with universe.holding():
        unknown = np.flatnonzero(universe.nodes.records[nodes, RESULT] == UNKNOWN)
    for start in range(0, len(unknown), QUEUE):
        jobs, status = partial(nodes.__getitem__, unknown[start : start + QUEUE]), PAUSED
        with closing(JumpWorkers(universe, jobs, level, level - 2 - universe.radius_level, 0)) as workers:
            while status != DONE:
                universe.give_way()
                with workers.at_work():
                    before = universe.nodes.made
                    (status,) = workers.round(universe.tuning.effort)
                    made = universe.nodes.made - before
                    if status == FULL:
                        universe.make_room(stepping=True)
                report(made)


class Jump:
    """A jump of 2^exponent generations, made a round at a time. It must be closed.

    It advances one tree, or with `lanes` the two layers of StreamLife, which must have the same centre.
    """

    def __init__(self, layers: list[Quadtree], exponent: int, parity: int, lanes: Lanes | None = None) -> None:
        self._universe = universe = layers[0].universe
        self.exponent, self._parity, self._lanes = exponent, parity, lanes
        self._workers: JumpWorkers | None = None
        self.result: list[Quadtree] | None = layers
        """The layers at its end, once that is reached."""
        if not any(layer.root for layer in layers):
            return
        with universe.holding():
            layers = padded_for(layers, exponent)
            self._tree, step = layers[0], STEP + 2 * exponent + parity
            if lanes:
                task = (layers[0].root, layers[1].root, PAIR + (lanes.slope < 0), step)
            else:
                task = (layers[0].root, step, 0, 0)
            self._task = universe.root(int(universe.join([task])[0]))
            self.result = self._known_result()
        if self.result is None:
            self._start(may_hire=True)

    def _start(self, may_hire: bool) -> None:
        self._may_hire, self._effort = may_hire, self._universe.tuning.effort // 10
        task, top = self._task, self._tree.level
        self._workers = JumpWorkers(
            self._universe, lambda: [task.reference], top, self.exponent, self._parity, self._lanes
        )

    def round(self) -> None:
        """Work for a few hundredths of a second. Raises LimitError if the memory limit is too small."""
        assert self._workers
        universe, workers = self._universe, self._workers
        universe.give_way()
        try:
            with workers.at_work():
                statuses = workers.round(self._effort)
                if statuses[0] == DONE:
                    self.result = self._known_result()
                elif FULL in statuses:
                    universe.make_room(stepping=True)
                else:
                    # Only now is the jump known to be long enough to repay starting threads.
                    if self._may_hire:
                        workers.hire()
                    self._effort = universe.tuning.effort
        except LimitError:
            if not workers.has_helpers:
                raise
            # More workers have more in hand, and that must not be the reason for a failure.
            workers.close()
            self._start(may_hire=False)

    def generations_done(self) -> int:
        """Return roughly how many generations' work has been done, which is at least 1."""
        share = self._workers.share_done() if self._workers else 1
        return max(int(share * 2**32) << self.exponent >> 32, 1)

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _known_result(self) -> list[Quadtree] | None:
        reference = int(self._universe.nodes.records[self._task.reference, RESULT])
        if reference == UNKNOWN:
            return None
        roots = [reference]
        if self._lanes:
            first, second, code, _ = self._universe.quarters(reference).tolist()
            roots = [first, second] if code >= PAIR else [reference, 0]
        return [self._tree.centred(root) for root in roots]
