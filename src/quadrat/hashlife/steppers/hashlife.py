"""Advancing a quadtree by any number of generations, as a jump for each binary digit of the number."""

from contextlib import closing

from quadrat.errors import LimitError
from quadrat.hashlife import algebra
from quadrat.hashlife.native.structs import DONE, FULL, PAIR, RESULT, STEP, UNKNOWN
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.hashlife_threads import Lanes, Workers
from quadrat.hashlife.steppers.stepper import Progress


class Hashlife:
    """A `Stepper` whose form of a pattern is the quadtree itself."""

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        self._tree, self._parity = tree, parity

    def run(self, generations: int, progress: Progress | None = None) -> None:
        self._tree = advance(self._tree, generations, self._parity, progress)
        self._parity = (self._parity + generations) % self._tree.universe.period

    def tree(self) -> Quadtree:
        return self._tree


def advance(
    tree: Quadtree, generations: int, parity: int, progress: Progress | None = None, corner_parity: int = 0
) -> Quadtree:
    """`parity` is that of the present generation, in a rule that alternates, and otherwise 0."""
    universe = tree.universe
    assert universe.kernel.steps_leaves
    if universe.automaton.checkered and (tree.x + tree.y + corner_parity) % 2:
        # A node's result must not depend on where it is, so all nodes have their corners on even cells.
        with universe.holding():
            tree = algebra.window(tree, tree.x - 1, tree.y, tree.level + 1)
    (tree,) = advance_layers([tree], generations, parity, progress)
    with universe.holding():
        return tree.trimmed()


def advance_layers(
    layers: list[Quadtree], generations: int, parity: int, progress: Progress | None, lanes: Lanes | None = None
) -> list[Quadtree]:
    """Advance one tree, or with `lanes` the two layers of StreamLife, which must have the same centre."""
    done = 0

    def report(share: float) -> None:
        if progress:
            progress(done / generations + share * ((1 << exponent) / generations))

    for exponent in _schedule(generations, parity):
        if done:
            layers[0].universe.give_way()
        if any(layer.root for layer in layers):
            layers = _Jump(layers, exponent, parity, lanes).run(report)
        done, parity = done + (1 << exponent), 0
    return layers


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
    """2^exponent generations."""

    def __init__(self, layers: list[Quadtree], exponent: int, parity: int, lanes: Lanes | None) -> None:
        self._universe = universe = layers[0].universe
        self._exponent, self._parity, self._lanes = exponent, parity, lanes
        # Cells spread by at most 2^spread, and the result is only the central half.
        spread = exponent + universe.radius_level
        with universe.holding():
            layers = [layer.trimmed(spread + 1) for layer in layers]
            level = max(spread + 3, *(layer.level + 2 for layer in layers))
            while layers[0].level < level or layers[-1].level < level:
                layers = [layer.padded() if layer.level < level else layer for layer in layers]
            self._tree, step = layers[0], STEP + 2 * exponent + parity
            if lanes:
                task = (layers[0].root, layers[1].root, PAIR + (lanes.slope < 0), step)
            else:
                task = (layers[0].root, step, 0, 0)
            self._task = universe.root(int(universe.join([task])[0]))
            self._result = self._known_result()

    def run(self, report: Progress) -> list[Quadtree]:
        threads = 0
        while self._result is None:
            threads = 1 if threads else Workers.most(self._universe, self._tree.level)
            try:
                self._attempt(threads, report)
            except LimitError:
                # More workers have more in hand, and that must not be the reason for a failure.
                if threads == 1:
                    raise
        return self._result

    def _attempt(self, threads: int, report: Progress) -> None:
        universe = self._universe
        effort = universe.tuning.effort // 10
        workers = Workers(universe, self._task, self._tree.level, self._exponent, self._parity, threads, self._lanes)
        with closing(workers):
            while True:
                with workers.at_work():
                    statuses = workers.round(effort)
                    if statuses[0] == DONE:
                        self._result = self._known_result()
                        return
                    if FULL in statuses:
                        universe.make_room(stepping=True)
                    else:
                        # Only now is the jump known to be long enough to repay starting threads.
                        workers.hire()
                        effort = universe.tuning.effort
                report(workers.share_done())
                universe.give_way()

    def _known_result(self) -> list[Quadtree] | None:
        reference = int(self._universe.nodes.records[self._task.reference, RESULT])
        if reference == UNKNOWN:
            return None
        roots = [reference]
        if self._lanes:
            first, second, code, _ = self._universe.quarters(reference).tolist()
            roots = [first, second] if code >= PAIR else [reference, 0]
        return [self._tree.centred(root) for root in roots]
