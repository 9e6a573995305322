"""A pattern's successive generations, for pictures that move."""

from collections.abc import Iterator

from quadrat.analysis import cells as arrays
from quadrat.analysis.blocks import with_corners
from quadrat.analysis.observer import Observer
from quadrat.hashlife.pattern import Pattern, time_reversed

MAX_FRAMES = 300
_USUAL_FRAMES = 60
_MOST_CELLS = 20_000


def moments(pattern: Pattern, generations: int, most: int) -> Iterator[Pattern]:
    """Yield a pattern from now to so many generations on, in at most `most` strides."""
    # Hashlife takes a power of two in one jump.
    stride = 1 << (max(abs(generations) - 1, 0) // most).bit_length()
    # Time is turned round once, and not for each stride.
    now = time_reversed(pattern) if generations < 0 else pattern
    yield pattern
    for done in range(0, abs(generations), stride):
        now = now.advanced(min(stride, abs(generations) - done))
        yield time_reversed(now) if generations < 0 else now


def loop(pattern: Pattern) -> list[Pattern]:
    """Return one period, so that a ship stays in view; or failing that, the first few generations."""
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    cycle = None
    if pattern.population <= _MOST_CELLS and max(abs(x), abs(y), width, height) < 1 << 40:
        seen = with_corners(pattern)
        cycle = Observer(seen.rule, seen.generation).cycle(arrays.of_pattern(seen), MAX_FRAMES)
    return list(moments(pattern, cycle.period - 1 if cycle else _USUAL_FRAMES, MAX_FRAMES))
