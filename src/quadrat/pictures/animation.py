"""A pattern's successive generations, for pictures that move."""

from collections.abc import Iterator

from quadrat.analysis import cells as arrays
from quadrat.analysis.simulator import Observer
from quadrat.hashlife.pattern import Pattern, time_reversed

MAX_FRAMES = 300
_USUAL_FRAMES = 60
_MOST_CELLS = 20_000


def moments(pattern: Pattern, generations: int, most: int) -> Iterator[Pattern]:
    """From now to so many generations on. Strides are a power of two, which Hashlife takes in one jump."""
    stride, sign = (
        1 << ((abs(generations) - 1) // most).bit_length() if generations else 1,
        -1 if generations < 0 else 1,
    )
    # Time is turned round once, and not for each stride.
    now = time_reversed(pattern) if sign < 0 else pattern
    yield pattern
    for done in range(0, abs(generations), stride):
        now = now.advanced(min(stride, abs(generations) - done))
        yield time_reversed(now) if sign < 0 else now


def loop(pattern: Pattern) -> list[Pattern]:
    """One period, so that a ship stays in view; or failing that, the first few generations."""
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    small = pattern.population <= _MOST_CELLS and max(abs(x), abs(y), width, height) < 1 << 40
    cycle = Observer(pattern.rule, pattern.generation).cycle(arrays.of_pattern(pattern), MAX_FRAMES) if small else None
    return list(moments(pattern, cycle.period - 1 if cycle else _USUAL_FRAMES, MAX_FRAMES))
