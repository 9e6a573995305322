"""Replaying some gliders and an input, which is the only way that a step comes to be."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from quadrat.analysis import canonical, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, Cells
from quadrat.analysis.observer import Cycle, Observer
from quadrat.colour.ancestry import Lineage
from quadrat.errors import QuadratError
from quadrat.properties import key_of
from quadrat.rules.rule import automaton_of
from quadrat.rules.symmetry import SQUARE
from quadrat.store.records import Step
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps.gliders import Glider

MAX_GENERATIONS, MAX_GLIDERS, MAX_CELLS, MAX_SIZE = 5000, 1000, 5000, 2000
LONGEST_PERIOD = 256
# A step begins at least this many generations before anything touches.
_RUN_UP = 8


class NoStep(QuadratError):
    """Some gliders and an input are no step. The message says why."""


class NothingTouches(NoStep):
    """The gliders miss the input and one another."""


@lru_cache(maxsize=4096)
@work.uncounted()
def cycle_of(code: str, observer: Observer) -> Cycle:
    """Return an object's cycle, lying as its apgcode decodes. The empty code stands for nothing."""
    cycle = observer.cycle(arrays.of_apgcode(code, observer.rule), MAX_GENERATIONS) if code else Cycle([NOTHING], 0, 0)
    if cycle is None:
        raise NoStep(f"{code} is not periodic in {observer.rule}")
    return cycle


def placed(cycle: Cycle, observer: Observer) -> tuple[str, int, int, int, int]:
    """Return a cycle's apgcode, and the phase, symmetry and shift that take the cycle to the code's own cells."""
    form = canonical.of_cycle(cycle, observer)
    for phase, cells in enumerate(cycle.phases):
        if len(cells) != len(form.cells):
            continue
        for number, symmetry in enumerate(SQUARE):
            if arrays.form(image := arrays.transformed(cells, symmetry)) == arrays.form(form.cells):
                x, y = arrays.corner(image)
                return form.code, phase, number, -x, -y
    raise AssertionError("an apgcode is one of the images")


def unplaced(cells: Cells, symmetry: int, dx: int, dy: int) -> Cells:
    """Undo the symmetry and shift that `placed` gives, on cells that lie as their apgcode decodes."""
    return arrays.transformed(arrays.shifted(cells, -dx, -dy), flight.inverse(SQUARE[symmetry]))


def freely(target: Cycle, gliders: Sequence[Glider], generation: int) -> Cells:
    """Return the input's cells and then each glider's at some generation, as if they never touched."""
    return np.concatenate([target.at(generation), flight.cells_of(gliders, generation)])


def replay(target: Cells, gliders: Sequence[Glider], observer: Observer, source: str) -> Step:
    """Return the step of an input and some gliders, given at one moment. Raises NoStep, with the reason, if
    it is none.
    """
    if not 0 < len(gliders) <= MAX_GLIDERS or len(target) > MAX_CELLS:
        raise NoStep(f"a step has from 1 to {MAX_GLIDERS:,} gliders, and an input of up to {MAX_CELLS:,} cells")
    code, given = "", 0
    if len(target):
        if (cycle := observer.cycle(arrays.ordered(target), LONGEST_PERIOD)) is None:
            raise NoStep("what the gliders are aimed at is not periodic")
        code, phase, symmetry, dx, dy = placed(cycle, observer)
        rewound = [(direction, lane, time - phase) for direction, lane, time in gliders]
        gliders, given = flight.moved(rewound, SQUARE[symmetry].matrix, dx, dy), -phase
    if code == flight.CODE:
        raise NoStep("a glider is no input: it is one of the step's gliders")
    cycle = cycle_of(code, observer)
    touch = first_touch(cycle, gliders, given, observer) if code or len(gliders) > 1 else _RUN_UP
    laps = (touch - _RUN_UP) // cycle.period
    earlier = [(direction, lane, time - laps * cycle.period) for direction, lane, time in gliders]
    # With no input to fix the origin, the first glider's cell does.
    dx, dy = (laps * cycle.dx, laps * cycle.dy) if code else flight.cells_of(sorted(earlier))[0, :2].tolist()
    key = collision_key(cycle, gliders, touch, observer)
    return _played(key, code, sorted(flight.moved(earlier, SQUARE[0].matrix, -dx, -dy)), observer, source)


def collision_key(target: Cycle, gliders: Sequence[Glider], touch: int, observer: Observer) -> str:
    """Return a key that is the same wherever, whenever and whichever way round a collision happens."""
    last = canonical.least_seed(arrays.ordered(freely(target, gliders, touch - 1)), observer.rule)
    return key_of(f"step {len(gliders)} {last.tolist()}")


def first_touch(target: Cycle, gliders: Sequence[Glider], given: int, observer: Observer) -> int:
    """Return the first generation that differs from free flight. It must be after `given`, when they were seen."""
    size = max(arrays.size(arrays.ordered(freely(target, gliders, given))))
    if size > MAX_SIZE:
        raise NoStep(f"a step may be at most {MAX_SIZE:,} cells across")
    # By then each has left the others' paths behind, however a moving input overtakes them.
    span = (4 * size + 32) * (4 if target.moves else 1)
    start, populations = given - span, np.array([len(phase) for phase in target.phases]) + 5 * len(gliders)
    counts = observer.populations(freely(target, gliders, start), 2 * span)
    changed = np.flatnonzero(counts != populations[np.arange(start, start + 2 * span) % target.period])
    first_change = int(changed[0]) if len(changed) else 2 * span + _RUN_UP
    # The population may stay right for a generation or two after the cells have gone wrong.
    for generation in range(start + max(first_change - _RUN_UP, 0), start + 2 * span):
        (frame,) = observer.frames(freely(target, gliders, generation), 1)
        if not np.array_equal(arrays.ordered(frame), arrays.ordered(freely(target, gliders, generation + 1))):
            if generation < given:
                raise NoStep("its gliders can't come from far away without touching something")
            return generation + 1
    raise NothingTouches("nothing in it ever touches")


def _played(key: str, code: str, gliders: list[Glider], observer: Observer, source: str) -> Step:
    """Run a step from its generation 0 until it settles, and return it with its ancestry circuit."""
    start, cells = freely(cycle_of(code, observer), gliders, 0), len(cycle_of(code, observer).phases[0])
    history, cycle = _until_periodic(arrays.ordered(start), observer)
    output, phase, symmetry, _, _ = placed(cycle, observer)
    generations, final = len(history) - cycle.period + phase, cycle.phases[phase]
    # Following the cells' descent is the dear part, so it waits until this is known to be a step.
    inputs = [*range(cells), *(cells + n // 5 for n in range(5 * len(gliders)))]
    lineage = Lineage(start, inputs, automaton_of(observer.rule))
    for frame in history[1 : generations + 1]:
        lineage.step(frame)
    tagged = arrays.transformed(np.column_stack([final[:, :2], lineage.of(final)]), SQUARE[symmetry])
    circuit = lineage.ancestry(tagged[:, 2].tolist())
    x, y = arrays.corner(tagged)
    return Step(
        key, code, tuple(gliders), output, generations, (symmetry, -x, -y), circuit.births, circuit.outputs, source
    )


def _until_periodic(start: Cells, observer: Observer) -> tuple[list[Cells], Cycle]:
    """Return the generations up to the end of the first period, and that period.

    Unlike `Observer.cycle`, this waits for a cycle to begin. Unlike `identify`, it keeps every generation for the
    ancestry, and gives up as soon as something escapes.
    """
    history, seen = [start], {arrays.form(start): 0}
    widest = max(arrays.size(start)) + 150
    for frame in map(arrays.ordered, observer.frames(start, MAX_GENERATIONS)):
        if not len(frame):
            raise NoStep("nothing is left")
        if len(frame) > MAX_CELLS or (len(history) % 64 == 0 and max(arrays.size(frame)) > widest):
            break
        if (first := seen.setdefault(arrays.form(frame), len(history))) < len(history):
            dx, dy = (frame[0, :2] - history[first][0, :2]).tolist()
            return history, Cycle(history[first:], dx, dy)
        history.append(frame)
    raise NoStep("it doesn't settle into one still life, oscillator or spaceship, or a constellation")
