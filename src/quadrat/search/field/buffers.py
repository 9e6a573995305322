"""The memory that compiled searches work in. Each thread keeps its own, for its last two rules."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.errors import LimitError
from quadrat.hashlife.kernels.kernel import patch_kernel_for
from quadrat.hashlife.native.structs import PATCH_REACH, PATCH_SIDE, PATCH_SPAN
from quadrat.jit.cache import Library, Notes, load_kernel, vector_bits
from quadrat.jit.structures import allocate, fill
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Automaton, automaton_of
from quadrat.search.field.native import structs
from quadrat.store.records import StoredRule

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef

MAX_TILES = 1 << 15
MAX_WORK = 3_000_000
"""Steps of one tile, for one pattern."""
EFFORT = 500_000
"""Steps of one tile between returns to Python."""
_MAX_CELLS, MAX_SHAPES, _ARENA = 1 << 17, 1 << 18, 1 << 22
# With more exchanges of colour than this, trying them all costs more than it saves Python.
_MAX_RECOLOURINGS = 48

_own = threading.local()


@lru_cache(maxsize=64)
def _strip_kernel_for(automaton: Automaton, height: int, is_one_colour: bool = False) -> Library:
    """Return a kernel for the strips. Its notes say which others the rule has."""

    def build() -> tuple["ModuleRef", Notes]:
        from llvmlite.binding import parse_assembly

        from quadrat.search.field import strip_kernel

        emit = strip_kernel.build_for_one_colour if is_one_colour else strip_kernel.build
        return parse_assembly(str(emit(automaton, vector_bits(), height))), strip_kernel.notes_on(automaton)

    key = "strips", automaton.digest, automaton.family, str(height), str(is_one_colour)
    return load_kernel(__name__, key, build)


def buffers_for(rule: StoredRule) -> "Buffers":
    """Return this thread's buffers for a rule."""
    return Buffers.of_thread(rule)


class Buffers:
    """These hold a `Workspace` for one rule, with the kernels that it calls. A search may add to them in a subclass."""

    @classmethod
    def of_thread(cls, rule: StoredRule) -> Self:
        """Return the ones that this thread keeps for a rule, so that it need not recognise the same shapes again."""
        if not hasattr(_own, "make"):
            _own.make = lru_cache(maxsize=2)(lambda kind, rule: kind(rule))
        return cast(Self, _own.make(cls, rule))

    def __init__(self, stored: StoredRule) -> None:
        self.stored, self.rule = stored, entries.rule_of(stored)
        automaton, self.observer = automaton_of(self.rule), Observer(self.rule)
        self._kernel = patch_kernel_for(automaton)
        self.space = space = structs.Workspace(max_work=MAX_WORK, shape_capacity=MAX_SHAPES, arena_capacity=_ARENA)
        for patch in (space.field, space.bench):
            self._prepare(patch)
        self._prepare_strips(space.strips)
        for groups in (space.clusters, space.parts):
            groups.capacity = _MAX_CELLS
            allocate(groups, cells=3 * _MAX_CELLS, starts=_MAX_CELLS, stack=2 * _MAX_CELLS)
        allocate(space, listing=3 * _MAX_CELLS, kept=3 * _MAX_CELLS, found=3 * _MAX_CELLS, history=64)
        self._shapes, self._slots, self._arena = allocate(space, shapes=MAX_SHAPES, slots=2 * MAX_SHAPES, arena=_ARENA)
        space.slot_mask, space.shape_count = 2 * MAX_SHAPES - 1, 1
        matrices = [symmetry.matrix for symmetry in automaton.symmetries if not symmetry.pieces] or [(1, 0, 0, 1)]
        recolourings = self._recolourings()
        space.matrix_count, space.recolouring_count = len(matrices), len(recolourings)
        colour_table = np.zeros((len(recolourings), 256), np.uint8)
        colour_table[:, : automaton.states] = recolourings
        fill(space, matrices=matrices, recolourings=colour_table)

    def _prepare(self, patch: structs.Patch) -> None:
        patch.kernel.code, patch.kernel.data = self._kernel.code, self._kernel.data
        patch.planes, patch.stride = plane_count(self.rule.states), self.observer.stride
        patch.width, patch.count, patch.capacity = patch.planes * PATCH_SIDE, 1, MAX_TILES
        allocate(patch, directory=PATCH_SPAN**2, tiles=MAX_TILES, queue=MAX_TILES + 1, stepping=4 * MAX_TILES)
        cells = patch.width * MAX_TILES
        allocate(patch, cells=2 * cells, trace=PATCH_SIDE * MAX_TILES, start=cells)
        patch.tiles[0].queued = 1

    def _prepare_strips(self, strips: structs.Strips) -> None:
        automaton = automaton_of(self.rule)
        notes = _strip_kernel_for(automaton, structs.WINDOW_HEIGHTS[0]).notes
        heights, strips.is_coloured = notes["heights"], notes["is_coloured"]
        self._strip_kernels = [_strip_kernel_for(automaton, height) for height in heights]
        self._one_colour_kernels = [_strip_kernel_for(automaton, each, True) for each in heights if strips.is_coloured]
        fill(strips, kernels=[each.address("step") for each in self._strip_kernels])
        fill(strips, one_colour_kernels=[each.address("step") for each in self._one_colour_kernels])
        # Where the rule is a table, the patch's kernel and the strips' read the same one.
        strips.table, strips.tallest = self._kernel.data, (1 << heights[-1] // PATCH_REACH) - 1
        strips.planes = plane_count(self.rule.states)
        strips.width, segments = structs.strip_width(strips.planes), 32 * structs.STRIP_COUNT
        allocate(strips, cells=structs.STRIP_COUNT * strips.width)
        allocate(strips, windows=11 * segments, sizes=11 * segments, notes=11 * segments, seen=11 * segments)
        allocate(
            strips, wanted=segments, touched=segments, queue=segments, used=segments, colours=segments, mixed=segments
        )

    def _recolourings(self) -> list[tuple[int, ...]]:
        """Return the exchanges of colour under which species are compared."""
        unchanged = tuple(range(self.rule.states))
        try:
            group = canonical.orbit(unchanged, automaton_of(self.rule).recolourings)
        except LimitError:
            return [unchanged]
        return group if len(group) <= _MAX_RECOLOURINGS else [unchanged]

    def forget(self) -> None:
        """Empty the table of shapes."""
        self.space.shape_count, self.space.arena_used, self.space.full = 1, 0, 0
        self._slots[:] = 0

    def drop_counts(self) -> None:
        """Set every shape's `count` and `sampled` to 0."""
        shapes = self._shapes[: self.space.shape_count]
        shapes["count"], shapes["sampled"] = 0, 0
