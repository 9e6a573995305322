"""The numbers that decide how the engine goes about its work. Only time and memory depend on them, never a result."""

from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

from quadrat.jit import cpu_count
from quadrat.jit.cpu_count import Contention


class Tuning(NamedTuple):
    """The engine's thresholds. Tests change them, so that a small pattern takes the paths that a large one would."""

    effort: int = 200_000
    """Hashlife's work between returns to Python, where Ctrl-C is noticed. This is a few hundredths of a second."""
    least_budget: int = 768 << 20
    """The bytes that a run starts within. They hold a few seconds' work, which is all that trying them can lose."""

    # Threads.
    threads_for_a_core: int = 4
    """The most, even for a caller who asks for more. Further threads would only wait for each other."""
    share_for_workers: float = 0.125
    """The share of the memory limit that workers may take for the work in hand."""
    least_deal: int = 8
    """Fewer jobs gain a little between cores that share a cache, and lose more between those that don't."""
    records_for_a_thread: int = 50_000
    """Fewer records than this are indexed in less time than it takes to start a thread."""
    tiles_for_a_thread: int = 32
    cells_for_a_thread: int = 100_000
    """Less work than these in one step is not worth waiting for another thread."""
    contention: Contention = cpu_count.contention

    # The scheduler.
    leg_seconds: float = 0.05
    """The leader's longest allowance, and so about the time between reports of progress."""
    review_seconds: float = 0.002
    """A run that is over sooner than this gets no offers, which would be much of its time."""
    trial_share: float = 1 / 16
    """The share of the leader's time for which another stepper is tried."""
    probation_seconds: float = 0.25
    """A stepper that is certain of itself, but gives up sooner than this, leaves the leader to go on as it was."""

    # What the steppers' offers go by.
    chaos: float = 0.45
    """New leaves for each new node. Soups make 0.55 to 0.85. Machines make up to 0.4 while they meet their parts."""
    least_leaves: int = 4000
    """So few new leaves say nothing about whether a pattern is chaotic."""
    least_generations: int = 256
    least_seconds: float = 0.05
    """A run that is shorter than these doesn't repay moving the cells to a board and back."""
    least_boiling: float = 0.25
    """With less of its work on boiling tiles, a board is mostly moving spaceships, which Hashlife does better."""
    compiling_seconds: float = 0.4
    """About the time that a board's kernel takes to compile, so a much shorter run doesn't wait for it."""
    slack: float = 1.7
    """How much slower a board may seem, since Hashlife's pace is from when a growing pattern was smaller."""
    windows_seconds: float = 0.01
    """How long a run lasts before windows make an offer."""
    most_windows: int = 64
    """With more of them awake, the machine is not a quiet one."""
    machine_seconds: float = 0.1
    """How long a run lasts before StreamLife or a sleeping board makes an offer. They gain less than windows do."""
    streamlife_compiling_seconds: float = 0.8
    """A run that meets such streams for less time than this doesn't wait for StreamLife to be compiled."""
    first_stream_jump: int = 1 << 18
    """The generations in StreamLife's first jump. Each later one is as long as all before it."""
    stream_rounds: int = 100
    """The rounds of work after which StreamLife first checks that the streams are still there."""
    least_quiet_generations: int = 1 << 18
    """Hashlife runs a few signals for fewer generations than this too quickly for those steppers to matter."""
    leap_seconds: float = 0.01
    """About the least that a leap of Hashlife on a bounded grid takes, with its copying and cropping."""
    least_across_for_a_rim: int = 12
    """On a bounded board of fewer tiles across than this, stepping the rim apart costs more than the middle gains."""
    most_board_bytes: int = 1 << 32
    clock: Callable[[], float] = perf_counter
