"""The scheduler, which chooses among the steppers as a run goes on. Only the time depends on it, never the result.

One stepper, the *leader*, runs in short legs. Between legs, each of the others is shown a description of the run, and
may make an offer. It then gets a trial from the leader's last whole generation, while the leader rests unharmed.

Trials take a bounded share of any run. A stepper that nothing points to is tried for a small share of the leader's
time, each time that has doubled. Any other must wait many times as long as it has taken before it is next asked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from typing import NamedTuple

from quadrat.errors import LimitError
from quadrat.hashlife import blocks
from quadrat.hashlife.explanation import record
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.description import Outline, RunDescription
from quadrat.hashlife.steppers.registry import Registry
from quadrat.hashlife.steppers.stepper import Offer, Prospect, Stepper
from quadrat.jit.cache import NotCompiled
from quadrat.jit.memory import limited
from quadrat.progress import Progress
from quadrat.rules.grid import Grid

# A trial has at least so many legs. The first pays for touching memory and starting threads, and any may meet a hiccup.
_TRIAL_LEGS = 3
# A stepper that gives up in its trial has still won, if it is ahead by one part in so many of the rest of the run.
_CLEAR_LEAD = 16
# A trial goes on while each leg is so many times as fast as the last, since Hashlife starts slowly and then speeds up.
_SPEEDING_UP = 1.3
# A stepper waits so many times as long as its offers and trials have taken.
_PATIENCE = 32
# An answer that takes less time than this is free, so that the stepper can be asked after every leg.
_NEGLIGIBLE_SECONDS = 0.0003
# A jump has stalled once it has taken so many times as long as the last, which was at least half its length.
_OVERDUE = 6
# Larger counts would overflow a float, and are as good as endless.
_ENDLESS = 10**200


class Leg(NamedTuple):
    """Where the leader is after a leg. Generations count from the run's start."""

    stepper: Stepper
    start: int
    """The generation at which the stepper was loaded."""
    reached: int
    cells: Outline
    """The pattern at `reached`. Its tree can be asked for only until the next leg."""


class _Contender:
    """A stepper that starts where a description was made. Generations count from the run's start, up to `goal`."""

    def __init__(self, stepper: Stepper, offer: Offer, description: RunDescription, goal: int) -> None:
        self.stepper, self.offer, self._goal = stepper, offer, goal
        self._universe, self._grid, self._cells = description.universe, description.grid, description.cells
        self.start = self.reached = goal - description.generations
        self.error: LimitError | None = None
        self._first_tree, self._novelty = self._cells.tree, self._universe.novelty()
        self._new_nodes, self._was_chaos = 0, False
        self._last_speed = self._seconds_underway = 0.0
        self.last_seconds = 0.0
        """The time that it took to reach its last whole generation from the one before."""

    @property
    def can_go_on(self) -> bool:
        return not (self.error or self.stepper.has_given_up or self.reached == self._goal)

    @property
    def position(self) -> int:
        """Roughly how far it has got, with the work that is under way."""
        return self.reached + self.stepper.underway

    def run(self, seconds: float) -> None:
        """Run a leg, and measure it."""
        universe, stepper = self._universe, self.stepper
        began, nodes = universe.tuning.clock(), universe.nodes.made
        try:
            done = stepper.run(self._goal - self.reached, seconds)
        except LimitError as error:
            self.error = error
            return
        self._seconds_underway += max(universe.tuning.clock() - began, 1e-9)
        if stepper.remembers:
            self._new_nodes += universe.nodes.made - nodes
        if done:
            self.reached += done
            self._cells = Outline(stepper.tree, (self._cells.parity + done) % universe.period)
            self._last_speed, self.last_seconds = min(done, _ENDLESS) / self._seconds_underway, self._seconds_underway
        if done or not stepper.underway:
            self._was_chaos, self._novelty, self._seconds_underway = self._novelty.is_chaos, universe.novelty(), 0.0

    def description(self, seconds: float) -> RunDescription:
        """Return the run as it would be with this stepper leading, when it has lasted so long."""
        underway = self.stepper.underway
        is_stalled = underway > 0 and self._seconds_underway > _OVERDUE * self.last_seconds
        speed = min(underway, _ENDLESS) / self._seconds_underway if is_stalled else self._last_speed
        return RunDescription(
            self._universe,
            self._grid,
            self._cells,
            generations=self._goal - self.reached,
            seconds=seconds,
            speed=speed,
            seconds_left=min(self._goal - self.position, _ENDLESS) / speed if speed else inf,
            is_underway=underway > 0,
            # A jump that is made in pieces had stalled when it was cut.
            is_stalled=is_stalled or (underway > 0 and self.stepper.jump_limit > 0),
            new_nodes=self._new_nodes,
            is_chaos=self._new_nodes > 0 and (self._was_chaos if self.last_seconds else self._novelty.is_chaos),
        )

    def show(self, observer: Callable[[Leg], None] | None) -> None:
        if observer and not self.error:
            observer(Leg(self.stepper, self.start, self.reached, self._cells))

    def outcome(self) -> tuple[Quadtree, int]:
        """Return the tree and the generation to go on from. After an error, those are where it started."""
        if not self.error:
            try:
                return self._cells.tree, self.reached
            except LimitError as error:
                self.error = error
        return self._first_tree, self.start


class Scheduler:
    """One run of a tree on a grid, or on the plane if that is None. It counts the run's generations from 0.

    `parity` is that of the tree's generation in a rule that alternates, and otherwise 0.
    """

    def __init__(self, tree: Quadtree, grid: Grid | None, parity: int, kinds: Iterable[type[Stepper]] = ()) -> None:
        # A Margolus rule is run in another rule, whose cells are marked with their places in their blocks.
        self._home, self._tree = tree.universe, blocks.marked(tree, parity)
        self._universe, self._tuning = self._tree.universe, tree.universe.tuning
        self._grid, self._parity, self._kinds = grid, parity, kinds or Registry()
        self._steppers: list[Stepper] = []
        """Those that have been made and not closed."""
        self._charged, self._due = defaultdict[type[Stepper], float](float), defaultdict[type[Stepper], float](float)
        """The seconds that each kind has taken for offers and trials, and how far into the run it is next asked."""
        self._stopped_at: dict[type[Stepper], int] = {}
        """The generation at which a kind last left the run, and so must not be started again."""

    def run(
        self,
        generations: int,
        seconds: float = inf,
        progress: Progress | None = None,
        observer: Callable[[Leg], None] | None = None,
    ) -> tuple[Quadtree, int]:
        """Advance by so many generations, or by fewer if `seconds` pass, and return the later tree and by how many.

        `observer` is shown each of the leader's legs. Like `progress`, it may use the engine, or raise to stop the run.
        Raises LimitError if no stepper can go on within the memory limit.
        """
        self._observer = observer
        self._goal, self._progress, self._shown, self._began = generations, progress, 0.0, self._tuning.clock()
        tree, generation, error = self._tree, 0, None
        try:
            while generation < generations and (error or not self._stopped_at or self._seconds() < seconds):
                leader = self._lead(self._first_to_apply(tree, generation, error), seconds)
                tree, generation = leader.outcome()
                # An error still stands if the stepper that came after it could get no further.
                error = leader.error or (error if generation == leader.start else None)
                record(leader.stepper.name, generation - leader.start)
                self._stopped_at[type(leader.stepper)] = generation
                self._close_all_but(None)
                del leader
        finally:
            self._close_all_but(None)
        return blocks.unmarked(tree, self._home), generation

    def _seconds(self) -> float:
        return self._tuning.clock() - self._began

    def _first_to_apply(self, tree: Quadtree, generation: int, error: LimitError | None) -> _Contender:
        """Return a leader for a run that has none. If none can start, raise the first error that was met."""
        cells = Outline(lambda: tree, (self._parity + generation) % self._universe.period)
        seconds = self._seconds() if self._stopped_at else 0.0
        description = RunDescription(self._universe, self._grid, cells, self._goal - generation, seconds)
        for kind in self._kinds:
            try:
                began = self._seconds()
                if self._stopped_at.get(kind) != generation and (offer := kind.offer(description)):
                    leader = self._start(offer, description)
                    record(kind.name, seconds=self._seconds() - began)
                    return leader
            except NotCompiled:
                continue
            except LimitError as refusal:
                error = error or refusal
        assert error
        raise error

    def _start(self, offer: Offer, description: RunDescription) -> _Contender:
        began = self._seconds()
        self._steppers.append(stepper := offer.make())
        # Compiled code is kept for later runs, so the time that making a stepper takes isn't held against it.
        self._charged[type(stepper)] -= self._seconds() - began
        stepper.load(description.cells.tree, description.cells.parity)
        return _Contender(stepper, offer, description, self._goal)

    def _lead(self, leader: _Contender, seconds: float) -> _Contender:
        """Run legs and trials until the leader stops or the time is up, and return the stepper that leads then."""
        self._led_from = self._seconds()
        while leader.can_go_on:
            began = self._seconds()
            # Early legs are short, so that a run which needs another stepper soon gets it.
            leader.run(min(self._tuning.leg_seconds, began / 4))
            record(leader.stepper.name, seconds=self._seconds() - began)
            leader.show(self._observer)
            if not leader.can_go_on or self._seconds() >= seconds:
                break
            self._report(leader)
            if self._seconds() >= self._tuning.review_seconds:
                leader = self._review(leader)
        return leader

    def _report(self, contender: _Contender) -> None:
        if self._progress:
            self._shown = max(self._shown, min(contender.position / self._goal, 1.0))
            self._progress(self._shown)

    def _review(self, leader: _Contender) -> _Contender:
        """Ask each kind that is due for an offer, and try those that make one. Return the stepper to go on with."""
        description = leader.description(self._seconds())
        for kind in self._kinds:
            if kind is type(leader.stepper) or description.seconds < self._due[kind] or not description.speed:
                continue
            began, winner = self._seconds(), leader
            try:
                challenger = self._challenger(kind, leader, description)
            except NotCompiled:
                # Its offer was good, and a longer run may repay compiling it.
                record(kind.name, seconds=self._seconds() - began)
                self._due[kind] = 2 * self._seconds()
                continue
            if challenger:
                # The trial must leave room for the leader, which may yet go on.
                with limited(self._universe.own_limit - leader.stepper.size):
                    winner = challenger if self._wins(challenger, leader, description) else leader
            self._close_all_but(winner.stepper)
            self._put_off(kind, challenger.offer if challenger else None, self._seconds() - began)
            if winner is not leader:
                record(leader.stepper.name, leader.reached - leader.start)
                winner.show(self._observer)
                self._led_from = self._seconds()
                if leader.offer.prospect is not Prospect.POSSIBLE:
                    # What pointed to it was misleading, and probably still is.
                    self._due[type(leader.stepper)] = 2 * self._led_from
                return winner
        return leader

    def _challenger(self, kind: type[Stepper], leader: _Contender, description: RunDescription) -> _Contender | None:
        """Return a stepper of this kind, loaded for a trial, if it makes an offer that is worth one."""
        with suppress(LimitError):
            offer = kind.offer(description)
            if offer is None or (leader.offer.prospect is Prospect.CERTAIN and offer.prospect is not Prospect.LIKELY):
                return None
            # Little can be won from a leader that will soon have finished.
            led = description.seconds - self._led_from
            is_affordable = offer.seconds <= self._tuning.trial_share * led and description.seconds_left > 2 * led
            if is_affordable or offer.prospect is not Prospect.POSSIBLE:
                return self._start(offer, description)
        return None

    def _wins(self, challenger: _Contender, leader: _Contender, description: RunDescription) -> bool:
        """Give a challenger its trial, and return whether it should lead."""
        offer, stepper, tuning = challenger.offer, challenger.stepper, self._tuning
        is_certain = offer.prospect is Prospect.CERTAIN
        allowance = max(offer.seconds, tuning.trial_share * (description.seconds - self._led_from))
        end, legs, best = self._seconds() + (tuning.probation_seconds if is_certain else allowance), 0, 0.0
        while self._seconds() < end or (legs < _TRIAL_LEGS and not stepper.underway):
            challenger.run(tuning.leg_seconds if is_certain else 0.0)
            if not challenger.can_go_on:
                lead, rest = challenger.reached - leader.position, self._goal - leader.position
                return not challenger.error and _CLEAR_LEAD * lead >= rest
            self._report(challenger)
            legs += 1
            # A guess at how far a jump has got is too rough to win by.
            if is_certain or stepper.underway:
                continue
            timing = challenger.description(0.0)
            if timing.seconds_left < offer.slack * description.seconds_left:
                return True
            if timing.speed > _SPEEDING_UP * best:
                best, end = timing.speed, max(end, self._seconds() + 2 * challenger.last_seconds)
        return is_certain

    def _put_off(self, kind: type[Stepper], tried: Offer | None, seconds: float) -> None:
        """Set when a kind is next asked, now that it has taken so long to answer and for any trial."""
        if not tried and seconds < _NEGLIGIBLE_SECONDS:
            return
        record(kind.name, seconds=seconds)
        if tried and tried.prospect is Prospect.POSSIBLE:
            self._due[kind] = 2 * self._seconds() - self._led_from
        else:
            self._charged[kind] += seconds
            self._due[kind] = self._seconds() + _PATIENCE * self._charged[kind]
        # A stepper that refused early is asked again before those for machines, which take over without being timed.
        if not tried and self._seconds() < self._tuning.machine_seconds:
            self._due[kind] = min(self._due[kind], self._tuning.machine_seconds)

    def _close_all_but(self, kept: Stepper | None) -> None:
        for stepper in self._steppers:
            if stepper is not kept:
                stepper.close()
        self._steppers = [kept] if kept else []
