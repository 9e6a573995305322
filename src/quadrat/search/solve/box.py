"""A request in a box as a formula, with a variable for each bit of each cell in each phase."""

import itertools
from collections.abc import Sequence

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Cells
from quadrat.errors import LimitError
from quadrat.rules.circuit import plane_count
from quadrat.rules.neighbourhoods import Offset
from quadrat.search.solve.clauses import FALSE, TRUE, Formula, Literals, Transition, at, is_in, spelling
from quadrat.search.solve.request import Request, shorter_periods

MAX_CLAUSES = 10_000_000

_X, _Y = 0, 1
_DIFFER = 0b0110


def _span(request: Request, heading: Offset, time: int, axis: int) -> range:
    """Return the columns or rows that a phase can have cells in."""
    assert request.rows is not None
    side, period = (request.columns, request.rows)[axis], request.period
    if request.kind == "predecessor":
        extent, left = arrays.size(request.target_cells)[axis], period - time
        if axis == _X and request.is_mirrored:
            return range((extent - side) // 2, (extent + side) // 2)
        # The box can lie wherever light from it would reach both ends of the target.
        return range(extent - left - side, left + side)
    distance = abs(heading[axis])
    if not distance:
        return range(side)
    # A ship's front gains at most one cell in a generation, and must have gained the distance when the period ends.
    most, least = time, distance - (period - time) if time else 0
    if axis == _Y and len(request.automaton.phases) == 1:
        # Any phase can be called the first, so let it be the one whose front is furthest ahead of its time.
        most = time * distance // period
    return range(-most, side - least) if heading[axis] < 0 else range(least, side + most)


def _spans(request: Request, heading: Offset) -> list[tuple[range, range]]:
    return [(_span(request, heading, time, _X), _span(request, heading, time, _Y)) for time in range(request.period)]


def _canvas(request: Request, heading: Offset) -> tuple[range, range]:
    """Return the columns and rows that hold every phase, and the one that follows them, with a dead edge."""
    spans = _spans(request, heading)
    if request.kind == "predecessor":
        ends = [range(extent) for extent in arrays.size(request.target_cells)]
    else:
        ends = [range(span.start + move, span.stop + move) for span, move in zip(spans[0], heading, strict=True)]
    xs, ys = (
        range(min(span.start for span in along) - 1, max(span.stop for span in along) + 1)
        for along in zip(*spans, ends, strict=True)
    )
    return xs, ys


def check_size(request: Request) -> None:
    each = max(Transition(phase).size for phase in request.automaton.phases)
    cells = max(len(xs) * len(ys) for xs, ys in (_canvas(request, heading) for heading in request.headings))
    if (clauses := each * cells * request.period) > MAX_CLAUSES:
        raise LimitError(
            f"that would take about {clauses:,} clauses, and the limit is {MAX_CLAUSES:,}; "
            "try a smaller box or fewer generations"
        )


def _variables(literals: Literals) -> Literals:
    return np.unique(literals[literals != FALSE])


class BoxFormula:
    """This is the formula for one of a request's headings. Cells go in and out with the box's corner at (0, 0)."""

    def __init__(self, request: Request, heading: Offset) -> None:
        self.request, self.formula = request, Formula()
        self._heading, self._automaton = heading, request.automaton
        self._xs, self._ys = _canvas(request, heading)
        self.phases = np.array([self._new_phase(xs, ys) for xs, ys in _spans(request, heading)])
        self._alive = np.array([self.formula.any_of(phase) for phase in self.phases])
        self.units = _variables(self.phases[0] if self._automaton.particle_bits else self._alive[0])
        """Whether each cell of the first phase is alive, or each particle is there."""
        (self.touches_edges,) = self.formula.fresh([True]).tolist()
        """A literal to assume, so that each pattern is met in only one place."""
        self._require_evolution()
        self._require_fit()
        if request.kind != "predecessor":
            self._require_edges()
            self._require_full_period()
        if request.colours is not None:
            self._require_colours(request.colours)

    def _new_phase(self, xs: range, ys: range) -> Literals:
        request, states = self.request, self._automaton.states
        inside = np.outer(np.isin(self._ys, ys), np.isin(self._xs, xs))
        phase = self.formula.fresh([inside] * plane_count(states))
        if request.is_mirrored:
            columns = np.array(xs) - self._xs.start
            left = columns[: len(columns) // 2]
            phase[..., columns[::-1][: len(left)]] = phase[..., left]
            if request.symmetry == "gutter":
                phase[..., columns[len(left)]] = FALSE
        for state in range(states, 1 << len(phase)):
            self.formula.require(*-spelling(phase, state))
        return phase

    def _require_evolution(self) -> None:
        request, (dx, dy) = self.request, self._heading
        if request.kind == "predecessor":
            last = np.where(self._bits(request.target_cells), TRUE, FALSE)
        else:
            last = at(self.phases[0], (-dx, -dy))
        transitions = [Transition(phase) for phase in self._automaton.phases]
        for time, (before, after) in enumerate(itertools.pairwise([*self.phases, last]), request.parity):
            transitions[time % len(transitions)].require(self.formula, before, after)

    def _require_fit(self) -> None:
        """Where a phase has more room than the box, no two of its lines that are a box apart are both in use."""
        assert self.request.rows is not None
        for alive in self._alive:
            for lines, side in ((alive, self.request.columns), (alive.T, self.request.rows)):
                if (lines != FALSE).any(axis=0).sum() > side:
                    used = self.formula.any_of(lines)
                    for gap in range(side, len(used)):
                        self.formula.require(-used[:-gap], -used[gap:])

    def _require_edges(self) -> None:
        """A pattern can be moved until it touches two edges. So it need be sought only there."""
        assert self.request.rows is not None
        (dx, dy), unless = self._heading, -self.touches_edges
        self.formula.require_one(self.units)
        row = self._ys.index(self.request.rows - 1 if dy > 0 else 0)
        self.formula.require_one(np.append(self._alive[0, row] if dy else self._alive[:, row], unless))
        if not self.request.is_mirrored:
            column = self._xs.index(self.request.columns - 1 if dx > 0 else 0)
            self.formula.require_one(np.append(self._alive[0, :, column] if dx else self._alive[:, :, column], unless))

    def _require_full_period(self) -> None:
        formula, period, (dx, dy) = self.formula, self.request.period, self._heading
        stride = len(self._automaton.phases)
        shorter = shorter_periods(period, self._heading, stride)
        if self.request.kind == "oscillator" and len(shorter) > 1:
            # One cell must have the whole period, or else a blinker beside a pulsar would have period 6.
            changes = [formula.apply(_DIFFER, [self.phases[time:], self.phases[:-time]]) for time in shorter]
            breaks = [formula.any_of(each.reshape(-1, *each.shape[2:])) for each in changes]
            formula.require_one(-formula.any_of(-np.array(breaks)))
            return
        for time in shorter:
            later = at(self.phases[time], (dx * time // period, dy * time // period))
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
