"""The scheduler, with fake steppers and a fake clock. A fake moves its tree one cell for each generation."""

from itertools import pairwise
from math import inf

import naive
import pytest
from oracles import answer, cells_of, command

import quadrat
from quadrat.errors import LimitError
from quadrat.hashlife import algebra
from quadrat.hashlife.explanation import explaining
from quadrat.hashlife.pattern import tree_of
from quadrat.hashlife.scheduler import Scheduler
from quadrat.hashlife.steppers import jumps, registry
from quadrat.hashlife.steppers.cycles import TreeShape
from quadrat.hashlife.steppers.stepper import Offer, Prospect, RoundStepper, Stepper
from quadrat.jit.cache import NotCompiled

POSSIBLE, LIKELY, CERTAIN = Prospect.POSSIBLE, Prospect.LIKELY, Prospect.CERTAIN
ROUND = 0.01


class World:
    def __init__(self, tuned):
        self.now, self.open, self.shares = 0.0, set(), []
        tuned(clock=lambda: self.now)
        self.tree = tree_of(quadrat.load("block"))

    def fake(world, title, pace, prospect=POSSIBLE, *, applies=None, loading=0, looking=0, jump=1, **ends):
        """`pace` is the seconds for a generation, or a function of the generation. Only `jump` are gained at a time."""

        class Fake(Stepper):
            name = title

            @staticmethod
            def offer(description):
                world.now += looking
                offer = Offer(Fake, prospect, loading + ROUND, ends.get("slack", 1))
                return offer if applies is None or applies(description) else None

            def __init__(self):
                if ends.get("is_uncompiled"):
                    raise NotCompiled
                world.open.add(self)

            def load(self, tree, parity=0):
                world.now += loading
                self.at = tree.x - world.tree.x
                if ends.get("refuses"):
                    raise LimitError(f"{title} has no room")

            def run(self, generations, seconds=inf):
                assert self in world.open and not self.has_given_up
                each = pace(self.at) if callable(pace) else pace
                work = min(max(int(max(seconds, ROUND) / each), 1), generations - self.underway)
                world.now, self.underway = world.now + work * each, self.underway + work
                done = generations if self.underway == generations else self.underway // jump * jump
                self.at, self.underway = self.at + done, self.underway - done
                if self.at >= ends.get("fails_at", inf):
                    raise LimitError(f"{title} has no room")
                self.has_given_up = self.at >= ends.get("gives_up_at", inf)
                return done

            def tree(self):
                return algebra.shifted(world.tree, self.at, 0)

            def close(self):
                world.open.discard(self)

        return Fake

    def run(self, generations, *kinds, seconds=inf):
        with explaining() as uses:
            tree, self.done = Scheduler(self.tree, None, 0, kinds).run(generations, seconds, self.shares.append)
        assert tree.x - self.tree.x == self.done == sum(use.generations for use in uses.values())
        assert self.done == generations or seconds < inf
        assert sum(use.seconds for use in uses.values()) == pytest.approx(self.now, abs=0.01)
        assert not self.open and self.shares == sorted(self.shares) and all(0 <= share <= 1 for share in self.shares)
        return uses


@pytest.fixture
def world(tuned):
    return World(tuned)


def test_the_first_stepper_that_applies_and_can_start_leads(world):
    absent, full = world.fake("absent", 1e-9, applies=lambda _: False), world.fake("full", 1e-9, refuses=True)
    uncompiled = world.fake("uncompiled", 1e-9, is_uncompiled=True)
    uses = world.run(100, absent, full, uncompiled, world.fake("first", 1e-3), world.fake("second", 1e-9))
    assert {name: use.generations for name, use in uses.items()} == {"first": 100}


def test_a_likely_stepper_is_tried_at_once_and_a_possible_one_when_the_run_can_afford_it(world):
    for prospect, least, most in ((LIKELY, 0, 0.02), (POSSIBLE, 16 * 0.11, 2)):
        world.now, world.shares = 0.0, []
        uses = world.run(10**5, world.fake("slow", 1e-3), world.fake("fast", 1e-6, prospect, loading=0.1))
        assert least < uses["slow"].seconds < most + 0.5 * (prospect is POSSIBLE) and uses["fast"].generations > 97_000


@pytest.mark.slow
@pytest.mark.parametrize("prospect", [POSSIBLE, LIKELY])
@pytest.mark.parametrize("generations", [10**4, 10**6])
def test_a_slower_stepper_takes_a_bounded_share(world, prospect, generations):
    uses = world.run(generations, world.fake("fast", 1e-3), world.fake("slow", 2e-3, prospect, loading=0.01))
    assert uses["slow"].generations == 0 and 0 < uses["slow"].seconds < world.now / 8


def test_a_costly_refusal_takes_a_small_share_and_a_free_one_is_asked_after_every_leg(world):
    costly = world.fake("costly", 1, applies=lambda _: False, looking=0.02)
    late = world.fake("late", 1e-6, LIKELY, applies=lambda description: description.seconds > 50)
    uses = world.run(10**6, world.fake("first", 1e-3), costly, late)
    assert 0 < uses["costly"].seconds < 0.5 and 49 < uses["first"].seconds < 50.1


def test_a_stepper_that_refused_early_is_asked_again_before_a_certain_one_takes_over(world):
    early = world.fake("early", 1e-6, LIKELY, applies=lambda description: description.seconds > 0.05, looking=0.01)
    certain = world.fake("certain", 1e-5, CERTAIN, applies=lambda run: run.seconds >= 0.1 and run.speed < 1e4)
    uses = world.run(10**6, world.fake("first", 1e-3), early, certain)
    assert uses["early"].generations > 999_000


def test_a_stepper_whose_code_is_not_compiled_is_asked_again_each_time_that_the_run_has_doubled(world):
    asked = []
    uncompiled = world.fake("new", 1e-9, LIKELY, is_uncompiled=True, applies=lambda run: not asked.append(run.seconds))
    world.run(10**4, world.fake("first", 1e-3), uncompiled)
    assert len(asked) > 6 and all(2 <= later / earlier <= 3 for earlier, later in pairwise(asked))


def test_the_lead_goes_back_and_forth_with_the_pattern(world):
    regular = world.fake("regular", lambda at: 1e-2 if at < 10**4 else 1e-7)
    chaos = world.fake("chaos", 1e-3, LIKELY)
    uses = world.run(10**6, regular, chaos)
    assert 9900 < uses["chaos"].generations < 21_000 and world.now < 24


def test_slack_lets_a_stepper_that_seems_a_little_slower_win(world):
    uses = world.run(100, world.fake("first", 1e-3), world.fake("second", 1.5e-3, LIKELY, slack=1.7))
    assert uses["second"].generations > 50


def test_a_challenger_starts_from_before_a_long_jump_which_is_unharmed_if_it_loses(world):
    jumper = world.fake("jumper", 1e-3, jump=10**4)
    uses = world.run(10**4, jumper, world.fake("slow", 2e-3, LIKELY))
    assert uses["jumper"].seconds == pytest.approx(10)
    world.now, world.shares = 0.0, []
    assert world.run(10**4, jumper, world.fake("fast", 1e-4, LIKELY))["fast"].generations == 10**4


def test_a_certain_stepper_is_not_timed_and_only_a_likely_one_challenges_it(world):
    certain = world.fake("certain", 2e-3, CERTAIN)
    likely = world.fake("likely", 1e-4, LIKELY, applies=lambda description: description.seconds > 5)
    uses = world.run(10**4, world.fake("first", 1e-3), certain, likely)
    assert uses["first"].generations == 10 and 2400 < uses["certain"].generations < 2600


@pytest.mark.parametrize(("gives_up_at", "is_kept"), [(500, False), (1500, True)])
def test_a_stepper_that_gives_up_in_its_trial_is_kept_only_if_it_is_well_ahead(world, gives_up_at, is_kept):
    quitter = world.fake("quitter", 1e-4, CERTAIN, gives_up_at=gives_up_at, applies=lambda run: run.seconds < 0.02)
    uses = world.run(20_000, world.fake("first", 1e-3, jump=20_000), quitter)
    assert bool(uses["quitter"].generations) == is_kept


def test_after_a_failure_another_stepper_goes_on_from_where_that_one_started(world):
    uses = world.run(10**4, world.fake("safe", 1e-3), world.fake("greedy", 1e-4, LIKELY, fails_at=9000))
    assert uses["safe"].generations == 10**4 and uses["greedy"].seconds > 0.8


def test_when_no_stepper_can_go_on_the_error_is_raised(world):
    with pytest.raises(LimitError, match="first has no room"):
        world.run(1000, world.fake("first", 1e-3, fails_at=500), world.fake("second", 1, refuses=True))
    with pytest.raises(LimitError, match="first has no room"):
        world.run(1000, world.fake("first", 1e-3, fails_at=500), world.fake("second", 1, jump=999, gives_up_at=0))
    assert not world.open


@pytest.mark.parametrize(("jump", "least"), [(1, 2000), (1500, 1500), (10**4, 0)])
def test_a_run_returns_how_far_it_got_in_its_time(world, jump, least):
    world.run(10**4, world.fake("only", 1e-3, jump=jump), seconds=2)
    assert 2 <= world.now < 2.06 and least <= world.done <= least + 60


@pytest.mark.parametrize("stop", [KeyboardInterrupt, LimitError])
def test_what_progress_raises_in_a_trial_ends_the_run_and_closes_the_steppers(world, stop):
    def progress(_):
        if len(world.open) == 2:
            raise stop("stopped")

    kinds = world.fake("first", 1e-3), world.fake("second", 1e-2, LIKELY)
    with pytest.raises(stop, match="stopped"):
        Scheduler(world.tree, None, 0, kinds).run(1000, inf, progress)
    assert not world.open


def test_a_vast_count_overflows_nothing(world):
    world.run(10**400, world.fake("slow", 1e-3, jump=10**400), world.fake("fast", 1e-6, LIKELY), seconds=1)
    assert world.done > 10**5


class StillLife(RoundStepper):
    """A new stepper, as docs/internals/engine.md describes one. What doesn't change needs no stepping."""

    name = "still life"

    @staticmethod
    def offer(description):
        if description.grid or description.universe.period > 1:
            return None
        now, later = TreeShape(description.cells.tree), TreeShape(jumps.advance(description.cells.tree, 1))
        return Offer(StillLife, CERTAIN) if (now.x, now.y, now) == (later.x, later.y, later) else None

    def load(self, tree, parity=0):
        self.universe, self._tree = tree.universe, tree

    def _round(self, generations):
        return generations

    def tree(self):
        return self._tree


def test_a_new_stepper_is_one_class_and_one_line_in_the_list():
    registry.STEPPERS.insert(0, f"{__name__}.StillLife")
    try:
        block, blinker = (quadrat.run(quadrat.load(name), 101, explain=True) for name in ("block", "blinker"))
    finally:
        registry.STEPPERS.pop(0)
    assert [(use.name, use.generations) for use in block.steppers] == [("still life", 101)]
    assert (blinker.steppers[0].name, blinker.steppers[0].generations) == ("hashlife", 101)
    for result in (block, blinker):
        assert cells_of(result.pattern) == naive.run(naive.LIFE, cells_of(quadrat.load(result.name)), 1)


def test_the_command_explains_a_run():
    (use,) = answer("run", "glider", "--rule", "Life:T8,8", "-g", 32, "--explain")["steppers"]
    assert (use["name"], use["generations"]) == ("tiles", 32) and use["seconds"] > 0
    assert "tiles" in command("run", "glider", "--rule", "Life:T8,8", "-g", 32, "--explain").stdout.splitlines()[-1]
