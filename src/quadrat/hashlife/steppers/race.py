"""Choosing between Hashlife and a board, as a pattern boils up or calms down. Only the time depends on it.

Hashlife starts. In chaos nearly every block that it steps gives a new leaf, and then the two take turns: the
faster goes on, and the other gets a short trial each time that the run has lasted twice as long.
A pattern that is not chaotic may instead be a few signals in a quiet machine, which `Challenge` looks into,
or streams of gliders that pass each other, which `StreamSurvey` does.
"""

from contextlib import closing, suppress
from typing import TYPE_CHECKING

from quadrat.errors import LimitError
from quadrat.hashlife.kernels.kernel import NotCompiled, has_sums
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers import hashlife
from quadrat.hashlife.steppers.challenge import Challenge
from quadrat.hashlife.steppers.dense import STRIDE, Board, Unsuitable
from quadrat.hashlife.steppers.stepper import Progress
from quadrat.hashlife.steppers.stream_survey import StreamSurvey
from quadrat.hashlife.universe import Universe
from quadrat.jit.memory import limited
from quadrat.jit.thread_pool import ThreadPool

if TYPE_CHECKING:
    from quadrat.hashlife.steppers.byte_board import ByteBoard

_FIRST_JUMP, _LONGEST_JUMP = 16, 1 << 24
_LEG_SECONDS, _FIRST_TRIAL_SECONDS = 0.05, 0.25
_TRIAL_LEGS = 3
# A board's kernel is kept, and people run one rule many times. So chaos that has lasted this share of the time that
# compiling takes is reason enough.
_COMPILING_SHARE = 1 / 16
# Hashlife keeps up with streams that it has seen before. StreamLife is thought of only once a jump has taken so many
# times as long as the last, which was half its length.
_OVERDUE = 6


class Racing:
    """A `Stepper` that runs Hashlife or a board, whichever is faster. Between runs it keeps a quadtree."""

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        self._tree, self._parity = tree, parity

    def run(self, generations: int, progress: Progress | None = None) -> None:
        self._tree = _advance(self._tree, generations, self._parity, progress)
        self._parity = (self._parity + generations) % self._tree.universe.period

    def tree(self) -> Quadtree:
        return self._tree


class _Enough(Exception):
    """Ends a jump."""


def _advance(tree: Quadtree, generations: int, parity: int, progress: Progress | None) -> Quadtree:
    left, shown, may_stream = generations, 0.0, True

    def report(share: float) -> None:
        nonlocal shown
        shown = max(shown, 1 - (1 - share) * (left / generations))
        if progress:
            progress(shown)

    while True:
        survey = StreamSurvey(tree.universe, may_stream and left >= tree.universe.tuning.least_generations)
        tree, left = _until_streams(tree, left, parity, report, survey)
        if left:
            try:
                tree, left = survey.run(tree, left, report)
            except LimitError:
                # StreamLife has more in hand, and that must not be the reason for a failure.
                may_stream = False
        if not left:
            return tree


def _until_streams(
    tree: Quadtree, generations: int, parity: int, report: Progress, survey: StreamSurvey
) -> tuple[Quadtree, int]:
    """Run to the end, or until the survey finds that the rest is for StreamLife. Gives the generations left, too."""
    universe = tree.universe
    novelty, collections = universe.novelty(), universe.collections
    challenge, result = Challenge(tree, generations, parity, report), None

    def watch(share: float) -> None:
        nonlocal result
        report(share)
        # The race starts from the beginning, which is quick only while all the results so far are remembered.
        is_long = generations >= universe.tuning.least_generations
        if is_long and universe.collections == collections and novelty.is_chaos:
            raise _Enough
        if survey.finds_streams() or (result := challenge.result(share)):
            raise _Enough

    with suppress(_Enough):
        return hashlife.advance(tree, generations, parity, watch), 0
    if survey.stepper:
        return tree, generations
    if result:
        return result, 0
    return _Race(hashlife.advance(tree, parity, parity), generations - parity, report, survey).run()


def _board_for(universe: Universe, thread_pool: ThreadPool, may_compile: bool) -> "Board | ByteBoard":
    if not has_sums(universe.automaton):
        return Board(thread_pool, may_compile=may_compile)
    from quadrat.hashlife.steppers.byte_board import ByteBoard

    return ByteBoard(universe)


class _Race:
    """`_tree` is the pattern with `_left` generations to go, except while a board is ahead of it."""

    def __init__(self, tree: Quadtree, generations: int, progress: Progress, survey: StreamSurvey) -> None:
        self._tree, self._generations, self._left, self._progress = tree, generations, generations, progress
        self._tuning, self._survey = tree.universe.tuning, survey
        self._patience = float("inf")
        """The seconds of a jump after which it is searched for streams."""
        self._streak = 0
        """The generations since Hashlife took over, which is also the length of its next jump."""

    def run(self) -> tuple[Quadtree, int]:
        """Gives what `_until_streams` does."""
        with suppress(_Enough):
            return self._run(), 0
        return self._tree, self._left

    def _run(self) -> Quadtree:
        universe, tuning = self._tree.universe, self._tuning
        began, next_trial, is_challenged = self._tuning.clock(), 0.0, False
        while (length := max(self._streak, _FIRST_JUMP)) < min(self._left, _LONGEST_JUMP):
            novelty, start = universe.novelty(), self._tuning.clock()
            self._jump(length)
            now = self._tuning.clock()
            pace, spent = (now - start) / length, now - began
            self._patience = float("inf") if novelty.is_chaos else _OVERDUE * (now - start)
            worth_it = self._left > max(tuning.least_generations, tuning.least_seconds / pace)
            if novelty.is_chaos and worth_it and spent >= next_trial:
                is_long = spent > _COMPILING_SHARE * tuning.compiling_seconds
                with closing(ThreadPool(tuning.contention)) as thread_pool, suppress(Unsuitable, NotCompiled):
                    board = _board_for(universe, thread_pool, may_compile=is_long)
                    board.load(self._tree)
                    self._sweep(board, pace)
                next_trial = 2 * spent
            elif not novelty.is_chaos and not is_challenged and now - start > tuning.challenge_seconds:
                # A machine looks like chaos while its parts are all still new.
                is_challenged = True
                if result := self._challenge():
                    return result
        self._jump(self._left)
        return self._tree

    def _challenge(self) -> Quadtree | None:
        part = self._left / self._generations
        return Challenge(self._tree, self._left, 0, lambda share: self._report(share * part)).try_board(0)

    def _report(self, more: float = 0.0) -> None:
        self._progress(1 - self._left / self._generations + more)

    def _jump(self, length: int) -> None:
        overdue = self._tuning.clock() + self._patience

        def watch(share: float) -> None:
            self._report(share * (length / self._generations))
            if self._tuning.clock() >= overdue and self._survey.finds_streams():
                raise _Enough

        self._tree = hashlife.advance(self._tree, length, 0, watch)
        self._left, self._streak = self._left - length, self._streak + length

    def _sweep(self, board: "Board | ByteBoard", rival: float) -> None:
        """Run on a board for as long as that is the faster. `rival` is Hashlife's seconds for each generation."""
        began, next_trial, length = self._tuning.clock(), _FIRST_TRIAL_SECONDS, 2 * STRIDE
        # The first leg pays for touching the memory and starting threads, and any may meet a hiccup.
        # If the board proves unsuitable in these legs, they are lost with it.
        pace, boiling = min(self._timed(board, length) for _ in range(_TRIAL_LEGS))
        if pace > self._tuning.slack * rival or boiling < self._tuning.least_boiling:
            return
        self._left, self._streak = self._left - _TRIAL_LEGS * length, 0
        # From here only `make_room` can find it unsuitable, and that is between legs.
        with suppress(Unsuitable):
            while self._left >= STRIDE and boiling >= self._tuning.least_boiling:
                self._report()
                if (spent := self._tuning.clock() - began) > next_trial:
                    next_trial = 2 * spent
                    if self._hashlife_beats(pace, board, self._tuning.trial_share * spent):
                        return
                length = 2 * length if pace * length < min(_LEG_SECONDS, spent / 8) else length
                length = min(length, board.make_room(), self._left // STRIDE * STRIDE)
                pace, boiling = self._timed(board, length)
                self._left -= length
        self._tree = board.tree()

    def _hashlife_beats(self, pace: float, board: "Board | ByteBoard", seconds: float) -> bool:
        """Try longer and longer jumps, and keep them only if one is faster than the board."""
        universe, done, length = board.universe, 0, _FIRST_JUMP

        def watch(_: float) -> None:
            self._report()
            if self._tuning.clock() > deadline:
                raise _Enough

        with limited(universe.limit - board.size), suppress(_Enough, LimitError):
            tree = board.tree()
            deadline = self._tuning.clock() + seconds
            while done + length <= self._left and (start := self._tuning.clock()) < deadline:
                tree, done = hashlife.advance(tree, length, 0, watch), done + length
                if self._tuning.clock() - start < pace * length:
                    self._tree, self._left, self._streak = tree, self._left - done, done
                    return True
                length *= 2
        return False

    def _timed(self, board: "Board | ByteBoard", generations: int) -> tuple[float, float]:
        """Run a leg. Gives its seconds for each generation, and the share of it that was boiling."""
        start = self._tuning.clock()
        board.run(generations)
        return (self._tuning.clock() - start) / generations, board.boiling
