"""Getting an edited pattern's future from a kept run of the pattern before the edit. Both ways are exact.

Something was added *apart*: outside the kept run's envelope, and it never comes near that. Then no cell ever has both
in its neighbourhood, so the future is the kept one together with that of the addition alone.

Or the edit is *local*: in so few generations that light from it crosses only a small part of the pattern. Outside that
light cone the future is the kept one. Inside, it depends only on the cells within twice that distance of the edit.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from quadrat.hashlife import algebra, blocks, measurement
from quadrat.hashlife.explanation import explaining
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.memo import costs, records
from quadrat.hashlife.memo.envelopes import edges, grown, holds, moved
from quadrat.hashlife.memo.origin import Origin, Outcome
from quadrat.hashlife.memo.records import Record
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.scheduler import Scheduler
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.description import QUIET_PERIOD
from quadrat.progress import Progress

Way = Callable[[Origin, Record, Progress | None], Outcome | None]
"""It gives the origin's outcome after the record's generations, or None if that turns out not to follow from it."""

# The cells around a local edit are run again only if they are at most this share of the population.
_LOCAL_SHARE = 1 / 4
# An addition that moves is followed by an octree of at most so many cubes, for up to 2^_MOST_EXPONENT generations.
_MOST_CUBES, _MOST_EXPONENT = 50_000, 128


def ways_from(origin: Origin, record: Record) -> list[Way]:
    """Return the ways in which a record may help an edited pattern on the plane, going by the boxes alone."""
    ways: list[Way] = [_apart] if _shifts_apart(origin, record) else []
    return [*ways, _local] if _shift_of_local(origin, record) else ways


def _shifts_apart(origin: Origin, record: Record) -> list[tuple[int, int]]:
    """Return how far the kept pattern may have been moved, if the origin is that with something added apart.

    A file need not record its position. But an addition on one side leaves a corner of the box as it was.
    """
    if record.file.population >= origin.summary.population:
        return []
    left, top, right, bottom = (new - old for new, old in zip(edges(origin.box), edges(record.box), strict=True))
    shifts = dict.fromkeys([(0, 0), (left, top), (right, bottom), (left, bottom), (right, top)])
    return [
        shift
        for shift in shifts
        if origin.can_move(*shift)
        and holds(origin.box, moved(record.box, *shift))
        and not holds(moved(_guarded(origin, record), *shift), origin.box)
    ]


def _guarded(origin: Origin, record: Record) -> Box:
    """Return the box outside which a cell never shares a neighbourhood with one of the kept run."""
    return grown(record.envelope, 2 * origin.radius)


def _apart(origin: Origin, record: Record, progress: Progress | None) -> Outcome | None:
    universe = origin.universe
    for shift in _shifts_apart(origin, record):
        guarded = moved(_guarded(origin, record), *shift)
        with universe.working():
            inner = algebra.cropped(origin.tree, guarded)
            if measurement.bounding_box(inner) == moved(record.box, *shift):
                break
    else:
        return None
    if not (body := records.body_of(record, universe)):
        return None
    start = algebra.shifted(body.start(), *shift)
    with universe.working():
        if algebra.window(start, inner.x, inner.y, inner.level).root != inner.root:
            return None
        addition = algebra.combined(origin.tree, inner, algebra.outside)
    if not (later := _run_outside(addition, guarded, origin, record, progress)):
        return None
    end = algebra.shifted(body.end(), *shift)
    with universe.working():
        return _outcome(algebra.combined(end, later, algebra.overlay), origin, record)


def _run_outside(
    part: Quadtree, box: Box, origin: Origin, record: Record, progress: Progress | None
) -> Quadtree | None:
    """Return a part after the record's generations, if it is proved that none of its cells is ever in the box."""
    generations = watched = record.generations
    if generations > QUIET_PERIOD and (soon := _run(part, QUIET_PERIOD, origin, record, progress)):
        with origin.universe.working():
            if not algebra.combined(part, soon, np.bitwise_xor).root:
                generations, watched = generations % QUIET_PERIOD, QUIET_PERIOD
    with origin.universe.working():
        is_within_reach = algebra.cropped(part, grown(box, watched * origin.radius)).root != 0
    if is_within_reach and _may_enter(part, box, watched, origin.parity, progress):
        return None
    return _run(part, generations, origin, record, progress)


def _may_enter(part: Quadtree, box: Box, generations: int, parity: int, progress: Progress | None) -> bool:
    """Return False if an octree shows that no cell of the part is in the box in so many generations."""
    # Most additions stand still, and never need this.
    from quadrat.hashlife.octree import Budget, Octree, TooMuchWork

    tree, exponent = blocks.marked(part, parity), generations.bit_length()
    if not tree.universe.kernel.steps_leaves or parity % tree.universe.period or exponent > _MOST_EXPONENT:
        return True
    budget = Budget(_MOST_CUBES, lambda: progress(0.0) if progress else None)
    with suppress(TooMuchWork):
        first = Octree([jumps.aligned(tree)], exponent, 0, box, budget).earliest(lambda frames: frames[:, 0])
        return first is not None and first <= generations
    return True


def _shift_of_local(origin: Origin, record: Record) -> tuple[int, int] | None:
    """Return how far the kept pattern was moved, if the origin may be that after a local edit."""
    (x, y, *size), (kept_x, kept_y, *kept_size) = origin.box, record.box
    if 4 * record.generations * origin.radius > max(kept_size):
        return None
    if size == kept_size and origin.can_move(x - kept_x, y - kept_y):
        return x - kept_x, y - kept_y
    unmoved = sum(new == old for new, old in zip(edges(origin.box), edges(record.box), strict=True))
    return (0, 0) if unmoved >= 2 else None


def _local(origin: Origin, record: Record, progress: Progress | None) -> Outcome | None:
    universe, reach, shift = origin.universe, record.generations * origin.radius, _shift_of_local(origin, record)
    if not (shift and (body := records.body_of(record, universe))):
        return None
    start = algebra.shifted(body.start(), *shift)
    with universe.working():
        if not (edit := measurement.bounding_box(algebra.combined(origin.tree, start, np.bitwise_xor))):
            return None
        cone, causes = grown(edit, reach), algebra.cropped(origin.tree, grown(edit, 2 * reach))
        if measurement.population(layers_of(causes)) > _LOCAL_SHARE * origin.summary.population:
            return None
    if not (later := _run(causes, record.generations, origin, record, progress)):
        return None
    end = algebra.shifted(body.end(), *shift)
    with universe.working():
        unchanged = algebra.combined(end, algebra.cropped(end, cone), algebra.outside)
        return _outcome(algebra.combined(unchanged, algebra.cropped(later, cone), algebra.overlay), origin, record)


def _run(
    part: Quadtree, generations: int, origin: Origin, record: Record, progress: Progress | None
) -> Quadtree | None:
    """Return a part of the origin so many generations later, or None if that takes too long to be a gain."""
    seconds = costs.EDIT_SECONDS + costs.EDIT_SHARE * record.seconds
    # These generations are not the whole pattern's, so they count neither as progress nor in `run --explain`.
    report = (lambda _: progress(0.0)) if progress else None
    with explaining():
        later, done = Scheduler(part, None, origin.parity).run(generations, seconds, report)
    return later if done == generations else None


def _outcome(tree: Quadtree, origin: Origin, record: Record) -> Outcome:
    return Outcome(tree, record.generations, grown(origin.box, record.generations * origin.radius), record.seconds)
