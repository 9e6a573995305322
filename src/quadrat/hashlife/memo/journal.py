"""One long run's dealings with the memo: a look-up near its start, points along the way, and its result."""

from contextlib import suppress
from time import perf_counter

from quadrat.errors import LimitError
from quadrat.hashlife import blocks
from quadrat.hashlife.explanation import record
from quadrat.hashlife.memo import costs, records
from quadrat.hashlife.memo.envelopes import Envelope, united
from quadrat.hashlife.memo.origin import Origin, Outcome
from quadrat.hashlife.memo.pieces import Pieces
from quadrat.hashlife.memo.recall import recall
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.scheduler import Leg, Scheduler
from quadrat.progress import Progress

# A kept run is used only if it covers one part in so many of what is left. A shorter one saves little, and what
# remains after it may take Hashlife many jumps in place of one.
_LEAST_PART = 8


class Journal:
    """A run of so many generations from an origin, whose steppers started at the time `began`."""

    def __init__(self, origin: Origin, generations: int, began: float, progress: Progress | None) -> None:
        self._origin, self._goal, self._progress, self._began = origin, generations, progress, began
        self._base = Outcome(origin.tree, 0, origin.box, 0.0)
        """Where the steppers started. Their legs count generations from there."""
        self._base_origin = origin
        self._milestones, self._has_looked = costs.Milestones(), False
        self._start_following()

    def _start_following(self) -> None:
        start = self._base_origin
        self._envelope, self._last_kept = Envelope(start.box, start.radius), 0
        self._pieces = None if start.grid else Pieces(start.universe, start.box, self._left)

    @property
    def _left(self) -> int:
        return self._goal - self._base.generations

    def recalls(self, leg: Leg) -> bool:
        """Look in the memo, once and when that can be afforded, and return whether it has more than this leg reached.

        If it has, the caller must abandon the steppers and call `go_on`.
        """
        if self._has_looked or leg.reached == self._left or not costs.looking.is_left:
            return False
        self._has_looked = True
        if not self._recall(beyond=leg.reached):
            return False
        # The generations of the steppers that led before this one have been counted already.
        record("memo", -leg.start)
        return True

    def follow(self, leg: Leg) -> None:
        """Note where the cells have been, and keep the pattern if a point along the run is due."""
        self._envelope.follow(leg)
        with suppress(LimitError):
            if self._pieces and (box := self._pieces.follow(leg)):
                self._envelope.note(leg.reached, box)
        seconds = perf_counter() - self._began
        if self._last_kept < leg.reached < self._left and seconds >= self._milestones.due:
            self._last_kept = leg.reached
            with suppress(LimitError):
                self._keep(blocks.unmarked(leg.cells.tree, self._origin.universe), leg.reached)
            self._milestones.pass_one(seconds, perf_counter() - self._began - seconds)

    def finish(self, tree: Quadtree) -> None:
        """Keep the tree that the steppers reached at the goal, unless they added little to what the memo had."""
        if perf_counter() - self._began >= costs.LEAST_SECONDS:
            self._keep(tree, self._left)

    def go_on(self) -> Quadtree:
        """Return the tree at the goal, going on from what was recalled."""
        # Another kept run may start where this one ends.
        while self._left and self._base.tree.root:
            if not self._recall():
                return self._step_from_base()
        record("memo", self._left)
        return self._base.tree

    def _recall(self, beyond: int = 0) -> bool:
        """Move the base on by more than so many generations, and return True, if the memo can."""
        began, base, least = perf_counter(), self._base, max(beyond + 1, self._left // _LEAST_PART)
        found = None
        # The memo is only a short cut, so it must never be the reason that a run fails.
        with suppress(LimitError, MemoryError):
            found = recall(self._base_origin, least, self._left, self._report)
        seconds = perf_counter() - began
        record("memo", found.generations if found else 0, seconds)
        if not found:
            costs.looking.spend(seconds)
            return False
        self._base, self._base_origin = _joined(base, found), self._base_origin.later(found)
        return True

    def _step_from_base(self) -> Quadtree:
        start, self._began = self._base_origin, perf_counter()
        self._start_following()
        scheduler = Scheduler(start.tree, start.grid, start.parity)
        tree, _ = scheduler.run(self._left, progress=self._report, observer=self.follow)
        self.finish(tree)
        return tree

    def _report(self, share: float) -> None:
        """Tell the caller's function that this share of the generations after the base is done."""
        if self._progress:
            self._progress(1 - (1 - share) * (self._left / self._goal))

    def _keep(self, tree: Quadtree, generations: int) -> None:
        """Keep a tree that the steppers reached so many generations after the base."""
        stepped = Outcome(tree, generations, self._envelope.until(generations), perf_counter() - self._began)
        records.keep(self._origin, _joined(self._base, stepped))


def _joined(first: Outcome, second: Outcome) -> Outcome:
    """Return the outcome of one run followed by another."""
    envelope = united(first.envelope, second.envelope)
    return Outcome(second.tree, first.generations + second.generations, envelope, first.seconds + second.seconds)
