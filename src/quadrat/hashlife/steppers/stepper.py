"""The contract that every way of advancing a pattern keeps. The scheduler uses nothing else of a stepper."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from math import inf
from typing import ClassVar, NamedTuple, Protocol

from quadrat.errors import LimitError
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.steppers.description import RunDescription
from quadrat.hashlife.universe import Rows, Universe


class Unsuitable(LimitError):
    """The pattern is too large or too sparse for a stepper, which another stepper may not mind."""


class Prospect(Enum):
    """How likely a stepper is to be faster than the one that is running."""

    POSSIBLE = auto()
    """Nothing points to it. It is timed once the run has lasted long enough to afford that."""
    LIKELY = auto()
    """The description points to it. It is timed at once."""
    CERTAIN = auto()
    """It takes over without being timed, unless it soon gives up. Only a LIKELY stepper may challenge it."""


class Offer(NamedTuple):
    """A stepper's answer that it applies to a run."""

    make: Callable[[], "Stepper"]
    """It makes the stepper, and raises NotCompiled if the stepper's code isn't worth compiling yet."""
    prospect: Prospect
    seconds: float = 0.0
    """About the time that it takes to start, and to show its speed."""
    slack: float = 1.0
    """It may seem so many times slower in a trial, and still win."""


class Stepper(Protocol):
    """A stepper keeps one pattern in a form of its own, and advances it. One thread at a time may use it.

    It holds its universe only while it touches the tables. `load`, `run` and `tree` may raise LimitError. After any
    exception the universe is sound, but the stepper can only be closed.
    """

    name: ClassVar[str]
    """What `run --explain` calls it."""
    remembers: ClassVar[bool] = False
    """Whether it works by Hashlife's remembered results, so that its new nodes show what the pattern is like."""
    underway: int = 0
    """Roughly how many generations' work it has done beyond those that `run` has returned."""
    jump_limit: int = 0
    """An observer may set this to a power of two. A stepper that jumps then makes no longer jump than that."""
    has_given_up: bool = False
    """Whether it can't go on, or knows that another stepper would do better. Its tree is still good."""
    size: int = 0
    """The bytes that it takes outside the universe's tables."""
    territory: Sequence[Box] = ()
    """Boxes that have held every live cell of every generation since `load`, or none if it doesn't know of any.

    Results on disk rely on it to prove that a machine never touched what was later put beside it.
    """

    @staticmethod
    def offer(description: RunDescription) -> Offer | None:
        """Return the terms on which it would take the run over, or None if it doesn't apply.

        This is asked many times a second, so it must make its cheap tests first.
        """

    def load(self, tree: Quadtree, parity: int = 0) -> None:
        """Start from these cells. `parity` is that of their generation in a rule that alternates, and otherwise 0."""

    def run(self, generations: int, seconds: float = inf) -> int:
        """Advance by up to so many generations, and return by how many. The next call may ask for the rest.

        It does at least one round of work, which is a few hundredths of a second, and starts none after `seconds`.
        With no limit on the time, it goes all the way unless it gives up.
        """

    def tree(self) -> Quadtree:
        """Return the cells at the generation that `run` has reached. The stepper can go on afterwards."""

    def close(self) -> None:
        """End its threads, and let go of what it holds in the tables."""
        return


class RoundStepper(Stepper):
    """A base for the steppers that can stop after any round of work. They only have to say what a round is."""

    universe: Universe

    def run(self, generations: int, seconds: float = inf) -> int:
        done, deadline = 0, inf if seconds == inf else self.universe.tuning.clock() + seconds
        while done < generations and not self.has_given_up:
            done += self._round(generations - done)
            if seconds < inf and (self._is_between_jumps() or self.universe.tuning.clock() >= deadline):
                break
        return done

    def _is_between_jumps(self) -> bool:
        """Return whether it should pause although it has time left, since another stepper could take over now."""
        return False

    def _round(self, generations: int) -> int:
        """Work for a few hundredths of a second at most, and return the generations gained."""
        raise NotImplementedError


class PlacedLeaves(NamedTuple):
    """Leaves at different places on a grid of leaves whose origin is the cell (x, y)."""

    columns: Integers
    rows: Integers
    bits: Rows
    x: int
    y: int


class CellStepper(Stepper, Protocol):
    """A stepper that remembers nothing, so that looking at every generation is cheap.

    Its coordinates fit 64 bits. It never gives up, and needn't be closed.
    """

    def put(self, cells: Integers, parity: int = 0) -> None:
        """Start from rows of x, y and state."""

    def take(self) -> Integers:
        """Return the live cells as rows of x, y and state, in no order."""

    def leaves(self) -> PlacedLeaves:
        """Return a copy of the leaves that aren't empty, in reading order."""

    def population(self) -> int:
        """Return the number of live cells."""

    def populations(self, generations: int) -> Integers:
        """Advance by so many generations, and return the population after each."""
