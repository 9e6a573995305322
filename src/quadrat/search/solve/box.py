"""A request in a box as a formula, with a variable for each bit of each cell in each phase."""

import itertools
from collections.abc import Sequence
from functools import partial

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.errors import LimitError
from quadrat.rules.circuit import plane_count
from quadrat.rules.neighbourhoods import Offset
from quadrat.search.solve import symmetries
from quadrat.search.solve.clauses import FALSE, TRUE, Formula, Literals, Transition, at, is_in, spelling
from quadrat.search.solve.request import ANY_LIVE, Request, shorter_periods
from quadrat.search.solve.symmetries import Isometry

MAX_CLAUSES = 10_000_000

_X, _Y = 0, 1
_DIFFER = 0b0110


Window = tuple[range, range]
"""The columns and rows of the box, or of a part of it."""


def whole_box(request: Request) -> Window:
    assert request.rows is not None
    return range(request.columns), range(request.rows)


def _span(request: Request, heading: Offset, window: Window, time: int, axis: int) -> range:
    """Return the columns or rows that a phase can have cells in."""
    lines, period = window[axis], request.period
    side, is_predecessor = len(lines), request.kind == "predecessor"
    if request.is_anchored and (heading[axis] or (is_predecessor and not (axis == _X and request.is_mirrored))):
        return range(lines.start - time, lines.stop + time)
    if is_predecessor and not request.is_anchored:
        extent, left = arrays.size(request.target_cells)[axis], period - time
        if axis == _X and request.is_mirrored:
            return range((extent - side) // 2, (extent + side) // 2)
        # The box can lie wherever light from it would reach both ends of the target.
        return range(extent - left - side, left + side)
    distance = abs(heading[axis])
    if not distance:
        return lines
    # A ship's front gains at most one cell in a generation, and must have gained the distance when the period ends.
    most, least = time, distance - (period - time) if time else 0
    if axis == _Y and len(request.automaton.phases) == 1:
        # Any phase can be called the first, so let it be the one whose front is furthest ahead of its time.
        most = time * distance // period
    if heading[axis] < 0:
        return range(lines.start - most, lines.stop - least)
    return range(lines.start + least, lines.stop + most)


def _spans(request: Request, heading: Offset, window: Window) -> list[Window]:
    span = partial(_span, request, heading, window)
    return [(span(time, _X), span(time, _Y)) for time in range(request.period)]


def _canvas(request: Request, heading: Offset, window: Window) -> Window:
    """Return the columns and rows that hold every phase, and the one that follows them, with a dead edge."""
    spans = _spans(request, heading, window)
    if request.kind == "predecessor":
        ends = [range(along.min(), along.max() + 1) for along in request.target_cells.T[:2]]
    else:
        ends = [range(span.start + move, span.stop + move) for span, move in zip(spans[0], heading, strict=True)]
    xs, ys = (
        range(min(span.start for span in along) - 1, max(span.stop for span in along) + 1)
        for along in zip(*spans, ends, strict=True)
    )
    return xs, ys


def check_size(request: Request) -> None:
    each = max(Transition(phase).size for phase in request.automaton.phases)
    canvases = (_canvas(request, heading, whole_box(request)) for heading in request.headings)
    cells = max(len(xs) * len(ys) for xs, ys in canvases)
    if (clauses := each * cells * request.period) > MAX_CLAUSES:
        raise LimitError(
            f"that would take about {clauses:,} clauses, and the limit is {MAX_CLAUSES:,}; "
            "try a smaller box or fewer generations"
        )


def _variables(literals: Literals) -> Literals:
    return np.unique(literals[literals != FALSE])


class BoxFormula:
    """This is the formula for one of a request's headings. Cells go in and out with the box's corner at (0, 0)."""

    def __init__(self, request: Request, heading: Offset, window: Window) -> None:
        """The window takes the place of the box, so that the search can grow from within."""
        self.request, self.formula = request, Formula()
        self._heading, self._window, self._automaton = heading, window, request.automaton
        self._xs, self._ys = _canvas(request, heading, window)
        spans = _spans(request, heading, window)
        self.phases = np.array([self._new_phase(xs, ys) for xs, ys in spans])
        if request.symmetry != "none":
            self._make_symmetric(*spans[0])
        if request.kind == "predecessor":
            self.last = np.where(self._bits(request.target_cells), TRUE, FALSE)
        else:
            self.last = at(self.phases[0], (-heading[0], -heading[1]))
        """The phase that follows the others: the target, or the first phase again."""
        self._alive = np.array([self.formula.any_of(phase) for phase in self.phases])
        self.units = _variables(self.phases[0] if self._automaton.particle_bits else self._alive[0])
        """Whether each cell of the first phase is alive, or each particle is there."""
        (self.touches_edges,) = self.formula.fresh([True]).tolist()
        """A literal to assume, so that each pattern is met in only one place."""
        self._require_evolution()
        self._require_fit()
        self.formula.require(np.array(self.fixed_literals(), np.int64))
        if request.kind != "predecessor":
            self.formula.require_one(self.units)
            if not request.is_anchored:
                self._require_edges()
            self._require_full_period()
        if request.colours is not None:
            self._require_colours(request.colours)

    def _new_phase(self, xs: range, ys: range) -> Literals:
        states, inside = self._automaton.states, np.outer(np.isin(self._ys, ys), np.isin(self._xs, xs))
        phase = self.formula.fresh([inside] * plane_count(states))
        for state in range(states, 1 << len(phase)):
            self.formula.require(*-spelling(phase, state))
        return phase

    def _make_symmetric(self, xs: range, ys: range) -> None:
        """Give one variable to the cells that must be alike. FALSE is the least literal, so it spreads to images."""
        name, phases = self.request.symmetry, self.phases
        isometry = symmetries.of_box(name, xs, ys, self._heading)
        if name == "glide":
            half = len(phases) // 2
            phases[:half] = np.minimum(phases[:half], self._at_images(phases[half:], isometry))
            phases[half:] = self._at_images(phases[:half], isometry.inverse)
            return
        for _ in range(3):
            phases[:] = np.minimum(phases, self._at_images(phases, isometry))
        if name == "gutter":
            phases[..., self._xs.index(xs[len(xs) // 2])] = FALSE

    def _at_images(self, literals: Literals, isometry: Isometry) -> Literals:
        """Return for each cell what its image has."""
        images = isometry(np.stack(np.meshgrid(self._xs, self._ys), axis=-1))
        # The edge of the canvas is dead, so it will do for all that lies beyond it.
        columns = np.clip(images[..., 0] - self._xs.start, 0, len(self._xs) - 1)
        return literals[..., np.clip(images[..., 1] - self._ys.start, 0, len(self._ys) - 1), columns]

    def fixed_literals(self) -> list[int]:
        """Return the literals that the fixed cells make true."""
        literals = []
        for x, y, state in self.request.fixed or ():
            if x in self._window[_X] and y in self._window[_Y]:
                row, column = y - self._ys.start, x - self._xs.start
                if state == ANY_LIVE:
                    literals.append(int(self._alive[0, row, column]))
                else:
                    literals += spelling(self.phases[0, :, row, column], state).tolist()
        return literals

    def _require_evolution(self) -> None:
        transitions = [Transition(phase) for phase in self._automaton.phases]
        for time, (before, after) in enumerate(itertools.pairwise([*self.phases, self.last]), self.request.parity):
            transitions[time % len(transitions)].require(self.formula, before, after)

    def _require_fit(self) -> None:
        """Where a phase has more room than the box, no two of its lines that are a box apart are both in use."""
        for alive in self._alive:
            for lines, side in zip((alive, alive.T), map(len, self._window), strict=True):
                if (lines != FALSE).any(axis=0).sum() > side:
                    used = self.formula.any_of(lines)
                    for gap in range(side, len(used)):
                        self.formula.require(-used[:-gap], -used[gap:])

    def _require_edges(self) -> None:
        """A pattern can be moved until it touches two edges. So it need be sought only there."""
        (dx, dy), (xs, ys), unless = self._heading, self._window, -self.touches_edges
        row = self._ys.index(ys[-1] if dy > 0 else ys[0])
        self.formula.require_one(np.append(self._alive[0, row] if dy else self._alive[:, row], unless))
        if not self.request.is_mirrored:
            column = self._xs.index(xs[-1] if dx > 0 else xs[0])
            self.formula.require_one(np.append(self._alive[0, :, column] if dx else self._alive[:, :, column], unless))

    def repeats(self) -> dict[int, Literals]:
        """Return for each shorter period to rule out the phase, moved back, that would be the first again."""
        period, (dx, dy) = self.request.period, self._heading
        times = shorter_periods(period, self._heading, len(self._automaton.phases))
        return {time: at(self.phases[time], (dx * time // period, dy * time // period)) for time in times}

    def _require_full_period(self) -> None:
        formula, shorter = self.formula, self.repeats()
        if self.request.kind == "oscillator" and len(shorter) > 1:
            # One cell must have the whole period, or else a blinker beside a pulsar would have period 6.
            changes = [formula.apply(_DIFFER, [self.phases[time:], self.phases[:-time]]) for time in shorter]
            breaks = [formula.any_of(each.reshape(-1, *each.shape[2:])) for each in changes]
            formula.require_one(-formula.any_of(-np.array(breaks)))
            return
        for later in shorter.values():
            formula.require_one(formula.apply(_DIFFER, [self.phases[0], later]))

    def _require_colours(self, colours: int) -> None:
        """`at_least[n]` says that n or more of the colours so far are used, in any phase."""
        formula, planes = self.formula, self.phases.swapaxes(0, 1)
        at_least = np.array([TRUE, *[FALSE] * (colours + 1)])
        for state in range(1, self._automaton.states):
            used = formula.any_of(np.unique(is_in(formula, planes, state)))
            gained = -formula.any_of([-at_least[:-1], np.full(colours + 1, -used)])
            at_least[1:] = formula.any_of([at_least[1:], gained])
        formula.require(at_least[colours])
        formula.require(-at_least[colours + 1])

    def _bits(self, cells: Cells) -> Literals:
        states = np.zeros((len(self._ys), len(self._xs)), np.int64)
        states[cells[:, 1] - self._ys.start, cells[:, 0] - self._xs.start] = cells[:, 2]
        return np.array([states >> plane & 1 for plane in range(self.phases.shape[1])])

    def branching_order(self) -> list[int]:
        """Return the variables to split the search on. Those in the middle settle the most around them."""
        places = np.argwhere(self.phases != FALSE)[:, [0, 2, 3]]
        if not len(places):
            return []
        distances = ((places - places.mean(axis=0)) ** 2).sum(axis=1)
        variables = self.phases[self.phases != FALSE][np.argsort(distances, kind="stable")]
        return list(dict.fromkeys(variables.tolist()))

    def first_phase(self, model: Sequence[int]) -> Literals:
        """Return the literals of the first phase's variables that are true in a model."""
        variables = _variables(self.phases[0])
        return np.where(np.isin(variables, model), variables, -variables)

    def cells(self, literals: Literals) -> Cells:
        """Return the cells that the literals from `first_phase` stand for."""
        bits = np.isin(self.phases[0], literals[literals > 0])
        states = (bits << np.arange(len(bits))[:, None, None]).sum(axis=0)
        ys, xs = np.nonzero(states)
        return np.column_stack([xs + self._xs.start, ys + self._ys.start, states[ys, xs]])

    def exclusion(self, phases: Sequence[Cells]) -> list[int]:
        """Return a clause against every solution that has this object here, with nothing near enough to affect it."""
        clause: list[int] = []
        steps = range(-arrays.REACH, arrays.REACH + 1)
        for phase, cells in zip(self.phases, phases, strict=True):
            bits = self._bits(cells)
            near = np.any([at(bits.max(axis=0), offset) for offset in itertools.product(steps, steps)], axis=0)
            clause += np.where(bits, -phase, phase)[:, near].ravel().tolist()
        return sorted(set(clause))
