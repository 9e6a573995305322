"""Setting up the compiled tree of placements, and reading what it lists."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.compiled import sweep_for
from quadrat.counts import format_size
from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.jit.cache import Program
from quadrat.jit.memory import default_limit
from quadrat.jit.structures import allocate, fill
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Automaton
from quadrat.search.catalyst.forms import Form, OrientedCatalyst, as_array
from quadrat.search.catalyst.native.kernel import kernel_for
from quadrat.search.catalyst.native.structs import (
    BAND,
    DONE,
    FAR,
    FIND_WORDS,
    PAIR_SLOTS,
    SHARED_BOARDS,
    START,
    CatalystForm,
    PlacementTree,
    Space,
    TreeNode,
)
from quadrat.search.catalyst.request import Request

# The rows to step, and the finds to list, before Python has a look at the time.
EFFORT, _FINDS_AT_ONCE = 4_000_000, 16
# With three catalysts or more, a branch of the root is cut into this many items so that each is soon done.
_SLICES = 16


class Placement(NamedTuple):
    """A placement is the number of a form, and the corner of its frame."""

    form: int
    x: int
    y: int


@cache
def program() -> Program:
    return Program("quadrat.search.catalyst.native.program", "the search for catalysts")


class Walk:
    """A walk goes once through the tree, and searches its items from `first` up to `stop`."""

    def __init__(self, request: Request, automaton: Automaton, forms: Sequence[Form], first: int, stop: int) -> None:
        cells = as_array(request.cells)
        width, height = arrays.size(cells)
        # Nothing outruns light, except that each catalyst puts its whole frame down at once.
        margin = request.horizon + (request.count + 1) * max(max(each.fixed.shape) + 4 for each, _ in forms) + 16
        # A small reaction keeps to one column if it starts in the middle of it. Kernels read a column on either side.
        self._x, self._y = 64 * (margin // 64 + 3) + (64 - width) // 2 % 64, margin
        self._columns, self._rows = (self._x + width + margin) // 64 + 3, height + 2 * margin
        self._space, self._tree = Space(), PlacementTree(first=first, stop=stop, found_capacity=_FINDS_AT_ONCE)
        (self._found,) = allocate(self._tree, found=_FINDS_AT_ONCE * FIND_WORDS)
        self._set_rule(automaton, request.parity)
        self._set_boards(cells, request.count, len(forms))
        self._set_forms(forms)
        self._set_bounds(request)
        self.is_done = False
        program().call("begin", self._tree, self._space)

    @property
    def item(self) -> int:
        """Return the item in hand. All those before it are done."""
        return int(self._tree.item)

    def stop_after_this_item(self) -> None:
        self._tree.stop = min(self._tree.stop, max(self.item, self._tree.first) + 1)

    def further(self) -> list[list[Placement]]:
        """Search for a moment, and return the sets of placements that may be finds."""
        self.is_done = program().call("search", self._tree, self._space, EFFORT) == DONE
        return [
            [Placement(form, x - self._x, y - self._y) for form, x, y in find[1:].reshape(-1, 3)[: find[0]].tolist()]
            for find in self._found.reshape(-1, FIND_WORDS)[: self._tree.found_count]
        ]

    def _set_rule(self, automaton: Automaton, parity: int) -> None:
        # The space points into these, and doesn't keep them alive.
        self._kernels, self._sweep = [kernel_for(phase) for phase in automaton.phases], sweep_for(automaton)
        fill(
            self._space,
            planes=plane_count(automaton.states),
            height=self._rows,
            has_particles=automaton.particle_bits > 0,
            parity=parity,
            phase_count=len(automaton.phases),
            kernels=[kernel.address("step") if kernel else 0 for kernel in self._kernels],
            summary=[0, 0, 0],
            nodes=self._sweep.nodes,
            roots=self._sweep.roots,
            states=automaton.states,
        )

    def _set_boards(self, cells: Integers, count: int, form_count: int) -> None:
        tree, planes, board_count = self._tree, self._space.planes, SHARED_BOARDS + 3 * (count + 1)
        area = self._columns * self._rows
        if (size := 8 * area * (board_count * planes + form_count * count)) > default_limit():
            raise LimitError(
                f"so many catalysts over so many generations may need {format_size(size)}", option="generations"
            )
        (words,) = allocate(self._space, words=board_count * planes * area)
        allocate(tree, boards=board_count, damage=count + 1, pairs=PAIR_SLOTS, tried=area * form_count * count)
        tree.path = path = (TreeNode * (count + 2))()
        for number in range(board_count):
            fill(tree.boards[number], start=number * planes * area, left=FAR, top=FAR, right=-FAR, bottom=-FAR)
        for node in path:
            fill(node, missing=[0] * (count + 1), corners=np.zeros(self._rows, np.int64))
            fill(node, first_column=FAR, last_column=-FAR, first_row=FAR, last_row=-FAR)
        start = words.reshape(board_count, self._columns, planes, self._rows)[START]
        xs, ys, states = arrays.shifted(cells, self._x, self._y).T
        for plane in range(planes):
            np.bitwise_or.at(start, (xs >> 6, plane, ys), (states >> plane & 1) << (xs & 63))
        fill(tree.boards[START], left=xs.min(), top=ys.min(), right=xs.max() + 1, bottom=ys.max() + 1)

    def _set_forms(self, forms: Sequence[Form]) -> None:
        self._shapes = {oriented: _shapes(oriented, self._space.planes) for oriented in dict(forms)}
        self._tree.forms = (CatalystForm * len(forms))()
        for number, (oriented, phase) in enumerate(forms):
            (period, height, width), listed = oriented.phases.shape, oriented.listed
            form = self._tree.forms[number]
            fill(form, shapes=self._shapes[oriented], period=period, phase=phase, width=width, height=height)
            form.bands, (form.centre_x, form.centre_y) = -(-height // BAND), oriented.centre
            form.max_active = FAR if listed.max_active is None else listed.max_active
            form.sacrificial = listed.sacrificial
        fill(self._tree, form_count=len(forms), oscillates=any(len(each.phases) > 1 for each in self._shapes))

    def _set_bounds(self, request: Request) -> None:
        tree, root = self._tree, self._tree.path[0]
        fill(tree, count=request.count, generations=request.generations, stable=request.stable)
        fill(tree, temporary=request.temporary, earliest=request.earliest, max_population=request.max_population or FAR)
        tree.slices = _SLICES if request.count > 2 else 1
        tree.spread_x, tree.spread_y = request.spread or (FAR, FAR)
        x, y, width, height = request.region or (-FAR, -FAR, 2 * FAR, 2 * FAR)
        sides = x + self._x, y + self._y, x + self._x + width, y + self._y + height
        root.left, root.top, root.right, root.bottom = (max(-FAR, min(side, FAR)) for side in sides)
        # What must appear at one place and time ends a branch that lacks it. No cell is ever off the board.
        demands = [
            (wanted.generations[0], x + self._x, y + self._y, state)
            for wanted in request.shows
            if not wanted.is_anywhere and wanted.generations and wanted.generations[0] == wanted.generations[1]
            for x, y, state in wanted.cells
            if 0 <= x + self._x < 64 * self._columns and 0 <= y + self._y < self._rows
        ]
        fill(tree, demands=np.array(demands, np.int64).ravel(), demand_count=len(demands))


def _shapes(oriented: OrientedCatalyst, planes: int) -> Integers:
    """Return the words of a catalyst's shapes, in the order that `structs` gives."""
    phases = oriented.phases
    layers = [oriented.zones, np.broadcast_to(oriented.fixed, phases.shape), phases > 0]
    layers += [(phases >> plane & 1).astype(bool) for plane in range(planes)]
    words = np.stack(layers, axis=1) @ (1 << np.arange(phases.shape[2]))
    return np.pad(words, ((0, 0), (0, 0), (0, -phases.shape[1] % BAND))).ravel()
