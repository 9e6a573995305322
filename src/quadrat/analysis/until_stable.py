"""Running a pattern until it has settled or become periodic."""

from collections.abc import Callable

from quadrat.analysis.analyse import MOST_GENERATIONS
from quadrat.analysis.fate import Periodic, Settling, Unknown, fate_of
from quadrat.analysis.marks import through_marks
from quadrat.analysis.observer import Observer
from quadrat.errors import QuadratError, warn
from quadrat.hashlife.pattern import Pattern
from quadrat.jit.memory import limited
from quadrat.progress import Progress

# Settling is proved only once the last ships are well clear, which may be this many times later.
_HINDSIGHT = 2


def check_limit(most: int | None) -> None:
    """Raise QuadratError if the most generations to run for is negative."""
    if most is not None and most < 0:
        raise QuadratError("running backwards until stable isn't supported")


def settling_time(
    start: Pattern,
    most: int | None,
    memory: int | None,
    progress: Progress | None = None,
    advanced: Callable[[int], Pattern] | None = None,
) -> int:
    """Return a pattern's lifespan, or else `most`. `advanced` stands in for its own method in the long strides."""
    check_limit(most)
    # A trail keeps growing behind a glider, but the pattern under it has settled.
    plain, _ = through_marks(start)
    x, y, _, _ = (not start.rule.bounded and start.bbox) or (0, 0, 0, 0)
    limit = MOST_GENERATIONS if most is None else min(max(most, 64) * _HINDSIGHT, MOST_GENERATIONS)

    def near_origin(generations: int) -> Pattern:
        if advanced is None:
            return plain.advanced(generations).shifted(-x, -y)
        later = advanced(generations)
        return (later if plain is start else through_marks(later)[0]).shifted(-x, -y)

    with limited(memory):
        fate = fate_of(plain.shifted(-x, -y), Observer(plain.rule, start.generation), limit, progress, near_origin)
    if isinstance(fate, Periodic):
        return 0
    if isinstance(fate, Settling) and (most is None or fate.lifespan <= most):
        return fate.lifespan
    if isinstance(fate, Unknown):
        why = fate.limit
    else:
        why = "it does later" if isinstance(fate, Settling) else "it keeps growing"
    if most is None:
        raise QuadratError(f"the pattern was not seen to settle: {why}. Give the generations to stop at")
    warn(f"the pattern was not seen to settle in {most:,} generations: {why}")
    return most


def until_settled(start: Pattern, most: int | None, memory: int | None, progress: Progress | None) -> Pattern:
    """Return the pattern at its lifespan, or else after `most` generations."""
    return start.advanced(settling_time(start, most, memory, progress), memory=memory, progress=progress)
