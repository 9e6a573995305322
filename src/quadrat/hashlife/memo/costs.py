"""What the memo may spend. Only time and the use of the disk depend on these numbers, never a result."""

from math import inf
from time import perf_counter

# A result that took less time than this is never kept, and one that took the second is kept even by a busy process.
LEAST_SECONDS, LONG_SECONDS = 0.03, 1.0
# The most bytes that are kept for each second of stepping: by a process that has its allowance, and by one that hasn't.
BYTES_FOR_A_SECOND, BYTES_FOR_A_BUSY_SECOND = 30_000_000, 1_000_000
# Writing counts as no faster than so many bytes a second, or a loop of short runs would wear the disk.
WRITING_SPEED = 50_000_000
# The part that was edited is run for at most this share of the time that the whole pattern took, and these seconds.
EDIT_SHARE, EDIT_SECONDS = 1 / 4, 0.02
# A jump is cut into pieces after so long, since cutting slows a shorter run by a tenth. Pieces that are quicker
# than the second are doubled.
CUTTING_SECONDS, PIECE_SECONDS = 1.0, 0.05
# Each point along a run is kept once the run has lasted so many times as long as at the last one, and has gone on for
# so many times as long as keeping that one took.
_SPACING, _PATIENCE = 1.5, 50


class Allowance:
    """A share of the process's time, of which so many `seconds` may be spent at once. It may be overdrawn."""

    def __init__(self, share: float, seconds: float) -> None:
        self._share, self._seconds, self._repaid_at = share, seconds, -inf

    @property
    def is_left(self) -> bool:
        return (self._repaid_at - perf_counter()) * self._share < self._seconds

    def spend(self, seconds: float) -> None:
        self._repaid_at = max(self._repaid_at, perf_counter() - seconds) + seconds / self._share


looking = Allowance(share=0.015, seconds=0.25)
"""Look-ups that find nothing are charged to this."""
keeping = Allowance(share=0.015, seconds=1.0)


def is_worth_keeping(seconds: float, size: int | None = None) -> bool:
    """Return whether a result that took so long is worth so many bytes, or with no size whether it may be."""
    if keeping.is_left:
        return seconds >= LEAST_SECONDS and (size or 0) <= seconds * BYTES_FOR_A_SECOND
    return seconds >= LONG_SECONDS and (size or 0) <= seconds * BYTES_FOR_A_BUSY_SECOND


class Milestones:
    """The times at which points along a run are kept. So few are kept, and a run that is cut short loses a third."""

    def __init__(self) -> None:
        self.due = LONG_SECONDS
        """The seconds of stepping after which the next is kept."""

    def pass_one(self, seconds: float, keeping_seconds: float) -> None:
        self.due = max(_SPACING * seconds, seconds + _PATIENCE * keeping_seconds)
