"""The memory that compiled searches work in. Each thread keeps its own, for its last two rules."""

import ctypes
import mmap
import threading
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.separation import separate
from quadrat.analysis.simulator import Observer
from quadrat.catalog import entries
from quadrat.errors import LimitError
from quadrat.hashlife.kernels.kernel import patch_kernel_for
from quadrat.hashlife.native.structs import PATCH_SIDE, PATCH_SPAN
from quadrat.jit.cache import Library, Notes, load_kernel, vector_bits
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import Automaton, automaton_of
from quadrat.search.field.native import structs
from quadrat.store.records import StoredRule

MAX_TILES = 1 << 15
MAX_WORK = 3_000_000
"""Steps of one tile, for one pattern."""
EFFORT = 500_000
"""Steps of one tile between returns to Python."""
_MAX_CELLS, _MAX_SHAPES, _ARENA = 1 << 17, 1 << 18, 1 << 22
# With more exchanges of colour than this, trying them all costs more than it saves Python.
_MAX_RECOLOURINGS = 48

_own = threading.local()


@lru_cache(maxsize=64)
def _strip_kernel_for(automaton: Automaton) -> Library:
    def build() -> tuple[llvm.ModuleRef, Notes]:
        from quadrat.search.field import strip_kernel

        return llvm.parse_assembly(str(strip_kernel.build(automaton, vector_bits()))), {}

    return load_kernel(__name__, ("strips", automaton.digest, automaton.family), build)


def buffers_for(rule: StoredRule) -> "Buffers":
    if not hasattr(_own, "benches"):
        _own.benches = lru_cache(maxsize=2)(Buffers)
    bench: Buffers = _own.benches(rule)
    return bench


class Buffers:
    def __init__(self, stored: StoredRule) -> None:
        self.stored, self.rule = stored, entries.rule_of(stored)
        automaton, self.observer = automaton_of(self.rule), Observer(self.rule)
        self._kernel, self._arrays = patch_kernel_for(automaton), list[NDArray[Any]]()
        self.ash = ash = structs.Ash(max_work=MAX_WORK, shape_capacity=_MAX_SHAPES, arena_capacity=_ARENA)
        for patch in (ash.field, ash.bench):
            self._prepare(patch)
        self._prepare_strips(ash.strips)
        for groups in (ash.clusters, ash.parts):
            groups.capacity = _MAX_CELLS
            self._allocate(groups, cells=3 * _MAX_CELLS, starts=_MAX_CELLS, stack=2 * _MAX_CELLS)
        self._allocate(ash, listing=3 * _MAX_CELLS, kept=3 * _MAX_CELLS, found=3 * _MAX_CELLS, history=64)
        ships = structs.MAX_ESCAPES
        self._allocate(ash, escapes=ships, escaped_cells=3 * structs.MAX_SHIP_CELLS * ships)
        (self._sightings,) = self._allocate(ash, sightings=structs.SIGHTINGS)
        shapes, self._slots, self._arena, samples = self._allocate(
            ash, shapes=_MAX_SHAPES, slots=2 * _MAX_SHAPES, arena=_ARENA, samples=structs.SAMPLES * _MAX_SHAPES
        )
        self._shapes, self._samples, ash.slot_mask = shapes, samples.reshape(-1, structs.SAMPLES), 2 * _MAX_SHAPES - 1
        matrices = [symmetry.matrix for symmetry in automaton.symmetries if not symmetry.pieces] or [(1, 0, 0, 1)]
        recolourings = self._recolourings()
        ash.matrix_count, ash.recolouring_count = len(matrices), len(recolourings)
        matrix_table, colour_table = self._allocate(
            ash, matrices=4 * len(matrices), recolourings=256 * len(recolourings)
        )
        matrix_table[:], colour_table.reshape(-1, 256)[:, : automaton.states] = np.ravel(matrices), recolourings
        self._codes: dict[int, list[str]] = {}
        self.forget()

    def _allocate(self, structure: ctypes.Structure, **sizes: int) -> list[NDArray[Any]]:
        """Zeroed, in small pages that take room only once they are touched, and that a forked child doesn't share."""
        made = []
        for name, size in sizes.items():
            pointer: Any = dict(structure._fields_)[name]  # type: ignore[arg-type]
            kind = np.dtype(pointer._type_)
            made.append(np.frombuffer(mmap.mmap(-1, size * kind.itemsize, access=mmap.ACCESS_COPY), kind))
            setattr(structure, name, made[-1].ctypes.data_as(pointer))
        self._arrays += made
        return made

    def _prepare(self, patch: structs.Patch) -> None:
        patch.kernel.code, patch.kernel.data = self._kernel.code, self._kernel.data
        patch.planes, patch.stride = plane_count(self.rule.states), self.observer.stride
        patch.width, patch.count, patch.capacity = patch.planes * PATCH_SIDE, 1, MAX_TILES
        self._allocate(patch, directory=PATCH_SPAN**2, tiles=MAX_TILES, queue=MAX_TILES + 1, stepping=4 * MAX_TILES)
        cells = patch.width * MAX_TILES
        self._allocate(patch, cells=2 * cells, trace=PATCH_SIDE * MAX_TILES, start=cells)
        patch.tiles[0].queued = 1

    def _prepare_strips(self, strips: structs.Strips) -> None:
        # Where the rule is a table, the two kernels read the same one.
        self._strip_kernel = _strip_kernel_for(automaton_of(self.rule))
        strips.kernel.code, strips.kernel.data = self._strip_kernel.address("step"), self._kernel.data
        strips.planes = plane_count(self.rule.states)
        strips.width, segments = structs.strip_width(strips.planes), 32 * structs.STRIP_COUNT
        self._allocate(strips, cells=structs.STRIP_COUNT * strips.width, windows=11 * segments, notes=11 * segments)
        self._allocate(strips, wanted=segments, touched=segments, queue=segments, used=segments)

    def _recolourings(self) -> list[tuple[int, ...]]:
        unchanged = tuple(range(self.rule.states))
        try:
            group = canonical.orbit(unchanged, automaton_of(self.rule).recolourings)
        except LimitError:
            return [unchanged]
        return group if len(group) <= _MAX_RECOLOURINGS else [unchanged]

    def forget(self) -> None:
        """Empty the table of shapes."""
        self.ash.shape_count, self.ash.arena_used, self.ash.full = 1, 0, 0
        self._slots[:] = 0
        self._sightings[:] = 0
        self._codes.clear()

    def take_counts(self) -> list[tuple[list[str], int, list[int]]]:
        """For each species met since the last call: its objects' codes, its count and its first soups."""
        shapes, taken = self._shapes[: self.ash.shape_count], []
        for number in np.flatnonzero(shapes["count"]).tolist():
            if number not in self._codes:
                self._codes[number] = self._named(shapes[number])
            samples = self._samples[number, : shapes["sampled"][number]].tolist()
            taken.append((self._codes[number], int(shapes["count"][number]), samples))
        self.drop_counts()
        return taken

    def drop_counts(self) -> None:
        shapes = self._shapes[: self.ash.shape_count]
        shapes["count"], shapes["sampled"] = 0, 0

    def _named(self, species: Any) -> list[str]:
        """The least apgcode of each strict object in it, or Catagolue's stand-in for one that is too large."""
        first, size, period = (int(species[name]) for name in ("first", "size", "period"))
        cells = arrays.ordered(self._arena[first : first + 3 * size].reshape(-1, 3).astype(np.int64))
        if cycle := self.observer.cycle(cells, period):
            try:
                parts = separate(cycle, self.observer)[1]
                cycles = (
                    [cycle] if len(parts) == 1 else [self.observer.cycle(part, period * len(parts)) for part in parts]
                )
                return [canonical.of_cycle(each, self.observer, recolour=True).code for each in cycles if each]
            except LimitError:
                pass
        if species["dx"] or species["dy"]:
            return [f"ov_q{period}"]
        return [f"ov_p{period}" if period > 1 else f"ov_s{size}"]
