"""A stepper at work on a run, with the scheduler's measures of it."""

from math import inf

from quadrat.errors import LimitError
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.description import Outline, RunDescription
from quadrat.hashlife.steppers.stepper import Offer, Stepper

# A jump has stalled once it has taken so many times as long as the last, which was at least half its length.
_OVERDUE = 6
# Larger counts would overflow a float, and are as good as endless.
_ENDLESS = 10**200


class Contender:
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
            is_stalled=is_stalled,
            new_nodes=self._new_nodes,
            is_chaos=self._new_nodes > 0 and (self._was_chaos if self.last_seconds else self._novelty.is_chaos),
        )

    def outcome(self) -> tuple[Quadtree, int]:
        """Return the tree and the generation to go on from. After an error, those are where it started."""
        if not self.error:
            try:
                return self._cells.tree, self.reached
            except LimitError as error:
                self.error = error
        return self._first_tree, self.start
