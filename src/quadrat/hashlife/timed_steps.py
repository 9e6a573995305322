"""Advancing in steps that each take a bounded time, so that there is often a whole generation to save.

The step doubles while it is quick. So a regular pattern still leaps, and reaches generation n in about log n steps.
A step that overruns ends where it has got to, and the next is shorter, and finds much of its work remembered.
"""

from collections.abc import Iterator
from math import inf

from quadrat.hashlife.engine import limits
from quadrat.hashlife.pattern import Pattern, advanced_within, tree_of
from quadrat.progress import Progress

# Below this a step's time is mostly overhead, or a hiccup of the machine, and says nothing about its length.
_LEAST_SECONDS, _LEAST_PATIENCE = 0.01, 0.25


def timed_steps(
    pattern: Pattern, generations: int, seconds: float, memory: int | None = None, progress: Progress | None = None
) -> Iterator[Pattern]:
    """Yield the pattern after each step, even one that gained nothing. Most steps take well under `seconds`."""
    clock, start = tree_of(pattern).universe.tuning.clock, pattern.generation
    quick, patience = max(seconds / 5, _LEAST_SECONDS), max(seconds, _LEAST_PATIENCE)
    done, exponent, shown = 0, 0, 0.0

    def report(share: float) -> None:
        nonlocal shown
        shown = max(shown, done / generations + share * (count / generations))
        if progress:
            progress(shown)

    while done < generations:
        count, began = min(1 << exponent, generations - done), clock()
        with limits(memory, None, report) as outside:
            pattern = advanced_within(pattern, count, patience if count > 1 else inf, outside)
        is_whole, taken = pattern.generation - start == done + count, clock() - began
        done = pattern.generation - start
        if not is_whole:
            exponent = max(count.bit_length() - 3, 0)
        elif taken > 3 * quick:
            exponent = max(exponent - 1, 0)
        # Results recur most when each jump starts at a multiple of its length.
        elif taken < quick and count == 1 << exponent and done % (2 * count) < count:
            exponent += 1
        report(0)
        yield pattern
