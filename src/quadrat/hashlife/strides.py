"""A long run that is looked at after each of many equal strides.

The scheduler starts afresh for each stride, and one is too short to show it that glider streams hold Hashlife up. So
the strides are judged together here, and StreamLife stays loaded from one to the next.
"""

from collections.abc import Generator
from contextlib import closing, suppress

from quadrat.errors import LimitError
from quadrat.hashlife.memo.advancing import without_memo
from quadrat.hashlife.pattern import Pattern, in_current_engine, parity_of, tree_of, with_tree
from quadrat.hashlife.steppers.description import Outline, RunDescription
from quadrat.hashlife.steppers.stepper import Stepper
from quadrat.hashlife.steppers.streamlife import StreamLife
from quadrat.jit.cache import NotCompiled
from quadrat.progress import Progress
from quadrat.rules.rule import grid_of


def strides(pattern: Pattern, length: int, progress: Progress) -> Generator[Pattern, None, None]:
    """Yield the pattern after each `length` generations, without end. `progress` is told the share of a stride."""
    pattern = in_current_engine(pattern)
    universe = tree_of(pattern).universe
    tuning, first_node, novelty = universe.tuning, universe.nodes.made, universe.novelty()
    seconds, due = 0.0, tuning.machine_seconds
    while True:
        began = tuning.clock()
        # Hundreds of short strides would take longer to keep on disk than they would ever save.
        with without_memo():
            pattern = pattern.advanced(length, progress=progress)
        seconds += tuning.clock() - began
        yield pattern
        if seconds < due or novelty.is_chaos or universe.automaton.emulator:
            continue
        due = 2 * seconds
        # If StreamLife isn't worth compiling yet, or runs out of memory, the scheduler goes on.
        with suppress(NotCompiled, LimitError):
            if stepper := _streamlife(pattern, length, seconds, universe.nodes.made - first_node):
                with closing(stepper):
                    stepper.load(tree_of(pattern))
                    while _has_run(stepper, length, tuning.leg_seconds, progress):
                        pattern = with_tree(pattern, stepper.tree(), pattern.generation + length)
                        yield pattern


def _streamlife(pattern: Pattern, length: int, seconds: float, new_nodes: int) -> Stepper | None:
    """Return StreamLife, if it would take over a run that has made so many nodes in so many seconds."""
    tree = tree_of(pattern)
    cells, grid = Outline(lambda: tree, parity_of(pattern)), grid_of(pattern.rule)
    run = RunDescription(tree.universe, grid, cells, length, seconds, is_stalled=True, new_nodes=new_nodes)
    offer = StreamLife.offer(run)
    return offer.make() if offer else None


def _has_run(stepper: Stepper, length: int, leg_seconds: float, progress: Progress) -> bool:
    """Advance a stepper by so many generations, and return False if it gives up first."""
    done = 0
    while done < length and not stepper.has_given_up:
        done += stepper.run(length - done, leg_seconds)
        progress(done / length)
    return done == length
