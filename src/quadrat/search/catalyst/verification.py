"""Deciding whether a set of placements is a find, by running it with none of the tree's code."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.analysis.observer import Observer
from quadrat.formats import rle
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.rule import automaton_of
from quadrat.search.catalyst.forms import Form, OrientedCatalyst, as_array
from quadrat.search.catalyst.histories import CellHistory, Sightings, images_of
from quadrat.search.catalyst.request import Request
from quadrat.search.catalyst.tree import Placement

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Reaction:
    """A reaction is a verified find that has not yet been given its group."""

    rle: str
    catalysts_rle: str
    count: int
    recovered: int
    hit_again: int | None
    is_whole_at_end: bool
    ending_rle: str


@dataclass(frozen=True)
class _Placed:
    catalyst: OrientedCatalyst
    phase: int
    x: int
    y: int

    @property
    def frame(self) -> tuple[int, int, int, int]:
        height, width = self.catalyst.fixed.shape
        return self.x, self.y, width, height

    def cells(self, generation: int = 0) -> Cells:
        phase = (self.phase + generation) % len(self.catalyst.phases)
        return arrays.shifted(self.catalyst.cells(phase), self.x, self.y)

    def over_time(self, phases: NDArray[Any], length: int) -> NDArray[Any]:
        """Return the one of its `phases` or `zones` for each generation."""
        return phases[(self.phase + np.arange(length)) % len(phases)]


class Verifier:
    """A verifier holds the definition of a find."""

    def __init__(self, request: Request, forms: Sequence[Form], observer: Observer) -> None:
        self._request, self._forms, self._observer = request, forms, observer
        self._active, self._length = as_array(request.cells), request.horizon + 1
        self._has_particles = automaton_of(observer.rule).particle_bits > 0
        self._wanted = [(each, copies, images_of(each, observer)) for each, copies in Counter(request.shows).items()]
        # Finds that follow each other share all but their last catalyst.
        self._run = lru_cache(maxsize=8)(self._run_with)
        self._usual_ending = observer.advanced(self._active, request.horizon)

    def reaction(self, placements: Sequence[Placement]) -> Reaction | None:
        """Return what some catalysts do, if they are a find."""
        request, placed = self._request, tuple(_Placed(*self._forms[form], x, y) for form, x, y in placements)
        if not all(self._stand_together(some) for some in _subsets(placed)):
            return None
        history = self._run(placed)
        touches = [self._first_touch(each, placed, history) for each in placed]
        if min(touches) < request.earliest or max(touches) > request.generations:
            return None
        changes = [history.window(each.frame) != self._at_rest(placed, each, self._length) for each in placed]
        disturbed = [
            (changed & each.over_time(each.catalyst.zones, self._length)).any(axis=(1, 2))
            for each, changed in zip(placed, changes, strict=True)
        ]
        recovered = self._recovery(placed, disturbed, max(touches))
        if recovered is None:
            return None
        until = max(recovered + request.stable - 1, 0 if request.temporary else request.generations)
        if request.max_population and history.populations[: until + 1].max() > request.max_population:
            return None
        if not all(_behaves(*each, until) for each in zip(placed, changes, disturbed, strict=True)):
            return None
        if self._shows_forbidden(placed, history, until):
            return None
        rest = history
        for each, is_disturbed, touch in zip(placed, disturbed, touches, strict=True):
            hidden = ~is_disturbed | (np.arange(self._length) < touch)
            rest = rest.without(each.frame, each.over_time(each.catalyst.phases, self._length) * hidden[:, None, None])
        if not self._shows_wanted(rest, max(touches)):
            return None
        return self._confirmed(placed, _any_disturbed(placed, disturbed), recovered, until, history, rest.at(until))

    def _together(self, parts: Sequence[Cells]) -> Cells:
        return arrays.merged(np.concatenate(parts))

    def _run_with(self, placed: tuple[_Placed, ...]) -> CellHistory:
        start = self._together([self._active, *(each.cells() for each in placed)])
        return CellHistory.of(start, self._observer, self._length)

    def _at_rest(self, placed: Sequence[_Placed], within: _Placed, length: int) -> Integers:
        """Return what one catalyst's frame would hold in each generation, if nothing disturbed any of them."""
        left, top, width, height = within.frame
        states = np.zeros((length, height, width), np.int64)
        for each in placed:
            phases = each.over_time(each.catalyst.phases, length)
            xs, ys = _overlap(each.x - left, phases.shape[2], width), _overlap(each.y - top, phases.shape[1], height)
            states[:, ys[0], xs[0]] += phases[:, ys[1], xs[1]]
        return states

    def _stand_together(self, some: Sequence[_Placed]) -> bool:
        """Return whether some catalysts leave each other alone."""
        if not any(_frames_meet(*pair) for pair in combinations(some, 2)):
            return True
        parts = [each.cells() for each in some]
        start = self._together(parts)
        if self._weight(start) != sum(map(self._weight, parts)):
            return False
        length = min(math.lcm(*(len(each.catalyst.phases) for each in some)) + 1, self._length)
        history = CellHistory.of(start, self._observer, length)
        return all(np.array_equal(history.window(each.frame), self._at_rest(some, each, length)) for each in some)

    def _weight(self, cells: Cells) -> int:
        return int(np.bitwise_count(cells[:, 2]).sum()) if self._has_particles else len(cells)

    def _first_touch(self, one: _Placed, placed: tuple[_Placed, ...], history: CellHistory) -> int:
        """Return the first generation that is not just a catalyst beside the run without it. It may be past the end."""
        rest = self._run(tuple(each for each in placed if each is not one)).window(one.frame)
        own = one.over_time(one.catalyst.phases, self._length)
        clashes = rest & own > 0 if self._has_particles else (rest > 0) & (own > 0)
        differs = (clashes | (history.window(one.frame) != rest | own)).any(axis=(1, 2))
        return int(np.append(differs, True).argmax())

    def _recovery(self, placed: Sequence[_Placed], disturbed: Sequence[Flags], last_touch: int) -> int | None:
        """Return the first generation, from the last touch on, from which the catalysts are whole for long enough."""
        request, start = self._request, last_touch
        for generation in np.flatnonzero(_any_disturbed(placed, disturbed)).tolist():
            if generation >= start + request.stable and (request.temporary or generation > request.generations):
                break
            start = max(start, generation + 1)
        return start if start <= request.generations else None

    def _shows_forbidden(self, placed: Sequence[_Placed], history: CellHistory, until: int) -> bool:
        forbidden = [arrays.shifted(cells, each.x, each.y) for each in placed for cells in each.catalyst.forbidden]
        if not forbidden:
            return False
        sightings = Sightings(history.between(0, until), self._observer)
        return any(len(sightings.in_place(cells)) for cells in forbidden)

    def _shows_wanted(self, rest: CellHistory, last_touch: int) -> bool:
        for wanted, copies, images in self._wanted:
            first, last = wanted.generations or (last_touch, self._request.generations)
            sightings = Sightings(rest.between(first, last), self._observer)
            if wanted.is_anywhere:
                generations = np.concatenate([sightings.anywhere(image) for image in images])
                if np.bincount(generations, minlength=1).max() < copies:
                    return False
            elif not len(sightings.in_place(images[0])):
                return False
        return True

    def _confirmed(
        self, placed: Sequence[_Placed], disturbed: Flags, recovered: int, until: int, history: CellHistory, rest: Cells
    ) -> Reaction | None:
        """Return the reaction if it ends otherwise than the pattern alone does, once the engine has run it too."""
        start, horizon = self._pattern(history.at(0)), self._request.horizon
        ending = self._pattern(rest, until).advanced(horizon - until)
        if ending == self._pattern(self._usual_ending, horizon):
            return None
        if start.advanced(until) != self._pattern(history.at(until), until):
            raise AssertionError(f"the engine does not confirm what the search for catalysts found: {_rle(start)}")
        catalysts = self._pattern(self._together([each.cells() for each in placed]))
        hits = (recovered + np.flatnonzero(disturbed[recovered:])).tolist()
        fate = recovered, min(hits, default=None), not disturbed[-1]
        return Reaction(_rle(start), _rle(catalysts), len(placed), *fate, _rle(ending))

    def _pattern(self, cells: Cells, generation: int = 0) -> Pattern:
        pattern = arrays.to_pattern(cells, self._observer.rule, self._request.parity + generation)
        return pattern.shifted(*self._request.origin)


def _rle(pattern: Pattern) -> str:
    return "".join(rle.write(pattern)).rstrip()


def _any_disturbed(placed: Sequence[_Placed], disturbed: Sequence[Flags]) -> Flags:
    """Return for each generation whether a catalyst that has to come back is disturbed."""
    lasting = [flags for each, flags in zip(placed, disturbed, strict=True) if not each.catalyst.listed.sacrificial]
    return np.asarray(np.any([np.zeros_like(disturbed[0]), *lasting], axis=0))


def _subsets(placed: Sequence[_Placed]) -> list[tuple[_Placed, ...]]:
    return [some for size in range(2, len(placed) + 1) for some in combinations(placed, size)]


def _frames_meet(first: _Placed, second: _Placed) -> bool:
    (x, y, width, height), (other_x, other_y, other_width, other_height) = first.frame, second.frame
    return -width < x - other_x < other_width and -height < y - other_y < other_height


def _overlap(start: int, length: int, room: int) -> tuple[slice, slice]:
    """Return the part of `room` places that a run of `length` from `start` covers, and the same part of the run."""
    first = max(start, 0)
    stop = max(min(start + length, room), first)
    return slice(first, stop), slice(first - start, stop - start)


def _behaves(placed: _Placed, changed: Flags, disturbed: Flags, until: int) -> bool:
    """Return whether a catalyst starts clear of the pattern, and keeps to what is known of it."""
    catalyst = placed.catalyst
    if disturbed[0] or (changed[0] & catalyst.fixed).any():
        return False
    if catalyst.listed.sacrificial:
        return True
    longest = int(np.diff(np.flatnonzero(~disturbed[: until + 1])).max(initial=1)) - 1
    is_slow = catalyst.listed.max_active is not None and longest > catalyst.listed.max_active
    return not is_slow and not (changed[: until + 1] & catalyst.fixed).any()
